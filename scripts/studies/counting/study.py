"""Whether PPO learns to count cards: its gain beside Hi-Lo's, its bets, and its weight for each rank."""

from pathlib import Path
from typing import Any

import numpy as np

from jaxgames.agents.reports import figures
from jaxgames.scripts.studies.counting import runs
from jaxgames.scripts.studies.counting.runs import (
    CONFIG,
    CONTROL,
    COUNTS,
    FLAT,
    GAME,
    HI_LO,
    RECURRENT,
    SHOES,
)
from jaxgames.scripts.studies.kept_runs import finish_runs
from jaxgames.scripts.studies.report import Estimate, Report, Study, table

_TARGETS = {COUNTS: 0.9, RECURRENT: 0.6}
_BINS = 12
Players = dict[str, list[dict[str, Any]]]
"""The measurements of each seed, by the player's name."""


def run(folder: Path, quick: bool) -> Report:
    results = finish_runs(folder, "counting", runs.planned_runs(quick), side_by_side=False)
    trained = {name: [results[x] for x in agent.runs(quick)] for name, agent in runs.agents(quick).items()}
    players = {f"`{HI_LO}`": [results[HI_LO]]} | {name: [x["last"] for x in y] for name, y in trained.items()}
    advantages, effects = (np.array(results[SHOES][x]) for x in ("advantages", "effects"))
    sections = {
        "Returns": _returns(results[FLAT], players),
        "Bets": _bets(folder, players, advantages, effects),
        "Method": _method(trained, runs.size_of(quick)),
    }
    introduction = """
Does PPO learn to count cards? The game is [one lasting deck](../../games/blackjack.md#a-shoe-that-lasts)
under the `casino` rules, with 75% penetration and bets of 1, 2, 4 or 8. One agent sees the unseen cards of
each rank. The other two see only the cards as they are turned up, and one of them has a memory.
"""
    return Report("Counting cards", introduction, {}, sections)


def _estimate(seeds: list[dict[str, Any]], figure: str) -> Estimate:
    """Over the seeds. They share their match's key, so its own error is added."""
    mean, low, high = np.array([x[figure] for x in seeds]).T
    spread = Estimate.over(mean).high - mean.mean() if len(seeds) > 1 else 0
    margin = float(np.hypot(spread, (high - low).mean() / 2))
    return Estimate(mean.mean(), mean.mean() - margin, mean.mean() + margin)


def _returns(flat: dict[str, Any], players: Players) -> str:
    base, counter = _estimate([flat], "per_round"), _estimate(players[f"`{HI_LO}`"], "per_round")

    def share(own: Estimate) -> Estimate:
        gain = counter.mean - base.mean
        mean, margins = (own.mean - base.mean) / gain, [x.high - x.mean for x in (own, counter, base)]
        margin = float(np.linalg.norm(np.multiply(margins, (1, mean, 1 - mean)))) / abs(gain)
        return Estimate(mean, mean - margin, mean + margin)

    def row(name: str, seeds: list[dict[str, Any]]) -> list[str]:
        per_round, found = _estimate(seeds, "per_round"), share(_estimate(seeds, "per_round"))
        return [
            name,
            f"{per_round:+.4f}",
            f"{_estimate(seeds, 'per_unit'):+.2%}",
            *(f"{np.mean([x[key] for x in seeds]):.2f}" for key in ("mean_bet", "standard_deviation")),
            f"{found:.0%}" if len(seeds) > 1 else "",
            found.against_target(_TARGETS[name]) if name in _TARGETS else "",
        ]

    header = "Player", "Per round", "Per unit staked", "Mean bet", "Standard deviation"
    rows = [row(*x) for x in {"Basic strategy, flat bets": [flat], **players}.items()]
    return f"""
{table((*header, f"Share of `{HI_LO}`'s gain", "Our target"), rows)}

The gain is that of the return per round, over flat bets. A share above 100% does not show a better count. The
agents seek the highest mean, so they bet 8 on any edge, and take more risk. The ramp of `{HI_LO}` rises with
the edge, as a player with a limited bankroll bets.
"""


