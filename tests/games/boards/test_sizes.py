"""Boards of other sizes, and positions that are set up by hand."""

import functools
import itertools

import chex
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames import InputError, conformance
from jaxgames.records.position_files import parse_position, read_positions
from tests.helpers import broad, live_states, over, random_games, slow, take

CONNECT_FOUR, OTHELLO, SMALL_OTHELLO = (
    jaxgames.make("connect_four"),
    *(jaxgames.make("othello", size=x) for x in (8, 4)),
)


def four(width, height):
    return jaxgames.make("connect_four", width=width, height=height)


@pytest.mark.parametrize(
    "game", [broad(four(4, 5)), slow(four(8, 7)), slow(jaxgames.make("othello", size=6))], ids=repr
)
def test_other_sizes_keep_the_contract_and_their_symmetries(game):
    conformance.check_game(game)
    games = take(random_games(game), np.s_[:4])

    def both_ways(state, action):
        images, maps = game.symmetries(state)
        return jax.vmap(game.step)(images, maps[:, action]), game.symmetries(game.step(state, action))[0]

    chex.assert_trees_all_equal(*over(jax.vmap(both_ways), games.states, games.actions))
    game.from_moves(game.notation.example)


def test_the_largest_connect_four_follows_a_plain_rule():
    games = jax.device_get(random_games(game := four(8, 7), 64))
    for actions, live, rewards in zip(games.actions, games.live, games.rewards, strict=True):
        discs, heights, winner = {}, [0] * 8, None
        for ply, column in enumerate(actions[live]):
            assert winner is None
            assert heights[column] < 7
            discs[column, heights[column]], heights[column] = ply % 2, heights[column] + 1
            for (x, y), (dx, dy) in itertools.product(list(discs), ((0, 1), (1, 0), (1, 1), (1, -1))):
                if all(discs.get((x + n * dx, y + n * dy)) == ply % 2 for n in range(4)):
                    winner = ply % 2
        assert rewards.sum(axis=0)[0] == {0: 1, 1: -1, None: 0}[winner]
        assert winner is not None or len(discs) == 56
    assert set(games.actions[games.live]) == set(range(game.num_actions))


