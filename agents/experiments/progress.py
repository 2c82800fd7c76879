"""Checkpoints of a part in progress. Each process writes its own rows, and any other can read them."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames._internal.files import PARTIAL
from jaxgames.agents.experiments import hosts
from jaxgames.agents.experiments.grid import Member
from jaxgames.agents.experiments.logs import read_metrics
from jaxgames.agents.experiments.program import Carry, Program
from jaxgames.agents.experiments.testing import Columns
from jaxgames.agents.storage import checkpoints, players, reopening, runs, weights
from jaxgames.agents.storage.config import RunConfig
from jaxgames.errors import InputError

_KEPT = 2


class Progress(NamedTuple):
    """In numpy, with a row for each of this process's members."""

    games: int
    carry: tuple[Any, Columns]
    history: list[Columns]
    """The finished stages."""


def save(folder: Path, members: np.ndarray, saved: Progress) -> None:
    """The checkpoint appears whole, or not at all. Only then do the older ones go."""
    final, partial = (folder / f"{saved.games}{suffix}" for suffix in ("", PARTIAL))
    members = np.unique(members)  # Any further rows repeat the last member.
    state, metrics = jax.tree.map(lambda x: x[: len(members)], saved.carry)
    # `tree.map` would sort the columns.
    history = [{name: column[: len(members)] for name, column in stage.items()} for stage in saved.history]

    def prepare() -> None:
        _clear_partial(folder)
        partial.mkdir(parents=True)

    def write() -> None:
        piece = checkpoints.piece_of(partial, jax.process_index())
        progress: dict[str, Any] = {f"metrics.{name}": column for name, column in metrics.items()}
        if hosts.is_leader():
            # A lone run's state is stored as its learner has it, without an axis of members.
            arrays = jax.tree.map(lambda x: x[0, ...], state) if len(members) == 1 else state
            checkpoints.write_arrays(piece / checkpoints.STATE, checkpoints.by_name(arrays))
        else:  # In any other process, orbax silently skips numpy arrays.
            piece.mkdir()
            progress |= {f"state.{name}": array for name, array in checkpoints.by_name(state).items()}
        for name in history[0] if history else ():
            progress[f"history.{name}"] = np.stack([stage[name] for stage in history], axis=1)
        np.savez(piece / checkpoints.PROGRESS, members=members, **progress)

    def commit() -> None:
        if final.exists():  # It was saved before its test match.
            final.rename(folder / f"{saved.games}.untested{PARTIAL}")
        checkpoints.commit(partial, final)
        for old in checkpoints.newest_first(folder)[_KEPT:]:
            old.rename(old.with_suffix(PARTIAL))  # A kill must not leave half of it under its name.

    try:
        hosts.on_leader(prepare)
        hosts.everywhere(write)
        hosts.on_leader(commit)
    finally:
        if hosts.is_leader():
            _clear_partial(folder)


def restore(folder: Path, members: np.ndarray, one_carry: Carry, config: RunConfig) -> Progress | None:
    """From the newest whole checkpoint, if there is one."""

    def choose() -> str | None:
        _clear_partial(folder)
        while (whole := checkpoints.newest_whole(folder, _set_aside)) and not (
            whole / checkpoints.PROGRESS
        ).exists():
            shutil.rmtree(whole)  # It holds a player, but not what a run needs to go on.
        return whole.name if whole else None

    name = hosts.on_leader(choose)
    if name is None:
        return None
    shapes = checkpoints.by_name(one_carry[0])
    leaves, arrays = checkpoints.read_members(folder / name, members)
    leaves = reopening.migrated(leaves, config)

    def section(prefix: str) -> Columns:
        return {key.removeprefix(prefix): x for key, x in arrays.items() if key.startswith(prefix)}

    state = jax.tree.unflatten(jax.tree.structure(one_carry[0]), [leaves[leaf] for leaf in shapes])
    columns = section("history.")
    stages = columns["games"].shape[1] if columns else 0
    history = [{key: column[:, stage] for key, column in columns.items()} for stage in range(stages)]
    return Progress(int(name), (state, section("metrics.")), history)


def of_finished_members(folder: Path, members: Sequence[Member], program: Program) -> Progress:
    """A finished sweep keeps no checkpoints, so its extension begins from the members' own files."""
    shapes, types = checkpoints.by_name(program.one_carry[0]), program.column_types
    before = program.config.extended((program.config.extensions or [])[:-1])
    states = [players.read(folder / member.folder / weights.WHOLE).arrays for member in members]
    logs = [read_metrics(folder / member.folder, program.config, is_finished=False) for member in members]
    for member, columns in zip(members, logs, strict=True):
        if not types.keys() <= columns.keys() or len(columns["games"]) < len(before.update_ranges):
            raise InputError(
                f"{folder / member.folder / runs.METRICS} has lost rows or columns, so it cannot go on"
            )
    history = [
        {name: np.array([columns[name][stage] for columns in logs], kind) for name, kind in types.items()}
        for stage in range(len(before.update_ranges))
    ]
    leaves = [np.stack([state[name] for state in states]) for name in shapes]
    state = jax.tree.unflatten(jax.tree.structure(program.one_carry[0]), leaves)
    metrics = {name: history[-1][name] for name in program.one_carry[1]}
    return Progress(before.update_ranges[-1].stop * before.batch_size, (state, metrics), history)


def logged_history(folder: Path) -> Columns | None:
    """The columns of a lone run's `metrics.csv`, from its newest checkpoint, which users do not edit."""
    progress = [checkpoint / checkpoints.PROGRESS for checkpoint in checkpoints.newest_first(folder)[:1]]
    if not progress or not progress[0].exists():
        return None
    with np.load(progress[0]) as file:
        return {key.removeprefix("history."): file[key][0] for key in file if key.startswith("history.")}


def _set_aside(checkpoint: Path) -> None:
    aside = checkpoint.with_suffix(".damaged")
    shutil.rmtree(aside, ignore_errors=True)
    checkpoint.rename(aside)


def _clear_partial(folder: Path) -> None:
    for partial in folder.glob(f"*{PARTIAL}"):
        shutil.rmtree(partial, ignore_errors=True)
