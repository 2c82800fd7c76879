"""Exact Othello endgames, by null-window searches that close in on the score from an estimate.

Each search asks whether the score is above `alpha`. Scores are even, so the child's alpha is −alpha − 2.
It has a transposition table and stability cut-offs, and leaves the last few squares to `last_squares`.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import control_flow, transpositions
from jaxgames._internal.batching import select
from jaxgames._internal.sequential import blank_stack, entry_at, pushed, put, sharing_table
from jaxgames.boards.bitboard import Bitboard
from jaxgames.boards.game import Size
from jaxgames.boards.othello import last_squares
from jaxgames.boards.othello.estimate import PER_DISC, estimate
from jaxgames.boards.othello.move_order import cost_of_move
from jaxgames.boards.othello.rules import (
    USUAL,
    OthelloState,
    action_at,
    after_move,
    final_score,
    legal_squares,
)
from jaxgames.boards.othello.stability import stable_discs
from jaxgames.core.solvers import Solution

_TABLE_BITS, _COSTLY_EMPTIES = 20, 13
_FAIL_LOW, _FAIL_HIGH, _OPEN = range(3)
_NO_MOVE = 64


class _Node(NamedTuple):
    """A position whose mover has a move. A move is the number of its bit, with those of `odd` from 32."""

    mine: Bitboard
    theirs: Bitboard
    untried: Bitboard
    unpriced: Bitboard
    """The untried moves that have no cost yet."""
    hint: jax.Array
    """The table's move, until it is tried."""
    move: jax.Array
    """The move that was tried last."""
    alpha: jax.Array
    least: jax.Array
    most: jax.Array
    follows_pass: jax.Array
    """Then its mover is its parent's."""


class _Search(NamedTuple):
    node: _Node
    result: jax.Array
    """_FAIL_HIGH if the node's score is above alpha, _FAIL_LOW if it is not, and _OPEN while unknown."""
    is_new: jax.Array
    """The result took a search, so it goes into the table."""
    depth: jax.Array
    nodes: jax.Array
    stack: jax.Array
    costs: jax.Array
    """int32[depths, 64], by move. The cheapest is tried first."""
    table: jax.Array
    """Each row: two words that identify a position, its bounds as two bytes, and its best move."""


class _Task(NamedTuple):
    state: OthelloState
    budget: jax.Array
    game_id: jax.Array


@jax.jit
def solve(state: OthelloState, budget: jax.Array) -> Solution:
    """Finds the mover's final lead in discs after perfect play. The winner gets any squares left empty.

    Args:
        state: One position.
        budget: int32, the most positions to search.

    Returns:
        Bounds on the score, which meet unless the budget ran out, and a move that secures the lower.
    """
    blank_table = functools.partial(transpositions.blank_table, _TABLE_BITS, 4, filler=2)
    return sharing_table(_solve, blank_table)(None, (state, budget))


def _solve(shared: None, table: jax.Array, given: Any, game_id: jax.Array) -> tuple[jax.Array, Solution]:
    Carry = tuple[jax.Array, Solution, jax.Array]
    task = _Task(given[0], given[1], game_id)
    state, size, zero = task.state, task.state.size, jnp.int32(0)
    root = _node_at(size, state.mine, state.theirs, zero)
    guess = estimate(root.mine, root.theirs) // (2 * PER_DISC) * 2 if size == USUAL else zero

    def advance(search: _Search) -> _Search:
        search = control_flow.while_loop(
            lambda x: x.node.unpriced.any() & (x.node.hint == _NO_MOVE),
            functools.partial(_price, size),
            search,
        )
        return control_flow.while_loop(
            lambda x: (x.result != _OPEN) & (x.depth > 0),
            functools.partial(_back_up, task),
            _descend(task, search),
        )

    def probe(carry: Carry) -> Carry:
        """The result comes first, since a player wants that most. The next alpha is then near the last."""
        table, (least, most, move, nodes), guess = carry
        alpha = jnp.clip(
            jnp.where((least <= 0) & (most >= 0), jnp.clip(guess, -2, 0), guess), least, most - 2
        )
        hint = jnp.where(least > -size.cells, move, _NO_MOVE)
        stack, costs = blank_stack(root, size.cells), jnp.zeros((size.cells, 64), jnp.int32)
        node = root._replace(alpha=alpha, hint=hint)
        start = _Search(node, jnp.int32(_OPEN), jnp.bool_(False), zero, nodes, stack, costs, table)
        end = control_flow.while_loop(lambda x: (x.result == _OPEN) & (x.nodes < task.budget), advance, start)
        least, move = select(end.result == _FAIL_HIGH, (alpha + 2, end.node.move), (least, move))
        return (
            end.table,
            Solution(least, jnp.where(end.result == _FAIL_LOW, alpha, most), move, end.nodes),
            guess,
        )

    final = final_score(size, root.mine, root.theirs)
    bounds = select(state.terminated, (final, final), (root.least, root.most))
    start = table, Solution(*bounds, root.untried.first_bit(), zero), guess
    table, found, _ = control_flow.while_loop(
        lambda x: ~x[1].known & (x[1].nodes < task.budget), probe, start
    )
    least, most = select(root.follows_pass, (-found.most, -found.least), (found.least, found.most))
    action = action_at(Bitboard.of_bit(found.action).nth(jnp.uint32(0)), size).astype(jnp.int32)
    return table, Solution(least, most, jnp.where(state.moves.any(), action, size.cells), found.nodes)


