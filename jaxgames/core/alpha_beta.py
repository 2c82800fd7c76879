"""Alpha-beta for any game, one position at a time, with a transposition table and an explicit stack.

With a value function it is a principal variation search with iterative deepening. A stored bound is used only
at the depth and in the iteration that found it, so each iteration gives exactly the min-max values of its
depth, and earlier ones only order the moves. Without one it solves the game, in a single pass.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import control_flow, transpositions
from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.sequential import blank_stack, entry_at, pushed, put, sharing_table
from jaxgames.core.solvers import MAX_BUDGET, PositionSolver, Solution

Value: TypeAlias = Callable[[Any, jax.Array], jax.Array]
"""`value(state, seat) -> float`: the value of an unfinished position for a seat."""

_SOLVER_TABLE_BITS = 19
_AT_LEAST, _AT_MOST = 1, 2
"""The bits of a stored bound. An exact value has both."""
_NO_HINT = -1


class Task(NamedTuple):
    """A solver has no `depth` or `every_action`: JAX 0.10 aborts on an argument that a kernel never reads."""

    state: Any
    depth: Any
    budget: jax.Array
    every_action: Any
    """Whether the values below the best must be exact too."""


class Found(NamedTuple):
    values: jax.Array
    """float32[moves], in the order of `nth_action`. Those below the best may be bounds, or −∞."""
    depth: jax.Array
    """The deepest iteration that was finished."""
    nodes: jax.Array


class _Node(NamedTuple):
    """A node searches its hint, then evaluates its other children, and searches those by static value.

    Children are numbered from the hint on, round the order of `nth_action`.
    """

    state: Any
    alpha: jax.Array
    beta: jax.Array
    first_alpha: jax.Array
    best: jax.Array
    best_child: jax.Array
    hint: jax.Array
    """The place of the child that an earlier search found best."""
    children: jax.Array
    evaluated: jax.Array
    unsearched: jax.Array
    child: jax.Array
    """The number of the current child."""

    @property
    def is_open(self) -> jax.Array:
        return ((self.evaluated < self.children) | (self.unsearched > 0)) & (self.alpha < self.beta)

    @property
    def wants_search(self) -> jax.Array:
        is_at_hint = (self.hint != _NO_HINT) & (self.evaluated == 1)
        return self.is_open & (self.unsearched > 0) & (is_at_hint | (self.evaluated == self.children))

    def given(self, value: jax.Array, alpha: jax.Array) -> "_Node":
        """With the value of its current child."""
        best_child = jnp.where(value > self.best, self.child, self.best_child)
        return self._replace(
            alpha=jnp.maximum(self.alpha, alpha), best=jnp.maximum(self.best, value), best_child=best_child
        )

    def place(self, child: jax.Array) -> jax.Array:
        place = child + jnp.maximum(self.hint, 0)
        return jnp.where(place < self.children, place, place - self.children)


class _Search(NamedTuple):
    node: _Node
    ply: jax.Array
    nodes: jax.Array
    stack: jax.Array
    table: jax.Array
    """Each row: a check of the position, one of its depth too, a value, and the best place with the bound."""
    met_horizon: Any = None
    """A solver has none of these last three."""
    priorities: Any = None
    """float32[plies, moves]: the static value of each unsearched child, and −∞ for a searched one."""
    results: Any = None
    """float32[moves + 1]: for the root's children. The last entry takes unwanted writes."""


def leaf_value(game: Any, value: Value, state: Any, seat: jax.Array) -> jax.Array:
    """float32: the value function's estimate or, for a finished game, its result."""
    estimate = jnp.reshape(value(state, seat), ())
    return jnp.where(state.terminated, game.final_value(state, seat), estimate).astype(jnp.float32)


def solver_of(game: Any) -> PositionSolver:
    blank_table = functools.partial(transpositions.blank_table, _SOLVER_TABLE_BITS, 4)
    search = sharing_table(functools.partial(_solve, game), blank_table)
    return PositionSolver(
        jax.jit(lambda state, budget: search(None, Task(state, None, budget, None))),
        game.max_final_value,
        label=lambda state, score: f"{score:+d}" if score else "0",
        legend="your final result",
    )


def _solve(game: Any, _: None, table: jax.Array, task: Task, game_id: jax.Array) -> tuple[Any, Solution]:
    most = jnp.float32(game.max_final_value)
    root = _new_node(game, task.state, -most, most, jnp.int32(_NO_HINT), is_solving=True)
    end = _Iteration(game, None, task, game_id, None).run(table, root, jnp.int32(0))
    root = select(end.ply > 0, entry_at(end.stack, jnp.int32(0), end.node), end.node)
    least = jnp.maximum(root.best, -most)
    bounds = jnp.int32(least), jnp.int32(jnp.where(end.node.is_open, most, least))
    return end.table, Solution(*bounds, jnp.int32(game.nth_action(task.state, root.best_child)), end.nodes)


