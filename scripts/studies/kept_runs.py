"""The runs of a long study. Each is saved when it finishes, so that a stopped study can resume."""

import functools
import hashlib
import json
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames import Game, rollout
from jaxgames._internal.batching import THREADS
from jaxgames._internal.files import write_whole
from jaxgames._internal.memory import make_room_for_programs
from jaxgames._internal.progress import progress_bar
from jaxgames.agents import load
from jaxgames.errors import InputError

FORMAT_VERSION, RUNS = 1, "runs"
_FINGERPRINT_GAMES = 200


class Run(NamedTuple):
    settings: dict[str, Any]
    """As JSON. A kept run is used only if its settings were the same."""
    make: Callable[[Callable[[], None]], Any]
    """Returns the results, as JSON. It calls its argument regularly, which raises if the study stops."""
    as_today: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """From a kept run's settings to the form that they have now."""


class _StoppedError(Exception):
    pass


@functools.cache
def fingerprint(game: Game, player: str) -> str:
    """A digest of a player's moves in some fixed games, for the settings of a run that depends on it."""
    policies = [load(player, game)] * game.num_players
    keys = jax.random.split(jax.random.key(0, impl="threefry2x32"), _FINGERPRINT_GAMES)
    games = jax.jit(jax.vmap(lambda key: rollout(game, policies, key)))(keys)
    return hashlib.sha256(np.asarray(games.actions, "<i4")[games.live].tobytes()).hexdigest()[:16]


def finish_runs(
    folder: Path, title: str, runs: Mapping[str, Run], side_by_side: bool = True
) -> dict[str, Any]:
    """A small batch cannot fill several cores, so runs go side by side, in threads that share compiles."""
    paths = {name: folder / RUNS / f"{name}.json" for name in runs}
    done = {name: _read(path, runs[name]) for name, path in paths.items() if path.exists()}
    stop = threading.Event()

    def check_stop() -> None:
        if stop.is_set():
            raise _StoppedError

    def make(name: str) -> Any:
        make_room_for_programs()
        kept = {"settings": _settings(runs[name]), "results": runs[name].make(check_stop)}
        write_whole(paths[name], (json.dumps(kept) + "\n").encode())
        return kept["results"]

    threads = THREADS if side_by_side else 1
    with progress_bar(title, len(runs)) as show, ThreadPoolExecutor(threads) as pool:
        show(len(done))
        try:
            waiting = {pool.submit(make, name): name for name in runs if name not in done}
            for finished in as_completed(waiting):
                done[waiting[finished]] = finished.result()
                show(len(done))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return {name: done[name] for name in runs}


def _read(path: Path, run: Run) -> Any:
    try:
        kept = json.loads(path.read_bytes())
        settings, results = run.as_today(dict(kept["settings"])), kept["results"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; remove it, and that run is made again") from None
    if changed := [key for key, value in _settings(run).items() if value != settings.get(key)]:
        raise InputError(
            f"{path} is from a study of another size or with other settings or players: it differs in "
            f"{', '.join(changed)}; choose another --out"
        )
    return results


def _settings(run: Run) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, **run.settings}
