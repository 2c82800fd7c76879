"""One line of moves, as people write it.

Every token is a move, or is plainly something else, or else the line is refused. Nothing is dropped because
it was not understood, and a line that may hold moves is never taken for a title.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jaxgames.core.notation import Notation
from jaxgames.errors import InputError
from jaxgames.records.record import SCORE

MAX_LINE = 10_000
_WINNER = r"1[-–:]0|0[-–:]1|1/2[-–]1/2|½[-–]½"

_AROUND = " \t,;\"'"
_LETTER = r"[^\W\d_]"
_COUNTED = r"\b(?:game|position|puzzle|problem|round|set|test|part|match|table|week|day|no\.?|connect)[ -]?"
_YEAR = r"(?:19|20)\d\d"
_DATE = rf"\b(?:\d\d?[-./]){{0,2}}{_YEAR}(?:[-./]\d\d?){{0,2}}(?:[ T]\d\d:\d\d(?::\d\d)?)?\b"
_DAY = rf"\b\d\d?(?=(?:[ -]{_LETTER}+)?,?[ -]{_YEAR}\b|st\b|nd\b|rd\b|th\b)"
_IN_PROSE = rf"{_DATE}|{_DAY}|{_LETTER},? (?:\d\d?|[1-9]00+)(?= {_LETTER})|{_LETTER}\d\d?(?!\d)"
_NUMBER_IN_TITLE = re.compile(rf"(?i){_COUNTED}\d\d?\b(?![-./]\d)|{_IN_PROSE}")
_NUMBER_IN_LABEL = re.compile(rf"(?i){_COUNTED}\d+\b(?![-./]\d)|{_IN_PROSE}|{_LETTER} \d\d?$|^\d+[.)]? ")
_LABEL = re.compile(rf"(?i)(.*{_LETTER}.*?)\s*[:=]|({_COUNTED}(?:\d+[.)]|\d\d?(?=\s|$)|\d+(?=\s+\w\w\w)))")
_BEFORE_NAME = re.compile(
    rf"(?i)(?<=\d)(?:[\s,;]+pass\b)*+[-\s,;:=\"]*[\s,;:=](?=\(?{_LETTER}[^\s\d]+(?:\s|$))"
)
_FIGURE = re.compile(r"(?i)\b(?:games|positions|total|count|score|result|winner|round|level|depth|version)$")
"""A label such as "Games:" comes before a figure, and not before moves."""


class MoveLine(NamedTuple):
    actions: list[int]
    move_number: int | None
    """That of its first move, if the line numbers its moves. One number before many moves numbers a game."""
    result: str
    """The result that ends the line, if any."""


def without_comment(line: str) -> str:
    """Drops what follows # or %, unless it is the # of "Game #2"."""
    return re.split("[#%]", re.sub(rf"(?<={_LETTER}) ?#(?=\d)", " ", line), maxsplit=1)[0].strip(_AROUND)


def is_title(notation: Notation | None, text: str) -> bool:
    """Whether the line is a rule, or has a word and no move, and each number in it is plainly no move."""
    are_digits = notation is not None and notation.moves_are_digits
    # The letters up to h may be columns.
    if len(text) > MAX_LINE or (are_digits and re.search(r"(?i)[:=](?:\W*[a-h]){3,}\W*$", text)):
        return False
    has_word = any(
        re.search(r"(?i)^(?!pass$).*[^a-h]", word) for word in re.findall(rf"{_LETTER}{{3,}}", text)
    )
    numbers = _NUMBER_IN_TITLE if are_digits else _NUMBER_IN_LABEL
    return (has_word or not re.search(r"\w", text)) and _is_prose(notation, text, numbers)


def entries(
    notation: Notation, lines: Iterable[tuple[int, dict[str, str], str]]
) -> Iterator[tuple[int, dict[str, str], str, str]]:
    """Lines as their numbers, tags and text, without titles and labels. A name after the moves comes last."""
    count, is_pgn, kinds = 0, False, dict[bool, int]()
    for number, tags, written in lines:
        text = (
            "" if not count and is_title(notation, written) else _without_label(notation, written, count + 1)
        )
        if tags or text:
            count, is_pgn = count + 1, is_pgn or bool(tags)
            gap = None if is_pgn or notation.separator else _BEFORE_NAME.search(text)
            name = text[gap.end() :] if gap and is_title(notation, text[gap.end() :]) else ""
            kinds.setdefault(bool(name), number)
            if notation.moves_are_digits and len(kinds) > 1:
                raise InputError(
                    f"line {kinds[True]}: it may be named moves or a title; begin a title with #"
                )
            yield number, tags, text.removesuffix(name).rstrip(_AROUND + ":=-") if name else text, name


def _without_label(notation: Notation, text: str, place: int) -> str:
    """Drops the likes of "Game 3" and "Ann against Bob:". `place` counts the file's games from 1."""
    label = _LABEL.match(text[:200])
    bare = re.match(rf"(?i){_COUNTED}([1-9]+)\s+(\d+)\b(?![.):])", text[:200])
    if notation.moves_are_digits and bare and len(bare[1]) == len(bare[2]) and int(bare[1]) != place:
        return text  # In "Game 4 4 5 3" the first number may be a move.
    if label and _is_prose(notation, words := label[1] or label[2], _NUMBER_IN_LABEL):
        return text if _FIGURE.search(words) else text[label.end() :].strip(_AROUND)
    return text


