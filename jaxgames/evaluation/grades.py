"""How a player's moves compare with perfect play."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames._internal.batching import concatenated, take
from jaxgames.core import Game, Policy
from jaxgames.core.solvers import StrategySolver
from jaxgames.errors import InputError, check_count, unknown
from jaxgames.evaluation.competent_positions import competent_positions
from jaxgames.evaluation.matches import match
from jaxgames.evaluation.position_sets import SUFFIX, Positions
from jaxgames.evaluation.random_positions import random_positions
from jaxgames.evaluation.scorer import AT_ONCE, Bounds, Scorer
from jaxgames.evaluation.solving import MAX_BUDGET, position_solver, solve_function, uses_book
from jaxgames.evaluation.stage_grades import StageGrade, by_stage
from jaxgames.memory import refuse_memory
from jaxgames.policies import as_pytree, game_for, trained_seat
from jaxgames.records.position_files import read_positions
from jaxgames.trees.grades import grade_in_tree, is_graded_by_tree

BUDGET, POSITIONS, MAX_MADE = 10_000_000, 1000, 20_000
SOURCES = "competent", "random"
Show = Callable[[int], None]


def grade(
    game: Game | str,
    policy: Policy,
    key: jax.Array,
    positions: Any = None,
    budget: int = BUDGET,
    source: str | None = None,
    book: bool | None = None,
) -> list[Any]:
    """Measures how far a policy is from perfect play, as `jaxgames grade` does. Call it outside `jit`.

    Args:
        game: a game with an exact solver or with `all_starts`, or its name, which stands for the policy's
            own variant of it.
        policy: any policy. One that trained in one seat is graded in that seat, except on your own positions.
        key: a PRNG key. `jax.random.key(seed)` gives the figures of the command's `--seed`.
        positions: how many positions to grade. By default they are all that the game ships, or 1,000 that are
            made. Or `Positions`, a batch of states, a file of positions, or a list of files. Blackjack is
            graded as a whole, and takes none.
        budget: the most positions to search in one solve. The shipped positions need none.
        source: what gives the positions. "competent", the default, takes those of competent play in which the
            choice matters. "random" is random play, where most choices are obvious.
        book: whether the solver uses the game's opening book. By default it does if that is installed.

    Returns:
        A list of dataclasses, which `pandas.DataFrame` takes as its rows: a `StageGrade` for each stage of
        the game and a last one for them all. For Blackjack it holds one `blackjack.Grade`, and for a game
        with `all_starts` one `TreeGrade`.

    Raises:
        InputError: if the game has no exact solver, or a file or a count is wrong.
    """
    game = game_for(game, policy)
    if isinstance(game.solver, StrategySolver):
        if positions is not None or source not in (None, "random") or book:
            raise InputError(f"{game.name} is graded as a whole, and takes no positions, source or book")
        return [grade_strategy(game, policy, key)]
    if is_graded_by_tree(game):
        if positions is not None or source or book:
            raise InputError(f"{game.name} is graded as a whole, and takes no positions, source or book")
        return [grade_in_tree(game, policy, key)]
    check_count("budget", budget, MAX_BUDGET)
    scorer, (positions_key, key) = Scorer(game, budget, uses_book(game, book)), jax.random.split(key)
    found = positions_to_grade(scorer, positions_key, positions, source, trained_seat(policy))
    return grade_moves(scorer, policy, found, key)


def grade_strategy(game: Any, policy: Policy, key: jax.Array, rounds: int | None = None) -> Any:
    """With `rounds`, the grade also has the results of so many in play."""
    found = game.solver.grade(policy)
    return dataclasses.replace(found, played=match(game, policy, None, key, rounds) if rounds else None)


def positions_to_grade(
    scorer: Scorer,
    key: jax.Array,
    wanted: Any,
    source: str | None,
    seat: int | None = None,
    show: Show = lambda found: None,
    column: str | None = None,
) -> Any:
    """States along one axis, or `Positions`, from any `positions` and `source` that `grade` takes."""
    game = scorer.game
    solve_function(game, scorer.book)
    if source not in (None, *SOURCES):
        raise unknown("source", source, SOURCES)
    is_files = isinstance(wanted, str | os.PathLike | list | tuple) and bool(wanted)
    if source == "competent" and (is_files or isinstance(wanted, Positions) or hasattr(wanted, "terminated")):
        raise InputError("a source makes its own positions, so it takes no file or states")
    if isinstance(wanted, Positions):
        return wanted
    if hasattr(wanted, "terminated"):
        axes = np.ndim(wanted.terminated)
        return jax.tree.map(lambda leaf: np.reshape(leaf, (-1, *np.shape(leaf)[axes:])), wanted)
    if is_files:
        paths = wanted if isinstance(wanted, list | tuple) else [wanted]
        if [Path(path).suffix.lower() for path in paths] == [SUFFIX] and column is None:
            return Positions.load(game, paths[0])
        return concatenated([read_positions(game, path, column) for path in paths])
    check_count("positions", count := POSITIONS if wanted is None else wanted, MAX_MADE)

    def own_rows(states: Any) -> np.ndarray:
        return np.flatnonzero((np.asarray(states.current_player) == seat) | (seat is None))

    if source != "random" and (path := position_solver(game).grading_positions):
        shipped = Positions.load(game, path)
        if wanted is None or count <= len(shipped.scores):
            rows = np.random.default_rng(jax.random.key_data(key).tolist()).permutation(
                own_rows(shipped.states)
            )
            return take(shipped, np.sort(rows[:wanted]))
    made = (
        random_positions(game, key, count)
        if source == "random"
        else competent_positions(scorer, key, count, show)
    )
    return take(made, own_rows(made))


def grade_moves(
    scorer: Scorer, policy: Policy, positions: Any, key: jax.Array, show: Show = lambda done: None
) -> list[StageGrade]:
    """For each stage that has unfinished positions, and last for all of them together."""
    states, scores = (
        (positions.states, positions.scores) if isinstance(positions, Positions) else (positions, None)
    )
    refuse_memory("grade", policy)
    policy, live = as_pytree(policy, scorer.game), np.flatnonzero(~np.asarray(states.terminated))
    solver, bounds = position_solver(scorer.game), np.zeros((4, len(live)))
    for first in range(0, len(live), AT_ONCE):
        count, rows = len(live[first : first + AT_ONCE]), np.resize(live[first : first + AT_ONCE], AT_ONCE)
        batch = take(states, rows)
        actions = np.asarray(_moves(policy, batch, jax.random.fold_in(key, first)))
        if scores is None:
            found = _solved(scorer, batch, actions, np.arange(AT_ONCE) < count)
        else:
            played = np.where(actions[:, None] == np.arange(scores.shape[1]), scores[rows], -solver.max_score)
            found = [scores[rows].max(axis=1)] * 2 + [played.max(axis=1)] * 2
        bounds[:, first : first + count] = np.array(found)[:, :count]
        show(first + count)
    return by_stage(solver, take(states, live), Bounds(*bounds[:2]), Bounds(*bounds[2:]))


def _solved(scorer: Scorer, states: Any, actions: np.ndarray, wanted: np.ndarray) -> list[np.ndarray]:
    """The bounds on each position's score, and then on its action's. Each narrows the other."""
    best, best_actions = scorer.solve(states, wanted)
    is_secure = actions == best_actions
    after = scorer.after(states, actions, wanted & ~(is_secure & (best.least == best.most)))
    least = np.where(is_secure, np.maximum(best.least, after.least), after.least)
    return [np.maximum(best.least, least), best.most, least, np.minimum(after.most, best.most)]


@jax.jit
def _moves(policy: Policy, states: Any, key: jax.Array) -> jax.Array:
    return jax.vmap(policy)(states, jax.random.split(key, AT_ONCE))
