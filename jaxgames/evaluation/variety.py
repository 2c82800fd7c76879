"""Random moves, which keep players that use no chance from repeating a few games."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxgames._internal import bits
from jaxgames._internal.batching import select
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError, check_count
from jaxgames.memory import has_memory

OPENING = 4
"""The random plies of a match, unless they would be more than a quarter of the longest game."""


def opening_for(game: Game, policies: Sequence[Policy], asked: int | None) -> int:
    """The random plies that open each game between these policies."""
    if asked is None:
        usual = min(OPENING, max(game.max_steps // 4, 1), game.max_steps - 1)
        return usual if may_repeat(game, policies) else 0
    if asked and not game.has_perfect_information:
        raise InputError(f"{game.name} has chance, so it takes no opening; epsilon also adds variety")
    check_count("opening", asked, game.max_steps - 1, least=0)
    return int(asked)


def may_repeat(game: Game, policies: Sequence[Policy]) -> bool:
    """Alone in a game, a player's one line of play is its true result."""
    return (
        game.num_players > 1
        and game.has_perfect_information
        and not any(is_random(game, x) for x in policies)
    )


def is_random(game: Game, policy: Policy) -> bool:
    method: Any = getattr(policy, "func", policy)
    is_games = getattr(method, "__func__", None) is type(game).random_action and method.__self__ == game
    return is_games or getattr(policy, "is_random", False)


def opening_action(game: Game, state: Any, key: jax.Array) -> tuple[jax.Array, jax.Array]:
    """A random action that does not end the game, and whether there is one."""
    actions = jnp.arange(game.num_actions, dtype=jnp.int32)
    goes_on = ~jax.vmap(game.step, (None, 0, None))(state, actions, key).terminated
    return bits.sample_mask(goes_on, key), goes_on.any()


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class EpsilonRandomPolicy:
    """Moves at random with probability `epsilon`."""

    game: Any = dataclasses.field(metadata={"static": True})
    policy: Any
    epsilon: Any

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        slips, move_key = self._slips(key)
        finished = self.game.step(state, jnp.int32(-1), key)  # A finished game takes no search.
        asked = select(slips, finished, state)
        return jnp.where(slips, self.game.random_action(state, move_key), self.policy(asked, move_key))

    def _slips(self, key: jax.Array) -> tuple[jax.Array, jax.Array]:
        epsilon_key, move_key = jax.random.split(key)
        return bits.uniform(bits.random_word(epsilon_key)) < self.epsilon, move_key


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class _EpsilonRandomWithMemory(EpsilonRandomPolicy):
    """The policy sees each of its turns, even where its choice is not played."""

    def initial_memory(self) -> Any:
        return self.policy.initial_memory()

    def step(self, memory: Any, state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        slips, move_key = self._slips(key)
        memory, action = self.policy.step(memory, state, move_key)
        return memory, jnp.where(slips, self.game.random_action(state, move_key), action)


def with_epsilon(game: Game, policy: Policy, epsilon: float) -> Policy:
    if not 0 <= epsilon <= 1:
        raise InputError(f"epsilon must be from 0 to 1, not {epsilon!r}")
    kind = _EpsilonRandomWithMemory if has_memory(policy) else EpsilonRandomPolicy
    return kind(game, policy, float(epsilon)) if epsilon else policy
