"""Blackjack players that hit below a total, which may depend on the up-card."""

import jax
import jax.numpy as jnp
from flax import struct

from jaxgames._internal.nodes import PyTreeNode
from jaxgames.blackjack.state import HIT
from jaxgames.core import Game, State

DEALERS_LIMIT = 17


class ThresholdPolicy(PyTreeNode, eq=False):
    """Treats soft and hard totals alike, and never doubles or splits."""

    game: Game = struct.field(pytree_node=False)
    hit_below: jax.Array
    """int32[10], by up-card from the ace."""

    def __call__(self, state: State, key: jax.Array) -> jax.Array:
        total, up_card = self.game.observe(state)[:2]
        return ((total < self.hit_below[up_card - 1]) & self.game.legal_action_mask(state)[HIT]).astype(
            jnp.int32
        )


def greedy_player(game: Game) -> ThresholdPolicy:
    """Plays as the dealer does (Lin, 2008, section 4.4.1)."""
    return ThresholdPolicy(game, jnp.full(10, DEALERS_LIMIT, jnp.int32))


def smart_player(game: Game) -> ThresholdPolicy:
    """Also stands on 12 to 16 against a 2 to 6 (Lin, 2008, section 4.4.2)."""
    return ThresholdPolicy(
        game, jnp.int32([12 if 2 <= up_card <= 6 else DEALERS_LIMIT for up_card in range(1, 11)])
    )
