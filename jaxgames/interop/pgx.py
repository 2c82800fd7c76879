"""A Pgx environment."""

import os
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import pgx
from flax import struct

from jaxgames._internal.batching import computed_once, entry, select
from jaxgames.core import Game, check_seat
from jaxgames.interop.one_seat import drawn_seat
from jaxgames.pictures import to_svg


@struct.dataclass
class PgxState(pgx.State):
    _x: Any
    """Our state."""
    _first_player: jax.Array
    """Pgx draws the player id that seat 0 has. The other ids follow in the order of play."""
    _game: Game = struct.field(pytree_node=False)

    @property
    def env_id(self) -> str:
        return self._game.name

    def to_svg(self, *, color_theme: str | None = None, scale: float | None = None) -> str:
        return to_svg(self._game, self._x)

    def save_svg(self, filename: str | os.PathLike[str], **style: Any) -> None:
        Path(filename).write_text(self.to_svg(**style), encoding="utf-8")


class PgxEnv(pgx.Env):
    """An illegal action costs Pgx's own penalty."""

    def __init__(self, game: Game) -> None:
        self.game = game

    @property
    def id(self) -> str:
        return self.game.name

    @property
    def version(self) -> str:
        return "v0"

    @property
    def num_players(self) -> int:
        return self.game.num_players

    def init(self, key: jax.Array) -> PgxState:
        return self._init(key)

    def step(self, state: PgxState, action: jax.Array, key: jax.Array | None = None) -> PgxState:
        """As the base class's, but it chooses among our few words, and only then makes the arrays."""
        is_over = state.terminated | state.truncated
        ours = computed_once(select(is_over, state._x, self.game.step(state._x, action, key)))
        reached = self._wrapped(ours, state._first_player, state._step_count + ~is_over)
        penalty, ids = self._illegal_action_penalty, jnp.arange(self.num_players, dtype=jnp.int32)
        for_forfeit = jnp.where(ids == state.current_player, penalty, -penalty * (self.num_players - 1))
        rewards = jnp.where(is_over, 0, jnp.where(ours.forfeited, jnp.float32(for_forfeit), reached.rewards))
        terminated = state.terminated | reached.terminated
        return reached.replace(rewards=rewards, terminated=terminated, truncated=state.truncated)

    def _init(self, key: jax.Array) -> PgxState:
        init_key = jax.random.split(key)[0]
        return self._wrapped(self.game.init(init_key), drawn_seat(self.game, key), jnp.int32(0))

    _step = step  # The base class requires it.

    def _observe(self, state: PgxState, player_id: jax.Array) -> jax.Array:
        check_seat(self.game, player_id)
        seat, exists = (
            (player_id - state._first_player) % self.num_players,
            (player_id >= 0) & (player_id < self.num_players),
        )
        return self.game.observe(state._x, jnp.where(exists, seat, -1))

    def _wrapped(self, state: Any, first: jax.Array, steps: jax.Array) -> PgxState:
        seats = self.num_players
        fields: dict[str, Any] = {
            "current_player": (state.current_player + first) % seats,
            "observation": self.game.observe(state),
            "rewards": jnp.stack([entry(state.rewards, (x - first) % seats) for x in range(seats)]),
            "terminated": state.terminated,
            "truncated": jnp.bool_(False),
            "legal_action_mask": self.game.legal_action_mask(state),
            "_step_count": steps,
        }
        return PgxState(**fields, _x=state, _first_player=first, _game=self.game)
