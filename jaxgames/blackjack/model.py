"""A round of Blackjack as the player's decisions, with exact odds for any shoe.

It is NumPy, and shares no rule with the game's code, so each checks the other. A table has the axes
[hand, place, policy, up-card, ...]. A split hand's *place* is how many hands are finished and waiting. The
hand that was dealt has one place, and a second for when it is insured.
"""

import dataclasses
import functools
from typing import Any

import numpy as np

from jaxgames.blackjack.hands import CARDS, Cards, Hands, hands_from
from jaxgames.blackjack.odds import DEALER_NATURAL, DEALER_OUTCOMES, ONE_CARD, Odds, Source
from jaxgames.blackjack.rules import BlackjackRules
from jaxgames.blackjack.shoe import ACE, DECK
from jaxgames.blackjack.state import ACTION_NAMES, DOUBLE, HIT, INSURE, MAX_HANDS, SPLIT, STAND, SURRENDER

FORFEIT = len(ACTION_NAMES)
"""After the plays, one for any illegal action."""
PLACES = [(x, y) for x in range(MAX_HANDS) for y in range(MAX_HANDS - x) if x or y]
"""The finished and waiting hands. Each comes before those that it can lead to."""
_MOST_PAIR_CARDS = 2 * MAX_HANDS - 3
"""From 0 to one less: the further cards of the pair's value on which a place can depend."""


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """The hand that was dealt or, with a `split_card`, the hands after a split."""

    game: BlackjackRules
    source: Source
    hands: Hands
    split_card: int = 0

    @property
    def places(self) -> list[tuple[int, int]]:
        return PLACES if self.split_card else [(0, 0)] * (1 + self.game.insurance)

    @property
    def pair_row(self) -> int:
        """That of a split hand which is a pair again."""
        return self.hands.after[0, self.split_card - 1]

    @functools.cached_property
    def is_natural(self) -> np.ndarray:
        return (self.hands.size == 2) & (self.hands.total == 21) & (not self.split_card)

    @functools.cached_property
    def legal(self) -> np.ndarray:
        """bool[hand, place, 1, up-card, play]. A hand of under two cards can only take one."""
        game, hands, is_dealt = self.game, self.hands, not self.split_card
        has_choices = game.is_casino & (hands.size == 2) & ~self.is_natural
        takes_cards = self.split_card != ACE
        most = min(self.source.most_hands, MAX_HANDS) * (takes_cards or game.resplit_aces)
        has_room = [1 + sum(place) < most for place in self.places]
        legal = np.zeros((FORFEIT + 1, 10, len(self.places), len(hands.size)), bool)
        legal[STAND] = hands.size >= 2
        legal[HIT] = (hands.size < 2) | takes_cards & (~self.is_natural | (game.rules == "sutton_barto"))
        legal[DOUBLE] = has_choices & takes_cards & (is_dealt or game.double_after_split)
        legal[SPLIT] = np.outer(has_room, has_choices & (hands.pair_card > 0))
        legal[SURRENDER] = has_choices & is_dealt & game.surrender
        legal[INSURE, ACE - 1, 0] = (hands.size == 2) & is_dealt & game.insurance
        return legal.T[:, :, None]

    @functools.cached_property
    def is_asked(self) -> np.ndarray:
        """bool[hand]: the player acts there. Otherwise the hand has one legal play, which is made for it."""
        return (self.hands.size >= 2) & (self.split_card != ACE or self.game.resplit_aces)

    @functools.cached_property
    def payouts(self) -> np.ndarray:
        """float[hand + 1, dealer outcome]: what a hand wins if it stands. The last is a bust."""
        to_beat = [*DEALER_OUTCOMES[:5], 21 if self.game.rules == "sutton_barto" else 22, 0]
        payouts = np.sign(np.append(self.hands.total, -1)[:, None] - to_beat).astype(float)
        payouts[:-1][self.is_natural] = self.game.natural_payout
        payouts[:-1][self.is_natural, DEALER_NATURAL] = 0
        return payouts

    @functools.cached_property
    def dealt(self) -> np.ndarray:
        """float[hand, up-card]: the chance that a round starts with these."""
        first, second = (self.source.next_card(x) for x in (np.zeros(10, int), ONE_CARD))
        dealt, after = np.zeros((len(self.hands.size), 10)), self.hands.after
        np.add.at(dealt, after[after[0]], first.T[:, None] * second.swapaxes(1, 2))
        return dealt * self.source.up_cards()

    @functools.cached_property
    def peeked(self) -> np.ndarray:
        """float[hand, up-card]: the chance that the peek ends a round which starts with these."""
        return self.source.peeked(self.hands.counts) * (self.hands.size == 2)[:, None]

    def odds(self, resplits: Any = None) -> Odds:
        """`resplits` is float[place, policy, up-card]: how often a new pair is split again.

        The other hands' cards are unknown, and change no odds, but for one thing: a place tells whether some
        second cards were of the pair's value. "Not of that value" is "any card" less "of that value", so
        the odds there are a signed mixture of those with more of its cards out.
        """
        odds, chances = self._levels
        if chances is None:
            return Odds(*(x[:, None, None] for x in odds))
        weights = _weights(resplits)[None] * chances[:, None, None]
        total = weights.sum(axis=-1, keepdims=True)
        is_possible = total > 1e-9 * abs(weights).max(axis=-1, keepdims=True)
        shares = np.where(is_possible, weights / np.where(is_possible, total, 1), np.eye(_MOST_PAIR_CARDS)[0])
        return Odds(*(np.einsum("hcpuk,hkux->hcpux", shares, x, optimize=True).clip(0) for x in odds))

    @functools.cached_property
    def _levels(self) -> tuple[Odds, np.ndarray | None]:
        """After a split in a finite shoe: for each number of further pair cards out, with its chance."""
        if not (self.split_card and self.source.counts):
            return self.source.odds(self.hands.counts), None
        out = self.hands.counts[:, None] + np.outer(
            1 + np.arange(_MOST_PAIR_CARDS), ONE_CARD[self.split_card - 1]
        )
        return self.source.odds(out), self.source.chance(out).swapaxes(1, 2)


