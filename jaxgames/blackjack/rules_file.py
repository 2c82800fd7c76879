"""`Rules.txt`, the text form of a Blackjack Q table over (total, up-card) in Lin (2008), Figure 5."""

import io
import re
from typing import Any

import jax
import numpy as np

from jaxgames.blackjack.game import Blackjack
from jaxgames.blackjack.hands import longest_hand
from jaxgames.blackjack.situations import states_with
from jaxgames.errors import InputError
from jaxgames.policies import as_pytree

MAX_BYTES = 1_000_000
FEATURES = (0, 1)
TOTALS, UP_CARDS, ACTIONS = range(2, 22), range(1, 11), range(2)

_GAP = r"[\s,;|\"]*"
_NAMES = (r"dealer\W?s?\s*card", r"player\W?s?\s*card", "action", r"q\W?value")
_WHOLE, _NUMBER = r"(\d{1,9})", r"([-+]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:e[-+]?\d+)?)"
_ENTRY = re.compile(
    _GAP
    + "".join(
        rf"{name}{_GAP}[=:]{_GAP}{value}{_GAP}"
        for name, value in zip(_NAMES, (_WHOLE, _WHOLE, _WHOLE, _NUMBER), strict=True)
    )
)
_FIGURE = re.compile(r"\d+(?:[-./:]\d+)*")  # A date or a time counts once.
_PLAIN = str.maketrans({"−": "-", "–": "-", "\ufeff": " ", "\x1a": " "})
_EXAMPLE = "dealer's card =1 Player's card =8 Action =1 Q-Value =2.09521"

Cell = tuple[int, int, int]
"""Up-card, total and action."""
PLAYED_CELLS = frozenset((up, total, action) for up in UP_CARDS for total in TOTALS[2:] for action in ACTIONS)
"""Those of hands that can be dealt."""


def rules_text(policy: Any, game: Blackjack) -> str:
    if not hasattr(policy, "action_values"):
        raise InputError("only a player with action_values can be written as rules")
    states = states_with(game, [longest_hand(total, soft=False) for total in TOTALS[2:]])
    values = np.float32(_values(as_pytree(policy, game), states)).reshape(-1, len(UP_CARDS), game.num_actions)
    values = np.pad(values, ((2, 0), (0, 0), (0, 0)))  # Lin's table starts at 2, but no hand is below 4.
    lines = [
        f"dealer's card ={up_card} Player's card ={total} Action ={action} "
        f"Q-Value ={np.format_float_positional(values[row, up_card - 1, action], trim='-')}\n"
        for up_card in UP_CARDS
        for row, total in enumerate(TOTALS)
        for action in ACTIONS
    ]
    return "".join(lines)


@jax.jit
def _values(policy: Any, states: Any) -> jax.Array:
    return jax.vmap(policy.action_values)(states)


def lines_of(file: bytes) -> list[str]:
    """Of a chart or a rules file."""
    if b"\0" in file:
        raise InputError("it is not UTF-8 text; save it as UTF-8")
    return io.TextIOWrapper(io.BytesIO(file), "utf-8-sig", "replace").read().split("\n")


def parse_rules(lines: list[str]) -> dict[Cell, float]:
    cells: dict[Cell, float] = {}
    for number, written in enumerate(lines, start=1):
        line = " ".join(written.partition("#")[0].lower().translate(_PLAIN).split())
        looks_like_a_rule = re.search(rf"(card|action|value){_GAP}=", line) or len(_FIGURE.findall(line)) >= 3
        is_title = not cells and not looks_like_a_rule
        if is_title or re.fullmatch(_GAP, line):
            continue
        try:
            for cell, value in _entries(line):
                if cells.setdefault(cell, value) != value:
                    raise InputError(f"an earlier line gives this action the value {cells[cell]:g}")
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if not cells:
        raise InputError(f'no rules found; expected UTF-8 text with lines like "{_EXAMPLE}"')
    return cells


def _entries(line: str) -> list[tuple[Cell, float]]:
    entries, position = [], 0
    while position < len(line):
        found = _ENTRY.match(line, position)
        if not found:
            raise InputError(f'cannot read {line[position:][:70]!r}; expected the form "{_EXAMPLE}"')
        up_card, total, action = map(int, found.groups()[:3])
        for name, given, valid in (
            ("dealer's card", up_card, UP_CARDS),
            ("player's card", total, TOTALS),
            ("action", action, ACTIONS),
        ):
            if given not in valid:
                raise InputError(f"the {name} must be from {valid[0]} to {valid[-1]}, not {given}")
        value = float(found[4].replace(",", "."))
        if abs(value) > 1e38:
            raise InputError(f"the value {found[4][:20]} is too large")
        entries.append(((up_card, total, action), value))
        position = found.end()
    return entries
