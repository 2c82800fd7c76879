"""Bounds on the scores of many positions, from the host, with the costly ones kept on disk."""

import dataclasses
import functools
from collections import Counter
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames._internal import disk_cache
from jaxgames._internal.batching import in_threads, take
from jaxgames.core import Game
from jaxgames.evaluation.solving import position_solver, solve_function

AT_ONCE, _IN_A_THREAD = 32, 4
_WORTH_KEEPING = 2000
"""A solve of fewer positions is about as quick as the cache."""


class Bounds(NamedTuple):
    """For each position of a batch. The two are equal unless the budget ran out."""

    least: np.ndarray
    most: np.ndarray

    @property
    def exact(self) -> np.ndarray:
        """The score, or NaN."""
        return np.where(self.least == self.most, self.least, np.nan)


@dataclasses.dataclass(frozen=True)
class Scorer:
    """The cache changes no result: a kept one counts only if this budget would have found just that."""

    game: Game
    budget: int
    book: bool = False
    spent: Counter[str] = dataclasses.field(default_factory=Counter, compare=False)
    """The nodes of all its solves, cached or not."""

    def solve(self, states: Any, wanted: np.ndarray) -> tuple[Bounds, np.ndarray]:
        """The bounds, which are the widest where not wanted, and an action that secures the lower."""
        highest = position_solver(self.game).max_score
        found = np.tile([-highest, highest, -1, 0], (len(wanted), 1))
        rows = np.flatnonzero(wanted)
        names = dict(zip(rows, self._names(take(states, rows)), strict=False))
        kept = disk_cache.read(list(names.values())) if names else {}
        is_settled = ~wanted
        for row in (row for row, name in names.items() if name in kept):
            least, most, _, nodes = result = kept[names[row]]
            if nodes == self.budget or (least == most and nodes < self.budget):
                found[row], is_settled[row] = result, True
        for first in range(0, len(missing := np.flatnonzero(~is_settled)), AT_ONCE):
            rows = missing[first : first + AT_ONCE]
            found[rows] = self._search(take(states, rows))
            costly = (x for x in rows if names and found[x, 3] >= _WORTH_KEEPING)
            if new := {
                names[x]: found[x].tolist() for x in costly if found[x, 3] > kept.get(names[x], [0])[-1]
            }:
                disk_cache.write(new)
        self.spent["nodes"] += int(found[:, 3].sum())
        return Bounds(found[:, 0], found[:, 1]), found[:, 2].astype(np.int32)

    def after(self, states: Any, actions: np.ndarray, wanted: np.ndarray) -> Bounds:
        """Each mover's score after its action. An illegal one gets the worst score that there is."""
        reached = jax.device_get(_steps(self.game, states, actions))
        least, most = self.solve(reached, wanted & ~reached.forfeited)[0]
        bounds = np.where(reached.current_player == states.current_player, (least, most), (-most, -least))
        return Bounds(*np.where(reached.forfeited, -position_solver(self.game).max_score, bounds))

    @property
    def cache_name(self) -> str | None:
        name = position_solver(self.game).cache_name
        return name and f"{name}{', with its book' * self.book}"

    def _names(self, states: Any) -> list[str]:
        if self.cache_name is None:
            return []
        rows = np.stack(jax.tree.leaves(states), axis=1)
        return [f"{self.cache_name}, bounds: {row.tobytes().hex()}" for row in rows]

    def _search(self, states: Any) -> np.ndarray:
        """[positions, 4]: the fields of each `Solution`. One that ran out has just the budget's nodes."""
        count, solve = len(states.terminated), solve_function(self.game, self.book)

        def some(first: int) -> Any:
            rows = first + np.arange(_IN_A_THREAD)
            return _solve_all(solve, take(states, rows % count), np.int32(self.budget) * (rows < count))

        found = in_threads(some, range(0, count, _IN_A_THREAD))
        return np.array(found._replace(nodes=np.minimum(found.nodes, self.budget))).T[:count]


@jax.jit
def _solve_all(solve: Any, states: Any, budgets: jax.Array) -> Any:
    return jax.vmap(solve)(states, budgets)


@functools.partial(jax.jit, static_argnums=0)
def _steps(game: Game, states: Any, actions: jax.Array) -> Any:
    return jax.vmap(game.step, (0, 0, None))(states, actions, jax.random.key(0))
