"""A network with a memory."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import linen as nn

from jaxgames.agents.models.dense import Dense
from jaxgames.agents.models.modules import register_network
from jaxgames.core import Game


@register_network("gru")
class GRU(nn.Module):
    """A gated recurrent unit between two layers of ReLUs, for `PPO` and `KLENT`.

    It reads what `dense` does. The second layer reads the first as well as the memory, so the memory need
    hold only the past.

    Attributes:
        num_actions: The game's.
        units: The size of each layer of ReLUs.
        memory: The size of the memory.
    """

    num_actions: int
    units: int = 64
    memory: int = 32

    @nn.nowrap
    def observe(self, game: Game, state: Any) -> jax.Array:
        """Encodes what the mover sees, as `dense` does.

        Args:
            game: The game.
            state: One game's state.

        Returns:
            A float32 vector.
        """
        return Dense(self.num_actions).observe(game, state)

    @nn.nowrap
    def initial_memory(self) -> jax.Array:
        """Makes the memory of a seat that has had no turn.

        Returns:
            float32[memory], all 0.
        """
        return jnp.zeros(self.memory, jnp.float32)

    @nn.compact
    def __call__(self, inputs: jax.Array, memory: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        """Takes one turn in each game of a batch.

        Args:
            inputs: float32[batch, ...], from `observe`.
            memory: float32[batch, memory], each mover's.

        Returns:
            The logits, float32[batch, num_actions]; the values, float32[batch]; and the new memory.
        """
        hidden = nn.relu(nn.Dense(self.units)(inputs.reshape(len(inputs), -1)))
        new = jnp.split(nn.Dense(3 * self.memory)(hidden), 3, axis=1)
        old = jnp.split(nn.Dense(3 * self.memory, use_bias=False)(memory), 3, axis=1)
        # The units start with spans of 2 to 50 turns, so that a gradient reaches far back.
        kept = nn.sigmoid(new[0] + old[0] + jnp.linspace(0, 4, self.memory, dtype=jnp.float32)[None])
        memory = kept * memory + (1 - kept) * jnp.tanh(new[2] + nn.sigmoid(new[1] + old[1]) * old[2])
        hidden = nn.relu(nn.Dense(self.units)(jnp.hstack([hidden, memory])))
        outputs = nn.Dense(self.num_actions + 1, kernel_init=nn.initializers.zeros)(hidden)
        return outputs[:, :-1], outputs[:, -1], memory
