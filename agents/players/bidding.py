"""How `basic` bids in Oh Hell and Five Hundred: it counts the tricks that its cards are likely to take."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal.bits import u32
from jaxgames.cards.core.card_set import ACE, CARDS, RANKS, SUITS, Cards
from jaxgames.cards.core.state import CardState
from jaxgames.cards.five_hundred import auction
from jaxgames.cards.game import TrickGame
from jaxgames.cards.oh_hell import game as oh_hell

ACES, _KINGS = (Cards.of(range(rank, CARDS, RANKS)) for rank in (ACE, ACE - 1))
_PLAIN_DECAY, _TRUMP_DECAY = 0.4, 0.88
_FROM_PARTNER_AND_KITTY = 3.0


def exact_bid(game: TrickGame, state: CardState, hand: Cards) -> jax.Array:
    """The legal bid that is nearest to the hand's share of the tricks, by the weights of its cards."""
    cards = np.arange(CARDS, dtype=np.int32)
    is_trump, below_ace = state.trump == cards // RANKS, np.float32(ACE - cards % RANKS)
    # The fewer cards are dealt, the likelier it is that a lower one is the best in play.
    deck = game.deck_size
    dealt = game.num_players * game.hand_size / deck
    weights = jnp.where(is_trump, _TRUMP_DECAY**below_ace, dealt * _PLAIN_DECAY ** (below_ace * dealt))
    own, elsewhere = (weights @ jnp.float32(x.flags()) for x in (hand, game.unseen(state, state.mover)))
    share = own / (own + elsewhere * (game.num_players - 1) * game.hand_size / (deck - 1 - game.hand_size))
    distances = abs(np.arange(game.hand_size + 1, dtype=np.float32) - share * game.hand_size)
    is_legal = game.legal_action_mask(state)[oh_hell.FIRST_BID :]
    return oh_hell.FIRST_BID + jnp.where(is_legal, distances, jnp.inf).argmin().astype(jnp.int32)


def contract(game: TrickGame, state: CardState, hand: Cards) -> jax.Array:
    """The cheapest bid in its best suit, if it expects that many tricks. It never bids over its partner."""

    def tricks_with(trump: jax.Array) -> jax.Array:
        called = state.updated(trump=trump)
        trumps, plain = game.heights(called, hand, trump), hand & ~game.cards_of_suit(called, trump)
        top = lax.population_count(trumps >> u32(RANKS))  # The bowers and the joker
        return (
            0.6 * jnp.float32(lax.population_count(trumps))
            + 0.5 * jnp.float32(top)
            + 0.6 * jnp.float32((plain & ACES).size())
            + 0.3 * jnp.float32((plain & _KINGS).size())
        )

    bids, by_suit = state.pre_play, jax.vmap(tricks_with)(jnp.arange(SUITS, dtype=jnp.int32))
    numbers = np.arange(1, auction.BIDS + 1, dtype=np.int32)
    is_wanted = (numbers > bids.highest) & (auction.trump_of(numbers) == by_suit.argmax())
    is_wanted &= jnp.float32(auction.tricks_of(numbers)) <= by_suit.max() + _FROM_PARTNER_AND_KITTY
    is_partners = (bids.highest > 0) & state.are_partners(bids.bidder, state.mover)
    bid = jnp.where(is_wanted.any() & ~is_partners, 1 + is_wanted.argmax(), 0)
    return auction.PASS + bid.astype(jnp.int32)
