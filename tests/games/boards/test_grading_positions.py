"""The shipped positions, on which players are graded by default."""

import itertools

import jax
import numpy as np
import pytest

import jaxgames
from jaxgames import Positions
from jaxgames.agents import load
from jaxgames.evaluation.labelling import move_scores
from jaxgames.evaluation.scorer import Scorer
from jaxgames.scripts.shipped import grading_positions
from tests.helpers import over, size, slow, take

KEY, CONNECT_FOUR, OTHELLO = jax.random.key(0), jaxgames.make("connect_four"), jaxgames.make("othello")


def shipped(game):
    found = Positions.load(game, game.solver.grading_positions)
    return found.states, found.scores


@pytest.mark.parametrize(("game", "depths"), [(CONNECT_FOUR, range(4, 34)), (OTHELLO, range(45, 56))])
def test_the_choice_matters_in_each_and_no_two_are_mirror_images(game, depths):
    states, scores = shipped(game)
    assert game.solver.grading_positions.stat().st_size < 500_000
    assert sorted(game.solver.depth(states).tolist()) == sorted(np.resize(depths, 3000))
    np.testing.assert_array_equal(scores > -np.inf, over(game.legal_action_mask, states))
    best, worst = scores.max(axis=1), np.where(scores > -np.inf, scores, np.inf).min(axis=1)
    assert ((best >= 0) & (np.sign(worst) < np.sign(best))).all()
    images = np.stack(jax.tree.leaves(over(lambda x: game.symmetries(x)[0], states)), axis=-1)
    assert len({min(map(bytes, position)) for position in images}) == size(states)


def test_some_of_connect_fours_have_a_win_in_one_or_one_safe_move():
    states, scores = shipped(CONNECT_FOUR)
    discs = states.occupied.size()[:, None]
    wins, is_safe = scores == (43 - discs) // 2, scores > -((42 - discs) // 2)
    assert 0.03 < wins.any(axis=1).mean() < 0.1
    assert 0.03 < ((is_safe.sum(axis=1) == 1) & ~wins.any(axis=1)).mean() < 0.1


@pytest.mark.broad
def test_connect_fours_scores_are_bitbullys():
    bitbully = pytest.importorskip("bitbully")
    engine, (states, scores) = bitbully.BitBully(), take(shipped(CONNECT_FOUR), np.s_[::29])
    for seen, expected in zip(over(lambda x: CONNECT_FOUR.observe(x, 0), states), scores, strict=True):
        board = bitbully.Board((seen[::-1] @ np.array([1, 2])).T.tolist())
        found = engine.score_all_moves(board)
        assert found == {column: score for column, score in enumerate(expected.tolist()) if score > -np.inf}


@pytest.mark.broad
def test_othellos_scores_are_the_solvers():
    states, scores = take(
        positions := shipped(OTHELLO), np.flatnonzero(OTHELLO.solver.depth(positions[0]) > 52)[::40]
    )
    np.testing.assert_array_equal(move_scores(Scorer(OTHELLO, 10**7), states), scores)


@pytest.mark.broad
def test_the_command_makes_such_a_set(tmp_path, monkeypatch):
    game = jaxgames.make("connect_four", width=5, height=4)
    monkeypatch.setattr(jaxgames, "make", lambda name: game)
    grading_positions.main("connect_four", tmp_path / "set.npz", positions=8)
    states, scores = (found := Positions.load(game, tmp_path / "set.npz")).states, found.scores
    np.testing.assert_array_equal(scores, over(lambda x: jaxgames.solve_actions(game, x), states))
    assert size(states) == 8


@pytest.mark.broad
@pytest.mark.parametrize(
    ("game", "names"),
    [
        (CONNECT_FOUR, ["random", "ntuple"]),
        slow(OTHELLO, ["random", "swh", "ntuple", "patterns"]),
        slow(OTHELLO, ["swh", "hp2", "ngnet", "ntuple"]),
    ],
)
def test_grades_need_no_solver_and_order_the_players_as_their_matches_do(game, names, monkeypatch):
    """`leftmost` is left out: it beats `random`, which never blocks, with worse moves."""
    monkeypatch.delattr(Scorer, "_search")
    for weaker, stronger in itertools.pairwise(load(name, game) for name in names):
        worse, better = (jaxgames.grade(game, x, KEY)[-1] for x in (weaker, stronger))
        assert (better.positions, better.unsolved) == (3000, 0)
        assert 0.15 < better.blunders < worse.blunders
        assert better.score_lost < worse.score_lost
        assert jaxgames.match(game, stronger, weaker, KEY, 100).score_interval[0] > 0.5


def test_an_illegal_move_gets_the_worst_score():
    *_, whole = jaxgames.grade(CONNECT_FOUR, lambda state, key: -1, KEY)
    assert whole.blunders == 1
    assert whole.score_lost == pytest.approx(shipped(CONNECT_FOUR)[1].max(axis=1).mean() + 21)
