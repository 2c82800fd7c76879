"""What PPO and KLENT share: a rollout from `collect`, and then epochs of minibatches on it."""

import functools
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import chex
import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from flax import struct
from jax import lax

from jaxgames._internal import control_flow
from jaxgames._internal.batching import computed_once
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.core.game_checks import require_game
from jaxgames.agents.core.learner import BILLION, Metrics, NetworkState, OptimizerState
from jaxgames.agents.core.registry import POLICY
from jaxgames.agents.models.actor_critic import (
    ActorCritic,
    NetworkPolicy,
    Outputs,
    QNetworkPolicy,
    RecurrentPolicy,
    Weights,
)
from jaxgames.agents.models.central_critic import CentralCritic
from jaxgames.agents.models.dense import Dense
from jaxgames.agents.models.modules import network_setting
from jaxgames.agents.rollouts.collector import MAX_STEPS, collect, lambda_returns
from jaxgames.agents.rollouts.masking import sample_actions, taken
from jaxgames.agents.rollouts.minibatches import Minibatches, Sequences
from jaxgames.agents.rollouts.opponents import Matchups, Memory, refreshed, with_draws
from jaxgames.agents.rollouts.self_play import new_games, random_image
from jaxgames.agents.runs.settings import (
    FLAG,
    FRACTION,
    PLAYERS,
    SELF_PLAY,
    Values,
    check_settings,
    choose_automatic,
    count,
    number,
    opponent_setting,
    optional,
    random_plies_setting,
    schedule_length,
    seat_setting,
    setting,
    step_size,
)
from jaxgames.agents.updates.optimizers import optimizer_setting, scheduled, unused_rates
from jaxgames.core import Game, Policy, check_seat
from jaxgames.errors import InputError
from jaxgames.memory import has_memory, memory_of
from jaxgames.policies import checked, checked_weights, hold_as_pytree

_FOR_TRAINING = "opt_state", "environments", "totals", "pool", "reference", "critic", "memory"
_MOST_SAMPLES = 2**28


class Totals(NamedTuple):
    """int32 scalars. A long run takes more steps than one can hold."""

    steps: jax.Array
    billions_of_steps: jax.Array
    finished_games: jax.Array


class OnPolicyState(OptimizerState):
    """The state of `PPO` and `KLENT`.

    Attributes:
        params: The network's parameters.
        games: int32[], the updates so far times `batch_size`. Use it for a schedule.
        opt_state: The optimiser's state.
        variables: The network's other collections, such as `batch_stats`, or None.
        environments: [batch_size], the states at which the last rollout was cut.
        totals: The exact steps and finished games.
        pool: The snapshots' weights, along a first axis, or None.
        reference: The weights that PPO's magnet pulls towards, or None.
        critic: The parameters of PPO's centralised critic, or None.
        memory: What each environment carries through its game: the network's memory of each seat, the
            opponents', and each seat's draw from `opponents`. Each may be None.
    """

    environments: Any = None
    totals: Any = None
    pool: Any = None
    reference: Any = None
    critic: Any = None
    memory: Any = Memory()


class Samples(NamedTuple):
    """A minibatch of the learner's own steps, as `loss` gets it.

    Attributes:
        states: [batch], the game's states. With `symmetries`, they and the actions are as it saw them.
        actions: int32[batch], those that it played.
        log_probs: Under the policy that acted. For PPO it is float32[batch], of the action played. For KLENT
            it is float32[batch, num_actions], of π′.
        returns: float32[batch], the mover's λ-returns.
        advantages: float32[batch], the returns less the values at the time. They are not standardised.
        memory: [batch, ...], the mover's memory before the step, if the network has one.
    """

    states: Any
    actions: jax.Array
    log_probs: jax.Array
    returns: Any = None
    advantages: Any = None
    memory: Any = None


