"""A whole run or sweep, from its grid to its finished folder."""

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgames.agents.core.registry import LEARNERS
from jaxgames.agents.reports import lone_run, sweep_summary
from jaxgames.agents.runs import layout, processes
from jaxgames.agents.runs.config_files import find_config, read_settings
from jaxgames.agents.runs.folder import Folder, Status, opened
from jaxgames.agents.runs.grid import Grid, Member, grid_of
from jaxgames.agents.runs.loop import Controls, Loop
from jaxgames.agents.runs.metrics import as_columns
from jaxgames.agents.runs.planning import Planner
from jaxgames.core import Game
from jaxgames.registry import saved_options


class RunResult(NamedTuple):
    """What `run` returns.

    Attributes:
        folder: The folder of the run or the sweep. `load` takes that of a run.
        metrics: The columns of `metrics.csv` by name, which `pandas.DataFrame` takes. There is a row for each
            test of each member. Further columns give the member's `seed`, `folder` and each swept key.
    """

    folder: Path
    metrics: dict[str, np.ndarray]


def run(
    config: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    seeds: int | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    resume: bool = False,
    extend: int | None = None,
    **settings: Any,
) -> RunResult:
    """Trains a run or a sweep and saves it, as `jaxgames train` does, with the same results.

    Args:
        config: The name of a shipped config, a TOML file, or a dict of config keys.
        out: The folder, new or empty. By default it is the first free `runs/CONFIG-N`.
        seeds: Train this many seeds, counting up from the config's.
        sweep: For each key to sweep, its values, as in `{"learning_rate": [0.1, 0.3]}`.
        resume: Whether to go on with what the folder holds. Work that is finished is only read.
        extend: With `resume`, play this many more games in a finished run or sweep.
        **settings: Config keys to change.

    Returns:
        The folder, and the metrics of every member.

    Raises:
        InputError: A setting is invalid, or the folder holds other work.
    """
    path = None if isinstance(config, Mapping) else find_config(os.fspath(config))
    grid = grid_of(
        read_settings(path) if path else _by_names(config), _by_names(settings), seeds, sweep or {}
    )
    default = Path("runs", path.stem if path else grid.settings[0].config.learner)
    with opened(None if out is None else Path(out), default, grid, resume, extend) as folder:
        if folder.status is not Status.FINISHED:
            finish(folder, Controls())
    return RunResult(folder.path, _all_metrics(folder.path, folder.grid))


def _by_names(keys: Any) -> dict[str, Any]:
    """A game, or a learner's class, may stand for its name."""
    named = dict(keys)
    if isinstance(game := named.get("game"), Game):
        named |= {"game": game.name, "game_options": saved_options(game) | named.get("game_options", {})}
    if isinstance(given := named.get("learner"), type):
        named["learner"] = next(
            (name for name, x in LEARNERS.items() if x.given_class is given), given.__name__
        )
    return named


def finish(folder: Folder, controls: Controls) -> None:
    """Trains what is left: the run itself, and then each extension."""
    for count in range(len(folder.grid.extensions) + 1):
        _train(folder, folder.grid.extended(folder.grid.extensions[:count]), controls)
    report = sweep_summary.write if folder.grid.is_sweep else lone_run.write
    processes.on_leader(lambda: report(folder.path, folder.grid))
    folder.finish()


def _train(folder: Folder, grid: Grid, controls: Controls) -> None:
    def check_stop() -> None:
        if any(processes.share(controls.wants_stop())):
            raise KeyboardInterrupt

    left = {number for number, member in enumerate(grid.members) if not _has_passed(folder.path, member)}
    divided = folder.saved_chunks()
    processes.share(None)  # No process writes until all have looked.
    if not left:
        return
    planner = Planner(grid, folder.path, check_stop)
    for note in planner.notes() if processes.is_leader() else ():
        controls.note(note)
    controls.compiling()
    divided = divided or planner.divide(controls.memory)
    chunks, done = planner.compile(divided, left, controls.memory), 0
    with controls.training(grid, chunks) as show:
        for chunk in chunks:
            loop = Loop(folder.path, chunk, controls)
            if planner.defers_tests:
                with loop.head_start(show):
                    planner.compile_tests(chunk.program)
            folder.begin(divided, chunk.members)
            processes.on_leader(planner.grading_sets.save)
            loop.finish(functools.partial(_show, show, done, len(chunk.rows)), not grid.is_sweep)
            done += len(chunk.rows) * chunk.program.config.total_games
            del loop  # Its arrays would stay on the device while the next chunk starts.


def _show(show: Any, earlier: int, members: int, games: int, words: str) -> None:
    show(earlier + members * games, words)


def _has_passed(folder: Path, member: Member) -> bool:
    own, end = folder / member.folder, member.config.last_checkpoint
    return layout.finished_games(own) >= end or any(games > end for games, _ in layout.states(own))


def _all_metrics(folder: Path, grid: Grid) -> dict[str, np.ndarray]:
    tables = []
    for member in grid.members:
        columns = as_columns(layout.history(folder / member.folder))
        swept = {
            key: _value_of(member.config.model_dump(), key) for key in grid.settings[member.setting].values
        }
        labels = {"seed": member.config.seed, "folder": str(folder / member.folder), **swept}
        # A swept key, such as `games`, may also be the name of a column.
        labels = {f"{key}_setting" if key in columns else key: value for key, value in labels.items()}
        tables.append(
            {key: np.full(len(columns["games"]), value) for key, value in labels.items()} | dict(columns)
        )
    names = dict.fromkeys(name for table in tables for name in table)
    return {
        name: np.concatenate([table.get(name, np.full(len(table["games"]), np.nan)) for table in tables])
        for name in names
    }


def _value_of(config: Any, key: str) -> Any:
    for name in key.split("."):
        config = config[name]
    return config if isinstance(config, int | float | str) else str(config)
