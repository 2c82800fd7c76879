"""Random deals: from a whole deck, and of the unseen cards in keeping with what a seat knows."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import computed_once, select
from jaxgames.cards.core.card_set import CARDS, Cards, union
from jaxgames.cards.core.state import handed

_BINOMIALS = np.array([[math.comb(n, k) for k in range(CARDS + 2)] for n in range(CARDS + 2)], np.float32)


class RandomStream(NamedTuple):
    """A source of random words. It keeps 64 bits of the key: with 32, one hand would give away the deal."""

    seed: jax.Array
    salt: jax.Array

    @staticmethod
    def of(key: jax.Array) -> "RandomStream":
        """The stream of a PRNG key."""
        return RandomStream(bits.random_word(key), jax.random.key_data(key)[-1])

    def word(self, n: Any) -> jax.Array:
        """uint32: the stream's n-th word."""
        return bits.mix(bits.nth_word(self.seed, n) ^ self.salt)

    def below(self, count: int) -> jax.Array:
        """int32: a uniform draw from `range(count)`, by the stream's first word."""
        return bits.scale(self.word(0), jnp.uint32(count)).astype(jnp.int32)

    def split(self, count: int) -> list["RandomStream"]:
        """Independent streams, as `jax.random.split` gives keys."""
        return [RandomStream(self.word(n), self.salt) for n in range(count)]


def draw(pool: Cards, count: Any, most: int, stream: RandomStream) -> Cards:
    """A uniformly random set of `count` cards of the pool. `most` is a static bound on `count`."""

    def take_one(number: jax.Array, left: Cards) -> Cards:
        card = computed_once(left.sample(stream.word(number)))
        return left & ~Cards.single(card).only_if(number < count)

    return pool ^ control_flow.fori_loop(jnp.int32(0), jnp.int32(most), take_one, pool)


def deal(deck: Cards, seats: int, hand_size: int, stream: RandomStream) -> tuple[Cards, ...]:
    """The hands, as `CardState.holders`."""

    def give_one(number: jax.Array, holders: tuple[Cards, ...]) -> tuple[Cards, ...]:
        card = computed_once((deck & ~union(holders)).sample(stream.word(number)))
        return handed(holders, Cards.single(card), number // hand_size)

    nobody = (deck ^ deck,) * seats.bit_length()
    return control_flow.fori_loop(jnp.int32(0), jnp.int32(seats * hand_size), give_one, nobody)


class Whereabouts(NamedTuple):
    """Among three seats: for each place that a seat cannot see, the unseen cards that may be there.

    Attributes:
        next: The cards that may be in the next seat's hand.
        previous: Those that may be in the previous seat's hand.
        out: Those that may be out of play, because they were undealt or discarded.
    """

    next: Cards
    previous: Cards
    out: Cards


def redeal(
    guesses: list[Whereabouts],
    sizes: tuple[jax.Array, jax.Array],
    most: tuple[int, int],
    stream: RandomStream,
) -> tuple[Cards, Cards]:
    """Deals the unseen cards again, uniformly among the deals that their whereabouts allow.

    Args:
        guesses: Where the cards may be. The first guess that allows a deal is used, and the last must.
        sizes: int32 scalars, the sizes of the next seat's hand and of the previous seat's.
        most: Static bounds on the cards in a hand, and on those out of play.
        stream: The only source of randomness.

    Returns:
        The next seat's hand, and the previous seat's.
    """
    possible, counts = guesses[-1], _count_deals(guesses[-1], sizes, most[1])
    for guess in guesses[-2::-1]:
        its_counts = _count_deals(guess, sizes, most[1])
        possible, counts = select(its_counts.any(), (guess, its_counts), (possible, counts))

    # First the cards out of play: how many come from each pool, and then which.
    for_shares, *for_out, for_hands = stream.split(5)
    shares = jnp.divmod(weighted_choice(counts.ravel(), for_shares.word(0)), most[1] + 1)
    pools, num_out = _out_of_play_pools(possible, sizes)
    left = possible.next | possible.previous
    for pool, count, own in zip(pools, (*shares, num_out - shares[0] - shares[1]), for_out, strict=True):
        left ^= draw(pool, count, most[1], own)

    # Then the next seat takes the cards that only it may hold, and a random share of the rest.
    certain = left & ~possible.previous
    hand = certain | draw(
        left & possible.next & possible.previous, sizes[0] - certain.size(), most[0], for_hands
    )
    return hand, left ^ hand


def _out_of_play_pools(
    possible: Whereabouts, sizes: tuple[jax.Array, jax.Array]
) -> tuple[list[Cards], jax.Array]:
    """Cards that are out or else with the next seat, the previous one, or either; and how many are out."""
    holders = (
        possible.next & ~possible.previous,
        possible.previous & ~possible.next,
        possible.next & possible.previous,
    )
    return [possible.out & cards for cards in holders], (possible.next | possible.previous).size() - sizes[
        0
    ] - sizes[1]


def _count_deals(possible: Whereabouts, sizes: tuple[jax.Array, jax.Array], most_out: int) -> jax.Array:
    """float32[i, j]: the deals in which i cards of the first pool are out of play, and j of the second."""
    (first, second, third), num_out = _out_of_play_pools(possible, sizes)
    i, j = np.indices((most_out + 1,) * 2, np.int32)
    k = num_out - i - j
    either, only_next = (
        (possible.next & possible.previous).size() - k,
        (possible.next & ~possible.previous).size() - i,
    )
    out = _binomial(first.size(), i) * _binomial(second.size(), j) * _binomial(third.size(), k)
    return out * _binomial(either, sizes[0] - only_next)


def _binomial(n: Any, k: Any) -> jax.Array:
    return jnp.asarray(_BINOMIALS).at[n, k].get(mode="fill", fill_value=0, wrap_negative_indices=False)


def weighted_choice(weights: jax.Array, word: jax.Array) -> jax.Array:
    """int32: an index, in proportion to its weight."""
    cumulative = jnp.where(weights > 0, jnp.cumsum(weights), 0)  # Rounding must not pick a weight of 0.
    return (cumulative > bits.uniform(word) * cumulative.max()).argmax().astype(jnp.int32)
