"""Supervised learning of a policy and a value: from scored positions, recorded games, or a teacher."""

import math
from pathlib import Path
from typing import Any

import chex
import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from flax import struct

from jaxgames._internal import control_flow
from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.core.learner import NEW_STEPS, Metrics, OptimizerState
from jaxgames.agents.core.registry import POLICY, register_learner
from jaxgames.agents.models.actor_critic import ActorCritic, NetworkPolicy
from jaxgames.agents.models.dense import Dense
from jaxgames.agents.models.modules import network_setting
from jaxgames.agents.rollouts.examples import (
    SPLIT_SEED,
    Examples,
    examples_of,
    mean_over_games,
    read_examples,
    taught,
)
from jaxgames.agents.rollouts.masking import best_actions
from jaxgames.agents.rollouts.self_play import random_image
from jaxgames.agents.runs.settings import (
    FILE,
    FLAG,
    PLAYER,
    ConfigKey,
    Run,
    built_setting,
    check_settings,
    count,
    number,
    optional,
    schedule_length,
    setting,
    step_size,
)
from jaxgames.agents.updates.optimizers import optimizer_setting, scheduled, unused_rates
from jaxgames.agents.updates.rules import value_loss
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError
from jaxgames.evaluation.position_sets import Positions
from jaxgames.policies import checked, hold_as_pytree
from jaxgames.records import Games

_MOST_HELD_OUT, _HELD_OUT_STEPS, _AS_RECORDED = 2**15, 2**14, 0.25


def _data(run: Run) -> Any:
    is_needed = run.trains and run.config.data is not None
    return read_examples(run.config.make_game(), Path(run.config.data)) if is_needed else None


def _check_data(data: Any) -> None:
    if not isinstance(data, Examples | None):
        raise InputError("data must be what jaxgames.positions or jaxgames.read_games returns")


def _unused(learner: "Imitation") -> dict[str, str]:
    unused = unused_rates(learner.optimizer)
    if learner.network is not None:
        unused |= dict.fromkeys(("units", "layers"), "network is set, whose sizes are its network_options")
    if learner.teacher is None:
        return unused | {"random_plies": "it learns from data"}
    return unused | {"held_out": "it is tested on further games of teacher"}


