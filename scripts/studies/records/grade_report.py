"""The section of the records report on grades."""

from typing import Any

from jaxgames import make
from jaxgames.evaluation.grades import StageGrade
from jaxgames.scripts.reporting.board_results import grade_row
from jaxgames.scripts.studies.records.grade_runs import (
    PONS_BUDGET,
    PONS_GAME,
    PONS_SETS,
    TRAINED_HERE,
    players_of,
)
from jaxgames.scripts.studies.report import table

_METHOD = """
Each row is from `jaxgames grade GAME PLAYER --positions {positions} --source competent`. Those positions are
all won or drawn, and are chosen because the move matters; see [what the columns
mean](../../solvers.md#grades). The last column is from `--source random`, where most moves are easy.

A config's name means the agent that it trains. `connect_four_q` is the Q-table of Jakobsson and Persson
(2011), which knows only positions that it has visited. `connect_four_quick` is `ntuple` with 3% of its
training. `ngnet` is the network of Yoshioka, Ishii and Ito (1999). The agents of KLENT play with no search.
"""
_PONS = """
The table gives the wins and draws that each player throws away, in {positions:,} positions of each of Pascal
Pons's test sets. L3 is the endgame and L1 the opening; R1 is easy and R3 hard. The command is
`jaxgames grade connect_four PLAYER FILE --book --budget {budget}`.
"""
_NO_PONS = """
Not measured. It needs the extra `book`, and [the reference
data](../../development.md#how-the-rules-are-checked).
"""


def grades(results: dict[str, Any], positions: int, pons_positions: int) -> str:
    parts = [_METHOD.format(positions=positions).strip()]
    for name in TRAINED_HERE:
        if not (found := _by_player(results, f"grades_{name}", name)):
            continue
        ranked = sorted(found, key=lambda player: found[player]["competent"][-1].blunders or 0)
        stages = [stage.stage for stage in found["random"]["competent"][:-1]]
        header = ["Player", "unsolved", "thrown away", "mean score lost", *stages, "in random play"]
        parts += [f"### {make(name).title}", table(header, [_row(x, **found[x]) for x in ranked])]
        if name == PONS_GAME and len(found) == len(players_of(name)):
            parts += ["### Pons's sets", _pons(results, ranked, pons_positions)]
    exact = sorted(results["grades_blackjack"].items(), key=lambda item: item[1][1])
    rows = [[f"`{player}`", f"{mean:+.6f}", f"{gap:.6f}"] for player, (mean, gap) in exact]
    parts += ["### Blackjack", table(("Player", "exact return", "gap to optimal"), rows)]
    return "\n\n".join(
        [*parts, "The Blackjack learners are graded [with their configs](../../training.md#shipped-configs)."]
    )


def _by_player(results: dict[str, Any], prefix: str, game: str) -> dict[str, dict[str, list[StageGrade]]]:
    names = {player: f"{prefix}_{player.removeprefix(game + '_')}" for player in players_of(game)}
    runs = {player: results[name] for player, name in names.items() if name in results}
    return {
        player: {name: [StageGrade(**stage) for stage in stages] for name, stages in run.items()}
        for player, run in runs.items()
    }


def _row(player: str, competent: list[StageGrade], random: list[StageGrade]) -> list[str]:
    _, _, unsolved, _, thrown_away, score_lost = grade_row(competent[-1])
    by_stage = ("-" if stage.blunders is None else f"{stage.blunders:.1%}" for stage in competent[:-1])
    return [f"`{player}`", unsolved, thrown_away, score_lost, *by_stage, grade_row(random[-1])[4]]


def _pons(results: dict[str, Any], players: list[str], positions: int) -> str:
    if "pons_random" not in results:
        return _NO_PONS.strip()
    found = _by_player(results, "pons", PONS_GAME)
    rows = [[f"`{x}`", *(grade_row(found[x][name][-1])[4] for name in PONS_SETS)] for x in players]
    counts = [f"{found['random'][name][-1].at_stake:,}" for name in PONS_SETS]
    unsolved = sum(stages[-1].unsolved for sets in found.values() for stages in sets.values())
    return "\n\n".join(
        [
            _PONS.format(positions=positions, budget=PONS_BUDGET).strip(),
            table(["Player", *PONS_SETS], [*rows, ["Positions won or drawn", *counts]]),
            *[f"{unsolved:,} moves could not be solved, and are left out."] * bool(unsolved),
        ]
    )
