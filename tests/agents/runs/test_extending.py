"""Runs that go on, their snapshots, and comparing them."""

import shutil
from pathlib import Path

import chex
import pytest

from jaxgames import agents
from jaxgames.agents.runs.config import validate
from tests.agents.runs.tools import GRID, MEMBER, TOY, arrays, assert_same, contents, cut, rows, timeless
from tests.helpers import SAVED_RUNS


def test_an_extension_that_is_stopped_goes_on_and_its_config_repeats_it(cli, after_test):
    line = f"{TOY} --set snapshots=true --resume"
    for folder in ("alone", "run"):
        cli(f"{line} --out {folder}")
    before = Path("alone/metrics.csv").read_text()
    assert "the learner's games is now 96" in cli(f"{line} --out alone --extend 32").err
    assert Path("alone/metrics.csv").read_text().startswith(before)
    assert [row["games"] for row in rows("alone/metrics.csv")][3:] == ["64", "80", "96"]

    after_test(1)
    cli(f"{line} --out run --extend 32", status=143)
    assert "extensions [32], not [8]" in cli(f"{line} --out run --set extensions=[8]", status=2).err
    cli(f"{line} --out run --extend 32")
    assert "96 games" in cli(f"{line} --out run").out
    cli("train run/config.toml --out again")
    for run in ("run", "again"):
        assert_same("alone", run)
    for path in ("run/snapshots/96.safetensors", "run/checkpoints/96"):
        chex.assert_trees_all_equal(arrays(path), arrays("run"))
    assert arrays("run/snapshots/16.safetensors")["games"] == 16


def test_an_extended_member_equals_its_config_trained_alone(cli, after_test, caplog):
    line = f"{TOY} {GRID} --out sweep --resume"
    cli(line)
    after_test(1)
    cli(f"{line} --extend 32", status=143)
    assert arrays(f"sweep/{MEMBER}")["games"] == 80
    assert "only 83% of its training" in caplog.text
    cli(line)
    shutil.copytree(f"sweep/{MEMBER}", "copy")
    assert "already finished" in cli("train copy/config.toml --out copy --resume").err
    cli("train copy/config.toml --out again")
    assert timeless("again/metrics.csv") == timeless("copy/metrics.csv")
    chex.assert_trees_all_close(arrays("again"), arrays("copy"))


@pytest.mark.broad
def test_a_member_whose_weights_are_damaged_is_trained_again_before_it_is_extended(cli):
    line = f"{TOY} {GRID} --resume --set extensions=[32]"
    cli(f"{line} --out alone")
    cli(f"{TOY} {GRID} --out sweep")
    weights = Path("sweep", MEMBER, "weights.safetensors")
    weights.write_bytes(weights.read_bytes()[:-8] + b"12345678")
    assert "has lost the state that it extends" in cli(f"{line} --out sweep", status=2).err
    cli(f"{line} --out sweep")
    assert_same("alone", "sweep")


def test_unfinished_work_is_compared_as_far_as_it_is_saved(cli, after_test, caplog):
    for more in (f"{GRID} --out sweep", "--out run"):
        after_test(2)
        cli(f"{TOY} {more}", status=143)
    chex.assert_trees_all_close(arrays("sweep/members/1_rate=0.5/seed_0"), arrays("run"))
    assert "resume it without --extend first" in cli(f"{TOY} --out run --resume --extend 1", status=2).err
    table = [line for line in cli("compare sweep run --out both.svg").out.splitlines() if " 32 " in line]
    assert "run is unfinished, and has had 2 of its 4 tests" in caplog.messages
    assert [line.split()[0] for line in table] == ["sweep:", "sweep:", "run"]
    assert f"{float(rows('run/metrics.csv')[-1]['mean_return']):+.4f}" in table[-1]
    assert "must be a new file" in cli("compare run --out both.svg", status=2).err
    cut("run/checkpoints/32/state.safetensors")
    assert "is damaged" in cli("compare run", status=2).err


@pytest.mark.parametrize(
    ("final", "note"), [(0.1, "jumps back 33%"), (0.5, "the rates at which the run ended")]
)
def test_an_extension_says_what_becomes_of_a_schedule_that_is_in_use(final, note):
    keys = {
        "game": "blackjack",
        "learner": "tabular_q",
        "games": 2000,
        "extensions": [1000],
        "exploration": 0.5,
    }
    config = validate(keys | {"final_exploration": final})
    assert note in config.notes(config.make_learner())[-1]


@pytest.mark.parametrize(("options", "is_kept"), [({}, True), ({"game_options.bias": 0}, False)])
def test_start_from_counts_games_afresh_and_brings_no_games_of_other_rules(cli, options, is_kept):
    cli(f"{TOY} --set game_options.bias=3 --out first")
    assert arrays("first")["tosses.side"].any()
    result = agents.run("toy.toml", start_from="first", games=4, rate=1.0, evaluations=1, **options)
    assert result.metrics["seen"].tolist() == [4]
    sides = arrays("first")["tosses.side"] * is_kept
    assert result.metrics["error"] == pytest.approx(
        ((arrays("first")["params"] - [1 - sides.mean(), sides.mean()]) ** 2).sum()
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{TOY} --out run --extend 5", "needs --resume"),
        (f"{TOY} --out none --resume --extend 5", "holds no run to extend"),
        (f"{TOY} --out toy.toml", "is not an empty folder"),
        ("train run/config.toml --out run --resume --extend 5", "fell to 0 at decay_games"),
        (f"{TOY} --set start_from=none", "there is no 'none'"),
        (f"{TOY} --set start_from=run", "which is ntuple_td at connect_four"),
        ("train connect_four_quick --set tuples=1x4 --set start_from=ntuple", "its params is int32"),
        ("compare none", "not a training run"),
    ],
)
def test_what_cannot_go_on_is_refused_and_changes_nothing(cli, line, message):
    config = Path(shutil.copytree(SAVED_RUNS / "ntuple_td_format_1", "run"), "config.toml")
    config.write_text(config.read_text().replace('decay_games = "all"', "decay_games = 4096"))
    before = contents(".")
    assert message in cli(line, status=2).err
    assert contents(".") == before
