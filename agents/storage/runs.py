"""The folder of a training run: its files, and their format."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax

import jaxgames
from jaxgames._internal.files import write_whole
from jaxgames._internal.plugins import UnregisteredError
from jaxgames.agents.storage import reopening
from jaxgames.agents.storage.config import RunConfig
from jaxgames.agents.storage.config_files import read_config, write_config
from jaxgames.errors import InputError

MANIFEST, CONFIG, CHECKPOINTS = "run.json", "config.toml", "checkpoints"
SNAPSHOTS = "snapshots"
METRICS, LEARNING_CURVE = "metrics.csv", "learning_curve.png"
SWEEP, MEMBERS, SUMMARY = "sweep.json", "members", "summary.csv"


def start(folder: Path, config: RunConfig) -> None:
    write_config(folder / CONFIG, config)
    write_manifest(folder)


def write_manifest(folder: Path) -> None:
    """Written after the config, so a folder that has a manifest has its config too."""
    version = reopening.FORMAT_VERSIONS[-1]
    manifest = {"format_version": version, "jaxgames": jaxgames.__version__, "jax": jax.__version__}
    write_whole(folder / MANIFEST, (json.dumps(manifest, indent=2) + "\n").encode())


def is_up_to_date(folder: Path) -> bool:
    return (folder / MANIFEST).exists() and str(format_of(folder)) == str(reopening.FORMAT_VERSIONS[-1])


def saved_config(folder: Path) -> RunConfig:
    check_format(folder)
    if (folder / SWEEP).exists():
        member = min((folder / MEMBERS).rglob(MANIFEST), default=folder / MEMBERS / "seed_0" / MANIFEST)
        raise InputError(f"{folder} is a sweep; name one of its members, such as {member.parent}")
    with reporting_damage(folder):
        return reopening.as_saved(read_config(folder / CONFIG), format_of(folder))


@contextlib.contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"the run in {folder} is damaged: {Path(error.filename).name} is missing") from None
    except UnregisteredError as error:
        raise UnregisteredError(f"{folder}: {error}") from None
    except InputError as error:
        raise InputError(f"the run in {folder} is damaged: {error}") from error


def check_format(folder: Path) -> None:
    reopening.check_version(f"the run in {folder}", format_of(folder))


def format_of(folder: Path) -> Any:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a training run: it has no {MANIFEST}")
    try:
        return json.loads((folder / MANIFEST).read_bytes())["format_version"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"the run in {folder} is damaged: {MANIFEST} gives no format version") from None