def _bets(folder: Path, players: Players, advantages: np.ndarray, effects: np.ndarray) -> str:
    def centred(by_rank: Any) -> np.ndarray:
        """Only the differences between ranks matter."""
        return by_rank - np.average(by_rank, axis=-1, weights=GAME.full_counts)[..., None]

    def correlation(first: np.ndarray, second: np.ndarray) -> float:
        return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) > 1e-9 else 0.0

    effects, ranks, rows = centred(effects), ["A", *map(str, range(2, 11))], []
    bins = np.array_split(np.argsort(advantages), min(_BINS, len(advantages)))
    with figures.figure(folder / "bets.png", columns=2, size=(5, 4)) as ((by_advantage, by_rank),):
        by_rank.bar(ranks, 100 * effects, color="0.85", label="exact effect of removal")
        for (name, seeds), marker in zip(players.items(), "os^D", strict=True):
            bets, weights = (
                np.array([x["bets"] for x in seeds]),
                centred(np.array([x["weights"] for x in seeds])),
            )
            means = np.array([bets[:, x].mean(axis=1) for x in bins])
            band = means.mean(axis=1), means.min(axis=1), means.max(axis=1)
            centres = [100 * advantages[x].mean() for x in bins]
            figures.draw_band(by_advantage, centres, *band, name.strip("`"), marker=marker, markersize=4)
            scaled = (
                weights.mean(axis=0)
                * np.linalg.norm(effects)
                / np.linalg.norm(weights.mean(axis=0)).clip(1e-9)
            )
            by_rank.plot(ranks, 100 * scaled, marker=marker, markersize=5, linestyle="", fillstyle="none")
            found = ([correlation(x, y) for x in xs] for xs, y in ((bets, advantages), (weights, effects)))
            rows.append(
                [name, *(" to ".join(dict.fromkeys(f"{y:.2f}" for y in (min(x), max(x)))) for x in found)]
            )
        by_advantage.set(xlabel="exact advantage before the round, %", ylabel="mean bet", ylim=(0.7, 8.3))
        by_rank.set(xlabel="rank removed", ylabel="effect on the advantage, %")
        by_rank.figure.legend(loc="outside lower center", ncols=3)
    header = "Player", "Its bets with the exact advantage", "Its weights with the effects of removal"
    return f"""
![Each player's bet against the exact advantage, and its weight for each rank](bets.png)

On the left, each point is a twelfth of {len(advantages):,} rounds, and a band covers the seeds.
The advantage is `blackjack.expected_return` of the unseen cards. On the right, a player's weights
are those of a linear fit of its bet to the cards that are gone. They are scaled to the size of the exact
effects, so they show which ranks it heeds, and not how much. These are the correlations, from the lowest seed
to the highest:

{table(header, rows)}
"""


def _method(trained: Players, size: runs.Size) -> str:
    minutes = {name: f"{max(x['seconds'][-1] for x in seeds) / 60:.1f}" for name, seeds in trained.items()}
    seeds, steps = len(trained[RECURRENT]), trained[RECURRENT][0]["steps"][-1]
    return f"""
- The recurrent agent is the config `{CONFIG}`. The other two have an MLP of two layers of 64 in
  place of its `gru`. Each has {seeds} seeds of {steps / 1e6:,.0f} million steps. The settings were tuned on
  seed 100.
- On one core of a Zen 5, a seed trained for at most {minutes[RECURRENT]} minutes with a memory,
  {minutes[COUNTS]} with the counts, and {minutes[CONTROL]} with neither.
- The edge is a few hundredths of a round's standard deviation. The critic is the baseline, and a
  `trace_decay` of 0.3 keeps the luck of later rounds out of a bet's advantage. No agent is given anything
  from the solver.
- An untrained player loses whatever the count, so PPO first learns the smallest bet. The `barrier` keeps the
  larger bets in play until its strategy is good enough for them to pay.
- Each seed is measured on {size.agents_match:,} shoes, and each shipped player on {size.shipped_match:,}.
  Intervals are at 95%, and combine the spread of the seeds with the match's own error over shoes.
- In the figure, every player bets on the same shoes, whose hands the basic strategy plays. The first round of
  a shoe is left out. The weights are fitted to {size.watched:,} shoes, and {size.solved} of them are solved.
"""


STUDY = Study("counting", run, resumes=True)
