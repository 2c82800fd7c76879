"""Reads what formats 1 to 3 stored, as today's format has it. No other module knows them.

A checkpoint was a folder: the state from orbax, the metrics in `progress.npz`, and `checksums.json`. A
sweep had one for all the members of a chunk, and kept the metrics of a finished member only as CSV.
"""

import contextlib
import csv
import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames._internal import plugins
from jaxgames.agents.core.learner import BILLION, BILLIONS, STEPS
from jaxgames.agents.core.registry import LEARNERS
from jaxgames.agents.runs.adapters import flattened
from jaxgames.agents.runs.config import RunConfig
from jaxgames.agents.runs.metrics import FINISHED
from jaxgames.agents.runs.settings import AUTO
from jaxgames.errors import DamagedError, InputError

VERSION = 4
_BEFORE_AUTO = {"magnet": "none", "barrier": "none", "alpha": 0.03, "beta": 0.1}
_CHECKSUMS, _PROGRESS = "checksums.json", "progress.npz"
Arrays = dict[str, np.ndarray]


def checked_version(source: str, found: object) -> int:
    if str(found) not in map(str, range(1, VERSION + 1)):
        raise InputError(
            f"{source} has format version {found}, and this jaxgames reads up to version {VERSION}; upgrade "
            "jaxgames"
        )
    return int(str(found))


def settings(saved: Mapping[str, Any], version: int) -> dict[str, Any]:
    return (older_defaults(saved) if version < VERSION else {}) | dict(saved)


def older_defaults(saved: Mapping[str, Any]) -> dict[str, Any]:
    """What unset keys meant, where that differs today."""
    opening = {"evaluation_opening": 0} if saved.get("opponent", "random") != "random" else {}
    tests: dict[str, Any] = {"opponent": "random", "evaluation_duplicate": False, "evaluation_positions": 0}
    with contextlib.suppress(InputError):  # An unknown learner is named later.
        keys = plugins.look_up("learner", LEARNERS, str(saved.get("learner"))).config_keys
        tests |= {key: x for key, x in _BEFORE_AUTO.items() if key in keys and keys[key].default == AUTO}
    return tests | opening | ({"search_plies": 1} if saved.get("update_rule") == "td" else {})


def arrays(saved: Arrays, config: RunConfig, version: int) -> Arrays:
    """AlphaZero's own Adam had one level fewer than optax's, and in format 1 another name."""
    if version == VERSION or config.learner != "alpha_zero" or getattr(config, "optimizer", None):
        return saved
    names = ((name, *name.partition(".")[::2]) for name in saved)
    return {
        f"opt_state.0.{x}" if top in ("moments", "opt_state") else name: saved[name] for name, top, x in names
    }


def resumable(saved: Any) -> Any:
    """A `Checkpoint`. AlphaZero played whole games and kept none, so its games and buffer start afresh."""
    if saved.config.learner != "alpha_zero" or FINISHED in saved.arrays:
        return saved
    new = jax.device_get(flattened(saved.config.make_learner().init(jax.random.key(saved.config.seed))))
    finished, running = {FINISHED: saved.arrays["games"]}, saved.progress.running
    progress = saved.progress._replace(running=running and running | finished)
    return saved._replace(arrays=new | finished | dict(saved.arrays), progress=progress)


def chunks(sweep: Mapping[str, Any]) -> list[list[int]]:
    return sweep.get("parts") or sweep["chunks"]


def snapshot_games(config: RunConfig, played: Iterable[int]) -> dict[int, int]:
    """The games played, by the name that a snapshot had: its updates times `batch_size`."""
    return dict(zip(_test_points(config), played, strict=False))


def checkpoints(folder: Path, config: RunConfig) -> dict[int, Path]:
    """Those of a run or of a sweep's member, by their games."""
    return {int(x.name): x for x in _place(folder, config)[0].glob("*") if x.name.isdecimal()}


def read_checkpoint(
    path: Path, folder: Path, config: RunConfig, read: Callable[[Path], list[Arrays]] | None = None
) -> tuple[Arrays, dict[str, Any] | None]:
    """A member's state, and its progress unless that is lost. `read` may be a cached `pieces`."""
    row, own = _place(folder, config)[1], None
    for piece in (read or pieces)(path):
        for place in np.flatnonzero(piece["members"] == row):
            own = {name: x[place] for name, x in piece.items()}
    if own is None:
        raise DamagedError(f"{path} is damaged: it does not hold {folder}")
    state = arrays(_section(own, "state."), config, 1)
    if running := _section(own, "metrics."):
        return state, _progress(_section(own, "history."), {name: x.item() for name, x in running.items()})
    with contextlib.suppress(DamagedError):
        return state, logged_progress(folder, config, int(path.name))
    return state, None


