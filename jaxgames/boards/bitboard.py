"""A set of squares on an 8 × 8 grid, in two uint32 words so that it needs no x64."""

from collections.abc import Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.bits import u32


class Bitboard(bits.TwoWords):
    """A set of squares in two uint32 words. Each row is a byte, with column 0 in its lowest bit.

        bit    31   24 23   16 15    8 7     0
        even  | row 6 | row 4 | row 2 | row 0 |
        odd   | row 7 | row 5 | row 3 | row 1 |

    With the rows dealt out like this, a shift never carries bits from one word into the other:
    the words either stay put or trade places. It has `&`, `|`, `^` and `~`.
    """

    @staticmethod
    def of(squares: Iterable[Sequence[int]]) -> "Bitboard":
        """A constant, from (row, column) pairs. It makes no JAX array."""
        words = [0, 0]
        for row, column in squares:
            words[row % 2] |= 1 << int(row // 2 * 8 + column)
        return Bitboard(u32(words[0]), u32(words[1]))

    @staticmethod
    def in_row(row: jax.Array, columns: Any) -> "Bitboard":
        """The byte `columns` placed in a row, both uint32. Empty for a row past 7."""
        word = columns << ((row & 6) << 2)
        parity = row & ~u32(6)
        return Bitboard(jnp.where(parity == 0, word, u32(0)), jnp.where(parity == 1, word, u32(0)))

    def first(self) -> "Bitboard":
        """Only the set's first square, the even rows first."""
        return Bitboard(self.even & -self.even, jnp.where(self.even == 0, self.odd & -self.odd, u32(0)))

    def shift(self, rows: int, columns: int) -> "Bitboard":
        """Moves every square. One that leaves by a side wraps into another row: callers mask for that."""
        if rows % 2 == 0:
            return Bitboard(_shift(self.even, 4 * rows + columns), _shift(self.odd, 4 * rows + columns))
        return Bitboard(_shift(self.odd, 4 * rows + 4 + columns), _shift(self.even, 4 * rows - 4 + columns))

    def contains(self, rows: np.ndarray, columns: np.ndarray) -> jax.Array:
        """bool, in the shape of the constant arrays `rows` and `columns`."""
        bit = u32(1) << (rows // 2 * 8 + columns).astype(u32)
        in_even, in_odd = np.where(rows % 2, u32(0), bit), np.where(rows % 2, bit, u32(0))
        return ((self.even & in_even) | (self.odd & in_odd)) != 0

    def sample(self, word: jax.Array) -> jax.Array:
        """uint32: 8 × row + column of the square that a random word picks. The set must not be empty."""
        return self.nth(bits.scale(word, self.size().astype(u32)))

    def nth(self, n: jax.Array) -> jax.Array:
        """uint32: 8 × row + column of the set's n-th square, counting from 0, the even rows first."""
        is_odd, bit = self.nth_bit(n)
        return ((bit & 24) << 1) | (is_odd.astype(jnp.uint32) << 3) | (bit & 7)

    def rearranged(self, sources: np.ndarray) -> "Bitboard":
        """The board whose square s is this one's `sources[s]`, for a constant int[64] of 8 × row + column."""
        grid = sources.reshape(8, 8)
        even, odd = (bits.pack(self.contains(*np.divmod(grid[parity::2].ravel(), 8)))[0] for parity in (0, 1))
        return Bitboard(even, odd)


def _shift(word: Any, places: int) -> Any:
    if places == 0:
        return word
    return word << u32(places) if places > 0 else word >> u32(-places)


EMPTY = Bitboard.of([])
