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
    exact = [name for name in ("gap", "blunders", "score_lost", "accuracy") if name in column]
    with figures.figure(path, columns=1 + len(exact), size=(5, 3.6)) as ((tests, *panels),):
        test = column["mean_return"], column["return_low"], column["return_high"]
        figures.draw_band(tests, games, *test, label="test games, with 95% interval")
        if "training_return" in column:
            tests.plot(games, column["training_return"], label="training games", **line)
        tests.set(title=f"{config.learner} at {config.game}", xlabel="games trained", ylabel="mean return")
        tests.legend()
        figures.count_ticks(tests.xaxis)
        for axes, name in zip(panels, exact, strict=True):
            ends = (column.get(f"{name}_{end}", column[name]) for end in ("low", "high"))
            figures.draw_curves(axes, name, "games", [("", (games, column[name], *ends))])
            axes.set_title("on held-out games" if name == "accuracy" else "against perfect play")
