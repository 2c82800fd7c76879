"""A uniform deal of the unseen cards to any number of hands, each of which may be void in some suits.

Give every place in every hand, and out of play, a suit. Each such pattern with the right total of each suit
stands for equally many deals. So count the patterns by their totals, draw each hand's numbers of the suits in
proportion to the patterns that complete them, and then draw that many cards of each suit.
"""

import functools
import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal import control_flow
from jaxgames._internal.batching import computed_once
from jaxgames.cards.core.card_set import CARDS, Cards, union
from jaxgames.cards.hidden.dealing import RandomStream, weighted_choice

_PAST_A_DECK = CARDS + 2
_INVERSE_FACTORIALS = np.array([8**n / math.factorial(n) for n in range(_PAST_A_DECK)], np.float32)
"""Times a power that is the same for every pattern, and keeps their products within a float32."""


def redeal_by_suit(
    pools: Sequence[Cards],
    most_in_pools: Sequence[int],
    may_hold: Sequence[jax.Array],
    sizes: Sequence[jax.Array],
    most_in_hand: int,
    stream: RandomStream,
) -> list[Cards]:
    """Deals the unseen cards again, uniformly among the deals that fit. The cards left over are out of play.

    Args:
        pools: The unseen cards, by suit.
        most_in_pools: Static bounds on their sizes. The work grows with the product of all but the first.
        may_hold: For each hidden hand, bool[pools].
        sizes: For each hidden hand, its size as an int32 scalar.
        most_in_hand: A static bound on those sizes.
        stream: The only source of randomness.

    Returns:
        Each hidden hand.
    """
    # A table has an axis for each pool but the first, whose count is what the others leave of the total.
    grid = np.indices([most + 1 for most in most_in_pools[1:]], np.int32, sparse=True)

    def counts(total: jax.Array) -> list[jax.Array]:
        return [total - sum(grid), *map(jnp.asarray, grid)]

    left = union(pools).size()
    completions = [_arrangements(counts(left - sum(sizes)))]
    for allowed, size in zip(may_hold[:0:-1], sizes[:0:-1], strict=True):
        completions.append(_with_places(completions[-1], allowed, size, most_in_hand))

    hands = []
    for allowed, size, own in zip(may_hold, sizes, stream.split(len(sizes)), strict=True):
        left -= size
        taken = [pool.size() - kept for pool, kept in zip(pools, counts(left), strict=True)]
        taken = [jnp.where(allowed[n] | (count == 0), count, -1) for n, count in enumerate(taken)]
        weights = _arrangements(taken) * completions.pop()
        chosen = jnp.unravel_index(weighted_choice(weights.ravel(), own.word(most_in_hand)), weights.shape)
        numbers = [pool.size() - jnp.int32(kept) for pool, kept in zip(pools[1:], chosen, strict=True)]
        hands.append(_draw_from_each(pools, [size - sum(numbers), *numbers], most_in_hand, own))
        pools = [pool & ~hands[-1] for pool in pools]
    return hands


def _arrangements(counts: Sequence[jax.Array]) -> jax.Array:
    """The orders of so many of each suit, up to a factor. It is 0 where a count is negative."""
    table = jnp.asarray(_INVERSE_FACTORIALS)
    factors = (table.at[n].get(mode="fill", fill_value=0, wrap_negative_indices=False) for n in counts)
    return _scaled(functools.reduce(jnp.multiply, factors))


def _with_places(patterns: jax.Array, allowed: jax.Array, places: jax.Array, most: int) -> jax.Array:
    """The patterns by their totals, with some more places that each take any allowed suit."""

    def one_more(axis: int, table: jax.Array) -> jax.Array:
        return lax.pad(table, np.float32(0), [(n == axis, -(n == axis), 0) for n in range(table.ndim)])

    def add_place(number: jax.Array, table: jax.Array) -> jax.Array:
        ways = [table, *(one_more(axis, table) for axis in range(table.ndim))]
        return jnp.where(number < places, sum(jnp.where(allowed[n], x, 0) for n, x in enumerate(ways)), table)

    return _scaled(control_flow.fori_loop(jnp.int32(0), jnp.int32(most), add_place, patterns))


def _scaled(weights: jax.Array) -> jax.Array:
    return weights / jnp.maximum(weights.max(), np.finfo(np.float32).tiny)


def _draw_from_each(
    pools: Sequence[Cards], numbers: Sequence[jax.Array], most: int, stream: RandomStream
) -> Cards:
    ends = computed_once(jnp.cumsum(jnp.stack(numbers), dtype=jnp.int32))

    def take_one(number: jax.Array, hand: Cards) -> Cards:
        suit = (number >= ends).sum(dtype=jnp.int32)
        pool = union(pool.only_if(suit == n) for n, pool in enumerate(pools)) & ~hand
        return hand | Cards.single(computed_once(pool.sample(stream.word(number)))).only_if(number < ends[-1])

    return control_flow.fori_loop(jnp.int32(0), jnp.int32(most), take_one, pools[0] ^ pools[0])
