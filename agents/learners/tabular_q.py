"""Tabular Q-learning and SARSA, over a batch of games that share one table."""

import dataclasses
import math
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, Literal, NamedTuple

import chex
import jax
import jax.numpy as jnp
import pydantic
from flax import struct

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.core.learner import NEW_STEPS, Metrics
from jaxgames.agents.core.registry import register_learner
from jaxgames.agents.models.q_table import QTable
from jaxgames.agents.players.table_policy import Features, TablePolicy, table_key
from jaxgames.agents.rollouts.masking import epsilon_greedy
from jaxgames.agents.runs.settings import (
    FRACTION,
    PLAYER,
    Values,
    check_settings,
    config_only,
    count,
    one_of,
    opponent_setting,
    optional,
    schedule_length,
    seat_setting,
    setting,
    step_size,
)
from jaxgames.agents.updates.rules import q_learning_target, sarsa_target, traced_error
from jaxgames.agents.updates.schedules import linear_schedule
from jaxgames.core import Game, Policy, action_code
from jaxgames.episodes import play_until
from jaxgames.errors import InputError, check_count
from jaxgames.evaluation.matches import check_seat

UpdateRule = Literal["q_learning", "sarsa"]
MAX_CELLS = 2**28


class TabularState(struct.PyTreeNode):
    """The state of `TabularQ`.

    Attributes:
        table: The Q table.
        games: int32[], the games played so far.
        unstored: int32[], the moves not learnt from because the table was full. It stops at 2³¹ − 1.
    """

    table: QTable
    games: jax.Array
    unstored: jax.Array


class _Trajectory(NamedTuple):
    """The learner's moves so far, each field as [max_steps, batch]."""

    rows: jax.Array
    actions: jax.Array
    values: jax.Array
    errors: jax.Array


class _Turn(NamedTuple):
    """The batch when the learner is to move in every unfinished game."""

    agent: TabularState
    states: Any
    rows: jax.Array
    actions: jax.Array
    returns: jax.Array
    number: jax.Array
    trajectory: _Trajectory | None
    steps: jax.Array


def _unset_if_constant(final: float | None, info: pydantic.ValidationInfo) -> float | None:
    """A saved config then leaves it out, and ε stays constant if `exploration` is edited."""
    return None if final == info.data.get("exploration") else final


_FINAL_EPSILON = dataclasses.replace(
    optional(FRACTION),
    key_type=Annotated[optional(FRACTION).key_type, pydantic.AfterValidator(_unset_if_constant)],
)
_INDICES = Values(Any, "", list[int], "a list such as `[0, 1]`", convert=lambda indices, run: tuple(indices))


def _full_table_warning(row: Mapping[str, float]) -> str | None:
    if not row["unstored"]:
        return None
    return (
        f"the table filled up at {row['positions']:,.0f} positions, and {row['unstored']:,.0f} moves taught "
        "nothing; raise capacity"
    )


def _unused(learner: Any) -> dict[str, str]:
    if learner.teacher is not None and isinstance(learner.teacher_share, Real) and learner.teacher_share == 1:
        reason = "teacher makes every move, at a teacher_share of 1"
        return dict.fromkeys(("exploration", "final_exploration", "exploration_games"), reason)
    unused = {"teacher_share": "teacher is not set"} if learner.teacher is None else {}
    is_constant = learner.final_exploration is None
    return unused | ({"exploration_games": "final_exploration is not set"} if is_constant else {})


