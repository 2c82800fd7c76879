"""The word of flags that every game's state keeps."""

import jax
import numpy as np

from jaxgames._internal.bits import u32
from jaxgames.errors import refuse_batch

TERMINATED, FORFEITED = u32(2), u32(4)


class HasStatus:
    status: jax.Array

    @property
    def terminated(self) -> jax.Array:
        return (self.status & TERMINATED) != 0

    @property
    def forfeited(self) -> jax.Array:
        return (self.status & FORFEITED) != 0

    def _repr_svg_(self) -> str:
        """A notebook shows this."""
        from jaxgames.pictures import game_of_state, to_svg

        return to_svg(game_of_state(self), self)

    def __str__(self) -> str:
        """The board or the hands. A traced state, or a tree of shapes, has none to show."""
        from jaxgames.pictures import game_of_state, to_text

        words = jax.tree.leaves(self)
        are_arrays = all(isinstance(x, jax.Array | np.ndarray | np.generic) for x in words)
        if not (words and are_arrays and self.status.size) or any(
            isinstance(x, jax.core.Tracer) for x in words
        ):
            return repr(self)
        try:
            return to_text(game_of_state(self), self)
        except (StopIteration, TypeError, IndexError):  # Its leaves are arrays of something else.
            return repr(self)

    def require_one_game(self) -> None:
        refuse_batch(self.status.shape)
