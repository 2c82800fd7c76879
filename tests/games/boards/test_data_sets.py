"""`jaxgames.positions`, and its file."""

import chex
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames import InputError, Positions
from jaxgames.agents import load
from jaxgames.evaluation import data_sets
from tests.helpers import keys, over, size, take

GAME, KEY = jaxgames.make("connect_four"), keys(1)[0]


def boards(states):
    """Each as the lesser of its observation and its mirror image."""
    return [min(x.tobytes(), x[:, ::-1].tobytes()) for x in over(GAME.observe, states)]


def test_no_position_repeats_or_is_graded():
    """Of the 568 positions of four discs, the grading set has 100."""
    found = jaxgames.positions(GAME, 400, KEY, "random", discs=range(4, 5))
    graded = Positions.load(GAME, GAME.solver.grading_positions)
    assert len(set(boards(found.states)) - set(boards(graded.states))) == size(found.states) == 400
    assert (found.scores, set(GAME.solver.depth(found.states).tolist())) == (None, {4})
    with pytest.raises(InputError, match=r"only about 4\d\d different positions"):
        jaxgames.positions(GAME, 500, KEY, "random", discs=range(4, 5))


@pytest.mark.broad
def test_the_scores_are_bitbullys_and_a_position_past_the_budget_is_replaced(caplog):
    bitbully = pytest.importorskip("bitbully")
    found, engine = (
        jaxgames.positions(GAME, 100, KEY, "random", True, range(22, 43), 2000),
        bitbully.BitBully(),
    )
    assert (size(found.states), "passed the budget" in caplog.text) == (100, True)
    for seen, scores in zip(over(lambda x: GAME.observe(x, 0), found.states), found.scores, strict=True):
        board = bitbully.Board((seen[::-1] @ np.array([1, 2])).T.tolist())
        assert engine.score_all_moves(board) == {x: y for x, y in enumerate(scores.tolist()) if y > -np.inf}
    chex.assert_trees_all_equal(
        found, jaxgames.positions(GAME, 100, KEY, "random", True, range(22, 43), 2000)
    )


@pytest.mark.broad
def test_a_players_games_open_at_random_and_are_then_its_own(monkeypatch):
    monkeypatch.setattr(data_sets, "opening_plies", lambda game: 1)
    found = jaxgames.positions(GAME, 20, KEY, load("leftmost", GAME), discs=range(6, 7))
    assert over(GAME.observe, found.states)[:, :, 0].sum(axis=(1, 2)).min() >= 4
    cards = jaxgames.positions("blackjack", 50, KEY, "random")
    assert (size(cards.states), cards.states.terminated.any()) == (50, False)
    with pytest.raises(InputError, match="give a policy, or random"):
        jaxgames.positions("blackjack", 50, KEY)


@pytest.mark.broad
def test_competent_play_leaves_fewer_wins_in_one_than_random_play(optimised):
    def share(source):
        scores = (found := jaxgames.positions(GAME, 100, KEY, source, True, range(24, 30))).scores
        return np.mean(scores.max(axis=1) == (43 - GAME.solver.depth(found.states)) // 2)

    assert share("competent") < 0.25 < share("random")


def test_a_set_survives_its_file(tmp_path):
    found = take(Positions.load(GAME, GAME.solver.grading_positions), np.s_[:5])
    for scores in (found.scores, found.scores * 100.5, None):
        (changed := Positions(GAME, found.states, scores, found.games)).save(tmp_path / "a.npz")
        chex.assert_trees_all_equal(Positions.load("connect_four", tmp_path / "a.npz"), changed)
    with pytest.raises(InputError, match=r'holds positions of connect_four \{"width": 7'):
        Positions.load(jaxgames.make("connect_four", width=6), tmp_path / "a.npz")
    (tmp_path / "a.npz").write_bytes((tmp_path / "a.npz").read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        Positions.load(GAME, tmp_path / "a.npz")


def test_a_rollout_goes_on_from_a_state():
    state = GAME.from_moves("121212")
    game = jax.jit(lambda state: jaxgames.rollout(GAME, [lambda state, key: 0] * 2, KEY, state))(state)
    assert (game.live.sum(), game.rewards.sum(axis=0).tolist()) == (1, [1, -1])
