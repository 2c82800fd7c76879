import errno
import json
import random
import shutil
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import chex
import pytest
from safetensors.numpy import load_file

from jaxgames._internal import stopping
from jaxgames.agents.runs.program import Program
from jaxgames.agents.storage import checkpoints
from tests.agents.experiments.tools import GRID, SMALL, assert_same, contents, finish, rows, start, wait_for
from tests.helpers import RELEASE

OFTEN = "--checkpoint-every 0"


@pytest.mark.parametrize(
    ("line", "stop"),
    [(SMALL, signal.SIGINT), pytest.param(f"{SMALL} {GRID}", signal.SIGTERM, marks=pytest.mark.slow)],
)
def test_a_signal_saves_and_prints_the_command_that_resumes(cli, at_row, line, stop):
    cli(f"{line} --out alone")
    at_row(2, stop)
    *_, said, command = cli(f"{line} --out run", status=128 + stop).err.splitlines()
    assert said.startswith("Stopped and saved")
    assert any(Path("run/checkpoints").rglob("4096"))
    assert "add --resume" in cli(f"{line} --out run", status=2).err
    Path("run/.unfinished").unlink()  # As `cp -r run/*` would.
    cli(command.removeprefix("jaxgames "))
    assert_same("alone", "run")


def test_resume_takes_the_run_that_was_begun_last(cli, at_row):
    cli(f"{SMALL} --out runs/blackjack_q-2")
    at_row(1, signal.SIGTERM)
    cli(SMALL, status=143)
    assert "Saved in runs/blackjack_q-1" in cli(f"{SMALL} --resume").out


def test_resume_starts_afresh_and_then_changes_nothing(cli):
    cli(f"{SMALL} --resume")
    before = contents("runs")
    assert "already finished" in cli(f"{SMALL} --resume").err
    assert contents("runs") == before


@pytest.mark.parametrize(
    ("begun", "resumed", "difference"),
    [
        ("", "--set discount=0.5", "with discount = 1.0, not 0.5"),
        ("", "--seeds 2", "as a lone run"),
        (GRID, "", "as a sweep"),
        (GRID, f"{GRID} --set exploration=0.2", "with exploration = 0.5, not 0.2"),
        (GRID, "--seeds 4 --sweep learning_rate=0.5,1", "seeds 0 to 2, not 0 to 3"),
        (GRID, "--seeds 3 --sweep learning_rate=1", "learning_rate=0.5,1, not --sweep learning_rate=1"),
    ],
)
def test_another_config_is_refused_by_its_difference(cli, at_row, begun, resumed, difference):
    at_row(1, signal.SIGTERM)
    cli(f"{SMALL} {begun} --out run", status=143)
    before = contents("run/checkpoints")
    assert difference in cli(f"{SMALL} {resumed} --out run --resume", status=2).err
    assert contents("run/checkpoints") == before


def as_a_spreadsheet_saves_it(text):
    return "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;\r\n"


def without_the_last_row(text):
    return text.rstrip().rpartition("\n")[0]


@pytest.mark.parametrize("change", [as_a_spreadsheet_saves_it, without_the_last_row, lambda text: ""])
def test_a_finished_run_is_reported_whatever_became_of_its_metrics_file(cli, change):
    said, metrics = cli(f"{SMALL} --out run").out, Path("run/metrics.csv")
    metrics.write_text(change(metrics.read_text()), encoding="utf-8")
    assert cli(f"{SMALL} --out run --resume").out == said
    assert "8,192 games" in said


def test_a_finished_sweep_reads_what_a_spreadsheet_saved_and_names_lost_rows(cli):
    line = f"{SMALL} {GRID} --out run --resume"
    said, metrics = cli(line).out, min(Path("run").rglob("metrics.csv"))
    text = metrics.read_text()
    metrics.write_text(as_a_spreadsheet_saves_it(text), encoding="utf-8")
    assert cli(line).out == said
    metrics.write_text(text.replace("\n", ",remarks\n"))
    assert cli(line).out == said
    metrics.write_text(without_the_last_row(text))
    assert f"{metrics}: its column games should list the run's 4 tests" in cli(line, status=2).err


def test_a_finished_run_does_not_need_its_opponents_files(cli):
    shutil.copytree(RELEASE / "saved_runs" / "tabular_q_format_1", "rival")
    line = "train connect_four_q --set opponent=rival --set games=8 --set batch_size=8 --set capacity=100"
    line += " --set evaluations=1 --set evaluation_games=2 --out run --resume"
    said = cli(line).out
    shutil.rmtree("rival")
    assert cli(line).out == said


def test_a_run_that_is_saved_during_a_test_match_resumes_with_that_match(cli, monkeypatch):
    cli(f"{SMALL} --out alone")
    for stage in (1, 3):  # The last checkpoint of all must not pass for a finished run.
        test = Program.test

        def interrupted(program, hyperparameters, carry, number, stage=stage, test=test):
            if number == stage:
                stopping._sections[-1].last_act()  # As the thread that watches for signals does.
                raise KeyboardInterrupt
            return test(program, hyperparameters, carry, number)

        with monkeypatch.context() as patch:
            patch.setattr(Program, "test", interrupted)
            assert "Stopped and saved" in cli(f"{SMALL} --out run --resume", status=143).err
        assert checkpoints.newest_first(Path("run/checkpoints"))[0].name == str(2048 * (stage + 1))
        assert len(rows("run/metrics.csv")) == stage
    Path("run/.unfinished").unlink()
    cli(f"{SMALL} --out run --resume")
    assert_same("alone", "run")


