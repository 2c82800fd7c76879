"""Min-max that stays on the device. The games of a batch go down and up their trees together, ply by ply.

Each ply holds a fixed number of nodes, from any of the trees, so no time goes on illegal moves. When a ply is
crowded, each of its nodes sends down one child at a time, and so is cut off as in plain alpha-beta. When
there is room, a node sends down several at once. There is no table.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import chex
import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere, computed_once, merging_vmaps
from jaxgames.agents.search.packing import chunk_size, in_chunks, owners_of, rows_at
from jaxgames.core import Game, require_one_game
from jaxgames.core.alpha_beta import Value, leaf_value

MOST_EMPTY_CELLS = 10
"""An endgame with more is left to the host's solver."""
Result = TypeVar("Result")


class ActionValues(NamedTuple):
    """Each is float32[num_actions], and −∞ for an illegal action or a finished game."""

    noiseless: jax.Array
    noisy: Any
    """None for a search without noise."""


def either_form(
    lockstep: bool | None, in_turn: Callable[[], Result], together: Callable[[], Result]
) -> Result:
    """With None, a CPU searches the games in turn, and any other device searches them together."""
    if lockstep is None:
        return lax.platform_dependent(cpu=in_turn, default=together)
    return together() if lockstep else in_turn()


def look_ahead(
    game: Game,
    value: Value | None,
    state: Any,
    depth: Any,
    noise: tuple[chex.Numeric, jax.Array] | None = None,
    every_action: bool = True,
    final_value: Value | None = None,
    counts: bool = True,
) -> tuple[ActionValues, Any]:
    """The mover's min-max value of each action, and the steps of the game that the search took.

    Args:
        game: A game of two seats, with nothing hidden and no chance.
        value: A pytree. It may be None if every line ends within the depth.
        state: One game's state. A finished one takes no search.
        depth: The plies to search. It may be traced.
        noise: σ and a key, for a depth of 1 or 2. Each leaf then also gets a value with its own N(0, σ²).
        every_action: Otherwise, with noise, only the best values are exact, and the rest may be bounds.
        final_value: The value of a finished game, in place of the game's own.
        counts: Otherwise the steps are None.
    """
    require_one_game(state)
    zero, endless = jnp.int32(0), jnp.float32(jnp.inf)
    children = jnp.where(state.terminated, 0, game.count_actions(state)).astype(jnp.int32)
    seeded = noise and (jnp.float32(noise[0]), bits.random_word(noise[1]))
    line = _Line(state.current_player, seeded, zero, jnp.int32(depth), jnp.bool_(True), jnp.bool_(False))
    root = _Nodes(state, line, ActionValues(-endless, None), -endless, endless, zero, children, zero)
    plies = depth if isinstance(depth, int) else None

    def search(value: Value | None, roots: _Nodes) -> tuple[ActionValues, Any]:
        return _Search(game, value, final_value or game.final_value, plies, every_action, counts).of(roots)

    found = merging_vmaps(search)(value, jax.tree.map(lambda x: jnp.asarray(x)[None], root))
    return jax.tree.map(lambda x: x[0], found)


def endgame_move(
    game: Any, solve: Callable[[Any], Any], state: Any, empty_cells: int, lockstep: bool | None = None
) -> tuple[jax.Array, ...]:
    """One best action in a board game with at most this many empty cells, its score, and the steps searched.

    `solve` gives those three, or the first two for a caller that wants no count.
    """

    def in_turn() -> tuple[jax.Array, ...]:
        action, score, *steps = solve(state)
        return jnp.int32(action), jnp.float32(score), jnp.int32(sum(steps))

    def together() -> tuple[jax.Array, ...]:
        plies = 2 * max(empty_cells, 1)  # A disc follows one pass at most.
        (scores, _), steps = look_ahead(game, None, state, plies, final_value=game.solver.final_score)
        return jnp.int32(scores.argmax()), scores.max(), steps

    return either_form(lockstep if empty_cells <= MOST_EMPTY_CELLS else False, in_turn, together)


class _Line(NamedTuple):
    """How a node was reached from its root."""

    seat: jax.Array
    """The root's mover."""
    noise: Any
    first_action: jax.Array
    plies_left: jax.Array
    is_own_turn: jax.Array
    has_turned: jax.Array
    """Whether its mover is not its parent's."""


