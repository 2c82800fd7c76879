"""Whether one setting's seeds are better than another's."""

import math

import numpy as np

from jaxgames.evaluation.intervals import Interval, mean_interval

MOST_SEEDS, _POWER = 1000, 0.8


def seeds_interval(seeds: np.ndarray) -> Interval | None:
    """Student's, of the mean. One seed, or seeds that all agree, give no bound."""
    return mean_interval(float(seeds.mean()), float(seeds.var()), len(seeds)) if np.ptp(seeds) > 0 else None


def difference_interval(first: np.ndarray, second: np.ndarray) -> Interval | None:
    """Welch's, of the second mean less the first."""
    from scipy import special

    counts = np.array([len(first), len(second)])
    if counts.min() < 2 or not (np.ptp(first) > 0 or np.ptp(second) > 0):
        return None
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / counts
    # Welch's degrees of freedom are too many where two seeds happen to lie close.
    freedom = 1 if counts.min() == 2 else variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    margin, middle = (
        special.stdtrit(freedom, 0.975) * math.sqrt(variances.sum()),
        second.mean() - first.mean(),
    )
    return float(middle - margin), float(middle + margin)


def probability_of_improvement(first: np.ndarray, second: np.ndarray) -> float:
    """That a seed of the second is above one of the first, with a tie as half (Agarwal and others, 2021)."""
    return float((np.sign(second[:, None] - first[None]).mean() + 1) / 2)


def seeds_to_separate(first: np.ndarray, second: np.ndarray) -> int | None:
    """For each setting, if the difference and the spread are as they seem. None is more than `MOST_SEEDS`."""
    from scipy import special

    seeds = np.arange(min(len(first), len(second)) + 1, MOST_SEEDS + 1)
    variances = np.array([first.var(ddof=1), second.var(ddof=1)])
    freedom = (seeds - 1) * variances.sum() ** 2 / (variances**2).sum()
    shift = abs(second.mean() - first.mean()) / np.sqrt(variances.sum() / seeds)
    misses = special.nctdtr(freedom, shift, special.stdtrit(freedom, 0.975))
    enough = seeds[~(misses > 1 - _POWER)]
    return int(float(f"{enough[0]:.2g}")) if len(enough) else None
