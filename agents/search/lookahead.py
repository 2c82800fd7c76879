"""One or two plies of look-ahead over a value function, with the real leaves of a batch packed together."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import chex
import jax
import jax.numpy as jnp

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere, computed_once, merging_vmaps
from jaxgames.agents.search.packing import chunk_size, in_chunks, owners_of, rows_at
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
    game: Game,
    plies: int,
    value: Value,
    state: Any,
    noise: chex.Numeric,
    key: jax.Array,
    every_action: bool = True,
) -> ActionValues:
    """The mover's value for each action: that of the position it leads to, or that after the best next move.

    `value` is a pytree. For `noisy`, each leaf gets its own N(0, noise²) before the least is taken. Without
    `every_action`, only the best values are exact, and the others may be upper bounds.
    """
    require_one_game(state)
    roots = jax.tree.map(
        lambda leaf: jnp.asarray(leaf)[None], _Roots(state, jnp.float32(noise), bits.random_word(key))
    )
    search = merging_vmaps(functools.partial(_search, game, plies, every_action))
    return jax.tree.map(lambda leaf: leaf[0], search(value, roots))


class _Roots(NamedTuple):
    states: Any
    noise: jax.Array
    seeds: jax.Array


class _Replies(NamedTuple):
    """For each move of a chunk: the least value so far, the replies tried, and how many to try next."""

    least: ActionValues
    tried: jax.Array
    wanted: jax.Array


def _search(game: Game, plies: int, every_action: bool, value: Value, roots: _Roots) -> ActionValues:
    """The legal moves of all the roots are packed into chunks, and so are the replies to each chunk."""
    count, actions, size = len(roots.seeds), game.num_actions, chunk_size(len(roots.seeds))

    def after(state: Any, n: jax.Array) -> tuple[jax.Array, Any]:
        action = game.nth_action(state, n)
        return action, game._step_or_stay(state, action)

    def valued(root: _Roots, action: jax.Array, leaf: Any, reply: Any) -> ActionValues:
        noiseless = computed_once(leaf_value(game, value, leaf, root.states.current_player))
        draw = bits.normal(bits.nth_word(root.seeds, action * actions + reply))
        return ActionValues(noiseless, noiseless + root.noise * draw)

    def after_best_replies(
        roots: _Roots, moves: jax.Array, children: Any, groups: jax.Array, are_real: jax.Array
    ) -> ActionValues:
        """A seat that moves again takes the most, which is the least of the negated values."""
        again = not game._seats_alternate and children.current_player == roots.states.current_player

        def signed(values: jax.Array, again: Any) -> jax.Array:
            return values if game._seats_alternate else jnp.where(again, -values, values)

        def value_leaves(replies: _Replies) -> _Replies:
            ends = jnp.cumsum(replies.wanted)
            owners, nths = owners_of(replies.wanted, ends, 0, size)
            root, move, child, tried, flips = rows_at(
                (roots, moves, children, replies.tried, jnp.broadcast_to(again, size)), owners
            )
            nths = jnp.where(owners < size, tried + nths, 0)
            found = jax.vmap(valued)(root, move, jax.vmap(after)(child, nths)[1], nths)
            least = jax.tree.map(
                lambda x, new: x.at[owners].min(signed(new, flips), mode="drop", indices_are_sorted=True),
                replies.least,
                found,
            )
            tried = replies.tried + jnp.clip(size - (ends - replies.wanted), 0, replies.wanted)
            if every_action:
                return _Replies(least, tried, counts - tried)
            bounds = jax.tree.map(
                lambda x: jnp.where(again & (tried < counts), jnp.inf, signed(x, again)), least
            )
            return _Replies(least, tried, _worth_trying(bounds, counts - tried, groups))

        counts = jnp.where(
            are_real, jnp.where(children.terminated, 1, jax.vmap(game.count_actions)(children)), 0
        ).astype(jnp.int32)
        endless = jnp.full(size, jnp.inf, jnp.float32)
        start = _Replies(
            ActionValues(endless, endless), 0 * counts, counts if every_action else _shared_out(counts, size)
        )
        end = control_flow.while_loop(lambda x: anywhere(x.wanted > 0), value_leaves, start)
        return jax.tree.map(lambda x: signed(x, again), end.least)

    def value_moves(values: ActionValues, owners: jax.Array, places: jax.Array) -> ActionValues:
        own = rows_at(roots, owners)
        moves, children = jax.vmap(after)(own.states, places)
        if plies == 1:
            found = jax.vmap(valued, (0, 0, 0, None))(own, moves, children, 0)
        else:
            groups = jnp.maximum(jnp.arange(size, dtype=jnp.int32) - places, 0)
            found = after_best_replies(own, moves, children, groups, owners < count)
        return jax.tree.map(lambda x, new: x.at[owners, moves].max(new, mode="drop"), values, found)

    counts = jnp.where(roots.states.terminated, 0, jax.vmap(game.count_actions)(roots.states))
    blank = jnp.full((count, actions), -jnp.inf, jnp.float32)
    return in_chunks(counts, size, value_moves, ActionValues(blank, blank))


def _worth_trying(bounds: ActionValues, untried: jax.Array, groups: jax.Array) -> jax.Array:
    """Alpha-beta's cut-off. A root's most promising move gets all its replies, since that sets the bar."""

    def best_of_root(values: jax.Array, counted: jax.Array) -> jax.Array:
        best = (
            jnp.full_like(values, -jnp.inf)
            .at[groups]
            .max(jnp.where(counted, values, -jnp.inf), mode="promise_in_bounds")
        )
        return best.at[groups].get(mode="promise_in_bounds")

    is_exact = (untried == 0) & (bounds.noisy < jnp.inf)
    is_cut = (bounds.noisy < best_of_root(bounds.noisy, is_exact)) & (
        bounds.noiseless <= best_of_root(bounds.noiseless, is_exact)
    )
    untried = jnp.where(is_cut, 0, untried)
    leading = jnp.where(bounds.noisy == best_of_root(bounds.noisy, untried > 0), untried, 0)
    return leading + _shared_out(untried - leading, len(untried) - leading.sum(dtype=jnp.int32))


def _shared_out(counts: jax.Array, room: Any) -> jax.Array:
    """Equal shares of the room, rounded up."""
    takers = jnp.maximum((counts > 0).sum(dtype=jnp.int32), 1)
    return jnp.clip(-(-room // takers), 0, counts)
