"""Writes that a kill or a power cut cannot leave half done."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

PARTIAL = ".partial"


@contextlib.contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Gives a path to write, which then replaces the file: that has its old content or all of the new."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        yield partial
        flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with written_whole(path) as partial:
        partial.write_bytes(content)


@contextlib.contextmanager
def written_new(path: Path) -> Iterator[Path]:
    """Makes an empty file to write: this one or, if someone has just taken the name, the next free one."""
    for free in free_names(path):
        with contextlib.suppress(FileExistsError):
            free.touch(exist_ok=False)
            break
    try:
        yield free
    except BaseException:
        free.unlink()
        raise


def free_names(path: Path) -> Iterator[Path]:
    """Of `NAME.x`, `NAME-2.x`, `NAME-3.x` and so on, those that do not exist."""
    later = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return (x for x in itertools.chain([path], later) if not os.path.lexists(x))


def flush(path: Path) -> None:
    """Waits until the file's content is on the disk."""
    with path.open("ab") as file:
        os.fsync(file)
