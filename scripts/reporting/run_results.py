"""What `train` prints when a run or a sweep has finished."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgames.agents.experiments.grid import Grid
from jaxgames.agents.experiments.logs import has_diverged
from jaxgames.agents.reports.lone_run import metrics_of
from jaxgames.agents.reports.sweep_summary import METRICS, final_figures, read_runs
from jaxgames.agents.storage.adapters import FORFEITS
from jaxgames.agents.storage.config import RunConfig
from jaxgames.scripts.reporting.terminal import print_table


def show_run(folder: Path, config: RunConfig) -> None:
    metrics = metrics_of(folder, config)
    row = {name: column[-1] for name, column in metrics.items()}
    gap = f", to within {row['gap']:.6f} of the optimal return" if "gap" in row else ""
    print(f"Trained on {row['games']:,.0f} games{gap}. Saved in {folder}")
    if has_diverged(metrics):
        effect = "its state holds NaNs" if config.spec.is_plain else "plays at random"
        print(f"warning: the network diverged, and {effect}; lower the rates", file=sys.stderr)
    _warn_of_forfeits([metrics])
    if warning := config.spec.warning(row):
        print(f"warning: {warning}", file=sys.stderr)


def show_sweep(folder: Path, grid: Grid) -> None:
    by_setting = read_runs(folder, grid)
    finals = [final_figures(runs) for runs in by_setting]
    metrics = [name for name in METRICS if any(name in final for final in finals)]
    if len(grid.seeds) > 1:
        print(f"The interquartile mean of {len(grid.seeds):,} seeds, with its 95% interval\n")
    keys = list(grid.settings[0].values)
    rows = (
        [
            *setting.values.values(),
            *(figure_text(final, name) for name in metrics),
            str(sum(map(has_diverged, runs))),
        ]
        for setting, final, runs in zip(grid.settings, finals, by_setting, strict=True)
    )
    print_table([*keys, *(METRICS[name][0] for name in metrics), "diverged"], rows, len(keys))
    print(f"\nSaved in {folder}. Each member is a player, such as {folder / grid.members[0].folder}")
    every_run = [run for runs in by_setting for run in runs]
    if diverged := sum(map(has_diverged, every_run)):
        print(f"warning: {diverged:,} members diverged; members.csv flags them", file=sys.stderr)
    _warn_of_forfeits(every_run)
    if full := sum(bool(run["unstored"][-1]) for run in every_run if "unstored" in run):
        print(f"warning: the tables of {full:,} members filled up; raise capacity", file=sys.stderr)


def _warn_of_forfeits(runs: Sequence[Mapping[str, Any]]) -> None:
    if games := sum(int(run[FORFEITS][-1]) for run in runs if FORFEITS in run):
        print(f"warning: {games:,} games of the last test ended on an illegal action", file=sys.stderr)


def figure_text(final: Mapping[str, Any], name: str) -> str:
    if name not in final:
        return "-"
    mean, low, high = (f"{final[name + end]:{METRICS[name][1]}}" for end in ("", "_low", "_high"))
    if not np.isnan(final[f"{name}_low"]):
        return f"{mean} [{low}, {high}]"
    return f"{mean} [no bound: the seeds agree]" if final["seeds"] > 1 else mean
