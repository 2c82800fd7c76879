"""Discs that no later move can flip. They bound the final score."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import control_flow
from jaxgames.boards.game import Size
from jaxgames.boards.othello.rules import AXES
from jaxgames.boards.othello.words import shifted, whole_board, word_of


def stable_discs(size: Size, discs: jax.Array, occupied: jax.Array) -> jax.Array:
    """Some of the stable ones: on each axis the line is full, or a neighbour is the edge or is stable."""
    board, safe = whole_board(size), []
    for down, right in AXES:
        open_lines = board & ~occupied
        for distance in (1, 2, 4, -1, -2, -4):
            open_lines |= _slide(open_lines, distance * down, distance * right)
        safe.append(~open_lines | ~(_slide(board, down, right) & _slide(board, -down, -right)))

    def grow(carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        stable, grown = carry[1], discs
        for (down, right), on_axis in zip(AXES, safe, strict=True):
            grown &= on_axis | _slide(stable, down, right) | _slide(stable, -down, -right)
        return stable, grown

    return control_flow.while_loop(lambda x: x[0] != x[1], grow, grow((discs, jnp.zeros_like(discs))))[1]


def _slide(word: Any, down: int, right: int) -> Any:
    """The squares that leave by a side are dropped."""
    return shifted(word, 8 * down + right) & word_of(
        (row, column + right) for row, column in np.ndindex(8, 8)
    )
