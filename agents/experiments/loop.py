"""Trains one part from its last checkpoint to the end: tests after each stage, logs, and saves."""

import dataclasses
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax

from jaxgames._internal import stopping
from jaxgames.agents.experiments import hosts, progress
from jaxgames.agents.experiments.grid import Member
from jaxgames.agents.experiments.logs import Logs
from jaxgames.agents.experiments.placement import fetch, row_of
from jaxgames.agents.experiments.program import Program, tree_bytes
from jaxgames.agents.experiments.testing import Columns, as_played
from jaxgames.agents.storage import runs, weights

_SECONDS_PER_CALL, _LONGEST_WAIT = 1.0, 5.0  # A signal waits for the call in progress, to save after it.
_WORK_PER_SAVE = 50  # Saving then takes a fiftieth of the time.


class StoppedError(Exception):
    """The run was asked to stop, and has been saved."""


@dataclasses.dataclass(frozen=True)
class Controls:
    """Nothing here changes a run's results."""

    checkpoint_seconds: float | None = None
    """None keeps the time between checkpoints in step with their cost."""
    tensorboard: bool = False
    wants_stop: Callable[[], bool] = lambda: False
    on_save: Callable[[], None] = lambda: None
    """Is called if a signal's thread has saved the run, and is about to end the process."""
    show: Callable[[int, Sequence[Columns]], None] = lambda games, history: None


class Loop:
    def __init__(
        self, program: Program, members: Sequence[Member], folder: Path, checkpoints: Path, controls: Controls
    ) -> None:
        self._folder = folder
        self._program, self._checkpoints, self._controls = program, checkpoints, controls
        self._rows = program.own_members(len(members))
        self.own_members = [members[row] for row in program.placement.own_rows.tolist() if row < len(members)]
        self._logs = Logs([folder / member.folder for member in self.own_members], controls.tensorboard)
        self._hyperparameters = program.hyperparameters(members)
        saved = progress.restore(checkpoints, self._rows, program.one_carry, program.config)
        if saved is None and program.config.extensions:
            saved = progress.of_finished_members(folder, [members[row] for row in self._rows], program)
        self._carry = program.placement.put(saved.carry) if saved else program.start(self._hyperparameters)
        self._history = saved.history if saved else []
        self._updates = saved.games // program.config.batch_size if saved else 0
        self._saved_progress = self._updates, len(self._history)
        self._saved_at, self._seconds_per_test = time.monotonic(), math.inf
        self._seconds_per_save = 0.1 + len(self._rows) * tree_bytes(program.one_carry) / 2e8  # A first guess.

    def finish(self) -> None:
        """Raises `StoppedError` if any process is asked to stop."""
        hosts.everywhere(lambda: self._logs.restart(self._history))
        self._controls.show(self._games, self._history)
        updates_per_call = 1
        for number, stage in list(enumerate(self._program.stages))[len(self._history) :]:
            while len(self._history) <= number:
                start, stop = self._updates, min(self._updates + updates_per_call, stage.stop)
                began = time.monotonic()
                with stopping.patience(_LONGEST_WAIT):
                    self._carry = self._program.advance(
                        self._hyperparameters, self._carry, stage, start, stop
                    )
                self._updates, seconds = stop, time.monotonic() - began
                if stop == stage.stop:
                    self._test(number)
                self._controls.show(self._games, self._history)
                seconds = self._synchronise(seconds)
                updates_per_call = (
                    int(min(_SECONDS_PER_CALL * (stop - start) / seconds, 10 * updates_per_call)) or 1
                )

    def _test(self, stage: int) -> None:
        """A signal does not wait for a long match. A run that is saved during one resumes with it."""

        def save_and_say() -> None:
            self.save()
            self._controls.on_save()

        is_alone = jax.process_count() == 1
        if not is_alone and max(hosts.share(self._seconds_per_test)) > _SECONDS_PER_CALL:
            self.save()  # The processes could not agree on a checkpoint while their devices are busy.
        began = time.monotonic()
        with stopping.patience(last_act=save_and_say if is_alone else None):
            columns = self._program.test(self._hyperparameters, self._carry, stage)
        hosts.everywhere(lambda: self._keep_snapshots(as_played(columns)["games"]))
        self._history.append(columns)
        self._seconds_per_test = time.monotonic() - began
        hosts.everywhere(lambda: self._logs.add(columns))

    def _keep_snapshots(self, games: Any) -> None:
        wanted = [(row, member) for row, member in enumerate(self.own_members) if member.config.snapshots]
        states = self.states() if wanted else None
        for row, member in wanted:
            path = self._folder / member.folder / runs.SNAPSHOTS / f"{games[row]}{weights.SUFFIX}"
            path.parent.mkdir(exist_ok=True)
            weights.write(path, member.config, row_of(states, row))

    def save(self) -> None:
        if (reached := (self._updates, len(self._history))) > self._saved_progress:
            saved = progress.Progress(self._games, fetch(self._carry, copy=False), self._history)
            began = time.monotonic()
            with stopping.patience(math.inf):
                progress.save(self._checkpoints, self._rows, saved)
            self._saved_progress, self._saved_at = reached, time.monotonic()
            self._seconds_per_save = self._saved_at - began

    def states(self) -> Any:
        """In numpy. The first rows are those of `own_members`."""
        return fetch(self._carry[0], copy=False)

    def _synchronise(self, seconds: float) -> float:
        """Saves or stops if any process wants to. Returns the seconds of the slowest."""
        pause = self._controls.checkpoint_seconds
        pause = _WORK_PER_SAVE * max(self._seconds_per_save, 0.1) if pause is None else pause
        mine = seconds + 1e-6, time.monotonic() - self._saved_at >= pause, self._controls.wants_stop()
        seconds, is_due, must_stop = map(max, zip(*hosts.share(mine), strict=True))
        if is_due or must_stop:
            self.save()
        if must_stop:
            raise StoppedError
        return seconds

    @property
    def _games(self) -> int:
        return self._updates * self._program.config.batch_size
