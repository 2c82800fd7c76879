"""A progress bar on standard error."""

import contextlib
from collections.abc import Callable, Iterator

from rich import progress
from rich.console import Console


@contextlib.contextmanager
def progress_bar(title: str, total: int, visible: bool = True) -> Iterator[Callable[..., None]]:
    """Gives `show(done, note="")`. Where there is no terminal, only the finished bar is printed."""
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[note]}", markup=False),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), redirect_stdout=False, disable=not visible
    ) as bar:
        task = bar.add_task(title, total=total, note="")
        yield lambda done, note="": bar.update(task, completed=done, note=note)
