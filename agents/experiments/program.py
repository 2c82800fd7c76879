"""The compiled steps of members that differ only in their seeds and rates."""

import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import select
from jaxgames._internal.memory import planned_bytes
from jaxgames.agents.core import training
from jaxgames.agents.core.learner import Learner, Metrics
from jaxgames.agents.experiments.grid import Member
from jaxgames.agents.experiments.placement import Placement, fetch
from jaxgames.agents.experiments.testing import Columns, exact_columns, exact_solver, match_columns
from jaxgames.agents.storage.adapters import DIVERGED, FORFEITS, RUN_COLUMNS
from jaxgames.agents.storage.config import RunConfig
from jaxgames.core import Policy
from jaxgames.evaluation.matches import repeats_text
from jaxgames.evaluation.schedule import Batch, Schedule

# As CUDA graphs, loops and branches need not wait for the host on each turn.
_LOOPS_ON_THE_GPU: Any = {
    "xla_gpu_enable_command_buffer": "FUSION,CUBLAS,CUBLASLT,CUSTOM_CALL,CUDNN,WHILE,CONDITIONAL"
}
_log = logging.getLogger(__name__)

Carry = tuple[Any, Metrics]
"""The learner's state, and its metrics over the stage so far."""


class Hyperparameters(NamedTuple):
    """What differs between the members of one program."""

    seed: Any
    rates: dict[int, Any]
    """By their indices among the learner's leaves."""


