"""Othello and the slides' formulas in plain Python and float64, with none of the library's code."""

import numpy as np

PASS = 64
STEPS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def board_of(game, state):
    """1 for the mover's discs and −1 for the other side's."""
    seen = np.asarray(game.observe(state)).astype(int)
    return tuple((seen[..., 0] - seen[..., 1]).ravel().tolist())


def moves(board, side):
    """The board after each legal action: nothing once the game is over."""
    return _placements(board, side) or ({PASS: board} if _placements(board, -side) else {})


def _placements(board, side):
    found = {}
    for square in (square for square in range(64) if not board[square]):
        turned = []
        for down, right in STEPS:
            row, column, run = square // 8 + down, square % 8 + right, []
            while 0 <= row < 8 and 0 <= column < 8 and board[8 * row + column] == -side:
                run.append(8 * row + column)
                row, column = row + down, column + right
            if 0 <= row < 8 and 0 <= column < 8 and board[8 * row + column] == side:
                turned += run
        if turned:
            found[square] = tuple(side if i == square or i in turned else x for i, x in enumerate(board))
    return found


def min_max(board, value, plies=2):
    """The value to side 1 of each of its actions."""

    def worth(board):
        return value(board) if moves(board, 1) else sum(board)

    return {
        action: min(map(worth, (plies == 2 and moves(after, -1).values()) or [after]))
        for action, after in moves(board, 1).items()
    }


def best_lead(board, side=1, empties_to_winner=False):
    if after := moves(board, side).values():
        return max(-best_lead(board, -side, empties_to_winner) for board in after)
    return side * (sum(board) + empties_to_winner * np.sign(sum(board)) * board.count(0))


def ngnet_shares(centres, width, board):
    distances = ((np.array(board) - np.asarray(centres, np.float64)) ** 2).sum(axis=1)
    g = np.exp(-distances / (2 * width**2)) / np.sqrt(2 * np.pi * width**2)
    return g / g.sum()
