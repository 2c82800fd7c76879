"""The exact result of a policy, from the probability of every line of play."""

import collections
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxgames.blackjack.model import FORFEIT, PLACES, Part, following
from jaxgames.blackjack.odds import DEALER_OUTCOMES, Odds
from jaxgames.blackjack.state import DOUBLE, HIT, INSURE, MAX_HANDS, SPLIT, STAND, SURRENDER

_STAKES = np.arange(-2, 3)
"""What one hand can win, with a natural's payout as one stake."""
_MOST = 2 * MAX_HANDS


class Evaluation(NamedTuple):
    """The first four are float[policies].

    Attributes:
        choices: For each part, [hand, place, policy, up-card, play]: how often that is played in a round.
        thrown_away: For each part, [hand, place, policy, up-card]: what forfeits there cost in hands that
            were already finished.
    """

    win: np.ndarray
    draw: np.ndarray
    loss: np.ndarray
    mean_return: np.ndarray
    choices: list[np.ndarray]
    thrown_away: list[np.ndarray]


class _Split(NamedTuple):
    """Given the split. The first three are [policy, up-card], and the others as in `Evaluation`."""

    win: np.ndarray
    draw: np.ndarray
    mean_return: np.ndarray
    choices: np.ndarray
    thrown_away: np.ndarray


def evaluate(parts: Sequence[Part], probabilities: Sequence[np.ndarray]) -> Evaluation:
    """`probabilities` has a table for each part."""
    part, played = parts[0], probabilities[0]
    peeked = (part.dealt * part.peeked)[:, None, :, None] * played[:, 0]
    survived = (part.dealt * (1 - part.peeked))[:, None]
    starts = np.stack(np.broadcast_arrays(survived, survived * played[:, 0, ..., INSURE]), axis=1)
    choices = choices_from(part, part.odds(), starts[:, : len(part.places)], played)
    results, paid = _results(part, part.odds(), choices)
    by_stakes, made = results.sum(axis=-2), choices.sum(axis=0)
    win, draw = by_stakes[..., _STAKES > 0].sum(axis=-1), by_stakes[..., _STAKES == 0].sum(axis=-1)
    paid -= made[..., FORFEIT] + (made[..., SURRENDER] + made[..., INSURE]) / 2
    all_choices, thrown_away = [choices], [np.zeros(choices.shape[:-1])]
    for card, (split_part, table) in enumerate(zip(parts[1:], probabilities[1:], strict=True), 1):
        split, often = (
            _split(split_part, table),
            choices[part.hands.pair_card == card, ..., SPLIT].sum(axis=0),
        )
        win, draw, paid = (x + often * y for x, y in zip((win, draw, paid), split, strict=False))
        all_choices.append(often.sum(axis=0)[..., None] * split.choices)
        thrown_away.append(often.sum(axis=0) * split.thrown_away)

    # Against a peeked natural, the stake is lost or kept, and insurance wins one.
    against_natural = np.where(np.arange(FORFEIT + 1) == FORFEIT, -1, part.is_natural[:, None] - 1)
    against_natural[:, INSURE] += 1
    peek_paid, peek_win, peek_draw = (
        np.einsum("hpua,ha->p", peeked, x)
        for x in (against_natural, against_natural > 0, against_natural == 0)
    )
    choices[:, 0] += peeked
    # Lost insurance turns a push into a loss.
    win, draw = win.sum(axis=(0, 2)) + peek_win, draw[0].sum(axis=-1) + peek_draw
    return Evaluation(win, draw, 1 - win - draw, paid.sum(axis=(0, 2)) + peek_paid, all_choices, thrown_away)


