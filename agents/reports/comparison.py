"""Runs and sweeps side by side: each setting against the first, as data, a table and a figure."""

import dataclasses
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgames.agents.reports import differences, figures, tables
from jaxgames.agents.reports.columns import AXES, MOST_EXACT, column
from jaxgames.agents.runs import layout
from jaxgames.agents.runs.config import RunConfig
from jaxgames.agents.runs.folder import saved_grid
from jaxgames.agents.runs.metrics import as_columns, has_diverged
from jaxgames.errors import InputError, about_file, unknown
from jaxgames.evaluation.intervals import Interval
from jaxgames.records.record import options_of

MOST_SETTINGS = 24
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_OF_A_MATCH = ("mean_return", "win", "draw", "loss")
_log = logging.getLogger(__name__)


class Tested(NamedTuple):
    """A setting, with the columns of each seed."""

    name: str
    config: RunConfig
    seeds: Sequence[Mapping[str, np.ndarray]]


@dataclasses.dataclass(frozen=True)
class ComparedSetting:
    """One row of a `Comparison`. A figure that the runs cannot give is None.

    Attributes:
        name: The run, or the sweep and its swept values.
        seeds: How many it has.
        trained: Its games, steps or seconds at the last test, as the mean of the seeds.
        mean: The metric at the last test, as the mean of the seeds.
        interval: Its 95% interval over the seeds. For one seed's return or accuracy, it is over the games.
        difference: Its mean less the first setting's.
        difference_interval: The 95% interval of that.
        probability_of_improvement: The chance that one of its seeds is better than one of the first's. It
            is None for a metric with no known direction.
        verdict: In words, against the first.
        seeds_needed: If they are not separated, about how many seeds of each it would take.
    """

    name: str
    seeds: int
    trained: float
    mean: float | None
    interval: Interval | None
    difference: float | None = None
    difference_interval: Interval | None = None
    probability_of_improvement: float | None = None
    verdict: str = ""
    seeds_needed: int | None = None


@dataclasses.dataclass(frozen=True)
class Comparison:
    """What `compare` returns.

    Attributes:
        metric: The column of `metrics.csv` that was compared.
        by: The axis of the curves: "games", "steps" or "seconds".
        settings: A dataclass for each, which `pandas.DataFrame` takes as its rows. It has the `name`,
            `seeds`, `trained`, `mean` and `interval`, and after the first also `difference`,
            `difference_interval`, `probability_of_improvement`, `verdict` and `seeds_needed`.
        curves: For each setting, float[4, tests]: the axis, the mean and the two ends of its interval.
    """

    metric: str
    by: str
    settings: list[ComparedSetting]
    curves: list[np.ndarray]

    def save_table(self, path: str | os.PathLike[str]) -> None:
        """Writes the table, in which names stay text.

        Args:
            path: The file. Its name ends with .md, .tex or .csv. One that exists is replaced.
        """
        with about_file(path):
            if Path(path).suffix.lower() == ".csv":
                tables.write_csv(Path(path), [self._as_numbers(x) for x in self.settings])
            else:
                tables.write_text_table(Path(path), *self._cells())

    def save_figure(self, path: str | os.PathLike[str]) -> None:
        """Draws the curves, each with its own line and marker, so that they differ in grey too.

        Args:
            path: The file. Its name ends with .png, .svg or .pdf. One that exists is replaced.
        """
        if Path(path).suffix.lower() not in FIGURE_SUFFIXES:
            raise unknown("ending for a figure", Path(path).suffix, FIGURE_SUFFIXES)
        with about_file(path), figures.figure(Path(path), size=self._size, dpi=200) as ((axes,),):
            self._draw(axes)

    @property
    def _size(self) -> tuple[float, float]:
        return 5, 3.2 + 0.17 * len(self.settings) * self._has_long_legend

    @property
    def _has_long_legend(self) -> bool:
        return len(self.settings) > 4 or max(len(x.name) for x in self.settings) > 28

    def _draw(self, axes: Any) -> None:
        figures.draw_curves(
            axes, self.metric, self.by, zip((x.name for x in self.settings), self.curves, strict=True)
        )
        owner, place = (axes.figure, "outside lower center") if self._has_long_legend else (axes, "best")
        owner.legend(
            axes.get_lines(), [figures.as_text(x.name) for x in self.settings], loc=place, handlelength=3.5
        )

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        label, style = column(self.metric)[:2]

        def estimate(value: float | None, interval: Interval | None, style: str) -> str:
            ends = f" [{interval[0]:{style}}, {interval[1]:{style}}]" if interval else ""
            return "" if value is None else f"{value:{style}}{ends}"

        header = [
            "setting",
            "seeds",
            self.by,
            f"{label} [95% interval]",
            "difference",
            "P(improvement)",
            "verdict",
        ]
        rows = [
            [
                x.name,
                str(x.seeds),
                f"{x.trained:,.{int(self.by == 'seconds')}f}",
                estimate(x.mean, x.interval, style),
                estimate(x.difference, x.difference_interval, "+" + style.lstrip("+")),
                estimate(x.probability_of_improvement, None, ".2f"),
                x.verdict,
            ]
            for x in self.settings
        ]
        width = len(header) if len(rows) > 1 else 4
        return header[:width], [row[:width] for row in rows]

    def _as_numbers(self, setting: ComparedSetting) -> dict[str, Any]:
        cells: dict[str, Any] = {"metric": self.metric}
        for name, value in dataclasses.asdict(setting).items():
            if name.endswith("interval"):
                ends = (name.removesuffix("interval") + end for end in ("low", "high"))
                cells |= dict(zip(ends, value or (None, None), strict=True))
            elif name == "trained":
                cells[self.by] = value if self.by == "seconds" else round(value)
            else:
                cells[name] = value
        return {"name": setting.name} | cells


