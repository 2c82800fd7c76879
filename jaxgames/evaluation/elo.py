"""Ratings on Elo's scale, with intervals that allow for a clean sweep."""

from collections.abc import Mapping

import numpy as np

from jaxgames.evaluation.intervals import Interval
from jaxgames.evaluation.tally import Mean

_POINTS = 400 / np.log(10)
_CHI_SQUARED = 3.841459  # At 95%, with one degree of freedom.
_NEXT_TO_NOTHING = 1e-5


class Elo:
    """Luce's model: a player wins in proportion to its strength among the teams at the table.

    Attributes:
        ratings: float[players], with a mean of 0. Each player has one more deal or opening, shared evenly
            with the others, so that a clean sweep has a finite rating.
    """

    def __init__(self, scores: Mapping[tuple[int, int], Mean], players: int, teams: int) -> None:
        """`scores` are those of the first of each two players, whose opponents are all the second."""
        rows, columns = np.array(list(scores)).T
        figures = np.array([(x.value * x.games, x.games, x.samples, x.variance) for x in scores.values()]).T
        self._wins, self._games, samples, variances = figures
        self._variances, self._seats, self._teams = variances * self._games**2, self._games / samples, teams
        self._pairs = np.eye(players)[rows] - np.eye(players)[columns]
        extra = self._seats * players / (2 * len(scores))
        self._strengths = self._fit(self._wins + extra / teams, self._games + extra, np.zeros(players))
        self._information = self._curvature(self._games + extra, self._strengths)
        self.ratings = _POINTS * self._strengths

        scored = np.eye(players)
        scored[rows, columns] += self._wins > 1e-6
        scored[columns, rows] += self._games - self._wins > 1e-6
        # Each row is a player and all who scored against it, directly or through others. Nothing stops such a
        # group from being any distance ahead of the rest.
        self._unbeaten = np.linalg.matrix_power(scored / players, players).T > 0

    def interval(self, weights: np.ndarray) -> Interval:
        """Of a sum of the ratings whose weights add up to 0. An end with no bound is infinite."""
        return -self._upper_end(-weights), self._upper_end(weights)

    def _upper_end(self, weights: np.ndarray) -> float:
        """By profile likelihood. For continuity, half a sample changes sides where it matters most."""
        from scipy import optimize

        if (self._unbeaten @ weights > 1e-9).any():
            return np.inf
        effects = self._pairs @ np.linalg.solve(self._information + 1, weights)
        most = abs(effects).argmax()
        moved = np.sign(effects) * self._seats / 2 * (np.arange(len(effects)) == most)
        losses = self._games - self._wins
        wins, losses = np.maximum(self._wins + moved, self._wins / 2), np.maximum(losses - moved, losses / 2)
        wins, games = wins + _NEXT_TO_NOTHING, wins + losses + 2 * _NEXT_TO_NOTHING
        # Draws, paired games and a model that fits badly all change the variance from the binomial one.
        variance = effects**2 @ self._variances + (effects[most] * self._seats[most]) ** 2 / 2
        allowed = _CHI_SQUARED * variance / (weights @ np.linalg.solve(self._information + 1, weights))
        best = self._fit(wins, games, self._strengths)

        def excess(value: float) -> float:
            start = self._strengths + weights * (value - weights @ self._strengths) / (weights @ weights)
            found = self._fit(wins, games, start, weights)
            return self._deviance(wins, games, found) - self._deviance(wins, games, best) - allowed

        low, step = weights @ best, np.sqrt(variance)
        while excess(low + step) < 0:
            low, step = low + step, 2 * step
        return float(_POINTS * optimize.brentq(excess, low, low + step, xtol=1e-4))

    def _fit(
        self, wins: np.ndarray, games: np.ndarray, start: np.ndarray, held: np.ndarray | None = None
    ) -> np.ndarray:
        """Newton's method. It keeps the strengths' mean, and any sum of them with the weights `held`."""
        fixed = np.array([np.ones(len(start))] + ([] if held is None else [held]))
        free, strengths = np.linalg.svd(fixed)[2][len(fixed) :], start
        for _ in range(200 if len(free) else 0):
            slopes = free @ ((wins - games * self._chances(strengths)) @ self._pairs)
            step = np.linalg.solve(free @ self._curvature(games, strengths) @ free.T, slopes)
            if slopes @ step < 1e-8:
                break
            strengths = strengths + step @ free / max(abs(self._pairs @ (step @ free)).max(), 1)
        return strengths

    def _odds(self, strengths: np.ndarray) -> np.ndarray:
        return self._pairs @ strengths - np.log(self._teams - 1)

    def _chances(self, strengths: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -self._odds(strengths)))

    def _curvature(self, games: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        chances = self._chances(strengths)
        return self._pairs.T * (games * chances * (1 - chances) + 1e-9) @ self._pairs

    def _deviance(self, wins: np.ndarray, games: np.ndarray, strengths: np.ndarray) -> float:
        odds = self._odds(strengths)
        return 2 * (wins @ np.logaddexp(0, -odds) + (games - wins) @ np.logaddexp(0, odds))
