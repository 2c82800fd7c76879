"""Gymnasium environments. Importing this module registers their ids, such as `jaxgames/ConnectFour-v0`."""

import functools
from typing import Any, NamedTuple

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from jaxgames._internal import control_flow
from jaxgames._internal.batching import anywhere, select
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError, check_count, unknown
from jaxgames.interop import host
from jaxgames.interop.one_seat import OneSeat, Seated
from jaxgames.interop.spaces import observation_bounds
from jaxgames.registry import available_games, build

MAX_ENVS = 2**20
_KEY_STRIDE = np.array([0x9E3779B9, 0x7F4A7C15], np.uint32)


class _Episode(NamedTuple):
    seated: Seated
    key: jax.Array
    is_reported_over: jax.Array


def _split(table: OneSeat, words: jax.Array) -> tuple[jax.Array, jax.Array]:
    """On a board only the opponent draws, and counting its keys off is far cheaper than Threefry."""
    if not table.game._seats_alternate:
        return host.split_words(words)
    return words + _KEY_STRIDE, jax.random.wrap_key_data(words, impl="threefry2x32")


def _new_episode(table: OneSeat, kept: jax.Array, key: jax.Array) -> tuple[_Episode, jax.Array]:
    return _Episode(table.reset(key), kept, jnp.bool_(False)), jnp.float32(0)


def _stepped(
    table: OneSeat, seated: Seated, action: jax.Array, kept: jax.Array, key: jax.Array
) -> tuple[_Episode, jax.Array]:
    seated, reward = table.step(seated, action, key)
    return _Episode(seated, kept, seated.state.terminated), reward


def _report(table: OneSeat, episode: _Episode, reward: jax.Array) -> tuple[_Episode, tuple[jax.Array, ...]]:
    """The observation is flat, which XLA writes several times as fast as a narrow grid."""
    seen, mask = table.view(episode.seated)
    return episode, (seen.ravel(), mask, reward, episode.is_reported_over)


@jax.jit
def _reset(table: OneSeat, key: jax.Array) -> tuple[_Episode, tuple[jax.Array, ...]]:
    return _report(table, *_new_episode(table, *_split(table, key)))


@jax.jit
def _step(table: OneSeat, episode: _Episode, action: jax.Array) -> tuple[_Episode, tuple[jax.Array, ...]]:
    return _report(table, *_stepped(table, episode.seated, action, *_split(table, episode.key)))


_reset_all = jax.jit(jax.vmap(_reset, (None, 0)))


@jax.jit
@functools.partial(jax.vmap, in_axes=(None, 0, 0, 0))
def _reset_some(
    table: OneSeat, episode: _Episode, key: jax.Array, is_wanted: jax.Array
) -> tuple[_Episode, tuple[jax.Array, ...]]:
    return select(is_wanted, _reset(table, key), _report(table, episode, jnp.float32(0)))


@jax.jit
@functools.partial(jax.vmap, in_axes=(None, 0, 0, 0))
def _step_all(
    table: OneSeat, episode: _Episode, action: jax.Array, is_over: jax.Array
) -> tuple[_Episode, tuple[jax.Array, ...]]:
    keys = _split(table, episode.key)
    stepped = _stepped(table, episode.seated, action, *keys)
    new = control_flow.cond(anywhere(is_over), lambda: _new_episode(table, *keys), lambda: stepped)
    return _report(table, *select(is_over, new, stepped))


def _key_words(seed: int, count: int = 1) -> np.ndarray:
    """uint32[count, 2], for this seed and those after it. A generator for each would be far slower."""
    return np.random.Philox(0, int(seed)).random_raw(4 * count).view(np.uint32).reshape(count, 8)[:, :2]


