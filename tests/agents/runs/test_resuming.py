import json
import random
import shutil
import signal
import threading
import time
import types
from pathlib import Path

import pytest

from jaxgames._internal import stopping
from jaxgames.agents.runs import layout, loop
from jaxgames.agents.runs.program import Program
from tests.agents.runs.tools import (
    GRID,
    MEMBER,
    OFTEN,
    TOY,
    assert_same,
    contents,
    cut,
    finish,
    rows,
    start,
    wait_for,
)


@pytest.mark.parametrize(("line", "stop"), [(TOY, signal.SIGINT), (f"{TOY} {GRID}", signal.SIGTERM)])
def test_a_signal_saves_and_prints_the_command_that_resumes(cli, after_test, at_most_tests, line, stop):
    cli(f"{line} --out alone")
    after_test(2, stop)
    *_, said, command = cli(f"{line} --out run", status=128 + stop).err.splitlines()
    assert said.startswith("Stopped and saved")
    assert "add --resume" in cli(f"{line} --out run", status=2).err
    Path("run/.unfinished").unlink()  # As `cp -r run/*` would.
    at_most_tests(2)
    cli(command.removeprefix("jaxgames "))
    assert_same("alone", "run")


def test_a_checkpoint_between_tests_keeps_the_means_so_far(cli, after_test):
    cli(f"{TOY} --out alone")
    after_test(1)
    cli(f"{TOY} {OFTEN} --out run", status=143)
    earlier, newest = sorted(Path("run/checkpoints").iterdir(), key=lambda path: int(path.name))
    assert (earlier.name, newest.name) == ("4", "16")
    shutil.rmtree(newest)
    cli(f"{TOY} --out run --resume")
    assert_same("alone", "run")
    assert [path.name for path in Path("run/checkpoints").iterdir()] == ["64"]


