"""A position as the page draws it for one seat: the table, the moves on offer, and what has just happened."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxgames.core.picture import Board, Outcome, Picture, Plain, Table


class Ply(NamedTuple):
    mover: int
    action: int
    words: str
    outcome: Outcome


def position(
    picture: Picture, states: Sequence[Any], plies: Sequence[Ply], seat: int, legal: Sequence[int]
) -> dict[str, Any]:
    """The last of `states`, to which `plies` led."""
    state, names = states[-1], picture.game.action_names
    view = picture.view(state, seat)
    cells = view.legal if isinstance(view, Board) else {}
    if isinstance(view, Plain):
        drawn: dict[str, Any] = {"lines": view.lines}
    elif isinstance(view, Board):
        before: Any = picture.view(states[-2], seat) if plies else None
        last_cell = before.legal.get(plies[-1].action) if before else None
        style = view.style._asdict()
        drawn = {"cells": view.cells, "style": style, "last_cell": last_cell, "winning": view.winning}
    else:
        drawn = _table(picture, view, states, plies, seat)
    since_own_move = plies[max((n for n, ply in enumerate(plies) if ply.mover == seat), default=0) :]
    news: list[str] = []
    for ply in since_own_move:
        is_call = isinstance(view, Table) and ply.mover != seat and ply.action >= picture.game.num_cards
        news += [*[ply.words] * is_call, *ply.outcome.sentences]  # A call leaves nothing on the table.
    return drawn | {
        "notes": _notes(picture.game, state, seat, view.notes, bool(legal)),
        "news": news,
        "reasons": [] if state.forfeited else picture._explain(state, seat),
        "moves": [
            {"action": x, "name": names[x], "label": picture._button_label(x), "cell": cells.get(x)}
            for x in legal
        ],
        "log": [
            ". ".join([x.words, *(x.outcome.sentences if isinstance(view, Table) else ())]) for x in plies
        ],
    }


def _notes(game: Any, state: Any, seat: int, notes: list[str], is_asked: bool) -> list[str]:
    """The picture's notes, as they are said to the person."""
    if state.terminated and (rewards := np.asarray(state.rewards)).any():
        return ["You win" if rewards[seat] > 0 else "You lose", *notes]
    if not is_asked:
        return notes
    name = game.seat_names[seat]
    for plain, personal in (f"{name} to ", "Your turn to "), (f"{name} must ", "You must "):
        if notes and notes[0].startswith(plain):
            return [personal + notes[0].removeprefix(plain), *notes[1:]]
    return ["Your turn", *notes]


def _table(
    picture: Picture, view: Table, states: Sequence[Any], plies: Sequence[Ply], seat: int
) -> dict[str, Any]:
    taken = [number for number, ply in enumerate(plies) if ply.outcome.trick]
    last_trick = plies[taken[-1]].outcome.trick if taken else []
    then: Any = picture.view(states[taken[-1]], seat) if taken else view
    # Cards that changed hands are marked until the first trick is taken.
    start = max((n + 1 for n, x in enumerate(plies) if x.outcome.trick or x.outcome.ends_hand), default=0)
    moved = [ply.outcome for ply in plies[start:]]
    got = {card: words for outcome in moved for card, words in outcome.got.items()}
    gave = {card: words for outcome in moved for card, words in outcome.gave.items()}
    own = view.rows[seat].cards
    gone = {card: words for card, words in gave.items() if card not in own}
    return {
        "hands": [row._asdict() for row in view.rows[: picture.game.num_players]],
        "most_held": picture.game.most_in_hand,
        "trick": view.trick,
        "contract": view.contract,
        "turned": view.turned,
        "last_trick": last_trick,
        "new_hand": view.is_new_hand,
        "own": _in_order(picture.game.action_names, [*own, *gone], view),
        "marks": {card: "came back" if card in gave else got[card] for card in own if card in got},
        "gone": gone,
        "trumps": _among(view, [*own, *gone, *(card for _, card in view.trick)]),
        "last_trumps": _among(then, [card for _, card in last_trick]),
    }


def _in_order(names: Sequence[str], cards: list[str], view: Table) -> list[str]:
    """By suit and rank, with the trumps last."""
    return [x for x in (*(name for name in names if name not in view.trumps), *view.trumps) if x in cards]


def _among(view: Table, cards: list[str]) -> dict[str, str]:
    return {card: title for card, title in view.trumps.items() if card in cards}
