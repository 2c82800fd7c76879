"""`jaxgames compare`"""

import itertools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import jax
import numpy as np
import typer

from jaxgames._internal.files import written_new
from jaxgames.agents.players.loading import load
from jaxgames.agents.reports import figures
from jaxgames.agents.reports.sweep_summary import METRICS, draw_curves, summarise
from jaxgames.agents.runs import layout
from jaxgames.agents.runs.config import RunConfig
from jaxgames.agents.runs.folder import saved_grid
from jaxgames.agents.runs.locking import numbered
from jaxgames.agents.runs.metrics import as_columns, has_diverged
from jaxgames.errors import InputError, about_file
from jaxgames.evaluation.matches import MAX_GAMES
from jaxgames.evaluation.ratings import RoundRobin, pairings, play_round_robin
from jaxgames.scripts.commands import options
from jaxgames.scripts.reporting.ratings import NO_BOUND, rating_text
from jaxgames.scripts.reporting.run_results import figure_text
from jaxgames.scripts.reporting.terminal import describe, print_table, progress_bar

_MOST_CURVES, _MOST_SNAPSHOTS, _GAMES = 24, 12, 200
_FORMATS = (".png", ".svg", ".pdf")


class _Curve(NamedTuple):
    label: str
    config: RunConfig
    seeds: int
    columns: Mapping[str, np.ndarray]


def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders of runs or sweeps.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A new .png, .svg or .pdf.", show_default="reports/comparison-N.png"
        ),
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(
            min=2, max=MAX_GAMES, help="Snapshots: the games of each match.", show_default=str(_GAMES)
        ),
    ] = None,
    seed: options.Seed = 0,
) -> None:
    out = out or next(
        x for x in (x.with_suffix(".png") for x in numbered(Path("reports/comparison"))) if not x.exists()
    )
    if out.suffix.lower() not in _FORMATS or out.exists():
        raise InputError(f"--out must be a new file whose name ends with {', '.join(_FORMATS)}, unlike {out}")
    curves = [curve for folder in dict.fromkeys(folders) for curve in _curves(folder)]
    if len(curves) > _MOST_CURVES:
        raise InputError(f"one plot holds at most {_MOST_CURVES} curves, and these have {len(curves):,}")
    snapshots = _snapshots(folders[0], curves[0]) if len(curves) == 1 else {}
    if not snapshots and (games or seed):
        raise InputError("--games and --seed are for the snapshots of one run, and there are none to rate")
    ratings = _rate(curves[0].config, snapshots, games or _GAMES, seed) if snapshots else None

    with about_file(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with written_new(out) as out:
            _draw(out, curves, list(snapshots), ratings)
    _print_finals(curves)
    if ratings is not None:
        print(f"\nThe snapshots' ratings, from their wins in {games or _GAMES:,} games between each two\n")
        rows = zip(snapshots, ratings.ratings, ratings.intervals, strict=True)
        cells = ([f"{at:,}", rating_text(rating, interval)] for at, rating, interval in rows)
        print_table(["games", "rating [95% interval]"], cells, text_columns=0)
        if np.isinf(ratings.intervals).any():
            print(f"\n{NO_BOUND}")
    if len({_test_of(curve.config) for curve in curves}) > 1:
        print("note: these were not all tested on the same game, opponent, seat and opening", file=sys.stderr)
    print(f"\nThe plot is {out}")


def _test_of(config: RunConfig) -> tuple[object, ...]:
    game = config.make_game()
    return game, config.opponent, config.seat, game.has_perfect_information and config.evaluation_opening


def _curves(folder: Path) -> list[_Curve]:
    """One for a run, and one for each setting of a sweep. Unfinished work gives the tests that it has had."""
    grid, curves = saved_grid(folder), []
    for number, setting in enumerate(grid.settings):
        members = [folder / member.folder for member in grid.members if member.setting == number]
        tested = [as_columns(layout.history(member)) for member in members]
        if not (length := min(len(run.get("games", ())) for run in tested)):
            raise InputError(f"{folder} has no test in a checkpoint yet")
        columns = dict(summarise(tested, np.s_[:length]))
        if len(tested) == 1:  # One seed has no spread, so its interval is that of its test games.
            columns |= {f"mean_return_{end}": tested[0][f"return_{end}"] for end in ("low", "high")}
        label = f"{folder}: {setting.label}" if setting.label else str(folder)
        if length < (tests := len(setting.config.update_ranges)):
            print(
                f"note: {label} is unfinished, and has had {length:,} of its {tests:,} tests", file=sys.stderr
            )
        if diverged := sum(map(has_diverged, tested)):
            print(f"note: in {label}, {diverged:,} of {len(tested):,} seeds diverged", file=sys.stderr)
        curves.append(_Curve(label, setting.config, len(tested), columns))
    return curves


def _snapshots(folder: Path, curve: _Curve) -> dict[int, Path]:
    """By their games: all of them, or the most that are rated, evenly spread."""
    if curve.config.make_game().num_players < 2 or not (folder / layout.SNAPSHOTS).exists():
        return {}
    if len(found := list(layout.snapshots(folder).items())) < 2:
        return {}
    return dict(found[round(x)] for x in np.linspace(0, len(found) - 1, min(len(found), _MOST_SNAPSHOTS)))


def _rate(config: RunConfig, snapshots: Mapping[int, Path], games: int, seed: int) -> RoundRobin:
    game, key, done = config.make_game(), jax.random.key(seed), itertools.count(1)
    players = [load(path, game) for path in snapshots.values()]
    with progress_bar("matches", len(pairings(game, len(players)))) as show:
        return play_round_robin(game, players, key, games, show=lambda: show(next(done)))


def _print_finals(curves: Sequence[_Curve]) -> None:
    finals = [{name: x[-1] for name, x in curve.columns.items()} | {"seeds": curve.seeds} for curve in curves]
    metrics = [name for name in METRICS if any(name in final for final in finals)]
    rows = (
        [
            curve.label,
            curve.config.learner,
            describe(curve.config.make_game()),
            curve.config.opponent if curve.config.make_game().num_players > 1 else "-",
            str(curve.seeds),
            f"{final['games']:,.0f}",
            *(figure_text(final, name) for name in metrics),
        ]
        for curve, final in zip(curves, finals, strict=True)
    )
    print("The last test, with 95% intervals: over a sweep's seeds or, for a lone run's return, its games\n")
    header = ["run", "learner", "game", "opponent", "seeds", "games", *(METRICS[name][0] for name in metrics)]
    print_table(header, rows, text_columns=4)


def _draw(path: Path, curves: Sequence[_Curve], snapshots: Sequence[int], ratings: RoundRobin | None) -> None:
    names = ["mean_return", *["gap"] * all("gap" in curve.columns for curve in curves)]
    size = 6.5, 4 + 0.17 * len(curves)
    with figures.figure(path, columns=len(names) + (ratings is not None), size=size) as (panels,):
        for axes, name in zip(panels, names, strict=False):
            draw_curves(axes, name, {curve.label: curve.columns for curve in curves})
        panels[0].set_title("Test matches, with 95% intervals")
        if ratings is not None:
            low, high = ratings.intervals.T  # A band with no bound is left out.
            figures.draw_band(panels[-1], snapshots, ratings.ratings, low, high, label="")
            panels[-1].set(title="Snapshots against each other", xlabel="games trained", ylabel="Elo rating")
            figures.count_ticks(panels[-1].xaxis)
        lines = panels[0].get_lines()
        panels[0].figure.legend(
            lines, [x.label.replace("$", r"\$") for x in curves], loc="outside lower center"
        )
