"""`jaxgames compare`"""

import contextlib
import dataclasses
import itertools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import jax
import numpy as np
import typer

from jaxgames._internal.files import written_new
from jaxgames._internal.progress import progress_bar
from jaxgames.agents.players.loading import load
from jaxgames.agents.reports import comparison, figures, tables
from jaxgames.agents.runs import layout
from jaxgames.agents.runs.locking import numbered
from jaxgames.errors import InputError, about_file
from jaxgames.evaluation.matches import MAX_GAMES
from jaxgames.evaluation.ratings import RoundRobin, pairings, play_round_robin
from jaxgames.scripts.commands import options
from jaxgames.scripts.reporting.ratings import NO_BOUND, rating_text
from jaxgames.scripts.reporting.terminal import print_table

_MOST_SNAPSHOTS, _GAMES = 12, 200


def compare(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...", help="Folders of runs, sweeps or their settings. The baseline is first."
        ),
    ],
    metric: Annotated[
        str | None, typer.Option(help="A column of metrics.csv.", show_default="the most exact")
    ] = None,
    by: Annotated[str, typer.Option(help="The axis: games, steps or seconds.")] = "games",
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="A new .md, .tex or .csv.")] = None,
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
    as_json: options.Json = False,
) -> None:
    out = out or next(
        x for x in (x.with_suffix(".png") for x in numbered(Path("reports/comparison"))) if not x.exists()
    )
    for flag, path, endings in (
        ("--out", out, comparison.FIGURE_SUFFIXES),
        ("--table", table, tables.SUFFIXES),
    ):
        if path and path.suffix.lower() not in endings:
            raise InputError(
                f"{flag} must be a new file whose name ends with {', '.join(endings)}, unlike {path}"
            )
        if path and os.path.lexists(path):
            raise InputError(f"{flag} must be a new file, and {path} exists already")
    found = comparison.compare(*folders, metric=metric, by=by.lower())
    snapshots = _snapshots(folders[0]) if len(found.settings) == 1 else {}
    if not snapshots and (games or seed):
        raise InputError("--games and --seed are for the snapshots of one run, and there are none to rate")
    ratings = _rate(folders[0], snapshots, games or _GAMES, seed) if snapshots else None

    with contextlib.ExitStack() as stack:
        out = _claimed(stack, out)
        found.save_figure(out) if ratings is None else _draw_with_ratings(
            out, found, list(snapshots), ratings
        )
        if table:
            found.save_table(table := _claimed(stack, table))
    if as_json:
        rows = [dataclasses.asdict(setting) for setting in found.settings]
        rows[0] = dict(itertools.takewhile(lambda entry: entry[0] != "difference", rows[0].items()))
        rated = {"ratings": dict(zip(snapshots, ratings.ratings.tolist(), strict=True))} if ratings else {}
        print(
            json.dumps(
                {"metric": found.metric, "by": found.by, "settings": rows, "figure": str(out), **rated}
            )
        )
        return
    _print(found)
    if ratings is not None:
        print(f"\nThe snapshots' ratings, from their wins in {games or _GAMES:,} games between each two\n")
        rated_rows = zip(snapshots, ratings.ratings, ratings.intervals, strict=True)
        cells = ([f"{at:,}", rating_text(rating, interval)] for at, rating, interval in rated_rows)
        print_table(["games", "rating [95% interval]"], cells, text_columns=0)
        if np.isinf(ratings.intervals).any():
            print(f"\n{NO_BOUND}")
    print(f"\nThe plot is {out}" + (f", and the table is {table}" if table else ""))


def _claimed(stack: contextlib.ExitStack, path: Path) -> Path:
    with about_file(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        return stack.enter_context(written_new(path))


def _print(found: comparison.Comparison) -> None:
    against = ", and its difference from the first" * (len(found.settings) > 1)
    print(f"Each setting's {found.metric} at its last test, as the mean of its seeds{against}\n")
    print_table(*found._cells())
    if max(x.trained for x in found.settings) > 1.25 * min(x.trained for x in found.settings):
        print(f"\nThese trained for different {found.by}. The plot compares them at equal {found.by}.")
    if any(x.seeds == 1 and x.interval for x in found.settings):
        print("\nThe interval of a lone seed is over its test games, and leaves out the luck of training.")


def _snapshots(folder: Path) -> dict[int, Path]:
    """By their games: all of them, or the most that are rated, evenly spread."""
    if not (folder / layout.SNAPSHOTS).exists() or layout.saved_config(folder).make_game().num_players < 2:
        return {}
    if len(found := list(layout.snapshots(folder).items())) < 2:
        return {}
    return dict(found[round(x)] for x in np.linspace(0, len(found) - 1, min(len(found), _MOST_SNAPSHOTS)))


def _rate(folder: Path, snapshots: Mapping[int, Path], games: int, seed: int) -> RoundRobin:
    game, key, done = layout.saved_config(folder).make_game(), jax.random.key(seed), itertools.count(1)
    players = [load(path, game) for path in snapshots.values()]
    with progress_bar("matches", len(pairings(game, len(players)))) as show:
        return play_round_robin(game, players, key, games, show=lambda: show(next(done)))


def _draw_with_ratings(
    path: Path, found: comparison.Comparison, snapshots: Sequence[int], ratings: RoundRobin
) -> None:
    with about_file(path), figures.figure(path, columns=2, size=found._size, dpi=200) as ((curve, rated),):
        found._draw(curve)
        low, high = ratings.intervals.T  # A band with no bound is left out.
        figures.draw_band(rated, snapshots, ratings.ratings, low, high, label="")
        rated.set(title="Snapshots against each other", xlabel="games trained", ylabel="Elo rating")
        figures.count_ticks(rated.xaxis)
