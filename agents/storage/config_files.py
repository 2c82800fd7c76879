"""Configs as TOML: the shipped ones and users' files, with any changes."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from jaxgames._internal.files import write_whole
from jaxgames.agents.storage.assignments import parse_assignments, plain_key
from jaxgames.agents.storage.config import RunConfig, validate
from jaxgames.errors import InputError, unknown

MAX_BYTES = 1_000_000


def shipped_configs() -> dict[str, Path]:
    files = sorted(Path(str(file)) for file in resources.files("jaxgames.configs").iterdir())
    return {file.stem: file for file in files if file.suffix == ".toml"}


def find_config(name: str) -> Path:
    """A shipped config, or else the file at that path."""
    shipped = shipped_configs()
    if name not in shipped and not Path(name).is_file():
        raise unknown("config", name, [*shipped, "or the path of a TOML file"])
    return shipped.get(name, Path(name))


def read_config(path: Path, overrides: Iterable[str] = ()) -> RunConfig:
    return config_with(read_settings(path), parse_assignments(overrides))


def read_settings(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit for a config, {MAX_BYTES:,} bytes")
    try:
        return _with_plain_keys(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def config_with(given: Mapping[str, Any], changes: Mapping[str, Any]) -> RunConfig:
    """A change may name one entry of a table, as `game_options.rules` does."""
    settings = _with_plain_keys(dict(given))
    for key, value in _with_plain_keys(dict(changes)).items():
        table, dot, entry = key.partition(".")
        if dot and isinstance(settings.setdefault(table, {}), dict):
            settings[table][entry] = value
        else:
            settings[key] = value
    return validate(settings)


def write_config(path: Path, config: RunConfig) -> None:
    write_whole(path, tomli_w.dumps(config.model_dump(exclude_none=True)).encode())


def _with_plain_keys(table: Any) -> Any:
    """A copy with the types that TOML has, whatever Python gave."""
    if isinstance(table, np.generic | np.ndarray | os.PathLike):
        return os.fspath(table) if isinstance(table, os.PathLike) else table.tolist()
    if not isinstance(table, dict):
        return list(map(_with_plain_keys, table)) if isinstance(table, list | tuple) else table
    plain: dict[str, Any] = {}
    for key, value in table.items():
        if plain_key(key) in plain:
            raise InputError(f"the config key {plain_key(key)!r} is set twice")
        plain[plain_key(key)] = _with_plain_keys(value)
    return plain
