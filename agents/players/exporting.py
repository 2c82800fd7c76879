"""A network player as a function that needs only JAX."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import export

from jaxgames.agents.models.actor_critic import NetworkPolicy
from jaxgames.agents.models.applying import apply_network
from jaxgames.agents.rollouts.masking import masked_log_softmax
from jaxgames.errors import InputError
from jaxgames.memory import refuse_memory

PLATFORMS = ("cpu", "cuda", "rocm", "tpu")


def exported(player: Any) -> export.Exported:
    """From a batch of the network's inputs and of masks, of any size, to its `action_probabilities`."""
    refuse_memory("export", player)
    policy = player.network_policy() if hasattr(player, "network_policy") else player
    if not isinstance(policy, NetworkPolicy):
        raise InputError(
            "only a network that gives the probability of each action can be exported, as of ppo, klent, "
            "alpha_zero or imitation; this player is a table, a rule or a search over values"
        )
    game, state = policy.game, jax.eval_shape(policy.game.init, jax.random.key(0))
    structure = jax.tree.structure(jax.eval_shape(policy.actor.inputs, state))

    def probabilities(inputs: Any, mask: jax.Array) -> jax.Array:
        """The network gets a batch of one, since most cannot take a size that is not yet known."""
        batch = jax.tree.unflatten(structure, [leaf[None] for leaf in jax.tree.leaves(inputs)])
        logits = apply_network(policy.actor.network, *policy.weights, batch)[0][0, : game.num_actions]
        return policy._tempered(masked_log_softmax(logits, mask), mask)

    (size,) = export.symbolic_shape("batch")
    one = jax.eval_shape(policy.network_inputs, state), jax.ShapeDtypeStruct((game.num_actions,), jnp.bool_)
    batches = jax.tree.map(lambda x: jax.ShapeDtypeStruct((size, *x.shape), x.dtype), one)
    return export.export(jax.jit(jax.vmap(probabilities)), platforms=PLATFORMS)(*batches)