class _Shared:
    """Of one environment and of a vector of them."""

    np_random: Any

    def _set_up(self, game: Game, opponent: Policy | None, seat: int | None, render_mode: str | None) -> Any:
        """Returns the spaces of one observation and one action."""
        self.game, self.render_mode = game, host.checked_mode(render_mode)
        self._table, self._bounds = OneSeat.of(game, opponent, seat), observation_bounds(game)
        self._episode: Any = None
        # A few counts, each with its own range, become a tuple as in Gymnasium's toy text environments, so
        # that an observation can be a key of a dict.
        low, high, _, dtype = self._bounds
        self._is_tuple = np.issubdtype(dtype, np.integer) and np.ndim(high) == 1 and not np.any(low)
        if self._is_tuple:
            seen = spaces.Tuple(spaces.Discrete(most + 1) for most in high.tolist())
        else:
            seen = spaces.Box(*self._bounds)
        return seen, spaces.Discrete(game.num_actions)

    def action_masks(self) -> np.ndarray:
        """bool[..., num_actions], which sb3-contrib asks for by this name."""
        self._require_reset()
        return self._mask.copy()

    def _require_reset(self) -> None:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("call reset first")

    def _next_words(self, *shape: int) -> np.ndarray:
        """For a reset with no seed. A game goes on from its own key, alone and in a vector alike."""
        if self._episode is None:
            return self.np_random.integers(2**32, size=(*shape, 2), dtype=np.uint32)
        return np.array(self._episode.key)

    def _take(self, episode: _Episode, report: tuple[jax.Array, ...]) -> tuple[Any, ...]:
        """The observation, the reward, whether the episode is over, and the info."""
        self._episode, (seen, self._mask, reward, is_over) = episode, map(np.asarray, report)
        if self._is_tuple:
            observation: Any = tuple(seen.tolist() if seen.ndim == 1 else seen.T.astype(np.int64))
        else:
            observation = seen.astype(self._bounds.dtype).reshape(*reward.shape, *self.game.observation_shape)
        return observation, reward, is_over, {"action_mask": self._mask.astype(np.int8)}


class GymnasiumEnv(_Shared, gymnasium.Env):
    metadata = host.METADATA

    def __init__(
        self, game: Game, opponent: Policy | None, seat: int | None, render_mode: str | None
    ) -> None:
        self.observation_space, self.action_space = self._set_up(game, opponent, seat, render_mode)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        host.refuse_if_forked()
        super().reset(seed=seed)
        words = self._next_words() if seed is None else _key_words(seed)[0]
        observation, _, _, info = self._take(*_reset(self._table, words))
        if self.render_mode == "human":
            self.render()
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._require_reset()
        action = np.asarray(action)
        if action.shape or action.dtype.kind not in "iub" or not 0 <= action < self.game.num_actions:
            raise InputError(f"{action} is not in {self.action_space}")
        observation, reward, is_over, info = self._take(*_step(self._table, self._episode, np.int32(action)))
        if self.render_mode == "human":
            self.render()
        return observation, float(reward), bool(is_over), False, info

    def render(self) -> Any:
        self._require_reset()
        state, seat, *_ = self._episode.seated
        return host.rendered(self.game, state, seat, self.render_mode)


