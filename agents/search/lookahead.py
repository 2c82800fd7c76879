"""One or two plies of look-ahead over a value function, with the real leaves of a batch packed together."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import chex
import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere, computed_once, merging_vmaps
from jaxgames._internal.sharding import sharded
from jaxgames.core import Game, require_one_game

Value: TypeAlias = Callable[[Any, jax.Array], jax.Array]
"""`value(state, seat) -> float`: the value of an unfinished position for a seat."""


class ActionValues(NamedTuple):
    """Each is float32[num_actions], and −∞ for an illegal action or a finished game."""

    noiseless: jax.Array
    noisy: jax.Array


def leaf_value(game: Game, value: Value, state: Any, seat: jax.Array) -> jax.Array:
    """float32: the value function's estimate or, for a finished game, its result."""
    estimate = jnp.reshape(value(state, seat), ())
    return jnp.where(state.terminated, game.final_value(state, seat), estimate).astype(jnp.float32)


def look_ahead(
    game: Game, plies: int, value: Value, state: Any, noise: chex.Numeric, key: jax.Array
) -> ActionValues:
    """The mover's value for each action: that of the position it leads to, or that after the best next move.

    `value` is a pytree. For `noisy`, each leaf gets its own N(0, noise²) before the least is taken.
    """
    require_one_game(state)
    roots = jax.tree.map(
        lambda leaf: jnp.asarray(leaf)[None], _Roots(state, jnp.float32(noise), bits.random_word(key))
    )
    search = merging_vmaps(functools.partial(_search, game, plies))
    return jax.tree.map(lambda leaf: leaf[0], search(value, roots))


def chunk_size(roots: int) -> int:
    """The leaves that are valued at once: enough to hide the overhead, and few enough for a CPU's cache."""
    most = 1024 if jax.default_backend() == "cpu" else 2**17
    return min(max(2 ** math.ceil(math.log2(16 * roots)), 64), most)


class _Roots(NamedTuple):
    states: Any
    noise: jax.Array
    seeds: jax.Array


def _search(game: Game, plies: int, value: Value, roots: _Roots) -> ActionValues:
    """A child's leaves are numbered on from those of the child before, and valued a chunk at a time."""
    actions, size = game.num_actions, chunk_size(len(roots.seeds))

    def expand(state: Any) -> tuple[Any, jax.Array]:
        children = jax.vmap(game._step_or_stay, (None, 0))(state, jnp.arange(actions, dtype=jnp.int32))
        replies = (
            jnp.where(children.terminated, 1, jax.vmap(game.count_actions)(children)) if plies == 2 else 1
        )
        return children, jnp.where(children.forfeited | state.terminated, 0, replies).astype(jnp.int32)

    children, counts = jax.tree.map(lambda x: lax.collapse(x, 0, 2), jax.vmap(expand)(roots.states))
    ends = jnp.cumsum(counts)
    starts, seats = ends - counts, roots.states.current_player

    def as_minimum(values: jax.Array, child: jax.Array) -> jax.Array:
        """A seat that moves again takes the most, which is the least of the negated values."""
        if game._seats_alternate:
            return values
        return jnp.where(_at(children.current_player, child) == _at(seats, child // actions), -values, values)

    def evaluate_leaf(number: jax.Array, child: jax.Array) -> jax.Array:
        leaf, root, reply = (
            jax.tree.map(lambda x: _at(x, child), children),
            child // actions,
            number - _at(starts, child),
        )
        if plies == 2:
            leaf = game._step_or_stay(leaf, game.nth_action(leaf, reply))
        noiseless = computed_once(leaf_value(game, value, leaf, _at(seats, root)))
        draw = bits.normal(bits.nth_word(_at(roots.seeds, root), child % actions * actions + reply))
        return as_minimum(jnp.stack([noiseless, noiseless + _at(roots.noise, root) * draw]), child)

    def evaluate_chunk(carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        first, minima = carry
        numbers = sharded(first + jnp.arange(size, dtype=jnp.int32))
        owners = jnp.searchsorted(ends, numbers, side="right", method="scan_unrolled").astype(jnp.int32)
        values = jax.vmap(evaluate_leaf)(numbers, jnp.minimum(owners, len(ends) - 1))
        return first + size, minima.at[owners].min(values, mode="drop", indices_are_sorted=True)

    start = jnp.int32(0), jnp.full((len(ends), 2), jnp.inf, jnp.float32)
    _, minima = control_flow.while_loop(lambda carry: anywhere(carry[0] < ends[-1]), evaluate_chunk, start)
    minima = jax.vmap(as_minimum)(minima, jnp.arange(len(ends), dtype=jnp.int32))
    return ActionValues(
        *(jnp.where(counts > 0, column, -jnp.inf).reshape(-1, actions) for column in minima.T)
    )


def _at(array: jax.Array, index: jax.Array) -> jax.Array:
    return array.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)
