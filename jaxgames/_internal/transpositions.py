"""What the searches' transposition tables share. A table is an array with a row for each entry."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal import bits
from jaxgames._internal.batching import computed_once
from jaxgames._internal.bits import u32
from jaxgames._internal.sequential import as_words


def blank_table(row_bits: int, words: int, filler: int = 0) -> jax.Array:
    """A spare last row takes unwanted writes, since a `cond` around a write would copy the table.

    Any even filler matches no position. Two tables of one program need different ones: XLA would merge them,
    and then give up on one kernel for the search that has to copy it.
    """
    return jnp.full((2**row_bits + 1, words), filler, jnp.int32)


def hashed(table: jax.Array, position: Any, game_id: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
    """A pytree's row, and two int32 words that tell apart the positions and games in it. The first is odd."""
    words = jnp.concatenate([as_words(leaf) for leaf in jax.tree.leaves(position)])
    salts = np.random.default_rng(0).integers(2**32, size=(3, len(words)), dtype=u32)
    row, first, second = bits.mix(bits.mix(words + salts) + salts[::-1]).sum(axis=1, dtype=u32)
    first, second = (lax.bitcast_convert_type(word, jnp.int32) for word in (first | u32(1), second))
    return (row & u32(len(table) - 2)).astype(jnp.int32), first + 2 * game_id, second


def read(table: jax.Array, row: jax.Array) -> jax.Array:
    return computed_once(lax.dynamic_index_in_dim(table, row, keepdims=False, allow_negative_indices=False))


def written(table: jax.Array, row: jax.Array, entry: list[jax.Array], only_if: jax.Array) -> jax.Array:
    row = jnp.where(only_if, row, len(table) - 1)
    return lax.dynamic_update_index_in_dim(table, jnp.stack(entry), row, 0, allow_negative_indices=False)
