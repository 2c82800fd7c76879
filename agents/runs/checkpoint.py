"""The one format of a saved state: a safetensors file, with its config and, for a run, its progress."""

import errno
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
from safetensors import numpy as tensors

from jaxgames._internal.files import written_whole
from jaxgames.agents.runs import migrate
from jaxgames.agents.runs.config import RunConfig, validate_saved
from jaxgames.errors import DamagedError

SUFFIX = ".safetensors"


class Progress(NamedTuple):
    """What a run needs to go on, beside its state.

    Attributes:
        history: The columns of `metrics.csv`, with None from before a column was logged.
        running: The learner's metrics since the last test.
        fingerprints: Of the user's game and players.
    """

    history: dict[str, list[Any]]
    running: dict[str, float]
    fingerprints: dict[str, str]


class Checkpoint(NamedTuple):
    config: RunConfig
    arrays: Mapping[str, Any]
    progress: Progress | None = None
    export: str | None = None
    """If it is not the whole state: its name among the learner's `exports`."""


def write(path: Path, saved: Checkpoint) -> None:
    """The file has its old content or all of the new."""
    # safetensors writes an array's memory as it lies, whatever its strides.
    arrays = {name: np.asarray(x, order="C") for name, x in saved.arrays.items()}
    metadata = {
        "format_version": str(migrate.VERSION),
        "config": saved.config.model_dump_json(exclude_none=True),
        "checksum": checksum(arrays[name] for name in sorted(arrays)),
    }
    if saved.export:
        metadata["part"] = saved.export
    if saved.progress:
        metadata["progress"] = json.dumps(saved.progress._asdict())
        metadata["progress_checksum"] = checksum([metadata["progress"].encode()])
    with written_whole(path) as partial:
        partial.touch()
        usual_mode = partial.stat().st_mode  # `save_file` makes the file readable by its owner alone.
        try:
            tensors.save_file(arrays, partial, metadata)
        except safetensors.SafetensorError as error:
            for number in (x for x in errno.errorcode if f"(os error {x})" in str(error)):
                raise OSError(number, os.strerror(number), str(path)) from error
            raise
        partial.chmod(usual_mode)
        _sort_header(partial)


def read(path: Path, with_arrays: bool = True) -> Checkpoint:
    """Of any format. Raises a `DamagedError` if what it reads does not match its checksums."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            version = migrate.checked_version(str(path), metadata["format_version"])
            arrays = {name: file.get_tensor(name) for name in sorted(file.keys() if with_arrays else ())}
        settings, progress = dict(json.loads(metadata["config"])), metadata.get("progress")
    except (safetensors.SafetensorError, KeyError, TypeError, json.JSONDecodeError, RecursionError):
        raise DamagedError(
            f"{path} is damaged, or is not a weights file of jaxgames; if a later version wrote it, upgrade "
            "jaxgames"
        ) from None
    if with_arrays and "checksum" in metadata and metadata["checksum"] != checksum(arrays.values()):
        raise DamagedError(f"{path} is damaged: its weights do not match its checksum")
    if progress and metadata.get("progress_checksum") != checksum([progress.encode()]):
        raise DamagedError(f"{path} is damaged: its metrics do not match their checksum")
    config = validate_saved(migrate.settings(settings, version), path)
    return Checkpoint(
        config,
        migrate.arrays(arrays, config, version),
        Progress(**json.loads(progress)) if progress else None,
        metadata.get("part"),
    )


def checksum(contents: Iterable[Any]) -> str:
    """SHA-256 of arrays or bytes, one after another."""
    digest = hashlib.sha256()
    for x in contents:
        digest.update(x if isinstance(x, bytes) else np.ravel(x).view(np.uint8).data)
    return digest.hexdigest()


def _sort_header(path: Path) -> None:
    """safetensors shuffles the metadata, and equal weights should make equal files."""
    with path.open("r+b") as file:
        size = int.from_bytes(file.read(8), "little")
        text = json.dumps(
            json.loads(file.read(size)), sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        file.seek(8)
        file.write(text.encode().ljust(size))
