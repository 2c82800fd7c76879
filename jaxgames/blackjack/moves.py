"""What the player's action does: a hit or a stand and, in a casino, a double, a split and the rest."""

from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp

from jaxgames._internal import bits
from jaxgames._internal.batching import select
from jaxgames._internal.bits import u32
from jaxgames.blackjack.shoe import ACE, HIT_WORD, NEXT_HAND_WORD
from jaxgames.blackjack.state import (
    CAN_DOUBLE,
    CAN_INSURE,
    CAN_SPLIT,
    DOUBLE,
    DOUBLED,
    INSURE,
    INSURED,
    MAX_HANDS,
    SOFT,
    SPLIT,
    STAND,
    SURRENDER,
    TOTAL,
    BlackjackState,
    flag_if,
    hand_of,
    trail_bit,
    with_card,
)

_CasinoState: TypeAlias = Any
"""A `BlackjackState` whose `splits` is not None."""


class Move(NamedTuple):
    """Where a legal action leads, before the dealer plays.

    Attributes:
        state: The state after the action.
        ends_turn: bool, whether the player has played out every hand.
        results: uint32, those hands if so, packed as in `Splits.results`.
    """

    state: BlackjackState
    ends_turn: jax.Array
    results: jax.Array


def simple_move(state: BlackjackState, action: jax.Array, seed: jax.Array) -> Move:
    """The player hits or stands on its only hand."""
    state, hand_is_over = _hit_or_stand(state, action, seed)
    return Move(state, hand_is_over, state.hand & TOTAL)


def casino_move(game: Any, state: BlackjackState, action: jax.Array, seed: jax.Array) -> Move:
    """The player acts, unless the dealer has peeked at a natural. That ends the round as it was dealt."""
    played, ends_turn = _play_hands(game, state, action, seed)
    move = Move(played, ends_turn, played.splits.results)
    if game.surrender:
        move = select(action == SURRENDER, Move(state, jnp.bool_(True), jnp.uint32(0)), move)
    if game.insurance:
        insures = action == game.action_of(INSURE)
        insured = replace(state, hand=state.hand & ~CAN_INSURE, status=state.status | INSURED)
        state = select(insures, insured, state)
        move = select(insures, Move(state, jnp.bool_(False), jnp.uint32(0)), move)
    return select(state.dealer_has_natural, Move(state, jnp.bool_(True), state.hand & TOTAL), move)


def _play_hands(
    game: Any, state: _CasinoState, action: jax.Array, seed: jax.Array
) -> tuple[_CasinoState, jax.Array]:
    """The state after the action, and whether every hand is played out."""
    is_split, is_double = action == SPLIT, action == DOUBLE

    # A split is a hit on one card of the pair, and a double is a hit that ends the hand.
    state = select(is_split, _split_pair(state), state)
    state, hand_is_over = _hit_or_stand(state, action, seed)
    # Where they may split again, split aces are played as other hands are, but can take no more cards.
    has_split_aces = (state.splits.card == ACE) & (not game.resplit_aces)
    hand_is_over |= is_double | has_split_aces
    state = select(hand_is_over, _record_hand(state, doubled=is_double), state)

    moves_on = hand_is_over & (state.splits.waiting > 0)
    state = _start_next_hand(state, seed, wanted=moves_on)

    # Split aces get one card each and no choice. Any other new hand may double or split again.
    state = select(has_split_aces, _record_hand(state, doubled=False), state)
    is_new_hand = (is_split | moves_on) & ~has_split_aces
    state = replace(state, hand=state.hand | flag_if(is_new_hand, _choices(state, game.double_after_split)))
    return state, hand_is_over & ~is_new_hand


def _hit_or_stand(
    state: BlackjackState, action: jax.Array, seed: jax.Array
) -> tuple[BlackjackState, jax.Array]:
    """Every action but a stand takes a card. Returns the state, and whether the hand stood or went bust."""
    stands = action == STAND
    card, shoe = state.shoe.draw(bits.nth_word(seed, HIT_WORD), wanted=~stands)
    hand = jnp.where(stands, state.hand, with_card(state.hand, card))
    is_bust = hand & TOTAL > 21
    return replace(state, hand=hand, trail=state.trail | trail_bit(hand), shoe=shoe), stands | is_bust


def _split_pair(state: _CasinoState) -> _CasinoState:
    """The hand keeps one card of its pair, and the other card waits."""
    card = jnp.where(state.has(SOFT), u32(ACE), (state.hand & TOTAL) >> 1)
    splits = state.splits._replace(card=card, waiting=state.splits.waiting + 1)
    return replace(state, hand=with_card(u32(0), card), trail=u32(1) << card, splits=splits)


def _record_hand(state: _CasinoState, doubled: Any) -> _CasinoState:
    """Keeps the hand's total and stake until the dealer has played."""
    result = state.hand & TOTAL | flag_if(doubled, DOUBLED)
    return replace(state, splits=state.splits._replace(results=state.splits.results << 8 | result))


def _start_next_hand(state: _CasinoState, seed: jax.Array, wanted: jax.Array) -> _CasinoState:
    """If `wanted`, a waiting card gets its second card and becomes the hand in play."""
    splits = state.splits
    second_card, shoe = state.shoe.draw(bits.nth_word(seed, NEXT_HAND_WORD), wanted=wanted)
    hand = hand_of(splits.card, second_card)
    started = replace(
        state,
        hand=hand,
        trail=u32(1) << splits.card | trail_bit(hand),
        splits=splits._replace(
            finished=splits.finished + 1, waiting=splits.waiting - 1, last_trail=state.trail
        ),
    )
    return replace(select(wanted, started, state), shoe=shoe)


def _choices(state: _CasinoState, double_after_split: bool) -> jax.Array:
    """The flags of what a split hand of two cards may do, besides hit and stand."""
    splits = state.splits
    is_pair = state.hand == hand_of(splits.card, splits.card)
    has_room = splits.finished + 1 + splits.waiting < MAX_HANDS
    return flag_if((splits.card != ACE) & double_after_split, CAN_DOUBLE) | flag_if(
        is_pair & has_room, CAN_SPLIT
    )
