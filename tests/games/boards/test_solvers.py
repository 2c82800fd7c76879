import re

import bitbully
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.boards.othello.stability import stable_discs
from jaxgames.boards.othello.words import narrowed, widened
from jaxgames.core.alpha_beta import solver_of
from jaxgames.records.position_files import read_positions
from tests.agents import plain_minmax as plain
from tests.helpers import final_states, over, random_games, take

CONNECT_FOUR, OTHELLO = jaxgames.make("connect_four"), jaxgames.make("othello")
solve_all = jax.jit(jax.vmap(jaxgames.solve, (None, 0, None)), static_argnums=0)
LONG = [pytest.param(name, marks=pytest.mark.slow) for name in ("Test_L2_R1", "Test_L2_R2", "Test_L1_R1")]


@pytest.mark.parametrize("name", ["Test_L3_R1", *LONG])
def test_connect_four_gives_the_scores_of_pons(reference_data, name):
    path = reference_data / "connect_four" / name
    states = read_positions(CONNECT_FOUR, path)
    found = solve_all(CONNECT_FOUR, states, 10**8)
    np.testing.assert_array_equal(found.score, np.int32(path.read_text().split()[1::2]))
    after = solve_all(CONNECT_FOUR, over(CONNECT_FOUR.step, states, found.action), 10**8)
    np.testing.assert_array_equal(-after.score, found.score)


def test_every_connect_four_move_has_the_score_that_bitbully_gives():
    games, peer = jax.device_get(random_games(CONNECT_FOUR)), bitbully.BitBully(opening_book=None)
    rows, plies = (places[::12] for places in np.nonzero(games.live & (np.arange(42) >= 18)))
    scores = over(
        lambda state: jaxgames.solve_actions(CONNECT_FOUR, state), take(games.states, (rows, plies))
    )
    assert len(rows) > 50
    for row, ply, ours in zip(rows, plies, scores, strict=True):
        theirs = peer.score_all_moves(bitbully.Board(games.actions[row, :ply].tolist()))
        assert ours.tolist() == [theirs.get(column, -np.inf) for column in range(7)]


def test_othello_gives_the_published_scores_and_moves(reference_data):
    path = reference_data / "othello/fforum-1-19.obf"
    found = solve_all(OTHELLO, read_positions(OTHELLO, path), 10**8)
    for line, score, action in zip(
        path.read_text().split("\n"), found.score, found.action.tolist(), strict=False
    ):
        published = {move: int(value) for move, value in re.findall(r"(\w\d):([-+]\d+)", line)}
        assert score == max(published.values()) == published[f"{'ABCDEFGH'[action % 8]}{action // 8 + 1}"]
    assert len(found.score) == 19


@pytest.mark.broad
@pytest.mark.parametrize(("game", "ply"), [(CONNECT_FOUR, 14), (OTHELLO, 49)], ids=str)
def test_past_its_budget_a_solver_gives_true_bounds_and_no_guess(game, ply):
    states = take(random_games(game).states, np.s_[:64, ply])
    exact = solve_all(game, states, 10**8).score
    for budget in (0, 300, 5000):
        found = solve_all(game, states, budget)
        assert found.nodes.max() <= budget
        assert ((found.least <= exact) & (exact <= found.most)).all()
        assert np.isnan(found.score).any()
        assert (np.isnan(found.score) | (found.score == exact)).all()
    backwards = solve_all(game, take(states, np.s_[::-1]), budget)
    np.testing.assert_array_equal(backwards.nodes[::-1], found.nodes)


@pytest.mark.broad
def test_a_finished_othello_game_gives_its_empty_squares_to_the_winner():
    wipeout = OTHELLO.from_moves("d3c3b3d2e1d6d7e3f4")
    assert jaxgames.solve(OTHELLO, wipeout).score == -64
    final = take(final_states(OTHELLO), 0)
    assert np.sign(jaxgames.solve(OTHELLO, final).score) == np.sign(sum(plain.board_of(OTHELLO, final)))


@pytest.mark.slow
def test_othello_solves_ffo_40_to_44_in_500_million_positions(reference_data):
    found = solve_all(
        OTHELLO, read_positions(OTHELLO, reference_data / "othello/fforum-40-44.obf"), 5 * 10**8
    )
    assert found.score.tolist() == [38, 0, 6, -12, -14]
    assert np.asarray(found.nodes).sum(dtype=np.int64) <= 5 * 10**8


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_othello_agrees_with_the_search_for_any_game_in_lopsided_endgames():
    """Random play has passes and many stable discs. That search gives empty squares to nobody."""
    states = take(random_games(OTHELLO).states, np.s_[:, 50])
    found, plain_search = solve_all(OTHELLO, states, 10**8), solver_of(OTHELLO).solve
    differences = found.score - over(lambda state: plain_search(state, np.int32(10**8)).score, states)
    assert (differences == 0).mean() > 0.9
    assert (np.sign(found.score) == np.sign(found.score - differences)).all()
    after = solve_all(OTHELLO, over(OTHELLO.step, states, found.action), 10**8)
    np.testing.assert_array_equal(-after.score[~states.terminated], found.score[~states.terminated])


@pytest.mark.broad
def test_a_stable_disc_is_never_flipped():
    states = jax.device_get(random_games(OTHELLO).states)

    def is_kept(game):
        now, black = take_ply(game, 52), jax.vmap(lambda state: state.discs_of(0)[0])(game)
        stable = narrowed(stable_discs(now.size, widened(now.discs_of(0)[0]), widened(now.occupied)))
        return stable.size(), (stable & ~take_ply(black, np.s_[52:])).any().any()

    def take_ply(tree, index):
        return jax.tree.map(lambda leaf: leaf[index], tree)

    with jax.enable_x64(True):
        counts, is_flipped = over(is_kept, states)
    assert counts.mean() > 5
    assert not is_flipped.any()


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_with_its_book_connect_four_is_solved_from_the_empty_board():
    # Allen (1988) and Allis (1988) give the results, and Pons's solver the scores.
    scores = jaxgames.solve_actions(CONNECT_FOUR, CONNECT_FOUR.from_moves(""), book=True)
    assert scores.tolist() == [-2, -1, 0, 1, 0, -1, -2]
    with pytest.raises(jaxgames.InputError, match="has no opening book"):
        jaxgames.solve(OTHELLO, OTHELLO.from_moves(""), book=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Test_L1_R1", "Test_L1_R2", "Test_L1_R3"])
def test_the_book_gives_the_scores_of_pons_and_a_move_that_keeps_them(reference_data, name):
    path = reference_data / "connect_four" / name
    states = take(read_positions(CONNECT_FOUR, path), slice(100))
    solve = jax.jit(jax.vmap(lambda state: jaxgames.solve(CONNECT_FOUR, state, book=True)))
    found = solve(states)
    np.testing.assert_array_equal(found.score, np.int32(path.read_text().split()[1:200:2]))
    np.testing.assert_array_equal(-solve(over(CONNECT_FOUR.step, states, found.action)).score, found.score)
