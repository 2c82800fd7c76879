"""Connect-4 as an upright board with holes."""

import itertools
from typing import Any

import numpy as np

from jaxgames.boards.game import BoardState
from jaxgames.boards.picture import BoardPicture
from jaxgames.core.picture import BoardStyle, listed

_DIRECTIONS = (0, 1), (1, 0), (1, 1), (-1, 1)


class ConnectFourPicture(BoardPicture):
    @property
    def style(self) -> BoardStyle:
        return BoardStyle(self.game.action_names, (), "#2457b0", ("#c0262d", "#f6cf3c"), ring="#a67c00")

    def _game_of(self, state: Any) -> Any:
        return type(self.game)(state.size.columns, state.size.rows) if type(state) is BoardState else None

    def cell_of(self, action: int, cells: np.ndarray) -> tuple[int, int]:
        empty_cells = int((cells[:, action] < 0).sum())
        return empty_cells - 1, action

    def winning_cells(self, cells: np.ndarray) -> list[tuple[int, int]]:
        return sorted({cell for line in _lines(cells) for cell in line})

    def _explain(self, state: Any, player: int) -> list[str]:
        if not state.terminated:
            return []
        view: Any = self.view(state, player)
        cells = np.array(view.cells)

        def named(line: list[tuple[int, int]]) -> str:
            (row, column), (last_row, last_column) = line[0], line[-1]
            side, rows = view.sides[cells[row, column]], [len(cells) - x for x, _ in line]
            length = ("four", "five", "six", "seven")[len(line) - 4]
            if row == last_row:
                return (
                    f"{side} has {length} across row {rows[0]}, in columns {column + 1} to {last_column + 1}"
                )
            if column == last_column:
                return f"{side} has {length} up column {column + 1}, in rows {rows[-1]} to {rows[0]}"
            places = (f"column {x + 1} row {y}" for (_, x), y in zip(line, rows, strict=True))
            return f"{side} has {length} on a diagonal: {listed(places)}"

        return [*map(named, _lines(cells))] or ["The board is full, and nobody has four in a line"]

    def _variants(self) -> dict[str, dict[str, Any]]:
        sizes = (7, 6), (6, 5), (5, 4), (4, 4), (8, 7)
        return {f"{width} × {height}": {"width": width, "height": height} for width, height in sizes}


def _lines(cells: np.ndarray) -> list[list[tuple[int, int]]]:
    """Each whole run of four or more discs of one side."""
    discs = {(row, column): cells[row, column] for row, column in np.argwhere(cells >= 0).tolist()}
    lines = []
    for ((row, column), seat), (down, right) in itertools.product(discs.items(), _DIRECTIONS):
        length = next(n for n in itertools.count() if discs.get((row + n * down, column + n * right)) != seat)
        if length >= 4 and discs.get((row - down, column - right)) != seat:
            lines.append([(row + n * down, column + n * right) for n in range(length)])
    return lines