class _Nodes(NamedTuple):
    """Values are the mover's."""

    state: Any
    line: _Line
    best: ActionValues
    alpha: jax.Array
    beta: jax.Array
    tried: jax.Array
    children: jax.Array
    parent: jax.Array
    """Its index in the ply above. That of an unused slot is past the end."""
    steps: Any = None
    """Those searched below it, where a deep search counts them."""

    @property
    def untried(self) -> jax.Array:
        return jnp.where(self.best.noiseless < self.beta, self.children - self.tried, 0)

    @property
    def for_parent(self) -> ActionValues:
        return jax.tree.map(lambda x: jnp.where(self.line.has_turned, -x, x), self.best)

    def given(self, below: "_Nodes") -> "_Nodes":
        """With the values of these children."""
        raised = jax.tree.map(
            lambda x, new: x.at[below.parent].max(new, mode="drop"), self.best, below.for_parent
        )
        if self.steps is None:
            return self._replace(best=raised)
        return self._replace(best=raised, steps=self.steps.at[below.parent].add(1 + below.steps, mode="drop"))


class _Search(NamedTuple):
    game: Game
    value: Value | None
    final_value: Value
    plies: int | None
    every_action: bool
    counts: bool

    def of(self, roots: _Nodes) -> tuple[ActionValues, Any]:
        """Each of the roots' moves keeps a whole window, so that its value is exact."""
        count, is_shallow = len(roots.tried), self.plies in (1, 2)

        def value_moves(found: Any, parents: jax.Array, places: jax.Array) -> tuple[ActionValues, Any]:
            (values, steps), moves = found, self._children(roots, parents, places, is_first=True)
            if self.plies != 1:
                moves = self._last_ply(moves, places) if is_shallow else self._all_plies(moves)
            cells = parents, moves.line.first_action
            if self.counts:
                steps = steps.at[parents].add(moves.tried if is_shallow else moves.steps, mode="drop")
            values = jax.tree.map(lambda x, new: x.at[cells].max(new, mode="drop"), values, moves.for_parent)
            return values, steps

        blank = jnp.full((count, self.game.num_actions), -jnp.inf, jnp.float32)
        width = chunk_size(count if is_shallow else 256 * count)
        start = ActionValues(blank, roots.line.noise and blank), roots.children if self.counts else None
        return in_chunks(roots.children, width, value_moves, start)

    def _last_ply(self, moves: _Nodes, places: jax.Array) -> _Nodes:
        """Leaves need no stack. Without `every_action`, the moves of one root also cut each other off."""
        firsts = jnp.maximum(jnp.arange(len(places), dtype=jnp.int32) - places, 0)

        def try_replies(carry: tuple[_Nodes, jax.Array]) -> tuple[_Nodes, jax.Array]:
            moves, leaves = self._expand(*carry)
            moves = moves.given(leaves)
            return moves, moves.children - moves.tried if self.every_action else _worth_trying(moves, firsts)

        start = moves, moves.children if self.every_action else _all_fitting(moves.children)
        return control_flow.while_loop(lambda carry: anywhere(carry[1] > 0), try_replies, start)[0]

    def _all_plies(self, moves: _Nodes) -> _Nodes:
        Carry = tuple[_Nodes, jax.Array, _Nodes]

        def descend(carry: Carry) -> Carry:
            nodes, ply, stack = carry
            nodes, below = self._expand(nodes, _all_fitting(nodes.untried))
            stack = jax.tree.map(
                lambda rows, x: lax.dynamic_update_index_in_dim(rows, x, ply, 0), stack, nodes
            )
            return below, ply + 1, stack

        def is_open(carry: Carry) -> jax.Array:
            return anywhere(carry[0].untried > 0)

        def down_and_up(carry: Carry) -> Carry:
            nodes, ply, stack = control_flow.while_loop(is_open, descend, carry)
            return jax.tree.map(lambda rows: rows[ply - 1], stack).given(nodes), ply - 1, stack

        stack = jax.tree.map(lambda x: lax.broadcast(x, (self.plies or self.game.max_steps,)), moves)
        start = moves, jnp.int32(0), stack
        return control_flow.while_loop(lambda x: is_open(x) | anywhere(x[1] > 0), down_and_up, start)[0]

    def _expand(self, nodes: _Nodes, wanted: jax.Array) -> tuple[_Nodes, _Nodes]:
        """The nodes with as many of their wanted children as fit counted as tried, and those children."""
        width, ends = len(wanted), jnp.cumsum(wanted)
        below = self._children(nodes, *owners_of(wanted, ends, 0, width))
        return nodes._replace(tried=nodes.tried + jnp.clip(width - (ends - wanted), 0, wanted)), below

    def _children(self, nodes: _Nodes, parents: jax.Array, nths: jax.Array, is_first: bool = False) -> _Nodes:
        game, above, is_real = self.game, rows_at(nodes, parents), parents < len(nodes.tried)
        places = jnp.where(is_real, above.tried + nths, 0)
        actions = jax.vmap(game.nth_action)(above.state, places).astype(jnp.int32)
        states = jax.vmap(game._step_or_stay)(above.state, actions)
        has_turned = game._seats_alternate or states.current_player != above.state.current_player
        line = above.line._replace(
            first_action=actions if is_first else above.line.first_action,
            plies_left=above.line.plies_left - 1,
            is_own_turn=above.line.is_own_turn ^ has_turned,
            has_turned=jnp.full(len(places), has_turned),
        )
        is_inner = is_first and self.plies == 2  # Known while tracing, so the value function is spared.
        is_leaf = states.terminated | (not is_inner and line.plies_left <= 0)
        values = self._leaf_values(None if is_inner else self.value, states, line, 0 if is_first else places)
        best = jax.tree.map(lambda x: jnp.where(is_leaf, x, -jnp.inf), values)
        alpha = jnp.maximum(above.alpha, above.best.noiseless)
        window = jnp.where(has_turned, -above.beta, alpha), jnp.where(has_turned, -alpha, above.beta)
        children = jnp.where(is_leaf | ~is_real, 0, jax.vmap(game.count_actions)(states)).astype(jnp.int32)
        zeros = jnp.zeros_like(children)
        steps = zeros if self.counts and self.plies not in (1, 2) else None
        return _Nodes(states, line, best, *window, zeros, children, parents, steps)

    def _leaf_values(self, value: Value | None, states: Any, line: _Line, replies: Any) -> ActionValues:
        """For each state's mover. A leaf's noise follows from its moves, however the batch is packed."""
        leaf = self.final_value if value is None else functools.partial(leaf_value, self.game, value)
        values = ActionValues(computed_once(jnp.float32(jax.vmap(leaf)(states, line.seat))), None)
        if line.noise:
            draws = bits.nth_word(line.noise[1], line.first_action * self.game.num_actions + replies)
            values = values._replace(noisy=values.noiseless + line.noise[0] * bits.normal(draws))
        return jax.tree.map(lambda x: jnp.where(line.is_own_turn, x, -x), values)


