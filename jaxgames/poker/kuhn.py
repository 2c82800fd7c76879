"""Kuhn poker."""

import dataclasses

import jax
import jax.numpy as jnp

from jaxgames._internal.batching import entry
from jaxgames.core import require_one_game
from jaxgames.poker.game import Poker, PokerState

PASS, BET = range(2)


@dataclasses.dataclass(frozen=True)
class KuhnPoker(Poker):
    """The poker of Kuhn (1950): three cards, and one bet of one chip. It is paid in chips."""

    name = "kuhn_poker"
    title = "Kuhn poker"
    card_names, action_names = ("J♠", "Q♠", "K♠"), ("pass", "bet")
    num_actions, observation_shape = 2, (11,)
    rounds, most_raises, max_final_value = 1, 1, 2
    how_to_play = (
        "Each player antes a chip, and gets a jack, a queen or a king. Pass, or bet one more chip.\n"
        "After a bet, a pass folds and a bet calls. If nobody folds, the higher card takes the pot."
    )

    def legal_action_mask(self, state: PokerState) -> jax.Array:
        require_one_game(state)
        return jnp.ones(2, bool)

    def _bet(self, state: PokerState, action: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        own, other = (entry(x, state.current_player) for x in (state.stakes, state.stakes[::-1]))
        stake = own + action
        return stake, stake < other, (stake == other) & (state.bets[0, 0] >= 0)

    def _strengths(self, cards: jax.Array) -> jax.Array:
        return cards