class GymnasiumVectorEnv(_Shared, gymnasium.vector.VectorEnv):
    """One jitted call steps every game. One that has ended starts again on the next step."""

    def __init__(
        self,
        game: Game,
        opponent: Policy | None,
        seat: int | None,
        num_envs: int,
        render_mode: str | None,
        max_episode_steps: int | None = None,
    ) -> None:
        check_count("num_envs", num_envs, MAX_ENVS)
        if max_episode_steps is not None:
            check_count("max_episode_steps", max_episode_steps, 2**31 - 1)
        self._step_limit = max_episode_steps or np.inf
        self._steps, self._have_ended = np.zeros(num_envs, int), np.zeros(num_envs, bool)
        if render_mode == "human":
            raise InputError("a vector environment renders only as 'ansi' or 'rgb_array'")
        self.num_envs = num_envs
        self.metadata = host.METADATA | {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = self._set_up(
            game, opponent, seat, render_mode
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """`seed` may be a list with one for each game, and `options["reset_mask"]` may pick the games."""
        for option in set(options or ()) - {"reset_mask"}:
            raise unknown("option of reset", option, ["reset_mask"])
        wanted = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if wanted.shape != (self.num_envs,) or wanted.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans")
        keys = self._seeded_keys(seed)
        if wanted.all():
            started = _reset_all(self._table, keys)
        else:
            self._require_reset()
            started = _reset_some(self._table, self._episode, keys, wanted)
        self._steps[wanted], self._have_ended = 0, self._have_ended & ~wanted
        observations, _, _, info = self._take(*started)
        return observations, self._for_all(info)

    def _seeded_keys(self, seed: Any) -> np.ndarray:
        """Each game starts as a single environment does from its seed. One seed counts up, game by game."""
        if seed is not None and not np.ndim(seed):
            super().reset(seed=int(seed))
            return _key_words(seed, self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise InputError(f"a list of seeds must have {self.num_envs}, not {len(seed)}")
        words = self._next_words(self.num_envs)
        for game, own in enumerate(() if seed is None else seed):
            words[game] = words[game] if own is None else _key_words(own)
        return words

    def step(self, actions: Any) -> tuple[Any, ...]:
        self._require_reset()
        actions, most = np.asarray(actions), self.game.num_actions - 1
        is_shaped = actions.shape == (self.num_envs,) and actions.dtype.kind in "iub"
        if not is_shaped or actions.min() < 0 or actions.max() > most:
            raise InputError(f"the actions must be {self.num_envs} integers from 0 to {most}")
        observations, rewards, are_over, info = self._take(
            *_step_all(self._table, self._episode, actions.astype(np.int32), self._have_ended)
        )
        self._steps = np.where(self._have_ended, 0, self._steps + 1)
        are_cut = self._steps >= self._step_limit
        self._have_ended = are_over | are_cut
        return observations, rewards.astype(np.float64), are_over.copy(), are_cut, self._for_all(info)

    def render(self) -> tuple[Any, ...] | None:
        self._require_reset()
        seated = jax.device_get(self._episode.seated)
        each = (jax.tree.map(lambda x, n=n: x[n], seated) for n in range(self.num_envs))
        mode = self.render_mode
        return tuple(host.rendered(self.game, state, seat, mode) for state, seat, _ in each) if mode else None

    def _for_all(self, info: dict[str, Any]) -> dict[str, Any]:
        return info | {"_action_mask": np.ones(self.num_envs, bool)}


def make_env(
    game: Game, opponent: Policy | None, seat: int | None, num_envs: int | None, render_mode: str | None
) -> GymnasiumEnv | GymnasiumVectorEnv:
    if num_envs is None:
        return GymnasiumEnv(game, opponent, seat, render_mode)
    return GymnasiumVectorEnv(game, opponent, seat, num_envs, render_mode)


def _made(name: str, **keywords: Any) -> Any:
    """Keywords that the adapter does not take are the game's. Gymnasium limits a single game's steps."""
    ours = {key: keywords.pop(key, None) for key in ("opponent", "seat", "render_mode")}
    vector = {key: keywords.pop(key) for key in ("num_envs", "max_episode_steps") if key in keywords}
    game = build(name, **build(name)._from_gymnasium(keywords))
    return GymnasiumVectorEnv(game, **ours, **vector) if vector else GymnasiumEnv(game, **ours)


_made.metadata = host.METADATA  # type: ignore[attr-defined]  # `gymnasium.make` looks for it here.


class _Keywords(dict[str, Any]):
    """An id's keywords. They let `make_vec` build Gymnasium's own vector environment when it needs to.

    `make_vec` refuses `wrappers` and `vector_kwargs` for an id with a vector entry point. But it first pops
    each from its copy of these keywords, which can then take that entry point out of its copy of the spec.
    """

    spec: Any

    def pop(self, key: str, default: Any = None) -> Any:
        value = super().pop(key, default)
        if key in ("wrappers", "vector_kwargs") and value:
            self.spec.vector_entry_point = None
        return value


for _name in available_games():
    _id, _entry = f"jaxgames/{_name.title().replace('_', '')}-v0", f"{__name__}:_made"
    gymnasium.register(_id, _entry, vector_entry_point=_entry, kwargs=(_keywords := _Keywords(name=_name)))
    _keywords.spec = gymnasium.registry[_id]
