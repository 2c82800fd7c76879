"""The games behind the interfaces of Pgx, Gymnasium, PettingZoo and gymnax. Each is imported when used."""

import importlib
from typing import Any

from jaxgames.core import Game, Policy
from jaxgames.errors import require_extra
from jaxgames.registry import as_game

__all__ = ["to_gymnasium", "to_gymnax", "to_pettingzoo", "to_pgx"]


def to_pgx(game: Game | str) -> Any:
    """Wraps a game in Pgx's interface.

    Args:
        game: a game or its name.

    Returns:
        A `pgx.Env`, for `jit` and `vmap`.

    Raises:
        ModuleNotFoundError: if the extra `jaxgames[pgx]` is not installed.
    """
    return _adapter("pgx").PgxEnv(as_game(game))


def to_gymnasium(
    game: Game | str,
    opponent: Policy | None = None,
    seat: int | None = None,
    num_envs: int | None = None,
    render_mode: str | None = None,
) -> Any:
    """Wraps one seat of a game in Gymnasium's interface.

    Args:
        game: a game or its name.
        opponent: the policy in every other seat. The default plays at random.
        seat: the learner's seat. With None, each episode draws one at random.
        num_envs: the number of games in a vector environment, which steps them all in one jitted call.
        render_mode: None, "ansi" for text, "rgb_array" for uint8[512, 512, 3], or "human" to print each step.

    Returns:
        A `gymnasium.Env` or, with `num_envs`, a `gymnasium.vector.VectorEnv`. The legal actions are in
        `info["action_mask"]` and `action_masks()`.

    Raises:
        ModuleNotFoundError: if the extra `jaxgames[gymnasium]` is not installed.
    """
    return _adapter("gymnasium").make_env(as_game(game), opponent, seat, num_envs, render_mode)


def to_pettingzoo(game: Game | str, render_mode: str | None = None) -> Any:
    """Wraps a game in PettingZoo's interface.

    Args:
        game: a game or its name.
        render_mode: None, "ansi" for text, "rgb_array" for uint8[512, 512, 3], or "human" to print each step.

    Returns:
        An AEC environment, in the same wrappers as PettingZoo's classic games. `player_0` is seat 0.

    Raises:
        ModuleNotFoundError: if the extra `jaxgames[pettingzoo]` is not installed.
    """
    return _adapter("pettingzoo").wrapped(as_game(game), render_mode)


def to_gymnax(game: Game | str, opponent: Policy | None = None, seat: int | None = None) -> Any:
    """Wraps one seat of a game in gymnax's interface.

    Args:
        game: a game or its name.
        opponent: the policy in every other seat. The default plays at random.
        seat: the learner's seat. With None, each episode draws one at random.

    Returns:
        A gymnax `Environment`, for `jit` and `vmap`. The legal actions are in `state.action_mask`.

    Raises:
        ModuleNotFoundError: if the extra `jaxgames[gymnax]` is not installed.
    """
    return _adapter("gymnax").GymnaxEnv(as_game(game), opponent, seat)


def _adapter(library: str) -> Any:
    require_extra(library, library)
    return importlib.import_module(f"jaxgames.interop.{library}")
