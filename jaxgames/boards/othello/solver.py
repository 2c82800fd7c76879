"""Exact Othello endgames, by null-window searches that close in on the score from an estimate.

Each search asks whether the score is above `alpha`. Scores are even, so the child's alpha is −alpha − 2.
It has a transposition table and stability cut-offs, and leaves the last few squares to `last_squares`.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal import control_flow, transpositions
from jaxgames._internal.batching import select
from jaxgames._internal.sequential import blank_stack, entry_at, pushed, put, sharing_table
from jaxgames.boards.game import Size
from jaxgames.boards.othello import last_squares
from jaxgames.boards.othello.estimate import PER_DISC
from jaxgames.boards.othello.move_order import cost_of_move, estimate_of
from jaxgames.boards.othello.rules import USUAL, OthelloState, action_at
from jaxgames.boards.othello.stability import stable_discs
from jaxgames.boards.othello.words import (
    after_move,
    count,
    final_score,
    first,
    first_square,
    legal_squares,
    only_if,
    widened,
)
from jaxgames.core.solvers import MAX_BUDGET, Solution

_TABLE_BITS, _SMALL_TABLE_BITS = 19, 13
_COSTLY_EMPTIES, _CHEAP_EMPTIES = 13, 9
_FAIL_LOW, _FAIL_HIGH, _OPEN = range(3)
_NO_MOVE = 64
_ODD_FACTORS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


class _Node(NamedTuple):
    """A position whose mover has a move, unless `last_squares` is to search it. A set is one of `words`."""

    mine: jax.Array
    theirs: jax.Array
    untried: jax.Array
    unpriced: jax.Array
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
    """Each row: a position, its game's id, and a word with a byte for each bound and for its best move."""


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
    return _with_table(_TABLE_BITS, -2, state, budget)


@jax.jit
def solve_short(state: OthelloState) -> tuple[jax.Array, jax.Array]:
    """A best action and its score, with so few empty squares that clearing a large table would not pay."""
    found = _with_table(_SMALL_TABLE_BITS, -4, state, jnp.int32(MAX_BUDGET))
    return found.action, found.least


def _with_table(row_bits: int, filler: int, state: OthelloState, budget: jax.Array) -> Solution:
    blank_table = functools.partial(transpositions.blank_table, row_bits, 6, filler)
    return sharing_table(jax.enable_x64(True)(_solve), blank_table)(None, (state, budget))


