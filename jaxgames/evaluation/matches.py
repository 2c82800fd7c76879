"""Many games between policies, and the result with its intervals."""

import dataclasses
import functools
import logging
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import jax

from jaxgames._internal.batching import THREADS, concatenated, in_threads, is_for_cpu
from jaxgames.core import Game, Policy, check_seat
from jaxgames.core.picture import counted
from jaxgames.episodes import Trajectory
from jaxgames.errors import InputError, check_count
from jaxgames.evaluation.intervals import Interval
from jaxgames.evaluation.schedule import Batch, Schedule
from jaxgames.evaluation.tally import Tally
from jaxgames.evaluation.variety import with_epsilon
from jaxgames.policies import as_pytree, is_policy, trained_seat

MAX_SEED = 2**32 - 1
MAX_GAMES = 1_000_000_000
Seat = int | Literal["all"] | None
_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class MatchResult:
    """The result of a match, from the player's side.

    A positive return is a win, for each member of a team too, and a negative one is a loss. The card games
    have no draws: a win that k teams or seats share counts as 1/k of a win, and the rest is lost. The
    intervals are over the openings or duplicate deals, if there are any, and otherwise over the games.

    Attributes:
        games: the number of games played.
        win: the fraction of them that the player won.
        draw: the fraction that it drew.
        loss: the fraction that it lost.
        mean_return: its mean reward in a game.
        forfeits: the number of games that ended on an illegal action, by anyone.
        win_interval: the 95% interval of `win`, as (low, high).
        draw_interval: the same for `draw`.
        loss_interval: the same for `loss`.
        return_interval: the same for `mean_return`.
        score_interval: the same for `score`.
        opening: the random plies that began each game.
        seat: the player's seat, or None if it took each in turn.
        distinct_games: how many of the games differed, where they repeat for want of an opening. Otherwise it
            is None. It counts among the first 8,192 in each seat.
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
    score_interval: Interval
    opening: int
    seat: int | None
    distinct_games: int | None

    @property
    def score(self) -> float:
        """The share of wins, with a draw counting half."""
        return self.win + self.draw / 2


@dataclasses.dataclass(frozen=True)
class DuplicateResult(MatchResult):
    """The result of a duplicate match. Its intervals are over the deals.

    Attributes:
        deals: the number of different deals, each for a whole game.
        equivalent_games: about how many games an ordinary match needs for as narrow an interval of `score`.
            It is None if every deal gave the same score.
    """

    deals: int
    equivalent_games: int | None


@dataclasses.dataclass(frozen=True)
class RoundsResult(MatchResult):
    """The result in a game of many rounds, such as a lasting shoe. Its intervals are over the whole games.

    Attributes:
        rounds: the number of rounds played.
        mean_bet: the mean bet that opened a round.
        return_per_round: the money won, divided by the rounds.
        per_round_interval: its 95% interval.
        return_per_unit: the money won, divided by the sum of those bets.
        per_unit_interval: its 95% interval.
        standard_deviation: that of one round's result.
    """

    rounds: int
    mean_bet: float
    return_per_round: float
    per_round_interval: Interval
    return_per_unit: float
    per_unit_interval: Interval
    standard_deviation: float


def match(
    game: Game,
    player: Policy,
    opponent: Policy | Sequence[Policy] | None,
    key: jax.Array,
    games: int = 1000,
    seat: Seat = None,
    duplicate: bool = False,
    opening: int | None = None,
    epsilon: float = 0.0,
) -> MatchResult:
    """Plays a match. It compiles and batches by itself, so call it outside `jit`.

    Args:
        game: any game.
        player: the policy whose results are reported.
        opponent: one policy for all the seats outside the player's team, or one for each other seat in the
            order of play after the player, which seats its partner too. None is random play.
        key: a PRNG key. The same key plays the same games.
        games: how many games to play, up to a billion.
        seat: the player's seat. With "all", it takes each seat in an equal share of the games. None is "all",
            unless either side has trained in one seat only, which it then keeps.
        duplicate: whether the player meets the same deals in every seat, so that much of the luck cancels.
        opening: the random plies that begin each game, in a game without chance. Each opening is played from
            each of the player's seats. None is 4, or fewer in a short game, and 0 if one side is `random`.
        epsilon: the share of its moves that every player makes at random.

    Returns:
        The player's wins, draws, losses and mean return, each with a 95% interval. A duplicate match gives a
        `DuplicateResult`, whose intervals are paired. A game that has rounds gives a `RoundsResult`.

    Raises:
        InputError: if a policy is for another game, the seat or a count is out of range, or one game needs
            more memory than is free. A duplicate match needs several seats, no `seat`, and two deals.
    """
    played = play_match(game, player, opponent, key, games, seat, duplicate, opening, epsilon)
    warn_of_repeats(played.result.distinct_games)
    return played.result


class Match(NamedTuple):
    result: MatchResult
    tally: Tally
    games: Trajectory | None
    seats: list[int]
    """The player's, in each of the games that were kept."""