# John Tromp's results. Christophe Steininger's solver agrees, and gives the ply of each win.
@pytest.mark.parametrize(
    ("width", "height", "winning_ply"),
    [
        (6, 4, 24),
        *(
            pytest.param(*x, marks=pytest.mark.slow)
            for x in [
                (4, 4, 0),
                (5, 4, 0),
                (4, 5, 0),
                (5, 5, 0),
                (4, 6, 0),
                (5, 6, 0),
                (7, 4, 0),
                (6, 5, 0),
                (8, 4, 32),
                (6, 6, 36),
            ]
        ),
    ],
)
@pytest.mark.usefixtures("optimised")
def test_small_connect_four_has_its_published_value(width, height, winning_ply):
    game = four(width, height)
    found = jaxgames.solve(game, game.from_moves(""), 2_000_000_000)
    assert found.score == (-((width * height + 2 - winning_ply) // 2) if winning_ply else 0)


@pytest.mark.broad
@pytest.mark.parametrize("game", [four(8, 7), jaxgames.make("othello", size=6)], ids=repr)
def test_the_solvers_score_is_that_of_its_best_move(game):
    states = live_states(game)
    states = take(
        states, np.flatnonzero(np.isin(game.solver.depth(states), game.solver.quick_depths[6:]))[:150]
    )
    found, scores = over(lambda x: (jaxgames.solve(game, x), jaxgames.solve_actions(game, x)), states)
    np.testing.assert_array_equal(found.score, scores.max(axis=1))
    np.testing.assert_array_equal(found.score, scores[np.arange(len(scores)), found.action])


@functools.cache
def plain_othello(mine, theirs, has_passed=False):
    """The mover's lead on 4 × 4 with perfect play, where the winner gets the empty squares."""
    scores = []
    for square in set(itertools.product(range(4), repeat=2)) - mine - theirs:
        flipped = set()
        for dx, dy in itertools.product((-1, 0, 1), repeat=2):
            line = [(square[0] + n * dx, square[1] + n * dy) for n in range(1, 5)]
            run = list(itertools.takewhile(theirs.__contains__, line))
            flipped |= set(run) if line[len(run)] in mine else set()
        if flipped:
            scores.append(-plain_othello(theirs - flipped, mine | flipped | {square}))
    if not scores and has_passed:
        return len(mine) - len(theirs) + np.sign(len(mine) - len(theirs)) * (16 - len(mine | theirs))
    return max(scores) if scores else -plain_othello(theirs, mine, True)


@pytest.mark.broad
def test_the_second_player_wins_4_by_4_othello_as_a_plain_search_finds():
    expected = plain_othello(frozenset({(1, 2), (2, 1)}), frozenset({(1, 1), (2, 2)}))
    assert jaxgames.solve(SMALL_OTHELLO, SMALL_OTHELLO.init(None)).score == expected < 0


@pytest.mark.slow
def test_feinsteins_perfect_game_of_6_by_6_othello_ends_16_to_20():
    line = "c2 b4 c5 d2 e4 e3 d1 c1 b1 d5 d6 f4 b3 b2 f3 f2 e2 b6 a4 c6 a6 a2 b5 a5 e6 e5 a3 a1 f5 f6 e1 f1"
    game = jaxgames.make("othello", size=6)
    assert game.scores(game.from_moves(line)).tolist() == [16, 20]
    middle = game.from_moves(line[: 3 * 14])
    assert jaxgames.solve(game, middle).score == (4 if middle.current_player else -4)


@pytest.mark.parametrize("game", [CONNECT_FOUR, OTHELLO], ids=repr)
def test_a_board_comes_back_from_its_array_and_from_its_text(game):
    games = random_games(game)
    for number in range(12):
        state = take(games.states, (number, min(3 * number**2, int(games.live[number].sum()) - 1)))
        cells = np.asarray(game.observe(state, 0)) @ [1, -1]
        chex.assert_trees_all_equal(game.from_board(cells, int(state.current_player)), state)
        chex.assert_trees_all_equal(game.from_board(str(state).replace("\n", "\r\n")), state)


def test_a_finished_board_has_its_winner_and_a_state_knows_its_size():
    state = CONNECT_FOUR.from_board("......./" * 4 + "ooo..../xxxx...")
    chex.assert_trees_all_equal(state, CONNECT_FOUR.from_moves("1122334"))
    assert str(state).endswith("Red wins")
    assert str(SMALL_OTHELLO.init(None)).splitlines()[:3] == ["  a b c d", "1 . * . .", "2 * O X ."]
    with pytest.raises(InputError, match="6 rows of 7"):
        four(5, 4).step(state, 0)
    assert "ShapeDtypeStruct" in str(jax.eval_shape(lambda x: x, state))


@pytest.mark.parametrize(
    ("game", "board", "player", "fault"),
    [
        (four(4, 4), "..../..../x.../.o..", None, "column 1 floats"),
        (four(4, 4), "..../..../..../xx..", None, "seat 0 has 2 discs and seat 1 has 0"),
        (four(4, 4), "..../..../..../x...", 0, "seat 1 is to move"),
        (four(4, 4), "..../..../x.../o...", None, "no game leads"),
        (four(4, 4), "..../o.../ooo./xxxx", None, "seat 0 has four in a line"),
        (four(4, 4), "..../..../x..", None, "rows of 4, 4, 3"),
        (four(4, 4), "..../..../..../r...", None, "each X, O or a point"),
        (four(4, 4), np.zeros((4, 5)), None, r"not the shape \[4, 5\]"),
        (four(4, 4), np.full((4, 4), 2), None, "-1 for seat 1"),
        (SMALL_OTHELLO, "..../.ox./.x../....", None, "centre"),
        (
            OTHELLO,
            "x......./" + "......../" * 2 + "...ox.../...xo..." + "/........" * 3,
            None,
            "a1 is cut off",
        ),
        (SMALL_OTHELLO, "..../.ox./.xo./....", 2, "no seat 2"),
    ],
)
def test_what_is_impossible_is_named(game, board, player, fault):
    with pytest.raises(InputError, match=fault):
        game.from_board(board, player)


def test_solve_and_grade_read_connect_four_boards(tmp_path):
    board, state = "......./" * 4 + "...o.../..xx...", CONNECT_FOUR.from_moves("443")
    chex.assert_trees_all_equal(parse_position(CONNECT_FOUR, board.replace("/", "\n")), state)
    (tmp_path / "boards.txt").write_text(f"Boards\n{board}\n{board.replace('/', '').upper()}\n443")
    chex.assert_trees_all_equal(
        read_positions(CONNECT_FOUR, tmp_path / "boards.txt"),
        jax.tree.map(lambda x: np.stack([x] * 3), state),
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [("connect_four", {"width": 9}), ("connect_four", {"height": 6.0}), ("othello", {"size": 5})],
)
def test_a_size_out_of_range_is_refused(name, options):
    with pytest.raises(InputError, match=next(iter(options))):
        jaxgames.make(name, **options)
