"""What the training loop asks of a learner, and what those with a network share."""

from typing import Any, Protocol, TypeAlias

import chex
import jax
import jax.numpy as jnp
from flax import struct

from jaxgames.core import Game, Policy
from jaxgames.errors import InputError

Metrics: TypeAlias = dict[str, jax.Array]
"""Scalars by name. Over several updates a float is averaged, and an integer is a running total."""


class NetworkState(struct.PyTreeNode):
    params: Any
    games: jax.Array
    """int32: the games played so far."""


def rate_left(games: jax.Array, decay_games: chex.Numeric | None) -> chex.Numeric:
    """The share of a learning rate that is left, as it falls in a straight line to 0. None keeps it whole."""
    return (
        1.0
        if decay_games is None
        else jnp.maximum(1 - games.astype(jnp.float32) / jnp.float32(decay_games), 0)
    )


def check_decay(decay_games: object) -> None:
    if isinstance(decay_games, str) or (isinstance(decay_games, int | float) and not decay_games > 0):
        raise InputError(f"decay_games must be a number above 0, or None, not {decay_games!r}")


class Learner(Protocol):
    """A pytree with three pure functions. Sizes are static; rates, discounts and noise are leaves."""

    @property
    def game(self) -> Game: ...

    @property
    def batch_size(self) -> int:
        """The games that one `update` plays."""

    def init(self, key: jax.Array) -> Any:
        """The state before any learning."""

    def update(self, state: Any, key: jax.Array) -> tuple[Any, Metrics]:
        """Plays a batch of games and learns from them."""

    def policy(self, state: Any) -> Policy:
        """The player that the state amounts to, without exploration."""
