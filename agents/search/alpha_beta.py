"""Alpha-beta search to any depth, over any value function."""

from numbers import Real
from typing import Any

import chex
import jax
import jax.numpy as jnp
from flax import struct

from jaxgames._internal import bits
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.core.game_checks import require_searchable
from jaxgames.agents.rollouts.masking import best_actions
from jaxgames.agents.search.lockstep import either_form, look_ahead
from jaxgames.core import Game, require_one_game
from jaxgames.core.alpha_beta import Found, Task, Value, searcher
from jaxgames.errors import InputError, check_count
from jaxgames.evaluation.solving import MAX_BUDGET
from jaxgames.policies import hold_as_pytree


class AlphaBetaPolicy(PyTreeNode):
    """Alpha-beta search over a value function, with iterative deepening and a transposition table.

    Attributes:
        game: A game of two seats, with nothing hidden and no chance.
        value: `value(state, seat) -> float[]`, the value of an unfinished position for a seat. A finished
            one has its `game.final_value`.
        depth: The plies to search. A pass counts as one. It is a leaf, so a change needs no new compile.
            With None, only the budget limits it.
        budget: The most positions to search for a move, or None. The search goes as deep as that allows, and
            no deeper than `depth`. It always finishes one ply, and prefers quick wins and slow losses. It is
            a leaf too.
        lockstep: Whether a batch searches together on its device, with no table and no ordering of moves.
            Otherwise its games search in turn on the host's CPU, which is far better for a deep search. By
            default it is true on a GPU if there is no budget. The values and the moves are the same.
    """

    game: Game = struct.field(pytree_node=False)
    value: Value
    depth: chex.Numeric | None = 4
    budget: chex.Numeric | None = None
    lockstep: bool | None = struct.field(pytree_node=False, default=None)

    searches_in_turn = True

    def __post_init__(self) -> None:
        hold_as_pytree(self, "value")

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        """Chooses the action of the highest min-max value.

        Args:
            state: The state of one game. `jax.vmap` batches it.
            key: A random key, for ties.

        Returns:
            int32[], the action.
        """
        values = self._values(state, every_action=False)[0]
        return bits.sample_mask(best_actions(values, self.game.legal_action_mask(state)), key)

    def action_values(self, state: Any) -> jax.Array:
        """Computes each action's min-max value at the depth reached. It prunes less than a move does.

        Args:
            state: The state of one game.

        Returns:
            float32[num_actions], for the mover. It is −∞ for an illegal action, and in a finished game.
        """
        return self._values(state, every_action=True)[0]

    def _check(self, state: Any) -> None:
        require_searchable(self.game, "alpha-beta")
        require_one_game(state)
        if self.depth is None and self.budget is None:
            raise InputError("alpha-beta needs a depth or a budget")
        if isinstance(self.depth, Real):
            check_count("depth", self.depth, self.game.max_steps)
        if isinstance(self.budget, Real):
            check_count("budget", self.budget, MAX_BUDGET)
        if self.lockstep and self.budget is not None:
            raise InputError("a search in lockstep has a fixed depth, and takes no budget")

    def _search(self, state: Any, every_action: bool) -> Found:
        # A search of fixed depth is mostly shallow, and would take longer to clear a large table.
        budget, table_bits = (MAX_BUDGET, 16) if self.budget is None else (self.budget, 20)
        depth = self.game.max_steps if self.depth is None else self.depth
        task = Task(state, jnp.int32(depth), jnp.int32(budget), jnp.bool_(every_action))
        return searcher(self.game, table_bits)(self.value, task)

    def _values(self, state: Any, every_action: bool) -> tuple[jax.Array, jax.Array]:
        """With the steps that it searched."""
        self._check(state)

        def in_turn() -> tuple[jax.Array, jax.Array]:
            found = self._search(state, every_action)
            return _by_action(self.game, state, found.values), found.nodes

        def together() -> tuple[jax.Array, jax.Array]:
            value = jax.tree_util.Partial(_finite, self.value)
            values, steps = look_ahead(self.game, value, state, self.depth)
            return values.noiseless, steps

        return either_form(self.lockstep if self.budget is None else False, in_turn, together)


def _finite(value: Value, state: Any, seat: jax.Array) -> jax.Array:
    return jnp.nan_to_num(jnp.float32(value(state, seat)))


def _by_action(game: Game, state: Any, values: jax.Array) -> jax.Array:
    """float32[num_actions], from values in the order of `nth_action`."""
    places = jnp.arange(len(values), dtype=jnp.int32)
    actions = jax.vmap(game.nth_action, (None, 0))(state, places)
    counted = (places < game.count_actions(state)) & ~state.terminated
    blank = jnp.full(game.num_actions, -jnp.inf, jnp.float32)
    return blank.at[actions].max(jnp.where(counted, values, -jnp.inf), mode="drop")
