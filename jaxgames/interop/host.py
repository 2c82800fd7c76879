"""What the adapters that are driven from Python share."""

from typing import Any

from jaxgames.core import Game
from jaxgames.errors import unknown
from jaxgames.pictures import to_text

METADATA = {"render_modes": ["ansi", "human"], "render_fps": 2}


def checked_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "ansi", "human"):
        raise unknown("render mode", render_mode, ("ansi", "human"))
    return render_mode


def rendered(game: Game, state: Any, player: Any, render_mode: str | None) -> str | None:
    """The text for "ansi". For "human" it is printed."""
    if render_mode == "human":
        print(to_text(game, state, player), end="\n\n")
    return to_text(game, state, player) if render_mode == "ansi" else None
