import contextlib
import gc
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from tests import compiling

GROUPS = {
    "recorded_cards": "/cards/|test_card_",
    "runs": "/experiments/",
    "random_games": "test_named_players|test_conformance|test_pictures|/records/",
    "first_agent": "test_docs.py|test_quickstart",
    "browser": "/web/",
}


def pytest_configure(config):
    if config.getoption("markexpr") == "not slow":
        compiling.hurry()
        compiling.cache_in(config.rootpath / ".pytest_cache" / "jax")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `--dist loadgroup`, tests that share compiled programs go to one worker: by default, a file's."""
    for item in items:
        path = item.nodeid.partition("::")[0]
        group = next((group for group, pattern in GROUPS.items() if re.search(pattern, path)), item.path.stem)
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_unconfigure():
    gc.freeze()  # Python would spend seconds on collecting JAX's caches as it exits.


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path_factory):
    """No test reads or writes the solved positions of whoever runs it."""
    monkeypatch.setattr(
        "jaxgames._internal.disk_cache.path", lambda: tmp_path_factory.getbasetemp() / "solved.sqlite"
    )


@pytest.fixture(autouse=True)
def room_for_programs():
    """One process cannot hold the programs of all the tests."""
    from jaxgames._internal.memory import make_room_for_programs

    make_room_for_programs()


@pytest.fixture
def registries():
    """Whatever the test registers or imports is forgotten after it."""
    from jaxgames import registry
    from jaxgames._internal import plugins
    from jaxgames.agents.core.registry import LEARNERS
    from jaxgames.agents.models.modules import NETWORKS
    from jaxgames.agents.players.registry import PLAYERS

    for kind in plugins.CATALOGS:
        plugins.load_shipped(kind)
    with contextlib.ExitStack() as stack:
        for names in (registry._GAMES, LEARNERS, NETWORKS, PLAYERS):
            stack.enter_context(mock.patch.dict(names))
        stack.enter_context(mock.patch.object(sys, "path", list(sys.path)))
        stack.callback(sys.modules.pop, "dots_and_boxes", None)
        yield


@pytest.fixture
def optimised():
    """For a test that runs its programs for longer than it takes to compile them."""
    with compiling.optimising():
        yield


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's data, which the project does not ship. See docs/development.md."""
    folder = os.environ.get("JAXGAMES_REFERENCE_DATA")
    if not folder:
        pytest.skip("JAXGAMES_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs a command line in an empty folder."""
    from jaxgames.scripts.cli import main  # Here, so that the process that only hands out tests is spared it.

    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        found = main(line.split())
        out, err = capfd.readouterr()
        assert found == status, err
        return SimpleNamespace(out=out, err=err)

    return run
