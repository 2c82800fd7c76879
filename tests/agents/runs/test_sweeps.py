import importlib.util
import re
from pathlib import Path

import chex
import jax
import numpy as np
import pytest

from jaxgames.agents import train
from jaxgames.agents.reports.sweep_summary import final_figures
from jaxgames.agents.runs.adapters import flattened
from jaxgames.agents.runs.config import read_config
from tests.agents.runs.tools import GRID, TOY, arrays, assert_same, members, rows, timeless


def test_a_member_equals_its_lone_run_and_the_pure_function(cli):
    cli(f"{TOY} {GRID} --out sweep")
    member = Path("sweep/members/1_rate=0.5/seed_2")
    cli(f"train {member}/config.toml --out lone")
    assert timeless(member / "metrics.csv") == timeless("lone/metrics.csv")
    assert len({str(timeless(run / "metrics.csv")) for run in members("sweep")}) == 6

    config = read_config(member / "config.toml")
    assert (config.seed, config.rate) == (2, 0.5)
    state, _ = jax.jit(train, static_argnames="games")(config.make_learner(), jax.random.key(2), games=64)
    chex.assert_trees_all_close(flattened(state), arrays(member), arrays("lone"))
    assert "name one of its members" in cli("evaluate coin sweep", status=2).err


@pytest.mark.usefixtures("afresh")
def test_the_summary_is_the_interquartile_mean_and_a_member_that_diverges_spoils_no_other(cli, caplog):
    done = cli(f"{TOY} --seeds 4 --sweep rate=0.5,1e38 --set evaluation_games=200 --out sweep")
    listed, (sound, diverged) = rows("sweep/members.csv"), rows("sweep/summary.csv")
    wins = sorted(float(row["win"]) for row in listed[:4])
    assert float(sound["win"]) == pytest.approx((wins[1] + wins[2]) / 2, rel=1e-5)
    assert 0 <= float(sound["win_low"]) < wins[1] < wins[2] < float(sound["win_high"])
    assert f"{float(sound['win']):.2%} [" in done.out
    assert [row["games"] for row in rows("sweep/curves.csv")] == ["16", "32", "48", "64"] * 2
    assert Path("sweep/curves.png").stat().st_size > 10_000
    assert [row["diverged"] for row in (*listed, sound, diverged)] == [*"00001111", "0", "4"]
    assert "4 members diverged" in done.err
    cli("compare sweep")
    assert "rate=1e38, 4 of 4 seeds diverged" in caplog.text


def test_an_interval_stays_within_what_the_game_can_pay():
    def final(stake):
        runs = [{"games": 1, "win": x, "loss": 1 - x, "mean_return": stake * (2 * x - 1)} for x in (0.9, 1)]
        return final_figures([{name: np.array([x]) for name, x in run.items()} for run in runs])

    assert final(1)["win_high"] == final(1)["mean_return_high"] == 1 < final(2)["mean_return_high"]


def test_a_size_gets_a_program_of_its_own_and_may_be_0(cli):
    assert "Members: 4. Programs: 2." in cli(f"{TOY} --sweep width=0,1 --sweep rate=0.5,1").err


def test_a_sweep_too_large_runs_in_chunks_or_is_refused(cli, after_test, at_most_tests):
    line = f"{TOY} {GRID} --set width=10000"
    megabytes = float(re.search(r"up to ([\d.]+) MB", cli(f"{line} --out whole").err)[1])
    after_test(5)
    assert "Chunks: 2." in cli(f"{line} --out run --memory {0.7 * megabytes / 1000}", status=143).err
    assert "begun in chunks that need" in cli(f"{line} --out run --resume --memory 0.00001", status=2).err
    at_most_tests(3)
    cli(f"{line} --out run --resume")
    assert_same("whole", "run")
    assert "would fit" in cli(f"{TOY} --out none --memory 0.000001 --set width=10000", status=2).err
    assert not Path("none").exists()


@pytest.mark.broad
def test_tensorboard_reads_each_row_once_after_a_resume(cli, after_test):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    after_test(2)
    cli(f"{TOY} --tensorboard --out run", status=143)
    cli(f"{TOY} --out run --resume")
    events = EventAccumulator("run").Reload().Scalars("error")
    assert [event.step for event in events] == [16, 32, 48, 64]
    assert events[-1].value == pytest.approx(float(rows("run/metrics.csv")[-1]["error"]), rel=1e-5)


def test_without_tensorboard_the_flag_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert "[tensorboard]" in cli(f"{TOY} --tensorboard", status=2).err
