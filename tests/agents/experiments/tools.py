import csv
import os
import subprocess
import sys
import time
from pathlib import Path

import chex
import jax

from jaxgames.agents import load
from jaxgames.agents.runs.players import trained_game

SMALL = (
    "train blackjack_q --set games=8192 --set batch_size=256 --set evaluations=4 --set evaluation_games=100"
)
GRID = "--seeds 3 --sweep learning_rate=0.5,1"


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def player(run):
    return jax.device_get(jax.tree.leaves(load(run, trained_game(Path(run)))))


def members(folder):
    folder = Path(folder)
    is_sweep = (folder / "members.csv").exists()
    return [folder / row["folder"] for row in rows(folder / "members.csv")] if is_sweep else [folder]


def assert_same(first, second):
    """Two runs or two sweeps have the same rows, players and weights files."""
    for one, other in zip(members(first), members(second), strict=True):
        assert (one / "metrics.csv").read_text() == (other / "metrics.csv").read_text()
        chex.assert_trees_all_equal(player(one), player(other))
        assert weights_files(one) == weights_files(other)


def weights_files(run):
    return {path.name: path.read_bytes() for path in run.glob("*.safetensors")}


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in Path(folder).rglob("*")
    }


def start(line, **environment):
    """The command in a process of its own, whose compilation cache is in the current folder."""
    return subprocess.Popen(
        [sys.executable, "-m", "jaxgames", *line.split()],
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
