"""Makes the opening book with which `best`, moving first, wins Connect-4 against every defence.

From the empty board it follows the quickest win against each reply, until the solver alone proves the win
with a tenth of the budget of `best`. That margin is for the later positions, which are too many to visit.
"""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import typer

import jaxgames
from jaxgames.agents.players.catalog import CONNECT_FOUR_BOOK, CONNECT_FOUR_BUDGET, CONNECT_FOUR_SOLVE_FROM
from jaxgames.agents.players.opening_book import OpeningBook
from jaxgames.evaluation.solving import MAX_BUDGET, solve_function
from jaxgames.records.record import Record
from jaxgames.records.replay import replay
from jaxgames.scripts.studies.kept_runs import RUNS, Run, finish_runs

GAME: Any = jaxgames.make("connect_four")
PROOF_BUDGET, _LINES_IN_RUN, _PROVED = CONNECT_FOUR_BUDGET // 10, 128, -1
Line = list[int]


def make_book(folder: Path, start: Sequence[int] = ()) -> OpeningBook:
    """For the side that moves, and wins, after the actions `start`. It goes on from what the folder holds."""
    (folder / RUNS).mkdir(parents=True, exist_ok=True)
    lines, keys, actions = [list(start)], [], []
    while lines:
        discs, runs = len(lines[0]), {}
        for first in range(0, len(lines), _LINES_IN_RUN):
            part = lines[first : first + _LINES_IN_RUN]
            settings = {"lines": part, "budget": PROOF_BUDGET}
            runs[f"{discs}_{first}"] = Run(settings, functools.partial(_book_moves, part))
        moves = np.concatenate([*finish_runs(folder, f"{discs} discs", runs).values()])
        keys.append(_image_keys(states_after(lines))[moves != _PROVED, 0])
        actions.append(moves[moves != _PROVED])
        lines = replies(
            [[*x, move] for x, move in zip(lines, moves.tolist(), strict=True) if move != _PROVED]
        )
    return OpeningBook(GAME, np.concatenate(keys), np.concatenate(actions).astype(np.int8))


def replies(lines: list[Line]) -> list[Line]:
    """Each line with each legal reply, without transpositions or mirror images."""
    if not lines:
        return []
    states = states_after(lines)
    is_legal = np.asarray(jax.vmap(GAME.legal_action_mask)(states) & ~states.terminated[:, None])
    longer = [[*lines[row], action] for row, action in np.argwhere(is_legal).tolist()]
    positions = (min(images) for images in _image_keys(states_after(longer)).tolist()) if longer else ()
    return list({tuple(key): line for key, line in zip(positions, longer, strict=True)}.values())


def states_after(lines: list[Line]) -> Any:
    return replay(GAME, [Record(line) for line in lines])[1]


def _image_keys(states: Any) -> np.ndarray:
    """uint32[states, images, words]"""
    return np.asarray(jax.jit(jax.vmap(lambda x: jax.vmap(GAME.position_key)(GAME.symmetries(x)[0])))(states))


def _book_moves(lines: list[Line], check_stop: Callable[[], None]) -> list[int]:
    check_stop()
    states = states_after((lines * _LINES_IN_RUN)[:_LINES_IN_RUN])
    is_line = np.arange(_LINES_IN_RUN) < len(lines)
    may_solve = is_line & (len(lines[0]) >= CONNECT_FOUR_SOLVE_FROM)
    is_proved = _solve(solve_function(GAME, False), states, np.int32(PROOF_BUDGET) * may_solve).least > 0
    exact = _solve(solve_function(GAME, True), states, np.int32(MAX_BUDGET) * (is_line & ~is_proved))
    if (exact.least <= 0)[is_line & ~is_proved].any():
        raise jaxgames.InputError("the side to move does not win, so it has no book")
    return np.where(is_proved, _PROVED, exact.action)[is_line].tolist()


@jax.jit
def _solve(solve: Any, states: Any, budgets: jax.Array) -> Any:
    return jax.vmap(solve)(states, budgets)


def main(folder: Path) -> None:
    """Write the book into FOLDER. Repeat the command to go on after a stop."""
    book = make_book(folder)
    book.write(folder / CONNECT_FOUR_BOOK.name)
    print(f"{folder / CONNECT_FOUR_BOOK.name} has {len(book.actions):,} positions.")


if __name__ == "__main__":
    typer.run(main)
