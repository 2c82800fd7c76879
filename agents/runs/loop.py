"""Trains one chunk of members from their last checkpoint to the end: tests after each stage, and saves."""

import contextlib
import dataclasses
import functools
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames._internal import stopping
from jaxgames.agents.core.learner import BILLIONS, STEPS
from jaxgames.agents.runs import checkpoint, fingerprints, layout, migrate, processes
from jaxgames.agents.runs.checkpoint import SUFFIX, Checkpoint, Progress
from jaxgames.agents.runs.grid import Grid, Member
from jaxgames.agents.runs.metrics import NASH_CONV, SECONDS, Log
from jaxgames.agents.runs.planning import Chunk
from jaxgames.agents.runs.processes import fetch, row_of
from jaxgames.agents.runs.program import Carry, tree_bytes
from jaxgames.errors import DamagedError, InputError

_SECONDS_PER_CALL, _LONGEST_WAIT = 1.0, 5.0  # A signal waits for the call in progress, to save after it.
_WORK_PER_SAVE = 50  # Saving then takes a fiftieth of the time.
_log = logging.getLogger(__name__)

Show = Callable[[int, str], None]
"""Takes the games so far, and a few words."""


class StoppedError(Exception):
    """The run was asked to stop, and has been saved."""


@dataclasses.dataclass
class Controls:
    """How a run is watched and stopped. Nothing here changes what it learns.

    Attributes:
        checkpoint_seconds: None keeps the time between checkpoints in step with their cost.
        memory: The most bytes for each device.
        tensorboard: Whether to log for it too.
    """

    checkpoint_seconds: float | None = None
    memory: float | None = None
    tensorboard: bool = False

    def note(self, text: str) -> None:
        _log.warning("%s", text)

    def compiling(self) -> None:
        """Is called once the settings are checked."""

    def wants_stop(self) -> bool:
        return False

    def saved_by_signal(self) -> None:
        """Is called if a signal's thread has saved the run, and is about to end the process."""

    @contextlib.contextmanager
    def training(self, grid: Grid, chunks: Sequence[Chunk]) -> Iterator[Show]:
        yield lambda games, words: None