class Program:
    """Trains and tests up to `members` at once. `learners` are by setting, and alike but for their rates."""

    def __init__(
        self, config: RunConfig, learners: Mapping[int, Learner], opponent: Policy, members: int
    ) -> None:
        self.config, self.placement = config, Placement(members, bool(config.shard))
        self._leaves = {setting: jax.tree.leaves(learner) for setting, learner in learners.items()}
        self._swept = [
            place
            for place, values in enumerate(zip(*self._leaves.values(), strict=True))
            if is_rate(values[0]) and len(set(values)) > 1
        ]
        setting, learner = next(iter(learners.items()))
        self.game: Any = learner.game
        self.stages = config.update_ranges
        seated = [opponent] * min(self.game.num_players, 2)  # The agent is never `random`.
        self._schedule = Schedule.between(
            self.game, seated, config.evaluation_games, config.fixed_seat, config.evaluation_opening
        )
        self._players = self.placement.put_shared(jax.tree.map(_typed, (learner, opponent)))

        hyperparameters = self._hyperparameters_of(setting, config.seed)
        self.one_carry: Carry = jax.eval_shape(_start, jax.tree.map(_typed, learner), hyperparameters.seed)
        self._step_bytes: list[int] = []
        compile_ = functools.partial(self._compile, hyperparameters)
        self._start = compile_(_start, None, ())
        self._advance = compile_(_advance, self.one_carry, (0, 0, 0), donate=True)
        self._play = compile_(self._play_batch, self.one_carry, (0, self._schedule.first_batch()))
        self._solver = exact_solver(self.game)
        self._probabilities = compile_(_probabilities, self.one_carry, ()) if self._solver else None
        self._has_nans = compile_(_has_nans, self.one_carry, ()) if config.spec.is_plain else None

    @property
    def bytes_per_device(self) -> int:
        """The most that a step holds at once, as XLA plans it, and room for the copies that saving makes."""
        return max(self._step_bytes) + 2 * self.placement.width * tree_bytes(self.one_carry)

    def own_members(self, members: int) -> np.ndarray:
        """The member in each of this process's rows."""
        return np.minimum(self.placement.own_rows, members - 1)

    def hyperparameters(self, members: Sequence[Member]) -> Hyperparameters:
        own = [members[number] for number in self.own_members(len(members))]
        rows = [self._hyperparameters_of(member.setting, member.config.seed) for member in own]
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
        tally = self._schedule.tally(
            lambda batch: fetch(self._play(self._players, hyperparameters, carry, stage, batch))
        )
        if tally.distinct_games and stage == len(self.stages) - 1:
            _log.warning("in the last test, %s", repeats_text(tally.distinct_games))
        games = np.full(len(tally.forfeits), self.stages[stage].stop * self.config.batch_size)
        columns = {"games": games, **match_columns(tally)}
        if self._solver and self._probabilities:
            probabilities = fetch(self._probabilities(self._players, hyperparameters, carry))
            columns |= exact_columns(self._solver, probabilities)
        if self._has_nans:
            columns[FORFEITS] = tally.forfeits
            columns[DIVERGED] = fetch(self._has_nans(self._players, hyperparameters, carry))
        return columns | fetch(carry[1])

    @property
    def column_types(self) -> dict[str, Any]:
        """Of what `test` gives, in its order."""
        floats = [name for name in RUN_COLUMNS[1:] if self._solver or name not in ("exact_return", "gap")]
        own = {name: metric.dtype for name, metric in sorted(self.one_carry[1].items())}
        return (
            {"games": int}
            | dict.fromkeys(floats, float)
            | ({FORFEITS: int, DIVERGED: int} if self._has_nans else {})
            | own
        )

    def _hyperparameters_of(self, setting: int, seed: int) -> Hyperparameters:
        return Hyperparameters(
            np.uint32(seed), {place: _typed(self._leaves[setting][place]) for place in self._swept}
        )

    def _play_batch(self, learner: Learner, seed: Any, carry: Carry, opponent: Policy, *when: Any) -> Any:
        stage, batch = when
        first_key, tests = jax.random.fold_in(jax.random.key(seed), 2**31), self.config.evaluations
        key = jax.random.split(first_key, tests)[stage]
        if self.config.extensions:
            key = select(stage < tests, key, jax.random.fold_in(key, stage))
        policies = [learner.policy(carry[0]), opponent][: self._schedule.policies]
        return self._schedule.play(policies, key, Batch(*batch))

    def _compile(
        self,
        hyperparameters: Hyperparameters,
        step: Callable[..., Any],
        carry: Any,
        examples: Any,
        donate: bool = False,
    ) -> Callable[..., Any]:
        """`step(learner, seed, carry, opponent, *arguments)`, for all the members."""

        def one_member(shared: Any, own: tuple[Hyperparameters, Any]) -> Any:
            ((learner, opponent), arguments), (hyperparameters, carry) = shared, own
            leaves, structure = jax.tree.flatten(learner)
            learner = jax.tree.unflatten(
                structure, [hyperparameters.rates.get(n, x) for n, x in enumerate(leaves)]
            )
            return step(learner, hyperparameters.seed, carry, opponent, *arguments)

        def all_members(players: Any, hyperparameters: Hyperparameters, carry: Any, *arguments: Any) -> Any:
            is_sharded = self.config.shard and step is _advance
            over_rows = self.placement.together if is_sharded else self.placement.spread
            return over_rows(one_member)((players, arguments), (hyperparameters, carry))

        all_members.__name__ = step.__name__.strip("_") + "_members"
        lowered = jax.jit(all_members, donate_argnames="carry" if donate else ()).lower(
            self._players, *self.placement.shapes((hyperparameters, carry)), *examples
        )
        compiled = lowered.compile(_LOOPS_ON_THE_GPU if jax.default_backend() == "gpu" else None)
        self._step_bytes.append(planned_bytes(compiled))
        return compiled


def _start(learner: Learner, seed: Any, *_: Any) -> Carry:
    init_key, loop_key = jax.random.split(jax.random.key(seed))
    state = learner.init(init_key)
    return state, training.blank_metrics(learner, state, loop_key)


def _advance(learner: Learner, seed: Any, carry: Carry, _: Policy, *numbers: int) -> Carry:
    return training.advance(learner, jax.random.split(jax.random.key(seed))[1], carry, *numbers)


def _probabilities(learner: Any, seed: Any, carry: Carry, _: Policy) -> jax.Array:
    return learner.game.solver.action_probabilities(learner.policy(carry[0]))


def _has_nans(learner: Any, seed: Any, carry: Carry, _: Policy) -> jax.Array:
    """int32. A learner that is not ours may have no loss to show that it has diverged."""
    return jnp.any(jnp.array([jnp.isnan(leaf).any() for leaf in jax.tree.leaves(carry[0])])).astype(jnp.int32)


def is_rate(leaf: Any) -> bool:
    return isinstance(leaf, int | float)


def _typed(leaf: Any) -> Any:
    return (np.float32 if isinstance(leaf, float) else np.int32)(leaf) if is_rate(leaf) else leaf


def tree_bytes(tree: Any) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))
