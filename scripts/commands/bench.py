"""`jaxgames bench`"""

import dataclasses
import importlib
import json
import pkgutil
import sys
from typing import Annotated

import jax
import typer

from jaxgames._internal.cores import CORES
from jaxgames._internal.progress import progress_bar
from jaxgames.errors import unknown
from jaxgames.registry import available_games
from jaxgames.scripts import benchmarks
from jaxgames.scripts.benchmarks import timing
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison
from jaxgames.scripts.commands import options
from jaxgames.scripts.reporting.terminal import print_table


def _find_benchmarks() -> list[Benchmark]:
    """Those of the games come first, in the order of `available_games`."""
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    modules = [importlib.import_module(f"{benchmarks.__name__}.{name}") for name in names]
    found = [module.BENCHMARK for module in modules if module is not timing]
    order = {game: place for place, game in enumerate(available_games())}
    return sorted(found, key=lambda benchmark: order.get(benchmark.names[0], len(order)))


BENCHMARKS = _find_benchmarks()
NAMES = list(dict.fromkeys(name for benchmark in BENCHMARKS for name in benchmark.names))


def bench(
    games: Annotated[
        list[str] | None, typer.Argument(metavar="[GAME]...", help=", ".join(NAMES), show_default="all")
    ] = None,
    batch: Annotated[int, typer.Option(min=1, max=2**20, help="Games played side by side.")] = 4096,
    as_json: options.Json = False,
) -> None:
    games = games or NAMES
    for name in games:
        if name not in NAMES:
            raise unknown("game", name, NAMES)
    results: list[Comparison] = []
    rows_of: dict[Benchmark, list[Comparison]] = {}
    with progress_bar("bench", len(games)) as show:
        for done, name in enumerate(games):
            show(done, name)
            for benchmark in BENCHMARKS:
                if name in benchmark.names:
                    measured = list(benchmark.comparisons(name, batch))
                    rows_of.setdefault(benchmark, []).extend(measured)
                    results += measured
        show(len(games))
    device = jax.devices()[0].device_kind
    if as_json:
        rows = [dataclasses.asdict(result) for result in results]
        print(json.dumps({"jax": jax.__version__, "device": device, "cores": CORES, "results": rows}))
    else:
        print(f"JAX {jax.__version__} on {device}, {CORES} CPU cores, batch {batch:,}\n")
        header = ["game", "work", "peer", "steps/s", "peer's", "ratio", "compile", "peer's"]
        print_table(header, map(_row, results), text_columns=3)
        for benchmark in BENCHMARKS:
            for note in benchmark.footnotes(rows_of[benchmark]) if benchmark in rows_of else []:
                print(f"\n{note}")
    absent = sorted({result.peer for result in results if result.peer and result.ratio is None})
    if absent:
        print(
            f"Not installed: {', '.join(absent)}. To compare, run this in the jaxgames folder: "
            f"pip install -e '.[{'bench,rejax' if 'Rejax' in absent else 'bench'}]'",
            file=sys.stderr,
        )


def _row(result: Comparison) -> list[str]:
    def shown(value: float | None, style: str, unit: str, scale: float = 1) -> str:
        return "-" if value is None else f"{value / scale:{style}}{unit}"

    speeds = result.steps_per_second, result.peer_steps_per_second
    return [
        result.game,
        result.work,
        result.peer,
        *(
            shown(x, ".2f", "M", 1e6)
            if speeds[0] > 1e5
            else shown(x, ",.0f" if (x or 0) >= 10 else ".2g", "")
            for x in speeds
        ),
        shown(result.ratio, ".2f" if (result.ratio or 0) < 2 else ".1f", "×"),
        shown(result.compile_seconds, ".1f", " s"),
        shown(result.peer_compile_seconds, ".1f", " s"),
    ]
