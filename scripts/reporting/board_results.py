"""What `solve` and `grade` print for a game that is solved one position at a time."""

import dataclasses
import json
from contextlib import nullcontext
from typing import Any

import jax
import numpy as np

from jaxgames.core import Game, Policy
from jaxgames.errors import InputError
from jaxgames.evaluation.grades import StageGrade, grade_moves, positions_to_grade
from jaxgames.evaluation.scorer import Scorer
from jaxgames.evaluation.solving import position_solver, score_after, solve_function
from jaxgames.records.position_files import parse_position
from jaxgames.scripts.reporting.solver_report import GradeRequest, SolveRequest, SolverReport
from jaxgames.scripts.reporting.terminal import print_table, progress_bar

GRADE_HEADER = ("stage", "positions", "unsolved", "won or drawn", "thrown away", "mean score lost")

_score_after = jax.jit(score_after, static_argnums=0)


class PositionReport(SolverReport[Game[Any]]):
    def solve(self, request: SolveRequest) -> None:
        game = self.game
        if request.out:
            raise InputError(f"--out is for a strategy chart, and {game.name} has none")
        if request.position is None:
            example = game.notation.example if game.notation else '"" for the start'
            raise InputError(f"solving {game.name} takes a POSITION, such as {example}")
        state = parse_position(game, request.position)
        if state.terminated:
            raise InputError("the game is over in that position, so there is no move to solve")
        mover, moves, solve = int(state.current_player), {}, solve_function(game, request.book)
        width = max(7, 2 + max(map(len, game.action_names)))
        row = f"{{:{width}}}{{:10}}{{:>7}}".format
        if not request.as_json:
            print(f"{game.name}: {game.seat_names[mover].lower()} to move, in seat {mover}\n")
            print(row("move", "result", "score"), "─" * (width + 17), sep="\n", flush=True)
        for action in np.flatnonzero(game.legal_action_mask(state)):
            score = float(_score_after(game, solve, state, np.int32(request.budget), np.int32(action)))
            moves[name := game.action_names[action]] = None if np.isnan(score) else int(score)
            if not request.as_json:
                print(row(*_move_row(name, moves[name])), flush=True)
        known = {name: score for name, score in moves.items() if score is not None}
        best = max(known.values()) if len(known) == len(moves) else None
        if request.as_json:
            print(json.dumps({"mover": mover, "score": best, "moves": moves}))
        elif best is None:
            remedy = self._remedy(request.book)
            print(f"\nAn unknown move took more than {request.budget:,} positions; {remedy}.")
        else:
            print(f"\nBest: {', '.join(name for name in known if known[name] == best)}")

    def grade(self, policy: Policy, request: GradeRequest) -> None:
        game, (positions_key, key) = self.game, jax.random.split(jax.random.key(request.seed))
        scorer, wanted = Scorer(game, request.budget, request.book), list(request.files) or request.positions
        with (
            progress_bar("finding", request.positions)
            if request.source == "competent"
            else nullcontext(lambda found: None) as show
        ):
            states = positions_to_grade(scorer, positions_key, wanted, request.source, show)
        finished = int(states.terminated.sum())
        with progress_bar("solving", len(states.terminated) - finished) as show:
            grades = grade_moves(scorer, policy, states, key, show)
        if request.as_json:
            *stages, whole = map(dataclasses.asdict, grades)
            print(json.dumps({**whole, "finished": finished, "stages": stages}))
            return
        source = ", ".join(path.name for path in request.files) or f"positions of {request.source} play"
        print(f"{game.name}: {request.player} on {source}, with 95% intervals\n")
        print_table(GRADE_HEADER, map(grade_row, grades))
        if grades[-1].unsolved:
            print(
                f"\nUnsolved positions passed the --budget of {request.budget:,}, and count in no figure; "
                f"{self._remedy(request.book)}."
            )
        if finished:
            print(f"\nLeft out, since their games are over: {finished:,} of the positions.")

    def _remedy(self, uses_book: bool) -> str:
        return "raise --budget" + ", or add --book" * (
            not uses_book and bool(position_solver(self.game).with_book)
        )


def _move_row(move: str, score: int | None) -> list[str]:
    if score is None:
        return [move, "unknown", "unknown"]
    return [move, ("draw", "win", "loss")[np.sign(score)], f"{score:+}" if score else "0"]


def grade_row(grade: StageGrade) -> list[str]:
    def cell(value: float | None, interval: Any, style: str) -> str:
        if value is None:
            return "-"
        return f"{value:{style}}" + (f" [{interval[0]:{style}}, {interval[1]:{style}}]" if interval else "")

    return [
        grade.stage,
        *(f"{count:,}" for count in (grade.positions, grade.unsolved, grade.at_stake)),
        cell(grade.blunders, grade.blunder_interval, ".1%"),
        cell(grade.score_lost, grade.score_lost_interval, ".2f"),
    ]
