"""A game and a learner that compile in a moment. Saved runs in `tests/release/` hold this learner's state."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct

import jaxgames
from jaxgames import agents


class Toss(NamedTuple):
    side: jax.Array
    current_player: jax.Array
    terminated: jax.Array
    forfeited: jax.Array
    rewards: jax.Array


@dataclasses.dataclass(frozen=True)
class Coin(jaxgames.Game):
    """One of two seats calls a biased coin, and wins if it is right."""

    bias: int = 3
    name = "coin"
    num_players, num_actions, observation_shape, max_steps = 2, 2, (1,), 1
    stake = 1.0

    def init(self, key):
        word, no = jax.random.key_data(key)[0], jnp.bool_(False)
        return Toss(jnp.int32(word % 4 < self.bias), jnp.int32(word >> 31), no, no, jnp.zeros(2, "f4"))

    def step(self, state, action, key=None):
        signs = jnp.where((jnp.arange(2) == state.current_player) == (action == state.side), 1, -1)
        rewards = jnp.float32(self.stake * signs * ~state.terminated)
        is_illegal = ~state.terminated & ((action < 0) | (action > 1))
        return state._replace(terminated=jnp.bool_(True), forfeited=is_illegal, rewards=rewards)

    def observe(self, state, player=None):
        return jnp.zeros(1, "f4")

    def legal_action_mask(self, state):
        return jnp.ones(2, bool)

    def resample_hidden(self, state, player, key):
        return state

    def scores(self, state):
        return jnp.zeros(2, jnp.int32)


class Bandit(struct.PyTreeNode):
    """It learns how often each side comes up, at a rate that falls over the run."""

    game: Any
    batch_size: int = 4
    rate: float = 0.5
    games: int = 1
    width: int = 1

    def init(self, key):
        tosses, spare = self._tosses(key), jnp.zeros((2, self.width))
        return {"params": jnp.zeros(2), "games": jnp.int32(0), "tosses": tosses, "spare": spare}

    def update(self, state, key):
        error = jax.nn.one_hot(state["tosses"].side, 2).mean(axis=0) - state["params"]
        params = state["params"] + self.rate * (1 - state["games"] / self.games) * error
        games = state["games"] + self.batch_size
        state = state | {"params": params, "games": games, "tosses": self._tosses(key)}
        return state, {"error": (error**2).sum(), "seen": games}

    def policy(self, state):
        return lambda position, key: jnp.int32(state["params"].argmax())

    def _tosses(self, key):
        return jax.vmap(self.game.init)(jax.random.split(key, self.batch_size))


def register(game=Coin, learner=Bandit):
    jaxgames.register_game(game)
    agents.register_learner("bandit")(learner)


if __name__ == "toy":  # As `--import` runs it.
    register()
