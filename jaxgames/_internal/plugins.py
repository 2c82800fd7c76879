"""Users' own code that registers games, learners, networks and players. No file that is read names any."""

import functools
import importlib
import logging
from collections.abc import Iterable, Mapping
from typing import Any

from jaxgames.errors import InputError, unknown

GROUP = "jaxgames.plugins"
CATALOGS: dict[str, str] = {}
"""For each kind of thing, the module that registers ours. It is imported when one is first asked for."""
_log = logging.getLogger(__name__)


class UnregisteredError(InputError):
    """A name that the user's own code may register."""


def unregistered(kind: str, name: object, choices: Iterable[str]) -> UnregisteredError:
    return UnregisteredError(f"{unknown(kind, name, choices)}. For one of your own, add --import FILE")


@functools.cache
def load_installed() -> None:
    """Imports every entry point of the group, once. A broken one does not stop the rest."""
    from importlib import metadata

    for entry in metadata.entry_points(group=GROUP):
        try:
            entry.load()
        except Exception as error:
            _log.warning("the plugin %s (%s) failed to import: %r", entry.name, entry.value, error)


def load_shipped(kind: str, before: Any = None) -> None:
    """Registers ours of this kind. A user's thing comes after them, so that it cannot take a name of ours."""
    if not str(getattr(before, "__module__", "")).startswith("jaxgames."):
        importlib.import_module(CATALOGS[kind])


def names(kind: str, registry: Mapping[str, Any]) -> list[str]:
    """All of them. Games keep their catalog's order, and the rest register in no fixed one."""
    load_shipped(kind)
    load_installed()
    return list(registry) if kind == "game" else sorted(registry)


def look_up(kind: str, registry: Mapping[str, Any], name: object) -> Any:
    if name not in registry:
        load_shipped(kind)
    if name not in registry and name not in (choices := names(kind, registry)):
        raise unregistered(kind, name, choices)
    return registry[str(name)]


def check_name(kind: str, name: object, new: Any, old: Any = None) -> None:
    """`old` is what has that name now. A notebook's cell may run again, and then replaces it."""
    if not (isinstance(name, str) and name.replace("-", "_").isidentifier() and name == name.lower()):
        raise ValueError(f"a {kind}'s name is a string of lower-case letters, digits and _, not {name!r}")
    if old is not None and _origin(old) != _origin(new):
        raise ValueError(f"a {kind} named {name!r} is already registered")


def _origin(thing: Any) -> tuple[Any, Any]:
    return getattr(thing, "__module__", None), getattr(thing, "__qualname__", id(thing))
