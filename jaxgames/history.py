"""Games that are observed with perfect recall."""

import dataclasses
import math
from typing import Any

import jax
import jax.numpy as jnp

from jaxgames._internal.batching import select
from jaxgames._internal.structs import struct
from jaxgames.core import Game, Integer, action_code, check_seat
from jaxgames.registry import as_game


def with_history(game: Game[Any] | str) -> Game[Any]:
    """Makes the same game, observed with perfect recall within a hand.

    Args:
        game: a game or its name.

    Returns:
        A game with the same actions, rewards and deals for a key. Its observation is a float32 vector that
        begins with the plain one. In a trick-taking game, the rest says who played each card and when. In
        any other it holds the seat's earlier observations and its own actions. A game with perfect
        information is returned as it is, since its position says all that matters.
    """
    game = as_game(game)
    if game.has_perfect_information or isinstance(game, _Recalled):
        return game
    return game._with_history() or _Recalled(game)


@struct
class _RecalledState:
    now: Any
    steps: jax.Array
    frames: jax.Array
    """float32[num_players, max_steps, observation + 2]: for each step, what each seat saw before it, a 1,
    and the seat's own action plus 1."""

    current_player = property(lambda self: self.now.current_player)
    terminated = property(lambda self: self.now.terminated)
    forfeited = property(lambda self: self.now.forfeited)
    rewards = property(lambda self: self.now.rewards)


@dataclasses.dataclass(frozen=True)
class _Recalled(Game[Any]):
    """A seat is shown only what it has seen and done before, so this leaks nothing in any game."""

    plain: Game[Any]

    name = property(lambda self: f"{self.plain.name}_with_history")
    num_players = property(lambda self: self.plain.num_players)
    num_actions = property(lambda self: self.plain.num_actions)
    max_steps = property(lambda self: self.plain.max_steps)
    typical_steps = property(lambda self: self.plain.typical_steps)
    has_rounds = property(lambda self: self.plain.has_rounds)
    action_names = property(lambda self: self.plain.action_names)
    has_perfect_information = False

    @property
    def observation_shape(self) -> tuple[int, ...]:
        size = math.prod(self.plain.observation_shape)
        return (size + self.max_steps * (size + 2),)

    def init(self, key: jax.Array) -> _RecalledState:
        return self._started(self.plain.init(key))

    def all_starts(self) -> tuple[_RecalledState, jax.Array]:
        states, probabilities = self.plain.all_starts()
        return jax.vmap(self._started)(states), probabilities

    def step(self, state: _RecalledState, action: Integer, key: jax.Array | None = None) -> _RecalledState:
        def frame(seat: int) -> jax.Array:
            own = jnp.where(state.current_player == seat, action_code(action).astype(jnp.float32) + 1, 0)
            return jnp.concatenate([self._seen(state, seat), jnp.stack([jnp.float32(1), own])])

        frames = state.frames.at[:, state.steps].set(jnp.stack([*map(frame, range(self.num_players))]))
        recalled = select(state.terminated, (state.steps, state.frames), (state.steps + 1, frames))
        return _RecalledState(self.plain.step(state.now, action, key), *recalled)

    def observe(self, state: _RecalledState, player: Integer | None = None) -> jax.Array:
        check_seat(self, player)
        frames = self._of_seat(state, state.current_player if player is None else player).sum(axis=0)
        return jnp.concatenate([self._seen(state, player), frames.ravel()])

    def observe_all(self, state: _RecalledState) -> jax.Array:
        return jnp.append(self.observe(state), self.plain.observe_all(state.now).astype(jnp.float32))

    def legal_action_mask(self, state: _RecalledState) -> jax.Array:
        return self.plain.legal_action_mask(state.now)

    def resample_hidden(self, state: _RecalledState, player: Integer, key: jax.Array) -> _RecalledState:
        """The other seats forget their past, which was that of the true deal."""
        resampled = self.plain.resample_hidden(state.now, player, key)
        return _RecalledState(resampled, state.steps, self._of_seat(state, player))

    def scores(self, state: _RecalledState) -> jax.Array:
        return self.plain.scores(state.now)

    def points_so_far(self, state: _RecalledState) -> jax.Array:
        return self.plain.points_so_far(state.now)

    def position_key(self, state: _RecalledState) -> jax.Array:
        words = jax.lax.bitcast_convert_type(self.observe(state), jnp.uint32)
        return jnp.append(words, self.legal_action_mask(state).astype(jnp.uint32))

    def _deal_number(self, state: _RecalledState, steps: jax.Array) -> jax.Array:
        return self.plain._deal_number(state.now, steps)

    def _ledger(self, state: _RecalledState) -> Any:
        return self.plain._ledger(state.now)

    def _started(self, state: Any) -> _RecalledState:
        shape = self.num_players, self.max_steps, math.prod(self.plain.observation_shape) + 2
        return _RecalledState(state, jnp.int32(0), jnp.zeros(shape, jnp.float32))

    def _seen(self, state: _RecalledState, seat: Integer | None) -> jax.Array:
        return self.plain.observe(state.now, seat).ravel().astype(jnp.float32)

    def _of_seat(self, state: _RecalledState, seat: Integer) -> jax.Array:
        is_own = jnp.arange(self.num_players, dtype=jnp.uint32) == action_code(seat)
        return jnp.where(is_own[:, None, None], state.frames, 0)
