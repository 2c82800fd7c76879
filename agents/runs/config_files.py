"""Settings as TOML: the shipped configs, users' files, and a command's `key=value`."""

import os
import tomllib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from jaxgames.errors import InputError, about_file, unknown

MAX_BYTES, MAX_DEPTH = 1_000_000, 16
_TOO_DEEP = f"a value is nested more than {MAX_DEPTH} deep"


def shipped_configs() -> dict[str, Path]:
    files = sorted(Path(str(file)) for file in resources.files("jaxgames.configs").iterdir())
    return {file.stem: file for file in files if file.suffix == ".toml"}


def find_config(name: str) -> Path:
    """A shipped config, or else the file at that path."""
    shipped = shipped_configs()
    if name not in shipped and not Path(name).is_file():
        raise unknown("config", name, [*shipped, "or the path of a TOML file"])
    return shipped.get(name, Path(name))


def read_settings(path: Path) -> dict[str, Any]:
    with about_file(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is larger than the limit for a config, {MAX_BYTES:,} bytes")
        try:
            return _parsed(path.read_text(encoding="utf-8-sig"))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"it is not valid TOML: {error}") from None


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Reads `key=value` texts. A value is TOML, but a string needs no quotes."""
    return {key: parse_value(text) for key, text in map(split_assignment, assignments)}


def split_assignment(assignment: str) -> tuple[str, str]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise InputError(f"{assignment!r} is not of the form key=value")
    return _plain_key(key), text


def parse_value(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return _parsed(f"value = {'0' * text.startswith('.')}{text}")["value"]  # TOML refuses .5
    except tomllib.TOMLDecodeError:
        return text


def as_toml(value: Any, depth: int = 0) -> Any:
    """A copy with the types that TOML has, whatever Python gave, and with keys as the code writes them."""
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    if isinstance(value, np.generic | np.ndarray | os.PathLike):
        return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()
    if not isinstance(value, dict):
        return [as_toml(x, depth + 1) for x in value] if isinstance(value, list | tuple) else value
    table: dict[str, Any] = {}
    for key, entry in value.items():
        if _plain_key(key) in table:
            raise InputError(f"the config key {_plain_key(key)!r} is set twice")
        table[_plain_key(key)] = as_toml(entry, depth + 1)
    return table


def _parsed(text: str) -> dict[str, Any]:
    try:
        return as_toml(tomllib.loads(text))
    except RecursionError:
        raise InputError(_TOO_DEEP) from None


def _plain_key(key: str) -> str:
    return key.lower().replace("-", "_")
