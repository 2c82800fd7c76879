"""A strategy chart in CSV: as `jaxgames solve` writes it, or as charts are usually published."""

import csv
import re
from collections.abc import Iterator, Sequence

from jaxgames.blackjack.chart import ENTRIES, HANDS, UP_CARDS, Chart
from jaxgames.blackjack.rules import BlackjackRules
from jaxgames.errors import InputError, errors_at

_CARDS = (
    {x.lower(): x for x in UP_CARDS} | dict.fromkeys(("1", "11", "ace"), "A") | dict.fromkeys("tjqk", "10")
)
_CARDS["ten"] = "10"
_CARD = r"(10|ace|ten|[2-9atjqk])"
_HEADING = re.compile(r"(?:player'?s? |your )?(hard|soft|pair|split)[a-z /&:]{0,14}")
_WORDS = {"hit": "h", "stand": "s", "double": "d", "split": "p", "sp": "p", "y": "p", "surrender": "r"}
_WORDS |= {"sur": "r", "su": "r", "n": "", "": ""}
_AS_ITS_TOTAL = ""


def is_chart(lines: Sequence[str]) -> bool:
    return any(map(_delimiter, lines))


def parse_chart(lines: Sequence[str], game: BlackjackRules) -> Chart:
    """A chart with every hand. A line that names no hand and has few cells is a title or a legend."""
    chart: Chart = {}
    for number, section, label, entries in _rows(lines):
        with errors_at(f"line {number}"):
            for hand in _hands(label, section):
                row = [_entry(entries[up_card], hand, game) for up_card in UP_CARDS]
                if chart.setdefault(hand, row) != row:
                    raise InputError(f"an earlier line gives {hand} other plays")
    return _completed(chart)


def _rows(lines: Sequence[str]) -> Iterator[tuple[int, str, str, dict[str, str]]]:
    """Each hand's line, the section that it is in, its label, and its cell for each up-card."""
    delimiter, up_cards, section = next(filter(None, map(_delimiter, lines)), None), list[str](), ""
    if not delimiter:
        raise InputError(
            "no line heads a chart with the up-cards 2 to 10 and A, between commas, semicolons or tabs"
        )
    for number, line in enumerate(lines, 1):
        header = _up_cards(cells := _cells(line, delimiter))
        width = len(header or up_cards)
        label, plays = ",".join(filter(None, cells[:-width] or cells[:1])), cells[-width:]
        if header and "surrender" in label:
            raise InputError(
                f"line {number}: surrender has a table of its own; write Rh, Rs or Rp in the others"
            )
        is_below = up_cards and not header
        if is_below and len(cells) > width and (any(plays[:5]) or _is_hand(label)):
            yield number, section, label, dict(zip(up_cards, plays, strict=True))
        elif is_below and _is_hand(label) and any(cells[1:]):
            raise InputError(f"line {number}: {label!r} needs a play for each of the 10 up-cards")
        else:
            heading = _HEADING.fullmatch(label)
            up_cards, section = (
                header or up_cards,
                heading[1].replace("split", "pair") if heading else section,
            )


