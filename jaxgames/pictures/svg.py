"""Views as SVG: one, a grid, or an animation. No style sheet or id, so pictures on one page cannot clash."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from jaxgames.pictures.views import HIDDEN, Board, Row, Table

_MARGIN, _CELL, _LINE, _GAP = 14, 32, 18, 8
_CARD_WIDTH, _CARD_HEIGHT = 24, 34
_INK, _PAPER, _FELT, _RED = "#1c2321", "#fbfaf6", "#1f6b47", "#c0262d"
_BOARDS = {"connect_four": ("#2457b0", _RED, "#f6cf3c"), "othello": ("#2a8456", "#16181a", "#f7f7f2")}
_CARDS_IN_A_ROW = {"blackjack": 10, "euchre": 10, "sergeant_major": 16}


class Picture(NamedTuple):
    width: float
    height: float
    shapes: str
    description: str

    def document(self) -> str:
        size = f'width="{self.width:g}" height="{self.height:g}" viewBox="0 0 {self.width:g} {self.height:g}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-family="sans-serif" '
            'font-size="13">'
            f"<title>{escape(self.description)}</title>{self.shapes}</svg>\n"
        )


def draw(view: Board | Table) -> Picture:
    is_board = isinstance(view, Board)
    width, top, shapes = _board(view) if isinstance(view, Board) else _table(view)
    for number, note in enumerate(view.notes):
        weight = ' font-weight="bold"' * (number == 0)
        shapes += _text(_MARGIN, top + _LINE * (number + 1), note, _INK if is_board else _PAPER, weight)
    height = top + _LINE * len(view.notes) + _MARGIN
    ground = _box(0, 0, width, height, _PAPER if is_board else _FELT, 8)
    return Picture(width, height, ground + shapes, ". ".join(view.notes))


def grid(pictures: Sequence[Picture], columns: int | None = None, note: str = "") -> Picture:
    columns = columns or min(math.ceil(math.sqrt(len(pictures))), 4)
    shapes, width, top = "", 0.0, 0.0
    for first in range(0, len(pictures), columns):
        row, left = pictures[first : first + columns], 0.0
        for picture in row:
            shapes += f'<g transform="translate({left:g} {top:g})">{picture.shapes}</g>'
            left += picture.width + _GAP
        width, top = max(width, left), top + max(picture.height for picture in row) + _GAP
    if note:
        shapes, top = shapes + _text(0, top + _LINE / 2, note, "#808080"), top + _LINE + _GAP
    return Picture(width - _GAP, top - _GAP, shapes, f"{len(pictures)} positions")


def animation(frames: Sequence[Picture], seconds: float) -> Picture:
    """It loops, and rests on the last frame. A viewer that cannot animate shows that frame."""
    beats, shapes = len(frames) + 2, ""
    for number, frame in enumerate(frames):
        is_last = number == len(frames) - 1
        times = f"0;{number / beats:.6f};{1 if is_last else (number + 1) / beats:.6f}"
        shapes += (
            f'<g display="{"inline" if is_last else "none"}"><animate attributeName="display" '
            f'values="none;inline;none" keyTimes="{times}" calcMode="discrete" dur="{beats * seconds:g}s" '
            f'repeatCount="indefinite"/>{frame.shapes}</g>'
        )
    return Picture(
        max(x.width for x in frames), max(x.height for x in frames), shapes, frames[-1].description
    )


def _board(view: Board) -> tuple[float, float, str]:
    rows, columns, is_othello = len(view.cells), len(view.cells[0]), view.game == "othello"
    (ground, *colours), left, top = _BOARDS[view.game], _MARGIN + 12 * is_othello, _MARGIN + 12
    shapes = [_box(left, top, columns * _CELL, rows * _CELL, ground, 4)]
    for column, name in enumerate("abcdefgh" if is_othello else "1234567"):
        shapes.append(_text(left + (column + 0.5) * _CELL, top - 6, name, _INK, ' text-anchor="middle"'))
    if is_othello:
        shapes += [_text(left - 13, top + (row + 0.65) * _CELL, str(row + 1), _INK) for row in range(rows)]
        side, steps = 8 * _CELL, range(_CELL, 8 * _CELL, _CELL)
        lines = "".join(f"M{left + step} {top}v{side}M{left} {top + step}h{side}" for step in steps)
        shapes.append(f'<path d="{lines}" stroke="#185637"/>')
    for row, cells in enumerate(view.cells):
        for column, seat in enumerate(cells):
            centre = f'cx="{left + (column + 0.5) * _CELL:g}" cy="{top + (row + 0.5) * _CELL:g}"'
            if seat >= 0 or not is_othello:
                shapes.append(f'<circle {centre} r="13" fill="{[*colours, _PAPER][seat]}"/>')
            if seat == 1 and not is_othello:  # A ring, for those who cannot tell the colours apart.
                shapes.append(f'<circle {centre} r="7" fill="none" stroke="#a67c00" stroke-width="2"/>')
            if is_othello and (row, column) in view.legal:
                shapes.append(f'<circle {centre} r="4" fill="#0d3320"/>')
    return left + columns * _CELL + _MARGIN, top + rows * _CELL + 2, "".join(shapes)


def _table(view: Table) -> tuple[float, float, str]:
    across, shapes, top = _CARDS_IN_A_ROW[view.game], "", _MARGIN / 2
    width = across * (_CARD_WIDTH + 2) - 2
    for row in view.rows:
        shapes += _text(
            _MARGIN, top + 14, "▶ " * row.is_to_move + row.label, "#ffe27a" if row.is_to_move else _PAPER
        )
        shapes += _cards(row, top + 20, width)
        top += 20 + _CARD_HEIGHT + 4
    return width + 2 * _MARGIN + 10, top, shapes


def _cards(row: Row, top: float, width: float) -> str:
    """Too many for the width are drawn narrower."""
    step = min(_CARD_WIDTH + 2, (width + 10) / max(len(row.cards), 1))
    shapes, card_width = "", min(_CARD_WIDTH, step - 0.5)
    for number, card in enumerate(row.cards):
        left = _MARGIN + number * step
        shapes += _box(left, top, card_width, _CARD_HEIGHT, "#5577b8" if card == HIDDEN else _PAPER, 3)
        lines = [] if card == HIDDEN else [card] if card[-1].isalnum() else [card[:-1], card[-1]]
        style = f' text-anchor="middle" font-size="{min(14, card_width * 0.85):.3g}"'
        for line, text in enumerate(lines):
            down = 14.5 + 14 * line if len(lines) > 1 else 22
            shapes += _text(
                left + card_width / 2, top + down, text, _RED if card[-1] in "♦♥" else _INK, style
            )
    return shapes


def _box(left: float, top: float, width: float, height: float, colour: str, radius: int) -> str:
    place = f'x="{left:.4g}" y="{top:g}" width="{width:.4g}" height="{height:g}"'
    return f'<rect {place} rx="{radius}" fill="{colour}"/>'


def _text(left: float, base: float, text: str, colour: str, style: str = "") -> str:
    return f'<text x="{left:.4g}" y="{base:.5g}" fill="{colour}"{style}>{escape(text)}</text>'