def _solve(shared: None, table: jax.Array, given: Any, game_id: jax.Array) -> tuple[jax.Array, Solution]:
    Carry = tuple[jax.Array, Solution, jax.Array]
    task = _Task(given[0], given[1], game_id)
    state, size, zero = task.state, task.state.size, jnp.int32(0)
    root = _node_at(size, widened(state.mine), widened(state.theirs), zero)
    guess = estimate_of(root.mine, root.theirs) // (2 * PER_DISC) * 2 if size == USUAL else zero

    def advance(search: _Search) -> _Search:
        search = control_flow.while_loop(
            lambda x: (x.node.unpriced != 0) & (x.node.hint == _NO_MOVE),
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
    start = table, Solution(*bounds, first_square(root.untried), zero), guess
    table, found, _ = control_flow.while_loop(
        lambda x: ~x[1].known & (x[1].nodes < task.budget), probe, start
    )
    least, most = select(root.follows_pass, (-found.most, -found.least), (found.least, found.most))
    action = action_at(found.action, size).astype(jnp.int32)
    return table, Solution(least, most, jnp.where(state.moves.any(), action, size.cells), found.nodes)


def _node_at(size: Size, mine: jax.Array, theirs: jax.Array, alpha: jax.Array) -> _Node:
    """The position with `mine` to move or, if it must pass, the position after that."""
    moves = legal_squares(size, mine, theirs)
    follows_pass = moves == 0
    mine, theirs, moves, alpha = control_flow.cond(
        follows_pass,
        lambda: (theirs, mine, legal_squares(size, theirs, mine), -alpha - 2),
        lambda: (mine, theirs, moves, alpha),
    )
    node = _new_node(size, mine, theirs, alpha)
    return node._replace(untried=moves, unpriced=only_if(count(moves) > 1, moves), follows_pass=follows_pass)


def _new_node(size: Size, mine: jax.Array, theirs: jax.Array, alpha: jax.Array) -> _Node:
    nothing, none, most = jnp.zeros_like(mine), jnp.int32(_NO_MOVE), jnp.int32(size.cells)
    return _Node(mine, theirs, nothing, nothing, none, none, alpha, -most, most, jnp.bool_(False))


def _price(size: Size, search: _Search) -> _Search:
    node, move = search.node, first_square(search.node.unpriced)
    placed = first(node.unpriced)
    cost = cost_of_move(size, *after_move(placed, node.mine, node.theirs))
    return search._replace(
        node=node._replace(unpriced=node.unpriced ^ placed), costs=put(search.costs, cost, search.depth, move)
    )


def _cheapest(search: _Search) -> jax.Array:
    def compare(carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        left, move = carry[0], first_square(carry[0])
        cost = lax.dynamic_slice(search.costs, (search.depth, move), (1, 1), allow_negative_indices=False)
        return left & left - 1, jnp.minimum(carry[1], cost[0, 0] << 6 | move)

    start = search.node.untried, jnp.int32(2**31 - 1)
    return control_flow.while_loop(lambda carry: carry[0] != 0, compare, start)[1] & 63


def _descend(task: _Task, search: _Search) -> _Search:
    """Pushes the node, and goes to its best untried child. The table or stable discs may decide that."""
    size, parent = task.state.size, search.node
    move = jnp.where(parent.hint == _NO_MOVE, _cheapest(search), parent.hint)
    placed = jnp.uint64(1) << jnp.uint64(move)
    parent = parent._replace(
        untried=parent.untried ^ placed,
        unpriced=parent.unpriced & ~placed,
        hint=jnp.int32(_NO_MOVE),
        move=move,
    )
    (mine, theirs), alpha = after_move(placed, parent.mine, parent.theirs), -parent.alpha - 2
    empties = size.cells - count(mine | theirs)
    node = control_flow.cond(
        empties > last_squares.FEW_EMPTY,
        lambda: _node_at(size, mine, theirs, alpha),
        lambda: _new_node(size, mine, theirs, alpha),
    )
    is_plain = node.untried == 0

    row, checks = _address(task, search.table, node)
    entry = transpositions.read(search.table, jnp.where(is_plain, 0, row))
    is_known = functools.reduce(jnp.bitwise_or, (entry[n] ^ x for n, x in enumerate(checks))) == 0
    stored = node._replace(least=entry[5] >> 16, most=(entry[5] >> 8 & 255) - 64, hint=entry[5] & 255)
    node = select(is_known, stored, node)

    is_unsettled = (node.least <= node.alpha) & (node.alpha < node.most)
    most = control_flow.cond(
        is_unsettled & (size.cells - 2 * count(node.theirs) <= node.alpha - 2 * empties),
        lambda: size.cells - 2 * count(stable_discs(size, node.theirs, node.mine | node.theirs)),
        lambda: node.most,
    )
    node, nodes = node._replace(most=jnp.minimum(most, node.most)), search.nodes + 1

    def search_to_the_end() -> tuple[jax.Array, jax.Array]:
        is_above, more = last_squares.is_above(size, node.mine, node.theirs, node.alpha)
        fits = more <= task.budget - nodes
        return _result(fits & is_above, fits), jnp.minimum(nodes + more, task.budget)

    result, nodes = control_flow.cond(
        is_plain & (node.alpha < node.most),
        search_to_the_end,
        lambda: (_result(node.least > node.alpha, node.most <= node.alpha), nodes),
    )
    return search._replace(
        node=node,
        result=result,
        is_new=jnp.bool_(False),
        depth=search.depth + 1,
        nodes=nodes,
        stack=pushed(search.stack, search.depth, parent),
    )


def _back_up(task: _Task, search: _Search) -> _Search:
    """Stores the node's result, and pops its parent."""
    node, is_high = search.node, search.result == _FAIL_HIGH
    least, most = select(is_high, (node.alpha + 2, node.most), (node.least, node.alpha))
    row, checks = _address(task, search.table, node)
    entry = [*checks, least << 16 | most + 64 << 8 | jnp.where(is_high, node.move, _NO_MOVE)]
    parent = entry_at(search.stack, search.depth - 1, node)
    return search._replace(
        node=parent,
        result=_result(fails_high=is_high == node.follows_pass, fails_low=parent.untried == 0),
        is_new=jnp.bool_(True),
        depth=search.depth - 1,
        table=transpositions.written(search.table, row, entry, only_if=search.is_new),
    )


def _result(fails_high: jax.Array, fails_low: jax.Array) -> jax.Array:
    return jnp.where(fails_high, _FAIL_HIGH, jnp.where(fails_low, _FAIL_LOW, _OPEN)).astype(jnp.int32)


def _address(task: _Task, table: jax.Array, node: _Node) -> tuple[jax.Array, list[jax.Array]]:
    """A position's row, and the five words that identify it there.

    Costly positions have half of the rows to themselves, so that the many others do not evict them. The
    cheapest, which are most, share a few rows that stay in the processor's cache.
    """
    empties, rows = task.state.size.cells - count(node.mine | node.theirs), len(table) - 1
    mixed = node.mine * _ODD_FACTORS[0] ^ node.theirs
    row = jnp.int32((mixed ^ mixed >> 32) * _ODD_FACTORS[1] >> 40) & rows - 1
    row = jnp.where(empties <= _CHEAP_EMPTIES, row & 2**_SMALL_TABLE_BITS - 1, row)
    words = [jnp.int32(x) for word in (node.mine, node.theirs) for x in (word, word >> 32)]
    return jnp.where(empties >= _COSTLY_EMPTIES, row | 1, row & ~1), [*words, task.game_id]
