"""Positions to learn from, which never include those of a grade."""

import functools
import itertools
import logging
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import control_flow
from jaxgames._internal.batching import concatenated, take
from jaxgames._internal.progress import progress_bar
from jaxgames.core import Game, Policy
from jaxgames.core.solvers import MAX_BUDGET, PositionSolver
from jaxgames.episodes import new_memories, take_turn
from jaxgames.errors import InputError, check_count, unknown
from jaxgames.evaluation.competent_positions import competent_games, opening_plies
from jaxgames.evaluation.grades import BUDGET, SOURCES
from jaxgames.evaluation.grading_sets import grading_set
from jaxgames.evaluation.labelling import move_scores
from jaxgames.evaluation.position_sets import Positions
from jaxgames.evaluation.scorer import Scorer
from jaxgames.evaluation.solving import position_solver, uses_book
from jaxgames.policies import as_pytree, game_for

MAX_POSITIONS = 10_000_000
_STEPS_AT_ONCE, _MOST_IN_A_GAME, _FEWEST_GAMES, _GAMES_IN_VAIN = 2**15, 8, 2000, 4000
_log = logging.getLogger(__name__)


def positions(
    game: Game | str,
    count: int,
    key: jax.Array,
    source: str | Policy = "competent",
    scores: bool = False,
    discs: range | None = None,
    budget: int = BUDGET,
) -> Positions:
    """Makes a data set of unfinished positions. Call it outside `jit`.

    In a game without chance no two are the same or mirror images, and none is in the game's grading set.

    Args:
        game: a game or its name.
        count: how many positions, up to 10 million.
        key: a PRNG key.
        source: whose games they come from: "competent", "random", or a policy, which plays every seat. A
            game without chance then opens with random plies, whose positions are left out.
        scores: whether to solve every move, on all cores. It needs a game with a solver of positions.
        discs: in a board game, the numbers of discs to keep, such as `range(22, 43)`. By default they are
            all or, with `scores`, those that solve quickly.
        budget: the most positions to search for one move. A position that needs more is replaced.

    Returns:
        The `Positions`, which `save` writes and `Positions.load` reads.

    Raises:
        InputError: if an argument does not suit the game, or its games give too few such positions.
    """
    game = game_for(game, source)
    check_count("count", count, MAX_POSITIONS)
    check_count("budget", budget, MAX_BUDGET)
    depth = game.solver.depth if isinstance(game.solver, PositionSolver) else None
    if not isinstance(discs, range | None):
        raise InputError(f"discs must be a range, such as range(22, 43), and not {discs!r}")
    if discs is not None and depth is None:
        raise InputError(f"{game.name} has no discs to count")
    scorer = Scorer(game, budget, uses_book(game)) if scores else None
    if scores and depth and discs is None:
        discs = position_solver(game).quick_depths
    each = min(-(-count // _FEWEST_GAMES), _MOST_IN_A_GAME)
    batches = _new_positions(game, _player_of(game, source), key, discs, each)
    parts: list[Positions] = []
    kept, unsolved = 0, 0
    while kept < count:
        found = _first(batches, count - kept, kept)
        if scorer:
            with progress_bar("solving", len(found.games)) as show:
                labels = move_scores(scorer, found.states, show)
            is_solved = ~np.isnan(labels).any(axis=1)
            found = take(Positions(game, found.states, labels, found.games), is_solved)
            if (unsolved := unsolved + int(np.sum(~is_solved))) > max(count, 10):
                raise InputError(
                    f"most positions pass the budget of {budget:,}; raise it, or ask for more discs"
                )
        parts.append(found)
        kept += len(found.games)
    if unsolved:
        _log.warning("%s positions passed the budget, and were replaced by others", f"{unsolved:,}")
    return _joined(parts)


def _player_of(game: Game, source: Any) -> Callable[[jax.Array], Any]:
    """From a key to the states of some games, [games, plies], and which of them may be kept."""
    if not isinstance(source, str):
        plies = opening_plies(game) if game.has_perfect_information else 0
        return functools.partial(_games, game, as_pytree(source, game), plies)
    if source not in SOURCES:
        raise unknown("source", source, [*SOURCES, "or a policy, as jaxgames.agents.load gives"])
    if source == "random":
        return functools.partial(_games, game, as_pytree(game.random_action, game), 0)
    if not isinstance(game.solver, PositionSolver):
        raise InputError(f"{game.name} has no competent play of its own; give a policy, or random, as source")
    return lambda key: (states := competent_games(game, key)[0], ~states.terminated)


@functools.partial(jax.jit, static_argnums=(0, 2))
def _games(game: Game, policy: Policy, opening: int, key: jax.Array) -> tuple[Any, jax.Array]:
    def play(key: jax.Array) -> tuple[Any, jax.Array]:
        def ply(carry: tuple[Any, Any], number: jax.Array) -> tuple[Any, Any]:
            (state, memories), is_own = carry, number >= random_plies
            _, reached, memories = take_turn(
                game, players, memories, state, jax.random.fold_in(play_key, number), jnp.int32(is_own)
            )
            return (reached, memories), (state, is_own & ~state.terminated)

        init_key, length_key, play_key = jax.random.split(key, 3)
        random_plies = jax.random.randint(length_key, (), 0, 2 * opening + 1)
        players = [game.random_action, policy]
        start = game.init(init_key), new_memories(game, players)
        return control_flow.scan(ply, start, jnp.arange(game.max_steps, dtype=jnp.int32))[1]

    return jax.vmap(play)(jax.random.split(key, max(_STEPS_AT_ONCE // game.max_steps, 16)))


def _new_positions(
    game: Game, play: Any, key: jax.Array, discs: range | None, each: int
) -> Iterator[Positions]:
    """Batch after batch, with up to `each` from a game. It ends when the games give nothing new."""
    is_unique, played, in_vain = game.has_perfect_information, 0, 0
    graded = grading_set(game)
    seen = set(_names(game, graded.states)) if graded else set()
    rng = np.random.default_rng(jax.random.key_data(key).tolist())
    for number in itertools.count():
        states, is_wanted = jax.device_get(play(jax.random.fold_in(key, number)))
        if discs is not None:
            is_wanted = is_wanted & np.isin(game.solver.depth(states), discs)  # type: ignore[union-attr, misc]
        plies = np.argsort(rng.random(is_wanted.shape) - is_wanted, axis=1)[:, :each]
        games = np.arange(len(plies)).repeat(plies.shape[1])
        drawn = Positions(game, take(states, (games, plies.ravel())), None, np.int32(played + games))
        rows = np.flatnonzero(is_wanted[games, plies.ravel()]).tolist()
        if is_unique:
            names = _names(game, drawn.states)
            firsts = {names[row]: row for row in reversed(rows) if names[row] not in seen}
            seen.update(firsts)
            rows = sorted(firsts.values())
        played, in_vain = played + len(plies), 0 if rows else in_vain + len(plies)
        if in_vain >= _GAMES_IN_VAIN:
            return
        yield take(drawn, np.array(rows, int))


def _first(batches: Iterator[Positions], count: int, earlier: int) -> Positions:
    found, size = [], 0
    with progress_bar("playing", count, visible=count >= 10_000) as show:
        for batch in batches:
            found.append(batch)
            show(size := size + len(batch.games))
            if size >= count:
                return take(_joined(found), slice(count))
    raise InputError(
        f"these games give only about {earlier + size:,} different positions outside the grading set"
    )


def _joined(parts: list[Positions]) -> Positions:
    return concatenated(parts)


def _names(game: Game, states: Any) -> list[bytes]:
    """The same for a position and its mirror images, and however it was reached."""
    return [min(map(bytes, images)) for images in np.asarray(_views(game, states))]


@functools.partial(jax.jit, static_argnums=0)
@functools.partial(jax.vmap, in_axes=(None, 0))
def _views(game: Game, state: Any) -> jax.Array:
    has_key = not jnp.issubdtype(game.observe(state).dtype, jnp.floating)
    return jax.vmap(game.position_key if has_key else game.observe)(game.symmetries(state)[0])
