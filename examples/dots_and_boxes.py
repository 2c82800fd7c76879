"""A game, a player, a network and a learner of your own. docs/own_learner.md walks through this file.

jaxgames --import examples/dots_and_boxes.py train examples/dots_and_boxes.toml
"""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn
from flax import struct

import jaxgames
from jaxgames import agents

# The dots are a to i, in three rows. A line is named by its two dots.
LINES = ("ab", "bc", "de", "ef", "gh", "hi", "ad", "be", "cf", "dg", "eh", "fi")
BOXES = np.array([[0, 2, 6, 7], [1, 3, 7, 8], [2, 4, 9, 10], [3, 5, 10, 11]])


class Position(NamedTuple):
    drawn: jax.Array  # bool[12]
    boxes: jax.Array  # int32[2], for each seat
    current_player: jax.Array
    terminated: jax.Array
    forfeited: jax.Array
    rewards: jax.Array


@jaxgames.register_game
@dataclasses.dataclass(frozen=True)
class DotsAndBoxes(jaxgames.Game):
    """Draw a line. If it closes a box, the box is yours and you move again. More boxes win."""

    name = "dots_and_boxes"
    num_players, num_actions, observation_shape, max_steps = 2, 12, (13,), 12
    action_names = LINES

    def init(self, key):
        no = jnp.bool_(False)
        return Position(
            jnp.zeros(12, bool), jnp.zeros(2, jnp.int32), jnp.int32(0), no, no, jnp.zeros(2, "f4")
        )

    def step(self, state, action, key=None):
        is_mover = jnp.arange(2) == state.current_player
        drawn = state.drawn | (jnp.arange(12) == action)
        is_illegal = (drawn == state.drawn).all()
        closed = drawn[BOXES].all(axis=1).sum() - state.boxes.sum()
        boxes = state.boxes + closed * is_mover
        result = jnp.sign(boxes - boxes[::-1]) * drawn.all()
        rewards = jnp.where(is_illegal, 1 - 2 * is_mover, result).astype(jnp.float32)
        mover = jnp.where(closed > 0, state.current_player, 1 - state.current_player)
        reached = Position(drawn, boxes, mover, drawn.all() | is_illegal, is_illegal, rewards)
        absorbed = state._replace(rewards=jnp.zeros_like(state.rewards))
        return jax.tree.map(lambda a, b: jnp.where(state.terminated, a, b), absorbed, reached)

    def observe(self, state, player=None):
        seat = state.current_player if player is None else player
        return jnp.append(state.drawn, state.boxes[seat] - state.boxes[1 - seat])

    def legal_action_mask(self, state):
        return ~state.drawn | state.terminated

    def resample_hidden(self, state, player, key):
        return state

    def scores(self, state):
        return state.boxes

    @property
    def picture(self):
        return DotsPicture(self, "A line that closes a box wins it, and you move again.")


class DotsPicture(jaxgames.Picture):
    """This is optional. Without it, the page shows the observation's numbers."""

    def view(self, state, player):
        ends = {name: "---" if n < 6 else "|" for n, name in enumerate(LINES)}
        ink = {name: x if state.drawn[n] else " " * len(x) for n, (name, x) in enumerate(ends.items())}
        rows = ["a{ab}b{bc}c", "{ad}   {be}   {cf}", "d{de}e{ef}f", "{dg}   {eh}   {fi}", "g{gh}h{hi}i"]
        turn = "The game is over" if state.terminated else f"Seat {state.current_player} to move"
        return jaxgames.Plain(
            [row.format(**ink) for row in rows], [turn, "Boxes: {} to {}".format(*state.boxes)]
        )


@agents.register_player("greedy", game="dots_and_boxes")
def greedy(game):
    """Closes a box if it can, and otherwise plays at random."""

    def policy(state, key):
        def boxes_after(action):
            return game.step(state, action).boxes[state.current_player].astype(jnp.float32)

        values = jax.vmap(boxes_after)(jnp.arange(game.num_actions))
        return agents.epsilon_greedy(values, game.legal_action_mask(state), 0.0, key)

    return policy


@agents.register_network("two_layers")
class TwoLayers(nn.Module):
    """An MLP from a batch of observations to logits and values."""

    num_actions: int
    units: int = 128

    @nn.compact
    def __call__(self, observations):
        hidden = observations.reshape(len(observations), -1)
        for _ in range(2):
            hidden = nn.relu(nn.Dense(self.units)(hidden))
        return nn.Dense(self.num_actions)(hidden), jnp.tanh(nn.Dense(1)(hidden)[:, 0])


@agents.register_learner("reinforce")
class Reinforce(struct.PyTreeNode):
    """REINFORCE by self-play, with a learnt baseline and an entropy bonus."""

    game: jaxgames.Game = struct.field(pytree_node=False)
    network: nn.Module = struct.field(pytree_node=False)
    batch_size: int = struct.field(pytree_node=False, default=128)
    learning_rate: float = 0.003
    entropy_bonus: float = 0.1

    def init(self, key):
        params = self.network.init(key, jnp.zeros((1, *self.game.observation_shape)))
        return {"params": params, "opt_state": optax.adam(self.learning_rate).init(params)}

    def policy(self, state):
        return lambda position, key: self.evaluate(state["params"], position)[0].argmax()

    def update(self, state, key):
        def sample(position, key):
            logits, mask = self.evaluate(state["params"], position)[0], self.game.legal_action_mask(position)
            return agents.sample_actions(logits[None], mask[None], key)[0]

        def terms(params, position, action, returns):
            log_probs, value = self.evaluate(params, position)
            error, entropy = returns[position.current_player] - value, -jnp.exp(log_probs) @ log_probs
            gain = log_probs[action] * jax.lax.stop_gradient(error) + self.entropy_bonus * entropy
            return error**2 - gain, entropy

        def loss(params):
            over_games = jax.vmap(jax.vmap(terms, (None, 0, 0, None)), (None, 0, 0, 0))
            losses, entropies = over_games(params, games.states, games.actions, games.rewards.sum(axis=1))
            return losses.mean(where=games.live), entropies.mean(where=games.live)

        def play(key):
            return jaxgames.rollout(self.game, [sample] * self.game.num_players, key)

        games = jax.vmap(play)(jax.random.split(key, self.batch_size))
        (mean_loss, entropy), gradients = jax.value_and_grad(loss, has_aux=True)(state["params"])
        updates, opt_state = optax.adam(self.learning_rate).update(gradients, state["opt_state"])
        state = {"params": optax.apply_updates(state["params"], updates), "opt_state": opt_state}
        return state, {"loss": mean_loss, "entropy": entropy, "new_steps": games.live.sum()}

    def evaluate(self, params, position):
        """The log-probability of each action, and the mover's value."""
        logits, values = self.network.apply(params, self.game.observe(position).astype(jnp.float32)[None])
        return jax.nn.log_softmax(jnp.where(self.game.legal_action_mask(position), logits[0], -1e9)), values[
            0
        ]
