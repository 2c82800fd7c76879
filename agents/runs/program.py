"""The compiled steps of members that differ only in their seeds and rates."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import is_for_cpu, select
from jaxgames._internal.memory import planned_bytes
from jaxgames.agents.core import training
from jaxgames.agents.core.learner import BILLION, BILLIONS, STEPS, Learner, Metrics
from jaxgames.agents.runs.adapters import FlatLearner, is_parameter, misfits
from jaxgames.agents.runs.config import RunConfig
from jaxgames.agents.runs.grid import Member
from jaxgames.agents.runs.metrics import DIVERGED, FINISHED, FORFEITS, NASH_CONV, Columns
from jaxgames.agents.runs.processes import Placement, fetch
from jaxgames.core import Policy
from jaxgames.core.solvers import StrategySolver
from jaxgames.evaluation.grading_sets import grade_counts, grade_figures
from jaxgames.evaluation.matches import repeats_text
from jaxgames.evaluation.position_sets import Positions
from jaxgames.evaluation.schedule import Batch, Schedule
from jaxgames.memory import has_memory
from jaxgames.policies import as_pytree
from jaxgames.trees.responses import nash_conv

_GRADED_AT_ONCE = 128
_RUNS_ONCE = {"xla_backend_optimization_level": 0}
_log = logging.getLogger(__name__)

Carry = tuple[Any, Metrics]
"""The learner's state, and its metrics over the stage so far."""


class Hyperparameters(NamedTuple):
    """What differs between the members of one program."""

    seed: Any
    rates: dict[int, Any]
    """By their indices among the learner's leaves."""


class _Tests(NamedTuple):
    opponent: Policy
    positions: Positions | None


