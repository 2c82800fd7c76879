"""What people call the suits and the cards."""

SUIT_SIGNS, SUIT_LETTERS = "♣♦♥♠", "CDHS"
TRUMP_NAMES = ("clubs", "diamonds", "hearts", "spades", "no trumps")
CARD_NAMES = (*(f"{rank}{suit}" for suit in SUIT_SIGNS for rank in [*range(2, 11), *"JQKA"]), "Joker")
CARD_CODES = (*(f"{rank}{suit}" for suit in SUIT_LETTERS for rank in "23456789TJQKA"), "JK")
"""As a record has them: two ASCII characters for each card."""
