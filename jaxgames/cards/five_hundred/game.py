"""Five Hundred, for four players in partnerships."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import select
from jaxgames.cards.core.card_set import JOKER, NO_SUIT
from jaxgames.cards.core.state import BIDDING, CALLING, PLAYING, CardState, one_if
from jaxgames.cards.five_hundred.auction import DECK, SEATS, TRICKS, Auction, tricks_of
from jaxgames.cards.game import TRICK_RULES, TrickGame

GAME, SLAM, DEFENDERS_TRICK = 500, 250, 10
_HOW_TO_PLAY = f"""\
Your partner sits opposite. Each in turn passes for good, or makes a higher bid: six to ten tricks, with \
♠, ♣, ♦, ♥ or no trumps (NT), in rising order. The highest bidder takes the kitty, discards three cards and \
leads. If all four pass, the hand is thrown in.
{TRICK_RULES}
The top trumps are the joker, the jack of trumps, and the other jack of its colour, the left bower. At no \
trumps the joker takes any trick, but you may play it only on the lead, when you name a suit, or when you \
cannot follow.
Six spades are worth 40, and each higher bid 20 more. The bidders gain that if they take their tricks, and \
otherwise lose it. All ten tricks score at least {SLAM}. The other side scores {DEFENDERS_TRICK} a trick.
A side wins when a bid that it makes brings it to {GAME}, and loses when it falls to −{GAME}. After 20 \
hands, the higher score wins."""


def value_of(bid: Any) -> Any:
    """The Avondale table: 40 for six spades, and 20 more for each higher bid."""
    return 20 + 20 * bid


@dataclasses.dataclass(frozen=True)
class FiveHundred(TrickGame):
    """Five Hundred: two partnerships, 43 cards with the joker, and bids of six to ten tricks, to ±500 points.

    Attributes:
        history: whether observations have perfect recall within a hand, as `with_history` gives.
    """

    name = "five_hundred"
    num_players = SEATS
    teams = (0, 1, 0, 1)
    deck = DECK
    hand_size = TRICKS
    has_bowers = True
    max_hands = 20
    pre_play = Auction()
    trick_value = 100
    typical_steps = 300
    how_to_play = _HOW_TO_PLAY

    def target(self, state: CardState, seat: Any) -> jax.Array:
        """The bid for the bidders, and for the others the tricks that defeat it."""
        bid = tricks_of(state.pre_play.highest)
        return jnp.where(self._are_bidders(state, seat), bid, TRICKS + 1 - bid) * one_if(bid > 0)

    def hand_points(self, state: CardState, seat: Any) -> jax.Array:
        tricks, value = state.team_tricks(seat), value_of(state.pre_play.highest)
        made = jnp.where(tricks == TRICKS, jnp.maximum(value, SLAM), value)
        for_bid = jnp.where(tricks >= self.target(state, seat), made, -value)
        return jnp.where(self._are_bidders(state, seat), for_bid, DEFENDERS_TRICK * tricks)

    def leaders(self, state: CardState) -> tuple[list[jax.Array], jax.Array]:
        """Only a bid decides the game. Tricks in defence may take a team past 500, and it plays on."""
        bidder = state.pre_play.bidder
        is_made, points = self.hand_points(state, bidder) > 0, state.points(bidder)
        is_decided = (state.pre_play.highest > 0) & jnp.where(is_made, points >= GAME, points <= -GAME)
        by_bid = [self._are_bidders(state, seat) == is_made for seat in self._seats]
        return select(is_decided, by_bid, super().leaders(state)[0]), is_decided

    def suit_led(self, state: CardState) -> jax.Array:
        led = super().suit_led(state)
        is_named = (led == NO_SUIT) & (state.on_table > 0) & (state.phase == PLAYING)
        return jnp.where(is_named, state.pre_play.named, led)

    def play_card(self, state: CardState, card: jax.Array) -> CardState:
        reached = super().play_card(state, card)
        must_name = (card == JOKER) & (state.on_table == 0) & (state.trump == NO_SUIT)
        return select(must_name, reached.updated(phase=CALLING, mover=state.mover), reached)

    def _contract(self, state: CardState) -> str:
        if state.phase == BIDDING:
            return ""
        bidder, bid = int(state.pre_play.bidder), int(state.pre_play.highest)
        name = self.pre_play.calls[bid].removeprefix("bid ")
        return f"Contract: {name} by seat {bidder}, worth {value_of(bid)}"

    def _why_decided(self, points: np.ndarray) -> str:
        if points.min() <= -GAME:
            return f"The bidders failed and fell to −{GAME} or below, which loses the game"
        return f"The bidders made their bid and reached {GAME}, which wins whatever the other side's score"

    def _are_bidders(self, state: CardState, seat: Any) -> jax.Array:
        return (state.pre_play.highest > 0) & state.are_partners(seat, state.pre_play.bidder)
