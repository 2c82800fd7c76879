"""Positions as people write them: a list of moves or a diagram on each line."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames.core import Game, notation_of
from jaxgames.core.notation import Notation
from jaxgames.errors import InputError, about_file
from jaxgames.records import tables
from jaxgames.records.move_text import (
    errors_at,
    is_title,
    read_moves,
    without_comment,
    without_label,
)
from jaxgames.records.record import Record
from jaxgames.records.replay import replay

MAX_BYTES, MAX_POSITIONS = 10_000_000, 100_000
_LEAST_COLUMNS = 40


def parse_position(game: Any, text: str) -> Any:
    """The state of a diagram, or after a list of moves, which may be followed by its score."""
    if not text.strip():
        return game.init(jax.random.key(0))
    notation = notation_of(game)
    if (actions := notation.moves_to_row(text)) is not None:
        return _after(game, actions)
    if (state := notation.parse_diagram(text)) is not None:
        return state
    moves = notation.without_score(text)
    # Moves are often written singly or in pairs, and then a score after them reads as more moves.
    if moves != text and len(moves) <= 2 and all(x is not None for _, x in notation.parse_moves(text)):
        raise InputError("the last number may be a score or more moves; remove it or the space")
    return _after(game, _actions(notation, moves))


def _after(game: Game, actions: list[int]) -> Any:
    return game.from_moves(" ".join(game.action_names[action] for action in actions))


def read_positions(game: Game, path: str | os.PathLike[str]) -> Any:
    """A batch of states, one for each line. Any scores in the file are not used."""
    notation, diagrams, records = notation_of(game), {}, []
    with about_file(path):
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"it is larger than the limit for a file of positions, {MAX_BYTES:,} bytes")
        texts = list(_texts(notation, Path(path).read_text(encoding="utf-8-sig").split("\n")))
        if not texts:
            raise InputError(f"it holds no position of {game.name}")
        if len(texts) > MAX_POSITIONS:
            raise InputError(f"it has more than the limit of {MAX_POSITIONS:,} positions")
        for index, (number, text) in enumerate(texts):
            with errors_at(f"line {number}"):
                actions = notation.moves_to_row(text)
                if actions is None and (state := notation.parse_diagram(text)) is not None:
                    diagrams[index], actions = state, []
                elif actions is None:
                    actions = _actions(notation, notation.without_score(text))
            records.append(Record(actions, line=number, is_position=True))
        states = jax.tree.map(np.array, replay(game, records)[1])
    for index, state in jax.device_get(diagrams).items():
        jax.tree.map(lambda rows, row, index=index: np.put(rows, index, row), states, state)
    return states


def _texts(notation: Notation, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each position's line number and text, without labels and comments."""
    if header := tables.find_header(notation, lines):
        yield from ((number, without_comment(text)) for number, text, _ in tables.rows(header, lines))
        return
    count, texts = 0, [*map(without_comment, lines), ""]
    for number, (text, following) in enumerate(itertools.pairwise(texts), 1):
        if not count and _heads_rows(notation, text, following):
            continue
        if (count or not is_title(notation, text)) and (text := without_label(notation, text, count + 1)):
            count += 1
            yield number, text


def _heads_rows(notation: Notation, text: str, following: str) -> bool:
    """Whether the line names the columns of a data set's rows."""
    is_wide = max(map(text.count, ",;\t")) >= _LEAST_COLUMNS
    return is_wide and not notation.has_named_move(text) and notation.has_named_move(following)


def _actions(notation: Notation, text: str) -> list[int]:
    if not (actions := read_moves(notation, text).actions):
        raise InputError("it holds no move")
    return actions


def stacked(states: Sequence[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *states)