def following(place: int) -> tuple[int | None, int | None]:
    """The place after a split, and that after the hand is played out, where there is one."""
    finished, waiting = PLACES[place]
    split, played = (finished, waiting + 1), (finished + 1, waiting - 1)
    return tuple(PLACES.index(x) if x in PLACES else None for x in (split, played))  # type: ignore[return-value]


def _weights(resplits: np.ndarray) -> np.ndarray:
    """float[place, policy, up-card, pair cards out]: the chance of each place, as a polynomial."""
    weights = np.zeros((*resplits.shape, _MOST_PAIR_CARDS))
    weights[0, ..., 0] = 1
    for place, here in enumerate(weights):
        split, played = following(place)
        splitting = resplits[place, ..., None] * np.roll(here, 1, axis=-1) * (split is not None)
        if split is not None:
            weights[split] += splitting
        if played is not None:
            weights[played] += here - splitting
    return weights


def parts_of(game: BlackjackRules, counts: Cards | None = None) -> list[Part]:
    """By `split_card`. By default the cards are those of the game's full shoe."""
    return _of_full_shoe(game) if counts is None else _parts(game, counts)


@functools.lru_cache(maxsize=4)
def _of_full_shoe(game: BlackjackRules) -> list[Part]:
    return _parts(game, tuple(game.decks * x for x in DECK) if game.decks else None)


def _parts(game: BlackjackRules, counts: Cards | None) -> list[Part]:
    def part(card: int) -> Part:
        hands = hands_from((card,) if card else (), by_totals=counts is None)
        fits = counts is None or (hands.counts <= counts).all(axis=1)
        hands = hands.only((hands.size <= 2) | (fits & (card != ACE)))
        return Part(game, Source(counts, game.hit_soft_17, game.is_casino), hands, card)

    return [part(card) for card in (0, *[*CARDS] * game.is_casino)]
