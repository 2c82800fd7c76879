"""A game's list of deals, and its checks."""

from typing import Any

import jax
import numpy as np

from jaxgames._internal.batching import in_chunks, take
from jaxgames._internal.tracing import uses_key
from jaxgames.core import Game
from jaxgames.errors import InputError
from jaxgames.trees.digests import digest, joined

_DRAWS, _FEWEST_EXPECTED, _FALSE_ALARMS = 2**17, 50, 1e-6


def listed_starts(game: Game) -> tuple[Any, np.ndarray]:
    """`all_starts` in NumPy, checked, and without the deals that cannot happen."""
    states, probabilities = jax.device_get(game.all_starts())
    like, probabilities = jax.eval_shape(game.init, jax.random.key(0)), np.float64(probabilities)
    shapes = jax.tree.map(lambda x: (*probabilities.shape, *x.shape), like)
    if probabilities.ndim != 1 or jax.tree.map(np.shape, states) != shapes:
        raise InputError(
            f"all_starts of {game.name} must give states like those of init, along a first axis, and a "
            "probability for each"
        )
    if not ((probabilities >= 0).all() and abs(probabilities.sum() - 1) < 1e-4):
        raise InputError(f"all_starts of {game.name} must give probabilities from 0 up that sum to 1")
    if uses_key(lambda key, state, action: game.step(state, action, key), like, np.int32(0)):
        raise InputError(f"{game.name} has all_starts, so its step must not use its key; deal in init")
    states = jax.tree.map(lambda leaf, x: np.asarray(leaf, x.dtype), states, like)
    return take(states, probabilities > 0), probabilities[probabilities > 0] / probabilities.sum()


def compare_with_init(game: Game, starts: Any, probabilities: np.ndarray) -> None:
    """A chi-squared test. Rare deals are pooled with their neighbours in the list, so any number will do."""
    from scipy.special import chdtrc  # Slow to import, and our own games are not tested at each use.

    listed, firsts, places = np.unique(joined(in_chunks(digest)(starts)), True, True)
    keys = jax.random.split(jax.random.key(0), _DRAWS)
    drawn = joined(np.asarray(jax.jit(jax.vmap(lambda key: digest(game.init(key))))(keys)))
    if not np.isin(drawn, listed).all():
        raise InputError(f"all_starts of {game.name} must list every state that init gives")
    order = np.argsort(firsts)
    expected = _DRAWS * np.bincount(places, probabilities)[order]
    counts = np.bincount(np.searchsorted(listed, drawn), minlength=len(listed))[order]
    pools = np.unique((expected.cumsum() - expected) // _FEWEST_EXPECTED, return_inverse=True)[1]
    is_last_small = expected[pools == pools[-1]].sum() < _FEWEST_EXPECTED
    seen, expected = (
        np.bincount(np.minimum(pools, pools[-1] - is_last_small), x) for x in (counts, expected)
    )
    if chdtrc(max(len(seen) - 1, 1), ((seen - expected) ** 2 / expected).sum()) < _FALSE_ALARMS:
        raise InputError(f"init of {game.name} must give each of all_starts as often as its probability says")
