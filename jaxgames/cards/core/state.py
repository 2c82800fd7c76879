"""A position in a trick-taking game."""

import dataclasses
import functools
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.structs import struct
from jaxgames.cards.core.card_set import NO_CARDS, Cards, union
from jaxgames.cards.core.fields import Field, FieldRow, HasFields, SeatField
from jaxgames.core import num_teams
from jaxgames.status import HasStatus

PLAYING = 0
"""The phase in which cards are played to tricks. In any other, the game's `PrePlay` takes the actions."""
BIDDING = 1
"""The phase of an auction."""
CALLING = 2
"""The phase in which a seat names a suit."""
DISCARDING = 3
"""The phase in which a seat puts cards away."""
GIVING = BIDDING  # No game both bids and gives.
FEWEST_SEATS, MOST_SEATS = 3, 5
MOST_HANDS, MOST_TRICKS, MOST_POINTS = 63, 511, 4095
"""What the fields can count in one game."""


def seat_round(seats: int, seat: Any, places: Any = 1) -> jax.Array:
    """int32: the seat that plays this many places later, for `places` from 0 to `seats`."""
    return jnp.where(seat + places >= seats, seat + places - seats, seat + places).astype(jnp.int32)


def one_if(condition: Any) -> jax.Array:
    """int32: 1 where the condition holds, and otherwise 0."""
    return jnp.asarray(condition).astype(jnp.int32)


