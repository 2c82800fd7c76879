"""Times programs against one another."""

import dataclasses
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax

_SECONDS_PER_ROUND, _SECONDS_FOR_ALL_ROUNDS, _FEWEST_ROUNDS = 0.15, 10, 3


@dataclasses.dataclass(frozen=True)
class Program:
    run: Callable[[], int]
    """Does the work once, waits for it, and returns the number of steps taken."""
    compile_seconds: float = 0.0
    prepare: Callable[[], None] = lambda: None
    """Comes before each run, and is not timed."""


@dataclasses.dataclass(frozen=True)
class Comparison:
    """One row of the benchmark. The peer's figures are None where it is not installed."""

    game: str
    work: str
    batch: int
    steps_per_second: float
    compile_seconds: float
    peer: str
    peer_steps_per_second: float | None
    peer_compile_seconds: float | None
    ratio: float | None


@dataclasses.dataclass(frozen=True)
class Benchmark:
    """What `jaxgames bench` needs to know about a benchmark.

    Attributes:
        names: The names on the command line that run it.
        comparisons: `comparisons(name, batch)` does the timing, and yields the rows of the table.
        footnotes: The notes to print under the table, given this benchmark's rows.
    """

    names: tuple[str, ...]
    comparisons: Callable[[str, int], Iterator[Comparison]]
    footnotes: Callable[[Sequence[Comparison]], list[str]] = lambda rows: []


def compiled(function: Callable[..., Any], *arguments: Any, steps: Callable[[Any], int]) -> Program:
    """Compiles ahead of time. `steps` tells from the function's result how many steps it took."""
    start = time.perf_counter()
    executable = jax.jit(function).lower(*arguments).compile()
    seconds = time.perf_counter() - start
    # The arguments never change, so the count is taken once, outside the timing.
    count = steps(executable(*arguments))

    def run() -> int:
        jax.block_until_ready(executable(*arguments))
        return count

    return Program(run, seconds)


def compare(
    game: str, work: str, batch: int, ours: Program, peer: str, theirs: Program | None, rounds: int = 7
) -> Comparison:
    if theirs is None:
        (speed,) = _speeds([ours], rounds)
        return Comparison(game, work, batch, speed, ours.compile_seconds, peer, None, None, None)
    speed, peer_speed = _speeds([ours, theirs], rounds)
    return Comparison(
        game,
        work,
        batch,
        speed,
        ours.compile_seconds,
        peer,
        peer_speed,
        theirs.compile_seconds,
        speed / peer_speed,
    )


def _speeds(programs: Sequence[Program], rounds: int) -> list[float]:
    """Median steps a second. The programs take turns, so that background load slows both."""
    timed: list[list[float]] = []
    deadline = time.perf_counter() + _SECONDS_FOR_ALL_ROUNDS
    while len(timed) < rounds and (len(timed) < _FEWEST_ROUNDS or time.perf_counter() < deadline):
        timed.append([_speed(program) for program in programs])
    return [statistics.median(speeds) for speeds in zip(*timed, strict=True)]


def _speed(program: Program) -> float:
    steps, elapsed = 0, 0.0
    while elapsed < _SECONDS_PER_ROUND:
        program.prepare()
        start = time.perf_counter()
        steps += program.run()
        elapsed += time.perf_counter() - start
    return steps / elapsed
