"""Policies with memory: each seat's memory is carried from one of its turns to its next."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal.batching import entry
from jaxgames.core import Game, action_code
from jaxgames.errors import InputError


def has_memory(policy: Any) -> bool:
    return hasattr(policy, "initial_memory")


def refuse_memory(tool: str, *policies: Any) -> None:
    if any(map(has_memory, policies)):
        raise InputError(f"{tool} cannot carry a policy's memory from turn to turn; measure it in a match")


def first_memories(game: Game, policy: Any) -> Any:
    """Its memory for each seat, along a first axis, or None."""
    memory = policy.initial_memory() if has_memory(policy) else None
    return jax.tree.map(lambda x: jnp.full((game.num_players, *jnp.shape(x)), x, jnp.result_type(x)), memory)


def memory_of(memories: Any, seat: jax.Array) -> Any:
    return jax.tree.map(lambda x: entry(x, seat), memories)


def with_memory(memories: Any, seat: jax.Array, memory: Any) -> Any:
    def replaced(old: jax.Array, new: Any) -> jax.Array:
        is_own = lax.broadcasted_iota(jnp.int32, old.shape, 0) == seat
        return jnp.where(is_own, jnp.asarray(new, old.dtype)[None], old)

    return jax.tree.map(replaced, memories, memory)


def choose(policy: Any, memories: Any, state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
    """Every seat's memory after the mover's turn, and its action as an int32. Any policy will do."""
    if not has_memory(policy):
        return memories, action_code(policy(state, key)).astype(jnp.int32)
    memory, action = policy.step(before := memory_of(memories, state.current_player), state, key)
    if _types(memory) != _types(before):
        raise InputError(
            f"step must return a memory like that of initial_memory, {_types(before)}, and then the action; "
            f"its memory is {_types(memory)}"
        )
    return with_memory(memories, state.current_player, memory), action_code(action).astype(jnp.int32)


def _types(memory: Any) -> Any:
    return jax.tree.map(lambda x: f"{jnp.result_type(x)}{list(jnp.shape(x))}", memory)