@functools.cache
def searcher(game: Any, table_bits: int) -> Any:
    """`search(value, task) -> Found`"""
    blank_table = functools.partial(transpositions.blank_table, table_bits, 4)
    return jax.jit(sharing_table(functools.partial(_deepen, game), blank_table))


def _deepen(game: Any, value: Value, table: jax.Array, task: Task, game_id: jax.Array) -> tuple[Any, Found]:
    Carry = tuple[jax.Array, Found, jax.Array]

    def iterate(carry: Carry) -> Carry:
        table, found, _ = carry
        depth, hint = found.depth + 1, found.values.argmax().astype(jnp.int32)
        root = _new_node(game, task.state, jnp.float32(-jnp.inf), jnp.float32(jnp.inf), hint)
        end = _Iteration(game, value, task, game_id, depth).run(table, root, found.nodes)
        values, is_finished = end.results[:-1], ~end.node.is_open
        # A stopped iteration began with the best move so far, so any that it prefers is better.
        is_usable = is_finished | (~task.every_action & (values[hint] > -jnp.inf))
        # Seen from deeper, all wins look alike, and so do all losses.
        is_hurried = (task.budget < MAX_BUDGET) & ~task.every_action
        is_usable &= ~(is_hurried & (values.max() == -game.max_final_value) & (depth > 1))
        is_decided = is_hurried & (abs(values.max()) == game.max_final_value)
        found = Found(
            jnp.where(is_usable, values, found.values), found.depth + jnp.int32(is_finished), end.nodes
        )
        return end.table, found, is_finished & end.met_horizon & (depth < task.depth) & ~is_decided

    nothing = Found(jnp.zeros(game._most_legal_actions, jnp.float32), jnp.int32(0), jnp.int32(0))
    start = table, nothing, ~task.state.terminated
    return control_flow.while_loop(lambda carry: carry[2], iterate, start)[:2]


