"""Spreads a batch over devices, inside `jax.set_mesh` with an axis named "batch", and nowhere else."""

from typing import TypeVar

import jax
from jax import lax
from jax.sharding import PartitionSpec

AXIS = "batch"
Tree = TypeVar("Tree")


def sharded(batch: Tree) -> Tree:
    """The same values, with each leaf split along its first axis. XLA splits the work around them too."""
    return _constrained(batch, PartitionSpec(AXIS))


def replicated(tree: Tree) -> Tree:
    """The same values, whole on every device."""
    return _constrained(tree, PartitionSpec())


def _constrained(tree: Tree, spec: PartitionSpec) -> Tree:
    is_in_mesh = AXIS in jax.sharding.get_abstract_mesh().auto_axes
    return lax.with_sharding_constraint(tree, spec) if is_in_mesh else tree
