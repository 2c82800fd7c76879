"""Optimal play for the game's shoe, and its return for any composition of the shoe."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal.batching import take
from jaxgames._internal.bits import u32
from jaxgames.blackjack.hands import CARDS
from jaxgames.blackjack.lasting import lone_round, with_flat_bets
from jaxgames.blackjack.model import parts_of
from jaxgames.blackjack.rules import BlackjackRules
from jaxgames.blackjack.shoe import MAX_CARDS
from jaxgames.blackjack.situations import all_states
from jaxgames.blackjack.state import BlackjackState
from jaxgames.blackjack.values import full_shoe_values, optimal_return, optimal_values
from jaxgames.errors import InputError, unknown

OBJECTIVES = ("return", "wins")
_FEWEST_POINTS = 42
"""A hard 21 and the dealer's two tens are 41, and a player may hit that."""


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class OptimalPolicy:
    """Optimal Blackjack, as a table of exact action values."""

    game: BlackjackRules = dataclasses.field(metadata={"static": True})
    hands: jax.Array
    """uint32: each `_hand_code`, in rising order."""
    rows: jax.Array
    """int32[place code, hands]: the row of `values`."""
    values: jax.Array
    """float32[rows, up-card, num_actions]"""

    def __call__(self, state: BlackjackState, key: jax.Array | None = None) -> jax.Array:
        legal = self.game.legal_action_mask(state)
        return jnp.where(legal, self.action_values(state), -jnp.inf).argmax().astype(jnp.int32)

    def action_values(self, state: BlackjackState) -> jax.Array:
        """Gives the exact value of each action.

        Args:
            state: one game's state.

        Returns:
            float32[num_actions]: the value of this hand and of any split hands that follow it. An illegal
            action loses them all. In a finished game the values are 0.
        """
        hand = _hand_code(self.game, state)
        if self.game.decks:
            hand = jnp.searchsorted(self.hands, hand, method="scan_unrolled")
        return jnp.where(
            state.terminated, 0, self.values[self.rows[_place_code(state), hand], state.up_card - 1]
        )


def solve(game: BlackjackRules, objective: str = "return") -> OptimalPolicy:
    """Finds optimal play for the game's full shoe, by dynamic programming.

    Args:
        game: Blackjack, under any rules. With a finite shoe, the best play depends on the hand's own cards.
        objective: "return" for the highest mean return, or "wins" for the most rounds won.

    Returns:
        A policy, which also has `action_values(state)`. In a shoe that lasts it counts no cards: it makes the
        smallest bet, plays each round as if it were the first, and has no values.

    Raises:
        InputError: if the game is not Blackjack, or for "wins" under rules with splits.
    """
    require_blackjack(game)
    if objective not in OBJECTIVES:
        raise unknown("objective", objective, OBJECTIVES)
    if objective == "wins" and game.is_casino:
        raise InputError("the objective 'wins' needs rules without splits, since a round is won as a whole")
    return with_flat_bets(functools.partial(_policy, most_wins=objective == "wins"))(game)


def expected_return(game: BlackjackRules, counts: Any = None) -> float:
    """Computes the return of one round of optimal play, for a stake of 1. Call it outside `jit`.

    Args:
        game: Blackjack, under any rules.
        counts: int[10], the cards that are left of each value, aces first and the ten-valued cards last.
            None is the game's full shoe. They are a finite shoe, whatever the game's `decks`.

    Returns:
        The mean return, where the player knows those counts and its hand's cards. It does not split where the
        cards could then run out: two hands need 68 points, three need 98 and four need 128, with aces as 1.

    Raises:
        InputError: if the game is not Blackjack, or the counts are not ten whole numbers. They must be at
            most 416 cards, and at least 42 points, since a round could otherwise run out.
    """
    require_blackjack(game)
    if counts is None:
        return optimal_return(parts_of(game := lone_round(game))[0], full_shoe_values(game)[0])
    given = np.asarray(counts)
    is_whole = given.shape == (10,) and given.dtype.kind in "iuf" and (given == abs(given.round())).all()
    if not is_whole:
        raise InputError(f"counts must be 10 whole numbers from 0, aces first, not {given.tolist()!r:.100}")
    if not (given.sum() <= MAX_CARDS and given @ CARDS >= _FEWEST_POINTS):
        raise InputError(
            f"counts must have at most {MAX_CARDS} cards, and at least {_FEWEST_POINTS} points so that a "
            f"round cannot run out; these are {given.sum():g} cards and {given @ CARDS:g} points"
        )
    parts = parts_of(game, tuple(map(int, given)))
    return optimal_return(parts[0], optimal_values(parts)[0])


def require_blackjack(game: Any) -> None:
    if not isinstance(game, BlackjackRules):
        raise InputError(
            f"there is no exact solver for {getattr(game, 'name', game)!r}; valid choices: blackjack"
        )


def _policy(game: BlackjackRules, most_wins: bool) -> OptimalPolicy:
    values = np.concatenate([x.reshape(-1, *x.shape[-2:]) for x in full_shoe_values(game, most_wins)])
    codes, places = jax.device_get(_codes(game, take(all_states(game), np.s_[::10])))
    hands, columns = (
        np.unique(codes, return_inverse=True) if game.decks else (np.arange(512, dtype=u32), codes)
    )
    rows = np.zeros((places.max() + 1, len(hands)), np.int32)
    is_played = np.concatenate([np.repeat(x.hands.size >= 2, len(x.places)) for x in parts_of(game)])
    rows[places[is_played], columns[is_played]] = np.flatnonzero(is_played)
    return OptimalPolicy(game, *jax.device_put((hands, rows, np.float32(values[..., game.plays]))))


@functools.partial(jax.jit, static_argnums=0)
def _codes(game: BlackjackRules, states: BlackjackState) -> tuple[jax.Array, jax.Array]:
    return _hand_code(game, states), _place_code(states)


def _hand_code(game: BlackjackRules, state: BlackjackState) -> jax.Array:
    """The hand's word or, in a finite shoe, its cards of each value as the digits of one number."""
    if not game.decks:
        return state.hand & 511
    code, starts = jnp.uint32(0), state.trail | 1
    for card in CARDS:
        ends_here = starts & (state.trail >> card)
        code, starts = code * (21 // card + 1) + lax.population_count(ends_here), starts ^ ends_here
    return code


def _place_code(state: BlackjackState) -> jax.Array:
    if (splits := state.splits) is None:
        return jnp.zeros_like(state.hand)
    return jnp.where(
        splits.card == 0,
        jnp.uint32(state.is_insured),
        splits.card << 4 | splits.finished << 2 | splits.waiting,
    )
