"""A rollout as minibatches: of shuffled steps or, for a network with a memory, of whole environments."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.sharding import sharded
from jaxgames.agents.models.actor_critic import ActorCritic, Outputs, Weights


class Minibatches(NamedTuple):
    """Of shuffled steps.

    Attributes:
        samples: [steps, batch], with the field `states`.
        is_own: bool[steps, batch], the learner's own steps.
        own_share: The share of the steps that are expected to be.
        ends: bool[steps, batch], the steps that ended a game.
        memories: [batch, num_players, ...], the network's before the first step, or None.
    """

    actor: ActorCritic
    samples: Any
    is_own: jax.Array
    own_share: float
    ends: jax.Array
    memories: Any

    def order(self, size: int, epochs: int, key: jax.Array) -> jax.Array:
        """int32[minibatches, entries], for about `size` of its own steps in each."""
        wanted = math.ceil(self.is_own.size * self.own_share)
        return _shuffled(self.is_own.ravel(), wanted, -(-wanted // size), epochs, key)

    def replayed(self, weights: Weights, entries: jax.Array, key: jax.Array) -> tuple[Outputs, Any, Any]:
        """The network's outputs on a minibatch, its samples, and the network's new variables."""
        batch = computed_once(sharded(jax.tree.map(lambda x: lax.collapse(x, 0, 2)[entries], self.samples)))
        outputs, variables = self.actor.in_training(weights, batch.states, key)
        return outputs, batch, variables


class Sequences(Minibatches):
    """Each environment is replayed from the memory that it had, so the gradient flows through time."""

    def order(self, size: int, epochs: int, key: jax.Array) -> jax.Array:
        batch = self.is_own.shape[1]
        minibatches = min(math.ceil(self.is_own.size * self.own_share / size), batch)
        return _shuffled(jnp.ones(batch, bool), batch, minibatches, epochs, key)

    def replayed(self, weights: Weights, entries: jax.Array, key: jax.Array) -> tuple[Outputs, Any, Any]:
        samples, is_own, ends = computed_once(
            jax.tree.map(lambda x: x[:, entries], (self.samples, self.is_own, self.ends))
        )
        memories = sharded(jax.tree.map(lambda x: x[entries], self.memories))
        outputs, variables, _ = self.actor.through_time(weights, samples.states, ends, memories, key)
        batch = outputs, jax.tree.map(lambda x: lax.collapse(x, 0, 2), samples)
        return *(batch if self.own_share == 1 else _own_steps(batch, is_own.ravel())), variables


def _own_steps(batch: Any, is_own: jax.Array) -> Any:
    """Copies of its own steps take the others' places. They have no gradient, which would be a scatter."""
    places = jnp.cumsum(~is_own, dtype=jnp.int32) % jnp.maximum(is_own.sum(dtype=jnp.int32), 1)
    rows = jnp.argsort(~is_own)[places]
    return jax.vmap(select)(is_own, batch, jax.tree.map(lambda x: lax.stop_gradient(x)[rows], batch))


def _shuffled(is_wanted: jax.Array, count: int, minibatches: int, epochs: int, key: jax.Array) -> jax.Array:
    """About `count` entries are wanted. To fit the shape, a few repeat or drop out."""
    places = jnp.arange(minibatches * -(-count // minibatches), dtype=jnp.int32)

    def epoch(key: jax.Array) -> jax.Array:
        ranks = jnp.where(
            is_wanted, jax.random.bits(key, is_wanted.shape, jnp.uint32) >> 1, jnp.uint32(2**31)
        )
        order = jnp.argsort(ranks, stable=False).astype(jnp.int32)
        return order[places % jnp.maximum(is_wanted.sum(dtype=jnp.int32), 1)].reshape(minibatches, -1)

    return lax.collapse(jax.vmap(epoch)(jax.random.split(key, epochs)), 0, 2)
