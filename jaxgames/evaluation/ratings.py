"""Round robins, with their ratings."""

import dataclasses
import itertools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np

from jaxgames.core import Game, Policy, num_teams
from jaxgames.errors import InputError
from jaxgames.evaluation.elo import Elo
from jaxgames.evaluation.matches import play_match, warn_of_repeats
from jaxgames.policies import game_for, trained_seat

_log = logging.getLogger(__name__)


class RoundRobin(NamedTuple):
    scores: np.ndarray
    """float[players, players]: the row's score against the column, which takes all the other teams."""
    mean_returns: np.ndarray
    """Likewise."""
    ratings: np.ndarray
    """float[players], on Elo's scale, with a mean of 0."""
    intervals: np.ndarray
    """float[players, 2], at 95%. An end is infinite where the results give no bound."""
    lead_intervals: np.ndarray
    """float[players − 1, 2]: likewise for each rating less the next, from the highest down."""
    opening: int
    """The most random plies that any match had."""
    distinct_games: int | None = None
    """The fewest of any match whose games repeat."""


@dataclasses.dataclass(frozen=True)
class Rating:
    """One player's results in a round robin.

    Attributes:
        player: its name.
        rating: its rating on the Elo scale. The players' mean is 0.
        low: the lower end of the rating's 95% interval, or −∞ if the results give no bound.
        high: the upper end, or ∞. Where some players took every point from the rest, each rating lacks one.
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
        game: a game of two or more seats, or its name, which stands for the players' own variant of it.
        players: at least two policies by their names, or in a list, where they are named "0", "1" and so on.
        key: a PRNG key. `jax.random.key(seed)` gives the figures of the command's `--seed`.
        games: the games of each match.
        opening: the random plies that begin each game, as for `match`.
        epsilon: the share of its moves that every player makes at random.

    Returns:
        A `Rating` for each player, in the given order. `pandas.DataFrame` takes them as its rows.

    Raises:
        InputError: if there are too few players or seats, or a count is out of range.
    """
    named = dict(players) if isinstance(players, Mapping) else {str(n): x for n, x in enumerate(players)}
    game = game_for(game, *named.values())
    found, names = play_round_robin(game, [*named.values()], key, games, opening, epsilon), list(named)
    warn_of_repeats(found.distinct_games)
    scores, returns, ratings, intervals = (x.tolist() for x in found[:4])

    def rating(row: int) -> Rating:
        others = {name: column for column, name in enumerate(names) if column != row}
        own_scores = {name: scores[row][column] for name, column in others.items()}
        own_returns = {name: returns[row][column] for name, column in others.items()}
        return Rating(names[row], ratings[row], intervals[row][0], intervals[row][1], own_scores, own_returns)

    return [*map(rating, range(len(names)))]


def play_round_robin(
    game: Game,
    players: Sequence[Policy],
    key: jax.Array,
    games: int,
    opening: int | None = None,
    epsilon: float = 0.0,
    show: Callable[[], None] = lambda: None,
) -> RoundRobin:
    """A match for each of `pairings`, in each seat in turn. `show` is called after each."""
    (scores, returns), tallies, results = np.full((2, len(players), len(players)), np.nan), {}, []
    if any(trained_seat(player) is not None for player in players):
        _log.warning("a player that trained in one seat plays every seat in a round robin")
    for number, (row, column) in enumerate(waiting := pairings(game, len(players))):
        pair, match_key = (players[row], players[column]), jax.random.fold_in(key, number)
        result, tally, *_ = play_match(game, *pair, match_key, games, "all", False, opening, epsilon)
        tallies[row, column] = tally.score
        results.append(result)
        scores[row, column], returns[row, column] = result.score, result.mean_return
        if num_teams(game) == 2 and row < column:
            scores[column, row], returns[column, row] = 1 - result.score, -result.mean_return
            if not tally.is_zero_sum:  # Then one side's results do not give the other's.
                waiting.append((column, row))
        show()
    elo, own = Elo(tallies, len(players), num_teams(game)), np.eye(len(players))
    leads = -np.diff(own[np.argsort(-elo.ratings)], axis=0)
    intervals, lead_intervals = (np.array([*map(elo.interval, x)]) for x in (own - 1 / len(players), leads))
    longest = max(x.opening for x in results)
    distinct = min((x.distinct_games for x in results if x.distinct_games), default=None)
    return RoundRobin(scores, returns, elo.ratings, intervals, lead_intervals, longest, distinct)


def pairings(game: Game, players: int) -> list[tuple[int, int]]:
    if game.num_players < 2:
        raise InputError(f"{game.name} has one seat, so there is no round robin; use `jaxgames grade`")
    if players < 2:
        raise InputError("a round robin needs at least two players")
    return list(
        (itertools.combinations if num_teams(game) == 2 else itertools.permutations)(range(players), 2)
    )
