"""The Generic Game Format, in which the Othello servers and engines keep games: `(;GM[Othello]...;)`."""

import re
from collections.abc import Iterator, Sequence

from jaxgames.core import Game, notation_of
from jaxgames.errors import InputError, errors_at
from jaxgames.records.move_text import is_title, without_comment
from jaxgames.records.record import Record, result_text

_PROPERTY = r"\s*([A-Z]{1,3})\[([^\]]*)\]"
_GAME = rf"\(;(?P<game>(?:{_PROPERTY})++)(?P<closing>\s*;\s*\))?"
_GAME_OR_TEXT = re.compile(rf"(?i){_GAME}|(?:(?!\(;{_PROPERTY}).)++")
_TAG_NAMES = {"PB": "Black", "PW": "White", "DT": "Date", "PC": "Site"}


def is_ggf(lines: Sequence[str]) -> bool:
    return any(re.match(rf"(?i)[\d\s]*\(;{_PROPERTY}", line) for line in lines[:100])


def read(game: Game, lines: Sequence[str]) -> Iterator[Record]:
    if "ggf" not in notation_of(game).formats:
        raise InputError(f"it is in GGF, which is not read for {game.name}")
    text, place, line, games = "\n".join(lines), 0, 1, 0
    for found in _GAME_OR_TEXT.finditer(text):
        line, place = line + text.count("\n", place, found.start()), found.start()
        if not found["game"]:
            # A server begins each line with the number of games on it.
            if (words := without_comment(found[0])) not in ("1", "2") and not is_title(game.notation, words):
                raise InputError(f"line {line}: {words!r:.20} is outside any game")
            continue
        record = Record([], place=f"game {(games := games + 1)} (line {line})")
        with errors_at(record.place):
            if not found["closing"]:
                raise InputError(f"{text[found.end() :]!r:.14} is neither NAME[value] nor the closing ;)")
            _fill(record, game, found["game"])
        yield record


def _fill(record: Record, game: Game, text: str) -> None:
    properties = [(name.upper(), value.strip()) for name, value in re.findall(f"(?i){_PROPERTY}", text)]
    notation, known = notation_of(game), dict(properties)
    # Of the type's letters, s is two games at once, and b and w choose a colour. The rest change the game.
    if known.get("GM", game.name).lower() not in (game.name, "reversi"):
        record.variant = f"it is a game of {known['GM']!r}"
    elif not re.fullmatch(rf"(?i)s?{game.observation_shape[0]}[bw]?", known.get("TY", "8")):
        record.variant = f"its type is TY[{known['TY']}]"
    elif "BO" in known and not notation.is_start(known["BO"]):
        record.variant = "its BO sets up another board"
    for name, value in [] if record.variant else properties:
        if name in ("B", "W"):
            move = value.partition("/")[0].strip()  # An evaluation and a time may follow.
            actions = [action for _, action in notation.parse_moves(move)]
            if len(actions) != 1 or actions[0] is None:
                raise InputError(f"ply {len(record.actions) + 1} ({move!r:.20}) {notation.fault(move)}")
            if name != "BW"[len(record.actions) % 2] and notation.pass_action is not None:
                record.actions.append(notation.pass_action)  # The replay refuses it unless it was forced.
            record.actions.append(actions[0])
        elif name not in ("GM", "BO"):
            record.tags[_TAG_NAMES.get(name, name)] = value
    if stated := re.fullmatch(r"([-+]?\d+(?:\.\d*)?)(:\w*)?", known.get("RE", "")):
        lead = (float(stated[1]) > 0) - (float(stated[1]) < 0)
        record.tags["Result"] = result_text([lead, -lead])
        # After a resignation or a loss on time, which has a letter, the board need not agree.
        record.results = None if stated[2] else [lead, -lead]
