"""The open games. Each tab has its own, under a name that cannot be guessed, and each is kept in a file."""

import abc
import contextlib
import json
import os
import re
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax

from jaxgames._internal.files import write_whole
from jaxgames.errors import InputError, about_file

MAX_OPEN = 200
FORMAT = 1


class GoneError(InputError):
    pass


class StaleError(InputError):
    pass


def refuse(fault: str | None) -> None:
    """A fault is both why a request is refused and why its control is disabled."""
    if fault:
        raise InputError(fault)


def secret_seed() -> int:
    return secrets.randbits(62)


def key_of(seed: int) -> jax.Array:
    return jax.random.fold_in(jax.random.key(seed >> 31), seed & 2**31 - 1)


class OpenGame(abc.ABC):
    def __init__(self) -> None:
        self.name, self.version, self.lock = secrets.token_hex(16), 0, threading.Lock()
        self.warning: str | None = None

    @abc.abstractmethod
    def view(self) -> dict[str, Any]:
        """As JSON, and only what the person may see."""

    @abc.abstractmethod
    def saved(self) -> dict[str, Any]:
        """As JSON, all that is needed to reopen it, with the name of its game under "game"."""

    @abc.abstractmethod
    def move(self, action: int) -> None:
        """The person's."""

    @abc.abstractmethod
    def advance(self) -> None:
        """The next step that is not the person's."""

    def shown(self, **options: Any) -> dict[str, Any]:
        return {"id": self.name, "version": self.version, "warning": self.warning, **self.view(**options)}


class OpenGames:
    """Past the limit, the game that has been idle longest is closed."""

    def __init__(self, folder: Path, reopen: Callable[[dict[str, Any]], OpenGame]) -> None:
        self._folder, self._reopen = folder, reopen
        self._open: dict[str, OpenGame] = {}
        """From the one that has been idle longest."""
        self._lock = threading.Lock()

    def add(self, game: OpenGame) -> dict[str, Any]:
        self._save(game)
        with contextlib.suppress(OSError):  # Another server may be closing the same ones.
            for path in sorted(self._folder.glob("*.json"), key=lambda x: x.stat().st_mtime_ns)[:-MAX_OPEN]:
                path.unlink()
        return game.shown()

    @contextlib.contextmanager
    def held(self, name: str, kind: type = OpenGame, version: int | None = None) -> Iterator[Any]:
        """With a version, only if the game is still as it was then."""
        game = self._used(self._open.get(name) or self._read(name))
        if not isinstance(game, kind):
            raise InputError("this kind of game has no such request")
        with game.lock:
            if version not in (None, game.version):
                raise StaleError("the game has moved on since you last saw it, so nothing was changed")
            yield game

    def change(self, name: str, kind: type, version: int, apply: Callable[[Any], None]) -> dict[str, Any]:
        with self.held(name, kind, version) as game:
            apply(game)
            game.version += 1
            self._save(game)
            return game.shown()

    def _save(self, game: OpenGame) -> None:
        """A game that cannot be saved goes on, with a warning."""
        saved = {"format": FORMAT, "version": game.version, **game.saved()}
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            write_whole(self._path(game.name), json.dumps(saved).encode())
            game.warning = None
        except OSError as error:
            game.warning = f"This game will end with the server, since {self._folder} cannot be written: "
            game.warning += f"{error.strerror}."
        self._used(game)

    def _used(self, game: OpenGame) -> OpenGame:
        with self._lock:
            game = self._open[game.name] = self._open.pop(game.name, game)
            if len(self._open) > MAX_OPEN:
                del self._open[next(iter(self._open))]
        with contextlib.suppress(OSError):
            os.utime(self._path(game.name), ns=(time.time_ns(),) * 2)
        return game

    def _read(self, name: str) -> OpenGame:
        if not (re.fullmatch("[0-9a-f]{32}", name) and self._path(name).exists()):
            raise GoneError(f"that game is closed: only the {MAX_OPEN} that were used last are kept")
        with about_file(self._path(name)):
            try:
                saved = json.loads(self._path(name).read_bytes())
                if saved["format"] > FORMAT:
                    raise InputError("a later version of jaxgames saved this game")
                game = self._reopen(saved)
                game.name, game.version = name, int(saved["version"])
            except InputError:
                raise
            except (KeyError, TypeError, ValueError):
                raise InputError("this saved game is damaged") from None
        return game

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.json"
