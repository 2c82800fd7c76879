"""Every learner's shipped configs side by side: how well they play for their steps and for their time."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgames import make
from jaxgames.agents.reports.comparison import compared
from jaxgames.agents.reports.tables import markdown
from jaxgames.scripts.studies.baselines.curves import draw_against_time
from jaxgames.scripts.studies.baselines.runs import MATCH_GAMES, PONS_SETS, SEEDS, Baseline
from jaxgames.scripts.studies.kept_runs import Run, finish_runs
from jaxgames.scripts.studies.report import Estimate, Report, Study, table


class Panel(NamedTuple):
    papers: tuple[Baseline, ...]
    """The papers' learners, which are compared with the game's PPO and KLENT."""
    metrics: tuple[str, ...]
    """The first is drawn."""
    long: tuple[Baseline, ...] = ()
    """Those that train for minutes."""


def _long(game: str, learner: str, *changes: str, seeds: int = SEEDS, suffix: str = "") -> Baseline:
    """The curve is the grade, so the test matches are cut short."""
    opponents = ("ntuple",) if game == "connect_four" else ("swh", "ntuple", "patterns")
    config = f"{game}_{learner}"
    return Baseline(config, ("evaluation_games=20", *changes), seeds, opponents, config + suffix)


_WITH_BOARD = "network=board", "learning_rate=0.002", "games=300000"
PANELS = {
    "connect_four": Panel(
        (Baseline("connect_four_q", ("seat=all",)),),
        ("blunders",),
        (
            _long("connect_four", "alpha_zero"),
            _long("connect_four", "value"),
            _long("connect_four", "ntuple", "games=1000000"),
            *(_long("connect_four", x, *_WITH_BOARD, seeds=1, suffix="_board") for x in ("ppo", "klent")),
        ),
    ),
    "othello": Panel(
        (Baseline("othello_ngnet", ("games=10000", "opponent=swh", "evaluation_games=1000")),),
        ("blunders", "win"),
        tuple(
            _long("othello", x, seeds=1)
            for x in ("alpha_zero", "value", "ntuple", "ppo_board", "klent_board", "imitation")
        ),
    ),
    "blackjack": Panel(tuple(Baseline(f"blackjack_{x}") for x in ("q", "lin", "rules")), ("gap",)),
    "euchre": Panel((Baseline("euchre_thesis"),), ("win",)),
    "sergeant_major": Panel((Baseline("sergeant_major_mlp"),), ("win",)),
}
_QUICK_CONFIGS = "blackjack_ppo", "blackjack_q", "euchre_thesis"
"""Compiling all of them would take ten minutes."""
_METHOD = f"""
- Each run is a [shipped config](../../training.md#shipped-configs) with ten tests. The long runs have only
  20 games in each, since their curves are grades.
- The networks' configs were tuned with seed 100, on the graded positions and, in Othello, against these
  opponents. Pons's sets had no part in that.
- The tables with a difference are those of [`compare`](../../comparing.md), which explains their columns.
  Each difference is from PPO. In Othello, `wins` are against `swh`.
- Intervals are at 95%. With several seeds they are over the seeds, on the same positions. With one they are
  over the positions or the openings, and say nothing of another seed.
- Seconds are those of training on one core, without compiling or testing. The runs of one game are all from
  one machine, which for Blackjack and the board games is a Zen 5. Steps include those of searches.
- Blackjack is graded exactly, and the board games on [their shipped positions](../../solvers.md#grades). The
  columns {", ".join(PONS_SETS)} give the share of all 1,000 positions of that set of Pons's in which the move
  makes the result worse. A score counts a draw as half, over {MATCH_GAMES:,} games from random openings.
- AlphaZero plays with 200 simulations, `othello_ngnet` searches two plies, and the value networks and
  n-tuples one. The others do not search.
- `connect_four_ppo_board` and `connect_four_klent_board` are those two configs with
  {", ".join(f"`{x}`" for x in _WITH_BOARD)}.
- `connect_four_ntuple` is cut to a quarter of its games, and `othello_ngnet` to a half. That is tested
  against `swh`, as PPO and KLENT are. `othello_imitation` learns from the shipped `ntuple`.
- `connect_four_q` trains in both seats here. Its table has seen few of the graded positions, and plays the
  rest at random.
- The card games are duplicate matches against two `basic` under the simple rules, where par is 33.3%.
  `sergeant_major_mlp` is the thesis's learner with our `relative` encoding.
"""


def _baselines(game: str, quick: bool) -> list[Baseline]:
    panel = PANELS[game]
    every = Baseline(f"{game}_ppo"), Baseline(f"{game}_klent"), *panel.papers, *panel.long
    return [x for x in every if x.name in _QUICK_CONFIGS or not quick]


def planned_runs(quick: bool) -> dict[str, Run]:
    return {
        name: run for game in PANELS for x in _baselines(game, quick) for name, run in x.runs(quick).items()
    }


def run(folder: Path, quick: bool) -> Report:
    results = finish_runs(folder, "baselines", planned_runs(quick), side_by_side=False)
    sections = {}
    for game in (game for game in PANELS if _baselines(game, quick)):
        sections[make(game).title] = _section(folder, game, results, quick)
    introduction = "Every learner's curve against its steps and its time, and how well it plays in the end."
    return Report("Baselines", introduction, {}, sections | {"Method": _METHOD})


def _section(folder: Path, game: str, results: dict[str, Any], quick: bool) -> str:
    found = {x: [results[name] for name in x.runs(quick)] for x in _baselines(game, quick)}
    tested = {x: x.tested(results, quick) for x in found}
    draw_against_time(folder / f"{game}.png", [*tested.values()], PANELS[game].metrics[0], "steps")
    short, long = [tested[x] for x in found if not x.opponents], {x: found[x] for x in found if x.opponents}
    return "\n".join(
        [
            f"![The learning curves in {make(game).title}]({game}.png)\n",
            *([_last_players(long) + "\n"] if long else []),
            *(markdown(*compared(short, metric, "seconds")._cells()) for metric in PANELS[game].metrics),
        ]
    )


def _last_players(found: dict[Baseline, list[Any]]) -> str:
    def estimate(seeds: list[Any], name: str) -> str:
        if not all(name in x["last"] for x in seeds):
            return "not measured"
        each = np.array([x["last"][name] for x in seeds])
        return f"{Estimate.of_share(each[:, 0]) if len(each) > 1 else Estimate(*each[0]):.1%}"

    first = next(iter(found))
    headings = {"blunders": "thrown away"} | {x: x for x in PONS_SETS if x in found[first][0]["last"]}
    headings |= {x: f"score against `{x}`" for x in first.opponents}
    rows = [
        [
            baseline.name,
            str(len(seeds)),
            f"{np.mean([x['seconds'][-1] for x in seeds]):,.0f}",
            *(estimate(seeds, name) for name in headings),
        ]
        for baseline, seeds in found.items()
    ]
    return table(["setting", "seeds", "seconds", *headings.values()], rows)


STUDY = Study("baselines", run, resumes=True)