def compare(*runs: Any, metric: str | None = None, by: str = "games") -> Comparison:
    """Compares each setting with the first at its last test, as `jaxgames compare` does.

    Args:
        *runs: Folders of runs, of sweeps, or of a sweep's settings; or results of `run`. A sweep gives each
            of its settings.
        metric: A column of `metrics.csv`. By default it is the most exact that all have: `gap`, `blunders`
            or `mean_return`.
        by: The axis of the curves: "games", "steps" or "seconds".

    Returns:
        The `Comparison`.

    Raises:
        InputError: A folder holds no test, or lacks the metric or the axis.
    """
    if any(isinstance(run, list) for run in runs):
        raise InputError("compare takes each run as an argument of its own, as in compare(*runs)")
    folders = list(dict.fromkeys(Path(getattr(run, "folder", run)) for run in runs))
    return compared([x for folder in folders for x in settings_in(folder, len(folders) == 1)], metric, by)


def settings_in(folder: Path, is_alone: bool) -> list[Tested]:
    """Unfinished work gives the tests that all its seeds have had."""
    place = folder.resolve()
    is_setting = place.parent.name == layout.MEMBERS and not (folder / layout.MANIFEST).exists()
    grid, found = saved_grid(whole := place.parent.parent if is_setting else folder), []
    for number, setting in enumerate(grid.settings):
        members = [whole / member.folder for member in grid.members if member.setting == number]
        if is_setting and members[0].parent != place:
            continue
        seeds = [as_columns(layout.history(member)) for member in members]
        if not (length := min(len(seed.get("games", ())) for seed in seeds)):
            raise InputError(f"{folder} has no test in a checkpoint yet")
        owner = whole.name if is_setting else str(folder)
        name = (
            setting.label if is_alone and setting.label else ": ".join(filter(None, [owner, setting.label]))
        )
        if length < (tests := len(setting.config.update_ranges)):
            _log.warning("%s is unfinished, and has had %d of its %d tests", name, length, tests)
        if diverged := sum(map(has_diverged, seeds)):
            _log.warning("in %s, %d of %d seeds diverged", name, diverged, len(seeds))
        found.append(
            Tested(name, setting.config, [{k: x[:length] for k, x in seed.items()} for seed in seeds])
        )
    if not found:
        raise InputError(f"{folder} is not a setting of the sweep in {whole}")
    return found


