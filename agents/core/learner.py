"""What the training loop asks of a learner, and the state that those with a network share."""

from typing import Any, Protocol, TypeAlias

import jax
from flax import struct

from jaxgames.core import Game, Policy

Metrics: TypeAlias = dict[str, jax.Array]
"""Scalars by name. Over several updates a float is averaged, and an integer is a running total."""
NEW_STEPS = "new_steps"
"""The one integer that is not: the steps of the game in this update. A run sums them as `steps`."""
STEPS, BILLIONS, BILLION = "steps", "billions_of_steps", 10**9
"""A long run takes more steps than an int32 can hold."""


class NetworkState(struct.PyTreeNode):
    """The state of a learner that keeps nothing but its network.

    Attributes:
        params: The network's parameters.
        games: int32[], the games played so far.
    """

    params: Any
    games: jax.Array


class OptimizerState(NetworkState):
    """A `NetworkState` with two more fields.

    Attributes:
        opt_state: The optimiser's state.
        variables: The network's other collections, such as `batch_stats`, or None if it has none.
    """

    opt_state: Any
    variables: Any = None


class Learner(Protocol):
    """What `train` takes: a pytree with three pure functions, `init`, `update` and `policy`.

    Sizes are static fields. Learning rates, discounts and noise are leaves, so `jax.vmap` can sweep them.
    """

    @property
    def game(self) -> Game:
        """The game that it learns."""

    @property
    def batch_size(self) -> int:
        """The number of games that one `update` plays."""

    def init(self, key: jax.Array) -> Any:
        """Makes the state before any learning.

        Args:
            key: A random key.

        Returns:
            The learner's state, a pytree of arrays whose shapes and types never change.
        """

    def update(self, state: Any, key: jax.Array) -> tuple[Any, Metrics]:
        """Plays `batch_size` games and learns from them.

        Args:
            state: The learner's state, from `init` or `update`.
            key: A random key.

        Returns:
            The new state, and scalar metrics by name. A run logs the mean of a float metric since its last
            test, and the latest value of an integer one. It sums the integer `new_steps`, which is the
            steps of the game in this update, as `steps`.
        """

    def policy(self, state: Any) -> Policy:
        """Makes the trained player, which does not explore.

        Args:
            state: The learner's state, from `init` or `update`.

        Returns:
            A function, or a pytree, that is called as `policy(game_state, key)` and returns one action.
        """
