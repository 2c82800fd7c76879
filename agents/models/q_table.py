"""Action values by position, and how a batch of updates lands in them."""

import functools

import chex
import jax
import jax.numpy as jnp
from flax import struct
from jax import lax

from jaxgames._internal.batching import computed_once
from jaxgames.agents.models.hash_table import HashTable
from jaxgames.agents.updates.rules import move_towards

# Up to this many cells for each game of the batch, a sum for every cell is quicker than sorting the batch.
_SORT_THRESHOLD = 256


class QTable(struct.PyTreeNode):
    """Q values by position. A position that the table does not hold has the value 0 for every action."""

    positions: HashTable
    values: jax.Array
    """float32[capacity, num_actions]"""
    visits: jax.Array
    """uint32[capacity, num_actions]: the updates that each value has had."""

    @classmethod
    def empty(cls, capacity: int, key_words: int, num_actions: int) -> "QTable":
        shape = capacity, num_actions
        return cls(
            HashTable.empty(capacity, key_words), jnp.zeros(shape, jnp.float32), jnp.zeros(shape, jnp.uint32)
        )

    def read(self, rows: jax.Array) -> jax.Array:
        """float32[..., num_actions]"""
        return computed_once(self.values.at[rows].get(mode="fill", fill_value=0))

    def learn(
        self,
        rows: jax.Array,
        actions: jax.Array,
        targets: jax.Array,
        rate: chex.Numeric,
        rate_power: chex.Numeric,
    ) -> "QTable":
        """Moves each cell towards the mean of its targets, once for each of them. All arrays are [batch].

        A cell's rate is `rate / visits ** rate_power`, counting these visits.
        """
        chex.assert_equal_shape([rows, actions, targets])
        cells = rows * (self.values.shape[1] + 1) + actions  # A teacher's action may be one out of range.
        groups, num_groups = cells, (self.values.shape[0] + 1) * (self.values.shape[1] + 1)
        if num_groups > _SORT_THRESHOLD * len(cells):
            groups, num_groups = jnp.searchsorted(jnp.sort(cells), cells), len(cells)
        counts = _group_sums(num_groups, groups, jnp.ones(len(cells), jnp.uint32))
        in_turn, in_any_order = (
            functools.partial(sums, num_groups) for sums in (_group_sums, _fixed_point_sums)
        )
        sums = lax.platform_dependent(groups, targets, cpu=in_turn, default=in_any_order)
        means = sums / counts.astype(jnp.float32)
        visits = self.visits.at[rows, actions].add(1, mode="drop")
        rates = rate * visits[rows, actions].astype(jnp.float32) ** -rate_power
        moved = computed_once(move_towards(self.values[rows, actions], means, rates, counts))
        return self.replace(values=self.values.at[rows, actions].set(moved, mode="drop"), visits=visits)


def _group_sums(num_groups: int, groups: jax.Array, values: jax.Array) -> jax.Array:
    """For each value, the sum of its group. The groups are numbered below `num_groups`."""
    return jnp.zeros((num_groups, *values.shape[1:]), values.dtype).at[groups].add(values)[groups]


def _fixed_point_sums(num_groups: int, groups: jax.Array, values: jax.Array) -> jax.Array:
    """The same in integers. A GPU adds in no fixed order, so sums of floats would differ from run to run."""
    largest = jnp.full(num_groups, 2.0**-90, jnp.float32).at[groups].max(jnp.abs(values))[groups]
    unit = (largest.view(jnp.int32) & 0x7F800000).view(jnp.float32) * 2.0**-28  # A power of two.
    whole = jnp.round(values / unit).astype(jnp.int32)
    digits = jnp.stack([whole >> 20, whole >> 10 & 1023, whole & 1023], axis=1)  # 2²⁰ of them fit a word.
    high, middle, low = _group_sums(num_groups, groups, digits).astype(jnp.float32).T
    return ((high * 1024 + middle) * 1024 + low) * unit
