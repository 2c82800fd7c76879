"""Players by name."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from jaxgames._internal import plugins
from jaxgames.core import Game, Policy

Maker = Callable[[Any], Policy]
MakerT = TypeVar("MakerT", bound=Maker)


class _Entry(NamedTuple):
    make: Maker
    suits: Callable[[Any], bool]


PLAYERS: dict[tuple[str | None, str], _Entry] = {}
"""By the game's name, or None for any game, and the player's."""


def register_player(
    name: str, game: str | None = None, suits: Callable[[Any], bool] | None = None
) -> Callable[[MakerT], MakerT]:
    """Makes a decorator that gives a player a name, for `load`, configs, the commands and the browser page.

    It decorates a function from a game to a policy.

    Args:
        name: The player's name.
        game: The name of the one game that it plays. By default it is offered for every game.
        suits: A function from a game to whether the player can play it, for one that plays only some.

    Returns:
        The decorator, which returns the function as it is.

    Raises:
        ValueError: Another player of that game has the name.
    """

    def decorate(make: MakerT) -> MakerT:
        plugins.load_shipped("player", before=make)
        for (other_game, other_name), other in PLAYERS.items():
            if other_name == name and (None in (game, other_game) or game == other_game):
                plugins.check_name("player", name, make, other.make)
        PLAYERS[game, name] = _Entry(make, suits or (lambda game: True))
        return make

    plugins.check_name("player", name, None)
    return decorate


def makers_for(game: Game) -> dict[str, Maker]:
    plugins.load_shipped("player")
    plugins.load_installed()
    return {
        name: x.make for (only, name), x in PLAYERS.items() if only in (None, game.name) and x.suits(game)
    }
