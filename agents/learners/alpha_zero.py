"""A small AlphaZero (Silver and others, 2018), with the Gumbel search of mctx."""

import dataclasses
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from flax import struct
from jax import lax

from jaxgames._internal import control_flow
from jaxgames._internal.nodes import PyTreeNode
from jaxgames._internal.sharding import sharded
from jaxgames.agents.core.game_checks import require_searchable
from jaxgames.agents.core.learner import NEW_STEPS, Metrics, OptimizerState
from jaxgames.agents.core.registry import register_learner
from jaxgames.agents.models.actor_critic import ActorCritic, NetworkPolicy
from jaxgames.agents.models.applying import apply_in_training, apply_network, init_network
from jaxgames.agents.models.modules import network_setting
from jaxgames.agents.rollouts.replay import gradient_step
from jaxgames.agents.rollouts.self_play import new_games, self_play
from jaxgames.agents.runs.settings import (
    SELF_PLAY,
    check_settings,
    count,
    schedule_length,
    setting,
    step_size,
)
from jaxgames.agents.search.mcts import MctsPolicy
from jaxgames.agents.updates.optimizers import optimizer_setting, scheduled, unused_rates
from jaxgames.core import Game
from jaxgames.errors import InputError

_SIZE = count(2**14)
_POSITIONS_PER_GAME = 4


class _Network(nn.Module):
    units: int
    actions: int

    @nn.compact
    def __call__(self, observations: jax.Array) -> tuple[jax.Array, jax.Array]:
        hidden = observations.reshape(len(observations), -1)
        for _ in range(2):
            hidden = nn.relu(nn.Dense(self.units)(hidden))
        outputs = nn.Dense(self.actions + 1, kernel_init=nn.initializers.zeros)(hidden)
        return outputs[:, :-1], jnp.tanh(outputs[:, -1])


@dataclasses.dataclass(frozen=True)
class _Evaluate:
    game: Game
    network: nn.Module
    has_variables: bool
    """Then the first argument is the pair of the parameters and the other variables."""

    def __call__(self, weights: Any, state: Any) -> Any:
        params, variables = weights if self.has_variables else (weights, None)
        inputs = jax.tree.map(lambda x: x[None], ActorCritic(self.game, self.network).inputs(state))
        logits, values = apply_network(self.network, params, variables, inputs)
        return logits[0], values.reshape(())

    def network_policy(self, weights: Any) -> NetworkPolicy:
        actor = ActorCritic(self.game, self.network)
        return NetworkPolicy(self.game, actor, weights if self.has_variables else (weights, None), 1.0)


def _unused(learner: Any) -> dict[str, str]:
    units = (
        {} if learner.network is None else {"units": "network is set, whose sizes are its network_options"}
    )
    return SELF_PLAY | unused_rates(learner.optimizer) | units


class _Examples(NamedTuple):
    states: Any
    policies: jax.Array
    """The policy targets: the network's prior, improved by the search."""
    results: jax.Array
    """The value targets: the game's result for the mover."""


