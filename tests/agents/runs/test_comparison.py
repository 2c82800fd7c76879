"""Differences between settings, on plain arrays, and the command on the toy run."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from jaxgames import InputError, agents
from jaxgames.agents.reports import comparison, differences
from jaxgames.agents.runs.config import validate
from tests.agents.runs.tools import GRID, TOY, members, rows

SEEDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(2, shape),
    "nearly perfect": lambda rng, shape: rng.binomial(1000, 0.998, shape) / 1000,
}


def setting(name, finals, metric="blunders", **keys):
    def columns(final):
        match = {"mean_return": np.zeros(2), "win": np.zeros(2), "loss": np.zeros(2)}
        return match | {
            "games": np.array([5, 10]),
            "steps": np.array([50, 100]),
            metric: np.array([0.9, final]),
        }

    config = validate({"game": "connect_four", "learner": "ppo", **keys})
    return comparison.Tested(name, config, [*map(columns, finals)])


def second_of(*settings, metric=None):
    return comparison.compared(settings, metric, "games").settings[1]


@pytest.mark.parametrize("count", [2, 3, 5, 10])
@pytest.mark.parametrize("kind", SEEDS)
def test_equal_settings_are_seldom_called_different(kind, count):
    pairs = SEEDS[kind](np.random.default_rng(count), (2000, 2, count))
    ends = [differences.difference_interval(*pair) or (0, 0) for pair in pairs]
    assert np.mean([low > 0 or high < 0 for low, high in ends]) <= 0.06


def test_the_figures_are_scipys():
    base, own = np.array([0.30, 0.33, 0.31, 0.36]), np.array([0.25, 0.27, 0.31])
    row = second_of(setting("a", base), setting("b", own))
    assert (row.mean, row.difference) == pytest.approx((own.mean(), own.mean() - base.mean()))
    assert row.interval == pytest.approx(tuple(stats.ttest_1samp(own, 0).confidence_interval()))
    welch = stats.ttest_ind(own, base, equal_var=False).confidence_interval()
    assert row.difference_interval == pytest.approx(tuple(welch))
    assert row.probability_of_improvement == pytest.approx(stats.mannwhitneyu(base, own).statistic / 12)
    assert row.verdict == f"not separated: it would take about {row.seeds_needed} seeds each"


@pytest.mark.parametrize(("gap", "spread"), [(1, 1), (2.2, 0.2)])
def test_the_seeds_that_it_asks_for_separate_the_settings_four_times_in_five(gap, spread):
    first = np.array([-1.0, 0, 1])
    count, rng = differences.seeds_to_separate(first, spread * first + gap), np.random.default_rng(0)

    def power(count):
        draws = rng.normal([[0], [gap]], [[1], [spread]], (2000, 2, count))
        return np.mean([differences.difference_interval(*x)[0] > 0 for x in draws])

    assert power(count - 1) - 0.02 < 0.8 < power(count) + 0.02


@pytest.mark.parametrize(
    ("metric", "own", "keys", "verdict"),
    [
        ("blunders", [0.1, 0.11, 0.12], {"opponent": "ntuple"}, "better"),
        ("win", [0.1, 0.11, 0.12], {}, "worse"),
        ("entropy", [0.1, 0.11, 0.12], {}, "lower"),
        ("entropy", [0.1, np.nan, 0.12], {}, "not comparable: a seed has no figure"),
        ("blunders", [0.1], {}, "not separated: one seed cannot tell; train it with --seeds 5"),
        ("blunders", [0.29, 0.31, 0.33], {}, "not separated: it would take over 1,000 seeds each"),
        ("win", [0.1, 0.11], {"opponent": "ntuple"}, "not comparable: another opponent"),
        ("blunders", [0.1, 0.11], {"game_options": {"width": 5}}, "not comparable: another game"),
    ],
)
def test_a_verdict_claims_only_what_the_runs_show(metric, own, keys, verdict):
    row = second_of(setting("a", [0.3, 0.31, 0.32], metric), setting("b", own, metric, **keys), metric=metric)
    assert (row.verdict, row.difference is None) == (verdict, "comparable" in verdict)
    assert metric != "entropy" or row.probability_of_improvement is None


def test_the_most_exact_metric_that_all_have_is_the_default():
    graded, plain = setting("a", [0.1, 0.2]), setting("b", [0.1, 0.2], "entropy")
    assert [comparison.compared(x, None, "steps").metric for x in ([graded], [graded, plain])] == [
        "blunders",
        "mean_return",
    ]
    with pytest.raises(InputError, match="a has not logged its seconds"):
        comparison.compared([graded], None, "seconds")
    with pytest.raises(InputError, match="unknown metric of these runs 'blunders'"):
        comparison.compared([graded, plain], "blunders", "games")


def test_names_stay_text(tmp_path):
    name = "=a_b|<i>*c* $\\d{}$ [e](f) 5% _g_"
    found = comparison.compared([setting("_base", [0.3, 0.31]), setting(name, [0.1, 0.2])], None, "games")
    for ending in ("md", "tex", "csv"):
        found.save_table(tmp_path / f"a.{ending}")
    found.save_figure(tmp_path / "a.svg")
    md, tex, svg = ((tmp_path / f"a.{ending}").read_text() for ending in ("md", "tex", "svg"))
    assert r"| =a_b\|&lt;i&gt;\*c\* \$\\d{}\$ [e\](f) 5% \_g\_ | 2 | 10 | 15.0% [" in md
    assert (
        r"{=a\_b\textbar{}\textless{}i\textgreater{}*c* \$\textbackslash{}d\{\}\$ [e](f) 5\% \_g\_} & 2"
        in tex
    )
    assert "& $-$15.5\\% [" in tex
    assert "<!-- _base -->" in svg
    first, second = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (second["name"], float(second["difference"]), first["difference"]) == (f"'{name}", -0.155, "")


def test_the_command_takes_sweeps_their_settings_and_runs(cli):
    cli(f"{TOY} {GRID} --out sweep")
    found = json.loads(cli("compare sweep --metric error --by seconds --table a.md --json").out)
    first, second = found["settings"]
    finals = [float(rows(x / "metrics.csv")[-1]["error"]) for x in members("sweep")]
    assert (first["name"], first["mean"]) == ("rate=0.5", pytest.approx(np.mean(finals[:3]), 1e-4))
    assert second["difference"] == pytest.approx(np.mean(finals[3:]) - first["mean"], abs=1e-5)
    assert "difference" not in first
    assert second["verdict"] in Path("a.md").read_text()
    assert "--table must be a new file" in cli("compare sweep --table a.md", status=2).err
    shutil.copytree("sweep/members/1_rate=0.5/seed_0", "run")
    both = agents.compare("sweep/members/2_rate=1", "run", metric="error").settings
    assert [(x.name, x.seeds) for x in both] == [("sweep: rate=1", 3), ("run", 1)]
    assert (both[0].mean, both[1].interval) == (second["mean"], None)
