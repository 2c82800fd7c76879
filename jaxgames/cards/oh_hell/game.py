"""Oh Hell, in which a bid must be met exactly."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.bits import u32
from jaxgames.cards.core.card_set import CARDS, NO_CARDS, RANKS, SUITS, Cards
from jaxgames.cards.core.pre_play import PrePlay
from jaxgames.cards.core.state import BIDDING, FEWEST_SEATS, MOST_SEATS, PLAYING, CardState
from jaxgames.cards.game import TRICK_RULES, TrickGame
from jaxgames.core.picture import counted
from jaxgames.errors import InputError, check_count

BONUS, MOST_HANDS = 10, 30
FIRST_BID = CARDS
"""The action FIRST_BID + n bids n tricks."""
_BITS_OF_BID = 5


def bid_of(state: CardState, seat: Any) -> jax.Array:
    """int32: the seat's bid, or −1 until it has made one."""
    field = state.pre_play >> jnp.asarray(_BITS_OF_BID * seat, u32) & 2**_BITS_OF_BID - 1
    return field.astype(jnp.int32) - 1


class ExactBids(PrePlay):
    """One bid from each seat. `state.pre_play` is a uint32, with five bits for 1 + each seat's bid."""

    def __init__(self, seats: int, tricks: int) -> None:
        self.seats, self.tricks = seats, tricks
        self.calls = tuple(f"bid {count}" for count in range(tricks + 1))
        self.max_steps, self.features = seats, 2 * seats + 1

    def open(self, dealt: CardState, last_points: list[jax.Array]) -> CardState:
        return dealt.updated(phase=BIDDING, pre_play=jnp.uint32(0))

    def choices(self, state: CardState) -> tuple[Cards, jax.Array]:
        """The dealer bids last, and may not bring the total to the number of tricks."""
        unclaimed = self._unclaimed(state)
        forbidden = ((state.mover == state.dealer) & (unclaimed >= 0)).astype(u32) << unclaimed.astype(u32)
        return NO_CARDS, u32(2 ** len(self.calls) - 1) & ~forbidden

    def step(self, state: CardState, action: jax.Array) -> tuple[CardState, jax.Array]:
        bids = state.pre_play | ((action - FIRST_BID + 1) << _BITS_OF_BID * state.mover).astype(u32)
        phase = jnp.where(state.mover == state.dealer, PLAYING, BIDDING)
        reached = state.updated(pre_play=bids, phase=phase, mover=state.seat_after(state.mover))
        return reached, jnp.bool_(False)

    def observe(self, state: CardState, seat: jax.Array) -> list[Any]:
        """Who has bid, the dealer, and the hands finished. The bids themselves are the seats' targets."""
        seats = state.seat_after(seat, np.arange(self.seats, dtype=np.int32))
        return [bid_of(state, seats) >= 0, seats == state.dealer, state.hands_played]

    def _unclaimed(self, state: CardState) -> jax.Array:
        return self.tricks - sum((jnp.maximum(bid_of(state, x), 0) for x in range(self.seats)), jnp.int32(0))

    def _explain(self, state: CardState) -> list[str]:
        if state.mover != state.dealer or (forbidden := self._unclaimed(state)) < 0:
            return []
        return [
            f"As the dealer you may not bid {forbidden}, which would make the bids add up to {self.tricks}"
        ]


@dataclasses.dataclass(frozen=True)
class OhHell(TrickGame):
    """Oh Hell: each seat bids its tricks, and scores a point for each and 10 more for exactly its bid.

    Attributes:
        players: the number of seats, from 3 to 5.
        tricks: the cards dealt to each. One more must be left to turn up, so at most 17, 12 or 10.
        hands: the hands of a game, up to 30.
        suits: the suits in the deck, from 1 to 4: the first of ♣♦♥♠.
        ranks: the cards in each suit, from 2 to 13, counted down from the ace.
        history: whether observations have perfect recall within a hand, as `with_history` gives.
    """

    name = "oh_hell"
    trumps = "turned"
    target_name = "bid"
    trick_value = 5
    _page_variants: ClassVar[Mapping[str, dict[str, Any]]] = {
        "4 players": {},
        "3 players": {"players": 3},
        "5 players": {"players": 5},
        "4 players, 5 hands of 5": {"tricks": 5, "hands": 5},
    }

    players: int = 4
    tricks: int = 10
    hands: int = 1
    suits: int = SUITS
    ranks: int = RANKS

    def __post_init__(self) -> None:
        check_count("players", self.players, MOST_SEATS, least=FEWEST_SEATS)
        check_count("suits", self.suits, SUITS)
        check_count("ranks", self.ranks, RANKS, least=2)
        if (cards := self.suits * self.ranks) <= self.players:
            raise InputError(f"suits × ranks must be above {self.players}: a card each, and one to turn up")
        table = f"{self.players} players" + f" and {cards} cards" * (cards < CARDS)
        check_count(f"tricks for {table}", self.tricks, (cards - 1) // self.players)
        check_count("hands", self.hands, MOST_HANDS)
        super().__post_init__()

    @property
    def num_players(self) -> int:
        return self.players

    @property
    def hand_size(self) -> int:
        return self.tricks

    @property
    def max_hands(self) -> int:
        return self.hands

    @functools.cached_property
    def deck(self) -> Cards:  # type: ignore[override]
        return Cards.of(x for x in range(RANKS * self.suits) if x % RANKS >= RANKS - self.ranks)

    @functools.cached_property
    def pre_play(self) -> PrePlay:
        return ExactBids(self.players, self.tricks)

    @functools.cached_property
    def how_to_play(self) -> str:
        return (
            f"The deck has the top {self.ranks} cards of {counted(self.suits, 'suit')}. "
            * (self.suits * self.ranks < CARDS)
            + f"Each player gets {counted(self.tricks, 'card')}, and one more is turned up to show trumps. "
            "Each then bids the tricks that it will take. The dealer bids last, and may not make the bids "
            f"add up to {self.tricks}.\n{TRICK_RULES}\nA trick is a point, and taking exactly your bid is "
            f"{BONUS} more. After {counted(self.hands, 'hand')}, the highest score wins."
        )

    def target(self, state: CardState, seat: Any) -> jax.Array:
        return jnp.maximum(bid_of(state, seat), 0)

    def has_target(self, state: CardState, seat: Any) -> jax.Array:
        return bid_of(state, seat) >= 0

    def hand_points(self, state: CardState, seat: Any) -> jax.Array:
        return state.tricks(seat) + BONUS * (state.tricks(seat) == bid_of(state, seat)).astype(jnp.int32)
