"""A trained player is the one that was asked for, and plays the game that it learnt."""

import csv
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import load, register_learner
from jaxgames.agents.core.registry import LEARNERS
from jaxgames.agents.runs import checkpoint
from jaxgames.agents.runs.adapters import FlatLearner
from jaxgames.agents.runs.checkpoint import Checkpoint
from jaxgames.agents.runs.config import validate
from jaxgames.agents.runs.players import for_training
from tests.helpers import RELEASE, broad

KEY, CONNECT_FOUR = jax.random.key(0), jaxgames.make("connect_four")


def test_a_name_that_is_also_a_run_is_refused(cli):
    Path("leftmost").mkdir()  # Only a run makes it ambiguous.
    assert load("leftmost", CONNECT_FOUR)
    shutil.copytree(RELEASE / "saved_runs/tabular_q_format_1", "ntuple")
    for line in ("evaluate connect_four ntuple", "train connect_four_quick --set start_from=ntuple"):
        assert "write ./ntuple" in cli(line, status=2).err
    with pytest.raises(jaxgames.InputError, match=r"\./ntuple"):
        load("ntuple", CONNECT_FOUR)
    assert hasattr(load("./ntuple", CONNECT_FOUR), "table")


@pytest.mark.broad
def test_a_run_its_files_and_its_messages_keep_to_what_was_played(cli):
    sizes = (
        "--set games=1024 --set units=4 --set evaluations=2 --set evaluation_games=2 --set rollout_steps=8"
    )
    printed = cli(
        f"train blackjack_ppo --out run --set game_options.decks=1 --set snapshots=true {sizes}"
    ).out
    rows = list(csv.DictReader(Path("run/metrics.csv").read_text().splitlines()))
    games = [int(row["finished_games"]) for row in rows]
    assert (
        [int(row["games"]) for row in rows]
        == games
        == sorted(int(x.stem) for x in Path("run/snapshots").iterdir())
    )
    assert games[-1] > 3000
    assert f"Trained on {games[-1]:,} games" in printed
    assert f"{games[-1]:,}" in cli("compare run").out

    for player in ("run", "run/weights.safetensors", "run --rules simple"):
        assert "decks=1" in cli(f"evaluate blackjack {player} --games 100").out
    policy = load("run/weights.safetensors", "blackjack")
    assert policy.game.decks == 1
    assert jaxgames.policies.game_for("blackjack", policy) == policy.game


@pytest.mark.broad
def test_the_grade_of_a_finite_shoe_follows_the_seed(cli):
    line = "grade blackjack smart --option decks=1 --games 100 --json --seed"
    first, again, other = (json.loads(cli(f"{line} {seed}").out)["played"] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("learner", ["ppo", broad("klent")])
def test_a_subclass_keeps_the_defaults_and_the_files_and_is_called_diverged(cli, learner):
    @register_learner("mine")
    class Mine(LEARNERS[learner].given_class):
        bonus: float = 0.0

    Path("mine.toml").write_text(
        'game = "coin"\nlearner = "mine"\nunits = 2\nlayers = 1\nbatch_size = 8\ngames = 32'
    )
    rates = "--set optimizer=sgd --set learning_rate=1e38 --set max_gradient_norm=1e38 --set bonus=1"
    done = cli(f"train mine.toml --out run {rates}")
    assert "Trained on 32 games, and diverged" in done.out
    assert "the run diverged" in done.err
    assert "evaluation_games = 1000" in Path("run/config.toml").read_text()
    assert load("run/policy.safetensors", "coin").temperature == 1


def test_ppo_starts_from_a_network_with_games_of_its_own(cli):
    first = {"game": "coin", "learner": "ppo", "units": 2, "batch_size": 8, "magnet": 0.1}
    shapes = FlatLearner.of(validate(first).make_learner()).shapes()
    checkpoint.write(
        Path("a.safetensors"),
        Checkpoint(validate(first), {k: np.ones(x.shape, x.dtype) for k, x in shapes.items()}),
    )
    config = validate(first | {"start_from": "a.safetensors", "game_options": {"bias": 0}})
    assert set(for_training(config, config.make_learner()).start) == {
        x for x in shapes if x.startswith("params.")
    }
