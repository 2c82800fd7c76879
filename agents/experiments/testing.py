"""The columns of `metrics.csv` that judge the players, for many members at once."""

from collections.abc import Mapping

import numpy as np

from jaxgames.agents.storage.adapters import FINISHED
from jaxgames.core import Game
from jaxgames.core.solvers import StrategySolver
from jaxgames.evaluation.tally import Tally

Columns = dict[str, np.ndarray]
"""Each has a value for each member."""

_GRADED_AT_ONCE = 128


def match_columns(tally: Tally) -> Columns:
    shares = {"win": tally.win.value, "draw": tally.draw.value, "loss": tally.loss.value}
    low, high = tally.return_interval
    return shares | {"mean_return": tally.paid.value, "return_low": low, "return_high": high}


def as_played(columns: Mapping[str, np.ndarray]) -> Columns:
    """With the games that were really finished. Checkpoints count the updates times `batch_size`."""
    return {**columns, "games": columns.get(FINISHED, columns["games"]).astype(int)}


def exact_solver(game: Game) -> StrategySolver | None:
    """The game's solver, if it grades a whole policy with no error."""
    return game.solver if isinstance(game.solver, StrategySolver) and game.solver.is_exact else None


def exact_columns(solver: StrategySolver, probabilities: np.ndarray) -> Columns:
    """From each member's `solver.action_probabilities`."""
    firsts = range(0, len(probabilities), _GRADED_AT_ONCE)
    graded = [solver.returns_and_gaps(probabilities[first : first + _GRADED_AT_ONCE]) for first in firsts]
    returns, gaps = np.concatenate(graded, axis=1)
    return {"exact_return": returns, "gap": gaps}
