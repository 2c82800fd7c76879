"""Connect-4: its rules, with its names, notation, picture and solver."""

import dataclasses
import functools
from pathlib import Path

import jax

from jaxgames.boards.connect_four import database
from jaxgames.boards.connect_four.notation import ConnectFourNotation
from jaxgames.boards.connect_four.picture import ConnectFourPicture
from jaxgames.boards.connect_four.rules import ConnectFourRules
from jaxgames.boards.connect_four.solver import solve
from jaxgames.boards.game import BoardState, count_discs
from jaxgames.core.notation import Notation
from jaxgames.core.picture import Picture
from jaxgames.core.solvers import PositionSolver

_GRADING_POSITIONS = Path(__file__).with_name("grading_positions.npz")
_HOW_TO_PLAY = """\
Red moves first. In turn, each side drops a disc into a column, where it falls to the lowest empty row. \
Rows are counted from the bottom.
The first to have four discs in a line wins: across, up, or on a diagonal. A full board without one is a \
draw."""


def _moves_to_the_end(state: BoardState, score: int) -> str:
    winner = int(state.current_player) ^ (score < 0)
    discs_at_the_end = (state.size.cells + 3 - winner) // 2 - abs(score)
    return f"{'WL'[score < 0]}{discs_at_the_end - state.discs_of(winner)[0].size()}" if score else "D"


def _with_book() -> jax.tree_util.Partial:
    return jax.tree_util.Partial(solve, book=database.entries())


@dataclasses.dataclass(frozen=True)
class ConnectFour(ConnectFourRules):
    """Connect-4, by default on a board of 7 columns and 6 rows.

    An action is a column, from 0 on the left. An observation is bool[height, width, 2], with row 0 on top:
    the observer's discs, and then the opponent's.

    Attributes:
        width: the number of columns, from 4 to 8.
        height: the number of rows, from 4 to 7.
    """

    name = "connect_four"
    title = "Connect-4"
    seat_names = ("Red", "Yellow")

    @functools.cached_property
    def action_names(self) -> tuple[str, ...]:
        return tuple("12345678"[: self.width])

    @functools.cached_property
    def typical_steps(self) -> int:
        return self.max_steps // 2

    @functools.cached_property
    def notation(self) -> Notation:
        return ConnectFourNotation(self)

    @functools.cached_property
    def solver(self) -> PositionSolver:
        cells = self.max_steps
        middle, end = cells // 3 + 1, 2 * cells // 3 + 1  # As in Pons's sets.
        is_usual = self._size == database.SIZE
        return PositionSolver(
            solve,
            max_score=(cells + 1) // 2,
            label=_moves_to_the_end,
            legend="W3 wins in three moves, L3 loses in three, and D draws",
            depth=count_discs,
            stages={"opening": range(middle), "middle": range(middle, end), "end": range(end, cells + 1)},
            quick_depths=range(max(cells - 32, 0), min(cells * 8 // 9, 42)),
            competent_depths=range(max(cells - 30, 4), max(cells - 8, 10)),
            book_depths=range(4, database.DISCS),
            grading_positions=_GRADING_POSITIONS if is_usual else None,
            with_book=_with_book if is_usual else None,
            cache_name=f"{self.name} {self.width}x{self.height}, solver 1",
        )

    @functools.cached_property
    def picture(self) -> Picture:
        return ConnectFourPicture(self, _HOW_TO_PLAY)
