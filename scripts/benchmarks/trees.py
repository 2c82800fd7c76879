"""CFR+ and NashConv beside OpenSpiel's C++. A step is one iteration, or one NashConv."""

import importlib.util
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax

import jaxgames
from jaxgames.agents import CFR
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled
from jaxgames.trees.tree import tree_of

GAMES: dict[str, jaxgames.Game] = {
    "leduc_poker": jaxgames.make("leduc_poker"),
    "oh_hell(players=3,num_suits=2,num_cards_per_suit=4,num_tricks_fixed=1)": jaxgames.make(
        "oh_hell", players=3, tricks=1, suits=2, ranks=4
    ),
}
"""By OpenSpiel's names."""
_ITERATIONS = 100


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    for theirs, game in GAMES.items():
        yield from _compare(game, theirs)


def _compare(game: jaxgames.Game, theirs: str) -> Iterator[Comparison]:
    began, learner, key = time.perf_counter(), CFR(game, _ITERATIONS), jax.random.key(0)
    tree_of(game)
    building, state = time.perf_counter() - began, jax.jit(learner.update)(learner.init(key), key)[0]
    iterations = compiled(learner.update, state, key, steps=lambda _: _ITERATIONS)
    measure = compiled(lambda x: jaxgames.nash_conv(game, x), learner.policy(state), steps=lambda _: 1)
    peers: Sequence[Any] = _open_spiel(theirs) if importlib.util.find_spec("pyspiel") else [None] * 2
    for work, ours, peer in zip(
        ("an iteration of CFR+", "NashConv"), (iterations, measure), peers, strict=True
    ):
        yield compare(
            game.name, work, 1, Program(ours.run, ours.compile_seconds + building), "OpenSpiel", peer
        )


def _open_spiel(name: str) -> list[Program]:
    import pyspiel

    def once(work: Callable[[], Any]) -> Program:
        return Program(lambda: len([work()]))

    solver = pyspiel.CFRPlusSolver(game := pyspiel.load_game(name))
    solver.evaluate_and_update_policy()
    table = solver.tabular_average_policy()
    return [once(solver.evaluate_and_update_policy), once(lambda: pyspiel.nash_conv(game, table))]


def _footnotes(rows: Sequence[Comparison]) -> list[str]:
    return [
        "CFR+ and NashConv: Oh Hell has three players, one trick and two suits of four. Each side's policy "
        "is its own table. Our compile time includes building the tree, which OpenSpiel walks anew each time."
    ]


BENCHMARK = Benchmark(("trees",), comparisons, _footnotes)
