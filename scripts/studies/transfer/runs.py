"""The runs of the transfer study: training on one card game, with tests on both."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

import jaxgames
from jaxgames.agents import CardQ, load
from jaxgames.agents.core.training import train_in_stages
from jaxgames.agents.models.card_network import COMMON
from jaxgames.scripts.studies.kept_runs import Run, finish_runs

EUCHRE, SERGEANT = GAMES = ("euchre", "sergeant_major")
OTHER = {EUCHRE: SERGEANT, SERGEANT: EUCHRE}
OPPONENTS = ("random", "basic")
UNITS = (30, 40, 50, 60)


class Size(NamedTuple):
    seeds: int
    games: int
    relative_games: int
    fine_tuning_games: int
    epoch: int
    """The games between tests."""
    test_games: int


class Experiment(NamedTuple):
    game: str
    games: int
    tested_on: tuple[str, ...] = GAMES
    encoding: Any = "thesis"
    units: int = 40
    alternate: bool = False
    fine_tuning_games: int = 0
    """Afterwards, on the other game, from the common part."""


class Results(NamedTuple):
    size: Size
    runs: dict[str, list[dict[str, list[float]]]]
    """For each experiment, seed and pairing: the share of wins in each test. The first is untrained."""

    def curves(
        self, experiment: str, game: str, opponent: str = "random", fine_tuned: bool = False
    ) -> np.ndarray:
        """float[seeds, tests]"""
        return np.array([run[_pairing(game, opponent, fine_tuned)] for run in self.runs[experiment]])


def experiments(size: Size) -> dict[str, Experiment]:
    return {
        **{game: Experiment(game, size.games, fine_tuning_games=size.fine_tuning_games) for game in GAMES},
        "alternating": Experiment(EUCHRE, size.games, alternate=True),
        **{f"{game}_relative": Experiment(game, size.relative_games, encoding="relative") for game in GAMES},
        **{with_units(n): Experiment(EUCHRE, size.games, (EUCHRE,), units=n) for n in UNITS if n != 40},
    }


def with_units(units: int) -> str:
    return EUCHRE if units == 40 else f"{EUCHRE}_{units}_units"


def run_all(folder: Path, size: Size) -> Results:
    runs = {
        f"{name}_seed_{seed}": Run(
            experiment._asdict()
            | {
                "tested_on": list(experiment.tested_on),
                "epoch": size.epoch,
                "test_games": size.test_games,
                "seed": seed,
            },
            functools.partial(run_experiment, experiment, size, seed),
        )
        for name, experiment in experiments(size).items()
        for seed in range(size.seeds)
    }
    done = finish_runs(folder, "training", runs)
    return Results(
        size,
        {name: [done[f"{name}_seed_{seed}"] for seed in range(size.seeds)] for name in experiments(size)},
    )


def run_experiment(
    experiment: Experiment, size: Size, seed: int, check_stop: Callable[[], None]
) -> dict[str, Any]:
    found: dict[str, list[float]] = {}

    def train(
        learner: CardQ, key: jax.Array, games: int, tested_on: tuple[str, ...], fine_tuned: bool
    ) -> Any:
        def test(trained: int, state: Any) -> None:
            check_stop()
            for game in map(jaxgames.make, tested_on):
                player = learner.replace(game=game).policy(state)
                for opponent in OPPONENTS:
                    test_key = jax.random.fold_in(key, 2**31 + trained)
                    won = jaxgames.match(game, player, load(opponent, game), test_key, size.test_games).win
                    found.setdefault(_pairing(game.name, opponent, fine_tuned), []).append(round(won, 4))

        test(0, learner.init(key))
        for trained, state, _ in train_in_stages(learner, key, games, games // size.epoch):
            test(trained, state)
        return state

    key, fine_tuning_key = jax.random.split(jax.random.key(seed))
    game: Any = jaxgames.make(experiment.game)
    learner = CardQ(game, experiment.encoding, experiment.units, alternate=experiment.alternate)
    state = train(learner, key, experiment.games, experiment.tested_on, False)
    if experiment.fine_tuning_games:
        other = OTHER[experiment.game]
        learner = learner.replace(game=jaxgames.make(other), start={COMMON: state.params[COMMON]})
        train(learner, fine_tuning_key, experiment.fine_tuning_games, (other,), True)
    return found


def _pairing(game: str, opponent: str, fine_tuned: bool) -> str:
    return f"{game} against {opponent}" + ", fine-tuned" * fine_tuned
