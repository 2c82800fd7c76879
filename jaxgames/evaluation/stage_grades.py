"""The figures of a grade, from what the solver has proved of each position and move."""

import dataclasses
from typing import Any

import numpy as np

from jaxgames._internal.batching import take
from jaxgames.core.solvers import PositionSolver
from jaxgames.evaluation.intervals import Interval, bounded_interval, proportion_interval
from jaxgames.evaluation.scorer import Bounds


@dataclasses.dataclass(frozen=True)
class StageGrade:
    """A player's moves in one stage of a game.

    A figure is None if there was no position to take it from, or if unsolved positions leave it open. Its
    bounds and its interval allow for whatever those positions hold.

    Attributes:
        stage: the stage's name, or "all".
        positions: the number of positions.
        unsolved: how many of them passed the budget, before the player's move or after it.
        at_stake: how many are known to be won or drawn for the mover.
        blunders: the share of won or drawn positions in which the move threw away the win or the draw.
        blunder_interval: its 95% interval.
        score_lost: the mean, over all the positions, of the exact score that the move gave up.
        score_lost_interval: its 95% interval.
        blunder_bounds: the least and the most that `blunders` can be on these positions.
        score_lost_bounds: the same for `score_lost`.
    """

    stage: str
    positions: int
    unsolved: int
    at_stake: int
    blunders: float | None
    blunder_interval: Interval | None
    score_lost: float | None
    score_lost_interval: Interval | None
    blunder_bounds: Interval | None
    score_lost_bounds: Interval | None


def by_stage(solver: PositionSolver, states: Any, best: Bounds, played: Bounds) -> list[StageGrade]:
    """For each stage that has positions, and last for all of them together."""
    depths = np.asarray(solver.depth(states)) if solver.depth else 0
    stages = {name: here for name, span in solver.stages.items() if (here := np.isin(depths, span)).any()}
    return [
        _grade(name, take(best, here), take(played, here), solver.max_score)
        for name, here in (stages | {"all": np.s_[:]}).items()
    ]


def _grade(stage: str, best: Bounds, played: Bounds, max_score: int) -> StageGrade:
    counts = len(best.least), int(np.isnan(best.exact + played.exact).sum()), int((best.least >= 0).sum())
    figures, intervals, bounds = zip(
        _blunders(best, played), _score_lost(best, played, max_score), strict=True
    )
    return StageGrade(stage, *counts, figures[0], intervals[0], figures[1], intervals[1], *bounds)


def _blunders(best: Bounds, played: Bounds) -> tuple[Any, Any, Any]:
    """A position that may be lost counts or not, whichever takes the share further."""
    may_err, may_be_lost = np.sign(played.least) < np.sign(best.most), best.least < 0
    may_hold = (played.most >= 0) & (np.sign(played.most) >= np.sign(best.least))
    must_err, must_hold = ~may_hold & ~may_be_lost, ~may_err & ~may_be_lost
    (few, of_many), (many, of_few) = (
        (x.sum(), (x | y).sum()) for x, y in ((must_err, may_hold), (may_err, must_hold))
    )
    if not (of_many or of_few):
        return None, None, None
    least, most = float(few / of_many) if of_many else 1.0, float(many / of_few) if of_few else 0.0
    low = proportion_interval(few, of_many)[0] if of_many else 0.0
    high = proportion_interval(many, of_few)[1] if of_few else 1.0
    return least if least == most else None, (low, high), (least, most)


def _score_lost(best: Bounds, played: Bounds, max_score: int) -> tuple[Any, Any, Any]:
    if not len(best.least):
        return None, None, None
    losses = np.maximum(best.least - played.most, 0), best.most - played.least
    lower, upper = (bounded_interval(x.mean(), x.var(), len(x), 0, max(x.max(), max_score)) for x in losses)
    least, most = (float(x.mean()) for x in losses)
    return least if least == most else None, (lower[0], upper[1]), (least, most)
