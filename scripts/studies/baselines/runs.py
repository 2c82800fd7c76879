"""The runs of the report on baselines, and what is measured when a long one ends."""

import dataclasses
import functools
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax

from jaxgames import grade, match
from jaxgames.agents import load
from jaxgames.agents.reports.comparison import Tested
from jaxgames.agents.runs import layout
from jaxgames.agents.runs.config import validate
from jaxgames.agents.runs.config_files import find_config
from jaxgames.agents.runs.folder import opened
from jaxgames.agents.runs.grid import Grid, read_grid
from jaxgames.agents.runs.loop import Controls
from jaxgames.agents.runs.metrics import as_columns
from jaxgames.agents.runs.running import finish
from jaxgames.evaluation.intervals import proportion_interval
from jaxgames.scripts.studies.kept_runs import Run
from jaxgames.scripts.studies.records import grade_runs

SEEDS, MATCH_GAMES = 3, 1000
PONS_SETS = "L2_R2", "L1_R2", "L1_R3"
_KEPT_COLUMNS = ("games", "steps", "seconds", "win", "loss", "mean_return", "gap", "blunders")
_QUICK = ["games=2048", "evaluations=2", "evaluation_games=30"]
Check = Callable[[], None]
Measure = Callable[[Any, Check], dict[str, Any]]


class Baseline(NamedTuple):
    """A shipped config, with any `changes` to it. With `opponents`, its last player is measured too."""

    config: str
    changes: tuple[str, ...] = ()
    seeds: int = SEEDS
    opponents: tuple[str, ...] = ()
    other_name: str = ""
    columns: tuple[str, ...] = _KEPT_COLUMNS
    measure: Measure | None = None
    """Of the last player, in place of the matches against `opponents`."""

    @property
    def name(self) -> str:
        return self.other_name or self.config

    def grid(self, seed: int, quick: bool) -> Grid:
        changes = [f"seed={seed}", "evaluations=10", *self.changes, *_QUICK * quick]
        return read_grid(find_config(self.config), changes)

    def runs(self, quick: bool) -> dict[str, Run]:
        runs = {}
        for seed in range(self.seeds):
            grid = self.grid(seed, quick)
            settings = {"config": grid.settings[0].config.model_dump(), "columns": [*self.columns]}
            settings |= {"opponents": [*self.opponents]} if self.opponents else {}
            measure = functools.partial(_measured, self.opponents) if self.opponents else self.measure
            make = functools.partial(_trained, grid, self.columns, measure)
            runs[f"{self.name}_seed_{seed}"] = Run(_in_full(settings), make, _in_full)
        return runs

    def tested(self, results: Mapping[str, Any], quick: bool, label: str = "") -> Tested:
        """Its seeds' curves, from the results of the runs."""
        seeds = [{k: x for k, x in results[name].items() if k != "last"} for name in self.runs(quick)]
        return Tested(label or self.name, self.grid(0, quick).settings[0].config, [*map(as_columns, seeds)])


@dataclasses.dataclass
class _Watched(Controls):
    check_stop: Check = lambda: None

    def wants_stop(self) -> bool:
        self.check_stop()
        return False


def _in_full(settings: dict[str, Any]) -> dict[str, Any]:
    """With every default, since a later version may have more keys."""
    return settings | {"config": validate(settings["config"]).resolved()}


def _trained(grid: Grid, kept: tuple[str, ...], measure: Measure | None, check_stop: Check) -> dict[str, Any]:
    """The columns of its metrics, and any measurements under "last"."""
    with tempfile.TemporaryDirectory() as place, opened(Path(place), Path(place), grid, False) as folder:
        finish(folder, _Watched(check_stop=check_stop))
        columns = {name: x for name, x in layout.history(folder.path).items() if name in kept}
        if not measure:
            return columns
        player = load(folder.path, grid.settings[0].config.make_game())
    return columns | {"last": measure(player, check_stop)}


def _measured(opponents: tuple[str, ...], player: Any, check_stop: Check) -> dict[str, list[float]]:
    """Each figure, with the ends of its interval over the positions or the openings."""
    game, key = player.game, jax.random.key(0)
    graded = grade(game, player, key)[-1]
    found = {"blunders": [graded.blunders, *graded.blunder_interval]}
    for name in opponents:
        check_stop()
        result = match(game, player, load(name, game), key, MATCH_GAMES)
        found[name] = [result.score, *result.score_interval]
    if game.name == grade_runs.PONS_GAME and (folder := grade_runs.pons_folder()):
        for name, stages in grade_runs.on_pons(folder, lambda: player, None, PONS_SETS, check_stop).items():
            whole = stages[-1]
            if not whole["unsolved"]:
                errors, count = round(whole["blunders"] * whole["at_stake"]), whole["positions"]
                found[name] = [errors / count, *proportion_interval(errors, count)]
    return found
