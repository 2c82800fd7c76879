"""Whether one setting's seeds are better than another's."""

import math

import numpy as np

from jaxgames.evaluation.intervals import Interval, mean_interval

MOST_SEEDS = 1000
_FOR_POWER = 1.96 + 0.84  # A 95% interval then leaves out 0 four times in five.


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
    gap, variance = abs(second.mean() - first.mean()), first.var(ddof=1) + second.var(ddof=1)
    if gap**2 * MOST_SEEDS <= _FOR_POWER**2 * variance:
        return None
    seeds = max(math.ceil(_FOR_POWER**2 * variance / gap**2 + 1), min(len(first), len(second)) + 1)
    return int(float(f"{seeds:.2g}"))
