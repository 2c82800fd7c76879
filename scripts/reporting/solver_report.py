"""What `solve` and `grade` ask of each kind of solver."""

import abc
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from jaxgames.core import Game, Policy

GameT = TypeVar("GameT", bound=Game[Any])


@dataclasses.dataclass(frozen=True)
class SolveRequest:
    position: str | None
    budget: int
    games: int | None
    out: Path | None
    as_json: bool
    book: bool | None


@dataclasses.dataclass(frozen=True)
class GradeRequest:
    player: str
    files: Sequence[Path]
    positions: int | None
    seed: int
    budget: int
    games: int | None
    as_json: bool
    source: str | None
    book: bool | None
    column: str | None


class SolverReport(abc.ABC, Generic[GameT]):
    def __init__(self, game: GameT) -> None:
        self.game = game

    @abc.abstractmethod
    def solve(self, request: SolveRequest) -> None:
        """Prints perfect play."""

    @abc.abstractmethod
    def grade(self, policy: Policy, request: GradeRequest) -> None:
        """Prints how far the policy is from perfect play."""
