"""Intervals for a duplicate match, in which the independent samples are the deals and not the games."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from jaxgames.evaluation.intervals import Interval, mean_interval, proportion_interval


@dataclasses.dataclass
class PairedMean:
    """The mean of a figure over games. Its variance is cluster-robust, since the last deal may be short."""

    deals: int = 0
    games: int = 0
    total: float = 0.0
    _squares: float = 0.0
    _products: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((2, 2)))

    def add(self, by_seat: Sequence[np.ndarray]) -> None:
        """Each seat's figures, by deal. Some seats may lack the last deal."""
        sums = np.zeros((2, max(map(len, by_seat))))
        for figures in by_seat:
            sums[0, : len(figures)] += figures
            sums[1, : len(figures)] += 1
            self._squares += np.square(figures, dtype=np.float64).sum()
        self.deals += sums.shape[1]
        self.games += int(sums[1].sum())
        self.total += sums[0].sum()
        self._products += sums @ sums.T

    @property
    def interval(self) -> Interval:
        return mean_interval(self.mean, self._variance * self.deals, self.deals)

    @property
    def share_interval(self) -> Interval:
        """For a figure from 0 to 1. Where it never or always happened, Wilson's interval gives it a width."""
        if round(self.total, 6) in (0, self.games):
            return proportion_interval(round(self.mean) * self.deals, self.deals)
        low, high = self.interval
        return max(low, 0.0), min(high, 1.0)

    @property
    def equivalent_games(self) -> int | None:
        """The independent games whose mean would vary as little, or None if it shows no variance."""
        of_one_game = self._squares / self.games - self.mean**2
        return round(of_one_game / self._variance) if self._variance * self.games > 1e-9 else None

    @property
    def mean(self) -> float:
        return float(self.total / self.games)

    @property
    def _variance(self) -> float:
        residual = np.array([1, -self.mean])
        return max(float(residual @ self._products @ residual), 0) / self.games**2
