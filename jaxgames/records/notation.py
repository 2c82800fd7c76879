"""The board games as people write them: a list of moves on each line, or PGN."""

import re
from collections.abc import Iterable, Iterator

from jaxgames.board_game import BoardGame
from jaxgames.errors import InputError
from jaxgames.names import SIDES, action_names
from jaxgames.othello import PASS, Othello
from jaxgames.records.record import Record

_TAG = re.compile(r'\[\s*(\w+)\s*"((?:[^"\\]|\\.)*)"\s*\]')
_SCORE = re.compile(r"(\d{1,2}|1/2|½) ?[-–:] ?(\d{1,2}|1/2|½)")
_ENDING = re.compile(rf"(?<![^\s,;])(?:{_SCORE.pattern}|\*)$")
_MOVE_NUMBER = {
    "connect_four": re.compile(r"(?<!\d)(\d{1,6})[.)]+"),
    "othello": re.compile(r"(?i)(?:(?<![a-z\d])|(?<=[a-h][1-8])(?=\d+\.))(\d{1,6})[.):]*"),
}


def write_line(game: BoardGame, record: Record) -> str:
    if not record.actions:
        raise InputError("a game of no moves would be an empty line; save it as .pgn or .jsonl")
    return "".join(_moves(game, record)) + "\n"


def write_pgn(game: BoardGame, record: Record) -> str:
    result = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}[int(record.results[0])] if record.results else "*"
    result = "{}-{}".format(*record.discs) if record.discs else result
    tags = {"Event": "?", **dict.fromkeys(SIDES[game.name], "?"), "Result": result} | record.tags
    lines = [
        '[{} "{}"]'.format(re.sub(r"\W", "_", name) or "_", _escaped(text)) for name, text in tags.items()
    ]
    moves = [move.upper() for move in _moves(game, record)]
    lines += [f"{ply // 2 + 1}. {' '.join(moves[ply : ply + 2])}" for ply in range(0, len(moves), 2)]
    return "\n".join(lines) + "\n\n"


def _escaped(text: str) -> str:
    return re.sub(r'(["\\])', r"\\\1", " ".join(text.splitlines()))


def _moves(game: BoardGame, record: Record) -> list[str]:
    if record.forfeited:
        raise InputError("a game that ends on an illegal move has no notation; save it as .jsonl")
    names = action_names(game)
    return [names[action] for action in record.actions if action != PASS]


def read(game: BoardGame, lines: Iterable[str]) -> Iterator[Record]:
    """A game runs from its tags to the next. One without tags takes a line, or its numbered lines."""
    record: Record | None = None
    games, is_in_tags, is_in_comment = 0, False, False
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("[") and not is_in_comment:
            tags, line = _split_tags(line, number)
            is_new = record is None or not is_in_tags or bool(tags.keys() & record.tags.keys())
        else:
            tags, is_new = {}, False
        text, is_in_comment = _without_comments(
            line, is_in_comment, is_pgn=bool(tags or (record and record.tags))
        )
        if not tags and (not text or (record is None and _is_title(text))):
            continue
        if record is None or is_new or not (tags or record.tags or _goes_on(game, text)):
            yield from filter(None, [record])
            record, games = Record([], line=number), games + 1
        record.tags |= tags
        is_in_tags = not text
        _add_moves(game, record, text, f"game {games} (line {number})")
    yield from filter(None, [record])


def _split_tags(line: str, number: int) -> tuple[dict[str, str], str]:
    tags, start = {}, 0
    while line.startswith("[", start):
        if not (tag := _TAG.match(line, start)):
            raise InputError(f'line {number}: a tag is written [Name "value"]')
        tags[tag[1]] = re.sub(r"\\(.)", r"\1", tag[2])
        start = tag.end() + line.startswith(" ", tag.end())
    return tags, line[start:]


def _without_comments(line: str, is_in_comment: bool, is_pgn: bool) -> tuple[str, bool]:
    """Also returns whether a comment in braces is still open."""
    kept, is_open = [], False
    for part in re.split(r"(\{[^}]*\}?|[#%].*" + r"|;.*" * is_pgn + ")", "{" * is_in_comment + line):
        if part.startswith("{"):
            is_open = not part.endswith("}")
        elif not part.startswith(("#", "%", ";") if is_pgn else ("#", "%")):
            kept.append(part)
    return " ".join(kept).replace('"', " ").strip(" \t,;"), is_open


def _is_title(text: str) -> bool:
    """It begins with a word. A line that begins as a game is one, however it goes on."""
    begins_as_game = re.match(r"(?i)\W*(\d+\W*)?([a-h][1-8]|\d\W*\d\W*\d\W*\d\W*\d)", text)
    return (not begins_as_game and bool(re.search(r"[^\W\d_]{3}", text))) or not re.search(r"\w", text)


def _goes_on(game: BoardGame, text: str) -> bool:
    """Whether a line has moves from 2 on. With one number and many moves, it is a game in a numbered list."""
    numbers = _MOVE_NUMBER[game.name].findall(_ENDING.sub("", text))
    if not numbers or not text.startswith(numbers[0]) or int(numbers[0]) == 1:
        return False
    return len(numbers) > 1 or len(game._parse_moves(_bare_moves(game, _ENDING.sub("", text)))) <= 3


def _bare_moves(game: BoardGame, text: str) -> str:
    text = _MOVE_NUMBER[game.name].sub(" ", text)
    return re.sub(r"(?<=\w)-(?=\w)|[!?]", " ", text) if isinstance(game, Othello) else text


def _add_moves(game: BoardGame, record: Record, text: str, place: str) -> None:
    ending = _ENDING.search(text)
    moves = _bare_moves(game, text[: ending.start()] if ending else text)
    if not isinstance(game, Othello) and re.fullmatch(r"\d{3,}[\s,;]+[-+]?\d{1,2}", moves.strip()):
        raise InputError(f"{place}: its last number may be a score or more moves; remove it or the space")
    for written, action in game._parse_moves(moves[: 100 * game.max_steps]):
        if action is None:
            raise InputError(
                f"{place}, ply {len(record.actions) + 1} ({written!r}) is not {game._notation()}"
            )
        record.actions.append(action)
    stated = next((text for name, text in record.tags.items() if name.lower() == "result"), "")
    if score := _SCORE.fullmatch(ending[0] if ending else stated.strip()):
        first, second = (int(part) if part.isdecimal() else 0.5 for part in score.groups())
        lead = (first > second) - (first < second)
        record.results = [lead, -lead]
