"""Real signals, to commands that would otherwise stay in one compiled call for hours."""

import signal
import time
from pathlib import Path

import pytest

from tests.agents.runs.tools import start, wait_for


@pytest.fixture(autouse=True)
def as_in_a_terminal(cli):
    """A shell makes its background jobs ignore Ctrl-C, and the commands would inherit that."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


def stopped(process, number):
    """Its standard error. The wait is far longer than a stop takes, and far shorter than the work."""
    try:
        process.send_signal(number)
        err = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert process.returncode in (128 + number, -number), err
    assert "Traceback" not in err
    return err


@pytest.mark.broad
def test_solve_prints_each_move_as_it_is_known_and_stops_at_ctrl_c():
    # Column 1 wins at once. Column 2 blocks a threat, and leaves a nearly empty board to search.
    process = start("solve connect_four 121212 --budget 2000000000")
    assert next(line for line in process.stdout if line.startswith("1 ")).split() == ["1", "win", "+18"]
    stopped(process, signal.SIGINT)


@pytest.mark.slow
def test_sigterm_does_not_wait_for_a_test_match_and_the_run_is_saved():
    line = "train connect_four_ntuple --set games=256 --set tuples=1x4 --set evaluations=1"
    process = start(f"{line} --set opponent=ntuple --set evaluation_games=1000000 --out run")
    wait_for("run/metrics.csv", process)
    time.sleep(5)
    assert "Stopped and saved" in stopped(process, signal.SIGTERM)
    assert Path("run/checkpoints/256").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "solve connect_four 4 --budget 2000000000 --no-book",
        "grade connect_four random opening.txt --budget 2000000000 --no-book",
        "evaluate connect_four best --games 100000 --save games.txt",
        "reproduce connect_four --out report",
    ],
)
def test_every_command_stops_and_leaves_nothing_half_written(line):
    Path("opening.txt").write_text("4\n")
    process = start(line)
    time.sleep(25)
    stopped(process, signal.SIGINT)
    assert not [x for x in Path().rglob("*") if x.is_file() and x.parts[0] not in ("cache", "opening.txt")]
