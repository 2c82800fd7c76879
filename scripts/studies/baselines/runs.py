"""Trains a shipped config on one seed, and judges it along the way."""

import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

import jaxgames
from jaxgames.agents import load
from jaxgames.agents.core.training import run_stage, updates_for
from jaxgames.agents.runs.config import RunConfig
from jaxgames.evaluation.random_positions import random_positions
from jaxgames.policies import as_pytree

SHARES_OF_TRAINING = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_KEY, _EPSILON, _CALLS = 2026, 0.1, 128


class Measure(NamedTuple):
    label: str
    style: str
    judge: Callable[[Any, Any, int], float]
    """`judge(game, policy, games or positions)`"""
    is_logarithmic: bool = False


def curve(
    config: RunConfig, measure: Measure, size: int, check_stop: Callable[[], None]
) -> dict[str, list[float]]:
    """The process's CPU seconds of training, without compiling or judging, and the measure after them."""
    learner = config.make_learner(load)
    init_key, loop_key = jax.random.split(jax.random.key(config.seed))
    state, _ = jax.block_until_ready(run_stage(learner, jax.jit(learner.init)(init_key), loop_key, 0, 0))
    updates, done, seconds = updates_for(learner, config.games), 0, 0.0
    per_call = -(-updates // _CALLS)
    found: dict[str, list[float]] = {"seconds": [], "figures": []}
    for stop in sorted({max(round(share * updates), 1) for share in SHARES_OF_TRAINING}):
        began = time.process_time()
        for start in range(done, stop, per_call):
            check_stop()
            state, _ = jax.block_until_ready(
                run_stage(learner, state, loop_key, start, min(start + per_call, stop))
            )
        done, seconds = stop, seconds + time.process_time() - began
        found["seconds"].append(seconds)
        found["figures"].append(float(measure.judge(learner.game, learner.policy(state), size)))
    return found


def _gap(game: Any, policy: Any, size: int) -> float:
    return game.solver.grade(policy).gap


@functools.cache
def _solved_positions(game: Any, count: int) -> tuple[Any, np.ndarray]:
    """Positions of random play, and which actions keep the result. Only those in which some do not."""
    states = random_positions(game, jax.random.key(_KEY), count)
    solved = jax.device_get(
        jax.jit(lambda x: jax.lax.map(lambda y: jaxgames.solve_actions(game, y), x))(states)
    )
    masks = ~np.isneginf(solved)
    results = np.where(masks, np.sign(solved), -2)
    keeps = results == results.max(axis=1, keepdims=True)
    wanted = ~np.isnan(solved).any(axis=1) & (masks & ~keeps).any(axis=1)
    return jax.tree.map(lambda x: x[wanted], states), keeps[wanted]


@jax.jit
def _moves(policy: Any, states: Any) -> jax.Array:
    return jax.vmap(policy)(states, jax.random.split(jax.random.key(_KEY), len(states.terminated)))


def _blunders(game: Any, policy: Any, size: int) -> float:
    states, keeps = _solved_positions(game, size)
    return 1 - keeps[np.arange(len(keeps)), _moves(as_pytree(policy, game), states)].mean()


def _against_swh(game: Any, policy: Any, size: int) -> float:
    key = jax.random.key(_KEY)
    return jaxgames.match(game, policy, load("swh", game), key, size, opening=0, epsilon=_EPSILON).score


def _against_basic(game: Any, policy: Any, size: int) -> float:
    return jaxgames.match(game, policy, load("basic", game), jax.random.key(_KEY), size, duplicate=True).win


GAP = Measure("gap to optimal play", ".4f", _gap, is_logarithmic=True)
BLUNDERS = Measure("results thrown away", ".1%", _blunders)
AGAINST_SWH = Measure("score against swh", ".1%", _against_swh)
AGAINST_BASIC = Measure("wins against two basic", ".1%", _against_basic)