def pieces(path: Path) -> list[Arrays]:
    """What each process wrote, with a first axis of members. Only a lone run's state is of use alone."""
    import orbax.checkpoint as ocp  # It is slow to import.

    logging.getLogger("absl").setLevel(logging.CRITICAL)  # orbax warns that it is given no target.
    faults = _faults(path)
    if faults - {_PROGRESS} or (faults and path.parent.name != "checkpoints"):
        raise DamagedError(f"{path} is damaged: it has a missing or changed file, {min(faults)}")
    first = {"members": np.zeros(1, int)} | ({} if faults else _npz(path))
    me = jax.process_index()  # It waits for no other process.
    alone = ocp.options.MultiprocessingOptions(me, {me}, barrier_sync_key_prefix=str(me))
    handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
    with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
        state = checkpointer.restore(path.resolve() / "state")
    first |= {f"state.{name}": x[None] if len(first["members"]) == 1 else x for name, x in state.items()}
    return [first, *map(_npz, path.glob("process_*"))]


def history(folder: Path, config: RunConfig) -> dict[str, list[Any]]:
    for _, path in sorted(checkpoints(folder, config).items())[-1:]:
        is_own = path.parent.parent == folder and not _faults(path, _PROGRESS)
        if is_own and (columns := _section(_npz(path), "history.")):
            return _progress({name: x[0] for name, x in columns.items()})["history"]
    return _progress(_logged(folder))["history"]


def logged_progress(folder: Path, config: RunConfig, games: int) -> dict[str, Any]:
    """At a test, from `metrics.csv`."""
    columns, points = _logged(folder), [x for x in _test_points(config) if x <= games]
    if games not in points or list(columns.get("games", ()))[: len(points)] != points:
        raise DamagedError(f"{folder / 'metrics.csv'} should list the run's first {len(points):,} tests")
    return _progress({name: column[: len(points)] for name, column in columns.items()})


def remove(path: Path) -> None:
    """The files that a checkpoint lists, and any folder that this empties."""
    for file in (path / name for name in [*json.loads((path / _CHECKSUMS).read_bytes()), _CHECKSUMS]):
        if file.resolve().is_relative_to(path.resolve()):
            file.unlink(missing_ok=True)
    empty = sorted(path.rglob("*"), reverse=True)
    for folder in [
        *empty,
        path,
        *(x for x in path.parents[:2] if x.name.startswith(("part_", "checkpoints"))),
    ]:
        with contextlib.suppress(OSError):
            folder.rmdir()


def _place(folder: Path, config: RunConfig) -> tuple[Path, int]:
    """The folder of its checkpoints, and its row in them."""
    sweeps = [x.parent for x in folder.resolve().parents[:2] if x.name == "members"]
    if not sweeps or not (sweeps[0] / "sweep.json").is_file():
        return folder / "checkpoints", 0
    sweep = json.loads((sweeps[0] / "sweep.json").read_bytes())
    setting = int(folder.resolve().parent.name.partition("_")[0]) - 1 if sweep["settings"][0]["values"] else 0
    member = setting * len(sweep["seeds"]) + sweep["seeds"].index(config.seed)
    chunk = next(members for members in chunks(sweep) if member in members)
    return sweeps[0] / "checkpoints" / f"part_{chunk[0]}", chunk.index(member)


def _faults(path: Path, only: str = "") -> set[str]:
    """The files that are missing or changed. orbax misses some damage, and meets the rest in its threads."""

    def checksum(name: str) -> str | None:
        with contextlib.suppress(OSError), (path / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return None

    try:
        listed = dict(json.loads((path / _CHECKSUMS).read_bytes()))
    except (OSError, ValueError, TypeError):
        listed = {}
    return {x for x in listed if x.startswith(only) and checksum(x) != listed[x]} if listed else {_CHECKSUMS}


def _npz(folder: Path) -> Arrays:
    if not (folder / _PROGRESS).exists():  # The first checkpoints of format 1 had none.
        return {}
    with np.load(folder / _PROGRESS) as file:
        return dict(file)


def _logged(folder: Path) -> Arrays:
    if not (path := folder / "metrics.csv").exists():
        return {}
    try:
        rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
        cells = {name.removeprefix("'"): [row[name] for row in rows] for name in (rows[0] if rows else ())}
        if not rows or {"games", "win", "draw", "loss", "mean_return"} <= cells.keys():
            return {name: np.array(x, int if "".join(x).isdecimal() else float) for name, x in cells.items()}
    except (ValueError, TypeError, AttributeError, csv.Error):
        pass
    raise DamagedError(f"{path} is not as the run wrote it: a header and numbers, with commas between them")


def _progress(columns: Arrays, running: dict[str, float] | None = None) -> dict[str, Any]:
    """The column `games` held the updates times `batch_size`."""
    played = {"games": columns["finished_games"]} if "finished_games" in columns else {}
    if BILLIONS in columns and STEPS in columns:  # And `steps` began again at each billion.
        played[STEPS] = columns[STEPS] + BILLION * columns[BILLIONS].astype(np.int64)
        played[BILLIONS] = 0 * columns[BILLIONS]
    lists = {name: x.tolist() for name, x in (columns | played).items()}
    return {"history": lists, "running": running or {}, "fingerprints": {}}


def _section(saved: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): x for name, x in saved.items() if name.startswith(prefix)}


def _test_points(config: RunConfig) -> list[int]:
    return [stage.stop * config.batch_size for stage in config.update_ranges]
