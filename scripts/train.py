"""`jaxgames train`"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import jax
import typer

import jaxgames
from jaxgames import blackjack
from jaxgames.agents import rules_file, runs, weights
from jaxgames.agents.config import RunConfig
from jaxgames.agents.config_files import find_config, read_config, shipped_configs
from jaxgames.agents.learner import Learner, NetworkState
from jaxgames.agents.players import load
from jaxgames.agents.training import train_in_stages
from jaxgames.blackjack.game import Blackjack
from jaxgames.core import Game, Policy
from jaxgames.scripts import figures
from jaxgames.scripts.blackjack_chart import chart_of, draw_charts
from jaxgames.scripts.output import fresh_folder, write_csv
from jaxgames.scripts.terminal import progress_bar

Row = dict[str, Any]


def train(
    name: Annotated[
        str, typer.Argument(metavar="CONFIG", help=f"A TOML file, or {', '.join(shipped_configs())}.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's folder, new or empty.", show_default="runs/CONFIG-N"),
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting.")
    ] = None,
) -> None:
    """Train a player, and save it with its config, metrics and learning curve."""
    path = find_config(name)
    config = read_config(path, overrides or [])
    learner = config.make_learner(load)
    jax.eval_shape(learner.init, jax.random.key(0))  # A wrong size is refused before anything is written.
    with fresh_folder(out, default=Path("runs", path.stem)) as folder:
        runs.start(folder, config)
        rows = []
        with progress_bar(path.stem, config.games) as show:
            for row, state in _stages(config, learner):  # noqa: B007
                rows.append(row)
                write_csv(folder / runs.METRICS, rows)
                show(row["games"], f"return {row.get('exact_return', row['mean_return']):+.4f}")
        runs.save_state(folder, row["games"], state)
        _draw_learning_curve(folder / runs.LEARNING_CURVE, config, rows)
        if isinstance(learner.game, Blackjack):
            _write_strategy(folder, learner.game, learner.policy(state))
        if isinstance(state, NetworkState):
            weights.save(folder, config, state)
    gap = f", to within {row['gap']:.6f} of the optimal return" if "gap" in row else ""
    print(f"Trained on {row['games']:,} games{gap}. Saved in {folder}")
    if not math.isfinite(row.get("prediction_error", 0)):
        print("warning: the network diverged, and plays at random; lower the rates", file=sys.stderr)
    if row.get("unstored"):
        print(
            f"warning: the table filled up at {row['positions']:,} positions, and {row['unstored']:,} moves "
            "taught nothing; raise capacity",
            file=sys.stderr,
        )


def _stages(config: RunConfig, learner: Learner) -> Iterator[tuple[Row, Any]]:
    """After each stage: the learner's metrics with the result of a test match, and its state."""
    key = jax.random.key(config.seed)
    test_keys = jax.random.split(jax.random.fold_in(key, 2**31), config.evaluations)
    opponent = load(config.opponent, learner.game)
    stages = train_in_stages(learner, key, config.games, config.evaluations)
    for (games, state, metrics), test_key in zip(stages, test_keys, strict=False):
        player = learner.policy(state)
        test = jaxgames.match(
            learner.game, player, opponent, test_key, config.evaluation_games, config.fixed_seat
        )
        row = {name: getattr(test, name) for name in ("win", "draw", "loss", "mean_return")}
        row["return_low"], row["return_high"] = test.return_interval
        row |= _exact_metrics(learner.game, player)
        yield {"games": games, **row, **{name: value.item() for name, value in metrics.items()}}, state


def _exact_metrics(game: Game, player: Policy) -> Row:
    if not isinstance(game, Blackjack) or game.decks is not None:
        return {}
    grade = blackjack.grade(game, player)
    return {"exact_return": grade.mean_return, "gap": grade.gap}


def _write_strategy(folder: Path, game: Blackjack, player: Policy) -> None:
    optimal = "optimal" if game.decks is None else "optimal for an infinite deck"
    draw_charts(
        folder / "chart.png",
        {"learnt": chart_of(game, player), optimal: chart_of(game, blackjack.solve(game))},
    )
    if getattr(player, "features", None) == rules_file.FEATURES and not game.is_casino:
        rules_file.write_rules(folder / "Rules.txt", player, game)


def _draw_learning_curve(path: Path, config: RunConfig, rows: list[Row]) -> None:
    column = {name: [row[name] for row in rows] for name in rows[0]}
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
