"""Where the cards come from. A card is its value as uint32: an ace is 1, and every court card is 10."""

import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import bits
from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.bits import u32

ACE, TEN = 1, 10

# Which of a key's random words picks each card. No two draws share one, so a reused key deals fairly.
DEAL_WORDS, REDRAW_WORD, HIT_WORD, NEXT_HAND_WORD, DEALER_WORDS = 0, 4, 5, 6, 7
DECK = (4,) * 9 + (16,)
"""The cards of each value, aces first."""
MAX_DECKS = 8
MAX_CARDS = MAX_DECKS * sum(DECK)

_ONES = u32(1 | 1 << 10 | 1 << 20)
_GUARDS = _ONES << 9


class InfiniteShoe(NamedTuple):
    """Thirteen cards that never run out. It adds nothing to a state."""

    def draw(self, word: jax.Array, wanted: Any = True, barred: Any = 0) -> tuple[jax.Array, "InfiniteShoe"]:
        """As `FiniteShoe.draw`, but the shoe stays as it is."""
        return jnp.minimum(_place(word, barred, u32(1), u32(9), u32(13)) + 1, u32(TEN)), self

    def put_back(self, card: jax.Array, copies: Any = 1) -> "InfiniteShoe":
        """As `FiniteShoe.put_back`, but the shoe stays as it is."""
        return self

    def without(self, card: jax.Array, wanted: Any = True) -> "InfiniteShoe":
        """As `FiniteShoe.without`, but the shoe stays as it is."""
        return self


class FiniteShoe(NamedTuple):
    """The cards that are left, as cumulative counts in order of value.

        bit        29  28       20  19  18       10   9  8        0
        ends[0]  | 0 | up to a 3  | 0 | up to a 2  | 0 |   aces    |
        ends[1]  | 0 | up to a 6  | 0 | up to a 5  | 0 | up to a 4 |
        ends[2]  | 0 | up to a 9  | 0 | up to an 8 | 0 | up to a 7 |

    Eight decks need nine bits. The guard bit above a count catches a borrow, so one subtraction
    compares three counts.

    Attributes:
        ends: Three uint32 words, which say where each value ends in the sorted shoe.
        size: uint32, the number of cards, tens included.
    """

    ends: tuple[jax.Array, ...]
    size: jax.Array

    @staticmethod
    def full(decks: int) -> "FiniteShoe":
        """A shoe with all the cards of 1 to 8 decks."""
        ends = (sum(4 * decks * (first + i) << 10 * i for i in range(3)) for first in (1, 4, 7))
        return FiniteShoe(tuple(map(jnp.uint32, ends)), jnp.uint32(52 * decks))

    def draw(self, word: jax.Array, wanted: Any = True, barred: Any = 0) -> tuple[jax.Array, "FiniteShoe"]:
        """Draws a card uniformly.

        Args:
            word: uint32, a random word that picks the card.
            wanted: bool. If false, the card stays in the shoe.
            barred: `ACE` or `TEN` to draw among the other values, or 0 to draw among all.

        Returns:
            The card, and the shoe after the draw.
        """
        place = _place(word, barred, self.ends[0] & 1023, self.ends[2] >> 20, self.size)
        # A 1 for each count that includes the card.
        includes = [(((end | _GUARDS) - (place + 1) * _ONES) & _GUARDS) >> 9 for end in self.ends]
        card = TEN - sum(map(lax.population_count, includes))
        taken = jnp.asarray(wanted).astype(jnp.uint32)
        ends = tuple(end - taken * ones for end, ones in zip(self.ends, includes, strict=True))
        return computed_once((jnp.asarray(card), FiniteShoe(ends, self.size - taken)))

    def put_back(self, card: jax.Array, copies: Any = 1) -> "FiniteShoe":
        """Returns cards to the shoe.

        Args:
            card: uint32, their value.
            copies: How many. −1 takes one out.

        Returns:
            The shoe with them.
        """
        copies = jnp.asarray(copies).astype(jnp.uint32)
        ends = tuple(
            end + copies * sum((card <= first + i).astype(jnp.uint32) << 10 * i for i in range(3))
            for first, end in zip((1, 4, 7), self.ends, strict=True)
        )
        return FiniteShoe(ends, self.size + copies)

    def without(self, card: jax.Array, wanted: Any = True) -> "FiniteShoe":
        """The shoe after this card is dealt, if `wanted`."""
        return self.put_back(card, -jnp.int32(wanted))

    def counts(self) -> jax.Array:
        """int32[10]: the cards of each value, aces first."""
        ends: Any = [u32(0), *(end >> 10 * i & 1023 for end in self.ends for i in range(3)), self.size]
        return jnp.stack([after - before for before, after in itertools.pairwise(ends)]).astype(jnp.int32)


class LastingShoe(NamedTuple):
    """A shoe that serves many rounds. If it runs out within one, the shuffled discards take its place.

    Attributes:
        cards: Those that are left.
        discards: Those of earlier rounds.
    """

    cards: FiniteShoe
    discards: FiniteShoe

    def draw(self, word: jax.Array, wanted: Any = True, barred: Any = 0) -> tuple[jax.Array, "LastingShoe"]:
        """As `FiniteShoe.draw`."""
        shoe = self._refilled(wanted)
        card, rest = shoe.cards.draw(word, wanted, barred)
        return card, shoe._replace(cards=rest)

    def put_back(self, card: jax.Array, copies: Any = 1) -> "LastingShoe":
        """As `FiniteShoe.put_back`."""
        return self._replace(cards=self.cards.put_back(card, copies))

    def without(self, card: jax.Array, wanted: Any = True) -> "LastingShoe":
        """As `FiniteShoe.without`."""
        return self._refilled(wanted).put_back(card, -jnp.int32(wanted))

    def with_discards(self, full: FiniteShoe) -> "LastingShoe":
        """Before a round: every card that has been dealt from this full shoe is a discard."""
        return self._replace(discards=jax.tree.map(jnp.subtract, full, self.cards))

    def _refilled(self, wanted: Any) -> "LastingShoe":
        return select((self.cards.size == 0) & wanted, LastingShoe(self.discards, self.cards), self)


Shoe = InfiniteShoe | FiniteShoe | LastingShoe


def _place(word: jax.Array, barred: Any, aces: Any, below_ten: Any, size: Any) -> jax.Array:
    """A uniform place in the sorted shoe, outside the aces at its start or the tens at its end if barred."""
    start, stop = jnp.where(barred == ACE, aces, u32(0)), jnp.where(barred == TEN, below_ten, size)
    return start + bits.scale(word, stop - start)
