"""What a step of a card game brought about, in words for one seat."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.cards.fields import SEATS
from jaxgames.cards.game import TrickGame
from jaxgames.cards.state import DISCARDING
from jaxgames.names import CARDS


class Outcome(NamedTuple):
    sentences: list[str]
    shows_cards: bool
    """Whether cards came to the seat from a trade or the kitty."""


@functools.partial(jax.jit, static_argnums=0)
def _facts(game: TrickGame, state: Any, seat: int) -> tuple[jax.Array, ...]:
    points = jnp.stack([state.points(x) for x in SEATS])
    return game.scores(state), points, state.hands_played, state.hand(seat).flags()


def outcome(game: TrickGame, state: Any, action: int, reached: Any, seat: int) -> Outcome:
    (tricks, points, hands, held), (new_tricks, new_points, new_hands, now_held) = (
        jax.device_get(_facts(game, x, seat)) for x in (state, reached)
    )
    sentences = [
        "You take the trick" if x == seat else f"Seat {x} takes the trick"
        for x in np.flatnonzero(new_tricks - tricks)
    ]
    if new_hands > hands:
        earned = ", ".join(f"seat {x} {gain:+d}" for x, gain in enumerate(new_points - points))
        return Outcome([*sentences, f"Hand {new_hands} scores: {earned}"], False)
    held = held & ((np.arange(len(CARDS)) != action) | (int(state.current_player) != seat))
    got, returned = (
        " ".join(CARDS[x] for x in np.flatnonzero(cards)) for cards in (now_held & ~held, held & ~now_held)
    )
    if got:
        sentences.append(f"The kitty is {got}" if state.phase == DISCARDING else f"You get {got}")
    if returned:
        sentences.append(f"You must return {returned}")
    return Outcome(sentences, bool(got))
