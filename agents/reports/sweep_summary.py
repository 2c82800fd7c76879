"""The summary of a finished sweep: CSV files and curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgames.agents.reports import figures
from jaxgames.agents.reports.columns import COLUMNS, MOST_EXACT
from jaxgames.agents.reports.tables import write_csv
from jaxgames.agents.runs.grid import Grid
from jaxgames.agents.runs.layout import SUMMARY, history
from jaxgames.agents.runs.metrics import as_columns, has_diverged
from jaxgames.errors import DamagedError
from jaxgames.evaluation.intervals import interquartile_mean

METRICS = "mean_return", "win", "gap", "blunders", "score_lost", "nash_conv", "accuracy"
_MOST_CURVES = 12

Run = Mapping[str, np.ndarray]
"""The columns of a member's `metrics.csv`."""


def write(folder: Path, grid: Grid) -> None:
    by_setting = read_runs(folder, grid)
    curves = [summarise(runs) for runs in by_setting]
    rows = [
        [setting.values | _at(curve, stage) for stage in range(len(curve["games"]))]
        for setting, curve in zip(grid.settings, curves, strict=True)
    ]
    write_csv(folder / "curves.csv", [row for stages in rows for row in stages])
    write_csv(
        folder / SUMMARY,
        [
            stages[-1] | {"seeds": len(runs), "diverged": sum(map(has_diverged, runs))}
            for stages, runs in zip(rows, by_setting, strict=True)
        ],
    )
    write_csv(
        folder / "members.csv",
        [
            {"folder": member.folder.as_posix(), **grid.settings[member.setting].values}
            | {"seed": member.config.seed}
            | {name: value for name, value in _at(run, -1).items() if name not in grid.settings[0].values}
            | {"diverged": int(has_diverged(run))}
            for member, run in zip(grid.members, (run for runs in by_setting for run in runs), strict=True)
        ],
    )
    _draw(folder / "curves.png", [setting.label for setting in grid.settings], curves, len(grid.seeds))


def read_runs(folder: Path, grid: Grid) -> list[list[Run]]:
    by_setting: list[list[Run]] = [[] for _ in grid.settings]
    for member in grid.members:
        columns = as_columns(history(folder / member.folder))
        if len(columns.get("games", ())) != (tests := len(member.config.update_ranges)):
            raise DamagedError(f"the metrics of {folder / member.folder} should list its {tests:,} tests")
        by_setting[member.setting].append(columns)
    return by_setting


def summarise(runs: Sequence[Run], stages: slice = np.s_[:]) -> Run:
    """A diverged member counts with the results that it got: leaving it out would flatter its setting."""
    columns = {"games": np.mean([run["games"][stages] for run in runs], axis=0).round()}
    pays_one = all(np.allclose(run["mean_return"], run["win"] - run["loss"], atol=1e-5) for run in runs)
    limits = {name: x[-2:] for name, x in COLUMNS.items()} | ({"mean_return": (-1, 1)} if pays_one else {})
    for name in (name for name in METRICS if all(name in run for run in runs)):
        estimates = np.clip(interquartile_mean(np.array([run[name][stages] for run in runs])), *limits[name])
        columns |= dict(zip((name, f"{name}_low", f"{name}_high"), estimates, strict=True))
    return columns


def final_figures(runs: Sequence[Run]) -> dict[str, Any]:
    return _at(summarise(runs, np.s_[-1:]), 0) | {"seeds": len(runs)}


def _at(columns: Run, stage: int) -> dict[str, Any]:
    values = {name: float(column[stage]) for name, column in columns.items()}
    return {name: int(value) if value.is_integer() else value for name, value in values.items()}


def _draw(path: Path, labels: Sequence[str], curves: Sequence[Run], seeds: int) -> None:
    names = [name for name in MOST_EXACT if all(name in curve for curve in curves)]
    ranked = sorted(range(len(curves)), key=lambda x: -COLUMNS[names[0]].better * curves[x][names[0]][-1])
    best = sorted(ranked[:_MOST_CURVES])
    with figures.figure(path, columns=len(names), size=(6.5, 4 + 0.17 * len(best))) as (panels,):
        for axes, name in zip(panels, names, strict=True):
            keys = "games", name, f"{name}_low", f"{name}_high"
            figures.draw_curves(axes, name, "games", ((labels[x], map(curves[x].get, keys)) for x in best))
        title = f"Interquartile mean of {seeds:,} seeds, with 95% interval" if seeds > 1 else "One seed"
        which = f": the best {len(best)} of {len(curves)} settings" * (len(best) < len(curves))
        panels[0].figure.suptitle(title + which)
        if labels[0]:
            panels[0].figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center")
