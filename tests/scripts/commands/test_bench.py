import dataclasses
import functools
import json
import os
import sys
from types import SimpleNamespace

import jax
import numpy as np
import pgx
import pytest

import jaxgames
from jaxgames._internal import plugins
from jaxgames.agents.core.registry import LEARNERS
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import find_config
from jaxgames.scripts.benchmarks import (
    blackjack,
    board_games,
    card_games,
    cores,
    learners,
    minmax,
    ppo_blackjack,
    ppo_othello,
    timing,
    training,
)
from jaxgames.scripts.commands import bench
from tests.helpers import keys


@pytest.fixture(autouse=True)
def brief_rounds(monkeypatch):
    monkeypatch.setattr(timing, "_SECONDS_PER_ROUND", 0.002)


@pytest.fixture
def clock(monkeypatch):
    """The benchmarks' clock. It moves only when a test adds to `now`, and by `tick` on each reading."""
    clock = SimpleNamespace(now=0.0, tick=0.0)

    def read():
        clock.now += clock.tick
        return clock.now

    monkeypatch.setattr(timing, "time", SimpleNamespace(perf_counter=read))
    return clock


def test_a_speed_is_the_median_of_alternating_rounds_without_their_preparation(clock):
    order = []

    def program(name, steps, seconds):
        def run():
            order.append(name)
            clock.now += seconds.pop(0)
            return steps

        def prepare():
            clock.now += 1000

        return timing.Program(run, prepare=prepare)

    ours, theirs = program("ours", 600, [1, 100, 2]), program("theirs", 120, [5, 4, 3])
    row = timing.compare("game", "work", 8, ours, "peer", theirs, rounds=3)
    assert (row.steps_per_second, row.peer_steps_per_second, row.ratio) == (300, 30, 10)
    assert order == ["ours", "theirs"] * 3


def test_short_work_is_repeated_until_it_fills_a_round(clock, monkeypatch):
    monkeypatch.setattr(timing, "_SECONDS_PER_ROUND", 4)
    seconds = [1, 1, 3]

    def run():
        clock.now += seconds.pop(0)
        return 10

    assert timing.compare("game", "work", 8, timing.Program(run), "peer", None, 1).steps_per_second == 6


def test_compiling_is_timed_apart_from_running(clock):
    def work(x):
        clock.now += 7  # This runs only while the function is traced.
        return x + 1

    program = timing.compiled(work, 2, steps=int)
    assert (program.compile_seconds, program.run(), clock.now) == (7, 3, 7)


@pytest.mark.parametrize("name", board_games.PLIES)
@pytest.mark.broad
def test_both_libraries_do_the_same_work(name):
    ours, theirs = board_games.our_engine(name), board_games.pgx_engine(name)
    our_start, their_start = (jax.vmap(engine.init)(keys(64)) for engine in (ours, theirs))
    rewards, actions = board_games.random_play(ours, our_start, keys(board_games.PLIES[name]))
    assert rewards.any()
    # Pgx draws which of its player ids moves first.
    seats = np.asarray(their_start.current_player)[:, None] ^ np.arange(2)
    replay = jax.jit(functools.partial(board_games.replay, theirs))
    np.testing.assert_array_equal(np.take_along_axis(replay(their_start, actions), seats, 1), rewards)

    opening = actions[:6]  # Finished games are observed differently.
    our_views = board_games.observed_replay(ours, our_start, opening)[1:]
    their_views = board_games.observed_replay(theirs, their_start, opening)[1:]
    for our_view, their_view in zip(our_views, their_views, strict=True):
        np.testing.assert_array_equal(our_view, their_view)

    # With one sampler both play the same games. Pgx draws its ids again at each reset, so signs may differ.
    inputs = board_games.linear_layer(name), keys(board_games.PLIES[name] + 4)
    our_total = board_games.policy_loop(ours, our_start, *inputs)
    their_total = board_games.policy_loop(
        theirs._replace(sample_logits=ours.sample_logits), their_start, *inputs
    )
    assert our_total.any()
    np.testing.assert_array_equal(our_total % 2, their_total % 2)


