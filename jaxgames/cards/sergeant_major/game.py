"""Sergeant-Major, also called 8-5-3."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp

from jaxgames.cards.card_set import WHOLE_DECK
from jaxgames.cards.sergeant_major.exchange import Exchange
from jaxgames.cards.state import CardState
from jaxgames.cards.thesis_game import ThesisGame

WINNING_TRICKS = 12
_HOW_TO_PLAY = "Follow suit if you can. A hand scores your tricks minus your target."
_BY_RULES = {
    "simple": "Trumps are random, and the highest score after five hands wins.",
    "full": (
        "Whoever was over target gives cards to those under, and gets their highest of each suit back. The "
        "dealer calls trumps, and swaps four cards for the kitty. Twelve tricks in a hand win."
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
        return f"{_HOW_TO_PLAY} {_BY_RULES[self.rules]}"

    def target(self, state: CardState, seat: Any) -> jax.Array:
        places = state.places_after(state.dealer, seat)
        return jnp.where(places == 0, 8, 7 - 2 * places)  # 8 for the dealer, then 5 and 3

    def hand_points(self, state: CardState, seat: Any) -> jax.Array:
        return state.tricks(seat) - self.target(state, seat)

    def has_enough_tricks(self, tricks: jax.Array) -> Any:
        return self.rules == "full" and tricks >= WINNING_TRICKS