def _worth_trying(moves: _Nodes, firsts: jax.Array) -> jax.Array:
    """A root's most promising move gets all its replies, since that sets the bar for the others."""

    def best_of_root(values: jax.Array, counted: jax.Array) -> jax.Array:
        blank, values = jnp.full_like(values, -jnp.inf), jnp.where(counted, values, -jnp.inf)
        return blank.at[firsts].max(values, mode="promise_in_bounds").at[firsts].get(mode="promise_in_bounds")

    untried = moves.children - moves.tried
    bounds = jax.tree.map(
        lambda x: jnp.where(~moves.line.has_turned & (untried > 0), jnp.inf, x), moves.for_parent
    )
    bar = jax.tree.map(lambda values: best_of_root(values, untried == 0), bounds)
    untried = jnp.where((bounds.noisy < bar.noisy) & (bounds.noiseless <= bar.noiseless), 0, untried)
    leading = jnp.where(bounds.noisy == best_of_root(bounds.noisy, untried > 0), untried, 0)
    return leading + _shared_out(untried - leading, len(untried) - leading.sum(dtype=jnp.int32))


def _all_fitting(counts: jax.Array) -> jax.Array:
    """Equal shares of a ply, rounded down."""
    return jnp.minimum(counts, len(counts) // jnp.maximum((counts > 0).sum(dtype=jnp.int32), 1))


def _shared_out(counts: jax.Array, room: Any) -> jax.Array:
    """Equal shares of the room, rounded up."""
    takers = jnp.maximum((counts > 0).sum(dtype=jnp.int32), 1)
    return jnp.clip(-(-room // takers), 0, counts)
