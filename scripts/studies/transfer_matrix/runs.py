"""The runs of the transfer matrix: one network trained on some of four games, and tested on them."""

import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

import jaxgames
from jaxgames.agents import CardQ, load
from jaxgames.agents.core.training import run_stage
from jaxgames.scripts.studies.kept_runs import Run, fingerprint, finish_runs

GAMES: dict[str, Any] = {x: jaxgames.make(x) for x in ("euchre", "sergeant_major", "oh_hell", "five_hundred")}
SETTINGS: dict[str, Any] = {"encoding": "goals", "units": 64, "exploration": 0.05, "discount": 0.95}
LEARNING_RATE, TRICKS_IN_TURN = 0.07, 160
FINE_TUNING_SHARES = 1 / 32, 1 / 8
"""Of a specialist's training. Each is a run of its own, whose learning rate falls to 0."""
_TRICKS_OF_GAME = {"euchre": 40, "sergeant_major": 80, "oh_hell": 10, "five_hundred": 160}
"""About the longest game of a batch, for which an update lasts."""
_TEST_SEED = 1000
Check = Callable[[], None]


class Size(NamedTuple):
    seeds: int
    turns: int
    """A specialist's training. A turn is about `TRICKS_IN_TURN` gradient steps at one game."""
    test_steps: int
    """The decisions of one test match, about."""


def games_of_test(size: Size, name: str) -> int:
    return max(round(size.test_steps / GAMES[name].typical_steps / 12), 1) * 12


def run_all(folder: Path, size: Size) -> dict[str, np.ndarray]:
    """By "NETWORK at GAME": float[seeds], the share of wins against `basic`."""
    experiments: dict[str, Callable[..., dict[str, float]]] = {
        "all": _on_all,
        **{name: functools.partial(_specialist, name) for name in GAMES},
        **{f"without_{name}": functools.partial(_on_the_others, name) for name in GAMES},
    }
    settings = SETTINGS | {"learning_rate": LEARNING_RATE, "turns": size.turns, "test_steps": size.test_steps}
    settings["basic"] = [fingerprint(game, "basic") for game in GAMES.values()]
    runs = {
        f"{name}_seed_{seed}": Run(settings | {"seed": seed}, functools.partial(make, size, seed))
        for seed in range(size.seeds)
        for name, make in experiments.items()
    }
    wins: dict[str, list[float]] = {}
    for label, won in itertools.chain.from_iterable(
        map(dict.items, finish_runs(folder, "training", runs).values())
    ):
        wins.setdefault(label, []).append(won)
    return {label: np.array(by_seed) for label, by_seed in wins.items()}


def _specialist(name: str, size: Size, seed: int, check_stop: Check) -> dict[str, float]:
    state = _trained([name], size.turns, seed, check_stop)
    found = {f"{name} at {game}": _wins(state, game, size, seed) for game in GAMES}
    found[f"untrained at {name}"] = _wins(_trained([name], 0, seed, check_stop), name, size, seed)
    return found | _short_runs("from scratch", name, None, size, seed, check_stop)


def _on_all(size: Size, seed: int, check_stop: Check) -> dict[str, float]:
    state = _trained(list(GAMES), size.turns, seed, check_stop)
    return {f"all at {game}": _wins(state, game, size, seed) for game in GAMES}


def _on_the_others(name: str, size: Size, seed: int, check_stop: Check) -> dict[str, float]:
    others = [game for game in GAMES if game != name]
    state = _trained(others, -(-size.turns // len(others)), seed, check_stop)
    found = {f"others at {name}": _wins(state, name, size, seed)}
    return found | _short_runs("fine-tuned", name, state, size, seed, check_stop)


def _short_runs(
    label: str, name: str, start: Any, size: Size, seed: int, check_stop: Check
) -> dict[str, float]:
    found = {}
    for share in FINE_TUNING_SHARES:
        state = _trained([name], max(round(share * size.turns), 1), seed, check_stop, start)
        found[f"{label} for {share} at {name}"] = _wins(state, name, size, seed)
    return found


def _trained(names: Sequence[str], turns: int, seed: int, check_stop: Check, start: Any = None) -> Any:
    """After so many turns at each game, in rotation. One compiled program for each game serves every run."""
    init_key, loop_key = jax.random.split(jax.random.key(seed))
    state = _learner(names[0]).init(init_key) if start is None else jax.tree.map(jax.numpy.copy, start)
    for turn, name in itertools.product(range(turns), names):
        check_stop()
        updates, key = (
            TRICKS_IN_TURN // _TRICKS_OF_GAME[name],
            jax.random.fold_in(loop_key, list(GAMES).index(name)),
        )
        learner = _learner(name).replace(learning_rate=LEARNING_RATE * (1 - turn / turns))
        state, _ = jax.block_until_ready(run_stage(learner, state, key, turn * updates, (turn + 1) * updates))
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(state)):
        raise RuntimeError(f"the network diverged at {', '.join(names)}, with seed {seed}")
    return state


def _wins(state: Any, name: str, size: Size, seed: int) -> float:
    """Every network of a seed meets the same deals."""
    game, key = GAMES[name], jax.random.key(_TEST_SEED + seed)
    players = _learner(name).policy(state), load("basic", game)
    return round(jaxgames.match(game, *players, key, games_of_test(size, name), duplicate=True).win, 5)


def _learner(name: str) -> CardQ:
    return CardQ(GAMES[name], **SETTINGS)
