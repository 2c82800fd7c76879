"""Blackjack: its rules, with its names, picture, deals and solver."""

import dataclasses
import functools
import warnings
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.blackjack.deals import BlackjackDeals
from jaxgames.blackjack.grading import BlackjackSolver
from jaxgames.blackjack.lasting import LastingRules
from jaxgames.blackjack.options import RULE_SETS
from jaxgames.blackjack.picture import BlackjackPicture
from jaxgames.blackjack.state import ACTION_NAMES, BlackjackState
from jaxgames.core.deals import Deals
from jaxgames.core.picture import Picture
from jaxgames.errors import InputError


@dataclasses.dataclass(frozen=True)
class Blackjack(LastingRules):
    """Blackjack for one player. An episode is one round, or with `penetration` a whole shoe.

    The actions are 0 to stand and 1 to hit, and under the casino rules 2 to double and 3 to split. Any
    surrender, insurance and bets follow, in that order. An observation begins with the hand's total, the
    dealer's up-card, and whether the hand is soft.

    Attributes:
        rules: "simple", "sutton_barto" or "casino".
        decks: 1 to 8 for a finite shoe. None or "infinite" is the infinite deck.
        hit_soft_17: whether the dealer hits a soft 17.
        double_after_split: whether a split hand may double. It needs the casino rules, and is their default.
        natural_payout: what a natural wins. The default is 1.5 under the casino rules, and otherwise 1.
        surrender: whether the first two cards may be given up for half the stake, after the dealer's peek.
        insurance: whether half a stake may be bet on the dealer's natural, when an ace is up.
        resplit_aces: whether split aces may be split again. These three need the casino rules.
        penetration: the share of the shoe that is dealt before the shuffle, which ends the episode. With
            None, the shoe is shuffled before each round.
        bets: the bets on offer before each round of such a shoe. The default is (1, 2, 4, 8).
        observation: "cards" shows each card as it is turned up. "counts" adds the unseen cards of each value.
    """

    name = "blackjack"
    title = "Blackjack"
    rule_sets = RULE_SETS
    has_perfect_information = False

    @functools.cached_property
    def action_names(self) -> tuple[str, ...]:
        return *(ACTION_NAMES[play] for play in self.plays), *(f"bet {bet}" for bet in self.bets or ())

    @functools.cached_property
    def observation_bounds(self) -> tuple[int, np.ndarray]:
        return 0, np.array(self._highest_seen, np.int32)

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
            state: One game.

        Returns:
            An int32 vector with one more entry than `observe` has, which is 0 between rounds.
        """
        return jnp.append(self.observe(state), jnp.where(state.is_betting, 0, jnp.int32(state.hole_card)))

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
