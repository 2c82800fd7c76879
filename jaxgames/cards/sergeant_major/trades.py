"""The trades of cards that open a hand of Sergeant-Major."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import bits
from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.structs import struct
from jaxgames.cards.core.card_set import NO_CARDS, SUITS, Cards, union
from jaxgames.cards.core.fields import Field, FieldRow, HasFields
from jaxgames.cards.core.state import one_if, seat_round

MOST_GIVEN = 8
"""In one hand. Twelve tricks would have won the game, and eleven are eight over the lowest target."""
seat_after = functools.partial(seat_round, 3)


def third_seat(one: jax.Array, other: jax.Array) -> jax.Array:
    """int32: the seat that is left. It means nothing if the two are the same."""
    return 3 - one - other


class Trade(NamedTuple):
    """One trade, unpacked from `Trades`.

    Attributes:
        giver: int32, a seat that was over its target in the last hand.
        receiver: int32, a seat that was under its target.
        owed: int32, how many cards the giver has still to choose.
        given: The cards that it has chosen. Nobody holds them until the trade is settled.
        returned: The cards that the receiver gave back.
        is_settled: bool, whether the cards have changed hands.
    """

    giver: jax.Array
    receiver: jax.Array
    owed: jax.Array
    given: Cards
    returned: Cards
    is_settled: jax.Array

    def is_between(self, giver: jax.Array, receiver: jax.Array) -> jax.Array:
        """bool: these are its giver and its receiver, in that order."""
        return (self.giver == giver) & (self.receiver == receiver)


@struct
class Trades(HasFields):
    """A hand's exchange. It always has two trades, of which the second, or both, may be of no cards.

    `plan` holds each field for trade 0 and trade 1, and how many of the two are settled:

        bit   17     16 15  12 11   8 7    6 5    4 3    2 1    0
             | settled |    count    |  receiver   |    giver    |
             |         |  1   |  0   |  1   |  0   |  1   |  0   |

    Attributes:
        given: For each trade, the cards that its giver has chosen.
        returned: For each trade, the cards that its receiver gave back.
        discards: The dealer's discards.
        plan: uint32, who gives how many cards to whom.
    """

    given: tuple[Cards, ...]
    returned: tuple[Cards, ...]
    discards: Cards
    plan: jax.Array

    giver = FieldRow("plan", 0, 2, count=2)
    receiver = FieldRow("plan", 4, 2, count=2)
    count = FieldRow("plan", 8, 4, count=2)
    settled = Field("plan", 16, 2)

    @staticmethod
    def planned(dealer: jax.Array, surplus: list[jax.Array]) -> "Trades":
        """Who gives to whom, from each seat's tricks over its target in the last hand."""

        def over(seat: jax.Array) -> jax.Array:
            return jnp.where(seat == 0, surplus[0], jnp.where(seat == 1, surplus[1], surplus[2]))

        # The giver with the highest new target goes first, and the targets fall from the dealer on.
        giver = _first_seat(lambda seat: over(seat) > 0, start=dealer)
        receiver = _first_seat(lambda seat: over(seat) < 0, start=seat_after(giver))
        first = giver, receiver, jnp.minimum(over(giver), -over(receiver))

        # The third seat gives to the same receiver, or receives from the same giver.
        third = third_seat(giver, receiver)
        second = *select(over(third) > 0, (third, receiver), (giver, third)), abs(over(third))

        givers, receivers, counts = zip(first, second, strict=True)
        none = jax.tree.map(jnp.asarray, NO_CARDS)
        return Trades((none, none), (none, none), none, jnp.uint32(0)).updated(
            giver=lambda number: givers[number],
            receiver=lambda number: receivers[number],
            count=lambda number: counts[number],
            settled=2 * one_if(counts[0] == 0),  # Everyone met its target, so there is nothing to trade.
        )

    @property
    def both(self) -> tuple[Trade, Trade]:
        """The two trades, in the order in which they are made."""
        return self._trade(0), self._trade(1)

    @property
    def due(self) -> tuple[jax.Array, jax.Array]:
        """For each trade, whether to settle it now. A giver chooses all its cards before any come back."""
        first, second = self.both
        all_are_chosen = first.owed + second.owed == 0
        first_giver_is_done = all_are_chosen | (first.owed == 0) & (first.giver != second.giver)
        return first_giver_is_done & ~first.is_settled, all_are_chosen & ~second.is_settled

    def with_gift(self, card: Cards) -> "Trades":
        """The trades after a giver chooses a card. It goes to the first trade that is still owed one."""
        first, second = self.both
        is_for_first = first.owed > 0
        given = first.given | card.only_if(is_for_first), second.given | card.only_if(~is_for_first)
        return self.updated(given=given)

    def owed(self, seat: jax.Array, other: jax.Array) -> jax.Array:
        """int32: how many cards the seat has still to choose for the other."""
        first, second = (trade.owed * one_if(trade.is_between(seat, other)) for trade in self.both)
        return first + second

    def sent(self, seat: jax.Array, other: jax.Array) -> Cards:
        """The cards that the seat has chosen for the other, or has returned to it."""
        gifts = [trade.given.only_if(trade.is_between(seat, other)) for trade in self.both]
        return union(gifts) | self._returns(seat, other)

    def received(self, seat: jax.Array, other: jax.Array) -> Cards:
        """The cards that the seat has had from the other. It sees a gift only once the trade is settled."""
        gifts = [trade.given.only_if(trade.is_between(other, seat) & trade.is_settled) for trade in self.both]
        return union(gifts) | self._returns(other, seat)

    def _returns(self, receiver: jax.Array, giver: jax.Array) -> Cards:
        return union(trade.returned.only_if(trade.is_between(giver, receiver)) for trade in self.both)

    def _trade(self, number: int) -> Trade:
        given, is_settled = self.given[number], self.settled > number
        # Resampling forgets the cards of a settled trade that the seat did not see.
        owed = (self.count(number) - given.size()) * one_if(~is_settled)
        return Trade(
            self.giver(number), self.receiver(number), owed, given, self.returned[number], is_settled
        )


def highest_in_return(hand: Cards, given: Cards) -> Cards:
    """For each card given, the highest of its suit, from among the hand and the cards given."""

    def in_suit(suit: int) -> Cards:
        # The receiver keeps as many of the suit as it had, from the lowest up.
        ranks, kept = (hand | given).ranks(suit), lax.population_count(hand.ranks(suit))
        lowest_returned = bits.nth_set_bit(ranks, kept)
        return Cards.in_suit(suit, ranks >> lowest_returned << lowest_returned)

    return computed_once(union(map(in_suit, range(SUITS))))


def _first_seat(condition: Callable[[jax.Array], jax.Array], start: jax.Array) -> jax.Array:
    """Going round from `start`, the first seat that meets the condition, or else the last seat."""
    second, third = seat_after(start), seat_after(start, 2)
    return jnp.where(condition(start), start, jnp.where(condition(second), second, third))
