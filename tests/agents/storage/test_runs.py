import csv
import json
import shutil
from pathlib import Path

import chex
import jax
import pytest
from safetensors.numpy import load_file

import jaxgames
from jaxgames.agents import load
from jaxgames.agents.runs.players import trained_game
from tests.helpers import RELEASE

GAME = jaxgames.make("connect_four")
# Written by released versions, and never to be written again.
SAVED_RUNS = RELEASE / "saved_runs"


@pytest.fixture
def run(tmp_path):
    return Path(shutil.copytree(SAVED_RUNS / "tabular_q_format_1", tmp_path / "run"))


def test_a_run_of_format_1_still_beats_the_player_that_it_trained_against(run):
    result = jaxgames.match(GAME, load(run, GAME), load("leftmost", GAME), jax.random.key(0), 100, opening=0)
    assert result.win == 1


@pytest.mark.parametrize(
    "name",
    ["blackjack_casino_q_format_1", "rule_selection_format_1", "sweep_member_format_1", "ppo_format_3"],
)
def test_a_saved_blackjack_run_keeps_its_grade(name):
    game = trained_game(SAVED_RUNS / name)
    *_, last = csv.DictReader((SAVED_RUNS / name / "metrics.csv").read_text().splitlines())
    result = jaxgames.blackjack.grade(game, load(SAVED_RUNS / name, game))
    assert result.mean_return == pytest.approx(float(last["exact_return"]), abs=1e-6)


@pytest.mark.parametrize("name", ["ntuple_td_format_1", "alpha_zero_format_1", "klent_format_3"])
def test_a_saved_network_loads_whole_from_its_run_and_from_its_file(name):
    stored = load_file(SAVED_RUNS / name / "weights.safetensors")
    parameters = [stored[key] for key in sorted(stored) if key.startswith("params")]
    for source in (SAVED_RUNS / name, SAVED_RUNS / name / "weights.safetensors"):
        chex.assert_trees_all_equal(jax.tree.leaves(load(source, GAME))[: len(parameters)], parameters)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "least"), [("ntuple_td_format_1", 0.97), ("alpha_zero_format_1", 0.85), ("klent_format_3", 0.85)]
)
def test_a_saved_network_keeps_its_strength(name, least):
    assert (
        jaxgames.match(GAME, load(SAVED_RUNS / name, GAME), None, jax.random.key(0), games=400).score > least
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ppo_format_3", "klent_format_3"])
def test_a_saved_run_with_games_in_progress_goes_on(cli, name):
    shutil.copytree(SAVED_RUNS / name, "run")
    cli("train run/config.toml --out run --resume --extend 1000")
    *_, before, after = csv.DictReader(Path("run/metrics.csv").read_text().splitlines())
    assert int(after["steps"]) > int(before["steps"])
    assert float(after["entropy"]) == pytest.approx(float(before["entropy"]), abs=0.1)


def test_a_run_loads_without_its_opponent(run):
    config = run / "config.toml"
    config.write_text(config.read_text().replace("leftmost", "runs/deleted"))
    assert load(str(run), GAME).action_values(GAME.from_moves("")).max() > 0


def largest_file(run):
    return max(
        (path for path in (run / "checkpoints").rglob("*") if path.is_file()),
        key=lambda path: path.stat().st_size,
    )


def flip_a_bit(run):
    data = bytearray(largest_file(run).read_bytes())
    data[len(data) // 2] ^= 4
    largest_file(run).write_bytes(data)


def edit_config(old, new):
    return lambda run: (run / "config.toml").write_text((run / "config.toml").read_text().replace(old, new))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: (run / "run.json").unlink(), "not a training run"),
        (lambda run: (run / "run.json").write_text("[1"), "gives no format version"),
        (lambda run: (run / "run.json").write_text(json.dumps({"format_version": 9})), "format version 9"),
        (lambda run: (run / "config.toml").unlink(), "config.toml is missing"),
        (lambda run: (run / "config.toml").write_text("game ="), "damaged.*not valid TOML"),
        (edit_config("capacity = ", "capacity = 1"), "does not fit"),
        (lambda run: shutil.rmtree(run / "checkpoints"), "no checkpoint"),
        (lambda run: largest_file(run).write_bytes(b""), "damaged: checkpoint"),
        (lambda run: largest_file(run).unlink(), "missing or changed file"),
        (lambda run: next(run.rglob("checksums.json")).write_text("{}"), "no readable checksums.json"),
        (flip_a_bit, "damaged: checkpoint"),
    ],
)
def test_damage_is_named(run, damage, message):
    damage(run)
    with pytest.raises(jaxgames.InputError, match=message):
        load(run, GAME)


def test_a_run_plays_only_its_own_game(run):
    with pytest.raises(jaxgames.InputError, match="plays connect_four, not othello"):
        load(run, jaxgames.make("othello"))
