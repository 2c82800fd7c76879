"""Games in their own notation: PGN, or a list of moves on each line."""

import re
from collections.abc import Iterator, Sequence

from jaxgames.core import Game, notation_of
from jaxgames.errors import InputError, errors_at
from jaxgames.records.move_text import entries, read_moves, without_comment
from jaxgames.records.record import Record, options_of, result_text, stated_results, tag_named

_TAG = re.compile(r'\[\s*(\w+)\s*"(?:((?:[^"\\]|\\["\\])*)"\s*\]|(.*?)"\s*\])\s*')
"""The value is escaped as the standard says or, failing that, is taken as it was written."""
_OPTIONS = "GameOptions"
_BETWEEN_GAMES = re.compile(r'\s(?:(?<=\s(?:1-0|0-1)\s)|(?<=\s1/2-1/2\s)|(?<=\s\*\s))\s*(?=\[\w+ ")')


def write_line(game: Game, record: Record) -> str:
    if not record.actions:
        raise InputError("a game of no moves would be an empty line; save it as .pgn or .jsonl")
    resigned = None if record.results else stated_results(record.tags)
    moves = notation_of(game).separator.join(_moves(game, record))
    return f"{moves} {result_text(resigned)}\n" if resigned else f"{moves}\n"


def write_pgn(game: Game, record: Record) -> str:
    result = "{}-{}".format(*record.final_score) if record.final_score else result_text(record.results)
    tags = {"Event": "?", **dict.fromkeys(game.seat_names, "?"), "Result": result} | record.tags
    tags |= {_OPTIONS: options} if (options := _options(game)) else {}
    lines = [
        '[{} "{}"]'.format(re.sub(r"\W", "_", name) or "_", _escaped(text)) for name, text in tags.items()
    ]
    moves = [move if notation_of(game).separator else move.upper() for move in _moves(game, record)]
    rounds = [f"{ply // 2 + 1}. {' '.join(moves[ply : ply + 2])}" for ply in range(0, len(moves), 2)]
    return "\n".join([*lines, "", *rounds, result_text(stated_results(tags))]) + "\n\n"


def _options(game: Game) -> str:
    return " ".join(f"{name}={value}" for name, value in options_of(game).items())


def _escaped(text: str) -> str:
    return re.sub(r'(["\\])', r"\\\1", " ".join(text.splitlines()))


def _moves(game: Game, record: Record) -> list[str]:
    if record.forfeited:
        raise InputError("a game that ends on an illegal move has no notation; save it as .jsonl")
    left_out = notation_of(game).pass_action
    return [game.action_names[action] for action in record.actions if action != left_out]


def read(game: Game, lines: Sequence[str]) -> Iterator[Record]:
    """A game runs from tags to its result or the next tags. With no tags it is a line, or numbered lines."""
    notation, record, games = notation_of(game), Record([]), 0
    is_tagged = is_in_tags = is_numbered = False
    for number, tags, text, name in entries(notation, _tags_and_text(lines)):
        if tags:  # Some programs give the date twice. Any other tag that changes is the next game's.
            changed = [x for x in tags if x.lower() != "date" and record.tags.get(x, tags[x]) != tags[x]]
            goes_on, is_tagged = is_in_tags and not changed, True
        else:
            first = re.match(r"\d{1,3}(?=\.)" if notation.separator else r"\d{1,3}(?=[.):\s])", text)
            goes_on = is_tagged or (is_numbered and first is not None and int(first[0]) > 1)
        if not goes_on:
            yield from [record] if games else []
            record = Record([], place=f"game {(games := games + 1)} (line {number})")
        with errors_at(f"game {games} (line {number})"):
            _add_tags(game, record, tags | ({"Name": name} if name else {}))
            line = read_moves(notation, "" if record.variant else text, len(record.actions), not is_tagged)
            may_be_list = notation.moves_are_digits and re.fullmatch(r"\d+\W+\d\d", text)
            if goes_on and not is_tagged and (line.move_number is None or may_be_list):
                raise InputError(
                    "the numbers may count moves or games; write each game on one unnumbered line"
                )
            if record.actions and notation.moves_are_digits and re.fullmatch(r"\d{3,}", text):
                raise InputError("it may go on with the game above or be a new one; give each game its tags")
            record.actions += line.actions
            _add_result(game, record, line.result)
        is_in_tags, is_tagged = not text, is_tagged and not line.result
        is_numbered = not line.result and (goes_on or line.move_number == 1)
    yield from [record] if games else []


