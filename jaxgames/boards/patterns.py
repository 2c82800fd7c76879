"""Reads many patterns of squares from a position at once, as indices into their tables."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames.boards.bitboard import Bitboard


def pattern_reader(patterns: Sequence[Sequence[int]], base: int) -> Callable[[list[Bitboard]], jax.Array]:
    """Makes `read(boards) -> int32[patterns]`.

    A pattern lists squares, each 8 × row + column. Its n-th square gives the digit of baseⁿ, which is the
    number of `boards` that have that square.
    """
    powers = np.zeros((64, len(patterns)), np.float32)
    for number, pattern in enumerate(patterns):
        powers[list(pattern), number] = base ** np.arange(len(pattern))
    squares = np.flatnonzero(powers.any(axis=1))
    fillings = np.arange(256)[:, None] >> np.arange(8) & 1
    by_row = (fillings @ powers.reshape(8, 8, -1)).reshape(8 * 256, -1)
    by_row = by_row.astype(np.uint16 if base ** max(map(len, patterns)) <= 2**16 else np.int32)

    @jax.custom_batching.custom_vmap
    def read(boards: list[Bitboard]) -> jax.Array:
        """For one position, as in a search, a look-up for each row is several times as quick as a product."""
        table = jnp.asarray(by_row)

        def part(board: Bitboard, row: int) -> jax.Array:
            filling = (board[row % 2] >> (row // 2 * 8) & 255).astype(jnp.int32)
            return lax.dynamic_index_in_dim(
                table, 256 * row + filling, 0, False, allow_negative_indices=False
            )

        parts = (part(board, row) for board in boards for row in np.unique(squares // 8).tolist())
        return functools.reduce(operator.add, parts).astype(jnp.int32)

    def by_product(boards: list[Bitboard]) -> jax.Array:
        digits = sum(board.contains(*np.divmod(squares, 8)).astype(jnp.float32) for board in boards)
        return jnp.dot(digits, powers[squares], precision="highest").astype(jnp.int32)

    @read.def_vmap
    def read_batch(size: int, batched: Any, boards: list[Bitboard]) -> tuple[jax.Array, bool]:
        axes = jax.tree.map(lambda is_batched: 0 if is_batched else None, batched)
        return jax.vmap(by_product, axes)(boards), True

    return read
