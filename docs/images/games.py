"""Draws games.svg, beside this file."""

from pathlib import Path

import jax

import jaxgames
from jaxgames.names import TITLES
from jaxgames.pictures import svg
from jaxgames.pictures.views import view_of

PLIES = {"connect_four": 15, "othello": 25, "blackjack": 0, "euchre": 23, "sergeant_major": 17}


def picture(name: str, ply: int) -> svg.Picture:
    game = jaxgames.make(name)
    states = jaxgames.rollout(game, [game.random_action] * game.num_players, jax.random.key(4)).states
    view = view_of(game, jax.tree.map(lambda leaf: leaf[ply], states), 0)
    return svg.draw(view._replace(notes=[TITLES[name], *view.notes]))


pictures = [picture(name, ply) for name, ply in PLIES.items()]
Path(__file__).with_suffix(".svg").write_text(svg.grid(pictures, columns=5).document(), encoding="utf-8")