@pytest.mark.broad
def test_blackjack_counts_decisions_as_its_peers_do():
    decisions, _ = blackjack.fresh_rounds(jaxgames.make("blackjack", decks=1), 20_000, jax.random.key(0))
    assert blackjack.open_spiel_rounds(20_000) == pytest.approx(int(decisions), rel=0.07)
    ours = functools.partial(blackjack.our_auto_reset_game, rules="sutton_barto")
    ours, theirs = (
        float(blackjack.auto_reset_play(*game(), 4096, jax.random.key(0))[1].mean())
        for game in (ours, blackjack.gymnasium_auto_reset_game)
    )
    assert ours == pytest.approx(theirs, rel=0.05)


def test_bench_counts_the_same_steps_for_us_and_for_pgx(cli, clock, monkeypatch):
    def traced(work, states, *arguments, steps):
        """Takes a known time, and traces the work instead of compiling it."""
        count = steps(jax.eval_shape(work, states, *arguments))

        def run():
            clock.now += 2 if hasattr(states, "observation") else 0.5  # Only Pgx's states have one.
            return count

        return timing.Program(run)

    monkeypatch.setattr(board_games, "compiled", traced)
    rows = json.loads(cli("bench connect_four --batch 8 --json").out)["results"]
    assert [row["work"] for row in rows] == list(board_games.WORKS)
    for row in rows:  # 8 games of 21 plies are 168 steps.
        assert (row["steps_per_second"], row["peer_steps_per_second"], row["ratio"]) == (336, 84, 4)


def test_bench_without_pgx_says_how_to_get_it(cli, clock, monkeypatch):
    monkeypatch.setitem(sys.modules, "pgx", None)
    clock.tick = 0.25
    done = cli("bench connect_four --batch 8")
    (row,) = (line.split() for line in done.out.splitlines() if "random play" in line)
    assert row[3:7] == ["Pgx", "672", "-", "-"]
    assert "Not installed: Pgx" in done.err
    assert "[bench]" in done.err


def test_each_benchmark_that_ran_prints_its_footnote_once(cli, monkeypatch):
    def comparisons(name, batch):
        yield timing.Comparison(name, "work", batch, 100, 0, "peer", 250, 0, 0.4)

    fakes = [dataclasses.replace(benchmark, comparisons=comparisons) for benchmark in bench.BENCHMARKS]
    monkeypatch.setattr(bench, "BENCHMARKS", fakes)
    out = cli("bench").out
    names = [line.split()[0] for line in out.splitlines() if "0.40×" in line]
    games = ["blackjack", "connect_four", "othello", "euchre", "sergeant_major", "oh_hell", "five_hundred"]
    assert list(dict.fromkeys(names)) == [
        *games,
        "adapters",
        "cores",
        "learners",
        "ppo",
        "sampler",
        "solver",
        "training",
        "trees",
    ]
    assert out.count("A min-max move costs 2.5×") == out.count("only the nearest baseline") == 1
    assert "min-max" not in cli("bench euchre").out


def test_the_min_max_benchmark_counts_real_leaves():
    game = jaxgames.make("connect_four")
    # Column 1 fills up, which leaves 6 replies. Column 2 wins, and is a leaf itself. The other 5 leave 7.
    state = game.from_moves("11111232427")
    assert jax.jit(minmax.count_leaves, static_argnums=0)(game, state) == 6 + 1 + 5 * 7


def test_a_race_times_the_training_up_to_the_goal_and_not_the_grading(clock, monkeypatch):
    game = jaxgames.make("blackjack")
    optimal, clock.tick = jaxgames.blackjack.solve(game), 0.5

    def greedy(advances):
        def probabilities(state):
            best = jax.nn.one_hot(optimal(state, jax.random.key(0)), game.num_actions)
            return jax.numpy.where(advances < 3, 0.5, best)

        return ppo_blackjack._Greedy(jax.tree_util.Partial(probabilities))

    monkeypatch.setattr(ppo_blackjack, "time", timing.time)
    runner = ppo_blackjack._Runner(lambda key: 0, lambda advances, key: advances + 1, greedy)
    assert ppo_blackjack._race(game, runner).seconds == 1.5


