import json

import chex
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames import read_positions
from jaxgames._internal import disk_cache
from jaxgames._internal.batching import stacked
from jaxgames.agents import load
from jaxgames.evaluation.grades import grade_moves, positions_to_grade
from jaxgames.evaluation.scorer import Scorer
from tests.helpers import RELEASE, over, random_games, take

CONNECT_FOUR, OTHELLO = jaxgames.make("connect_four"), jaxgames.make("othello")
KEY = jax.random.key(0)
THREATS = "223344"  # The first player wins at once in column 1 or 5.
UCI_ROW = ",".join("xxxbbb" + "xbbbbb" + "b" * 6 + "ooobbb" + "b" * 18) + ",loss"
BOARD = "-" * 27 + "OX------XO" + "-" * 27


def test_a_grade_worked_out_by_hand():
    # Column 5 wins the first, and in the second lets the opponent win.
    # The third is too deep, and the last is over.
    states = stacked([CONNECT_FOUR.from_moves(moves) for moves in (THREATS, "171717", "", "1212121")])
    two, three = (
        grade_moves(Scorer(CONNECT_FOUR, 1000), lambda state, key: np.int32(4), x, KEY)[-1]
        for x in (take(states, [0, 1, 3]), states)
    )
    assert (two.positions, two.unsolved, two.at_stake, two.blunders, two.score_lost) == (2, 0, 2, 0.5, 18)
    assert (three.positions, three.unsolved, three.blunders, three.score_lost) == (3, 1, None, None)
    assert three.blunder_bounds == pytest.approx((1 / 3, 2 / 3))
    assert three.score_lost_bounds[0] == 36 / 3 < three.score_lost_bounds[1] < three.score_lost_interval[1]


@pytest.mark.broad
def test_the_bounds_of_a_small_budget_hold_the_true_figures():
    shipped = jaxgames.Positions.load(CONNECT_FOUR, CONNECT_FOUR.solver.grading_positions)
    positions, player = take(shipped, np.s_[::30]), load("leftmost", CONNECT_FOUR)
    true, found = (
        grade_moves(Scorer(CONNECT_FOUR, 3000), player, x, KEY) for x in (positions, positions.states)
    )
    assert 20 < found[-1].unsolved < 80
    for exact, stage in zip(true, found, strict=True):
        assert stage.blunder_bounds[0] <= exact.blunders <= stage.blunder_bounds[1]
        assert stage.score_lost_bounds[0] <= exact.score_lost <= stage.score_lost_bounds[1]


@pytest.mark.broad
def test_the_book_is_used_unasked(cli, tmp_path):
    (tmp_path / "file").write_text("444413\n")
    line = "grade connect_four leftmost file --budget 200000"
    assert json.loads(cli(f"{line} --json").out)["unsolved"] == 0
    assert "the least and the most" in cli(f"{line} --no-book").out


@pytest.mark.broad
def test_the_cache_saves_the_search_and_changes_no_result(monkeypatch, tmp_path):
    monkeypatch.setattr(disk_cache, "path", lambda: tmp_path / "solved.sqlite")
    states, wanted = take(random_games(CONNECT_FOUR).states, np.s_[:32, 14]), np.ones(32, bool)
    small, large = (Scorer(CONNECT_FOUR, budget) for budget in (5000, 100_000))
    first = [scorer.solve(states, wanted)[0] for scorer in (small, large)]
    assert np.isnan(first[0].exact).sum() > np.isnan(first[1].exact).sum() > 0
    np.testing.assert_array_equal(small.solve(states, wanted)[0], first[0])
    search, nodes = Scorer._search, []
    monkeypatch.setattr(Scorer, "_search", lambda *x: (found := search(*x), nodes.extend(found[:, 3]))[0])
    np.testing.assert_array_equal(large.solve(states, wanted)[0], first[1])
    assert max(nodes) < 2000
    (tmp_path / "solved.sqlite").write_text("damaged" * 100)
    np.testing.assert_array_equal(large.solve(states, wanted)[0], first[1])


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_in_competent_positions_the_choice_matters_and_is_seldom_obvious():
    game = jaxgames.make("connect_four", width=5, height=4)
    states, again = (positions_to_grade(Scorer(game, 10**6), jax.random.key(0), 16, None) for _ in "12")
    chex.assert_trees_all_equal(states, again)
    assert sorted(states.occupied.size().tolist()) == sorted(2 * [*game.solver.competent_depths])
    scores = over(lambda state: jaxgames.solve_actions(game, state), states)
    loss_in_one = -((20 - states.occupied.size()[:, None]) // 2)
    is_subtle_error = (np.sign(scores) < np.sign(scores.max(axis=1, keepdims=True))) & (scores > loss_in_one)
    assert is_subtle_error.any(axis=1).mean() > 0.7
    assert (
        ((np.sign(scores) < np.sign(scores.max(axis=1, keepdims=True))) & (scores > -np.inf))
        .any(axis=1)
        .all()
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("grade connect_four random --source expert", "valid choices: competent, random"),
        ("grade connect_four random file --source competent", "takes no file"),
        ("grade blackjack smart --source competent", "graded as a whole"),
        ("grade othello random --book", "no opening book"),
        ("solve blackjack --book", "no opening book"),
    ],
)
def test_a_source_or_a_book_that_does_not_apply_is_refused(cli, line, message):
    assert message in cli(line, status=2).err


@pytest.mark.broad
def test_solve_reads_a_row_of_the_uci_data_set(cli):
    row, moves = (cli(f"solve connect_four {x} --budget 10 --json").out for x in (UCI_ROW, "1414142"))
    assert json.loads(row) == json.loads(moves)
    assert json.loads(row)["moves"]["4"] == 18


