"""Strategy charts: a play for each total and up-card, whichever cards make the total."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.blackjack.evaluation import choices_from
from jaxgames.blackjack.hands import CARDS, Cards, dealt_hand, longest_hand
from jaxgames.blackjack.model import FORFEIT, Part, parts_of
from jaxgames.blackjack.rules import BlackjackRules
from jaxgames.blackjack.shoe import ACE
from jaxgames.blackjack.situations import policy_probabilities, states_with
from jaxgames.blackjack.state import CAN_SPLIT, DOUBLE, HIT, INSURE, SOFT, SPLIT, STAND, SURRENDER, TOTAL
from jaxgames.blackjack.values import full_shoe_values
from jaxgames.core import Policy

Chart = dict[str, list[str]]
"""For some of `HANDS`, an entry for each of `UP_CARDS`."""

UP_CARDS = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "A")
HANDS = (
    *(f"hard {total}" for total in range(4, 22)),
    *(f"soft {total}" for total in range(12, 22)),
    *(f"pair {card}" for card in UP_CARDS),
)
ENTRIES = {
    "S": (STAND,),
    "H": (HIT,),
    "Dh": (DOUBLE, HIT),
    "Ds": (DOUBLE, STAND),
    "P": (SPLIT,),
    "Rh": (SURRENDER, HIT),
    "Rs": (SURRENDER, STAND),
    "Rp": (SURRENDER, SPLIT),
}
"""The plays of each, of which the first legal one is made."""
UNDECIDED = "?"
_NAMES = {plays: entry for entry, plays in ENTRIES.items()}
_LIKELY, _SELDOM = 0.6, 1e-6


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class ChartPolicy:
    """Plays by a chart. It never insures, and a pair that it may not split plays as its total."""

    game: BlackjackRules = dataclasses.field(metadata={"static": True})
    ranks: jax.Array
    """From `ranks_of`."""

    def __call__(self, state: Any, key: jax.Array | None = None) -> jax.Array:
        return best_play(self.game, state, self.ranks[row_of(state), state.up_card - 1])


def chart_player(game: BlackjackRules, chart: Chart) -> ChartPolicy:
    return ChartPolicy(game, jnp.asarray(ranks_of(game, chart)))


def ranks_of(game: BlackjackRules, chart: Chart) -> np.ndarray:
    """int8[HANDS, up-card from the ace, plays]: the higher, the more a play is preferred."""
    ranks = np.zeros((len(HANDS), 10, FORFEIT), np.int8)
    for row, hand in enumerate(HANDS):
        usual = "H" if hand in ("hard 4", "soft 12") else "S"
        for column, entry in enumerate(chart.get(hand, [usual] * 10), 1):
            ranks[row, column % 10, [*ENTRIES[entry]]] = [2, 1][: len(ENTRIES[entry])]
    return ranks[..., game.plays]


def row_of(state: Any) -> jax.Array:
    """int32: that of `HANDS` for the hand in play."""
    total = jnp.int32(state.hand & TOTAL)
    return jnp.clip(_row(jnp, total, state.has(SOFT), state.has(CAN_SPLIT)), 0, len(HANDS) - 1)


def _row(xp: Any, total: Any, soft: Any, may_split: Any) -> Any:
    pair = xp.where(soft, HANDS.index("pair A"), HANDS.index("pair 2") - 2 + total // 2)
    return xp.where(may_split, pair, xp.where(soft, HANDS.index("soft 12") - 12, -4) + total)


def best_play(game: BlackjackRules, state: Any, ranks: jax.Array) -> jax.Array:
    """int32: the legal one of the highest rank."""
    return jnp.where(game.legal_action_mask(state)[: len(ranks)], ranks, -1).argmax().astype(jnp.int32)


def hands_shown(game: BlackjackRules) -> Sequence[str]:
    """The casino's chart leaves out totals that two cards make only as a pair or a natural."""
    left_out = ("hard 4", "hard 20", "hard 21", "soft 12", "soft 21") if game.is_casino else HANDS[-10:]
    return [hand for hand in HANDS if hand not in left_out]


