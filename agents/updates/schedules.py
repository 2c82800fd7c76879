"""Rates that change with the games played. Their lengths may be traced, so that `jax.vmap` sweeps them."""

import chex
import jax
import jax.numpy as jnp
import optax


def linear_decay(rate: chex.Numeric, games: jax.Array, decay_games: chex.Numeric | None) -> jax.Array:
    """float32: `rate` at first, and 0 from `decay_games` on. With None it is constant."""
    if decay_games is None:
        return jnp.float32(rate)
    # optax needs a concrete length, so it gets a length of 1 and the share of the games played.
    schedule = optax.linear_schedule(jnp.float32(rate), 0.0, 1)
    return schedule(games.astype(jnp.float32) / jnp.float32(decay_games))


def linear_change(
    start: chex.Numeric, end: chex.Numeric, games: jax.Array, length: chex.Numeric
) -> jax.Array:
    """float32: `start` at first, and `end` from `length` games on."""
    # optax measures from the end, which rounds differently. A seed would then explore at other moves.
    progress = jnp.minimum(games.astype(jnp.float32) / jnp.maximum(jnp.float32(length), 1), 1)
    return jnp.float32(start) + progress * (jnp.float32(end) - jnp.float32(start))
