"""How much memory a program may still use."""

import gc
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax

from jaxgames._internal.batching import default_device

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For each version of control groups: the limit, the use, and the part of the use that is a cache of files.
_VERSION_2 = "memory.max", "memory.current", "inactive_file"
_VERSION_1 = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
_MAPPINGS, _MOST_MAPPINGS = Path("/proc/self/maps"), Path("/proc/sys/vm/max_map_count")


def free_on_device(processes_on_host: int = 1) -> float:
    """In bytes, or infinity if an accelerator's allocator does not say."""
    if (
        device := default_device()
    ).platform == "cpu":  # Its devices share the host's memory, in all processes.
        return _free_on_host() / (jax.local_device_count("cpu") * processes_on_host)
    statistics = device.memory_stats() or {}
    return statistics.get("bytes_limit", math.inf) - statistics.get("bytes_in_use", 0)


def planned_bytes(compiled: Any) -> int:
    """The most that a compiled program holds at once, as XLA plans it."""
    sizes = compiled.memory_analysis()
    results = sizes.output_size_in_bytes - sizes.alias_size_in_bytes
    return sizes.argument_size_in_bytes + sizes.temp_size_in_bytes + results


def _free_on_host() -> float:
    """Docker and Slurm enforce their limits through control groups, which the system's own count ignores."""
    import psutil  # `import jaxgames` loads only JAX and numpy.

    room = [psutil.virtual_memory().available, *_room_in_control_groups()]
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):  # Slurm may also poll, with no group.
        room.append(megabytes * 2**20 - psutil.Process().memory_info().rss)
    return max(min(room), 0)


def _room_in_control_groups() -> Iterator[int]:
    """What is left under the limit of the process's group, and of each group above it."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        limit, used, cached = _VERSION_1 if controllers else _VERSION_2
        for group in (Path(name), *Path(name).parents):
            folder = _GROUPS / controllers / group.relative_to("/")
            try:
                room = int((folder / limit).read_text()) - int((folder / used).read_text())
            except (OSError, ValueError):  # The group is hidden from a container, or its limit is "max".
                continue
            lines = (
                (folder / "memory.stat").read_text().splitlines() if (folder / "memory.stat").exists() else []
            )
            yield room + sum(int(line.split()[1]) for line in lines if line.split()[0] == cached)


def make_room_for_programs() -> bool:
    """Drops JAX's cached programs if there are very many. Returns whether there is then room for more.

    On a CPU a program holds up to a few thousand memory mappings, and XLA crashes at Linux's limit on them.
    """
    if _share_of_mappings() < 0.5:
        return True
    jax.clear_caches()
    gc.collect()
    return _share_of_mappings() < 0.85


def _share_of_mappings() -> float:
    if not _MOST_MAPPINGS.exists():
        return 0
    return _MAPPINGS.read_bytes().count(b"\n") / int(_MOST_MAPPINGS.read_text())


def size_text(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.3g} MB"
