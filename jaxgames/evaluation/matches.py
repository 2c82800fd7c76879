"""Many games between policies, and the result with its intervals."""

import dataclasses
import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from jaxgames.core import Game, Policy, check_seat
from jaxgames.episodes import Trajectory
from jaxgames.errors import InputError, check_count
from jaxgames.evaluation.intervals import Interval, mean_interval, proportion_interval
from jaxgames.evaluation.pairing import PairedMean
from jaxgames.evaluation.schedule import Batch, Schedule
from jaxgames.policies import as_pytree

MAX_SEED = 2**32 - 1
MAX_GAMES = 1_000_000_000


@dataclasses.dataclass(frozen=True)
class MatchResult:
    """The result of a match, from the player's side.

    A positive return is a win, for each member of a team too, and a negative one is a loss. The card games
    have no draws: a win that k teams or seats share counts as 1/k of a win, and the rest is lost.

    Attributes:
        games: the number of games played.
        win: the fraction of them that the player won.
        draw: the fraction that it drew.
        loss: the fraction that it lost.
        mean_return: its mean reward in a game.
        forfeits: the number of games that ended on an illegal action, by anyone.
        win_interval: the 95% Wilson interval of `win`, as (low, high).
        draw_interval: the same for `draw`.
        loss_interval: the same for `loss`.
        return_interval: the 95% Student's t interval of `mean_return`.
    """

    games: int
    win: float
    draw: float
    loss: float
    mean_return: float
    forfeits: int
    win_interval: Interval
    draw_interval: Interval
    loss_interval: Interval
    return_interval: Interval

    @property
    def score(self) -> float:
        """The share of wins, with a draw counting half."""
        return self.win + self.draw / 2


@dataclasses.dataclass(frozen=True)
class DuplicateResult(MatchResult):
    """The result of a duplicate match. Its intervals are paired ones: Student's t, over the deals.

    Attributes:
        deals: the number of different deals, each for a whole game.
        score_interval: the 95% interval of `score`.
        equivalent_games: about how many games an ordinary match needs for as narrow an interval of `score`.
            It is None if every deal gave the same score.
    """

    deals: int
    score_interval: Interval
    equivalent_games: int | None


def match(
    game: Game,
    player: Policy,
    opponent: Policy | Sequence[Policy] | None,
    key: jax.Array,
    games: int = 1000,
    seat: int | None = None,
    duplicate: bool = False,
) -> MatchResult:
    """Plays a match. It compiles and batches by itself, so call it outside `jit`.

    Args:
        game: any game.
        player: the policy whose results are reported.
        opponent: one policy for all the seats outside the player's team, or one for each other seat in the
            order of play after the player, which seats its partner too. None is random play.
        key: a PRNG key. The same key plays the same games.
        games: how many games to play, up to a billion.
        seat: the player's seat. With None, it takes each seat in an equal share of the games.
        duplicate: whether the player meets the same deals in every seat, so that much of the luck cancels.

    Returns:
        The player's wins, draws, losses and mean return, each with a 95% interval. A duplicate match gives a
        `DuplicateResult`, whose intervals are paired.

    Raises:
        InputError: if a policy is for another game, the seat or a count is out of range, or one game needs
            more memory than is free. A duplicate match needs several seats, no `seat`, and two deals.
    """
    check_count("games", games, MAX_GAMES)
    check_seat(game, seat)
    policies = [as_pytree(policy, game) for policy in (player, *_opponents(game, opponent))]
    schedule = Schedule(game, games, seat, len(policies), is_duplicate=duplicate).fitted(policies, key)
    return _result(schedule, functools.partial(schedule.play, policies, key))


def match_games(
    game: Game,
    player: Policy,
    opponent: Policy | Sequence[Policy] | None,
    key: jax.Array,
    games: int,
    seat: int | None,
    duplicate: bool = False,
) -> tuple[MatchResult, Trajectory, np.ndarray]:
    """`match`, with its games and the player's seat in each."""
    check_seat(game, seat)
    policies = [as_pytree(policy, game) for policy in (player, *_opponents(game, opponent))]
    schedule, kept, seats = (
        Schedule(game, games, seat, len(policies), is_kept=True, is_duplicate=duplicate).fitted(
            policies, key
        ),
        [],
        [],
    )

    def play(batch: Batch) -> Any:
        trajectories, forfeited = jax.device_get(schedule.play(policies, key, batch))
        kept.append(jax.tree.map(lambda leaf: leaf[: batch.games], trajectories))
        seats.extend([batch.seat] * batch.games)
        return trajectories.rewards.sum(axis=1), forfeited

    result = _result(schedule, play)
    return result, jax.tree.map(lambda *leaves: np.concatenate(leaves), *kept), np.array(seats)


def _opponents(game: Game, opponent: Policy | Sequence[Policy] | None) -> Sequence[Policy]:
    """One for each other seat, or just one if it takes them all."""
    others = game.num_players - 1
    if opponent is None or callable(opponent) or isinstance(opponent, str):
        return [game.random_action if opponent is None else opponent][:others]
    if len(opponent) != others:
        raise InputError(f"{game.name} seats {others} opponent(s), not {len(opponent)}")
    return opponent


def _result(schedule: Schedule, play: Callable[[Batch], Any]) -> MatchResult:
    if not schedule.is_duplicate:
        return _summarise(schedule.games, *schedule.totals(play).tolist())
    wins, draws, losses, scores, returns = means = [PairedMean() for _ in range(5)]
    forfeits, first_deal = 0, operator.attrgetter("first")
    for _, batches in itertools.groupby(sorted(schedule.batches(), key=first_deal), first_deal):
        by_seat = []
        for batch in batches:
            paid, forfeited = (x[: batch.games] for x in jax.device_get(play(batch)))
            won, lost = np.array(schedule.game._wins_and_losses(paid[:, batch.seat], forfeited), np.float64)
            drawn = np.round(1 - won - lost)
            by_seat.append((won, drawn, lost, won + drawn / 2, paid[:, batch.seat]))
            forfeits += int(forfeited.sum())
        for mean, figures in zip(means, zip(*by_seat, strict=True), strict=True):
            mean.add(figures)
    return DuplicateResult(
        games=schedule.games,
        win=wins.mean,
        draw=draws.mean,
        loss=losses.mean,
        mean_return=returns.mean,
        forfeits=forfeits,
        win_interval=wins.share_interval,
        draw_interval=draws.share_interval,
        loss_interval=losses.share_interval,
        return_interval=returns.interval,
        deals=scores.deals,
        score_interval=scores.share_interval,
        equivalent_games=scores.equivalent_games,
    )


def _summarise(
    games: int, wins: float, losses: float, forfeits: float, total: float, squares: float
) -> MatchResult:
    draws, mean = round(games - wins - losses), total / games
    return MatchResult(
        games=games,
        win=wins / games,
        draw=draws / games,
        loss=losses / games,
        mean_return=mean,
        forfeits=int(forfeits),
        win_interval=proportion_interval(round(wins), games),
        draw_interval=proportion_interval(draws, games),
        loss_interval=proportion_interval(round(losses), games),
        return_interval=mean_interval(mean, squares / games - mean**2, games),
    )
