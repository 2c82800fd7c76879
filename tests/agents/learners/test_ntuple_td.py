import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import NTupleTD, load, train
from jaxgames.agents.models.ntuple import UNIT, NTupleValue, layout
from jaxgames.agents.models.tuple_shapes import tuples_of
from jaxgames.agents.updates.rules import expected_value, lambda_return
from jaxgames.boards.othello import estimate
from jaxgames.scripts.shipped.othello_estimate import condense
from tests.helpers import live_states, over, random_games, take

CONNECT_FOUR, OTHELLO = jaxgames.make("connect_four"), jaxgames.make("othello")


def random_network(game, tuples, stages=1):
    shape = stages, 2, layout(game, tuples).size
    return NTupleValue(game, tuples, jax.random.randint(jax.random.key(0), shape, -(2**17), 2**17))


@pytest.mark.broad
def test_a_value_is_the_sum_of_a_tuples_entries_in_all_eight_images():
    network, states = random_network(OTHELLO, ("d3 e3 c2",), 2), take(live_states(OTHELLO), np.s_[::200])
    values = over(network, states, states.current_player)
    for seen, seat, value in zip(over(OTHELLO.observe, states), states.current_player, values, strict=True):
        digits = 2 * seen[..., 0] + seen[..., 1]
        table = np.asarray(network.weights[int(seen.sum() >= 32), seat])
        images = [np.rot90(grid, turns) for grid in (digits, digits.T) for turns in range(4)]
        total = sum(table[image[2, 3] + 3 * image[2, 4] + 9 * image[1, 2]] for image in images)
        assert value == pytest.approx(np.tanh(total * UNIT), abs=1e-6)
    np.testing.assert_array_equal(over(network, states, 1 - states.current_player), -values)


def test_connect_four_reads_the_playable_cells_and_the_mirror_image():
    network, state = random_network(CONNECT_FOUR, ("a1 a2 b1 a3",)), CONNECT_FOUR.from_moves("16")
    table = network.weights[0, 0]
    left, right = 2 + 3 * 4 + 3 * 16, 3 + 1 * 16  # Ours, playable, playable; and playable, empty, theirs.
    assert network(state, 0) == pytest.approx(np.tanh((table[left] + table[right]) * UNIT), abs=1e-6)


def test_a_line_of_four_lies_in_the_69_winning_places():
    assert len(set(map(frozenset, tuples_of(CONNECT_FOUR._cell_squares(), ["4X1"])))) == 69
    assert (
        tuples_of(OTHELLO._cell_squares(), ["A1,b1;h8"])
        == tuples_of(OTHELLO._cell_squares(), ["a1b1 h8"])
        == [[0, 1, 63]]
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tuples": ("a1 h1",)}, "from a1 to g6"),
        ({"tuples": ("a1 a1",)}, "different cells"),
        ({"tuples": ("1x8",)}, "does not fit"),
        ({"tuples": ("3x4",)}, "limit is 10"),
        ({"solve_from": 30, "on_policy": True}, "no targets for on_policy"),
        ({"solve_from": 9}, "counts the discs on the board, and must be from 10"),
        ({"tuples": ()}, "from 1 to"),
        ({"tuples": "2x3"}, "a valid tuple"),
        ({"tuples": ("2x5",), "stages": 8}, "weights, and the limit"),
    ],
)
def test_wrong_tuples_are_named(settings, message):
    with pytest.raises(jaxgames.InputError, match=message):
        NTupleTD(CONNECT_FOUR, **settings).init(jax.random.key(0))


def test_the_return_worked_out_by_hand():
    expected = expected_value(np.float32([0.8, 9, 0, -0.2]), np.array([True, False, True, True]), 0.5)
    assert expected == pytest.approx(0.5 * 0.8 + 0.5 * 0.2)
    assert lambda_return(expected, np.float32(0), 0.5, np.float32(-0.4)) == pytest.approx(0.3)


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_on_policy_learning_finds_the_first_players_edge_in_random_play():
    learner = NTupleTD(CONNECT_FOUR, ("1x2",), 42, 0.5, 1.0, 1.0, on_policy=True, decay_games=20_000)
    state, _ = jax.jit(train, static_argnums=2)(learner, jax.random.key(0), 20_000)
    # Jakobsson and Persson (2011) see 55% wins for the first of two random players, and draws are rare.
    value = jax.jit(learner.policy(state).value)(CONNECT_FOUR.from_moves(""), 0)
    assert value == pytest.approx(0.55 - 0.45, abs=0.04)


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_a_linear_network_learns_the_lead_in_discs_from_search_and_exact_endings():
    game = jaxgames.make("othello", size=4)
    learner = NTupleTD(game, ("2x4",), 4, 0.8, exploration=0.2, decay_games=6000, batch_size=64)
    learner = learner.replace(linear=True, search_plies=2, solve_from=11, random_plies=3)
    state, _ = jax.jit(train, static_argnums=2)(learner, jax.random.key(0), 6000)
    # With perfect play, Black loses 4 × 4 Othello by 8 discs, or by 10 with the empty squares.
    assert -11 < jax.jit(learner.policy(state).value)(game.from_moves(""), 0) < -7
    assert state.params.shape[:2] == (4, 1)


@pytest.mark.broad
def test_the_solvers_table_is_the_shipped_network_condensed():
    with np.load(estimate.TABLE) as shipped:
        np.testing.assert_equal(dict(shipped), condense(load("patterns", OTHELLO).value))
    states = take(random_games(OTHELLO).states, np.s_[:, 44])
    values = over(load("patterns", OTHELLO).value, states, states.current_player)
    estimates = over(estimate.estimate, states.mine, states.theirs) / estimate.PER_DISC
    assert np.abs(values - estimates).mean() < 3 < values.std() / 4


@pytest.mark.slow
def test_self_play_learns_connect_four_and_saves_it(cli):
    cli("train connect_four_ntuple --out run --set games=3000 --set tuples=1x4 --set evaluations=1")
    player = load("run/weights.safetensors", CONNECT_FOUR)
    assert jaxgames.match(CONNECT_FOUR, player, None, jax.random.key(0)).score > 0.95


@pytest.mark.slow
def test_the_shipped_othello_network_beats_the_standard_weights():
    player, opponent = (load(name, OTHELLO) for name in ("ntuple", "swh"))
    assert jaxgames.match(OTHELLO, player, opponent, jax.random.key(5), opening=0, epsilon=0.1).score > 0.9
