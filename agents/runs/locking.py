"""Claims an output folder, so that no two processes write in one and no earlier work is overwritten."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

import filelock

from jaxgames.errors import InputError

UNFINISHED = ".unfinished"
"""It marks work that has begun and not ended."""
LEASE_SECONDS = 12.0
_LOCK, _LEASE = ".lock", ".lease"


@contextlib.contextmanager
def claimed(chosen: Path | None, default: Path, check: Callable[[Path], object]) -> Iterator[Path]:
    """Holds the chosen folder or else the first free `default-N`, until the block or the process ends.

    `check` raises an `InputError` for a folder that cannot be used. One that stays empty is removed again.
    """
    for folder in [chosen] if chosen else numbered(default):
        with contextlib.ExitStack() as stack:
            try:
                check(folder)  # Before the lock too, so that a stranger's folder is left untouched.
                stack.enter_context(_locked(folder))
                check(folder)
            except InputError:
                if chosen:
                    raise
                continue
            yield folder
            return


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock: filelock.BaseFileLock = filelock.FileLock(
        folder / _LOCK, thread_local=False, fallback_to_soft=False
    )
    try:
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise
        except OSError:  # Some Lustre and NFS mounts have no `flock`.
            lock = filelock.SoftFileLease(folder / _LEASE, lease_duration=LEASE_SECONDS, thread_local=False)
            lock.acquire(timeout=1.5 * LEASE_SECONDS)
    except filelock.Timeout:
        raise InputError(f"another process is working in {folder}; choose another --out") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Windows removes it as it is released.
            (folder / _LOCK).unlink()
        lock.release()
        with contextlib.suppress(OSError):
            for path in made:
                path.rmdir()


def numbered(default: Path) -> Iterator[Path]:
    """`default-1`, `default-2` and so on."""
    return (default.with_name(f"{default.name}-{number}") for number in itertools.count(1))


def names_in(folder: Path) -> set[str]:
    """What a folder holds, apart from its lock."""
    if os.path.lexists(folder) and not folder.is_dir():
        refuse_as_used(folder)
    return {path.name for path in folder.glob("*")} - {_LOCK, _LEASE}


def refuse_as_used(folder: Path) -> NoReturn:
    raise InputError(f"{folder} already exists and is not an empty folder; choose another --out")
