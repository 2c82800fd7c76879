import importlib.util
import re
from pathlib import Path

import chex
import jax
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from jaxgames.agents import load, train
from jaxgames.agents.reports.sweep_summary import final_figures
from jaxgames.agents.runs.config import read_config
from jaxgames.evaluation.intervals import interquartile_mean
from tests.agents.experiments.tools import GRID, SMALL, assert_same, members, player, rows

BRIEF = "--set evaluations=2 --set evaluation_games=20"


def test_a_member_equals_its_lone_run_and_the_pure_function(cli):
    cli(f"{SMALL} {GRID} --out sweep")
    member = Path("sweep/members/1_learning_rate=0.5/seed_2")
    cli(f"train {member}/config.toml --out lone")
    assert rows(member / "metrics.csv") == rows("lone/metrics.csv")
    chex.assert_trees_all_equal(player(member), player("lone"))
    assert len({(run / "metrics.csv").read_text() for run in members("sweep")}) == 6

    config = read_config(member / "config.toml")
    assert (config.seed, config.learning_rate) == (2, 0.5)
    learner = config.make_learner(load)
    state, _ = jax.jit(train, static_argnames="games")(learner, jax.random.key(2), games=config.games)
    chex.assert_trees_all_equal(jax.tree.leaves(learner.policy(state)), player(member))
    assert "name one of its members" in cli("evaluate blackjack sweep", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "sweep", "tolerance"),
    [
        ("connect_four_q --set games=4096 --set capacity=60000", "exploration=0.1,0.3", 0),
        ("blackjack_casino_q --set games=20000", "trace_decay=0.5,1", 0),
        ("blackjack_rules --set games=300", "losing_limit=0.5,0.6", 0),
        ("connect_four_ngnet --set games=40 --set scheme=rl2", "noise=0.02,0.04", 1e-4),
        ("euchre_mlp --set games=100 --set alternate=true", "discount=0.5,0.9", 1e-4),
        ("connect_four_ntuple --set games=512 --set tuples=1x4", "exploration=0.1,0.3", 0),
        ("connect_four_alpha_zero --set games=8 --set batch_size=8", "learning_rate=0.001,0.002", 1e-3),
    ],
)
def test_every_learner_sweeps_as_it_runs_alone(cli, config, sweep, tolerance):
    cli(f"train {config} {BRIEF} --seeds 2 --sweep {sweep} --out sweep")
    member = members("sweep")[-1]
    cli(f"train {member}/config.toml --out lone")
    chex.assert_trees_all_close(player(member), player("lone"), rtol=0, atol=tolerance)


def test_the_summary_is_the_interquartile_mean_of_the_members(cli):
    done = cli(f"{SMALL} --seeds 4 --sweep learning_rate=0.5,1 --out sweep")
    for summary in rows("sweep/summary.csv"):
        own = [row for row in rows("sweep/members.csv") if row["learning_rate"] == summary["learning_rate"]]
        gaps = sorted(float(row["gap"]) for row in own)
        assert float(summary["gap"]) == pytest.approx((gaps[1] + gaps[2]) / 2, rel=1e-5)
        assert 0 <= float(summary["gap_low"]) < gaps[1] < gaps[2] < float(summary["gap_high"])
        assert f"{float(summary['gap']):.6f} [" in done.out
    assert [row["games"] for row in rows("sweep/curves.csv")] == ["2048", "4096", "6144", "8192"] * 2
    assert Path("sweep/curves.png").stat().st_size > 10_000


def test_an_interval_stays_within_what_the_game_can_pay():
    def final(stake):
        runs = [{"games": 1, "win": x, "loss": 1 - x, "mean_return": stake * (2 * x - 1)} for x in (0.9, 1)]
        return final_figures([{name: np.array([x]) for name, x in run.items()} for run in runs])

    assert final(1)["win_high"] == final(1)["mean_return_high"] == 1 < final(2)["mean_return_high"]


def test_the_interval_covers_the_truth_and_ignores_an_outlier():
    runs = np.random.default_rng(0).normal(size=(32, 200))
    runs[0] += 1e6 * (-1) ** np.arange(200)
    mean, low, high = interquartile_mean(runs)
    assert abs(mean).max() < 1
    assert 0.9 < ((low < 0) & (high > 0)).mean() < 0.99


@pytest.mark.slow
def test_a_size_gets_a_program_of_its_own_and_a_rate_does_not(cli):
    done = cli(f"train blackjack_rules --set games=8 {BRIEF} --sweep batch_size=1,2 --sweep decay=0.9,1")
    assert "Members: 4. Programs: 2." in done.err


@pytest.mark.slow
def test_a_member_that_diverges_is_flagged_and_spoils_no_other(cli):
    line = f"train euchre_thesis --set games=200 {BRIEF}"
    assert "1 members diverged" in cli(f"{line} --sweep learning_rate=0.05,1e6 --out mixed").err
    assert [row["diverged"] for row in rows("mixed/members.csv")] == ["0", "1"]
    cli(f"{line} --sweep learning_rate=0.05,0.01 --out sound")
    assert_same(members("mixed")[0], members("sound")[0])


@pytest.mark.slow
def test_a_sweep_too_large_runs_in_parts_or_is_refused(cli):
    line = f"{SMALL} {GRID}"
    megabytes = float(re.search(r"up to ([\d.]+) MB", cli(f"{line} --out whole").err)[1])
    assert "Parts: 2." in cli(f"{line} --out parts --memory {0.7 * megabytes / 1000}").err
    assert_same("whole", "parts")
    assert not Path("parts/checkpoints").exists()
    assert "would fit" in cli(f"{SMALL} --out none --memory 0.00001", status=2).err
    assert not Path("none").exists()


def test_tensorboard_reads_each_row_once_after_a_resume(cli, at_row):
    at_row(2, 15)
    cli(f"{SMALL} --tensorboard --out run", status=143)
    cli(f"{SMALL} --out run --resume")
    events = EventAccumulator("run").Reload().Scalars("gap")
    assert [event.step for event in events] == [int(row["games"]) for row in rows("run/metrics.csv")]
    assert events[-1].value == pytest.approx(float(rows("run/metrics.csv")[-1]["gap"]), rel=1e-5)


def test_without_tensorboard_the_flag_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert "[tensorboard]" in cli(f"{SMALL} --tensorboard", status=2).err
