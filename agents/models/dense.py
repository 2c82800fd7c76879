"""The default network of the actor-critic learners."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn

from jaxgames.agents.models.modules import DEFAULT, register_network
from jaxgames.core import Game

_MOST_LEVELS = 512


def squashed(seen: jax.Array) -> jax.Array:
    """A float32 vector, which keeps 0 and ±1, and stays within ±4."""
    floats = jnp.float32(seen).ravel()
    return floats if seen.dtype == bool else floats * 4 / (3 + jnp.abs(floats))


@register_network(DEFAULT)
class Dense(nn.Module):
    """Hidden layers of ReLUs, from any game's observations to logits and a value. Both start at 0."""

    num_actions: int
    units: int = 128
    layers: int = 2

    @nn.nowrap
    def observe(self, game: Game, state: Any) -> jax.Array:
        """A vector. Bounded integers become thermometer codes, and other counts are scaled down."""
        if (own := game._network_inputs(state)) is not None:
            return own
        seen = game.observe(state).ravel()
        if seen.dtype == bool:
            return jnp.float32(seen)
        if jnp.issubdtype(seen.dtype, jnp.integer) and game.observation_bounds is not None:
            low, high = (np.broadcast_to(x, game.observation_shape).ravel() for x in game.observation_bounds)
            if (np.float64(high) - low).sum() <= _MOST_LEVELS:
                levels = [np.arange(int(a), int(b)) for a, b in zip(low, high, strict=True)]
                entries = np.repeat(np.arange(len(levels)), list(map(len, levels)))
                return jnp.float32(seen[entries] > np.concatenate(levels).astype(seen.dtype))
        return squashed(seen)

    @nn.compact
    def __call__(self, hidden: jax.Array) -> tuple[jax.Array, jax.Array]:
        hidden = hidden.reshape(len(hidden), -1)  # A learner may give it observations.
        for _ in range(self.layers):
            hidden = nn.relu(nn.Dense(self.units)(hidden))
        outputs = nn.Dense(self.num_actions + 1, kernel_init=nn.initializers.zeros)(hidden)
        return outputs[:, :-1], outputs[:, -1]
