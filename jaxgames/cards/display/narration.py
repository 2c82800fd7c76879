"""The steps of a trick-taking game, and the reason for its end, in words for one seat."""

from typing import Any

import numpy as np

from jaxgames.cards.core.card_set import NO_SUIT
from jaxgames.cards.core.state import DISCARDING, PLAYING
from jaxgames.cards.display.facts import Facts, card_names, trick_of
from jaxgames.cards.display.names import CARD_NAMES, TRUMP_NAMES
from jaxgames.core.picture import Outcome, counted, listed


class Narrator:
    def __init__(self, game: Any, player: int) -> None:
        self.game, self.player = game, player

    def outcome(self, before: Facts, action: int, after: Facts) -> Outcome:
        sentences, trick = [], []
        for taker in np.flatnonzero(after["total_tricks"] - before["total_tricks"]):
            sentences.append(
                "You take the trick" if taker == self.player else f"Seat {taker} takes the trick"
            )
            trick = [*trick_of(before), (int(before["current_player"]), CARD_NAMES[action])]
        if after["hands_played"] > before["hands_played"]:
            sentences.append(self._score(before, after))
            return Outcome(sentences, trick=trick, ends_hand=True)
        if before["phase"] == PLAYING:
            return Outcome(sentences, trick=trick)
        return self._cards_moved(before, action, after)

    def limits(self, facts: Facts) -> list[str]:
        """Why the player may not play some of its cards."""
        follows = facts["suits"][facts["hands"][self.player]] == facts["led"]
        if facts["led"] == NO_SUIT or follows.all() or not follows.any():
            return []
        trumps = ", which are trumps" * int(facts["led"] == facts["trump"])
        return [f"You must follow {TRUMP_NAMES[facts['led']]}{trumps}"]

    def ending(self, facts: Facts) -> list[str]:
        game, points, winner = self.game, facts["points"], int(facts["winners"].argmax())
        if game.has_enough_tricks(tricks := facts["team_tricks"][winner]):
            return [f"{self._team(winner).capitalize()} took {tricks} tricks in one hand, which wins at once"]
        if facts["is_decided"]:
            reasons = [game._why_decided(points)]
        else:
            reasons = [f"The game ends after {counted(game.max_hands, 'hand')}, and the highest score wins"]
        if game.has_enough_points(points[self.player]) and points[self.player] < points[winner]:
            reasons.append(
                f"You reached {points[self.player]}, but {self._team(winner)} had {points[winner]}"
            )
        scores = (f"{points[seat]} for {self._team(seat)}" for seat in self._one_of_each_team())
        return [*reasons, f"The final score is {', '.join(scores)}".replace("-", "−")]

    def _score(self, before: Facts, after: Facts) -> str:
        hand, gains = f"Hand {after['hands_played']}", after["points"] - before["points"]
        if before["phase"] != PLAYING and not gains.any():
            return f"Everyone passed, so {hand.lower()} is thrown in"
        last_trick, teams = after["total_tricks"] - before["total_tricks"], np.array(self.game.teams)

        def result(seat: int) -> str:
            tricks = counted(before["team_tricks"][seat] + last_trick[teams == teams[seat]].sum(), "trick")
            target = f", {self.game.target_name} {before['targets'][seat]}" * int(before["has_target"][seat])
            return f"{self._team(seat)} {gains[seat]:+d} ({tricks}{target})".replace("-", "−")

        return f"{hand} scores: {', '.join(map(result, self._one_of_each_team()))}"

    def _cards_moved(self, before: Facts, action: int, after: Facts) -> Outcome:
        player, is_mine = self.player, before["current_player"] == self.player
        sentences, gave = [], {}
        got: dict[str, str] = {}
        if is_mine and action < self.game.num_cards:
            gave[CARD_NAMES[action]] = (
                f"to seat {before['owed_to']}" if before["owed_to"] >= 0 else "discarded"
            )
        for other, (sent, received) in enumerate(self._traded(before, after)):
            if received:
                got |= dict.fromkeys(received, f"from seat {other}")
                sentences.append(f"Seat {other} {'returns' if is_mine else 'gives you'} {' '.join(received)}")
            if sent and not is_mine:
                gave |= dict.fromkeys(sent, f"to seat {other}")
                sentences.append(f"For each card, your highest of its suit went back: {' '.join(sent)}")
        if new := [x for x in card_names(after["hands"][player] & ~before["hands"][player]) if x not in got]:
            is_kitty = DISCARDING in (before["phase"], after["phase"])
            got |= dict.fromkeys(new, "kitty" if is_kitty else "new")
            sentences.append(f"{'The kitty is' if is_kitty else 'You get'} {' '.join(new)}")
        return Outcome(sentences, shows_cards=bool(got), got=got, gave=gave)

    def _traded(self, before: Facts, after: Facts) -> list[tuple[list[str], list[str]]]:
        """For each seat: what the step sent to it from the player, and what it brought from there."""
        if after["passed"] is None:
            return []
        sent, received = (after["passed"] & ~before["passed"])[:, self.player]
        return list(zip(map(card_names, sent), map(card_names, received), strict=True))

    def _one_of_each_team(self) -> list[int]:
        return [seat for seat, team in enumerate(self.game.teams) if self.game.teams.index(team) == seat]

    def _team(self, seat: int) -> str:
        seats = [x for x, team in enumerate(self.game.teams) if team == self.game.teams[seat]]
        if self.player in seats:
            return listed(["you", *(f"seat {x}" for x in seats if x != self.player)])
        return f"seat{'s' * (len(seats) > 1)} {listed(map(str, seats))}"