def test_solve_prints_known_and_unknown_moves(cli):
    found = json.loads(cli("solve connect_four 171717 --budget 10 --json").out)
    assert found == {"mover": 0, "score": None, "moves": {"1": 18, **dict.fromkeys("23456", -18), "7": None}}
    assert "unknown" in cli("solve connect_four 171717 --budget 10").out


@pytest.mark.broad
def test_solve_takes_a_board_that_begins_with_dashes(cli):
    assert set(json.loads(cli(f"solve othello {BOARD}X --budget 10 --json").out)["moves"]) == {
        "d3",
        "c4",
        "f5",
        "e6",
    }


@pytest.mark.broad
def test_a_run_is_graded_on_positions_of_random_play(cli):
    run = RELEASE / "saved_runs/tabular_q_format_1"
    line = f"grade connect_four {run} --positions 54 --budget 2000 --source random --no-book --json"
    found = json.loads(cli(line).out)
    assert [stage["positions"] for stage in found["stages"]] == [10, 28, 16]
    assert 0 < found["unsolved"] < 54
    assert 0 < found["blunder_interval"][0] < found["blunder_bounds"][0] < found["blunder_interval"][1] < 1


@pytest.mark.parametrize(
    ("game", "text", "moves"),
    [
        (CONNECT_FOUR, "\ufeffMy set 2\r\n\r\n4453\t-2\r\n 44,0 # centre\r\n", ["4453", "44"]),
        (CONNECT_FOUR, "Position 1: 4 4 5 3\n44 53\n7 2", ["4453", "4453", "7"]),
        (CONNECT_FOUR, 'moves;score\r"4453";+2\r;\r44', ["4453", "44"]),
        (CONNECT_FOUR, f"{UCI_ROW}\r\n\r\n{UCI_ROW.upper().replace(',', '; ')[:-6]}", ["1414142"] * 2),
        (CONNECT_FOUR, f"UCI data\na1,a2,a3,class\n{UCI_ROW}\n1,loss,{UCI_ROW[:-5]}", ["1414142"] * 2),
        (CONNECT_FOUR, f"{',1' * 43}\n0,{UCI_ROW[:-4]}-1\n{UCI_ROW[:-5].replace(',', '')}", ["1414142"] * 2),
        (
            OTHELLO,
            f"% openings\n{BOARD.lower()} x; F5:+0;\n\n{BOARD.replace('X', '*')}*\nF5 d6\n",
            ["", "", "f5d6"],
        ),
    ],
)
def test_files_are_read_as_people_save_them(tmp_path, game, text, moves):
    (tmp_path / "file").write_bytes(text.encode())
    chex.assert_trees_all_equal(
        read_positions(game, tmp_path / "file"), stacked(list(map(game.from_moves, moves)))
    )


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        (CONNECT_FOUR, "44 0\n1111111 0", r"line 2, ply 7 \(1\) is illegal"),
        (CONNECT_FOUR, "1,4453,2", "row's number"),
        (CONNECT_FOUR, UCI_ROW[2:], "line 1: the row has 41 cells"),
        (CONNECT_FOUR, UCI_ROW.replace("loss", "lost"), "win, loss or draw, not 'lost'"),
        (CONNECT_FOUR, f"c{UCI_ROW[1:]}\n{UCI_ROW}", "line 1: .* not 'c'"),
        (CONNECT_FOUR, "A title\n", "holds no position"),
        (CONNECT_FOUR, "4\n" * 100_002, "limit of 100,000"),
        (OTHELLO, f"{BOARD[1:]} X", "has 63 squares"),
        (OTHELLO, f"{'-' * 64} X", "no game reaches"),
    ],
    ids=range(9),
)
def test_a_wrong_line_is_named(tmp_path, game, text, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(jaxgames.InputError, match=message):
        read_positions(game, tmp_path / "file")


def test_a_round_robin_ranks_the_players(cli):
    found = json.loads(cli("evaluate connect_four random leftmost --round-robin --games 300 --json").out)
    assert found["scores"][0] == [None, pytest.approx(1 - found["scores"][1][0])]
    assert found["intervals"][0][1] < 0 < found["intervals"][1][0]


@pytest.mark.broad
def test_a_clean_sweep_has_no_bound(cli):
    line = "evaluate connect_four ntuple random --round-robin --games 20"
    found = json.loads(cli(f"{line} --json").out)
    assert found["scores"][0][1] == 1
    assert found["intervals"][0][1] is found["intervals"][1][0] is found["lead_intervals"][0][1] is None
    assert "no bound" in cli(line).out


def test_python_gives_the_figures_of_the_commands(cli):
    key, names = jax.random.key(0), ["random", "leftmost"]
    players = {name: jaxgames.agents.load(name, "connect_four") for name in names}
    printed = json.loads(cli("grade connect_four leftmost --positions 27 --budget 10000 --json").out)
    *_, whole = jaxgames.grade("connect_four", players["leftmost"], key, 27, budget=10_000)
    assert (whole.blunders, whole.unsolved) == (printed["blunders"], printed["unsolved"])
    printed = json.loads(cli("evaluate connect_four random leftmost --round-robin --games 20 --json").out)
    ratings = jaxgames.round_robin("connect_four", players, key, 20)
    assert [(x.player, x.rating) for x in ratings] == list(zip(names, printed["ratings"], strict=True))
    assert ratings[0].scores == {"leftmost": printed["scores"][0][1]}
    assert ratings[1].mean_returns["random"] == pytest.approx(1 - 2 * printed["scores"][0][1])
    (exact,) = jaxgames.grade("blackjack", jaxgames.agents.load("smart", "blackjack"), key)
    assert round(exact.mean_return, 6) == -0.056845
