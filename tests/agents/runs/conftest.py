import functools
import shutil
import signal

import pytest

from jaxgames.agents.reports import lone_run, sweep_summary
from jaxgames.agents.runs import fingerprints, planning
from jaxgames.agents.runs.loop import Loop
from tests.agents.runs import toy
from tests.agents.runs.tools import HERE

_programs, _of_game = {}, functools.cache(fingerprints._of_game)


@pytest.fixture
def cli(cli, registries, monkeypatch, request):
    """With the toy run at hand. Compiling and drawing are most of it, so a program is compiled once."""
    toy.register()
    shutil.copy(HERE / "toy.toml", ".")
    make = planning.Program

    def remembered(config, learners, opponent, members, positions):
        flat = next(iter(learners.values()))
        if flat.start or config.players != ["random"] or "afresh" in request.fixturenames:
            return make(config, learners, opponent, members, positions)
        key = repr(
            (
                config.model_dump(exclude={"seed", "snapshots"}),
                [x.learner for x in learners.values()],
                members,
            )
        )
        if key not in _programs:
            _programs[key] = make(config, learners, opponent, members, positions)
        return _programs[key]

    monkeypatch.setattr(planning, "Program", remembered)
    monkeypatch.setattr(fingerprints, "_of_game", _of_game)
    if "afresh" not in request.fixturenames:
        monkeypatch.setattr(lone_run, "write", lambda *_: None)
        monkeypatch.setattr(sweep_summary, "_draw", lambda *_: None)
    return cli


@pytest.fixture
def afresh():
    """The test's runs compile and draw as a user's do."""


@pytest.fixture
def after_test(monkeypatch):
    """Sends a signal, or calls a function, just after the n-th test from now."""
    test = Loop._test

    def arrange(number, event=signal.SIGTERM):
        counts = iter(range(1, 1000))

        def test_and_act(loop):
            test(loop)
            if next(counts) == number:
                event() if callable(event) else signal.raise_signal(event)

        monkeypatch.setattr(Loop, "_test", test_and_act)

    return arrange


@pytest.fixture
def at_most_tests(after_test):
    return lambda count: after_test(count + 1, lambda: pytest.fail("it played again what it had saved"))
