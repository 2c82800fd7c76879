"""Leduc poker."""

import dataclasses

import jax
import jax.numpy as jnp

from jaxgames.core import require_one_game
from jaxgames.poker.game import Poker, PokerState

FOLD, CALL, RAISE = range(3)
_RANKS = 3


@dataclasses.dataclass(frozen=True)
class LeducPoker(Poker):
    """The poker of Southey and others (2005): six cards, and two rounds of betting. It is paid in chips."""

    name = "leduc_poker"
    title = "Leduc poker"
    card_names, action_names = ("J♠", "J♥", "Q♠", "Q♥", "K♠", "K♥"), ("fold", "call", "raise")
    num_actions, observation_shape = 3, (30,)
    rounds, most_raises, max_final_value = 2, 2, 13
    typical_steps = 5
    how_to_play = (
        "The deck has two jacks, two queens and two kings. Each player antes a chip, and gets one card.\n"
        "There are two rounds of betting, with up to two raises in each. A raise is 2 chips in the first, "
        "and 4 in the second. With no raise to match, a call is a check.\n"
        "A public card is turned up between the rounds. If nobody folds, a player who pairs it takes the "
        "pot, and otherwise the higher card does."
    )

    def legal_action_mask(self, state: PokerState) -> jax.Array:
        require_one_game(state)
        raises = self._made(state, state.bets == RAISE)
        return jnp.stack([raises > 0, jnp.bool_(True), raises < self.most_raises]) | state.terminated

    def _bet(self, state: PokerState, action: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        matched = state.stakes.max() + jnp.where(action == RAISE, 2 + 2 * state.round, 0)
        closes = (action == CALL) & (self._made(state, state.bets >= 0) > 0)
        return jnp.where(action == FOLD, state.stakes.min(), matched), action == FOLD, closes

    def _strengths(self, cards: jax.Array) -> jax.Array:
        ranks = cards // 2
        return ranks[:2] + _RANKS * jnp.int32(ranks[:2] == ranks[2])