class _Iteration(NamedTuple):
    game: Any
    value: Value | None
    task: Task
    game_id: jax.Array
    depth: Any

    def run(self, table: jax.Array, root: _Node, nodes: jax.Array) -> _Search:
        game, moves = self.game, self.game._most_legal_actions
        start = _Search(root, jnp.int32(0), nodes, blank_stack(root, game.max_steps), table)
        if self.value is not None:
            priorities, results = (
                jnp.zeros((game.max_steps, moves), jnp.float32),
                jnp.full(moves + 1, -root.beta),
            )
            start = start._replace(met_horizon=jnp.bool_(False), priorities=priorities, results=results)
        return control_flow.while_loop(
            lambda x: x.node.is_open & ((x.nodes < self.task.budget) | (self.depth == 1)),
            self._advance,
            start,
        )

    def _advance(self, search: _Search) -> _Search:
        """These are loops even where they turn once at most: a `cond` would copy the table."""
        if self.value is None:
            search = self._descend(search)
        else:
            search = control_flow.while_loop(lambda x: x.node.wants_search, self._descend, search)
            search = control_flow.while_loop(
                lambda x: x.node.is_open & ~x.node.wants_search, self._evaluate_child, search
            )
        return control_flow.while_loop(lambda x: ~x.node.is_open & (x.ply > 0), self._back_up, search)

    def _evaluate_child(self, search: _Search) -> _Search:
        assert self.value is not None
        node, seat = search.node, self.task.state.current_player
        child = self._child_state(node, node.evaluated)
        for_root = jnp.nan_to_num(computed_once(leaf_value(self.game, self.value, child, seat)))
        static_value = jnp.where(node.state.current_player == seat, for_root, -for_root)
        is_leaf = child.terminated | (search.ply + 1 >= self.depth)
        priority = jnp.where(is_leaf, -jnp.inf, static_value)
        search = search._replace(
            node=node._replace(
                evaluated=node.evaluated + 1,
                child=node.evaluated,
                unsearched=node.unsearched + jnp.int32(~is_leaf),
            ),
            nodes=search.nodes + 1,
            met_horizon=search.met_horizon | (is_leaf & ~child.terminated),
            priorities=put(search.priorities, priority, search.ply, node.evaluated),
        )
        return self._record(search, jnp.where(is_leaf, static_value, -jnp.inf))

    def _descend(self, search: _Search) -> _Search:
        """Goes to the most promising unsearched child. The table may settle it at once."""
        node, ply = search.node, search.ply + 1
        child, beta = node.children - node.unsearched, node.beta
        if self.value is not None:
            child, priority = _most_promising(search.priorities, search.ply, node.evaluated)
            is_scout = (node.best > -jnp.inf) & (node.alpha > -jnp.inf) & (priority < jnp.inf)
            beta = jnp.where(is_scout, jnp.minimum(node.alpha + _hair(node.alpha), beta), beta)
        state = self._child_state(node, child)
        alpha, beta = select(self._moves_again(node.state, state), (node.alpha, beta), (-beta, -node.alpha))

        row, position_check, depth_check = self._address(search.table, state, ply)
        entry = transpositions.read(search.table, row)
        is_known, stored = entry[0] == position_check, lax.bitcast_convert_type(entry[2], jnp.float32)
        is_settled = is_known & (entry[1] == depth_check)
        is_settled &= (entry[3] & _AT_LEAST != 0) | (stored <= alpha)
        is_settled &= (entry[3] & _AT_MOST != 0) | (stored >= beta)
        hint = jnp.where(is_known, entry[3] >> 2, _NO_HINT)
        below = _new_node(self.game, state, alpha, beta, hint, is_solving=self.value is None)
        return search._replace(
            node=select(
                is_settled, below._replace(best=stored, children=jnp.int32(0), unsearched=jnp.int32(0)), below
            ),
            ply=ply,
            nodes=search.nodes + 1,
            stack=pushed(
                search.stack, search.ply, node._replace(unsearched=node.unsearched - 1, child=child)
            ),
        )

    def _back_up(self, search: _Search) -> _Search:
        """Stores the node, and gives its parent the value. A scout that fails high is searched again."""
        node, ply = search.node, search.ply - 1
        row, *checks = self._address(search.table, node.state, search.ply)
        is_at_least, is_at_most = jnp.int32(node.best > node.first_alpha), jnp.int32(node.best < node.beta)
        bound = _AT_LEAST * is_at_least | _AT_MOST * is_at_most
        words = lax.bitcast_convert_type(node.best, jnp.int32), node.place(node.best_child) << 2 | bound
        table = transpositions.written(search.table, row, [*checks, *words], only_if=node.children > 0)

        parent = entry_at(search.stack, ply, node)
        value, asked = select(
            self._moves_again(parent.state, node.state),
            (node.best, node.beta),
            (-node.best, -node.first_alpha),
        )
        if self.value is None:
            return search._replace(node=parent.given(value, value), ply=ply, table=table)
        again = (asked <= value) & (value < parent.beta)
        search = search._replace(
            node=parent._replace(unsearched=parent.unsearched + jnp.int32(again)),
            ply=ply,
            priorities=put(search.priorities, jnp.where(again, jnp.inf, -jnp.inf), ply, parent.child),
            table=table,
        )
        return self._record(search, jnp.where(again, -jnp.inf, value))

    def _record(self, search: _Search, value: jax.Array) -> _Search:
        """Takes the value of the current child, or −∞ if it has none yet."""
        node, at_root = search.node, search.ply == 0
        # The root's alpha stays just below its best, so that ties come out exact.
        root_alpha = jnp.where(self.task.every_action, -jnp.inf, value - 2 * _hair(value))
        node = node.given(value, jnp.where(at_root, root_alpha, value))
        place = jnp.where(at_root, node.place(node.child), len(search.results) - 1)
        return search._replace(node=node, results=put(search.results, value, place))

    def _child_state(self, node: _Node, child: jax.Array) -> Any:
        return self.game._step_or_stay(node.state, self.game.nth_action(node.state, node.place(child)))

    def _moves_again(self, state: Any, child: Any) -> Any:
        return not self.game._seats_alternate and state.current_player == child.current_player

    def _address(self, table: jax.Array, state: Any, ply: jax.Array) -> tuple[jax.Array, ...]:
        row, first, second = transpositions.hashed(table, state, self.game_id)
        return row, first, second if self.value is None else second + (self.depth << 16) + ply


def _new_node(
    game: Any, state: Any, alpha: jax.Array, beta: jax.Array, hint: jax.Array, is_solving: bool = False
) -> _Node:
    children, zero = game.count_actions(state).astype(jnp.int32), jnp.int32(0)
    hint = jnp.minimum(hint, children - 1)  # It may be that of another position with the same check.
    node = _Node(state, alpha, beta, alpha, jnp.float32(-jnp.inf), zero, hint, children, zero, zero, zero)
    if not is_solving:
        return node
    # A solver's scores are whole numbers, and it evaluates no child before it searches.
    final, most = (
        jnp.float32(game.final_value(state, state.current_player)),
        game.max_final_value,
    )
    best = jnp.where(
        state.terminated, jnp.clip(jnp.sign(final) * jnp.ceil(abs(final)), -most, most), node.best
    )
    children = jnp.where(state.terminated, 0, children)
    return node._replace(best=best, children=children, evaluated=children, unsearched=children)


def _hair(value: jax.Array) -> jax.Array:
    """The width of a null window, for values that are floats."""
    return 1e-6 * (jnp.abs(value) + 1)


def _most_promising(priorities: jax.Array, ply: jax.Array, count: jax.Array) -> tuple[jax.Array, jax.Array]:
    def compare(child: jax.Array, best: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        priority = lax.dynamic_slice(priorities, (ply, child), (1, 1), allow_negative_indices=False)[0, 0]
        return select(priority > best[1], (child, priority), best)

    return control_flow.fori_loop(jnp.int32(0), count, compare, (jnp.int32(0), jnp.float32(-jnp.inf)))
