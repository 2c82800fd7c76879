"""A game may have a window of its own, in place of the usual contest against a player."""

import abc
from pathlib import Path
from typing import Any, ClassVar

from fastapi import APIRouter

from jaxgames.core import Game
from jaxgames.scripts.web.open_games import OpenGame, OpenGames
from jaxgames.scripts.web.roster import Roster


class Window(abc.ABC):
    game: ClassVar[Game]
    """The one variant that it plays."""
    script: ClassVar[str]
    """The file in `page/` that draws it."""

    def __init__(self, roster: Roster, data_folder: Path) -> None:
        self.roster = roster

    @abc.abstractmethod
    def open(self, saved: dict[str, Any] | None = None) -> OpenGame:
        """A new game for one tab, or one that was saved."""

    @abc.abstractmethod
    def routes(self, open_games: OpenGames) -> APIRouter:
        """The requests that only this window makes."""
