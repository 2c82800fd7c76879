"""The player's bets, and what they win."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal.bits import u32
from jaxgames.blackjack.state import DOUBLED, TOTAL, BlackjackState, Splits


class Bet(NamedTuple):
    """A hand that is played out.

    Attributes:
        total: int32, the hand's total.
        stake: int32, 1, or 2 after a double. It is 0 for a hand that the round did not have.
    """

    total: jax.Array
    stake: jax.Array


def bets_in(results: jax.Array, hands: int) -> list[Bet]:
    """Unpacks this many hands from a word like `Splits.results`."""

    def bet(result: jax.Array) -> Bet:
        stake = (result != 0).astype(jnp.int32) + (result & DOUBLED != 0).astype(jnp.int32)
        return Bet((result & TOTAL).astype(jnp.int32), stake)

    return [bet(results >> 8 * number & 255) for number in range(hands)]


def any_standing(bets: Sequence[Bet]) -> jax.Array:
    """bool: some hand has not gone bust."""
    return functools.reduce(jnp.logical_or, [(bet.total > 0) & (bet.total <= 21) for bet in bets])


def winnings(bets: Sequence[Bet], to_beat: jax.Array) -> jax.Array:
    """float32: what the bets win in all. A bust loses, and a total equal to `to_beat` is a push."""
    won = [bet.stake * jnp.where(bet.total > 21, -1, jnp.sign(bet.total - to_beat)) for bet in bets]
    return functools.reduce(jnp.add, won).astype(jnp.float32)


def insurance_won(state: BlackjackState) -> jax.Array:
    """float32: half a stake, which pays two to one if the dealer has a natural."""
    return jnp.where(state.is_insured, jnp.where(state.dealer_has_natural, 1, jnp.float32(-0.5)), 0)


def money_on_table(splits: Splits | None) -> jax.Array:
    """float32: the stakes of all the hands, which a forfeit loses."""
    if splits is None:
        return jnp.float32(1)
    doubles = lax.population_count(splits.results & DOUBLED * u32(0x01010101))
    return (1 + splits.finished + splits.waiting + doubles).astype(jnp.float32)
