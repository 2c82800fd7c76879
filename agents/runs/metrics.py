"""A run's metrics, and their files: `metrics.csv` and TensorBoard's events. Neither is ever read back."""

import csv
import importlib.util
import io
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgames._internal.files import write_whole
from jaxgames.agents.reports.tables import cell
from jaxgames.errors import InputError

CSV, EVENTS = "metrics.csv", "events.out.tfevents.jaxgames"
DIVERGED, FORFEITS, NASH_CONV, SECONDS = "diverged", "forfeits", "nash_conv", "seconds"
RUN_COLUMNS = (
    *("games", "win", "draw", "loss", "mean_return", "return_low", "return_high", "exact_return", "gap"),
    *("return_per_round", "blunders", "score_lost", NASH_CONV, FORFEITS, DIVERGED, SECONDS),
)
FINISHED = "finished_games"
"""The metric of a learner whose update does not play just `batch_size` games."""

History = dict[str, list[Any]]
Columns = dict[str, np.ndarray]


class Log:
    """One member's metrics. Making it rewrites its files, whatever was logged after its checkpoint."""

    def __init__(self, folder: Path, history: History, tensorboard: bool) -> None:
        self.history = history
        self._csv, self._events = folder / CSV, folder / EVENTS
        self._tensorboard = tensorboard or self._events.exists()
        rows = self._rows(0)
        write_whole(self._csv, _csv_lines(rows, header=True))
        if self._tensorboard:
            write_whole(self._events, _events(rows))

    def add(self, row: Mapping[str, Any]) -> None:
        tests = len(self.history.get("games", ()))
        for name in {**self.history, **row}:
            self.history.setdefault(name, [None] * tests).append(row.get(name))
        _append(self._csv, _csv_lines(self._rows(tests), header=not tests))
        if self._tensorboard:
            _append(self._events, _events(self._rows(tests)))

    def _rows(self, first: int) -> list[dict[str, Any]]:
        """The files keep the columns with which the run began."""
        kept = {name: x[first:] for name, x in self.history.items() if x[0] is not None}
        return [dict(zip(kept, row, strict=True)) for row in zip(*kept.values(), strict=True)]


def as_columns(history: History) -> Columns:
    return {name: np.array(x, float if None in x else None) for name, x in history.items()}


def has_diverged(columns: Mapping[str, np.ndarray]) -> bool:
    return bool(
        np.any(columns.get(DIVERGED, 0) > 0) or not np.isfinite(columns.get("prediction_error", 0)).all()
    )


def check_tensorboard() -> None:
    if not importlib.util.find_spec("tensorboard"):
        raise InputError(
            "TensorBoard is not installed; in the jaxgames folder, run: pip install '.[tensorboard]'"
        )


def _append(path: Path, content: bytes) -> None:
    """A write that fails leaves no part of a row."""
    size = path.stat().st_size if path.exists() else 0
    try:
        with path.open("ab") as file:
            file.write(content)
    except OSError:
        os.truncate(path, size)
        raise


def _csv_lines(rows: Sequence[Mapping[str, Any]], header: bool) -> bytes:
    text, lines = io.StringIO(), [*rows[:header], *(row.values() for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return text.getvalue().encode()


def _events(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """TensorBoard's own writers keep a thread and an open file for each run, which a large sweep cannot."""
    check_tensorboard()
    from tensorboard.compat.proto import event_pb2, summary_pb2
    from tensorboard.summary.writer.record_writer import RecordWriter

    content = io.BytesIO()
    for row in rows:
        values = [{"tag": name, "simple_value": x} for name, x in row.items() if name != "games"]
        summary = summary_pb2.Summary(value=values)
        event = event_pb2.Event(wall_time=time.time(), step=row["games"], summary=summary)
        RecordWriter(content).write(event.SerializeToString())
    return content.getvalue()
