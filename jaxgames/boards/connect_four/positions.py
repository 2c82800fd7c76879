"""Finds moves that lead to a Connect-4 board, or says why none do."""

import functools

import numpy as np

from jaxgames.errors import InputError


def moves_to(cells: np.ndarray, player: int | None) -> list[int]:
    """The columns played. `cells` is from the top down, with 1 for seat 0 and −1 for seat 1."""
    stacks = cells[::-1].T
    for column in np.flatnonzero((np.diff((stacks != 0).astype(int)) > 0).any(axis=1)):
        raise InputError(f"a disc in column {column + 1} floats above an empty cell; row 0 is the top row")
    first, second = int((cells == 1).sum()), int((cells == -1).sum())
    if first - second not in (0, 1):
        raise InputError(f"seat 0 has {first} discs and seat 1 has {second}, but they take turns from seat 0")
    if player not in (None, first - second):
        raise InputError(f"seat {first - second} is to move on this board, not seat {player}")
    if _has_four(stacks == (1 if first == second else -1)):
        raise InputError(f"seat {first - second} has four in a line, so the game ended before the last move")

    @functools.cache
    def earlier_moves(heights: tuple[int, ...], is_last: bool) -> list[int] | None:
        discs = sum(heights)
        for column, height in enumerate(heights):
            if height and stacks[column, height - 1] == (1 if discs % 2 else -1):
                before = (*heights[:column], height - 1, *heights[column + 1 :])
                is_below = np.arange(stacks.shape[1]) < np.array(before)[:, None] if is_last else None
                if is_last and _has_four((stacks == stacks[column, height - 1]) & is_below):
                    continue
                if (moves := earlier_moves(before, False)) is not None:
                    return [*moves, column]
        return None if discs else []

    if (moves := earlier_moves(tuple((stacks != 0).sum(axis=1).tolist()), True)) is None:
        raise InputError("no game leads to this board: the seats take turns, and stop at the first four")
    return moves


def _has_four(discs: np.ndarray) -> bool:
    """`discs` is bool[columns, rows]. As an integer it has a byte for each column, whose top bit is spare."""
    word = int.from_bytes(np.packbits(discs, axis=1, bitorder="little").tobytes(), "little")
    return any(word & word >> step & word >> 2 * step & word >> 3 * step for step in (1, 7, 8, 9))
