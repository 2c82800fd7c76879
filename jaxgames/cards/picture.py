"""A trick-taking game as rows of cards, and its steps in words."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.cards.card_set import JOKER, NO_SUIT
from jaxgames.cards.names import CARD_NAMES, SUIT_SIGNS
from jaxgames.cards.rules import TrickRules
from jaxgames.cards.state import DISCARDING, GIVING, PLAYING, CardState
from jaxgames.core.picture import HIDDEN, Outcome, Picture, Plays, Row, Table

Facts = dict[str, Any]
"""A state's fields as NumPy values, from one compiled call."""


class CardPicture(Picture):
    def _game_of(self, state: Any) -> Any:
        return state.game if isinstance(state, CardState) else None

    def view(self, state: CardState, player: int | None) -> Table:
        facts = jax.device_get(_facts(self.game, state))
        trick = _trick(facts)
        rows = [self._hand_row(facts, seat, player in (None, seat)) for seat in range(self.game.num_players)]
        rows.append(Row("On the table", [card for _, card in trick]))
        rows.append(Row("In earlier tricks", _names(facts["played"])))
        if player is None:
            rows.append(Row("Out of play", _names(facts["aside"])))
        is_new_hand = not facts["terminated"] and not facts["tricks"].any()
        return Table(rows, self._notes(facts), max(self.game.most_in_hand, 10), trick, is_new_hand)

    def _outcome(self, state: CardState, action: int, reached: CardState, player: int) -> Outcome:
        before, after = jax.device_get([_facts(self.game, state), _facts(self.game, reached)])
        sentences, trick = [], []
        for taker in np.flatnonzero(after["total_tricks"] - before["total_tricks"]):
            sentences.append("You take the trick" if taker == player else f"Seat {taker} takes the trick")
            trick = [*_trick(before), (int(before["current_player"]), CARD_NAMES[action])]
        if after["hands_played"] > before["hands_played"]:
            gains = enumerate(after["points"] - before["points"])
            scores = ", ".join(f"seat {seat} {gain:+d}" for seat, gain in gains)
            return Outcome([*sentences, f"Hand {after['hands_played']} scores: {scores}"], trick=trick)

        chosen = (np.arange(self.game.num_cards) == action) & (before["current_player"] == player)
        kept, held = before["hands"][player] & ~chosen, after["hands"][player]
        received, returned = " ".join(_names(held & ~kept)), " ".join(_names(kept & ~held))
        if received:
            is_kitty = DISCARDING in (before["phase"], after["phase"])
            sentences.append(f"The kitty is {received}" if is_kitty else f"You get {received}")
        if returned:
            sentences.append(f"You must return {returned}")
        return Outcome(sentences, shows_cards=bool(received), trick=trick)

    def _action_name(self, state: CardState, action: int, player: int | None) -> str:
        name = self.game.action_names[action]
        if action >= self.game.num_cards or state.phase == PLAYING:
            return name
        is_known = player in (None, int(state.current_player))  # The card is its mover's secret.
        return f"{'gives' if state.phase == GIVING else 'discards'} {name if is_known else 'a card'}"

    def _ending(self, forfeited: bool, winners: Sequence[bool]) -> str:
        is_one_team = len({team for team, won in zip(self.game.teams, winners, strict=True) if won}) == 1
        ending = super()._ending(forfeited, winners)
        return ending.replace("share the win", "win") if is_one_team else ending

    def _hand_row(self, facts: Facts, seat: int, is_shown: bool) -> Row:
        partners = [
            x for x, team in enumerate(self.game.teams) if team == self.game.teams[seat] and x != seat
        ]
        roles = ["dealer"] * int(seat == facts["dealer"]) + [f"with {partner}" for partner in partners]
        owner = f"Seat {seat} ({', '.join(roles)})" if roles else f"Seat {seat}"
        target = f", {self.game.target_name} {facts['targets'][seat]}" if facts["has_target"][seat] else ""
        cards = _names(facts["hands"][seat])
        return Row(
            f"{owner}: tricks {facts['tricks'][seat]}{target}, score {facts['points'][seat]}",
            cards if is_shown else [HIDDEN] * len(cards),
            is_to_move=bool(seat == facts["current_player"] and not facts["terminated"]),
        )

    def _notes(self, facts: Facts) -> list[str]:
        if facts["terminated"]:
            return [self._ending(facts["forfeited"], facts["winners"])]
        hand = f"Hand {facts['hands_played'] + 1}"
        if facts["trump"] != NO_SUIT:
            hand += f", trumps {SUIT_SIGNS[facts['trump']]}"
        elif facts["phase"] in (PLAYING, DISCARDING) or facts["on_table"]:
            hand += ", no trumps"
        if self.game.trumps == "turned":
            hand += f", by the {CARD_NAMES[facts['turned']]}"
        if facts["led"] != NO_SUIT and facts["trump"] == NO_SUIT and facts["table"][0] == JOKER:
            hand += f", the joker calls for {SUIT_SIGNS[facts['led']]}"
        task = "play" if facts["phase"] == PLAYING else self.game.pre_play.tasks[int(facts["phase"])]
        return [f"Seat {facts['current_player']} to {task}", hand]


@functools.partial(jax.jit, static_argnums=0)
def _facts(game: TrickRules, state: CardState) -> Facts:
    scalars = "current_player terminated forfeited trump turned dealer leader phase hands_played on_table"
    facts, seats = {name: getattr(state, name) for name in scalars.split()}, range(game.num_players)
    for name in ("tricks", "total_tricks", "points"):
        facts[name] = jnp.stack([getattr(state, name)(seat) for seat in seats])
    return facts | {
        "hands": jnp.stack([state.hand(seat).flags(game.num_cards) for seat in seats]),
        "played": (state.played & ~state.table_cards).flags(game.num_cards),
        "aside": (game.deck & ~state.played & ~state.held).flags(game.num_cards),
        "table": jnp.stack([state.card_at(place) for place in seats[:-1]]),
        "led": game.suit_led(state),
        "targets": jnp.stack([game.target(state, seat) for seat in seats]),
        "has_target": jnp.stack([game.has_target(state, seat) for seat in seats]),
        "winners": game.winners(state),
    }


def _trick(facts: Facts) -> Plays:
    cards, seats = facts["table"][: facts["on_table"]], len(facts["hands"])
    return [(int(facts["leader"] + place) % seats, CARD_NAMES[card]) for place, card in enumerate(cards)]


def _names(flags: np.ndarray) -> list[str]:
    return [CARD_NAMES[card] for card in np.flatnonzero(flags)]
