from pathlib import Path

import numpy as np
import pytest

from jaxgames.scripts.studies.othello import runs as othello_runs
from jaxgames.scripts.studies.othello import study as othello
from tests.scripts.studies.test_studies import check_report, read_rows


class InventedRuns:
    """Stands in for training, so that what is done with the runs can be checked against known scores."""

    def __init__(self):
        self.jobs, self.fails_at = [], None

    def __call__(self, experiment, rates, plan, seed, check_stop):
        if experiment.scheme == self.fails_at:
            raise RuntimeError("stopped")
        self.jobs.append((experiment, rates, seed))
        score = {"ngnet": 0.7, "td": 0.3, "td_one_ply": 0.1, "mlp": 0.9}[experiment.rival] - abs(
            rates[1] - 20
        ) / 1000
        leads = np.arange(-10, 10)
        record = {
            "score": [score + seed % 2 / 1000] * plan.tests,
            "discs": [40] * plan.tests,
            "finite": True,
            "leads": leads.tolist(),
            "estimates": [(leads + leads % 3).tolist()] * 3,
        }
        return dict.fromkeys((pairing.name for pairing in experiment.pairings), record)


@pytest.fixture
def invented(monkeypatch):
    monkeypatch.setattr(othello_runs, "run_experiment", InventedRuns())
    monkeypatch.setattr(othello_runs, "fingerprint", lambda game, player: player)
    return othello_runs.run_experiment


def test_a_stopped_study_goes_on_and_its_verdicts_follow_the_runs(
    cli, invented, unrendered_plots, monkeypatch
):
    invented.fails_at = "rl2"
    with pytest.raises(RuntimeError, match="stopped"):
        cli("reproduce othello")
    assert len(invented.jobs) > 24
    invented.fails_at = None
    cli("reproduce othello")
    assert len(invented.jobs) == len(set(invented.jobs)) == 24 + 30
    assert {rates[1] for run, rates, seed in invented.jobs if seed < 3 and run.rival == "ngnet"} == {20}
    claims = [line for line in check_report("reports/othello").splitlines() if line[:3] in ("| 3", "| 4")][:3]
    assert [line.split()[-2] for line in claims] == ["differs", "agrees", "agrees"]
    assert len(read_rows("reports/othello/tests.csv")) == 20 * 3 * 100

    assert "another size" in cli("reproduce othello --quick --out reports/othello", status=2).err
    Path("reports/othello/runs/td_seed_1.json").write_text("{")
    assert "td_seed_1.json is damaged" in cli("reproduce othello", status=2).err
    monkeypatch.setattr(othello_runs, "fingerprint", lambda game, player: "another")
    assert "it differs in opponents" in cli("reproduce othello", status=2).err
    assert "holds something else" in cli("reproduce othello --out reports", status=2).err


@pytest.mark.slow
def test_the_quick_study_trains_every_learner(cli):
    cli("reproduce othello --quick --out report")
    assert "quick size" in check_report("report")
    assert len(read_rows("report/tests.csv")) == 20 * othello.QUICK.seeds * othello.QUICK.training.tests
