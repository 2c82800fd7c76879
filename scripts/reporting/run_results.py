"""What `train` prints when a run or a sweep has finished."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgames.agents.reports.columns import COLUMNS
from jaxgames.agents.reports.sweep_summary import METRICS, final_figures, read_runs
from jaxgames.agents.runs.grid import Grid
from jaxgames.agents.runs.metrics import FORFEITS, NASH_CONV, has_diverged
from jaxgames.scripts.reporting.terminal import print_table


def show_run(folder: Path, grid: Grid) -> None:
    ((metrics,),) = read_runs(folder, grid)
    row = {name: column[-1] for name, column in metrics.items()}
    gap = f", to within {row['gap']:.6f} of the optimal return" if "gap" in row else ""
    outcome = ", and diverged" if has_diverged(metrics) else gap
    print(f"Trained on {row['games']:,.0f} {grid.members[0].config.spec.unit}{outcome}. Saved in {folder}")
    if "blunders" in row and not has_diverged(metrics):
        print(f"It throws away {row['blunders']:.1%} of the graded positions, where the choice matters.")
    if np.isfinite(row.get(NASH_CONV, np.nan)):
        print(f"Its NashConv is {row[NASH_CONV]:.4g}: the sum of what a best response gains in each seat.")
    if "accuracy_low" in row and not has_diverged(metrics):
        share, low, high = (f"{row['accuracy' + end]:.1%}" for end in ("", "_low", "_high"))
        print(f"It matches {share} [{low}, {high}] of the moves in held-out games.")
    if has_diverged(metrics):
        print(
            "warning: the run diverged, so its player's moves mean nothing; lower the rates", file=sys.stderr
        )
    _warn(grid, [metrics])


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
    print_table([*keys, *(COLUMNS[name].label for name in metrics), "diverged"], rows, len(keys))
    print(f"\nSaved in {folder}. Each member is a player, such as {folder / grid.members[0].folder}")
    every_run = [run for runs in by_setting for run in runs]
    if diverged := sum(map(has_diverged, every_run)):
        print(f"warning: {diverged:,} members diverged; members.csv flags them", file=sys.stderr)
    _warn(grid, every_run)


def _warn(grid: Grid, runs: Sequence[Mapping[str, Any]]) -> None:
    lasts = [{name: column[-1] for name, column in run.items()} for run in runs]
    if games := sum(int(last.get(FORFEITS, 0)) for last in lasts):
        print(f"warning: {games:,} games of the last test ended on an illegal action", file=sys.stderr)
    if any(np.isnan(last.get(NASH_CONV, 0)) and not has_diverged(last) for last in lasts):
        print(
            "warning: there is no NashConv, since the policy reads hidden cards or plays illegal actions; "
            "jaxgames grade says where",
            file=sys.stderr,
        )
    warnings = (member.config.spec.warning(last) for member, last in zip(grid.members, lasts, strict=True))
    if found := [*filter(None, warnings)]:
        print(f"warning: {f'in {len(found):,} members, ' * grid.is_sweep}{found[0]}", file=sys.stderr)


def figure_text(final: Mapping[str, Any], name: str) -> str:
    if name not in final:
        return "-"
    mean, low, high = (f"{final[name + end]:{COLUMNS[name].style}}" for end in ("", "_low", "_high"))
    if not np.isnan(final[f"{name}_low"]):
        return f"{mean} [{low}, {high}]"
    return f"{mean} [no bound: the seeds agree]" if final["seeds"] > 1 else mean
