import json
import re
from pathlib import Path

import pytest

from jaxgames.scripts.studies.records import engines, grade_runs, study
from tests.helpers import ROOT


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
    kept = {path.stem for path in (ROOT / "docs/studies/records/runs").iterdir()}
    repeats = {x for x in kept if re.search("_exploit_|_against_|ladder_", x)}  # The same code for each game.
    once = {"ladder_connect_four", "euchre_best_against_basic", "euchre_exploit_mlp"}
    monkeypatch.setattr(study, "QUICK_RUNS", kept - repeats | once)
    monkeypatch.setattr(engines, "rhino_path", lambda: None)
    cli("reproduce records --quick --out report")
    report = Path("report/report.md").read_text(encoding="utf-8")
    assert "| Othello: `best` against GRhino at level 1 | - | not measured: the engine" in report
    wins, draws, losses = json.loads(Path("report/runs/swh.json").read_bytes())["results"]
    assert wins + draws + losses == 200
    assert wins > 160


def test_the_published_exploitability_follows_from_its_kept_runs(check_published_report):
    check_published_report("exploitability")


@pytest.mark.slow
def test_the_quick_size_of_exploitability(cli):
    cli("reproduce exploitability --quick --out report")
    assert "| Kuhn poker | CFR+ after 3 iterations | 0.283 |" in Path("report/report.md").read_text(
        encoding="utf-8"
    )


@pytest.mark.broad
def test_the_published_counting_follows_from_its_kept_runs(check_published_report):
    check_published_report("counting")


@pytest.mark.slow
def test_the_quick_size_of_counting(cli):
    cli("reproduce counting --quick --out report")
    assert re.search(r"`hi_lo` \| 0\.\d+ \| 0\.9", Path("report/report.md").read_text(encoding="utf-8"))
