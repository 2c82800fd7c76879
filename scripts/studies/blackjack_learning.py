"""What both Blackjack studies need: many runs of a learner, graded exactly as they go."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames.agents.core.training import run_stage
from jaxgames.agents.reports import figures
from jaxgames.scripts.studies.report import Estimate


class Progress(NamedTuple):
    wins: np.ndarray
    """[eval_points, seeds]: the exact probability that a run's policy wins a round."""
    returns: np.ndarray
    """[eval_points, seeds]"""
    states: list[Any]
    """For each point, the learner's states along an axis of seeds."""


def graded_runs(learner: Any, seeds: int, eval_points: Sequence[int]) -> Progress:
    """Trains one game at a time from seeds 0 and up, and grades each run at each point, in games."""
    keys = jax.vmap(jax.random.key)(np.arange(seeds))
    state, states, results = jax.vmap(learner.init)(keys), [], []
    for start, stop in itertools.pairwise([0, *eval_points]):
        state, probabilities = _advance(learner, state, keys, start, stop)
        states.append(state)
        results.append(learner.game.solver.evaluate(np.asarray(probabilities)))
    return Progress(np.array([r.win for r in results]), np.array([r.mean_return for r in results]), states)


@jax.jit
def _advance(learner: Any, states: Any, keys: jax.Array, start: int, stop: int) -> tuple[Any, jax.Array]:
    def one_run(state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        state, _ = run_stage(learner, state, key, start, stop)
        return state, learner.game.solver.action_probabilities(learner.policy(state))

    return jax.vmap(one_run)(states, keys)


def draw_progress(axes: Any, eval_points: Sequence[int], runs: np.ndarray, label: str) -> None:
    mean, low, high = np.array([Estimate.over(seeds) for seeds in runs]).T
    figures.draw_band(axes, eval_points, mean, low, high, label)
    axes.set_xscale("log")


def draw_baseline(axes: Any, level: float, label: str) -> None:
    axes.axhline(level, color="0.4", linestyle=":", linewidth=1)
    axes.annotate(
        label, (1, level), (3, 0), ("axes fraction", "data"), "offset points", va="center", fontsize=8
    )
