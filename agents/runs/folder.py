"""The folder of a run or a sweep: what state it is in, and whether a command may go on with it."""

import contextlib
import enum
import functools
import json
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jaxgames._internal.files import PARTIAL, write_whole
from jaxgames.agents.runs import checkpoint, layout, migrate, processes
from jaxgames.agents.runs.config import RunConfig, validate, validate_saved
from jaxgames.agents.runs.grid import Grid, Member, Setting
from jaxgames.agents.runs.layout import CONFIG, MANIFEST, SWEEP
from jaxgames.agents.runs.locking import UNFINISHED, claimed, names_in, numbered, refuse_as_used
from jaxgames.errors import DamagedError, InputError, check_count
from jaxgames.evaluation.matches import MAX_GAMES

_BEFORE_THE_MANIFEST = {UNFINISHED, CONFIG, SWEEP, *(x + PARTIAL for x in (CONFIG, SWEEP, MANIFEST))}
_log = logging.getLogger(__name__)


class Status(enum.Enum):
    NEW = enum.auto()
    UNFINISHED = enum.auto()
    FINISHED = enum.auto()


class Folder(NamedTuple):
    """Every process of a distributed job calls the same methods.

    Attributes:
        path: The folder.
        grid: What it is to hold, with every extension that it has had or is to have.
        status: Of that grid.
    """

    path: Path
    grid: Grid
    status: Status

    def saved_chunks(self) -> list[list[int]] | None:
        """The members that trained together, if a sweep was begun here."""
        has_sweep = (self.path / MANIFEST).exists() and (self.path / SWEEP).exists()
        return _read_sweep(self.path)[1] if has_sweep else None

    def begin(self, chunks: Sequence[Sequence[int]], members: Sequence[Member]) -> None:
        """Marks it as unfinished, and records its settings and those of the members that now train."""

        def write() -> None:
            if not (self.path / MANIFEST).exists():  # A finished one is marked once it has its extension.
                (self.path / UNFINISHED).touch()
            if self.grid.is_sweep and not (self.saved_chunks() and saved_grid(self.path) == self.grid):
                _write_sweep(self.path, self.grid, chunks)
            for member in members:
                folder, config = self.path / member.folder, member.config.extended(self.grid.extensions)
                if not (folder / MANIFEST).exists() or layout.saved_config(folder) != config:
                    layout.write_config(folder, config)
            (self.path / UNFINISHED).touch()

        processes.on_leader(write)

    def finish(self) -> None:
        processes.on_leader(lambda: (self.path / UNFINISHED).unlink(missing_ok=True))


@contextlib.contextmanager
def opened(
    chosen: Path | None, default: Path, asked: Grid, resume: bool, extend: int | None = None
) -> Iterator[Folder]:
    """Holds a folder for a command. Finished work is only read.

    Args:
        chosen: The folder that the user chose, if any.
        default: With none chosen, the folder is the first free `default-N` or, to resume, the one begun last.
        asked: The settings and seeds to train.
        resume: Whether the folder may hold earlier work on the same grid.
        extend: Games to add to that work.

    Raises:
        InputError: If another process is training there, or the folder holds something that cannot go on.
    """
    if extend is not None:
        check_count("--extend", extend, MAX_GAMES)
    if extend and not resume:
        raise InputError("--extend goes on with a finished run, so it needs --resume")
    inspect = functools.partial(_inspect, asked=asked, resume=resume, extend=extend)

    def claim() -> tuple[str, list[int], str]:
        path = _begun_last(default) if resume and chosen is None else chosen
        if path is None or (found := inspect(path)).status is not Status.FINISHED:
            found = inspect(stack.enter_context(claimed(path, default, inspect)))
        if found.status is Status.UNFINISHED:
            _upgrade(found.path)
            _abandon_other_extension(found)
        return str(found.path), found.grid.extensions, found.status.name

    with contextlib.ExitStack() as stack:
        path, extensions, status = processes.on_leader(claim)
        grid = asked if Status[status] is Status.NEW else saved_grid(Path(path))
        yield Folder(Path(path), grid.extended(extensions), Status[status])


def saved_grid(folder: Path) -> Grid:
    """The settings and seeds of the run or the sweep in a folder."""
    if (folder / SWEEP).exists():
        return _read_sweep(folder)[0]
    config = layout.saved_config(folder)
    return Grid([Setting({}, config)], [config.seed], is_sweep=False)


def _begun_last(default: Path) -> Path:
    """Of the runs named `default-N`. With none, it is `default-1`."""
    pattern = re.escape(default.name) + r"-\d+"
    begun = [x for x in default.parent.glob(f"*/{MANIFEST}") if re.fullmatch(pattern, x.parent.name)]
    return max(begun, key=lambda path: path.stat().st_mtime).parent if begun else next(numbered(default))


def _inspect(folder: Path, asked: Grid, resume: bool, extend: int | None) -> Folder:
    """Changes nothing, and refuses a folder that cannot be used."""
    names = names_in(folder)
    if UNFINISHED in names and not resume:
        raise InputError(f"{folder} holds an unfinished run; add --resume, or choose another --out")
    if names and not resume:
        refuse_as_used(folder)
    if extend and MANIFEST not in names:
        raise InputError(f"{folder} holds no run to extend")
    if not names or (UNFINISHED in names and names <= _BEFORE_THE_MANIFEST):
        return Folder(folder, asked, Status.NEW)
    saved = saved_grid(folder)
    if difference := _difference(saved, asked):
        raise InputError(f"cannot resume {folder}, which was begun {difference}")
    # A copy of an unfinished run may have lost its hidden marker.
    is_finished = UNFINISHED not in names and (layout.SUMMARY in names or not saved.is_sweep)
    is_finished = is_finished and all(layout.has_finished(folder / x.folder, x.config) for x in saved.members)
    grid = saved.extended(_extensions(folder, saved, asked.extensions, extend, is_finished))
    if grid.extensions != saved.extensions:
        for _, config in grid.settings:
            _check_extension(folder, config)
    return Folder(folder, grid, Status.FINISHED if is_finished and grid == saved else Status.UNFINISHED)


