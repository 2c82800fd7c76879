"""A network for the board games on a CPU. It reads what a few bitboard operations tell of each cell."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import linen as nn

from jaxgames.agents.models.dense import Dense
from jaxgames.agents.models.modules import register_network
from jaxgames.boards.game import BoardGame
from jaxgames.core import Game


@register_network("board")
class BoardNetwork(Dense):
    """A residual MLP, from the discs and what they threaten, to logits and a value. Both start at 0.

    In Connect-4 it also sees the cells that lie on each side's open lines, and in Othello each side's legal
    moves and the danger of losing every disc. In any other game it sees the observation alone.

    Attributes:
        num_actions: The game's number of actions.
        units: The width of each hidden layer.
        layers: The number of hidden layers.
    """

    units: int = 192
    layers: int = 3

    @nn.nowrap
    def observe(self, game: Game, state: Any) -> jax.Array:
        """Makes the network's input.

        Args:
            game: The game.
            state: One game's state.

        Returns:
            float32[features], as the mover sees it.
        """
        if isinstance(game, BoardGame):
            return jnp.float32(game._features(state))
        return Dense.observe(self, game, state)

    @nn.compact
    def __call__(self, features: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Evaluates a batch of positions.

        Args:
            features: float32[batch, features], from `observe`.

        Returns:
            The logits, float32[batch, num_actions], and the mover's values, float32[batch] from −1 to 1.
        """
        hidden = nn.relu(nn.Dense(self.units)(features))
        for _ in range(self.layers - 1):
            hidden += nn.relu(nn.Dense(self.units)(hidden))
        # Apart, so that a learner of values alone pays nothing for the logits.
        logits, values = (
            nn.Dense(size, kernel_init=nn.initializers.zeros)(hidden) for size in (self.num_actions, 1)
        )
        return logits, jnp.tanh(values[:, 0])
