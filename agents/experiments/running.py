"""A whole run or sweep, from its grid to its finished folder."""

import contextlib
import dataclasses
import functools
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgames.agents.core.registry import LEARNERS
from jaxgames.agents.experiments import hosts
from jaxgames.agents.experiments.folder import RunFolder
from jaxgames.agents.experiments.grid import Grid, grid_of
from jaxgames.agents.experiments.loop import Controls
from jaxgames.agents.experiments.parts import finish_lone_run, finish_part
from jaxgames.agents.experiments.planning import Part, Planner
from jaxgames.agents.reports import lone_run, sweep_summary
from jaxgames.agents.storage.config_files import find_config, read_settings
from jaxgames.core import Game
from jaxgames.registry import saved_options

_log = logging.getLogger(__name__)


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
    with RunFolder(None if out is None else Path(out), default, grid, resume, extend) as folder:
        if not folder.is_finished:
            finish(folder, Controls(), Watcher())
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


class Watcher:
    """Is told how the work goes. This one logs the notes, and shows nothing else."""

    def note(self, text: str) -> None:
        _log.warning("%s", text)

    def check_stop(self) -> None:
        """Is called before each program is compiled."""

    @contextlib.contextmanager
    def training(self, grid: Grid, parts: Sequence[Part]) -> Iterator[Callable[[int, str], None]]:
        """Gives `show(games so far of all the members, a few words)`."""
        yield lambda games, words: None


def finish(folder: RunFolder, controls: Controls, watcher: Watcher, memory: float | None = None) -> None:
    """Trains what is left. `memory` is the most bytes for each device."""
    for grid in folder.phases():
        planner = Planner(grid, watcher.check_stop)
        for note in planner.notes() if hosts.is_leader() else ():
            watcher.note(note)
        saved = folder.saved_parts()  # A resumed sweep keeps the parts that it began with.
        parts = planner.follow(saved, memory) if saved else planner.plan(memory)
        folder.begin(grid, [part.members for part in parts])
        with watcher.training(grid, parts) as show:
            _train_parts(folder.path, grid, parts, controls, show)
    folder.finish()


def _train_parts(
    folder: Path, grid: Grid, parts: Sequence[Part], controls: Controls, show: Callable[[int, str], None]
) -> None:
    earlier = 0

    def show_part(games: int, history: Sequence[Any]) -> None:
        returns = history[-1].get("exact_return", history[-1]["mean_return"]) if history else None
        show(earlier + len(part.members) * games, "" if returns is None else f"return {returns.mean():+.4f}")

    controls = dataclasses.replace(controls, show=show_part)
    for part in parts:
        if grid.is_sweep:
            finish_part(folder, grid, part, controls)
        else:
            state = finish_lone_run(folder, grid, part, controls)
            hosts.on_leader(functools.partial(lone_run.write, folder, grid.members[0].config, state))
        earlier += len(part.members) * part.program.config.total_games
    if grid.is_sweep:
        hosts.on_leader(lambda: sweep_summary.write(folder, grid))


def _all_metrics(folder: Path, grid: Grid) -> dict[str, np.ndarray]:
    tables = []
    for member in grid.members:
        columns = lone_run.metrics_of(folder / member.folder, member.config)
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
