"""Blackjack in plain Python. A referee yields each turn, and is sent the name of the action."""

from typing import NamedTuple


class Turn(NamedTuple):
    seen: list
    legal: list
    hand: list = ()
    paid: float = 0


def best(cards):
    return sum(cards) + 10 if 1 in cards and sum(cards) <= 11 else sum(cards)


def one_round(game, draw):
    """Returns the money won."""
    first, second, up, hole = draw(), draw(), draw(), draw()
    dealer, casino = [up, hole], game.rules == "casino"
    natural, dealer_natural = best([first, second]) == 21, best(dealer) == 21
    waiting, bets, split_card, side_bet = [[first, second]], [], 0, 0
    while waiting:
        hand, stake = waiting.pop(), 1
        while True:
            if len(hand) == 1:
                hand.append(draw())
            if (split_card == 1 and not game.resplit_aces) or best(hand) > 21 or stake == 2:
                break
            fresh = casino and len(hand) == 2 and not natural
            may = {
                "stand": True,
                "hit": not natural and split_card != 1,
                "double": fresh and split_card != 1 and (not split_card or game.double_after_split),
                "split": fresh and hand[0] == hand[1] and len(bets) + len(waiting) < 3,
                "surrender": game.surrender and fresh and not split_card,
                "insure": game.insurance and up == 1 and len(hand) == 2 and not (split_card or side_bet),
            }
            seen = [best(hand), up, best(hand) != sum(hand)]
            seen += [natural, may["double"], may["split"], split_card, len(bets), len(waiting)] * casino
            seen += [may["surrender"]] * game.surrender + [may["insure"]] * game.insurance
            action = yield Turn(seen, [name for name in may if may[name]], hand)
            if casino and dealer_natural:
                return (0 if natural else -1) + (action == "insure")
            if action == "surrender":
                return side_bet - 0.5
            if action == "stand":
                break
            if action == "insure":
                side_bet = -0.5
            elif action == "split":
                split_card = hand[0]
                waiting.append([hand.pop()])
            else:
                hand.append(draw())
                stake += action == "double"
        bets.append((best(hand), stake))
    if natural:
        return side_bet + (0 if dealer_natural else game.natural_payout)
    while min(bets)[0] <= 21 and (
        best(dealer) < 17 or (game.hit_soft_17 and best(dealer) == 17 != sum(dealer))
    ):
        dealer.append(draw())
    beat = 0 if best(dealer) > 21 else best(dealer)
    return side_bet + sum(
        -stake if total > 21 or dealer_natural else stake * ((total > beat) - (total < beat))
        for total, stake in bets
    )


def whole_shoe(game, cards):
    """Deals the cards in their order, and returns the last turn. It asserts that the shoe can deal them."""
    full = ([*range(1, 10)] * 4 + [10] * 16) * game.decks
    shoe, discards, table, shown, order = [*full], [], [], [], iter(cards)

    def draw():
        if not shoe:
            shoe.extend(discards)
        shoe.remove(card := next(order))
        table.append(card)
        shown.extend([card] * (len(table) != 4))
        return card

    def view(of_round, hole):
        unseen, turned = shoe + hole, [shown.count(x) for x in range(1, 11)]
        shown.clear()
        counts = [unseen.count(x) for x in range(1, 11)] * (game.observation == "counts")
        return [*of_round, len(unseen), *turned, *counts]

    blank = [0] * ((9 if game.rules == "casino" else 3) + game.surrender + game.insurance + 1)
    turn = Turn(view(blank, []), [f"bet {x}" for x in game.bets])
    while len(discards) < game.penetration * len(full):
        bet = int((yield turn).split()[1])
        playing, action = one_round(game, draw), None
        try:
            while True:
                turn = playing.send(action)
                action = yield turn._replace(seen=view([*turn.seen, bet], [table[3]]))
        except StopIteration as end:
            shown.append(table[3])
            turn = Turn(view(blank, []), [f"bet {x}" for x in game.bets], paid=bet * end.value)
        discards += table
        table.clear()
    assert next(order, None) is None
    return turn
