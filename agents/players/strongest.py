"""The player `best` of the board games: a search, with the exact solver wherever it reaches."""

from typing import Any

import chex
import jax
import jax.numpy as jnp
from flax import struct

from jaxgames._internal.batching import select
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.players.opening_book import OpeningBook
from jaxgames.agents.search.alpha_beta import AlphaBetaPolicy
from jaxgames.core import Game
from jaxgames.evaluation.solving import MAX_BUDGET, position_solver, solve


class ZeroValue(PyTreeNode):
    """With this value function, a search sees only the ends of games."""

    def __call__(self, state: Any, seat: jax.Array) -> jax.Array:
        return jnp.float32(0)


class SolvingPolicy(PyTreeNode):
    """Plays the solver's move where it has proved a win or the exact score, and otherwise the search's.

    Attributes:
        game: a game with a solver of positions.
        search: the player for positions that the solver cannot settle.
        solve_from: the discs on the board from which the solver is tried.
        budget: the most positions that the solver searches for a move.
        book: moves that come before both, or None.
    """

    game: Game = struct.field(pytree_node=False)
    search: AlphaBetaPolicy
    solve_from: chex.Numeric
    budget: chex.Numeric
    book: OpeningBook | None = None

    searches_in_turn = True

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        depth = position_solver(self.game).depth
        in_book, book_action = (False, 0) if self.book is None else self.book.look_up(state)
        solves = ((depth(state) if depth else 0) >= self.solve_from) & ~jnp.bool_(in_book)
        solution = solve(self.game, state, jnp.where(solves, self.budget, 0))
        is_settled = (in_book | solution.known | (solution.least > 0)) & ~state.terminated
        finished = self.game.step(state, jnp.int32(-1), key)  # It takes no search.
        searched = self.search(select(is_settled, finished, state), key)
        return jnp.where(is_settled, jnp.where(in_book, book_action, solution.action), searched)

    def with_effort(self, factor: float) -> "SolvingPolicy":
        """The same player with its budgets, and so its time, multiplied by this factor."""

        def scaled(budget: Any) -> int | None:
            return None if budget is None else min(max(round(int(budget) * factor), 1), MAX_BUDGET)

        return self.replace(
            budget=scaled(self.budget), search=self.search.replace(budget=scaled(self.search.budget))
        )
