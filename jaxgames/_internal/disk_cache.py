"""Results that are slow to make, kept in the user's cache folder. If that fails, they are made again."""

import contextlib
import functools
import json
import logging
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import platformdirs


def read(keys: Sequence[str]) -> dict[str, Any]:
    """The values of those keys that have one."""
    rows = _execute("SELECT * FROM results WHERE key IN (SELECT value FROM json_each(?))", list(keys))
    return {key: json.loads(value) for key, value in rows}


def write(results: Mapping[str, Any]) -> None:
    """The values are anything that JSON holds."""
    texts = {key: json.dumps(value) for key, value in results.items()}
    _execute("REPLACE INTO results SELECT key, value FROM json_each(?)", texts)


def path() -> Path:
    return platformdirs.user_cache_path("jaxgames") / "solved.sqlite"


def _execute(query: str, argument: Any) -> list[Any]:
    try:
        path().parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(path(), timeout=30)) as database, database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID"
            )
            return database.execute(query, [json.dumps(argument)]).fetchall()
    except (OSError, sqlite3.Error) as error:
        _warn_once(str(error))
        return []


@functools.cache
def _warn_once(error: str) -> None:
    logging.getLogger(__name__).warning("the cache %s is not used (%s); it is safe to delete", path(), error)