@register_learner(
    "imitation",
    run_defaults={"games": 100_000, "evaluations": 10, "evaluation_games": 1000},
    unused=_unused,
    exports=lambda state: {POLICY: state.replace(opt_state=None)},
    has_policy_network=True,
    measures=lambda learner, state: learner.accuracy(state),
)
class Imitation(PyTreeNode):
    """Fits a network's policy to the right moves, by cross-entropy, and its value to the results.

    It learns from `data` or from `teacher`. Forced moves are left out, of its accuracy too.

    Attributes:
        game: Any game.
    """

    _carries_memory_of = ("teacher",)

    game: Game = struct.field(pytree_node=False)
    data: Any = built_setting(
        "`Positions` with scores, in which each move of the best score is right, or `Games`.",
        _data,
        {
            "data": ConfigKey(
                None,
                "A [set of positions](imitation.md#data-sets) with scores, or a [file of games](records.md).",
                optional(FILE, "none"),
            )
        },
        check=_check_data,
        default=None,
    )
    teacher: Policy | None = setting(
        None, "In place of `data`: a player that plays every seat of new games.", optional(PLAYER, "none")
    )
    held_out: float = setting(
        0.1, "The share of `data`, in whole games, that only tests it.", number(0.001, 0.5), static=True
    )
    random_plies: int = setting(
        8,
        "Each game of `teacher` opens with up to this many random steps.",
        count(1000, least=0),
        static=True,
    )
    batch_size: int = setting(
        64,
        "An update draws as many positions as this many games of `typical_steps` have, and counts as that "
        "many of the run's `games`.",
        count(2**14),
        static=True,
    )
    minibatch_size: int = setting(512, "Positions in each gradient step.", count(2**20), static=True)
    learning_rate: chex.Numeric = setting(0.004, "The optimiser's learning rate.", step_size())
    decay_games: chex.Numeric | None = setting(
        None,
        "The learning rate falls linearly to 0 over this many games. With none it is constant.",
        schedule_length(or_none=True),
        in_config="all",
    )
    value_weight: chex.Numeric = setting(0.5, "The weight of the value's loss, ½(G − V)².", number())
    symmetries: bool = setting(
        True, "Whether it sees most positions in a random symmetry.", FLAG, static=True
    )
    units: int = setting(128, "Units in each hidden layer of the MLP.", count(2**14), static=True)
    layers: int = setting(2, "Hidden layers of the MLP.", count(64), static=True)
    network: nn.Module | None = network_setting(
        "A flax module such as `PPO` takes. None is an MLP of `units` and `layers`.",
        None,
        in_config="A [registered network](self_play.md#networks). By default it is `dense`, an MLP.",
    )
    optimizer: Any = optimizer_setting(
        "A function from a learning rate to an optax optimiser, such as `optax.adamw`, or an optimiser with "
        "its own rate. None is Adam.",
        in_config="An optimiser of optax, such as `adamw` or `sgd`. By default it is Adam.",
    )

    def __post_init__(self) -> None:
        hold_as_pytree(self, "teacher")
        if isinstance(self.data, Games | Positions):
            object.__setattr__(self, "data", examples_of(self.game, self.data))

    def init(self, key: jax.Array) -> OptimizerState:
        """Makes an untrained network.

        Args:
            key: A random key, for its parameters.

        Returns:
            The state, with the network's `params` and any other `variables`, `games` and `opt_state`.

        Raises:
            InputError: A setting is invalid, or the network does not suit the game.
        """
        check_settings(self)
        params, variables = self._actor.init(key)
        return OptimizerState(params, jnp.int32(0), self._optimizer(jnp.int32(0)).init(params), variables)

    def policy(self, state: OptimizerState) -> NetworkPolicy:
        """Makes the player of the network's likeliest action.

        Args:
            state: The learner's state.

        Returns:
            A policy with `action_probabilities(state)`. `policy.replace(temperature=1.0)` samples its moves.
        """
        return NetworkPolicy(self.game, self._actor, (state.params, state.variables), 0.0)

    def update(self, state: OptimizerState, key: jax.Array) -> tuple[OptimizerState, Metrics]:
        """Takes gradient steps on positions of `data`, or of `batch_size` new games of `teacher`.

        Args:
            state: The learner's state.
            key: A random key.

        Returns:
            The new state, and scalar metrics: the means of `policy_loss` and `value_loss`, and the
            `new_steps` that the teacher played.

        Raises:
            InputError: It has both `data` and `teacher`, or neither.
        """
        if (self.data is None) == (self.teacher is None):
            raise InputError("imitation needs either data or teacher, and not both; set the other to none")
        play_key, draw_key, fit_key = jax.random.split(key, 3)
        shape = -(-self.batch_size * self.game.typical_steps // self.minibatch_size), self.minibatch_size
        if self.data is None:
            examples, has_choice, steps = self._taught(play_key, self.batch_size)
            so_far = jnp.cumsum(has_choice, dtype=jnp.int32)
            order = jnp.searchsorted(so_far, jax.random.randint(draw_key, shape, 0, so_far[-1]), side="right")
        else:
            examples, steps = self.data, jnp.int32(0)
            order = jax.random.randint(draw_key, shape, self._first_to_learn, len(examples.games))

        def gradient_step(state: OptimizerState, inputs: tuple[jax.Array, jax.Array]) -> tuple[Any, Metrics]:
            batch = computed_once(jax.tree.map(lambda x: x[inputs[0]], examples))
            with_gradient = jax.grad(self._loss, has_aux=True)
            gradients, (variables, metrics) = with_gradient(state.params, state.variables, batch, inputs[1])
            updates, opt_state = self._optimizer(state.games).update(gradients, state.opt_state, state.params)
            params = optax.apply_updates(state.params, updates)
            return state.replace(params=params, opt_state=opt_state, variables=variables), metrics

        state, metrics = control_flow.scan(gradient_step, state, (order, jax.random.split(fit_key, shape[0])))
        metrics = jax.tree.map(jnp.mean, metrics) | {NEW_STEPS: steps}
        return state.replace(games=state.games + self.batch_size), metrics

    def accuracy(self, state: OptimizerState) -> Metrics:
        """Tests it on games that it has not learnt from. It works under `jit`.

        Args:
            state: The learner's state.

        Returns:
            `accuracy`, the share of their positions in which its likeliest move is right, and the ends of its
            95% interval over those games, `accuracy_low` and `accuracy_high`. Each is float32[].
        """
        if self.data is None:
            games = max(_HELD_OUT_STEPS // self.game.typical_steps, 32)
            examples, is_counted, _ = self._taught(jax.random.key(SPLIT_SEED), games)
        else:
            size = min(self._held_out_size, _MOST_HELD_OUT)
            examples = jax.tree.map(lambda x: x[:size], self.data)
            is_counted = jnp.arange(size, dtype=jnp.int32) < self._first_to_learn
        log_probs, _, masks = self._actor((state.params, state.variables), examples.states)
        chosen = jax.vmap(best_actions)(log_probs, masks)
        hits = (chosen & examples.is_right).sum(axis=1) / chosen.sum(axis=1)
        mean, low, high = mean_over_games(hits, is_counted, examples.games)
        return {"accuracy": mean, "accuracy_low": low, "accuracy_high": high}

    def _loss(self, params: Any, variables: Any, batch: Examples, key: jax.Array) -> tuple[jax.Array, Any]:
        states, is_right, (image_key, key) = batch.states, batch.is_right, jax.random.split(key)
        if self.symmetries:
            keys = jax.random.split(image_key, len(is_right))
            states, is_right = computed_once(jax.vmap(self._image)(states, is_right, keys))
        outputs, variables = self._actor.in_training((params, variables), states, key)
        log_probs = outputs.log_probs
        errors = value_loss(outputs.values, jnp.nan_to_num(batch.returns))
        metrics = {
            "policy_loss": -(
                jnp.where(is_right, log_probs, 0).sum(1) / jnp.maximum(is_right.sum(1), 1)
            ).mean(),
            "value_loss": jnp.where(jnp.isnan(batch.returns), 0, errors).mean(),
        }
        return metrics["policy_loss"] + self.value_weight * metrics["value_loss"], (variables, metrics)

    def _image(self, state: Any, is_right: jax.Array, key: jax.Array) -> tuple[Any, jax.Array]:
        """Records favour one way round, such as one of four equal first moves, so that one gets more."""
        image_key, keep_key = jax.random.split(key)
        image, action_map = random_image(self.game, state, image_key)
        turned = image, jnp.zeros_like(is_right).at[action_map].set(is_right)
        return select(jax.random.bernoulli(keep_key, _AS_RECORDED), (state, is_right), turned)

    def _taught(self, key: jax.Array, games: int) -> tuple[Examples, jax.Array, jax.Array]:
        assert self.teacher is not None
        return taught(self.game, checked(self.teacher, self.game), self.random_plies, key, games)

    @property
    def _held_out_size(self) -> int:
        return math.ceil(self.held_out * len(self.data.games))

    @property
    def _first_to_learn(self) -> jax.Array:
        """The first example of a game, so that none is split. The last game is always learnt from."""
        games = self.data.games
        return jnp.searchsorted(games, jnp.minimum(games[self._held_out_size - 1] + 1, games[-1]))

    def _optimizer(self, games: jax.Array) -> optax.GradientTransformation:
        return scheduled(self.optimizer, self.learning_rate, games, self.decay_games)

    @property
    def _actor(self) -> ActorCritic:
        default = Dense(self.game.num_actions, self.units, self.layers)
        return ActorCritic.of(self.game, default if self.network is None else self.network, False)
