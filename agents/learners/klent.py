"""KLENT (Ota and others, 2026): policy improvement from Q-values, held back by a KL term and entropy."""

import math
from typing import Any

import chex
import jax
import jax.numpy as jnp

from jaxgames.agents.core.learner import Metrics
from jaxgames.agents.core.registry import register_learner
from jaxgames.agents.learners.on_policy import REGISTRATION, OnPolicyLearner, OnPolicyState, Samples
from jaxgames.agents.models.actor_critic import Outputs
from jaxgames.agents.rollouts.masking import taken
from jaxgames.agents.runs.settings import AUTO, automatic, number, setting
from jaxgames.agents.updates.rules import entropy, kl_divergence, regularised_policy, value_loss


@register_learner("klent", **REGISTRATION)
class KLENT(OnPolicyLearner):
    """KLENT: it acts by π′ = softmax((β log π + Q) / (α + β)), and fits π to π′ and Q to λ-returns.

    A network that returns a value, and not Q-values, is built with twice its `num_actions`. The second half
    of its logits are then advantages, which add to the value to give Q.
    """

    _values_actions = True

    alpha: chex.Numeric = setting(
        AUTO,
        "α, the weight of entropy, in the reward's units. By default it is the paper's 0.03, and in "
        "self-play with hidden cards 0.1, and 0.2 more for each doubling of `max_final_value`.",
        automatic(number()),
    )
    beta: chex.Numeric = setting(
        AUTO,
        "β, the weight of the KL divergence from the present policy. By default it is the paper's 0.1, and "
        "in self-play with hidden cards ten times that default of α.",
        automatic(number()),
    )

    def _automatic(self, may_circle: bool) -> dict[str, Any]:
        if not may_circle:
            return {"alpha": 0.03, "beta": 0.1}
        beta = 1 + 2 * math.log2(max(self.game.max_final_value, 1))
        return {"alpha": beta / 10, "beta": beta}

    def _behaviour(self, outputs: Outputs) -> tuple[jax.Array, jax.Array]:
        improved = regularised_policy(outputs.log_probs, outputs.values, outputs.masks, self.alpha, self.beta)
        return improved, jnp.where(outputs.masks, jnp.exp(improved) * outputs.values, 0).sum(axis=1)

    def loss(self, outputs: Outputs, samples: Samples, state: OnPolicyState) -> tuple[jax.Array, Metrics]:
        """KL(π′ ‖ π) and the squared error of the Q-value played, on one minibatch.

        Override it in a subclass to make a new learner.

        Args:
            outputs: The network's `Outputs` on the minibatch's states.
            samples: The minibatch, as `Samples`.
            state: The learner's `OnPolicyState` before this update.

        Returns:
            float32[], the loss to minimise; and a dict of float scalars, each of which becomes a metric.
        """
        metrics = {
            "policy_loss": kl_divergence(samples.log_probs, outputs.log_probs, outputs.masks).mean(),
            "value_loss": value_loss(taken(outputs.values, samples.actions), samples.returns).mean(),
            "entropy": entropy(outputs.log_probs, outputs.masks).mean(),
        }
        return metrics["policy_loss"] + 2 * metrics["value_loss"], metrics
