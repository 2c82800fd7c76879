"""The commands' cache of compiled programs: bounded, and mended when an entry is damaged."""

import contextlib
import glob
import re
import warnings
from pathlib import Path
from typing import Any

import jax
import platformdirs

MAX_BYTES = 500_000_000
_DAMAGED = r"Error reading persistent compilation cache entry for '([^']+)'"


def use_by_default() -> None:
    if jax.config.values["jax_compilation_cache_dir"] is None:
        use(platformdirs.user_cache_path("jaxgames"))


def use(folder: Path) -> None:
    """JAX's own bound is not used, since it needs `flock`, which a cluster's home folders may lack."""
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    _prune(folder)
    _drop_damaged_entries(folder)


def _prune(folder: Path) -> None:
    """Keeps the entries that were last written or read."""
    with contextlib.suppress(OSError):  # Another process may be pruning too.
        entries = [(path.stat(), path) for path in folder.glob("*-cache")]
        total = 0
        for status, path in sorted(entries, key=lambda x: -max(x[0].st_atime, x[0].st_mtime)):
            total += status.st_size
            if total > MAX_BYTES:
                path.unlink()


def _drop_damaged_entries(folder: Path) -> None:
    """JAX warns of an entry that a kill cut short, compiles again, and writes only if the entry is gone."""
    show = warnings.showwarning

    def drop_or_show(message: Warning | str, *arguments: Any, **keywords: Any) -> None:
        if not (damaged := re.match(_DAMAGED, str(message))):
            return show(message, *arguments, **keywords)
        for path in folder.glob(f"{glob.escape(damaged[1])}*-cache"):  # It names the function, not the entry.
            with contextlib.suppress(OSError):
                path.unlink()
        return None

    warnings.filterwarnings("always", _DAMAGED)
    warnings.showwarning = drop_or_show
