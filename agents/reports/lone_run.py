"""What a finished lone run draws."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from jaxgames.agents.reports import figures
from jaxgames.agents.reports.blackjack_chart import write_strategy
from jaxgames.agents.runs import layout, players
from jaxgames.agents.runs.config import RunConfig
from jaxgames.agents.runs.grid import Grid
from jaxgames.agents.runs.metrics import as_columns
from jaxgames.blackjack.game import Blackjack


def write(folder: Path, grid: Grid) -> None:
    config = grid.members[0].config
    _draw_learning_curve(folder / "learning_curve.png", config, as_columns(layout.history(folder)))
    if isinstance(game := config.make_game(), Blackjack):
        write_strategy(folder, game, players.load_policy(folder, game))


def _draw_learning_curve(path: Path, config: RunConfig, column: Mapping[str, np.ndarray]) -> None:
    games, line = column["games"], {"linewidth": 1.3, "marker": ".", "markersize": 2}
    with figures.figure(path, columns=1 + ("gap" in column), size=(6, 3.8)) as (panels,):
        test = column["mean_return"], column["return_low"], column["return_high"]
        figures.draw_band(panels[0], games, *test, label="test games, with 95% interval")
        if "training_return" in column:
            panels[0].plot(games, column["training_return"], label="training games", **line)
        panels[0].set(title=f"{config.learner} at {config.game}", ylabel="mean return")
        panels[0].legend()
        if "gap" in column:
            panels[1].plot(games, column["gap"], **line)
            panels[1].set_yscale("symlog", linthresh=1e-5)
            panels[1].set(title="exact gap to optimal play", ylabel="return given up", ylim=(0, 1))
            panels[1].grid(True, alpha=0.3)
        for axes in panels:
            axes.set_xlabel("games trained")
            figures.count_ticks(axes.xaxis)
