"""A game as a file has it, and many games as arrays."""

import dataclasses
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames.core import Game
from jaxgames.episodes import Trajectory
from jaxgames.errors import InputError

MAX_BYTES, MAX_STEPS = 100_000_000, 15_000_000
SCORE = r"(\d{1,2}|1/2|½)[ ]?[-–:][ ]?(\d{1,2}|1/2|½)"


class Games(NamedTuple):
    """The games of a file, along a first axis.

    Attributes:
        trajectories: as `jax.vmap(rollout)` gives them, with any passes that the file left out put in.
        results: float32[games, num_players], each seat's return. It is 0 if the record stops before the end.
            To learn from resigned games too, use `outcomes`.
        finished: bool[games], whether the record goes on to the end of the game.
        tags: for each game, what the file says about it, such as the players' names.
    """

    trajectories: Trajectory
    results: jax.Array
    finished: jax.Array
    tags: list[dict[str, str]]

    @property
    def outcomes(self) -> np.ndarray:
        """float32[games, num_players]: `results`, with the stated winner of a game that was resigned.

        An unfinished game has +1 for the winner and −1 for the loser, or 0 for an agreed draw, as its
        `Result` tag says. If the file states no result, it has NaN.
        """
        outcomes = np.array(self.results, np.float32)
        for index in np.flatnonzero(~np.asarray(self.finished)):
            stated = stated_results(self.tags[index]) if outcomes.shape[1] == 2 else None
            outcomes[index] = stated or np.nan
        return outcomes


@dataclasses.dataclass(slots=True)
class Record:
    actions: list[int]
    tags: dict[str, str] = dataclasses.field(default_factory=dict)
    deal: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The cards, as JSON."""
    results: list[float] | None = None
    forfeited: bool = False
    place: str = ""
    """Where its file has it, for messages."""
    variant: str = ""
    """What makes it a game of other rules, whose moves are not read."""
    diagram: Any = None
    """The state of a position that is given square by square."""
    final_score: list[int] | None = None
    """For writing, where the game's notation states one."""


def lines_of(path: str | os.PathLike[str], limit: int) -> list[str]:
    if Path(path).stat().st_size > limit:
        raise InputError(f"it is larger than the limit of {limit:,} bytes")
    return Path(path).read_text(encoding="utf-8-sig").split("\n")


def options_of(game: Any) -> dict[str, Any]:
    """As JSON. An option that changes only the observations is no part of a record."""
    fields = dataclasses.fields(game) if dataclasses.is_dataclass(game) else ()
    options = {x.name: getattr(game, x.name) for x in fields if x.metadata.get("changes_play", True)}
    return json.loads(json.dumps(options, default=repr))


def tag_named(tags: Mapping[str, str], name: str) -> str:
    """In either letter case. A missing tag is empty."""
    return next((text.strip() for key, text in tags.items() if key.lower() == name.lower()), "")


def stated_results(tags: Mapping[str, str]) -> list[float] | None:
    """The returns of two seats, from a Result such as 0-1 or 33-31. PGN writes 0-0 for a game not played."""
    score = re.fullmatch(SCORE, tag_named(tags, "Result"))
    if not score or score.groups() == ("0", "0"):
        return None
    first, second = (int(part) if part.isdecimal() else 0.5 for part in score.groups())
    lead = (first > second) - (first < second)
    return [lead, -lead]


def result_text(results: Sequence[float] | None) -> str:
    return {1: "1-0", 0: "1/2-1/2", -1: "0-1"}[int(np.sign(results[0]))] if results else "*"


def check_room(game: Game, games: int) -> None:
    """Every game takes `max_steps` states of memory, however short it is."""
    if games > (most := MAX_STEPS // game.max_steps):
        raise InputError(f"a file of {game.name} holds at most {most:,} games")
