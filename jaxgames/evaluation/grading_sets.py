"""The positions on which every run of a game is graded, and that grade on the device."""

import contextlib
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import take
from jaxgames.core import Game, Policy
from jaxgames.core.solvers import PositionSolver
from jaxgames.errors import InputError
from jaxgames.evaluation.competent_positions import Effort, competent_positions
from jaxgames.evaluation.labelling import move_scores
from jaxgames.evaluation.position_sets import Positions
from jaxgames.evaluation.scorer import Scorer
from jaxgames.evaluation.solving import position_solver
from jaxgames.policies import trained_seat

MADE, MOST = 500, 3000
_BUDGET, _MOST_NODES, _MOST_STEPS, _GAMES_FOR_EACH, _KEY = 250_000, 50_000_000, 10**9, 8, 2026


def is_made(game: Game) -> bool:
    """Whether its set must be found and solved, since it ships none."""
    return isinstance(game.solver, PositionSolver) and game.solver.grading_positions is None


@functools.lru_cache(16)
def grading_set(game: Game, count: int | None = None) -> Positions | None:
    """The same on every call. A set that is made may be smaller, and is None if none is solved."""
    if count == 0 or not isinstance(game.solver, PositionSolver):
        return None
    if path := game.solver.grading_positions:
        shipped = Positions.load(game, path)
        return take(shipped, np.random.default_rng(_KEY).permutation(len(shipped.games))[:count])
    scorer, key = Scorer(game, _BUDGET), jax.random.key(_KEY, impl="threefry2x32")
    with contextlib.suppress(InputError):
        effort = Effort.within(game, _MOST_NODES, _MOST_STEPS, _GAMES_FOR_EACH * (count or MADE))
        states = competent_positions(scorer, key, count or MADE, lambda found: None, effort)
        scores = move_scores(Scorer(game, 4 * _BUDGET), states)
        if len(solved := np.flatnonzero(~np.isnan(scores).any(axis=1))):
            return take(Positions(game, states, scores, np.arange(len(scores), dtype=np.int32)), solved)
    return None


def grade_counts(positions: Positions, policy: Policy, key: jax.Array) -> dict[str, Any]:
    """Sums from which `grade_figures` follow. It is pure, so a sweep can vmap it."""
    states, scores = positions.states, positions.scores
    actions = jax.vmap(policy)(states, jax.random.split(key, len(scores)))
    is_played = actions[:, None] == jnp.arange(scores.shape[1], dtype=jnp.int32)[None]
    worst = -position_solver(positions.game).max_score  # That of an illegal action.
    best, played = scores.max(axis=1), jnp.where(is_played, scores, worst).max(axis=1)
    is_own = (
        jnp.full(len(scores), True)
        if (seat := trained_seat(policy)) is None
        else states.current_player == seat
    )
    entries = {
        "positions": 1,
        "at_stake": best >= 0,
        "blunders": jnp.sign(played) < jnp.sign(best),
        "score_lost": best - played,
    }
    return {name: jnp.where(is_own, x, 0).sum(dtype=jnp.float32) for name, x in entries.items()}


def grade_figures(counts: dict[str, Any]) -> dict[str, np.ndarray]:
    """As in a `StageGrade`. There are none if no position is of the player's seat."""
    if not np.all(counts["at_stake"]):
        return {}
    return {
        "blunders": np.float64(counts["blunders"]) / counts["at_stake"],
        "score_lost": np.float64(counts["score_lost"]) / counts["positions"],
    }
