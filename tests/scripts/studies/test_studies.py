import csv
import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from jaxgames.scripts.commands.reproduce import STUDIES
from jaxgames.scripts.studies.blackjack_q import study as blackjack_q
from jaxgames.scripts.studies.blackjack_rules import study as blackjack_rules
from jaxgames.scripts.studies.connect_four import study as connect_four
from jaxgames.scripts.studies.connect_four.experiment import Curves
from jaxgames.scripts.studies.report import Estimate
from tests.helpers import ROOT

PAPERS = sorted(
    set(STUDIES) - {"baselines", "counting", "exploitability", "records"}
)  # Those rerun no paper, and are compared in full.


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def check_report(folder):
    report = Path(folder, "report.md").read_text(encoding="utf-8")
    assert "| The paper's claim | Our figure [95% interval] | Verdict |" in report
    linked = set(re.findall(r"\]\(([\w.]+)\)", report))
    assert linked == {path.name for path in Path(folder).iterdir()} - {"report.md"}
    assert {".csv", ".png"} <= {Path(name).suffix for name in linked}
    return report


@pytest.mark.parametrize("study", PAPERS)
def test_the_docs_hold_the_full_report(study):
    assert "--quick" not in check_report(ROOT / "docs" / "studies" / study)


@pytest.mark.parametrize("study", PAPERS)
def test_the_published_report_has_the_text_that_its_study_writes(study):
    report = (ROOT / "docs" / "studies" / study / "report.md").read_text(encoding="utf-8")
    constants = vars(sys.modules[STUDIES[study].run.__module__])
    templates = [text for name, text in constants.items() if name.isupper() and str(text).startswith("\n")]
    assert len(templates) >= 3
    for template in templates:
        for text in re.split(r"\{.*?\}", template):
            assert text.strip() in report


@pytest.mark.slow
@pytest.mark.parametrize("study", ["othello", "transfer", "transfer_matrix"])
def test_the_published_figures_follow_from_the_kept_runs(study, check_published_report):
    check_published_report(study)


@pytest.mark.parametrize(
    ("allowed", "verdict"),
    [
        ((0, 4), "agrees"),
        ((2.5, 9), "unclear"),
        ((1.5, 2.5), "unclear"),
        ((3.1, 9), "differs"),
        ((0, 0.9), "differs"),
    ],
)
def test_verdicts_follow_the_interval(allowed, verdict):
    assert Estimate(2, 1, 3).verdict(*allowed) == verdict


@pytest.mark.slow
def test_lins_study(cli, monkeypatch):
    monkeypatch.setattr(blackjack_q, "QUICK", (10, blackjack_q.EVAL_POINTS[:7]))
    cli("reproduce blackjack_q --quick --out report")
    report = check_report("report")
    assert "| Table 9: smart wins 41.24% (40.0% to 42.4%) | 42.84% | differs |" in report
    (row,) = (
        r
        for r in read_rows("report/pupils.csv")
        if (r["teacher"], r["watched"], r["seed"]) == ("greedy", "10000", "0")
    )
    regraded = json.loads(cli("grade blackjack report/Rules_greedy.txt --json").out)
    assert regraded["win"] == pytest.approx(float(row["win"]), abs=1e-6)


@pytest.mark.slow
def test_the_rule_selection_study(cli, monkeypatch):
    monkeypatch.setattr(blackjack_rules, "QUICK", (4, blackjack_rules.EVAL_POINTS[:3], 4000))
    cli("reproduce blackjack_rules --quick --out report")
    report = check_report("report")
    assert "43.51%" in report
    assert "| both rules | 40.36% |" in report
    trial = read_rows("report/luck.csv")[0]  # Both rules hold for all of the first 12 games.
    assert float(trial["learner"]) == pytest.approx(float(trial["both_rules"]), abs=0.03)


@pytest.mark.slow
def test_connect_four_study(cli, monkeypatch):
    monkeypatch.setattr(connect_four, "QUICK", {"seeds": 3, "rounds": 6})
    cli("reproduce connect_four --quick --out report")
    assert "quick size" in check_report("report")
    rows = read_rows("report/curves.csv")
    last = {(row["opponent"], row["greedy_games_teach"]): row for row in rows if row["round"] == "6"}
    assert len(rows) == 2 * 2 * 4 * 6
    assert float(last["leftmost", "False"]["win"]) > 0.95
    assert 0.45 < float(last["random", "False"]["win"]) < 0.7
    growth = float(last["random", "True"]["positions"]) / float(last["random", "False"]["positions"])
    assert 1.7 < growth < 2.1


def test_connect_four_verdicts_agree_with_curves_like_the_papers():
    rounds, zigzag = np.arange(100), (-1.0) ** np.arange(100)
    random = [np.minimum(0.57 + rounds * slope, 0.70) + zigzag / 200 for slope in (0.004, 0.002, 0.002)]
    leftmost = [
        np.where(rounds < 7, start, 0.98) + zigzag * swing
        for start, swing in ((0.45, 0.02), (0.49, 0.01), (0.45, 0))
    ]

    def curves(by_rate, positions):
        wins = np.repeat(np.array([*by_rate, np.full(100, 0.7)])[:, None], 3, axis=1)
        return Curves(wins, np.full_like(wins, positions))

    like_the_paper = {("random", True): curves(random, 900), ("leftmost", True): curves(leftmost, 100)}
    assert {claim.verdict for claim in connect_four.claims(like_the_paper, True)} == {"agrees"}
    flat = dict.fromkeys(like_the_paper, curves([np.full(100, 0.6)] * 3, 100))
    assert [claim.verdict for claim in connect_four.claims(flat, True)].count("differs") == 10
