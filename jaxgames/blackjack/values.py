"""The value of each play under optimal play, by dynamic programming from the highest hands down."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgames.blackjack.model import FORFEIT, PLACES, Part, following, parts_of
from jaxgames.blackjack.odds import DEALER_NATURAL, Odds
from jaxgames.blackjack.rules import BlackjackRules
from jaxgames.blackjack.state import DOUBLE, HIT, INSURE, SPLIT, STAND, SURRENDER

_MOST_PASSES, _MARGIN = 5, 1e-6


@functools.lru_cache(maxsize=4)
def full_shoe_values(game: BlackjackRules, most_wins: bool = False) -> list[np.ndarray]:
    return optimal_values(parts_of(game), most_wins)


def optimal_values(parts: Sequence[Part], most_wins: bool = False) -> list[np.ndarray]:
    """For each part, float[hand, place, 1, up-card, play]: the value of this hand and of any that follow it.

    An illegal play has the value of a forfeit.
    """
    dealt, splits = parts[0], [_after_a_split(part) for part in parts[1:]]
    fixed = np.full(dealt.legal.shape, -0.5)
    for card, (_, value) in enumerate(splits, 1):
        fixed[dealt.hands.pair_card == card, ..., SPLIT] = value
    payouts = 1.0 * (dealt.payouts > 0) if most_wins else dealt.payouts
    values = _of_one_hand(dealt, dealt.odds(), payouts, fixed)
    # A first decision comes before the peek, and insurance brings the peek forward.
    first, peeked = values[:, 0, 0], dealt.peeked[..., None]
    first += peeked * (payouts[:-1, DEALER_NATURAL, None, None] - first)
    others = np.where(dealt.legal[:, 0, 0, :, :INSURE], first[..., :INSURE], -np.inf).max(axis=-1)
    first[..., INSURE] = others + 1.5 * dealt.peeked - 0.5
    return [np.where(dealt.legal, values, 0 if most_wins else -1), *(table for table, _ in splits)]


def optimal_return(dealt: Part, values: np.ndarray) -> float:
    return float((dealt.dealt * values[:, 0, 0].max(axis=-1)).sum())


def _of_one_hand(part: Part, odds: Odds, payouts: np.ndarray, fixed: Any) -> np.ndarray:
    """The plays that take no card of this hand, from SPLIT on, have the `fixed` values."""
    hands, values = part.hands, np.array(np.broadcast_to(fixed, part.legal.shape))
    values[..., STAND] = np.einsum("hcpuo,ho->hcpu", odds.dealer, payouts[:-1])
    stood = np.concatenate([values[..., STAND], np.full_like(values[:1, ..., STAND], payouts[-1, 0])])
    best, may = (
        stood.copy(),
        part.legal & (np.arange(FORFEIT + 1) <= (DOUBLE if part.split_card else SURRENDER)),
    )
    for rows in reversed(hands.layers):
        for play, later, stakes in (HIT, best, 1), (DOUBLE, stood, 2):
            if part.legal[rows, ..., play].any():
                expected = np.einsum("h...x,hx...->h...", odds.draw[rows], later[hands.after[rows]])
                values[rows, ..., play] = stakes * expected
        best[rows] = functools.reduce(np.maximum, np.where(may[rows], values[rows], -np.inf).T).T
    return values


def _after_a_split(part: Part) -> tuple[np.ndarray, np.ndarray]:
    """Its table, and the value of the split. Policy iteration chooses which new pairs are split again.

    That choice moves the odds a little, so in a very small shoe it may not settle, and the best is kept.
    """
    resplits, best_table, best = part.legal[part.pair_row, ..., SPLIT], np.zeros(1), np.full(1, -np.inf)
    for _ in range(_MOST_PASSES):
        table, value, preferred = _with_resplits(part, resplits)
        is_better = value >= best
        best_table, best = np.where(is_better[..., None], table, best_table), np.maximum(value, best)
        if np.array_equal(preferred, resplits):
            break
        resplits = preferred
    return np.where(part.legal, best_table, -1.0 - np.array(PLACES)[:, 1, None, None, None]), best


def _with_resplits(part: Part, resplits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The table, which makes just these resplits; the split's value; and the resplits that look best."""
    odds, preferred = part.odds(resplits), np.zeros_like(resplits)
    values = _of_one_hand(part, odds, part.payouts, -np.inf)
    pairs_again = np.broadcast_to(odds.draw[0, ..., part.split_card - 1], resplits.shape)
    from_place: dict[int | None, Any] = {None: 0.0}
    for place in reversed(range(len(PLACES))):
        (split, played), legal = following(place), part.legal[part.pair_row, place]
        values[:, place] += np.asarray(from_place[played])[..., None]
        pair = values[part.pair_row, place]
        kept = pair[..., :SPLIT].max(axis=-1, where=legal[..., :SPLIT], initial=-np.inf)
        gain = np.where(legal[..., SPLIT], from_place[split] - kept, 0)
        from_place[place] = values[0, place, ..., HIT] + pairs_again[place] * gain * resplits[place]
        preferred[place] = gain > 0
        pair[..., SPLIT] = kept + np.where((gain > 0) == resplits[place], gain, -np.sign(gain) * _MARGIN)
    return values, from_place[0], preferred
