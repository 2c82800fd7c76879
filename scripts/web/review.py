"""After a board game: a grade for each of the person's moves, and the move that lost the game."""

import itertools
from typing import Any, NamedTuple

import numpy as np

import jaxgames
from jaxgames.evaluation.solving import uses_book
from jaxgames.scripts.web.hints import BUDGET, UNKNOWN, MoveValue, counts_a_lead, legend

_RESULTS = {1: "a win", 0: "a draw", -1: "a loss"}
_CLEAR_LEAD, _CLEAR_CHANCE, _INACCURACY = 1 / 8, 0.8, 1 / 16
"""As shares of the greatest final value: the estimates that decide a game, and the least loss of note."""
_BUDGET_OUT_OF_REACH = BUDGET // 20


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


def budget_before(game: jaxgames.Game, later: list[Grade]) -> int:
    """Before two moves that the solver could not settle, it looks only for quick wins and losses."""
    is_out_of_reach = len(later) >= 2 and not any(x.played.is_exact or x.best.is_exact for x in later[:2])
    return _BUDGET_OUT_OF_REACH if is_out_of_reach and not uses_book(game) else BUDGET


def grade(game: jaxgames.Game, ply: int, action: int, values: dict[int, MoveValue]) -> Grade:
    best_action = max(values, key=lambda x: (values[x].value, x == action))
    played, best = values[action], values[best_action]
    is_exact = all(x.is_exact for x in values.values())
    before, after = _outlook(game, best), _outlook(game, played)
    if len(values) == 1:
        is_exact, verdict = True, "forced"
    elif after < before and played.is_exact and best.is_exact:
        is_exact, verdict = True, f"turns {_RESULTS[before]} into {_RESULTS[after]}"
    elif after < 0 <= before and played.is_exact:
        is_exact, verdict = True, "loses by force"
    elif after < before and best.is_exact:
        verdict = f"misses {_RESULTS[before]}"
    elif is_exact or (played.is_exact and after < 0):
        verdict = "best" if action == best_action else f"still {_RESULTS[after]}"
    elif played.is_exact and after > 0:
        is_exact, verdict = True, "wins by force"
    elif UNKNOWN in (played.label, best.label):
        verdict = "not known"
    elif _loss(game, played, best) <= _INACCURACY:
        verdict = "seems good"
    else:
        verdict = "seems a mistake" if after < before else "seems inaccurate"
    return Grade(ply, action, best_action, played, best, is_exact, verdict, after < 0 <= before)


def report(game: jaxgames.Game, grades: list[Grade], left: int, has_lost: bool) -> dict[str, Any]:
    """`grades` are in the order of play, and `left` earlier moves have none yet."""
    names, culprit = game.action_names, None
    for x in grades if has_lost else ():
        if x.lets_the_game_go:
            culprit = x
        elif x.best.is_exact and x.best.value >= 0:  # The opponent gave the game back.
            culprit = None
    moves = [
        {
            "number": x.ply + 1,
            "name": names[x.action],
            "label": x.played.label,
            "best": f"{names[x.best_action]} ({x.best.label})" if x.best_action != x.action else "",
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
    if culprit.played.is_exact and culprit.best.is_exact:
        return f"{move} lost the game. {played}, where {other} would have kept {kept}."
    if culprit.played.is_exact:
        return f"{move} loses by force. {played}, and the solver cannot tell whether {other} saves the game."
    return f"{move} probably lost the game, by an estimate. {played}, where {other} seems better."


def _without_a_culprit(grades: list[Grade]) -> str:
    lost = [*itertools.takewhile(lambda x: x.best.is_exact and x.best.value < 0, grades[::-1])]
    since = f" It was already lost at move {lost[-1].ply + 1}." if lost else ""
    return f"No move is known to have lost the game.{since}"


def _outlook(game: jaxgames.Game, move: MoveValue) -> int:
    """1 for a win and −1 for a loss. 0 is a draw, or an estimate that leaves the game open."""
    clear = _CLEAR_LEAD * game.max_final_value if counts_a_lead(game) else _CLEAR_CHANCE
    return int(np.sign(move.value)) if move.is_exact or abs(move.value) >= clear else 0


def _loss(game: jaxgames.Game, played: MoveValue, best: MoveValue) -> float:
    most = game.max_final_value
    return (min(best.value, most) - max(played.value, -most)) / most
