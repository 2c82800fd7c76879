"""One trick: the order of the cards, following suit, and who takes it."""

import abc
import functools
from typing import Any, ClassVar

import jax
import jax.numpy as jnp

from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.bits import u32
from jaxgames.cards.core.card_set import (
    CARDS,
    JACK,
    JOKER,
    NO_SUIT,
    RANKS,
    Cards,
    rank_of,
    suit_of,
    whole_suits,
)
from jaxgames.cards.core.state import CardState, one_if

LOWEST_TRUMP = 16
"""What `height` gives the two of trumps."""
JOKER_HEIGHT = RANKS + 2
"""Among trumps it is above the ace, and above the places of the two bowers."""
THE_JOKER = Cards.of([JOKER])


class Tricks(abc.ABC):
    """A joker is the highest trump. At no trumps it is the only one, and belongs to no suit."""

    deck: ClassVar[Cards]
    has_bowers: ClassVar[bool] = False

    @functools.cached_property
    def deck_size(self) -> int:
        return len(self.deck.members())

    @functools.cached_property
    def has_joker(self) -> bool:
        return bool((self.deck & THE_JOKER).any())

    @functools.cached_property
    def num_cards(self) -> int:
        """The actions that are cards, whether or not the deck has them."""
        return CARDS + self.has_joker

    def suit(self, state: CardState, card: Any) -> jax.Array:
        """The suit that a card follows as."""
        is_left_bower = self.has_bowers and card == RANKS * _same_colour(state.trump) + JACK
        return jnp.where(is_left_bower | (self.has_joker and card == JOKER), state.trump, suit_of(card))

    def cards_of_suit(self, state: CardState, suit: Any) -> Cards:
        """All the cards that follow as this suit. `NO_SUIT` has none."""
        cards = Cards.in_suit(suit)
        if self.has_bowers:
            left_bower = Cards.in_suit(_same_colour(state.trump), u32(1 << JACK))
            cards = (cards & ~left_bower) | left_bower.only_if(suit == state.trump)
        if self.has_joker:
            cards |= THE_JOKER.only_if((suit == state.trump) & (suit != NO_SUIT))
        return cards

    def suit_led(self, state: CardState) -> jax.Array:
        return jnp.where(state.on_table > 0, self.suit(state, state.card_at(0)), NO_SUIT)

    def height(self, state: CardState, card: Any) -> jax.Array:
        """A card's place in the order of ranks, then of trumps, the left and right bowers, and the joker."""
        rank, is_trump = rank_of(card), self.suit(state, card) == state.trump
        if self.has_bowers:
            rank = jnp.where(is_trump & (rank == JACK), RANKS + one_if(suit_of(card) == state.trump), rank)
        if self.has_joker:
            rank = jnp.where(card == JOKER, JOKER_HEIGHT, rank)
        return rank + LOWEST_TRUMP * one_if(is_trump)

    def heights(self, state: CardState, cards: Cards, suit: Any) -> jax.Array:
        """uint32: those of the cards that follow as a suit, each as the bit of its height in that suit."""
        following = cards & self.cards_of_suit(state, suit)
        word = following.ranks(suit)
        if self.has_bowers:
            right, left = (word >> JACK & 1), following.ranks(_same_colour(suit)) >> JACK & 1
            word = jnp.where(suit == state.trump, word & ~u32(1 << JACK) | (left | right << 1) << RANKS, word)
        if self.has_joker:
            word |= ((cards & THE_JOKER).any() & (suit == state.trump)).astype(u32) << JOKER_HEIGHT
        return word

    def to_beat(self, state: CardState) -> jax.Array:
        """1 + the height of the card that is winning the trick, or 0 for an empty table."""
        return (1 + self.height(state, state.card_at(state.best_place))) * one_if(state.on_table > 0)

    def takes_lead(self, state: CardState, card: Any) -> jax.Array:
        """Whether the card would be the best on the table."""
        suit = self.suit(state, card)
        counts = (state.on_table == 0) | (suit == self.suit_led(state)) | (suit == state.trump)
        return counts & (self.height(state, card) >= self.to_beat(state))

    def playable(self, state: CardState) -> Cards:
        hand = state.hand(state.current_player)
        following = hand & self.cards_of_suit(state, self.suit_led(state))
        return select(following.any(), following, hand)

    def void_cards(self, state: CardState, seat: jax.Array) -> Cards:
        """The cards of the suits that the seat has failed to follow."""
        voids = computed_once(state.voids(seat))
        cards, lacks_trumps = whole_suits(voids), voids >> state.trump & 1 != 0
        if self.has_bowers:
            left_bower = Cards.in_suit(_same_colour(state.trump), u32(1 << JACK))
            cards = (cards & ~left_bower) | left_bower.only_if(lacks_trumps)
        return cards | THE_JOKER.only_if(lacks_trumps) if self.has_joker else cards

    def play_card(self, state: CardState, card: jax.Array) -> CardState:
        """The state after a legal card. The last card of a trick gives it to its winner, who then leads."""
        mover, led, place = state.current_player, self.suit_led(state), state.on_table
        is_last = place == len(state.teams) - 1
        shown_void = one_if((place > 0) & (self.suit(state, card) != led)) << led
        best_place = computed_once(jnp.where(self.takes_lead(state, card), place, state.best_place))
        winner = jnp.where(is_last, state.seat_after(mover, 1 + best_place), -1)
        winner, shown_void = computed_once((winner, shown_void))
        return state.without(Cards.single(card)).updated(
            played=state.played | Cards.single(card),
            table_places=jnp.where(is_last, 0, state.table_places | card << 6 * place),
            on_table=state.seat_after(place),
            best_place=jnp.where(is_last, 0, best_place),
            voids=lambda seat: state.voids(seat) | shown_void * one_if(seat == mover),
            mover=jnp.where(is_last, winner, state.seat_after(mover)),
            tricks=lambda seat: state.tricks(seat) + one_if(seat == winner),
            total_tricks=lambda seat: state.total_tricks(seat) + one_if(seat == winner),
        )


def _same_colour(suit: jax.Array) -> jax.Array:
    """Clubs and spades, and diamonds and hearts. For `NO_SUIT` it is no suit either."""
    return suit ^ 3
