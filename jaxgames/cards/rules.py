"""The trick-taking core: following suit, taking tricks, scoring hands and dealing the next."""

import abc
import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere, computed_once, select
from jaxgames._internal.bits import u32
from jaxgames.cards import dealing
from jaxgames.cards.card_set import (
    CARDS,
    JACK,
    NO_CARDS,
    NO_SUIT,
    RANKS,
    SUITS,
    Cards,
    rank_of,
    suit_of,
    union,
)
from jaxgames.cards.dealing import RandomStream, Whereabouts
from jaxgames.cards.fields import SEATS
from jaxgames.cards.history import History
from jaxgames.cards.pre_play import PrePlay
from jaxgames.cards.state import PLAYING, CardState, one_if, places_after, seat_after
from jaxgames.core import Game, Integer, action_code, check_seat
from jaxgames.errors import unknown
from jaxgames.status import FORFEITED, TERMINATED

COMMON_FEATURES, SIMPLE_FEATURES = 161, 186
FULL_MAX_HANDS = 20
LOWEST_TRUMP = 16
"""What `height` gives the two of trumps."""

Method = TypeVar("Method", bound=Callable[..., Any])


def _jitted(method: Method) -> Method:
    """`jax.jit` with the game static. The method keeps its signature for editors and mypy."""
    return cast(Method, jax.jit(method, static_argnums=0))


