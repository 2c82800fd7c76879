"""Positions with the exact score of every move, with which a grade needs no solver."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames.core import Game
from jaxgames.errors import InputError
from jaxgames.evaluation.scorer import AT_ONCE, Scorer, take

_ILLEGAL = np.iinfo(np.int8).min


class ScoredPositions(NamedTuple):
    states: Any
    scores: np.ndarray
    """float32[positions, num_actions]: the mover's score after each action, and −∞ for an illegal one."""

    @staticmethod
    def of(scorer: Scorer, states: Any, show: Callable[[int], None] = lambda done: None) -> "ScoredPositions":
        masks = np.asarray(jax.vmap(scorer.game.legal_action_mask)(states))
        scores, moves = np.full(masks.shape, -np.inf, np.float32), np.argwhere(masks).astype(np.int32)
        for first in range(0, len(moves), AT_ONCE):
            rows, actions = moves[np.minimum(first + np.arange(AT_ONCE), len(moves) - 1)].T
            scores[rows, actions] = scorer.after(take(states, rows), actions, np.ones(AT_ONCE, bool)).exact
            show(rows[-1] + 1)
        if np.isnan(scores).any():
            raise InputError(f"some moves cannot be solved within the budget of {scorer.budget:,}")
        return ScoredPositions(states, scores)

    @staticmethod
    def read(path: Path, game: Game) -> "ScoredPositions":
        structure: Any = jax.tree.structure(jax.eval_shape(game.init, jax.random.key(0)))
        with np.load(path) as file:
            states = jax.tree.unflatten(structure, [file[f"arr_{n}"] for n in range(structure.num_leaves)])
            scores = file["scores"]
        return ScoredPositions(states, np.where(scores == _ILLEGAL, -np.inf, scores).astype(np.float32))

    def write(self, path: Path) -> None:
        scores = np.maximum(self.scores, _ILLEGAL).astype(np.int8)
        np.savez_compressed(path, *jax.tree.leaves(self.states), scores=scores)
