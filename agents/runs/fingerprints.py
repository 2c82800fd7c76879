"""Digests of a user's game and players, by which a run notices an edit before it goes on."""

import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxgames
from jaxgames.agents.players.registry import makers_for
from jaxgames.agents.runs.checkpoint import checksum
from jaxgames.core import Game, Policy


class Fingerprints:
    """Each is made once, however many settings share it."""

    def __init__(self, load: Callable[[str, Game], Policy]) -> None:
        self._load = load
        self._of_game, self._of_player = functools.cache(_of_game), functools.cache(self._player)

    def of(self, game: Game, players: list[str], files: list[str]) -> dict[str, str]:
        found = {f"the player {name}": self._of_player(name, game) for name in players}
        found |= {f"the file {name}": f"bytes {checksum([Path(name).read_bytes()])}" for name in files}
        return {name: x for name, x in {f"the game {game.name}": self._of_game(game), **found}.items() if x}

    def _player(self, name: str, game: Game) -> str | None:
        policy, make = self._load(name, game), makers_for(game).get(name)
        if make is None:
            return "weights " + checksum(map(np.asarray, jax.tree.leaves(policy)))
        return None if _is_ours(make) else _of_code(game, lambda state, action, key: policy(state, key))


def changed(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Code is lowered differently by other versions, so its digests compare only within one."""
    pairs = {name: (then[name].split(), now[name].split()) for name in then.keys() & now.keys()}
    return sorted(name for name, (old, new) in pairs.items() if old[:-1] == new[:-1] and old != new)


def _of_game(game: Game) -> str | None:
    def rules(state: Any, action: jax.Array, key: jax.Array) -> Any:
        seen = game.observe(state), game.legal_action_mask(state)
        return game.init(key), game.step(state, action, key), seen

    return None if _is_ours(type(game)) else _of_code(game, rules)


def _of_code(game: Game, function: Callable[..., Any]) -> str:
    """The lowered program has every rule and constant, and no comments."""
    key = jax.eval_shape(jax.random.key, 0)
    traced = jax.jit(function).trace(jax.eval_shape(game.init, key), np.int32(0), key)
    text = traced.lower(lowering_platforms=("cpu",)).as_text()
    names: dict[str, str] = {}  # Those of jitted functions, which become numbers.
    text = re.sub(r'@("[^"]*"|[\w.]+)', lambda name: names.setdefault(name[0], f"@{len(names)}"), text)
    return f"{jaxgames.__version__} {jax.__version__} {jax.default_backend()} {checksum([text.encode()])}"


def _is_ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").startswith("jaxgames.")
