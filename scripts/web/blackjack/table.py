"""The Blackjack window of Lin (2008), sections 2.3 and 2.4. The learner learns from every move made at it."""

import collections
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.agents import RuleSelection
from jaxgames.agents.learners.rule_selection import record
from jaxgames.agents.players.blackjack import DEALERS_LIMIT
from jaxgames.blackjack.picture import best_total
from jaxgames.blackjack.state import HIT, NATURAL, STAND, cards_in
from jaxgames.episodes import jitted_action, jitted_step
from jaxgames.errors import unknown
from jaxgames.scripts.web.blackjack.learner import GAME, StoredLearner
from jaxgames.scripts.web.open_games import OpenGame, key_of, refuse, secret_seed
from jaxgames.scripts.web.roster import Roster

_MODES = ("Manual", "Auto", "Greedy", "Learner", "Rule selection")
_RESULTS = 1, 0, -1
_NATURAL_STAYS = "a natural must stay"
_HOW_TO_PLAY = """\
Come closer to 21 than the dealer does, without going over. An ace counts 1 or 11, and a hand with an ace \
that counts 11 is soft. Every ten and picture card counts 10. The deck is infinite.
Hit to take a card, or stay. The dealer then hits until it has 17 or more. A win pays even money, and equal \
totals push.
A natural is 21 in the first two cards. On either side it beats a 21 of more cards, and two naturals push. \
A natural must stay."""
_SELECTOR = RuleSelection(GAME)
_deal, _observe = jax.jit(GAME.init), jax.jit(GAME.observe)


