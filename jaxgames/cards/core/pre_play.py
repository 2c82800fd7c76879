"""What the core asks of a game's choices other than playing a card, such as its bids."""

import abc
from collections.abc import Mapping
from typing import Any, ClassVar

import jax
import jax.numpy as jnp

from jaxgames.cards.core.card_set import NO_CARDS, Cards
from jaxgames.cards.core.state import BIDDING, CALLING, DISCARDING, CardState
from jaxgames.cards.hidden.dealing import RandomStream, Whereabouts


class PrePlay(abc.ABC):
    """The choices before the first trick, such as an auction. It acts whenever the phase is not `PLAYING`.

    It keeps its own data, any pytree, in `state.pre_play`. All of that must be public, unless it only follows
    from where the cards are.

    Attributes:
        calls: The names of its actions, at most 32. They are numbered after the cards.
        max_steps: The most steps that it takes in one hand.
        features: The number of entries that it adds to an observation.
        tasks: For each of its phases, what a picture says that the mover is to do.
        kitty: How many cards a seat may hold beyond those that it was dealt.
    """

    calls: tuple[str, ...]
    max_steps: int
    features: int
    tasks: ClassVar[Mapping[int, str]] = {BIDDING: "bid", CALLING: "call trumps", DISCARDING: "discard"}
    kitty: ClassVar[int] = 0

    @abc.abstractmethod
    def open(self, dealt: CardState, last_points: list[jax.Array]) -> CardState:
        """Begins a hand. It must not look at the cards, since a replay deals them afterwards.

        Args:
            dealt: The state after the deal. The seat after the dealer is to move.
            last_points: What each seat scored in the hand before, as int32 scalars.

        Returns:
            That state with its first `phase` and `pre_play`, and perhaps another `mover`.
        """

    @abc.abstractmethod
    def choices(self, state: CardState) -> tuple[Cards, jax.Array]:
        """Gives the mover's legal actions.

        Args:
            state: One game's state.

        Returns:
            The legal cards, and a uint32 whose bit n is set if `calls[n]` is legal. One of the two is empty.
        """

    @abc.abstractmethod
    def step(self, state: CardState, action: jax.Array) -> tuple[CardState, jax.Array]:
        """Makes a legal choice. The last one sets `phase=PLAYING`, the first `mover`, and any called `trump`.

        Args:
            state: One game's state.
            action: An int32 scalar, in the game's numbering.

        Returns:
            The next state, and a bool scalar: whether the hand is thrown in, and so scored as it stands.
        """

    @abc.abstractmethod
    def observe(self, state: CardState, seat: jax.Array) -> list[Any]:
        """Gives what a seat knows of these choices.

        Args:
            state: One game's state.
            seat: An int32 scalar.

        Returns:
            Booleans and int32s of at least 0, as scalars and vectors: `features` entries in all.
        """

    def seen_aside(self, state: CardState, seat: jax.Array, aside: Cards) -> Cards:
        """Says which cards a seat knows to be out of play, such as its own discards. By default, none.

        Args:
            state: One game's state.
            seat: An int32 scalar.
            aside: The cards that are in no hand and have not been played.

        Returns:
            Those of them that the seat has seen. `resample_hidden` leaves them where they are.
        """
        return NO_CARDS

    def _observe_suits(self, state: CardState, seat: jax.Array) -> list[jax.Array]:
        """More of `features`, as vectors with an entry for each suit. A network can read them by suit."""
        return []

    def _owed(self, state: CardState, hand_size: int) -> tuple[jax.Array, jax.Array]:
        """For a picture: how many cards the mover has still to part with, and to which seat, or −1."""
        surplus = state.hand(state.mover).size() - hand_size
        return jnp.where(state.phase == DISCARDING, surplus, 0), jnp.int32(-1)

    def _passed(self, state: CardState) -> jax.Array | None:
        """For a picture, bool[2, seats, seats, cards]: what each seat has sent to and had from each other."""
        return None

    def _explain(self, state: CardState) -> list[str]:
        """For a picture: sentences on what limits the mover's choice. It runs on the host."""
        return []

    def _gather(self, state: CardState, seat: jax.Array) -> CardState:
        """For resampling: cards that another seat is putting aside go back into its hand."""
        return state

    def _narrow(self, state: CardState, seat: jax.Array, possible: Whereabouts) -> list[Whereabouts]:
        """For resampling among three seats: where the unseen cards may be, as guesses for `redeal`."""
        return [possible]

    def _scatter(
        self, state: CardState, redealt: CardState, seat: jax.Array, stream: RandomStream
    ) -> CardState:
        """For resampling: undoes `_gather` at random, and replaces all else that the seat has not seen."""
        return redealt
