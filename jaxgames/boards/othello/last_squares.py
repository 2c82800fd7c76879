"""The Othello solver's last few squares, where a table and a careful order of moves would not pay."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxgames._internal import control_flow
from jaxgames._internal.batching import select
from jaxgames._internal.sequential import blank_stack, entry_at, one_by_one, pushed
from jaxgames.boards.bitboard import EMPTY, Bitboard
from jaxgames.boards.game import Size
from jaxgames.boards.othello.move_order import by_fewest_replies, by_parity
from jaxgames.boards.othello.rules import (
    OthelloState,
    action_at,
    after_move,
    empty_squares,
    final_score,
    flips,
    legal_squares,
)
from jaxgames.core.solvers import MAX_BUDGET

FEW_EMPTY = 6  # Up to here, counting the replies to each move costs more than it saves.


class _Node(NamedTuple):
    """A position in the search. On the stack it is a row of nine 32-bit words:

        word   0    1 2      3 4       5    6       7      8
              | mine | theirs | untried | alpha | beta | sign |

    Attributes:
        mine: The mover's discs.
        theirs: The other side's.
        untried: The legal moves that are not yet searched.
        alpha: The mover's best score so far.
        beta: The score at which the node is cut off.
        sign: −1 if the parent's mover is the other side, and 1 if a pass came between.
    """

    mine: Bitboard
    theirs: Bitboard
    untried: Bitboard
    alpha: jax.Array
    beta: jax.Array
    sign: jax.Array


class _Search(NamedTuple):
    node: _Node
    depth: jax.Array
    nodes: jax.Array
    stack: jax.Array
    latest_move: Bitboard
    """The root's move that is being searched."""
    best_move: Bitboard
    """The root's best move so far."""


@jax.jit
def solve(state: OthelloState) -> tuple[jax.Array, jax.Array]:
    """For a mover who need not pass: a best action and its score. At ten empty squares it beats a table."""
    size, most = state.size, jnp.int32(state.size.cells + 1)

    @one_by_one
    def search(budget: jax.Array, root: _Node) -> tuple[Bitboard, jax.Array]:
        end = _search(size, root, size.cells, budget)
        return end.best_move, end.node.alpha

    # The root is made out here, since JAX 0.10 aborts if a loop in the kernel starts from its constants.
    root = _Node(state.mine, state.theirs, state.moves, -most, most - 1, jnp.int32(-1))
    move, score = search(jnp.int32(MAX_BUDGET), root)
    return action_at(move.nth(jnp.uint32(0)), size).astype(jnp.int32), score


def probe(
    size: Size, mine: Bitboard, theirs: Bitboard, moves: Bitboard, alpha: jax.Array, budget: jax.Array
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Bounds that put the score on one side of `alpha`, unless the budget ran out; and the nodes searched.

    The position has at most `FEW_EMPTY` empty squares, and `moves` is empty only if the game is over.
    """
    first_alpha = jnp.where(moves.any(), alpha, final_score(size, mine, theirs))
    end = _search(size, _Node(mine, theirs, moves, first_alpha, alpha + 1, jnp.int32(-1)), FEW_EMPTY, budget)
    is_done = ~_is_open(end.node)
    least = jnp.where(is_done & (end.node.alpha > alpha), alpha + 1, -size.cells)
    return least, jnp.where(is_done & (end.node.alpha <= alpha), alpha, size.cells), end.nodes


def _search(size: Size, root: _Node, plies: int, budget: jax.Array) -> _Search:
    def advance(search: _Search) -> _Search:
        below = _descend(size, search)
        return control_flow.while_loop(lambda x: ~_is_open(x.node) & (x.depth > 0), _back_up, below)

    start = _Search(root, jnp.int32(0), jnp.int32(0), blank_stack(root, plies), root.untried, root.untried)
    return control_flow.while_loop(lambda x: _is_open(x.node) & (x.nodes < budget), advance, start)


def _node_at(size: Size, mine: Bitboard, theirs: Bitboard, alpha: jax.Array, beta: jax.Array) -> _Node:
    """The position with `mine` to move or, if it must pass, the position after that."""
    empty = empty_squares(mine | theirs, size)

    def at_last_square() -> _Node:
        own, other = flips(empty, mine, theirs).size(), flips(empty, theirs, mine).size()
        change = jnp.where(own > 0, 2 * own + 1, -2 * other - 1)
        unplayed = final_score(size, mine, theirs)
        score = jnp.where(own + other > 0, mine.size() - theirs.size() + change, unplayed)
        return _Node(mine, theirs, Bitboard(*map(jnp.asarray, EMPTY)), score, beta, jnp.int32(-1))

    def after_pass() -> _Node:
        moves = legal_squares(theirs, mine, size)
        least = jnp.where(moves.any(), -beta, final_score(size, theirs, mine))
        return _Node(theirs, mine, moves, least, -alpha, jnp.int32(1))

    def with_more_squares() -> _Node:
        moves = legal_squares(mine, theirs, size)
        return control_flow.cond(
            moves.any(), lambda: _Node(mine, theirs, moves, alpha, beta, jnp.int32(-1)), after_pass
        )

    return control_flow.cond(empty.size() <= 1, at_last_square, with_more_squares)


def _is_open(node: _Node) -> jax.Array:
    """Whether the node has a move left to search, and no cut-off."""
    return node.untried.any() & (node.alpha < node.beta)


def _most_promising(size: Size, mine: Bitboard, theirs: Bitboard, moves: Bitboard) -> Bitboard:
    return control_flow.cond(
        (mine | theirs).size() >= size.cells - FEW_EMPTY,
        lambda: by_parity(size, mine | theirs, moves),
        lambda: by_fewest_replies(size, mine, theirs, moves),
    )


def _descend(size: Size, search: _Search) -> _Search:
    """Pushes the node, and goes to its most promising untried child."""
    node = search.node
    placed = _most_promising(size, node.mine, node.theirs, node.untried)
    return _Search(
        _node_at(size, *after_move(placed, node.mine, node.theirs), -node.beta, -node.alpha),
        search.depth + 1,
        search.nodes + 1,
        pushed(search.stack, search.depth, node._replace(untried=node.untried ^ placed)),
        select(search.depth == 0, placed, search.latest_move),
        search.best_move,
    )


def _back_up(search: _Search) -> _Search:
    """Pops the parent, and gives it the score of its finished child."""
    depth, score = search.depth - 1, search.node.sign * search.node.alpha
    parent = entry_at(search.stack, depth, search.node)
    best = select((depth == 0) & (score > parent.alpha), search.latest_move, search.best_move)
    return search._replace(
        node=parent._replace(alpha=jnp.maximum(parent.alpha, score)), depth=depth, best_move=best
    )
