"""All the runs of the Othello study. Each is kept as it finishes, so a stopped study goes on where it was."""

import dataclasses
import itertools
import json
import os
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgames.errors import InputError
from jaxgames.scripts.studies.othello_experiment import (
    BLACK,
    WHITE,
    Experiment,
    Pairing,
    Plan,
    Rates,
    run_experiment,
)
from jaxgames.scripts.terminal import progress_bar

FORMAT_VERSION, RUNS, TUNING_SEED = 1, "runs", 100
CENTRES = (25, 50, 100, 200)

_AS_BLACK, _AS_WHITE = ((Pairing(seat, "hp1"), Pairing(seat, "hp2")) for seat in (BLACK, WHITE))
EXPERIMENTS = {
    "rl1": Experiment("ngnet", _AS_BLACK + _AS_WHITE),
    "td": Experiment("td", (Pairing(BLACK, "hp2", plies=1), Pairing(BLACK, "hp2"))),
    "mlp": Experiment("mlp", (Pairing(BLACK, "hp2"),)),
    "sl": Experiment("ngnet", _AS_BLACK + _AS_WHITE, "sl"),
    "rl2_black": Experiment("ngnet", _AS_BLACK, "rl2", BLACK),
    "rl2_white": Experiment("ngnet", _AS_WHITE, "rl2", WHITE),
    **{f"rl1_{n}": Experiment("ngnet", (Pairing(BLACK, "hp1"),), units=n) for n in CENTRES if n != 100},
}
SETTINGS: dict[str, list[Rates]] = {
    "ngnet": list(itertools.product((0.5, 1.0, 2.0), (10.0, 20.0))),
    "td": list(itertools.product((0.5, 2.0), (3.0, 10.0, 30.0))),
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
    for name, found in _finish(folder, "tuning", trials).items():
        (record,) = found.values()
        tuning[trials[name].experiment.rival][trials[name].rates] = float(np.mean(record["score"]))
    jobs = {
        f"{name}_seed_{seed}": Job(experiment, best_rates(tuning[experiment.rival]), size.training, seed)
        for name, experiment in EXPERIMENTS.items()
        for seed in range(size.seeds)
    }
    done = _finish(folder, "training", jobs)
    return Results(
        tuning, {name: [done[f"{name}_seed_{seed}"] for seed in range(size.seeds)] for name in EXPERIMENTS}
    )


def _finish(folder: Path, title: str, jobs: Mapping[str, Job]) -> dict[str, Any]:
    """A small batch cannot fill several cores, so runs go side by side, in threads that share compiles."""
    paths = {name: folder / RUNS / f"{name}.json" for name in jobs}
    done = {name: _read(path, jobs[name]) for name, path in paths.items() if path.exists()}
    stop = threading.Event()
    with progress_bar(title, len(jobs)) as show, ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        show(len(done))
        try:
            waiting = {
                pool.submit(_run, paths[name], jobs[name], stop): name for name in jobs if name not in done
            }
            for finished in as_completed(waiting):
                done[waiting[finished]] = finished.result()
                show(len(done))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return {name: done[name] for name in jobs}


def _run(path: Path, job: Job, stop: threading.Event) -> dict[str, Any]:
    results = run_experiment(*job, stop)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps({"settings": _settings(job), "results": results}) + "\n", encoding="utf-8")
    partial.replace(path)
    return results


def _read(path: Path, job: Job) -> dict[str, Any]:
    try:
        kept = json.loads(path.read_bytes())
        settings, results = kept["settings"], kept["results"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; remove it, and that run is made again") from None
    if settings != _settings(job):
        raise InputError(
            f"{path} is from a study of another size or with other settings; choose another --out"
        )
    return results


def _settings(job: Job) -> dict[str, Any]:
    experiment = dataclasses.asdict(job.experiment) | {"pairings": [p.name for p in job.experiment.pairings]}
    return {
        "format_version": FORMAT_VERSION,
        **experiment,
        "rates": list(job.rates),
        **job.plan._asdict(),
        "seed": job.seed,
    }
