"""Runs that go on, their snapshots, and comparing them."""

import shutil
import signal
from pathlib import Path

import chex
import jax
import pytest

from jaxgames import agents
from jaxgames.agents.models.ntuple import UNIT
from jaxgames.agents.runs import players
from tests.agents.experiments.tools import GRID, SMALL, assert_same, contents, player, rows
from tests.helpers import RELEASE


def test_an_extension_that_is_stopped_goes_on_and_its_config_repeats_it(cli, at_row):
    line = f"{SMALL} --set snapshots=true --resume"
    for folder in ("alone", "run"):
        cli(f"{line} --out {folder}")
    before = Path("alone/metrics.csv").read_text()
    noted = cli(f"{line} --out alone --extend 4096").err
    assert (
        "exploration_games is all, so its schedule now ends at 12,288 games: the rate jumps back 33%" in noted
    )
    assert Path("alone/metrics.csv").read_text().startswith(before)
    assert [row["games"] for row in rows("alone/metrics.csv")][3:] == ["8192", "10240", "12288"]

    at_row(1, signal.SIGTERM)
    cli(f"{line} --out run --extend 4096", status=143)
    assert "resume it without --extend first" in cli(f"{line} --out run --extend 1", status=2).err
    cli(f"{line} --out run --extend 4096")
    assert_same("alone", "run")
    assert "12,288 games" in cli(f"{line} --out run").out

    at_the_end = agents.load("run", "blackjack")
    for path in ("run/snapshots/12288.safetensors", "run/checkpoints/12288"):
        chex.assert_trees_all_equal(agents.load(path, "blackjack"), at_the_end)
    assert players.read(Path("run/snapshots/2048.safetensors")).arrays["games"] == 2048


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "tolerance"),
    [
        (SMALL, 0),
        # A network rounds otherwise beside a second member. The manual allows 10⁻⁴.
        ("train connect_four_quick --set games=512 --set tuples=1x4 --set evaluations=2", 1e-4 / UNIT),
    ],
)
def test_an_extended_member_equals_its_config_trained_alone(cli, line, tolerance):
    for more in ("", "--extend 1000", "--extend 300"):
        cli(f"{line} --seeds 2 --out sweep --resume {more}")
    cli("train sweep/members/seed_1/config.toml --out again")
    chex.assert_trees_all_close(player("sweep/members/seed_1"), player("again"), rtol=0, atol=tolerance)
    assert len(rows("again/metrics.csv")) == len(rows("sweep/members/seed_1/metrics.csv"))
    assert not Path("sweep/checkpoints").exists()


def test_a_member_that_is_being_extended_loads_its_latest_state(cli, at_row):
    line = f"{SMALL} {GRID} --out sweep --resume"
    cli(line)
    at_row(1, signal.SIGTERM)
    cli(f"{line} --extend 4096", status=143)
    assert players.read(Path("sweep/members/2_learning_rate=1/seed_0")).arrays["games"] == 10_240


def test_an_unfinished_member_loads_with_its_own_row_and_is_compared(cli, at_row):
    at_row(2, signal.SIGTERM)
    cli(f"{SMALL} {GRID} --out sweep", status=143)
    at_row(2, signal.SIGTERM)
    cli(f"{SMALL} --out run", status=143)
    member = "sweep/members/2_learning_rate=1/seed_0"
    found, expected = (agents.load(path, "blackjack") for path in (member, "run"))
    chex.assert_trees_all_equal(*map(jax.tree.leaves, (found, expected)))
    assert "name one of its members" in cli("grade blackjack sweep/checkpoints/part_0/4096", status=2).err

    table = cli("compare sweep run --out both.svg").out.splitlines()
    assert [line.split()[0] for line in table if "4,096" in line] == ["sweep:", "sweep:", "run"]
    assert f"{float(rows('run/metrics.csv')[-1]['mean_return']):+.4f}" in table[-3]
    assert "must be a new file" in cli("compare run --out both.svg", status=2).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{SMALL} --out run --extend 5", "needs --resume"),
        (f"{SMALL} --out none --resume --extend 5", "holds no run to extend"),
        ("train run/config.toml --out run --resume --extend 5", "has no checkpoint to go on from"),
        ("train connect_four_q --set start_from=none", "there is no 'none'"),
        ("train connect_four_quick --set start_from=run", "which is tabular_q at connect_four"),
        ("train connect_four_quick --set tuples=1x4 --set start_from=ntuple", "its params is int32"),
        ("compare none", "not a training run"),
    ],
)
def test_what_cannot_go_on_is_refused_and_changes_nothing(cli, line, message):
    shutil.copytree(RELEASE / "saved_runs" / "tabular_q_format_1", "run")
    before = contents("run")
    assert message in cli(line, status=2).err
    assert contents("run") == before


@pytest.mark.slow
def test_a_rate_that_has_fallen_to_nothing_is_not_extended(cli):
    line = (
        "train connect_four_quick --set games=512 --set tuples=1x4 --set decay_games=512 --out run --resume"
    )
    cli(line)
    assert "fell to 0" in cli(f"{line} --extend 256", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tabular_q", "minmax_rl", "ntuple_td", "alpha_zero"])
def test_start_from_takes_the_weights_and_counts_games_afresh(cli, name):
    source = RELEASE / "saved_runs" / f"{name}_format_1"
    saved = players.read(source)
    rates = {key: 1e-9 for key in ("learning_rate", "hidden_learning_rate") if hasattr(saved.config, key)}
    tiny = {"games": 1, "evaluation_games": 2, "opponent": "random"}
    result = agents.run(source / "config.toml", start_from=source, **tiny, **rates)
    arrays = players.read(result.folder).arrays
    assert arrays["games"] == saved.config.batch_size
    for leaf in (x for x in arrays if x.startswith("params")):
        chex.assert_trees_all_close(arrays[leaf], saved.arrays[leaf], atol=1e-6)
    assert name != "tabular_q" or result.metrics["positions"][-1] > 1000
