"""An n-tuple network over the observations of any game in which they are a grid."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.agents.models.tuple_shapes import tuples_of
from jaxgames.core import Game
from jaxgames.episodes import rollout
from jaxgames.errors import InputError


class GridLayout(NamedTuple):
    """A cell's digit has a place for each of its planes, and each place takes one of `levels` values."""

    lowest: int
    levels: int
    cells: np.ndarray
    """int[tuples, longest tuple]"""
    powers: np.ndarray
    """int32[tuples, longest tuple], and 0 beyond the end of a tuple."""
    starts: np.ndarray
    size: int


def grid_entries(game: Game, tuples: tuple[str, ...], state: Any) -> tuple[jax.Array, jax.Array]:
    """The places in one set of weights that the position's symmetric images read, and its filled cells."""
    lowest, levels, cells, powers, starts, _ = grid_layout(game, tuples)
    images = jax.vmap(game.observe)(game.symmetries(state)[0])
    planes = images.reshape(len(images), math.prod(game.observation_shape[:2]), -1).astype(jnp.int32)
    places = levels ** np.arange(planes.shape[-1], dtype=np.int32)[None, None]
    digits = (jnp.clip(planes - lowest, 0, levels - 1) * places).sum(axis=-1, dtype=jnp.int32)
    codes = (digits[:, cells] * powers[None]).sum(axis=-1, dtype=jnp.int32) + starts[None]
    return codes.ravel(), (planes[0] != 0).any(axis=-1).sum(dtype=jnp.int32)


@functools.cache
def grid_layout(game: Game, tuples: tuple[str, ...]) -> GridLayout:
    if len(game.observation_shape) not in (2, 3):
        raise InputError(
            f"ntuple_td needs a grid, and {game.name} has observations of {list(game.observation_shape)}"
        )
    rows, columns, *planes = game.observation_shape
    lowest, highest = _range_of_cells(game)
    found = tuples_of(np.arange(rows * columns).reshape(rows, columns).T, tuples)
    base, longest = (highest - lowest + 1) ** math.prod(planes), max(map(len, found))
    sizes = [base ** len(cells) for cells in found]
    if sum(sizes) >= 2**31:
        raise InputError(
            f"these tuples have {sum(sizes):,} weights, since a cell has {base:,} values; shorten them"
        )
    padded = [(np.array(x), base ** np.arange(len(x))) for x in found]
    cells, powers = np.array(
        [np.pad(x, ((0, 0), (0, longest - len(x[0])))) for x in padded], np.int32
    ).swapaxes(0, 1)
    starts = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    return GridLayout(lowest, highest - lowest + 1, cells, powers, starts, sum(sizes))


def _range_of_cells(game: Game) -> tuple[int, int]:
    """Without `observation_bounds`, it is the range that a fixed sample of random games shows."""
    if jax.eval_shape(lambda: game.observe(game.init(jax.random.key(0)))).dtype == bool:
        return 0, 1

    def observations(key: jax.Array) -> jax.Array:
        return jax.vmap(game.observe)(rollout(game, [game.random_action] * 2, key).states)

    if game.observation_bounds is None:
        with ThreadPoolExecutor(1) as thread:  # It is outside whatever this thread is tracing.
            seen = thread.submit(lambda: np.asarray(jax.jit(jax.vmap(observations))(_sample_keys()))).result()
    else:
        seen = np.concatenate([np.ravel(bound) for bound in game.observation_bounds])
    if (seen != np.round(seen)).any():
        raise InputError(f"ntuple_td needs whole numbers in each cell, and {game.name} has fractions")
    return int(seen.min()), int(seen.max())


def _sample_keys() -> jax.Array:
    return jax.random.split(jax.random.key(0, impl="threefry2x32"), 512)
