"""Sergeant-Major before the first trick: the trades, and then the dealer's call, discards and kitty."""

from collections.abc import Mapping
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.bits import u32
from jaxgames.cards.core.card_set import CARDS, SUITS, WHOLE_DECK, Cards
from jaxgames.cards.core.pre_play import PrePlay
from jaxgames.cards.core.state import CALLING, DISCARDING, GIVING, PLAYING, CardState, one_if
from jaxgames.cards.display.names import TRUMP_NAMES
from jaxgames.cards.sergeant_major import resampling
from jaxgames.cards.sergeant_major.trades import MOST_GIVEN, Trade, Trades, highest_in_return, seat_after

KITTY = 4
FIRST_CALL = CARDS
"""The action FIRST_CALL + suit calls that suit as trumps."""


class Exchange(PrePlay):
    """The phases GIVING, CALLING and DISCARDING, in that order. `state.pre_play` is a `Trades`."""

    calls = tuple(f"call {trumps}" for trumps in TRUMP_NAMES[:SUITS])
    max_steps = MOST_GIVEN + 1 + KITTY
    features = 5 * CARDS + 6
    tasks: ClassVar[Mapping[int, str]] = {**PrePlay.tasks, GIVING: "give"}

    def open(self, dealt: CardState, last_points: list[jax.Array]) -> CardState:
        """Plans the trades. A seat's points in the last hand are its tricks over its target."""
        return _next_turn(dealt.updated(pre_play=Trades.planned(dealt.dealer, last_points)))

    def choices(self, state: CardState) -> tuple[Cards, jax.Array]:
        """Any suit may be called, and any card in the hand may be given or discarded."""
        is_calling = state.phase == CALLING
        calls = jnp.where(is_calling, u32(2**SUITS - 1), u32(0))
        return state.hand(state.current_player).only_if(~is_calling), calls

    def step(self, state: CardState, action: jax.Array) -> tuple[CardState, jax.Array]:
        """Gives a card, calls trumps or discards a card. No hand is thrown in."""
        card = Cards.single(action)
        gave, called, discarded = _give(state, card), _call(state, action - FIRST_CALL), _discard(state, card)
        reached = select(state.phase == CALLING, called, select(state.phase == GIVING, gave, discarded))
        return reached, jnp.bool_(False)

    def observe(self, state: CardState, seat: jax.Array) -> list[Any]:
        """The cards that the seat has sent, received and discarded, the phase, and what it still owes."""
        trades, others = state.pre_play, (seat_after(seat), seat_after(seat, 2))
        sent = [trades.sent(seat, other) for other in others]
        received = [trades.received(seat, other) for other in others]
        discards = trades.discards.only_if(seat == state.dealer)
        return [
            *(cards.flags() for cards in computed_once([*sent, *received, discards])),
            state.phase == np.array([GIVING, CALLING, DISCARDING], np.int32),
            *(trades.owed(seat, other) for other in others),
            state.hands_played,
        ]

    def _owed(self, state: CardState, hand_size: int) -> tuple[jax.Array, jax.Array]:
        first, second = state.pre_play.both
        gift = select(first.owed > 0, (first.owed, first.receiver), (second.owed, second.receiver))
        discards = (KITTY - state.pre_play.discards.size()) * one_if(state.phase == DISCARDING)
        return select(state.phase == GIVING, gift, (discards, jnp.int32(-1)))

    def _passed(self, state: CardState) -> jax.Array:
        def between(seat: jax.Array, other: jax.Array) -> jax.Array:
            return jnp.stack([x(seat, other).flags() for x in (state.pre_play.sent, state.pre_play.received)])

        seats = jnp.arange(3, dtype=jnp.int32)
        return jax.vmap(jax.vmap(between, (None, 0), 1), (0, None), 1)(seats, seats)

    _gather = staticmethod(resampling.gather)
    _narrow = staticmethod(resampling.narrow)
    _scatter = staticmethod(resampling.scatter)


def _give(state: CardState, card: Cards) -> CardState:
    """The giver puts a card aside. With its last card, its trades are settled."""
    state, trades = state.without(card), state.pre_play.with_gift(card)
    returned, settled = [], trades.settled
    for trade, is_due in zip(trades.both, trades.due, strict=True):
        state, cards_back = _settle(state, trade, is_due)
        returned.append(trade.returned | cards_back)
        settled += one_if(is_due)
    return _next_turn(state.updated(pre_play=trades.updated(returned=tuple(returned), settled=settled)))


def _settle(state: CardState, trade: Trade, is_due: jax.Array) -> tuple[CardState, Cards]:
    """If the trade is due, the receiver takes the gift, and returns its highest cards of the same suits."""
    gift = computed_once(trade.given.only_if(is_due))
    cards_back = highest_in_return(state.hand(trade.receiver), gift)
    return state.handing(gift, trade.receiver).handing(cards_back, trade.giver), cards_back


def _next_turn(state: CardState) -> CardState:
    """The giver of the next trade is to move. After both trades, the dealer is to call."""
    trades = state.pre_play
    both_are_settled, next_giver = trades.settled == 2, trades.giver(trades.settled)
    return state.updated(
        phase=jnp.where(both_are_settled, CALLING, GIVING),
        mover=jnp.where(both_are_settled, state.dealer, next_giver),
    )


def _call(state: CardState, suit: jax.Array) -> CardState:
    """The dealer calls trumps, and is then to discard."""
    return state.updated(trump=suit, phase=DISCARDING)


def _discard(state: CardState, card: Cards) -> CardState:
    """The dealer discards a card. After the fourth it takes the kitty, and the next seat leads."""
    discards = state.pre_play.discards | card
    state = state.without(card).updated(pre_play=state.pre_play.updated(discards=discards))
    kitty = WHOLE_DECK & ~state.held & ~discards
    playing = state.handing(kitty, state.dealer).updated(phase=PLAYING, mover=seat_after(state.dealer))
    return select(discards.size() == KITTY, playing, state)
