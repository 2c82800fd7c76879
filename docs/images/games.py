"""Draws games.svg, beside this file."""

from pathlib import Path

import jax

import jaxgames
from jaxgames.pictures import svg

PLIES = {"connect_four": 15, "othello": 25, "blackjack": 0, "euchre": 23}
PLIES |= {"sergeant_major": 17, "oh_hell": 14, "five_hundred": 20}


def picture(name: str, ply: int) -> svg.Drawing:
    game = jaxgames.make(name)
    states = jaxgames.rollout(game, [game.random_action] * game.num_players, jax.random.key(4)).states
    view = game.picture.view(jax.tree.map(lambda leaf: leaf[ply], states), 0)
    return svg.draw(view._replace(notes=[game.title, *view.notes]))


pictures = [picture(name, ply) for name, ply in PLIES.items()]
Path(__file__).with_suffix(".svg").write_text(svg.grid(pictures, columns=4).document(), encoding="utf-8")
