"""Any network as an actor and a critic of one game, and the player that it makes."""

import dataclasses
import functools
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from flax import linen as nn
from flax import struct
from jax import lax

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import computed_once, merging_vmaps, select
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.models.applying import apply_in_training, apply_network, init_network, reads_observations
from jaxgames.agents.rollouts.masking import (
    best_actions,
    masked_log_softmax,
    uniform_probabilities,
)
from jaxgames.core import Game
from jaxgames.errors import InputError
from jaxgames.memory import first_memories, has_memory, memory_of, with_memory

Weights = tuple[Any, Any]
"""A network's parameters, and its other variables or None."""


class Outputs(NamedTuple):
    """What the network gives for a batch of states, as `loss` gets it. Gradients flow through the first two.

    Attributes:
        log_probs: float32[batch, num_actions], the policy's log-probabilities, with 0 for an illegal action.
        values: For PPO, float32[batch], the mover's values. For KLENT, its Q-values,
            float32[batch, num_actions].
        masks: bool[batch, num_actions], true for a legal action.
    """

    log_probs: jax.Array
    values: jax.Array
    masks: jax.Array


@dataclasses.dataclass(frozen=True)
class ActorCritic:
    """From a batch of states to `Outputs`.

    Attributes:
        is_duelling: Whether the network has twice the game's actions: their logits, and then their
            advantages. Q is then its value plus an advantage, less the policy's mean advantage.
    """

    game: Game
    network: nn.Module
    is_duelling: bool = False

    @staticmethod
    @functools.lru_cache(64)
    def of(game: Game, network: nn.Module, values_actions: bool, in_time: bool = False) -> "ActorCritic":
        """Raises an `InputError` unless the network can give logits, and Q-values or a value, as asked.

        Only a learner that trains `in_time` can have a network with a memory.
        """
        if has_memory(network) and not in_time:
            raise InputError(f"{type(network).__name__} has a memory, which only ppo and klent can train")
        actions, plain = game.num_actions, ActorCritic(game, network)
        shapes = plain._output_shapes()
        has_value = shapes in ([(actions,), ()], [(actions,), (1,)])
        if shapes == [(actions,)] * 2 if values_actions else has_value:
            return plain
        if has_value and reads_observations(network):
            doubled = ActorCritic(game, network.clone(num_actions=2 * actions), True)
            if doubled._output_shapes()[0] == (2 * actions,):
                return doubled
        critic = (
            "either a Q-value for each, or a value and a field num_actions" if values_actions else "a value"
        )
        raise InputError(
            f"the network must return a logit for each of {actions} actions, and {critic}; for one state, "
            f"{type(network).__name__} returns the shapes {[list(shape) for shape in shapes]}"
        )

    def init(self, key: jax.Array) -> Weights:
        return init_network(self.network, key, *self._example(key))

    def __call__(self, weights: Weights, states: Any, memory: Any = None) -> Outputs:
        return self.step(weights, states, memory)[0]

    def step(self, weights: Weights, states: Any, memory: Any) -> tuple[Outputs, Any]:
        """With the movers' new memory, [batch, ...], or None."""
        given = () if memory is None else (memory,)
        logits, values, *new = apply_network(self.network, *weights, self._inputs(states), *given)
        return self._outputs(states, logits, values), new[0] if given else None

    def in_training(self, weights: Weights, states: Any, key: jax.Array) -> tuple[Outputs, Any]:
        """With the network's new variables."""
        outputs, variables = apply_in_training(self.network, *weights, self._inputs(states), key)
        return self._outputs(states, *outputs), variables

    def through_time(
        self, weights: Weights, states: Any, ends: jax.Array, memories: Any, key: jax.Array
    ) -> tuple[Outputs, Any, Any]:
        """Replays states and their games' ends, [steps, batch], from each seat's memory, [batch, seats, ...].

        Returns the outputs, [steps × batch], and the variables and the memories after the last step.
        """
        flat = jax.tree.map(lambda x: lax.collapse(x, 0, 2), states)
        inputs = jax.tree.map(lambda x: x.reshape(*ends.shape, *x.shape[1:]), self._inputs(flat))

        def step(carry: tuple[Any, Any], row: tuple[Any, ...]) -> tuple[Any, Any]:
            (variables, memories), (inputs, movers, ends, key) = carry, row
            (*outputs, memory), variables = apply_in_training(
                self.network, weights[0], variables, inputs, key, jax.vmap(memory_of)(memories, movers)
            )
            memories = jax.vmap(with_memory)(memories, movers, memory)
            new = first_memories(self.game, self.network)
            return (variables, jax.vmap(select, (0, None, 0))(ends, new, memories)), outputs

        rows = inputs, states.current_player, ends, jax.random.split(key, len(ends))
        (variables, memories), outputs = control_flow.scan(step, (weights[1], memories), rows)
        return self._outputs(flat, *(lax.collapse(x, 0, 2) for x in outputs)), variables, memories

    def inputs(self, state: Any) -> Any:
        observe = getattr(self.network, "observe", lambda game, state: jnp.float32(game.observe(state)))
        return observe(self.game, state)

    def _example(self, key: jax.Array) -> list[Any]:
        """The network's arguments for a batch of one."""
        memory = jax.tree.map(lambda x: x[:1], first_memories(self.game, self.network))
        return [self._inputs(jax.vmap(self.game.init)(key[None])), *[memory] * (memory is not None)]

    def _inputs(self, states: Any) -> Any:
        return computed_once(jax.vmap(self.inputs)(states))

    def _outputs(self, states: Any, logits: jax.Array, values: jax.Array) -> Outputs:
        masks = computed_once(jax.vmap(self.game.legal_action_mask)(states))
        log_probs = masked_log_softmax(logits[:, : self.game.num_actions], masks)
        if self.is_duelling:
            advantages = logits[:, self.game.num_actions :]
            probabilities = jax.lax.stop_gradient(jnp.where(masks, jnp.exp(log_probs), 0))
            values = values.reshape(-1, 1) + advantages - (probabilities * advantages).sum(1, keepdims=True)
        return Outputs(log_probs, values[:, 0] if values.shape[1:] == (1,) else values, masks)

    def _output_shapes(self) -> list[tuple[int, ...]]:
        def outputs(key: jax.Array) -> Any:
            found = apply_network(self.network, *self.init(key), *self._example(key))
            return found[:-1] if has_memory(self.network) else found

        return [x.shape[1:] for x in jax.tree.leaves(jax.eval_shape(outputs, jax.random.key(0)))]


