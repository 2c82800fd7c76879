"""The self-play loops of the learners that search: a batch of whole games, or of games that go on."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere, select
from jaxgames._internal.sharding import sharded
from jaxgames.agents.updates.returns import Turns
from jaxgames.core import Game
from jaxgames.episodes import random_opening

Act = Callable[[jax.Array, Any, jax.Array], tuple[jax.Array, Any]]


class Plies(NamedTuple):
    """Each is [plies, batch, ...].

    Attributes:
        states: The position before each ply. A finished one is padding.
        extras: What `act` gave beside its actions.
        reached: The position after each ply, which may be finished.
    """

    states: Any
    extras: Any
    reached: Any


class Episodes(NamedTuple):
    """A batch of whole games.

    Attributes:
        states: [plies, batch], the position before each ply. A game's final position repeats to the end, at
            least once for each seat.
        extras: [plies, batch, ...], what `act` gave beside its actions. At a final position it is padding.
        length: int32[], the plies of the longest game.
        returns: float32[batch, num_players], what each game paid. Read this and not the states' `rewards`,
            which the padding repeats or clears.
    """

    states: Any
    extras: Any
    length: jax.Array
    returns: jax.Array

    def steps(self, searched: Any = 0) -> jax.Array:
        """int32[]: the plies played, and at each of them the steps that were `searched`."""
        return jnp.where(self.states.terminated, 0, 1 + searched).sum(dtype=jnp.int32)

    @property
    def final_states(self) -> Any:
        """[batch]"""
        return jax.tree.map(lambda rows: rows[-1], self.states)


def self_play(
    game: Game,
    act: Act,
    start: Any,
    blank_extras: Any,
    key: jax.Array,
) -> Episodes:
    """Plays every game of a batch to its end, and records each ply.

    Args:
        game: A game without chance.
        act: `act(ply, states, key)` for the whole batch. It returns int32[batch] actions, and the extras.
        start: [batch], the first positions.
        blank_extras: Arrays of the shapes and types of the extras. Inferring them would trace `act` twice.
        key: Each ply's key is folded from it.
    """
    Carry = tuple[jax.Array, Any, Any, jax.Array]
    plies = game.max_steps + game.num_players

    def play_ply(carry: Carry) -> Carry:
        ply, states, record, returns = carry
        actions, extras = act(ply, sharded(states), jax.random.fold_in(key, ply))
        record = jax.tree.map(lambda rows, row: rows.at[ply].set(row), record, (states, extras))
        reached = sharded(jax.vmap(game._step_or_stay)(states, actions))
        return ply + 1, reached, record, returns + jnp.where(states.terminated[:, None], 0, reached.rewards)

    def pad_with_final(rows: jax.Array, row: jax.Array) -> jax.Array:
        return jnp.where(lax.broadcasted_iota(jnp.int32, rows.shape, 0) < length, rows, row[None])

    blank = jax.tree.map(lambda row: lax.broadcast(row, (plies,)), (start, blank_extras))
    length, final, (states, extras), returns = control_flow.while_loop(
        lambda carry: anywhere(~carry[1].terminated), play_ply, (jnp.int32(0), start, blank, start.rewards)
    )
    return Episodes(jax.tree.map(pad_with_final, states, final), extras, length, returns)


def ongoing_play(
    game: Game, act: Act, states: Any, key: jax.Array, plies: int, random_plies: int
) -> tuple[Any, Plies]:
    """Plays a fixed number of plies, and starts a new game wherever one ends, so that no lane is idle.

    Args:
        game: A game without chance.
        act: As for `self_play`.
        states: [batch], unfinished positions.
        key: A random key.
        plies: How many each lane plays.
        random_plies: A new game opens with up to this many.

    Returns:
        The positions at which it stopped, and the record.
    """
    act_key, start_key = jax.random.split(key)
    batch = len(states.terminated)

    def play_ply(states: Any, inputs: tuple[jax.Array, Any]) -> tuple[Any, Plies]:
        ply, starts = inputs
        actions, extras = act(ply, sharded(states), jax.random.fold_in(act_key, ply))
        reached = jax.vmap(game._step_or_stay)(states, actions)
        return sharded(jax.vmap(select)(reached.terminated, starts, reached)), Plies(states, extras, reached)

    starts = jax.vmap(lambda key: new_games(game, random_plies, key, batch))(
        jax.random.split(start_key, plies)
    )
    return control_flow.scan(play_ply, states, (jnp.arange(plies, dtype=jnp.int32), starts))


def turns_of(game: Game, plies: Plies) -> Turns:
    """With every position searched, and each result as a share of the largest."""
    each = jax.vmap(jax.vmap(jax.vmap(game.final_value, (None, 0)), (0, None)), (0, None))
    results = jnp.float32(each(plies.reached, jnp.arange(2, dtype=jnp.int32))) / game.max_final_value
    movers = jnp.int32(plies.states.current_player)
    return Turns(movers, jnp.ones(movers.shape, bool), plies.reached.terminated, results)


def new_games(game: Game, random_plies: int, key: jax.Array, count: int) -> Any:
    """[count] unfinished states, each after up to `random_plies`. No array is weakly typed."""
    start = functools.partial(random_opening, game, random_plies) if random_plies else game.init
    return jax.tree.map(lambda x: jnp.asarray(x, x.dtype), jax.vmap(start)(jax.random.split(key, count)))


def random_image(game: Game, state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
    """One of `game.symmetries`, with its map of the actions."""
    images = game.symmetries(state)
    drawn = bits.below(key, len(images[1]))
    return jax.tree.map(lambda x: x[drawn], images)
