"""Alpha-beta that stays on the device. The games of a batch go down and up their trees together, ply by ply.

Each ply of the stack holds a fixed number of nodes, from any of the trees. When a ply is crowded, each of its
nodes sends down one child at a time, and so is cut off as in plain alpha-beta. When there is room, a node
sends down several at once. There is no table, and no ordering of moves.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import control_flow
from jaxgames._internal.batching import anywhere, merging_vmaps
from jaxgames.agents.search.lookahead import Value
from jaxgames.agents.search.packing import chunk_size, owners_of, rows_at
from jaxgames.core import Game

MOST_EMPTY_CELLS = 10
"""An endgame with more is left to the host's solver."""
Result = TypeVar("Result")


def either_form(
    lockstep: bool | None, in_turn: Callable[[], Result], together: Callable[[], Result]
) -> Result:
    """With None, a CPU searches the games in turn, and any other device searches them together."""
    if lockstep is None:
        return lax.platform_dependent(cpu=in_turn, default=together)
    return together() if lockstep else in_turn()


def minmax_values(game: Game, leaf: Value, state: Any, depth: Any, most_plies: int) -> jax.Array:
    """The mover's exact min-max value of each action.

    Args:
        game: A game of two seats, with nothing hidden and no chance.
        leaf: A pytree `leaf(state, seat)`, for a finished position or one at the depth.
        state: One game's state. A finished one takes no search.
        depth: An integer scalar, the plies to search.
        most_plies: A static bound on the plies that a line can reach.

    Returns:
        float32[num_actions], with −∞ for an illegal action and in a finished game.
    """
    zero, endless = jnp.int32(0), jnp.float32(jnp.inf)
    children = jnp.where(state.terminated, 0, game.count_actions(state)).astype(jnp.int32)
    root = _Nodes(
        state, state.current_player, jnp.int32(depth), -endless, endless, zero, children, zero, zero
    )
    search = merging_vmaps(functools.partial(_search, game, most_plies))
    return by_action(game, state, search(leaf, jax.tree.map(lambda x: jnp.asarray(x)[None], root))[0])


def endgame_values(game: Game, score: Value, state: Any, empty_cells: int) -> jax.Array:
    """`minmax_values` to the end of a board game. A disc follows one pass at most."""
    plies = 2 * max(empty_cells, 1)
    return minmax_values(game, jax.tree_util.Partial(score), state, plies, plies)


def by_action(game: Game, state: Any, values: jax.Array) -> jax.Array:
    """float32[num_actions], from values in the order of `nth_action`."""
    places = jnp.arange(len(values), dtype=jnp.int32)
    actions = jax.vmap(game.nth_action, (None, 0))(state, places)
    counted = (places < game.count_actions(state)) & ~state.terminated
    blank = jnp.full(game.num_actions, -jnp.inf, jnp.float32)
    return blank.at[actions].max(jnp.where(counted, values, -jnp.inf), mode="drop")


class _Nodes(NamedTuple):
    """Values are those of `seat`, the root's mover. It raises `alpha`, and its opponent lowers `beta`."""

    state: Any
    seat: jax.Array
    plies_left: jax.Array
    alpha: jax.Array
    beta: jax.Array
    next_child: jax.Array
    children: jax.Array
    parent: jax.Array
    """Its index in the ply above. That of an unused slot is past the end."""
    place: jax.Array
    """Which child of that parent it is."""

    @property
    def untried(self) -> jax.Array:
        return jnp.where(self.alpha < self.beta, self.children - self.next_child, 0)

    @property
    def maximises(self) -> jax.Array:
        return self.state.current_player == self.seat


class _Search(NamedTuple):
    nodes: _Nodes
    ply: jax.Array
    stack: _Nodes
    """[plies, width], the nodes of the plies above."""
    results: jax.Array
    """float32[roots, moves]"""


def _search(game: Game, most_plies: int, leaf: Value, roots: _Nodes) -> jax.Array:
    count = len(roots.seat)
    width, moves = max(chunk_size(256 * count), count), game._most_legal_actions
    slots = jnp.arange(width, dtype=jnp.int32)
    top = jax.tree.map(lambda x: x[jnp.minimum(slots, count - 1)], roots)
    top = top._replace(children=jnp.where(slots < count, top.children, 0))

    def descend(search: _Search) -> _Search:
        nodes, below = _expand(game, leaf, search.nodes)
        stack = jax.tree.map(
            lambda rows, row: lax.dynamic_update_index_in_dim(rows, row, search.ply, 0), search.stack, nodes
        )
        return _Search(below, search.ply + 1, stack, search.results)

    def back_up(search: _Search) -> _Search:
        """A root keeps its whole window, so that the value of each of its actions is exact."""
        nodes, ply = search.nodes, search.ply - 1
        values, above = (
            jnp.where(nodes.maximises, nodes.alpha, nodes.beta),
            jax.tree.map(lambda x: x[ply], search.stack),
        )
        raised = above.alpha.at[nodes.parent].max(values, mode="drop", indices_are_sorted=True)
        lowered = above.beta.at[nodes.parent].min(values, mode="drop", indices_are_sorted=True)
        above = above._replace(
            alpha=jnp.where(above.maximises & (ply > 0), raised, above.alpha),
            beta=jnp.where(above.maximises, above.beta, lowered),
        )
        results = search.results.at[jnp.where(ply == 0, nodes.parent, count), nodes.place].max(
            values, mode="drop"
        )
        return _Search(above, ply, search.stack, results)

    def is_open(search: _Search) -> jax.Array:
        return anywhere(search.nodes.untried > 0)

    def down_and_up(search: _Search) -> _Search:
        return back_up(control_flow.while_loop(is_open, descend, search))

    stack = jax.tree.map(lambda x: lax.broadcast(x, (most_plies,)), top)
    start = _Search(top, jnp.int32(0), stack, jnp.full((count, moves), -jnp.inf, jnp.float32))
    return control_flow.while_loop(lambda x: is_open(x) | anywhere(x.ply > 0), down_and_up, start).results


def _expand(game: Game, leaf: Value, nodes: _Nodes) -> tuple[_Nodes, _Nodes]:
    """The nodes with their next children counted as tried, and those children. Each gets an equal share."""
    width, is_open = len(nodes.seat), nodes.untried > 0
    counts = jnp.minimum(nodes.untried, width // jnp.maximum(is_open.sum(dtype=jnp.int32), 1))

    def child_of(parent: _Nodes, index: jax.Array, nth: jax.Array) -> _Nodes:
        place = jnp.where(index < width, parent.next_child + nth, 0)
        state = game._step_or_stay(parent.state, game.nth_action(parent.state, place))
        is_leaf, value = state.terminated | (parent.plies_left <= 1), jnp.float32(leaf(state, parent.seat))
        children = jnp.where(is_leaf | (index == width), 0, game.count_actions(state)).astype(jnp.int32)
        alpha, beta = (jnp.where(is_leaf, value, bound) for bound in (parent.alpha, parent.beta))
        return _Nodes(
            state, parent.seat, parent.plies_left - 1, alpha, beta, jnp.int32(0), children, index, place
        )

    parents, nths = owners_of(counts, jnp.cumsum(counts), 0, width)
    below = jax.vmap(child_of)(rows_at(nodes, parents), parents, nths)
    return nodes._replace(next_child=nodes.next_child + counts), below
