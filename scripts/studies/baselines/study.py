"""The shipped configs of PPO and KLENT beside the papers' learners: how well they play for their time."""

import dataclasses
import functools
import itertools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from jaxgames import make
from jaxgames.agents.reports.comparison import Tested, compared
from jaxgames.agents.reports.tables import markdown
from jaxgames.agents.runs import layout
from jaxgames.agents.runs.config import validate
from jaxgames.agents.runs.config_files import find_config
from jaxgames.agents.runs.folder import opened
from jaxgames.agents.runs.grid import Grid, read_grid
from jaxgames.agents.runs.loop import Controls
from jaxgames.agents.runs.metrics import as_columns
from jaxgames.agents.runs.running import finish
from jaxgames.scripts.studies.kept_runs import Run, finish_runs
from jaxgames.scripts.studies.report import Report, Study


class Panel(NamedTuple):
    others: tuple[str, ...]
    """The configs of the papers' learners."""
    metrics: tuple[str, ...]
    """The first is drawn."""


PANELS = {
    "blackjack": Panel(("blackjack_q", "blackjack_lin"), ("gap",)),
    "connect_four": Panel(("connect_four_q",), ("blunders",)),
    "othello": Panel(("othello_ngnet",), ("blunders", "win")),
    "euchre": Panel(("euchre_thesis",), ("win",)),
    "sergeant_major": Panel(("sergeant_major_mlp",), ("win",)),
}
_CHANGES = {
    "othello_ngnet": ["games=10000", "opponent=swh", "evaluation_games=1000"],
    "connect_four_q": ["seat=all"],
}
_KEPT_COLUMNS = ("games", "steps", "seconds", "win", "loss", "mean_return", "gap", "blunders")
SEEDS, _QUICK = 3, ["games=2048", "evaluations=2", "evaluation_games=30"]
_QUICK_CONFIGS = "blackjack_ppo", "blackjack_q", "euchre_thesis"
"""Compiling all of them would take ten minutes."""
_METHOD = """
- Each run is a [shipped config](../../training.md#shipped-configs) with ten tests. The configs of PPO and
  KLENT were tuned on seed 100. The figures and tables are those of [`compare`](../../comparing.md).
- `othello_ngnet` is cut to 10,000 games, to take about as long as the others, and is tested against `swh` as
  they are. It searches two plies, and PPO and KLENT do not search.
- `connect_four_q` trains in both seats here. Its table has seen few of the graded positions, and plays the
  rest at random.
- Seconds are those of training on one core, without compiling or testing.
- Blackjack is graded exactly, and the board games on [their shipped positions](../../solvers.md#grades).
- The card games are duplicate matches against two `basic` under the simple rules, where par is 33.3%.
  `sergeant_major_mlp` is the thesis's learner with our `relative` encoding.
"""


@dataclasses.dataclass
class _Watched(Controls):
    check_stop: Callable[[], None] = lambda: None

    def wants_stop(self) -> bool:
        self.check_stop()
        return False


def _configs(game: str, quick: bool) -> list[str]:
    names = f"{game}_ppo", f"{game}_klent", *PANELS[game].others
    return [name for name in names if name in _QUICK_CONFIGS or not quick]


def _grid(name: str, seed: int, quick: bool) -> Grid:
    changes = [f"seed={seed}", "evaluations=10", *_CHANGES.get(name, ()), *_QUICK * quick]
    return read_grid(find_config(name), changes)


def _history(grid: Grid, check_stop: Callable[[], None]) -> dict[str, list[Any]]:
    with tempfile.TemporaryDirectory() as place, opened(Path(place), Path(place), grid, False) as folder:
        finish(folder, _Watched(check_stop=check_stop))
        return {name: x for name, x in layout.history(folder.path).items() if name in _KEPT_COLUMNS}


def planned_runs(quick: bool) -> dict[str, Run]:
    runs = {}
    for name, seed in itertools.product([x for game in PANELS for x in _configs(game, quick)], range(SEEDS)):
        grid = _grid(name, seed, quick)
        settings = _in_full({"config": grid.settings[0].config.model_dump(), "columns": [*_KEPT_COLUMNS]})
        runs[f"{name}_seed_{seed}"] = Run(settings, functools.partial(_history, grid), _in_full)
    return runs


def _in_full(settings: dict[str, Any]) -> dict[str, Any]:
    """With every default, since a later version may have more keys."""
    return settings | {"config": validate(settings["config"]).model_dump(mode="json", exclude_none=True)}


def run(folder: Path, quick: bool) -> Report:
    results = finish_runs(folder, "baselines", planned_runs(quick), side_by_side=False)
    sections = {}
    for game in (game for game in PANELS if _configs(game, quick)):
        settings = [
            Tested(
                name,
                _grid(name, 0, quick).settings[0].config,
                [as_columns(results[f"{name}_seed_{seed}"]) for seed in range(SEEDS)],
            )
            for name in _configs(game, quick)
        ]
        comparisons = [compared(settings, metric, "seconds") for metric in PANELS[game].metrics]
        comparisons[0].save_figure(folder / f"{game}.png")
        picture = f"![The learning curves in {make(game).title}]({game}.png)\n"
        sections[make(game).title] = "\n".join([picture, *(markdown(*x._cells()) for x in comparisons)])
    introduction = (
        f"[PPO and KLENT](../../self_play.md) beside the learners of the studies, over {SEEDS} seeds each. "
        "Each difference is from PPO."
    )
    return Report("Baselines by CPU time", introduction, {}, sections | {"Method": _METHOD})


STUDY = Study("baselines", run, resumes=True)
