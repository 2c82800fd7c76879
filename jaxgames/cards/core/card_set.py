"""Cards, and sets of them. A card is the int32 13 × suit + rank, or the joker."""

import functools
from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.bits import u32
from jaxgames.errors import InputError

SUITS, RANKS, CARDS = 4, 13, 52
NINE, JACK, ACE = 7, 9, 12
JOKER = CARDS
NO_SUIT = 4
"""Trumps before they are called or when there are none, and the suit led to an empty table."""

_WHOLE_SUIT = u32(2**RANKS - 1)


def suit_of(card: Any) -> Any:
    """0 for clubs, 1 for diamonds, 2 for hearts and 3 for spades. The joker has `NO_SUIT`."""
    return card * 5 >> 6  # card // 13, without a division


def rank_of(card: Any) -> Any:
    """From 0 for a two to 12 for an ace."""
    return card - RANKS * suit_of(card)


class Cards(bits.TwoWords):
    """A set of cards in two uint32 words, with half a word for each suit.

        bit    31 30  29  28              16 15 13 12                0
        even  |     |     | A  hearts (2)  2 |     | A   clubs (0)   2 |
        odd   |     |joker| A  spades (3)  2 |     | A diamonds (1)  2 |

    It has `&`, `|`, `^`, `~`, `any()`, `size()` and `only_if(condition)`. `~` sets the spare bits too, so use
    it only to mask another set.

    Attributes:
        even: The word of clubs and hearts.
        odd: The word of diamonds, spades and the joker.
    """

    @staticmethod
    def of(cards: Iterable[int]) -> "Cards":
        """Makes a constant set, and no JAX array.

        Args:
            cards: Their numbers, from 0 to 52.

        Returns:
            The set.
        """
        words = [0, 0]
        for card in cards:
            if card not in range(JOKER + 1):
                raise InputError(f"{card!r} is not a card, which is a number from 0 to {JOKER}")
            suit = min(card // RANKS, SUITS - 1)
            words[suit % 2] |= 1 << (suit // 2 * 16 + card - RANKS * suit)
        return Cards(u32(words[0]), u32(words[1]))

    @staticmethod
    def in_suit(suit: Any, ranks: Any = _WHOLE_SUIT) -> "Cards":
        """Makes a set of one suit.

        Args:
            suit: An integer scalar from 0 to 3. With 4, the set is empty.
            ranks: A uint32 with a bit for each rank, the two in bit 0. By default it has all 13.

        Returns:
            The set.
        """
        suit = jnp.asarray(suit, u32)
        word, parity = ranks << ((suit & 2) << 3), suit & ~u32(2)
        return Cards(jnp.where(parity == 0, word, u32(0)), jnp.where(parity == 1, word, u32(0)))

    @staticmethod
    def single(card: jax.Array) -> "Cards":
        """Makes the set of one card.

        Args:
            card: An int32 scalar. For a number above 52, the set has no card of any deck.

        Returns:
            The set.
        """
        suit = jnp.minimum(suit_of(card), SUITS - 1)
        return Cards.in_suit(suit, u32(1) << (card - RANKS * suit).astype(u32))

    def ranks(self, suit: Any) -> jax.Array:
        """Reads one suit.

        Args:
            suit: An integer scalar from 0 to 3.

        Returns:
            A uint32 with a bit for each rank that the set has, the two in bit 0.
        """
        suit = jnp.asarray(suit, u32)
        return jnp.where(suit & 1 == 0, self.even, self.odd) >> ((suit & 2) << 3) & _WHOLE_SUIT

    def flags(self, cards: int = CARDS) -> jax.Array:
        """Unpacks the set.

        Args:
            cards: 52, or 53 with the joker.

        Returns:
            bool[cards]: whether the set has each.
        """
        even, odd = np.array([Cards.of([card]) for card in range(cards)]).T
        return ((self.even & even) | (self.odd & odd)) != 0

    def members(self) -> list[int]:
        """Lists a constant set, on the host.

        Returns:
            The numbers of its cards, in order.
        """
        return np.flatnonzero(self.flags(JOKER + 1)).tolist()

    def nth(self, n: jax.Array) -> jax.Array:
        """Finds a card by its place, counting through clubs, hearts, diamonds, spades and the joker.

        Args:
            n: An int32 scalar, from 0 to one below the size.

        Returns:
            The card, as an int32.
        """
        is_odd, bit = self.nth_bit(n.astype(u32))
        return (RANKS * ((bit >> 3 & 2) + is_odd.astype(u32)) + (bit & 15)).astype(jnp.int32)

    def sample(self, word: jax.Array) -> jax.Array:
        """Draws a card uniformly. The set must not be empty.

        Args:
            word: A random uint32.

        Returns:
            The card, as an int32.
        """
        return self.nth(bits.scale(word, self.size().astype(u32)))


NO_CARDS, WHOLE_DECK = Cards.of([]), Cards.of(range(CARDS))


def whole_suits(suits: jax.Array) -> Cards:
    """From an integer with a bit for each suit."""
    return Cards(
        *((x & 1 | (x & 4) << 14) * _WHOLE_SUIT for x in (jnp.uint32(suits), jnp.uint32(suits) >> 1))
    )


def union(sets: Iterable[Cards]) -> Cards:
    """The cards that are in any of one or more sets."""
    return functools.reduce(Cards.__or__, sets)
