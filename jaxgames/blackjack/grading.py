"""How good a Blackjack player is, and where it goes wrong."""

import collections
import dataclasses
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames.blackjack.evaluation import Evaluation, evaluate
from jaxgames.blackjack.model import CARD_PROBABILITIES, Situation, model_of
from jaxgames.blackjack.rules import BlackjackRules
from jaxgames.blackjack.situations import batch_probabilities, policy_probabilities, states_of
from jaxgames.blackjack.solver import optimal_values, require_blackjack
from jaxgames.core import Policy
from jaxgames.core.solvers import StrategySolver

ACTION_NAMES = ("stand", "hit", "double", "split")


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
    """A policy's results with an infinite deck, computed from the probability of every line of play.

    Attributes:
        win: the probability that a round's hands together win money.
        draw: the probability that they break even.
        loss: the probability that they lose money.
        mean_return: the policy's mean return in a round, in stakes.
        optimal_return: the mean return of optimal play.
        gap: `optimal_return` less `mean_return`.
        mistakes: the policy's wrong choices, the costliest first. Their costs add up to `gap`.
        exact: False for a finite shoe, and for a stochastic policy without `action_probabilities`.
        played: for a finite shoe, the `MatchResult` of play with that shoe, which `jaxgames.grade` adds.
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
        game: Blackjack, under any rules.
        policy: any policy that acts on the observation and the mask. If it has the method
            `action_probabilities(state)`, that is used. Otherwise it is asked 1,024 times at each decision.

    Returns:
        The policy's results, its gap to optimal play, and its mistakes.

    Raises:
        InputError: if the game is not Blackjack.
    """
    require_blackjack(game)
    model, values = model_of(game), optimal_values(game)
    probabilities = policy_probabilities(game, policy)
    result = evaluate(model, probabilities)
    start_values = sum(
        probability * values[model.rows[start]].max(axis=-1) for start, probability in model.starts.items()
    )
    mistakes = _mistakes(game, result)
    probabilities_known = hasattr(policy, "action_probabilities") or bool(
        np.isin(probabilities, (0, 1)).all()
    )
    return Grade(
        win=float(result.win),
        draw=float(result.draw),
        loss=float(result.loss),
        mean_return=float(result.mean_return),
        optimal_return=float(np.dot(start_values, list(CARD_PROBABILITIES.values()))),
        gap=float(sum(mistake.cost for mistake in mistakes)),
        mistakes=mistakes,
        exact=game.decks is None and probabilities_known,
    )


@dataclasses.dataclass(frozen=True)
class BlackjackSolver(StrategySolver):
    game: BlackjackRules

    @property
    def is_exact(self) -> bool:
        return self.game.decks is None

    def action_probabilities(self, policy: Policy) -> jax.Array:
        return batch_probabilities(self.game, policy, states_of(self.game, model_of(self.game).situations))

    def grade(self, policy: Policy) -> Grade:
        return grade(self.game, policy)

    def returns_and_gaps(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        result = evaluate(model_of(self.game), probabilities)
        return result.mean_return, choice_costs(self.game, result).sum(axis=(1, 2, 3))


def choice_costs(game: BlackjackRules, result: Evaluation) -> np.ndarray:
    """How often each choice is made, times its regret if the rest of the round is played optimally."""
    values = optimal_values(game)
    costs = result.choices * (values.max(axis=-1, keepdims=True) - values)
    costs[..., -1] += result.thrown_away
    return np.where(costs > 1e-15, costs, 0)


def _mistakes(game: BlackjackRules, result: Evaluation) -> tuple[Mistake, ...]:
    situations, values, costs = model_of(game).situations, optimal_values(game), choice_costs(game, result)
    names = (*ACTION_NAMES[: game.num_actions], "forfeit")
    by_cell: dict[tuple[str, int, str, str], float] = collections.defaultdict(float)
    for row, up, action in np.argwhere(costs).tolist():
        cell = _describe(situations[row]), up + 1, names[action], names[values[row, up].argmax()]
        by_cell[cell] += float(costs[row, up, action])
    mistakes = (Mistake(*cell, cost) for cell, cost in by_cell.items())
    return tuple(sorted(mistakes, key=lambda mistake: -mistake.cost))


def _describe(situation: Situation) -> str:
    if situation.natural:
        return "natural"
    if situation.can_split:
        hand = f"pair of {'ace' if situation.soft else situation.pair_card}s"
    else:
        hand = f"{'soft' if situation.soft else 'hard'} {situation.total}"
        hand += " of two cards" * situation.can_double
    return hand + " after a split" * bool(situation.split_card)
