"""The loop of `jaxgames train`, with its tests, logs and saves, beside a bare scan. A step is a game."""

import functools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import jax

from jaxgames.agents import load, train
from jaxgames.agents.runs.config_files import find_config
from jaxgames.agents.runs.grid import read_grid
from jaxgames.agents.runs.loop import Controls, Loop
from jaxgames.agents.runs.planning import Planner
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled

CONFIG, OVERRIDES = "blackjack_q", ["games=10_000_000", "evaluations=10"]
_ROUNDS = 3


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    """Half of the shipped run, at its own batch size."""
    grid = read_grid(find_config(CONFIG), OVERRIDES)
    config, began = grid.members[0].config, time.perf_counter()
    planner = Planner(grid)
    (chunk,) = planner.compile(planner.divide(None), {0}, None)
    planner.compile_tests(chunk.program)
    compile_seconds = time.perf_counter() - began

    def whole_loop() -> int:
        with tempfile.TemporaryDirectory() as folder:
            Loop(Path(folder), chunk, Controls()).finish(lambda games, words: None, keeps_checkpoint=True)
        return config.games

    scan = functools.partial(train, games=config.games)
    bare = compiled(scan, config.make_learner(load), jax.random.key(0), steps=lambda _: config.games)
    ours = Program(whole_loop, compile_seconds)
    yield compare(config.game, "training loop", config.batch_size, ours, "bare scan", bare, _ROUNDS)


BENCHMARK = Benchmark(("training",), comparisons)
