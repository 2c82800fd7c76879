"""The running sums of a match, and their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgames.evaluation.intervals import Interval, bounded_interval, mean_interval


class Mean:
    """The mean of a figure over games, for any leading axes.

    The independent samples are the deals or openings, each of which may be played from several seats. The
    variance is cluster-robust, since the last of them may be played from fewer.
    """

    def __init__(self) -> None:
        self.games = self.samples = self._size_squares = 0
        self._total: Any = 0.0
        self._squares: Any = 0.0
        self._sample_squares: Any = 0.0
        self._products: Any = 0.0

    def add(self, by_seat: Sequence[np.ndarray]) -> None:
        """Each seat's figures, with the samples along the last axis. Later seats may lack the last one."""
        sums, sizes = np.zeros(by_seat[0].shape), np.zeros(by_seat[0].shape[-1])
        for figures in by_seat:
            sums[..., : figures.shape[-1]] += figures
            sizes[: figures.shape[-1]] += 1
            self._squares = self._squares + np.square(figures, dtype=np.float64).sum(axis=-1)
        self.games, self.samples = self.games + int(sizes.sum()), self.samples + len(sizes)
        self._total, self._products = self._total + sums.sum(axis=-1), self._products + sums @ sizes
        self._sample_squares = self._sample_squares + np.square(sums).sum(axis=-1)
        self._size_squares += int(sizes @ sizes)

    def add_sums(self, games: int, total: Any, squares: Any) -> None:
        """Of independent games."""
        self.games, self.samples = self.games + games, self.samples + games
        self._size_squares += games
        self._total = self._products = self._total + total
        self._squares = self._sample_squares = self._squares + squares

    @property
    def value(self) -> Any:
        return self._total / self.games

    @property
    def variance(self) -> Any:
        """Of the mean."""
        residuals = (
            self._sample_squares - 2 * self.value * self._products + self.value**2 * self._size_squares
        )
        return np.maximum(residuals, 0) / self.games**2

    def interval(self, least: Any = 0, most: Any = 1) -> Any:
        return bounded_interval(self.value, self.variance * self.samples, self.samples, least, most)

    @property
    def equivalent_games(self) -> int | None:
        """The independent games whose mean would vary as little, or None if it shows no variance."""
        of_one_game = self._squares / self.games - self.value**2
        return round(of_one_game / self.variance) if self.variance * self.games > 1e-9 else None


class Rounds:
    """The sums of a game that has rounds. Those of one game depend on each other, so a game is the sample."""

    def __init__(self) -> None:
        self._products: Any = 0.0
        """[..., 5, 5], of each game's 1, return, rounds, stakes and squares."""

    def add(self, paid: np.ndarray, *ledger: np.ndarray) -> None:
        """The games are along the last axis."""
        columns = np.stack([np.ones_like(paid), paid, *ledger], axis=-2, dtype=np.float64)
        self._products = self._products + columns @ columns.swapaxes(-1, -2)

    @property
    def per_round(self) -> Any:
        return self._products[..., 0, 1] / self._products[..., 0, 2]

    def figures(self) -> dict[str, Any]:
        """The fields that a `RoundsResult` adds."""
        _, paid, rounds, staked, squares = self._products[0].tolist()
        return {
            "rounds": round(rounds),
            "mean_bet": staked / rounds,
            "return_per_round": paid / rounds,
            "per_round_interval": self._interval(2),
            "return_per_unit": paid / staked,
            "per_unit_interval": self._interval(3),
            "standard_deviation": max(squares / rounds - (paid / rounds) ** 2, 0) ** 0.5,
        }

    def _interval(self, per: int) -> Interval:
        """Of a ratio of two sums, by the delta method."""
        sums, games = self._products.tolist(), round(self._products[0, 0])
        ratio = sums[0][1] / sums[0][per]
        residuals = sums[1][1] - 2 * ratio * sums[1][per] + ratio**2 * sums[per][per]
        return mean_interval(ratio, games * residuals / sums[0][per] ** 2, games)


class Tally:
    """A match from one player's side. Leading axes are for the members of a sweep."""

    def __init__(self) -> None:
        self.win, self.draw, self.loss, self.score, self.paid = (Mean() for _ in range(5))
        self.forfeits: Any = 0
        self.rounds = Rounds()
        self.is_zero_sum = True
        self._stake: Any = 0.0
        self._distinct = self._digests = 0

    def add(self, wins: Any, losses: Any, returns: Any, forfeited: Any) -> None:
        """Each argument is as for `Mean.add`."""
        draws = [abs(np.round(np.float32(1) - won - lost)) for won, lost in zip(wins, losses, strict=True)]
        scores = [won + drawn / 2 for won, drawn in zip(wins, draws, strict=True)]
        for mean, by_seat in zip(self._means, (wins, draws, losses, scores, returns), strict=True):
            mean.add(by_seat)
        self.forfeits += sum(x.sum(axis=-1) for x in forfeited)
        self._stake = np.maximum(self._stake, np.max([abs(x).max(axis=-1) for x in returns], axis=0))

    def add_sums(self, games: int, sums: Any, stake: Any) -> None:
        """Of independent games with no shared wins. `stake` is the largest win or loss among them."""
        wins, losses, forfeits, returns, squares = sums
        draws = games - wins - losses
        scores = wins + draws / 2, wins + draws / 4
        pairs = (wins, wins), (draws, draws), (losses, losses), scores, (returns, squares)
        for mean, pair in zip(self._means, pairs, strict=True):
            mean.add_sums(games, *pair)
        self.forfeits += np.round(forfeits).astype(int)
        self._stake = np.maximum(self._stake, stake)

    def add_digests(self, digests: np.ndarray) -> None:
        """Of one seat's games."""
        self._distinct += 1 + int(np.count_nonzero(np.diff(np.sort(digests)), axis=-1).min())
        self._digests += digests.shape[-1]

    @property
    def distinct_games(self) -> int | None:
        """How many games differ, if at least half of those with a digest are repeats."""
        return self._distinct if 0 < 2 * self._distinct <= self._digests else None

    @property
    def return_interval(self) -> Any:
        """A game states no range of returns, so a game is taken to risk as much as any here won or lost."""
        stake = np.where(self._stake > 0, self._stake, 1)
        return self.paid.interval(-stake, stake)

    @property
    def _means(self) -> tuple[Mean, ...]:
        return self.win, self.draw, self.loss, self.score, self.paid
