"""A replay buffer of game states with their targets, and gradient steps on minibatches from it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import optax

from jaxgames._internal import control_flow
from jaxgames._internal.batching import computed_once
from jaxgames._internal.sharding import sharded
from jaxgames.agents.core.learner import OptimizerState
from jaxgames.agents.core.registry import POLICY


class Buffer(NamedTuple):
    """A ring of the latest examples. It holds states, which are a few words, and not their observations.

    Attributes:
        rows: [capacity, ...], the examples.
        size: int32[], how many are filled.
        next: int32[], where the next one goes.
    """

    rows: Any
    size: jax.Array
    next: jax.Array

    @staticmethod
    def empty(example: Any, capacity: int) -> "Buffer":
        rows = jax.tree.map(lambda x: jnp.full((capacity, *jnp.shape(x)), x, jnp.result_type(x)), example)
        return Buffer(rows, jnp.int32(0), jnp.int32(0))

    def with_rows(self, rows: Any, is_kept: jax.Array) -> "Buffer":
        """With those of [count] new rows that are kept. If they are too many, only the last ones fit."""
        capacity = len(jax.tree.leaves(self.rows)[0])
        so_far = jnp.cumsum(is_kept, dtype=jnp.int32)
        fits = is_kept & (so_far > so_far[-1] - capacity)
        places = jnp.where(fits, (self.next + so_far - 1) % capacity, capacity)
        return Buffer(
            jax.tree.map(lambda old, new: old.at[places].set(new, mode="drop"), self.rows, rows),
            jnp.minimum(self.size + so_far[-1], capacity),
            (self.next + so_far[-1]) % capacity,
        )

    def sample(self, key: jax.Array, count: int) -> Any:
        """[count], drawn with replacement."""
        places = jax.random.randint(key, (count,), 0, self.size, jnp.int32)
        return computed_once(sharded(jax.tree.map(lambda x: x[places], self.rows)))


class ReplayState(OptimizerState):
    """An `OptimizerState` with three more fields. Each is None where the learner's settings need none.

    Attributes:
        environments: [batch_size], the games in progress.
        finished_games: int32[], those that have ended.
        buffer: The replay buffer.
    """

    environments: Any = None
    finished_games: Any = None
    buffer: Any = None


def exports(state: ReplayState) -> dict[str, ReplayState]:
    """A player needs only the network, which is far smaller than a buffer."""
    if state.buffer is None and state.environments is None:
        return {}
    return {POLICY: ReplayState(state.params, state.games, None, state.variables)}


State = TypeVar("State", bound=OptimizerState)
Loss = Callable[[Any, Any, Any, jax.Array], tuple[jax.Array, Any]]
"""From the parameters, the other variables, a batch and a key, to the loss and the new variables."""


def gradient_step(
    state: State, loss: Loss, optimizer: optax.GradientTransformation, batch: Any, key: jax.Array
) -> tuple[State, jax.Array]:
    """An optimiser that keeps nothing needs no `opt_state`."""
    with_gradient = jax.value_and_grad(loss, has_aux=True)
    (value, variables), gradients = with_gradient(state.params, state.variables, batch, key)
    is_kept = state.opt_state is not None
    opt_state = state.opt_state if is_kept else optimizer.init(state.params)
    updates, opt_state = optimizer.update(gradients, opt_state, state.params)
    params = optax.apply_updates(state.params, updates)
    return state.replace(params=params, variables=variables, opt_state=opt_state if is_kept else None), value


def replayed(
    state: ReplayState, loss: Loss, optimizer: Any, steps: int, minibatch_size: int, key: jax.Array
) -> tuple[ReplayState, jax.Array]:
    """The state after gradient steps on minibatches from its buffer, and their mean loss."""
    buffer = state.buffer

    def step(state: ReplayState, key: jax.Array) -> tuple[ReplayState, jax.Array]:
        sample_key, loss_key = jax.random.split(key)
        return gradient_step(state, loss, optimizer, buffer.sample(sample_key, minibatch_size), loss_key)

    state, losses = control_flow.scan(step, state.replace(buffer=None), jax.random.split(key, steps))
    return state.replace(buffer=buffer), losses.mean()
