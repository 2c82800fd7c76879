"""Reads and writes a file of games, in the format that its name ends with."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames._internal.files import write_whole
from jaxgames.core import Game
from jaxgames.episodes import Trajectory
from jaxgames.errors import InputError, about_file, unknown
from jaxgames.records import ggf, json_lines, pgn, tables, wthor
from jaxgames.records.record import (
    MAX_BYTES,
    Games,
    Record,
    check_room,
    lines_of,
    result_text,
    stated_results,
    tag_named,
)
from jaxgames.records.replay import records_of, replay
from jaxgames.registry import as_game

_JSON_LINES = (".jsonl", ".ndjson", ".json")


def read_games(
    game: Game | str, path: str | os.PathLike[str], column: str | None = None, skip_variants: bool = False
) -> Games:
    """Reads a file of games, and replays each to check it.

    Args:
        game: a game or its name.
        path: the file. A name that ends with .jsonl is JSON Lines, and one with .wtb is WTHOR. Any other is
            PGN, GGF, CSV or a list of moves on each line, as its content shows. These need a game with a
            notation.
        column: the name of a table's column of moves. It is needed only if several could be.
        skip_variants: whether to leave out games of other rules, another size or another start.

    Returns:
        The games as arrays, with their results and tags.

    Raises:
        InputError: for the first wrong move, with its game and ply, or if the file is past a limit.
    """
    game, path = as_game(game), Path(path)
    with about_file(path):
        if path.suffix.lower() == ".wtb" and column is None:
            return wthor.read(game, path)[0]
        records: list[Record] = []
        variants: list[Record] = []
        for record in _records(game, path, column):
            (variants if record.variant else records).append(record)
            check_room(game, len(records))
        if variants and not (skip_variants and records):
            count = f"; {len(variants):,} of {len(variants + records):,} games are of other variants"
            remedy = f"{count}, which skip_variants=True leaves out" if records else ""
            raise InputError(f"{variants[0].place}: {variants[0].variant}{remedy}")
        if not records:
            raise InputError("it holds no game")
        games = replay(game, records)[0]
        winners = {tag_named(x.tags, "winner").removesuffix(".0") for x in records}
        if winners & {"-1", "0", "1", "2"} == {"0", "1"} and not games.finished.any():
            raise InputError("its winner 0 may be a draw or the first seat; write the seats' names, or draw")
        for record, is_finished in zip(records, games.finished.tolist(), strict=True):
            if record.results and not is_finished and game.num_players == 2:
                result = result_text(record.results)
                if result_text(stated_results(record.tags)) not in (result, "*"):
                    raise InputError(f"{record.place}: its results and its Result tag name different winners")
                record.tags |= {} if stated_results(record.tags) else {"Result": result}  # For `outcomes`.
    return games


def _records(game: Game, path: Path, column: str | None = None) -> Iterator[Record]:
    lines = lines_of(path, MAX_BYTES)
    if path.suffix.lower() in _JSON_LINES and column is None:
        return json_lines.read(game, lines)
    if game.notation is None:
        raise InputError(f"{game.name} is read from JSON Lines, whose name ends with .jsonl")
    if ggf.is_ggf(lines) and column is None:
        return ggf.read(game, lines)
    return tables.read(game, lines, column, pgn.read_row) or pgn.read(game, lines)


def writer_for(game: Game, path: Path) -> Callable[[Any, Record], str]:
    writers: dict[str, Callable[[Any, Record], str]] = {".jsonl": json_lines.write}
    if game.notation:
        writers |= {".txt": pgn.write_line, ".pgn": pgn.write_pgn}
    if path.suffix.lower() not in writers:
        raise unknown(f"ending for a file of {game.name} games", path.suffix, writers)
    return writers[path.suffix.lower()]


def write_games(game: Game | str, games: Games | Trajectory, path: str | os.PathLike[str]) -> None:
    """Writes games to a file. If that fails, any old file of that name is left whole.

    Args:
        game: a game or its name.
        games: what `read_games` returns, or a trajectory from `rollout` with any leading batch axes.
        path: the file. Its name ends with .jsonl or, for a game with a notation, with .pgn or .txt.

    Raises:
        InputError: if the format cannot hold these games, or the file cannot be written.
    """
    game, path = as_game(game), Path(path)
    with about_file(path):
        trajectories, tags = (games.trajectories, games.tags) if isinstance(games, Games) else (games, None)
        write_whole(path, games_as_text(game, trajectories, path, tags).encode())


def games_as_text(
    game: Game, trajectories: Trajectory, name: Path, tags: Sequence[dict[str, str]] | None
) -> str:
    write = writer_for(game, name)
    if np.shape(trajectories.live)[-1:] != (game.max_steps,) or not np.size(trajectories.live):
        raise InputError(f"these are not trajectories of {game.name}, which have {game.max_steps} steps")
    axes = np.ndim(trajectories.live) - 1
    check_room(game, count := np.size(trajectories.live) // game.max_steps)
    trajectories = jax.tree.map(lambda x: np.reshape(x, (count, *np.shape(x)[axes:])), trajectories)
    text = "".join(write(game, record) for record in records_of(game, trajectories, tags or [{}] * count))
    if len(text.encode()) > MAX_BYTES:
        raise InputError(f"it would be larger than the limit of {MAX_BYTES:,} bytes")
    return text
