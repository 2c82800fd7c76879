"""Exact Connect-4, after Pascal Pons: a bisection of the score by null-window searches.

Each search asks whether the score is above `alpha`. It tries only moves that do not lose at once, first those
that make most threats, and keeps its results in a transposition table.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import select
from jaxgames._internal.bits import u32
from jaxgames._internal.sequential import blank_stack, entry_at, pushed, sharing_table
from jaxgames.boards.bitboard import Bitboard
from jaxgames.boards.connect_four import database
from jaxgames.boards.connect_four.rules import DIRECTIONS, above_stacks, cells_at, has_four
from jaxgames.boards.game import BoardState, Size
from jaxgames.core.solvers import Solution

_TABLE_BITS = 21
_FAIL_LOW, _FAIL_HIGH, _OPEN = range(3)
_Bounds = tuple[jax.Array, jax.Array]


class _Node(NamedTuple):
    """A position in the search.

    `untried` has four bits for each column: 0 if it is not to be tried, or else 1 + the threats that its move
    makes. Among equals the highest bits go first, so the centre does. With seven columns:

        bit      27 24 23 20 19 16 15 12 11  8 7   4 3   0
        column  |  3  |  4  |  2  |  5  |  1  |  6  |  0  |
    """

    mine: Bitboard
    occupied: Bitboard
    untried: jax.Array


class _Search(NamedTuple):
    node: _Node
    result: jax.Array
    """_FAIL_HIGH if the node's score is above alpha, _FAIL_LOW if it is not, and _OPEN while unknown."""
    is_new: jax.Array
    """The result took a search, so it goes into the table."""
    alpha: jax.Array
    depth: jax.Array
    nodes: jax.Array
    stack: jax.Array
    table: jax.Array


def _columns(size: Size) -> np.ndarray:
    """The column of each four bits of `_Node.untried`, from the lowest up."""
    return np.array(sorted(range(size.columns), key=lambda x: -abs(2 * x + 1 - size.columns)), u32)


def threats(size: Size, discs: Bitboard, occupied: Bitboard) -> Bitboard:
    """The empty cells that would complete a four, whether or not they can be played yet."""
    cells = discs.shift(0, 1) & discs.shift(0, 2) & discs.shift(0, 3)
    for across, up in DIRECTIONS[1:]:
        at = {step: discs.shift(step * across, step * up) for step in (-3, -2, -1, 1, 2, 3)}
        cells |= at[1] & at[2] & (at[3] | at[-1]) | at[-1] & at[-2] & (at[-3] | at[1])
    return cells & cells_at(size) & ~occupied


def _playable(size: Size, occupied: Bitboard) -> Bitboard:
    return above_stacks(occupied, size) & cells_at(size)


def _non_losing_moves(size: Size, mine: Bitboard, occupied: Bitboard) -> Bitboard:
    """The moves after which the opponent cannot win at once."""
    playable, dangers = _playable(size, occupied), threats(size, occupied ^ mine, occupied)
    blocks = playable & dangers
    return select(blocks.any(), blocks, playable).only_if(blocks.size() < 2) & ~dangers.shift(0, -1)


def _win_score(size: Size, discs: jax.Array) -> jax.Array:
    """The score of a win by the move that makes this many discs in all."""
    return (size.cells + 2 - discs) >> 1


def _bounds(size: Size, occupied: Bitboard, safe: Bitboard) -> _Bounds:
    """The least and the most score of a mover that cannot win at once."""
    discs = occupied.size()
    least, most = -jnp.maximum(_win_score(size, discs + 4), 0), jnp.maximum(_win_score(size, discs + 3), 0)
    return select(safe.any(), (least, most), (-_win_score(size, discs + 2),) * 2)


def _move_order(size: Size, mine: Bitboard, occupied: Bitboard, safe: Bitboard) -> jax.Array:
    """The word `_Node.untried` of a new node."""

    def weight(column: Any) -> jax.Array:
        move = safe & Bitboard.in_row(column, u32(0xFF))
        return jnp.where(move.any(), jnp.minimum(threats(size, mine | move, occupied).size() + 1, 15), 0)

    columns = np.pad(_columns(size), (0, 8 - size.columns), constant_values=8)  # Eight fill a register.
    weights = jax.vmap(weight)(columns).astype(u32)
    return (weights << np.arange(0, 32, 4, dtype=u32)).sum(dtype=u32)


