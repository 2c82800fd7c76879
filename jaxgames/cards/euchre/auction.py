"""Euchre's bids, and the call of trumps."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import select
from jaxgames._internal.bits import u32
from jaxgames._internal.structs import struct
from jaxgames.cards.core.card_set import CARDS, NO_CARDS, SUITS, Cards
from jaxgames.cards.core.fields import Field, FieldRow, HasFields
from jaxgames.cards.core.pre_play import PrePlay
from jaxgames.cards.core.state import BIDDING, CALLING, PLAYING, CardState, one_if
from jaxgames.cards.display.names import TRUMP_NAMES

SEATS, MAX_BID = range(3), 5
PASS = CARDS
"""The action PASS + n bids n tricks."""
FIRST_CALL = PASS + 1 + MAX_BID
"""The four suits from here, and then no trumps."""

# In a word of legal calls, bit n stands for the action PASS + n.
_PASS_BIT = u32(1)
_BID_BITS = u32((2**MAX_BID - 1) << 1)
_CALL_BITS = u32((2 ** (SUITS + 1) - 1) << (FIRST_CALL - PASS))


@struct
class Bids(HasFields):
    """A hand's auction, in one word.

        bit   10     9 8       6 5       3 2       0
             | passes | last(2) | last(1) | last(0) |

    Attributes:
        word: uint32, the fields above.
    """

    word: jax.Array

    last = FieldRow("word", 0, 3, count=len(SEATS))
    """Each seat's latest bid, or 0."""
    passes = Field("word", 9, 2)
    """How many seats have passed since the last bid."""

    @property
    def highest(self) -> jax.Array:
        """int32: the highest bid so far, or 0."""
        return functools.reduce(jnp.maximum, map(self.last, SEATS))


def contract(state: CardState, seat: Any) -> jax.Array:
    """The highest bid if it is the seat's, and otherwise 0."""
    bids = state.pre_play
    return bids.highest * one_if(bids.last(seat) == bids.highest)


class Auction(PrePlay):
    """The phases BIDDING and CALLING. `state.pre_play` is a `Bids`."""

    calls = (
        "pass",
        *(f"bid {tricks}" for tricks in range(1, MAX_BID + 1)),
        *(f"call {trumps}" for trumps in TRUMP_NAMES),
    )
    max_steps = 2 + 2 * MAX_BID + 1 + 1  # Two passes, each bid and a pass, one more pass, and the call.
    features = 10

    def open(self, dealt: CardState, last_points: list[jax.Array]) -> CardState:
        """The seat after the dealer is to bid."""
        return dealt.updated(phase=BIDDING, pre_play=Bids(jnp.uint32(0)))

    def choices(self, state: CardState) -> tuple[Cards, jax.Array]:
        """A pass or a higher bid, and then for the highest bidder a suit or no trumps."""
        higher = (_BID_BITS << state.pre_play.highest.astype(u32)) & _BID_BITS
        return NO_CARDS, jnp.where(state.phase == BIDDING, higher | _PASS_BIT, _CALL_BITS)

    def step(self, state: CardState, action: jax.Array) -> tuple[CardState, jax.Array]:
        """Bids, passes or calls. Three passes with no bid throw the hand in."""
        mover, before, is_bidding = state.current_player, state.pre_play, state.phase == BIDDING
        bids = before.updated(
            last=lambda seat: jnp.where((seat == mover) & (action > PASS), action - PASS, before.last(seat)),
            passes=(before.passes + 1) * one_if(action == PASS),
        )
        # After two passes the turn has come round to the bidder, who calls and then leads.
        is_won = (bids.highest > 0) & (bids.passes == 2)
        bid = state.updated(
            pre_play=bids, mover=state.seat_after(mover), phase=jnp.where(is_won, CALLING, BIDDING)
        )
        called = state.updated(trump=action - FIRST_CALL, phase=PLAYING)
        return select(is_bidding, bid, called), is_bidding & (bids.passes == 3)

    def observe(self, state: CardState, seat: jax.Array) -> list[Any]:
        """The phase, the latest bids from the seat on, the passes, the dealer and the hands finished."""
        bids = state.pre_play
        return [
            state.phase == np.array([BIDDING, CALLING], np.int32),
            *(bids.last(state.seat_after(seat, places)) for places in SEATS),
            bids.passes,
            state.places_after(seat, state.dealer) == np.array(SEATS, np.int32),
            state.hands_played,
        ]
