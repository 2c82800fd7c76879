"""The Connect-4 solver beside BitBully, without its opening book. A step is a position solved."""

import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxgames
from jaxgames._internal.batching import stacked
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled

PONS_SETS = ("Test_L3_R1", "Test_L2_R1", "Test_L2_R2")
_ROUNDS = 3


def position_sets(game: Any) -> dict[str, list[str]]:
    """Move lists: Pons's where the reference data is at hand, or else openings of random play."""
    folder = Path(os.environ.get("JAXGAMES_REFERENCE_DATA", ""), "connect_four")
    if all((folder / name).is_file() for name in PONS_SETS):
        return {name: (folder / name).read_text(encoding="ascii").split()[::2] for name in PONS_SETS}
    keys = jax.random.split(jax.random.key(0), 500)
    games = jax.device_get(
        jax.jit(jax.vmap(lambda key: jaxgames.rollout(game, [game.random_action] * 2, key)))(keys)
    )
    return {
        "16 random plies": ["".join(map(str, moves[:16] + 1)) for moves in games.actions[games.live[:, 16]]]
    }


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    game: Any = jaxgames.make("connect_four")
    for work, lines in position_sets(game).items():
        states = stacked([jax.device_get(game.from_moves(line)) for line in lines])
        solve = jax.vmap(lambda state: jaxgames.solve(game, state).score)
        ours = compiled(solve, states, steps=lambda scores: int(np.isfinite(scores).sum()))
        theirs = _bitbully(lines) if importlib.util.find_spec("bitbully") else None
        yield compare(game.name, work, len(lines), ours, "BitBully", theirs, _ROUNDS)


def _bitbully(lines: list[str]) -> Program:
    import bitbully

    solver = bitbully.BitBully(opening_book=None)
    boards = [bitbully.Board([int(column) - 1 for column in line]) for line in lines]

    def run() -> int:
        return len([solver.mtdf(board) for board in boards])

    # Clearing its large table takes BitBully longer than solving an easy set.
    return Program(run, prepare=solver.reset_transposition_table)


BENCHMARK = Benchmark(("solver",), comparisons)
