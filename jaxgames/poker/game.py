"""What the poker games share: the deal, the pot and the end of a hand."""

import abc
import dataclasses
import functools
import itertools
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import select
from jaxgames._internal.structs import struct
from jaxgames.core import Game, Integer, action_code, check_seat, require_one_game
from jaxgames.poker.display import PokerDeals, PokerPicture
from jaxgames.status import FORFEITED, TERMINATED, HasStatus

SEATS = np.arange(2, dtype=np.int32)


@struct
class PokerState(HasStatus):
    """A position in a poker game for two. In a batch, every leaf has the batch's leading axes.

    Attributes:
        cards: int32[cards], each seat's card, and then any public card, which is dealt face down.
        bets: int32[rounds, turns], the actions so far in each round of betting, and then −1.
        stakes: int32[2], each seat's chips in the pot.
        round: int32, the round of betting, from 0. The second turns up the public card.
        is_showdown: bool, the hand has ended with the cards shown.
        current_player: int32, the seat to move.
        status: uint32, with the flags that `terminated` and `forfeited` read.
        rewards: float32[2], the chips that the last step paid each seat.
    """

    cards: jax.Array
    bets: jax.Array
    stakes: jax.Array
    round: jax.Array
    is_showdown: jax.Array
    current_player: jax.Array
    status: jax.Array
    rewards: jax.Array


@dataclasses.dataclass(frozen=True)
class Poker(Game[PokerState]):
    """Each seat antes a chip and gets a card. `max_final_value` is the most that one can put in the pot."""

    num_players = 2
    has_perfect_information = False
    card_names: ClassVar[tuple[str, ...]]
    rounds: ClassVar[int]
    most_raises: ClassVar[int]
    how_to_play: ClassVar[str]

    @abc.abstractmethod
    def _bet(self, state: PokerState, action: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        """The mover's stake after a legal action, whether that folds, and whether it closes the round."""

    @abc.abstractmethod
    def _strengths(self, cards: jax.Array) -> jax.Array:
        """int32[2]. The higher takes the pot."""

    @property
    def max_steps(self) -> int:
        return self.rounds * self._turns

    def init(self, key: jax.Array) -> PokerState:
        row = bits.scale(bits.random_word(key), jnp.uint32(len(self._deals)))
        return control_flow.varying_like(self.dealt(jnp.asarray(self._deals)[row]))

    def all_starts(self) -> tuple[PokerState, jax.Array]:
        return jax.vmap(self.dealt)(self._deals), jnp.full(len(self._deals), 1 / len(self._deals), "float32")

    def dealt(self, cards: Any) -> PokerState:
        """Starts a game with chosen cards.

        Args:
            cards: integers that index `card_names`: each seat's card, and then any public card.

        Returns:
            The state before the first action.
        """
        bets, zero = jnp.full((self.rounds, self._turns), -1, jnp.int32), jnp.int32(0)
        stakes, rewards = jnp.ones(2, jnp.int32), jnp.zeros(2, jnp.float32)
        cards = jnp.asarray(cards).astype(jnp.int32)
        return PokerState(cards, bets, stakes, zero, jnp.bool_(False), zero, jnp.uint32(0), rewards)

    def step(self, state: PokerState, action: Integer, key: jax.Array | None = None) -> PokerState:
        require_one_game(state)
        chosen = action_code(action) == np.arange(self.num_actions, dtype=np.uint32)
        is_legal, action = (chosen & self.legal_action_mask(state)).any(), chosen.argmax().astype(jnp.int32)
        stake, folds, closes = self._bet(state, action)
        is_mover, goes_on = state.current_player == SEATS, is_legal & ~folds
        is_showdown = goes_on & closes & (state.round == self.rounds - 1)
        is_over, stakes = is_showdown | ~goes_on, jnp.where(is_mover & is_legal, stake, state.stakes)

        # A forfeit costs the most that can be staked, so that it never beats a fold or a lost showdown.
        strengths, lost = self._strengths(state.cards), jnp.where(is_legal, stake, self.max_final_value)
        shown = jnp.sign(strengths - strengths[::-1]) * stake
        rewards = jnp.where(is_showdown, shown, jnp.where(is_over, jnp.where(is_mover, -lost, lost), 0))
        rounds, turns = np.indices(state.bets.shape, np.int32)
        is_next = (rounds == state.round) & (turns == self._made(state, state.bets >= 0)) & is_legal
        reached = PokerState(
            state.cards,
            jnp.where(is_next, action, state.bets),
            stakes,
            state.round + jnp.int32(closes & ~is_over),
            is_showdown,
            jnp.where(closes & ~is_over, 0, 1 - state.current_player),
            jnp.uint32(is_over) * TERMINATED | jnp.uint32(~is_legal) * FORFEITED,
            jnp.float32(rewards),
        )
        return select(state.terminated, dataclasses.replace(state, rewards=0 * state.rewards), reached)

    def observe(self, state: PokerState, player: Integer | None = None) -> jax.Array:
        """OpenSpiel's information state: the seat, its card, any public card, and each bet, all one-hot."""
        require_one_game(state)
        check_seat(self, player)
        is_own = action_code(state.current_player if player is None else player) == SEATS.astype(np.uint32)
        cards = self._one_hot(state.cards)
        public = cards[2:] & (state.round > 0)
        bets = jnp.stack([state.bets == self.num_actions - 2, state.bets == self.num_actions - 1], axis=-1)
        return jnp.concatenate([is_own, (cards[:2] & is_own[:, None]).any(0), public.ravel(), bets.ravel()])

    def observe_all(self, state: PokerState) -> jax.Array:
        cards = self._one_hot(state.cards)
        others = jnp.where(state.current_player == 0, cards[1], cards[0])
        return jnp.concatenate([self.observe(state), others, cards[2:].ravel()])

    def resample_hidden(self, state: PokerState, player: Integer, key: jax.Array) -> PokerState:
        check_seat(self, player)
        places = np.arange(self.rounds + 1, dtype=np.uint32)
        is_seen = (action_code(player) == places) | ((places > 1) & (state.round > 0)) | state.is_showdown
        row = bits.sample_mask(((state.cards[None] == self._deals) | ~is_seen[None]).all(axis=1), key)
        return dataclasses.replace(state, cards=jnp.asarray(self._deals)[row])

    def scores(self, state: PokerState) -> jax.Array:
        """No chip is won before the end."""
        require_one_game(state)
        return jnp.zeros(2, jnp.int32)

    @functools.cached_property
    def picture(self) -> PokerPicture:
        return PokerPicture(self, self.how_to_play)

    @functools.cached_property
    def deals(self) -> PokerDeals:
        return PokerDeals(self)

    @property
    def _turns(self) -> int:
        """The most in a round: a check, each raise, and the answer."""
        return self.most_raises + 2

    @functools.cached_property
    def _deals(self) -> np.ndarray:
        return np.array([*itertools.permutations(range(len(self.card_names)), self.rounds + 1)], np.int32)

    def _one_hot(self, cards: jax.Array) -> jax.Array:
        return cards[:, None] == np.arange(len(self.card_names), dtype=np.int32)[None]

    def _made(self, state: PokerState, flags: jax.Array) -> jax.Array:
        """int32: how many of this round's bets have the flag, from bool[rounds, turns]."""
        return (flags & (np.arange(self.rounds, dtype=np.int32)[:, None] == state.round)).sum(dtype=jnp.int32)
