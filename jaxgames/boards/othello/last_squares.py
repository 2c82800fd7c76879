"""The Othello solver's last few squares, where a table and a careful order of moves would not pay.

Each number of empty squares has its own code, nested in that of the next, so the search needs no stack.
"""

import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxgames._internal import control_flow
from jaxgames.boards.game import Size
from jaxgames.boards.othello.words import (
    count,
    final_score,
    first,
    flips,
    near_corners,
    only_if,
    whole_board,
    word_of,
)

FEW_EMPTY = 6  # Up to here, counting the replies to each move costs more than it saves.


class _Turn(NamedTuple):
    """One side's try. If it has no move, the other side has the next."""

    mine: jax.Array
    alpha: jax.Array
    is_above: jax.Array
    nodes: jax.Array
    turns: jax.Array


def is_above(size: Size, mine: jax.Array, theirs: jax.Array, alpha: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Whether the mover's score is above an even `alpha`, and the nodes searched.

    The position has at most `FEW_EMPTY` empty squares, or the game is over.
    """
    empty = whole_board(size) & ~(mine | theirs)
    return _search(size, FEW_EMPTY, mine, empty, _quadrants(size, lambda x: count(empty & x) & 1 == 1), alpha)


def _search(
    size: Size, most_empty: int, mine: Any, empty: Any, odd: Any, alpha: jax.Array
) -> tuple[Any, Any]:
    """`odd` has the quadrants with an odd number of empty squares. One plays last there, so they go first."""
    occupied = whole_board(size) ^ empty
    if most_empty == 1:
        return _last_score(size, mine, occupied ^ mine, empty) > alpha, jnp.int32(0)
    # With few squares, the order matters less than the time that it takes.
    preferences = (odd, near_corners(size, 1), ~near_corners(size, 2))[
        : 3 if most_empty > 3 else most_empty - 2
    ]

    def take_turn(turn: _Turn) -> _Turn:
        theirs = occupied ^ turn.mine

        def attempt(carry: tuple[Any, ...]) -> tuple[Any, ...]:
            untried, _, nodes = carry
            best = functools.reduce(
                lambda x, liked: jnp.where(x & liked != 0, x & liked, x), preferences, untried
            )
            flipped = flips(placed := first(best), turn.mine, theirs)

            def play() -> tuple[jax.Array, jax.Array]:
                now_odd = odd ^ _quadrants(size, lambda x: placed & x != 0)
                is_high, more = _search(
                    size, most_empty - 1, theirs ^ flipped, empty ^ placed, now_odd, -turn.alpha - 2
                )
                return ~is_high, nodes + 1 + more

            return untried ^ placed, *control_flow.cond(flipped != 0, play, lambda: (jnp.bool_(False), nodes))

        start = empty, turn.is_above, turn.nodes
        _, is_high, nodes = control_flow.while_loop(lambda x: (x[0] != 0) & ~x[1], attempt, start)
        return _Turn(theirs, -turn.alpha - 2, is_high, nodes, turn.turns + 1)

    start = _Turn(mine, alpha, jnp.bool_(False), jnp.int32(0), jnp.int32(0))
    end = control_flow.while_loop(lambda turn: (turn.nodes == 0) & (turn.turns < 2), take_turn, start)
    is_final = final_score(size, mine, occupied ^ mine) > alpha
    return jnp.where(end.nodes > 0, end.is_above == (end.turns == 1), is_final), end.nodes


def _last_score(size: Size, mine: jax.Array, theirs: jax.Array, empty: jax.Array) -> jax.Array:
    lead = count(mine) - count(theirs)

    def after_a_pass() -> jax.Array:
        lost = count(only_if(empty != 0, flips(empty, theirs, mine)))
        return jnp.where(lost > 0, lead - 2 * lost - 1, final_score(size, mine, theirs))

    won = count(only_if(empty != 0, flips(empty, mine, theirs)))
    return control_flow.cond(won > 0, lambda: lead + 2 * won + 1, after_a_pass)


def _quadrants(size: Size, is_wanted: Callable[[Any], jax.Array]) -> jax.Array:
    halves = range(size.rows // 2), range(size.rows // 2, size.rows)
    quadrants = (word_of(itertools.product(*sides)) for sides in itertools.product(halves, halves))
    return functools.reduce(operator.or_, (only_if(is_wanted(x), x) for x in quadrants))
