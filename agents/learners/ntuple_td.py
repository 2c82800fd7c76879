"""Temporal-difference learning of an n-tuple network, by self-play."""

import functools
import math
from typing import Any, NamedTuple, cast

import chex
import jax
import jax.numpy as jnp
from flax import struct

from jaxgames._internal import control_flow
from jaxgames._internal.batching import anywhere, computed_once, select
from jaxgames._internal.nodes import PyTreeNode
from jaxgames._internal.sharding import replicated
from jaxgames.agents.core.game_checks import require_searchable
from jaxgames.agents.core.learner import NEW_STEPS, Metrics, NetworkState
from jaxgames.agents.core.registry import register_learner
from jaxgames.agents.models.ntuple import IN_BOUNDS, UNIT, NTupleValue, table_size
from jaxgames.agents.models.tuple_shapes import MAX_CELLS, MAX_TUPLES
from jaxgames.agents.rollouts.masking import epsilon_greedy
from jaxgames.agents.rollouts.self_play import Episodes, new_games, self_play
from jaxgames.agents.runs.settings import (
    FLAG,
    FRACTION,
    SELF_PLAY,
    STRINGS,
    check_settings,
    count,
    optional,
    schedule_length,
    setting,
    step_size,
)
from jaxgames.agents.search import lockstep
from jaxgames.agents.search.alpha_beta import AlphaBetaPolicy
from jaxgames.agents.search.minmax import MinMaxPolicy
from jaxgames.agents.updates.rules import expected_value, lambda_return
from jaxgames.agents.updates.schedules import linear_decay
from jaxgames.core import Game
from jaxgames.errors import InputError
from jaxgames.evaluation.solving import MAX_BUDGET, position_solver, solve

MAX_WEIGHTS = 2**26
_USUAL_TUPLES = ("2x3", "1x4")


class _Move(NamedTuple):
    """What a ply records for its target. Values are the mover's."""

    expected: jax.Array
    """The mean value of the actions, under the policy whose value is learnt."""
    played: jax.Array
    """The value of the action that was played."""
    keeps_trace: jax.Array
    """False for an exploring move, unless learning is on-policy."""
    steps: jax.Array
    """Those of its search."""


