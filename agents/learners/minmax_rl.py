"""MinMax reinforcement learning, and TD(0) beside it (Yoshioka, Ishii and Ito, 1999)."""

import functools
import logging
from typing import Any, Literal, cast

import chex
import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from flax import struct
from jax import lax

from jaxgames._internal import plugins
from jaxgames._internal.batching import ask_one, select
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.core.game_checks import require_searchable
from jaxgames.agents.core.learner import NEW_STEPS, Metrics, NetworkState, OptimizerState
from jaxgames.agents.core.registry import register_learner
from jaxgames.agents.models.applying import apply_in_training, init_network
from jaxgames.agents.models.modules import (
    NETWORK_OPTIONS,
    NETWORKS,
    make_network,
    network_keys,
    require_linen,
)
from jaxgames.agents.models.networks import MLP, NGNet
from jaxgames.agents.rollouts.self_play import Episodes, self_play
from jaxgames.agents.runs.settings import (
    NAME,
    SELF_PLAY,
    ConfigKey,
    Run,
    built_setting,
    check_settings,
    count,
    number,
    one_of,
    opponent_setting,
    optional,
    schedule_length,
    seat_setting,
    setting,
    step_size,
)
from jaxgames.agents.search.minmax import (
    MinMaxPolicy,
    NetworkValue,
    PolicyPerSeat,
    network_input,
    takes_batches,
    values_in,
)
from jaxgames.agents.updates.optimizers import optimizer_setting, scheduled, unused_rates
from jaxgames.agents.updates.rules import prediction_error
from jaxgames.agents.updates.schedules import linear_decay
from jaxgames.core import Game, Policy, action_code
from jaxgames.core.alpha_beta import leaf_value
from jaxgames.evaluation.matches import check_seat

_log = logging.getLogger(__name__)

ValueRule = Literal["mmrl", "td"]
Scheme = Literal["rl1", "rl2", "sl"]

_NETWORK_KEYS = {
    "network": ConfigKey(
        "ngnet",
        "A [registered network](own_learner.md#a-network): `ngnet` is a normalised Gaussian network, "
        "`mlp` has one hidden layer, and `resnet` is convolutional.",
        NAME,
    ),
    "network_options": NETWORK_OPTIONS,
    "units": ConfigKey(NGNet.units, "The number of Gaussians, or of hidden units.", count(10_000)),
    "width": ConfigKey(NGNet.width, "σ of the Gaussians of `ngnet`.", number(0.01, 100)),
}


def _network(run: Run) -> nn.Module:
    config = run.config
    network = plugins.look_up("network", NETWORKS, config.network)
    sizes = {"units": config.units, "width": config.width} if network in (NGNet, MLP) else {}
    return make_network(config.network, config.make_game(), config.network_options, **sizes)


def _network_keys(network: nn.Module) -> dict[str, Any]:
    return network_keys(network, *(("units", "width") if type(network) in (NGNet, MLP) else ()))


@functools.cache  # A run traces `init` several times.
def _warn_of_one_rate(network: str) -> None:
    _log.warning(
        "learning_rate has no effect, since %s has no parameter named weights; all its parameters learn at "
        "hidden_learning_rate, unless you set optimizer",
        network,
    )


def _unused(learner: Any) -> dict[str, str]:
    unused = unused_rates(learner.optimizer) | ({} if learner.scheme == "rl2" else SELF_PLAY)
    if not isinstance(learner.network, NGNet):
        unused["width"] = "its network has no Gaussians"
    if not isinstance(learner.network, NGNet | MLP):
        unused["units"] = "its network takes its sizes from network_options"
    return unused | ({} if learner.optimizer is None else {"hidden_learning_rate": "optimizer is set"})


