"""How strong the shipped players are: against the published records, perfect play and each other."""

from pathlib import Path
from typing import Any

import numpy as np

from jaxgames import make
from jaxgames.evaluation.grades import StageGrade
from jaxgames.evaluation.intervals import score_interval
from jaxgames.evaluation.ratings import RoundRobin
from jaxgames.evaluation.variety import OPENING
from jaxgames.scripts.commands.evaluate import cross_table
from jaxgames.scripts.reporting.board_results import GRADE_HEADER, grade_row
from jaxgames.scripts.studies.records import card_report, card_runs, engines
from jaxgames.scripts.studies.records.card_runs import CARD_GAMES
from jaxgames.scripts.studies.records.runs import (
    BOARD_GAMES,
    EPSILON,
    RHINO_OPENING,
    Size,
    run_all,
)
from jaxgames.scripts.studies.report import Estimate, Report, Study, table

FULL = Size(400, 20_000, 20, 4000, 540, 100, 600, 10, 3000, training_games=None)
QUICK = Size(2, 200, 1, 12, 27, 2, 6, 1, 10, training_games=128)
_TESTS = [
    ("bitbully_best", "Connect-4: `best`, moving first against BitBully", 0.9, "94.4% (Thill)"),
    ("bitbully_ntuple", "The same for `ntuple`, at one ply", None, ""),
    ("swh", "Othello: `ntuple` against `swh`, both at one ply", 0.9, "96% (Jaśkowski)"),
    *((f"rhino_{n}", f"Othello: `best` against GRhino at level {n}", None, "") for n in engines.RHINO_LEVELS),
]


def run(folder: Path, quick: bool) -> Report:
    size = QUICK if quick else FULL
    results = run_all(folder, size, card_runs.planned(size.card_games, size.training_games))
    sections = {
        "Matches": _matches(results),
        "Card players": card_report.matches(results),
        "How exploitable the card players are": card_report.exploits(results),
        "Grades": _grades(results, size),
        "Ladders": _ladders(results, size),
        "Time per move": _times(results["times"], size),
    }
    introduction = (
        "The [players](../../agents.md#players) are measured on seeds not used in training or tuning."
    )
    return Report("How strong the shipped players are", f"{introduction} Intervals are at 95%.", {}, sections)


def _matches(results: dict[str, Any]) -> str:
    rows = []
    for name, test, aim, record in _TESTS:
        if name not in results:
            rows.append([test, "-", "not measured: the engine is not installed", "", record])
            continue
        games, points = round(sum(results[name])), results[name][0] + results[name][1] / 2
        score = Estimate(points / games, *score_interval(points, games))
        verdict = "" if aim is None else score.against_target(aim)
        rows.append([test, f"{games:,}", f"{score:.1%}", verdict, record])
    return f"""
{table(("Test", "Games", "Score (a draw counts half)", "Our target", "Published record"), rows)}

- BitBully plays perfectly, choosing any best move. If it is losing in the first {engines.RANDOM_PLIES}
  plies, it moves at random. Install it with `pip install '.[bench]'`.
- `ntuple` and `swh` each make {EPSILON:.0%} of their moves at random. Jaśkowski's network was evolved against
  `swh`. Ours is trained only by self-play, though its settings were tuned on this test.
- GRhino is Debian's `gtp-rhino`, with a fixed opening book. Each opening of {RHINO_OPENING} random plies
  is played from both sides. Its top level, 5, is left out, because it takes about a minute per move.
"""


def _grades(results: dict[str, Any], size: Size) -> str:
    parts = [
        f"Each row is from `jaxgames grade GAME PLAYER --positions {size.positions}`. *Thrown away* is the "
        "blunder rate; see [what the columns mean](../../solvers.md#grades). A config's name means the agent "
        "that it trains. `connect_four_q` is the Q-table of Jakobsson and Persson (2011), which knows only "
        "positions that it has visited. `ngnet` is the network of Yoshioka, Ishii and Ito (1999). "
        "The agents of KLENT play by their networks alone, with no search."
    ]
    for name in BOARD_GAMES:
        grades = {
            player: [StageGrade(**stage) for stage in stages]
            for player, stages in (results[f"grades_{name}"] | results[f"grades_{name}_klent"]).items()
        }
        header = ["Player", *GRADE_HEADER[2:], *(f"thrown away: {x.stage}" for x in grades["random"][:-1])]
        rows = [
            [f"`{player}`", *grade_row(stages[-1])[2:], *(grade_row(stage)[4] for stage in stages[:-1])]
            for player, stages in sorted(grades.items(), key=lambda item: item[1][-1].score_lost or 0)
        ]
        parts += [f"### {make(name).title}", table(header, rows)]
    exact = sorted(results["grades_blackjack"].items(), key=lambda item: item[1][1])
    rows = [[f"`{player}`", f"{mean:+.6f}", f"{gap:.6f}"] for player, (mean, gap) in exact]
    parts += ["### Blackjack", table(("Player", "exact return", "gap to optimal"), rows)]
    return "\n\n".join(
        [*parts, "The Blackjack learners are graded [with their configs](../../training.md#shipped-configs)."]
    )


def _ladders(results: dict[str, Any], size: Size) -> str:
    parts = [
        "Each ladder is a round robin with Elo ratings, from `jaxgames evaluate GAME PLAYER... "
        "--round-robin`. In a board game, a cell is the row player's score in "
        f"{size.board_ladder_games:,} games that begin with {OPENING} random plies. In a card game, it is "
        f"its win rate in {size.card_ladder_games:,} games against two copies of the column player, "
        "under the simple rules."
    ]
    for name in BOARD_GAMES + CARD_GAMES:
        ladder = results[f"ladder_{name}"]
        found = RoundRobin(*(np.array(ladder[field]) for field in RoundRobin._fields))
        parts += [
            f"### {make(name).title} ladder",
            table(*cross_table([f"`{x}`" for x in ladder["players"]], found)),
        ]
    return "\n\n".join(parts)


def _times(times: dict[str, dict[str, float]], size: Size) -> str:
    rows = [
        [
            make(name).title,
            f"{found['moves']:,}",
            *(f"{1000 * found[field]:,.1f} ms" for field in ("mean", "longest")),
            f"{1000 * found['each']:.2f} ms, in {found['bytes'] / 1e6:,.0f} MB" if "each" in found else "",
        ]
        for name, found in times.items()
    ]
    header = (
        "Game",
        "Moves",
        "Mean",
        "Longest",
        f"Each under `vmap`, at {size.timed_states:,} opening leads",
    )
    method = "`best` plays itself, one move at a time. Compile time is excluded, and XLA reports the memory."
    return f"{method}\n\n{table(header, rows)}"


STUDY = Study("records", run, resumes=True)
