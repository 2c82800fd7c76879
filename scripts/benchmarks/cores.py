"""Searches on all the cores, beside the same work on one. A step is a position solved, or a game."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import psutil

import jaxgames
from jaxgames._internal.batching import take
from jaxgames.agents.players.loading import load
from jaxgames.evaluation.scorer import Scorer
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare

POSITIONS, EMPTY_SQUARES, GAMES, EFFORT = 128, 15, 64, 0.02
_ROUNDS = 3


class _Uncached(Scorer):
    cache_name = None


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    game, key = jaxgames.make("othello"), jax.random.key(0)
    play = jax.jit(jax.vmap(functools.partial(jaxgames.rollout, game, [game.random_action] * 2)))
    states = take(play(jax.random.split(key, POSITIONS)).states, np.s_[:, 60 - EMPTY_SQUARES])
    best: Any = load("best", game)
    works: dict[str, Callable[[], int]] = {
        "solves": lambda: len(_Uncached(game, 10**9).solve(states, ~states.terminated)[1]),
        "a match of best": lambda: jaxgames.match(game, best.with_effort(EFFORT), None, key, GAMES).games,
    }
    for label, work in works.items():
        count = work()  # It compiles.
        peer = Program(functools.partial(_on_one_core, work)) if hasattr(os, "sched_setaffinity") else None
        yield compare(game.name, label, count, Program(work), "one core" if peer else "", peer, _ROUNDS)


def _on_one_core(work: Callable[[], int]) -> int:
    def pin(cores: set[int]) -> None:
        for thread in psutil.Process().threads():
            with contextlib.suppress(ProcessLookupError):  # It has ended since.
                os.sched_setaffinity(thread.id, cores)

    cores = os.sched_getaffinity(0)
    pin({min(cores)})
    try:
        return work()
    finally:
        pin(cores)


BENCHMARK = Benchmark(("cores",), comparisons)
