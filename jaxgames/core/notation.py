"""How people write a game's moves and positions."""

import abc
from typing import Any, ClassVar

import jax


class Notation(abc.ABC):
    """A game that has one can be read from text and PGN files, and from the command line."""

    separator: ClassVar[str] = ""
    """What must stand between two moves."""
    moves_are_digits: ClassVar[bool] = False
    """Then any number may be moves, and the readers are wary of scores and row numbers."""

    @property
    def pass_action(self) -> int | None:
        """An action that records may leave out, since it is played only when it is forced."""
        return None

    @property
    def formats(self) -> tuple[str, ...]:
        """The file formats and protocols that are this game's alone."""
        return ()

    @property
    @abc.abstractmethod
    def move_form(self) -> str:
        """What a move looks like, for error messages: "a column from 1 to 7"."""

    @property
    @abc.abstractmethod
    def example(self) -> str:
        """A short list of legal moves."""

    @property
    @abc.abstractmethod
    def move_pattern(self) -> str:
        """A regular expression for what looks like one move, in either letter case. It has no groups."""

    @abc.abstractmethod
    def parse_moves(self, text: str) -> list[tuple[str, int | None]]:
        """Each move as it is written, with its action, or with None if it is not a move."""

    def fault(self, written: str) -> str:
        """Why this is no move, to follow it in a message."""
        return f"is not {self.move_form}"

    def has_named_move(self, text: str) -> bool:
        """Whether a word of the text may be moves, for a game whose moves are not digits."""
        return False

    def is_start(self, board: str) -> bool:
        """Whether a record's own diagram, such as a FEN tag, shows the usual start."""
        return False

    def must_pass(self, state: Any) -> Any:
        """bool: `pass_action` is the only legal action. It works under `jit`."""
        return False

    def final_score(self, state: Any) -> jax.Array | None:
        """int32[num_players]: the score that a record states, or None if records state only the winner."""
        return None

    def parse_diagram(self, text: str) -> Any:
        """The state of a board that is written out square by square, or None if the text is not one."""
        return None

    def moves_to_row(self, text: str) -> list[int] | None:
        """Actions that lead to the position in a row of a data set, or None if the text is no such row."""
        return None

    def without_score(self, text: str) -> str:
        """A line of a file of test positions, without the score that follows its moves."""
        return text
