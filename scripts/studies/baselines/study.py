"""The shipped configs of PPO and KLENT beside the papers' learners: how well they play for their CPU time."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgames import make
from jaxgames.agents.reports.figures import draw_band, figure
from jaxgames.agents.storage.config_files import find_config, read_config
from jaxgames.scripts.studies.baselines.runs import AGAINST_BASIC, AGAINST_SWH, BLUNDERS, GAP, Measure, curve
from jaxgames.scripts.studies.kept_runs import Run, finish_runs
from jaxgames.scripts.studies.report import Estimate, Report, Study, table


class Panel(NamedTuple):
    """The configs `NAME_ppo` and `NAME_klent`, and those of other learners."""

    name: str
    others: tuple[str, ...]
    measure: Measure
    size: int
    title: str = ""

    @property
    def configs(self) -> tuple[str, ...]:
        return f"{self.name}_ppo", f"{self.name}_klent", *self.others


PANELS = {
    "blackjack": [Panel("blackjack", ("blackjack_q", "blackjack_lin"), GAP, 0)],
    "connect_four": [Panel("connect_four", ("connect_four_q", "connect_four_quick"), BLUNDERS, 1000)],
    "othello": [Panel("othello", ("othello_ngnet",), AGAINST_SWH, 600)],
    "euchre": [
        Panel("euchre", ("euchre_thesis",), AGAINST_BASIC, 2400, "simple rules"),
        Panel("euchre_full", (), AGAINST_BASIC, 900, "full rules"),
    ],
    "sergeant_major": [
        Panel("sergeant_major", ("sergeant_major_mlp",), AGAINST_BASIC, 600, "simple rules"),
        Panel("sergeant_major_full", (), AGAINST_BASIC, 450, "full rules"),
    ],
}
SEEDS, _QUICK_GAMES, _QUICK_SIZE = 3, 2048, 30
_METHOD = """
- Each run is a [shipped config](../../training.md#shipped-configs) with only its seed changed. The configs
  of PPO and KLENT were tuned on seed 100.
- CPU time is that of the whole process while it trains, without compiling or testing. The runs take turns.
  The published figures are from one core of a 2 GHz Xeon. A band spans the seeds, and a table's interval is
  Student's, over the seeds.
- Blackjack is graded exactly.
- Connect-4 is graded on positions of random play in which some move throws a win or a draw away. So these
  rates are higher than those of `jaxgames grade`, which also counts positions where no move does.
- In Othello both players make 10% of their moves at random. `othello_ngnet` searches two plies, and PPO and
  KLENT do not search.
- The card games are duplicate matches, where par is 33.3%. The thesis's learner cannot bid, call or trade,
  so it has no curve under the full rules.
"""


def planned_runs(quick: bool) -> dict[str, Run]:
    runs = {}
    for panel in (panel for panels in PANELS.values() for panel in panels):
        size = _QUICK_SIZE if quick else panel.size
        for name, seed in ((name, seed) for name in panel.configs for seed in range(SEEDS)):
            config = read_config(find_config(name), [f"seed={seed}", *[f"games={_QUICK_GAMES}"] * quick])
            settings = {"config": config.model_dump(mode="json", exclude_none=True), "size": size}
            runs[f"{name}_seed_{seed}"] = Run(settings, functools.partial(curve, config, panel.measure, size))
    return runs


def run(folder: Path, quick: bool) -> Report:
    results = finish_runs(folder, "baselines", planned_runs(quick), side_by_side=False)
    sections = {make(game).title: _section(folder, game, panels, results) for game, panels in PANELS.items()}
    introduction = (
        f"[PPO and KLENT](../../self_play.md) beside the learners of the studies, over {SEEDS} seeds each."
    )
    return Report("Baselines by CPU time", introduction, {}, sections | {"Method": _METHOD})


def _section(folder: Path, game: str, panels: list[Panel], results: dict[str, Any]) -> str:
    from matplotlib.ticker import PercentFormatter

    rows = []
    with figure(folder / f"{game}.png", columns=len(panels)) as (all_axes,):
        for axes, panel in zip(all_axes, panels, strict=True):
            for name in panel.configs:
                runs = [results[f"{name}_seed_{seed}"] for seed in range(SEEDS)]
                seconds, figures = (np.array([run[key] for run in runs]) for key in ("seconds", "figures"))
                draw_band(axes, seconds.mean(0), figures.mean(0), figures.min(0), figures.max(0), name)
                last = Estimate.of_share(figures[:, -1])
                rows.append([f"`{name}`", f"{seconds[:, -1].mean():,.1f}", f"{last:{panel.measure.style}}"])
            title = ", ".join(filter(None, [make(game).title, panel.title]))
            axes.set(title=title, xlabel="CPU seconds of training", ylabel=panel.measure.label, xscale="log")
            if panel.measure.is_logarithmic:
                axes.set_yscale("log")
            else:
                axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.legend()
    label = panels[0].measure.label
    header = "Config", "CPU seconds", f"At the end: {label} [95% interval]"
    return f"![The {label}, against CPU time]({game}.png)\n\n{table(header, rows)}"


STUDY = Study("baselines", run, resumes=True)