def _unused(learner: "OnPolicyLearner") -> dict[str, str]:
    unused = unused_rates(learner.optimizer)
    if learner.network is not None:
        unused |= dict.fromkeys(("units", "layers"), "network is set, whose sizes are its network_options")
    if learner.game.num_players == 1:
        unused |= dict.fromkeys(("opponent_share", "pool_share"), f"{learner.game.name} has one seat")
    if not learner.pool_share:
        unused |= dict.fromkeys(("pool_size", "pool_interval"), "pool_share is 0")
    if learner.opponents:
        unused |= {"opponent": "it trains against opponents"}
    else:
        unused |= {"opponent_weights": "opponents is not set"}
    if not learner.opponent_share:
        unused |= {"opponent": "opponent_share is 0"} | (
            {} if learner.pool_share else {"seat": SELF_PLAY["seat"]}
        )
    if learner.symmetries and type(learner.game).symmetries is Game.symmetries:
        unused |= {"symmetries": f"{learner.game.name} has none"}
    return unused


REGISTRATION: dict[str, Any] = {
    "run_defaults": {"games": 50_000, "evaluations": 10, "evaluation_games": 1000},
    "size_key": "rollout_steps",
    "unused": _unused,
    "exports": lambda state: {POLICY: state.replace(**dict.fromkeys(_FOR_TRAINING))},
    "shards": True,
    "has_policy_network": True,
}


