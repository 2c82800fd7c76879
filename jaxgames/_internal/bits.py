"""Sets held in the bits of uint32 words, and cheap random draws from them."""

import functools
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal.batching import computed_once, select

u32 = np.uint32


class TwoWords(NamedTuple):
    """A set of up to 64 things, which needs no x64. The words hold alternate rows, or suits."""

    even: Any
    odd: Any

    def __and__(self, other: Self) -> Self:
        return type(self)(self.even & other.even, self.odd & other.odd)

    def __or__(self, other: Self) -> Self:
        return type(self)(self.even | other.even, self.odd | other.odd)

    def __xor__(self, other: Self) -> Self:
        return type(self)(self.even ^ other.even, self.odd ^ other.odd)

    def __invert__(self) -> Self:
        return type(self)(~self.even, ~self.odd)

    def any(self) -> jax.Array:
        """bool: the set is not empty."""
        return (self.even | self.odd) != 0

    def size(self) -> jax.Array:
        """int32: the number of members."""
        return (lax.population_count(self.even) + lax.population_count(self.odd)).astype(jnp.int32)

    def only_if(self, condition: jax.Array) -> Self:
        """This set where the condition holds, and otherwise the empty set."""
        return type(self)(jnp.where(condition, self.even, u32(0)), jnp.where(condition, self.odd, u32(0)))

    def nth_bit(self, n: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Whether the n-th member is in the odd word, and its bit there. The even word's come first."""
        in_even = lax.population_count(self.even)
        is_odd = n >= in_even
        return is_odd, nth_set_bit(jnp.where(is_odd, self.odd, self.even), jnp.where(is_odd, n - in_even, n))


def pack(flags: jax.Array) -> jax.Array:
    """bool[n] to uint32[ceil(n / 32)], lowest bit first."""
    return jax.vmap(_word_of)(jnp.pad(flags, (0, -flags.size % 32)).reshape(-1, 32))


def _word_of(flags: jax.Array) -> jax.Array:
    return jnp.where(flags, u32(1) << np.arange(flags.size, dtype=u32), u32(0)).sum(dtype=jnp.uint32)


def nth_set_bit(word: jax.Array, n: jax.Array) -> jax.Array:
    """The index of the word's n-th set bit, counting from 0, by bisection."""
    index = jnp.zeros_like(word)
    for half in (16, 8, 4, 2, 1):
        below = lax.population_count((word >> index) & u32(2**half - 1))
        in_upper_half = n >= below
        n = jnp.where(in_upper_half, n - below, n)
        index = jnp.where(in_upper_half, index + u32(half), index)
    return index


def scale(word: jax.Array, count: jax.Array) -> jax.Array:
    """floor(word × count / 2³²) for a count below 2¹⁶: maps a random word evenly onto range(count)."""
    return ((word >> 16) * count + (((word & u32(0xFFFF)) * count) >> 16)) >> 16


def mix(word: jax.Array) -> jax.Array:
    """A one-to-one scramble in which each bit of the word changes about half of the result's."""
    word = (word ^ (word >> 16)) * u32(0x21F0AAAD)
    word = (word ^ (word >> 15)) * u32(0x735A2D97)
    return word ^ (word >> 15)


def random_word(key: jax.Array) -> jax.Array:
    """uint32: a hash of the key, of any kind.

    A key from `split` or `fold_in` is random already, and the hash also scatters the likes of `key(0)`
    and `key(1)`. `jax.random.bits` would run Threefry again, which costs more than a step of Connect-4.
    """
    word = jnp.uint32(0x9E3779B9)
    for part in jax.random.key_data(key):
        word = mix(word ^ part)
    return computed_once(word)


def nth_word(seed: jax.Array, n: int | jax.Array) -> jax.Array:
    """uint32: the n-th of the further random words that one `random_word` gives, as in SplitMix."""
    return mix(seed + (jnp.asarray(n, u32) + 1) * u32(0x9E3779B9))


def below(key: jax.Array, count: Any) -> jax.Array:
    """int32: a draw from range(count). `jax.random.randint` would compile and run Threefry three times."""
    return jnp.int32(random_word(key) % jnp.uint32(count))


def uniform(word: jax.Array) -> jax.Array:
    """float32: a draw from 0 up to 1, from a random word."""
    return (word >> 8).astype(jnp.float32) * 2.0**-24


def normal(word: jax.Array) -> jax.Array:
    """float32: a standard Gaussian draw from a random word."""
    within_one = ((word >> 9).astype(jnp.float32) + 0.5) * 2.0**-22 - 1
    return lax.erf_inv(within_one) * np.float32(2**0.5)


def sample_weights(weights: jax.Array, word: jax.Array) -> jax.Array:
    """int32: an index that a random word draws, in proportion to float32[n]. Never one of 0."""
    numbers = jnp.arange(len(weights), dtype=jnp.int32)
    # On a CPU this product is several times quicker than a cumulative sum, or a Gumbel draw for each entry.
    totals = jnp.dot(weights, jnp.float32(numbers[:, None] <= numbers[None]), precision="highest")
    is_reached = (weights > 0) & (totals > uniform(word) * totals[-1])
    last = jnp.where(weights > 0, numbers, 0).max()
    return jnp.where(is_reached, numbers, last).min()


def sample_mask(mask: jax.Array, key: jax.Array) -> jax.Array:
    """int32: the index of one true entry of bool[n], uniformly, from one random word."""
    if mask.size > 128:
        seen = jnp.cumsum(mask, dtype=jnp.uint32)
        return (seen <= scale(random_word(key), seen[-1])).sum(dtype=jnp.int32)
    # On a CPU, a running sum over the entries is several times slower than counting bits.
    words = computed_once([_word_of(mask[first : first + 32]) for first in range(0, mask.size, 32)])
    n = scale(random_word(key), functools.reduce(jnp.add, map(lax.population_count, words)))
    word, first = words[0], jnp.uint32(0)
    for number, later in enumerate(words[1:], 1):
        is_later, held = n >= lax.population_count(word), lax.population_count(word)
        word, first, n = select(is_later, (later, jnp.uint32(32 * number), n - held), (word, first, n))
    return jnp.minimum(first + nth_set_bit(word, n), mask.size).astype(jnp.int32)