def test_ppo_is_given_the_same_othello_by_both_libraries():
    def seen(game):
        def ply(state, key):
            mask = game.legal_action_mask(state)
            return game.step(state, mask.argmax(), key), (game.observe(state), mask)

        return jax.jit(lambda: jax.lax.scan(ply, game.init(jax.random.key(0)), keys(30))[1])()

    np.testing.assert_equal(
        *map(
            jax.device_get, map(seen, (jaxgames.make("othello"), ppo_othello.PgxOthello(pgx.make("othello"))))
        )
    )


@pytest.mark.slow
def test_bench_times_ppo_beside_pgx_and_its_bare_network(cli):
    rows = json.loads(cli("bench ppo --batch 8 --json").out)["results"]
    assert {row["peer"] for row in rows if row["ratio"]} >= {"Pgx", "bare network"}


@pytest.mark.broad
def test_the_sampler_and_a_card_games_loop_are_timed(cli):
    rows = json.loads(cli("bench sampler --batch 8 --json").out)["results"]
    assert [(row["work"][:2], row["ratio"] > 0) for row in rows] == [("7 ", True), ("65", True)]
    assert [program.run() for program in card_games.policy_loops("oh_hell", 8)] == [8 * 32] * 2


@pytest.mark.broad
def test_bench_times_the_training_loop_beside_a_bare_scan(cli, monkeypatch):
    monkeypatch.setattr(training, "OVERRIDES", ["games=20_000", "evaluations=2"])
    (row,) = json.loads(cli("bench training --json").out)["results"]
    assert (row["work"], row["peer"], row["ratio"] > 0) == ("training loop", "bare scan", True)


@pytest.mark.broad
def test_the_card_benchmark_counts_only_decisions_in_unfinished_games():
    decisions, _ = card_games.whole_games(jaxgames.make("euchre"), 64, jax.random.key(0))
    assert decisions % 15 == 0
    assert 64 * 6 < decisions // 15 < 64 * 8.5  # A game takes about seven hands, and the longest nine.
    assert 20 * 15 < card_games.open_spiel_games(20) < 20 * 32  # A hand has 15 or 20 cards, and its bids.
    assert card_games.open_spiel_games(2, card_games._OPEN_SPIEL["oh_hell"]) == 2 * 44


@pytest.mark.broad
def test_the_peer_of_all_cores_runs_on_one_and_gives_the_others_back():
    before = os.sched_getaffinity(0)
    assert cores._on_one_core(lambda: len(os.sched_getaffinity(0))) == 1
    assert os.sched_getaffinity(0) == before


@pytest.mark.slow
def test_bench_times_searches_on_all_cores(cli, monkeypatch):
    monkeypatch.setattr(cores, "POSITIONS", 4)
    monkeypatch.setattr(cores, "GAMES", 2)
    rows = json.loads(cli("bench cores --json").out)["results"]
    assert [(row["batch"], row["ratio"] > 0) for row in rows] == [(4, True), (2, True)]


@pytest.mark.slow
def test_bench_times_each_adapter(cli):
    rows = json.loads(cli("bench adapters --batch 8 --json").out)["results"]
    assert {row["work"].split(",")[0] for row in rows} == set(jaxgames.interop.__all__)
    assert all(row["ratio"] > 0 for row in rows)


@pytest.mark.slow
def test_bench_times_the_solver_beside_bitbully(cli, monkeypatch):
    monkeypatch.delenv("JAXGAMES_REFERENCE_DATA", raising=False)
    (row,) = json.loads(cli("bench solver --json").out)["results"]
    assert row["peer"] == "BitBully"
    assert row["ratio"] > 0


def test_the_learners_benchmark_has_every_learner():
    configs = [read_config(find_config(name)) for name in learners.CONFIGS]
    assert sorted(config.learner for config in configs) == plugins.names("learner", LEARNERS)


@pytest.mark.broad
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(x, marks=[pytest.mark.slow] * (x != "othello_sl"))
        for x, y in learners.CONFIGS.items()
        if y
    ],
)
def test_a_learner_is_timed_in_games_beside_its_network(name, clock, monkeypatch):
    monkeypatch.setattr(learners, "_GAMES_IN_RUN", 1)
    clock.tick = 0.25
    row = learners.compare_config(name)
    assert row.steps_per_second == row.peer_steps_per_second == row.batch / 0.25
