"""The cards of a game of Blackjack, as a record has them: in the order in which they leave the shoe."""

import collections
import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.blackjack.shoe import ACE, TEN
from jaxgames.blackjack.state import SPLIT, cards_in
from jaxgames.core.deals import Deals
from jaxgames.errors import InputError

_ROOM = 20
"""A game has at most this many more cards than steps."""


class _StackedShoe(NamedTuple):
    """Stands in for a state's shoe during one step, and deals the script's cards."""

    script: jax.Array
    dealt: jax.Array
    rest: Any

    @property
    def cards(self) -> Any:
        return self.rest.cards

    @property
    def discards(self) -> Any:
        return self.rest.discards

    def draw(self, word: jax.Array, wanted: Any = True) -> tuple[jax.Array, "_StackedShoe"]:
        card = self.script.at[self.dealt].get(mode="fill", fill_value=TEN)
        return card, _StackedShoe(
            self.script, self.dealt + jnp.int32(wanted), self.rest.without(card, wanted)
        )

    def with_discards(self, full: Any) -> "_StackedShoe":
        return self._replace(rest=self.rest.with_discards(full))


class BlackjackDeals(Deals):
    json_keys = ("cards",)

    def to_json(self, states: Any, actions: np.ndarray, lengths: np.ndarray) -> list[dict[str, Any]]:
        trails, dealer_trails, forfeited, is_betting = map(
            np.asarray, (states.trail, states.dealer_trail, states.forfeited, states.is_betting)
        )
        splits = states.splits

        def first_cards(game: int, step: int) -> list[int]:
            return cards_in(trails[game, step]) + cards_in(dealer_trails[game, step])

        def dealt_by(game: int, step: int) -> list[int]:
            before, after = (game, step), (game, step + 1)
            if forfeited[after] or is_betting[before]:
                return [] if forfeited[after] else first_cards(*after)
            has_split = actions[before] == SPLIT and splits.card[after]  # The peek may end the round first.
            cards, listed = [], 1 if has_split else len(cards_in(trails[before]))
            if splits is not None and splits.finished[after] > splits.finished[before]:
                cards, listed = cards_in(splits.last_trail[after])[listed:], 1
            return cards + cards_in(trails[after])[listed:] + cards_in(dealer_trails[after])[2:]

        def cards_of(game: int, length: int) -> list[int]:
            first = [] if self.game.has_rounds else first_cards(game, 0)
            return first + [card for step in range(length) for card in dealt_by(game, step)]

        return [{"cards": cards_of(*x)} for x in enumerate(np.minimum(lengths, self.game.max_steps - 1))]

    def script(self, cards: dict[str, Any]) -> tuple[np.ndarray, int]:
        values, least, most = (
            cards.get("cards"),
            0 if self.game.has_rounds else 4,
            self.game.max_steps + _ROOM,
        )
        if not (isinstance(values, list) and least <= len(values) <= most) or not all(
            value in range(ACE, TEN + 1) for value in values
        ):
            raise InputError(f'"cards" must be a list of {least} to {most} values from 1 to 10')
        full = self.game.full_counts  # Any cards past a whole shoe come from its discards.
        for part in np.split(np.array(values, int), [full.sum()]) if self.game.decks else ():
            for value, copies in collections.Counter(part.tolist()).items():
                if copies > full[value - 1]:
                    raise InputError(f"the shoe does not hold {copies} cards of value {value}")
        return np.array(values + [TEN] * (most - len(values)), np.uint32), len(values)

    def init(self, script: jax.Array) -> tuple[Any, Any]:
        if self.game.has_rounds:
            return super().init(script)
        shoe = self.game.full_shoe()
        for card in script[:4]:
            shoe = shoe.without(card)
        return self.game.dealt(*script[:4], shoe=shoe), 4

    def step(self, state: Any, dealt: jax.Array, action: jax.Array, script: jax.Array) -> tuple[Any, Any]:
        stacked = dataclasses.replace(state, shoe=_StackedShoe(script, dealt, state.shoe))
        reached = self.game.step(stacked, action, jax.random.key(0))
        return dataclasses.replace(reached, shoe=reached.shoe.rest), reached.shoe.dealt
