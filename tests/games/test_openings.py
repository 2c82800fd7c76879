"""Random openings, and the seats of a match."""

import json

import jax
import numpy as np
import pytest
from scipy import stats

import jaxgames
from jaxgames.agents import MinMaxRL, TabularQ, load, run
from jaxgames.evaluation.matches import play_match
from tests.own.games import Takeaway, TicTacToe

KEY, GAME = jax.random.key(0), jaxgames.make("connect_four")
LEFTMOST = load("leftmost", GAME)


def test_each_opening_is_played_from_both_seats_and_is_one_sample():
    result, _, games, seats = play_match(GAME, LEFTMOST, LEFTMOST, KEY, 200, keeps_games=True)
    assert (result.opening, result.score, result.distinct_games) == (4, 0.5, None)
    assert seats == [0] * 100 + [1] * 100
    np.testing.assert_array_equal(games.actions[:100], games.actions[100:])
    assert len(np.unique(games.actions[:, :4], axis=0)) > 90
    assert stats.chisquare(np.bincount(games.actions[:100, :4].ravel())).pvalue > 0.01
    assert (games.actions[:, 4] == 0).all()
    assert 0.48 < result.score_interval[0] < 0.49  # Independent games would give 0.43.
    assert jaxgames.match(GAME, LEFTMOST, LEFTMOST, KEY, 200) == result


@pytest.mark.broad
@pytest.mark.parametrize(
    ("game", "asked", "plies"), [(TicTacToe(), None, 2), (Takeaway(), 8, 8)], ids=["usual", "long"]
)
def test_an_opening_leaves_a_game_to_play(game, asked, plies):
    def forfeit(state, key):
        return -1

    result, _, games, _ = play_match(game, forfeit, forfeit, KEY, 100, opening=asked, keeps_games=True)
    assert (result.opening, result.forfeits) == (plies, 100)
    assert (np.diff(games.live.astype(int), axis=1) <= 0).all()
    assert 2 < games.live.sum(axis=1).max() <= plies + 1


@pytest.mark.parametrize("random", [GAME.random_action, load("random", GAME)])
def test_there_is_no_opening_against_random(random):
    assert jaxgames.match(GAME, random, LEFTMOST, KEY, 200).opening == 0


def test_games_that_repeat_are_named(cli, caplog):
    line = "evaluate connect_four leftmost leftmost --games 200"
    assert "only 2 different games" in cli(f"{line} --opening 0").out
    assert "repeat" not in cli(line).out + cli(f"{line} --opening 0 --epsilon 0.5").out
    assert "only 2 different games" in cli(f"{line} --opening 0 --round-robin").out
    assert jaxgames.match(GAME, LEFTMOST, LEFTMOST, KEY, 200, opening=0).distinct_games == 2
    assert "only 2 different games" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [("euchre basic --opening 2", "has chance"), ("connect_four leftmost --opening 42", "from 0 to 41")],
)
def test_an_opening_that_cannot_be_played_is_refused(cli, line, message):
    assert message in cli(f"evaluate {line}", status=2).err


@pytest.mark.broad
def test_a_run_of_one_seat_is_tested_from_openings_and_measured_in_that_seat(cli):
    config = {
        "game": "connect_four",
        "learner": "tabular_q",
        "opponent": "leftmost",
        "seat": 1,
        "capacity": 4000,
    }
    sizes = {"games": 2048, "batch_size": 64, "evaluations": 1, "evaluation_games": 200}
    wins = run(config | sizes, "sweep", sweep={"evaluation_opening": [0, 4]}).metrics["win"]
    assert wins[0] == 1
    assert 0.05 < wins[1] < 0.9

    member = "sweep/members/1_evaluation_opening=0/seed_0"
    line = f"evaluate connect_four {member} leftmost --games 200 --opening 0"
    own, both = (json.loads(cli(f"{line} {flag} --json").out) for flag in ("", "--seat all"))
    assert (own["seat"], own["win"], both["seat"]) == (1, 1, None)
    assert both["win"] < 0.9
    assert "seat 1 as in training" in cli(line).out
    assert jaxgames.match(GAME, LEFTMOST, load(member, GAME), KEY, 200, opening=0).loss == 1
    graded = json.loads(cli(f"grade connect_four {member} --json").out)
    assert (graded["seat"], graded["positions"]) == (1, 1500)


@pytest.mark.parametrize(
    ("learner", "seat"),
    [
        (TabularQ(GAME, seat=0, capacity=64), 0),
        (TabularQ(GAME, capacity=64), None),
        (MinMaxRL(GAME, scheme="rl2", seat=1), 1),
        (MinMaxRL(GAME, seat=1), None),
        (jaxgames.agents.PPO(GAME, opponent_share=1.0, seat=1), 1),
        (jaxgames.agents.PPO(GAME, opponent_share=0.5, seat=1), None),
    ],
)
def test_only_a_learner_that_never_took_the_other_seat_keeps_its_own(learner, seat):
    assert jax.eval_shape(lambda: learner.policy(learner.init(KEY))).trained_seat == seat


def test_a_game_that_is_not_zero_sum_gives_each_side_its_own_return():
    class Generous(Takeaway):
        def step(self, state, action, key=None):
            reached = super().step(state, action, key)
            return reached._replace(rewards=reached.rewards + 3 * abs(reached.rewards))

    game = Generous()
    first, second = jaxgames.round_robin(game, [game.random_action] * 2, KEY, 100)
    assert min(first.mean_returns["1"], second.mean_returns["0"]) > 2
