"""Five Hundred in plain Python, from the rules on its page. Cards and actions go by their names."""

SIGNS = {"spades": "♠", "clubs": "♣", "diamonds": "♦", "hearts": "♥", "no trumps": None}
OTHER_OF_COLOUR = {"♠": "♣", "♣": "♠", "♦": "♥", "♥": "♦"}
RANKS = ["4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
DECK = {rank + sign for rank in RANKS for sign in OTHER_OF_COLOUR} - {"4♠", "4♣"} | {"Joker"}
AVONDALE = {
    6: (40, 60, 80, 100, 120),
    7: (140, 160, 180, 200, 220),
    8: (240, 260, 280, 300, 320),
    9: (340, 360, 380, 400, 420),
    10: (440, 460, 480, 500, 520),
}
BIDS = {
    f"bid {tricks} {suit}": (value, tricks, sign)
    for tricks, values in AVONDALE.items()
    for value, (suit, sign) in zip(values, SIGNS.items(), strict=True)
}


class Referee:
    """`play()` yields the legal actions and is sent one, or yields None and is sent the four hands."""

    def __init__(self, dealer):
        self.dealer, self.points, self.winners, self.events = dealer, [0, 0], None, set()

    def play(self):
        for _ in range(20):
            self.hands = yield None
            assert [len(hand) for hand in self.hands] == [10] * 4
            assert len(DECK.difference(*self.hands)) == 3
            self.trump, self.discards, self.voids = None, set(), [set() for _ in range(4)]
            self.tricks, self.gone = [0, 0], set()
            if (contract := (yield from self.auction())) is None:
                self.events.add("thrown in")
            else:
                yield from self.play_out(*contract)
            if self.winners:
                return
            self.dealer = (self.dealer + 1) % 4
        self.events.add("last hand")
        self.winners = [team for team in (0, 1) if self.points[team] == max(self.points)]

    def auction(self):
        still_in, contract = [(self.dealer + n) % 4 for n in (1, 2, 3, 4)], None
        while len(still_in) > (contract is not None):
            self.mover, to_beat = still_in.pop(0), contract[1] if contract else 0
            call = yield {"pass", *(name for name, (value, *_) in BIDS.items() if value > to_beat)}
            if call != "pass":
                contract = self.mover, *BIDS[call]
                still_in.append(self.mover)
        return contract

    def play_out(self, bidder, value, needed, trump):
        self.mover, self.trump, self.bidder = bidder, trump, bidder
        self.hands[bidder] |= DECK.difference(*self.hands)
        for _ in range(3):
            self.discards.add((yield set(self.hands[bidder])))
            self.hands[bidder] -= self.discards
        for _ in range(10):
            yield from self.trick()
        own, other = bidder % 2, 1 - bidder % 2
        is_made = self.tricks[own] >= needed
        if self.tricks[own] == 10 and value < 250:
            value = 250
            self.events.add("slam")
        self.points[own] += value if is_made else -value
        self.points[other] += 10 * self.tricks[other]
        if is_made and self.points[own] >= 500:
            self.winners = [own]
            self.events.add("won at 500")
        elif self.points[own] <= -500:
            self.winners = [other]
            self.events.add("lost at -500")
        elif max(self.points) >= 500:
            self.events.add("past 500 in defence")

    def trick(self):
        table, led = {}, None
        for seat in [(self.mover + n) % 4 for n in range(4)]:
            self.mover, hand = seat, self.hands[seat]
            following = {card for card in hand if table and self.suit(card) == led}
            card = yield following or set(hand)
            hand.remove(card)
            self.gone.add(card)
            if table and not following:
                self.voids[seat].add(led)
            elif not table and (led := self.suit(card)) is None:
                led = SIGNS[(yield {f"name {suit}" for suit in SIGNS if SIGNS[suit]}).split()[1]]
                self.events.add("joker led at no trumps")
            table[card] = seat
        self.mover = table[next(card for card in self.best_first(led) if card in table)]
        self.tricks[self.mover % 2] += 1

    def bowers(self):
        return [f"J{self.trump}", f"J{OTHER_OF_COLOUR[self.trump]}"] if self.trump else []

    def suit(self, card):
        return self.trump if card in ("Joker", *self.bowers()) else card[-1]

    def best_first(self, led):
        plain = [rank + sign for sign in (self.trump, led) if sign for rank in reversed(RANKS)]
        return ["Joker", *self.bowers(), *plain]
