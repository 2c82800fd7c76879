"""Proximal policy optimisation (Schulman and others, 2017), with masks and an optional magnet."""

from typing import Any

import chex
import jax
import jax.numpy as jnp
import optax

from jaxgames._internal.batching import select
from jaxgames.agents.core.learner import Metrics
from jaxgames.agents.core.registry import register_learner
from jaxgames.agents.learners.on_policy import REGISTRATION, OnPolicyLearner, OnPolicyState, Samples
from jaxgames.agents.models.actor_critic import Outputs
from jaxgames.agents.models.central_critic import CentralCritic
from jaxgames.agents.rollouts.masking import taken
from jaxgames.agents.rollouts.minibatches import Minibatches
from jaxgames.agents.runs.settings import AUTO, FLAG, FRACTION, PLAYER, automatic, number, optional, setting
from jaxgames.agents.updates.rules import (
    clipped_surrogate_loss,
    entropy,
    kl_divergence,
    log_barrier,
    value_loss,
)
from jaxgames.core import Policy
from jaxgames.errors import InputError
from jaxgames.policies import checked, hold_as_pytree

_LEAST_PROBABILITY, _WARM_UP = 1e-4, 10


def _unused(learner: "PPO") -> dict[str, str]:
    unused = REGISTRATION["unused"](learner)
    if learner._critic:
        unused = {key: reason for key, reason in unused.items() if key not in ("units", "layers")}
    if learner.game.has_perfect_information:
        unused |= {"centralised_critic": f"{learner.game.name} hides nothing"}
    if learner.magnet is None:
        return unused | dict.fromkeys(("reference", "reference_rate"), "magnet is not set")
    return unused | ({} if learner.reference is None else {"reference_rate": "reference is a fixed player"})


@register_learner("ppo", **REGISTRATION | {"unused": _unused})
class PPO(OnPolicyLearner):
    """PPO for any game, with the clipped objective, GAE and an entropy bonus.

    With `magnet` it is also pulled towards a reference policy, as in magnetic mirror descent (Sokota and
    others, 2023).
    """

    _values_actions = False

    clip: chex.Numeric = setting(0.2, "ε: the ratio of probabilities is clipped to 1 ± ε.", number())
    entropy_bonus: chex.Numeric = setting(
        0.05, "The weight of the policy's entropy. Advantages are standardised in each minibatch.", number()
    )
    value_weight: chex.Numeric = setting(1.0, "The weight of the value's loss, ½(G − V)².", number())
    magnet: chex.Numeric | None = setting(
        AUTO,
        "The weight of KL(π ‖ μ), which pulls the policy towards a reference μ. By default it is 1 in "
        "self-play with hidden cards, and otherwise there is none.",
        automatic(number(), or_none=True),
    )
    reference: Policy | None = setting(
        None,
        "A fixed μ: a player with `action_probabilities`, such as a trained network. By default μ is a copy "
        "of the network that trails it.",
        optional(PLAYER),
    )
    reference_rate: chex.Numeric = setting(
        0.01,
        "After each update, that copy's weights move this share of the way to the network's. The first "
        "updates move it up to ten times as far.",
        FRACTION,
    )
    barrier: chex.Numeric | None = setting(
        AUTO,
        "The weight of the mean of −log π over the legal actions, which keeps each of them in play. By "
        "default it is 0.02 in self-play with hidden cards, and otherwise there is none.",
        automatic(number(), or_none=True),
    )

    centralised_critic: bool = setting(
        False,
        "Whether the values come from a second MLP, of `units` and `layers`, that reads `observe_all` and so "
        "sees the hidden cards. It serves only the training.",
        FLAG,
        static=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        hold_as_pytree(self, "reference")

    def _automatic(self, may_circle: bool) -> dict[str, Any]:
        return {"magnet": 1.0, "barrier": 0.02} if may_circle else {"magnet": None, "barrier": None}

    @property
    def _critic(self) -> CentralCritic | None:
        has_one = self.centralised_critic and not self.game.has_perfect_information
        return CentralCritic(self.game, self.units, self.layers) if has_one else None

    def _behaviour(self, outputs: Outputs) -> tuple[jax.Array, jax.Array]:
        return outputs.log_probs, outputs.values

    def loss(self, outputs: Outputs, samples: Samples, state: OnPolicyState) -> tuple[jax.Array, Metrics]:
        """The clipped objective, the value loss, the entropy bonus, and any magnet and barrier.

        Override it in a subclass to make a new learner.

        Args:
            outputs: The network's `Outputs` on the minibatch's states.
            samples: The minibatch, as `Samples`.
            state: The learner's `OnPolicyState` before this update.

        Returns:
            float32[], the loss to minimise; and a dict of float scalars, each of which becomes a metric.
        """
        log_ratios = taken(outputs.log_probs, samples.actions) - samples.log_probs
        advantages = (samples.advantages - samples.advantages.mean()) / (samples.advantages.std() + 1e-8)
        metrics = {
            "policy_loss": clipped_surrogate_loss(log_ratios, advantages, self.clip).mean(),
            "value_loss": value_loss(outputs.values, samples.returns).mean(),
            "entropy": entropy(outputs.log_probs, outputs.masks).mean(),
        }
        loss = metrics["policy_loss"] + self.value_weight * metrics["value_loss"]
        if self.magnet is not None:
            pull = kl_divergence(outputs.log_probs, self._reference(state, samples), outputs.masks)
            loss += self.magnet * pull.mean()
        if self.barrier is not None:
            loss += self.barrier * log_barrier(outputs.log_probs, outputs.masks).mean()
        return loss - self.entropy_bonus * metrics["entropy"], metrics

    def _reference(self, state: OnPolicyState, samples: Samples) -> jax.Array:
        """Log-probabilities. A fixed player's have a floor, since a 0 would make the divergence infinite."""
        if self.reference is None:
            return self._actor(state.reference, samples.states, samples.memory).log_probs
        probabilities = jax.vmap(self.reference.action_probabilities)(samples.states)  # type: ignore[attr-defined]
        return jnp.log(jnp.maximum(probabilities, _LEAST_PROBABILITY))

    def _fit(
        self, state: OnPolicyState, minibatches: Minibatches, order: jax.Array, key: jax.Array
    ) -> tuple[OnPolicyState, Metrics]:
        if state.reference is not None:
            # The first update copies the weights, which may have come from another run since `init`.
            weights = state.params, state.variables
            # A slow copy would hold a short run near the untrained network.
            early = _WARM_UP / jnp.float32(jnp.maximum(state.games // self.batch_size, _WARM_UP))
            rate = jnp.clip(early, self.reference_rate, _WARM_UP * self.reference_rate)
            trailing = optax.incremental_update(weights, state.reference, rate)
            state = state.replace(reference=select(state.games == 0, weights, trailing))
        return super()._fit(state, minibatches, order, key)

    def _first_reference(self, weights: Any) -> Any:
        if self.reference is not None and not hasattr(
            checked(self.reference, self.game), "action_probabilities"
        ):
            raise InputError(
                "reference must be a player with action_probabilities, such as one that PPO trained"
            )
        return None if self.magnet is None else jax.tree.map(jnp.copy, weights)
