"""The trick-taking core: the steps of a hand, its score, and the next deal."""

import abc
import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.bits import u32
from jaxgames._internal.rare import if_needed
from jaxgames.cards.core.card_set import NO_CARDS, NO_SUIT, SUITS, Cards, suit_of, union
from jaxgames.cards.core.history import History
from jaxgames.cards.core.pre_play import PrePlay
from jaxgames.cards.core.state import PLAYING, CardState
from jaxgames.cards.core.tricks import Tricks
from jaxgames.cards.hidden import dealing
from jaxgames.cards.hidden.dealing import RandomStream
from jaxgames.core import Game, Integer, action_code, num_teams
from jaxgames.status import FORFEITED, TERMINATED

Method = TypeVar("Method", bound=Callable[..., Any])
Trumps = Literal["random", "turned", "called"]


def jitted(method: Method) -> Method:
    """`jax.jit` with the game static. The method keeps its signature for editors and mypy."""
    return cast(Method, jax.jit(method, static_argnums=0))


@dataclasses.dataclass(frozen=True)
class TrickRules(Tricks, Game[CardState]):
    """How a game is played. `TrickGame` says what a subclass gives."""

    shares_wins = True
    has_perfect_information = False
    trick_value: ClassVar[int] = 1
    _init_is_expensive = True

    history: bool = dataclasses.field(default=False, kw_only=True, metadata={"changes_play": False})

    @property
    @abc.abstractmethod
    def hand_size(self) -> int:
        """The cards dealt to each seat."""

    @property
    @abc.abstractmethod
    def max_hands(self) -> int:
        """The game ends after this many hands, if it has not before."""

    @functools.cached_property
    def pre_play(self) -> PrePlay | None:
        return None

    @functools.cached_property
    def trumps(self) -> Trumps:
        return "called" if self.pre_play else "random"

    def target(self, state: CardState, seat: Any) -> jax.Array:
        """int32: the tricks that the seat's team must take in this hand, or 0."""
        return jnp.int32(0)

    def has_target(self, state: CardState, seat: Any) -> jax.Array:
        """bool: whether a picture shows the seat's target."""
        return self.target(state, seat) > 0

    @abc.abstractmethod
    def hand_points(self, state: CardState, seat: Any) -> jax.Array:
        """int32: what the seat scores, if the hand ends with the tricks as they stand."""

    def has_enough_points(self, points: jax.Array) -> Any:
        """Whether the game ends when a hand leaves the highest score at this."""
        return False

    def has_enough_tricks(self, tricks: jax.Array) -> Any:
        """Whether this many tricks in a hand win the game at once."""
        return False

    def leaders(self, state: CardState) -> tuple[list[jax.Array], jax.Array]:
        """After a hand is scored: whether each seat wins if the game ends here, and whether it does end."""
        outright = [jnp.asarray(self.has_enough_tricks(state.team_tricks(seat))) for seat in self._seats]
        is_outright = functools.reduce(jnp.logical_or, outright)
        highest = functools.reduce(jnp.maximum, map(state.points, self._seats))
        leaders = [jnp.where(is_outright, outright[x], state.points(x) == highest) for x in self._seats]
        return leaders, is_outright | self.has_enough_points(highest)

    @property
    def num_actions(self) -> int:
        return self.num_cards + (len(self.pre_play.calls) if self.pre_play else 0)

    @property
    def max_steps(self) -> int:
        return self.max_hands * (self.num_players * self.hand_size + self._pre_play_steps)

    @property
    def most_in_hand(self) -> int:
        return self.hand_size + (self.pre_play.kitty if self.pre_play else 0)

    @property
    def _pre_play_steps(self) -> int:
        return self.pre_play.max_steps if self.pre_play else 0

    @property
    def _seats(self) -> range:
        return range(self.num_players)

    @jitted
    def init(self, key: jax.Array) -> CardState:
        for_dealer, for_hand = RandomStream.of(key).split(2)
        return control_flow.varying_like(self.first_hand(for_dealer.below(self.num_players), for_hand))

    def first_hand(self, before_dealer: jax.Array, stream: RandomStream) -> CardState:
        blank = CardState._blank(self).updated(dealer=before_dealer)
        return self._deal(blank, [jnp.int32(0)] * self.num_players, stream)

    def step(self, state: CardState, action: Integer, key: jax.Array | None = None) -> CardState:
        state.require_one_game()
        if key is None:
            raise TypeError(f"{self.name} deals cards, so step needs a key")
        return self._step(state, action_code(action), key)

    def legal_action_mask(self, state: CardState) -> jax.Array:
        cards, calls = self._choices(state)
        call_flags = (calls >> np.arange(self.num_actions - self.num_cards, dtype=u32)) & 1 != 0
        return jnp.concatenate([cards.flags(self.num_cards), call_flags]) | state.terminated

    def random_action(self, state: CardState, key: jax.Array) -> jax.Array:
        (cards, calls), word = self._choices(state), bits.random_word(key)
        action = cards.sample(word)
        if self.pre_play:
            call = bits.nth_set_bit(calls, bits.scale(word, lax.population_count(calls)))
            action = jnp.where(calls != 0, self.num_cards + call.astype(jnp.int32), action)
        anything = bits.scale(word, jnp.uint32(self.num_actions)).astype(jnp.int32)
        return computed_once(jnp.where(state.terminated, anything, action))

    def scores(self, state: CardState) -> jax.Array:
        return self.points_so_far(state)

    def points_so_far(self, state: CardState) -> jax.Array:
        state.require_one_game()
        return jnp.stack([state.points(seat) for seat in self._seats])

    def winners(self, state: CardState) -> jax.Array:
        state.require_one_game()
        by_forfeit = ~state.are_partners(jnp.arange(self.num_players, dtype=jnp.int32), state.current_player)
        return jnp.where(state.forfeited, by_forfeit, jnp.stack(self.leaders(state)[0]) & state.terminated)

    def with_new_history(self, dealt: CardState) -> CardState:
        """A hand's first state, with an empty history if the game keeps one."""
        if not self.history:
            return dealt
        return dealt.updated(history=History.of_new_hand(dealt, self.num_cards, self._pre_play_steps))

    def _deal_number(self, state: CardState, steps: jax.Array) -> jax.Array:
        return state.hands_played

    def _with_history(self) -> Self:
        return dataclasses.replace(self, history=True)

    def _wins_and_losses(self, returns: Any, forfeited: Any) -> tuple[Any, Any]:
        """Undoes `CardState.rewards`, in which the winners share the stakes."""
        returns, stake = np.float64(returns), 1 / (num_teams(self) - 1)
        share = np.where(forfeited, np.maximum(returns, 0), ((returns + stake) / (1 + stake)).round(6))
        return share, 1 - share

    @jitted
    def _step(self, state: CardState, code: jax.Array, key: jax.Array) -> CardState:
        cards, calls = self._choices(state)
        action = jnp.minimum(code, self.num_actions).astype(jnp.int32)
        is_legal_call = (code < self.num_actions) & ((calls >> (code - self.num_cards)) & 1 != 0)
        legal = jnp.where(action < self.num_cards, (cards & Cards.single(action)).any(), is_legal_call)
        legal = computed_once(legal & ~state.terminated)

        reached, hand_is_over = self._play(state, action)
        if self.pre_play:
            chosen = self.pre_play.step(state, action)
            reached, hand_is_over = select(state.phase == PLAYING, (reached, hand_is_over), chosen)
        if self.history:
            reached = reached.updated(history=state.history.after(state, action))
        forfeited = state.updated(
            status=state.status | TERMINATED | FORFEITED,
            winners=lambda seat: ~state.are_partners(seat, state.current_player),
        )
        refused = select(state.terminated, state.updated(winners=lambda seat: 0), forfeited)
        reached, hand_is_over = select(legal, reached, refused), computed_once(hand_is_over & legal)
        return if_needed(hand_is_over, lambda x, key: self._end_hand(x, RandomStream.of(key)), reached, key)

    def _choices(self, state: CardState) -> tuple[Cards, jax.Array]:
        state.require_one_game()
        choices = self.playable(state), jnp.uint32(0)
        if self.pre_play:
            choices = select(state.phase == PLAYING, choices, self.pre_play.choices(state))
        return computed_once(choices)

    def _play(self, state: CardState, card: jax.Array) -> tuple[CardState, jax.Array]:
        """The state after the card, and whether that ends the hand."""
        reached = self.play_card(state, card)
        return reached, ~reached.held.any() | self.has_enough_tricks(reached.team_tricks(reached.mover))

    def _end_hand(self, state: CardState, stream: RandomStream) -> CardState:
        earned = computed_once([self.hand_points(state, seat) for seat in self._seats])
        state = state.updated(
            points=lambda seat: state.points(seat) + earned[seat], hands_played=state.hands_played + 1
        )
        leaders, is_decided = computed_once(self.leaders(state))
        ended = state.updated(status=state.status | TERMINATED, winners=lambda seat: leaders[seat])
        if self.max_hands == 1:
            return ended
        is_over = is_decided | (state.hands_played == self.max_hands)
        return select(is_over, ended, self._deal(state, earned, stream))

    def _deal(self, state: CardState, last_points: list[jax.Array], stream: RandomStream) -> CardState:
        for_cards, for_trump = stream.split(2)
        deck = jax.tree.map(jnp.asarray, self.deck)
        holders = dealing.deal(deck, self.num_players, self.hand_size, for_cards)
        trumps: dict[str, Any] = {"trump": for_trump.below(SUITS) if self.trumps == "random" else NO_SUIT}
        if self.trumps == "turned":
            turned = (deck & ~union(holders)).sample(for_trump.word(0))
            trumps = {"turned": turned, "trump": suit_of(turned)}
        return self._open_hand(state, holders, trumps, last_points)

    def _open_hand(
        self,
        state: CardState,
        holders: tuple[Cards, ...],
        trumps: dict[str, Any],
        last_points: list[jax.Array],
    ) -> CardState:
        dealer = state.seat_after(state.dealer)
        dealt = state.updated(
            holders=holders,
            played=jax.tree.map(jnp.asarray, NO_CARDS),
            table=jnp.uint32(0),
            **trumps,
            dealer=dealer,
            mover=state.seat_after(dealer),
            tricks=lambda seat: 0,
            voids=lambda seat: 0,
        )
        return self.with_new_history(self.pre_play.open(dealt, last_points) if self.pre_play else dealt)
