"""Each board-game player against perfect play: on both sources of positions, and on Pons's sets."""

import collections
import dataclasses
import functools
import importlib.util
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax

import jaxgames
from jaxgames._internal.batching import take
from jaxgames.agents import available_players, load
from jaxgames.agents.core.training import train_in_stages
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import find_config
from jaxgames.evaluation.grades import BUDGET, grade_moves, positions_to_grade
from jaxgames.evaluation.scorer import Scorer
from jaxgames.evaluation.solving import uses_book
from jaxgames.policies import trained_seat
from jaxgames.records.position_files import read_positions
from jaxgames.scripts.studies.kept_runs import Run

TRAINED_HERE = {
    "connect_four": ("connect_four_q", "connect_four_klent", "connect_four_quick"),
    "othello": ("othello_klent",),
}
"""Learners with no shipped weights. They are graded as their configs train them."""
PONS_GAME, PONS_BUDGET = "connect_four", 100_000_000
PONS_SETS = "L3_R1", "L2_R1", "L2_R2", "L1_R1", "L1_R2", "L1_R3"
_VERSIONS = {"alpha_zero": {"version": 2}}
"""A kept run of another player of that name is then refused."""
Check = Callable[[], None]


def players_of(name: str) -> list[str]:
    return [*available_players(jaxgames.make(name)), *TRAINED_HERE[name]]


def pons_folder() -> Path | None:
    """None unless both the sets and the opening book are there."""
    folder = Path(os.environ.get("JAXGAMES_REFERENCE_DATA", ""), PONS_GAME)
    return (
        folder
        if (folder / "Test_L1_R3").exists() and importlib.util.find_spec("bitbully_databases")
        else None
    )


def planned(
    positions: int, shipped: int | None, pons_positions: int, training_games: int | None
) -> dict[str, Run]:
    """`positions` are those of random play. With None, all of the `shipped` ones are graded."""
    runs = {}
    for name in TRAINED_HERE:
        for player in players_of(name):
            make = functools.partial(_player, name, player, training_games)
            runs[f"grades_{name}_{player.removeprefix(name + '_')}"] = Run(
                {"positions": positions, "shipped": shipped or "all", "training_games": training_games},
                functools.partial(_on_sources, name, make, {"competent": shipped, "random": positions}),
            )
            if name == PONS_GAME and (folder := pons_folder()):
                runs[f"pons_{player.removeprefix(name + '_')}"] = Run(
                    {"positions": pons_positions, "training_games": training_games}
                    | _VERSIONS.get(player, {}),
                    functools.partial(on_pons, folder, make, pons_positions, PONS_SETS),
                )
    return runs


@functools.cache
def _player(game_name: str, name: str, max_games: int | None) -> Any:
    if name not in TRAINED_HERE[game_name]:
        return load(name, game_name)
    config = read_config(find_config(name), [f"games={max_games}"] if max_games else [])
    learner = config.make_learner(load)
    stages = train_in_stages(learner, jax.random.key(config.seed), config.games, 64)
    return learner.policy(collections.deque(stages, 1)[0][1])


def _on_sources(
    name: str, player: Callable[[], Any], counts: dict[str, Any], check_stop: Check
) -> dict[str, Any]:
    game, key, policy = jaxgames.make(name), jax.random.split(jax.random.key(0))[0], player()
    scorer = Scorer(game, BUDGET, uses_book(game))
    sets = {x: positions_to_grade(scorer, key, count, x, trained_seat(policy)) for x, count in counts.items()}
    return _grades(scorer, policy, sets, check_stop)


def on_pons(
    folder: Path, player: Callable[[], Any], positions: int | None, names: Sequence[str], check_stop: Check
) -> dict[str, Any]:
    scorer = Scorer(jaxgames.make(PONS_GAME), PONS_BUDGET, book=True)
    sets = {x: take(read_positions(scorer.game, folder / f"Test_{x}"), slice(positions)) for x in names}
    return _grades(scorer, player(), sets, check_stop)


def _grades(scorer: Scorer, policy: Any, sets: dict[str, Any], check_stop: Check) -> dict[str, Any]:
    key = jax.random.split(jax.random.key(0))[1]
    return {
        name: list(map(dataclasses.asdict, grade_moves(scorer, policy, states, key, lambda _: check_stop())))
        for name, states in sets.items()
    }
