"""Positions from random play, for grades."""

import functools
from typing import Any

import jax
import numpy as np

from jaxgames.core import Game
from jaxgames.episodes import rollout
from jaxgames.evaluation.solving import position_solver


def random_positions(game: Game, key: jax.Array, count: int) -> Any:
    """Unfinished positions of random play, one from a game, spread over the depths that solve quickly."""
    solver, found = position_solver(game), []
    if solver.depth is None:
        return _positions_at_any_ply(game, key, count)
    wanted = np.resize(np.array(solver.quick_depths), count)
    while len(wanted):
        key, games_key = jax.random.split(key)
        states = jax.device_get(_random_games(game, games_key))
        depths = np.where(states.terminated, -1, np.asarray(solver.depth(states)))
        left = []
        for number in wanted:
            games, plies = np.nonzero(depths == number)
            if len(games):
                found.append(jax.tree.map(lambda x, place=(games[0], plies[0]): x[place], states))
                depths[games[0]] = -1
            else:
                left.append(number)
        wanted = np.array(left)
    return jax.tree.map(lambda *leaves: np.stack(leaves), *found)


def _positions_at_any_ply(game: Game, key: jax.Array, count: int) -> Any:
    found = []
    for games_key in jax.random.split(key, -(-count // 2048)):
        states = jax.device_get(_random_games(game, games_key))
        lengths = np.sum(~states.terminated, axis=1)
        plies = (np.arange(len(lengths)) * 0.618034 % 1 * lengths).astype(int)  # An even spread.
        found.append(jax.tree.map(lambda leaf, plies=plies: leaf[np.arange(len(plies)), plies], states))
    return jax.tree.map(lambda *leaves: np.concatenate(leaves)[:count], *found)


@functools.partial(jax.jit, static_argnums=0)
def _random_games(game: Game, key: jax.Array) -> Any:
    return jax.vmap(lambda key: rollout(game, [game.random_action] * 2, key).states)(
        jax.random.split(key, 2048)
    )
