"""Positions as people write them: a list of moves or a diagram on each line."""

import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np

from jaxgames.core import Game, notation_of
from jaxgames.errors import InputError, about_file, errors_at
from jaxgames.records import tables
from jaxgames.records.move_text import entries, read_moves, without_comment
from jaxgames.records.record import Record, lines_of
from jaxgames.records.replay import replay
from jaxgames.registry import as_game

MAX_BYTES, MAX_POSITIONS = 10_000_000, 100_000
_LEAST_COLUMNS = 40


def parse_position(game: Any, text: str) -> Any:
    """The state of a diagram, or after a list of moves, which may be followed by its score."""
    if not text.strip():
        return game.init(jax.random.key(0))
    moves = (notation := notation_of(game)).without_score(text)
    # Moves are often written singly or in pairs, and then a score after them reads as more moves.
    if moves != text and len(moves) <= 2 and all(x is not None for _, x in notation.parse_moves(text)):
        raise InputError("the last number may be a score or more moves; remove it or the space")
    record = _position(game, text, {}, 0)
    return record.diagram or game.from_moves(" ".join(game.action_names[x] for x in record.actions))


def read_positions(game: Game | str, path: str | os.PathLike[str], column: str | None = None) -> Any:
    """Reads a file with a position on each line, as its moves or as a diagram. Its scores are not used.

    Args:
        game: a game with a notation, or its name.
        path: a text or CSV file of at most 10 MB and 100,000 positions.
        column: the name of a table's column of positions. It is needed only if several could be.

    Returns:
        The states, with a first axis for the positions.
    """
    game = as_game(game)
    with about_file(path):
        lines = lines_of(path, MAX_BYTES)
        found = tables.read(game, lines, column, _position) or _listed(game, lines)
        if not (records := list(itertools.islice(found, MAX_POSITIONS + 1))):
            raise InputError(f"it holds no position of {game.name}")
        if len(records) > MAX_POSITIONS:
            raise InputError(f"it has more than the limit of {MAX_POSITIONS:,} positions")
        states = jax.tree.map(np.array, replay(game, records)[1])
    for index, state in jax.device_get({i: x.diagram for i, x in enumerate(records) if x.diagram}).items():
        jax.tree.map(lambda rows, row, index=index: np.put(rows, index, row), states, state)
    return jax.device_put(states)


def _listed(game: Game, lines: Sequence[str]) -> Iterator[Record]:
    notation, texts = notation_of(game), [*map(without_comment, lines), ""]
    if rows := [number for number, text in enumerate(texts[:100]) if notation.has_named_move(text)]:
        above = texts[rows[0] - 1]  # It may name the columns of a data set's rows, or number them.
        texts[rows[0] - 1] = "" if max(map(above.count, ",;\t")) >= _LEAST_COLUMNS else above
    for number, _, text, _ in entries(notation, ((number, {}, x) for number, x in enumerate(texts, 1))):
        yield _position(game, text, {}, number)


def _position(game: Game, text: str, tags: dict[str, str], line: int, count: int = 0) -> Record:
    notation, record = notation_of(game), Record([], place=f"line {line}" if line else "")
    with errors_at(record.place):
        if (actions := notation.moves_to_row(text)) is not None:
            record.actions = actions
        elif (state := notation.parse_diagram(text)) is not None:
            record.diagram = state
        else:
            record.actions = read_moves(notation, notation.without_score(text), needs_move=True).actions
    return record
