"""Every deal of a small trick-taking game."""

import itertools
import math
from typing import Any

import numpy as np

from jaxgames.cards.core.card_set import SUITS, suit_of


def count_deals(game: Any) -> int:
    """With each dealer, and each choice of trumps."""
    cards, seats, size = game.deck_size, game.num_players, game.hand_size
    hands = math.prod(math.comb(cards - seat * size, size) for seat in range(seats))
    return seats * hands * {"turned": cards - seats * size, "random": SUITS, "called": 1}[game.trumps]


def all_deals(game: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The hands, int[deals, seats, hand_size]; and the turned card, trumps and the dealer of each."""
    seats, size, is_turned = game.num_players, game.hand_size, game.trumps == "turned"
    decks, dealt = np.array([game.deck.members()], np.int8), 0
    for count in [size] * seats + [1] * is_turned:
        places = range(dealt, decks.shape[1])
        orders = [
            [*range(dealt), *chosen, *(x for x in places if x not in chosen)]
            for chosen in itertools.combinations(places, count)
        ]
        decks, dealt = decks[:, orders].reshape(-1, decks.shape[1]), dealt + count
    rows, suits, dealers = np.indices((len(decks), SUITS if game.trumps == "random" else 1, seats)).reshape(
        3, -1
    )
    turned = np.int32(decks[rows, dealt - 1]) * is_turned
    hands = decks[rows, : seats * size].reshape(-1, seats, size)
    return hands, turned, suit_of(turned) if is_turned else suits, dealers
