"""Runs a long loop of scalar steps, such as a tree search, at the speed of native code."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata

from jaxgames.batching import merging_vmaps


def one_by_one(search: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`search`, for one game. Under `vmap` a CPU takes the games in turn, and other devices side by side.

    Side by side, every game waits for the longest search, which is often ten times the mean.
    """

    @merging_vmaps
    def over_batch(_: None, batch: Any) -> Any:
        in_turn = _as_one_kernel(functools.partial(lax.map, search))
        return lax.platform_dependent(batch, cpu=in_turn, default=jax.vmap(search))

    return lambda one: jax.tree.map(
        lambda leaf: leaf[0], over_batch(None, jax.tree.map(lambda x: x[None], one))
    )


def _as_one_kernel(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """XLA's CPU back end dispatches each operation apart, unless a call carries the mark of a small loop.

    The mark changes no result. The function must not scatter or sort, which such a kernel cannot do.
    """

    def marked(argument: Any) -> Any:
        return set_xla_metadata(jax.jit(function)(argument), xla_cpu_small_call="true", inlineable="false")

    return marked
