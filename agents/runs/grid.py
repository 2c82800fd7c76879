"""The runs that one command asks for: each combination of the swept values, with each seed."""

import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgames.agents.runs import layout
from jaxgames.agents.runs.config import RunConfig, config_with
from jaxgames.agents.runs.config_files import parse_assignments, parse_value, read_settings, split_assignment
from jaxgames.errors import InputError, check_count
from jaxgames.evaluation.matches import MAX_SEED

MAX_MEMBERS = 10_000


class Setting(NamedTuple):
    values: dict[str, str]
    """For each swept key, as typed."""
    config: RunConfig

    @property
    def label(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.values.items())


class Member(NamedTuple):
    setting: int
    config: RunConfig
    folder: Path
    """Inside that of the whole."""


@dataclasses.dataclass(frozen=True)
class Grid:
    settings: Sequence[Setting]
    seeds: Sequence[int]
    is_sweep: bool

    @functools.cached_property
    def members(self) -> list[Member]:
        return [
            Member(number, setting.config.model_copy(update={"seed": seed}), self._folder(number, seed))
            for number, setting in enumerate(self.settings)
            for seed in self.seeds
        ]

    @property
    def extensions(self) -> list[int]:
        return self.settings[0].config.extensions

    def extended(self, extensions: Sequence[int]) -> "Grid":
        """With these extensions in place of its own."""
        settings = [Setting(values, config.extended(extensions)) for values, config in self.settings]
        return dataclasses.replace(self, settings=settings)

    def _folder(self, number: int, seed: int) -> Path:
        if not self.is_sweep:
            return Path()
        label = re.sub(r"[^\w.=+-]+", "_", self.settings[number].label, flags=re.ASCII)[:100]
        return Path(layout.MEMBERS, f"{number + 1}_{label}" if label else "", f"seed_{seed}")


def read_grid(
    path: Path, overrides: Sequence[str] = (), seeds: int | None = None, sweeps: Sequence[str] = ()
) -> Grid:
    """`overrides` are texts of the form `key=value`, and `sweeps` of the form `key=a,b`."""
    axes = {key: {text: parse_value(text) for text in texts} for key, texts in _axes(sweeps).items()}
    return _grid(read_settings(path), parse_assignments(overrides), seeds, axes)


def grid_of(settings: Any, changes: Mapping[str, Any], seeds: int | None, sweep: Mapping[str, Any]) -> Grid:
    """`read_grid` for Python's values."""
    if seeds is not None:
        check_count("seeds", seeds, MAX_MEMBERS)
    axes = {}
    for key, values in sweep.items():
        is_list = isinstance(values, Sequence | np.ndarray) and not isinstance(values, str)
        axes[key] = {_as_typed(value): value for value in values} if is_list else {}
        if not axes[key] or len(axes[key]) < len(values):
            raise InputError(f"the sweep of {key} must be a list of different values, not {values!r}")
    return _grid(settings, changes, seeds, axes)


def _as_typed(value: Any) -> str:
    return (
        str(value).lower()
        if isinstance(value, bool)
        else str(list(value) if isinstance(value, tuple) else value)
    )


def _grid(given: Any, changes: Mapping[str, Any], seeds: int | None, axes: dict[str, dict[str, Any]]) -> Grid:
    """Each axis has its values by their texts."""
    members, is_sweep = math.prod(map(len, axes.values())) * (seeds or 1), bool(seeds or axes)
    if members > MAX_MEMBERS:
        raise InputError(f"a sweep has at most {MAX_MEMBERS:,} members, and this one has {members:,}")
    if "seed" in axes and seeds:
        raise InputError("give either --seeds or --sweep seed=..., not both")
    if "extensions" in axes:
        raise InputError("extensions cannot be swept; sweep games")

    def config_at(texts: dict[str, str]) -> RunConfig:
        return config_with(given, {**changes, **{key: axes[key][text] for key, text in texts.items()}})

    keys = [key for key in axes if key != "seed"]
    combinations = [
        dict(zip(keys, texts, strict=True)) for texts in itertools.product(*map(axes.__getitem__, keys))
    ]
    settings = [Setting(texts, config_at(texts)) for texts in combinations]
    if "seed" in axes:
        numbers = [config_at(combinations[0] | {"seed": seed}).seed for seed in axes["seed"]]
    else:
        numbers = [settings[0].config.seed + offset for offset in range(seeds or 1)]
    if numbers[-1] > MAX_SEED:
        raise InputError(f"the seeds would run up to {numbers[-1]}, and the largest is {MAX_SEED}")
    if len(set(numbers)) < len(numbers):
        raise InputError("--sweep seed lists a seed twice")
    return Grid(settings, numbers, is_sweep)


def _axes(sweeps: Sequence[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for key, text in map(split_assignment, sweeps):
        if key in axes:
            raise InputError(f"{key} is swept twice; list all its values once, as in {key}=a,b")
        outside_brackets = r",(?![^\[]*\])"
        axes[key] = values = [value.strip() for value in re.split(outside_brackets, text) if value.strip()]
        if not values:
            raise InputError(f"--sweep {key} has no values; list them, as in {key}=a,b")
        if len(set(values)) < len(values):
            raise InputError(f"--sweep {key} lists a value twice")
    return axes
