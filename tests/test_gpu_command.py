"""`.ci/gpu --quick`, on whatever device there is."""

import json
import os
import runpy
import subprocess
import sys
import textwrap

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
    steps = {"bench", "ppo", "sweep", "search", "resume", "learner", "conformance"}
    assert {result["step"] for result in results} == steps


@pytest.mark.broad
def test_a_kernel_counts_once_however_much_it_fuses():
    count = runpy.run_path(str(ROOT / ".ci" / "gpu_kernels.py"))["count"]
    text = textwrap.dedent("""
        %fused (a: f32[2]) -> f32[2] {
          ROOT %inner = f32[2] copy(%a)
        }
        %body (a: f32[2]) -> f32[2] {
          ROOT %step = f32[2] fusion(%a), kind=kLoop, calls=%fused
        }
        ENTRY %main (a: f32[2]) -> f32[2] {
          %b = f32[2] custom-call(%a), custom_call_target="gemm"
          %c = f32[2] while(%b), body=%body, backend_config={"known_trip_count":{"n":"3"}}
          ROOT %d = f32[2] while(%c), body=%body
        }
    """)
    assert count(text) == {"kernels": 2, "loops_of_unknown_length": 1, "branches": 0}
