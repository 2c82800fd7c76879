"""How strong the shipped players are: against the published records, perfect play and each other."""

from pathlib import Path
from typing import Any

import numpy as np

from jaxgames import make
from jaxgames.evaluation.intervals import bounded_interval
from jaxgames.evaluation.ratings import RoundRobin
from jaxgames.evaluation.variety import OPENING
from jaxgames.scripts.reporting.ratings import NO_BOUND, cross_table
from jaxgames.scripts.studies.records import card_report, card_runs, engines, grade_report, grade_runs
from jaxgames.scripts.studies.records.card_runs import CARD_GAMES
from jaxgames.scripts.studies.records.runs import (
    BOARD_GAMES,
    EPSILON,
    LADDER_EFFORT,
    RHINO_OPENING,
    Size,
    run_all,
)
from jaxgames.scripts.studies.report import Estimate, Report, Study, table

FULL = Size(400, 20_000, 20, 4000, 540, 100, 600, 10, 3000, training_games=None)
QUICK = Size(2, 200, 1, 12, 27, 2, 6, 1, 10, training_games=128)
QUICK_RUNS: set[str] | None = {
    *("swh", "bitbully_ntuple", "euchre_best_against_basic"),
    *("grades_blackjack", "grades_connect_four_random", "grades_connect_four_ntuple"),
}
"""Compiling every player would take ten minutes."""
PONS_POSITIONS = 1000
_RHINO_TARGETS = {3: 0.9, 4: 0.75}
_TESTS = [
    ("bitbully_best", "Connect-4: `best`, moving first against BitBully", 0.9, "94.4% (Thill)"),
    ("bitbully_ntuple", "The same for `ntuple`, at one ply", None, ""),
    ("swh", "Othello: `ntuple` against `swh`, both at one ply", 0.9, "96% (Jaśkowski)"),
    *(
        (f"rhino_{n}", f"Othello: `best` against GRhino at level {n}", _RHINO_TARGETS.get(n), "")
        for n in engines.RHINO_LEVELS
    ),
]


def run(folder: Path, quick: bool) -> Report:
    size = QUICK if quick else FULL
    pons_positions = 4 if quick else PONS_POSITIONS
    others = card_runs.planned(size.card_games, size.training_games)
    others |= grade_runs.planned(
        size.positions, size.positions if quick else None, pons_positions, size.training_games
    )
    results = run_all(folder, size, others, QUICK_RUNS if quick else None)
    sections = {
        "Matches": _matches(results, quick),
        "Card players": card_report.matches(results),
        "How exploitable the card players are": card_report.exploits(results),
        "Grades": grade_report.grades(results, size.positions, pons_positions),
        "Ladders": _ladders(results, size),
        "Time per move": _times(results["times"], size) if "times" in results else "",
    }
    sections = {title: text for title, text in sections.items() if text}
    introduction = (
        "The [players](../../agents.md#players) are measured on seeds not used in training or tuning."
    )
    return Report("How strong the shipped players are", f"{introduction} Intervals are at 95%.", {}, sections)


def _matches(results: dict[str, Any], quick: bool) -> str:
    rows = []
    for name, test, aim, record in _TESTS:
        if name not in results:
            is_left_out = quick and QUICK_RUNS is not None and name not in QUICK_RUNS
            reason = "the quick size leaves it out" if is_left_out else "the engine is not installed"
            rows.append([test, "-", f"not measured: {reason}", "", record])
            continue
        scores = np.repeat([1, 0.5, 0], results[name])
        games = len(scores)
        score = Estimate(scores.mean(), *bounded_interval(scores.mean(), scores.var(), games))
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


def _ladders(results: dict[str, Any], size: Size) -> str:
    parts = [
        "Each ladder is a round robin with Elo ratings, from `jaxgames evaluate GAME PLAYER... "
        "--round-robin`. In a board game, a cell is the row player's score in "
        f"{size.board_ladder_games:,} games that begin with {OPENING} random plies, each opening "
        "from both seats. Games against `random` have no such opening. On these boards "
        f"`best` has {LADDER_EFFORT:.0%} of its usual budgets. In a card game, a cell is "
        f"the win rate in {size.card_ladder_games:,} games against two copies of the column player, "
        "under the simple rules. The last column is the rating less that of the next row."
    ]
    for name in BOARD_GAMES + CARD_GAMES:
        if not (ladder := results.get(f"ladder_{name}")):
            return ""
        fields: Any = {x: np.array(ladder[x]) for x in RoundRobin._fields if x in ladder}
        found = RoundRobin(**fields)
        parts += [
            f"### {make(name).title} ladder",
            table(*cross_table([f"`{x}`" for x in ladder["players"]], found)),
            *[NO_BOUND] * bool(np.isinf(found.intervals).any()),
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