def test_a_run_trains_while_its_tests_compile_and_writes_nothing_until_they_fit(cli, monkeypatch):
    cli(f"{TOY} {OFTEN} --out alone")
    has_trained, advance, compile_tests = threading.Event(), Program.advance, Program.compile_tests

    def after_an_update(program):
        assert has_trained.wait(60)
        compile_tests(program)

    def slowly_at_first(*arguments):
        now[0] += arguments[-1] - arguments[-2] if has_trained.is_set() else 1000
        has_trained.set()
        return advance(*arguments)

    now = [0]
    monkeypatch.setattr(loop, "time", types.SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(Program, "advance", slowly_at_first)
    monkeypatch.setattr(Program, "compile_tests", after_an_update)
    cli(f"{TOY} --out run")
    assert_same("alone", "run")
    assert float(rows("run/metrics.csv")[0]["seconds"]) == pytest.approx(
        4, abs=0.01
    )  # A second for each update.
    has_trained.clear()
    monkeypatch.setattr(Program, "bytes_per_device", property(lambda _: 1e15 * has_trained.is_set()))
    assert "would fit" in cli(f"{TOY} --out large", status=2).err
    assert not Path("large").exists()


def test_resume_takes_the_run_that_was_begun_last(cli, after_test):
    cli(f"{TOY} --out runs/toy-2")
    after_test(1)
    cli(TOY, status=143)
    assert "Saved in runs/toy-1" in cli(f"{TOY} --resume").out
    assert "Saved in runs/toy-3" in cli(TOY).out


@pytest.mark.parametrize("grid", ["", GRID])
def test_finished_work_is_reported_and_left_alone_whatever_became_of_its_csv(cli, grid):
    said = cli(f"{TOY} {grid} --resume").out
    for path in Path("runs").rglob("metrics.csv"):
        path.write_text("as;a;spreadsheet\r\n")
    before = contents("runs")
    again = cli(f"{TOY} {grid} --resume")
    assert (again.out, contents("runs")) == (said, before)
    assert "already finished" in again.err


@pytest.mark.parametrize(
    ("begun", "resumed", "difference"),
    [
        ("", "--set rate=0.25", "with rate = 0.5, not 0.25"),
        ("", "--seeds 2", "as a lone run"),
        ("", "--set extensions=[8] --set games=8", "with games = 64, not 8"),
        (GRID, "", "as a sweep"),
        (GRID, f"{GRID} --set width=2", "with width = 1, not 2"),
        (GRID, "--seeds 4 --sweep rate=0.5,1", "seeds 0 to 2, not 0 to 3"),
        (GRID, "--seeds 3 --sweep rate=1", "rate=0.5,1, not --sweep rate=1"),
    ],
)
def test_another_config_is_refused_by_its_difference(cli, after_test, begun, resumed, difference):
    after_test(1)
    cli(f"{TOY} {begun} --out run", status=143)
    before = contents("run")
    assert difference in cli(f"{TOY} {resumed} --out run --resume", status=2).err
    assert contents("run") == before


def test_a_run_that_is_saved_during_a_test_match_resumes_with_that_match(cli, monkeypatch):
    cli(f"{TOY} --out alone")
    for stage in (0, 1, 3):  # The last checkpoint of all must not pass for a finished run.

        def interrupted(program, hyperparameters, carry, number, stage=stage, test=Program.test):
            if number == stage:
                stopping._sections[-1].last_act()  # As the thread that watches for signals does.
                raise KeyboardInterrupt
            return test(program, hyperparameters, carry, number)

        with monkeypatch.context() as patch:
            patch.setattr(Program, "test", interrupted)
            assert "Stopped and saved" in cli(f"{TOY} --out run --resume", status=143).err
        assert layout.states(Path("run"))[0][0] == 16 * (stage + 1)
        assert len(rows("run/metrics.csv")) == stage
    Path("run/.unfinished").unlink()
    cli(f"{TOY} --out run --resume")
    assert_same("alone", "run")


def test_a_newer_format_is_refused_by_name(cli):
    cli(f"{TOY} --out run")
    Path("run/run.json").write_text(json.dumps({"format_version": 9}))
    assert "format version 9" in cli(f"{TOY} --out run --resume", status=2).err


@pytest.mark.parametrize(("grid", "member"), [("", "."), (GRID, MEMBER)])
def test_a_damaged_checkpoint_is_kept_and_the_one_before_is_used(
    cli, after_test, at_most_tests, caplog, grid, member
):
    cli(f"{TOY} {grid} --out alone")
    after_test(3)
    cli(f"{TOY} {grid} {OFTEN} --out run", status=143)
    cut(newest := Path("run", member, "checkpoints/48/state.safetensors"))
    assert layout.history(Path("run", member))["games"] == [16, 32]
    at_most_tests(2)
    cli(f"{TOY} {grid} --out run --resume")
    assert f"{newest} is damaged" in caplog.text
    assert Path("run", member, "checkpoints/48.damaged/state.safetensors").exists()
    assert_same("alone", "run")


def test_a_sweep_goes_on_when_its_members_are_not_all_as_far(cli, after_test, at_most_tests):
    """As after a kill between two members' files."""
    cli(f"{TOY} {GRID} --out alone")
    after_test(3)
    cli(f"{TOY} {GRID} {OFTEN} --out run", status=143)
    shutil.rmtree(f"run/{MEMBER}/checkpoints/48")
    shutil.rmtree(finished := "run/members/1_rate=0.5/seed_0")
    shutil.copytree(finished.replace("run", "alone"), finished)
    before = Path(finished, "weights.safetensors").stat().st_mtime_ns
    at_most_tests(2)
    cli(f"{TOY} {GRID} --out run --resume")
    assert_same("alone", "run")
    assert Path(finished, "weights.safetensors").stat().st_mtime_ns == before
    assert not list(Path("run").rglob("checkpoints"))


@pytest.mark.broad
def test_a_second_process_is_refused_and_a_killed_one_resumes_to_the_same_bits(cli):
    line = f"{TOY} {GRID} --set games=4000 --set evaluations=100"
    process = start(f"{line} {OFTEN} --out run")
    try:
        wait_for(f"run/{MEMBER}/checkpoints/*/state.safetensors", process)
        process.send_signal(signal.SIGSTOP)
        assert "another process is working in run" in cli(f"{line} --out run --resume", status=2).err
    finally:
        process.kill()
    finish(process, -signal.SIGKILL)
    cli(f"{line} --out run --resume")
    cli(f"{line} --out alone")
    assert_same("alone", "run")


@pytest.mark.slow
@pytest.mark.parametrize("grid", ["", "--seeds 3 --sweep learning_rate=0.5,1"], ids=["lone", "sweep"])
def test_ten_kills_at_random_moments_all_resume_to_the_same_bits(cli, grid):
    line = f"train blackjack_q --set games=100000 --set evaluations=10 --set evaluation_games=100 {grid}"
    process = start(f"{line} {OFTEN} --out alone")
    wait_for("alone/.unfinished", process)
    began = time.monotonic()
    wait_for("alone/**/weights.safetensors", process)
    moments, seconds, killed = random.Random(0), time.monotonic() - began, 0
    finish(process)
    while killed < 10:
        shutil.rmtree("run", ignore_errors=True)
        process = start(f"{line} {OFTEN} --out run")
        wait_for("run/.unfinished", process)
        time.sleep(moments.uniform(0, 1.2 * seconds))
        process.kill()
        process.communicate()
        killed += Path("run/.unfinished").exists()
        cli(f"{line} --out run --resume")
        assert_same("alone", "run")
