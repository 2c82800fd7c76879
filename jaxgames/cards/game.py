"""The base class of every trick-taking game."""

import dataclasses
import functools
import re
from collections.abc import Mapping, Sequence, Sized
from numbers import Integral
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.cards.core.all_deals import all_starts
from jaxgames.cards.core.card_set import Cards
from jaxgames.cards.core.state import (
    FEWEST_SEATS,
    MOST_HANDS,
    MOST_POINTS,
    MOST_SEATS,
    MOST_TRICKS,
    CardState,
)
from jaxgames.cards.display.deals import CardDeals
from jaxgames.cards.display.names import CARD_CODES, CARD_NAMES, SUIT_LETTERS, SUIT_SIGNS, TRUMP_NAMES
from jaxgames.cards.display.picture import CardPicture
from jaxgames.cards.hidden.knowledge import TrickKnowledge
from jaxgames.core import check_seat
from jaxgames.core.picture import Picture
from jaxgames.errors import InputError, unknown

_MOST_CALLS = 32
TRICK_RULES = (
    "Follow the suit that was led if you can, and otherwise play any card. The highest trump takes the trick "
    "or, if there is none, the highest card of the suit led. Whoever takes a trick leads to the next."
)


@dataclasses.dataclass(frozen=True)
class TrickGame(TrickKnowledge):
    """A trick-taking game for three to five seats, in which a player must follow suit if it can.

    An action from 0 to 51 is the card 13 × suit + rank, with the suits in the order ♣♦♥♠ and the ranks from
    two to ace. A joker is 52. The game's calls follow the cards.

    A subclass is a frozen dataclass. It must give `name`, `num_players`, `deck`, `hand_size`, `max_hands` and
    `hand_points(state, seat)`, which is what the seat scores for a hand. It may give:

    - `teams`: (0, 1, 0, 1) for partnerships. Partners must score alike.
    - `has_bowers`: whether the jack of trumps and the other jack of its colour are the highest trumps.
    - `pre_play`: its bids or other choices, as a `PrePlay`.
    - `trumps`: "random", "turned" for the suit of a card that is turned up, or "called", which leaves them
      to its `pre_play`, and is the default if it has one.
    - `target(state, seat)`: the tricks that the seat's team needs, for observations and pictures.
    - `has_enough_points(points)`: whether the highest score ends the game before `max_hands`.
    - `trick_value`: about how many points hang on a trick, by which the card networks scale them.
    - `how_to_play`: the rules, for the browser page. Each line is a paragraph.

    Attributes:
        history: whether observations have perfect recall within a hand, as `with_history` gives.
    """

    target_name: ClassVar[str] = "target"
    _page_variants: ClassVar[Mapping[str, dict[str, Any]]] = {}

    def __post_init__(self) -> None:
        if not isinstance(self.history, bool):
            raise unknown(f"{self.name} history", self.history, ("true", "false"))
        if not isinstance(self.deck, Cards):
            raise InputError(f"the deck of {self.name} must be a set from Cards.of")
        seats, dealt = self.num_players, self.num_players * self.hand_size + (self.trumps == "turned")
        teams = tuple(range(seats)), *[(0, 1, 0, 1)] * (seats == 4)
        limits = {
            f"have from {FEWEST_SEATS} to {MOST_SEATS} seats": FEWEST_SEATS <= seats <= MOST_SEATS,
            "have no teams, or the teams (0, 1, 0, 1)": self.teams in teams,
            f"deal from 1 to {self.deck_size} cards": 0 < dealt <= self.deck_size,
            f"last from 1 to {MOST_HANDS} hands": 1 <= self.max_hands <= MOST_HANDS,
            f"last at most {MOST_TRICKS} tricks": self.max_hands * self.hand_size <= MOST_TRICKS,
            f"have at most {_MOST_CALLS} calls": self.num_actions - self.num_cards <= _MOST_CALLS,
            'have the trumps "random", "turned" or "called"': self.trumps in ("random", "turned", "called"),
        }
        for rule in (rule for rule, holds in limits.items() if not holds):
            raise InputError(f"{self.name} must {rule}")

    @functools.cached_property
    def how_to_play(self) -> str:
        return TRICK_RULES

    @functools.cached_property
    def action_names(self) -> tuple[str, ...]:
        return *CARD_NAMES[: self.num_cards], *(self.pre_play.calls if self.pre_play else ())

    @functools.cached_property
    def observation_bounds(self) -> tuple[int, int]:
        return -MOST_POINTS - 1, MOST_POINTS

    @functools.cached_property
    def picture(self) -> Picture:
        return CardPicture(self, self.how_to_play)

    @functools.cached_property
    def deals(self) -> CardDeals:
        return CardDeals(self)

    def all_starts(self) -> tuple[CardState, jax.Array]:
        return all_starts(self)

    def from_hands(
        self, hands: Sequence[Any], dealer: int | None = None, trumps: str | int | None = None
    ) -> CardState:
        """Sets up the first hand of a game. It runs on the host, and later hands are dealt at random.

        Args:
            hands: the whole hand of each seat. A hand is a text such as "9C TD J♥ 10♠ Joker", or a list of
                such names, or of the cards' actions. Any kitty is the rest of the deck.
            dealer: the dealer's seat, by default the last. The seat after it acts first.
            trumps: the suit, as its name, letter, sign or number from 0 to 3. Where a card is turned up, it
                may be that card's name, and a suit stands for its lowest undealt card. Where a player calls
                trumps, it must be None.

        Returns:
            The state before the first action.

        Raises:
            InputError: naming what makes the deal impossible.
        """
        dealer = self.num_players - 1 if dealer is None else dealer
        check_seat(self, dealer)
        if isinstance(hands, str) or not isinstance(hands, Sized) or len(hands) != self.num_players:
            raise InputError(f"hands must be a list of {self.num_players} hands")
        if self.trumps == "called" and trumps is not None:
            raise InputError("under these rules a player calls trumps, so from_hands takes none")
        codes = [_card_codes(hand) for hand in hands]
        for seat, hand in enumerate(codes):
            if len(hand) != self.hand_size:
                raise InputError(f"seat {seat} has {len(hand)} cards, and a hand has {self.hand_size}")
        deal = {"dealer": int(dealer), "hands": [*map(" ".join, codes)]}
        if self.trumps == "random":
            deal["trumps"] = _suit_letter(trumps)
        if self.trumps == "turned":
            deal["turned"] = self._turned_card(trumps, deal["hands"])
        return _first_state(self, np.array([self.deals.row(deal, self._seats)], np.uint32))

    def _contract(self, state: CardState) -> str:
        """For the page: the bid that won this hand's auction, if one seat has."""
        return ""

    def _why_decided(self, points: np.ndarray) -> str:
        """For the page: the rule by which `leaders` ended a game with these points."""
        if goal := np.argmax(self.has_enough_points(jnp.arange(MOST_POINTS))):
            return f"The game ends with the hand in which someone reaches {goal}, and the highest score wins"
        return "That hand decided the game"

    def _turned_card(self, trumps: Any, hands: Any) -> str:
        if re.fullmatch(r"(10|[2-9TJQKA])[CDHS♣♦♥♠]|JK|JOKER", str(trumps).upper()):
            return trumps
        letter, undealt = _suit_letter(trumps), self.deals.undealt(hands)
        if not (of_suit := [code for code in undealt if code[1] == letter]):
            raise InputError(f"no card of {trumps} is left to turn up")
        return of_suit[0]


@functools.partial(jax.jit, static_argnums=0)
def _first_state(game: TrickGame, script: jax.Array) -> CardState:
    return game.deals.init(script)[0]


def _card_codes(hand: Any) -> list[str]:
    cards = (
        re.findall(r"[^\s,;]+", hand) if isinstance(hand, str) else np.array(hand, object, ndmin=1).tolist()
    )
    return [
        CARD_CODES[x] if isinstance(x, Integral) and x in range(len(CARD_CODES)) else str(x) for x in cards
    ]


def _suit_letter(suit: Any) -> str:
    for number, letter in enumerate(SUIT_LETTERS):
        if str(suit).lower() in (str(number), letter.lower(), SUIT_SIGNS[number], TRUMP_NAMES[number]):
            return letter
    raise unknown("suit of trumps", suit, TRUMP_NAMES[: len(SUIT_LETTERS)])
