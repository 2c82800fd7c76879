"""A set of positions, perhaps with the exact score of every move, and its file."""

import dataclasses
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames._internal.files import written_whole
from jaxgames.core import Game
from jaxgames.errors import InputError, about_file
from jaxgames.records.record import options_of
from jaxgames.registry import as_game

SUFFIX = ".npz"
_ILLEGAL = np.iinfo(np.int8).min


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Positions:
    """What `positions` returns. It is a pytree, with a first axis of positions on each leaf.

    Attributes:
        game: the game.
        states: its states, none of them finished.
        scores: float32[positions, num_actions], the mover's exact score after each action, and −∞ for an
            illegal one. It is None if they were not asked for.
        games: int32[positions], the number of the game that each came from. Split by it to hold some out.
    """

    game: Game = dataclasses.field(metadata={"static": True})
    states: Any
    scores: Any
    games: Any

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file. If that fails, any old file of that name is left whole.

        Args:
            path: the file. Its name ends with .npz.
        """
        arrays: dict[str, Any] = {"games": self.games, "game": _description(self.game)}
        if self.scores is not None:
            small = np.clip(self.scores, _ILLEGAL, 127).astype(np.int8)
            arrays["scores"] = small if np.array_equal(_widened(small), self.scores) else self.scores
        with about_file(path):
            if Path(path).suffix.lower() != SUFFIX:
                raise InputError(f"the name of a set of positions ends with {SUFFIX}")
            with written_whole(Path(path)) as partial, partial.open("wb") as file:
                np.savez_compressed(file, *jax.tree.leaves(self.states), **arrays)

    @staticmethod
    def load(game: Game | str, path: str | os.PathLike[str]) -> "Positions":
        """Reads what `save` wrote.

        Args:
            game: the game of the positions, or its name.
            path: the file.

        Returns:
            The positions.

        Raises:
            InputError: if the file is damaged, or is of another game.
        """
        game = as_game(game)
        like, structure = jax.tree.flatten(jax.eval_shape(game.init, jax.random.key(0)))
        with about_file(path):
            try:
                with np.load(path) as file:
                    arrays = dict(file)
            except (ValueError, TypeError, EOFError, zipfile.BadZipFile):
                raise InputError("it is damaged, or is not a set of positions") from None
            if (saved := str(arrays.get("game", _description(game)))) != _description(game):
                raise InputError(f"it holds positions of {saved}, not {_description(game)}")
            leaves = [arrays.get(f"arr_{number}", np.zeros(())) for number in range(len(like))]
            if any(x.shape[1:] != y.shape or x.dtype != y.dtype for x, y in zip(leaves, like, strict=True)):
                raise InputError(f"it does not hold states of {game.name}")
        scores = _widened(arrays["scores"]) if "scores" in arrays else None
        games = arrays.get("games", np.arange(len(leaves[0]), dtype=np.int32))
        return Positions(game, jax.tree.unflatten(structure, leaves), scores, games)


def _description(game: Game) -> str:
    return f"{game.name} {json.dumps(options_of(game))}"


def _widened(scores: np.ndarray) -> np.ndarray:
    is_illegal = (scores == _ILLEGAL) & (scores.dtype == np.int8)
    return np.where(is_illegal, -np.inf, scores).astype(np.float32)
