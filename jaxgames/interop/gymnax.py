"""A gymnax environment."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import environment, spaces

from jaxgames._internal.control_flow import varying_like
from jaxgames.core import Game, Policy
from jaxgames.interop.one_seat import OneSeat, Seated
from jaxgames.interop.spaces import observation_bounds


@struct.dataclass
class GymnaxState:
    time: jax.Array
    action_mask: jax.Array
    seated: Seated


class GymnaxEnv(environment.Environment):
    """The base class resets a finished game, and decides what `step` returns."""

    def __init__(self, game: Game, opponent: Policy | None, seat: int | None) -> None:
        self.game, self._table = game, OneSeat.of(game, opponent, seat)

    @property
    def name(self) -> str:
        return self.game.name

    @property
    def num_actions(self) -> int:
        return self.game.num_actions

    @property
    def default_params(self) -> Any:
        """Every game ends before this, so none is truncated."""
        return environment.EnvParams(max_steps_in_episode=self.game.max_steps + 1)

    def action_space(self, params: Any = None) -> Any:
        return spaces.Discrete(self.game.num_actions)

    def observation_space(self, params: Any = None) -> Any:
        low, high, shape, _ = observation_bounds(self.game)
        if np.ndim(low) or np.ndim(high):  # gymnax's converter to Gymnasium wants two scalars or two arrays.
            low, high = (np.broadcast_to(bound, shape).astype(np.float32) for bound in (low, high))
        return spaces.Box(low, high, shape, jnp.float32)

    def step(self, key: jax.Array, state: GymnaxState, action: Any, params: Any = None) -> tuple[Any, ...]:
        """The info's mask goes with the observation, which after the end is a new game's."""
        _, state, *middle, info = super().step(key, state, action, params)
        observation, state = self._seen(
            state.seated, state.time
        )  # Once, where the base class observes twice.
        return observation, state, *middle, info | {"action_mask": state.action_mask}

    def reset_env(self, key: jax.Array, params: Any) -> tuple[jax.Array, GymnaxState]:
        return self._seen(self._table.reset(key), jnp.int32(0))

    def step_env(self, key: jax.Array, state: GymnaxState, action: Any, params: Any) -> tuple[Any, ...]:
        seated, reward = self._table.step(state.seated, action, key)
        observation, state = self._seen(seated, state.time + 1)
        done = self.is_terminal(state)
        if not hasattr(self, "is_truncated"):  # Before gymnax 1, `done` covers the time limit too.
            done |= state.time >= params.max_steps_in_episode
        return observation, state, reward, done, {"discount": self.discount(state, params)}

    def get_obs(self, state: GymnaxState, params: Any = None, key: Any = None) -> jax.Array:
        return self._seen(state.seated, state.time)[0]

    def is_terminal(self, state: GymnaxState, params: Any = None) -> jax.Array:
        return state.seated.state.terminated

    is_terminated = is_terminal  # Its name from gymnax 1 on.

    def _seen(self, seated: Seated, time: jax.Array) -> tuple[jax.Array, GymnaxState]:
        observation, mask = self._table.view(seated)
        return observation.astype(jnp.float32), varying_like(GymnaxState(time, mask, seated))