def chart_of(game: BlackjackRules, policy: Policy) -> Chart:
    """What a policy most likely does with one example of each hand, and otherwise with a longer one."""
    hands, examples = hands_shown(game), list[Cards]()
    for kind, name in map(str.split, hands):
        if kind == "pair":
            examples += [(card := ACE if name == "A" else int(name), card)] * 2
        else:
            first = dealt_hand if game.is_casino else longest_hand
            examples += [make(int(name), kind == "soft") for make in (first, longest_hand)]
    found = policy_probabilities(game, policy, states_with(game, examples)).reshape(len(hands), 2, 10, -1)
    plays = np.where(found.max(axis=-1) > _LIKELY, np.array(game.plays)[found.argmax(axis=-1)], FORFEIT)

    def entry(first: int, later: int) -> str:
        return _NAMES.get((first,)) or _NAMES.get((first, STAND if later == STAND else HIT), UNDECIDED)

    return {x: _from_two([*map(entry, *rows)]) for x, rows in zip(hands, plays.tolist(), strict=True)}


class Averages(NamedTuple):
    """Over the hands of each total, as often as optimal play meets them. The axes are [HANDS, up-card, ...].

    Attributes:
        values: The value of each play with the first two cards, less that of the best but insurance.
        hit_gain: The value of hitting less that of standing, with any number of cards.
        cards: The hand's cards of each value.
    """

    values: np.ndarray
    hit_gain: np.ndarray
    cards: np.ndarray


def averages(dealt: Part, values: np.ndarray) -> Averages:
    hands, legal, values = dealt.hands, dealt.legal[:, :1], values[:, :1]
    plays = np.eye(FORFEIT)[np.where(legal, values, -np.inf)[..., :INSURE].argmax(axis=-1)]
    plays[..., HIT] += _SELDOM  # So that every hand is met.
    met = choices_from(dealt, dealt.odds(), dealt.dealt[:, None, None], plays).sum(axis=-1)[:, 0, 0]
    legal, values, met = legal[:, 0, 0], values[:, 0, 0], met * (hands.size >= 2)[:, None]
    is_in = _row(np, hands.total, hands.soft, legal[:, 0, SPLIT]) == np.arange(len(HANDS))[:, None]

    def mean(figures: np.ndarray, counted: Any) -> np.ndarray:
        weights = is_in[..., None] * met * counted
        return (
            np.einsum("rhu,hux->rux", weights, figures) / np.maximum(weights.sum(axis=1), 1e-300)[..., None]
        )

    regrets = np.where(legal, values - values[..., :INSURE].max(axis=-1, keepdims=True), -2)
    first = mean(regrets, (hands.size == 2)[:, None])
    hit_gain = mean((values[..., HIT] - values[..., STAND])[..., None], legal[..., HIT])[..., 0]
    return Averages(
        first, hit_gain, mean(np.broadcast_to(hands.counts[:, None], (*met.shape, len(CARDS))), True)
    )


def best_chart(game: BlackjackRules, found: Averages | None = None) -> Chart:
    """The basic strategy. By default it is that of the game's full shoe."""
    found = found or averages(parts_of(game)[0], full_shoe_values(game)[0])

    def entry(values: np.ndarray, hit_gain: float) -> str:
        ranked = np.argsort(-values[:INSURE], kind="stable").tolist()
        plain = HIT if hit_gain > 0 else STAND
        if ranked[:2] == [SURRENDER, SPLIT] or ranked[0] == SPLIT:
            return "P" if ranked[0] == SPLIT else "Rp"
        return _NAMES[(ranked[0], plain) if ranked[0] in (DOUBLE, SURRENDER) else (plain,)]

    rows = {hand: HANDS.index(hand) for hand in hands_shown(game)}
    return {x: _from_two([*map(entry, found.values[row], found.hit_gain[row])]) for x, row in rows.items()}


def _from_two(from_ace: list[str]) -> list[str]:
    return from_ace[1:] + from_ace[:1]
