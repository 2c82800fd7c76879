"""The section of the records report on grades."""

from typing import Any

from jaxgames import make
from jaxgames.evaluation.intervals import proportion_interval
from jaxgames.evaluation.stage_grades import StageGrade
from jaxgames.scripts.reporting.board_results import grade_row
from jaxgames.scripts.studies.records.grade_runs import (
    PONS_BUDGET,
    PONS_GAME,
    PONS_SETS,
    TRAINED_HERE,
    players_of,
)
from jaxgames.scripts.studies.report import Estimate, table

_METHOD = """
Each row is from `jaxgames grade GAME PLAYER`, on the 3,000 shipped positions. They are all won or drawn, and
are chosen because the move matters; see [what the columns mean](../../solvers.md#grades). The last column is
from `--source random --positions {positions}`, where most moves are easy.

A config's name means the agent that it trains. `connect_four_q` is the Q-table of Jakobsson and Persson
(2011), which knows only positions that it has visited, and is graded as the first player.
`connect_four_quick` is `ntuple` with 3% of its training. `ngnet` is the network of Yoshioka, Ishii and Ito
(1999). The agents of KLENT play with no search.
"""
_PONS = """
The table gives the wins and draws that each player throws away, in {positions:,} positions of each of Pascal
Pons's test sets. L3 is the endgame and L1 the opening; R1 is easy and R3 hard. The command is
`jaxgames grade connect_four PLAYER FILE --budget {budget}`.
"""
_NO_PONS = """
Not measured. It needs the extra `book`, and [the reference
data](../../development.md#how-the-rules-are-checked).
"""


def grades(results: dict[str, Any], positions: int, pons_positions: int) -> str:
    parts = [_METHOD.format(positions=positions).strip()]
    for name in TRAINED_HERE:
        if not (found := _by_player(results, name)):
            continue
        ranked = sorted(found, key=lambda player: found[player]["competent"][-1].blunders or 0)
        stages = [stage.stage for stage in found["random"]["competent"][:-1]]
        header = ["Player", "thrown away", "mean score lost", *stages, "in random play"]
        parts += [f"### {make(name).title}", table(header, [_row(x, **found[x]) for x in ranked])]
        if name == PONS_GAME and len(found) == len(players_of(name)):
            parts += ["### Pons's sets", _pons(results, ranked, pons_positions)]
    exact = sorted(results["grades_blackjack"].items(), key=lambda item: item[1][1])
    rows = [[f"`{player}`", f"{mean:+.6f}", f"{gap:.6f}"] for player, (mean, gap) in exact]
    parts += ["### Blackjack", table(("Player", "exact return", "gap to optimal"), rows)]
    return "\n\n".join(
        [*parts, "The Blackjack learners are graded [with their configs](../../training.md#shipped-configs)."]
    )


def _by_player(results: dict[str, Any], game: str) -> dict[str, dict[str, list[StageGrade]]]:
    names = {player: f"grades_{game}_{player.removeprefix(game + '_')}" for player in players_of(game)}
    runs = {player: results[name] for player, name in names.items() if name in results}
    return {
        player: {name: [StageGrade(**stage) for stage in stages] for name, stages in run.items()}
        for player, run in runs.items()
    }


def _row(player: str, competent: list[StageGrade], random: list[StageGrade]) -> list[str]:
    *_, thrown_away, score_lost = grade_row(competent[-1])
    by_stage = ("-" if stage.blunders is None else f"{stage.blunders:.1%}" for stage in competent[:-1])
    return [f"`{player}`", thrown_away, score_lost, *by_stage, grade_row(random[-1])[4]]


def _pons(results: dict[str, Any], players: list[str], positions: int) -> str:
    if "pons_random" not in results:
        return _NO_PONS.strip()
    found = {x: results[f"pons_{x.removeprefix(PONS_GAME + '_')}"] for x in players}
    rows = [[f"`{x}`", *(_thrown_away(found[x][name][-1]) for name in PONS_SETS)] for x in players]
    counts = [f"{found['random'][name][-1]['at_stake']:,}" for name in PONS_SETS]
    return "\n\n".join(
        [
            _PONS.format(positions=positions, budget=PONS_BUDGET).strip(),
            table(["Player", *PONS_SETS], [*rows, ["Positions won or drawn", *counts]]),
        ]
    )


def _thrown_away(grade: dict[str, Any]) -> str:
    share, count = grade["blunders"], grade["at_stake"]
    if share is None or grade["unsolved"]:
        return "not solved" if grade["unsolved"] else "-"
    return f"{Estimate(share, *proportion_interval(round(share * count), count)):.1%}"