class Loop:
    """Making one reads the checkpoints, and refuses any that do not suit the learner."""

    def __init__(self, folder: Path, chunk: Chunk, controls: Controls) -> None:
        self._folder, self._chunk, self._program, self._controls = folder, chunk, chunk.program, controls
        # A member keeps its row when others have finished, since a network's rounding may depend on it.
        placed = [chunk.rows.get(row) for row in self._program.placement.own_rows.tolist()]
        self._own = {row: member for row, member in enumerate(placed) if member}
        rows = [member or chunk.members[0] for member in placed]
        self._hyperparameters = self._program.hyperparameters(rows)
        self._saved_games, saved = self._newest_common(rows)
        self._updates, self._tests = self._saved_games // self._program.config.batch_size, 0
        self._logs: dict[int, Log] = {}
        self._updates_per_call, self._time_scale = 1, 1.0
        self._seconds = 0.0
        """Of training. Members that share a device share its time."""
        self._lacks_steps = False
        if saved:
            self._for_own(lambda row, member, folder: self._check(member, saved[member.folder]))
            self._carry = self._restored([saved[member.folder] for member in rows])
        else:
            self._carry = self._program.start(self._hyperparameters)
        self._saved_progress, self._saved_at = (self._updates, self._tests), time.monotonic()
        self._seconds_per_test = math.inf
        seconds_for_each = 0.002 + tree_bytes(self._program.one_carry) / 2e8  # A guess, until one is timed.
        self._seconds_per_save = 0.1 + len(rows) * seconds_for_each

    @contextlib.contextmanager
    def head_start(self, show: Show) -> Iterator[None]:
        """Trains in a thread while the block runs, up to halfway to the next test. It writes nothing.

        The block slows these updates, so they are timed at the pace of the others before that test.
        """

        def train() -> None:
            while self._updates < (first + end) // 2 and not is_over.is_set():
                self._set_pace(*self._advance((first + end) // 2), _SECONDS_PER_CALL / 4)
                show(self._games, "")

        # It cannot save, and so could not keep to a chosen time between checkpoints.
        if self._controls.checkpoint_seconds is not None or self._tests == len(self._program.stages):
            yield
            return
        first, end, is_over = self._updates, self._program.stages[self._tests].stop, threading.Event()
        with ThreadPoolExecutor(1) as pool:
            training = pool.submit(train)
            try:
                yield
            finally:
                is_over.set()
        training.result()
        self._time_scale = (end - first) / (end - self._updates) if end > first else 1.0

    def finish(self, show: Show, keeps_checkpoint: bool) -> None:
        """Ends by writing each member's weights. Raises `StoppedError` if any process is asked to stop."""
        self._for_own(self._open_log)
        show(self._games, self._words())
        while self._tests < len(self._program.stages):
            stage = self._program.stages[self._tests]
            with stopping.grace_period(_LONGEST_WAIT):
                updates, seconds = self._advance(stage.stop)
            self._seconds += self._time_scale * seconds / self._program.placement.width
            if self._updates == stage.stop:
                self._time_scale = 1.0
                self._test()
            show(self._games, self._words())
            self._set_pace(updates, self._synchronise(seconds), _SECONDS_PER_CALL)
        if keeps_checkpoint:
            self._save()
        self._write_weights(self._games + (not keeps_checkpoint))

    def _advance(self, last: int) -> tuple[int, float]:
        """One call, which stops by the update `last`. Returns its updates and its seconds."""
        start, stop = self._updates, min(self._updates + self._updates_per_call, last)
        stage, began = self._program.stages[self._tests], time.monotonic()
        self._carry = self._program.advance(self._hyperparameters, self._carry, stage, start, stop)
        self._updates = stop
        return stop - start, time.monotonic() - began + 1e-6

    def _set_pace(self, updates: int, seconds: float, wanted: float) -> None:
        self._updates_per_call = int(min(wanted * updates / seconds, 10 * self._updates_per_call)) or 1

    def _newest_common(self, rows: Sequence[Member]) -> tuple[int, dict[Path, Checkpoint]]:
        """A kill may have come between two members' saves, and a file may be damaged."""

        def newest() -> int:
            each = (set(dict(layout.states(self._folder / x.folder))) for x in self._chunk.members)
            return max(set.intersection(*each), default=0)

        def read() -> tuple[str, str] | None:
            for own in {member.folder for member in rows}:
                state = dict(layout.states(self._folder / own))[games]
                try:
                    saved[own] = layout.read(self._folder / own, state)
                except DamagedError as error:
                    return str(state), str(error)
                if saved[own].progress is None:
                    return str(state), f"{state} holds no metrics"
            return None

        saved: dict[Path, Checkpoint] = {}
        while games := processes.on_leader(newest):
            if not (fault := next(filter(None, processes.everywhere(read)), None)):
                break
            saved.clear()
            processes.on_leader(functools.partial(_set_aside, *fault))
        phases = self._program.config.phases
        if len(phases) > 1 and games < phases[-2].last_checkpoint:
            raise InputError(
                f"{self._folder} has lost the state that it extends; resume it to train that again"
            )
        return games, {own: migrate.resumable(x) for own, x in saved.items()}

    def _check(self, member: Member, saved: Checkpoint) -> None:
        assert saved.progress
        running, logged = (
            x.keys() - {STEPS, BILLIONS, SECONDS}
            for x in (self._program.one_carry[1], saved.progress.running)
        )
        edited = fingerprints.changed(saved.progress.fingerprints, self._chunk.fingerprints[member.setting])
        faults = [
            *(f"its checkpoint was made {x}" for x in [saved.config.difference(member.config)] if x),
            *(f"{name} has changed since it began" for name in edited),
            *(f"the learner's state has changed: {x}" for x in self._program.misfits(saved.arrays)),
            *(f"the learner's metrics have changed: {x} is new or gone" for x in running ^ logged if logged),
        ]
        if faults:
            raise InputError(
                f"cannot resume {self._folder / member.folder}, since {faults[0]}; undo that, or train a new "
                "run with start_from"
            )

    def _restored(self, rows: Sequence[Checkpoint]) -> Carry:
        progress = [x.progress for x in rows if x.progress]
        # Some may have been saved before this stage's test, and some after it.
        self._tests = min(processes.share(min(len(x.history.get("games", ())) for x in progress)))
        self._histories = [
            {k: v[: self._tests] for k, v in x.history.items() if self._tests} for x in progress
        ]
        shapes, metrics = self._program.one_carry
        state = {name: np.stack([x.arrays[name] for x in rows]) for name in shapes}
        running = {k: np.array([x.running.get(k, 0) for x in progress], v.dtype) for k, v in metrics.items()}
        # An older run counted neither, and a count from its middle would be wrong.
        self._seconds = progress[0].running.get(SECONDS, math.nan)
        self._lacks_steps = STEPS not in progress[0].running
        return self._program.placement.put((state, running))

    def _open_log(self, row: int, member: Member, folder: Path) -> None:
        self._logs[row] = Log(folder, self._histories[row] if self._tests else {}, self._controls.tensorboard)

    def _test(self) -> None:
        """A signal does not wait for a long match. A run that is saved during one resumes with it."""

        def save_and_say() -> None:
            self._save()
            self._controls.saved_by_signal()

        def log(row: int, member: Member, folder: Path) -> None:
            if member.config.snapshots:
                (folder / layout.SNAPSHOTS).mkdir(exist_ok=True)
                path = folder / layout.SNAPSHOTS / f"{columns['games'][row]}{SUFFIX}"
                checkpoint.write(path, Checkpoint(member.config, row_of(states, row)))
            found = self._with_totals({name: column[row].item() for name, column in columns.items()})
            self._logs[row].add(found | ({BILLIONS: 0} if BILLIONS in self._logs[row].history else {}))

        is_alone = jax.process_count() == 1
        if not is_alone and max(processes.share(self._seconds_per_test)) > _SECONDS_PER_CALL:
            self._save()  # The processes could not agree on a checkpoint while their devices are busy.
        began = time.monotonic()
        with stopping.grace_period(last_act=save_and_say if is_alone else None):
            columns = self._program.test(self._hyperparameters, self._carry, self._tests)
        wanted = any(member.config.snapshots for member in self._own.values())
        states = fetch(self._carry[0], copy=False) if wanted else None
        self._for_own(log)
        self._tests, self._seconds_per_test = self._tests + 1, time.monotonic() - began

    def _save(self) -> None:
        """The last two are kept, and an older one goes only when every member has the new."""
        if (reached := (self._updates, self._tests)) <= self._saved_progress:
            return
        began, carry = time.monotonic(), fetch(self._carry, copy=False)
        with stopping.grace_period(math.inf):
            self._for_own(
                lambda row, x, folder: layout.save(folder, self._games, self._checkpoint(carry, row))
            )
            if self._saved_games < self._games:
                self._for_own(lambda row, x, folder: layout.remove_checkpoints(folder, self._saved_games))
        self._saved_games, self._saved_progress, self._saved_at = self._games, reached, time.monotonic()
        self._seconds_per_save = self._saved_at - began

    def _write_weights(self, first_kept: int) -> None:
        def write(row: int, member: Member, folder: Path) -> None:
            whole = self._checkpoint(carry, row)
            for name, names in exports.items():
                arrays = {x: whole.arrays[x] for x in names}
                checkpoint.write(folder / f"{name}{SUFFIX}", Checkpoint(member.config, arrays, export=name))
            checkpoint.write(folder / layout.WEIGHTS, whole)
            layout.remove_checkpoints(folder, first_kept)

        carry, exports = fetch(self._carry, copy=False), self._program.learner.exports
        with stopping.grace_period(math.inf):
            self._for_own(write)

    def _checkpoint(self, carry: Carry, row: int) -> Checkpoint:
        member, (state, running) = self._own[row], row_of(carry, row)
        running = self._with_totals({name: x.item() for name, x in running.items()})
        progress = Progress(self._logs[row].history, running, self._chunk.fingerprints[member.setting])
        return Checkpoint(member.config, state, progress)

    def _with_totals(self, metrics: dict[str, Any]) -> dict[str, Any]:
        known = {name: x for name, x in metrics.items() if not (self._lacks_steps and name == STEPS)}
        return known | ({} if math.isnan(self._seconds) else {SECONDS: self._seconds})

    def _for_own(self, work: Callable[[int, Member, Path], None]) -> None:
        """Each process writes its own members, and waits for the others."""

        def for_each() -> None:
            for row, member in self._own.items():
                work(row, member, self._folder / member.folder)

        processes.everywhere(for_each)

    def _synchronise(self, seconds: float) -> float:
        """Saves or stops if any process wants to. Returns the seconds of the slowest."""
        pause = self._controls.checkpoint_seconds
        pause = _WORK_PER_SAVE * max(self._seconds_per_save, 0.1) if pause is None else pause
        mine = seconds, time.monotonic() - self._saved_at >= pause, self._controls.wants_stop()
        seconds, is_due, must_stop = map(max, zip(*processes.share(mine), strict=True))
        if is_due or must_stop:
            self._save()
        if must_stop:
            raise StoppedError
        return seconds

    def _words(self) -> str:
        histories = [log.history for log in self._logs.values() if log.history]
        if histories and "blunders" in histories[0]:
            return f"thrown away {np.mean([x['blunders'][-1] for x in histories]):.1%}"
        if histories and NASH_CONV in histories[0]:
            return f"NashConv {np.mean([x[NASH_CONV][-1] for x in histories]):.4f}"
        returns = [x.get("exact_return", x["mean_return"])[-1] for x in histories]
        return f"return {np.mean(returns):+.4f}" if returns else ""

    @property
    def _games(self) -> int:
        return self._updates * self._program.config.batch_size


def _set_aside(state: str, fault: str) -> None:
    _log.warning("%s, so an earlier checkpoint is used", fault)
    layout.set_aside(Path(state), "damaged")
