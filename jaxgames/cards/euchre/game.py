"""Cut-Throat Euchre."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp

from jaxgames.cards.core.card_set import CARDS, NINE, RANKS, Cards
from jaxgames.cards.core.state import CardState
from jaxgames.cards.euchre.auction import Auction, contract
from jaxgames.cards.game import TRICK_RULES
from jaxgames.cards.thesis_game import ThesisGame

WINNING_POINTS, PENALTY = 15, 5
_HOW_TO_PLAY = f"""\
Three players each get five of the 24 cards from nine to ace. {{}}
{TRICK_RULES}
The jack of trumps, the right bower, is the highest trump. The other jack of its colour, the left bower, is \
the next, and follows suit as a trump.
A trick is a point. The game ends with the hand in which someone reaches {WINNING_POINTS}, or after {{}} \
hands. The highest score wins."""
_BY_RULES = {
    "simple": "Trumps are random.",
    "full": (
        "Each in turn passes or bids more tricks. After two passes in a row, the bidder calls a suit or no "
        f"trumps, and leads. It scores −{PENALTY} if it takes fewer tricks than it bid. If all three pass, "
        "the hand is thrown in. At no trumps there are no bowers."
    ),
}


@dataclasses.dataclass(frozen=True)
class Euchre(ThesisGame):
    """Cut-Throat Euchre: three seats, 24 cards and five tricks a hand, until someone has 15 points.

    Attributes:
        rules: "simple" deals random trumps. "full" has an auction, whose winner calls trumps.
        history: whether observations have perfect recall within a hand, as `with_history` gives.
    """

    name = "euchre"
    title = "Euchre"
    deck = Cards.of(card for card in range(CARDS) if card % RANKS >= NINE)
    hand_size = 5
    target_name = "bid"
    has_bowers = True
    simple_max_hands = 9  # They hold 45 tricks, so someone has 15.
    full_pre_play = Auction()

    @functools.cached_property
    def typical_steps(self) -> int:
        return 150 if self.pre_play else 110

    @functools.cached_property
    def how_to_play(self) -> str:
        return _HOW_TO_PLAY.format(_BY_RULES[self.rules], self.max_hands)

    def target(self, state: CardState, seat: Any) -> jax.Array:
        return contract(state, seat) if self.pre_play else jnp.int32(0)

    def hand_points(self, state: CardState, seat: Any) -> jax.Array:
        return jnp.where(state.tricks(seat) < self.target(state, seat), -PENALTY, state.tricks(seat))

    def has_enough_points(self, points: jax.Array) -> jax.Array:
        return points >= WINNING_POINTS
