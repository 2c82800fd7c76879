"""What the exchange lets a seat know of the other hands, for `resample_hidden`."""

import jax
import jax.numpy as jnp

from jaxgames._internal.batching import select
from jaxgames._internal.bits import u32
from jaxgames.cards.core.card_set import RANKS, SUITS, WHOLE_DECK, Cards, union
from jaxgames.cards.core.state import DISCARDING, PLAYING, CardState
from jaxgames.cards.hidden.dealing import RandomStream, Whereabouts, draw
from jaxgames.cards.sergeant_major.trades import MOST_GIVEN, Trade, seat_after, third_seat


def gather(state: CardState, seat: jax.Array) -> CardState:
    """Cards that another seat is putting aside go back into its hand, to be dealt again with it."""
    mover = state.current_player
    return state.handing(union(_put_aside(state)).only_if(seat != mover), mover)


def narrow(state: CardState, seat: jax.Array, possible: Whereabouts) -> list[Whereabouts]:
    """Where the unseen cards may be after the seat's own trades and discards: a strict guess and a loose one.

    The receiver of two trades may pass the first giver's cards on to the second. That is rare, so the strict
    guess allows it only in a suit in which the receiver has shown a void.
    """
    own = union(_put_aside(state)).only_if(seat == state.current_player)
    own |= state.pre_play.discards.only_if(seat == state.dealer)
    strict = loose = Whereabouts(*(cards & ~own for cards in possible))
    for trade in state.pre_play.both:
        strict = _after_trade(strict, state, seat, trade, is_strict=True)
        loose = _after_trade(loose, state, seat, trade, is_strict=False)
    return [strict, loose]


def scatter(state: CardState, redealt: CardState, seat: jax.Array, stream: RandomStream) -> CardState:
    """Another mover puts aside as many cards as before, at random. Trades that the seat missed are erased."""
    trades, mover, piles = state.pre_play, state.current_player, []
    for pile, pile_stream in zip(_put_aside(state), stream.split(3), strict=True):
        drawn = draw(redealt.hand(mover), pile.size(), MOST_GIVEN, pile_stream)
        piles.append(select(seat == mover, pile, drawn))
        redealt = redealt.without(piles[-1])
    *gifts, discards = piles

    given, returned = [], []
    for trade, gift in zip(trades.both, gifts, strict=True):
        was_seen = trade.is_settled & ((trade.giver == seat) | (trade.receiver == seat))
        given.append(trade.given.only_if(was_seen) | gift)
        returned.append(trade.returned.only_if(was_seen))

    # Once the dealer has the kitty, the discards are the only cards out of play.
    discards = select(state.phase == PLAYING, WHOLE_DECK & ~redealt.held & ~state.played, discards)
    trades = trades.updated(given=tuple(given), returned=tuple(returned), discards=discards)
    return redealt.updated(pre_play=trades)


def _put_aside(state: CardState) -> list[Cards]:
    """Three piles that the mover may be choosing: its gift in each trade, and its discards."""
    gifts = [trade.given.only_if(~trade.is_settled) for trade in state.pre_play.both]
    return [*gifts, state.pre_play.discards.only_if(state.phase == DISCARDING)]


def _after_trade(
    possible: Whereabouts, state: CardState, seat: jax.Array, trade: Trade, is_strict: bool
) -> Whereabouts:
    """Narrows the whereabouts by what the seat saw in one trade. If it took no part, nothing changes."""
    gave, received = trade.is_settled & (trade.giver == seat), trade.is_settled & (trade.receiver == seat)
    partner = jnp.where(gave, trade.receiver, trade.giver)
    third, partner_is_next = third_seat(seat, partner), partner == seat_after(seat)
    with_partner, with_third = _swapped_unless(partner_is_next, possible.next, possible.previous)

    def has_kitty(other: jax.Array) -> jax.Array:
        return (state.phase == PLAYING) & (state.dealer == other)

    # The cards that the seat handed over are not with the third seat, unless a second trade passed them on.
    handed_over = (trade.given & ~trade.returned).only_if(gave) | trade.returned.only_if(received)
    _, second_trade = state.pre_play.both
    may_pass_on = gave & second_trade.is_settled & (second_trade.giver == third)
    passed_on = (handed_over & ~with_partner if is_strict else handed_over).only_if(may_pass_on)
    with_third &= ~handed_over | passed_on

    # A receiver returned its highest cards, so it holds none above them, unless the kitty brought some.
    above_returns = _above_lowest(trade.returned).only_if(gave)
    with_partner &= ~above_returns.only_if(~has_kitty(partner))

    # Only a dealer discards, and only cards that it held before it took the kitty.
    never_out = select(has_kitty(partner), above_returns, handed_over & ~passed_on.only_if(has_kitty(third)))
    return Whereabouts(*_swapped_unless(partner_is_next, with_partner, with_third), possible.out & ~never_out)


def _swapped_unless(condition: jax.Array, first: Cards, second: Cards) -> tuple[Cards, Cards]:
    return select(condition, (first, second), (second, first))


def _above_lowest(cards: Cards) -> Cards:
    """In each suit of the set, every card that is higher than its lowest."""

    def in_suit(suit: int) -> Cards:
        ranks = cards.ranks(suit)
        return Cards.in_suit(suit, (ranks ^ -ranks) & u32(2**RANKS - 1))  # The bits above the lowest set bit.

    return union(map(in_suit, range(SUITS)))
