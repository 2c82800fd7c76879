"""The folder of a training run: its format, and the player that it holds."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax

import jaxgames
from jaxgames.agents import checkpoints, reopening
from jaxgames.agents.config import RunConfig
from jaxgames.agents.config_files import read_config, write_config
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError

FORMAT_VERSION = 1
MANIFEST, CONFIG, CHECKPOINTS = "run.json", "config.toml", "checkpoints"
METRICS, LEARNING_CURVE = "metrics.csv", "learning_curve.png"


def start(folder: Path, config: RunConfig) -> None:
    manifest = {"format_version": FORMAT_VERSION, "jaxgames": jaxgames.__version__, "jax": jax.__version__}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    write_config(folder / CONFIG, config)


def save_state(folder: Path, games: int, state: Any) -> None:
    checkpoints.save(folder / CHECKPOINTS / str(games), state)


def load_policy(folder: Path, game: Game) -> Policy:
    learner = reopening.moved_to(_learner(folder), game, f"the run in {folder}")
    with _damage_named(folder):
        state = checkpoints.restore(_last_checkpoint(folder), jax.eval_shape(learner.init, jax.random.key(0)))
    return learner.policy(state)


def trained_game(folder: Path) -> Game:
    return _learner(folder).game


def _learner(folder: Path) -> Any:
    _check_format(folder)
    with _damage_named(folder):
        return reopening.bare_learner(read_config(folder / CONFIG))


@contextlib.contextmanager
def _damage_named(folder: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"the run in {folder} is damaged: {Path(error.filename).name} is missing") from None
    except InputError as error:
        raise InputError(f"the run in {folder} is damaged: {error}") from error


def _check_format(folder: Path) -> None:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a training run: it has no {MANIFEST}")
    try:
        version = json.loads((folder / MANIFEST).read_bytes())["format_version"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"the run in {folder} is damaged: {MANIFEST} gives no format version") from None
    reopening.check_version(f"the run in {folder}", version, FORMAT_VERSION)


def _last_checkpoint(folder: Path) -> Path:
    saved = [path for path in (folder / CHECKPOINTS).glob("*") if path.name.isdecimal()]
    if not saved:
        raise InputError("it has no checkpoint, so its training may not have finished")
    return max(saved, key=lambda path: int(path.name))
