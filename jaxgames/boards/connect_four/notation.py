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
_GAP = r"""[\s,;|"']"""
_UCI_ROW = re.compile(
    rf"(?i){_GAP}*+(?:(?:\d+|win|loss|draw){_GAP}+){{,2}}(?:[a-z?]{_GAP}++){{15,}}[a-z]?\b|[xob]{{16,}}"
)
"""The start of a row of the UCI data set, in which b is a blank cell. Its number or result may come first."""
_UCI_RESULT = re.compile(r"win|loss|draw|-?\d+")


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
        if self._is_uci_row(text):
            return True
        return bool((diagram := _DIAGRAM.search(text)) and re.search(r"(?i)[xo/]", diagram[0]))

    def is_start(self, board: str) -> bool:
        return board.split()[0] == "/".join(str(self.game.width) * self.game.height)

    def parse_diagram(self, text: str) -> Any:
        return self.game.from_board(text) if _DIAGRAM.match(text.strip()) else None

    def moves_to_row(self, text: str) -> list[int] | None:
        """Each column is given from the bottom up."""
        if not self._is_uci_row(text):
            return None
        words = [x for x in re.split(f"{_GAP}+", text.lower()) if not _UCI_RESULT.fullmatch(x)]
        cells = [cell for word in words for cell in (word if set(word) <= set("xob") else [word])]
        for wrong in (cell for cell in cells if cell not in ("x", "o", "b")):
            raise InputError(f"a row has cells of x, o or b, and then win, loss or draw, not {wrong[:20]!r}")
        if len(cells) != self.game.max_steps:
            raise InputError(f"the row has {len(cells)} cells, and the board has {self.game.max_steps}")
        discs = [{"x": 1, "o": -1, "b": 0}[cell] for cell in cells]
        return moves_to(np.reshape(discs, (self.game.width, -1)).T[::-1], None)

    def _is_uci_row(self, text: str) -> bool:
        return "b" in text.lower() and bool(_UCI_ROW.match(text))

    def without_score(self, text: str) -> str:
        scored = _PONS_LINE.fullmatch(text.strip())
        return scored[1] if scored and int(scored[2]) <= (self.game.max_steps + 1) // 2 else text
