"""A move for each of some positions and their symmetric images."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from jaxgames._internal.nodes import PyTreeNode
from jaxgames.core import Game


class OpeningBook(PyTreeNode, eq=False):  # Hashed by identity, so that `jax.jit(player)` works.
    """A book of one game.

    Attributes:
        keys: uint32[positions, words], the `position_key` of one image of each position.
        actions: int8[positions], the move in that image.
    """

    game: Game = struct.field(pytree_node=False)
    keys: Any
    actions: Any

    @staticmethod
    def read(path: Path, game: Game) -> "OpeningBook":
        with np.load(path) as file:
            return OpeningBook(game, jnp.asarray(file["keys"]), jnp.asarray(file["actions"]))

    def write(self, path: Path) -> None:
        np.savez_compressed(path, keys=self.keys, actions=self.actions)

    def look_up(self, state: Any) -> tuple[jax.Array, jax.Array]:
        """Whether the position is in the book; and if so, its move."""
        images, action_maps = self.game.symmetries(state)
        matches = (jax.vmap(self.game.position_key)(images)[:, None] == self.keys[None]).all(axis=2)
        actions = jnp.where(matches, jnp.int32(self.actions)[None], -1).max(axis=1)
        image = actions.argmax()
        return actions[image] >= 0, (action_maps[image] == actions[image]).argmax().astype(jnp.int32)
