"""Choices among the legal actions."""

import functools
import itertools
from collections.abc import Sequence

import chex
import jax
import jax.numpy as jnp

from jaxgames._internal import bits
from jaxgames._internal.batching import computed_once
from jaxgames.errors import InputError

_FEW_ACTIONS, _MOST_UNROLLED = 16, 128
_LARGEST_LOGIT = 1e38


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


def masked_log_softmax(logits: jax.Array, masks: jax.Array) -> jax.Array:
    """Turns logits into log-probabilities over the legal actions.

    Args:
        logits: float[..., num_actions]. Those of illegal actions are ignored, and get no gradient.
        masks: bool[..., num_actions], true for a legal action.

    Returns:
        float[..., num_actions]. An illegal action has 0, not −inf, so that an entropy and its gradient are
        finite. The probabilities are `jnp.where(masks, jnp.exp(result), 0)`.
    """
    shifted = jnp.where(masks, logits - jax.lax.stop_gradient(masked_max(logits, masks))[..., None], 0)
    total = jnp.where(masks, jnp.exp(shifted), 0).sum(-1, keepdims=True)
    return jnp.where(masks, shifted - jnp.log(total), 0)


def taken(entries: jax.Array, actions: jax.Array) -> jax.Array:
    """[batch], from [batch, num_actions]. The gradient of a gather would be a scatter, which is slower."""
    numbers = jnp.arange(entries.shape[1], dtype=jnp.int32)
    return jnp.where(actions[:, None] == numbers[None], entries, 0).sum(axis=1)


def sample_actions(logits: jax.Array, masks: jax.Array, key: jax.Array) -> jax.Array:
    """Draws a legal action for each game of a batch, from the softmax of its legal logits.

    It takes one random number for each game, where `jax.random.categorical` takes one for each action.
    That number has 24 bits, so a probability is resolved to about 10⁻⁷.

    Args:
        logits: float[batch, num_actions], logits or log-probabilities. A NaN counts as 0.
        masks: bool[batch, num_actions], true for a legal action. Each game needs at least one.
        key: One random key for the whole batch.

    Returns:
        int32[batch], the actions. They are legal whatever the logits are.

    Raises:
        InputError: `logits` and `masks` do not both have the shape [batch, num_actions], or `key` is a batch.
    """
    if jnp.ndim(logits) != 2 or jnp.shape(logits) != jnp.shape(masks):
        raise InputError(
            "logits and masks must both have the shape [batch, num_actions], not "
            f"{list(jnp.shape(logits))} and {list(jnp.shape(masks))}"
        )
    if (key_words := jax.random.key_data(key)).ndim != 1:
        raise InputError("sample_actions takes one key for the whole batch, not a key for each game")
    finite = jnp.where(jnp.isnan(logits), 0, jnp.clip(jnp.float32(logits), -_LARGEST_LOGIT, _LARGEST_LOGIT))
    legal = computed_once(jnp.where(masks, finite, -jnp.inf))
    # One word of the key would give every batch a stretch of the same sequence, and some would overlap.
    words = bits.nth_word(bits.random_word(key), jnp.arange(len(masks), dtype=jnp.uint32))
    words = bits.mix(words ^ key_words[-1])
    if legal.shape[1] > _MOST_UNROLLED:
        return jax.vmap(bits.sample_weights)(_weights(legal), words)
    # Summed in order, a weight of 0 repeats the total before it exactly, and so is never drawn.
    *totals, whole = itertools.accumulate(_weights_by_action(legal))
    drawn = bits.uniform(words) * whole
    return computed_once(sum((jnp.int32(x <= drawn) for x in totals), jnp.zeros(len(masks), jnp.int32)))


def _weights(logits: jax.Array) -> jax.Array:
    return computed_once(jnp.exp(logits - logits.max(axis=1, keepdims=True)))


def _weights_by_action(logits: jax.Array) -> Sequence[jax.Array]:
    """A short last axis is slow on a CPU, so a few actions are taken one by one."""
    if logits.shape[1] > _FEW_ACTIONS:
        return jnp.unstack(_weights(logits), axis=1)
    largest = functools.reduce(jnp.maximum, columns := jnp.unstack(logits, axis=1))
    if jax.__version_info__ < (0, 12):  # There an exponential of strided columns is slower still.
        return jnp.unstack(computed_once(jnp.exp(logits - largest[:, None])), axis=1)
    return [jnp.exp(column - largest) for column in columns]
