"""The cores that this process may use. It imports no JAX."""

import os

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_a_spare_thread() -> None:
    """With one thread, JAX 0.12 frees no scratch memory of a matrix product until the whole call returns."""
    if CORES == 1 and "NPROC" not in os.environ:
        os.environ.setdefault("PJRT_NPROC", "2")
