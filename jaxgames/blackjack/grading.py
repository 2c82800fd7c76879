"""How good a Blackjack player is, and where it goes wrong."""

import collections
import dataclasses
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames.blackjack.evaluation import Evaluation, evaluate
from jaxgames.blackjack.model import FORFEIT, Part, parts_of
from jaxgames.blackjack.rules import BlackjackRules
from jaxgames.blackjack.situations import all_states, as_tables, batch_probabilities, policy_probabilities
from jaxgames.blackjack.solver import expected_return, require_blackjack
from jaxgames.blackjack.state import ACTION_NAMES, DOUBLE, SPLIT
from jaxgames.blackjack.values import full_shoe_values
from jaxgames.core import Policy
from jaxgames.core.solvers import StrategySolver
from jaxgames.errors import InputError

_ROUNDING = 1e-13


class Mistake(NamedTuple):
    """A wrong choice that a policy makes.

    Attributes:
        hand: the player's hand in words, such as "hard 16".
        up_card: the dealer's card, from 1 for an ace to 10.
        played: the policy's action.
        best: the optimal action.
        cost: the mean return that the mistake loses, over all rounds.
    """

    hand: str
    up_card: int
    played: str
    best: str
    cost: float


@dataclasses.dataclass(frozen=True)
class Grade:
    """A policy's results with the game's shoe, computed from the probability of every line of play.

    Attributes:
        win: the probability that a round's hands together win money.
        draw: the probability that they break even.
        loss: the probability that they lose money. In a finite shoe, these three take the hands of a split
            to be independent, given the dealer's total.
        mean_return: the policy's mean return in a round, in stakes.
        optimal_return: the mean return of optimal play.
        gap: `optimal_return` less `mean_return`.
        mistakes: the policy's wrong choices, the costliest first. Their costs add up to `gap`, in a finite
            shoe to within 0.00001.
        exact: False for a stochastic policy without `action_probabilities`, and in a finite shoe for one
            that forfeits after a split.
        played: the `MatchResult` of the rounds that the command's `--games` plays as a check, or None.
    """

    win: float
    draw: float
    loss: float
    mean_return: float
    optimal_return: float
    gap: float
    mistakes: tuple[Mistake, ...]
    exact: bool
    played: Any = None


def grade(game: BlackjackRules, policy: Policy) -> Grade:
    """Grades a policy exactly against optimal play. Call it outside `jit`.

    Args:
        game: Blackjack, under any rules, without `penetration`.
        policy: any policy that acts on the observation, the mask and its hand's cards. If it has the method
            `action_probabilities(state)`, that is used. If not, and it draws, it is asked up to 1,024 times
            at each decision.

    Returns:
        The policy's results, its gap to optimal play, and its mistakes.

    Raises:
        InputError: if the game is not Blackjack or its shoe lasts, or the policy has a memory.
    """
    require_blackjack(game)
    if game.has_rounds:
        raise InputError(
            "only a lone round has an exact grade; measure a player of a lasting shoe with jaxgames evaluate "
            "or match, or leave out penetration"
        )
    probabilities = policy_probabilities(game, policy, all_states(game))
    result = evaluate(parts_of(game), as_tables(game, probabilities[None]))
    is_known = hasattr(policy, "action_probabilities") or bool(np.isin(probabilities, (0, 1)).all())
    # A forfeit ends the later hands of a split, whose odds in a finite shoe then depend on its cards.
    is_cut_short = game.decks and any(x[..., FORFEIT].any() for x in result.choices[1:])
    return Grade(
        **{name: getattr(result, name).item() for name in ("win", "draw", "loss", "mean_return")},
        optimal_return=expected_return(game),
        gap=float(_gaps(game, result)[0]),
        mistakes=_mistakes(game, result),
        exact=is_known and not is_cut_short,
    )


@dataclasses.dataclass(frozen=True)
class BlackjackSolver(StrategySolver):
    game: BlackjackRules

    @property
    def is_quick(self) -> bool:
        return self.game.decks is None

    def action_probabilities(self, policy: Policy) -> jax.Array:
        # As constants, XLA would spend long on folding them.
        return batch_probabilities(self.game, policy, jax.lax.optimization_barrier(all_states(self.game)))

    def grade(self, policy: Policy) -> Grade:
        return grade(self.game, policy)

    def evaluate(self, probabilities: np.ndarray) -> Evaluation:
        return evaluate(parts_of(self.game), as_tables(self.game, probabilities))

    def returns_and_gaps(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        result = self.evaluate(probabilities)
        return result.mean_return, _gaps(self.game, result)


def _gaps(game: BlackjackRules, result: Evaluation) -> np.ndarray:
    gaps = expected_return(game) - result.mean_return
    return np.where(gaps > _ROUNDING, gaps, 0)


def _mistakes(game: BlackjackRules, result: Evaluation) -> tuple[Mistake, ...]:
    """Each costs how often it is made, times its regret if the rest of the round is played optimally."""
    names, by_cell = (
        (*ACTION_NAMES, "forfeit"),
        collections.defaultdict[tuple[str, int, str, str], float](float),
    )
    tables = parts_of(game), full_shoe_values(game), result.choices, result.thrown_away
    for part, values, choices, thrown_away in zip(*tables, strict=True):
        costs = choices * (values.max(axis=-1, keepdims=True) - values)
        costs[..., FORFEIT] += thrown_away
        cells, hands = np.nonzero(costs > _ROUNDING**2), _described(part)
        columns = *cells, values.argmax(axis=-1)[cells[:-1]], costs[cells]
        for hand, place, _, up, play, best, cost in zip(*(x.tolist() for x in columns), strict=True):
            by_cell[hands[hand][place], up + 1, names[play], names[best]] += cost
    mistakes = (Mistake(*cell, cost) for cell, cost in by_cell.items() if cost > _ROUNDING)
    return tuple(sorted(mistakes, key=lambda mistake: -mistake.cost))


def _described(part: Part) -> list[list[str]]:
    """Each hand in each place, in words."""

    def words(legal: list[bool], total: int, soft: bool, pair_card: int, is_natural: bool) -> str:
        if is_natural:
            return "natural"
        if legal[SPLIT]:
            hand = f"pair of {'ace' if soft else pair_card}s"
        else:
            hand = f"{'soft' if soft else 'hard'} {total}" + " of two cards" * legal[DOUBLE]
        return hand + " after a split" * bool(part.split_card)

    hands = part.hands
    columns = hands.total, hands.soft, hands.pair_card, part.is_natural, part.legal[:, :, 0, -1]
    return [
        [words(x, *row) for x in places] for *row, places in zip(*(x.tolist() for x in columns), strict=True)
    ]
