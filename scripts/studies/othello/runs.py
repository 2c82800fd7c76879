"""All the runs of the Othello study: the tuning, and then the experiments."""

import dataclasses
import functools
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgames.scripts.studies.kept_runs import Run, fingerprint, finish_runs
from jaxgames.scripts.studies.othello.experiment import (
    BLACK,
    GAME,
    WHITE,
    Experiment,
    Pairing,
    Plan,
    Rates,
    run_experiment,
)

TUNING_SEED = 100
CENTRES = (25, 50, 100, 200)

_AS_BLACK, _AS_WHITE = ((Pairing(seat, "hp1"), Pairing(seat, "hp2")) for seat in (BLACK, WHITE))
EXPERIMENTS = {
    "rl1": Experiment("ngnet", _AS_BLACK + _AS_WHITE),
    "td": Experiment("td", (Pairing(BLACK, "hp2"), Pairing(BLACK, "hp1"))),
    "td_one_ply": Experiment("td_one_ply", (Pairing(BLACK, "hp2", plies=1), Pairing(BLACK, "hp2"))),
    "mlp": Experiment("mlp", (Pairing(BLACK, "hp2"),)),
    "sl": Experiment("ngnet", _AS_BLACK + _AS_WHITE, "sl"),
    "rl2_black": Experiment("ngnet", _AS_BLACK, "rl2", BLACK),
    "rl2_white": Experiment("ngnet", _AS_WHITE, "rl2", WHITE),
    **{f"rl1_{n}": Experiment("ngnet", (Pairing(BLACK, "hp1"),), units=n) for n in CENTRES if n != 100},
}
SETTINGS: dict[str, list[Rates]] = {
    "ngnet": list(itertools.product((0.5, 1.0, 2.0), (10.0, 20.0))),
    "td": list(itertools.product((0.5, 1.0, 2.0), (10.0, 20.0))),
    "td_one_ply": list(itertools.product((0.5, 2.0), (3.0, 10.0, 30.0))),
    "mlp": list(itertools.product((0.01, 0.02), (1.0, 2.0, 4.0))),
}


class Size(NamedTuple):
    seeds: int
    training: Plan
    tuning: Plan
    settings: int = 6


class Job(NamedTuple):
    experiment: Experiment
    rates: Rates
    plan: Plan
    seed: int


class Results(NamedTuple):
    tuning: dict[str, dict[Rates, float]]
    """Each rival's score with each setting."""
    runs: dict[str, list[dict[str, Any]]]
    """For each experiment and seed, what `run_experiment` returned."""
    diverged: list[str]
    """The names of the runs and tuning trials whose networks diverged."""


def best_rates(scores: Mapping[Rates, float]) -> Rates:
    return max(scores, key=scores.__getitem__)


def run_all(folder: Path, size: Size) -> Results:
    trials = {
        f"tuning_{rival}_{number}": Job(
            Experiment(rival, (Pairing(BLACK, "hp2"),)), rates, size.tuning, TUNING_SEED
        )
        for rival, settings in SETTINGS.items()
        for number, rates in enumerate(settings[: size.settings])
    }
    tuning: dict[str, dict[Rates, float]] = {rival: {} for rival in SETTINGS}
    tried = _finish(folder, "tuning", trials)
    for name, found in tried.items():
        (record,) = found.values()
        tuning[trials[name].experiment.rival][trials[name].rates] = float(np.mean(record["score"]))
    jobs = {
        f"{name}_seed_{seed}": Job(experiment, best_rates(tuning[experiment.rival]), size.training, seed)
        for name, experiment in EXPERIMENTS.items()
        for seed in range(size.seeds)
    }
    done = _finish(folder, "training", jobs)
    runs = {name: [done[f"{name}_seed_{seed}"] for seed in range(size.seeds)] for name in EXPERIMENTS}
    diverged = [name for name, run in (tried | done).items() if not all(r["finite"] for r in run.values())]
    return Results(tuning, runs, diverged)


def _finish(folder: Path, title: str, jobs: Mapping[str, Job]) -> dict[str, Any]:
    return finish_runs(
        folder,
        title,
        {
            name: Run(_settings(x), functools.partial(run_experiment, *x), _without_hp1)
            for name, x in jobs.items()
        },
    )


def _without_hp1(settings: dict[str, Any]) -> dict[str, Any]:
    """Which of its equal moves `hp1` plays in an endgame depends on the device, so it has no fingerprint."""
    return settings | {"opponents": {name: x for name, x in settings["opponents"].items() if name != "hp1"}}


def _settings(job: Job) -> dict[str, Any]:
    experiment = dataclasses.asdict(job.experiment) | {"pairings": [p.name for p in job.experiment.pairings]}
    return {
        **experiment,
        "rates": list(job.rates),
        **job.plan._asdict(),
        "seed": job.seed,
        "opponents": {name: fingerprint(GAME, name) for name in job.experiment.opponents if name != "hp1"},
    }
