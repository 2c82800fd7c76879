import json
from pathlib import Path

import jax
import pytest

from jaxgames.agents import load, train
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import find_config
from jaxgames.scripts.studies.baselines.runs import GAP, curve
from jaxgames.scripts.studies.records import engines, grade_runs, study


def test_the_published_report_follows_from_its_kept_runs(check_published_report, monkeypatch):
    monkeypatch.setattr(engines, "has_bitbully", lambda: True)  # Every match is kept, so no engine plays.
    monkeypatch.setattr(engines, "rhino_path", lambda: "gtp-rhino")
    monkeypatch.setattr(grade_runs, "pons_folder", Path)
    check_published_report("records")


def test_the_published_baselines_follow_from_their_kept_runs(check_published_report):
    check_published_report("baselines")


@pytest.mark.broad
def test_a_curve_ends_with_what_its_config_trains():
    config = read_config(find_config("blackjack_lin"), ["games=2000"])
    found, learner = curve(config, GAP, 0, lambda: None), config.make_learner(load)
    state, _ = jax.jit(train, static_argnums=2)(learner, jax.random.key(config.seed), config.games)
    assert found["figures"][-1] == learner.game.solver.grade(learner.policy(state)).gap != found["figures"][0]
    assert found["seconds"] == sorted(found["seconds"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "row"), [("records", "| Euchre, simple | `basic` |"), ("baselines", "| `euchre_thesis` |")]
)
def test_the_quick_size_reports_its_few_runs(cli, name, row):
    cli(f"reproduce {name} --quick --out report")
    assert row in Path("report/report.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_every_measurement_runs_at_the_quick_size_and_a_missing_engine_is_named(cli, monkeypatch):
    monkeypatch.setattr(study, "QUICK_RUNS", None)
    monkeypatch.setattr(engines, "rhino_path", lambda: None)
    cli("reproduce records --quick --out report")
    report = Path("report/report.md").read_text(encoding="utf-8")
    assert "| Othello: `best` against GRhino at level 1 | - | not measured: the engine" in report
    wins, draws, losses = json.loads(Path("report/runs/swh.json").read_bytes())["results"]
    assert wins + draws + losses == 200
    assert wins > 160
