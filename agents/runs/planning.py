"""Divides the members into programs, and those into chunks that fit in memory, before anything runs."""

import contextlib
import functools
import math
import socket
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax

from jaxgames._internal.memory import free_on_device, make_room_for_programs, size_text
from jaxgames._internal.structs import classes_in
from jaxgames.agents.core.registry import unused_settings
from jaxgames.agents.players.catalog import caution
from jaxgames.agents.players.loading import load
from jaxgames.agents.runs import players, processes
from jaxgames.agents.runs.config import RunConfig
from jaxgames.agents.runs.fingerprints import Fingerprints
from jaxgames.agents.runs.grading import GradingSets
from jaxgames.agents.runs.grid import Grid, Member
from jaxgames.agents.runs.program import Program, is_rate, tree_bytes
from jaxgames.core.picture import counted
from jaxgames.errors import InputError
from jaxgames.evaluation.variety import opening_for

_SHARE_OF_FREE_MEMORY = 0.75
_OR_ALLOW_MORE = ", or raise --memory or the job's own limit"


class Chunk(NamedTuple):
    """Members that train together."""

    program: Program
    rows: Mapping[int, Member]
    """By their places in the program. A member that has finished leaves its place empty."""
    fingerprints: Mapping[int, dict[str, str]]
    """By setting."""

    @property
    def members(self) -> list[Member]:
        return list(self.rows.values())


