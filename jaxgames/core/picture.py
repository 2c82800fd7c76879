"""How a game shows itself. It gives a view in plain Python, which text, SVG and the browser each draw."""

import abc
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

HIDDEN = "??"
"""The name of a card that lies face down."""
_NOTHING: Mapping[str, str] = MappingProxyType({})


class BoardStyle(NamedTuple):
    """The labels and colours of a `Board`. A colour is CSS, and one that is None is not drawn.

    Attributes:
        columns: the label of each column.
        rows: the label of each row, or none where discs drop into columns.
        ground: the board's colour.
        discs: the colour of each seat's discs.
        lines: that of the lines between the cells.
        legal_marks: that of the dot on each cell where the mover may play.
        ring: that of a ring on the second seat's discs, for those who cannot tell the two colours apart.
    """

    columns: tuple[str, ...]
    rows: tuple[str, ...]
    ground: str
    discs: tuple[str, str]
    lines: str | None = None
    legal_marks: str | None = None
    ring: str | None = None


class Board(NamedTuple):
    """A view of a game: a grid with the discs of two seats.

    Attributes:
        style: its labels and colours.
        sides: the name of each seat.
        cells: the rows from the top down. A cell is the seat whose disc is there, or −1.
        legal: for each legal action that places a disc, its row and column. The page shows others as buttons.
        notes: lines of text below the board. The first says whose turn it is, or who won.
        winning: the row and column of each disc that won the game, to be marked.
    """

    style: BoardStyle
    sides: tuple[str, ...]
    cells: list[list[int]]
    legal: dict[int, tuple[int, int]]
    notes: list[str]
    winning: Sequence[tuple[int, int]] = ()


class Plain(NamedTuple):
    """A view of a game: text in a font of fixed width. The page adds a button for each legal action.

    Attributes:
        lines: the text.
        notes: lines of text below it. The first says whose turn it is, or who won.
    """

    lines: list[str]
    notes: list[str]


class Row(NamedTuple):
    label: str
    cards: list[str]
    is_to_move: bool = False


Plays = Sequence[tuple[int, str]]
"""The cards of a trick, each after the seat that played it."""


class Table(NamedTuple):
    rows: list[Row]
    notes: list[str]
    cards_in_a_row: int = 10
    trick: Plays = ()
    is_new_hand: bool = False
    """No trick has been taken since the deal."""
    trumps: Mapping[str, str] = _NOTHING
    """Every trump from the lowest up, with what it is called."""
    contract: str = ""
    """The bid that won the auction, who holds it, and what it is worth."""
    turned: str | None = None
    """The card that was turned up to show trumps."""


class Outcome(NamedTuple):
    """What a step brought about, as one seat sees it."""

    sentences: Sequence[str] = ()
    shows_cards: bool = False
    """The seat has seen cards that were hidden, so it may not take back an earlier move."""
    trick: Plays = ()
    """The trick that the step completed."""
    ends_hand: bool = False
    got: Mapping[str, str] = _NOTHING
    """The cards that came to the seat, each with a few words on where from."""
    gave: Mapping[str, str] = _NOTHING
    """Those that it parted with, other than to a trick, and where to."""


View = Board | Plain | Table


class Picture(abc.ABC):
    """The base class of a game's `picture`. Its methods run on the host, on one state.

    Args:
        game: the game, which is kept as the attribute `game`.
        how_to_play: the rules, for the browser page. Each line is a paragraph.
    """

    def __init__(self, game: Any, how_to_play: str = "") -> None:
        self.game, self.how_to_play = game, how_to_play

    @abc.abstractmethod
    def view(self, state: Any, player: int | None) -> View:
        """Describes a position, for `to_text`, `to_svg` and the browser page to draw.

        Args:
            state: one game's state.
            player: the seat that looks at it, which must be shown nothing that it cannot see. None sees all.

        Returns:
            A `Board` or a `Plain`.
        """

    def describe_action(self, state: Any, action: int, player: int | None) -> str:
        """Says who plays what, for the list of moves.

        Args:
            state: the state before the action.
            action: its number.
            player: the seat that is told, or None. Override this method if some actions are secret.

        Returns:
            A few words.
        """
        is_action = 0 <= action < self.game.num_actions
        name = self._action_name(state, action, player) if is_action else "an illegal action"
        return f"{self.game.seat_names[int(state.current_player)]}: {name}"

    def _game_of(self, state: Any) -> Any:
        """The variant of this game that the state is of, if any. `print` has only the state to go by."""
        return None

    def _outcome(self, state: Any, action: int, reached: Any, player: int) -> Outcome:
        """What followed from the action, beyond the action itself."""
        return Outcome(shows_cards=not self.game.has_perfect_information)

    def _explain(self, state: Any, player: int) -> list[str]:
        """Sentences on why the game is over or, if the seat is to move, on what limits its choice."""
        return []

    def _variants(self) -> dict[str, dict[str, Any]]:
        """The options of `make` that the page offers, by name, with the usual ones first."""
        return {}

    def _button_label(self, action: int) -> str:
        return self.game.action_names[action]

    def _action_name(self, state: Any, action: int, player: int | None) -> str:
        return self.game.action_names[action]

    def _ending(self, forfeited: bool, winners: Sequence[bool]) -> str:
        if forfeited:
            return "Forfeited by an illegal action"
        names = [name for name, won in zip(self.game.seat_names, winners, strict=True) if won]
        if not names:
            return "A draw"
        return " and ".join(names) + (" wins" if len(names) == 1 else " share the win")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * int(count != 1)}"


def listed(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last
