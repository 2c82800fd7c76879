"""Blackjack: its rules, with its names, picture, deals and solver."""

import dataclasses
import functools
import warnings
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.blackjack.deals import BlackjackDeals
from jaxgames.blackjack.grading import ACTION_NAMES, BlackjackSolver
from jaxgames.blackjack.options import RULE_SETS
from jaxgames.blackjack.picture import BlackjackPicture
from jaxgames.blackjack.rules import BlackjackRules
from jaxgames.blackjack.state import BlackjackState
from jaxgames.core.deals import Deals
from jaxgames.core.picture import Picture
from jaxgames.errors import InputError

_HIGHEST_OBSERVATION = (31, 10, 1, 1, 1, 1, 10, 4, 4)


@dataclasses.dataclass(frozen=True)
class Blackjack(BlackjackRules):
    """Blackjack for one player. An episode is one round, and the dealer is part of the game.

    The actions are 0 to stand and 1 to hit, and under the casino rules 2 to double and 3 to split. An
    observation is int32[3]: the hand's total, the dealer's up-card, and whether the hand is soft. The casino
    rules add six entries, about naturals, doubles and splits.

    Attributes:
        rules: "simple", "sutton_barto" or "casino".
        decks: 1 to 8 for a shoe that is shuffled before each round. None or "infinite" is the infinite deck.
        hit_soft_17: whether the dealer hits a soft 17.
        double_after_split: whether a split hand may double. It needs the casino rules, and is their default.
        natural_payout: what a natural wins. The default is 1.5 under the casino rules, and otherwise 1.
    """

    name = "blackjack"
    title = "Blackjack"
    rule_sets = RULE_SETS
    has_perfect_information = False
    typical_steps = 2

    @functools.cached_property
    def action_names(self) -> tuple[str, ...]:
        return ACTION_NAMES[: self.num_actions]

    @functools.cached_property
    def observation_bounds(self) -> tuple[int, np.ndarray]:
        return 0, np.array(_HIGHEST_OBSERVATION[: self.observation_shape[0]], np.int32)

    @functools.cached_property
    def picture(self) -> Picture:
        return BlackjackPicture(self)

    @functools.cached_property
    def deals(self) -> Deals:
        return BlackjackDeals(self)

    @functools.cached_property
    def solver(self) -> BlackjackSolver:
        return BlackjackSolver(self)

    def observe_all(self, state: BlackjackState) -> jax.Array:
        """Gives the observation and the dealer's hole card, for a centralised critic.

        Args:
            state: One round.

        Returns:
            An int32 vector with one more entry than `observe` has.
        """
        return jnp.append(self.observe(state), state.hole_card.astype(jnp.int32))

    def _from_gymnasium(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """`sab` and `natural` are those of `Blackjack-v1`."""
        options = {key: value for key, value in keywords.items() if key not in ("sab", "natural")}
        if options == keywords:
            return options
        sab, natural = keywords.get("sab"), keywords.get("natural")
        if sab and natural:
            warnings.warn("natural=True has no effect beside sab=True, as in Gymnasium", stacklevel=2)
        elif sab is False:
            warnings.warn("a natural beats a dealer's 21 of more cards, unlike with sab=False", stacklevel=2)
        wanted = {"rules": "sutton_barto"} if sab else {"natural_payout": 1.5} if natural else {}
        for key in wanted.keys() & options.keys():
            if options[key] != wanted[key]:
                raise InputError(f"sab or natural asks for {key}={wanted[key]!r}, not {options[key]!r}")
        return {"rules": "sutton_barto"} | wanted | options
