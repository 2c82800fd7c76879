"""Opens a trained state, wherever it is kept: a weights file, a run, a checkpoint or a sweep's member."""

import json
import logging
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames.agents.core.registry import POLICY
from jaxgames.agents.storage import checkpoints, reopening, runs, weights
from jaxgames.agents.storage.config import RunConfig
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError

_log = logging.getLogger(__name__)


class Saved(NamedTuple):
    config: RunConfig
    arrays: dict[str, np.ndarray]
    source: str
    """What to call it in a message."""
    part: str | None = None


def is_saved(path: Path) -> bool:
    return path.is_dir() or (path.suffix == weights.SUFFIX and path.is_file())


def load_policy(path: Path, game: Game) -> Policy:
    config = saved_config(path)
    learner = reopening.learner_for(config, game, str(path) if path.is_file() else f"the run in {path}")
    _, arrays, source, part = read(path)
    template = jax.eval_shape(learner.init, jax.random.key(0))
    parts = config.spec.parts(template)
    if part is None and POLICY in parts:  # The rest, such as games in progress, may not fit this variant.
        part, arrays = (
            POLICY,
            {name: x for name, x in arrays.items() if name in checkpoints.by_name(parts[POLICY])},
        )
    template = parts.get(part) if part else template
    return learner.policy(checkpoints.rebuild(arrays, template, source))


def trained_game(path: Path) -> Game:
    config = saved_config(path)
    with runs.reporting_damage(path):
        return config.make_game()


def saved_config(path: Path) -> RunConfig:
    return weights.saved_config(path) if path.is_file() else runs.saved_config(_run_of(path))


def read(path: Path) -> Saved:
    """The arrays have their present names."""
    if path.is_file():
        config, (arrays, part) = weights.saved_config(path), weights.read(path)
        return Saved(config, reopening.migrated(arrays, config), str(path), part)
    folder, config = _run_of(path), saved_config(path)
    whole = folder / weights.WHOLE
    is_member = folder == path and not (folder / runs.CHECKPOINTS).exists()
    if is_member and whole.is_file() and weights.saved_config(whole).total_games == config.total_games:
        return read(whole)  # Otherwise it is being extended, and the sweep has a later state.
    kept, row = _checkpoints_of(folder, config)
    choices = checkpoints.newest_first(kept) if folder == path else [path]
    if not choices and whole.is_file():
        _warn_if_unfinished(folder, weights.saved_config(whole).total_games, config)
        return read(whole)
    if not choices:
        raise InputError(
            f"the run in {folder} has no checkpoint or weights; its training may not have finished"
        )
    with runs.reporting_damage(folder):
        if len(choices) == 1 and (fault := checkpoints.damage(choices[0])):
            raise InputError(f"checkpoint {choices[0].name} {fault}")
        if (last := checkpoints.newest_whole(kept) if len(choices) > 1 else choices[0]) is None:
            raise InputError("none of its checkpoints is whole")
        if row is None:
            arrays = checkpoints.read_arrays(last / checkpoints.STATE)
        else:
            arrays = {name: x[0] for name, x in checkpoints.read_members(last, np.array([row]))[0].items()}
    if folder == path:
        _warn_if_unfinished(folder, int(last.name), config)
    return Saved(config, reopening.migrated(arrays, config), f"checkpoint {last.name} of {folder}")


def _warn_if_unfinished(folder: Path, games: int, config: RunConfig) -> None:
    if games < config.total_games:
        _log.warning(
            "the player of %s has had only %d%% of its training", folder, 100 * games // config.total_games
        )


def _run_of(path: Path) -> Path:
    """A sweep's checkpoint lies one folder deeper, and `saved_config` then points to the members."""
    if path.name.isdecimal() and not (path / runs.MANIFEST).exists():
        for parent in path.resolve().parents[:2]:
            if parent.name == runs.CHECKPOINTS:
                return parent.parent
    return path


def _checkpoints_of(folder: Path, config: RunConfig) -> tuple[Path, int | None]:
    """An unfinished member's state is a row in the checkpoints of its part of the sweep."""
    sweeps = [x.parent for x in folder.resolve().parents[:2] if x.name == runs.MEMBERS]
    if not sweeps or not (sweeps[0] / runs.SWEEP).is_file():
        return folder / runs.CHECKPOINTS, None
    record: Any = json.loads((sweeps[0] / runs.SWEEP).read_bytes())
    setting = (
        int(folder.resolve().parent.name.partition("_")[0]) - 1 if record["settings"][0]["values"] else 0
    )
    member = setting * len(record["seeds"]) + record["seeds"].index(config.seed)
    part = next(members for members in record["parts"] if member in members)
    return sweeps[0] / runs.CHECKPOINTS / f"part_{part[0]}", part.index(member)
