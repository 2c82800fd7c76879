"""JSON Lines: one object for each game, of any kind."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from jaxgames.core import Game
from jaxgames.errors import InputError, errors_at
from jaxgames.records.move_text import is_title
from jaxgames.records.record import Record, options_of

FORMAT_VERSION = 1
_KINDS = {list: "a list", dict: "an object", bool: "true or false"}


def write(game: Game, record: Record) -> str:
    fields = {"format_version": FORMAT_VERSION, "game": game.name, "options": options_of(game)}
    fields |= {"tags": record.tags, **record.deal, "actions": record.actions, "results": record.results}
    fields |= {"forfeited": True} if record.forfeited else {}
    return json.dumps({name: value for name, value in fields.items() if value not in ({}, None)}) + "\n"


def read(game: Game, lines: Iterable[str]) -> Iterator[Record]:
    games, actions = 0, {name.lower(): action for action, name in enumerate(game.action_names)}
    for number, line in enumerate(map(str.strip, lines), 1):
        is_above = not games and not set(line) & set("{[") and is_title(game.notation, line)
        if line and not line.startswith("#") and not is_above:
            with errors_at(place := f"game {(games := games + 1)} (line {number})"):
                variant = _variant(fields := _object(line), game)
                record = Record([], variant=variant) if variant else _record(fields, game, actions)
            yield replace(record, place=place)


def _whole_if_it_is(number: str) -> float:
    """Data frames write the action 3 as 3.0."""
    return int(float(number)) if float(number).is_integer() else float(number)


def _object(line: str) -> dict[str, Any]:
    try:
        fields = json.loads(line, parse_float=_whole_if_it_is)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError("a line must be one JSON object")
    return {name.lower(): value for name, value in fields.items()}


def _variant(fields: dict[str, Any], game: Game) -> str:
    if (version := fields.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InputError(f"it has format {version!r}, and this jaxgames reads format {FORMAT_VERSION}")
    if str(name := fields.get("game", game.name)).lower() != game.name.lower():
        return f"it is a game of {name}, not {game.name}"
    options = options_of(game)
    for option, value in _field(fields, "options", dict, {}).items():
        if options.get(option) != value and not _is_same_option(game, option, value):
            return f"it was played with {option}={value!r}, and this game has {options.get(option)!r}"
    return ""


def _is_same_option(game: Any, option: str, value: Any) -> bool:
    """A game may take several spellings of one value, such as "infinite" and null."""
    with contextlib.suppress(TypeError, ValueError):
        return game == replace(game, **{option.lower(): value.lower() if isinstance(value, str) else value})
    return False


def _record(fields: dict[str, Any], game: Game, actions: dict[str, int]) -> Record:
    written = _field(fields, "actions", list)
    played: list[Any] = [actions.get(x.lower(), x) if isinstance(x, str) else x for x in written]
    for ply, action in enumerate(played, 1):
        if type(action) is not int or not -(2**31) <= action < 2**31:
            raise InputError(f"ply {ply} ({action!r:.20}) is not an action")
    results = _field(fields, "results", list, [])
    if results and [type(x) in (int, float) and abs(x) < 1e9 for x in results] != [True] * game.num_players:
        raise InputError(f'"results" must be {game.num_players} numbers')
    tags = {name: str(value) for name, value in _field(fields, "tags", dict, {}).items() if value is not None}
    deal: dict[str, Any] = {name: fields[name] for name in game.deals.json_keys if name in fields}
    return Record(played, tags, deal, results, _field(fields, "forfeited", bool, False))


def _field(fields: dict[str, Any], name: str, kind: type, default: Any = None) -> Any:
    if not isinstance(value := default if fields.get(name) is None else fields[name], kind):
        raise InputError(f'"{name}" must be {_KINDS[kind]}')
    return value
