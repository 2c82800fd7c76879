"""The exact score of every move in many positions, on all cores."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import take
from jaxgames._internal.cores import CORES
from jaxgames.evaluation.scorer import AT_ONCE, Scorer
from jaxgames.evaluation.solving import score_after, solve_function

_MOST_AT_ONCE = 16 * AT_ONCE  # Each call clears a table, which is most of the work near the end of a game.


def move_scores(scorer: Scorer, states: Any, show: Callable[[int], None] = lambda done: None) -> np.ndarray:
    """float32[positions, num_actions], as `solve_actions` gives."""
    game, count, solve = scorer.game, len(states.terminated), solve_function(scorer.game, scorer.book)
    masks = np.asarray(_masks(game, states))
    scores, moves = np.full(masks.shape, -np.inf, np.float32), np.argwhere(masks).astype(np.int32)
    size = _MOST_AT_ONCE if len(moves) > 64 * _MOST_AT_ONCE else AT_ONCE

    def label(first: int) -> int:
        rows, actions = np.resize(moves[first : first + size], (size, 2)).T
        budgets = np.int32(scorer.budget) * (real := first + np.arange(size) < len(moves))
        found = np.asarray(_scores(game, solve, take(states, rows), budgets, actions))
        scores[rows[real], actions[real]] = found[real]
        return int(rows[real][-1]) + 1

    pool = ThreadPoolExecutor(CORES)
    try:
        show(label(0) if count else 0)  # It compiles once, before the threads begin.
        for done in pool.map(label, range(size, len(moves), size)):
            show(done)
    finally:
        pool.shutdown(cancel_futures=True)
    return scores


@functools.partial(jax.jit, static_argnums=0)
def _masks(game: Any, states: Any) -> jax.Array:
    return jax.vmap(game.legal_action_mask)(states)


@functools.partial(jax.jit, static_argnums=0)
def _scores(game: Any, solve: Any, states: Any, budgets: jax.Array, actions: jax.Array) -> jax.Array:
    return jnp.float32(jax.vmap(functools.partial(score_after, game, solve))(states, budgets, actions))
