"""The `basic` player of the card games, which Livingston (2005) names but does not define."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct

from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.players import bidding
from jaxgames.cards.core.card_set import SUITS, Cards
from jaxgames.cards.core.state import CALLING, DISCARDING, PLAYING, CardState, one_if
from jaxgames.cards.core.tricks import LOWEST_TRUMP
from jaxgames.cards.euchre import auction
from jaxgames.cards.five_hundred import auction as five_hundred
from jaxgames.cards.game import TrickGame
from jaxgames.cards.oh_hell import game as oh_hell
from jaxgames.cards.sergeant_major import exchange
from jaxgames.core import num_teams
from jaxgames.errors import InputError

_ABOVE_ALL = 2 * LOWEST_TRUMP


class BasicPolicy(PyTreeNode):
    """Leads its highest card, and follows with the lowest that takes the lead, or else with its lowest.

    It plays low under a partner's winning card. Where a trick would cost it points, it leads its lowest card,
    and follows with the highest that loses.
    """

    game: TrickGame = struct.field(pytree_node=False)

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        game, mover = self.game, state.current_player
        cards = jnp.arange(game.num_cards, dtype=jnp.int32)
        height, takes_lead = game.height(state, cards), game.takes_lead(state, cards)
        cost = jnp.where(state.on_table == 0, -height, jnp.where(takes_lead, height, height + _ABOVE_ALL))
        if num_teams(game) < game.num_players:
            cost = jnp.where((state.on_table > 0) & state.are_partners(state.best_seat, mover), height, cost)
        with_trick = state.updated(tricks=lambda seat: state.tricks(seat) + one_if(seat == mover))
        ducks = game.hand_points(with_trick, mover) < game.hand_points(state, mover)
        cost = jnp.where(ducks, jnp.where(takes_lead, height, -1 - height), cost)
        return or_basic_pre_play(game, state, _cheapest(cost, game.playable(state)))


def knows_the_bids(game: Any) -> bool:
    """Whether `basic` can play a game: it knows our games' bids, and no others."""
    return isinstance(game, TrickGame) and (not game.pre_play or type(game.pre_play) in _PRE_PLAY_RULES)


def or_basic_pre_play(game: TrickGame, state: CardState, card: jax.Array) -> jax.Array:
    """The card or, where the choice is another one, what `basic` chooses."""
    if not game.pre_play:
        return card
    if not knows_the_bids(game):
        raise InputError(f"basic does not know the bids of {game.name}; ppo and klent learn them")
    hand = state.hand(state.current_player)
    trumps = [game.cards_of_suit(state.updated(trump=suit), suit) for suit in range(SUITS)]
    call, other = _PRE_PLAY_RULES[type(game.pre_play)](game, state, hand, trumps)
    before_tricks = jnp.where(state.phase == CALLING, call.astype(jnp.int32), other)
    return jnp.where(state.phase == PLAYING, card, before_tricks)


def _in_auction(game: TrickGame, state: CardState, hand: Cards, trumps: list[Cards]) -> tuple[Any, Any]:
    """Calls the suit that gives it most trumps and aces, and bids up to two less than their number."""
    good_cards = jnp.stack([(hand & (cards | bidding.ACES)).size() for cards in trumps])
    bid = state.pre_play.highest + 1
    bid_or_pass = auction.PASS + jnp.where(bid <= good_cards.max() - 2, bid, 0)
    return auction.FIRST_CALL + good_cards.argmax(), bid_or_pass


def _in_exchange(game: TrickGame, state: CardState, hand: Cards, trumps: list[Cards]) -> tuple[Any, Any]:
    """Calls its longest suit, and gives or discards its lowest card."""
    return exchange.FIRST_CALL + _longest(hand, trumps), _lowest(game, state, hand)


def _in_exact_bids(game: TrickGame, state: CardState, hand: Cards, trumps: list[Cards]) -> tuple[Any, Any]:
    return jnp.int32(0), bidding.exact_bid(game, state, hand)


def _in_contracts(game: TrickGame, state: CardState, hand: Cards, trumps: list[Cards]) -> tuple[Any, Any]:
    """Names its longest suit for the joker, and discards its lowest card."""
    other = jnp.where(
        state.phase == DISCARDING, _lowest(game, state, hand), bidding.contract(game, state, hand)
    )
    return five_hundred.FIRST_NAMING + _longest(hand, [*map(Cards.in_suit, range(SUITS))]), other


_PRE_PLAY_RULES: dict[type, Callable[..., tuple[Any, Any]]] = {
    auction.Auction: _in_auction,
    exchange.Exchange: _in_exchange,
    oh_hell.ExactBids: _in_exact_bids,
    five_hundred.Auction: _in_contracts,
}
"""Each gives the action for the phase CALLING, and the one for every other phase but PLAYING."""


def _longest(hand: Cards, suits: list[Cards]) -> jax.Array:
    return jnp.stack([(hand & cards).size() for cards in suits]).argmax()


def _lowest(game: TrickGame, state: CardState, hand: Cards) -> jax.Array:
    return _cheapest(game.height(state, jnp.arange(game.num_cards, dtype=jnp.int32)), hand)


def _cheapest(cost: jax.Array, cards: Cards) -> jax.Array:
    """Ties go to the first suit. One `min` over cost and card together is quicker than an `argmin`."""
    ranked = 64 * cost + jnp.arange(len(cost), dtype=jnp.int32)
    return jnp.where(cards.flags(len(cost)), ranked, 64 * 2 * _ABOVE_ALL).min() & 63