def _node_at(size: Size, mine: Bitboard, theirs: Bitboard, alpha: jax.Array) -> _Node:
    """The position with `mine` to move or, if it must pass, the position after that."""
    moves = legal_squares(mine, theirs, size)
    follows_pass, none, most = ~moves.any(), jnp.int32(_NO_MOVE), jnp.int32(size.cells)
    mine, theirs, moves, alpha = control_flow.cond(
        follows_pass,
        lambda: (theirs, mine, legal_squares(theirs, mine, size), -alpha - 2),
        lambda: (mine, theirs, moves, alpha),
    )
    return _Node(
        mine, theirs, moves, moves.only_if(moves.size() > 1), none, none, alpha, -most, most, follows_pass
    )


def _price(size: Size, search: _Search) -> _Search:
    node, move = search.node, search.node.unpriced.first_bit()
    placed = Bitboard.of_bit(move)
    cost = cost_of_move(size, *after_move(placed, node.mine, node.theirs))
    return search._replace(
        node=node._replace(unpriced=node.unpriced ^ placed), costs=put(search.costs, cost, search.depth, move)
    )


def _cheapest(search: _Search) -> jax.Array:
    def compare(carry: tuple[Bitboard, jax.Array]) -> tuple[Bitboard, jax.Array]:
        left, move = carry[0], carry[0].first_bit()
        cost = lax.dynamic_slice(search.costs, (search.depth, move), (1, 1), allow_negative_indices=False)
        return left ^ Bitboard.of_bit(move), jnp.minimum(carry[1], cost[0, 0] << 6 | move)

    start = search.node.untried, jnp.int32(2**31 - 1)
    return control_flow.while_loop(lambda carry: carry[0].any(), compare, start)[1] & 63


def _descend(task: _Task, search: _Search) -> _Search:
    """Pushes the node, and goes to its best untried child. The table or stable discs may decide that."""
    size, parent = task.state.size, search.node
    move = jnp.where(parent.hint == _NO_MOVE, _cheapest(search), parent.hint)
    placed = Bitboard.of_bit(move)
    parent = parent._replace(
        untried=parent.untried ^ placed,
        unpriced=parent.unpriced & ~placed,
        hint=jnp.int32(_NO_MOVE),
        move=move,
    )
    node = _node_at(size, *after_move(placed, parent.mine, parent.theirs), -parent.alpha - 2)
    empties = size.cells - (node.mine | node.theirs).size()
    is_plain = (empties <= last_squares.FEW_EMPTY) | ~node.untried.any()

    row, *checks = _address(task, search.table, node)
    entry = transpositions.read(search.table, jnp.where(is_plain, 0, row))
    is_known = (entry[0] == checks[0]) & (entry[1] == checks[1])
    stored = node._replace(least=entry[2] >> 8, most=(entry[2] & 255) - 64, hint=entry[3])
    node = select(is_known, stored, node)

    is_unsettled = (node.least <= node.alpha) & (node.alpha < node.most)
    most = control_flow.cond(
        is_unsettled & (size.cells - 2 * node.theirs.size() <= node.alpha - 2 * empties),
        lambda: size.cells - 2 * stable_discs(size, node.theirs, node.mine | node.theirs).size(),
        lambda: node.most,
    )
    node, nodes = node._replace(most=jnp.minimum(most, node.most)), search.nodes + 1
    least, most, plain_nodes = control_flow.cond(
        is_plain & (node.alpha < node.most),
        lambda: last_squares.probe(
            size, node.mine, node.theirs, node.untried, node.alpha, task.budget - nodes
        ),
        lambda: (node.least, node.most, jnp.int32(0)),
    )
    return search._replace(
        node=node,
        result=_result(least > node.alpha, most <= node.alpha),
        is_new=jnp.bool_(False),
        depth=search.depth + 1,
        nodes=nodes + plain_nodes,
        stack=pushed(search.stack, search.depth, parent),
    )


def _back_up(task: _Task, search: _Search) -> _Search:
    """Stores the node's result, and pops its parent."""
    node, is_high = search.node, search.result == _FAIL_HIGH
    least, most = select(is_high, (node.alpha + 2, node.most), (node.least, node.alpha))
    row, *checks = _address(task, search.table, node)
    entry = [*checks, least << 8 | most + 64, jnp.where(is_high, node.move, _NO_MOVE)]
    parent = entry_at(search.stack, search.depth - 1, node)
    return search._replace(
        node=parent,
        result=_result(fails_high=is_high == node.follows_pass, fails_low=~parent.untried.any()),
        is_new=jnp.bool_(True),
        depth=search.depth - 1,
        table=transpositions.written(search.table, row, entry, only_if=search.is_new),
    )


def _result(fails_high: jax.Array, fails_low: jax.Array) -> jax.Array:
    return jnp.where(fails_high, _FAIL_HIGH, jnp.where(fails_low, _FAIL_LOW, _OPEN)).astype(jnp.int32)


def _address(task: _Task, table: jax.Array, node: _Node) -> tuple[jax.Array, ...]:
    """Costly positions have half of the rows to themselves, so that the many cheap ones do not evict them."""
    row, first, second = transpositions.hashed(table, (node.mine, node.theirs), task.game_id)
    is_costly = (node.mine | node.theirs).size() <= task.state.size.cells - _COSTLY_EMPTIES
    return row & ~1 | jnp.int32(is_costly), first, second
