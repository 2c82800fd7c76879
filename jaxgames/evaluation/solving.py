"""Exact scores of positions, for `jit` and `vmap`."""

import functools
from typing import Any

import jax
import jax.numpy as jnp

from jaxgames.core import Game, Integer, require_one_game
from jaxgames.core.solvers import MAX_BUDGET, PositionSolver, Solution
from jaxgames.errors import InputError, MissingExtraError, check_count
from jaxgames.registry import default_games

BUDGET = 50_000_000


def position_solver(game: Game) -> PositionSolver:
    if not isinstance(game.solver, PositionSolver):
        solved = ", ".join(
            other.name for other in default_games() if isinstance(other.solver, PositionSolver)
        )
        raise InputError(f"{game.name} has no solver of positions; valid choices: {solved}")
    return game.solver


def uses_book(game: Game, asked: bool | None = None) -> bool:
    """With None: whether the game has an opening book, and it is installed."""
    if asked is not None:
        return asked
    with_book = position_solver(game).with_book
    try:
        return bool(with_book and with_book())
    except MissingExtraError:
        return False


def solve_function(game: Game, book: bool) -> Any:
    """The solver's `solve` as a pytree. As an argument of `jit`, it keeps the book out of the program."""
    solver = position_solver(game)
    if not book:
        return jax.tree_util.Partial(solver.solve)
    if solver.with_book is None:
        raise InputError(f"{game} has no opening book")
    return solver.with_book()


def solve(game: Game, state: Any, budget: Integer = BUDGET, book: bool = False) -> Solution:
    """Finds the score of a position for the side to move, with perfect play by both sides.

    In Connect-4 a win scores 22 minus the winner's discs, as in Pascal Pons's solver. In Othello the score is
    the final lead in discs, with any empty squares going to the winner. In any other game of two seats with
    perfect information it is `game.final_value`, rounded away from 0. It works under `jit` and `vmap`, and
    the search always runs on the CPU.

    Args:
        game: a game with a solver of positions.
        state: one game's state.
        budget: an integer scalar, the most positions to search, up to two billion.
        book: whether to use the game's opening book, with which Connect-4 is solved from any position. It
            needs the extra `book`.

    Returns:
        Bounds on the score, which are equal unless the budget ran out, and an action that secures the lower.

    Raises:
        InputError: if the game has no such solver or book, or the budget is out of range.
    """
    require_one_game(state)
    return solve_function(game, book)(state, _checked(budget))


def solve_actions(game: Game, state: Any, budget: Integer = BUDGET, book: bool = False) -> jax.Array:
    """Finds the exact score of every action in a position, on the scale of `solve`.

    Args:
        game: a game with a solver of positions.
        state: one game's state.
        budget: an integer scalar, the most positions to search for each action.
        book: whether to use the game's opening book, as for `solve`.

    Returns:
        float32[num_actions]: the mover's score after each action. It is NaN where the budget ran out, and −∞
        for an illegal action and in a finished game.

    Raises:
        InputError: if the game has no such solver or book, or the budget is out of range.
    """
    require_one_game(state)
    score = functools.partial(score_after, game, solve_function(game, book), state, _checked(budget))
    return jax.vmap(score)(jnp.arange(game.num_actions))


def score_after(game: Game, solve: Any, state: Any, budget: jax.Array, action: jax.Array) -> jax.Array:
    """One entry of `solve_actions`. The child's mover may be the position's too."""
    child = game.step(state, action, jax.random.key(0))
    score = solve(child, budget).score
    score = jnp.where(child.current_player == state.current_player, score, 0 - score)
    return jnp.where(child.forfeited | state.terminated, -jnp.inf, score)


def _checked(budget: Integer) -> jax.Array:
    if isinstance(budget, int | float):
        check_count("budget", budget, MAX_BUDGET)
    return jnp.asarray(budget, jnp.int32)
