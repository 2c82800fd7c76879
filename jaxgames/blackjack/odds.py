"""The exact odds of the next card and of the dealer's result, given the cards that are known to be out.

The order of the draws does not change their odds. So the hole card and the dealer's hits are taken to come
straight after the player's hand.
"""

import collections
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from jaxgames.blackjack.hands import CARDS, Cards
from jaxgames.blackjack.shoe import ACE, DECK, MAX_CARDS, TEN

DEALER_OUTCOMES = (17, 18, 19, 20, 21, "natural", "bust")
DEALER_NATURAL = DEALER_OUTCOMES.index("natural")
ONE_CARD = np.eye(10, dtype=int)
_NEVER = -1000
"""Stands for log(0) in a matrix product, where −inf would give NaN. An `exp` that underflows is slow."""
_AT_ONCE = 1_500_000
"""Entries of one such product. Many small ones are slow on a busy machine, where its threads wait."""
_MAKES_A_NATURAL = np.array(
    [[up + hole == ACE + TEN and ACE in (up, hole) for hole in CARDS] for up in CARDS]
)
_LOG_FACTORIAL = np.array([math.lgamma(n + 1) for n in range(MAX_CARDS + 1)])


class Odds(NamedTuple):
    """For each hand and up-card. Where the dealer peeks, they are given that it has found no natural.

    Attributes:
        draw: float[..., up-card, 10], of the player's next card.
        dealer: float[..., up-card, dealer outcome], if the player takes no more.
    """

    draw: np.ndarray
    dealer: np.ndarray


class Source(NamedTuple):
    """Where the cards come from. Below, `out` is int[..., 10]: the cards that are out, beside the up-card.

    Attributes:
        counts: The cards of each value before the deal, or None for the infinite deck.
    """

    counts: Cards | None
    hit_soft_17: bool
    peeks: bool

    @property
    def most_hands(self) -> float:
        """As many as cannot run out of cards: one of 21, the others bust on 30, and a dealer that hits 16."""
        return math.inf if self.counts is None else (int(np.dot(self.counts, CARDS)) - 8) // 30

    def next_card(self, out: np.ndarray) -> np.ndarray:
        """float[..., up-card, 10], before any peek."""
        left = self._left(out)
        return left / np.maximum(left.sum(axis=-1, keepdims=True), 1)

    def up_cards(self) -> np.ndarray:
        return np.divide(self.counts or DECK, sum(self.counts or DECK))

    def peeked(self, out: np.ndarray) -> np.ndarray:
        """float[..., up-card]: the chance that the dealer peeks and finds a natural."""
        return (self.next_card(out) * _MAKES_A_NATURAL).sum(axis=-1) * self.peeks

    def odds(self, out: np.ndarray) -> Odds:
        draw, dealer = self.next_card(out), self._dealer(out)
        if self.peeks:
            left = self._left(out)
            others = (left * ~_MAKES_A_NATURAL).sum(axis=-1, keepdims=True)
            # The hole card is one of those others, so each is a little less likely to be drawn.
            draw = draw * np.maximum(others - ~_MAKES_A_NATURAL * bool(self.counts), 0)
            dealer[..., DEALER_NATURAL] = 0
        return Odds(*(x / np.maximum(x.sum(axis=-1, keepdims=True), 1e-300) for x in (draw, dealer)))

    def chance(self, out: np.ndarray) -> np.ndarray:
        """float[..., up-card]: that a finite shoe deals these in one given order, and survives the peek."""
        left, whole = self._left(out), self._left(np.zeros(10, int))
        logs = [_LOG_FACTORIAL[x.sum(axis=-1)] - _LOG_FACTORIAL[x].sum(axis=-1) for x in (left, whole)]
        return np.exp(logs[0] - logs[1]) * self._can_deal(out) * (1 - self.peeked(out))

    def _can_deal(self, out: np.ndarray) -> np.ndarray:
        return (out[..., None, :] + ONE_CARD <= self.counts).all(axis=-1)

    def _left(self, out: np.ndarray) -> np.ndarray:
        if self.counts is None:
            return np.broadcast_to(DECK, (*out.shape[:-1], 10, 10))
        return np.maximum(self.counts - ONE_CARD - out[..., None, :], 0)

    def _dealer(self, out: np.ndarray) -> np.ndarray:
        dealers = [_dealers_hands(up_card, self.hit_soft_17) for up_card in CARDS]
        if self.counts is None:
            found = np.array([(self.up_cards() ** cards).prod(axis=1) @ ways for cards, ways in dealers])
            return np.tile(found, (*out.shape[:-1], 1, 1))
        distinct, rows = np.unique(out.reshape(-1, 10), axis=0, return_inverse=True)
        found = np.zeros((len(distinct), 10, len(DEALER_OUTCOMES)))
        left, can_deal = self._left(distinct), self._can_deal(distinct)
        for up, (cards, ways) in enumerate(dealers):
            shoes = left[can_deal[:, up], up]
            # Most of the dealer's hands are busts. Unless the cards can run out, those are the rest.
            always_ends = bool((shoes @ CARDS >= 17).all())
            fits = (cards <= self.counts).all(axis=1) & ~((ways[:, -1] > 0) & always_ends)
            outcomes = _outcomes(shoes, cards[fits], ways[fits])
            outcomes[:, -1] += np.maximum(1 - outcomes.sum(axis=1), 0) * always_ends
            found[can_deal[:, up], up] = outcomes
        return found[rows.reshape(out.shape[:-1])]


def _outcomes(shoes: np.ndarray, hands: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """float[shoes, dealer outcome]. The shoes and the dealer's hands are counts by value."""
    shoes, hands = (np.column_stack([x, x.sum(axis=1)]) for x in (shoes, hands))
    # The chance of one order has a factor for each copy of each value, over a factor for each card. In
    # logarithms, that is a matrix product.
    column, earlier = np.nonzero(np.arange(22) < hands.max(axis=0, initial=0)[:, None])
    factors, has_factor = shoes[:, column] - earlier, np.float64(hands[:, column] > earlier).T
    logs = np.where(factors > 0, np.log(np.maximum(factors, 1)) * np.where(column < 10, 1, -1), _NEVER)
    pieces = np.array_split(logs, 1 + len(logs) * len(hands) // _AT_ONCE)
    return np.concatenate([np.exp(np.maximum(x @ has_factor, _NEVER / 2)) @ ways for x in pieces])


@functools.cache
def _dealers_hands(up_card: int, hit_soft_17: bool) -> tuple[np.ndarray, np.ndarray]:
    """The cards that the dealer can add, int[hands, 10]; and their orders, [hands, dealer outcome]."""
    growing: dict[Cards, int] = {(): 1}
    ways: dict[Cards, Any] = {}
    while growing:
        longer: dict[Cards, int] = collections.Counter()
        for drawn, orders in growing.items():
            hard_total = up_card + sum(drawn)
            total = hard_total + 10 * (ACE in (up_card, *drawn) and hard_total <= 11)
            if total < 17 or (hit_soft_17 and total == 17 != hard_total):
                for card in CARDS:
                    longer[tuple(sorted((*drawn, card)))] += orders
            else:
                outcome = "bust" if total > 21 else "natural" if (total, len(drawn)) == (21, 1) else total
                ways[drawn] = [orders * (outcome == x) for x in DEALER_OUTCOMES]
        growing = longer
    return np.array([[x.count(card) for card in CARDS] for x in ways]), np.array([*ways.values()], float)
