"""Refuses a game of the wrong family, and names those that would do."""

from typing import Any

from jaxgames.core import Game, is_searchable
from jaxgames.errors import InputError
from jaxgames.registry import default_games


def require_game(game: Any, family: type, user: str) -> None:
    """Raises an `InputError` unless the game is an instance of `family`. `user` is what needs it."""
    if not isinstance(game, Game):
        raise InputError(f"{user} cannot play {game!r}; give it a game from jaxgames.make")
    if not isinstance(game, family):
        choices = [other.name for other in default_games() if isinstance(other, family)]
        raise InputError(f"{user} cannot play {game.name}; valid choices: {', '.join(choices)}")


def require_searchable(game: Any, user: str) -> None:
    """Raises an `InputError` unless the game has two seats, nothing hidden and no chance."""
    require_game(game, Game, user)
    if not is_searchable(game):
        choices = ", ".join(other.name for other in default_games() if is_searchable(other))
        raise InputError(
            f"{user} cannot play {game.name}: it needs two seats, nothing hidden and no chance; valid "
            f"choices: {choices}"
        )
