"""Experience for on-policy learners, in any game: a fixed number of steps, and each seat's λ-returns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere, select
from jaxgames._internal.sharding import sharded
from jaxgames.core import Game
from jaxgames.episodes import auto_reset
from jaxgames.errors import InputError, check_count

MAX_STEPS = 2**20


class Rollout(NamedTuple):
    """What `collect` records. Entry [t, b] is step t of environment b, which `states.current_player` took.

    Attributes:
        states: [steps, batch], the state before each step. None is finished.
        actions: int32[steps, batch].
        values: float32[steps, batch], the actor's value of each state, for its mover.
        extras: [steps, batch, ...], whatever else the actor returned.
        rewards: float32[steps, batch, num_players], what each step paid each seat, with any shaping.
        terminated: bool[steps, batch], whether the step ended its game.
        last_rewards: float32[batch, num_players], what a seat is paid between the cut and its next turn.
        last_values: float32[batch, num_players], its value at that turn, or 0 if the game ends first. Both
            are 0 for a seat that has no step of the unfinished game in this rollout.
        last_memory: [batch, ...], the actor's memory at the cut, for the next call, or None.
    """

    states: Any
    actions: jax.Array
    values: jax.Array
    extras: Any
    rewards: jax.Array
    terminated: jax.Array
    last_rewards: jax.Array
    last_values: jax.Array
    last_memory: Any = None


class _Cut(NamedTuple):
    """Each is [batch, num_players]."""

    is_waiting: jax.Array
    """The seat has a recorded step, and neither its next turn nor the end of the game has come."""
    rewards: jax.Array
    values: jax.Array


def collect(
    game: Game,
    act: Callable[..., tuple[Any, ...]],
    states: Any,
    key: jax.Array,
    steps: int,
    shaping: chex.Numeric | None = None,
    starts: Any = None,
    memory: Any = None,
    initial_memory: Any = None,
) -> tuple[Any, Rollout]:
    """Plays a batch of environments for a fixed number of steps, and starts a new game wherever one ends.

    A seat's last step can be valued only at its next turn. So play goes on past the cut, unrecorded, until
    every seat has reached that turn. Those steps are then thrown away.

    Args:
        game: Any game.
        act: `act(states, key) -> (actions, values, extras)`, for the whole batch and whichever seats are to
            move. `actions` is int[batch] and `values` is float[batch], each state's value for its mover.
            `extras` is any pytree of arrays to record, such as log-probabilities, or None.
        states: [batch], unfinished states: those of `jax.vmap(game.init)`, or of the previous call.
        key: A random key.
        steps: The steps to record in each environment. It must be static under `jit`.
        shaping: Each step then also pays a seat this times the change in its `game.points_so_far`, less
            the mean change of all seats if there are several.
        starts: A batch of unfinished states, such as random openings. Each new game is then drawn from them.
        memory: [batch, ...], a pytree that the actor carries through each game. With it,
            `act(states, key, memory)` returns the new memory as a fourth result.
        initial_memory: One game's memory at its start, with no batch axis. By default it is zeros.

    Returns:
        The states at the cut, for the next call, and the `Rollout`.

    Raises:
        InputError: `steps` is out of range, or `states` or a result of `act` has the wrong shape.
    """
    check_count("steps", steps, MAX_STEPS)
    if jnp.ndim(states.terminated) != 1:
        raise InputError(
            "collect takes a batch of states with one leading axis, as jax.vmap(game.init) gives"
        )
    if starts is not None and jnp.ndim(starts.terminated) != 1:
        raise InputError("starts must be a batch of states, along one axis")
    batch, step = len(states.terminated), jax.vmap(_stepper(game, shaping, starts))
    if initial_memory is None:
        initial_memory = jax.tree.map(lambda x: jnp.zeros_like(x[0]), memory)

    def play(number: jax.Array, states: Any, memory: Any) -> tuple[Any, tuple[Any, ...]]:
        act_key, step_key = jax.random.split(jax.random.fold_in(key, number))
        given = () if memory is None else (memory,)
        actions, values, extras, memory = _checked(act(sharded(states), act_key, *given), batch, bool(given))
        reached, rewards, terminated = step(states, actions, jax.random.split(step_key, batch))
        memory = jax.vmap(select, (0, None, 0))(terminated, initial_memory, memory)
        return sharded((reached, memory)), (states, actions, values, extras, rewards, terminated)

    play = jax.jit(play)  # Traced once, for its shapes and for the loop.

    def turn(carry: tuple[Any, ...]) -> tuple[Any, ...]:
        number, states, record, cut, memory, last_memory = carry
        (reached, memory), row = play(number, states, memory)
        # A spare row keeps the states at the cut. Later steps are clamped to a second spare row.
        record = jax.tree.map(
            lambda rows, x: lax.dynamic_update_index_in_dim(rows, x, number, 0, allow_negative_indices=False),
            record,
            row,
        )
        cut = _followed(cut, number >= steps, _movers(game, states), *row[2:])
        return number + 1, reached, record, cut, memory, select(number < steps, memory, last_memory)

    blank = jax.tree.map(
        lambda x: jnp.zeros((steps + 2, *x.shape), x.dtype),
        jax.eval_shape(play, jnp.int32(0), states, memory)[1],
    )
    nothing = jnp.zeros((batch, game.num_players), jnp.float32)
    played, reached, record, cut, _, memory = control_flow.while_loop(
        lambda carry: (carry[0] < steps) | anywhere(carry[3].is_waiting),
        turn,
        (jnp.int32(0), states, blank, _Cut(nothing.astype(bool), nothing, nothing), memory, memory),
    )
    at_cut = select(played == steps, reached, jax.tree.map(lambda rows: rows[steps], record[0]))
    recorded = jax.tree.map(lambda rows: rows[:steps], record)
    return at_cut, Rollout._make((*recorded, cut.rewards, cut.values, memory))


def lambda_returns(
    rollout: Rollout, discount: chex.Numeric = 1.0, trace_decay: chex.Numeric = 0.95
) -> tuple[jax.Array, jax.Array]:
    """Gives each step's λ-return for its mover: G = r + γ((1 − λ)V′ + λG′).

    Here r is all that the mover is paid from this step up to its next turn, on the others' steps too. V′
    and G′ are the value and the return of that turn. Both are 0 if the game ends first. After the cut G′
    is V′.

    Args:
        rollout: From `collect`.
        discount: γ, from one of a seat's turns to its next.
        trace_decay: λ, from 0 for one-step targets to 1 for Monte Carlo returns.

    Returns:
        The returns, and the advantages G − V, which are those of GAE. Each is float32[steps, batch].
    """
    seats = jnp.arange(rollout.rewards.shape[-1], dtype=jnp.int32)

    def earlier(later: tuple[jax.Array, jax.Array], step: tuple[jax.Array, ...]) -> tuple[Any, jax.Array]:
        mover, value, rewards, terminated = step
        paid, next_turn = (jnp.where(terminated[:, None], 0, x) for x in later)
        is_mover, paid = mover[:, None] == seats[None], paid + rewards
        target = jnp.where(is_mover, paid + discount * next_turn, 0).sum(axis=1)
        mixed = value + trace_decay * (target - value)
        return (jnp.where(is_mover, 0, paid), jnp.where(is_mover, mixed[:, None], next_turn)), target

    steps = rollout.states.current_player, rollout.values, rollout.rewards, rollout.terminated
    last = rollout.last_rewards, rollout.last_values
    returns = control_flow.scan(earlier, last, jax.tree.map(lambda x: x[::-1], steps))[1][::-1]
    return returns, returns - rollout.values


def _stepper(game: Game, shaping: chex.Numeric | None, starts: Any) -> Callable[..., tuple[Any, ...]]:
    def from_starts(state: Any, action: jax.Array, key: jax.Array) -> tuple[Any, Any]:
        step_key, start_key = jax.random.split(key)
        reached = game.step(state, action, step_key)
        drawn = bits.below(start_key, len(starts.terminated))
        return select(
            reached.terminated, jax.tree.map(lambda x: jnp.asarray(x)[drawn], starts), reached
        ), reached

    def step(state: Any, action: jax.Array, key: jax.Array) -> tuple[Any, jax.Array, jax.Array]:
        following, reached = (auto_reset(game) if starts is None else from_starts)(state, action, key)
        rewards = reached.rewards
        if shaping is not None:
            gains = jnp.float32(game.points_so_far(reached) - game.points_so_far(state))
            rewards += shaping * (gains - gains.mean() if game.num_players > 1 else gains)
        return following, rewards, reached.terminated

    return step


def _checked(acted: Any, batch: int, has_memory: bool) -> tuple[jax.Array, jax.Array, Any, Any]:
    if not (isinstance(acted, tuple) and len(acted) == 3 + has_memory):
        raise InputError(
            "act must return three things: the actions, the values and the extras"
            + "; and then its memory" * has_memory
        )
    for name, array in zip(("actions", "values"), acted, strict=False):
        if jnp.shape(array) != (batch,):
            raise InputError(f"act must return {name} of the shape [{batch}], not {list(jnp.shape(array))}")
    if not jnp.issubdtype(acted[0].dtype, jnp.integer):
        raise InputError(f"act must return integer actions, not {acted[0].dtype}")
    return jnp.int32(acted[0]), jnp.float32(acted[1]), acted[2], acted[3] if has_memory else None


def _movers(game: Game, states: Any) -> jax.Array:
    return states.current_player[:, None] == jnp.arange(game.num_players, dtype=jnp.int32)[None]


def _followed(
    cut: _Cut,
    is_past: jax.Array,
    movers: jax.Array,
    values: jax.Array,
    extras: Any,
    rewards: jax.Array,
    terminated: jax.Array,
) -> _Cut:
    """After one more step, before the cut or past it."""
    is_waiting = jnp.where(is_past, cut.is_waiting & ~movers, cut.is_waiting | movers)
    return _Cut(
        is_waiting & ~terminated[:, None],
        cut.rewards + jnp.where(is_past & is_waiting, rewards, 0),
        jnp.where(is_past & cut.is_waiting & movers, values[:, None], cut.values),
    )
