"""The two heuristic players of Yoshioka, Ishii and Ito (1999)."""

import chex
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere, select
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.rollouts.masking import best_actions
from jaxgames.agents.search.lockstep import endgame_move
from jaxgames.agents.search.minmax import MinMaxPolicy, board_vector
from jaxgames.boards.othello.game import Othello
from jaxgames.boards.othello.rules import PASS, OthelloState
from jaxgames.boards.othello.solver import solve_short

NOISE = 0.1
EXACT_FROM = 10

_QUARTER = [
    [1.00, -0.25, 0.10, 0.05],
    [-0.25, -0.25, 0.01, 0.01],
    [0.10, 0.01, 0.05, 0.02],
    [0.05, 0.01, 0.02, 0.01],
]
SQUARE_WEIGHTS = np.pad(np.array(_QUARTER, np.float32), (0, 4), mode="symmetric").ravel()
_IS_CORNER = np.isin(np.arange(PASS + 1), (0, 7, 56, 63))


class DiscRatioPolicy(PyTreeNode):
    """`hp1`: the best disc ratio, plus 1 for a corner, plus noise. From ten empty squares on, exact play.

    `lockstep` is as for `AlphaBetaPolicy`.
    """

    game: Othello = struct.field(pytree_node=False)
    noise: chex.Numeric = NOISE
    lockstep: bool | None = struct.field(pytree_node=False, default=None)

    def __call__(self, state: OthelloState, key: jax.Array) -> jax.Array:
        actions = jnp.arange(self.game.num_actions)
        after = jax.vmap(self.game.step, (None, 0))(state, actions)
        own, other = after.theirs.size(), after.mine.size()
        draws = bits.normal(bits.nth_word(bits.random_word(key), actions))
        values = (own - other) / (own + other) + jnp.float32(_IS_CORNER) + self.noise * draws
        action = bits.sample_mask(best_actions(values, self.game.legal_action_mask(state)), key)

        searching = (state.occupied.size() >= 64 - EXACT_FROM) & state.moves.any()
        finished = self.game.step(state, -1)  # It costs the other games of a batch no search.
        root = select(searching, state, finished)
        exact = control_flow.cond(anywhere(searching), lambda: self._exact_move(root), lambda: action)
        return jnp.where(searching, exact, action)

    def _exact_move(self, state: OthelloState) -> jax.Array:
        return endgame_move(self.game, solve_short, state, EXACT_FROM, self.lockstep)[0]


class SquareWeights(PyTreeNode):
    """The value function of `hp2`."""

    game: Othello = struct.field(pytree_node=False)

    def __call__(self, state: OthelloState, seat: jax.Array) -> jax.Array:
        return jnp.inner(board_vector(self.game, state, seat), SQUARE_WEIGHTS, precision="highest")


def square_weights_player(game: Othello) -> MinMaxPolicy:
    return MinMaxPolicy(game, SquareWeights(game), NOISE)
