"""Exact scores of many positions, from the host, with the costly ones kept on disk."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np

from jaxgames._internal import disk_cache
from jaxgames.core import Game
from jaxgames.evaluation.solving import position_solver, solve_function

AT_ONCE = 32
_WORTH_KEEPING = 2000
"""A solve of fewer positions is about as quick as the cache."""


@dataclasses.dataclass(frozen=True)
class Scorer:
    """The cache changes no result: a kept score counts only if this budget would have found it."""

    game: Game
    budget: int
    book: bool = False

    def solve(self, states: Any, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a batch: each score, or NaN if it is not wanted or passes the budget; and a best action."""
        found = np.tile([np.nan, -1, 0], (len(wanted), 1))
        rows = np.flatnonzero(wanted)
        names = dict(zip(rows, self._names(take(states, rows)), strict=False))
        kept = disk_cache.read(list(names.values())) if names else {}
        is_settled = ~wanted
        for row, name in names.items():
            if name in kept:
                score, _, nodes = found[row] = kept[name]
                is_settled[row] = nodes >= self.budget or not np.isnan(score)
        for first in range(0, len(missing := np.flatnonzero(~is_settled)), AT_ONCE):
            rows = missing[first : first + AT_ONCE]
            found[rows] = self._search(take(states, rows))
            if costly := {
                names[x]: found[x].tolist() for x in rows if names and found[x, 2] >= _WORTH_KEEPING
            }:
                disk_cache.write(costly)
        return np.where(found[:, 2] <= self.budget, found[:, 0], np.nan), found[:, 1].astype(np.int32)

    def after(self, states: Any, actions: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Each mover's score after its action. An illegal one gets the worst score that there is."""
        reached = jax.device_get(_steps(self.game, states, actions))
        scores = self.solve(reached, wanted & ~reached.forfeited)[0]
        scores = np.where(reached.current_player == states.current_player, scores, 0 - scores)
        return np.where(wanted & reached.forfeited, -position_solver(self.game).max_score, scores)

    @property
    def cache_name(self) -> str | None:
        name = position_solver(self.game).cache_name
        return name and f"{name}{', with its book' * self.book}"

    def _names(self, states: Any) -> list[str]:
        if self.cache_name is None:
            return []
        return [
            f"{self.cache_name}: {row.tobytes().hex()}" for row in np.stack(jax.tree.leaves(states), axis=1)
        ]

    def _search(self, states: Any) -> np.ndarray:
        """[positions, 3]: the score, the action and the nodes."""
        count = len(states.terminated)
        budgets = np.int32(self.budget) * (np.arange(AT_ONCE) < count)
        found = _solve_all(
            solve_function(self.game, self.book), take(states, np.arange(AT_ONCE) % count), budgets
        )
        return np.array(found).T[:count]


def take(states: Any, rows: Any) -> Any:
    return jax.tree.map(lambda leaf: np.asarray(leaf)[rows], states)


@jax.jit
def _solve_all(solve: Any, states: Any, budgets: jax.Array) -> tuple[jax.Array, ...]:
    found = jax.vmap(solve)(states, budgets)
    return found.score, found.action, found.nodes


@functools.partial(jax.jit, static_argnums=0)
def _steps(game: Game, states: Any, actions: jax.Array) -> Any:
    return jax.vmap(game.step, (0, 0, None))(states, actions, jax.random.key(0))
