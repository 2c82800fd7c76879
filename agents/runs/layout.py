"""The files in the folder of one run, be it alone or a member of a sweep."""

import contextlib
import json
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import tomli_w

import jaxgames
from jaxgames._internal.files import PARTIAL, free_names, write_whole
from jaxgames.agents.runs import checkpoint, migrate
from jaxgames.agents.runs.checkpoint import SUFFIX, Checkpoint, Progress
from jaxgames.agents.runs.config import RunConfig, validate_saved
from jaxgames.agents.runs.config_files import read_settings
from jaxgames.errors import DamagedError, InputError

MANIFEST, CONFIG, WEIGHTS = "run.json", "config.toml", f"weights{SUFFIX}"
CHECKPOINTS, STATE, SNAPSHOTS = "checkpoints", f"state{SUFFIX}", "snapshots"
SWEEP, MEMBERS, SUMMARY = "sweep.json", "members", "summary.csv"
_log = logging.getLogger(__name__)


def format_of(folder: Path) -> int:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a training run: it has no {MANIFEST}")
    try:
        found = json.loads((folder / MANIFEST).read_bytes())["format_version"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise DamagedError(f"the run in {folder} is damaged: {MANIFEST} gives no format version") from None
    return migrate.checked_version(f"the run in {folder}", found)


def write_manifest(folder: Path) -> None:
    """Last of all, so that a folder with a manifest has its settings too."""
    manifest = {"format_version": migrate.VERSION, "jaxgames": jaxgames.__version__, "jax": jax.__version__}
    write_whole(folder / MANIFEST, (json.dumps(manifest, indent=2) + "\n").encode())


def saved_config(folder: Path) -> RunConfig:
    version = format_of(folder)
    if (folder / SWEEP).exists():
        member = min((folder / MEMBERS).rglob(MANIFEST), default=folder / MEMBERS / "seed_0" / MANIFEST)
        raise InputError(f"{folder} is a sweep; name one of its members, such as {member.parent}")
    return validate_saved(migrate.settings(read_settings(folder / CONFIG), version), folder / CONFIG)


def write_config(folder: Path, config: RunConfig) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / CONFIG, tomli_w.dumps(config.model_dump(exclude_none=True)).encode())
    write_manifest(folder)


def states(folder: Path) -> list[tuple[int, Path]]:
    """Its checkpoints' folders and its weights, newest first, each with its updates times `batch_size`."""
    if _is_older(folder):
        found = list(migrate.checkpoints(folder, saved_config(folder)).items())
    else:
        saved = (x.parent for x in folder.glob(f"{CHECKPOINTS}/*/{STATE}"))
        found = [(int(x.name), x) for x in saved if x.name.isdecimal()]
    if games := finished_games(folder):
        found.insert(0, (games, folder / WEIGHTS))
    return sorted(found, key=lambda state: -state[0])


def finished_games(folder: Path) -> int:
    """How far its weights go, which are written as a run or an extension ends."""
    with contextlib.suppress(DamagedError, FileNotFoundError):
        return checkpoint.read(folder / WEIGHTS, with_arrays=False).config.last_checkpoint
    return 0


def has_finished(folder: Path, config: RunConfig) -> bool:
    if finished_games(folder) >= config.last_checkpoint:
        return True
    # A lone run of an older format may have no weights file.
    is_at_end = _is_older(folder) and config.last_checkpoint in dict(states(folder))
    return is_at_end and len(history(folder).get("games", ())) == len(config.update_ranges)


def read(folder: Path, state: Path, with_arrays: bool = True) -> Checkpoint:
    """One of its `states`."""
    if state.is_dir() and _is_older(folder):
        return _read_older(folder, state)
    if state.is_dir() and not (state / STATE).exists():
        raise DamagedError(f"{state} is damaged: it has no {STATE}")
    return checkpoint.read(state / STATE if state.is_dir() else state, with_arrays)


def newest_whole(folder: Path, with_arrays: bool = True) -> tuple[int, Checkpoint] | None:
    """Warns of each damaged state that it passes over, and raises the fault of the last."""
    found = states(folder)
    for games, state in found:
        try:
            return games, read(folder, state, with_arrays)
        except DamagedError as error:
            if state == found[-1][1]:
                raise
            _log.warning("%s, so an earlier checkpoint is used", error)
    return None


def history(folder: Path) -> dict[str, list[Any]]:
    """The columns of `metrics.csv`, as far as the newest checkpoint."""
    if _is_older(folder):
        return migrate.history(folder, saved_config(folder))
    newest = newest_whole(folder, with_arrays=False)
    return newest[1].progress.history if newest and newest[1].progress else {}


def snapshots(folder: Path) -> dict[int, Path]:
    """By the games played, in order."""
    played = history(folder).get("games", [])
    games = migrate.snapshot_games(saved_config(folder), played) | {x: x for x in played}
    named = ((int(x.stem), x) for x in folder.glob(f"{SNAPSHOTS}/*{SUFFIX}") if x.stem.isdecimal())
    return dict(sorted((games.get(name, name), path) for name, path in named))


def save(folder: Path, games: int, saved: Checkpoint) -> None:
    (place := folder / CHECKPOINTS / str(games)).mkdir(parents=True, exist_ok=True)
    checkpoint.write(place / STATE, saved)


def remove_checkpoints(folder: Path, before: int) -> None:
    """Only what a run wrote goes: a folder that holds anything else stays."""
    older = [x for x in folder.glob(f"{CHECKPOINTS}/*") if x.name.isdecimal() and int(x.name) < before]
    for place in older:
        for name in (STATE, STATE + PARTIAL):
            (place / name).unlink(missing_ok=True)
    for place in [*older, folder / CHECKPOINTS]:
        with contextlib.suppress(OSError):
            place.rmdir()


def set_aside(path: Path, reason: str) -> None:
    path.rename(next(free_names(path.with_name(f"{path.name}.{reason}"))))


def upgrade(folder: Path, pieces: Callable[[Path], Any]) -> Iterator[tuple[Path, bool]]:
    """Writes an older run in today's format. Gives each old checkpoint, and whether it was carried over."""
    if not _is_older(folder):
        return
    config = saved_config(folder)
    ends = {x.last_checkpoint: x for x in config.phases}
    for games, state in reversed(states(folder)):
        try:
            saved = _read_older(folder, state, pieces) if state.is_dir() else checkpoint.read(state)
        except DamagedError as error:
            _log.warning("%s, so an earlier checkpoint is used", error)
            yield state, False
            continue
        if state.is_dir():
            yield state, bool(saved.progress)
            if saved.progress:
                save(folder, games, saved)
        elif not (saved := checkpoint.read(state)).progress:  # A checkpoint may just have replaced it.
            saved = saved._replace(progress=Progress(**migrate.logged_progress(folder, config, games)))
        tests = len(saved.progress.history.get("games", ())) if saved.progress else 0
        if games in ends and tests == len(ends[games].update_ranges):
            checkpoint.write(folder / WEIGHTS, saved._replace(config=ends[games]))
    write_config(folder, config)


def _read_older(folder: Path, state: Path, pieces: Callable[[Path], Any] | None = None) -> Checkpoint:
    config = saved_config(folder)
    arrays, progress = migrate.read_checkpoint(state, folder, config, pieces)
    return Checkpoint(config, arrays, Progress(**progress) if progress else None)


def _is_older(folder: Path) -> bool:
    return (folder / MANIFEST).exists() and format_of(folder) < migrate.VERSION
