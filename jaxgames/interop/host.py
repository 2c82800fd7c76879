"""What the adapters that are driven from Python share."""

import os
from typing import Any

import jax

from jaxgames.core import Game
from jaxgames.errors import unknown
from jaxgames.pictures import to_pixels, to_text

_MODES = ["ansi", "human", "rgb_array"]
METADATA = {"render_modes": _MODES, "render_fps": 2}
_is_forked_with_jax = False


def refuse_if_forked() -> None:
    """JAX's threads do not survive a fork, so a forked process would wait for them for ever."""
    if _is_forked_with_jax:
        raise RuntimeError(
            "JAX was already running when this process was forked, and would hang. Use the vector "
            "environment that gymnasium.make_vec gives by default, or start the workers afresh: "
            'pass vector_kwargs={"context": "spawn"} to make_vec, or start_method="spawn" to SubprocVecEnv.'
        )


def _note_fork() -> None:
    from jax._src import xla_bridge  # JAX has no public way to ask whether it has started.

    global _is_forked_with_jax
    _is_forked_with_jax = xla_bridge.backends_are_initialized()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def split_words(words: jax.Array) -> tuple[jax.Array, jax.Array]:
    """An episode keeps two words from numpy, whatever JAX's default PRNG. Gives new ones, and a key."""
    kept, used = jax.random.split(jax.random.wrap_key_data(words, impl="threefry2x32"))
    return jax.random.key_data(kept), used


def checked_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, *_MODES):
        raise unknown("render mode", render_mode, _MODES)
    return render_mode


def rendered(game: Game, state: Any, player: Any, render_mode: str | None) -> Any:
    """The text for "ansi", and pixels for "rgb_array". For "human" the text is printed."""
    if render_mode == "rgb_array":
        return to_pixels(game, state, player)
    if render_mode == "human":
        print(to_text(game, state, player), end="\n\n")
    return to_text(game, state, player) if render_mode == "ansi" else None
