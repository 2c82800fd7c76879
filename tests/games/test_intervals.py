import pytest
from scipy import stats

from jaxgames.evaluation.intervals import mean_interval, proportion_interval


@pytest.mark.parametrize(("successes", "trials"), [(0, 7), (7, 7), (1, 2), (78, 100), (3, 10**9)])
def test_wilsons_interval_is_scipys(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert proportion_interval(successes, trials) == pytest.approx(tuple(expected), rel=1e-9, abs=0)


@pytest.mark.parametrize("samples", [2, 30, 31, 100, 10**9])
def test_students_interval_is_scipys(samples):
    expected = stats.t.interval(0.95, samples - 1, 0.5, (2 / (samples - 1)) ** 0.5)
    assert mean_interval(0.5, 2, samples) == pytest.approx(expected, abs=1e-7)