def _next_move(size: Size, untried: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The best untried column, and what is untried after it."""
    best = jnp.uint32(0)
    for place, column in enumerate(_columns(size)):
        best = jnp.maximum(best, (untried >> 4 * place & 15) << 8 | u32(place << 4 | column))
    return best & 7, untried & ~(u32(15) << (best >> 2 & 28))


def _last_tried(size: Size, at_first: jax.Array, untried: jax.Array) -> jax.Array:
    """int32: of the columns that are no longer untried, the one that `_next_move` gave last."""
    places = np.arange(size.columns, dtype=u32)
    weights = (at_first ^ untried) >> 4 * places & 15
    return (jnp.where(weights > 0, weights << 8 | places << 4 | _columns(size), u32(2**16)).min() & 7).astype(
        jnp.int32
    )


def _table_entry(size: Size, node: _Node, game_id: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The position's row in the table, and its entry there with the lowest byte left at 0.

    The key is the two words `even` and `odd`: the mover's discs, and a marker on top of each column.

        bit      31     11 10        8 7          1     0
        word 0  |                   even                    |
        word 1  | game_id | odd >> 21 | alpha + 64 | result |

    The row's number implies the lowest 21 bits of `odd`, so no two positions are confused. An eighth column
    takes eight bits from `game_id`.
    """
    even, odd = node.mine | above_stacks(node.occupied, size)
    row = (bits.mix(even) + odd) & u32(2**_TABLE_BITS - 1)
    return row.astype(jnp.int32), even, game_id << (11 if size.columns < 8 else 19) | odd >> _TABLE_BITS << 8


def _result(fails_high: jax.Array, fails_low: jax.Array) -> jax.Array:
    return jnp.where(fails_high, _FAIL_HIGH, jnp.where(fails_low, _FAIL_LOW, _OPEN)).astype(jnp.int32)


def _narrowed(book: jax.Array, mine: Bitboard, occupied: Bitboard, bounds: _Bounds) -> _Bounds:
    """The exact score, where the book has it."""

    def from_book() -> _Bounds:
        is_found, score = database.look_up(book, mine, occupied)
        return select(is_found, (score, score), bounds)

    return control_flow.cond(occupied.size() == database.DISCS, from_book, lambda: bounds)


def _descend(size: Size, search: _Search, game_id: jax.Array, book: jax.Array | None) -> _Search:
    """Pushes the node, and goes to its best untried child. The bounds or the table may decide that."""
    parent, alpha = search.node, -search.alpha - 1
    column, untried = _next_move(size, parent.untried)
    move = above_stacks(parent.occupied, size) & Bitboard.in_row(column, u32(0xFF))
    node = _Node(parent.occupied ^ parent.mine, parent.occupied | move, jnp.uint32(0))
    safe = _non_losing_moves(size, node.mine, node.occupied)
    least, most = _bounds(size, node.occupied, safe)
    if book is not None:
        least, most = _narrowed(book, node.mine, node.occupied, (least, most))

    row, first, second = _table_entry(size, node, game_id)
    stored = lax.dynamic_index_in_dim(search.table, row, keepdims=False, allow_negative_indices=False)
    found = (stored[0] == first) & (stored[1] & ~u32(0xFF) == second)
    stored_alpha, stored_result = (stored[1] >> 1 & 127).astype(jnp.int32) - 64, stored[1] & 1
    fails_high = (least > alpha) | (found & (stored_result == _FAIL_HIGH) & (stored_alpha >= alpha))
    fails_low = (most <= alpha) | (found & (stored_result == _FAIL_LOW) & (stored_alpha <= alpha))
    result = _result(fails_high, fails_low)
    order = control_flow.cond(
        result == _OPEN,
        functools.partial(_move_order, size),
        lambda *_: jnp.uint32(0),
        node.mine,
        node.occupied,
        safe,
    )
    stack = pushed(search.stack, search.depth, parent._replace(untried=untried))
    return _Search(
        node._replace(untried=order),
        result,
        jnp.bool_(False),
        alpha,
        search.depth + 1,
        search.nodes + 1,
        stack,
        search.table,
    )


def _back_up(size: Size, search: _Search, game_id: jax.Array) -> _Search:
    """Stores the node's result and pops its parent, which fails high if the node failed low."""
    row, first, second = _table_entry(size, search.node, game_id)
    entry = jnp.stack([first, second | ((search.alpha + 64) << 1 | search.result).astype(u32)])
    row = jnp.where(search.is_new, row, 2**_TABLE_BITS)  # A spare last row takes unwanted writes.
    table = lax.dynamic_update_index_in_dim(search.table, entry, row, 0, allow_negative_indices=False)
    parent = entry_at(search.stack, search.depth - 1, search.node)
    result = _result(fails_high=search.result == _FAIL_LOW, fails_low=parent.untried == 0)
    return _Search(
        parent,
        result,
        jnp.bool_(True),
        -search.alpha - 1,
        search.depth - 1,
        search.nodes,
        search.stack,
        table,
    )


def _solve(
    book: jax.Array | None, table: jax.Array, task: Any, game_id: jax.Array
) -> tuple[jax.Array, Solution]:
    (state, budget), game_id = task, game_id.astype(u32)
    size = state.size
    safe = _non_losing_moves(size, state.mine, state.occupied)
    root = _Node(state.mine, state.occupied, _move_order(size, state.mine, state.occupied, safe))

    def advance(search: _Search) -> _Search:
        return control_flow.while_loop(
            lambda search: (search.result != _OPEN) & (search.depth > 0),
            lambda search: _back_up(size, search, game_id),
            _descend(size, search, game_id, book),
        )

    def bisect(carry: tuple[jax.Array, Solution]) -> tuple[jax.Array, Solution]:
        table, (least, most, action, nodes) = carry
        # An alpha far from 0 asks about a quick win or loss, which is soon answered.
        middle = (least + most) >> 1
        alpha = jnp.where(middle <= 0, jnp.minimum(middle, (least + 1) >> 1), jnp.maximum(middle, most >> 1))
        alpha = jnp.maximum(alpha, floor)
        start = _Search(
            root,
            jnp.int32(_OPEN),
            jnp.bool_(False),
            alpha,
            jnp.int32(0),
            nodes,
            blank_stack(root, size.cells),
            table,
        )
        end = control_flow.while_loop(
            lambda search: (search.result == _OPEN) & (search.nodes < budget), advance, start
        )
        last_tried = _last_tried(size, root.untried, entry_at(end.stack, jnp.int32(0), root).untried)
        least, action = select(end.result == _FAIL_HIGH, (alpha + 1, last_tried), (least, action))
        return end.table, Solution(least, jnp.where(end.result == _FAIL_LOW, alpha, most), action, end.nodes)

    found, floor = _without_search(state, safe), jnp.int32(-size.cells)
    if book is not None:  # One search is still needed, for a move that reaches the book's score.
        least, most = _narrowed(book, state.mine, state.occupied, (found.least, found.most))
        found, floor = found._replace(most=most), least - 1
    return control_flow.while_loop(lambda x: ~x[1].known & (x[1].nodes < budget), bisect, (table, found))


def _without_search(state: BoardState, safe: Bitboard) -> Solution:
    """What the position shows at once: the end, a win in one, or bounds from the discs that are left."""
    size = state.size
    playable, discs = _playable(size, state.occupied), state.occupied.size()
    wins = playable & threats(size, state.mine, state.occupied)
    outcome = has_four(state.mine).astype(jnp.int32) - has_four(state.theirs).astype(jnp.int32)
    bounds = select(wins.any(), (_win_score(size, discs + 1),) * 2, _bounds(size, state.occupied, safe))
    least, most = select(state.terminated, (outcome * _win_score(size, discs),) * 2, bounds)
    moves = select(wins.any(), wins, select(safe.any(), safe, playable))
    column = jnp.where(moves.any(), moves.nth(jnp.uint32(0)) >> 3, 0)
    return Solution(least, most, column.astype(jnp.int32), jnp.int32(0))


@jax.jit
def solve(state: BoardState, budget: jax.Array, book: jax.Array | None = None) -> Solution:
    """Finds the mover's score after perfect play.

    On the usual board, a win scores 22 minus the winner's discs.

    Args:
        state: One position.
        budget: int32, the most positions to search.
        book: The `database.entries`, or None.

    Returns:
        Bounds on the score, which meet unless the budget ran out, and a move that secures the lower.
    """
    return sharing_table(_solve, lambda: jnp.zeros((2**_TABLE_BITS + 1, 2), u32))(book, (state, budget))
