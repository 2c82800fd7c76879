import json
from pathlib import Path

import pytest

from jaxgames.scripts.studies.records import engines, grade_runs, study


def test_the_published_report_follows_from_its_kept_runs(check_published_report, monkeypatch):
    monkeypatch.setattr(engines, "has_bitbully", lambda: True)  # Every match is kept, so no engine plays.
    monkeypatch.setattr(engines, "rhino_path", lambda: "gtp-rhino")
    monkeypatch.setattr(grade_runs, "pons_folder", Path)
    check_published_report("records")


def test_the_published_baselines_follow_from_their_kept_runs(check_published_report):
    check_published_report("baselines")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "row"), [("records", "| Euchre, simple | `basic` |"), ("baselines", "| euchre_thesis | 3 |")]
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
