"""Each member's `metrics.csv` and, if wanted, its events for TensorBoard."""

import csv
import importlib.util
import itertools
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from jaxgames.agents.experiments.testing import Columns, as_played
from jaxgames.agents.reports.tables import cell
from jaxgames.agents.storage import runs
from jaxgames.agents.storage.adapters import DIVERGED, FINISHED, RUN_COLUMNS
from jaxgames.agents.storage.config import RunConfig
from jaxgames.errors import InputError, about_file

EVENTS = "events.out.tfevents.jaxgames"
_ALWAYS_LOGGED = {"games", "win", "draw", "loss", "mean_return"}


class Logs:
    """`folders` are those of the first rows of the columns. Any further rows are padding."""

    def __init__(self, folders: Sequence[Path], tensorboard: bool) -> None:
        self._folders = folders
        self._tensorboard = tensorboard or any((folder / EVENTS).exists() for folder in folders)

    def restart(self, history: Sequence[Columns]) -> None:
        """Makes the files hold just these stages, whatever was logged after their checkpoint."""
        self._write(history, "w")

    def add(self, stage: Columns) -> None:
        self._write([stage], "a")

    def _write(self, stages: Sequence[Columns], mode: str) -> None:
        for member, folder in enumerate(self._folders):
            rows = [{name: column[member].item() for name, column in as_played(x).items()} for x in stages]
            with (folder / runs.METRICS).open(mode, newline="", encoding="utf-8") as file:
                writer = csv.writer(file, lineterminator="\n")
                if rows and not file.tell():
                    writer.writerow(map(cell, rows[0]))
                writer.writerows(map(cell, row.values()) for row in rows)
            if self._tensorboard:
                _write_events(folder / EVENTS, rows, mode)


def check_tensorboard() -> None:
    if not importlib.util.find_spec("tensorboard"):
        raise InputError(
            "TensorBoard is not installed; in the jaxgames folder, run: pip install '.[tensorboard]'"
        )


def _write_events(path: Path, rows: Sequence[Mapping[str, float]], mode: str) -> None:
    """TensorBoard's own writers keep a thread and an open file for each run, which a large sweep cannot."""
    check_tensorboard()
    from tensorboard.compat.proto import event_pb2, summary_pb2
    from tensorboard.summary.writer.record_writer import RecordWriter

    with path.open(mode + "b") as file:
        for row in rows:
            values = [{"tag": name, "simple_value": x} for name, x in row.items() if name != "games"]
            event = event_pb2.Event(
                wall_time=time.time(), step=row["games"], summary=summary_pb2.Summary(value=values)
            )
            RecordWriter(file).write(event.SerializeToString())


def read_metrics(folder: Path, config: RunConfig, is_finished: bool = True) -> dict[str, np.ndarray]:
    """Each column of a run's `metrics.csv`, which a spreadsheet may have saved again."""
    path, expected = folder / runs.METRICS, [stage.stop * config.batch_size for stage in config.update_ranges]
    with about_file(path):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        lines = list(itertools.dropwhile(lambda line: "mean_return" not in line.lower(), lines))
        if not lines:
            raise InputError("it has no header with the column mean_return")
        delimiter = max(",;\t", key=lines[0].count)
        header, *rows = (row for row in csv.reader(lines, delimiter=delimiter) if any(map(str.strip, row)))
        columns: dict[str, np.ndarray] = {}
        for name, *cells in itertools.zip_longest(header, *rows, fillvalue=""):
            try:  # Where a semicolon parts the cells, a comma is the decimal mark.
                numbers = [text.replace(",", "." if delimiter != "," else "") for text in cells]
                name = name.strip().removeprefix("'")
                columns[name.lower() if name.lower() in RUN_COLUMNS else name] = np.array(numbers, float)
            except ValueError:
                continue  # The user may have added a column of remarks.
        for name in sorted(_ALWAYS_LOGGED - set(columns)):
            raise InputError(f"its column {name} is missing, or has a cell that is not a number")
        games, expected = columns["games"].tolist(), expected if is_finished else expected[: len(rows)]
        played = sorted(columns[FINISHED].tolist()) if FINISHED in columns else expected
        if len(games) != len(expected) or games not in (played, expected):  # The latter before format 4.
            raise InputError(f"its column games should list the run's {len(expected):,} tests, in order")
    return as_played(columns)


def has_diverged(metrics: Mapping[str, np.ndarray]) -> bool:
    return bool(np.any(metrics.get(DIVERGED, 0)) or not np.isfinite(metrics.get("prediction_error", 0)).all())
