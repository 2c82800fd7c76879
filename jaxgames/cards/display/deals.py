"""The hands of a trick-taking game, as a record has them."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import select
from jaxgames.cards.core.card_set import NO_SUIT, Cards, suit_of
from jaxgames.cards.core.state import CardState, seat_round
from jaxgames.cards.display.names import CARD_CODES, SUIT_LETTERS, SUIT_SIGNS
from jaxgames.cards.hidden.dealing import RandomStream
from jaxgames.core.deals import Deals
from jaxgames.errors import InputError

_TURNED, _TRUMP, _DEALER = -3, -2, -1
"""The last columns of a script, whose rows are deals. The words of `CardState.holders` come before them."""


def _as_integer(cards: Cards) -> int:
    """Python's integers are quicker than NumPy's, and a file may hold a million hands."""
    return int(cards.even) | int(cards.odd) << 32


_BITS = {code: _as_integer(Cards.of([card])) for card, code in enumerate(CARD_CODES)}


def _codes(written: Any) -> list[str]:
    text = str(written).upper().translate(str.maketrans(SUIT_SIGNS, SUIT_LETTERS))
    return text.replace("10", "T").replace("JOKER", CARD_CODES[-1]).split()


class CardDeals(Deals):
    json_keys = ("deals",)

    def to_json(self, states: Any, actions: np.ndarray, lengths: np.ndarray) -> list[dict[str, Any]]:
        is_new = np.diff(states.hands_played, axis=1, prepend=-1) > 0
        games, steps = np.nonzero(is_new & ~states.terminated)
        firsts = jax.tree.map(lambda leaf: leaf[games, steps], states)
        columns = jax.device_get(_describe_deals(firsts))
        records: list[dict[str, Any]] = [{"deals": []} for _ in lengths]
        for game, hands, turned, trump, dealer in zip(games, *columns, strict=True):
            deal: dict[str, Any] = {"dealer": int(dealer)}
            if self.game.trumps == "random":
                deal["trumps"] = SUIT_LETTERS[trump]
            if self.game.trumps == "turned":
                deal["turned"] = CARD_CODES[turned]
            deal["hands"] = [" ".join(CARD_CODES[card] for card in np.flatnonzero(hand)) for hand in hands]
            records[game]["deals"].append(deal)
        return records

    def script(self, cards: dict[str, Any]) -> tuple[np.ndarray, int]:
        deals, most, seats = cards.get("deals"), self.game.max_hands, self.game.num_players
        if not isinstance(deals, list) or not 1 <= len(deals) <= most:
            raise InputError(f'"deals" must be a list of 1 to {most} deals')
        script = np.zeros((most, 2 * seats.bit_length() - _TURNED), np.uint32)
        for number, deal in enumerate(deals):
            dealers = [(int(script[0, _DEALER]) + number) % seats] if number else range(seats)
            try:
                script[number] = self.row(deal, dealers)
            except InputError as error:
                raise InputError(f"deal {number + 1}: {error}") from None
        return script, len(deals)

    def init(self, script: jax.Array) -> tuple[Any, Any]:
        seats = self.game.num_players
        before_dealer = seat_round(seats, script[0, _DEALER], seats - 1)
        state = self.game.first_hand(before_dealer, RandomStream.of(jax.random.key(0)))
        return self._with_deal(state, script[0]), 1

    def step(self, state: Any, dealt: jax.Array, action: jax.Array, script: jax.Array) -> tuple[Any, Any]:
        reached = self.game.step(state, action, jax.random.key(0))
        is_new = (reached.hands_played > state.hands_played) & ~reached.terminated
        return select(is_new, self._with_deal(reached, script[dealt]), reached), dealt + jnp.int32(is_new)

    def _with_deal(self, state: CardState, row: jax.Array) -> CardState:
        holders = tuple(Cards(row[2 * bit], row[2 * bit + 1]) for bit in range(len(state.holders)))
        trumps = {} if self.game.trumps == "called" else {"turned": row[_TURNED], "trump": row[_TRUMP]}
        return self.game.with_new_history(state.updated(holders=holders, **trumps))

    def row(self, deal: Any, dealers: Sequence[int]) -> list[int]:
        if not isinstance(deal, dict) or deal.get("dealer") not in dealers:
            raise InputError(f'"dealer" must be {" or ".join(map(str, dealers))}')
        turned, trump = self._trumps(deal)
        hands = self._hands(deal.get("hands"))
        planes = [
            sum(hand for seat, hand in enumerate(hands) if (seat + 1) >> bit & 1)
            for bit in range(len(hands).bit_length())
        ]
        return [
            *(word for plane in planes for word in divmod(plane, 2**32)[::-1]),
            turned,
            trump,
            deal["dealer"],
        ]

    def undealt(self, hands: Any) -> list[str]:
        """The codes of the cards that written hands leave in the deck."""
        left = _as_integer(self.game.deck) ^ sum(self._hands(hands))
        return [code for code, bit in _BITS.items() if left & bit]

    def _trumps(self, deal: dict[str, Any]) -> tuple[int, int]:
        """The card that is turned up, or 0, and the suit."""
        if self.game.trumps == "turned":
            if (code := "".join(_codes(deal.get("turned")))) not in self.undealt(deal.get("hands")):
                raise InputError('the "turned" card must be one that is in no hand, such as "9C"')
            return CARD_CODES.index(code), suit_of(CARD_CODES.index(code))
        if self.game.trumps == "called":
            return 0, NO_SUIT
        if (letter := str(deal.get("trumps")).upper()) not in list(SUIT_LETTERS):
            raise InputError('"trumps" must be C, D, H or S')
        return 0, SUIT_LETTERS.index(letter)

    def _hands(self, written: Any) -> list[int]:
        hands = [_codes(hand) for hand in (written if isinstance(written, list) else [])]
        seats, size = self.game.num_players, self.game.hand_size
        if list(map(len, hands)) != [size] * seats:
            raise InputError(f'"hands" must be {seats} hands of {size} cards, such as "9C TD AS"')
        undealt = _as_integer(self.game.deck)
        for code in (code for hand in hands for code in hand):
            if not undealt & _BITS.get(code, 0):
                raise InputError(f"{code!r} is dealt twice, or is not a card of this game")
            undealt ^= _BITS[code]
        return [sum(_BITS[code] for code in hand) for hand in hands]


@jax.jit
@jax.vmap
def _describe_deals(state: CardState) -> tuple[jax.Array, ...]:
    hands = jnp.stack([state.hand(seat).flags(len(CARD_CODES)) for seat in range(len(state.teams))])
    return hands, state.turned, state.trump, state.dealer
