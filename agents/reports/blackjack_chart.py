"""A Blackjack policy as a strategy chart: in text, and as a figure."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jaxgames.agents.players.blackjack import write_rules
from jaxgames.agents.reports import figures
from jaxgames.blackjack import rules_file
from jaxgames.blackjack.game import Blackjack
from jaxgames.blackjack.model import Situation, model_of
from jaxgames.blackjack.situations import policy_probabilities
from jaxgames.blackjack.solver import solve
from jaxgames.core import Policy

Chart = dict[str, list[str]]
"""For each hand, an entry for each of `UP_CARDS`."""

UP_CARDS = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "A")
_MEANINGS = {
    "S": ("stand", "#f6d55c"),
    "H": ("hit", "#f4f4f4"),
    "Dh": ("double or else hit", "#7fcdbb"),
    "Ds": ("double or else stand", "#41ab9a"),
    "P": ("split", "#9ebcf2"),
    "?": ("undecided or illegal", "#d9b3d9"),
}


def chart_of(game: Blackjack, policy: Policy) -> Chart:
    """Under the casino rules, the chart is for the first two cards."""
    probabilities, rows = policy_probabilities(game, policy), model_of(game).rows

    def entry(hand: Situation, up_card: int) -> str:
        likely = np.flatnonzero(probabilities[rows[hand], up_card - 1] > 0.6)
        letter = "SHDP"[likely[0]] if len(likely) else "?"
        if letter != "D":
            return letter
        longer = Situation(hand.total, hand.soft)
        return "Ds" if longer in rows and entry(longer, up_card) == "S" else "Dh"

    return {
        name: [entry(hand, up_card) for up_card in (*range(2, 11), 1)] for name, hand in _hands(game).items()
    }


def legend(*charts: Chart) -> str:
    used = {entry for chart in charts for row in chart.values() for entry in row}
    return ", ".join(f"{entry} {meaning}" for entry, (meaning, _) in _MEANINGS.items() if entry in used)


def draw_charts(path: Path, charts: Mapping[str, Chart]) -> None:
    """Side by side, by title. Where a chart differs from the last, the cell is outlined."""
    reference = list(charts.values())[-1]
    with figures.figure(path, 1, len(charts), size=(4.8, 1.3 + 0.2 * len(reference))) as (panels,):
        for axes, (title, chart) in zip(panels, charts.items(), strict=True):
            _draw(axes, chart, reference)
            axes.set(title=title, xlabel="dealer's up-card")
        differs = "\noutlined: differs from the chart on the right" * any(
            c != reference for c in charts.values()
        )
        panels[0].figure.supxlabel(legend(*charts.values()) + differs, fontsize=8, wrap=True)


def write_strategy(folder: Path, game: Blackjack, policy: Policy) -> None:
    """Gives a run's folder its chart beside the optimal one, and its table as text if it has one."""
    optimal = "optimal" if game.decks is None else "optimal for an infinite deck"
    charts: dict[str, Policy] = {"learnt": policy, optimal: solve(game)}
    draw_charts(folder / "chart.png", {title: chart_of(game, x) for title, x in charts.items()})
    if getattr(policy, "features", None) == rules_file.FEATURES and not game.is_casino:
        write_rules(folder / "Rules.txt", policy, game)


def _draw(axes: Any, chart: Chart, reference: Chart) -> None:
    from matplotlib.patches import Rectangle

    for y, (hand, row) in enumerate(chart.items()):
        for x, (entry, expected) in enumerate(zip(row, reference[hand], strict=True)):
            edge = (
                {"edgecolor": "white"}
                if entry == expected
                else {"edgecolor": "#c1121f", "zorder": 2, "linewidth": 1.6}
            )
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=_MEANINGS[entry][1], **edge))
            axes.text(x, y, entry, ha="center", va="center_baseline", fontsize=8)
    axes.set_xticks(range(len(UP_CARDS)), UP_CARDS)
    axes.set_yticks(range(len(chart)), list(chart))
    axes.set(xlim=(-0.6, len(UP_CARDS) - 0.4), ylim=(len(chart) - 0.4, -0.6), frame_on=False)
    axes.tick_params(length=0)


def _hands(game: Blackjack) -> dict[str, Situation]:
    casino = game.is_casino
    hard, soft = (range(5, 20), range(13, 21)) if casino else (range(4, 22), range(12, 22))
    hands = {f"hard {total}": Situation(total, False, can_double=casino) for total in hard}
    hands |= {f"soft {total}": Situation(total, True, can_double=casino) for total in soft}
    if casino:
        hands |= {
            f"pair {card}": Situation(2 * card, False, can_double=True, can_split=True)
            for card in range(2, 11)
        }
        hands["pair A"] = Situation(12, True, can_double=True, can_split=True)
    return hands
