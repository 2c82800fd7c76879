"""The folder of a run or a sweep: who may train in it, and whether what it holds can be resumed."""

import functools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from jaxgames._internal.files import PARTIAL, write_whole
from jaxgames._internal.folders import UNFINISHED, Claim, claim_folder, names_in, numbered, refuse_as_used
from jaxgames._internal.plugins import UnregisteredError
from jaxgames.agents.experiments import hosts, progress
from jaxgames.agents.experiments.grid import Grid, Setting
from jaxgames.agents.experiments.parts import has_its_weights
from jaxgames.agents.storage import checkpoints, reopening, runs, weights
from jaxgames.agents.storage.config import RunConfig, validate
from jaxgames.errors import InputError, check_count
from jaxgames.evaluation.matches import MAX_GAMES

_BUSY = "another process is training in {folder}; choose another --out"
_BEFORE_THE_MANIFEST = {
    UNFINISHED,
    runs.CONFIG,
    runs.CONFIG + PARTIAL,
    runs.SWEEP,
    runs.SWEEP + PARTIAL,
    runs.MANIFEST + PARTIAL,
}


class RunFolder:
    """The folder of a run or a sweep, held until the end of a `with` block.

    Every process of a distributed job makes the same calls. The first holds the folder for them all.

    Args:
        chosen: The folder that the user chose, if any.
        default: With none chosen, the folder is the first free `default-N` or, to resume, the one begun last.
        grid: The settings and seeds to train.
        resume: Whether the folder may hold earlier work on the same grid.
        extend: Games to add to that work, which must be finished.

    Attributes:
        path: The folder.
        grid: The grid, with every extension that the folder has had or is to have.
        is_finished: Whether it already holds all the results.

    Raises:
        InputError: If another process is training there, or the folder holds something that cannot go on.
    """

    def __init__(
        self, chosen: Path | None, default: Path, grid: Grid, resume: bool, extend: int | None = None
    ) -> None:
        if extend is not None:
            check_count("--extend", extend, MAX_GAMES)
        if extend and not resume:
            raise InputError("--extend goes on with a finished run, so it needs --resume")

        def claim() -> tuple[str, bool, bool, list[int], int]:
            folder = _begun_last(default) if resume and chosen is None else chosen
            if extend and not (folder and (folder / runs.MANIFEST).exists()):
                raise InputError(f"{folder} holds no run to extend")
            inspect = functools.partial(_inspect, grid=grid, resume=resume, extend=extend)
            self._claim: Claim = claim_folder(folder, default, inspect, _BUSY)
            return (
                str(self._claim.folder),
                (self._claim.folder / runs.MANIFEST).exists(),
                self._claim.is_finished,
                *_extensions(self._claim.folder, grid, extend),
            )

        path, has_begun, self.is_finished, extensions, self._first_phase = hosts.on_leader(claim)
        self.path = Path(path)
        self.grid = (saved_grid(self.path) if has_begun else grid).extended(extensions)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if hosts.is_leader():
            self._claim.release()

    def saved_parts(self) -> list[list[int]] | None:
        """The members in each part of the sweep that was begun here, or None if none was."""
        has_sweep = (self.path / runs.MANIFEST).exists() and (self.path / runs.SWEEP).exists()
        return _read_sweep(self.path)["parts"] if has_sweep else None

    def phases(self) -> list[Grid]:
        """What is left to train, in turn: the run itself, and then the run with each further extension."""
        extensions = self.grid.extensions
        return [
            self.grid.extended(extensions[:count]) for count in range(self._first_phase, len(extensions) + 1)
        ]

    def begin(self, grid: Grid, parts: Sequence[Sequence[int]]) -> None:
        """Marks the folder as unfinished, and records a phase's settings and, for a sweep, these parts."""

        def write() -> None:
            self._claim.begin()
            if grid.extensions or not runs.is_up_to_date(self.path):
                _write_settings(self.path, grid, parts)

        hosts.on_leader(write)

    def finish(self) -> None:
        """Marks the folder as finished."""
        hosts.on_leader(lambda: self._claim.finish())


def _begun_last(default: Path) -> Path:
    """Of the runs named `default-N`, the one that was begun last. With none, it is `default-1`."""
    pattern = re.escape(default.name) + r"-\d+"
    manifests = default.parent.glob(f"*/{runs.MANIFEST}")
    begun = [path for path in manifests if re.fullmatch(pattern, path.parent.name)]
    return max(begun, key=lambda path: path.stat().st_mtime).parent if begun else next(numbered(default))


def _inspect(folder: Path, grid: Grid, resume: bool, extend: int | None) -> bool:
    """Whether a folder that is not empty holds the finished work. Refuses one that cannot be used."""
    names = names_in(folder)
    is_unfinished = UNFINISHED in names
    if is_unfinished and not resume:
        raise InputError(f"{folder} holds an unfinished run; add --resume, or choose another --out")
    if not resume:
        refuse_as_used(folder)
    if is_unfinished and names <= _BEFORE_THE_MANIFEST:
        return False
    runs.check_format(folder)
    if difference := _difference(folder, grid):
        raise InputError(f"cannot resume {folder}, which was begun {difference}")
    extensions, first_phase = _extensions(folder, grid, extend)
    return first_phase > len(extensions)


