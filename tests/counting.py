"""Counts the programs that the tests compile, or read from the cache, in pytest's own processes."""

import jax
import pytest

_programs = [0]


def pytest_addoption(parser):
    parser.addoption("--max-programs", type=int, help="fail if the tests compile more programs than this")


def pytest_configure():
    def count(event, *_, **__):
        _programs[0] += event.endswith("/backend_compile_duration")

    jax.monitoring.register_event_duration_secs_listener(count)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    _programs[0] += getattr(node, "workeroutput", {}).get("programs", 0)


def pytest_sessionfinish(session):
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["programs"] = _programs[0]
    elif _is_refused(session.config):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    limit = config.getoption("max_programs")
    text = f"compiled {_programs[0]:,} programs" + (f", where 1 to {limit:,} are allowed" if limit else "")
    terminalreporter.write_line(text, red=_is_refused(config))


def _is_refused(config):
    """A count of 0 would mean that JAX has renamed its event."""
    limit = config.getoption("max_programs")
    return limit is not None and not 0 < _programs[0] <= limit