def _extensions(
    folder: Path, saved: Grid, asked: list[int], extend: int | None, is_finished: bool
) -> list[int]:
    shorter, longer = sorted([saved.extensions, asked], key=len)
    if longer[: len(shorter)] != shorter:
        raise InputError(f"cannot resume {folder}, which has the extensions {saved.extensions}, not {asked}")
    if not extend or (not is_finished and saved.extensions[-1:] == [extend]):
        return longer
    if is_finished:
        return [*longer, extend]
    if (
        saved.extensions
        and longer == saved.extensions
        and all(
            layout.finished_games(folder / x.folder) == x.config.phases[-2].last_checkpoint
            for x in saved.members
        )
    ):
        return [*longer[:-1], extend]
    raise InputError(f"{folder} has not finished; resume it without --extend first")


def _check_extension(folder: Path, config: RunConfig) -> None:
    validate(config.model_dump(exclude_none=True))
    if isinstance(end := getattr(config, "decay_games", None), int) and end <= config.phases[-2].total_games:
        raise InputError(
            f"the rate of {folder} fell to 0 at decay_games = {end:,}, so more games would teach nothing; "
            "train a new run with start_from"
        )


def _abandon_other_extension(found: Folder) -> None:
    """The finished weights are still there to go on from."""
    saved = saved_grid(found.path)
    if found.grid.extensions[: len(saved.extensions)] == saved.extensions:
        return
    for folder in (found.path / member.folder for member in saved.members):
        end, extensions = layout.finished_games(folder), len(saved.extensions)
        later = [state for games, state in layout.states(folder) if games > end]
        for path in layout.snapshots(folder).values():
            later += [path] * (len(checkpoint.read(path, with_arrays=False).config.extensions) == extensions)
        for path in later:
            layout.set_aside(path, "abandoned")
    _log.warning(
        "the unfinished extension of %s games is given up, and its checkpoints now end with .abandoned",
        f"{saved.extensions[-1]:,}",
    )


def _upgrade(folder: Path) -> None:
    """The old checkpoints go only when the whole folder has today's format."""
    if layout.format_of(folder) == migrate.VERSION:
        return
    grid, pieces = saved_grid(folder), functools.lru_cache(2)(migrate.pieces)
    old = [state for member in grid.members for state in layout.upgrade(folder / member.folder, pieces)]
    if grid.is_sweep:
        _write_sweep(folder, grid, _read_sweep(folder)[1])
    for path in {path for path, _ in old} - {path for path, is_carried in old if not is_carried}:
        migrate.remove(path)


def _write_sweep(folder: Path, grid: Grid, chunks: Sequence[Sequence[int]]) -> None:
    settings = [{"values": x.values, "config": x.config.model_dump(exclude_none=True)} for x in grid.settings]
    record = {"seeds": grid.seeds, "settings": settings, "chunks": chunks}
    write_whole(folder / SWEEP, (json.dumps(record) + "\n").encode())
    layout.write_manifest(folder)


def _read_sweep(folder: Path) -> tuple[Grid, list[list[int]]]:
    version = layout.format_of(folder)
    try:
        record = json.loads((folder / SWEEP).read_bytes())
        saved = [(x["values"], migrate.settings(x["config"], version)) for x in record["settings"]]
        seeds, chunks = record["seeds"], migrate.chunks(record)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise DamagedError(f"the sweep in {folder} is damaged: {SWEEP} cannot be read") from None
    settings = [Setting(values, validate_saved(config, folder / SWEEP)) for values, config in saved]
    return Grid(settings, seeds, is_sweep=True), chunks


def _difference(then: Grid, now: Grid) -> str:
    """How the saved settings differ from those now asked for, if they do."""
    if then.is_sweep != now.is_sweep:
        sweep = f"as a sweep, with the seeds {_seeds_text(then.seeds)} and {_sweep_text(then)}"
        return sweep if then.is_sweep else "as a lone run, not a sweep"
    if then.is_sweep and list(then.seeds) != list(now.seeds):
        return f"with the seeds {_seeds_text(then.seeds)}, not {_seeds_text(now.seeds)}"
    if _sweep_text(then) != _sweep_text(now):
        return f"with {_sweep_text(then)}, not {_sweep_text(now)}"
    for (_, old), (_, new) in zip(then.settings, now.settings, strict=True):
        # An older run goes on under the command that began it, which left these keys unset.
        meant = migrate.older_defaults(dict(new)).items()
        unset = {
            key: x for key, x in meant if key not in new.model_fields_set and getattr(old, key, None) == x
        }
        if difference := old.difference(new.model_copy(update=unset)):
            return difference
    return ""


def _seeds_text(seeds: Sequence[int]) -> str:
    in_a_row = len(seeds) > 2 and list(seeds) == list(range(seeds[0], seeds[0] + len(seeds)))
    return f"{seeds[0]} to {seeds[-1]}" if in_a_row else ",".join(map(str, seeds))


def _sweep_text(grid: Grid) -> str:
    axes = {key: dict.fromkeys(x.values[key] for x in grid.settings) for key in grid.settings[0].values}
    return " ".join(f"--sweep {key}={','.join(values)}" for key, values in axes.items()) or "no --sweep"
