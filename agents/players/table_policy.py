"""The greedy player of a Q table."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from jaxgames._internal import bits
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.models.q_table import QTable
from jaxgames.agents.rollouts.masking import best_actions, uniform_probabilities
from jaxgames.core import Game

Features = tuple[int, ...] | None
"""The entries of the flattened observation that a table tells apart. None is the whole position."""


def table_key(game: Game, features: Features, state: Any) -> jax.Array:
    if features is None:
        return game.position_key(state)
    return game.observe(state).ravel()[np.array(features)].astype(jnp.int32).astype(jnp.uint32)


class TablePolicy(PyTreeNode, eq=False):
    """Plays a best action of a Q table, breaking ties at random."""

    game: Game = struct.field(pytree_node=False)
    table: QTable
    features: Features = struct.field(pytree_node=False)
    trained_seat: int | None = struct.field(pytree_node=False, default=None)

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        return bits.sample_mask(self._best(state), key)

    def action_values(self, state: Any) -> jax.Array:
        """float32[num_actions]; 0 for an action that was never tried here."""
        return self.table.read(self.table.positions.find(table_key(self.game, self.features, state)))

    def action_probabilities(self, state: Any) -> jax.Array:
        return uniform_probabilities(self._best(state))

    def _best(self, state: Any) -> jax.Array:
        return best_actions(self.action_values(state), self.game.legal_action_mask(state))