@register_learner(
    "ntuple_td",
    run_defaults={"evaluations": 20, "evaluation_games": 1000},
    unused=lambda learner: SELF_PLAY,
    shards=True,
)
class NTupleTD(PyTreeNode):
    """TD(λ) with an n-tuple network, which plays both sides.

    Attributes:
        game: A game of two seats, with nothing hidden and no chance, whose observation is a grid.
    """

    game: Game = struct.field(pytree_node=False)
    tuples: tuple[str, ...] = setting(
        _USUAL_TUPLES,
        'Each entry lists cells, as in "a1 b1 c1", or names a shape: "2x3" is every such block, and '
        '"1x4" every such '
        f"line, diagonals included. Up to {MAX_TUPLES:,} tuples of {MAX_CELLS} cells, and {MAX_WEIGHTS:,} "
        "weights in all.",
        STRINGS,
        static=True,
    )
    stages: int = setting(1, "Sets of weights. The number of discs chooses the set.", count(64), static=True)
    learning_rate: chex.Numeric = setting(
        1.0,
        "α, the share of a position's error that one update corrects. Where positions of one ply read the "
        "same weight, their corrections are averaged.",
        step_size(below=2),
    )
    trace_decay: chex.Numeric = setting(0.6, "λ of TD(λ).", FRACTION)
    exploration: chex.Numeric = setting(0.2, "ε of ε-greedy play.", FRACTION)
    on_policy: bool = setting(
        False,
        "Learn the value of the ε-greedy policy. Otherwise it learns that of the greedy policy, and an "
        "exploring move cuts the trace.",
        FLAG,
        static=True,
    )
    decay_games: chex.Numeric | None = setting(
        None,
        "α falls linearly to 0 over this many games. With none it is constant.",
        schedule_length(or_none=True),
        in_config="all",
    )
    batch_size: int = setting(256, "Games played in parallel in each update.", count(2**12), static=True)
    linear: bool = setting(
        False,
        "With `true`, the value is a plain sum that learns the final value, such as the lead in discs, and "
        "the seats share their weights. Otherwise it is a tanh that learns the chance of a win.",
        FLAG,
        static=True,
    )
    search_plies: int = setting(
        1,
        "The depth of an alpha-beta search that chooses the moves of training, and whose values are the "
        "targets. The trained player looks one ply ahead in any case.",
        count(16),
        static=True,
    )
    solve_from: int | None = setting(
        None,
        "Once the board has this many discs, the exact solver chooses the moves and gives the targets.",
        optional(count(least=0)),
        static=True,
    )
    random_plies: int = setting(
        0, "Each game opens with up to this many random plies.", count(1000, least=0), static=True
    )

    def init(self, key: jax.Array) -> NetworkState:
        """Makes a network whose weights are all 0.

        Args:
            key: A random key, which is not used.

        Returns:
            The state, with the `games` played and `params`: int32[stages, 2, size], each seat's weights in
            fixed point. If `linear`, the second axis has one entry.

        Raises:
            InputError: A setting is invalid, or does not suit the game.
        """
        require_searchable(self.game, "ntuple_td")
        check_settings(self)
        if self.solve_from is not None:
            self._check_solve_from()
        shape = self.stages, 1 if self.linear else 2, table_size(self.game, self._tuples)
        if math.prod(shape) > MAX_WEIGHTS:
            raise InputError(
                f"these tuples have {math.prod(shape):,} weights, and the limit is {MAX_WEIGHTS:,}"
            )
        return NetworkState(jnp.zeros(shape, jnp.int32), jnp.int32(0))

    def policy(self, state: NetworkState) -> MinMaxPolicy:
        """Makes the player that looks one ply ahead over the network.

        Args:
            state: The learner's state.

        Returns:
            A `MinMaxPolicy`. Its `value` can also be given to an `AlphaBetaPolicy`.
        """
        value = NTupleValue(self.game, self._tuples, state.params, self.linear)
        return MinMaxPolicy(self.game, value, plies=1)

    def update(self, state: NetworkState, key: jax.Array) -> tuple[NetworkState, Metrics]:
        """Plays `batch_size` games of self-play, and then learns from their plies, last first.

        Args:
            state: The learner's state.
            key: A random key.

        Returns:
            The new state, and the metric `prediction_error`: float32[], the mean over the games of Σ ½δ².
            The int32 `new_steps` counts the plies, and the steps of its searches.
        """
        player = self.policy(state)
        rate = linear_decay(self.learning_rate, state.games, self.decay_games)
        episodes = self._play(player, key)
        params, error = self._learn(player.value, episodes, rate)
        metrics = {"prediction_error": error, NEW_STEPS: episodes.steps(episodes.extras.steps)}
        return NetworkState(params, state.games + self.batch_size), metrics

    def _check_solve_from(self) -> None:
        depths = position_solver(self.game).quick_depths
        if self.on_policy or not depths:
            raise InputError("solve_from needs a board game, and gives no targets for on_policy")
        if self.solve_from not in depths:
            raise InputError(
                f"solve_from counts the discs on the board, and must be from {depths[0]} to {depths[-1]}, "
                f"where the solver is quick, not {self.solve_from}"
            )

    @property
    def _tuples(self) -> tuple[str, ...]:
        """On a grid too small for the default, a line is as long as the grid."""
        side = max(self.game.observation_shape[:2], default=0)
        return (f"2x{side}", f"1x{side}") if self.tuples == _USUAL_TUPLES and side < 4 else self.tuples

    def _play(self, player: MinMaxPolicy, key: jax.Array) -> Episodes:
        def move(state: Any, key: jax.Array) -> tuple[jax.Array, _Move]:
            values, is_exact, steps = self._action_values(player, state)
            mask = self.game.legal_action_mask(state)
            action = epsilon_greedy(values, mask, self.exploration, key)
            expected = expected_value(values, mask, self.exploration if self.on_policy else 0.0)
            keeps_trace = (self.on_policy | (values[action] == expected)) & ~is_exact
            return action, _Move(expected, values[action], keeps_trace, steps)

        def act(ply: jax.Array, states: Any, key: jax.Array) -> tuple[jax.Array, _Move]:
            return jax.vmap(move)(states, jax.random.split(key, self.batch_size))

        start = new_games(self.game, self.random_plies, key, self.batch_size)
        zeros = jnp.zeros(self.batch_size, jnp.float32)
        return self_play(
            self.game, act, start, _Move(zeros, zeros, zeros.astype(bool), jnp.int32(zeros)), key
        )

    def _action_values(self, player: Any, state: Any) -> tuple[jax.Array, jax.Array, jax.Array]:
        """On the network's scale, with only the best exact; whether they are solved; and the steps."""
        is_exact, searched = jnp.bool_(False), state
        if self.solve_from is not None:
            is_exact = (cast(Any, self.game.solver).depth(state) >= self.solve_from) & ~state.terminated
            finished = self.game.step(state, jnp.int32(-1))  # It takes no search.
            searched = select(is_exact, finished, state)
        if self.search_plies == 1:
            values, steps = player.action_values(searched), jnp.int32(self.game.count_actions(searched))
        else:
            values, steps = AlphaBetaPolicy(self.game, player.value, self.search_plies)._values(
                searched, self.on_policy
            )
        if self.solve_from is not None:
            solved = functools.partial(self._solved, select(is_exact, state, finished))
            found = values, steps
            values, steps = select(
                is_exact, control_flow.cond(anywhere(is_exact), solved, lambda: found), found
            )
        # A final value may be a lead in discs, of which a tanh learns only the sign.
        return jnp.clip(values / player.value.scale, -1, 1), is_exact, steps

    def _solved(self, state: Any) -> tuple[jax.Array, jax.Array]:
        """The score of one best action, and −∞ for the others; and the steps taken."""
        game, budget = self.game, jnp.where(state.terminated, 0, MAX_BUDGET)
        empty_cells = math.prod(game.observation_shape[:2]) - cast(int, self.solve_from)

        def in_turn(state: Any) -> tuple[jax.Array, ...]:
            found = solve(game, state, budget)
            return found.action, found.score, found.nodes

        action, score, steps = lockstep.endgame_move(game, in_turn, state, empty_cells)
        return jnp.where(jnp.arange(game.num_actions) == action, score, -jnp.inf), steps

    def _learn(self, value: Any, episodes: Episodes, rate: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The weights after a correction for each ply, from the last back, and a game's mean sum of ½δ²."""

        def learn_ply(done: jax.Array, carry: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
            weights, reads, counted, next_returns, losses = carry
            ply = episodes.length - 1 - done
            # Each device learns from every game. A share each would mean summing whole tables at each ply.
            states, moves = replicated(jax.tree.map(lambda x: x[ply], (episodes.states, episodes.extras)))
            reached = replicated(jax.tree.map(lambda rows: rows[ply + 1], episodes.states))
            decay = jnp.where(moves.keeps_trace & ~reached.terminated, self.trace_decay, 0)
            # A return is its position's mover's, so it changes sign with the turn.
            next_returns = jnp.where(
                reached.current_player == states.current_player, next_returns, -next_returns
            )
            targets = lambda_return(moves.expected, moves.played, decay, next_returns)
            entries, is_live = jax.vmap(value.entries)(states), ~states.terminated[:, None]
            outputs = jax.vmap(value.replace(weights=weights).output)(entries)
            errors = jnp.where(is_live[:, 0], targets - outputs, 0)
            # An error is split among its position's entries, and averaged over the reads of each entry.
            # Were the counts cleared after their use, and not before, JAX 0.10 would copy the whole table.
            reads = reads.at[counted].set(0, **IN_BOUNDS)
            reads = reads.at[entries].add(is_live.astype(jnp.int32), **IN_BOUNDS)
            divisor = entries.shape[1] * jnp.maximum(reads.at[entries].get(**IN_BOUNDS), 1)
            steps = computed_once(
                jnp.round(rate / UNIT * errors[:, None] / divisor.astype(jnp.float32)).astype(jnp.int32)
            )
            weights = weights.at[entries].add(steps, **IN_BOUNDS)
            return weights, reads, entries, targets, losses + errors**2 / 2

        weights, zeros = value.weights.ravel(), jnp.zeros(self.batch_size, jnp.float32)
        entries = jax.eval_shape(jax.vmap(value.entries), episodes.final_states)
        start: tuple[jax.Array, ...] = weights, jnp.zeros_like(weights), jnp.zeros_like(entries), zeros, zeros
        weights, *_, losses = control_flow.fori_loop(0, episodes.length, learn_ply, start)
        return weights.reshape(value.weights.shape), losses.mean()
