"""After a board game: a grade for each of the person's moves, and the move that lost the game."""

import itertools
from typing import Any, NamedTuple

import jax
import numpy as np

import jaxgames
from jaxgames.evaluation import solving
from jaxgames.scripts.web.hints import BUDGET, UNKNOWN, MoveValue, counts_a_lead, exact, legend, move_values

_RESULTS = {1: "a win", 0: "a draw", -1: "a loss"}
_CLEAR_LEAD, _CLEAR_CHANCE, _INACCURACY = 1 / 8, 0.8, 1 / 16
"""As shares of the greatest final value: the estimates that decide a game, and the least loss of note."""
_BUDGET_OUT_OF_REACH = BUDGET // 20

_solve = jax.jit(lambda solve, state, budget: solve(state, budget))


class Grade(NamedTuple):
    ply: int
    action: int
    best_action: int
    played: MoveValue
    best: MoveValue
    is_exact: bool
    """Whether the verdict is proved."""
    verdict: str
    lets_the_game_go: bool
    """The move loses, and another did not."""


def values_for_review(
    game: jaxgames.Game, best: Any, states: list[Any], action: int, later: list[Grade]
) -> dict[int, MoveValue]:
    """As for a hint, with a longer search where it may settle the grade. `states` are around the action."""
    (state, reached), has_book = states, solving.uses_book(game)
    is_out_of_reach = len(later) >= 2 and all(x.played.result is x.best.result is None for x in later[:2])
    budget = _BUDGET_OUT_OF_REACH if is_out_of_reach and not has_book else BUDGET
    values = move_values(game, best, state, budget)

    def search(position: Any) -> jaxgames.Solution:
        return jax.device_get(
            _solve(solving.solve_function(game, has_book), position, np.int32(solving.BUDGET))
        )

    def narrow(move: int, least: float, most: float) -> None:
        if least == most:
            values[move] = exact(game, state, least)
        elif values[move].result is None and (least > 0 or most < 0):
            value = min(max(values[move].value, least), most)
            values[move] = MoveValue(value, False, "won" if least > 0 else "lost", 1 if least > 0 else -1)

    if later and later[0].best.result == -1:  # The opponent could force a position that was lost.
        narrow(action, -np.inf, -1)
    top = values[_best_of(values, action)]
    if values[action].result is None and top.result in (0, 1):
        found, sign = search(reached), 1 if reached.current_player == state.current_player else -1
        narrow(action, *sorted([sign * int(found.least), sign * int(found.most)]))
    elif values[action].result == -1 and top.result is None and _outlook(game, top) >= 0:
        found = search(state)  # This may be the move that lost the game.
        for move in values:
            narrow(move, int(found.least) if move == found.action else -np.inf, int(found.most))
    return values


def grade(game: jaxgames.Game, ply: int, action: int, values: dict[int, MoveValue]) -> Grade:
    best_action = _best_of(values, action)
    played, best = values[action], values[best_action]
    before, after = _outlook(game, best), _outlook(game, played)
    is_settled = best.result == 1 or all(x.result is not None for x in values.values())
    is_exact = is_settled and played.result is not None
    if len(values) == 1:
        is_exact, verdict = True, "forced"
    elif is_exact and after < before:
        verdict = f"turns {_RESULTS[before]} into {_RESULTS[after]}"
    elif all(x.is_exact for x in values.values()):
        verdict = "best" if action == best_action else f"still {_RESULTS[after]}"
    elif played.result == 1 or (played.result == -1 and before >= 0):
        is_exact, verdict = True, "wins by force" if after > 0 else "loses by force"
    elif is_exact or played.result == -1:
        verdict = f"still {_RESULTS[after]}"
    elif UNKNOWN in (played.label, best.label):
        verdict = "not known"
    elif _loss(game, played, best) <= _INACCURACY:
        verdict = "seems good"
    else:
        verdict = "seems a mistake" if after < before else "seems inaccurate"
    lets_go = after < 0 <= before and verdict not in ("seems good", "not known")
    return Grade(ply, action, best_action, played, best, is_exact, verdict, lets_go)


def report(game: jaxgames.Game, grades: list[Grade], left: int, has_lost: bool) -> dict[str, Any]:
    """`grades` are in the order of play, and `left` earlier moves have none yet."""
    names, culprit = game.action_names, None
    for x in grades if has_lost else ():
        if x.lets_the_game_go:
            culprit = x
        elif x.best.result in (0, 1):  # The opponent gave the game back.
            culprit = None
    moves = [
        {
            "number": x.ply + 1,
            "name": names[x.action],
            "label": x.played.label,
            "best": f"{names[x.best_action]} ({x.best.label})" if _has_better(x) else "",
            "verdict": x.verdict,
            "exact": x.is_exact,
            "lost_the_game": x is culprit,
        }
        for x in grades
    ]
    values = [value for x in grades for value in (x.played, x.best)]
    if culprit:
        summary = _blame(game, culprit)
    else:
        summary = _without_a_culprit(grades) if has_lost and not left else ""
    return {
        "moves": moves,
        "left": left,
        "summary": summary,
        "legend": " ".join(legend(game, values)),
    }


def _blame(game: jaxgames.Game, culprit: Grade) -> str:
    move, played = f"Move {culprit.ply + 1}", f"You played {game.action_names[culprit.action]}"
    other, kept = game.action_names[culprit.best_action], _RESULTS[_outlook(game, culprit.best)]
    if culprit.played.result is not None and culprit.best.result is not None:
        return f"{move} lost the game. {played}, where {other} would have kept {kept}."
    if culprit.played.result is not None:
        return f"{move} loses by force. {played}, and the solver cannot tell whether {other} saves the game."
    return f"{move} probably lost the game, by an estimate. {played}, where {other} seems better."


def _best_of(values: dict[int, MoveValue], played: int) -> int:
    """A move that is proved lost ranks below every other, so the best is proved lost only if all are."""
    return max(values, key=lambda x: (values[x].result != -1, values[x].value, x == played))


def _has_better(x: Grade) -> bool:
    """Without their scores, one lost move is no better than another, nor one won move."""
    are_alike = x.best.result == x.played.result and bool(x.best.bound or x.played.bound)
    return x.best.value > x.played.value and x.best.label != UNKNOWN and not are_alike


def _without_a_culprit(grades: list[Grade]) -> str:
    lost = [*itertools.takewhile(lambda x: x.best.result == -1, grades[::-1])]
    since = f" It was already lost at move {lost[-1].ply + 1}." if lost else ""
    return f"No move is known to have lost the game.{since}"


def _outlook(game: jaxgames.Game, move: MoveValue) -> int:
    """1 for a win and −1 for a loss. 0 is a draw, or an estimate that leaves the game open."""
    clear = _CLEAR_LEAD * game.max_final_value if counts_a_lead(game) else _CLEAR_CHANCE
    return int(np.sign(move.value)) if move.result is not None or abs(move.value) >= clear else 0


def _loss(game: jaxgames.Game, played: MoveValue, best: MoveValue) -> float:
    most = game.max_final_value
    return (min(best.value, most) - max(played.value, -most)) / most
