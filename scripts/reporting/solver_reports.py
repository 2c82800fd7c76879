"""Chooses the report that suits a game's solver."""

from typing import Any

from jaxgames.blackjack.grading import BlackjackSolver
from jaxgames.core import Game
from jaxgames.core.solvers import PositionSolver
from jaxgames.errors import InputError, NoTreeError
from jaxgames.registry import solved_games
from jaxgames.scripts.reporting.blackjack_results import BlackjackReport
from jaxgames.scripts.reporting.board_results import PositionReport
from jaxgames.scripts.reporting.solver_report import SolverReport
from jaxgames.scripts.reporting.tree_results import TreeReport
from jaxgames.trees.grades import is_graded_by_tree
from jaxgames.trees.tree import tree_of

_REPORTS: dict[type, type[SolverReport[Any]]] = {
    PositionSolver: PositionReport,
    BlackjackSolver: BlackjackReport,
}


def report_for(game: Game) -> SolverReport[Any]:
    if type(game.solver) in _REPORTS:
        return _REPORTS[type(game.solver)](game)
    try:
        tree_of(game)
    except NoTreeError as error:
        reason = f" ({error})" * is_graded_by_tree(game)
        raise InputError(
            f"{game.name} has no exact solver{reason}; valid choices: {', '.join(solved_games())}"
        ) from None
    return TreeReport(game)
