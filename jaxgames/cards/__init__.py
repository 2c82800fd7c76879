"""Trick-taking games: one core, and each game as a few rules over it. These names are for writing one."""

from jaxgames.cards.core.card_set import Cards
from jaxgames.cards.core.pre_play import PrePlay
from jaxgames.cards.core.state import BIDDING, CALLING, DISCARDING, PLAYING, CardState
from jaxgames.cards.game import TrickGame

__all__ = ["BIDDING", "CALLING", "DISCARDING", "PLAYING", "CardState", "Cards", "PrePlay", "TrickGame"]
