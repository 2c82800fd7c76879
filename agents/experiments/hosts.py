"""The little that the processes of `jax.distributed` must agree on. Every process makes the same calls."""

import json
import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxgames._internal import stopping
from jaxgames.errors import InputError

SECONDS_FOR_OTHERS = 60.0
"""How long a process that is asked to stop waits for the others. If it left first, none could save."""
_MESSAGE_BYTES = 16384  # One size, so that it compiles once.


def is_leader() -> bool:
    return jax.process_index() == 0


def share(value: Any) -> list[Any]:
    """Every process's value, which is a little JSON. It waits for them all."""
    if jax.process_count() == 1:
        return [value]
    message = np.frombuffer(json.dumps(value).ljust(_MESSAGE_BYTES).encode(), np.uint8)
    try:
        with stopping.patience(SECONDS_FOR_OTHERS):
            return [json.loads(row.tobytes()) for row in multihost_utils.process_allgather(message)]
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        raise InputError("lost touch with another process; start them all again with --resume") from error


def everywhere(work: Callable[[], Any]) -> list[Any]:
    """Every process's result. A mistake or a failed write in one is raised in all, so that none waits."""
    if jax.process_count() == 1:
        return [work()]
    outcome: dict[str, Any]
    try:
        outcome = {"result": work()}
    except InputError as error:
        outcome = {"mistake": str(error)[:2000]}
    except OSError as error:
        outcome = {"system": [error.errno, error.strerror, error.filename and os.fspath(error.filename)]}
    outcomes = share(outcome)
    for outcome in outcomes:
        if "mistake" in outcome:
            raise InputError(outcome["mistake"])
        if "system" in outcome:
            raise OSError(*outcome["system"])
    return [outcome["result"] for outcome in outcomes]


def on_leader(work: Callable[[], Any]) -> Any:
    """Only the first process does the work, and all get its result."""
    return everywhere(lambda: work() if is_leader() else None)[0]


def leave() -> None:
    """After a signal. The other processes wait for this one."""
    if jax.distributed.is_initialized():
        with stopping.patience(SECONDS_FOR_OTHERS):
            jax.distributed.shutdown()
