"""Connect-4 as people write it: the columns played, counted from 1 on the left."""

import dataclasses
import re
from typing import Any

import numpy as np

from jaxgames.boards.connect_four.positions import moves_to
from jaxgames.core.notation import Notation
from jaxgames.errors import InputError

_PONS_LINE = re.compile(r"(\d+)[\s,;]+[-+−]?(\d\d?)[\s,;]*")
"""A line of Pascal Pons's test sets: the moves, and then the score."""
_DIAGRAM = re.compile(r"(?i)[-.xo_][-.xo_/\s]{15,}")
_UCI_ROW = re.compile(r"(?i)\W*+((?:[xob]\W++){15,}+(?:[xob]\b)?)\W*+(?:win|loss|draw)?\W*+")
"""A row of the UCI data set: each column from the bottom up, with b for blank; then the result for x."""


@dataclasses.dataclass(frozen=True)
class ConnectFourNotation(Notation):
    game: Any

    move_pattern = "[0-9]"
    moves_are_digits = True

    @property
    def example(self) -> str:
        return "4453" if self.game.width > 4 else "2233"

    @property
    def move_form(self) -> str:
        return f"a column from 1 to {self.game.width}"

    def parse_moves(self, text: str) -> list[tuple[str, int | None]]:
        written, names = re.findall(r"[^\s,;]", text), self.game.action_names
        return [(move, names.index(move) if move in names else None) for move in written]

    def fault(self, written: str) -> str:
        return super().fault(written) + "; columns count from 1, not from 0" * (written == "0")

    def has_named_move(self, text: str) -> bool:
        if _UCI_ROW.match(text):
            return True
        return bool((diagram := _DIAGRAM.search(text)) and re.search(r"(?i)[xo/]", diagram[0]))

    def is_start(self, board: str) -> bool:
        return board.split()[0] == "/".join(str(self.game.width) * self.game.height)

    def parse_diagram(self, text: str) -> Any:
        return self.game.from_board(text) if _DIAGRAM.match(text.strip()) else None

    def moves_to_row(self, text: str) -> list[int] | None:
        if not (row := _UCI_ROW.match(text)):
            return None
        if row.end() < len(text):
            raise InputError(
                f"a row has cells of x, o or b, and then win, loss or draw, not {text[row.end() :]!r:.12}"
            )
        cells = [{"x": 1, "o": -1, "b": 0}[cell] for cell in re.findall(r"\w", row[1].lower())]
        if len(cells) != self.game.max_steps:
            raise InputError(f"the row has {len(cells)} cells, and the board has {self.game.max_steps}")
        return moves_to(np.reshape(cells, (self.game.width, -1)).T[::-1], None)

    def without_score(self, text: str) -> str:
        scored = _PONS_LINE.fullmatch(text.strip())
        return scored[1] if scored and int(scored[2]) <= (self.game.max_steps + 1) // 2 else text
