"""Othello as people write it: squares from a1 at the top left, and the boards of `.obf` files."""

import dataclasses
import functools
import re

import jax
import jax.numpy as jnp

from jaxgames.boards.diagrams import cells_of
from jaxgames.boards.game import Size
from jaxgames.boards.othello.rules import OthelloState, state_of
from jaxgames.core.notation import Notation
from jaxgames.errors import InputError

COLUMN_NAMES, ROW_NAMES = tuple("abcdefgh"), tuple("12345678")

_DIAGRAM = re.compile(r"(?i)[-.xo*/]{16,}")
_ROW_GAP = re.compile(r"(?i)(?<=[-.xo*]{4})\s+(?=[-.xo*]{4})")
_MOVER = re.compile(r"(?i)[\s,;]*([xo*bw](?![\w-])|(?:black|white)\b(?= to | *[^a-z ]| *$))")
_SQUARES = re.compile(r"(?i)(?<![a-z])[a-h][1-8](?!\d)|(?:[a-h][1-8]){2}")
_FEN_START = re.compile(r"8/8/8/3(?:pP3/3Pp|Pp3/3pP)3/8/8/8(?:\s.*)?")
"""Programs differ on which letter is Black, and on which row comes first. The first move shows a mistake."""
_GGF_START = "8" + "-" * 27 + "O*------*O" + "-" * 27 + "*"


@dataclasses.dataclass(frozen=True)
class OthelloNotation(Notation):
    size: int = 8

    move_pattern = "[a-h][1-8]|pass|pa|ps|--"

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return (*(x + y for y in ROW_NAMES[: self.size] for x in COLUMN_NAMES[: self.size]), "pass")

    @functools.cached_property
    def actions(self) -> dict[str, int]:
        by_name = {name: action for action, name in enumerate(self.names)}
        return by_name | dict.fromkeys(("pa", "ps", "--"), self.pass_action)

    @property
    def move_form(self) -> str:
        return f"a square from a1 to {self.names[-2]}, or 'pass'"

    @property
    def example(self) -> str:
        return {8: "f5d6c3", 6: "e4c5b2", 4: "d3b4a1"}[self.size]

    @property
    def pass_action(self) -> int:
        return self.size**2

    @property
    def formats(self) -> tuple[str, ...]:
        return ("wthor", "ggf", "gtp") if self.size == 8 else ()

    def parse_moves(self, text: str) -> list[tuple[str, int | None]]:
        written = re.findall(r"pass|[^\s,;]{1,2}", text, re.IGNORECASE)
        return [(move, self.actions.get(move.lower())) for move in written]

    def fault(self, written: str) -> str:
        return super().fault(written) + "; squares are written by name, not by number" * written.isdecimal()

    def has_named_move(self, text: str) -> bool:
        text = _ROW_GAP.sub("", text)
        return bool(_SQUARES.search(text) or (_DIAGRAM.search(text) and re.search("(?i)[xo]{2}", text)))

    def is_start(self, board: str) -> bool:
        is_usual = bool(_FEN_START.fullmatch(board)) or "".join(board.split()).upper() == _GGF_START
        return is_usual and self.size == 8

    def must_pass(self, state: OthelloState) -> jax.Array:
        return ~state.moves.any()

    def final_score(self, state: OthelloState) -> jax.Array:
        """As in tournaments: the winner gets any empty squares, and a draw splits them."""
        black, white = (discs.size() for discs in state.discs_of(0))
        squares = self.size**2
        black += (squares - black - white) * (1 + jnp.sign(black - white)) // 2
        return jnp.stack([black, squares - black])

    def parse_diagram(self, text: str) -> OthelloState | None:
        """Every square as X, O or -, and then the side to move, by its symbol or its name. X is Black."""
        if not (diagram := _DIAGRAM.match(text := _ROW_GAP.sub("", text.strip()))):
            return None
        squares, rest = diagram[0].replace("/", "").replace("*", "X"), text[diagram.end() :]
        count, near = self.size**2, self.size // 2 - 1
        if len(squares) == count + 1 and squares[-1].isalpha() and not _MOVER.match(rest):
            squares, rest = squares[:-1], squares[-1] + rest
        if len(squares) != count:
            raise InputError(
                f"a board is {count} squares and then the side to move, and this has {len(squares)} squares"
            )
        mover = _MOVER.match(rest)
        if not mover or re.match(r"(?i) *[:=]|(?! to move)[^;]*move", rest[mover.end() :]):
            found = f", not {rest.strip()!r:.20}" if rest.strip() else ""
            raise InputError(f"the side to move must follow the board, as X, O, Black or White{found}")
        if _SQUARES.search(rest.partition(";")[0]):
            raise InputError("moves follow the board; put a ; before them if they are only a remark")
        cells = cells_of(squares, Size(self.size, self.size))
        if not cells[near : near + 2, near : near + 2].all():
            raise InputError("one of the four centre squares is empty, which no game reaches")
        return state_of(cells, int(mover[1][0].upper() in "OW"))
