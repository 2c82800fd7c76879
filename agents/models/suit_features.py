"""What the mover knows of a trick-taking game, in terms that name no suit and no rank."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import lax

from jaxgames._internal.batching import computed_once
from jaxgames._internal.bits import u32
from jaxgames.cards.core.card_set import NO_SUIT, RANKS, SUITS, Cards
from jaxgames.cards.core.state import BIDDING, CALLING, CardState
from jaxgames.cards.core.tricks import JOKER_HEIGHT, LOWEST_TRUMP, THE_JOKER
from jaxgames.cards.display.names import TRUMP_NAMES
from jaxgames.cards.game import TrickGame
from jaxgames.cards.thesis_game import ThesisGame

_PRE_PLAY_FEATURES, _PHASES, _TOP_CARDS = 10, 4, 8
_SUITS = np.arange(SUITS, dtype=np.int32)


class SuitInputs(struct.PyTreeNode):
    """One state's. A set of cards is uint32[4], with a bit for each height in each suit.

    Attributes:
        table: float32[features], of the trick, the hand and the game.
        own: The mover's cards.
        at_others: For each other seat, from the next one on, the cards that it may hold.
        winners: Those that would beat the cards on the table.
        is_trump: bool[4].
        is_led: bool[4].
        of_bids: What the bids say of each suit, as vectors of [4].
        heights: Those of the deck: its ranks, and then any left and right bower, and any joker.
        has_bowers: The game's.
        cards: The number of actions that are cards.
        calls: For each call that names a suit, the number of its kind and the suit. For any other, None.
    """

    table: jax.Array
    own: jax.Array
    at_others: list[jax.Array]
    winners: jax.Array
    is_trump: jax.Array
    is_led: jax.Array
    of_bids: list[jax.Array]
    heights: range = struct.field(pytree_node=False)
    has_bowers: bool = struct.field(pytree_node=False)
    cards: int = struct.field(pytree_node=False)
    calls: tuple[tuple[int, int] | None, ...] = struct.field(pytree_node=False)

    @property
    def out(self) -> jax.Array:
        """The cards that any other seat may hold."""
        return functools.reduce(jnp.bitwise_or, self.at_others)


@functools.partial(jax.jit, static_argnums=0)  # A run would otherwise trace it eight times.
def suit_inputs(game: TrickGame, state: CardState) -> SuitInputs:
    def by_suit(cards: Cards) -> jax.Array:
        """Before trumps are called, each suit is seen as it would be if it were trumps."""
        is_open = (state.trump == NO_SUIT) & ((state.phase == BIDDING) | (state.phase == CALLING))

        def in_suit(suit: Any) -> jax.Array:
            return game.heights(state.updated(trump=jnp.where(is_open, suit, state.trump)), cards, suit)

        return jax.vmap(in_suit)(_SUITS)

    mover = state.current_player
    own, *at_others = map(by_suit, computed_once([state.hand(mover), *game.may_hold(state, mover)]))
    to_beat, led = computed_once((game.to_beat(state).astype(u32), game.suit_led(state)))
    is_trump = state.trump == _SUITS
    least_winner = to_beat - jnp.where(is_trump, jnp.minimum(to_beat, LOWEST_TRUMP), u32(0))
    can_win = (is_trump | (led == _SUITS)) & (state.on_table > 0)
    table = [_trick(game, state, to_beat), _standing(game, state), _pre_play(game, state)]
    highest = JOKER_HEIGHT if game.has_joker else RANKS - 1 + 2 * game.has_bowers
    return SuitInputs(
        joined(*table, *([] if isinstance(game, ThesisGame) else [_aims(game, state)])),
        own,
        at_others,
        jnp.where(can_win, ~u32(0) << least_winner, u32(0)),
        is_trump,
        led == _SUITS,
        game.pre_play._observe_suits(state, mover) if game.pre_play else [],
        range(min(card % RANKS for card in (game.deck & ~THE_JOKER).members()), highest + 1),
        game.has_bowers,
        game.num_cards,
        _suits_of_calls(game.action_names[game.num_cards :]),
    )


def _suits_of_calls(names: tuple[str, ...]) -> tuple[tuple[int, int] | None, ...]:
    """Calls are of one kind if only their last word differs, and that is a suit."""
    words = [name.rpartition(" ") for name in names]
    kinds = list(dict.fromkeys(kind for kind, _, last in words if last in TRUMP_NAMES))
    return tuple(
        (kinds.index(x), TRUMP_NAMES.index(last)) if last in TRUMP_NAMES else None for x, _, last in words
    )


def suit_features(inputs: SuitInputs) -> jax.Array:
    """float32[features, 4, batch], from inputs whose last axis is the batch."""
    own, out, (at_next, *between, at_previous) = inputs.own, inputs.out, inputs.at_others
    # Which of the suit's highest cards that are still in play the mover holds.
    tops = computed_once(
        sum((own >> n & 1) << lax.population_count((own | out) >> n + 1) for n in inputs.heights)
    )
    columns = (
        *(_count(word) / 6 for word in (own, at_next, at_previous, out & ((own & -own) - 1))),
        at_next > at_previous,
        at_previous > at_next,
        at_next == 0,
        at_previous == 0,
        inputs.is_trump,
        inputs.is_led,
        own & inputs.winners != 0,
        _count(at_next & inputs.winners) / 4,
        *(cards == 0 for cards in between),
        *inputs.of_bids,
    )
    parts = (
        jnp.expand_dims(tops, 0) >> np.arange(_TOP_CARDS, dtype=u32)[:, None, None] & 1,
        _count(own)[None] > np.arange(7, dtype=np.float32)[:, None, None],
        _count(out)[None] > np.array([0, 1, 2, 3, 5], np.float32)[:, None, None],
        *(column[None] for column in columns),
    )
    return jnp.concatenate(computed_once([jnp.float32(part) for part in parts]))


def card_features(inputs: SuitInputs) -> list[jax.Array]:
    """Each is float32[heights, 4, batch], from inputs whose last axis is the batch."""
    own, out, winners = inputs.own[None], inputs.out[None], inputs.winners[None]
    heights = np.array(inputs.heights, u32)[:, None, None]
    above, below = ~u32(1) << heights, (u32(1) << heights) - 1
    own_above, out_above, own_below = computed_once(
        (_count(own & above), _count(out & above), _count(own & below))
    )
    wins = winners >> heights & 1 != 0
    features = (
        out_above == 0,
        out_above == 1,
        out_above == 2,
        out_above / jnp.maximum(_count(out), 1),
        own_below == 0,
        own_above == 0,
        own_above / 4,
        own_below >= out_above,
        wins,
        wins & (own & winners & below == 0),
    )
    return [jnp.float32(feature) for feature in features]


def _trick(game: TrickGame, state: CardState, to_beat: jax.Array) -> jax.Array:
    held, places = jnp.float32(state.hand(state.mover).size()), np.arange(game.num_players, dtype=np.int32)
    return joined(
        state.on_table == places,
        state.phase == np.arange(_PHASES, dtype=np.int32),
        state.places_after(state.current_player, state.dealer) == places,
        state.best_place == places[1:-1],
        to_beat > LOWEST_TRUMP,
        state.trump >= SUITS,
        held / game.hand_size,
        held <= np.array([1, 2, 3, 4], np.float32),
        state.hands_played >= game.max_hands - np.array([1, 2, 3], np.int32),
    )


def _standing(game: TrickGame, state: CardState) -> jax.Array:
    """Of each seat, from the mover on: its progress in this hand, and how near it is to winning the game."""
    seats = [state.current_player, *game.others(state, state.current_player)]
    counts = state.team_tricks, lambda seat: game.target(state, seat), state.points
    tricks, target, points = computed_once([jnp.stack([*map(count, seats)])[:, None] for count in counts])
    ahead, more = (
        jnp.float32(points) / game.trick_value + jnp.float32(tricks),
        np.array([[0, 1, 2, 4]], np.int32),
    )
    is_near = game.has_enough_points(points + tricks + more) | game.has_enough_tricks(tricks + more)
    return joined(
        jnp.float32(tricks) * 2 / game.hand_size,
        target > np.arange(6, dtype=np.int32)[None],
        target - tricks > np.arange(3, dtype=np.int32)[None],
        jnp.clip(ahead / 10, -2, 2),
        jnp.clip((ahead - ahead.mean()) / 5, -3, 3),
        jnp.broadcast_to(is_near, (len(seats), more.size)),
    ).ravel()


def _aims(game: TrickGame, state: CardState) -> jax.Array:
    """What a target means where it must be met exactly or with a partner, and where the joker is."""
    seats = state.seat_after(state.mover, np.arange(game.num_players, dtype=np.int32))
    needs = jnp.broadcast_to(game.target(state, seats), seats.shape) - state.team_tricks(seats)
    hand = state.hand(state.mover)
    return joined(
        needs < 0,
        jnp.clip(needs / jnp.maximum(hand.size(), 1), -1, 1.5),
        jnp.clip((jnp.maximum(needs, 0).sum() - hand.size()) / 3, -2, 2),
        (state.on_table > 0) & (state.best_seat == seats[1:]),
        jnp.clip(state.points(seats) / (5 * game.trick_value), -2, 2),
        *((cards & THE_JOKER).any() for cards in (hand, state.played) if game.has_joker),
    )


def _pre_play(game: TrickGame, state: CardState) -> jax.Array:
    """The choices before the first trick, without sets of cards. Each rule set gives it the same size."""
    parts = game.pre_play.observe(state, state.current_player) if game.pre_play else []
    counts = joined(np.zeros(0), *(part for part in parts if jnp.size(part) != game.num_cards))
    return jnp.pad(counts * 3 / (2 + counts), (0, max(_PRE_PLAY_FEATURES - len(counts), 0)))


def _count(words: jax.Array) -> jax.Array:
    return lax.population_count(words).astype(jnp.float32)


def joined(*parts: Any) -> jax.Array:
    return jnp.concatenate([jnp.atleast_1d(jnp.asarray(part, jnp.float32)) for part in parts], axis=-1)
