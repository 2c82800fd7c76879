"""Discs that no later move can flip. They bound the final score."""

import jax.numpy as jnp
import numpy as np

from jaxgames._internal import control_flow
from jaxgames.boards.bitboard import EMPTY, Bitboard
from jaxgames.boards.game import Size
from jaxgames.boards.othello.rules import AXES, empty_squares, slide


def stable_discs(size: Size, discs: Bitboard, occupied: Bitboard) -> Bitboard:
    """Some of the stable ones: on each axis the line is full, or a neighbour is the edge or is stable."""
    board, safe = Bitboard.of(np.ndindex(size)), []
    for down, right in AXES:
        open_lines = empty_squares(occupied, size)
        for distance in (1, 2, 4, -1, -2, -4):
            open_lines |= slide(open_lines, distance * down, distance * right)
        safe.append(~open_lines | ~(slide(board, down, right) & slide(board, -down, -right)))

    def grow(carry: tuple[Bitboard, Bitboard]) -> tuple[Bitboard, Bitboard]:
        stable, grown = carry[1], discs
        for (down, right), on_axis in zip(AXES, safe, strict=True):
            grown &= on_axis | slide(stable, down, right) | slide(stable, -down, -right)
        return stable, grown

    start = grow((EMPTY, Bitboard(*map(jnp.asarray, EMPTY))))
    return control_flow.while_loop(lambda carry: (carry[0] ^ carry[1]).any(), grow, start)[1]
