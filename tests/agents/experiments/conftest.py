import signal

import pytest

from jaxgames.agents.reports import lone_run
from jaxgames.agents.runs import planning
from jaxgames.agents.runs.metrics import Logs

_programs = {}


@pytest.fixture(autouse=True)
def quick_repeats(monkeypatch):
    """Compiling and drawing are most of a small run. Tests that repeat a command compile it once."""
    make = planning.Planner._program

    def remembered(planner, kind, members):
        key = repr(planner._grid.settings), planner._kinds.index(kind), members
        if key not in _programs:
            _programs[key] = make(planner, kind, members)
        return _programs[key]

    monkeypatch.setattr(planning.Planner, "_program", remembered)
    monkeypatch.setattr(lone_run, "write_strategy", lambda *_: None)


@pytest.fixture
def at_row(monkeypatch):
    """Sends a signal, or calls a function, just after the n-th row from now is logged."""

    def arrange(number, event):
        add, counts = Logs.add, iter(range(1, 1000))

        def add_and_act(logs, stage):
            add(logs, stage)
            if next(counts) == number:
                event() if callable(event) else signal.raise_signal(event)

        monkeypatch.setattr(Logs, "add", add_and_act)

    return arrange
