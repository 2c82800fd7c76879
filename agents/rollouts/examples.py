"""Positions with their right moves and results, for supervised learning."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal import control_flow
from jaxgames.core import Game, Policy
from jaxgames.episodes import new_memories, random_opening, take_turn
from jaxgames.errors import InputError, about_file
from jaxgames.evaluation.position_sets import SUFFIX, Positions
from jaxgames.records import Games, read_games

SPLIT_SEED = 2026


class Examples(NamedTuple):
    """Along one axis. A game's examples are together."""

    states: Any
    is_right: jax.Array
    """bool[examples, num_actions]"""
    returns: jax.Array
    """The mover's, or NaN."""
    games: Any


def examples_of(game: Game, data: Games | Positions) -> Examples:
    """With the games in a fixed random order, so that every run holds out the same ones."""
    if isinstance(data, Games):
        states, actions, _, live = jax.device_get(data.trajectories)
        games, states = live.nonzero()[0], jax.tree.map(lambda leaf: leaf[live], states)
        is_right = actions[live][:, None] == np.arange(game.num_actions)
        found = Examples(states, is_right, data.outcomes[games, states.current_player], games)
    elif data.scores is None:
        raise InputError("these positions have no scores to learn from; make them with scores=True")
    else:
        best = np.max(data.scores, axis=1)
        found = Examples(data.states, data.scores == best[:, None], np.sign(best), data.games)
    numbers, games = np.unique(found.games, return_inverse=True)
    games = np.random.default_rng(SPLIT_SEED).permutation(len(numbers)).astype(np.int32)[games]
    masks = jax.jit(jax.vmap(game.legal_action_mask))(found.states)
    rows = np.flatnonzero(np.sum(masks, axis=1) > 1)
    if len(set(games[rows])) < 2:
        raise InputError("data needs at least two games with a choice in them, so that one can be held out")
    rows = rows[np.argsort(games[rows], kind="stable")]
    return jax.device_put(jax.tree.map(lambda x: np.asarray(x)[rows], found._replace(games=games)))


def read_examples(game: Game, path: Path) -> Examples:
    with about_file(path):
        status = path.stat()
    return _read(game, path, (status.st_ino, status.st_mtime_ns))


@functools.lru_cache(1)  # The settings of a sweep then share one copy, and one program.
def _read(game: Game, path: Path, version: Any) -> Examples:
    read: Any = Positions.load if path.suffix.lower() == SUFFIX else read_games
    return examples_of(game, read(game, path))


def taught(
    game: Game, teacher: Policy, random_plies: int, key: jax.Array, games: int
) -> tuple[Examples, jax.Array, jax.Array]:
    """Every step of the teacher's games, padding too; which of them offer a choice; and the steps played."""

    def step(carry: tuple[Any, Any], key: jax.Array) -> tuple[Any, Any]:
        state, memories = carry
        action, reached, memories = take_turn(game, [teacher], memories, state, key, jnp.int32(0))
        return (reached, memories), (state, action, reached.rewards, game.legal_action_mask(state).sum() > 1)

    def play(number: jax.Array) -> tuple[Examples, jax.Array]:
        opening_key, play_key = jax.random.split(jax.random.fold_in(key, number))
        first = random_opening(game, random_plies, opening_key), new_memories(game, [teacher])
        keys = jax.random.split(play_key, game.max_steps)
        states, actions, rewards, has_choice = control_flow.scan(step, first, keys)[1]
        is_right = jax.nn.one_hot(actions, game.num_actions, dtype=bool)
        returns = rewards.sum(axis=0)[states.current_player]
        return Examples(states, is_right, returns, jnp.full(game.max_steps, number)), has_choice

    played = jax.vmap(play)(jnp.arange(games, dtype=jnp.int32))
    examples, has_choice = jax.tree.map(lambda x: lax.collapse(x, 0, 2), played)
    live = ~examples.states.terminated
    return examples, has_choice & live, live.sum(dtype=jnp.int32)


def mean_over_games(hits: jax.Array, is_counted: jax.Array, games: jax.Array) -> tuple[jax.Array, ...]:
    """With Wilson's interval, at the size of an independent sample that would vary as much."""
    total = is_counted.sum(dtype=jnp.float32)
    mean = jnp.where(is_counted, hits, 0).sum() / total
    so_far = jnp.cumsum(jnp.where(is_counted, hits - mean, 0))
    firsts, is_last = jnp.searchsorted(games, games), jnp.append(games[1:] != games[:-1], True)
    residuals = jnp.where(is_last, so_far - jnp.append(0, so_far)[firsts], 0)
    count = is_last.sum(dtype=jnp.float32)
    variance = (residuals**2).sum() / total**2 * count / (count - 1)
    size = jnp.clip(jnp.nan_to_num(mean * (1 - mean) / variance, nan=count), count, total)
    pull = 1.96**2 / size
    margin = jnp.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    return mean, (mean + pull / 2 - margin) / (1 + pull), (mean + pull / 2 + margin) / (1 + pull)