def choices_from(part: Part, odds: Odds, starts: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """How often each play is made, given how often the player starts from each hand."""
    reached = np.zeros((len(probabilities) + 1, *probabilities.shape[1:-1]))
    reached[:-1] = starts
    for rows in part.hands.layers:
        _draw_into(reached, part, odds, rows, reached[rows] * probabilities[rows, ..., HIT])
    return reached[:-1, ..., None] * probabilities


def _draw_into(reached: np.ndarray, part: Part, odds: Odds, rows: Any, drawing: np.ndarray) -> None:
    np.add.at(reached, part.hands.after[rows], np.moveaxis(drawing[..., None] * odds.draw[rows], -1, 1))


def _results(part: Part, odds: Odds, choices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of hands that are played out: [place, policy, up-card, dealer outcome, stakes won]; and the money."""
    doubled, rows = np.zeros((len(choices) + 1, *choices.shape[1:-1])), part.hands.size == 2
    _draw_into(doubled, part, odds, rows, choices[rows, ..., DOUBLE])
    busts = np.einsum("h...x,hx->h...", odds.draw, part.hands.after == len(choices))
    results, paid = np.zeros((*choices.shape[1:-1], len(DEALER_OUTCOMES), len(_STAKES))), 0.0
    for stakes, stood, play in (1, choices[..., STAND], HIT), (2, doubled[:-1], DOUBLE):
        standing, bust = (x[..., None] * odds.dealer for x in (stood, busts * choices[..., play]))
        is_won = stakes * np.sign(part.payouts[:-1, :, None]) == _STAKES
        results += np.einsum("h...o,hos->...os", standing, np.float64(is_won), optimize=True)
        results[..., 2 - stakes] += bust.sum(axis=0)
        paid += stakes * (np.einsum("h...o,ho->...", standing, part.payouts[:-1]) - bust.sum(axis=(0, -1)))
    return results, np.asarray(paid)


def _split(part: Part, probabilities: np.ndarray) -> _Split:
    """The mean is exact. For the wins, the hands are taken to be independent, given the dealer's outcome."""
    odds = part.odds(probabilities[part.pair_row, ..., SPLIT])
    choices = choices_from(part, odds, np.eye(len(probabilities), 1)[..., None, None], probabilities)
    (results, paid), made = _results(part, odds, choices), choices.sum(axis=0)
    ends = results.sum(axis=(-2, -1))
    stakes = ends + made[..., DOUBLE]
    results *= ends[..., None, None] / np.maximum(results.sum(axis=-1, keepdims=True), 1e-300)

    # For each place: its chance, that by the dealer's outcome and the stakes won, and the money at risk.
    chance, mass, at_risk = (collections.defaultdict[int | None, Any](float) for _ in range(3))
    chance[0], mean_return = np.ones(paid.shape[1:]), 0.0
    mass[0] = odds.dealer[0, 0, ..., None] * (np.arange(2 * _MOST + 1) == _MOST)
    for place, (_, waiting) in enumerate(PLACES):
        (split, played), splits = following(place), made[place, ..., SPLIT]
        forfeits = made[place, ..., FORFEIT]
        mean_return += chance[place] * (paid[place] - forfeits * (1 + waiting)) - at_risk[place] * forfeits
        chance[split] = chance[split] + chance[place] * splits
        mass[split] = mass[split] + mass[place] * splits[..., None, None]
        at_risk[split] = at_risk[split] + at_risk[place] * splits
        chance[played] = chance[played] + chance[place] * ends[place]
        for column, won in enumerate(_STAKES):
            mass[played] = mass[played] + np.roll(mass[place], won, -1) * results[place, ..., column, None]
        at_risk[played] = (
            at_risk[played] + at_risk[place] * ends[place] + chance[place] * (paid + stakes)[place]
        )

    by_stakes = mass[None].sum(axis=-2)
    chances, risks = (
        np.stack(np.broadcast_arrays(*(x[n] for n in range(len(PLACES))))) for x in (chance, at_risk)
    )
    win, draw = by_stakes[..., _MOST + 1 :].sum(axis=-1), by_stakes[..., _MOST]
    return _Split(
        win, draw, np.asarray(mean_return), choices * chances[..., None], choices[..., FORFEIT] * risks
    )
