"""A PettingZoo environment of the agent-environment cycle."""

import functools
from typing import Any

import jax
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from jaxgames.core import Game
from jaxgames.interop import host
from jaxgames.interop.spaces import observation_bounds


def wrapped(game: Game, render_mode: str | None) -> Any:
    env = wrappers.TerminateIllegalWrapper(PettingZooEnv(game, render_mode), illegal_reward=-1)
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env))


def _report(game: Game, state: Any, key: jax.Array) -> tuple[Any, ...]:
    views = jax.vmap(game.observe, (None, 0))(state, np.arange(game.num_players, dtype=np.int32))
    return (
        state,
        key,
        (views, game.legal_action_mask(state), state.current_player, state.rewards, state.terminated),
    )


@functools.partial(jax.jit, static_argnums=0)
def _reset(game: Game, key: jax.Array) -> tuple[Any, ...]:
    key, init_key = host.split_words(key)
    return _report(game, game.init(init_key), key)


@functools.partial(jax.jit, static_argnums=0)
def _step(game: Game, state: Any, action: jax.Array, key: jax.Array) -> tuple[Any, ...]:
    key, step_key = host.split_words(key)
    return _report(game, game.step(state, action, step_key), key)


class PettingZooEnv(AECEnv):
    """`player_0` is seat 0."""

    def __init__(self, game: Game, render_mode: str | None) -> None:
        super().__init__()
        self.game, self.render_mode = game, host.checked_mode(render_mode)
        self.metadata = host.METADATA | {"name": f"{game.name}_v0", "is_parallelizable": False}
        self.possible_agents = [f"player_{seat}" for seat in range(game.num_players)]
        self._bounds, self._rng = observation_bounds(game), np.random.default_rng()
        self.action_spaces = {agent: spaces.Discrete(game.num_actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(*self._bounds),
                action_mask=spaces.Box(0, 1, (game.num_actions,), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        host.refuse_if_forked()
        self._rng = self._rng if seed is None else np.random.default_rng(seed)
        self.agents = self.possible_agents.copy()
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._take(*_reset(self.game, self._rng.integers(2**32, size=2, dtype=np.uint32)))

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._take(*_step(self.game, self._state, np.int32(action), self._key))
        self._accumulate_rewards()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """Only the mover has a mask: another's would show the mover's cards."""
        return {
            "observation": self._views[self.possible_agents.index(agent)].astype(self._bounds.dtype),
            "action_mask": (self._mask & (agent == self.agent_selection)).astype(np.int8),
        }

    def render(self) -> Any:
        return host.rendered(self.game, self._state, None, self.render_mode)

    def close(self) -> None:
        """There is no window to close."""

    def _take(self, state: Any, key: jax.Array, report: tuple[jax.Array, ...]) -> None:
        self._state, self._key = state, key
        self._views, self._mask, mover, rewards, is_over = map(np.asarray, report)
        self.agent_selection: str = self.possible_agents[mover]
        self.rewards = dict(zip(self.agents, rewards.tolist(), strict=True))
        self.terminations: dict[str, bool] = dict.fromkeys(self.agents, bool(is_over))
        if self.render_mode == "human":
            self.render()
