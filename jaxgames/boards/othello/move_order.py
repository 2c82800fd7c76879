"""Which moves the solver tries first."""

import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import control_flow
from jaxgames._internal.batching import select
from jaxgames.boards.bitboard import EMPTY, Bitboard
from jaxgames.boards.game import Size
from jaxgames.boards.othello.estimate import PER_DISC, estimate
from jaxgames.boards.othello.rules import USUAL, after_move, legal_squares

_ESTIMATE_FROM, _LOOK_AHEAD_FROM, _DISCS_PER_REPLY = 9, 15, 5
"""The first two are numbers of empty squares."""


def cost_of_move(size: Size, mine: Bitboard, theirs: Bitboard) -> jax.Array:
    """int32, from the position that it reaches. A cheap move is good, and leaves a small tree."""
    replies, empties = legal_squares(mine, theirs, size), size.cells - (mine | theirs).size()
    cost = _weighted_count(size, replies) * _DISCS_PER_REPLY * PER_DISC
    if size != USUAL:
        return cost

    def better(carry: tuple[Bitboard, jax.Array]) -> tuple[Bitboard, jax.Array]:
        placed = carry[0].first()
        return carry[0] ^ placed, jnp.maximum(carry[1], -estimate(*after_move(placed, mine, theirs)))

    looks_ahead = (empties >= _LOOK_AHEAD_FROM) & replies.any()
    static = control_flow.cond(empties >= _ESTIMATE_FROM, estimate, lambda *_: jnp.int32(0), mine, theirs)
    start = replies.only_if(looks_ahead), jnp.int32(-(2**15))
    _, searched = control_flow.while_loop(lambda carry: carry[0].any(), better, start)
    return cost + jnp.where(looks_ahead, (static + searched) // 2, static)


def by_fewest_replies(size: Size, mine: Bitboard, theirs: Bitboard, moves: Bitboard) -> Bitboard:
    """One of the moves: of equals, the first."""

    def compare(carry: tuple[Bitboard, Bitboard, jax.Array]) -> tuple[Bitboard, Bitboard, jax.Array]:
        left, best, fewest = carry
        placed = left.first()
        count = _weighted_count(size, legal_squares(*after_move(placed, mine, theirs), size))
        return left ^ placed, *select(count < fewest, (placed, count), (best, fewest))

    return control_flow.while_loop(lambda carry: carry[0].any(), compare, (moves, moves, jnp.int32(99)))[1]


def by_parity(size: Size, occupied: Bitboard, moves: Bitboard) -> Bitboard:
    """One of the moves. Best is a quadrant with an odd number of empty squares, where one plays last."""
    halves = np.split(np.arange(size.rows), 2)
    quadrants = [Bitboard.of(itertools.product(*sides)) for sides in itertools.product(halves, halves)]
    odd = [quadrant.only_if((~occupied & quadrant).size() & 1 == 1) for quadrant in quadrants]
    corners = _near_corners(size, 1)
    for preferred in (
        functools.reduce(Bitboard.__or__, odd, EMPTY),
        corners,
        corners | ~_near_corners(size, 2),
    ):
        moves = select((moves & preferred).any(), moves & preferred, moves)
    return moves.first()


def _weighted_count(size: Size, replies: Bitboard) -> jax.Array:
    """A reply in a corner counts double."""
    return replies.size() + (replies & _near_corners(size, 1)).size()


def _near_corners(size: Size, reach: int) -> Bitboard:
    """The block of reach × reach squares in each corner."""
    lines = [*range(reach), *range(size.rows - reach, size.rows)]
    return Bitboard.of(itertools.product(lines, lines))