def test_a_newer_format_is_refused_by_name(cli):
    cli(f"{SMALL} --out run")
    Path("run/run.json").write_text(json.dumps({"format_version": 9}))
    assert "format version 9" in cli(f"{SMALL} --out run --resume", status=2).err


def test_a_damaged_checkpoint_is_named_and_the_one_before_is_used(cli, at_row, caplog):
    cli(f"{SMALL} --out alone")
    at_row(3, signal.SIGTERM)
    cli(f"{SMALL} {OFTEN} --out run", status=143)
    newest, _ = checkpoints.newest_first(Path("run/checkpoints"))
    (newest / "progress.npz").write_bytes(b"")
    at_row(3, lambda: pytest.fail("it started again from nothing"))
    cli(f"{SMALL} --out run --resume")
    assert f"damaged checkpoint: {newest} has a missing or changed file, progress.npz" in caplog.text
    assert_same("alone", "run")


def no_room(path):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    "filling",
    [(checkpoints, "flush", no_room), (shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))],
    ids=["during", "before"],
)
def test_a_full_disk_is_one_line_and_keeps_the_last_checkpoint(cli, at_row, monkeypatch, filling):
    cli(f"{SMALL} --out alone")
    with monkeypatch.context() as patch:
        at_row(3, lambda: patch.setattr(*filling))
        error = cli(f"{SMALL} {OFTEN} --out run", status=2).err.splitlines()[-1]
    assert "No space left on device" in error
    assert len(rows("run/metrics.csv")) == 3
    assert [checkpoints.damage(path) for path in Path("run/checkpoints").iterdir()] == [None, None]
    cli(error.split("run: jaxgames ")[1])
    assert_same("alone", "run")


@pytest.mark.slow
def test_a_second_process_is_refused_and_a_killed_one_leaves_no_lock(cli, at_row):
    endless = f"{SMALL} --set games=1000000000 --set evaluations=10000 --out run"
    process = start(f"{endless} {OFTEN}")
    try:
        wait_for("run/checkpoints/*[0-9]", process)
        assert "another process is training in run" in cli(f"{endless} --resume", status=2).err
    finally:
        process.kill()
    finish(process, -signal.SIGKILL)
    assert any(Path("cache/jaxgames").glob("jit_advance_members*"))
    at_row(1, signal.SIGTERM)
    assert "Stopped and saved" in cli(f"{endless} --resume", status=143).err


@pytest.mark.parametrize("name", ["lone", "sweep"])
def test_unfinished_work_of_format_1_goes_on(cli, at_row, name):
    """Written by a released version, and never to be written again."""
    shutil.copytree(RELEASE / "unfinished" / f"{name}_format_1", "run")
    before = min(Path("run").rglob("metrics.csv")).read_text()
    at_row(3, lambda: pytest.fail("it started again from nothing"))
    cli(f"{SMALL} {GRID * (name == 'sweep')} --out run --resume")
    after = min(Path("run").rglob("metrics.csv"))
    assert after.read_text().startswith(before)
    assert [row["games"] for row in rows(after)] == ["2048", "4096", "6144", "8192"]


def test_a_network_resumes_to_the_same_bits_and_so_does_its_optimiser_of_format_1(cli, at_row):
    released = shutil.copytree(RELEASE / "unfinished" / "alpha_zero_format_1", "released")
    line = f"train {shutil.copy(Path(released, 'config.toml'), '.')}"
    cli(f"{line} --out alone")
    at_row(2, signal.SIGTERM)
    cli(f"{line} --out run", status=143)
    cli(f"{line} --out run --resume")
    assert_same("alone", "run")

    at_row(3, lambda: pytest.fail("it started again from nothing"))
    cli(f"{line} --out released --resume")
    found, expected = (load_file(Path(run, "weights.safetensors")) for run in ("released", "alone"))
    assert found["opt_state.count"] == 4 * 2  # Both steps of all four updates, of which it had made two.
    chex.assert_trees_all_close(found, expected, atol=2e-3)  # Another processor wrote the checkpoint.
    assert json.loads(Path("released/run.json").read_text())["format_version"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("grid", ["", GRID], ids=["lone", "sweep"])
def test_twenty_kills_at_random_moments_all_resume_to_the_same_bits(cli, grid):
    line = f"{SMALL} --set games=100000 --set evaluations=10 {grid}"
    process = start(f"{line} {OFTEN} --out alone")
    wait_for("alone/.unfinished", process)
    began = time.monotonic()
    finish(process)
    moments, seconds, killed = random.Random(0), time.monotonic() - began, 0
    while killed < 20:
        shutil.rmtree("run", ignore_errors=True)
        process = start(f"{line} {OFTEN} --out run")
        wait_for("run/.unfinished", process)
        time.sleep(moments.uniform(0, seconds))
        process.kill()
        process.communicate()
        killed += Path("run/.unfinished").exists()
        cli(f"{line} --out run --resume")
        assert_same("alone", "run")


@pytest.mark.slow
@pytest.mark.parametrize(
    "config",
    [
        "connect_four_q --set games=8192 --set capacity=100000",
        "blackjack_rules --set games=200",
        "connect_four_ngnet --set games=80",
        "euchre_mlp --set games=400",
        "connect_four_ntuple --set games=1024 --set tuples=1x4",
        "connect_four_alpha_zero --set games=64 --set batch_size=8 --set simulations=4",
    ],
)
def test_every_learner_resumes_to_the_same_bits(cli, at_row, config):
    line = f"train {config} --set evaluations=4 --set evaluation_games=20"
    cli(f"{line} --out alone")
    at_row(2, signal.SIGTERM)
    cli(f"{line} --out run", status=143)
    cli(f"{line} --out run --resume")
    assert_same("alone", "run")
