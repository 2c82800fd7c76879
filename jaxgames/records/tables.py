"""CSV and its relatives: a header, and then a row for each game or position."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from jaxgames.core import Game
from jaxgames.errors import InputError, unknown
from jaxgames.records.move_text import is_title, without_comment
from jaxgames.records.record import Record
from jaxgames.records.replay import replay

_OF_MOVES = re.compile(r"(?<![a-z])(moves?|position|transcript|sequence|board)(?![a-z])|^game$")
_ABOUT_MOVES = re.compile(
    r"(?<![a-z])(n|no|num|number|count|total|best|first|last|next|id|size|plies)(?![a-z])"
)
_OF_ONE_MOVE = re.compile(r"ply|turn|step|move[ _]?(id|no|num|number)")
_SPACED_HEADER = re.compile(r"(?i)((id|game) +)?(moves|position|sequence)( +(score|result|winner|value))+")
_TRIED_ROWS = 1000

Parse = Callable[[Game, str, dict[str, str], int, int], Record]
"""From a row's moves, its other cells by name, its line, and its place among the rows."""


class Table(NamedTuple):
    names: list[str]
    delimiter: str
    lines: Sequence[str]
    start: int
    """The header's line, from 1."""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Those that are not empty, each with its line."""
        below = (line + "\n" for line in self.lines[self.start :])
        reader = csv.reader(below, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in ([cell.strip() for cell in row] for row in reader):
                if cells != self.names and (any(cells[1:]) or without_comment("".join(cells))):
                    yield self.start + reader.line_num, cells + [""] * (len(self.names) - len(cells))
        except csv.Error as error:
            raise InputError(f"line {self.start + reader.line_num}: {error}") from None

    def records(self, game: Game, column: int, parse: Parse) -> Iterator[Record]:
        for count, (line, cells) in enumerate(self.rows(), 1):
            named = list(itertools.zip_longest(self.names, cells, fillvalue=""))
            if any(cell and not name for name, cell in named[column + 1 :]):
                raise InputError(f"line {line}: it has more cells than the header; put its moves in one cell")
            moves = without_comment(_as_typed(named.pop(column)[1].lstrip("="), line))
            yield parse(game, moves, {name: cell for name, cell in named if name and cell}, line, count)


def read(game: Game, lines: Sequence[str], column: str | None, parse: Parse) -> Iterator[Record] | None:
    """None if no line among the titles at the top heads a table."""
    names: list[str] = []
    for number, line in ((number, x.strip(" ")) for number, x in enumerate(lines, 1) if without_comment(x)):
        if not is_title(
            game.notation, re.sub(r"(?i)(?<=[a-z])[_ ]\d(?=[,;\t|]|$)", "", line)
        ) or line.startswith("["):
            break
        delimiter = " " if _SPACED_HEADER.fullmatch(line) else _delimiter(line)
        names = [x.strip() for x in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
        table, columns = Table(names, delimiter, lines, number), {x.lower(): i for i, x in enumerate(names)}
        found = _column_of_moves(game, table, parse) if column is None else columns.get(column.lower())
        if found is not None:
            return table.records(game, found, parse)
    if column is not None:
        raise unknown("column", column, filter(None, names))
    return None


def _delimiter(header: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list("\t;|,")  # A name may hold a comma, and a header of one name has no delimiter.
    return sniffer.sniff(re.sub(r'".*?"|\'', "", header) + ",", "\t;|,").delimiter


def _column_of_moves(game: Game, table: Table, parse: Parse) -> int | None:
    names = [re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in table.names]
    if not any(names[1:]) or all(re.search(r"\d", name) and _OF_MOVES.search(name) for name in names):
        return None  # One column, or a column for each move, reads as plain lines.
    if {"move", "moves", "position"} & {*names} == {"move"} and any(map(_OF_ONE_MOVE.fullmatch, names)):
        raise InputError(f"line {table.start}: it has a row for each move; put each game's moves in one cell")
    rows = [cells for _, cells in itertools.islice(table.rows(), _TRIED_ROWS)]

    def replays(column: int) -> bool:
        try:
            return bool(replay(game, list(itertools.islice(table.records(game, column, parse), _TRIED_ROWS))))
        except InputError:
            return False

    def may_be_counts(column: int) -> bool:
        return all(re.fullmatch(r"\d?\d?", cells[column]) for cells in rows[:10])

    named = [x for x, name in enumerate(names) if _OF_MOVES.search(name) and not _ABOUT_MOVES.search(name)]
    named = [x for x in named if names[x] in ("moves", "position") or not may_be_counts(x)]
    if not rows or (len(named) == 1 and not may_be_counts(named[0])):
        return named[0] if named else None
    # Short numbers may count anything, so they must have no rival. A table may also name no column for moves.
    is_header = all(names) and all(rows[0]) and len(rows[0]) == len(names)
    rivals = [x for x in range(len(names)) if (not may_be_counts(x) if named else is_header)]
    legal = [x for x in sorted({*named, *rivals * all(map(may_be_counts, named))}) if replays(x)]
    if all(map(may_be_counts, legal)):  # A wrong move in the real column must not hand its place to a count.
        legal = [x for x in named if x in legal or not may_be_counts(x)] or legal
    if len(legal) > 1:
        raise InputError(
            f"line {table.start}: several columns may hold the moves, {[table.names[x] for x in legal]}; "
            "name one with column=, or with --column in a command"
        )
    return next(iter(legal + named), None)


def _as_typed(moves: str, line: int) -> str:
    """A spreadsheet or pandas takes `4453` for a number, and may write `4453.0` or `4.453E+03`."""
    if not re.fullmatch(r"(?i)\d+[.,]0+|\d([.,]\d+)?e\+\d\d?", moves):
        return moves
    digits = f"{Decimal(moves.replace(',', '.')):.0f}"
    if digits.endswith("0"):
        raise InputError(f"line {line}: a spreadsheet has rounded the moves to {moves}; store them as text")
    return digits