def _extensions(folder: Path, grid: Grid, extend: int | None) -> tuple[list[int], int]:
    """All that the work is to have, and how many of them its first unfinished phase has."""
    if not (folder / runs.MANIFEST).exists():
        return grid.extensions, 0
    saved = saved_grid(folder)
    shorter, longer = sorted([saved.extensions, grid.extensions], key=len)
    if longer[: len(shorter)] != shorter:
        raise InputError(
            f"cannot resume {folder}, which has the extensions {saved.extensions}, not {grid.extensions}"
        )
    # A copy of an unfinished run may have lost its hidden marker.
    is_finished = not (folder / UNFINISHED).exists() and _has_results(folder, saved)
    if extend and not is_finished and saved.extensions[-1:] != [extend]:
        raise InputError(f"{folder} has not finished; resume it without --extend first")
    longer = [*longer, extend] if extend and is_finished else longer
    if len(longer) > len(saved.extensions):
        _check_extensible(folder, saved.extended(longer), is_finished)
    return longer, len(saved.extensions) + is_finished


def _check_extensible(folder: Path, grid: Grid, is_finished: bool) -> None:
    if is_finished and not grid.is_sweep and progress.logged_history(folder / runs.CHECKPOINTS) is None:
        raise InputError(
            f"{folder} has no checkpoint to go on from; train a new run with start_from={folder}"
        )
    for _, config in grid.settings:
        validate(config.model_dump(exclude_none=True))
        if (
            isinstance(end := getattr(config, "decay_games", None), int)
            and end <= config.total_games - grid.extensions[-1]
        ):
            raise InputError(
                f"the rate of {folder} fell to 0 at decay_games = {end:,}, so more games would teach "
                "nothing; train a new run with start_from"
            )


def saved_grid(folder: Path) -> Grid:
    """The settings and seeds of the run or the sweep in a folder."""
    runs.check_format(folder)
    if not (folder / runs.SWEEP).exists():
        config = runs.saved_config(folder)
        return Grid([Setting({}, config)], [config.seed], is_sweep=False)
    record = _read_sweep(folder)
    return Grid([Setting(*setting) for setting in record["settings"]], record["seeds"], is_sweep=True)


def _has_results(folder: Path, grid: Grid) -> bool:
    if grid.is_sweep:
        return (folder / runs.SUMMARY).exists() and all(has_its_weights(folder, x) for x in grid.members)
    if not (saved := checkpoints.newest_first(folder / runs.CHECKPOINTS)):
        return (folder / weights.WHOLE).exists()  # A member of a sweep.
    if int(saved[0].name) < grid.members[0].config.total_games or checkpoints.damage(saved[0]):
        return False
    history = progress.logged_history(folder / runs.CHECKPOINTS)  # The last test may be still to come.
    return history is None or int(saved[0].name) in history.get("games", ())


def _write_settings(folder: Path, grid: Grid, parts: Sequence[Sequence[int]]) -> None:
    if not grid.is_sweep:
        runs.start(folder, grid.members[0].config)
        return
    settings = [
        {"values": values, "config": config.model_dump(exclude_none=True)} for values, config in grid.settings
    ]
    record = {"seeds": grid.seeds, "settings": settings, "parts": parts}
    write_whole(folder / runs.SWEEP, (json.dumps(record) + "\n").encode())
    runs.write_manifest(folder)


def _read_sweep(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / runs.SWEEP).read_bytes())
        version = runs.format_of(folder)
        settings = [
            (x["values"], reopening.as_saved(validate(x["config"]), version)) for x in record["settings"]
        ]
        return {"seeds": record["seeds"], "settings": settings, "parts": record["parts"]}
    except UnregisteredError as error:
        raise UnregisteredError(f"{folder}: {error}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"the sweep in {folder} is damaged: {runs.SWEEP} cannot be read") from None


def _difference(folder: Path, grid: Grid) -> str:
    """How the saved settings differ from those now asked for, if they do."""
    if not (folder / runs.SWEEP).exists():
        saved = runs.saved_config(folder)
        if grid.is_sweep:
            return "as a lone run, not a sweep"
        return _config_difference(saved, grid.settings[0].config)
    record = _read_sweep(folder)
    then, now = (_sweep_text([values for values, _ in side]) for side in (record["settings"], grid.settings))
    if not grid.is_sweep:
        return f"as a sweep, with the seeds {_seeds_text(record['seeds'])} and {then}"
    if record["seeds"] != list(grid.seeds):
        return f"with the seeds {_seeds_text(record['seeds'])}, not {_seeds_text(grid.seeds)}"
    if then != now:
        return f"with {then}, not {now}"
    pairs = zip(record["settings"], grid.settings, strict=True)
    return next(filter(None, (_config_difference(old, new) for (_, old), (_, new) in pairs)), "")


def _config_difference(then: RunConfig, now: RunConfig) -> str:
    """A run from before format 4 goes on under the command that began it."""
    old, new, aged = (x.model_dump(exclude={"extensions"}) for x in (then, now, now.as_before_format_4()))
    keys = ["learner"] if then.learner != now.learner else [x for x in old if old[x] not in (new[x], aged[x])]
    return " and ".join(f"with {key} = {old[key]}, not {new[key]}" for key in keys)


def _seeds_text(seeds: Sequence[int]) -> str:
    in_a_row = len(seeds) > 2 and list(seeds) == list(range(seeds[0], seeds[0] + len(seeds)))
    return f"{seeds[0]} to {seeds[-1]}" if in_a_row else ",".join(map(str, seeds))


def _sweep_text(settings: Sequence[dict[str, str]]) -> str:
    axes = {key: dict.fromkeys(values[key] for values in settings) for key in settings[0]}
    return " ".join(f"--sweep {key}={','.join(values)}" for key, values in axes.items()) or "no --sweep"