class BlackjackTable(OpenGame):
    state: Any
    actions: list[int]
    told: list[str]
    used: np.ndarray
    """bool[rules]: the rule-selection player's, in this round."""

    def __init__(self, roster: Roster, learner: StoredLearner) -> None:
        super().__init__()
        self.roster, self.learner, self.modes = roster, learner, (*_MODES, *roster.runs[GAME.name])
        self.mode, self.records = "Manual", _SELECTOR.init(key_of(0))
        self.results: dict[str, collections.Counter[int]] = collections.defaultdict(collections.Counter)
        self._new_round()

    def view(self) -> dict[str, Any]:
        picture: Any = GAME.picture.view(self.state, 0)
        is_over, payout = bool(self.state.terminated), int(self.state.payout)
        dealer, player = picture.rows
        if not is_over:
            dealer = dealer._replace(label=f"Dealer: shows {dealer.cards[0]}")
        columns = (
            _SELECTOR.hit_rules,
            *(
                x.tolist()
                for x in (self.records.num_used, self.records.num_lost, _SELECTOR.followed(self.records))
            ),
        )
        return {
            "game": GAME.name,
            "mode": self.mode,
            "modes": self.modes,
            "hands": [dealer._asdict(), player._asdict()],
            "over": is_over,
            "rules_name": GAME.rules,
            "in_progress": self.version > 0,  # Its tallies outlast a round.
            "result": {1: "Player wins", 0: "Push", -1: "Dealer wins"}[payout] if is_over else None,
            "reason": self._why_it_ended() if is_over else None,
            "why_not": {
                "hit": self._move_fault(HIT),
                "stay": self._move_fault(STAND),
                "next": self._next_fault(),
            },
            "how_to_play": _HOW_TO_PLAY,
            "told": self.told,
            "tally": [self.results[self.mode][result] for result in _RESULTS],
            "rules": [
                {
                    "rule": f"Against {up_card}, hit below {total}",
                    "uses": uses,
                    "losses": losses,
                    "followed": followed,
                }
                for (up_card, total), uses, losses, followed in zip(*columns, strict=True)
            ],
            "learner": self.learner.view(),
        }

    def saved(self) -> dict[str, Any]:
        return {
            "game": GAME.name,
            "mode": self.roster.source_of(GAME, self.mode),
            "seed": self.seed,
            "actions": self.actions,
            "told": self.told,
            "used": self.used.tolist(),
            "results": {
                self.roster.source_of(GAME, x): [y[n] for n in _RESULTS] for x, y in self.results.items()
            },
            "records": {name: value.tolist() for name, value in vars(self.records).items()},
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.set_mode(self.roster.name_of(GAME, saved["mode"]))
        self._new_round(saved["seed"])
        for action in saved["actions"]:
            self.state = self._after(action)
            self.actions.append(action)
        self.told, self.used = saved["told"], np.array(saved["used"], bool)
        self.records = self.records.replace(**{x: jnp.asarray(y) for x, y in saved["records"].items()})
        for mode in self.modes:
            tally = saved["results"].get(self.roster.source_of(GAME, mode), ())
            self.results[mode].update(dict(zip(_RESULTS, tally, strict=False)))

    def set_mode(self, mode: str) -> None:
        """A round that has begun is given up, so that each result has one author."""
        if mode not in self.modes:
            raise unknown("mode", mode, self.modes)
        if self.told and mode != self.mode:
            self._new_round()
        self.mode = mode

    def move(self, action: int) -> None:
        refuse(self._move_fault(action))
        self._play(action, f"You {('stay', 'hit')[action]} on {self._total()}.")

    def advance(self) -> None:
        refuse(self._next_fault())
        if self.state.terminated:
            self._new_round()
        elif self.state.has(NATURAL):
            self._play(STAND, f"{self.mode} stays on 21: {_NATURAL_STAYS}.")
        else:
            policy = self._policy()
            action, reason = (
                int(jitted_action(policy, self.state, key_of(secret_seed()))),
                self._reason(policy),
            )
            self._play(action, f"{self.mode} {('stays', 'hits')[action]} on {self._total()}: {reason}.")

    def _move_fault(self, action: int) -> str | None:
        if self.state.terminated:
            return "the round is over; press Next for another"
        if self.mode != "Manual":
            return f"{self.mode} is playing; press Next for its move"
        if action not in (STAND, HIT):
            return "that is not a legal move here"
        return _NATURAL_STAYS if action == HIT and self.state.has(NATURAL) else None

    def _next_fault(self) -> str | None:
        if self.state.terminated:
            return None
        if self.mode == "Learner" and self.learner.fault():
            return "the learner's file cannot be read"
        return "it is your turn" if self.mode == "Manual" else None

    def _why_it_ended(self) -> str:
        own, dealers = (best_total(cards_in(int(x))) for x in (self.state.trail, self.state.dealer_trail))
        if self.state.has(NATURAL):
            return "Both have a natural." if self.state.dealer_has_natural else "The player's natural wins."
        if own > 21:
            return f"The player is bust, with {own}."
        if self.state.dealer_has_natural:
            return f"The dealer's natural beats {'a 21 of more cards' if own == 21 else own}."
        if dealers > 21:
            return f"The dealer is bust, with {dealers}."
        return f"Both have {own}." if own == dealers else f"{max(own, dealers)} beats {min(own, dealers)}."

    def _total(self) -> str:
        total, _, is_soft = _observe(self.state).tolist()
        return "soft " * bool(is_soft) + str(total)

    def _policy(self) -> Any:
        if self.mode == "Learner":
            return self.learner.policy()
        if self.mode == "Rule selection":
            return _SELECTOR.policy(self.records)
        return self.roster.player(GAME, {"Auto": "smart", "Greedy": "greedy"}.get(self.mode, self.mode))

    def _reason(self, policy: Any) -> str:
        if self.mode == "Greedy":
            return f"it plays as the dealer does, and hits below {DEALERS_LIMIT}"
        if hasattr(policy, "hit_below"):
            up_card, who = int(_observe(self.state)[1]), "the smart player" if self.mode == "Auto" else "it"
            shown = "ace" if up_card == 1 else up_card
            return f"against the dealer's {shown}, {who} hits only below {policy.hit_below[up_card - 1]}"
        stay, hit = policy.action_values(self.state)[:2].tolist()
        tie = ", so it tosses a coin" if hit == stay else ""
        return f"it values hitting at {hit:.3g} and staying at {stay:.3g}{tie}"

    def _play(self, action: int, told: str) -> None:
        reached = self._after(action)
        if not self.learner.fault():  # Its panel names the fault, and the table goes on without it.
            self.learner.learn(self.state, action, reached)
        self.used |= np.asarray(_SELECTOR.rules_used(self.records, self.state, np.int32(action)))
        self.state = reached
        self.actions.append(action)
        self.told.append(told)
        if reached.terminated:
            self.results[self.mode][int(reached.payout)] += 1
            if self.mode == "Rule selection":
                self.records = record(self.records, jnp.asarray(self.used[None]), reached.rewards < 0)

    def _after(self, action: int) -> Any:
        return jitted_step(GAME, self.state, action, jax.random.fold_in(key_of(self.seed), len(self.actions)))

    def _new_round(self, seed: int | None = None) -> None:
        self.seed = secret_seed() if seed is None else seed
        self.state, self.used = _deal(key_of(self.seed)), np.zeros(len(_SELECTOR.hit_rules), bool)
        self.actions, self.told = [], []
