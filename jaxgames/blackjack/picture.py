"""A round of Blackjack as two rows of cards."""

from typing import Any

import jax

from jaxgames.blackjack.shoe import ACE, TEN
from jaxgames.blackjack.state import DOUBLED, NATURAL, TOTAL, BlackjackState, Splits, cards_in
from jaxgames.core.picture import HIDDEN, Picture, Row, Table


class BlackjackPicture(Picture):
    def _game_of(self, state: Any) -> Any:
        return self.game if isinstance(state, BlackjackState) else None

    def view(self, state: BlackjackState, player: int | None) -> Table:
        state = jax.device_get(state)
        if not state.up_card:
            return Table([Row("Dealer", []), Row("Player", [], True)], [_status(state), _shoe(state)])
        is_over, dealers_cards = bool(state.terminated | state.is_betting), cards_in(int(state.dealer_trail))
        if player is None or is_over:
            dealer = _hand_row("Dealer", dealers_cards, sorted(dealers_cards) == [ACE, TEN])
        else:
            dealer = Row("Dealer", [_card_name(dealers_cards[0]), HIDDEN])
        own = _hand_row("Player", cards_in(int(state.trail)), bool(state.has(NATURAL)))
        notes = [_status(state), *["Insured"] * bool(state.is_insured)]
        if state.splits is not None and state.splits.card:
            notes.append(f"Other hands: {_other_hands(state.splits)}")
        notes += [_shoe(state)] if state.sitting else []
        return Table([dealer, own._replace(is_to_move=not state.terminated)], notes)


def _status(state: BlackjackState) -> str:
    if state.forfeited:
        return "Forfeited by an illegal action"
    if not state.up_card:
        return "Player to bet"
    if not (state.terminated or state.is_betting):
        return "Player to move"
    payout = float(state.payout)
    result = f"Player {'wins' if payout > 0 else 'loses'} {abs(payout):g}" if payout else "The round is over"
    return result + (". The shoe is over" if state.terminated else ". Player to bet") * bool(state.sitting)


def _shoe(state: Any) -> str:
    left, sitting = f"{state.shoe.cards.size} cards in the shoe", state.sitting
    return (
        f"Round {sitting.rounds + ~state.is_betting}, bet {sitting.bet:g}, {left}" if state.up_card else left
    )


def _other_hands(splits: Splits) -> str:
    results = [byte for byte in int(splits.results).to_bytes(4) if byte][: splits.finished]
    finished = [f"{result & TOTAL}" + " doubled" * bool(result & DOUBLED) for result in results]
    return ", ".join(finished + ["to come"] * int(splits.waiting))


def best_total(cards: list[int]) -> int:
    return sum(cards) + 10 * (ACE in cards and sum(cards) <= 11)


def _hand_row(owner: str, cards: list[int], is_natural: bool) -> Row:
    total = best_total(cards)
    words = "21, a natural" if is_natural else "soft " * (total > sum(cards)) + str(total)
    return Row(f"{owner}: {words}" + ", bust" * (total > 21), list(map(_card_name, cards)))


def _card_name(card: int) -> str:
    return "A" if card == ACE else str(card)
