"""The rule sets, and the keywords that vary them."""

import math
from numbers import Integral, Real
from typing import Any

from jaxgames.blackjack.shoe import MAX_DECKS
from jaxgames.errors import InputError, unknown

RULE_SETS = ("simple", "sutton_barto", "casino")
OBSERVATIONS = ("cards", "counts")
MAX_PAYOUT, MAX_BET, MOST_BETS = 10, 1000, 16
USUAL_BETS = (1, 2, 4, 8)
_FOR_CASINO = ("double_after_split", "surrender", "insurance", "resplit_aces")


def resolve(given: dict[str, Any]) -> dict[str, Any]:
    """Checks the keywords, and fills in those whose default depends on another."""
    if (rules := given["rules"]) not in RULE_SETS:
        raise unknown("blackjack rules", rules, RULE_SETS)
    casino = rules == "casino"
    defaults = {"double_after_split": casino, "natural_payout": 1.5 if casino else 1.0}
    given = given | {key: value for key, value in defaults.items() if given[key] is None}
    decks, payout = (
        None if given["decks"] in ("infinite", math.inf) else given["decks"],
        given["natural_payout"],
    )

    if decks is not None and not _is_number(decks, Integral, 1, MAX_DECKS):
        raise InputError(f"decks must be 'infinite' or a whole number from 1 to {MAX_DECKS}, not {decks!r}")
    if not _is_number(payout, Real, 1, MAX_PAYOUT):
        raise InputError(
            f"natural_payout must be a number from 1 to {MAX_PAYOUT}, such as 1.5, not {payout!r}"
        )
    flags = {name: given[name] for name in ("hit_soft_17", *_FOR_CASINO)}
    for name, value in flags.items():
        if value not in (True, False):
            raise InputError(f"{name} must be true or false, not {value!r}")
        if value and name in _FOR_CASINO and not casino:
            raise InputError(f"{name} needs the casino rules, not {rules}")
    return {
        "decks": None if decks is None else int(decks),
        "natural_payout": float(payout),
        **{name: bool(value) for name, value in flags.items()},
        **_of_a_lasting_shoe(decks, given["penetration"], given["bets"], given["observation"]),
    }


def _of_a_lasting_shoe(decks: int | None, penetration: Any, bets: Any, observation: Any) -> dict[str, Any]:
    if observation not in OBSERVATIONS:
        raise unknown("blackjack observation", observation, OBSERVATIONS)
    if penetration is None:
        if bets is not None or observation == "counts":
            name = "observation='counts'" if bets is None else "bets"
            raise InputError(f"{name} needs a shoe that lasts; set penetration, such as 0.75")
        return {}
    if not _is_number(penetration, Real, 0, 1) or not penetration:
        raise InputError(f"penetration must be above 0 and at most 1, such as 0.75, not {penetration!r}")
    if decks is None:
        raise InputError(f"penetration needs a finite shoe; set decks, from 1 to {MAX_DECKS}")
    bets = USUAL_BETS if bets is None else bets
    is_list = isinstance(bets, list | tuple | range) and 1 <= len(bets) <= MOST_BETS
    if (
        not is_list
        or not all(_is_number(x, Integral, 1, MAX_BET) for x in bets)
        or [*bets] != sorted({*bets})
    ):
        raise InputError(
            f"bets must list 1 to {MOST_BETS} rising whole numbers from 1 to {MAX_BET:,}, such as "
            f"{[*USUAL_BETS]}, not {bets!r}"
        )
    return {"penetration": float(penetration), "bets": tuple(map(int, bets))}


def _is_number(value: Any, kind: Any, least: int, most: int) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and least <= value <= most
