"""Saves a learner that was trained in Python."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames._internal.plugins import UnregisteredError
from jaxgames.agents.core.learner import Learner
from jaxgames.agents.core.registry import spec_of
from jaxgames.agents.runs import checkpoint
from jaxgames.agents.runs.adapters import FlatLearner, flattened, misfits
from jaxgames.agents.runs.config import RunConfig, validate
from jaxgames.agents.runs.settings import settings_of
from jaxgames.errors import InputError, about_file
from jaxgames.registry import saved_options


def save(path: str | os.PathLike[str], learner: Learner, state: Any) -> None:
    """Writes a trained learner as a weights file, which `load`, the commands and `start_from` read.

    Args:
        path: The file. Its name must end with .safetensors. If writing fails, any old file is left whole.
        learner: A registered learner, whose game and network are registered too.
        state: Its state, from `train`. Take one from a batch with `jax.tree.map`.

    Raises:
        InputError: Something has no registered name, a setting cannot stand in a config, the state is not
            this learner's, or the file cannot be written.
    """
    if Path(path).suffix != checkpoint.SUFFIX:
        raise InputError(f"the name of a weights file ends with {checkpoint.SUFFIX}, unlike {path}")
    arrays: dict[str, Any] = flattened(state)
    config = _config_of(learner, arrays)
    shapes = FlatLearner.of(config.make_learner()).shapes()
    for name, words in misfits({name: x for name, x in arrays.items() if name in shapes}, shapes).items():
        if "opt_state" not in name:
            raise InputError(f"this is not one state of this learner: {words}")
        arrays[name] = np.zeros(shapes[name].shape, shapes[name].dtype)  # A player needs none.
    with about_file(path):
        checkpoint.write(Path(path), checkpoint.Checkpoint(config, {name: arrays[name] for name in shapes}))


def _config_of(learner: Any, arrays: dict[str, Any]) -> RunConfig:
    if (spec := spec_of(learner)) is None:
        raise InputError(
            f"a file holds names, not code, so give {type(learner).__name__} one with register_learner"
        )
    game = learner.game
    keys = {"game": game.name, "learner": spec.name, "game_options": saved_options(game)}
    if np.shape(games := arrays.get("games", 0)) == () and games > 0:
        keys["games"] = int(games)
    declared = settings_of(spec.learner_class)
    for field in dataclasses.fields(spec.learner_class):
        value = getattr(learner, field.name)
        if field.name in declared:
            keys |= declared[field.name].saved(field.name, value)
        elif field.name != "game" and value is not field.default_factory():  # type: ignore[operator]
            raise InputError(f"a config cannot hold {field.name}, so only its default can be saved")
    config = validate({key: _plain(key, value) for key, value in keys.items() if value is not None})
    try:
        config.make_game()
    except UnregisteredError:
        raise InputError(
            f"a file holds names, not code, so decorate {type(game).__name__} with register_game"
        ) from None
    return config


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(f"{key}.{name}", entry) for name, entry in value.items() if entry is not None}
    if isinstance(value, tuple | list):
        return [_plain(key, entry) for entry in value]
    if isinstance(value, jax.Array | np.ndarray | np.generic) and not value.shape:
        return value.item()
    if not isinstance(value, int | float | str):
        raise InputError(f"a config holds numbers and text, and {key} is {value!r:.60}")
    return value
