"""Playing whole games: automatic resets, turns among policies, and rollouts."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere, ask_one, select
from jaxgames._internal.rare import if_needed
from jaxgames.core import Game, Integer, Policy, StateT, require_one_game
from jaxgames.errors import InputError
from jaxgames.memory import choose, first_memories

Memories = tuple[Any, ...]
"""For each policy, its memory in each seat, or None."""


class Trajectory(NamedTuple):
    """One game, padded to `max_steps`. Entry t is a state, the action played there, and what that paid.

    Attributes:
        states: the game's state, with a leading axis of `max_steps` on each leaf.
        actions: int32[max_steps], and 0 after the end.
        rewards: float32[max_steps, num_players], and 0 after the end.
        live: bool[max_steps], true where the game was unfinished before the step.
    """

    states: Any
    actions: jax.Array
    rewards: jax.Array
    live: jax.Array


def auto_reset(game: Game[StateT]) -> Callable[[StateT, Integer, jax.Array], tuple[StateT, StateT]]:
    """Makes a step function that starts a new game whenever one ends.

    Args:
        game: any game.

    Returns:
        `step(state, action, key) -> (state, reached)`, for one game. `reached` is where the action led, with
        its `rewards` and `terminated`. `state` is the same, or a new game's first state if `reached` is over.
    """

    def step(state: StateT, action: Integer, key: jax.Array) -> tuple[StateT, StateT]:
        step_key, init_key = jax.random.split(key)
        reached = game.step(state, action, step_key)
        return select(reached.terminated, game.init(init_key), reached), reached

    def step_and_seldom_init(state: StateT, action: Integer, key: jax.Array) -> tuple[StateT, StateT]:
        """Only the games that end pay for a second key."""
        reached = game.step(state, action, key)
        return if_needed(reached.terminated, new_game, reached, key), reached

    def new_game(_: StateT, key: jax.Array) -> StateT:
        return game.init(jax.random.fold_in(key, 2**31 - 1))

    return step_and_seldom_init if game._init_is_expensive else step


def rollout(game: Game, policies: Sequence[Policy], key: jax.Array, state: Any = None) -> Trajectory:
    """Plays one game to its end. Use `jax.vmap` over keys for a batch.

    Args:
        game: any game.
        policies: one policy for each seat. One with a memory starts with a new one.
        key: a PRNG key, for the deals and the policies.
        state: one game's state to start from. By default it is a new game.

    Returns:
        The states, actions and rewards, along an axis of `game.max_steps`.

    Raises:
        InputError: if there is not exactly one policy for each seat.
    """
    if not hasattr(policies, "__len__") or len(policies) != game.num_players:
        raise InputError(f"{game.name} needs a sequence of {game.num_players} policies, one for each seat")

    def step(carry: tuple[Any, Memories], key: jax.Array) -> tuple[Any, Trajectory]:
        state, memories = carry
        action, reached, memories = take_turn(game, policies, memories, state, key)
        return (reached, memories), Trajectory(state, action, reached.rewards, ~state.terminated)

    init_key, play_key = jax.random.split(key)
    first = game.init(init_key) if state is None else state
    require_one_game(first)
    start = first, new_memories(game, policies)
    return control_flow.scan(step, start, jax.random.split(play_key, game.max_steps))[1]


def random_opening(game: Game, most: int, key: jax.Array) -> Any:
    """An unfinished state after up to `most` random steps. Self-play from the start repeats a few games."""
    length_key, key = jax.random.split(key)

    def ply(number: jax.Array, state: Any) -> Any:
        action_key = jax.random.fold_in(key, number)
        reached = game.step(state, game.random_action(state, action_key), jax.random.fold_in(action_key, 0))
        return select(reached.terminated, state, reached)

    length = bits.below(length_key, most + 1)
    return control_flow.fori_loop(0, length, ply, game.init(jax.random.fold_in(length_key, 2)))


def new_memories(game: Game, policies: Sequence[Policy]) -> Memories:
    return tuple(first_memories(game, policy) for policy in policies)


def take_turn(
    game: Game[StateT],
    policies: Sequence[Policy],
    memories: Memories,
    state: StateT,
    key: jax.Array,
    which: Any = None,
    deal_key: jax.Array | None = None,
) -> tuple[jax.Array, StateT, Memories]:
    """The action of the policy numbered `which`, by default the mover's, where it leads, and the memories."""
    policy_key, step_key = jax.random.split(key)

    def ask(number: int) -> tuple[jax.Array, Memories]:
        own, action = choose(policies[number], memories[number], state, policy_key)
        return action, (*memories[:number], own, *memories[number + 1 :])

    which = jnp.where(state.terminated, -1, state.current_player if which is None else which)
    asks = [functools.partial(ask, number) for number in range(len(policies))]
    action, remembered = ask_one(which, asks, (jnp.int32(0), memories))
    return action, game.step(state, action, step_key if deal_key is None else deal_key), remembered


def next_deal(
    game: Game[StateT], state: StateT, steps: jax.Array, deals: jax.Array | None
) -> jax.Array | None:
    """From the key of a game's `deals`, that of its next one, which does not depend on the play so far."""
    return None if deals is None else jax.random.fold_in(deals, game._deal_number(state, steps))


class Stop(NamedTuple):
    """Where `play_until` ends, with the sum of the rewards on the way, and the number of steps."""

    state: Any
    paid: jax.Array
    steps: jax.Array
    memories: Memories


def play_until(
    game: Game[StateT],
    policies: Sequence[Policy],
    state: StateT,
    key: jax.Array,
    stop: Callable[[StateT], jax.Array] = lambda state: jnp.bool_(False),
    seating: jax.Array | None = None,
    deals: jax.Array | None = None,
    memories: Memories | None = None,
) -> Stop:
    """Plays until the game ends or `stop(state)`.

    `seating` is int32[num_players], the number of each seat's policy. By default that is the seat's own.
    `deals` is as for `next_deal`. By default the `memories` are new.
    """

    def going(state: StateT) -> jax.Array:
        return ~state.terminated & ~stop(state)

    def turn(carry: tuple[Any, ...]) -> tuple[Any, ...]:
        turns, state, paid, steps, memories = carry
        which = state.current_player if seating is None else seating[state.current_player]
        moves = going(state)
        if game.num_players > 2 and len(policies) > 1:
            # The games of a batch differ in whose turn it is. The first policy, often the slowest, waits
            # until all want it, and so runs a third as often.
            moves &= (which != 0) | ~anywhere(moves & (which != 0))
        _, reached, memories = take_turn(
            game,
            policies,
            memories,
            state,
            jax.random.fold_in(key, turns),
            jnp.where(moves, which, -1),
            next_deal(game, state, turns, deals),
        )
        stepped = select(moves, (reached, paid + reached.rewards), (state, paid))
        return (
            turns + (moves.astype(jnp.int32) if game.num_players > 2 else 1),
            *stepped,
            steps + jnp.int32(moves),
            memories,
        )

    start = jnp.int32(0), state, jnp.zeros(game.num_players, jnp.float32), jnp.int32(0)
    memories = new_memories(game, policies) if memories is None else memories
    return Stop(*control_flow.while_loop(lambda x: anywhere(going(x[1])), turn, (*start, memories))[1:])


@jax.jit
def jitted_action(policy: Policy, state: Any, key: jax.Array) -> jax.Array:
    """For a game that Python plays one move at a time. The policy is a pytree."""
    return policy(state, key)


@functools.partial(jax.jit, static_argnums=0)
def jitted_step(game: Game[StateT], state: StateT, action: Integer, key: jax.Array | None = None) -> StateT:
    return game.step(state, action, key)
