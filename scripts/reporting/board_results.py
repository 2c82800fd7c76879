"""What `solve` and `grade` print for a game that is solved one position at a time."""

import contextlib
import dataclasses
import functools
import json
from typing import Any

import jax
import numpy as np

from jaxgames._internal.progress import progress_bar
from jaxgames.agents.players.scripted import RandomPolicy
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError
from jaxgames.evaluation.grades import POSITIONS, grade_moves, positions_to_grade
from jaxgames.evaluation.position_sets import Positions
from jaxgames.evaluation.scorer import Scorer
from jaxgames.evaluation.solving import position_solver, score_after, solve_function, uses_book
from jaxgames.evaluation.stage_grades import StageGrade
from jaxgames.policies import trained_seat
from jaxgames.records.position_files import parse_position
from jaxgames.scripts.reporting.solver_report import GradeRequest, SolveRequest, SolverReport
from jaxgames.scripts.reporting.terminal import describe, print_table

GRADE_HEADER = (
    "stage",
    "positions",
    "unsolved",
    "won or drawn",
    "thrown away",
    "mean score lost",
    "random",
)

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
        book = uses_book(game, request.book)
        mover, moves, solve = int(state.current_player), {}, solve_function(game, book)
        width = max(7, 2 + max(map(len, game.action_names)))
        row = f"{{:{width}}}{{:10}}{{:>7}}".format
        if not request.as_json:
            print(f"{game.name}: {game.seat_names[mover].lower()} to move, in seat {mover}\n")
            print(row("move", "result", "score"), "-" * (width + 17), sep="\n", flush=True)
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
            remedy = self._remedy(book)
            print(f"\nAn unknown move took more than {request.budget:,} positions; {remedy}.")
        else:
            print(f"\nBest: {', '.join(name for name in known if known[name] == best)}")

    def grade(self, policy: Policy, request: GradeRequest) -> None:
        game, (positions_key, key) = self.game, jax.random.split(jax.random.key(request.seed))
        scorer, seat = Scorer(game, request.budget, uses_book(game, request.book)), trained_seat(policy)
        with contextlib.ExitStack() as stack:
            # Only a search for new positions is slow enough to show.
            bar = functools.cache(
                lambda: stack.enter_context(progress_bar("finding", request.positions or POSITIONS))
            )
            wanted = list(request.files) or request.positions
            positions = positions_to_grade(
                scorer, positions_key, wanted, request.source, seat, lambda x: bar()(x), request.column
            )
        states = positions.states if isinstance(positions, Positions) else positions
        finished = int(states.terminated.sum())
        live = len(states.terminated) - finished
        with progress_bar("grading", 2 * live) as show:
            grades = grade_moves(scorer, policy, positions, key, show)
            at_random = grade_moves(
                scorer, RandomPolicy(game), positions, key, lambda done: show(live + done)
            )
        seat = None if request.files else seat
        if request.as_json:
            pairs = zip(grades, at_random, strict=True)
            *stages, whole = (dataclasses.asdict(x) | {"random_blunders": y.blunders} for x, y in pairs)
            print(json.dumps({**whole, "finished": finished, "seat": seat, "stages": stages}))
            return
        source = ", ".join(path.name for path in request.files) or (
            "positions of random play" if request.source == "random" else "positions where the choice matters"
        )
        own_seat = "" if seat is None else f", in seat {seat} as in training"
        print(f"{describe(game)}: {request.player} on {source}{own_seat}, with 95% intervals\n")
        scale = (_cell(x.blunders, x.blunder_bounds, None, ".1%") for x in at_random)
        rows = [GRADE_HEADER, *([*grade_row(x), cell] for x, cell in zip(grades, scale, strict=True))]
        header, *cells = ([*row[:2], *row[2 + (not grades[-1].unsolved) :]] for row in rows)
        print_table(header, cells)
        print("\nThe last column is what random moves throw away on the same positions.")
        if grades[-1].unsolved or at_random[-1].unsolved:
            print(
                f"\nUnsolved positions passed the --budget of {request.budget:,}. Where they leave a figure "
                f"open, the table gives the least and the most that it can be; {self._remedy(scorer.book)}."
            )
        if finished:
            print(f"\nLeft out, since their games are over: {finished:,} of the positions.")

    def _remedy(self, has_book: bool) -> str:
        lacks_book = not has_book and position_solver(self.game).with_book is not None
        return "raise --budget" + ", or use the opening book, from pip install '.[book]'" * lacks_book


def _move_row(move: str, score: int | None) -> list[str]:
    if score is None:
        return [move, "unknown", "unknown"]
    return [move, ("draw", "win", "loss")[np.sign(score)], f"{score:+}" if score else "0"]


def grade_row(grade: StageGrade) -> list[str]:
    return [
        grade.stage,
        *(f"{count:,}" for count in (grade.positions, grade.unsolved, grade.at_stake)),
        _cell(grade.blunders, grade.blunder_bounds, grade.blunder_interval, ".1%"),
        _cell(grade.score_lost, grade.score_lost_bounds, grade.score_lost_interval, ".2f"),
    ]


def _cell(value: float | None, bounds: Any, interval: Any, style: str) -> str:
    if bounds is None:
        return "-"
    figure = f"{bounds[0]:{style}} to {bounds[1]:{style}}" if value is None else f"{value:{style}}"
    return figure + (f" [{interval[0]:{style}}, {interval[1]:{style}}]" if interval else "")
