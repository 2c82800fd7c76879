"""The solver's sets of squares: one uint64, whose bit 8 × row + column is that square.

It takes half the instructions of a `Bitboard`. Call these under `jax.enable_x64`, and let no such word out.
"""

import functools
import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames.boards.bitboard import Bitboard
from jaxgames.boards.game import Size
from jaxgames.boards.othello.rules import AXES

u64 = np.uint64
NONE = u64(0)
_EVEN_ROWS, _EVEN_PAIRS = u64(0x00FF00FF00FF00FF), u64(0x0000FFFF0000FFFF)


def word_of(squares: Iterable[Sequence[int]]) -> np.uint64:
    """A constant, from (row, column) pairs. Those off the grid are left out."""
    return u64(sum(1 << int(8 * row + column) for row, column in squares if 0 <= row < 8 and 0 <= column < 8))


def widened(board: Bitboard) -> jax.Array:
    even, odd = ((x | x << 16) & _EVEN_PAIRS for x in map(jnp.uint64, board))
    return (even | even << 8) & _EVEN_ROWS | ((odd | odd << 8) & _EVEN_ROWS) << 8


def narrowed(word: jax.Array) -> Bitboard:
    pairs = ((x | x >> 8) & _EVEN_PAIRS for x in (word & _EVEN_ROWS, word >> 8 & _EVEN_ROWS))
    return Bitboard(*(jnp.uint32(x | x >> 16) for x in pairs))


def count(word: Any) -> jax.Array:
    return lax.population_count(word).astype(jnp.int32)


def first(word: jax.Array) -> jax.Array:
    """Only its first square."""
    return word & -word


def first_square(word: jax.Array) -> jax.Array:
    """int32: that square's number, or 64 for none."""
    return count(~word & word - 1)


def only_if(condition: jax.Array, word: Any) -> jax.Array:
    return jnp.where(condition, word, NONE)


def shifted(word: Any, places: int) -> Any:
    return word << u64(places) if places > 0 else word >> u64(-places)


def whole_board(size: Size) -> np.uint64:
    return word_of(np.ndindex(size))


def near_corners(size: Size, reach: int) -> np.uint64:
    """The block of reach × reach squares in each corner."""
    lines = [*range(reach), *range(size.rows - reach, size.rows)]
    return word_of(itertools.product(lines, lines))


def legal_squares(size: Size, mine: jax.Array, theirs: jax.Array) -> jax.Array:
    beyond_runs: Any = NONE
    for down, right in AXES:
        # A disc on the side cannot be outflanked, and a run must not wrap.
        discs = theirs & word_of(itertools.product(range(8), range(1, 7))) if right else theirs
        for step in 8 * down + right, -8 * down - right:
            run = discs & shifted(mine, step)
            run, pairs = run | discs & shifted(run, step), discs & shifted(discs, step)
            for _ in range(2):
                run |= pairs & shifted(run, 2 * step)
            beyond_runs |= shifted(run, step)
    return beyond_runs & ~(mine | theirs) & whole_board(size)


def flips(placed: jax.Array, mine: jax.Array, theirs: jax.Array) -> jax.Array:
    """On each ray from the square, the nearest square that is not theirs ends the run, and must be mine."""
    rays = lax.dynamic_index_in_dim(_rays(), count(placed - 1) & 63, 0, False, allow_negative_indices=False)
    runs = []
    for up, down in (lax.slice_in_dim(rays, n, n + 2) for n in range(0, 8, 2)):
        end = first(up & ~theirs) & mine
        runs.append(only_if(end != 0, (end - 1) & up))
        end = u64(2**63) >> lax.clz(down & ~theirs | 1) & down & mine
        runs.append(-end * 2 & down)
    return functools.reduce(operator.or_, runs)


def after_move(placed: jax.Array, mine: jax.Array, theirs: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The next mover's discs, and then the other side's."""
    flipped = flips(placed, mine, theirs)
    return theirs ^ flipped, mine | flipped | placed


def final_score(size: Size, mine: jax.Array, theirs: jax.Array) -> jax.Array:
    lead = count(mine) - count(theirs)
    return lead + jnp.sign(lead) * (size.cells - count(mine | theirs))


@functools.cache
def _rays() -> np.ndarray:
    """uint64[squares, 8]: for each axis, the squares towards the higher bits, and then towards the lower."""
    steps = [(sign * down, sign * right) for down, right in AXES for sign in (1, -1)]
    return np.array(
        [
            [word_of((row + n * down, column + n * right) for n in range(1, 8)) for down, right in steps]
            for row, column in np.ndindex(8, 8)
        ]
    )
