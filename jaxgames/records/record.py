"""A game as a file has it, and many games as arrays."""

import dataclasses
from typing import Any, NamedTuple

import jax

from jaxgames.core import Game
from jaxgames.episodes import Trajectory
from jaxgames.errors import InputError

MAX_BYTES, MAX_STEPS = 100_000_000, 15_000_000


class Games(NamedTuple):
    """Games along a first axis."""

    trajectories: Trajectory
    """As `vmap(rollout)` gives them, with any passes put in."""
    results: jax.Array
    """float32[games, num_players]: each seat's return. 0 for a game that stops before its end."""
    finished: jax.Array
    """bool[games]"""
    tags: list[dict[str, str]]
    """What the file says of each game, such as its players."""


@dataclasses.dataclass(slots=True)
class Record:
    actions: list[int]
    tags: dict[str, str] = dataclasses.field(default_factory=dict)
    deal: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The cards, as JSON."""
    results: list[float] | None = None
    forfeited: bool = False
    line: int | None = None
    discs: tuple[int, int] | None = None
    """Othello's final score, for writing."""

    def place(self, index: int) -> str:
        return f"game {index + 1}" + (f" (line {self.line})" if self.line else "")


def check_room(game: Game, games: int) -> None:
    """Every game takes `max_steps` states of memory, however short it is."""
    if games > (most := MAX_STEPS // game.max_steps):
        raise InputError(f"a file of {game.name} holds at most {most:,} games")