class NetworkPolicy(PyTreeNode, eq=False):
    """Plays by a network's policy, with no search.

    Attributes:
        game: The game that it plays.
        weights: The network's parameters and its other variables.
        temperature: At 1 it samples the policy as it was learnt. At 0 it plays the likeliest action.
        trained_seat: The one seat that it has learnt, if any, where matches and grades then measure it.
    """

    game: Game = struct.field(pytree_node=False)
    actor: ActorCritic = struct.field(pytree_node=False)
    weights: Weights
    temperature: chex.Numeric
    trained_seat: int | None = struct.field(pytree_node=False, default=None)

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        return bits.sample_weights(self.action_probabilities(state), bits.random_word(key))

    def action_probabilities(self, state: Any) -> jax.Array:
        """float32[num_actions]"""
        return self._tempered(*self._outputs(state)[::2])

    def network_inputs(self, state: Any) -> Any:
        """What its network reads of one state: an array, or a list of them."""
        leaves = jax.tree.leaves(self.actor.inputs(state))
        return leaves[0] if len(leaves) == 1 else leaves

    def _tempered(self, log_probs: jax.Array, mask: jax.Array) -> jax.Array:
        tempered = jax.nn.softmax(log_probs / jnp.maximum(self.temperature, 1e-9), where=mask)
        is_greedy = (self.temperature == 0) | jnp.isnan(tempered).any()
        return jnp.where(is_greedy, uniform_probabilities(best_actions(log_probs, mask)), tempered)

    def log_probabilities(self, state: Any) -> jax.Array:
        """float32[num_actions]: of the policy as it was learnt, and −inf for an illegal action."""
        log_probs, _, mask = self._outputs(state)
        return jnp.where(mask, log_probs, -jnp.inf)

    def _outputs(self, state: Any) -> Outputs:
        return self._stepped(state, None)[0]

    def _stepped(self, state: Any, memory: Any) -> tuple[Outputs, Any]:
        one = jax.tree.map(lambda x: jnp.asarray(x)[None], (state, memory))
        batch = merging_vmaps(lambda weights, x: self.actor.step(weights, *x))(self.weights, one)
        return jax.tree.map(lambda x: x[0], batch)


class RecurrentPolicy(NetworkPolicy, eq=False):
    """A `MemoryPolicy`: one whose network has a memory."""

    def initial_memory(self) -> Any:
        return self.actor.network.initial_memory()

    def step(self, memory: Any, state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        memory, probabilities = self.step_probabilities(memory, state)
        return memory, bits.sample_weights(probabilities, bits.random_word(key))

    def step_probabilities(self, memory: Any, state: Any) -> tuple[Any, jax.Array]:
        """The new memory, and float32[num_actions]."""
        outputs, memory = self._stepped(state, memory)
        return memory, self._tempered(*outputs[::2])

    def _outputs(self, state: Any) -> Outputs:
        raise InputError(
            "this policy has a memory, so call policy.step(memory, state, key), from policy.initial_memory()"
        )


class QNetworkPolicy(NetworkPolicy, eq=False):
    """One whose critic values each action."""

    def action_values(self, state: Any) -> jax.Array:
        """float32[num_actions], and −inf for an illegal action."""
        _, values, mask = self._outputs(state)
        return jnp.where(mask, values, -jnp.inf)
