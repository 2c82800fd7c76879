"""Every deal of a small trick-taking game."""

import functools
import itertools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.cards.core.card_set import NO_CARDS, NO_SUIT, SUITS, Cards, suit_of, union
from jaxgames.cards.core.rules import TrickRules
from jaxgames.cards.core.state import CardState, handed
from jaxgames.core import MAX_NODES
from jaxgames.errors import NoTreeError


def all_starts(game: TrickRules) -> tuple[CardState, jax.Array]:
    """With each dealer, and each choice of trumps. Too many are refused before any is made."""
    if game.max_hands > 1:
        raise NoTreeError(f"{game.name} deals again after each hand, so its deals cannot be listed")
    if any(getattr(type(game), name) is not getattr(TrickRules, name) for name in ("init", "first_hand")):
        raise NoTreeError(f"{game.name} deals in its own way, so it needs an all_starts of its own")
    seats, suits = game.num_players, SUITS if game.trumps == "random" else 1
    counts = [game.hand_size] * seats + [1] * (game.trumps == "turned")
    left = itertools.accumulate(counts, int.__sub__, initial=game.deck_size)
    deals = seats * suits * math.prod(map(math.comb, left, counts))
    if (nodes := deals * (seats * game.hand_size + 1)) > MAX_NODES:
        raise NoTreeError(
            f"{game.name} has {deals:.3g} deals, and so a tree of at least {nodes:.3g} nodes; the limit is "
            f"{MAX_NODES:,}, which needs a smaller deck or fewer tricks"
        )
    cards = _draws(game.deck.members(), counts)
    rows, trumps, dealers = np.indices((len(cards), suits, seats), np.int32).reshape(3, -1)
    states = jax.vmap(functools.partial(_start, game))(cards[rows], trumps, dealers)
    return states, jnp.full(deals, 1 / deals, jnp.float32)


def _draws(deck: list[int], counts: list[int]) -> np.ndarray:
    """int8[ways, sum(counts)]: every way to draw sets of these sizes, one after another."""
    decks, dealt = np.array([deck], np.int8), 0
    for count in counts:
        places = range(dealt, len(deck))
        orders = [
            [*range(dealt), *chosen, *(x for x in places if x not in chosen)]
            for chosen in itertools.combinations(places, count)
        ]
        decks, dealt = decks[:, orders].reshape(-1, len(deck)), dealt + count
    return decks[:, :dealt]


@functools.partial(jax.jit, static_argnums=0)
def _start(game: TrickRules, cards: jax.Array, trump: jax.Array, before_dealer: jax.Array) -> CardState:
    seats, cards = game.num_players, jnp.int32(cards)
    holders = (NO_CARDS,) * seats.bit_length()
    for seat, hand in enumerate(cards[: seats * game.hand_size].reshape(seats, -1)):
        holders = handed(holders, union(map(Cards.single, hand)), seat)
    trumps: dict[str, Any] = {"trump": trump if game.trumps == "random" else NO_SUIT}
    if game.trumps == "turned":
        trumps = {"turned": cards[-1], "trump": suit_of(cards[-1])}
    blank = CardState._blank(game).updated(dealer=before_dealer)
    return game._open_hand(blank, holders, trumps, [jnp.int32(0)] * seats)
