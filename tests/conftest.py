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

pytest_plugins = ["tests.counting"]
GROUPS = {
    "cards": "/cards/|test_card_|test_oh_hell",
    "boards": "/boards/|/search/|/records/|test_ntuple_td|test_minmax_rl|test_grades",
    "trees": "/trees/|test_cfr|test_exploit",
    "runs": "/runs/",
    "first_agent": "test_docs.py|test_quickstart",
    "browser": "/web/",
}
CARD_GAMES = "(?i)euchre|sergeant|oh_?hell|five_?hundred"


def wants_slow(config):
    return re.search(r"(?<!not )\bslow", config.getoption("markexpr"))


def pytest_configure(config):
    if not wants_slow(config):
        compiling.hurry()
    compiling.cache_in(config.rootpath / ".pytest_cache" / "jax")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `--dist loadgroup`, tests that share compiled programs go to one worker: by default, a file's."""
    if not wants_slow(config):  # A broad test may have a case at full size.
        config.hook.pytest_deselected(items=[x for x in items if x.get_closest_marker("slow")])
        items[:] = [x for x in items if not x.get_closest_marker("slow")]
    for item in items:
        path, _, name = item.nodeid.partition("::")
        group = next((group for group, pattern in GROUPS.items() if re.search(pattern, path)), item.path.stem)
        if group not in ("runs", "browser", "first_agent") and re.search(CARD_GAMES, name):
            group = "cards"
        item.add_marker(pytest.mark.xdist_group(item.path.stem if wants_slow(config) else group))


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
