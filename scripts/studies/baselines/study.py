"""The shipped configs of PPO and KLENT beside the papers' learners: how well they play for their CPU time."""

import functools
import itertools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgames import make
from jaxgames.agents.reports.figures import draw_band, figure
from jaxgames.agents.runs.config import read_config, validate
from jaxgames.agents.runs.config_files import find_config
from jaxgames.scripts.studies.baselines.runs import AGAINST_BASIC, AGAINST_SWH, BLUNDERS, GAP, Measure, curve
from jaxgames.scripts.studies.kept_runs import Run, finish_runs
from jaxgames.scripts.studies.report import Estimate, Report, Study, table


class Panel(NamedTuple):
    others: tuple[str, ...]
    """The configs of the papers' learners."""
    measure: Measure
    size: int
    """The games or positions of each test."""


PANELS = {
    "blackjack": Panel(("blackjack_q", "blackjack_lin"), GAP, 0),
    "connect_four": Panel(("connect_four_q",), BLUNDERS, 1000),
    "othello": Panel(("othello_ngnet",), AGAINST_SWH, 600),
    "euchre": Panel(("euchre_thesis",), AGAINST_BASIC, 2400),
    "sergeant_major": Panel(("sergeant_major_mlp",), AGAINST_BASIC, 600),
}
_FEWER_GAMES = {"othello_ngnet": 10_000}
"""Its whole config would take twice as long as PPO and KLENT."""
SEEDS, _QUICK_GAMES, _QUICK_SIZE = 3, 2048, 30
_QUICK_CONFIGS = "blackjack_ppo", "blackjack_q", "euchre_thesis"
"""Compiling all of them would take ten minutes."""
_METHOD = """
- Each run is a [shipped config](../../training.md#shipped-configs) with another seed. The configs of PPO
  and KLENT were tuned on seed 100. To take about as long as they do, {cut} games.
- CPU time is that of the whole process while it trains, without compiling or testing. The runs take turns.
  The published figures are from one core of the [reference machine](../../speed.md#hardware).
- A band spans the seeds, and a table's interval is Student's, over the seeds.
- Blackjack is graded exactly.
- Connect-4 is graded on positions of random play in which some move throws a win or a draw away. These
  are easier than the positions of `jaxgames grade`, so the rates here are lower than a grade's. The
  table of `connect_four_q` has seen almost none of them, and plays those at random.
- In Othello both players make 10% of their moves at random. `othello_ngnet` searches two plies, and PPO and
  KLENT do not search.
- The card games are duplicate matches under the simple rules, where par is 33.3%. `sergeant_major_mlp` is the
  thesis's learner with our `relative` encoding.
"""


def _configs(game: str, quick: bool) -> list[str]:
    names = f"{game}_ppo", f"{game}_klent", *PANELS[game].others
    return [name for name in names if name in _QUICK_CONFIGS or not quick]


def planned_runs(quick: bool) -> dict[str, Run]:
    runs = {}
    for game, panel in PANELS.items():
        size = _QUICK_SIZE if quick else panel.size
        for name, seed in itertools.product(_configs(game, quick), range(SEEDS)):
            games = _QUICK_GAMES if quick else _FEWER_GAMES.get(name)
            config = read_config(find_config(name), [f"seed={seed}", *[f"games={games}"] * bool(games)])
            make = functools.partial(curve, config, panel.measure, size)
            runs[f"{name}_seed_{seed}"] = Run(
                _in_full({"config": config.model_dump(), "size": size}), make, _in_full
            )
    return runs


def _in_full(settings: dict[str, Any]) -> dict[str, Any]:
    """With every default, since a later version may have more keys."""
    return settings | {"config": validate(settings["config"]).model_dump(mode="json", exclude_none=True)}


def run(folder: Path, quick: bool) -> Report:
    results = finish_runs(folder, "baselines", planned_runs(quick), side_by_side=False)
    configs = {game: _configs(game, quick) for game in PANELS}
    sections = {make(x).title: _section(folder, x, names, results) for x, names in configs.items() if names}
    introduction = (
        f"[PPO and KLENT](../../self_play.md) beside the learners of the studies, over {SEEDS} seeds each."
    )
    cut = ", ".join(f"`{name}` is cut to {games:,}" for name, games in _FEWER_GAMES.items())
    return Report("Baselines by CPU time", introduction, {}, sections | {"Method": _METHOD.format(cut=cut)})


def _section(folder: Path, game: str, configs: list[str], results: dict[str, Any]) -> str:
    from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

    measure, rows = PANELS[game].measure, []
    with figure(folder / f"{game}.png") as ((axes,),):
        for name in configs:
            runs = [results[f"{name}_seed_{seed}"] for seed in range(SEEDS)]
            seconds, figures = (np.array([run[key] for run in runs]) for key in ("seconds", "figures"))
            draw_band(axes, seconds.mean(0), figures.mean(0), figures.min(0), figures.max(0), name)
            last = Estimate.of_share(figures[:, -1])
            rows.append([f"`{name}`", f"{seconds[:, -1].mean():,.1f}", f"{last:{measure.style}}"])
        axes.set(title=make(game).title, xlabel="CPU seconds of training", ylabel=measure.label, xscale="log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:g}")
        if measure.is_logarithmic:
            axes.set_yscale("symlog", linthresh=1e-4)
            axes.set_ylim(bottom=0)
        else:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend()
    header = "Config", "CPU seconds", f"At the end: {measure.label} [95% interval]"
    return f"![The {measure.label}, against CPU time]({game}.png)\n\n{table(header, rows)}"


STUDY = Study("baselines", run, resumes=True)