@dataclasses.dataclass(frozen=True)
class TrickRules(Game[CardState]):
    """A game of three seats. A subclass gives its deck, its scoring and the pre-play of its full rules."""

    deck: ClassVar[Cards]
    hand_size: ClassVar[int]
    has_bowers: ClassVar[bool] = False
    simple_max_hands: ClassVar[int]
    full_pre_play: ClassVar[PrePlay]
    rule_sets = ("simple", "full")
    shares_wins = True
    has_perfect_information = False
    _init_is_expensive = True

    rules: str = "simple"
    history: bool = dataclasses.field(default=False, metadata={"changes_play": False})

    def __post_init__(self) -> None:
        if self.rules not in self.rule_sets:
            raise unknown(f"{self.name} rules", self.rules, self.rule_sets)
        if not isinstance(self.history, bool):
            raise unknown(f"{self.name} history", self.history, ("true", "false"))

    @abc.abstractmethod
    def target(self, state: CardState, seat: Any) -> jax.Array:
        """int32: the tricks that the seat must take in this hand."""

    @abc.abstractmethod
    def hand_points(self, state: CardState, seat: Any) -> jax.Array:
        """int32: what the seat scores, once the hand is over."""

    def has_enough_points(self, points: jax.Array) -> Any:
        """Whether the game ends when a hand leaves the highest score at this."""
        return False

    def has_enough_tricks(self, tricks: jax.Array) -> Any:
        """Whether this many tricks in a hand win the game at once."""
        return False

    @property
    def pre_play(self) -> PrePlay | None:
        return self.full_pre_play if self.rules == "full" else None

    @property
    def max_hands(self) -> int:
        return FULL_MAX_HANDS if self.pre_play else self.simple_max_hands

    @property
    def num_players(self) -> int:
        return 3

    @property
    def num_actions(self) -> int:
        return CARDS + (self.pre_play.calls if self.pre_play else 0)

    @property
    def observation_shape(self) -> tuple[int, ...]:
        recalled = CARDS + 4 * (CARDS + self._pre_play_steps) if self.history else 0
        return (SIMPLE_FEATURES + (self.pre_play.features if self.pre_play else 0) + recalled,)

    @property
    def max_steps(self) -> int:
        return self.max_hands * (3 * self.hand_size + self._pre_play_steps)

    @property
    def _pre_play_steps(self) -> int:
        return self.pre_play.max_steps if self.pre_play else 0

    def suit(self, state: CardState, card: Any) -> jax.Array:
        """The suit that a card follows as."""
        return jnp.where(self._is_left_bower(state, card), state.trump, suit_of(card))

    def cards_of_suit(self, state: CardState, suit: Any) -> Cards:
        """All the cards that follow as this suit."""
        if not self.has_bowers:
            return Cards.in_suit(suit)
        left_bower = Cards.in_suit(_same_colour(state.trump), u32(1 << JACK))
        return (Cards.in_suit(suit) & ~left_bower) | left_bower.only_if(suit == state.trump)

    def suit_led(self, state: CardState) -> jax.Array:
        return jnp.where(state.on_table > 0, self.suit(state, state.first_card), NO_SUIT)

    def height(self, state: CardState, card: Any) -> jax.Array:
        """A card's place in the order of ranks, then of trumps, then of the left and the right bower."""
        rank, is_trump = rank_of(card), self.suit(state, card) == state.trump
        if self.has_bowers:
            rank = jnp.where(is_trump & (rank == JACK), RANKS + one_if(suit_of(card) == state.trump), rank)
        return rank + LOWEST_TRUMP * one_if(is_trump)

    def heights(self, state: CardState, cards: Cards, suit: Any) -> jax.Array:
        """uint32: those of the cards that follow as a suit, each as the bit of its height in that suit."""
        following = cards & self.cards_of_suit(state, suit)
        word = following.ranks(suit)
        if not self.has_bowers:
            return word
        right, left = (word >> JACK & 1), following.ranks(_same_colour(suit)) >> JACK & 1
        return jnp.where(suit == state.trump, word & ~u32(1 << JACK) | (left | right << 1) << RANKS, word)

    def takes_lead(self, state: CardState, card: Any) -> jax.Array:
        """Whether the card would be the best on the table."""
        first, second = self._strengths(state)
        return self._strength(state, card) > jnp.maximum(first, second)

    def playable(self, state: CardState) -> Cards:
        hand = state.hand(state.current_player)
        following = hand & self.cards_of_suit(state, self.suit_led(state))
        return select(following.any(), following, hand)

    @_jitted
    def init(self, key: jax.Array) -> CardState:
        for_dealer, for_hand = RandomStream.of(key).split(2)
        return control_flow.varying_like(self.first_hand(for_dealer.below(3), for_hand))

    def first_hand(self, before_dealer: jax.Array, stream: RandomStream) -> CardState:
        nothing = jnp.uint32(0)
        blank = CardState((NO_CARDS, NO_CARDS), NO_CARDS, nothing, nothing, nothing, nothing, None)
        return self._deal(blank.updated(dealer=before_dealer), [jnp.int32(0)] * 3, stream)

    def step(self, state: CardState, action: Integer, key: jax.Array | None = None) -> CardState:
        state.require_one_game()
        if key is None:
            raise TypeError(f"{self.name} deals cards, so step needs a key")
        return self._step(state, action_code(action), key)

    def legal_action_mask(self, state: CardState) -> jax.Array:
        cards, calls = self._choices(state)
        call_flags = (calls >> np.arange(self.num_actions - CARDS, dtype=u32)) & 1 != 0
        return jnp.concatenate([cards.flags(), call_flags]) | state.terminated

    def random_action(self, state: CardState, key: jax.Array) -> jax.Array:
        (cards, calls), word = self._choices(state), bits.random_word(key)
        action = cards.sample(word)
        if self.pre_play:
            call = bits.nth_set_bit(calls, bits.scale(word, lax.population_count(calls)))
            action = jnp.where(calls != 0, CARDS + call.astype(jnp.int32), action)
        anything = bits.scale(word, jnp.uint32(self.num_actions)).astype(jnp.int32)
        return computed_once(jnp.where(state.terminated, anything, action))

    def scores(self, state: CardState) -> jax.Array:
        state.require_one_game()
        return jnp.stack([state.total_tricks(seat) for seat in SEATS])

    def points_so_far(self, state: CardState) -> jax.Array:
        state.require_one_game()
        return jnp.stack([state.points(seat) for seat in SEATS])

    def winners(self, state: CardState) -> jax.Array:
        state.require_one_game()
        by_forfeit = jnp.arange(3, dtype=jnp.int32) != state.current_player
        return jnp.where(state.forfeited, by_forfeit, jnp.stack(self._leaders(state)[0]) & state.terminated)

    def observe(self, state: CardState, player: Integer | None = None) -> jax.Array:
        check_seat(self, player)
        seen = jnp.concatenate([part.astype(jnp.float32) for part in self._seen(state, player)])
        return seen if player is None else jnp.where(action_code(player) < self.num_players, seen, 0)

    def observe_all(self, state: CardState) -> jax.Array:
        others = [seat_after(state.current_player, places) for places in (1, 2)]
        parts = [*self._seen(state, None), *(state.hand(seat).flags() for seat in others)]
        parts += [part for seat in others if self.pre_play for part in self.pre_play.observe(state, seat)]
        return jnp.concatenate([jnp.atleast_1d(part).astype(jnp.float32) for part in parts])

    def position_key(self, state: CardState) -> jax.Array:
        parts = [*self._seen(state, None), self.legal_action_mask(state)]
        flags = bits.pack(jnp.concatenate([part for part in parts if part.dtype == bool]))
        return jnp.concatenate([flags, *(part.astype(u32) for part in parts if part.dtype != bool)])

    def resample_hidden(self, state: CardState, player: Integer, key: jax.Array) -> CardState:
        check_seat(self, player)
        return self._resample_hidden(state, player, key)

    def whereabouts(self, state: CardState, seat: jax.Array) -> list[Whereabouts]:
        """Where the cards that a seat has not seen may be, as guesses from the narrowest to a certain one."""
        unseen = self.deck & ~state.played & ~state.hand(seat)
        void = [self._void_cards(state, seat_after(seat, places)) for places in (1, 2)]
        may = Whereabouts(unseen & ~void[0], unseen & ~void[1], unseen)
        return self.pre_play.narrow(state, seat, may) if self.pre_play else [may]

    def _deal_number(self, state: CardState, steps: jax.Array) -> jax.Array:
        return state.hands_played

    def _with_history(self) -> Self:
        return dataclasses.replace(self, history=True)

    def with_new_history(self, dealt: CardState) -> CardState:
        """A hand's first state, with an empty history if the game keeps one."""
        return (
            dealt.updated(history=History.of_new_hand(dealt, self._pre_play_steps)) if self.history else dealt
        )

    def _wins_and_losses(self, returns: Any, forfeited: Any) -> tuple[Any, Any]:
        """Undoes `CardState.rewards`, in which the winners share 1.5 and everyone pays 0.5."""
        returns = np.float64(returns)
        share = np.where(forfeited, np.maximum(returns, 0), (returns + 0.5) / 1.5)
        return share, 1 - share

    @_jitted
    def _resample_hidden(self, state: CardState, player: Integer, key: jax.Array) -> CardState:
        state.require_one_game()
        seat, (for_hands, for_pre_play) = jnp.asarray(player).astype(jnp.int32), RandomStream.of(key).split(2)
        others = seat_after(seat), seat_after(seat, 2)
        whole = self.pre_play.gather(state, seat) if self.pre_play else state
        unseen = self.deck & ~state.played & ~state.hand(seat)
        hands = dealing.redeal(
            self.whereabouts(state, seat),
            (whole.hand(others[0]).size(), whole.hand(others[1]).size()),
            (self.hand_size, sum(int(word).bit_count() for word in self.deck) - 3 * self.hand_size),
            for_hands,
        )
        redealt = whole.without(unseen).handing(hands[0], others[0]).handing(hands[1], others[1])
        redealt = self.pre_play.scatter(state, redealt, seat, for_pre_play) if self.pre_play else redealt
        return redealt.updated(history=state.history.known_to(seat, redealt)) if self.history else redealt

    @_jitted
    def _step(self, state: CardState, code: jax.Array, key: jax.Array) -> CardState:
        cards, calls = self._choices(state)
        action = jnp.minimum(code, self.num_actions).astype(jnp.int32)
        is_legal_call = (code < self.num_actions) & ((calls >> (code - CARDS)) & 1 != 0)
        legal = jnp.where(action < CARDS, (cards & Cards.single(action)).any(), is_legal_call)
        legal = computed_once(legal & ~state.terminated)

        reached, hand_is_over = self._play(state, action)
        if self.pre_play:
            chosen = self.pre_play.step(state, action)
            reached, hand_is_over = select(state.phase == PLAYING, (reached, hand_is_over), chosen)
        if self.history:
            reached = reached.updated(history=state.history.after(state, action))
        forfeited = state.updated(
            status=state.status | TERMINATED | FORFEITED, winners=lambda seat: seat != state.current_player
        )
        refused = select(state.terminated, state.updated(winners=lambda seat: 0), forfeited)
        reached, hand_is_over = select(legal, reached, refused), hand_is_over & legal
        # Games that start together end their hands together under the simple rules, so most steps skip this.
        return control_flow.cond(
            anywhere(hand_is_over),
            lambda: select(hand_is_over, self._end_hand(reached, RandomStream.of(key)), reached),
            lambda: reached,
        )

    def _choices(self, state: CardState) -> tuple[Cards, jax.Array]:
        state.require_one_game()
        choices = self.playable(state), jnp.uint32(0)
        if self.pre_play:
            choices = select(state.phase == PLAYING, choices, self.pre_play.choices(state))
        return computed_once(choices)

    def _play(self, state: CardState, card: jax.Array) -> tuple[CardState, jax.Array]:
        """The state after the card, and whether that ends the hand."""
        mover, led, place = state.current_player, self.suit_led(state), state.on_table
        shown_void = one_if((place > 0) & (self.suit(state, card) != led)) << led
        first, second = self._strengths(state)
        best_place = jnp.where(self.takes_lead(state, card), 2, one_if(second > first))
        winner = computed_once(jnp.where(place == 2, seat_after(state.leader, best_place), -1))
        reached = state.without(Cards.single(card)).updated(
            played=state.played | Cards.single(card),
            on_table=seat_after(place),
            first_card=jnp.where(place == 0, card, state.first_card * one_if(place == 1)),
            second_card=card * one_if(place == 1),
            voids=lambda seat: state.voids(seat) | shown_void * one_if(seat == mover),
            mover=jnp.where(place == 2, winner, seat_after(mover)),
            tricks=lambda seat: state.tricks(seat) + one_if(seat == winner),
            total_tricks=lambda seat: state.total_tricks(seat) + one_if(seat == winner),
        )
        return reached, ~reached.held.any() | self.has_enough_tricks(reached.tricks(reached.current_player))

    def _end_hand(self, state: CardState, stream: RandomStream) -> CardState:
        earned = [self.hand_points(state, seat) for seat in SEATS]
        state = state.updated(
            points=lambda seat: state.points(seat) + earned[seat], hands_played=state.hands_played + 1
        )
        leaders, is_decided = self._leaders(state)
        ended = state.updated(status=state.status | TERMINATED, winners=lambda seat: leaders[seat])
        is_over = is_decided | (state.hands_played == self.max_hands)
        return select(is_over, ended, self._deal(state, earned, stream))

    def _leaders(self, state: CardState) -> tuple[list[jax.Array], jax.Array]:
        """After a hand is scored: whether each seat wins if the game ends here, and whether it does end."""
        outright = [jnp.asarray(self.has_enough_tricks(state.tricks(seat))) for seat in SEATS]
        is_outright = functools.reduce(jnp.logical_or, outright)
        highest = functools.reduce(jnp.maximum, map(state.points, SEATS))
        leaders = [jnp.where(is_outright, outright[seat], state.points(seat) == highest) for seat in SEATS]
        return leaders, is_outright | self.has_enough_points(highest)

    def _deal(self, state: CardState, last_points: list[jax.Array], stream: RandomStream) -> CardState:
        for_cards, for_trump = stream.split(2)
        dealer = seat_after(state.dealer)
        deck, no_cards = jax.tree.map(jnp.asarray, (self.deck, NO_CARDS))
        dealt = state.updated(
            holders=dealing.deal(deck, self.hand_size, for_cards),
            played=no_cards,
            table=jnp.uint32(0),
            trump=NO_SUIT if self.pre_play else for_trump.below(SUITS),
            dealer=dealer,
            mover=seat_after(dealer),
            tricks=lambda seat: 0,
        )
        return self.with_new_history(self.pre_play.open(dealt, last_points) if self.pre_play else dealt)

    def _seen(self, state: CardState, player: Integer | None) -> list[jax.Array]:
        """The observation in parts, each a vector of booleans or of int32s."""
        state.require_one_game()
        own = state.current_player if player is None else jnp.asarray(player).astype(jnp.int32)
        suits, table = np.arange(SUITS, dtype=np.int32), state.table_cards
        parts = [cards.flags() for cards in computed_once((state.hand(own), state.played ^ table, table))]
        parts += [state.trump == suits, places_after(state.leader, own), self.suit_led(state) == suits]
        for seat in (seat_after(own, places) for places in SEATS):
            parts += [state.tricks(seat), self.target(state, seat), state.points(seat)]
            parts += [(state.voids(seat) >> suits) & 1 != 0]
        parts += self.pre_play.observe(state, own) if self.pre_play else []
        parts += state.history.seen_by(own) if self.history else []
        return [jnp.atleast_1d(part) for part in parts]

    def _void_cards(self, state: CardState, seat: jax.Array) -> Cards:
        voids = state.voids(seat)
        return union(self.cards_of_suit(state, suit).only_if(voids >> suit & 1 != 0) for suit in range(SUITS))

    def _is_left_bower(self, state: CardState, card: Any) -> Any:
        return self.has_bowers and card == RANKS * _same_colour(state.trump) + JACK

    def _strength(self, state: CardState, card: Any) -> jax.Array:
        """1 + its height, or 0 for a card that cannot take this trick."""
        suit = self.suit(state, card)
        counts = (state.on_table == 0) | (suit == self.suit_led(state)) | (suit == state.trump)
        return (1 + self.height(state, card)) * one_if(counts)

    def _strengths(self, state: CardState) -> tuple[jax.Array, jax.Array]:
        """Of the two places on the table; 0 for an empty one."""
        first, second = self._strength(state, state.first_card), self._strength(state, state.second_card)
        return first * one_if(state.on_table > 0), second * one_if(state.on_table > 1)


def _same_colour(suit: jax.Array) -> jax.Array:
    """Clubs and spades, and diamonds and hearts. For `NO_SUIT` it is no suit either."""
    return suit ^ 3