class Planner:
    """Making one checks every setting, and compiles nothing. `check_stop` is called before each program.

    `folder` is the run's, which may hold its solved positions.
    """

    def __init__(
        self, grid: Grid, folder: Path | None = None, check_stop: Callable[[], None] = lambda: None
    ) -> None:
        self._grid, self._check_stop = grid, check_stop
        self._configs = [setting.config for setting in grid.settings]
        if grid.is_sweep and any(config.shard for config in self._configs):
            raise InputError("shard is for a lone run; a sweep spreads its members over the devices")
        self._load = functools.cache(load)  # Members then share their opponents' arrays.
        self._learners = [config.make_learner(self._load) for config in self._configs]
        firsts: dict[Hashable, int] = {}
        self._kinds = [firsts.setdefault(self._kind(number), number) for number in range(len(self._configs))]
        """For each setting, the first that shares its program."""
        read = functools.cache(players.read)
        self._flat = {
            n: players.for_training(self._configs[n], self._learners[n], read) for n in firsts.values()
        }
        self._programs: dict[int, Program] = {}
        self._budget = math.inf
        self.grading_sets = GradingSets(grid, folder)
        self.defers_tests = not (grid.is_sweep or self._configs[0].shard)
        """A lone run has no chunks to size, so it can train while `compile_tests` runs."""

    def notes(self) -> list[str]:
        """About settings that have no effect, each once."""
        notes: list[str | None] = [*self.grading_sets.notes]
        for config, learner in zip(self._configs, self._learners, strict=True):
            notes += [*config.notes(learner), caution(learner.game, [config.opponent])]
            is_unseen = "opponent" not in unused_settings(learner) and config.evaluation_opening is None
            if is_unseen and (plies := self._opening(config, learner)):
                notes.append(
                    f"each test game opens with {counted(plies, 'random move')}, which training against "
                    f"{config.opponent} may never show it; evaluation_opening = 0 tests from the start"
                )
        return list(dict.fromkeys(filter(None, notes)))

    def divide(self, limit: float | None) -> list[list[int]]:
        """The members of each chunk, in as few as fit in `limit` bytes on each device."""
        budget, chunks = min(processes.share(limit or usual_budget())), []
        for kind in self._flat:
            members = [n for n, x in enumerate(self._grid.members) if self._kinds[x.setting] == kind]
            if budget == math.inf and len(members) > len(processes.all_devices()):
                raise InputError("this device's allocator does not say how much is free; give --memory GB")
            size = self._largest_chunk(kind, len(members), budget)
            chunks += [members[first : first + size] for first in range(0, len(members), size)]
        return chunks

    def compile(self, chunks: Sequence[Sequence[int]], left: set[int], limit: float | None) -> list[Chunk]:
        """For the members that are `left`. A sweep keeps its chunks, since other sizes round differently."""
        self._budget = budget = min(processes.share(limit or _free_bytes()))
        found = Fingerprints(self._load)
        prints = {
            n: found.of(self._learners[n].game, x.players, x.files) for n, x in enumerate(self._configs)
        }
        sizes: dict[int, int] = {}
        compiled = []
        for members in chunks:
            kind = self._kinds[self._grid.members[members[0]].setting]
            size = sizes.setdefault(kind, len(members))
            if not (rows := {row: self._grid.members[n] for row, n in enumerate(members) if n in left}):
                continue
            if kind not in self._programs and (needed := self._compile(kind, size).bytes_per_device) > budget:
                raise InputError(
                    f"this run was begun in chunks that need {size_text(needed)} on each device, and "
                    f"{size_text(budget)} is allowed; resume it with more --memory or devices"
                )
            compiled.append(Chunk(self._programs[kind], rows, prints))
        return compiled

    def compile_tests(self, program: Program) -> None:
        """Those that `compile` has deferred."""
        with _pointing_to_check_learner():
            program.compile_tests()
        if program.bytes_per_device > self._budget:
            raise too_large(program.config, program.bytes_per_device, self._budget, _OR_ALLOW_MORE)

    def _largest_chunk(self, kind: int, members: int, budget: float) -> int:
        """A first guess from the state's size is mostly right, and then there is only one compile."""
        width = max(int(min(budget / (4 * tree_bytes(self._flat[kind].shapes()) + 1), members)), 1)
        while True:
            size = -(-members // -(-members // (width * len(processes.all_devices()))))
            program = self._compile(kind, size)
            needed, width = program.bytes_per_device, program.placement.width
            if needed <= budget:
                return size
            if width == 1:
                raise too_large(program.config, needed, budget, _OR_ALLOW_MORE)
            width = max(int(width * budget / needed), 1)

    def _compile(self, kind: int, members: int) -> Program:
        self._check_stop()
        if not make_room_for_programs():
            raise InputError(
                f"this needs {len(self._flat)} compiled programs, more than the process can hold; "
                "sweep fewer sizes or choices at once, or raise Linux's vm.max_map_count"
            )
        config, flat = self._configs[kind], self._flat[kind]
        learners = {
            n: flat.replace(learner=x) for n, x in enumerate(self._learners) if self._kinds[n] == kind
        }
        with _pointing_to_check_learner():
            opponent, positions = self._load(config.opponent, flat.game), self.grading_sets.of(kind)
            self._programs[kind] = Program(config, learners, opponent, members, positions)
            if not self.defers_tests:
                self._programs[kind].compile_tests()
        return self._programs[kind]

    def _kind(self, setting: int) -> Any:
        """Equal for settings that differ only in rates, which `vmap` can sweep."""
        learner, config = self._learners[setting], self._configs[setting]
        leaves, structure = jax.tree.flatten(learner)
        arrays = tuple(type(leaf) if is_rate(leaf) else id(leaf) for leaf in leaves)
        tests: Any = config.evaluations, config.evaluation_games, config.opponent, config.seat
        tests += config.evaluation_positions, config.evaluation_duplicate, config.evaluation_nash_conv
        start = config.games, str(config.start_from)
        return classes_in(learner), structure, arrays, start, tests, self._opening(config, learner)

    def _opening(self, config: RunConfig, learner: Any) -> int:
        opponent = self._load(config.opponent, learner.game)
        return opening_for(learner.game, [opponent], config.evaluation_opening)


@contextlib.contextmanager
def _pointing_to_check_learner() -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        error.add_note("jaxgames.agents.check_learner(learner) names any rule that your learner breaks.")
        raise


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
    return free_on_device(processes.share(socket.gethostname()).count(socket.gethostname()))
