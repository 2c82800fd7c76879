"""The hands that a player can hold, as a graph whose edges are cards."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxgames.blackjack.shoe import ACE, TEN

CARDS = range(ACE, TEN + 1)
Cards = tuple[int, ...]


class Hands(NamedTuple):
    """Each field has a row for each hand.

    Attributes:
        counts: int[hands, 10], its cards of each value.
        trail: Its cards, as a state keeps them.
        after: int[hands, 10], the row to which each card leads, or the number of rows for a bust.
    """

    counts: np.ndarray
    trail: np.ndarray
    after: np.ndarray

    @staticmethod
    def of(hands: Sequence[Cards]) -> "Hands":
        """With no edges."""
        counts = np.array([[hand.count(card) for card in CARDS] for hand in hands])
        trails = [sum(1 << total for total in itertools.accumulate(hand)) for hand in hands]
        return Hands(counts, np.array(trails, np.uint32), np.full(counts.shape, len(hands)))

    @property
    def size(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @property
    def hard_total(self) -> np.ndarray:
        return self.counts @ CARDS

    @property
    def soft(self) -> np.ndarray:
        return (self.counts[:, 0] > 0) & (self.hard_total <= 11)

    @property
    def total(self) -> np.ndarray:
        return self.hard_total + 10 * self.soft

    @property
    def pair_card(self) -> np.ndarray:
        """0 for a hand that is no pair."""
        return np.where((self.size == 2) & (self.counts.max(axis=1) == 2), self.hard_total // 2, 0)

    @property
    def layers(self) -> list[slice]:
        """Rows of one hard total, from the lowest. A card always leads to a later layer."""
        ends = [0, *np.flatnonzero(np.diff(self.hard_total)) + 1, len(self.counts)]
        return [slice(*pair) for pair in itertools.pairwise(ends)]

    def only(self, is_kept: np.ndarray) -> "Hands":
        """An edge to a hand that is left out looks like a bust, so it must be one that is never taken."""
        rows = np.where(np.append(is_kept, False), np.cumsum(np.append(is_kept, False)) - 1, is_kept.sum())
        return Hands(self.counts[is_kept], self.trail[is_kept], rows[self.after[is_kept]])


@functools.cache
def hands_from(first: Cards, by_totals: bool) -> Hands:
    """All that grow from these cards, which are the first row.

    An infinite deck does not care which cards make a total, so `by_totals` keeps one hand for many.
    """

    def name(hand: Cards) -> tuple[int, ...]:
        is_pair = len(hand) == 2 and hand[0] == hand[1]
        kind = ACE in hand and sum(hand) <= 11, min(len(hand), 3), is_pair
        return sum(hand), *(kind if by_totals else sorted(hand))

    found, unexplored, edges = {name(first): first}, [first], {}
    while unexplored:
        hand = unexplored.pop()
        longer = [(*hand, card) for card in CARDS if sum(hand) + card <= 21]
        edges[name(hand)] = names = list(map(name, longer))
        unexplored += [found.setdefault(x, y) for x, y in zip(names, longer, strict=True) if x not in found]
    rows = {x: row for row, x in enumerate(sorted(found))}
    hands = Hands.of([found[x] for x in rows])
    for x, row in rows.items():
        hands.after[row, : len(edges[x])] = [rows[y] for y in edges[x]]
    return hands


def longest_hand(total: int, soft: bool) -> Cards:
    """One with this total, of three cards if there is such a hand, so that it can only hit or stand."""
    return max(_with_total(total, soft), key=len)


def dealt_hand(total: int, soft: bool) -> Cards:
    """One with this total, of two cards and no pair if there is such a hand."""
    return min(
        _with_total(total, soft), key=lambda hand: (len({*hand}) < len(hand) or len(hand) > 2, -len(hand))
    )


def _with_total(total: int, soft: bool) -> list[Cards]:
    hands = (x for size in (2, 3) for x in itertools.combinations_with_replacement(CARDS, size))
    return [x for x in hands if (ACE in x and sum(x) <= 11) == soft and sum(x) + 10 * soft == total]
