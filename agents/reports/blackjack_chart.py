"""Blackjack's strategy charts as figures."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxgames.agents.players.blackjack import write_rules
from jaxgames.agents.reports import figures
from jaxgames.blackjack import rules_file
from jaxgames.blackjack.chart import UNDECIDED, UP_CARDS, Chart, best_chart, chart_of
from jaxgames.blackjack.game import Blackjack
from jaxgames.core import Policy
from jaxgames.memory import has_memory

_MEANINGS = {
    "S": ("stand", "#f6d55c"),
    "H": ("hit", "#f4f4f4"),
    "Dh": ("double or else hit", "#7fcdbb"),
    "Ds": ("double or else stand", "#41ab9a"),
    "P": ("split", "#9ebcf2"),
    "Rh": ("surrender or else hit", "#f4a9a0"),
    "Rs": ("surrender or else stand", "#ee8a7c"),
    "Rp": ("surrender or else split", "#e9a3c9"),
    UNDECIDED: ("undecided or illegal", "#d9b3d9"),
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
    if game.has_rounds or has_memory(policy):  # Its play depends on more than a chart shows.
        return
    draw_charts(folder / "chart.png", {"learnt": chart_of(game, policy), "optimal": best_chart(game)})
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
