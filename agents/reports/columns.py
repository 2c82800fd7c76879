"""How reports name and show the columns of `metrics.csv`."""

import math
from typing import NamedTuple


class Column(NamedTuple):
    label: str
    style: str = ".4g"
    better: int = 0
    """1 if higher is better, −1 if lower is, and 0 if that is not known."""
    least: float = -math.inf
    most: float = math.inf


COLUMNS = {
    "gap": Column("exact gap", ".6f", -1, 0),
    "blunders": Column("thrown away", ".1%", -1, 0, 1),
    "score_lost": Column("score lost", ".2f", -1, 0),
    "nash_conv": Column("NashConv", ".4f", -1, 0),
    "mean_return": Column("mean return", "+.4f", 1),
    "return_per_round": Column("return per round", "+.4f", 1),
    "exact_return": Column("exact return", "+.6f", 1),
    "win": Column("wins", ".2%", 1, 0, 1),
    "draw": Column("draws", ".2%", 0, 0, 1),
    "loss": Column("losses", ".2%", -1, 0, 1),
    "accuracy": Column("held-out accuracy", ".1%", 1, 0, 1),
}
MOST_EXACT = "gap", "blunders", "nash_conv", "return_per_round", "mean_return"
"""From the most exact measure of an agent to the least."""
AXES = {"games": "games trained", "steps": "steps of the game", "seconds": "seconds of training"}


def column(name: str) -> Column:
    return COLUMNS.get(name) or Column(name)
