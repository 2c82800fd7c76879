"""How a player's moves compare with perfect play."""

import dataclasses
import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxgames.core import Game, Policy
from jaxgames.core.solvers import StrategySolver
from jaxgames.errors import InputError, check_count, unknown
from jaxgames.evaluation.competent_positions import competent_positions
from jaxgames.evaluation.intervals import Interval, mean_interval, proportion_interval
from jaxgames.evaluation.random_positions import random_positions
from jaxgames.evaluation.scorer import AT_ONCE, Scorer, take
from jaxgames.evaluation.solving import MAX_BUDGET, position_solver, solve_function
from jaxgames.policies import as_pytree
from jaxgames.records.position_files import read_positions
from jaxgames.registry import as_game

BUDGET, POSITIONS, MAX_MADE = 10_000_000, 1000, 20_000
SOURCES = "random", "competent"


@dataclasses.dataclass(frozen=True)
class StageGrade:
    """A player's moves in one stage of a game. A figure is None if there was no position to take it from.

    Attributes:
        stage: the stage's name, or "all".
        positions: the number of positions.
        unsolved: how many of them passed the budget. These count in no figure below.
        at_stake: how many were won or drawn for the mover.
        blunders: the share of those in which the move threw away the win or the draw.
        blunder_interval: its 95% interval.
        score_lost: the mean, over the solved positions, of the exact score that the move gave up.
        score_lost_interval: its 95% interval, or None if every move lost the same.
    """

    stage: str
    positions: int
    unsolved: int
    at_stake: int
    blunders: float | None
    blunder_interval: Interval | None
    score_lost: float | None
    score_lost_interval: Interval | None


def grade(
    game: Game | str,
    policy: Policy,
    key: jax.Array,
    positions: Any = None,
    budget: int = BUDGET,
    source: str = "random",
    book: bool = False,
) -> list[Any]:
    """Measures how far a policy is from perfect play, as `jaxgames grade` does. Call it outside `jit`.

    Args:
        game: a game with an exact solver, or its name.
        policy: any policy.
        key: a PRNG key. `jax.random.key(seed)` gives the figures of the command's `--seed`.
        positions: how many positions to make and grade, by default 1,000. Or a batch of states, or a
            file of positions, or a list of files. Blackjack is graded as a whole, and takes none.
        budget: the most positions to search in one solve.
        source: what makes the positions. "random" is random play. "competent" is competent play, from which
            it takes positions where the choice matters: they tell good players apart, but are slow to find.
        book: whether the solver uses the game's opening book, as for `solve`.

    Returns:
        A list of dataclasses, which `pandas.DataFrame` takes as its rows: a `StageGrade` for each stage of
        the game and a last one for them all. For Blackjack it holds one `blackjack.Grade`.

    Raises:
        InputError: if the game has no exact solver, or a file or a count is wrong.
    """
    game = as_game(game)
    if isinstance(game.solver, StrategySolver):
        if positions is not None or source != "random" or book:
            raise InputError(f"{game.name} is graded as a whole, and takes no positions, source or book")
        return [game.solver.grade(policy)]
    check_count("budget", budget, MAX_BUDGET)
    scorer, (positions_key, key) = Scorer(game, budget, book), jax.random.split(key)
    return grade_moves(scorer, policy, positions_to_grade(scorer, positions_key, positions, source), key)


def positions_to_grade(
    scorer: Scorer, key: jax.Array, wanted: Any, source: str, show: Callable[[int], None] = lambda found: None
) -> Any:
    """A batch of states along one axis, from any `positions` and `source` that `grade` takes."""
    game = scorer.game
    solve_function(game, scorer.book)
    if source not in SOURCES:
        raise unknown("source", source, SOURCES)
    is_files = isinstance(wanted, str | os.PathLike | list | tuple) and bool(wanted)
    if source != "random" and (is_files or hasattr(wanted, "terminated")):
        raise InputError("a source makes its own positions, so it takes no file or states")
    if hasattr(wanted, "terminated"):
        axes = np.ndim(wanted.terminated)
        return jax.tree.map(lambda leaf: np.reshape(leaf, (-1, *np.shape(leaf)[axes:])), wanted)
    if is_files:
        paths = wanted if isinstance(wanted, list | tuple) else [wanted]
        return jax.tree.map(lambda *leaves: np.concatenate(leaves), *(read_positions(game, x) for x in paths))
    check_count("positions", wanted := POSITIONS if wanted is None else wanted, MAX_MADE)
    if source == "competent":
        return competent_positions(scorer, key, wanted, show)
    return random_positions(game, key, wanted)


def grade_moves(
    scorer: Scorer,
    policy: Policy,
    states: Any,
    key: jax.Array,
    show: Callable[[int], None] = lambda done: None,
) -> list[StageGrade]:
    """For each stage that has unfinished positions, and last for all of them together."""
    policy, live = as_pytree(policy, scorer.game), np.flatnonzero(~np.asarray(states.terminated))
    solver, scores = position_solver(scorer.game), np.zeros((2, len(live)))
    for first in range(0, len(live), AT_ONCE):
        rows = live[first : first + AT_ONCE]
        batch = take(states, np.resize(rows, AT_ONCE))
        best, best_actions = scorer.solve(batch, np.arange(AT_ONCE) < len(rows))
        actions = np.asarray(_moves(policy, batch, jax.random.fold_in(key, first)))
        is_best = actions == best_actions
        played = np.where(is_best, best, scorer.after(batch, actions, ~np.isnan(best) & ~is_best))
        scores[:, first : first + len(rows)] = best[: len(rows)], played[: len(rows)]
        show(first + len(rows))
    depths = np.asarray(solver.depth(states))[live] if solver.depth else 0
    stages = {name: np.isin(depths, span) for name, span in solver.stages.items()}
    grades = [_summarise(name, *scores[:, here]) for name, here in stages.items() if here.any()]
    return [*grades, _summarise("all", *scores)]


@jax.jit
def _moves(policy: Policy, states: Any, key: jax.Array) -> jax.Array:
    return jax.vmap(policy)(states, jax.random.split(key, AT_ONCE))


def _summarise(stage: str, best: np.ndarray, played: np.ndarray) -> StageGrade:
    solved = ~np.isnan(best + played)
    best, played = best[solved], played[solved]
    at_stake, lost = int((best >= 0).sum()), best - played
    blunders = int((np.sign(played) < np.sign(best)).sum())
    low, high = mean_interval(lost.mean(), lost.var(), len(lost)) if len(set(lost)) > 1 else (None, None)
    return StageGrade(
        stage,
        len(solved),
        int((~solved).sum()),
        at_stake,
        blunders / at_stake if at_stake else None,
        proportion_interval(blunders, at_stake) if at_stake else None,
        float(lost.mean()) if len(lost) else None,
        None if low is None or high is None else (max(float(low), 0), float(high)),
    )
