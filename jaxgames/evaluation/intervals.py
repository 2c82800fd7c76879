"""95% confidence intervals. scipy takes longer to import than a short match takes, so few of them use it."""

import math
from statistics import NormalDist

import numpy as np

Interval = tuple[float, float]
_Z = NormalDist().inv_cdf(0.975)


def proportion_interval(successes: int, trials: int) -> Interval:
    """Wilson's score interval."""
    centre = successes + _Z**2 / 2
    margin = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = (float(end / (trials + _Z**2)) for end in (centre - margin, centre + margin))
    return low if successes else 0.0, high if successes < trials else 1.0


def score_interval(points: float, games: int) -> Interval:
    """Wilson's, with a draw as half a win. Draws make it a little too wide, but a clean sweep has a width."""
    points = round(points, 3)
    return proportion_interval(math.floor(points), games)[0], proportion_interval(math.ceil(points), games)[1]


def mean_interval(mean: float, variance: float, samples: int) -> Interval:
    """Student's t interval, from the samples' own variance (divided by n, not n − 1)."""
    if samples < 2:
        return -math.inf, math.inf
    margin = _student_quantile(samples - 1) * math.sqrt(max(variance, 0) / (samples - 1))
    return mean - margin, mean + margin


def _student_quantile(freedom: int) -> float:
    """At 97.5%. From 30 degrees on, Fisher's series (Abramowitz and Stegun, 26.7.5) is within 10⁻⁷."""
    if freedom < 30:
        from scipy import special

        return float(special.stdtrit(freedom, 0.975))
    terms = {4: [1, 1], 96: [5, 16, 3], 384: [3, 19, 17, -15], 92160: [79, 776, 1482, -1920, -945]}
    series = (np.polyval(x, _Z**2) / divisor / float(freedom) ** (len(x) - 1) for divisor, x in terms.items())
    return float(_Z * (1 + sum(series)))


def interquartile_mean(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over the first axis: the mean of the middle half, and the ends of its percentile bootstrap interval.

    As Agarwal and others (2021) advise for few runs. One run gives no interval, so its ends are NaN.
    """
    from scipy import stats

    def middle(samples: np.ndarray, axis: int) -> np.ndarray:
        return stats.trim_mean(samples, 0.25, axis=axis)

    mean = middle(runs, 0)
    if len(runs) < 2:
        return mean, mean * np.nan, mean * np.nan
    batch = max(2**22 // runs.size, 1)
    found = stats.bootstrap((runs,), middle, n_resamples=2000, batch=batch, method="percentile", rng=0)
    return mean, found.confidence_interval.low, found.confidence_interval.high
