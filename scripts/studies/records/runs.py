"""The measurements of the records study: matches, ladders and the time of a move."""

import functools
import time
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

import jaxgames
from jaxgames import blackjack
from jaxgames.agents import available_players, load
from jaxgames.boards.game import BoardGame
from jaxgames.evaluation.ratings import play_round_robin
from jaxgames.evaluation.variety import OPENING
from jaxgames.scripts.studies.kept_runs import Run, finish_runs
from jaxgames.scripts.studies.records import engines
from jaxgames.scripts.studies.records.card_runs import CARD_GAMES, SLOWEST

BOARD_GAMES = "connect_four", "othello"
EPSILON, RHINO_OPENING = 0.1, 6
LADDER_EFFORT = 0.02
"""The share of its budgets that `best` has in a board game's ladder, which would otherwise take hours."""
Check = Callable[[], None]


class Size(NamedTuple):
    bitbully_games: int
    swh_games: int
    rhino_openings: int
    card_games: int
    positions: int
    board_ladder_games: int
    card_ladder_games: int
    timed_games: int
    timed_states: int
    training_games: int | None


def run_all(
    folder: Path, size: Size, others: Mapping[str, Run], only: Container[str] | None = None
) -> dict[str, Any]:
    """By the names of the runs: all, or `only` these. A match needs its engine to be installed."""
    measures: dict[str, tuple[Any, ...]] = {
        f"ladder_{name}": (_ladder, name) for name in BOARD_GAMES + CARD_GAMES
    }
    if engines.has_bitbully():
        measures |= {f"bitbully_{player}": (_against_bitbully, player) for player in ("best", "ntuple")}
    if engines.rhino_path():
        measures |= {f"rhino_{level}": (_against_rhino, level) for level in reversed(engines.RHINO_LEVELS)}
    measures |= {"swh": (_against_swh,), "grades_blackjack": (_blackjack_grades,)}

    def finish(title: str, measures: dict[str, tuple[Any, ...]], others: Mapping[str, Run]) -> dict[str, Any]:
        runs = {
            name: Run(
                size._asdict() | _VERSIONS.get(measure, {}), functools.partial(measure, *arguments, size)
            )
            for name, (measure, *arguments) in measures.items()
        }
        wanted = {name: run for name, run in (runs | dict(others)).items() if only is None or name in only}
        return finish_runs(folder, title, wanted) if wanted else {}

    # The timing runs alone, so that the other measurements do not slow it down.
    return finish("records", measures, others) | finish("timing", {"times": (_times,)}, {})


def _count_results(returns: list[float]) -> list[int]:
    """Wins, draws and losses."""
    return [returns.count(result) for result in (1, 0, -1)]


def _against_bitbully(player: str, size: Size, check_stop: Check) -> list[int]:
    game, engine = jaxgames.make("connect_four"), engines.perfect_connect_four(np.random.default_rng(0))
    policy, returns = load(player, game), []
    for number in range(size.bitbully_games):
        check_stop()
        returns.append(engines.play_engine(game, policy, engine, 0, jax.random.key(number)))
    return _count_results(returns)


def _against_rhino(level: int, size: Size, check_stop: Check) -> list[int]:
    game, returns = jaxgames.make("othello"), []
    policy = load("best", game)
    for number, seat in np.ndindex(size.rhino_openings, 2):
        check_stop()
        with engines.rhino(level) as engine:
            returns.append(
                engines.play_engine(game, policy, engine, seat, jax.random.key(number), RHINO_OPENING)
            )
    return _count_results(returns)


def _against_swh(size: Size, check_stop: Check) -> list[int]:
    game = jaxgames.make("othello")
    player, opponent = (load(name, game) for name in ("ntuple", "swh"))
    result = jaxgames.match(
        game, player, opponent, jax.random.key(0), size.swh_games, opening=0, epsilon=EPSILON
    )
    return [round(share * result.games) for share in (result.win, result.draw, result.loss)]


def _blackjack_grades(size: Size, check_stop: Check) -> dict[str, list[float]]:
    game: Any = jaxgames.make("blackjack")
    grades = {name: blackjack.grade(game, load(name, game)) for name in available_players(game)}
    return {name: [grade.mean_return, grade.gap] for name, grade in grades.items()}


def _ladder(name: str, size: Size, check_stop: Check) -> dict[str, Any]:
    game = jaxgames.make(name)
    names, is_board = [x for x in available_players(game) if x != SLOWEST], isinstance(game, BoardGame)
    players: list[Any] = [load(x, game) for x in names]
    if is_board:
        players[names.index("best")] = players[names.index("best")].with_effort(LADDER_EFFORT)
    games = size.board_ladder_games if is_board else size.card_ladder_games
    found = play_round_robin(game, players, jax.random.key(0), games, show=check_stop)
    return {"players": names, **{field: np.asarray(x).tolist() for field, x in found._asdict().items()}}


def _times(size: Size, check_stop: Check) -> dict[str, dict[str, float]]:
    """The seconds and bytes that `best` takes per move, excluding compilation."""
    times = {}
    for name in BOARD_GAMES + CARD_GAMES:
        game, key = jaxgames.make(name), jax.random.key(0)
        player, seconds = load("best", game), []
        choose = (
            jax.jit(lambda player, state, key: player(state, key))
            .lower(player, game.init(key), key)
            .compile()
        )
        step, at_random = jax.jit(game.step), jax.jit(game.random_action)
        for number in range(size.timed_games):
            check_stop()
            state = game.init(jax.random.key(number))
            for ply, key in enumerate(jax.random.split(jax.random.key(number), game.max_steps)):
                if state.terminated:
                    break
                start = time.perf_counter()
                action = choose(player, state, key).block_until_ready()
                seconds.append(time.perf_counter() - start)
                state = step(state, at_random(state, key) if ply < OPENING else action, key)
        times[name] = {"moves": len(seconds), "mean": float(np.mean(seconds)), "longest": max(seconds)}
        if name in CARD_GAMES:
            times[name] |= _batch_time(game, player, size.timed_states)
    return times


def _batch_time(game: jaxgames.Game, player: Any, count: int) -> dict[str, float]:
    """On the first position of each game, where the most cards are still to be played."""
    keys = jax.random.split(jax.random.key(0), count)
    states = jax.vmap(game.init)(keys)
    choose: Any = jax.jit(jax.vmap(player)).lower(states, keys).compile()
    start = time.perf_counter()
    choose(states, keys).block_until_ready()
    return {
        "each": (time.perf_counter() - start) / count,
        "bytes": choose.memory_analysis().temp_size_in_bytes,
    }


_VERSIONS = {_ladder: {"version": 2}}
"""A kept run of an earlier method is then refused."""
