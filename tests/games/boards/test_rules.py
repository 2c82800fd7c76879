import chex
import jax
import numpy as np
import pyspiel
import pytest

import jaxgames
from jaxgames.boards.bitboard import Bitboard
from jaxgames.boards.othello import rules as othello
from tests.helpers import keys, over

CONNECT_FOUR, OTHELLO = jaxgames.make("connect_four"), jaxgames.make("othello")
WIPEOUT = "e6f4e3f6g5d6e7f5c5"  # One of the shortest games: Black takes every disc in nine moves.
BLACK_MUST_PASS = "d3c3b3b2f5a3a1c1"


def test_connect_four_moves_count_columns_from_one():
    state = CONNECT_FOUR.from_moves("4453")
    first, second = (np.argwhere(plane).tolist() for plane in np.moveaxis(CONNECT_FOUR.observe(state), -1, 0))
    assert (first, second) == ([[5, 3], [5, 4]], [[4, 3], [5, 2]])
    assert CONNECT_FOUR.scores(CONNECT_FOUR.from_moves("445")).tolist() == [2, 1]


def test_othello_ends_as_soon_as_neither_side_can_move():
    state = OTHELLO.from_moves(WIPEOUT)
    assert state.terminated
    assert state.rewards.tolist() == [1, -1]
    assert OTHELLO.scores(state).tolist() == [13, 0]


def test_a_pass_may_be_written_or_left_out():
    stuck = OTHELLO.from_moves(BLACK_MUST_PASS)
    assert np.flatnonzero(OTHELLO.legal_action_mask(stuck)).tolist() == [64]
    expected = OTHELLO.step(OTHELLO.step(stuck, 64), OTHELLO.action_names.index("e3"))
    for written in ("", "pa", " PASS ", "--"):
        chex.assert_trees_all_equal(OTHELLO.from_moves(f"{BLACK_MUST_PASS}{written}e3"), expected)


@pytest.mark.parametrize(
    ("game", "clean", "typed"),
    [(OTHELLO, "f5d6c3", " F5 d6,C3\r\n"), (CONNECT_FOUR, "4453", "4, 4, 5 3\n"), (OTHELLO, "", " ")],
)
def test_moves_as_people_type_them(game, clean, typed):
    chex.assert_trees_all_equal(game.from_moves(typed), game.from_moves(clean))


def test_from_moves_is_a_constant_inside_jit():
    chex.assert_trees_all_equal(jax.jit(lambda: OTHELLO.from_moves("f5"))(), OTHELLO.from_moves("f5"))


@pytest.mark.parametrize(
    ("game", "moves", "message"),
    [
        (CONNECT_FOUR, "4444444", r"move 7 \('4'\) is illegal"),
        (CONNECT_FOUR, "4408", r"move 3 \('0'\) is not a column from 1 to 7"),
        (CONNECT_FOUR, "12121212", r"move 8 \('2'\) comes after the end"),
        (OTHELLO, "f5a1z9", r"move 2 \('a1'\) is illegal"),
        (OTHELLO, "f5pa", r"move 2 \('pa'\) is illegal"),
        (OTHELLO, "f5d", r"move 2 \('d'\) is not a square"),
        (OTHELLO, WIPEOUT + "a1", "move 10 .* after the end"),
    ],
)
def test_the_first_wrong_move_is_named(game, moves, message):
    with pytest.raises(jaxgames.InputError, match=message):
        game.from_moves(moves)


@pytest.mark.broad
def test_othello_games_with_many_passes_fit_in_max_steps():
    def starve(state, key):
        """Leaves the other side the fewest moves, and so forces many passes."""
        reached = jax.vmap(lambda action: OTHELLO.step(state, action))(np.arange(65))
        replies = reached.moves.size() + 99 * reached.terminated + 99 * reached.forfeited
        return (replies + jax.random.uniform(key, [65])).argmin()

    games = over(lambda key: jaxgames.rollout(OTHELLO, [starve, OTHELLO.random_action], key), keys(64))
    longest = games.live.sum(axis=1).argmax()
    actions = games.actions[longest][games.live[longest]]
    referee = pyspiel.load_game("othello").new_initial_state()
    for action in actions:
        referee.apply_action(action)
    assert referee.is_terminal()
    assert 70 < len(actions) <= OTHELLO.max_steps


def test_the_end_test_agrees_with_both_sides_moves_on_arbitrary_boards():
    rng = np.random.default_rng(0)
    count = 50_000
    # Nearly full or nearly one-coloured boards are where nobody can move.
    filled = rng.random((count, 64)) < rng.choice([0.05, 0.5, 0.98], (count, 1))
    black = rng.random((count, 64)) < rng.choice([0.03, 0.5], (count, 1))
    mine, theirs = (
        Bitboard(*np.packbits(x, axis=1).view(np.uint32).T) for x in (filled & black, filled & ~black)
    )
    expected = over(
        lambda a, b: (othello.legal_squares(a, b) | othello.legal_squares(b, a)).any(), mine, theirs
    )
    assert 0.1 < expected.mean() < 0.9
    np.testing.assert_array_equal(over(othello.either_can_move, mine, theirs), expected)


def test_unknown_names_list_the_choices():
    with pytest.raises(jaxgames.InputError, match=r"unknown game 'chess'.*connect_four, othello"):
        jaxgames.make("chess")
    with pytest.raises(jaxgames.InputError, match="unknown othello option 'width'"):
        jaxgames.make("othello", width=6)
