"""A trained network or table as one safetensors file, with the config that made it."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from safetensors import numpy as tensors

from jaxgames._internal.files import written_whole
from jaxgames._internal.plugins import UnregisteredError
from jaxgames.agents import players
from jaxgames.agents.storage import checkpoints, reopening
from jaxgames.agents.storage.config import RunConfig, validate
from jaxgames.errors import InputError

SUFFIX = ".safetensors"
WHOLE = f"weights{SUFFIX}"
SHIPPED = players.SHIPPED


def save(folder: Path, config: RunConfig, state: Any) -> None:
    """Writes each part that the learner has and, last, the whole state."""
    for name, part in config.spec.parts(state).items():
        write(folder / f"{name}{SUFFIX}", config, part, part=name)
    write(folder / WHOLE, config, state)


def saved_config(path: Path) -> RunConfig:
    with _reporting_damage(path):
        settings = json.loads((metadata := _metadata(path))["config"])
    try:
        return reopening.as_saved(validate(settings), metadata["format_version"])
    except UnregisteredError as error:
        raise UnregisteredError(f"{path}: {error}") from None


def read(path: Path) -> tuple[dict[str, np.ndarray], str | None]:
    """The arrays, and the name of the part that they are, unless they are the whole state."""
    with _reporting_damage(path):
        metadata, arrays = _metadata(path), tensors.load_file(path)
    if "checksum" in metadata and metadata["checksum"] != _checksum(arrays):  # Older files have none.
        raise InputError(f"{path} is damaged: its weights do not match its checksum")
    return arrays, metadata.get("part")


def _metadata(path: Path) -> dict[str, str]:
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata() or {}
    reopening.check_version(str(path), metadata["format_version"])
    return metadata


@contextlib.contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (safetensors.SafetensorError, KeyError, json.JSONDecodeError):
        raise InputError(
            f"{path} is damaged, or is not a weights file of jaxgames; if a later version wrote it, upgrade "
            "jaxgames"
        ) from None


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    """SHA-256 of the arrays' bytes, in the order of their names."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(arrays[name].reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def write(path: Path, config: RunConfig, state: Any, **more: str) -> None:
    version, settings = str(reopening.FORMAT_VERSIONS[-1]), config.model_dump_json(exclude_none=True)
    metadata = {"format_version": version, "config": settings, **more}
    # safetensors writes an array's memory as it lies, whatever its strides.
    arrays = {name: np.asarray(leaf, order="C") for name, leaf in checkpoints.by_name(state).items()}
    with written_whole(path) as partial:
        partial.touch()
        usual_mode = partial.stat().st_mode  # `save_file` makes the file readable by its owner alone.
        try:
            tensors.save_file(arrays, partial, metadata | {"checksum": _checksum(arrays)})
        except safetensors.SafetensorError as error:
            checkpoints.raise_if_disk_is_full(error)
            raise
        partial.chmod(usual_mode)
        # safetensors shuffles the metadata, and equal weights should make equal files.
        with partial.open("r+b") as file:
            size = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(size))
            file.seek(8)
            file.write(
                json.dumps(header, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                .encode()
                .ljust(size)
            )