@register_learner(
    "alpha_zero",
    run_defaults={"games": 20_000, "evaluations": 10, "evaluation_games": 200},
    size_key="units",
    unused=_unused,
    shards=True,
    has_policy_network=True,
)
class AlphaZero(PyTreeNode):
    """Gumbel AlphaZero: self-play with tree search, and a network fitted to its policy and the results.

    Attributes:
        game: A game of two seats, with nothing hidden and no chance.
    """

    game: Game = struct.field(pytree_node=False)
    units: int = setting(128, "Units in each of the MLP's two hidden layers.", _SIZE, static=True)
    simulations: int = setting(
        16, "Search simulations per move, in training and in play.", _SIZE, static=True
    )
    learning_rate: chex.Numeric = setting(0.003, "The optimiser's learning rate.", step_size())
    decay_games: chex.Numeric | None = setting(
        None,
        "The learning rate falls linearly to 0 over this many games. With none it is constant.",
        schedule_length(or_none=True),
        in_config="all",
    )
    batch_size: int = setting(64, "Games played in parallel in each update.", _SIZE, static=True)
    steps: int = setting(
        8,
        f"Gradient steps after each batch of games. A minibatch has {_POSITIONS_PER_GAME} × `batch_size` "
        "positions, each in a random symmetry.",
        _SIZE,
        static=True,
    )
    random_plies: int = setting(
        16,
        "Each training game opens with up to this many random plies, which are not learnt from.",
        count(1000, least=0),
        static=True,
    )
    network: nn.Module | None = network_setting(
        "A flax module from observations, float32[batch, ...], to logits, [batch, num_actions], and the "
        "mover's values, [batch] from −1 to 1, such as `ResNet`. None is an MLP of `units`.",
        None,
        in_config="A [registered network](own_learner.md#a-network), such as `resnet`. "
        "By default it is `dense`, an MLP.",
    )
    optimizer: Any = optimizer_setting(
        "A function from a learning rate to an optax optimiser, such as `optax.adamw`, or an optimiser with "
        "its own rate. None is Adam.",
        in_config="An optimiser of optax, such as `adamw` or `sgd`. By default it is Adam.",
    )

    def init(self, key: jax.Array) -> OptimizerState:
        """Makes an untrained network.

        Args:
            key: A random key, for its parameters.

        Returns:
            The state, with the network's `params`, the `games` played, the optimiser's `opt_state`, and any
            other `variables` of the network.

        Raises:
            InputError: A setting is invalid, or does not suit the game.
        """
        require_searchable(self.game, "alpha_zero")
        check_settings(self)
        blank = self._inputs(jax.vmap(self.game.init)(key[None]))
        params, variables = init_network(self._network, key, blank)
        outputs = jax.eval_shape(lambda: apply_network(self._network, params, variables, blank))
        if [x.size for x in jax.tree.leaves(outputs)] != [self.game.num_actions, 1]:
            raise InputError(
                f"alpha_zero needs a network that returns {self.game.num_actions} logits and a value"
            )
        return OptimizerState(params, jnp.int32(0), self._optimizer(jnp.int32(0)).init(params), variables)

    def policy(self, state: OptimizerState) -> MctsPolicy:
        """Makes the player that searches with the network, without Gumbel noise.

        Args:
            state: The learner's state.

        Returns:
            A policy. `policy.replace(simulations=0)` plays the network's prior, with no search.
        """
        evaluate = _Evaluate(self.game, self._network, state.variables is not None)
        weights = (state.params, state.variables) if evaluate.has_variables else state.params
        return MctsPolicy(self.game, evaluate, weights, self.simulations)

    def update(self, state: OptimizerState, key: jax.Array) -> tuple[OptimizerState, Metrics]:
        """Plays `batch_size` games of self-play, and then takes `steps` gradient steps on their positions.

        Args:
            state: The learner's state.
            key: A random key.

        Returns:
            The new state, and the metric `prediction_error`: float32[], the mean loss of the steps.
            The int32 `new_steps` counts the plies and the simulations, each of which is a step of the game.
        """
        play_key, sample_key = jax.random.split(key)
        examples = self._play(self.policy(state), play_key)
        live_so_far = jnp.cumsum(~examples.states.terminated, dtype=jnp.int32)

        def learn(state: OptimizerState, key: jax.Array) -> tuple[OptimizerState, jax.Array]:
            index_key, symmetry_key = jax.random.split(key)
            shape = (_POSITIONS_PER_GAME * self.batch_size,)
            nth_live = jax.random.randint(index_key, shape, 0, live_so_far[-1])
            indices = jnp.searchsorted(live_so_far, nth_live, side="right")
            minibatch = sharded(jax.tree.map(lambda leaf: leaf[indices], examples))
            images = len(jax.eval_shape(self.game.symmetries, jax.eval_shape(self.game.init, key))[1])
            minibatch = jax.vmap(self._image)(minibatch, jax.random.randint(symmetry_key, shape, 0, images))
            return gradient_step(state, self._loss, self._optimizer(state.games), minibatch, key)

        state, losses = control_flow.scan(learn, state, jax.random.split(sample_key, self.steps))
        metrics = {"prediction_error": losses.mean(), NEW_STEPS: live_so_far[-1] * (1 + self.simulations)}
        return state.replace(games=state.games + self.batch_size), metrics

    def _image(self, example: _Examples, symmetry: jax.Array) -> _Examples:
        state, action_map = jax.tree.map(lambda x: x[symmetry], self.game.symmetries(example.states))
        return _Examples(
            state, jnp.zeros_like(example.policies).at[action_map].set(example.policies), example.results
        )

    def _loss(self, params: Any, variables: Any, batch: _Examples, key: jax.Array) -> tuple[jax.Array, Any]:
        """The mean of (z − v)² − π · log p, and the network's new variables."""
        inputs = self._inputs(batch.states)
        (logits, values), variables = apply_in_training(self._network, params, variables, inputs, key)
        masks = jax.vmap(self.game.legal_action_mask)(batch.states)
        log_probs = jnp.where(masks, jax.nn.log_softmax(logits, where=masks), 0)
        return (
            (batch.results - values.ravel()) ** 2 - (batch.policies * log_probs).sum(axis=1)
        ).mean(), variables

    def _inputs(self, states: Any) -> Any:
        return jax.vmap(ActorCritic(self.game, self._network).inputs)(states)

    def _play(self, player: MctsPolicy, key: jax.Array) -> _Examples:
        """Every ply of every game along one axis, with final positions as padding."""
        opening_key, key = jax.random.split(key)

        def act(ply: jax.Array, states: Any, key: jax.Array) -> tuple[jax.Array, jax.Array]:
            output = player.search(states, key, gumbel_scale=1.0)
            return output.action, output.action_weights

        start = new_games(self.game, self.random_plies, opening_key, self.batch_size)
        blank = jnp.zeros((self.batch_size, self.game.num_actions), jnp.float32)
        episodes = self_play(self.game, act, start, blank, key)
        states, policies, final = episodes.states, episodes.extras, episodes.final_states
        results = jax.vmap(jax.vmap(self.game.final_value), (None, 0))(final, states.current_player)
        return jax.tree.map(lambda x: lax.collapse(x, 0, 2), _Examples(states, policies, jnp.sign(results)))

    def _optimizer(self, games: jax.Array) -> optax.GradientTransformation:
        chosen = optax.adam if self.optimizer is None else self.optimizer
        return scheduled(chosen, self.learning_rate, games, self.decay_games)

    @property
    def _network(self) -> nn.Module:
        return _Network(self.units, self.game.num_actions) if self.network is None else self.network
