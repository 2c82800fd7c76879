import csv
import os
import subprocess
import sys
import time
from pathlib import Path

from jaxgames.agents.runs import players

HERE = Path(__file__).parent
TOY = "train toy.toml"
"""Sixteen updates of four games, with a test after every fourth."""
GRID, OFTEN = "--seeds 3 --sweep rate=0.5,1", "--checkpoint-every 0"
MEMBER = "members/2_rate=1/seed_1"


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def timeless(path):
    return [{name: x for name, x in row.items() if name != "seconds"} for row in rows(path)]


def arrays(run):
    return dict(players.read(Path(run)).arrays)


def members(folder):
    folder = Path(folder)
    is_sweep = (folder / "members.csv").exists()
    return [folder / row["folder"] for row in rows(folder / "members.csv")] if is_sweep else [folder]


def assert_same(first, second):
    """Two finished runs or sweeps have the same rows, but for `seconds`, and the same weights."""
    for one, other in zip(members(first), members(second), strict=True):
        assert timeless(one / "metrics.csv") == timeless(other / "metrics.csv") != []
        found, expected = ({name: x.tobytes() for name, x in arrays(run).items()} for run in (one, other))
        assert found == expected != {}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def cut(path):
    Path(path).write_bytes(Path(path).read_bytes()[:-9])


def start(line, **environment):
    """The command in a process of its own, whose compilation cache is in the current folder."""
    imports = ["--import", HERE / "toy.py"] * line.startswith(TOY)
    return subprocess.Popen(
        [sys.executable, "-m", "jaxgames", *imports, *line.split()],
        env=os.environ
        | {"JAX_PLATFORMS": "cpu", "XDG_CACHE_HOME": str(Path("cache").resolve())}
        | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == status, err
    return out, err


def wait_for(pattern, process):
    while not any(Path().glob(pattern)):
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
