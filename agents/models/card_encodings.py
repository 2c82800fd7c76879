"""What a network sees of a card game: the thesis's sets of cards, or features that suit many games."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import lax

from jaxgames._internal.batching import computed_once
from jaxgames._internal.bits import u32
from jaxgames.cards.core.card_set import CARDS, NINE, RANKS, SUITS, Cards, rank_of, suit_of
from jaxgames.cards.core.state import CardState, one_if
from jaxgames.cards.core.tricks import LOWEST_TRUMP
from jaxgames.cards.game import TrickGame
from jaxgames.cards.hidden.knowledge import COMMON_FEATURES
from jaxgames.core import num_teams

Encoding = Literal["thesis", "relative", "goals"]
_BELOW_NINE = Cards.of(card for card in range(CARDS) if rank_of(card) < NINE)


class OneHot(struct.PyTreeNode):
    """One-hot inputs, by index: looking a row up is several times quicker than a product with zeros."""

    index: jax.Array
    """int32[cards]; `size` where no input is on."""
    size: int = struct.field(pytree_node=False)


class Inputs(NamedTuple):
    position: jax.Array
    """float32[features]"""
    cards: Any
    """Each card that is to be valued, as float32[cards, features] or as a `OneHot`."""


class Encoded(NamedTuple):
    common: Inputs
    game_specific: Inputs | None
    """The inputs that not every game has."""
    goals: Inputs | None = None
    """Common inputs that are all 0 where a seat plays alone and every trick is worth the same."""


def thesis(game: TrickGame, state: CardState, cards: jax.Array) -> Encoded:
    """The observation's first 161 features, and the card as one of 52 (Livingston, 2005, 3.4.1 and 2.2.1)."""
    seen = game.observe(state)[:COMMON_FEATURES]
    sets, rest = seen[: 3 * CARDS].reshape(-1, RANKS), seen[3 * CARDS :]

    def inputs(low: int, high: int, *more: jax.Array) -> Inputs:
        rank, size = rank_of(cards), SUITS * (high - low)
        index = jnp.where((low <= rank) & (rank < high), suit_of(cards) * (high - low) + rank - low, size)
        return Inputs(jnp.concatenate([sets[:, low:high].ravel(), *more]), OneHot(index, size))

    has_low_cards = any(words & low for words, low in zip(game.deck, _BELOW_NINE, strict=True))
    return Encoded(inputs(NINE, RANKS, rest), inputs(0, NINE) if has_low_cards else None)


def relative(game: TrickGame, state: CardState, cards: jax.Array) -> Encoded:
    """Names no suit and no rank: a card is what it is beside trumps, the hand and the unseen cards."""
    return _relative(game, state, cards, game.deck & ~state.played & ~state.hand(state.current_player))


def goals(game: TrickGame, state: CardState, cards: jax.Array) -> Encoded:
    """`relative` for any number of seats, with what the next tricks are worth, and where the partner sits."""
    mover = state.current_player
    (position, of_cards), _, _ = _relative(game, state, cards, game.unseen(state, mover))
    left = state.hand(mover).size()
    gains = jnp.diff(jax.vmap(lambda more: _payoff(game, state, more))(np.arange(5, dtype=np.int32)))
    excess = jnp.where(np.arange(4, dtype=np.int32) < left, jnp.clip(gains, -3, 3) - 1, 0)
    has_goal, need = (excess != 0).any(), game.target(state, mover) - state.team_tricks(mover)
    partner_leads = (state.on_table > 0) & state.are_partners(state.best_seat, mover)
    has_partner = num_teams(game) < game.num_players
    wants = _stacked(
        *(excess / 2),
        has_goal * jnp.clip(need / jnp.maximum(left, 1), -0.5, 1.5),
        has_goal & (need <= 0),
        has_goal & (need > left),
        jnp.bool_(has_partner),
        partner_leads,
        partner_leads * ((game.to_beat(state) - 1) % LOWEST_TRUMP + 1) / RANKS,
        has_partner & (state.on_table < 2),
    )
    # What a card's strength means depends on whether the trick is wanted, so the products are inputs too.
    shuns = jnp.clip(-gains[0], 0, 1)
    for_cards = jnp.hstack([of_cards * shuns, of_cards * partner_leads])
    return Encoded(Inputs(position, of_cards), None, Inputs(jnp.append(wants, position * shuns), for_cards))


