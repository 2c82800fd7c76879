"""Folders and files that the commands write."""

import contextlib
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from jaxgames._internal import stopping
from jaxgames.agents.runs.locking import UNFINISHED, claimed, names_in, refuse_as_used
from jaxgames.errors import InputError


@contextlib.contextmanager
def fresh_folder(chosen: Path | None, default: Path) -> Iterator[Path]:
    """Claims an empty folder for work that cannot be resumed.

    The work goes into a hidden subfolder, and moves up once it is whole. So a failure removes only that.

    Args:
        chosen: The folder that the user chose, which must be new or empty.
        default: With none chosen, the folder is the first free `default-N`.

    Yields:
        The subfolder.

    Raises:
        InputError: If the chosen folder holds anything.
    """

    def check(folder: Path) -> None:
        if UNFINISHED in (names := names_in(folder)):
            raise InputError(
                f"{folder} holds work that is still running or was killed; remove it, or choose another --out"
            )
        if names:
            refuse_as_used(folder)

    with contextlib.ExitStack() as stack, _sigterm_as_exit():
        work = stack.enter_context(claimed(chosen, default, check)) / UNFINISHED
        failure = stack.enter_context(contextlib.ExitStack())
        failure.callback(shutil.rmtree, work, ignore_errors=True)
        with stopping.grace_period(last_act=stack.close):
            work.mkdir()
            yield work
        failure.pop_all()
        for path in (x for x in work.iterdir() if os.path.lexists(work.parent / x.name)):
            raise InputError(
                f"{work.parent} has gained a file named {path.name}, so the results stay in {work}"
            )
        for path in list(work.iterdir()):
            path.rename(work.parent / path.name)
        work.rmdir()


@contextlib.contextmanager
def lasting_folder(folder: Path, results: str) -> Iterator[Path]:
    """Claims a folder for work that goes on after a stop. Whatever is written in it is kept.

    Args:
        folder: A folder that is new or empty, or that holds such work.
        results: The subfolder in which the work keeps JSON files, and by which its folder is recognised.

    Yields:
        The folder, with that subfolder made.

    Raises:
        InputError: If the folder holds something else, or another process is working in it.
    """

    def check(folder: Path) -> None:
        if names_in(folder) - {results} and not any(folder.glob(f"{results}/*.json")):
            raise InputError(f"{folder} already exists and holds something else; choose another --out")

    with claimed(folder, folder, check):
        (folder / results).mkdir(exist_ok=True)
        yield folder


@contextlib.contextmanager
def _sigterm_as_exit() -> Iterator[None]:
    """A scheduler's SIGTERM would otherwise end the process with no clearing away."""
    usual_handler = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual_handler)
