"""Five Hundred's bids, its kitty, and the suit that is named for a joker led at no trumps."""

import functools
from collections.abc import Mapping
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal.batching import select
from jaxgames._internal.bits import u32
from jaxgames._internal.structs import struct
from jaxgames.cards.core.card_set import CARDS, JOKER, NO_SUIT, RANKS, SUITS, Cards
from jaxgames.cards.core.fields import Field, FieldRow, HasFields
from jaxgames.cards.core.pre_play import PrePlay
from jaxgames.cards.core.state import BIDDING, CALLING, DISCARDING, PLAYING, CardState, one_if
from jaxgames.cards.display.names import TRUMP_NAMES

SEATS, TRICKS, FEWEST_BID = 4, 10, 6
DECK = Cards.of([*(x for x in range(CARDS) if x % RANKS >= (2 if x // RANKS in (1, 2) else 3)), JOKER])
"""The red suits from the four up, the black ones from the five, and the joker."""
TRUMP_ORDER = 3, 0, 1, 2, NO_SUIT
"""From the cheapest bid to the dearest: ♠ ♣ ♦ ♥ and no trumps."""
BIDS = (TRICKS - FEWEST_BID + 1) * len(TRUMP_ORDER)
PASS = JOKER + 1
"""The action PASS + n is the n-th bid, from six spades at 1 to ten no trumps at 25."""
FIRST_NAMING = PASS + 1 + BIDS
"""The action FIRST_NAMING + suit names that suit for the joker."""

# In a word of legal calls, bit n stands for the action PASS + n.
_PASS_BIT = u32(1)
_BID_BITS = u32((2**BIDS - 1) << 1)
_NAMING_BITS = u32((2**SUITS - 1) << (FIRST_NAMING - PASS))


def tricks_of(bid: Any) -> jax.Array:
    """int32: the tricks of a bid, or 0 for none."""
    return jnp.where(bid > 0, FEWEST_BID + _level(bid), 0)


def trump_of(bid: Any) -> jax.Array:
    place = bid - 1 - len(TRUMP_ORDER) * _level(bid)
    return jnp.where(place == NO_SUIT, NO_SUIT, (place + 3) & 3)


def _level(bid: Any) -> Any:
    return (bid - 1) * 13 >> 6  # (bid - 1) // 5, without a division


@struct
class Bids(HasFields):
    """A hand's auction, in one word.

        bit   27   26 25    24 23    20 19           0
             | named | bidder | passed | last(3 to 0) |

    Attributes:
        word: uint32, the fields above.
    """

    word: jax.Array

    last = FieldRow("word", 0, 5, count=SEATS)
    """Each seat's latest bid, from 1 to 25, or 0."""
    passed = Field("word", 20, SEATS)
    """A bit for each seat that has passed."""
    bidder = Field("word", 24, 2)
    """The seat that made the highest bid, if there is one."""
    named = Field("word", 26, 2)
    """The suit that was named for the joker."""

    @property
    def highest(self) -> jax.Array:
        """int32: the highest bid so far, or 0."""
        return self.last(self.bidder)


class Auction(PrePlay):
    """BIDDING, DISCARDING, and CALLING when the joker is led at no trumps. `state.pre_play` is a `Bids`."""

    calls = (
        "pass",
        *(f"bid {n} {TRUMP_NAMES[suit]}" for n in range(FEWEST_BID, TRICKS + 1) for suit in TRUMP_ORDER),
        *(f"name {suit}" for suit in TRUMP_NAMES[:SUITS]),
    )
    kitty = 3
    max_steps = BIDS + SEATS - 1 + kitty + 1
    features = JOKER + 1 + 3 + 4 * SEATS + 1 + SUITS * SEATS
    tasks: ClassVar[Mapping[int, str]] = {**PrePlay.tasks, CALLING: "name a suit for the joker"}

    def open(self, dealt: CardState, last_points: list[jax.Array]) -> CardState:
        return dealt.updated(phase=BIDDING, pre_play=Bids(jnp.uint32(0)))

    def choices(self, state: CardState) -> tuple[Cards, jax.Array]:
        higher = (_BID_BITS << state.pre_play.highest.astype(u32)) & _BID_BITS
        calls = jnp.where(state.phase == BIDDING, higher | _PASS_BIT, _NAMING_BITS)
        is_discarding = state.phase == DISCARDING
        return state.hand(state.mover).only_if(is_discarding), jnp.where(is_discarding, u32(0), calls)

    def step(self, state: CardState, action: jax.Array) -> tuple[CardState, jax.Array]:
        bid, is_thrown_in = _bid(state, action - PASS)
        later = select(state.phase == CALLING, _name(state, action - FIRST_NAMING), _discard(state, action))
        return select(state.phase == BIDDING, bid, later), is_thrown_in & (state.phase == BIDDING)

    def observe(self, state: CardState, seat: jax.Array) -> list[Any]:
        """The seat's own discards, the phase, each seat's part in the auction, and the hands finished."""
        bids, seats = state.pre_play, state.seat_after(seat, np.arange(SEATS, dtype=np.int32))
        return [
            self.seen_aside(state, seat, DECK & ~state.held & ~state.played).flags(JOKER + 1),
            state.phase == np.array([BIDDING, CALLING, DISCARDING], np.int32),
            jnp.maximum(tricks_of(bids.last(seats)) - FEWEST_BID + 1, 0),
            bids.passed >> seats & 1 != 0,
            (bids.highest > 0) & (seats == bids.bidder),
            seats == state.dealer,
            state.hands_played,
        ]

    def _observe_suits(self, state: CardState, seat: jax.Array) -> list[jax.Array]:
        """The suit of each seat's latest bid."""
        bids = [state.pre_play.last(state.seat_after(seat, places)) for places in range(SEATS)]
        return [(bid > 0) & (trump_of(bid) == np.arange(SUITS, dtype=np.int32)) for bid in bids]

    def _explain(self, state: CardState) -> list[str]:
        bids = state.pre_play
        if state.phase != BIDDING or not bids.highest:
            return []
        return [
            f"You must pass, or beat seat {bids.bidder}'s {self.calls[bids.highest].replace('bid', 'bid of')}"
        ]

    def seen_aside(self, state: CardState, seat: jax.Array, aside: Cards) -> Cards:
        """Once the bidder has the kitty, the only cards out of play are its discards."""
        return aside.only_if((state.phase != BIDDING) & (seat == state.pre_play.bidder))


def _bid(state: CardState, bid: jax.Array) -> tuple[CardState, jax.Array]:
    """A bid of 0 is a pass, which is final. The last seat that is left with a bid takes the kitty."""
    mover, before = state.mover, state.pre_play
    bids = before.updated(
        last=lambda seat: jnp.where((seat == mover) & (bid > 0), bid, before.last(seat)),
        passed=before.passed | one_if(bid == 0) << mover,
        bidder=jnp.where(bid > 0, mover, before.bidder),
    )
    rivals = [state.seat_after(mover, places) for places in range(SEATS, 0, -1)]
    turn = functools.reduce(lambda later, seat: jnp.where(bids.passed >> seat & 1 == 0, seat, later), rivals)
    state, passes = state.updated(pre_play=bids, mover=turn), lax.population_count(bids.passed)
    won = state.handing(DECK & ~state.held, turn).updated(phase=DISCARDING, trump=trump_of(bids.highest))
    return select((passes == SEATS - 1) & (bids.highest > 0), won, state), passes == SEATS


def _discard(state: CardState, card: jax.Array) -> CardState:
    """After its third discard, the bidder leads."""
    state = state.without(Cards.single(card))
    return state.updated(phase=jnp.where(state.held.size() == SEATS * TRICKS, PLAYING, DISCARDING))


def _name(state: CardState, suit: jax.Array) -> CardState:
    named = state.pre_play.updated(named=suit)
    return state.updated(pre_play=named, phase=PLAYING, mover=state.seat_after(state.mover))
