"""The range of an observation, which other libraries want stated."""

from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames.blackjack.game import Blackjack
from jaxgames.cards.game import TrickGame
from jaxgames.core import Game

_BLACKJACK_HIGHS = [31, 10, 1, 1, 1, 1, 10, 4, 4]


class Bounds(NamedTuple):
    low: Any
    high: Any
    shape: tuple[int, ...]
    dtype: Any


def observation_bounds(game: Game) -> Bounds:
    """Flags become int8, as in PettingZoo's board games."""
    shape = game.observation_shape
    dtype = jax.eval_shape(lambda: game.observe(game.init(jax.random.key(0)))).dtype
    if dtype == np.bool_:
        return Bounds(0, 1, shape, np.int8)
    if isinstance(game, Blackjack):
        return Bounds(0, np.array(_BLACKJACK_HIGHS[: shape[0]], dtype), shape, dtype)
    if isinstance(game, TrickGame):  # No count or score outruns the steps of a game.
        return Bounds(-game.max_steps, game.max_steps, shape, dtype)
    limits: Any = np.iinfo(dtype) if np.issubdtype(dtype, np.integer) else np.finfo(dtype)
    return Bounds(limits.min, limits.max, shape, dtype)
