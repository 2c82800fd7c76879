"""A trained player is the one that was asked for, and plays the game that it learnt."""

import csv
import json
import shutil
from pathlib import Path

import jax
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import jaxgames
from jaxgames.agents import MLP, MinMaxRL, load, run, save
from tests.helpers import RELEASE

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


def test_the_grade_of_a_finite_shoe_follows_the_seed(cli):
    line = "grade blackjack smart --option decks=1 --games 100 --json --seed"
    first, again, other = (json.loads(cli(f"{line} {seed}").out)["played"] for seed in (1, 1, 2))
    assert first == again != other


def test_td_searches_two_plies_and_an_old_file_keeps_its_one(tmp_path):
    learner, path = MinMaxRL(CONNECT_FOUR, MLP(4), update_rule="td"), tmp_path / "td.safetensors"
    save(path, learner, learner.init(KEY))
    assert load(path, CONNECT_FOUR).plies == 2
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    save_file(load_file(path), path, metadata | {"format_version": "1"})
    assert load(path, CONNECT_FOUR).plies == 1


def test_an_old_run_goes_on_with_the_tests_that_it_began_with(tmp_path):
    folder = shutil.copytree(RELEASE / "unfinished/alpha_zero_format_1", tmp_path / "run")
    config = tmp_path / "old.toml"
    config.write_text((folder / "config.toml").read_text().replace('"random"', '"leftmost"'))
    shutil.copy(config, folder / "config.toml")
    for _ in range(2):  # The second time its folder has the new format.
        run(config, folder, resume=True)
        assert "evaluation_opening = 0" in (folder / "config.toml").read_text()
    with pytest.raises(jaxgames.InputError, match="evaluation_opening = 0, not 4"):
        run(config, folder, resume=True, evaluation_opening=4)
