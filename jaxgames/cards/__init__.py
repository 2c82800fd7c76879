"""Trick-taking games: one core, and each game as a few rules over it. These names are for writing one."""

from jaxgames.cards.card_set import Cards
from jaxgames.cards.game import TrickGame
from jaxgames.cards.pre_play import PrePlay
from jaxgames.cards.state import BIDDING, CALLING, DISCARDING, PLAYING, CardState

__all__ = ["BIDDING", "CALLING", "DISCARDING", "PLAYING", "CardState", "Cards", "PrePlay", "TrickGame"]