class OnPolicyLearner(PyTreeNode):
    """A subclass gives the policy that acts, and the loss."""

    _values_actions: ClassVar[bool]
    _carries_memory_of = ("opponent", "opponents")

    game: Game = struct.field(pytree_node=False)
    batch_size: int = setting(256, "Environments that play in parallel.", count(2**20), static=True)
    rollout_steps: int | None = setting(
        None,
        "Steps of each environment in an update. By default it is the game's `typical_steps`. An update "
        "counts as `batch_size` of the run's `games`, however many it finishes.",
        optional(count(MAX_STEPS)),
        static=True,
    )
    epochs: int = setting(1, "Passes over each rollout.", count(1000), static=True)
    minibatch_size: int = setting(512, "Steps of a rollout in each gradient step.", count(2**24), static=True)
    learning_rate: chex.Numeric = setting(0.002, "The optimiser's learning rate.", step_size())
    decay_games: chex.Numeric | None = setting(
        None,
        "The learning rate falls linearly to 0 over this many games. With none it is constant.",
        schedule_length(or_none=True),
        in_config="all",
    )
    max_gradient_norm: chex.Numeric = setting(1.0, "A longer gradient is scaled to this norm.", step_size())
    discount: chex.Numeric = setting(1.0, "γ, from one of a seat's turns to its next.", FRACTION)
    trace_decay: chex.Numeric = setting(0.8, "λ, of the λ-returns.", FRACTION)
    shaping: chex.Numeric | None = setting(
        None,
        "Each step also pays a seat this times its gain in `points_so_far`, less the mean gain of all seats. "
        "Test matches use the true reward.",
        optional(number()),
    )
    random_plies: int = random_plies_setting(0)
    symmetries: bool = setting(False, "Whether it sees each state in a random symmetry.", FLAG, static=True)
    opponent_share: float = setting(
        0.0,
        "The share of the environments in which it plays against `opponent`, or `opponents`.",
        FRACTION,
        static=True,
    )
    pool_share: float = setting(
        0.0,
        "The share in which it plays against its own snapshots. The other environments are self-play.",
        FRACTION,
        static=True,
    )
    pool_size: int = setting(4, "The snapshots that are kept.", count(256), static=True)
    pool_interval: int = setting(10, "Updates from one snapshot to the next.", count(10**9), static=True)
    temperature: chex.Numeric | None = setting(
        None,
        "The trained player samples its policy at this temperature, and at 0 plays its likeliest action. By "
        "default it is 1 in a game of several seats with chance or hidden cards, and otherwise 0.",
        optional(number()),
    )
    units: int = setting(128, "Units in each hidden layer of the MLP.", count(2**14), static=True)
    layers: int = setting(2, "Hidden layers of the MLP.", count(64), static=True)
    network: nn.Module | None = network_setting(
        "A flax module from observations, float32[batch, ...], to logits, [batch, num_actions], and the "
        "mover's values, [batch], such as `ResNet`. None is an MLP of `units` and `layers`.",
        None,
        in_config="A [registered network](self_play.md#networks), such as `resnet` or `suits`. "
        "By default it is `dense`, an MLP of `units` and `layers`.",
    )
    optimizer: Any = optimizer_setting(
        "A function from a learning rate to an optax optimiser, such as `optax.adamw`, or an optimiser with "
        "its own rate. None is Adam.",
        in_config="An optimiser of optax, such as `adamw` or `sgd`. By default it is Adam.",
    )
    opponent: Policy | None = opponent_setting("The player of `opponent_share`. None is random play.")
    opponents: Sequence[Policy] | None = setting(
        None,
        "A population to train against, in place of `opponent`. Each other seat draws one for each game.",
        optional(PLAYERS),
    )
    opponent_weights: Any = setting(
        None,
        "A weight for each of `opponents`, in proportion to which it is drawn. By default they are equal.",
        optional(Values(Any, key_type=list[float], key_text="a list of numbers")),
    )
    seat: int | None = seat_setting(
        "Its seat, and so its team, against `opponent` and snapshots. With None, it takes each in turn."
    )

    def __post_init__(self) -> None:
        hold_as_pytree(self, "opponent")
        hold_as_pytree(self, "opponents")
        choose_automatic(self, lambda: self._automatic(self._must_mix and self.opponent_share != 1))

    def init(self, key: jax.Array) -> OnPolicyState:
        """Makes an untrained network, and deals the first games.

        Args:
            key: A random key.

        Returns:
            The state, with the network's `params` and any other `variables`, the optimiser's `opt_state`,
            the `environments` in progress, and `games`, which is the updates so far times `batch_size`.

        Raises:
            InputError: A setting is invalid, or the network does not suit the game.
        """
        self._check()
        network_key, games_key = jax.random.split(key)
        params, variables = weights = self._actor.init(network_key)
        pool = jax.tree.map(lambda x: lax.broadcast(x, (self.pool_size,)), weights)
        critic = self._critic.init(jax.random.fold_in(network_key, 1)) if self._critic else None
        return OnPolicyState(
            params,
            jnp.int32(0),
            self._optimizer(jnp.int32(0)).init((params, critic) if self._critic else params),
            variables,
            environments=new_games(self.game, self.random_plies, games_key, self.batch_size),
            totals=Totals(*(jnp.int32(0) for _ in Totals._fields)),
            pool=pool if self._matchups.per_snapshot else None,
            reference=self._first_reference(weights),
            critic=critic,
            memory=jax.tree.map(lambda x: lax.broadcast(x, (self.batch_size,)), self._first_memory()),
        )

    def policy(self, state: NetworkState) -> NetworkPolicy:
        """Makes the player of the network's policy, with no search.

        Args:
            state: The learner's state.

        Returns:
            A policy with `action_probabilities(state)` and, if the network gives Q-values, `action_values`.
            `policy.replace(temperature=0.0)` plays its likeliest action. With a recurrent network it is a
            `MemoryPolicy`, and has `step_probabilities(memory, state)` in their place.
        """
        kind = QNetworkPolicy if self._values_actions else NetworkPolicy
        kind = RecurrentPolicy if has_memory(self.network) else kind
        temperature = float(self._must_mix) if self.temperature is None else self.temperature
        # Any share of self-play takes every seat.
        seat = self.seat if self.opponent_share + self.pool_share >= 1 else None
        weights = state.params, getattr(state, "variables", None)
        return kind(self.game, self._actor, weights, temperature, seat)

    def update(self, state: OnPolicyState, key: jax.Array) -> tuple[OnPolicyState, Metrics]:
        """Plays `rollout_steps` steps in each of `batch_size` environments, and learns from its own steps.

        Args:
            state: The learner's state.
            key: A random key.

        Returns:
            The new state, and scalar metrics: the means of `policy_loss`, `value_loss` and `entropy`, and
            the totals `finished_games` and `steps`. At a billion, `steps` carries into `billions_of_steps`.
        """
        start_key, play_key, order_key, train_key = jax.random.split(key, 4)
        if state.pool is not None:
            weights, updates = (state.params, state.variables), state.games // self.batch_size
            state = state.replace(pool=refreshed(state.pool, weights, updates, self.pool_interval))
        starts = (
            new_games(self.game, self.random_plies, start_key, self.batch_size) if self.random_plies else None
        )
        act = functools.partial(self._act, state)
        manner = self._steps, self.shaping, starts, state.memory, self._first_memory()
        environments, rollout = collect(self.game, act, state.environments, play_key, *manner)
        returns, advantages = lambda_returns(rollout, self.discount, self.trace_decay)
        samples = rollout.extras._replace(returns=returns, advantages=advantages)
        own = self._matchups.is_learner(rollout.states.current_player), self._matchups.own_share
        kind = Sequences if has_memory(self.network) else Minibatches
        minibatches = kind(self._actor, samples, *own, rollout.terminated, state.memory.network)
        order = minibatches.order(self.minibatch_size, self.epochs, order_key)
        state, metrics = self._fit(state, minibatches, order, train_key)
        steps = state.totals.steps + self._steps * self.batch_size
        totals = Totals(
            steps % BILLION,
            state.totals.billions_of_steps + steps // BILLION,
            state.totals.finished_games + rollout.terminated.sum(dtype=jnp.int32),
        )
        state = state.replace(games=state.games + self.batch_size, environments=environments, totals=totals)
        state = state.replace(memory=rollout.last_memory)
        named = {f"training_{name}" if name in Totals._fields else name: x for name, x in metrics.items()}
        return state, named | totals._asdict()

    def _behaviour(self, outputs: Outputs) -> tuple[jax.Array, jax.Array]:
        """The log-probabilities by which it acts, and the value of each state."""
        raise NotImplementedError

    def loss(self, outputs: Outputs, samples: Samples, state: OnPolicyState) -> tuple[jax.Array, Metrics]:
        raise NotImplementedError

    def _first_reference(self, weights: Weights) -> Weights | None:
        return None

    def _automatic(self, may_circle: bool) -> dict[str, Any]:
        """The values of the settings whose default is "auto"."""
        raise NotImplementedError

    @property
    def _must_mix(self) -> bool:
        """Whether an equilibrium may need chance. Then self-play can circle around it."""
        return (
            isinstance(self.game, Game)
            and self.game.num_players > 1
            and not self.game.has_perfect_information
        )

    @property
    def _critic(self) -> CentralCritic | None:
        return None

    def _criticised(self, outputs: Outputs, critic: Any, states: Any) -> Outputs:
        return outputs._replace(values=self._critic.values(critic, states)) if self._critic else outputs

    def _act(self, state: OnPolicyState, states: Any, key: jax.Array, memory: Memory) -> tuple[Any, ...]:
        symmetry_key, action_key, others_key = jax.random.split(key, 3)
        seen, action_maps = states, None
        if self.symmetries:  # It acts in the symmetry that it learns from, and so stays on-policy.
            keys = jax.random.split(symmetry_key, self.batch_size)
            seen, action_maps = computed_once(
                jax.vmap(functools.partial(random_image, self.game))(states, keys)
            )
        before = jax.vmap(memory_of)(memory.network, states.current_player)
        outputs, after = self._actor.step((state.params, state.variables), seen, before)
        outputs = self._criticised(outputs, state.critic, seen)
        log_probs, values = self._behaviour(outputs)
        chosen = actions = sample_actions(log_probs, outputs.masks, action_key)
        if action_maps is not None:
            actions = (action_maps == chosen[:, None]).argmax(axis=1).astype(jnp.int32)
        if self.opponents:
            others_key, draw_key = jax.random.split(others_key)
            weights = checked_weights(self.opponent_weights, len(self.opponents))
            memory = memory._replace(drawn=with_draws(memory.drawn, weights, draw_key))
        actions, memory = self._matchups.with_others(
            actions, states, others_key, self._fixed_players, self._actor, state.pool, memory, after
        )
        log_probs = log_probs if self._values_actions else taken(log_probs, chosen)
        return actions, values, Samples(seen, chosen, log_probs, memory=before), memory

    @property
    def _fixed_players(self) -> Sequence[Policy]:
        return self.opponents or [self.game.random_action if self.opponent is None else self.opponent]

    def _first_memory(self) -> Memory:
        opponents = self._fixed_players if self._matchups.fixed else ()
        return Memory.first(self.game, self.network, opponents, are_drawn=bool(self.opponents))

    def _fit(
        self, state: OnPolicyState, minibatches: Minibatches, order: jax.Array, key: jax.Array
    ) -> tuple[OnPolicyState, Metrics]:
        optimizer = self._optimizer(state.games)

        def apart(trained: Any) -> tuple[Any, Any]:
            return trained if self._critic else (trained, None)

        def loss(trained: Any, variables: Any, entries: jax.Array, key: jax.Array) -> tuple[jax.Array, Any]:
            params, critic = apart(trained)
            outputs, batch, variables = minibatches.replayed((params, variables), entries, key)
            total, metrics = self.loss(self._criticised(outputs, critic, batch.states), batch, state)
            return total, (variables, metrics)

        def gradient_step(carry: tuple[Any, ...], inputs: tuple[jax.Array, jax.Array]) -> tuple[Any, Metrics]:
            params, variables, opt_state = carry
            gradients, (variables, metrics) = jax.grad(loss, has_aux=True)(params, variables, *inputs)
            updates, opt_state = optimizer.update(gradients, opt_state, params)
            return (optax.apply_updates(params, updates), variables, opt_state), metrics

        trained = (state.params, state.critic) if self._critic else state.params
        (trained, variables, opt_state), metrics = control_flow.scan(
            gradient_step,
            (trained, state.variables, state.opt_state),
            (order, jax.random.split(key, len(order))),
        )
        params, critic = apart(trained)
        state = state.replace(params=params, critic=critic, variables=variables, opt_state=opt_state)
        return state, jax.tree.map(jnp.mean, metrics)

    def _optimizer(self, games: jax.Array) -> optax.GradientTransformation:
        optimizer = scheduled(self.optimizer, self.learning_rate, games, self.decay_games)
        return optax.chain(optax.clip_by_global_norm(self.max_gradient_norm), optimizer)

    def _check(self) -> None:
        require_game(self.game, Game, type(self).__name__)
        check_settings(self)
        check_seat(self.game, self.seat)
        for opponent in (x for x in (self.opponent, *(self.opponents or ())) if x is not None):
            checked(opponent, self.game)
        if self.opponents:
            checked_weights(self.opponent_weights, len(self.opponents))
        if self.opponents and not (self.opponent_share and self.game.num_players > 1):
            raise InputError(
                "opponents needs several seats and an opponent_share above 0; 1 is a best response"
            )
        if self.symmetries and has_memory(self.network):
            raise InputError(
                "symmetries would turn the board between turns, which a network's memory cannot follow"
            )
        if self._steps * self.batch_size > _MOST_SAMPLES:
            raise InputError(f"batch_size × rollout_steps must be at most {_MOST_SAMPLES:,}")

    @property
    def _steps(self) -> int:
        return self.rollout_steps or self.game.typical_steps

    @property
    def _actor(self) -> ActorCritic:
        default = Dense(self.game.num_actions, self.units, self.layers)
        return ActorCritic.of(
            self.game, default if self.network is None else self.network, self._values_actions, True
        )

    @property
    def _matchups(self) -> Matchups:
        shares = self.opponent_share, self.pool_share
        return Matchups.of(self.game, self.batch_size, *shares, self.pool_size, self.seat)