def _is_prose(notation: Notation | None, text: str, plain_numbers: re.Pattern[str]) -> bool:
    return not (
        (notation and notation.has_named_move(text)) or re.search(r"\d", plain_numbers.sub(" ", text))
    )


def read_moves(notation: Notation, text: str, earlier: int = 0, needs_move: bool = False) -> MoveLine:
    """Reads a line without its label and comments, which follows `earlier` moves of the same game."""
    if len(text) > MAX_LINE:
        raise InputError(f"it is longer than the limit of {MAX_LINE:,} characters")
    actions: list[int] = []
    numbers: list[int] = []
    tokens = [(x.lastgroup, x[0]) for x in _tokeniser(notation).finditer(text) if x.lastgroup]
    result = tokens.pop()[1] if tokens and tokens[-1][0] == "result" else ""
    words = [written for kind, written in tokens if kind == "moves"]
    for (kind, written), (following, _) in itertools.pairwise([*tokens, ("result" if result else "end", "")]):
        digits, plies = written.rstrip(".):"), earlier + len(actions)
        if kind == "numbered" and following == "end" and _is_next(notation, int(digits), plies):
            pass  # Its move is on the next line, or was never played.
        elif kind == "numbered" and following not in ("end", "result"):
            numbers.append(int(digits))
        elif (
            kind == "number"
            and following == "moves"
            and digits.isdecimal()
            and (int(digits) == numbers[-1] + 1 if numbers else not actions)
        ):
            numbers.append(int(digits))  # With no point, it must begin the line or count on.
        elif (
            kind == "number"
            and following == "end"
            and words
            and (not digits.isdecimal() or len(words) == 1 < len(actions))
        ):
            pass  # A score has a sign, or stands apart from moves that are one word.
        else:
            for move, action in notation.parse_moves(written) if kind == "moves" else [(written, None)]:
                if action is None:
                    _check_grouping(notation, words * (kind == "moves"))
                    raise InputError(
                        f"ply {earlier + len(actions) + 1} ({move!r:.20}) {notation.fault(move)}"
                    )
                actions.append(action)
    _check_grouping(notation, words)
    if needs_move and not actions:
        raise InputError("it holds no move")
    moves = sum(action != notation.pass_action for action in actions)
    # "4453: 2" may end with a score, and a spreadsheet makes "4.453" of 4453.
    is_two_numbers = re.fullmatch(r"\d+:\s*\d\d?|(?!1\.\d\d?$)\d+\.\d+(\.\d{3})*", text)
    if notation.moves_are_digits and is_two_numbers and not earlier:
        raise InputError(f"{numbers[0]} may be the line's number, or moves; write the moves alone")
    numbers_moves = bool(numbers) and text.startswith(str(numbers[0])) and moves <= 2 * len(numbers)
    return MoveLine(actions, numbers[0] if numbers_moves else None, result)


@functools.cache
def _tokeniser(notation: Notation) -> re.Pattern[str]:
    """A named group for each kind of token. What separates tokens or annotates a move has none."""
    if notation.separator:  # Any word may be a move, and so only a number with a point is a move's number.
        ending = rf"(?P<result>(?<!\S)(?:{_WINNER}|\*)$)"
        return re.compile(
            rf"{ending}|[\s,;]+|(?P<moves>{notation.move_pattern})|(?P<numbered>\d{{1,9}}\.+(?!\d))|(?P<other>\S+)"
        )
    result = _WINNER if notation.moves_are_digits else SCORE
    unsigned = "" if notation.moves_are_digits else r"|(?<!\w)\d{1,9}(?![\d.):])"
    return re.compile(
        rf"""(?P<result>(?<![^\s,;])(?:{result}|\*)$)
        | [\s,;|"'!?]+ | (?<=\w)-(?=\w) | \$\d+ | \.\.\.+ | …
        | (?P<number>(?<!\w)[-+−]\d{{1,2}}(?:\.\d+)?(?!\w){unsigned})
        | (?P<numbered>\d{{1,9}}[.):]+)
        | (?P<moves>(?:{notation.move_pattern})+)
        | (?P<other>\w{{1,2}}|.)""",
        re.IGNORECASE | re.VERBOSE,
    )


def _is_next(notation: Notation, number: int, plies: int) -> bool:
    """Whether this may number the move after so many plies. Passes that are left out raise the count."""
    return number in (plies // 2 + 1, plies + 1) if notation.moves_are_digits else number <= plies + 1


def _check_grouping(notation: Notation, words: list[str]) -> None:
    """Moves that are digits must be all apart, in pairs or in one word, or a number may be no move."""
    lengths = list(map(len, words)) if notation.moves_are_digits else []
    if len(lengths) > 1 and (len(set(lengths[:-1])) > 1 or not lengths[-1] <= lengths[0] <= 2):
        raise InputError("one of its numbers may be a score or a row's number; remove it, or join the moves")
