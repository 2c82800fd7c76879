"""A round of Blackjack in a few uint32 words."""

import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxgames._internal.bits import u32
from jaxgames._internal.structs import struct
from jaxgames.blackjack.shoe import ACE, FiniteShoe, Shoe
from jaxgames.status import HasStatus

ACTION_NAMES = ("stand", "hit", "double", "split", "surrender", "insure")
STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURE = range(6)
"""The plays. Without surrender, the action that insures is 4."""
MAX_HANDS = 4

# The parts of a hand's word, which `BlackjackState` draws.
TOTAL = u32(31)
SOFT, CAN_DOUBLE, CAN_SPLIT = u32(32), u32(64), u32(128)
NATURAL, CAN_SURRENDER, CAN_INSURE = u32(256), u32(512), u32(1024)
DOUBLED = u32(32)  # In a byte of `Splits.results`, where it takes the place of SOFT.

# The parts of `status`, beside those of every game.
BETTING, INSURED = u32(1), u32(1 << 27)
_DEALERS_HITS = INSURED - u32(8)


class Splits(NamedTuple):
    """The player's other hands, under the casino rules. Each field is a uint32, and starts at 0.

    `results` has a byte for each hand that is played out. A new one pushes the others up:

        bit   31      24 23      16 15       8 7    6     5     4     0
             |  3 back  |  2 back  | previous |      | DOUBLED | TOTAL |

    Attributes:
        card: The value of the pair that was split.
        finished: How many hands came before the one in play.
        waiting: How many hands have yet to get their second card.
        results: The total and the stake of each hand that is played out.
        last_trail: The trail of the hand before the one in play.
    """

    card: Any
    finished: Any
    waiting: Any
    results: Any
    last_trail: Any


class Sitting(NamedTuple):
    """What lasts from round to round, beside the shoe.

    Attributes:
        bet: float32, that of the round in play, or of the last one.
        shown: The cards that the last step turned up.
        rounds: uint32, the rounds that have been paid.
        staked: float32, the sum of their bets.
        squares: float32, the sum of the squares of what they paid.
    """

    bet: Any
    shown: FiniteShoe
    rounds: Any
    staked: Any
    squares: Any


@struct
class BlackjackState(HasStatus):
    """A round of Blackjack. In a batch, every leaf has the batch's leading axes.

    A hand is its best total and some flags. SOFT means that an ace counts as 11. Taking a card clears
    the others.

        bit        10             9             8          7           6         5    4     0
             | CAN_INSURE | CAN_SURRENDER | NATURAL | CAN_SPLIT | CAN_DOUBLE | SOFT | TOTAL |

    A *trail* keeps a hand's cards in order. Bit n is set if the hand has added up to n, with aces as 1,
    so the gaps between the set bits are the cards. This is a 3, an ace and a 5:

        bit   9 8 7 6 5 4 3 2 1 0
              1 0 0 0 0 1 1 0 0 0

    The dealer's first hit makes at least 3, so the trail of its hits fits above the flags of `status`:

        bit      27     26                 3      2            1           0
             | INSURED | the dealer's hits  | FORFEITED | TERMINATED | BETTING |

    Attributes:
        hand: uint32, the player's hand in play.
        trail: uint32, that hand's cards.
        up_card: uint32, the dealer's open card, from 1 for an ace to 10.
        hole_card: uint32, the dealer's hidden card.
        splits: The player's other hands, or None under rules without splitting.
        shoe: The cards that are left.
        status: uint32, how the round ended, and the dealer's hits.
        payout: float32, what the last step paid.
        sitting: With `penetration`, the bet and the totals so far, and otherwise None. Until the next bet,
            the other fields keep the last round.
    """

    hand: jax.Array
    trail: jax.Array
    up_card: jax.Array
    hole_card: jax.Array
    splits: Splits | None
    shoe: Shoe
    status: jax.Array
    payout: jax.Array
    sitting: Sitting | None = None

    @property
    def current_player(self) -> jax.Array:
        """int32: always 0, the only seat."""
        return jnp.zeros_like(self.status, jnp.int32)

    @property
    def rewards(self) -> jax.Array:
        """float32[1]: the money that the last step won. Without `bets`, the first stake is 1."""
        return self.payout[..., None]

    @property
    def is_betting(self) -> jax.Array:
        """bool: a lasting shoe is between rounds."""
        return (self.status & BETTING) != 0

    @property
    def is_insured(self) -> jax.Array:
        """bool: the player has taken insurance in this round."""
        return (self.status & INSURED) != 0

    @property
    def dealer_trail(self) -> jax.Array:
        """uint32: the trail of the dealer's cards: the up-card, the hole card and any hits."""
        hits = self.status & _DEALERS_HITS
        return u32(1) << self.up_card | u32(1) << (self.up_card + self.hole_card) | hits

    @property
    def dealer_has_natural(self) -> jax.Array:
        """bool: the dealer's first two cards make 21. The player cannot see this."""
        return hand_of(self.up_card, self.hole_card) == 21 | SOFT

    def has(self, flag: Any) -> jax.Array:
        """Tests the flags of the hand in play.

        Args:
            flag: One of the flags, such as `SOFT`, or several of them joined by `|`.

        Returns:
            bool, whether any of them is set.

        Raises:
            TypeError: If the state is a batch.
        """
        self.require_one_game()
        return (self.hand & flag) != 0


def with_card(hand: Any, card: jax.Array) -> jax.Array:
    """The hand's word after it takes a card. The empty hand is 0."""
    has_ace, hard_total = ((hand & SOFT) != 0) | (card == ACE), _hard_total(hand) + card
    return jnp.where(has_ace & (hard_total <= 11), (hard_total + 10) | SOFT, hard_total)


def hand_of(first: jax.Array, second: jax.Array) -> jax.Array:
    """The word of a hand of two cards, with no flag but SOFT."""
    return with_card(with_card(u32(0), first), second)


def trail_bit(hand: Any) -> jax.Array:
    """The bit that the hand's latest card adds to its trail."""
    return u32(1) << _hard_total(hand)


def cards_in(trail: int) -> list[int]:
    """The values of a trail's cards, in the order in which they were dealt."""
    totals = [total for total in range(32) if trail >> total & 1]
    return [after - before for before, after in itertools.pairwise([0, *totals])]


def flag_if(condition: Any, flag: Any) -> jax.Array:
    """The flag where the condition holds, and otherwise 0."""
    return jnp.where(condition, flag, u32(0))


def _hard_total(hand: Any) -> jax.Array:
    return (hand & TOTAL) - flag_if((hand & SOFT) != 0, u32(10))
