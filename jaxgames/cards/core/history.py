"""What was played in this hand, and by whom, for a game that is observed with perfect recall."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import select
from jaxgames.cards.core.state import PLAYING, CardState


class History(NamedTuple):
    """Each entry of `cards` and `choices` is 8 × a number + 1 + the seat that acted, or 0 until one has.

    Attributes:
        dealt: bool[seats, cards], the hands as they were dealt.
        cards: uint16[cards]. A card's number counts the cards played in this hand up to it.
        choices: uint16[the most other steps of a hand], in their order. The number is the action plus 1.
    """

    dealt: jax.Array
    cards: jax.Array
    choices: jax.Array

    @staticmethod
    def features(cards: int, choices: int, seats: int) -> int:
        return cards + (seats + 1) * (cards + choices)

    @staticmethod
    def of_new_hand(state: CardState, cards: int, choices: int) -> "History":
        dealt = jnp.stack([state.hand(seat).flags(cards) for seat in range(len(state.teams))])
        return History(dealt, jnp.zeros(cards, jnp.uint16), jnp.zeros(choices, jnp.uint16))

    def after(self, state: CardState, action: jax.Array) -> "History":
        """With the legal action that is played in this state."""

        def written(row: jax.Array, place: jax.Array, number: jax.Array) -> jax.Array:
            entry = (8 * number + 1 + state.current_player).astype(row.dtype)
            return jnp.where(np.arange(len(row), dtype=np.int32) == place, entry, row)

        played = self._replace(cards=written(self.cards, action, state.played.size() + 1))
        chosen = self._replace(
            choices=written(self.choices, (self.choices > 0).sum(dtype=jnp.int32), action + 1)
        )
        return select(state.phase == PLAYING, played, chosen)

    def seen_by(self, state: CardState, seat: jax.Array) -> list[Any]:
        """Booleans and int32s, with the seats counted from this one."""
        parts = [self.dealt[seat]]
        for row in (self.cards, self._known_choices(seat)):
            entries = row.astype(jnp.int32)
            places = state.places_after(seat, (entries & 7) - 1)
            parts += [*((entries > 0) & (places == place) for place in range(len(self.dealt))), entries >> 3]
        return parts

    def known_to(self, seat: jax.Array, resampled: CardState) -> "History":
        """For a determinization. The other seats were dealt what they now hold, and what they have played."""
        seats, cards = self.dealt.shape
        guessed = jnp.stack(
            [resampled.hand(x).flags(cards) | (self.cards & 7 == x + 1) for x in range(seats)]
        )
        dealt = jnp.where(np.arange(seats, dtype=np.int32)[:, None] == seat, self.dealt, guessed)
        return History(dealt, self.cards, self._known_choices(seat))

    def _known_choices(self, seat: jax.Array) -> jax.Array:
        """A call is public. A card that is given or discarded is its chooser's secret."""
        is_known = (self.choices >> 3 > len(self.cards)) | ((self.choices & 7).astype(jnp.int32) == seat + 1)
        return jnp.where(is_known, self.choices, self.choices & 7)
