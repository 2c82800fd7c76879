"""The games by name. `catalog.py` adds those that we ship."""

import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any, TypeVar

from jaxgames._internal import plugins
from jaxgames.core import Game
from jaxgames.errors import unknown

GameClass = TypeVar("GameClass", bound=type[Game[Any]])

_GAMES: dict[str, type[Game[Any]]] = {}


def register_game(game_class: GameClass) -> GameClass:
    """A class decorator that makes a game known to `make`, configs, the commands and the browser page.

    Args:
        game_class: a subclass of `Game` that is a frozen dataclass, and has a `name`. Its fields are its
            options, and each needs a default.

    Returns:
        The same class.

    Raises:
        ValueError: if the class is no such game, or another game has its name.
    """
    if not (isinstance(game_class, type) and issubclass(game_class, Game)):
        raise ValueError(f"register_game takes a subclass of jaxgames.Game, not {game_class!r}")
    name = getattr(game_class, "name", None)
    plugins.load_shipped("game", before=game_class)
    plugins.check_name("game", name, game_class, _GAMES.get(str(name)))
    try:
        if (
            not dataclasses.is_dataclass(game_class)
            or game_class() != game_class()
            or game_class.__hash__ is None
        ):
            raise TypeError("write @dataclasses.dataclass(frozen=True) below @register_game")
    except TypeError as error:
        raise ValueError(
            f"the game {name} must be a frozen dataclass that needs no arguments: {error}"
        ) from None
    _GAMES[game_class.name] = game_class
    return game_class


def available_games() -> tuple[str, ...]:
    """Lists the games.

    Returns:
        The names that `make` accepts.
    """
    return tuple(plugins.names("game", _GAMES))


def build(name: str, /, **options: Any) -> Game[Any]:
    plugins.look_up("game", _GAMES, name)
    keywords = inspect.signature(_GAMES[name]).parameters
    for option in options:
        if option not in keywords:
            raise unknown(f"{name} option", option, keywords)
    return _GAMES[name](**options)


def as_game(game: Game[Any] | str) -> Game[Any]:
    return build(game) if isinstance(game, str) else game


def options_of(game: Any) -> dict[str, Any]:
    """The keywords of `make` that give this game."""
    return (
        {x.name: getattr(game, x.name) for x in dataclasses.fields(game)}
        if dataclasses.is_dataclass(game)
        else {}
    )


def changed_options(game: Any) -> dict[str, Any]:
    """Those that differ from the defaults of its rule set."""
    standard = type(game)(**({"rules": game.rules} if game.rule_sets else {}))
    return {key: value for key, value in options_of(game).items() if value != getattr(standard, key)}


def saved_options(game: Any) -> dict[str, Any]:
    """The fewest that a config needs."""
    return changed_options(game) | ({"rules": game.rules} if game.rule_sets else {})


def default_games() -> list[Game[Any]]:
    plugins.load_shipped("game")
    return [build(name) for name in _GAMES]


def solved_games() -> list[str]:
    """For messages. To find which have a tree would take seconds."""
    return [*(game.name for game in default_games() if game.solver), "or a small card game such as poker"]


def every_rule_set() -> Iterator[Game[Any]]:
    """Each game, once under each of its rule sets."""
    for game in default_games():
        yield from [build(game.name, rules=rules) for rules in game.rule_sets] or [game]


def game_of_format(name: str) -> Game[Any]:
    """The game whose notation has this file format or protocol."""
    return next(game for game in default_games() if game.notation and name in game.notation.formats)


def variant_name(game: Game) -> str:
    """Its name, with its rule set unless that is the first, as shipped configs and weights are named."""
    rules = getattr(game, "rules", None)
    return f"{game.name}_{rules}" if rules in game.rule_sets[1:] else game.name
