"""Targets and losses, one function to an equation."""

import chex
import jax
import jax.numpy as jnp

from jaxgames.agents.rollouts.masking import masked_log_softmax, masked_max


def q_learning_target(
    reward: jax.Array, discount: jax.Array, next_values: jax.Array, next_mask: jax.Array
) -> jax.Array:
    """r + γ max Q(s′, a′) over the legal a′ (Watkins, 1989).

    Args:
        reward: float[], the reward between the action and the learner's next turn.
        discount: float[], γ, or 0 if the game has ended.
        next_values: float[num_actions], Q(s′, ·).
        next_mask: bool[num_actions], the legal actions in s′.

    Returns:
        float[], the target for Q(s, a).
    """
    chex.assert_rank([reward, discount, next_values, next_mask], [0, 0, 1, 1])
    return reward + discount * masked_max(next_values, next_mask)


def sarsa_target(
    reward: jax.Array, discount: jax.Array, next_values: jax.Array, next_action: jax.Array
) -> jax.Array:
    """r + γ Q(s′, a′) for the a′ that is played next (Rummery and Niranjan, 1994).

    Args:
        reward: float[], the reward between the action and the learner's next turn.
        discount: float[], γ, or 0 if the game has ended.
        next_values: float[num_actions], Q(s′, ·).
        next_action: int[], a′.

    Returns:
        float[], the target for Q(s, a).
    """
    chex.assert_rank([reward, discount, next_values, next_action], [0, 0, 1, 0])
    return reward + discount * next_values[next_action]


def expected_value(values: jax.Array, mask: jax.Array, epsilon: chex.Numeric) -> jax.Array:
    """Σ π(a) Q(a) for an ε-greedy π, from float[num_actions] and the legal actions."""
    return (1 - epsilon) * masked_max(values, mask) + epsilon * jnp.mean(values, where=mask)


def lambda_return(
    expected: jax.Array, played: jax.Array, decay: chex.Numeric, next_return: jax.Array
) -> jax.Array:
    """G = Σ π(a) Q(a) + λ(G′ − Q(A)), where only the end of a game pays (Sutton and Barto, 2018, 12.9).

    It has the mean of TD(λ)'s return, without the variance that comes from sampling the action A.
    """
    chex.assert_equal_shape([expected, played, next_return])
    return expected + decay * (next_return - played)


def traced_error(
    error: jax.Array, discount: jax.Array, decay: chex.Numeric, next_traced_error: jax.Array
) -> jax.Array:
    """Δ = δ + γλΔ′: a step's error, with those of the rest of its game.

    With SARSA's δ this is SARSA(λ). With Q-learning's it is the Q*(λ) of Harutyunyan et al. (2016), which
    cuts no trace: the errors themselves make up for what exploring moves lose.

    Args:
        error: float[...], δ, the one-step target minus Q(s, a).
        discount: float[], γ.
        decay: λ, from 0 to 1.
        next_traced_error: float[...], Δ of the next step, or 0 after the last.
    """
    chex.assert_equal_shape([error, next_traced_error])
    return error + discount * decay * next_traced_error


def prediction_error(values: jax.Array, targets: jax.Array, counted: jax.Array) -> jax.Array:
    """E = ½ Σ (V* − V)², with V* held constant in the gradient (Yoshioka, Ishii and Ito, 1999).

    Args:
        values: float[...], V.
        targets: float[...], V*.
        counted: bool[...], the positions that the sum takes.
    """
    chex.assert_equal_shape([values, targets, counted])
    return (jnp.where(counted, jax.lax.stop_gradient(targets) - values, 0) ** 2).sum() / 2


def move_towards(value: jax.Array, target: jax.Array, rate: chex.Numeric, times: jax.Array) -> jax.Array:
    """Q + (1 − (1 − α)ⁿ)(target − Q): the update Q + α(target − Q), made n times over.

    It never passes the target, where a sum of n corrections diverges once nα > 2.

    Args:
        value: float[...], Q.
        target: float[...].
        rate: α, from 0 to 1.
        times: int[...], n, at least 1.
    """
    chex.assert_equal_shape([value, target, times])
    share = jnp.where(times == 1, rate, -jnp.expm1(times.astype(value.dtype) * jnp.log1p(-rate)))
    return value + share * (target - value)


def value_loss(values: jax.Array, targets: jax.Array) -> jax.Array:
    """½(G − V)² for each entry of float[...], with G held constant in the gradient."""
    chex.assert_equal_shape([values, targets])
    return (jax.lax.stop_gradient(targets) - values) ** 2 / 2


def clipped_surrogate_loss(log_ratios: jax.Array, advantages: jax.Array, clip: chex.Numeric) -> jax.Array:
    """−min(rA, clip(r, 1 − ε, 1 + ε)A), PPO's loss for each action (Schulman and others, 2017, equation 7).

    Args:
        log_ratios: float[...], log r: an action's log-probability now, less that when it was played.
        advantages: float[...], A.
        clip: ε.
    """
    chex.assert_equal_shape([log_ratios, advantages])
    ratios = jnp.exp(log_ratios)
    return -jnp.minimum(ratios * advantages, jnp.clip(ratios, 1 - clip, 1 + clip) * advantages)


def entropy(log_probs: jax.Array, mask: jax.Array) -> jax.Array:
    """−Σ π log π over the legal actions: float[...], from [..., num_actions]."""
    chex.assert_equal_shape([log_probs, mask])
    return -jnp.where(mask, jnp.exp(log_probs) * log_probs, 0).sum(axis=-1)


def log_barrier(log_probs: jax.Array, mask: jax.Array) -> jax.Array:
    """The mean of −log π over the legal actions (Agarwal and others, 2021): float[...].

    Entropy lets a poor action's probability fall exponentially, and this only in inverse proportion to its
    cost. So self-play still learns the positions that follow it, into which an opponent may steer.
    """
    chex.assert_equal_shape([log_probs, mask])
    return -jnp.where(mask, log_probs, 0).sum(axis=-1) / mask.sum(axis=-1, dtype=log_probs.dtype)


def kl_divergence(log_probs: jax.Array, other_log_probs: jax.Array, mask: jax.Array) -> jax.Array:
    """KL(π ‖ μ) = Σ π (log π − log μ) over the legal actions: float[...], from [..., num_actions].

    In π it is the magnet of magnetic mirror descent (Sokota and others, 2023). In μ it has the gradient of
    the cross-entropy, by which KLENT fits its policy.
    """
    chex.assert_equal_shape([log_probs, other_log_probs, mask])
    return jnp.where(mask, jnp.exp(log_probs) * (log_probs - other_log_probs), 0).sum(axis=-1)


def regularised_policy(
    log_probs: jax.Array, q_values: jax.Array, mask: jax.Array, alpha: chex.Numeric, beta: chex.Numeric
) -> jax.Array:
    """π′ = softmax((β log π + Q) / (α + β)), KLENT's step (Ota and others, 2026).

    It is the policy that maximises π′·Q − β KL(π′ ‖ π) + α H(π′).

    Args:
        log_probs: float[..., num_actions], log π.
        q_values: float[..., num_actions], Q.
        mask: bool[..., num_actions], the legal actions.
        alpha: α, the weight of the entropy.
        beta: β, the weight of the divergence. With both at 0, π′ is greedy.

    Returns:
        float[..., num_actions], log π′, and 0 for an illegal action.
    """
    chex.assert_equal_shape([log_probs, q_values, mask])
    return masked_log_softmax((beta * log_probs + q_values) / jnp.maximum(alpha + beta, 1e-9), mask)
