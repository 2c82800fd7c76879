"""Choices among the legal actions of one game."""

import chex
import jax
import jax.numpy as jnp

from jaxgames._internal import bits


def masked_max(values: jax.Array, mask: jax.Array) -> jax.Array:
    """Finds the largest value among the legal actions.

    Args:
        values: float[..., num_actions].
        mask: bool[..., num_actions], true for a legal action.

    Returns:
        float[...]. With no legal action it is the lowest finite float, so a discount of 0 gives no NaN.
    """
    chex.assert_equal_shape([values, mask])
    return jnp.where(mask, values, jnp.finfo(values.dtype).min).max(axis=-1)


def best_actions(values: jax.Array, mask: jax.Array) -> jax.Array:
    """bool[num_actions]: the legal actions that no other beats. At least one, even among NaNs."""
    return mask & ~(values < jnp.where(mask, values, -jnp.inf).max())


def uniform_probabilities(mask: jax.Array) -> jax.Array:
    """float32[num_actions]: the same probability for each true entry."""
    return mask.astype(jnp.float32) / mask.sum(dtype=jnp.float32)


def epsilon_greedy(values: jax.Array, mask: jax.Array, epsilon: chex.Numeric, key: jax.Array) -> jax.Array:
    """Chooses a uniformly random legal action with probability ε, and otherwise a best legal one.

    Args:
        values: float[num_actions], for one game.
        mask: bool[num_actions], true for a legal action.
        epsilon: float[], ε, from 0 to 1.
        key: A random key, which also breaks ties.

    Returns:
        int32[], the action. It is legal even if the values are NaN.
    """
    chex.assert_rank([values, mask], 1)
    # One random word serves both draws. Hashing it makes the first independent of the second.
    uniform = bits.uniform(bits.mix(bits.random_word(key)))
    return bits.sample_mask(jnp.where(uniform < epsilon, mask, best_actions(values, mask)), key)


def masked_log_softmax(logits: jax.Array, mask: jax.Array) -> jax.Array:
    """float[..., num_actions]: the legal actions' log-probabilities, and a finite 0 for the others."""
    shifted = jnp.where(mask, logits - jax.lax.stop_gradient(masked_max(logits, mask))[..., None], 0)
    return jnp.where(mask, shifted - jnp.log(jnp.where(mask, jnp.exp(shifted), 0).sum(-1, keepdims=True)), 0)


def taken(entries: jax.Array, actions: jax.Array) -> jax.Array:
    """[batch], from [batch, num_actions]. The gradient of a gather would be a scatter, which is slower."""
    numbers = jnp.arange(entries.shape[1], dtype=jnp.int32)
    return jnp.where(actions[:, None] == numbers[None], entries, 0).sum(axis=1)


def sample_actions(log_probs: jax.Array, masks: jax.Array, key: jax.Array) -> jax.Array:
    """int32[batch], from [batch, num_actions]. They are legal even if the log-probabilities are NaN."""
    weights = jnp.where(masks, jnp.where(jnp.isnan(log_probs), 1, jnp.exp(log_probs)), 0)
    return jax.vmap(bits.sample_weights)(weights, jax.random.bits(key, (len(masks),), jnp.uint32))
