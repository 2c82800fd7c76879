"""95% confidence intervals. scipy is slow to import, so it is loaded on use."""

import math
from typing import Any

import numpy as np

Interval = tuple[float, float]
_MANY_RUNS = 20


def bounded_interval(mean: Any, variance: Any, samples: Any, least: Any = 0, most: Any = 1) -> Any:
    """For the mean of samples that lie from `least` to `most`. Arrays give an array of each end.

    Each end is a quantile of the Bayesian bootstrap, with one more sample at that extreme (Gaffke, 2005), so
    that it allows for a result too rare to have been seen. We take the beta distribution of the same mean and
    variance. For samples of 0 and 1 that is exactly the interval of Clopper and Pearson.
    """
    from scipy import special

    span, samples = np.float64(most) - least, np.float64(samples)
    spread = np.maximum(variance, 0) / span**2

    def upper(share: np.ndarray) -> np.ndarray:
        rest = (1 - share) * samples / (samples + 1)
        padded = (spread + (1 - share) ** 2 / (samples + 1)) * samples / (samples + 1)
        with np.errstate(invalid="ignore", divide="ignore"):
            size = rest * (1 - rest) * (samples + 2) / padded - 1
            return np.where(share > 1 - 1e-12, 1, special.betaincinv(size * (1 - rest), size * rest, 0.975))

    share = np.clip((mean - least) / span, 0, 1)
    ends = np.array([most - span * upper(1 - share), least + span * upper(share)])
    return tuple(ends.tolist() if ends.ndim == 1 else ends)


def proportion_interval(successes: int, trials: int) -> Interval:
    return bounded_interval(share := successes / trials, share * (1 - share), trials)


def mean_interval(mean: float, variance: float, samples: int) -> Interval:
    """Student's t interval, from the samples' own variance (divided by n, not n − 1)."""
    from scipy import special

    if samples < 2:
        return -math.inf, math.inf
    margin = float(special.stdtrit(samples - 1, 0.975)) * math.sqrt(max(variance, 0) / (samples - 1))
    return mean - margin, mean + margin


def interquartile_mean(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over the first axis: the mean of the middle half (Agarwal and others, 2021), and its interval's ends.

    The interval is Student's, with the winsorised standard error of Tukey and McLaughlin. That fails if the
    middle runs agree by chance. So with few runs it is no less than normal runs of the same spread would
    have, and with many it allows for the true middle lying at other ranks. One run, or runs that all agree,
    give no bound, and the ends are then NaN.
    """
    from scipy import special

    count, cut, ranked = len(runs), len(runs) // 4, np.sort(runs, axis=0)

    def middle(shift: float) -> np.ndarray:
        weights: Any = np.diff(np.clip(np.arange(count + 1), cut + shift, count - cut + shift))
        return np.average(ranked, axis=0, weights=weights)

    kept, mean = count - 2 * cut, middle(0)
    if count < 2:
        return mean, mean * np.nan, mean * np.nan
    variance = np.clip(ranked, ranked[cut], ranked[-cut - 1]).var(axis=0) * count / (kept * (kept - 1))
    is_few, shift = count < _MANY_RUNS, 0.8 * math.sqrt(count)
    if_normal = ranked.var(axis=0) / (count - 1) * (1.1 if cut else 1)
    needs_floor = is_few | (ranked[cut] == ranked[-cut - 1])
    variance = np.where(needs_floor, np.maximum(variance, if_normal), variance)
    margin = special.stdtrit(count - 1, 0.975) * np.sqrt(np.where(ranked[0] < ranked[-1], variance, np.nan))
    if is_few:
        return mean, mean - margin, mean + margin
    return mean, np.minimum(mean - margin, middle(-shift)), np.maximum(mean + margin, middle(shift))
