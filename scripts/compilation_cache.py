"""The commands' cache of compiled programs: bounded, and emptied when it is damaged."""

import contextlib
import re
import warnings
from pathlib import Path
from typing import Any

import jax
import platformdirs

MAX_BYTES = 500_000_000
_DAMAGED = "Error (reading|writing) persistent compilation cache"


def use_by_default() -> None:
    if jax.config.values["jax_compilation_cache_dir"] is None:
        use(platformdirs.user_cache_path("jaxgames"))


def use(folder: Path) -> None:
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_compilation_cache_max_size", MAX_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    show = warnings.showwarning

    def empty_or_show(message: Warning | str, *arguments: Any, **keywords: Any) -> None:
        """After a kill during a write, JAX would warn on every later run, and never mend the entry."""
        if not re.match(_DAMAGED, str(message)):
            return show(message, *arguments, **keywords)
        for path in (x for pattern in ("*-cache", "*-atime", ".lockfile") for x in folder.glob(pattern)):
            with contextlib.suppress(OSError):
                path.unlink()
        return None

    warnings.filterwarnings("always", _DAMAGED)
    warnings.showwarning = empty_or_show
