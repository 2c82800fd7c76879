"""A trick-taking game as rows of cards."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgames.cards.core.card_set import JACK, JOKER, NO_SUIT, RANKS
from jaxgames.cards.core.state import BIDDING, DISCARDING, GIVING, PLAYING, CardState
from jaxgames.cards.display.facts import Facts, card_names, facts_of, trick_of
from jaxgames.cards.display.names import CARD_NAMES, SUIT_SIGNS, TRUMP_NAMES
from jaxgames.cards.display.narration import Narrator
from jaxgames.core.picture import HIDDEN, Outcome, Picture, Row, Table, counted

_SIGNS = dict(zip(TRUMP_NAMES, [*SUIT_SIGNS, "NT"], strict=True))


class CardPicture(Picture):
    def _game_of(self, state: Any) -> Any:
        return state.game if isinstance(state, CardState) else None

    def view(self, state: CardState, player: int | None) -> Table:
        facts = facts_of(self.game, state)
        trick = trick_of(facts)
        rows = [self._hand_row(facts, seat, player in (None, seat)) for seat in range(self.game.num_players)]
        rows.append(Row("On the table", [card for _, card in trick]))
        rows.append(Row("In earlier tricks", card_names(facts["played"])))
        if player is None:
            rows.append(Row("Out of play", card_names(facts["aside"])))
        is_new_hand = not facts["terminated"] and not facts["tricks"].any()
        across = max(self.game.most_in_hand, 10)
        turned = CARD_NAMES[facts["turned"]] if self.game.trumps == "turned" else None
        contract = "" if facts["terminated"] else self.game._contract(state)
        return Table(
            rows, self._notes(facts), across, trick, is_new_hand, self._trumps(facts), contract, turned
        )

    def _outcome(self, state: CardState, action: int, reached: CardState, player: int) -> Outcome:
        return Narrator(self.game, player).outcome(
            facts_of(self.game, state), action, facts_of(self.game, reached)
        )

    def _explain(self, state: CardState, player: int) -> list[str]:
        facts, narrator = facts_of(self.game, state), Narrator(self.game, player)
        if facts["terminated"]:
            return narrator.ending(facts)
        if facts["current_player"] != player:
            return []
        return narrator.limits(facts) if facts["phase"] == PLAYING else self.game.pre_play._explain(state)

    def _variants(self) -> dict[str, dict[str, Any]]:
        return dict(self.game._page_variants)

    def _button_label(self, action: int) -> str:
        """A bid is short, so that all of them fit on a phone."""
        name = self.game.action_names[action]
        bid = re.fullmatch(r"bid (\d+) (.+)", name)
        return bid[1] + _SIGNS.get(bid[2], f" {bid[2]}") if bid else name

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
        # Until an auction ends, a partnership's target is only the bid to beat.
        has_target = facts["has_target"][seat] and not (partners and facts["phase"] == BIDDING)
        target = f", {self.game.target_name} {facts['targets'][seat]}" if has_target else ""
        tricks = f"{'team ' * bool(partners)}tricks {facts['team_tricks'][seat]}"
        cards = card_names(facts["hands"][seat])
        return Row(
            f"{owner}: {tricks}{target}, score {facts['points'][seat]}",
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
        return [f"Seat {facts['current_player']} to {self._task(facts)}", hand]

    def _task(self, facts: Facts) -> str:
        if facts["phase"] == PLAYING:
            return "play"
        task = self.game.pre_play.tasks[int(facts["phase"])]
        if facts["owed"] <= 0:
            return task
        return f"{task} {counted(facts['owed'], 'card')}" + f" to seat {facts['owed_to']}" * int(
            facts["owed_to"] >= 0
        )

    def _trumps(self, facts: Facts) -> dict[str, str]:
        def title(card: int) -> str:
            if not self.game.has_bowers or card % RANKS != JACK:
                return "trump"
            return "right bower" if card // RANKS == facts["trump"] else "left bower"

        cards = np.argsort(facts["heights"]).tolist()
        return {CARD_NAMES[card]: title(card) for card in cards if facts["suits"][card] == facts["trump"]}
