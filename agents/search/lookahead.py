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


class _Moves(NamedTuple):
    """A chunk of the roots' legal moves."""

    roots: _Roots
    actions: jax.Array
    children: Any
    groups: jax.Array
    """For each move, where the moves of its root begin in the chunk."""
    are_real: jax.Array


class _Replies(NamedTuple):
    """For each move of a chunk: the least value so far, the replies tried, and how many to try next."""

    least: ActionValues
    tried: jax.Array
    wanted: jax.Array


def _search(game: Game, plies: int, every_action: bool, value: Value, roots: _Roots) -> ActionValues:
    """The legal moves of all the roots are packed into chunks, and so are the replies to each chunk."""
    count, size = len(roots.seeds), chunk_size(len(roots.seeds))

    def value_moves(values: ActionValues, owners: jax.Array, places: jax.Array) -> ActionValues:
        own, groups = rows_at(roots, owners), jnp.maximum(jnp.arange(size, dtype=jnp.int32) - places, 0)
        moves = _Moves(own, *_nth_moves(game, own.states, places), groups, owners < count)
        if plies == 1:
            found = _leaf_values(game, value, moves, moves.children, jnp.zeros(size, jnp.int32))
        else:
            found = _after_best_replies(game, value, moves, every_action)
        return jax.tree.map(lambda x, new: x.at[owners, moves.actions].max(new, mode="drop"), values, found)

    counts = jnp.where(roots.states.terminated, 0, jax.vmap(game.count_actions)(roots.states))
    blank = jnp.full((count, game.num_actions), -jnp.inf, jnp.float32)
    return in_chunks(counts, size, value_moves, ActionValues(blank, blank))


def _nth_moves(game: Game, states: Any, places: jax.Array) -> tuple[jax.Array, Any]:
    actions = jax.vmap(game.nth_action)(states, places)
    return actions, jax.vmap(game._step_or_stay)(states, actions)


def _leaf_values(game: Game, value: Value, moves: _Moves, leaves: Any, replies: jax.Array) -> ActionValues:
    seats = moves.roots.states.current_player
    noiseless = computed_once(jax.vmap(functools.partial(leaf_value, game, value))(leaves, seats))
    draws = bits.normal(bits.nth_word(moves.roots.seeds, moves.actions * game.num_actions + replies))
    return ActionValues(noiseless, noiseless + moves.roots.noise * draws)


def _after_best_replies(game: Game, value: Value, moves: _Moves, every_action: bool) -> ActionValues:
    size, children = len(moves.actions), moves.children
    counts = jnp.where(children.terminated, 1, jax.vmap(game.count_actions)(children))
    counts = jnp.where(moves.are_real, counts, 0).astype(jnp.int32)

    def moves_again(moves: _Moves) -> Any:
        return (
            not game._seats_alternate and moves.children.current_player == moves.roots.states.current_player
        )

    def signed(values: ActionValues, moves: _Moves) -> ActionValues:
        """A seat that moves again takes the most, which is the least of the negated values."""
        return jax.tree.map(lambda x: jnp.where(moves_again(moves), -x, x), values)

    def try_replies(replies: _Replies) -> _Replies:
        ends = jnp.cumsum(replies.wanted)
        owners, places = owners_of(replies.wanted, ends, 0, size)
        own, first = rows_at((moves, replies.tried), owners)
        places = jnp.where(owners < size, first + places, 0)
        found = signed(_leaf_values(game, value, own, _nth_moves(game, own.children, places)[1], places), own)
        least = jax.tree.map(lambda x, new: x.at[owners].min(new, mode="drop"), replies.least, found)
        tried = replies.tried + jnp.clip(size - (ends - replies.wanted), 0, replies.wanted)
        if every_action:
            return _Replies(least, tried, counts - tried)
        may_rise = moves_again(moves) & (tried < counts)
        bounds = jax.tree.map(lambda x: jnp.where(may_rise, jnp.inf, x), signed(least, moves))
        return _Replies(least, tried, _worth_trying(bounds, counts - tried, moves.groups))

    endless, wanted = (
        jnp.full(size, jnp.inf, jnp.float32),
        counts if every_action else _shared_out(counts, size),
    )
    start = _Replies(ActionValues(endless, endless), jnp.zeros_like(counts), wanted)
    return signed(control_flow.while_loop(lambda x: anywhere(x.wanted > 0), try_replies, start).least, moves)


def _worth_trying(bounds: ActionValues, untried: jax.Array, groups: jax.Array) -> jax.Array:
    """Alpha-beta's cut-off. A root's most promising move gets all its replies, since that sets the bar."""

    def best_of_root(values: jax.Array, counted: jax.Array) -> jax.Array:
        blank, values = jnp.full_like(values, -jnp.inf), jnp.where(counted, values, -jnp.inf)
        return blank.at[groups].max(values, mode="promise_in_bounds").at[groups].get(mode="promise_in_bounds")

    is_exact = (untried == 0) & (bounds.noisy < jnp.inf)
    bar = ActionValues(*(best_of_root(values, is_exact) for values in bounds))
    untried = jnp.where((bounds.noisy < bar.noisy) & (bounds.noiseless <= bar.noiseless), 0, untried)
    leading = jnp.where(bounds.noisy == best_of_root(bounds.noisy, untried > 0), untried, 0)
    return leading + _shared_out(untried - leading, len(untried) - leading.sum(dtype=jnp.int32))


def _shared_out(counts: jax.Array, room: Any) -> jax.Array:
    """Equal shares of the room, rounded up."""
    takers = jnp.maximum((counts > 0).sum(dtype=jnp.int32), 1)
    return jnp.clip(-(-room // takers), 0, counts)
