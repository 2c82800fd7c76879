"""Round robins, and the ratings that they imply."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np

from jaxgames.core import Game, Policy, num_teams
from jaxgames.errors import InputError
from jaxgames.evaluation.matches import MatchResult, match
from jaxgames.evaluation.variety import checked_opening, varied
from jaxgames.registry import as_game

_RESAMPLES = 2000


class RoundRobin(NamedTuple):
    scores: np.ndarray
    """float[players, players]: the row's score against the column, which takes all the other teams."""
    ratings: np.ndarray
    """float[players], on Elo's scale, with a mean of 0."""
    intervals: np.ndarray
    """float[players, 2], at 95%."""


@dataclasses.dataclass(frozen=True)
class Rating:
    """One player's results in a round robin.

    Attributes:
        player: its name.
        rating: its rating on the Elo scale. The players' mean is 0.
        low: the lower end of the rating's 95% interval.
        high: the upper end.
        scores: by the name of each other player, its score against that one, with a draw as half a win. In a
            game of more than two seats, that player takes all the seats outside its team.
        mean_returns: likewise, its mean return. The rating counts wins only, whatever their size.
    """

    player: str
    rating: float
    low: float
    high: float
    scores: dict[str, float]
    mean_returns: dict[str, float]


def round_robin(
    game: Game | str,
    players: Mapping[str, Policy] | Sequence[Policy],
    key: jax.Array,
    games: int = 1000,
    opening: int | None = None,
    epsilon: float = 0.0,
) -> list[Rating]:
    """Plays every player against every other and rates them, as `jaxgames evaluate --round-robin` does.

    Args:
        game: a game of two or more seats, or its name.
        players: at least two policies by their names, or in a list, where they are named "0", "1" and so on.
        key: a PRNG key. `jax.random.key(seed)` gives the figures of the command's `--seed`.
        games: the games of each match.
        opening: the first plies that are played at random in Connect-4 and Othello, by default 4.
        epsilon: the share of its moves that every player makes at random.

    Returns:
        A `Rating` for each player, in the given order. `pandas.DataFrame` takes them as its rows.

    Raises:
        InputError: if there are too few players or seats, or a count is out of range.
    """
    game = as_game(game)
    named = dict(players) if isinstance(players, Mapping) else {str(n): x for n, x in enumerate(players)}
    seated = [varied(game, x, epsilon, checked_opening(game, opening)) for x in named.values()]
    results, names = _play_matches(game, seated, key, games), list(named)
    scores, ratings, intervals = (x.tolist() for x in rate(results, len(names), num_teams(game)))
    returns = {pair: result.mean_return for pair, result in results.items()}
    returns = {(column, row): -x for (row, column), x in returns.items()} | returns

    def rating(row: int) -> Rating:
        others = {name: column for column, name in enumerate(names) if column != row}
        own_scores = {name: scores[row][column] for name, column in others.items()}
        own_returns = {name: returns[row, column] for name, column in others.items()}
        return Rating(names[row], ratings[row], intervals[row][0], intervals[row][1], own_scores, own_returns)

    return [*map(rating, range(len(names)))]


def play_round_robin(
    game: Game, players: Sequence[Policy], key: jax.Array, games: int, show: Callable[[], None] = lambda: None
) -> RoundRobin:
    """A match for each of `pairings`, in each seat in turn. `show` is called after each."""
    return rate(_play_matches(game, players, key, games, show), len(players), num_teams(game))


def _play_matches(
    game: Game, players: Sequence[Policy], key: jax.Array, games: int, show: Callable[[], None] = lambda: None
) -> dict[tuple[int, int], MatchResult]:
    results = {}
    for number, (row, column) in enumerate(pairings(game, len(players))):
        results[row, column] = match(
            game, players[row], players[column], jax.random.fold_in(key, number), games
        )
        show()
    return results


def pairings(game: Game, players: int) -> list[tuple[int, int]]:
    if game.num_players < 2:
        raise InputError(f"{game.name} has one seat, so there is no round robin; use `jaxgames grade`")
    if players < 2:
        raise InputError("a round robin needs at least two players")
    return list(
        (itertools.combinations if num_teams(game) == 2 else itertools.permutations)(range(players), 2)
    )


def rate(results: dict[tuple[int, int], MatchResult], players: int, teams: int) -> RoundRobin:
    """Luce's model: a player wins in proportion to its strength among the teams at the table.

    Each match gets one more game, shared evenly, so that a clean sweep has a finite rating. The intervals
    come from drawing each match's results again.
    """
    rows, columns = np.array(list(results)).T
    games = np.array([result.games for result in results.values()])
    counts = np.array([(r.win, r.draw, r.loss) for r in results.values()]) * games[:, None]
    counts += np.array([1, 0, teams - 1]) / teams
    drawn = np.random.default_rng(0).multinomial(
        games + 1, counts / counts.sum(axis=1, keepdims=True), (_RESAMPLES, len(games))
    )
    wins = np.concatenate([counts[None], drawn]) @ [1, 0.5, 0]
    wins = np.clip(wins, 0.1, games + 0.9)

    contrasts = np.eye(players)[rows] - np.eye(players)[columns]
    strengths = np.zeros((len(wins), players))
    for _ in range(50):  # Newton's method
        probabilities = 1 / (1 + (teams - 1) * np.exp(-strengths @ contrasts.T))
        slopes = (wins - (games + 1) * probabilities) @ contrasts
        curvature = np.einsum(
            "sm,mi,mj->sij", (games + 1) * probabilities * (1 - probabilities), contrasts, contrasts
        )
        strengths += np.clip(np.linalg.solve(curvature + 1, slopes[..., None])[..., 0], -1, 1)
    ratings = (strengths - strengths.mean(axis=1, keepdims=True)) * 400 / np.log(10)

    scores = np.full((players, players), np.nan)
    scores[rows, columns] = [result.score for result in results.values()]
    if teams == 2:
        scores[columns, rows] = 1 - scores[rows, columns]
    return RoundRobin(scores, ratings[0], np.percentile(ratings[1:], [2.5, 97.5], axis=0).T)
