"""Divides the members into programs, and those into parts that fit in memory, before anything runs."""

import functools
import socket
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax

from jaxgames._internal.memory import free_on_device, make_room_for_programs, size_text
from jaxgames.agents.core.learner import Learner
from jaxgames.agents.core.registry import idle_settings
from jaxgames.agents.experiments import hosts
from jaxgames.agents.experiments.grid import Grid
from jaxgames.agents.experiments.program import Program, is_rate, tree_bytes
from jaxgames.agents.players.catalog import caution
from jaxgames.agents.players.loading import load, refuse_if_also_a_run
from jaxgames.agents.storage import players, reopening, weights
from jaxgames.agents.storage.adapters import WarmStart
from jaxgames.agents.storage.config import RunConfig
from jaxgames.core.picture import counted
from jaxgames.errors import InputError
from jaxgames.evaluation.variety import opening_for
from jaxgames.registry import variant_name

_SHARE_OF_FREE_MEMORY = 0.75


class Part(NamedTuple):
    program: Program
    members: Sequence[int]
    """By their places in the grid."""


class Planner:
    """Making one checks every setting, and compiles nothing. `check_stop` is called before each program."""

    def __init__(self, grid: Grid, check_stop: Callable[[], None] = lambda: None) -> None:
        if grid.is_sweep and any(setting.config.shard for setting in grid.settings):
            raise InputError("shard is for a lone run; a sweep spreads its members over the devices")
        self._check_stop = check_stop
        self._grid, self._load = grid, functools.cache(load)  # Members then share their opponents' arrays.
        self._read = functools.cache(players.read)
        self._given = [setting.config.make_learner(self._load) for setting in grid.settings]
        self._learners = [
            warm_started(x.config, learner, self._read)
            for x, learner in zip(grid.settings, self._given, strict=True)
        ]
        self._kinds = [self._kind(setting) for setting in range(len(grid.settings))]
        self._state_bytes = {
            kind: tree_bytes(jax.eval_shape(learner.init, jax.random.key(0)))
            for kind, learner in dict(zip(self._kinds, self._learners, strict=True)).items()
        }

    def notes(self) -> list[str]:
        """About settings that have no effect, each once."""
        pairs = list(zip(self._grid.settings, self._given, strict=True))
        notes = [note for setting, learner in pairs for note in setting.config.notes(learner)]
        notes += filter(
            None, (caution(learner.game, [setting.config.opponent]) for setting, learner in pairs)
        )
        for setting, learner in pairs:
            config, learns_from_it = setting.config, "opponent" not in idle_settings(learner)
            if (
                learns_from_it
                and config.evaluation_opening is None
                and (plies := self._opening(config, learner))
            ):
                notes.append(
                    f"each test game opens with {counted(plies, 'random move')}, which training against "
                    f"{config.opponent} may never show it; evaluation_opening = 0 tests from the start"
                )
        return list(dict.fromkeys(notes))

    def _opening(self, config: RunConfig, learner: Learner) -> int:
        return opening_for(
            learner.game, [self._load(config.opponent, learner.game)], config.evaluation_opening
        )

    def plan(self, limit: float | None) -> list[Part]:
        """As few parts as fit in `limit` bytes on each device."""
        budget = min(hosts.share(limit or usual_budget()))
        parts = []
        for kind in self._state_bytes:
            members = [
                n for n, member in enumerate(self._grid.members) if self._kinds[member.setting] == kind
            ]
            program, size = self._largest_program(kind, len(members), budget)
            parts += [Part(program, members[first : first + size]) for first in range(0, len(members), size)]
        return parts

    def follow(self, saved: Sequence[Sequence[int]], limit: float | None) -> list[Part]:
        """The parts that a sweep began with. Other sizes would not fit its checkpoints."""
        budget = min(hosts.share(limit or _free_bytes()))
        programs: dict[Hashable, Program] = {}
        parts = []
        for members in saved:
            kind = self._kinds[self._grid.members[members[0]].setting]
            if kind not in programs:
                programs[kind] = self._program(kind, len(members))
                if (needed := programs[kind].bytes_per_device) > budget:
                    raise InputError(
                        f"this run was begun in parts that need {size_text(needed)} on each device, and "
                        f"{size_text(budget)} is allowed; resume it with more --memory or devices"
                    )
            parts.append(Part(programs[kind], members))
        return parts

    def _largest_program(self, kind: Hashable, members: int, budget: float) -> tuple[Program, int]:
        """A first guess from the state's size is mostly right, and then there is only one compile."""
        width = max(int(budget // (4 * self._state_bytes[kind])), 1)
        while True:
            parts = -(-members // (width * jax.device_count()))
            size = -(-members // parts)
            program = self._program(kind, size)
            needed, width = program.bytes_per_device, program.placement.width
            if needed <= budget:
                return program, size
            if width == 1:
                raise too_large(program.config, needed, budget, ", or raise --memory or the job's own limit")
            width = max(int(width * budget / needed), 1)

    def _program(self, kind: Hashable, members: int) -> Program:
        self._check_stop()
        if not make_room_for_programs():
            raise InputError(
                f"this needs {len(self._state_bytes)} compiled programs, more than the process can hold; "
                "sweep fewer sizes or choices at once, or raise Linux's vm.max_map_count"
            )
        learners = {n: learner for n, learner in enumerate(self._learners) if self._kinds[n] == kind}
        first = min(learners)
        config = self._grid.settings[first].config
        try:
            return Program(config, learners, self._load(config.opponent, learners[first].game), members)
        except TypeError as error:
            error.add_note("jaxgames.agents.check_learner(learner) names any rule that your learner breaks.")
            raise

    def _kind(self, setting: int) -> Any:
        """Equal for settings that differ only in rates, which `vmap` can sweep."""
        learner: Learner = self._learners[setting]
        config = self._grid.settings[setting].config
        leaves, structure = jax.tree.flatten(learner)
        arrays = tuple(type(leaf) if is_rate(leaf) else id(leaf) for leaf in leaves)
        schedule = config.games, config.evaluations, config.evaluation_games, config.opponent, config.seat
        return structure, arrays, schedule, self._opening(config, learner)


def warm_started(
    config: RunConfig, learner: Learner, read: Callable[[Path], players.Saved] = players.read
) -> Any:
    """With any `start_from`. An extension goes on from its own checkpoint, and that source may be gone."""
    game, learner = learner.game, reopening.adapted(config, learner)
    if not isinstance(source := config.start_from, str) or config.extensions:
        return learner
    names = source, f"{variant_name(game)}_{source}", f"{config.game}_{source}"
    shipped = [weights.SHIPPED / f"{name}{weights.SUFFIX}" for name in names]
    path = next((x for x in (Path(source), *shipped) if source and x.exists()), None)
    if source.isidentifier() and any(x.exists() for x in shipped):
        refuse_if_also_a_run(source)
    if path is None:
        raise InputError(
            f"start_from needs a run, a checkpoint or a weights file, and there is no {source!r}"
        )
    saved = read(path)
    if (saved.config.learner, saved.config.game) != (config.learner, config.game):
        raise InputError(
            f"cannot start from {source}, which is {saved.config.learner} at {saved.config.game}"
        )
    return WarmStart.of(learner, saved.arrays, source)


def usual_budget() -> float:
    return _SHARE_OF_FREE_MEMORY * _free_bytes()


def too_large(config: RunConfig, needed: float, budget: float, remedy: str = "") -> InputError:
    sizes = ", ".join(filter(None, [config.spec.size_key, "batch_size"]))
    return InputError(
        f"one run needs {size_text(needed)} of memory, and {size_text(budget)} is allowed; about "
        f"{budget / needed:.2g} times its {sizes} and evaluation_games would fit{remedy}"
    )


def _free_bytes() -> float:
    """On each device."""
    return free_on_device(hosts.share(socket.gethostname()).count(socket.gethostname()))