def read_row(game: Game, text: str, tags: dict[str, str], line: int, count: int) -> Record:
    record = Record([], place=f"game {count} (line {line})")
    with errors_at(record.place):
        _add_tags(game, record, tags)
        if not record.variant:
            record.actions, _, result = read_moves(notation_of(game), text, needs_move=True)
            _add_result(game, record, result)
    return record


def _add_tags(game: Game, record: Record, tags: dict[str, str]) -> None:
    def plain(name: str) -> str:
        return re.sub(rf"[\W_]|{'[x×]'.join(map(str, game.observation_shape[1::-1]))}", "", name.lower())

    record.tags |= {name: text for name, text in tags.items() if name.lower() != _OPTIONS.lower()}
    board, options, variant = (tag_named(tags, name) for name in ("FEN", _OPTIONS, "Variant"))
    if not set(options.lower().split()) <= set(_options(game).lower().split()):
        record.variant = f"it was played with {options}, and this game has {_options(game) or 'no options'}"
    elif plain(variant) not in ("", "standard", "normal", "reversi", plain(game.name), plain(game.title)):
        record.variant = f"it is of the variant {variant!r}"
    elif board and not notation_of(game).is_start(board):
        record.variant = "its FEN tag sets up another board"


def _add_result(game: Game, record: Record, after_moves: str) -> None:
    result, winner = (tag_named(record.tags, x).lower().removesuffix(".0") for x in ("Result", "Winner"))
    seats = dict(zip(map(str.lower, game.seat_names), ("1-0", "0-1"), strict=False))
    words = {"1": "1-0", "+1": "1-0", "-1": "0-1", "draw": "½-½", "tie": "½-½"} | seats
    players = {tag_named(record.tags, seat).lower() or seat[0]: score for seat, score in seats.items()}
    winners = words | {"0": "½-½", "2": "0-1"} | (players if len(players) == 2 else {})
    texts = words.get(result, result), winners.get(winner, winner), after_moves
    stated = [found for text in texts if (found := stated_results({"Result": text}))]
    if any(found != stated[0] for found in stated):
        raise InputError("its Result, its Winner or the end of its moves names another winner")
    if stated and game.num_players == 2:
        record.results = stated[0]
        if not stated_results(record.tags):
            record.tags = {name: text for name, text in record.tags.items() if name.lower() != "result"}
            record.tags["Result"] = after_moves.strip("*") or result_text(record.results)


def _tags_and_text(lines: Sequence[str]) -> Iterator[tuple[int, dict[str, str], str]]:
    """Each line that has either, with its number, and without comments and variations."""
    is_pgn, closers, opened_on = False, "", 0
    for number, line in (
        (n, x.strip()) for n, whole in enumerate(lines, 1) for x in _BETWEEN_GAMES.split(whole)
    ):
        if closers and (_TAG.match(line) or (closers[-1] == "}" and "{" in line.partition("}")[0])):
            break
        tags, line = ({}, line) if closers else _split_tags(line, number)
        is_pgn, opened_on = is_pgn or bool(tags), opened_on if closers else number
        text, closers = _main_line(line, closers, is_pgn)
        if tags or text:
            yield number, tags, text
    if closers:
        kind = "comment opens with {" if "}" in closers else "variation opens with ("
        raise InputError(f"line {opened_on}: a {kind} and is not closed")


def _split_tags(line: str, number: int) -> tuple[dict[str, str], str]:
    tags, start = {}, 0
    while line.startswith("[", start):
        if not (tag := _TAG.match(line, start)):
            raise InputError(f'line {number}: a tag is written [Name "value"]')
        tags[tag[1]] = tag[3] if tag[2] is None else re.sub(r"\\(.)", r"\1", tag[2])
        start = tag.end()
    return tags, line[start:]


def _main_line(line: str, closers: str, is_pgn: bool) -> tuple[str, str]:
    """`closers` are the brackets that comments and variations still wait for, before and after the line."""
    kept: list[str] = []
    for part in re.findall(r"[{});]|\((?:\s*\d+\.)?|[^{}();]+", line):
        if closers.endswith(part):
            closers = closers[:-1]
            kept.append(" ")
        elif closers.endswith("}"):
            pass
        elif part == ";" and is_pgn:
            break
        elif part == "{" or (part[0] == "(" and (is_pgn or closers or (kept and len(part) > 1))):
            closers += "}" if part == "{" else ")"
        elif not closers:
            kept.append(part)
            if re.search(r"%|#(?!\d)", part):
                break
    return without_comment("".join(kept)), closers
