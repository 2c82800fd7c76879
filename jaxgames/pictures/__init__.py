"""States as text and SVG, and rollouts as animations."""

import os
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames._internal.files import write_whole
from jaxgames.core import Game, Integer, check_seat
from jaxgames.core.picture import Picture, View
from jaxgames.episodes import Trajectory
from jaxgames.errors import InputError, about_file
from jaxgames.pictures import svg, text
from jaxgames.registry import every_rule_set

__all__ = ["save_animation", "to_svg", "to_text"]

MOST_SHOWN = 16


def to_text(game: Game, state: Any, player: Integer | None = None) -> str:
    """Draws a state as text.

    Args:
        game: a game with a picture.
        state: one state, or a batch, of which the first 16 are drawn.
        player: the seat whose view is drawn. With None, every card is shown.

    Returns:
        The board or the hands, and whose turn it is.

    Raises:
        InputError: if the game has no picture, or no such seat.
    """
    views, note = _views(game, state, player)
    return "\n\n".join([*map(text.draw, views), *filter(None, [note])])


def to_svg(game: Game, state: Any, player: Integer | None = None) -> str:
    """Draws a state as SVG.

    Args:
        game: a game with a picture.
        state: one state, or a batch, of which the first 16 are drawn.
        player: the seat whose view is drawn. With None, every card is shown.

    Returns:
        An SVG document. A batch is drawn as a grid.

    Raises:
        InputError: if the game has no picture, or no such seat.
    """
    views, note = _views(game, state, player)
    drawings = list(map(svg.draw, views))
    return (svg.grid(drawings, note=note) if len(drawings) > 1 else drawings[0]).document()


def to_pixels(game: Game, state: Any, player: Integer | None) -> np.ndarray:
    from jaxgames.pictures import raster  # `import jaxgames` loads only JAX and numpy.

    return raster.frame(svg.draw(picture_of(game).view(jax.device_get(state), _seat(game, player))))


def save_animation(
    game: Game,
    trajectory: Trajectory,
    path: str | os.PathLike[str],
    player: Integer | None = None,
    seconds: float = 0.6,
) -> None:
    """Writes one game as an SVG animation, which plays in a browser.

    Args:
        game: a game with a picture.
        trajectory: one game, as `rollout` gives it, with no batch axis.
        path: the file to write. Its name must end with .svg.
        player: the seat whose view is drawn. With None, every card is shown.
        seconds: how long each step is shown.

    Raises:
        InputError: if an argument is wrong, or the file cannot be written.
    """
    if np.ndim(trajectory.live) != 1:
        raise InputError("an animation shows one game; take it from the batch with jax.tree.map")
    if Path(path).suffix.lower() != ".svg" or not seconds > 0:
        raise InputError("an animation needs a name that ends with .svg, and seconds above 0")
    seat, (states, actions, _, live) = _seat(game, player), jax.device_get(trajectory)
    picture = picture_of(game)
    frames = [_at(states, step) for step in range(min(live.sum() + 1, len(live)))]
    if live.all():  # The last step deals nothing, so any key will do.
        frames.append(game.step(frames[-1], actions[-1], jax.random.key(0)))
    moves = [
        "Start",
        *(
            picture.describe_action(state, action, seat)
            for state, action in zip(frames, actions[live], strict=False)
        ),
    ]
    views = [picture.view(state, seat) for state in frames]
    drawings = [
        svg.draw(view._replace(notes=[*view.notes, move])) for view, move in zip(views, moves, strict=True)
    ]
    with about_file(path):
        write_whole(Path(path), svg.animation(drawings, seconds).document().encode())


def game_of_state(state: Any) -> Game:
    """A state does not hold its game, so this asks each game whether the state is its own."""
    first = _at(state, (0,) * np.ndim(state.terminated))
    return next(filter(None, (x.picture._game_of(first) for x in every_rule_set() if x.picture)))


def picture_of(game: Game) -> Picture:
    if game.picture is None:
        raise InputError(f"there is no picture of {game.name}")
    return game.picture


def _views(game: Game, state: Any, player: Integer | None) -> tuple[list[View], str]:
    shape, seat = np.shape(state.terminated), _seat(game, player)
    if not (count := int(np.prod(shape))):
        raise InputError("this batch holds no state")
    places = (np.unravel_index(number, shape) for number in range(min(count, MOST_SHOWN)))
    views = [picture_of(game).view(_at(state, place), seat) for place in places]
    return views, f"The first {MOST_SHOWN} of {count:,} states" * (count > MOST_SHOWN)


def _seat(game: Game, player: Integer | None) -> int | None:
    seat = None if player is None else int(player)
    check_seat(game, seat)
    return seat


def _at(tree: Any, index: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf[index], tree)
