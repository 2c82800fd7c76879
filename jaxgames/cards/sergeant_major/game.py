"""Sergeant-Major, also called 8-5-3."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp

from jaxgames.cards.core.card_set import WHOLE_DECK
from jaxgames.cards.core.state import CardState
from jaxgames.cards.game import TRICK_RULES
from jaxgames.cards.sergeant_major.exchange import Exchange
from jaxgames.cards.thesis_game import ThesisGame

WINNING_TRICKS = 12
_HOW_TO_PLAY = f"""\
Three players each get 16 cards. The dealer's target is 8 tricks. The next seat leads and needs 5, and the \
last needs 3. A hand scores your tricks minus your target.
{TRICK_RULES}
{{}}
After {{}} hands, the highest score wins."""
_BY_RULES = {
    "simple": "Trumps are random.",
    "full": (
        "Before a hand, whoever was over target gives a card for each extra trick to those who were under. "
        "For each card, the receiver returns its highest of that suit, which may be the same card.\n"
        "The dealer then calls trumps, discards four cards, and takes the four of the kitty. "
        f"{WINNING_TRICKS} tricks in one hand win the game at once."
    ),
}


@dataclasses.dataclass(frozen=True)
class SergeantMajor(ThesisGame):
    """Sergeant-Major: three seats, 52 cards and 16 tricks a hand, with targets of 8, 5 and 3 tricks.

    Attributes:
        rules: "simple" deals random trumps, and lasts five hands. "full" has the exchange of cards, the
            dealer's call and the kitty, and a seat wins at once with 12 tricks in a hand.
        history: whether observations have perfect recall within a hand, as `with_history` gives.
    """

    name = "sergeant_major"
    title = "Sergeant-Major"
    deck = WHOLE_DECK
    hand_size = 16
    simple_max_hands = 5
    full_pre_play = Exchange()

    @functools.cached_property
    def typical_steps(self) -> int:
        return 400 if self.pre_play else 240

    @functools.cached_property
    def how_to_play(self) -> str:
        return _HOW_TO_PLAY.format(_BY_RULES[self.rules], self.max_hands)

    def target(self, state: CardState, seat: Any) -> jax.Array:
        places = state.places_after(state.dealer, seat)
        return jnp.where(places == 0, 8, 7 - 2 * places)  # 8 for the dealer, then 5 and 3

    def hand_points(self, state: CardState, seat: Any) -> jax.Array:
        return state.tricks(seat) - self.target(state, seat)

    def has_enough_tricks(self, tricks: jax.Array) -> Any:
        return self.rules == "full" and tricks >= WINNING_TRICKS
