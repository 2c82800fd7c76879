"""Each game is played once, and each of its functions is compiled once, for every test to read in NumPy."""

import functools
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxgames

ROOT = Path(__file__).parents[1]
RELEASE = ROOT / "tests" / "release"
SAVED_RUNS = RELEASE / "saved_runs"
_GAMES, _CHUNK = 256, 512


def broad(*values, **options):
    """A case of a quick test that only the broad tier runs."""
    return pytest.param(*values, marks=pytest.mark.broad, **options)


def slow(*values):
    """A case at full size."""
    return pytest.param(*values, marks=pytest.mark.slow)


def keys(count, seed=0):
    return jax.random.split(jax.random.key(seed), count)


def random_games(game, count=_GAMES):
    """Trajectories of random play, along a first axis."""
    return take(_random_games(game, max(count, _GAMES)), np.s_[:count])


@functools.cache
def _random_games(game, count):
    policies = [game.random_action] * game.num_players
    return over(lambda key: jaxgames.rollout(game, policies, key), keys(count))


def take(tree, index):
    return jax.tree.map(lambda leaf: np.asarray(leaf)[index], tree)


def live_states(game, count=_GAMES):
    """At most 16,000, spread over the games."""
    games = random_games(game, count)
    states = take(games.states, games.live)
    return take(states, np.s_[:: -(-size(states) // 16_000)])


@functools.cache
def final_states(game, count=_GAMES):
    games = take(random_games(game, count), np.s_[:, -1])
    return over(game.step, games.states, games.actions, keys(count))


def over(function, *batches):
    """`function` over the first axis, as numpy. A game's method is compiled once, for any size."""
    if not isinstance(getattr(function, "__self__", None), jaxgames.Game):
        return jax.device_get(jax.jit(jax.vmap(function))(*batches))
    is_key = tuple(jax.dtypes.issubdtype(getattr(x, "dtype", int), jax.dtypes.prng_key) for x in batches)
    given = [jax.random.key_data(x) if key else x for x, key in zip(batches, is_key, strict=True)]
    compiled, count = _compiled(function.__self__, function.__func__, is_key), size(given)
    chunks = np.resize(np.arange(count), (-(-count // _CHUNK), _CHUNK))
    found = [compiled(*take(given, rows)) for rows in chunks]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *found)


@functools.cache
def _compiled(game, method, is_key):
    def one(*given):
        return method(
            game, *(jax.random.wrap_key_data(x) if key else x for x, key in zip(given, is_key, strict=True))
        )

    return jax.jit(jax.vmap(one))


def views(game, states):
    """[states, seats, ...]: what each seat sees."""
    seats = (np.full(size(states), seat, np.int32) for seat in range(game.num_players))
    return np.stack([over(game.observe, states, seat) for seat in seats], axis=1)


def by_ply(function, states):
    """`function` of a batch, over states whose leading axes are [games, plies]."""
    shape = np.shape(states.terminated)
    found = function(jax.tree.map(lambda x: np.reshape(x, (-1, *x.shape[2:])), states))
    return jax.tree.map(lambda x: x.reshape(*shape, *x.shape[1:]), found)


def size(tree):
    return len(jax.tree.leaves(tree)[0])
