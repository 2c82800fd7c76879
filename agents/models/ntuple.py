"""N-tuple networks with symmetric sampling (Lucas, 2008): a value is a sum of table entries."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.models.grid_ntuple import grid_entries, grid_layout
from jaxgames.agents.models.tuple_shapes import tuples_of
from jaxgames.boards.bitboard import Bitboard
from jaxgames.boards.game import BoardGame
from jaxgames.boards.patterns import pattern_reader
from jaxgames.core import Game

UNIT = 2.0**-22
"""Weights are whole numbers of these, so their sums are the same in any order, and on any device."""
IN_BOUNDS: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


class Layout(NamedTuple):
    """Each *sample* is one image of one tuple. The images of a tuple share its table."""

    read: Callable[[list[Bitboard]], jax.Array]
    """Each sample's index in its table."""
    starts: np.ndarray
    """int32[samples]: where each sample's table begins."""
    size: int


class NTupleValue(PyTreeNode, eq=False):  # Hashed by identity, so that `jax.jit(player)` works.
    """`value(state, seat)`: the probability of a win less that of a loss or, if linear, the final value.

    `weights` is int32[stages, seats, size]. With two seats each has its own, since who moves last often
    decides a game. Saved weights depend on the order that `layout` gives.
    """

    game: Game = struct.field(pytree_node=False)
    tuples: tuple[str, ...] = struct.field(pytree_node=False)
    weights: jax.Array
    is_linear: bool = struct.field(pytree_node=False, default=False)

    def __call__(self, state: Any, seat: jax.Array) -> jax.Array:
        for_mover = self.output(self.entries(state)) * self.scale
        return jnp.where(seat == state.current_player, for_mover, -for_mover)

    @property
    def scale(self) -> int:
        """The value of an output of 1."""
        return self.game.max_final_value if self.is_linear else 1

    def output(self, entries: jax.Array) -> jax.Array:
        """Σ w if linear, and otherwise tanh Σ w, for the mover."""
        total = self.weights.ravel().at[entries].get(**IN_BOUNDS).sum(dtype=jnp.int32)
        total = total.astype(jnp.float32) * UNIT
        return total if self.is_linear else jnp.tanh(total)

    def entries(self, state: Any) -> jax.Array:
        """int32[samples]: the places in the flattened weights that this position reads."""
        stages, seats, size = self.weights.shape
        if isinstance(self.game, BoardGame):
            read, starts, _ = layout(self.game, self.tuples)
            places = starts + read(_boards(self.game, state))
            filled, cells = state.occupied.size(), state.size.cells
        else:
            places, filled = grid_entries(self.game, self.tuples, state)
            cells = math.prod(self.game.observation_shape[:2])
        stage = jnp.minimum(filled * stages // cells, stages - 1)
        return (stage * seats + state.current_player % seats) * size + places


def table_size(game: Game, tuples: tuple[str, ...]) -> int:
    """The weights of one seat in one stage."""
    return layout(game, tuples).size if isinstance(game, BoardGame) else grid_layout(game, tuples).size


def _boards(game: BoardGame, state: Any) -> list[Bitboard]:
    """A cell is in none if it is empty, in one if it is the opponent's and in two if it is the mover's.

    One where a dropped disc would land is in all three.
    """
    if not game._landing_cells:
        return [state.occupied, state.mine]
    landing = game._landing_cells(state.occupied)
    return [state.occupied | landing, state.mine | landing, landing]


@functools.cache
def layout(game: BoardGame, tuples: tuple[str, ...]) -> Layout:
    """Of tuples that a symmetry relates, only the first counts."""
    base = 4 if game._landing_cells else 3
    images = np.argsort(game._symmetry_tables()[0], axis=1)
    samples: list[list[int]] = []
    starts: list[int] = []
    size, covered = 0, set()
    for cells in tuples_of(game._cell_squares(), tuples):
        if frozenset(cells) not in covered:
            covered |= set(map(frozenset, images[:, cells].tolist()))
            samples += images[:, cells].tolist()
            starts += [size] * len(images)
            size += base ** len(cells)
    return Layout(pattern_reader(samples, base), np.array(starts, np.int32), size)
