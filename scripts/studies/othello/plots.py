"""The plots that are missing from slides 20 to 29, drawn from our runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgames.agents.reports import figures
from jaxgames.scripts.studies.othello.experiment import PREDICTED_AT, Plan
from jaxgames.scripts.studies.othello.runs import CENTRES, Results

Line = tuple[str, str]
"""An experiment and one of its pairings."""

HEADLINE: Line = ("rl1", "black against hp1")
BY_CENTRES = {n: ("rl1" if n == 100 else f"rl1_{n}", HEADLINE[1]) for n in CENTRES}
RIVALS: dict[str, Line] = {
    "MMRL, NGNet": ("rl1", "black against hp2"),
    "TD(0)": ("td", "black against hp2"),
    "TD(0) of one ply": ("td_one_ply", "black against hp2 at one ply"),
    "TD(0) of one ply, tested at two": ("td_one_ply", "black against hp2"),
    "MMRL, MLP": ("mlp", "black against hp2"),
}
_SMOOTHED_OVER = 5


def curves(results: Results, line: Line, figure: str = "score") -> np.ndarray:
    """float[seeds, tests]"""
    return np.array([run[line[1]][figure] for run in results.runs[line[0]]])


def schemes(colour: str, opponent: str) -> dict[str, Line]:
    pairing = f"{colour} against {opponent}"
    return {"RL1": ("rl1", pairing), "RL2": (f"rl2_{colour}", pairing), "SL": ("sl", pairing)}


def predictions(results: Results) -> tuple[np.ndarray, np.ndarray]:
    """The last test's estimates as [len(PREDICTED_AT), games] and its final leads, over all seeds."""
    records = [run[HEADLINE[1]] for run in results.runs[HEADLINE[0]] if run[HEADLINE[1]]["finite"]]
    estimates = [np.empty((len(PREDICTED_AT), 0)), *(record["estimates"] for record in records)]
    return np.hstack(estimates), np.array([lead for record in records for lead in record["leads"]])


def draw_all(folder: Path, results: Results, plan: Plan) -> None:
    games = np.arange(1, plan.tests + 1) * plan.games // plan.tests

    def draw(axes: Any, title: str, lines: Mapping[str, Line]) -> None:
        for label, line in lines.items():
            runs = _smoothed(curves(results, line))
            figures.draw_band(axes, games, runs.mean(axis=0), runs.min(axis=0), runs.max(axis=0), label)
        _finish(axes, title, "score", (0, 1))

    with figures.figure(folder / "learning.png", columns=2) as (panels,):
        for axes, figure, limits in zip(panels, ("score", "discs"), ((0, 1), (0, 64)), strict=True):
            for seed, run in enumerate(curves(results, HEADLINE, figure)):
                axes.plot(games, run, linewidth=1, label=f"seed {seed}")
            _finish(axes, f"RL1, {HEADLINE[1]}", figure, limits)
    with figures.figure(folder / "predictions.png", columns=len(PREDICTED_AT), size=(3.6, 3.6)) as (panels,):
        estimates, leads = predictions(results)
        for axes, ply, estimate in zip(panels, PREDICTED_AT, estimates, strict=True):
            axes.axline((0, 0), slope=1, color="grey", linewidth=0.8, linestyle=":")
            axes.scatter(estimate, leads, s=7, alpha=0.5, linewidths=0)
            axes.set(title=f"after {ply} plies", xlabel="predicted lead", xlim=(-64, 64), ylim=(-66, 66))
        panels[0].set_ylabel("final lead in discs")
    with figures.figure(folder / "centres.png", size=(6.5, 3.8)) as ((axes,),):
        draw(axes, f"RL1, {HEADLINE[1]}", {f"{n} centres": line for n, line in BY_CENTRES.items()})
    with figures.figure(folder / "schemes.png", rows=2, columns=2) as grid:
        for row, colour in zip(grid, ("black", "white"), strict=True):
            for axes, opponent in zip(row, ("hp1", "hp2"), strict=True):
                draw(axes, f"{colour} against {opponent}", schemes(colour, opponent))
    with figures.figure(folder / "rivals.png", columns=2) as ((rule, network),):
        draw(rule, "the rule: black against hp2", {k: x for k, x in RIVALS.items() if x[0] != "mlp"})
        draw(
            network,
            "the network: black against hp2",
            {k: x for k, x in RIVALS.items() if not x[0].startswith("td")},
        )


def _smoothed(runs: np.ndarray) -> np.ndarray:
    """A moving average over neighbouring tests."""
    reach = _SMOOTHED_OVER // 2
    return np.stack(
        [runs[:, max(at - reach, 0) : at + reach + 1].mean(axis=1) for at in range(runs.shape[1])], 1
    )


def _finish(axes: Any, title: str, figure: str, limits: Sequence[float]) -> None:
    axes.axhline(sum(limits) / 2, color="grey", linewidth=0.8, linestyle=":")
    axes.set(title=title, xlabel="games trained", ylabel=figure, ylim=limits)
    axes.grid(True, alpha=0.3)
    axes.legend(loc="best")
    figures.count_ticks(axes.xaxis)
