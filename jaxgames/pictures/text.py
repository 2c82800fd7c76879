"""A view as text."""

import textwrap

from jaxgames.names import SIDES
from jaxgames.pictures.views import Board, Table


def draw(view: Board | Table) -> str:
    return "\n".join([*(_board(view) if isinstance(view, Board) else _table(view)), ". ".join(view.notes)])


def _board(view: Board) -> list[str]:
    rows = [["XO."[cell] for cell in row] for row in view.cells]
    key = "X is {} and O is {}".format(*SIDES[view.game])
    if view.game == "connect_four":
        return [*map(" ".join, rows), "1 2 3 4 5 6 7", key]
    for row, column in view.legal:
        rows[row][column] = "*"
    return ["  a b c d e f g h", *(f"{number} {' '.join(row)}" for number, row in enumerate(rows, 1)), key]


def _table(view: Table) -> list[str]:
    lines = []
    for row in view.rows:
        lines.append(("> " if row.is_to_move else "  ") + row.label)
        lines += textwrap.wrap(
            " ".join(row.cards) or "-", 72, initial_indent="    ", subsequent_indent="    "
        )
    return lines
