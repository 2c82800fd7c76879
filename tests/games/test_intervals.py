"""Every kind of interval, in seeded simulations: how often it covers the truth, and how wide it is."""

import itertools

import numpy as np
import pytest
from scipy import stats

from jaxgames.evaluation.elo import Elo
from jaxgames.evaluation.intervals import (
    bounded_interval,
    interquartile_mean,
    mean_interval,
    proportion_interval,
)
from jaxgames.evaluation.tally import Mean, Tally

TRIALS = 4000


def coverage(interval, truth):
    return np.mean((interval[0] <= truth) & (truth <= interval[1]))


def students_width(samples):
    count = samples.shape[-1]
    return 2 * stats.t.ppf(0.975, count - 1) * samples.std(axis=-1, ddof=1).mean() / count**0.5


def tally_of(*by_seat):
    """Of returns, [trials, games]."""
    tally = Tally()
    tally.add([x > 0 for x in by_seat], [x < 0 for x in by_seat], by_seat, [x != x for x in by_seat])
    return tally


@pytest.mark.parametrize(("successes", "trials"), [(0, 7), (7, 7), (1, 1), (1, 2), (78, 100), (3, 10**9)])
def test_a_proportion_has_the_interval_of_clopper_and_pearson(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci()
    assert proportion_interval(successes, trials) == pytest.approx(tuple(expected), rel=1e-3, abs=1e-12)


@pytest.mark.parametrize("samples", [2, 30, 10**9])
def test_students_interval_is_scipys(samples):
    expected = stats.t.interval(0.95, samples - 1, 0.5, (2 / (samples - 1)) ** 0.5)
    assert mean_interval(0.5, 2, samples) == pytest.approx(expected)


@pytest.mark.broad
@pytest.mark.parametrize(
    ("returns", "chances", "games", "is_ordinary"),
    [
        ([1, -1], [0.999, 0.001], 1000, False),
        ([1, -1], [0.997, 0.003], 1000, False),
        ([1, 0, -1], [0.002, 0.997, 0.001], 1000, False),
        ([1, 0, -1], [0.5, 0.1, 0.4], 10, False),
        ([1, 0, -1], [0.5, 0.1, 0.4], 100, True),
        ([1, -1], [0.9, 0.1], 200, True),
        ([4, 2, 1.5, 1, 0, -1, -2, -4], [0.003, 0.06, 0.045, 0.32, 0.09, 0.44, 0.04, 0.002], 1000, True),
    ],
)
def test_the_return_and_the_score_of_a_match(returns, chances, games, is_ordinary):
    played = np.random.default_rng(0).choice(returns, (TRIALS, games), p=chances)
    tally = tally_of(played)
    assert coverage(tally.return_interval, np.dot(returns, chances)) >= 0.93
    assert coverage(tally.score.interval(), np.dot(np.sign(returns) + 1, chances) / 2) >= 0.93
    assert (np.diff(tally.return_interval, axis=0) > 0).all()
    if is_ordinary:
        assert np.diff(tally.return_interval, axis=0).mean() < 1.3 * students_width(played)


@pytest.mark.parametrize(
    ("chances", "deals", "is_ordinary"),
    [
        ([0, 0.99, 0.01], 100, False),
        ([0, 0.97, 0.03], 100, False),
        ([0.01, 0.97, 0.02], 100, False),
        ([0, 0.006, 0.994], 500, False),
        ([0.003, 0, 0.997], 500, False),
        ([0.1, 0.7, 0.2], 100, True),
        ([0.05, 0.35, 0.6], 500, True),
    ],
)
def test_a_duplicate_match(chances, deals, is_ordinary):
    """The chances are those of winning a deal from no seat, from one and from both."""
    wins = np.random.default_rng(0).choice(3, (TRIALS, deals), p=chances)
    interval = tally_of(2.0 * (wins > 0) - 1, 2.0 * (wins > 1) - 1).win.interval()
    assert coverage(interval, np.dot([0, 0.5, 1], chances)) >= 0.93
    if is_ordinary:
        assert np.diff(interval, axis=0).mean() < 1.3 * students_width(wins / 2)


@pytest.mark.parametrize("errs", [0.002, 0.02, 0.3])
def test_the_score_lost_by_rare_large_errors(errs):
    rng = np.random.default_rng(0)
    lost = rng.integers(1, 20, (TRIALS, 500)) * (rng.random((TRIALS, 500)) < errs)
    assert coverage(bounded_interval(lost.mean(axis=1), lost.var(axis=1), 500, 0, 21), 10 * errs) >= 0.93


@pytest.mark.parametrize("seeds", [2, 3, 4, 5, 8, 10, 20, 30])
@pytest.mark.parametrize(
    "spread", [stats.norm(), stats.lognorm(0.5), stats.t(3)], ids=["normal", "skewed", "tailed"]
)
def test_the_seeds_of_a_sweep(seeds, spread):
    truth = spread.ppf(np.linspace(0.25, 0.75, 10_001)).mean()
    runs = spread.rvs((seeds, TRIALS), random_state=0)
    mean, *interval = interquartile_mean(runs)
    np.testing.assert_allclose(mean, stats.trim_mean(runs, 0.25), atol=1e-12)
    assert coverage(interval, truth) >= 0.93


@pytest.mark.parametrize("seeds", [10, 20, 30])
def test_seeds_of_which_three_in_ten_fail(seeds):
    rng = np.random.default_rng(0)
    runs = (rng.random((seeds, TRIALS)) > 0.3) + rng.normal(0, 0.02, (seeds, TRIALS))
    assert coverage(interquartile_mean(runs)[1:], stats.trim_mean(runs.ravel(), 0.25)) >= 0.93


@pytest.mark.parametrize("seeds", [10, 20, 30])
def test_many_seeds_have_nearly_the_width_of_a_bootstrap(seeds):
    rng = np.random.default_rng(0)
    runs = rng.normal(size=(seeds, 300))
    resampled = stats.trim_mean(runs[rng.integers(seeds, size=(seeds, 500))], 0.25)
    widths = (
        np.diff(interquartile_mean(runs)[1:], axis=0),
        np.diff(np.quantile(resampled, [0.025, 0.975], 0), axis=0),
    )
    assert widths[0].mean() < 1.3 * widths[1].mean()


def test_one_seed_or_seeds_that_agree_give_no_bound():
    assert np.isnan([interquartile_mean(np.ones(seeds))[1:] for seeds in (1, 3)]).all()


@pytest.mark.broad
@pytest.mark.parametrize(
    ("true", "games", "teams", "seats"),
    [
        ([700, -700], 1000, 2, 1),
        ([500, -500], 1000, 2, 2),
        ([130, 30, -160], 100, 2, 2),
        ([50, -50], 300, 3, 1),
        ([500, 400, -400, -500], 100, 2, 1),
    ],
)
def test_ratings(true, games, teams, seats):
    """With two seats, an opening gives the same result from both, which is the worst case."""
    rng, players, covered = np.random.default_rng(0), len(true), []
    for _ in range(600 // players):
        scores = {}
        for row, column in (itertools.combinations if teams == 2 else itertools.permutations)(
            range(players), 2
        ):
            chance = 1 / (1 + (teams - 1) * 10 ** ((true[column] - true[row]) / 400))
            scores[row, column] = Mean()
            scores[row, column].add([1.0 * (rng.random(games // seats) < chance)] * seats)
        elo = Elo(scores, players, teams)
        intervals = np.array([*map(elo.interval, np.eye(players) - 1 / players)]).T
        assert coverage(intervals, elo.ratings) == 1
        covered.append(coverage(intervals, np.array(true)))
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("wins", [500, 800, 1000])
def test_the_gap_between_two_ratings_follows_the_interval_of_their_score(wins):
    (score := Mean()).add([1.0 * (np.arange(1000) < wins)])
    with np.errstate(divide="ignore"):
        expected = -400 * np.log10(1 / np.array(stats.binomtest(wins, 1000).proportion_ci()) - 1)
    assert Elo({(0, 1): score}, 2, 2).interval(np.array([1, -1])) == pytest.approx(expected, rel=0.03)