def _payoff(game: TrickGame, state: CardState, more: jax.Array) -> jax.Array:
    """The hand's worth to the mover if it takes so many more tricks. One rival team would take the rest."""
    mover, rival = state.current_player, state.seat_after(state.current_player)
    rest = jnp.maximum(state.hand(mover).size() - more, 0) * (num_teams(game) == 2)
    ended = state.updated(
        tricks=lambda x: state.tricks(x) + more * one_if(x == mover) + rest * one_if(x == rival)
    )
    points = jnp.float32(game.hand_points(ended, mover))
    return (
        points if num_teams(game) > 2 else (points - game.hand_points(ended, rival)) / 2
    ) / game.trick_value


def _stacked(*features: Any) -> jax.Array:
    return jnp.stack([jnp.asarray(feature).astype(jnp.float32) for feature in features], axis=-1)


def _relative(game: TrickGame, state: CardState, cards: jax.Array, unseen: Cards) -> Encoded:
    mover, last = state.current_player, game.num_players - 1
    hand = state.hand(mover)
    suit, bit, takes_lead = computed_once(
        (game.suit(state, cards), game.height(state, cards) % LOWEST_TRUMP, game.takes_lead(state, cards))
    )
    own, out = computed_once((game.heights(state, hand, suit), game.heights(state, unseen, suit)))
    above, below = ~u32(1) << bit.astype(u32), (u32(1) << bit.astype(u32)) - 1
    trumps = game.cards_of_suit(state, state.trump)
    held = jnp.maximum(hand.size(), 1).astype(jnp.float32)
    log_elsewhere = jnp.log1p(-held / (jnp.maximum(unseen.size().astype(jnp.float32), held) + 1))

    def count(word: jax.Array) -> jax.Array:
        return lax.population_count(word).astype(jnp.float32)

    def void_probability(number: jax.Array) -> jax.Array:
        """About the probability that an opponent holds none of so many unseen cards."""
        return jnp.exp(number.astype(jnp.float32) * log_elsewhere)

    def shown_void(suits: jax.Array) -> list[jax.Array]:
        return [state.voids(state.seat_after(mover, places)) >> suits & 1 for places in (1, last)]

    strength = _stacked(
        out & above == 0,
        void_probability(count(out & above)),
        count(out & below) / jnp.maximum(count(out), 1),
        void_probability(count(out)),
        jnp.clip((count(own & below) - count(out & above)) / 2, -1, 1),
        jnp.clip(count(own & above) + 1 - count(out) / 2, 0, 1),  # It outlasts the others' cards of its suit.
        1 / jnp.maximum(count(own), 1),
    )
    context = _stacked(
        suit == state.trump,
        suit == game.suit_led(state),
        takes_lead & (state.on_table > 0),
        count(own) / held,
        own & below == 0,
        own & above == 0,
        *shown_void(suit),
    )
    position = _stacked(
        state.on_table == 0,
        (state.on_table > 0) & (state.on_table < last),
        state.on_table == last,
        (state.on_table > 0) & (game.suit_led(state) == state.trump),
        (hand & trumps).size().astype(jnp.float32) * lax.rsqrt(held),
        void_probability((unseen & trumps).size()),
        *shown_void(state.trump),
        1 / held,
        jnp.sqrt(held) / 2,
    )
    # Without the strength of the whole hand, a card that is kept would add nothing to the next turn's value.
    is_held = jnp.arange(len(cards), dtype=jnp.int32) < hand.size()
    kinds = _stacked(is_held & (suit == state.trump), is_held & (suit != state.trump))
    whole_hand = (kinds.T @ strength).ravel() * lax.rsqrt(held) / 2
    return Encoded(Inputs(jnp.append(position, whole_hand), jnp.hstack([strength, context])), None)


ENCODINGS: dict[str, Callable[[TrickGame, CardState, jax.Array], Encoded]] = {
    "thesis": thesis,
    "relative": relative,
    "goals": goals,
}
"""`encode(game, state, cards)`. `cards` starts with the mover's hand, and may go on with padding."""
