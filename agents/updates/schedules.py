"""Rates that change with the games played. Their lengths may be traced, so that `jax.vmap` sweeps them."""

import chex
import jax
import jax.numpy as jnp
import optax


def linear_decay(rate: chex.Numeric, games: jax.Array, decay_games: chex.Numeric | None) -> jax.Array:
    """float32: `rate` at first, and 0 from `decay_games` on. With None it is constant."""
    return jnp.float32(rate) if decay_games is None else linear_schedule(rate, 0.0, games, decay_games)


def linear_schedule(
    start: chex.Numeric, end: chex.Numeric, games: jax.Array, length: chex.Numeric
) -> jax.Array:
    """float32: `start` at first, and `end` from `length` games on."""
    # optax needs a concrete length, so it gets a length of 1 and the share of the games played.
    schedule = optax.linear_schedule(jnp.float32(start), jnp.float32(end), 1)
    return schedule(games.astype(jnp.float32) / jnp.maximum(jnp.float32(length), 1))
