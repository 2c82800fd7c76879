"""Players that look ahead over a value function."""

import functools
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from flax import linen as nn
from flax import struct

from jaxgames._internal import bits
from jaxgames._internal.batching import ask_one, computed_once
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.core.game_checks import require_searchable
from jaxgames.agents.models.applying import (
    apply_in_training,
    apply_network,
    has_training_mode,
    reads_observations,
)
from jaxgames.agents.rollouts.masking import best_actions, masked_max
from jaxgames.agents.search.lockstep import ActionValues, look_ahead
from jaxgames.core import Game
from jaxgames.core.alpha_beta import Value
from jaxgames.errors import unknown
from jaxgames.policies import hold_as_pytree


def board_vector(game: Game, state: Any, seat: jax.Array) -> jax.Array:
    """float32[squares]: 1 for the seat's discs, −1 for its opponent's and 0 for an empty square.

    An observation that is not a grid with a boolean plane for each side is flattened as it is.
    """
    seen = game.observe(state, seat)
    if seen.dtype != bool or seen.shape[2:] != (2,):
        return seen.ravel().astype(jnp.float32)
    seen = seen.reshape(-1, 2)
    return jnp.where(seen[:, 0], 1, jnp.where(seen[:, 1], -1, 0)).astype(jnp.float32)


class NetworkValue(PyTreeNode, eq=False):  # Hashed by identity, so that `jax.jit(player)` works.
    """A flax network as a value function. Its output is a share of the largest result that the game has.

    Attributes:
        reads_mover: Whether the network always sees the mover's side, so that the other seat's value is the
            negative. Otherwise it sees the side of the seat that is asked about.
        is_symmetric: Whether the value is the mean over the position's symmetries, which errs less.
    """

    game: Game = struct.field(pytree_node=False)
    network: nn.Module = struct.field(pytree_node=False)
    params: Any
    variables: Any = None
    reads_mover: bool = struct.field(pytree_node=False, default=False)
    is_symmetric: bool = struct.field(pytree_node=False, default=False)

    def __call__(self, state: Any, seat: jax.Array) -> jax.Array:
        if self.is_symmetric:
            images = computed_once(self.game.symmetries(state)[0])
            return jax.vmap(self.replace(is_symmetric=False), (0, None))(images, seat).mean()
        inputs, sign = self.inputs(state, seat)
        inputs = jax.tree.map(lambda x: x[None], inputs) if self.takes_batches else inputs
        share = _values_in(apply_network(self.network, self.params, self.variables, inputs))
        return sign * share.reshape(()) * self.game.max_final_value

    def in_training(self, states: Any, seats: jax.Array, key: jax.Array) -> tuple[jax.Array, Any]:
        """float32[batch], the values as shares of the largest result; and the network's new variables."""
        if not self.takes_batches:
            return jax.vmap(self)(states, seats) / self.game.max_final_value, self.variables
        inputs, signs = computed_once(jax.vmap(self.inputs)(states, seats))
        outputs, variables = apply_in_training(self.network, self.params, self.variables, inputs, key)
        return signs * _values_in(outputs), variables

    def inputs(self, state: Any, seat: jax.Array) -> tuple[Any, jax.Array]:
        """What the network reads of one position, and the sign that makes its output the seat's value."""
        viewer = state.current_player if self.reads_mover else seat
        if hasattr(self.network, "observe"):
            seen = self.network.observe(self.game, state)
        elif reads_observations(self.network):
            seen = jnp.float32(self.game.observe(state, viewer))
        else:
            seen = board_vector(self.game, state, viewer)
        return seen, jnp.where(viewer == seat, jnp.float32(1), -1)

    @property
    def takes_batches(self) -> bool:
        return reads_observations(self.network) or has_training_mode(self.network)


def _values_in(outputs: Any) -> jax.Array:
    """A network may give logits too, before its values."""
    return (outputs[-1] if isinstance(outputs, tuple) else outputs).ravel()


class Searched(NamedTuple):
    """The mover's values, without noise, of the best action and of the one played; and the steps taken."""

    best: jax.Array
    played: jax.Array
    steps: jax.Array