@struct
class CardState(HasStatus, HasFields):
    """A position in a trick-taking game. In a batch, every leaf has the batch's leading axes.

    A card's bits in the sets of `holders` spell 1 + its seat in binary. Three seats need only two sets:

                      nobody   seat 0   seat 1   seat 2   seat 3   seat 4
        holders[0]      0        1        0        1        0        1
        holders[1]      0        0        1        1        0        0
        holders[2]      0        0        0        0        1        1

    Words of uint32 hold the rest, in fields that read as int32. A seat's field is called with the seat, as in
    `state.tricks(0)`.

        bit        29    27 26     24 23               0
        table     | trump | on_table | card_at(3 to 0) |

        bit        25    20 19        17 16   15 14           9 8      6 5     3 2     1 0
        status    | turned | best_place | phase | hands_played | dealer | mover | flags | |

        bit        31    19 18      18 17           9 8      4 3     0
        seats[n]  | points |  winners | total_tricks | tricks | voids |

    The flags are FORFEITED in bit 2 and TERMINATED in bit 1.

    Attributes:
        holders: The hands. Read one with `hand(seat)`.
        played: The cards played in this hand, with those on the table.
        table: uint32, the trick in play and trumps.
        status: uint32, the turn and the progress of the hand and the game.
        seats: A uint32 for each seat.
        game: The game that dealt it. It is static, and no leaf.
        pre_play: What the game's `PrePlay` keeps, such as the bids, or None.
        history: This hand's `History`, or None unless the game is observed with perfect recall.
    """

    holders: tuple[Cards, ...]
    played: Cards
    table: jax.Array
    status: jax.Array
    seats: tuple[jax.Array, ...]
    game: Any = dataclasses.field(metadata={"static": True})
    pre_play: Any = None
    history: Any = None

    card_at = FieldRow("table", 0, 6, count=MOST_SEATS - 1)
    """The card at a place of this trick, for places below `on_table`. The lead is at place 0."""
    table_places = Field("table", 0, 24)
    """All of `card_at` together."""
    on_table = Field("table", 24, 3)
    """How many cards of this trick have been played. The last card takes the trick off the table."""
    trump = Field("table", 27, 3)
    """The suit of trumps, or 4 for none."""

    mover = Field("status", 3, 3)
    """The seat to move."""
    dealer = Field("status", 6, 3)
    """The seat that dealt this hand."""
    hands_played = Field("status", 9, 6)
    """How many hands are finished."""
    phase = Field("status", 15, 2)
    """`PLAYING`, or a phase in which the game's `PrePlay` takes the actions."""
    best_place = Field("status", 17, 3)
    """The place of the card that is winning this trick so far."""
    turned = Field("status", 20, 6)
    """The card that was turned up for trumps, in a game that turns one."""

    voids = SeatField("seats", 0, 4)
    """A bit for each suit that the seat has failed to follow in this hand."""
    tricks = SeatField("seats", 4, 5)
    """The seat's tricks in this hand."""
    total_tricks = SeatField("seats", 9, 9)
    """The seat's tricks since the game began."""
    winners = SeatField("seats", 18, 1)
    """1 if the seat has won. Only the step that ends the game sets it, and a further step clears it."""
    points = SeatField("seats", 19, 13, signed=True)
    """The seat's points from finished hands."""

    @staticmethod
    def _blank(game: Any) -> "CardState":
        nothing, seats = jnp.uint32(0), game.num_players
        return CardState(
            (NO_CARDS,) * seats.bit_length(), NO_CARDS, nothing, nothing, (nothing,) * seats, game
        )

    @property
    def teams(self) -> tuple[int, ...]:
        """The team of each seat."""
        return self.game.teams

    @property
    def current_player(self) -> jax.Array:
        """int32: `mover`, as the property that `State` asks for."""
        return self.mover

    @property
    def rewards(self) -> jax.Array:
        """float32[seats]: what the last step paid each seat.

        At the end every seat pays the same stake, and the winners share it, so that a team that wins alone
        gets +1 for each member. A forfeit pays −1 to the offender's team, and the stake to each other seat.
        """
        seats, rivals = len(self.teams), np.float32(num_teams(self.game) - 1)
        won = [self.winners(seat).astype(jnp.float32) for seat in range(seats)]
        num_winners = functools.reduce(jnp.add, won)  # A sum over an axis would be a slow library call.
        share = seats / jnp.maximum(num_winners, 1)
        paid = [
            jnp.where(self.forfeited, jnp.where(x > 0, 1 / rivals, np.float32(-1)), (x * share - 1) / rivals)
            for x in won
        ]
        return jnp.stack([jnp.where(num_winners > 0, x, np.float32(0)) for x in paid], axis=-1)

    @property
    def leader(self) -> jax.Array:
        """int32: the seat that led this trick, or is about to. One that has led the joker keeps the turn."""
        return self.seat_after(self.mover, len(self.teams) - self.on_table * one_if(self.phase == PLAYING))

    @property
    def best_seat(self) -> jax.Array:
        """int32: the seat whose card is winning this trick so far, or the leader if the table is empty."""
        return self.seat_after(self.leader, self.best_place)

    @property
    def held(self) -> Cards:
        """The cards in all the hands."""
        return union(self.holders)

    @property
    def table_cards(self) -> Cards:
        """The cards of the trick in play."""
        places = range(len(self.teams) - 1)
        return union(Cards.single(self.card_at(place)).only_if(self.on_table > place) for place in places)

    def seat_after(self, seat: Any, places: Any = 1) -> jax.Array:
        """Goes round the table.

        Args:
            seat: An integer scalar or array.
            places: How far to go, from 0 to the number of seats.

        Returns:
            int32: the seat that plays so many places later.
        """
        return seat_round(len(self.teams), seat, places)

    def places_after(self, first: Any, seat: Any) -> jax.Array:
        """Measures the way round the table.

        Args:
            first: An integer scalar or array, the seat to count from.
            seat: Another.

        Returns:
            int32: how many places after `first` the seat plays, which is 0 for `first` itself.
        """
        return self.seat_after(seat, len(self.teams) - first)

    def are_partners(self, seat: Any, other: Any) -> jax.Array:
        """Says whether two seats are of one team.

        Args:
            seat: An integer scalar or array.
            other: Another.

        Returns:
            bool. It is true for a seat and itself.
        """
        teams = num_teams(self.game)
        return jnp.asarray(seat == other if teams == len(self.teams) else (seat - other) % teams == 0)

    def team_tricks(self, seat: Any) -> jax.Array:
        """Counts a team's tricks in this hand.

        Args:
            seat: An integer scalar or array, any seat of the team.

        Returns:
            int32.
        """
        places = range(0, len(self.teams), num_teams(self.game))
        return functools.reduce(jnp.add, (self.tricks(self.seat_after(seat, x)) for x in places))

    def hand(self, seat: Any) -> Cards:
        """Gives the cards that a seat holds.

        Args:
            seat: An integer scalar.

        Returns:
            The set.
        """

        def agreeing(bit: int, cards: Cards) -> Cards:
            flip = (jnp.asarray(seat + 1).astype(jnp.uint32) >> bit & 1) - 1
            return cards ^ Cards(flip, flip)

        return functools.reduce(Cards.__and__, (agreeing(*plane) for plane in enumerate(self.holders)))

    def without(self, cards: Cards) -> Self:
        """Takes cards out of the hands.

        Args:
            cards: A set, which may include cards that nobody holds.

        Returns:
            The state in which nobody holds them.
        """
        return self.updated(holders=tuple(plane & ~cards for plane in self.holders))

    def handing(self, cards: Cards, seat: Any) -> Self:
        """Moves cards into a hand, wherever they were.

        Args:
            cards: A set.
            seat: An integer scalar.

        Returns:
            The state in which the seat holds these cards too.
        """
        return self.updated(holders=handed(self.without(cards).holders, cards, seat))


def handed(holders: tuple[Cards, ...], cards: Cards, seat: Any) -> tuple[Cards, ...]:
    """`CardState.holders`, with cards that nobody held now in the seat's hand."""
    return tuple(plane | cards.only_if((seat + 1) >> bit & 1 != 0) for bit, plane in enumerate(holders))
