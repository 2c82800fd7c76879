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
_NEVER = -1e4
"""Stands for log(0) in a matrix product, where −inf would give NaN."""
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
        found = np.zeros((*out.shape[:-1], 10, len(DEALER_OUTCOMES)))
        left, can_deal = self._left(out), self._can_deal(out) if self.counts else None
        for up in range(10):
            cards, ways = _dealers_hands(up + 1, self.hit_soft_17)
            if can_deal is None:
                found[..., up, :] = (self.up_cards() ** cards).prod(axis=1) @ ways
                continue
            fits = (cards <= self.counts).all(axis=1)
            chances = _chances(left[..., up, :][can_deal[..., up]], cards[fits])
            found[..., up, :][can_deal[..., up]] = chances @ ways[fits]
        return found


def _chances(shoes: np.ndarray, hands: np.ndarray) -> np.ndarray:
    """float[shoes, hands]: that each shoe deals each hand in one given order. Both are counts by value."""
    shoes, hands = (np.column_stack([x, x.sum(axis=1)]) for x in (shoes, hands))
    # A factor for each copy of each value, over one for each card. As logarithms, that is a matrix product.
    column, earlier = np.nonzero(np.arange(22) < hands.max(axis=0, initial=0)[:, None])
    factors = shoes[:, column] - earlier
    logs = np.where(factors > 0, np.log(np.maximum(factors, 1)) * np.where(column < 10, 1, -1), _NEVER)
    return np.exp(logs @ np.float64(hands[:, column] > earlier).T)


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