class MinMaxPolicy(PyTreeNode):
    """Min-max search of one or two plies over a value function. It is fast on large batches of games.

    Attributes:
        game: A game of two seats, with nothing hidden and no chance.
        value: `value(state, seat) -> float[]`, the value of an unfinished position for a seat. A finished
            one has its `game.final_value`.
        noise: The standard deviation of the Gaussian noise on each leaf's value.
        plies: 2 for the value after the best next move, or 1 for the value right after the action.
        trained_seat: The one seat that it has learnt, if any, where matches and grades then measure it.
    """

    game: Game = struct.field(pytree_node=False)
    value: Value
    noise: chex.Numeric = 0.0
    plies: int = struct.field(pytree_node=False, default=2)
    trained_seat: int | None = struct.field(pytree_node=False, default=None)

    def __post_init__(self) -> None:
        hold_as_pytree(self, "value")

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        """Chooses the action of the highest min-max value.

        Args:
            state: The state of one game. `jax.vmap` batches it.
            key: A random key, for the noise and for ties.

        Returns:
            int32[], the action.
        """
        return self.move(state, key)[0]

    def action_values(self, state: Any) -> jax.Array:
        """Computes each action's min-max value, without noise.

        Args:
            state: The state of one game.

        Returns:
            float32[num_actions], for the mover. It is −∞ for an illegal action, and in a finished game.
        """
        return self._look_ahead(state, jax.random.key(0), every_action=True)[0].noiseless

    def move(self, state: Any, key: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Chooses an action, and gives the position's value from the same search.

        Args:
            state: The state of one game. `jax.vmap` batches it.
            key: A random key, for the noise and for ties.

        Returns:
            int32[], the action; and float32[], the mover's min-max value without noise.
        """
        (noiseless, noisy), _ = self._look_ahead(state, key, every_action=False)
        return bits.sample_mask(best_actions(noisy, self.game.legal_action_mask(state)), key), noiseless.max()

    def _explore(
        self, state: Any, key: jax.Array, temperature: Any, is_random: jax.Array | None = None
    ) -> tuple[jax.Array, Searched]:
        """With a temperature, the action is drawn from a softmax of the values."""
        every_action = temperature is not None or is_random is not None
        (noiseless, noisy), steps = self._look_ahead(state, key, every_action, counts=True)
        mask = self.game.legal_action_mask(state)
        noisy = noisy if is_random is None else jnp.where(is_random, 0, noisy)
        weights = best_actions(noisy, mask)
        if temperature is None:
            action = bits.sample_mask(weights, key)
        else:
            shares = jnp.where(mask, jnp.exp((noisy - masked_max(noisy, mask)) / temperature), 0)
            action = bits.sample_weights(jnp.where(weights, 1, shares), bits.mix(bits.random_word(key)))
        return action, Searched(noiseless.max(), noiseless[action], steps)

    def _watch(self, state: Any, action: jax.Array) -> Searched:
        """The search of a position in which another player has chosen the action."""
        (values, _), steps = self._look_ahead(state, jax.random.key(0), every_action=True, counts=True)
        return Searched(values.max(), jnp.maximum(values[action], -self.game.max_final_value), steps)

    def _look_ahead(
        self, state: Any, key: jax.Array, every_action: bool, counts: bool = False
    ) -> tuple[ActionValues, Any]:
        require_searchable(self.game, "min-max")
        if self.plies not in (1, 2):
            raise unknown("number of plies", self.plies, ("1", "2"))
        plies, noise = int(self.plies), (self.noise, key)
        return look_ahead(self.game, self.value, state, plies, noise, every_action, counts=counts)


class PolicyPerSeat(PyTreeNode):
    """One player made of a policy for each seat."""

    game: Game = struct.field(pytree_node=False)
    policies: tuple[MinMaxPolicy, ...]

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        return self._from_mover(state, lambda policy: policy(state, key), jnp.int32(0))

    def action_values(self, state: Any) -> jax.Array:
        blank = jnp.full(self.game.num_actions, -jnp.inf, jnp.float32)
        return self._from_mover(state, lambda policy: policy.action_values(state), blank)

    def _from_mover(self, state: Any, ask: Any, answer: jax.Array) -> jax.Array:
        mover = jnp.where(state.terminated, -1, state.current_player)
        return ask_one(mover, [functools.partial(ask, policy) for policy in self.policies], answer)
