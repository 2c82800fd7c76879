"""Views as SVG: one, a grid, or an animation. No style sheet or id, so two on one page cannot clash."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from jaxgames.core.picture import HIDDEN, Board, Plain, Row, Table, View

_MARGIN, _CELL, _LINE, _GAP = 14, 32, 18, 8
_CARD_WIDTH, _CARD_HEIGHT = 24, 34
_INK, _PAPER, _FELT, _RED = "#1c2321", "#fbfaf6", "#1f6b47", "#c0262d"


class Drawing(NamedTuple):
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


def draw(view: View) -> Drawing:
    is_board = not isinstance(view, Table)
    width, top, shapes = (
        _table(view) if isinstance(view, Table) else _board(view) if isinstance(view, Board) else _plain(view)
    )
    width = max(width, 2 * _MARGIN + 6 * max(map(len, view.notes), default=0)) if is_board else width
    for number, note in enumerate(view.notes):
        weight = ' font-weight="bold"' * (number == 0)
        shapes += _text(_MARGIN, top + _LINE * (number + 1), note, _INK if is_board else _PAPER, weight)
    height = top + _LINE * len(view.notes) + _MARGIN
    ground = _box(0, 0, width, height, _PAPER if is_board else _FELT, 8)
    return Drawing(width, height, ground + shapes, ". ".join(view.notes))


def grid(drawings: Sequence[Drawing], columns: int | None = None, note: str = "") -> Drawing:
    columns = columns or min(math.ceil(math.sqrt(len(drawings))), 4)
    shapes, width, top = "", 0.0, 0.0
    for first in range(0, len(drawings), columns):
        row, left = drawings[first : first + columns], 0.0
        for drawing in row:
            shapes += f'<g transform="translate({left:g} {top:g})">{drawing.shapes}</g>'
            left += drawing.width + _GAP
        width, top = max(width, left), top + max(drawing.height for drawing in row) + _GAP
    if note:
        shapes, top = shapes + _text(0, top + _LINE / 2, note, "#808080"), top + _LINE + _GAP
    return Drawing(width - _GAP, top - _GAP, shapes, f"{len(drawings)} positions")


def animation(frames: Sequence[Drawing], seconds: float) -> Drawing:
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
    return Drawing(
        max(x.width for x in frames), max(x.height for x in frames), shapes, frames[-1].description
    )


def _board(view: Board) -> tuple[float, float, str]:
    style, width, height = view.style, len(view.cells[0]) * _CELL, len(view.cells) * _CELL
    left, top = _MARGIN + 12 * bool(style.rows), _MARGIN + 12
    shapes = [_box(left, top, width, height, style.ground, 4)]
    for column, name in enumerate(style.columns):
        shapes.append(_text(left + (column + 0.5) * _CELL, top - 6, name, _INK, ' text-anchor="middle"'))
    for row, name in enumerate(style.rows):
        shapes.append(_text(left - 13, top + (row + 0.65) * _CELL, name, _INK))
    if style.lines:
        down = "".join(f"M{left + x} {top}v{height}" for x in range(_CELL, width, _CELL))
        across = "".join(f"M{left} {top + y}h{width}" for y in range(_CELL, height, _CELL))
        shapes.append(f'<path d="{down}{across}" stroke="{style.lines}"/>')
    for row, cells in enumerate(view.cells):
        for column, seat in enumerate(cells):
            centre = f'cx="{left + (column + 0.5) * _CELL:g}" cy="{top + (row + 0.5) * _CELL:g}"'
            if seat >= 0:
                shapes.append(f'<circle {centre} r="13" fill="{style.discs[seat]}"/>')
            elif not style.rows:
                shapes.append(f'<circle {centre} r="13" fill="{_PAPER}"/>')
            if style.ring and seat == 1:
                shapes.append(f'<circle {centre} r="7" fill="none" stroke="{style.ring}" stroke-width="2"/>')
            if (row, column) in view.winning:
                shapes.append(f'<circle {centre} r="14" fill="none" stroke="{_PAPER}" stroke-width="3"/>')
            if style.legal_marks and (row, column) in view.legal.values():
                shapes.append(f'<circle {centre} r="4" fill="{style.legal_marks}"/>')
    return left + width + _MARGIN, top + height + 2, "".join(shapes)


def _plain(view: Plain) -> tuple[float, float, str]:
    style = ' font-family="monospace" xml:space="preserve"'
    shapes = (_text(_MARGIN, _LINE * (row + 1.4), line, _INK, style) for row, line in enumerate(view.lines))
    return (
        2 * _MARGIN + 8 * max(map(len, view.lines), default=0),
        _LINE * (len(view.lines) + 1),
        "".join(shapes),
    )


def _table(view: Table) -> tuple[float, float, str]:
    across, shapes, top = view.cards_in_a_row, "", _MARGIN / 2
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
        size = min(14, card_width * 0.85) if len(card) <= 3 else card_width * 1.8 / len(card)
        style = f' text-anchor="middle" font-size="{size:.3g}"'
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