def compared(settings: Sequence[Tested], metric: str | None, by: str) -> Comparison:
    if not 1 <= len(settings) <= MOST_SETTINGS:
        raise InputError(f"a comparison has from 1 to {MOST_SETTINGS} settings, not {len(settings):,}")
    if by not in AXES:
        raise unknown("axis", by, AXES)
    shared = [name for name in settings[0].seeds[0] if all(name in y for x in settings for y in x.seeds)]
    if metric is None:
        metric = next(name for name in MOST_EXACT if name in shared)
    elif metric not in shared:
        raise unknown("metric of these runs", metric, shared)
    for setting in settings:
        if not all(np.isfinite(seed.get(by, np.nan)).all() for seed in setting.seeds):
            raise InputError(f"{setting.name} has not logged its {by}; compare by games")
    curves = [_curve(setting, metric, by) for setting in settings]
    rows = [_row(x, settings[0], metric, curve[:, -1]) for x, curve in zip(settings, curves, strict=True)]
    return Comparison(metric, by, rows, curves)


def _curve(setting: Tested, metric: str, by: str) -> np.ndarray:
    axis, values = (np.array([seed[name] for seed in setting.seeds], float) for name in (by, metric))
    ends = np.array([differences.seeds_interval(test) or (np.nan, np.nan) for test in values.T]).T
    logged = [f"{metric.removeprefix('mean_')}_{end}" for end in ("low", "high")]
    if len(values) == 1 and all(name in setting.seeds[0] for name in logged):
        ends = np.array([setting.seeds[0][name] for name in logged])
    pays_one = all(np.allclose(x["mean_return"], x["win"] - x["loss"], atol=1e-5) for x in setting.seeds)
    limits = (-1, 1) if metric == "mean_return" and pays_one else column(metric)[-2:]
    return np.vstack([axis.mean(axis=0), values.mean(axis=0), np.clip(ends, *limits)])


def _row(setting: Tested, first: Tested, metric: str, last: np.ndarray) -> ComparedSetting:
    trained, mean, low, high = last.tolist()
    interval = (low, high) if np.isfinite([low, high]).all() else None
    row = ComparedSetting(
        setting.name, len(setting.seeds), trained, mean if np.isfinite(mean) else None, interval
    )
    if setting is first:
        return row
    base, own = (np.array([seed[metric][-1] for seed in x.seeds], float) for x in (first, setting))
    tests = _test_of(first.config, metric), _test_of(setting.config, metric)
    if other := next((name for name in tests[0] if tests[0][name] != tests[1][name]), None):
        return dataclasses.replace(row, verdict=f"not comparable: another {other}")
    if not np.isfinite([*base, *own]).all():
        return dataclasses.replace(row, verdict="not comparable: a seed has no figure")
    better = column(metric).better
    sign, ends = better or 1, differences.difference_interval(base, own)
    row = dataclasses.replace(row, difference=float(own.mean() - base.mean()), difference_interval=ends)
    if min(len(base), len(own)) == 1:
        advice = f"train {'it' if len(own) == 1 else first.name} with --seeds 5"
        return dataclasses.replace(row, verdict=f"not separated: one seed cannot tell; {advice}")
    chance = differences.probability_of_improvement(sign * base, sign * own) if better else None
    row = dataclasses.replace(row, probability_of_improvement=chance)
    if ends is None:
        return dataclasses.replace(row, verdict="not separated: the seeds show no spread")
    if ends[0] > 0 or ends[1] < 0:
        words = ("worse", "better") if better else ("lower", "higher")
        return dataclasses.replace(row, verdict=words[sign * ends[0] > 0])
    needed = differences.seeds_to_separate(base, own)
    seeds = f"about {needed:,}" if needed else f"over {differences.MOST_SEEDS:,}"
    return dataclasses.replace(
        row, verdict=f"not separated: it would take {seeds} seeds each", seeds_needed=needed
    )


def _test_of(config: RunConfig, metric: str) -> dict[str, Any]:
    """What must be alike for the metric to mean the same."""
    game = config.make_game()
    test: dict[str, Any] = {"game": (game.name, options_of(game))}
    if metric in _OF_A_MATCH and game.num_players > 1:
        opening = game.has_perfect_information and config.evaluation_opening
        opening = None if opening == 0 and config.opponent == "random" else opening
        return test | {"opponent": config.opponent, "seat": config.seat, "opening": opening}
    if metric in ("blunders", "score_lost"):
        return test | {"set of positions": config.evaluation_positions, "seat": config.seat}
    if metric == "accuracy":
        held_out = config.files and getattr(config, "held_out", None)
        return test | {"teacher or data": (config.files, config.players[1:]), "held-out share": held_out}
    return test
