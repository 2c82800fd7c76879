"""What the mover knows of a trick-taking game, in terms that name no suit and no rank."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import lax

from jaxgames._internal.batching import computed_once
from jaxgames._internal.bits import u32
from jaxgames.cards.card_set import CARDS, RANKS, SUITS, Cards
from jaxgames.cards.fields import SEATS
from jaxgames.cards.game import TrickGame
from jaxgames.cards.names import TRUMP_NAMES
from jaxgames.cards.rules import LOWEST_TRUMP
from jaxgames.cards.state import PLAYING, CardState, places_after, seat_after

_PRE_PLAY_FEATURES, _PHASES, _TOP_CARDS = 10, 4, 8
_SUITS = np.arange(SUITS, dtype=np.int32)


class SuitInputs(struct.PyTreeNode):
    """One state's. A set of cards is uint32[4], with a bit for each height in each suit.

    Attributes:
        table: float32[features], of the trick, the hand and the game.
        own: The mover's cards.
        at_next: The cards that the next seat may hold.
        at_previous: Those that the previous seat may hold.
        winners: Those that would beat the cards on the table.
        is_trump: bool[4].
        is_led: bool[4].
        heights: Those of the deck: its ranks, and then any left and right bower.
        first_suit_call: The place, among the calls, of the four that name a suit.
    """

    table: jax.Array
    own: jax.Array
    at_next: jax.Array
    at_previous: jax.Array
    winners: jax.Array
    is_trump: jax.Array
    is_led: jax.Array
    heights: range = struct.field(pytree_node=False)
    first_suit_call: int = struct.field(pytree_node=False)


def suit_inputs(game: TrickGame, state: CardState) -> SuitInputs:
    def by_suit(cards: Cards) -> jax.Array:
        """Before trumps are called, each suit is seen as it would be if it were trumps."""

        def in_suit(suit: Any) -> jax.Array:
            trump = jnp.where(state.phase == PLAYING, state.trump, suit)
            return game.heights(state.updated(trump=trump), cards, suit)

        return jax.vmap(in_suit)(_SUITS)

    whereabouts = game.whereabouts(state, state.current_player)[0]
    sets = computed_once((state.hand(state.current_player), whereabouts.next, whereabouts.previous))
    first, second, led = computed_once((*game._strengths(state), game.suit_led(state)))
    to_beat, is_trump = jnp.maximum(first, second).astype(u32), state.trump == _SUITS
    least_winner = to_beat - jnp.where(is_trump, jnp.minimum(to_beat, LOWEST_TRUMP), u32(0))
    can_win = (is_trump | (led == _SUITS)) & (state.on_table > 0)
    own, at_next, at_previous = map(by_suit, sets)
    calls = game.action_names[CARDS:]
    lowest_rank = (int(game.deck.even) & -int(game.deck.even)).bit_length() - 1
    return SuitInputs(
        _joined(_trick(game, state, first, second), _standing(game, state), _pre_play(game, state)),
        own,
        at_next,
        at_previous,
        jnp.where(can_win, ~u32(0) << least_winner, u32(0)),
        is_trump,
        led == _SUITS,
        range(lowest_rank, RANKS + 2 * game.has_bowers),
        next((n for n, name in enumerate(calls) if name.endswith(TRUMP_NAMES[0])), 0),
    )


def suit_features(inputs: SuitInputs) -> jax.Array:
    """float32[features, 4, batch], from inputs whose last axis is the batch."""
    own, at_next, at_previous = inputs.own, inputs.at_next, inputs.at_previous
    out = at_next | at_previous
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
    )
    parts = (
        tops >> np.arange(_TOP_CARDS, dtype=u32)[:, None, None] & 1,
        _count(own) > np.arange(7, dtype=np.float32)[:, None, None],
        _count(out) > np.array([0, 1, 2, 3, 5], np.float32)[:, None, None],
        *(column[None] for column in columns),
    )
    return jnp.concatenate(computed_once([jnp.float32(part) for part in parts]))


def card_features(inputs: SuitInputs) -> list[jax.Array]:
    """Each is float32[heights, 4, batch], from inputs whose last axis is the batch."""
    own, out, heights = (
        inputs.own,
        inputs.at_next | inputs.at_previous,
        np.array(inputs.heights, u32)[:, None, None],
    )
    above, below = ~u32(1) << heights, (u32(1) << heights) - 1
    own_above, out_above, own_below = computed_once(
        (_count(own & above), _count(out & above), _count(own & below))
    )
    wins = inputs.winners >> heights & 1 != 0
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
        wins & (own & inputs.winners & below == 0),
    )
    return [jnp.float32(feature) for feature in features]


def _trick(game: TrickGame, state: CardState, first: jax.Array, second: jax.Array) -> jax.Array:
    held = jnp.float32(state.hand(state.current_player).size())
    return _joined(
        state.on_table == np.arange(3, dtype=np.int32),
        state.phase == np.arange(_PHASES, dtype=np.int32),
        places_after(state.current_player, state.dealer) == np.array(SEATS, np.int32),
        second > first,
        jnp.maximum(first, second) > LOWEST_TRUMP,
        state.trump >= SUITS,
        held / game.hand_size,
        held <= np.array([1, 2, 3, 4], np.float32),
        state.hands_played >= game.max_hands - np.array([1, 2, 3], np.int32),
    )


def _standing(game: TrickGame, state: CardState) -> jax.Array:
    """Of each seat, from the mover on: its progress in this hand, and how near it is to winning the game."""
    seats = [seat_after(state.current_player, places) for places in SEATS]
    counts = state.tricks, lambda seat: game.target(state, seat), state.points
    tricks, target, points = computed_once([jnp.stack([*map(count, seats)])[:, None] for count in counts])
    ahead, more = jnp.float32(points + tricks), np.array([0, 1, 2, 4], np.int32)
    is_near = game.has_enough_points(points + tricks + more) | game.has_enough_tricks(tricks + more)
    return _joined(
        jnp.float32(tricks) * 2 / game.hand_size,
        target > np.arange(6, dtype=np.int32),
        target - tricks > np.arange(3, dtype=np.int32),
        jnp.clip(ahead / 10, -2, 2),
        jnp.clip((ahead - ahead.mean()) / 5, -3, 3),
        jnp.broadcast_to(is_near, (len(SEATS), len(more))),
    ).ravel()


def _pre_play(game: TrickGame, state: CardState) -> jax.Array:
    """The choices before the first trick, without sets of cards. All rules give it the same size."""
    parts = game.pre_play.observe(state, state.current_player) if game.pre_play else []
    counts = _joined(np.zeros(0), *(part for part in parts if jnp.size(part) != CARDS))
    return jnp.pad(counts * 3 / (2 + counts), (0, _PRE_PLAY_FEATURES - len(counts)))


def _count(words: jax.Array) -> jax.Array:
    return lax.population_count(words).astype(jnp.float32)


def _joined(*parts: Any) -> jax.Array:
    return jnp.concatenate([jnp.atleast_1d(jnp.asarray(part, jnp.float32)) for part in parts], axis=-1)
