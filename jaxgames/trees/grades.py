"""NashConv as a grade, in plain numbers."""

import dataclasses

import jax

from jaxgames.core import Game, Policy
from jaxgames.trees.responses import nash_conv


@dataclasses.dataclass(frozen=True)
class TreeGrade:
    """What `grade` gives for a game with `all_starts`.

    Attributes:
        nash_conv: the sum of the gains.
        values: each seat's expected return, when all play the policy.
        gains: how much more a best response gets in each seat.
        exact: False if the policy had to be sampled.
        samples: how often it was then sampled in each information set, or None.
    """

    nash_conv: float
    values: tuple[float, ...]
    gains: tuple[float, ...]
    exact: bool
    samples: int | None


def is_graded_by_tree(game: Game) -> bool:
    """Whether it has no solver, and has `all_starts`. That may still refuse, and then says why."""
    return game.solver is None and type(game).all_starts is not Game.all_starts


def grade_in_tree(game: Game, policy: Policy, key: jax.Array) -> TreeGrade:
    found = nash_conv(game, policy, key)
    values, gains = (tuple(x.tolist()) for x in (found.values, found.gains))
    return TreeGrade(float(found.nash_conv), values, gains, found.exact, found.samples)
