"""What a seat knows of a trick-taking game: its observation, and the deals that fit it."""

import dataclasses
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.batching import computed_once
from jaxgames._internal.bits import u32
from jaxgames.cards.core.card_set import SUITS, Cards, union
from jaxgames.cards.core.history import History
from jaxgames.cards.core.rules import TrickRules, jitted
from jaxgames.cards.core.state import CardState
from jaxgames.cards.hidden import dealing
from jaxgames.cards.hidden.dealing import RandomStream, Whereabouts
from jaxgames.cards.hidden.suit_dealing import redeal_by_suit
from jaxgames.core import Integer, action_code, check_seat

COMMON_FEATURES = 161
"""Those of Livingston (2005), with which an observation of 52 cards begins."""
_OF_TRICK, _OF_SEAT = 2 * SUITS + 1, 3 + SUITS


@dataclasses.dataclass(frozen=True)
class TrickKnowledge(TrickRules):
    """The functions of a game that must give nothing hidden away."""

    _shows_best_card: ClassVar[bool] = True

    @property
    def observation_shape(self) -> tuple[int, ...]:
        cards, seats = self.num_cards, self.num_players
        common = 3 * cards + _OF_TRICK + _OF_SEAT * seats
        optional = seats * self._shows_best_card + cards * (self.trumps == "turned")
        recalled = History.features(cards, self._pre_play_steps, seats) if self.history else 0
        return (common + optional + (self.pre_play.features if self.pre_play else 0) + recalled,)

    def observe(self, state: CardState, player: Integer | None = None) -> jax.Array:
        check_seat(self, player)
        seen = jnp.concatenate([part.astype(jnp.float32) for part in self._seen(state, player)])
        return seen if player is None else jnp.where(action_code(player) < self.num_players, seen, 0)

    def observe_all(self, state: CardState) -> jax.Array:
        others = self.others(state, state.current_player)
        parts = [*self._seen(state, None), *(state.hand(seat).flags(self.num_cards) for seat in others)]
        parts += [part for seat in others if self.pre_play for part in self.pre_play.observe(state, seat)]
        return jnp.concatenate([jnp.atleast_1d(part).astype(jnp.float32) for part in parts])

    def position_key(self, state: CardState) -> jax.Array:
        parts = [*self._seen(state, None), self.legal_action_mask(state)]
        flags = bits.pack(jnp.concatenate([part for part in parts if part.dtype == bool]))
        return jnp.concatenate([flags, *(part.astype(u32) for part in parts if part.dtype != bool)])

    def resample_hidden(self, state: CardState, player: Integer, key: jax.Array) -> CardState:
        check_seat(self, player)
        return self._resample_hidden(state, player, key)

    def others(self, state: CardState, seat: jax.Array) -> list[jax.Array]:
        """The other seats, in the order of play after this one."""
        return [state.seat_after(seat, places) for places in self._seats[1:]]

    def unseen(self, state: CardState, seat: jax.Array) -> Cards:
        """The cards that are hidden from a seat, in other hands or out of play."""
        cards = self.deck & ~state.played & ~state.hand(seat)
        if self.trumps == "turned":
            cards &= ~Cards.single(state.turned)
        return cards & ~self.pre_play.seen_aside(state, seat, cards & ~state.held) if self.pre_play else cards

    def may_hold(self, state: CardState, seat: jax.Array) -> list[Cards]:
        """For each of `others`, the cards that it may hold, for all that the seat can tell."""
        if self.num_players == 3:
            return list(self._whereabouts(state, seat)[0][:2])
        unseen = self.unseen(state, seat)
        return [unseen & ~self.void_cards(state, other) for other in self.others(state, seat)]

    def _whereabouts(self, state: CardState, seat: jax.Array) -> list[Whereabouts]:
        """Among three seats: where the unseen cards may be, from the narrowest guess to a certain one."""
        unseen = self.unseen(state, seat)
        void = [self.void_cards(state, other) for other in self.others(state, seat)]
        may = Whereabouts(unseen & ~void[0], unseen & ~void[1], unseen)
        return self.pre_play._narrow(state, seat, may) if self.pre_play else [may]

    @jitted
    def _resample_hidden(self, state: CardState, player: Integer, key: jax.Array) -> CardState:
        state.require_one_game()
        seat, (for_hands, for_pre_play) = jnp.asarray(player).astype(jnp.int32), RandomStream.of(key).split(2)
        whole = self.pre_play._gather(state, seat) if self.pre_play else state
        others = self.others(state, seat)
        hands = self._redeal(state, seat, [whole.hand(other).size() for other in others], for_hands)
        redealt = whole.without(self.unseen(state, seat))
        for hand, other in zip(hands, others, strict=True):
            redealt = redealt.handing(hand, other)
        redealt = self.pre_play._scatter(state, redealt, seat, for_pre_play) if self.pre_play else redealt
        return redealt.updated(history=state.history.known_to(seat, redealt)) if self.history else redealt

    def _redeal(self, state: CardState, seat: jax.Array, sizes: list[jax.Array], stream: RandomStream) -> Any:
        """Two hidden hands have a closed form, which is quicker and allows for what trades have shown."""
        if self.num_players == 3:
            most = self.most_in_hand, self.deck_size - 3 * self.hand_size
            return dealing.redeal(self._whereabouts(state, seat), (sizes[0], sizes[1]), most, stream)
        unseen, suits = self.unseen(state, seat), np.arange(SUITS + self.has_joker, dtype=np.int32)
        pools = [unseen & self.cards_of_suit(state, suit) for suit in range(SUITS)]
        longest = int(self.deck.flags().reshape(SUITS, -1).sum(axis=1).max())
        most_in_pools = [longest + self.has_bowers + self.has_joker] * SUITS
        if self.has_joker:  # At no trumps it is of no suit, so that anyone may hold it.
            pools, most_in_pools = [*pools, unseen & ~union(pools)], [*most_in_pools, 1]
        may_hold = [state.voids(other) >> suits & 1 == 0 for other in self.others(state, seat)]
        return redeal_by_suit(pools, most_in_pools, may_hold, sizes, self.most_in_hand, stream)

    def _seen(self, state: CardState, player: Integer | None) -> list[jax.Array]:
        """The observation in parts, each a vector of booleans or of int32s."""
        state.require_one_game()
        own = state.current_player if player is None else jnp.asarray(player).astype(jnp.int32)
        suits, table = np.arange(SUITS, dtype=np.int32), state.table_cards
        sets = computed_once((state.hand(own), state.played ^ table, table))
        parts = [cards.flags(self.num_cards) for cards in sets]
        parts += [state.trump == suits, state.places_after(state.leader, own), self.suit_led(state) == suits]
        for seat in (state.seat_after(own, places) for places in self._seats):
            parts += [state.tricks(seat), self.target(state, seat), state.points(seat)]
            parts += [(state.voids(seat) >> suits) & 1 != 0]
        if self._shows_best_card:
            best = state.places_after(own, state.best_seat)
            parts += [(state.on_table > 0) & (best == np.array(self._seats, np.int32))]
        if self.trumps == "turned":
            parts += [state.turned == np.arange(self.num_cards, dtype=np.int32)]
        if self.pre_play:
            parts += [*self.pre_play.observe(state, own), *self.pre_play._observe_suits(state, own)]
        parts += state.history.seen_by(state, own) if self.history else []
        return [jnp.atleast_1d(part) for part in parts]
