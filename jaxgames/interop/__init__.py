"""The games behind the interfaces of Pgx, Gymnasium, PettingZoo and gymnax. Each is imported when used."""

import importlib
from typing import Any

from jaxgames.core import Game, Policy
from jaxgames.errors import require_extra
from jaxgames.registry import as_game

__all__ = ["to_gymnasium", "to_gymnax", "to_pettingzoo", "to_pgx"]


def to_pgx(game: Game | str) -> Any:
    """A `pgx.Env`."""
    return _adapter("pgx").PgxEnv(as_game(game))


def to_gymnasium(
    game: Game | str,
    opponent: Policy | None = None,
    seat: int | None = None,
    num_envs: int | None = None,
    render_mode: str | None = None,
) -> Any:
    """A `gymnasium.Env` for one seat or, with `num_envs`, a `VectorEnv` that steps on the device.

    `opponent` plays the other seats, by default at random. With `seat=None`, each episode draws the seat.
    """
    adapter, game = _adapter("gymnasium"), as_game(game)
    if num_envs is None:
        return adapter.GymnasiumEnv(game, opponent, seat, render_mode)
    return adapter.GymnasiumVectorEnv(game, opponent, seat, num_envs, render_mode)


def to_pettingzoo(game: Game | str, render_mode: str | None = None) -> Any:
    """An AEC environment, in the wrappers that PettingZoo's classic games have."""
    return _adapter("pettingzoo").wrapped(as_game(game), render_mode)


def to_gymnax(game: Game | str, opponent: Policy | None = None, seat: int | None = None) -> Any:
    """A gymnax `Environment` for one seat, with `opponent` and `seat` as in `to_gymnasium`."""
    return _adapter("gymnax").GymnaxEnv(as_game(game), opponent, seat)


def _adapter(library: str) -> Any:
    require_extra(library, library)
    return importlib.import_module(f"jaxgames.interop.{library}")
