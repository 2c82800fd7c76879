"""A hand of poker in a picture and in a record."""

from typing import Any

import jax
import numpy as np

from jaxgames.cards.display.names import SUIT_LETTERS, SUIT_SIGNS
from jaxgames.core.deals import Deals
from jaxgames.core.picture import HIDDEN, Picture, Plain, counted
from jaxgames.errors import InputError

_AS_LETTERS = str.maketrans(SUIT_SIGNS, SUIT_LETTERS)


class PokerPicture(Picture):
    def _game_of(self, state: Any) -> Any:
        like = jax.eval_shape(self.game.init, jax.random.key(0))
        return self.game if type(state) is type(like) and state.bets.shape == like.bets.shape else None

    def view(self, state: Any, player: int | None) -> Plain:
        game, state = self.game, jax.device_get(state)
        names, is_open = [game.card_names[x] for x in state.cards], player is None or state.is_showdown
        lines = [
            f"{name}: {names[seat] if is_open or seat == player else HIDDEN}, {counted(chips, 'chip')} in"
            for seat, (name, chips) in enumerate(zip(game.seat_names, state.stakes.tolist(), strict=True))
        ]
        lines += [f"Public card: {name if state.round or player is None else HIDDEN}" for name in names[2:]]
        for number, bets in enumerate(state.bets, 1):
            if made := ", ".join(game.action_names[x] for x in bets if x >= 0):
                lines.append(f"Round {number}: {made}")
        if not state.terminated:
            return Plain(lines, [f"{game.seat_names[state.current_player]} to move"])
        won = int(state.rewards.max())
        chips = f" {counted(won, 'chip')}" if won and not state.forfeited else ""
        return Plain(lines, [self._ending(state.forfeited, state.rewards > 0) + chips])


class PokerDeals(Deals):
    json_keys = ("cards",)

    def to_json(self, states: Any, actions: np.ndarray, lengths: np.ndarray) -> list[dict[str, Any]]:
        return [{"cards": " ".join(self._codes[x] for x in row)} for row in np.asarray(states.cards)[:, 0]]

    def script(self, cards: dict[str, Any]) -> tuple[np.ndarray, int]:
        written, count = str(cards.get("cards")).upper().translate(_AS_LETTERS).split(), self.game.rounds + 1
        if not len(written) == len({*written} & {*self._codes}) == count:
            raise InputError(f'"cards" must be {count} different cards of "{" ".join(self._codes)}"')
        return np.array([*map(self._codes.index, written)], np.uint32), 0

    def init(self, script: jax.Array) -> tuple[Any, Any]:
        return self.game.dealt(script), 0

    @property
    def _codes(self) -> list[str]:
        return [name.translate(_AS_LETTERS) for name in self.game.card_names]
