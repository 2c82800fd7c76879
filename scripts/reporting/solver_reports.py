"""Chooses the report that suits a game's solver."""

from typing import Any

from jaxgames.blackjack.grading import BlackjackSolver
from jaxgames.core import Game
from jaxgames.core.solvers import PositionSolver
from jaxgames.errors import InputError
from jaxgames.registry import solved_games
from jaxgames.scripts.reporting.blackjack_results import BlackjackReport
from jaxgames.scripts.reporting.board_results import PositionReport
from jaxgames.scripts.reporting.solver_report import SolverReport

_REPORTS: dict[type, type[SolverReport[Any]]] = {
    PositionSolver: PositionReport,
    BlackjackSolver: BlackjackReport,
}


def report_for(game: Game) -> SolverReport[Any]:
    if type(game.solver) not in _REPORTS:
        raise InputError(f"{game.name} has no exact solver; valid choices: {', '.join(solved_games())}")
    return _REPORTS[type(game.solver)](game)
