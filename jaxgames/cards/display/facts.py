"""A trick-taking position as NumPy values, for its picture and its words."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.cards.core.rules import TrickRules
from jaxgames.cards.core.state import CardState
from jaxgames.cards.display.names import CARD_NAMES
from jaxgames.core.picture import Plays

Facts = dict[str, Any]


def facts_of(game: TrickRules, state: CardState) -> Facts:
    return jax.device_get(_facts(game, state))


@functools.partial(jax.jit, static_argnums=0)
def _facts(game: TrickRules, state: CardState) -> Facts:
    scalars = "current_player terminated forfeited trump turned dealer leader phase hands_played on_table"
    facts, seats = {name: getattr(state, name) for name in scalars.split()}, range(game.num_players)
    for name in ("tricks", "team_tricks", "total_tricks", "points"):
        facts[name] = jnp.stack([getattr(state, name)(seat) for seat in seats])
    if game.pre_play:
        facts["owed"], facts["owed_to"] = game.pre_play._owed(state, game.hand_size)
        facts["passed"] = game.pre_play._passed(state)
    cards = jnp.arange(game.num_cards, dtype=jnp.int32)
    return facts | {
        "hands": jnp.stack([state.hand(seat).flags(game.num_cards) for seat in seats]),
        "played": (state.played & ~state.table_cards).flags(game.num_cards),
        "aside": (game.deck & ~state.played & ~state.held).flags(game.num_cards),
        "table": jnp.stack([state.card_at(place) for place in seats[:-1]]),
        "led": game.suit_led(state),
        "suits": game.suit(state, cards),
        "heights": game.height(state, cards),
        "targets": jnp.stack([game.target(state, seat) for seat in seats]),
        "has_target": jnp.stack([game.has_target(state, seat) for seat in seats]),
        "winners": game.winners(state),
        "is_decided": game.leaders(state)[1],
    }


def trick_of(facts: Facts) -> Plays:
    cards, seats = facts["table"][: facts["on_table"]], len(facts["hands"])
    return [(int(facts["leader"] + place) % seats, CARD_NAMES[card]) for place, card in enumerate(cards)]


def card_names(flags: np.ndarray) -> list[str]:
    return [CARD_NAMES[card] for card in np.flatnonzero(flags)]
