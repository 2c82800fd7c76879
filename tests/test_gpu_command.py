"""`.ci/gpu --quick`, on whatever device there is."""

import json
import os
import subprocess
import sys

import pytest

from tests.helpers import ROOT


def results_of(folder, *options):
    out = folder / "results.jsonl"
    done = subprocess.run(
        [ROOT / ".ci" / "gpu", "--quick", "--out", out, *options],
        env=os.environ | {"PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    results = [json.loads(line) for line in out.read_text().splitlines()]
    assert done.returncode == (not all(result["ok"] for result in results)), done.stderr
    return results


@pytest.mark.broad
def test_one_step_can_run_alone(tmp_path):
    (result,) = results_of(tmp_path, "--only", "blackjack_rules")
    assert (result["step"], result["ok"]) == ("learner", True)


@pytest.mark.broad
def test_a_step_that_runs_out_of_time_is_a_failure(tmp_path):
    results = results_of(tmp_path, "--only", "bench", "--minutes", "0")
    assert [result["error"] for result in results] == ["out of time"] * 2


@pytest.mark.slow
def test_every_step_passes(tmp_path):
    results = results_of(tmp_path)
    assert [result for result in results if not result["ok"]] == []
    assert {x["step"] for x in results} == {"bench", "sweep", "search", "resume", "learner", "conformance"}