def _cells(line: str, delimiter: str) -> list[str]:
    """In lower case, and without the empty ones at the end."""
    cells = [
        x.strip().lower()
        for x in next(csv.reader([line[:2000]], delimiter=delimiter, skipinitialspace=True), [])
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _up_cards(cells: list[str]) -> list[str]:
    """A header's last cells, with any empty ones among them. Another line has none."""
    filled = [column for column, cell in enumerate(cells) if cell][-10:]
    found = [_CARDS.get(cell, cell) for cell in cells[min(filled, default=0) :]]
    return found if sorted(filter(None, found)) == sorted(UP_CARDS) else []


def _delimiter(line: str) -> str | None:
    """The one with which this line is a header."""
    return next((x for x in ",;\t|" if line.count(x) >= 9 and _up_cards(_cells(line, x))), None)


def _is_hand(label: str) -> bool:
    try:
        return bool(_hands(label, ""))
    except InputError:
        return False


def _hands(label: str, section: str) -> Sequence[str]:
    """Those of a label such as "hard 12", "A,7", "8-8", "13-16" or "17+"."""
    text = re.sub(r"\s*(?:\bto\b|[–—−])\s*|\s+-\s+", "-", label)
    text, up = re.subn(r"^(≥|>=)|\s*(\+|(or|and|&) (more|higher|above|over|up))$", "", text)
    text, down = re.subn(r"^(≤|<=)|\s*(-|(or|and|&) (less|lower|below|under|fewer))$", "", text)
    if hand := _one_hand(text, section):
        alike = [x for x in HANDS if x[:4] == hand[:4]]
        return alike[0 if down else alike.index(hand) : None if up else alike.index(hand) + 1]
    for dash in re.finditer("-", text):
        first = _one_hand(text[: dash.start()], section)
        last = first and _one_hand(text[dash.end() :], first[:4])
        if first and last and first[:4] == last[:4]:
            low, high = sorted(map(HANDS.index, (first, last)))
            return HANDS[low : high + 1]
    raise InputError(f'cannot read the hand {label[:40]!r}; write it as "hard 12", "A,7", "8,8" or "13-16"')


def _one_hand(text: str, section: str) -> str | None:
    if found := re.fullmatch(r"(hard|soft|pairs?(?: of)?|[hsp])[ ,]*(\w+?)(?:'?s)?", text):
        section, text = {"h": "hard", "s": "soft", "p": "pair"}[found[1][0]], found[2]
    if cards := re.fullmatch(rf"{_CARD}[ ,/+&-]*{_CARD}", text):
        first, second = sorted((_CARDS[x] for x in cards.groups()), key=UP_CARDS.index)
        if first == second:
            return f"pair {first}"
        if second == "A":
            return f"soft {11 + int(first)}"
    if section == "pair" or re.fullmatch(rf"{_CARD}'?s", text):
        hand = "pair " + _CARDS.get(text.removesuffix("s").removesuffix("'"), "")
    else:
        hand = f"{section or 'hard'} {text}"
    return hand if hand in HANDS else None


def _entry(cell: str, hand: str, game: BlackjackRules) -> str:
    """One of `ENTRIES`, or for a pair `_AS_ITS_TOTAL`."""
    is_pair = hand.startswith("pair")
    first, _, other = cell.partition("/")
    code = "".join(_WORDS.get(x, x) for x in (first.strip(), other.strip()))
    if is_pair and (code in ("ph", "pd", "ps") or cell == "y/n"):  # Split only where the hands may double.
        code = "p" if game.double_after_split else code[1:]
    if code in ("d", "r"):
        stands = code == "r" and hand in HANDS[HANDS.index("hard 17") : HANDS.index("soft 12")]
        code += "p" if (code, hand) == ("r", "pair 8") else "s" if stands else "h"
    if is_pair and cell and not code:
        return _AS_ITS_TOTAL
    if code.title() not in ENTRIES or ("p" in code and not is_pair):
        valid = "H, S, D, Ds, R or Rs" + ", or P, Ph, Rp or N" * is_pair
        raise InputError(f"{hand} has {repr(cell[:20]) if cell else 'an empty cell'}; a play is {valid}")
    return code.title()


def _completed(chart: Chart) -> Chart:
    """Charts often leave out the totals that always hit or stand, and the pairs that play as their totals."""
    for kind, always_hits, always_stands in ("hard", 8, 17), ("soft", 12, 19):
        totals = {int(hand.split()[1]): hand for hand in HANDS if hand.startswith(kind)}
        given = [total for total, hand in totals.items() if hand in chart]
        for total, hand in totals.items():
            if given and total < min(given) and total <= always_hits:
                chart[hand] = ["H"] * 10
            elif given and total > max(given) and total >= always_stands:
                chart[hand] = ["S"] * 10
            elif hand not in chart:
                raise InputError(f"the chart has no row for {hand}")
    for card in UP_CARDS:
        as_total = chart["soft 12" if card == "A" else f"hard {2 * int(card)}"]
        own = chart.get(f"pair {card}", as_total)
        chart[f"pair {card}"] = [entry or other for entry, other in zip(own, as_total, strict=True)]
    return chart
