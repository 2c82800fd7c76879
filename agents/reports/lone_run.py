"""What a finished lone run draws and exports."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames.agents.experiments.logs import read_metrics
from jaxgames.agents.experiments.progress import logged_history
from jaxgames.agents.experiments.testing import as_played
from jaxgames.agents.reports import figures
from jaxgames.agents.reports.blackjack_chart import write_strategy
from jaxgames.agents.storage import reopening, runs, weights
from jaxgames.agents.storage.config import RunConfig
from jaxgames.blackjack.game import Blackjack


def write(folder: Path, config: RunConfig, state: Any) -> None:
    learner = reopening.bare_learner(config)
    _draw_learning_curve(folder / runs.LEARNING_CURVE, config, metrics_of(folder, config))
    if isinstance(learner.game, Blackjack):
        write_strategy(folder, learner.game, learner.policy(jax.device_put(state)))
    if config.spec.weights_file:
        weights.save(folder, config, state)


def metrics_of(folder: Path, config: RunConfig) -> Mapping[str, np.ndarray]:
    """A member of a sweep has no checkpoint, and an early one has no metrics."""
    return as_played(logged_history(folder / runs.CHECKPOINTS) or read_metrics(folder, config))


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