@register_learner(
    "tabular_q",
    size_key="capacity",
    unused=_unused,
    warning=_full_table_warning,
)
class TabularQ(PyTreeNode):
    """Tabular Q-learning or SARSA with ε-greedy play, against a fixed opponent.

    Attributes:
        game: Any game with a `position_key`.
    """

    game: Game = struct.field(pytree_node=False)
    opponent: Policy | None = opponent_setting("The policy in the other seats. None is random play.")
    learning_rate: chex.Numeric = setting(0.1, "α, the step size.", step_size(most=1))
    learning_rate_power: chex.Numeric = setting(
        0.0, "The n-th update of a Q value has the step size α / n^power.", FRACTION
    )
    discount: chex.Numeric = setting(1.0, "γ, from one of the learner's turns to its next.", FRACTION)
    exploration: chex.Numeric = setting(0.1, "ε of ε-greedy play, at the start.", FRACTION)
    final_exploration: chex.Numeric | None = setting(
        None, "ε after `exploration_games`, reached linearly. By default ε is constant.", _FINAL_EPSILON
    )
    exploration_games: chex.Numeric = setting(
        1_000_000,
        "The games over which ε changes to `final_exploration`.",
        config_only(schedule_length(or_none=False)),
        in_config="all",
    )
    update_rule: UpdateRule = setting(
        "q_learning",
        "The target takes the best next action, or the one that is played.",
        one_of(UpdateRule),
        static=True,
    )
    seat: int | None = seat_setting("The learner's seat. With None it takes each seat in turn.")
    batch_size: int = setting(
        1024, "Games played in parallel in each update. They share the table.", count(2**20), static=True
    )
    capacity: int = setting(
        2**20,
        f"Positions that the table can hold. `capacity` × the number of actions is at most {MAX_CELLS:,}.",
        count(),
        static=True,
    )
    teacher: Policy | None = setting(
        None,
        "A player that makes `teacher_share` of the moves in place of ε-greedy play.",
        optional(PLAYER, "none"),
    )
    features: Features = setting(
        None,
        "The indices of the flattened observation that make up the table's key. By default it is the whole "
        "position.",
        optional(_INDICES, "all"),
        static=True,
    )
    trace_decay: chex.Numeric | None = setting(
        None,
        "λ, for λ-returns that are applied at the end of each game. By default each move is learnt at once, "
        "from a one-step target.",
        optional(FRACTION, "none"),
    )
    teacher_share: chex.Numeric = setting(
        1.0,
        "The share of its moves that `teacher` makes. At 1 it only watches, and never learns what the "
        "teacher avoids. To learn good play, use 0.5.",
        FRACTION,
    )

    def init(self, key: jax.Array) -> TabularState:
        """Makes an empty table, in which every Q value is 0.

        Args:
            key: A random key, which does not affect the result.

        Returns:
            The state, with the `table`, the `games` played and the count of `unstored` moves.

        Raises:
            InputError: A setting is invalid, or does not suit the game.
        """
        self._check_settings()
        (words,) = jax.eval_shape(lambda: self._key(self.game.init(key))).shape
        return TabularState(
            QTable.empty(self.capacity, words, self.game.num_actions), jnp.int32(0), jnp.int32(0)
        )

    def policy(self, state: TabularState) -> TablePolicy:
        """Makes the greedy player, which breaks ties at random.

        Args:
            state: The learner's state.

        Returns:
            A policy with `action_values` and `action_probabilities`.
        """
        return TablePolicy(self.game, state.table, self.features, self.seat)

    def update(self, state: TabularState, key: jax.Array) -> tuple[TabularState, Metrics]:
        """Plays `batch_size` whole games in parallel, and learns from each of the learner's moves.

        Args:
            state: The learner's state.
            key: A random key.

        Returns:
            The new state, and scalar metrics. As float32: the games' mean `training_return`, and their share
            of random moves, `exploration`. As int32: the `positions` in the table, the `unstored` moves, and
            the `new_steps` of these games.
        """
        seats = self._seats(state.games)
        start_key, play_key = jax.random.split(key)
        init_keys, reply_keys, action_keys = jax.random.split(start_key, (3, self.batch_size))
        states, returns, steps = jax.vmap(self._play_others)(
            jax.vmap(self.game.init)(init_keys), seats, reply_keys
        )
        state, rows = self._store(state, states)
        actions = self._act(state, states, rows, action_keys)
        first = _Turn(state, states, rows, actions, returns, jnp.int32(0), self._blank_trajectory(), steps)
        last = control_flow.while_loop(
            lambda turn: anywhere(~turn.states.terminated),
            lambda turn: self._play_turn(turn, seats, jax.random.fold_in(play_key, turn.number)),
            first,
        )
        agent = (
            last.agent
            if last.trajectory is None
            else self._learn_backwards(last.agent, last.trajectory, last.number)
        )
        metrics = {
            "training_return": last.returns.mean(),
            "exploration": self._epsilon(state.games)
            * (1 if self.teacher is None else 1 - self.teacher_share),
            "positions": agent.table.positions.size,
            "unstored": agent.unstored,
            NEW_STEPS: last.steps.sum(dtype=jnp.int32),
        }
        return agent.replace(games=state.games + self.batch_size), metrics

    def _play_turn(self, turn: _Turn, seats: jax.Array, key: jax.Array) -> _Turn:
        step_keys, reply_keys, action_keys = jax.random.split(key, (3, self.batch_size))
        moved = jax.vmap(self.game.step)(turn.states, turn.actions, step_keys)
        states, later_rewards, replies = jax.vmap(self._play_others)(moved, seats, reply_keys)
        rewards = later_rewards + jax.vmap(jnp.take)(moved.rewards, seats)
        agent, rows = self._store(turn.agent, states)

        discounts = jnp.where(states.terminated, 0, jnp.float32(self.discount))
        next_values = agent.table.read(rows)
        if self.update_rule == "sarsa":
            actions = self._act(agent, states, rows, action_keys)
            targets = jax.vmap(sarsa_target)(rewards, discounts, next_values, actions)
        else:
            masks = jax.vmap(self.game.legal_action_mask)(states)
            targets = jax.vmap(q_learning_target)(rewards, discounts, next_values, masks)
        trajectory = turn.trajectory
        if trajectory is None:
            agent = self._learn(agent, turn.rows, turn.actions, targets)
        else:
            values = agent.table.values.at[turn.rows, turn.actions].get(mode="fill", fill_value=0)
            move = _Trajectory(turn.rows, turn.actions, values, targets - values)
            trajectory = jax.tree.map(lambda moves, new: moves.at[turn.number].set(new), trajectory, move)
        if self.update_rule != "sarsa":  # Only SARSA commits to its next action before it learns.
            actions = self._act(agent, states, rows, action_keys)
        steps = turn.steps + jnp.int32(~turn.states.terminated) + replies
        return _Turn(agent, states, rows, actions, turn.returns + rewards, turn.number + 1, trajectory, steps)

    def _learn(
        self, agent: TabularState, rows: jax.Array, actions: jax.Array, targets: jax.Array
    ) -> TabularState:
        rate, power = jnp.float32(self.learning_rate), jnp.float32(self.learning_rate_power)
        return agent.replace(table=agent.table.learn(rows, actions, targets, rate, power))

    def _blank_trajectory(self) -> _Trajectory | None:
        if self.trace_decay is None:
            return None
        shape = self.game.max_steps, self.batch_size
        return _Trajectory(
            *(jnp.zeros(shape, dtype) for dtype in (jnp.int32, jnp.int32, jnp.float32, jnp.float32))
        )

    def _learn_backwards(
        self, agent: TabularState, trajectory: _Trajectory, turns: jax.Array
    ) -> TabularState:
        def learn(done: jax.Array, carry: tuple[TabularState, jax.Array]) -> tuple[TabularState, jax.Array]:
            move = jax.tree.map(lambda moves: moves[turns - 1 - done], trajectory)
            errors = traced_error(
                move.errors, jnp.float32(self.discount), jnp.float32(self.trace_decay), carry[1]
            )
            return self._learn(carry[0], move.rows, move.actions, move.values + errors), errors

        return control_flow.fori_loop(0, turns, learn, (agent, jnp.zeros(self.batch_size, jnp.float32)))[0]

    def _play_others(self, state: Any, seat: jax.Array, key: jax.Array) -> tuple[Any, jax.Array, jax.Array]:
        """Returns the learner's next turn, or the end, and its reward and the steps on the way."""
        if self.game.num_players == 1:
            return state, jnp.float32(0), jnp.int32(0)
        others = [self.game.random_action if self.opponent is None else self.opponent]
        seating = jnp.zeros(self.game.num_players, jnp.int32)
        state, rewards, steps, _ = play_until(
            self.game, others, state, key, lambda s: s.current_player == seat, seating
        )
        return state, rewards[seat], steps

    def _key(self, state: Any) -> jax.Array:
        return table_key(self.game, self.features, state)

    def _store(self, agent: TabularState, states: Any) -> tuple[TabularState, jax.Array]:
        live = ~states.terminated
        positions, rows = agent.table.positions.insert(jax.vmap(self._key)(states), live)
        refused = (live & (rows == self.capacity)).sum(dtype=jnp.int32)
        unstored = jnp.minimum(agent.unstored, jnp.iinfo(jnp.int32).max - refused) + refused
        return agent.replace(table=agent.table.replace(positions=positions), unstored=unstored), rows

    def _act(self, agent: TabularState, states: Any, rows: jax.Array, keys: jax.Array) -> jax.Array:
        masks = jax.vmap(self.game.legal_action_mask)(states)
        choose = jax.vmap(epsilon_greedy, (0, 0, None, 0))
        own = choose(agent.table.read(rows), masks, self._epsilon(agent.games), keys)
        if self.teacher is None:
            return own
        taught = jax.vmap(action_code)(jax.vmap(self.teacher)(states, keys))
        draws = jax.vmap(lambda key: bits.uniform(bits.nth_word(bits.random_word(key), 2**31 - 1)))(keys)
        return jnp.where(
            draws < self.teacher_share, jnp.minimum(taught, self.game.num_actions).astype(jnp.int32), own
        )

    def _epsilon(self, games: jax.Array) -> jax.Array:
        if self.final_exploration is None:
            return jnp.float32(self.exploration)
        return linear_schedule(self.exploration, self.final_exploration, games, self.exploration_games)

    def _seats(self, games: jax.Array) -> jax.Array:
        if self.seat is not None:
            return jnp.full(self.batch_size, self.seat, jnp.int32)
        return (games + jnp.arange(self.batch_size, dtype=jnp.int32)) % self.game.num_players

    def _check_settings(self) -> None:
        check_settings(self)
        check_seat(self.game, self.seat)
        check_count("capacity", self.capacity, MAX_CELLS // self.game.num_actions)
        entries = math.prod(self.game.observation_shape)
        if self.features is not None and not (self.features and set(self.features) <= set(range(entries))):
            raise InputError(f"features must be entries from 0 to {entries - 1}, not {list(self.features)}")
