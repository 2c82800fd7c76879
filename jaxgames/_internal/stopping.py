"""Ends a command within seconds of Ctrl-C or SIGTERM, even in the middle of a compiled call.

Python runs a signal's handler only between such calls, and one call can take hours. So a thread is woken by
the signal itself, gives the command a moment to stop in its own way, and then ends the process.
"""

import contextlib
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn

_SECONDS = 2.0


class _Section(NamedTuple):
    seconds: float
    last_act: Callable[[], object] | None


_sections = [_Section(_SECONDS, None)]
_changed_at = 0.0
_lock = threading.RLock()
_signals: list[int] = []


@contextlib.contextmanager
def grace_period(seconds: float = _SECONDS, last_act: Callable[[], object] | None = None) -> Iterator[None]:
    """Within the block, a signal waits this long for the code to heed it.

    If it does not, another thread calls the `last_act` of each open block, innermost first, and ends the
    process. The block cannot end in the meantime. Without `watch_signals`, none of this happens.
    """
    global _changed_at
    with _lock:
        _sections.append(_Section(seconds, last_act))
        _changed_at = time.monotonic()
    try:
        yield
    finally:
        with _lock:
            _sections.pop()
            _changed_at = time.monotonic()


def watch_signals() -> None:
    """For the main thread of a command's own process."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    threading.Thread(target=_watch, args=[reader], daemon=True).start()


def exit_if_signalled(status: int) -> None:
    """Python's own exit would wait for any compiled call that is still running."""
    if _signals:
        _exit(status)


def _watch(reader: socket.socket) -> None:
    while (first := reader.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        pass
    _signals.append(first)
    began = time.monotonic()
    reader.settimeout(0.1)
    while True:
        with contextlib.suppress(TimeoutError):
            if reader.recv(1)[0] == signal.SIGINT == first:  # A second Ctrl-C does not wait.
                _exit(128 + first)
        with _lock:
            if time.monotonic() - max(began, _changed_at) > _sections[-1].seconds:
                try:
                    for act in filter(None, [section.last_act for section in reversed(_sections)]):
                        act()
                finally:
                    _exit(128 + first)


def _exit(status: int) -> NoReturn:
    with contextlib.suppress(OSError, ValueError):
        if sys.stderr.isatty():
            print("\x1b[?25h", file=sys.__stderr__)  # A progress bar may have hidden the cursor.
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)