class Program:
    """Trains and tests up to `members` at once. `learners` are by setting, and alike but for their rates."""

    def __init__(
        self,
        config: RunConfig,
        learners: Mapping[int, FlatLearner],
        opponent: Policy,
        members: int,
        positions: Positions | None,
    ) -> None:
        self.config, self.placement = config, Placement(members, config.shard)
        self._leaves = {setting: jax.tree.leaves(learner) for setting, learner in learners.items()}
        self._swept = [
            place
            for place, values in enumerate(zip(*self._leaves.values(), strict=True))
            if is_rate(values[0]) and len(set(values)) > 1
        ]
        setting, learner = next(iter(learners.items()))
        self.learner, opponent = learner, as_pytree(opponent, learner.game)
        self.game: Any = learner.game
        self.stages = config.update_ranges
        seated = [opponent] * min(self.game.num_players, 2)  # The agent is never `random`.
        self._schedule = Schedule.between(
            self.game,
            seated,
            config.evaluation_games,
            config.fixed_seat,
            config.evaluation_opening,
            is_duplicate=config.is_duplicate(self.game),
        )
        self._players = self.placement.put_shared(
            jax.tree.map(_typed, (learner, _Tests(opponent, positions)))
        )

        self._example = self._hyperparameters_of(setting, config.seed)
        start = self._traced(_start, None)
        self.one_carry: Carry = jax.tree.map(
            lambda x: jax.ShapeDtypeStruct(x.shape[1:], x.dtype), start.out_info
        )
        self._step_bytes = 0
        self._test_steps: list[Any] = []
        advance = self._traced(_advance, self.one_carry, 0, 0, 0)
        self._advance, self._start = self._compiled(
            [(advance, {}), (start, _RUNS_ONCE if is_for_cpu() else {})]
        )

    def compile_tests(self) -> None:
        """`start` and `advance` need not wait for it."""
        steps = (self._play_batch, 0, self._schedule.first_batch()), (self._inspect_member,)
        self._test_steps = self._test_steps or self._compiled(
            (self._traced(step, self.one_carry, *examples), {}) for step, *examples in steps
        )

    @property
    def bytes_per_device(self) -> int:
        """The most that a compiled step holds at once, and room for the copies that saving makes."""
        return self._step_bytes + 2 * self.placement.width * tree_bytes(self.one_carry)

    def misfits(self, arrays: Mapping[str, Any]) -> list[str]:
        return list(misfits(arrays, self.one_carry[0]).values())

    def hyperparameters(self, members: Sequence[Member]) -> Hyperparameters:
        """From the member in each of this process's rows."""
        rows = [self._hyperparameters_of(member.setting, member.config.seed) for member in members]
        return self.placement.put(jax.tree.map(lambda *values: np.stack(values), *rows))

    def start(self, hyperparameters: Hyperparameters) -> Carry:
        return self._start(self._players, hyperparameters, None)

    def advance(
        self, hyperparameters: Hyperparameters, carry: Carry, stage: range, start: int, stop: int
    ) -> Carry:
        """`carry` is donated."""
        return jax.block_until_ready(
            self._advance(self._players, hyperparameters, carry, stage.start, start, stop)
        )

    def test(self, hyperparameters: Hyperparameters, carry: Carry, stage: int) -> Columns:
        """A row of `metrics.csv` for each of this process's rows."""
        play, inspect = self._test_steps
        tally = self._schedule.tally(
            lambda batch: fetch(play(self._players, hyperparameters, carry, stage, batch))
        )
        if tally.distinct_games and stage == len(self.stages) - 1:
            _log.warning("in the last test, %s", repeats_text(tally.distinct_games))
        diverged, probabilities, counts, measures = fetch(inspect(self._players, hyperparameters, carry))
        own, (low, high) = fetch(carry[1]), tally.return_interval
        losses = [x for name, x in own.items() if name.endswith(("loss", "prediction_error"))]
        diverged = diverged | ~np.isfinite(np.reshape(losses, (-1, len(diverged)))).all(axis=0)
        games = own.get(FINISHED, np.full(len(diverged), self.stages[stage].stop * self.config.batch_size))
        columns = {"games": games, "win": tally.win.value, "draw": tally.draw.value, "loss": tally.loss.value}
        columns |= {"mean_return": tally.paid.value, "return_low": low, "return_high": high}
        if self.game.has_rounds:
            columns["return_per_round"] = tally.rounds.per_round
        if probabilities is not None:
            batches = np.split(probabilities, range(_GRADED_AT_ONCE, len(probabilities), _GRADED_AT_ONCE))
            graded = np.concatenate([self.game.solver.returns_and_gaps(x) for x in batches], axis=1)
            columns |= {"exact_return": graded[0], "gap": graded[1]}
        if STEPS in own:
            own[STEPS] = own[STEPS] + BILLION * np.int64(own.pop(BILLIONS, 0))
        columns |= (grade_figures(counts) if counts else {}) | measures
        return columns | {FORFEITS: tally.forfeits, DIVERGED: diverged} | own

    def _hyperparameters_of(self, setting: int, seed: int) -> Hyperparameters:
        return Hyperparameters(
            np.uint32(seed), {place: _typed(self._leaves[setting][place]) for place in self._swept}
        )

    def _play_batch(self, learner: Learner, seed: Any, carry: Carry, against: _Tests, *when: Any) -> Any:
        stage, batch = when
        first_key, tests = jax.random.fold_in(jax.random.key(seed), 2**31), self.config.evaluations
        key = jax.random.split(first_key, tests)[stage]
        if self.config.extensions:
            key = select(stage < tests, key, jax.random.fold_in(key, stage))
        policies = [learner.policy(carry[0]), against.opponent][: self._schedule.policies]
        return self._schedule.play(policies, key, Batch(*batch))

    def _inspect_member(self, learner: Any, seed: Any, carry: Carry, tests: _Tests) -> tuple[Any, ...]:
        """1 if it has diverged; a whole policy, for a solver; a grade's counts; and its own measures."""
        faults = [~jnp.isfinite(x) if is_parameter(name) else jnp.isnan(x) for name, x in carry[0].items()]
        diverged, solver = jnp.int32(jnp.array([x.any() for x in faults]).any()), self.game.solver
        policy, measures = learner.policy(carry[0]), learner.measures(carry[0])
        if has_memory(policy) and not self.config.evaluation_nash_conv:  # Each grade asks about lone states.
            return diverged, None, None, measures
        is_graded = isinstance(solver, StrategySolver) and solver.is_quick
        probabilities = solver.action_probabilities(policy) if is_graded else None
        key = jax.random.fold_in(jax.random.key(seed), 2**31 + 1)
        counts = grade_counts(tests.positions, policy, key) if tests.positions else None
        if self.config.logs_nash_conv(self.game):
            measures = {NASH_CONV: nash_conv(self.game, policy).nash_conv, **measures}
        return diverged, probabilities, counts, measures

    def _compiled(self, steps: Iterable[tuple[Any, dict[str, Any]]]) -> list[Any]:
        """From each traced step and its options for XLA."""
        # One compiles while the next is traced. Processes that share the work of compiling keep one order.
        with ThreadPoolExecutor(2 if jax.process_count() == 1 else 1) as pool:
            waiting = [pool.submit(step.lower().compile, options) for step, options in steps]
            compiled = [x.result() for x in waiting]
        self._step_bytes = max(self._step_bytes, *map(planned_bytes, compiled))
        return compiled

    def _traced(self, step: Callable[..., Any], carry: Any, *examples: Any) -> Any:
        """`step(learner, seed, carry, tests, *arguments)`, for all the members."""

        def one_member(shared: Any, own: tuple[Hyperparameters, Any]) -> Any:
            ((learner, tests), arguments), (hyperparameters, carry) = shared, own
            leaves, structure = jax.tree.flatten(learner)
            learner = jax.tree.unflatten(
                structure, [hyperparameters.rates.get(n, x) for n, x in enumerate(leaves)]
            )
            return step(learner, hyperparameters.seed, carry, tests, *arguments)

        def all_members(players: Any, hyperparameters: Hyperparameters, carry: Any, *arguments: Any) -> Any:
            is_sharded = self.config.shard and step is _advance
            over_rows = self.placement.together if is_sharded else self.placement.spread
            return over_rows(one_member)((players, arguments), (hyperparameters, carry))

        all_members.__name__ = step.__name__.strip("_") + "_members"
        return jax.jit(all_members, donate_argnames="carry" if step is _advance else ()).trace(
            self._players, *self.placement.shapes((self._example, carry)), *examples
        )


def _start(learner: Learner, seed: Any, *_: Any) -> Carry:
    init_key, loop_key = jax.random.split(jax.random.key(seed))
    state = learner.init(init_key)
    return state, training.blank_metrics(learner, state, loop_key)


def _advance(learner: Learner, seed: Any, carry: Carry, _: _Tests, *numbers: int) -> Carry:
    return training.advance(learner, jax.random.split(jax.random.key(seed))[1], carry, *numbers)


def is_rate(leaf: Any) -> bool:
    return isinstance(leaf, int | float)


def _typed(leaf: Any) -> Any:
    return (np.float32 if isinstance(leaf, float) else np.int32)(leaf) if is_rate(leaf) else leaf


def tree_bytes(tree: Any) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))