def play_match(
    game: Game,
    player: Policy,
    opponent: Policy | Sequence[Policy] | None,
    key: jax.Array,
    games: int,
    seat: Seat = None,
    duplicate: bool = False,
    opening: int | None = None,
    epsilon: float = 0.0,
    keeps_games: bool = False,
) -> Match:
    """`match`, with what ratings and records need of it."""
    check_count("games", games, MAX_GAMES)
    policies = [as_pytree(policy, game) for policy in (player, *_opponents(game, opponent))]
    seat = _seat_for(game, policies, seat, duplicate)
    has_search = is_for_cpu() and any(getattr(policy, "searches_in_turn", False) for policy in policies)
    manner = {"keeps_games": keeps_games, "is_duplicate": duplicate, "threads": THREADS if has_search else 1}
    schedule = Schedule.between(game, policies, games, seat, opening, **manner)
    policies = [with_epsilon(game, policy, epsilon) for policy in policies]
    schedule, kept = schedule.fitted(policies, key), {}

    def play(batch: Batch) -> Any:
        played = in_threads(functools.partial(schedule.play, policies, key, batch), range(schedule.pieces))
        if keeps_games:
            kept[batch.seat, batch.first] = jax.tree.map(lambda leaf: leaf[: batch.games], played.games)
        return played

    result = _result(schedule, tally := schedule.tally(play))
    if not keeps_games:
        return Match(result, tally, None, [])
    places = sorted(kept)
    joined = concatenated([kept[place] for place in places])
    return Match(result, tally, joined, [place[0] for place in places for _ in kept[place].actions])


def repeats_text(distinct_games: int) -> str:
    return (
        "with no random opening the games repeat: a match had only "
        f"{counted(distinct_games, 'different game')}, so its figures hold for the first position alone"
    )


def warn_of_repeats(distinct_games: int | None) -> None:
    if distinct_games:
        _log.warning("%s", repeats_text(distinct_games))


def _seat_for(game: Game, policies: Sequence[Policy], asked: Seat, duplicate: bool) -> int | None:
    """None is each in turn."""
    if asked is not None:
        check_seat(game, seat := None if asked == "all" else asked)
        return seat
    own, *others = map(trained_seat, policies)
    wanted = {own, *(1 - seat for seat in others if seat is not None and game.num_players == 2)} - {None}
    if len(wanted) == 1 and not duplicate:
        return wanted.pop()
    if any(seat is not None for seat in (own, *others)) and game.num_players > 1:
        _log.warning("a player that trained in one seat plays every seat in this match")
    return None


def _opponents(game: Game, opponent: Any) -> Sequence[Policy]:
    """One for each other seat, or just one if it takes them all."""
    others = game.num_players - 1
    if opponent is None or is_policy(opponent) or isinstance(opponent, str):
        return [game.random_action if opponent is None else opponent][:others]
    if len(opponent) != others:
        raise InputError(f"{game.name} seats {others} opponent(s), not {len(opponent)}")
    return opponent


def _result(schedule: Schedule, tally: Tally) -> MatchResult:
    result = MatchResult(
        games=schedule.games,
        win=float(tally.win.value),
        draw=float(tally.draw.value),
        loss=float(tally.loss.value),
        mean_return=float(tally.paid.value),
        forfeits=int(tally.forfeits),
        win_interval=tally.win.interval(),
        draw_interval=tally.draw.interval(),
        loss_interval=tally.loss.interval(),
        return_interval=tally.return_interval,
        score_interval=tally.score.interval(),
        opening=schedule.opening,
        seat=schedule.seat,
        distinct_games=tally.distinct_games,
    )
    if schedule.game.has_rounds:
        return RoundsResult(**vars(result), **tally.rounds.figures())
    if not schedule.is_duplicate:
        return result
    return DuplicateResult(
        **vars(result), deals=tally.score.samples, equivalent_games=tally.score.equivalent_games
    )
