"""The two kinds of exact solver that a game may have, and what a search has proved."""

import abc
import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

MAX_BUDGET = 2_000_000_000


class Solution(NamedTuple):
    """What the solver has proved about a position: bounds on the mover's score after perfect play.

    Attributes:
        least: int32, the lower bound.
        most: int32, the upper bound. The two are equal unless the budget ran out.
        action: int32, a legal action that scores at least `least`.
        nodes: int32, the number of positions searched.
    """

    least: jax.Array
    most: jax.Array
    action: jax.Array
    nodes: jax.Array

    @property
    def known(self) -> jax.Array:
        """bool: the score is exact."""
        return self.least == self.most

    @property
    def score(self) -> jax.Array:
        """float32: the exact score, or NaN if the budget ran out first."""
        return jnp.where(self.known, self.least.astype(jnp.float32), jnp.nan)


@dataclasses.dataclass(frozen=True)
class PositionSolver:
    """Solves one position at a time, by search.

    Attributes:
        solve: `solve(state, budget) -> Solution`, for `jit` and `vmap`. The budget is an int32.
        max_score: no score is further from 0.
        label: `label(state, score)`, a move's score in a few characters.
        legend: what those labels mean, for the person to move.
        depth: `depth(states) -> int32[...]`, how far each game of a batch has gone, if a state shows that.
        stages: the depths of each stage of the game, for a grade's table.
        quick_depths: depths at which positions of random play are solved quickly.
        competent_depths: depths at which close positions can be solved, and are worth grading.
        book_depths: further such depths, which only the book reaches.
        grading_positions: a file of such positions with every move's score, on which players are graded.
        estimate: `estimate(state)`, a quick guess at the mover's result, from −1 to 1.
        with_book: makes a `solve` that reads an opening book, which it holds as the leaves of a pytree.
        cache_name: what its results are kept under on disk. With None they are not kept. A new name is needed
            whenever they change, even in the number of nodes.
        final_score: `final_score(state, seat)`, a finished game's score, where `final_value` ranks otherwise.
    """

    solve: Callable[[Any, jax.Array], Solution]
    max_score: int
    label: Callable[[Any, int], str]
    legend: str
    depth: Callable[[Any], jax.Array] | None = None
    stages: Mapping[str, range] = dataclasses.field(default_factory=dict)
    quick_depths: range = range(0)
    competent_depths: range = range(0)
    book_depths: range = range(0)
    grading_positions: Path | None = None
    estimate: Callable[[Any], jax.Array] | None = None
    with_book: Callable[[], Callable[[Any, jax.Array], Solution]] | None = None
    cache_name: str | None = None
    final_score: Callable[[Any, jax.Array], jax.Array] | None = None


class StrategySolver(abc.ABC):
    """Solves a game of one seat as a whole, and so can grade a policy with no sampling error."""

    @property
    @abc.abstractmethod
    def is_quick(self) -> bool:
        """Whether it can grade every member of a sweep at each test."""

    @abc.abstractmethod
    def action_probabilities(self, policy: Any) -> jax.Array:
        """float32[..., num_actions]: what a pytree policy does at each decision. It works under `jit`."""

    @abc.abstractmethod
    def returns_and_gaps(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each float[policies], from their stacked probabilities: the mean return, and its gap to optimal."""

    @abc.abstractmethod
    def grade(self, policy: Any) -> Any:
        """A dataclass of the policy's exact results."""
