"""Solves any two-player game with perfect information: alpha-beta with a transposition table."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxgames._internal import control_flow, transpositions
from jaxgames._internal.batching import select
from jaxgames._internal.sequential import blank_stack, entry_at, pushed, sharing_table
from jaxgames.core.solvers import PositionSolver, Solution

_TABLE_BITS = 19


class _Node(NamedTuple):
    """Scores are the mover's."""

    state: Any
    alpha: jax.Array
    beta: jax.Array
    first_alpha: jax.Array
    """Alpha before any child was searched."""
    untried: jax.Array
    """The number of children that are left."""


class _Search(NamedTuple):
    node: _Node
    depth: jax.Array
    nodes: jax.Array
    best: jax.Array
    """The index of the root's best child so far."""
    stack: jax.Array
    table: jax.Array
    """For each row: two words of a position's hash, and the bounds on its score."""


def tree_solver(game: Any) -> PositionSolver:
    search = sharing_table(
        functools.partial(_solve, game), lambda: transpositions.blank_table(_TABLE_BITS, 4)
    )
    return PositionSolver(
        jax.jit(lambda state, budget: search(None, (state, budget))),
        game.max_final_value,
        label=lambda state, score: f"{score:+d}" if score else "0",
        legend="your final result",
    )


def _solve(game: Any, _: None, table: jax.Array, task: Any, game_id: jax.Array) -> tuple[jax.Array, Solution]:
    (state, budget), most = task, jnp.int32(game.max_final_value)

    def enter(state: Any, alpha: jax.Array, beta: jax.Array, stored: tuple[jax.Array, jax.Array]) -> _Node:
        final = game.final_value(state, state.current_player)
        final = jnp.clip((jnp.sign(final) * jnp.ceil(abs(final))).astype(jnp.int32), -most, most)
        least, highest = select(state.terminated, (final, final), stored)
        alpha, beta = jnp.clip(least, alpha, beta), jnp.minimum(highest, beta)
        return _Node(state, alpha, beta, alpha, jnp.where(alpha < beta, game.count_actions(state), 0))

    def descend(search: _Search) -> _Search:
        parent = search.node._replace(untried=search.node.untried - 1)
        child = game._step_or_stay(parent.state, game.nth_action(parent.state, parent.untried))
        moves_again = child.current_player == parent.state.current_player
        window = select(moves_again, (parent.alpha, parent.beta), (-parent.beta, -parent.alpha))
        return search._replace(
            node=enter(child, *window, _stored(search.table, child, game_id, most)),
            depth=search.depth + 1,
            nodes=search.nodes + 1,
            stack=pushed(search.stack, search.depth, parent),
        )

    def back_up(search: _Search) -> _Search:
        node, depth = search.node, search.depth - 1
        parent = entry_at(search.stack, depth, node)
        score = jnp.where(node.state.current_player == parent.state.current_player, node.alpha, -node.alpha)
        return search._replace(
            node=parent._replace(alpha=jnp.maximum(parent.alpha, score)),
            depth=depth,
            best=jnp.where((depth == 0) & (score > parent.alpha), parent.untried, search.best),
            table=_store(search.table, node, game_id, most),
        )

    def advance(search: _Search) -> _Search:
        return control_flow.while_loop(lambda x: ~_is_open(x.node) & (x.depth > 0), back_up, descend(search))

    root, zero = enter(state, -most, most, (-most, most)), jnp.int32(0)
    start = _Search(root, zero, zero, zero, blank_stack(root, game.max_steps), table)
    end = control_flow.while_loop(lambda x: _is_open(x.node) & (x.nodes < budget), advance, start)
    least = jnp.where(end.depth > 0, entry_at(end.stack, zero, root).alpha, end.node.alpha)
    action = game.nth_action(state, end.best).astype(jnp.int32)
    return end.table, Solution(least, jnp.where(_is_open(end.node), most, least), action, end.nodes)


def _is_open(node: _Node) -> jax.Array:
    return (node.untried > 0) & (node.alpha < node.beta)


def _stored(table: jax.Array, state: Any, game_id: jax.Array, most: jax.Array) -> tuple[jax.Array, jax.Array]:
    row, first, second = transpositions.hashed(table, state, game_id)
    entry = transpositions.read(table, row)
    return select((entry[0] == first) & (entry[1] == second), (entry[2], entry[3]), (-most, most))


def _store(table: jax.Array, node: _Node, game_id: jax.Array, most: jax.Array) -> jax.Array:
    """A score at either end of the node's window is only a bound. A node with no window is not kept."""
    row, first, second = transpositions.hashed(table, node.state, game_id)
    least = jnp.where(node.alpha > node.first_alpha, node.alpha, -most)
    highest = jnp.where(node.alpha < node.beta, node.alpha, most)
    return transpositions.written(table, row, [first, second, least, highest], node.first_alpha < node.beta)