@register_learner(
    "minmax_rl",
    run_defaults={"games": 50_000, "evaluation_games": 100},
    size_key="units",
    unused=_unused,
    shards=True,
)
class MinMaxRL(PyTreeNode):
    """MinMax reinforcement learning, or TD(0), of a value network.

    Attributes:
        game: A game of two seats, with nothing hidden and no chance.
    """

    game: Game = struct.field(pytree_node=False)
    network: nn.Module = built_setting(
        "A flax module from a board, float32[squares], to a scalar, such as `NGNet` or `MLP`. One whose "
        "`__call__` takes `train` gets a batch of boards. One with a field `num_actions`, such as `ResNet`, "
        "gets a batch of observations, and only its values are used.",
        _network,
        _NETWORK_KEYS,
        static=True,
        check=require_linen,
        saved=_network_keys,
        default_factory=NGNet,
    )
    scheme: Scheme = setting(
        "sl",
        "`sl` trains one network that plays both sides, `rl1` two against each other, and `rl2` one against "
        "`opponent`, in `seat`.",
        one_of(Scheme),
        static=True,
    )
    opponent: Policy | None = opponent_setting("The other side's policy under `rl2`. None is random play.")
    seat: int | None = seat_setting("The learner's seat under `rl2`. With None it changes after each batch.")
    update_rule: ValueRule = setting(
        "mmrl",
        "The target of `mmrl` is the min-max value. That of `td` is the value at its next turn.",
        one_of(ValueRule),
        static=True,
    )
    learning_rate: chex.Numeric = setting(
        1.0,
        "The learning rate of the output layer: the parameter named `weights`. An MLP needs about 0.01.",
        step_size(),
    )
    hidden_learning_rate: chex.Numeric = setting(
        10.0, "The learning rate of the centres or the hidden layer. An MLP needs about 1.", number()
    )
    decay_games: chex.Numeric | None = setting(
        None,
        "Both learning rates fall linearly to 0 over this many games. In Python, None keeps them constant.",
        schedule_length(or_none=False),
        in_config="all",
    )
    noise: chex.Numeric = setting(
        0.04,
        "Exploration: the standard deviation of the noise on each leaf's value in training, as a share of "
        "the game's `max_final_value`.",
        number(),
    )
    batch_size: int = setting(
        10,
        "Games played in parallel in each update. Their gradients are averaged.",
        count(2**14),
        static=True,
    )
    plies: int | None = setting(
        None,
        "The search depth of the trained player. By default it is the depth of training.",
        optional(one_of(Literal[1, 2])),
        static=True,
    )
    optimizer: Any = optimizer_setting(
        "A function from a learning rate to an optax optimiser, such as `optax.adam`, or an optimiser with "
        "its own rate. It trains every parameter, at `learning_rate`. None is plain SGD at the two rates.",
        in_config="An optimiser of optax, such as `adam`, for every parameter. "
        "Lower `learning_rate` to suit it. By default it is plain SGD at the two rates.",
    )
    search_plies: int = setting(2, "The search depth of training.", one_of(Literal[1, 2]), static=True)

    def init(self, key: jax.Array) -> NetworkState:
        """Makes the untrained networks.

        Args:
            key: A random key, for their parameters.

        Returns:
            The state, with the `games` played and `params`. Each parameter has a first axis of networks:
            one for each seat under `rl1`, and otherwise one. With an `optimizer`, or a network that has
            other variables, it also has `opt_state` and `variables`.

        Raises:
            InputError: A setting is invalid, or does not suit the game.
        """
        require_searchable(self.game, "minmax_rl")
        check_settings(self)
        check_seat(self.game, self.seat)
        inputs = jnp.zeros_like(network_input(self.game, self.network, self.game.init(key), jnp.int32(0)))
        inputs = inputs[None] if takes_batches(self.network) else inputs
        keys = jax.random.split(key, self._num_networks)
        params, variables = jax.vmap(lambda key: init_network(self.network, key, inputs))(keys)
        if "weights" not in params and self.optimizer is None:
            _warn_of_one_rate(type(self.network).__name__)
        if self.optimizer is None and variables is None:
            return NetworkState(params, jnp.int32(0))
        opt_state = None if self.optimizer is None else self._optimiser(jnp.int32(0)).init(params)
        return OptimizerState(params, jnp.int32(0), opt_state, variables)

    def policy(self, state: NetworkState) -> MinMaxPolicy | PolicyPerSeat:
        """Makes the player that searches `plies` ahead over the network, without noise.

        Args:
            state: The learner's state.

        Returns:
            A `MinMaxPolicy` or, under `rl1`, a policy whose `policies` holds one for each seat.
        """
        plies = self.search_plies if self.plies is None else self.plies
        values = [self._value(state, seat) for seat in range(self._num_networks)]
        seat = self.seat if self.scheme == "rl2" else None
        players = tuple(MinMaxPolicy(self.game, value, 0.0, plies, seat) for value in values)
        return PolicyPerSeat(self.game, players) if len(players) > 1 else players[0]

    def update(self, state: NetworkState, key: jax.Array) -> tuple[NetworkState, Metrics]:
        """Plays `batch_size` games with the networks fixed, and then takes one gradient step.

        Args:
            state: The learner's state.
            key: A random key.

        Returns:
            The new state, and two metrics, each float32[] and a mean over the games: `prediction_error`,
            which is ½ Σ (V* − V)², and `training_return`, which is 1 for a win in the learner's seat.
            The int32 `new_steps` counts the plies, and the steps of its searches.
        """
        own_seat = state.games // self.batch_size % 2 if self.seat is None else jnp.int32(self.seat)
        is_learning = (jnp.arange(2) == own_seat) | (self.scheme != "rl2")
        episodes = self._play(state, is_learning, key)

        def error(params: Any) -> tuple[jax.Array, Any]:
            trained, errors = state.replace(params=params), []
            for seat in range(2):
                error, moved = self._error(trained, episodes, seat, jax.random.fold_in(key, seat))
                trained = select(is_learning[seat], moved, trained)
                errors.append(error)
            return jnp.where(is_learning, jnp.stack(errors), 0).sum() / self.batch_size, trained

        (loss, state), gradients = jax.value_and_grad(error, has_aux=True)(state.params)
        optimiser, learnt = self._optimiser(state.games), {}
        if self.optimizer is None:
            updates, _ = optimiser.update(gradients, optimiser.init(state.params))
        else:
            updates, learnt["opt_state"] = optimiser.update(
                gradients, cast(Any, state).opt_state, state.params
            )
        state = state.replace(params=optax.apply_updates(state.params, updates), **learnt)
        results = jax.vmap(self.game.final_value, (0, None))(episodes.final_states, own_seat)
        metrics = {"training_return": jnp.sign(results).mean(), "prediction_error": loss}
        metrics[NEW_STEPS] = episodes.steps(episodes.extras[1])
        return state.replace(games=state.games + self.batch_size), metrics

    def _play(self, state: NetworkState, is_learning: jax.Array, key: jax.Array) -> Episodes:
        """The extras are the mover's min-max value, without noise, and the steps that it searched."""
        game, noise = self.game, self.noise * self.game.max_final_value
        opponent = game.random_action if self.opponent is None else self.opponent
        zeros = jnp.zeros(self.batch_size, jnp.int32)
        blank = zeros, jnp.float32(zeros), zeros

        def opponents_move(state: Any, key: jax.Array) -> tuple[jax.Array, ...]:
            return action_code(opponent(state, key)).astype(jnp.int32), jnp.float32(0), jnp.int32(0)

        def as_seat(seat: Any, states: Any, keys: jax.Array) -> tuple[jax.Array, ...]:
            player = MinMaxPolicy(game, self._value(state, seat), noise, self.search_plies)
            if self.scheme != "rl2":
                return jax.vmap(player._counted_move)(states, keys)
            movers = [
                functools.partial(jax.vmap(move), states, keys)
                for move in (opponents_move, player._counted_move)
            ]
            return ask_one(is_learning[seat].astype(jnp.int32), movers, blank)

        def act(ply: jax.Array, states: Any, key: jax.Array) -> tuple[jax.Array, Any]:
            keys = jax.random.split(key, self.batch_size)
            if game._seats_alternate or self.scheme == "sl":  # Then one player suits every game of the batch.
                moves = as_seat(ply % 2, states, keys)
            else:
                moves = select(states.current_player == 0, as_seat(0, states, keys), as_seat(1, states, keys))
            return moves[0], moves[1:]

        init_key, play_key = jax.random.split(key)
        start = jax.vmap(game.init)(jax.random.split(init_key, self.batch_size))
        return self_play(game, act, start, blank[1:], play_key)

    def _error(self, state: Any, episodes: Episodes, seat: int, key: jax.Array) -> tuple[jax.Array, Any]:
        """Summed over the seat's turns and the final position, in every game; and the new state."""
        states, searched = self._turns_of(episodes, seat)
        value, scale = self._value(state, seat), self.game.max_final_value

        def at_each_turn(function: Any) -> jax.Array:
            return jax.vmap(jax.vmap(lambda state: function(state, jnp.int32(seat))))(states)

        if self.update_rule == "mmrl":
            targets = jnp.where(states.terminated, at_each_turn(self.game.final_value), searched)
        else:
            reached = at_each_turn(lambda state, seat: leaf_value(self.game, value, state, seat))
            targets = jnp.concatenate([reached[1:], reached[-1:]])
        counted = jnp.pad(~states.terminated[:-1], ((1, 0), (0, 0)), constant_values=True)
        if not takes_batches(self.network):
            return prediction_error(at_each_turn(value) / scale, targets / scale, counted), state

        # Real positions take the place of the padding, which would otherwise fill BatchNorm's statistics.
        places = jnp.arange(counted.size, dtype=jnp.int32)
        real, count = jnp.argsort(~counted.ravel()), counted.sum(dtype=jnp.int32)
        inputs = lax.collapse(at_each_turn(functools.partial(network_input, self.game, self.network)), 0, 2)
        rows, own = real[places % count], seat if self._num_networks > 1 else 0
        outputs, variables = apply_in_training(self.network, value.params, value.variables, inputs[rows], key)
        if variables is not None:
            state = state.replace(
                variables=jax.tree.map(lambda x, new: x.at[own].set(new), state.variables, variables)
            )
        return prediction_error(values_in(outputs), targets.ravel()[rows] / scale, places < count), state

    def _turns_of(self, episodes: Episodes, seat: int) -> tuple[Any, jax.Array]:
        """The states and the searched values at the seat's turns, [turns, batch], and then at the end."""
        recorded = episodes.states, episodes.extras[0]
        if self.game._seats_alternate:
            return jax.tree.map(lambda rows: rows[seat::2], recorded)
        is_kept, last = (
            (episodes.states.current_player == seat) | episodes.states.terminated,
            len(recorded[1]) - 1,
        )
        plies = jnp.sort(jnp.where(is_kept, jnp.arange(last + 1, dtype=jnp.int32)[:, None], last), axis=0)
        return jax.tree.map(lambda rows: rows[plies, jnp.arange(self.batch_size)[None]], recorded)

    def _optimiser(self, games: jax.Array) -> optax.GradientTransformation:
        if self.optimizer is not None:
            return scheduled(self.optimizer, self.learning_rate, games, self.decay_games)
        rates = {"output": self.learning_rate, "hidden": self.hidden_learning_rate}
        return optax.partition(
            {layer: optax.sgd(linear_decay(rate, games, self.decay_games)) for layer, rate in rates.items()},
            lambda params: {name: "output" if name == "weights" else "hidden" for name in params},
        )

    def _value(self, state: NetworkState, seat: int | jax.Array) -> NetworkValue:
        weights = state.params, getattr(state, "variables", None)
        own = jax.tree.map(lambda leaf: leaf[seat if self._num_networks > 1 else 0], weights)
        return NetworkValue(self.game, self.network, *own)

    @property
    def _num_networks(self) -> int:
        return 2 if self.scheme == "rl1" else 1
