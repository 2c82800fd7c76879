"""Which moves the solver tries first."""

import jax
import jax.numpy as jnp

from jaxgames._internal import control_flow
from jaxgames.boards.game import Size
from jaxgames.boards.othello.estimate import PER_DISC, estimate
from jaxgames.boards.othello.rules import USUAL
from jaxgames.boards.othello.words import (
    after_move,
    count,
    first,
    legal_squares,
    narrowed,
    near_corners,
    only_if,
)

_ESTIMATE_FROM, _LOOK_AHEAD_FROM, _DISCS_PER_REPLY = 9, 14, 3
"""The first two are numbers of empty squares."""


def cost_of_move(size: Size, mine: jax.Array, theirs: jax.Array) -> jax.Array:
    """int32, from the position that it reaches. A cheap move is good, and leaves a small tree."""
    replies, empties = legal_squares(size, mine, theirs), size.cells - count(mine | theirs)
    # A reply in a corner counts double.
    cost = (count(replies) + count(replies & near_corners(size, 1))) * _DISCS_PER_REPLY * PER_DISC
    if size != USUAL:
        return cost

    def better(carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        placed = first(carry[0])
        return carry[0] ^ placed, jnp.maximum(carry[1], -estimate_of(*after_move(placed, mine, theirs)))

    looks_ahead = (empties >= _LOOK_AHEAD_FROM) & (replies != 0)
    static = control_flow.cond(empties >= _ESTIMATE_FROM, estimate_of, lambda *_: jnp.int32(0), mine, theirs)
    start = only_if(looks_ahead, replies), jnp.int32(-(2**15))
    _, searched = control_flow.while_loop(lambda carry: carry[0] != 0, better, start)
    return cost + jnp.where(looks_ahead, (static + searched) // 2, static)


@jax.jit
def estimate_of(mine: jax.Array, theirs: jax.Array) -> jax.Array:
    return estimate(narrowed(mine), narrowed(theirs))
