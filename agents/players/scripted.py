"""Players that follow a fixed rule."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct

from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.rollouts.masking import uniform_probabilities
from jaxgames.core import Game


class RandomPolicy(PyTreeNode):
    """Plays any legal action, each as likely as the next."""

    is_random = True

    game: Game = struct.field(pytree_node=False)

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        return self.game.random_action(state, key)

    def action_probabilities(self, state: Any) -> jax.Array:
        return uniform_probabilities(self.game.legal_action_mask(state))


class LeftmostPolicy(PyTreeNode):
    """Plays the leftmost open column: the "simplistic" player of Jakobsson and Persson (2011)."""

    game: Game = struct.field(pytree_node=False)

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        return self.game.legal_action_mask(state).argmax().astype(jnp.int32)
