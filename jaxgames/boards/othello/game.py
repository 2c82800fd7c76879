"""Othello: its rules, with its names, notation, picture and solver."""

import dataclasses
import functools
import zlib
from pathlib import Path

import jax
import jax.numpy as jnp

from jaxgames.boards.game import count_discs
from jaxgames.boards.othello.estimate import PER_DISC, TABLE, estimate
from jaxgames.boards.othello.notation import OthelloNotation
from jaxgames.boards.othello.picture import OthelloPicture
from jaxgames.boards.othello.rules import OthelloRules, OthelloState, final_score
from jaxgames.boards.othello.solver import solve
from jaxgames.core.picture import Picture
from jaxgames.core.solvers import PositionSolver

_GRADING_POSITIONS = Path(__file__).with_name("grading_positions.npz")
_HOW_TO_PLAY = """\
Black moves first. A move places a disc so that a straight line of the other side's discs lies between it \
and another of your own. Every such line turns to your colour.
If you have no such move you must pass, and otherwise you may not. The game ends when neither side can move.
The side with more discs wins. As in tournaments, the winner also gets any empty squares, and a draw shares \
them. Hints and records count in the same way."""


def _chance_of_winning(state: OthelloState) -> jax.Array:
    return jnp.tanh(estimate(state.mine, state.theirs).astype(jnp.float32) / (16 * PER_DISC))


@dataclasses.dataclass(frozen=True)
class Othello(OthelloRules):
    """Othello, by default on a board of 8 × 8 squares.

    An action is size × row + column, from 0 for a1 at the top left, or size² to pass. An observation is
    bool[size, size, 2]: the observer's discs, and then the opponent's.

    Attributes:
        size: the number of rows and of columns: 4, 6 or 8.
    """

    name = "othello"
    title = "Othello"
    seat_names = ("Black", "White")

    @functools.cached_property
    def action_names(self) -> tuple[str, ...]:
        return self.notation.names

    @functools.cached_property
    def typical_steps(self) -> int:
        return self.size**2 - 4

    @functools.cached_property
    def notation(self) -> OthelloNotation:
        return OthelloNotation(self.size)

    @functools.cached_property
    def solver(self) -> PositionSolver:
        squares = self.size**2
        return PositionSolver(
            solve,
            max_score=squares,
            label=lambda state, score: f"{score:+d}" if score else "0",
            legend="your final lead in discs",
            depth=count_discs,
            stages={
                "17 or more empty": range(squares - 16),
                "13 to 16 empty": range(squares - 16, squares - 12),
                "7 to 12 empty": range(squares - 12, squares - 6),
                "up to 6 empty": range(squares - 6, squares + 1),
            },
            quick_depths=range(max(squares - 14, 4), squares - 2),
            competent_depths=range(max(squares - 19, 6), squares - min(8, self.size)),
            grading_positions=_GRADING_POSITIONS if self.size == 8 else None,
            estimate=_chance_of_winning if self.size == 8 else None,
            cache_name=f"{self.name} {self.size}, solver 2, table {zlib.crc32(TABLE.read_bytes()):x}",
            final_score=lambda state, seat: final_score(state.size, *state.discs_of(seat)),
        )

    @functools.cached_property
    def picture(self) -> Picture:
        return OthelloPicture(self, _HOW_TO_PLAY)
