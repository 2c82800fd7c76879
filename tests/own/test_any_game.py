"""Searches, solvers, learners, pictures and records on games that use only the public contract."""

import dataclasses

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import linen as nn

import jaxgames
from jaxgames import agents, conformance
from jaxgames.agents import AlphaBetaPolicy, AlphaZero, MinMaxPolicy, MinMaxRL, NTupleTD, ResNet, train
from tests.helpers import broad, keys, over, random_games, slow, take
from tests.own.games import Glimpse, Takeaway, TicTacToe, heaps, takeaway_values

TAKEAWAY, TIC_TAC_TOE, GLIMPSE, KEY = Takeaway(), TicTacToe(), Glimpse(), jax.random.key(0)
EXACT = np.array([takeaway_values(stones) for stones in range(1, 10)])


@pytest.mark.broad
@pytest.mark.parametrize("game", [TAKEAWAY, GLIMPSE, jaxgames.with_history(GLIMPSE)], ids=repr)
def test_these_games_keep_the_contract(game):
    conformance.check_game(game)


def test_perfect_information_is_told_from_what_the_keys_affect():
    @dataclasses.dataclass(frozen=True)
    class Wasteful(TicTacToe):
        def init(self, key):
            return super().init(jax.random.split(key)[0])

    assert [x.has_perfect_information for x in (TAKEAWAY, Wasteful(), GLIMPSE)] == [True, True, False]
    assert GLIMPSE.solver is GLIMPSE.notation is None
    with pytest.raises(jaxgames.InputError, match="nothing hidden and no chance"):
        AlphaZero(GLIMPSE).init(KEY)


def test_the_solver_follows_a_seat_that_moves_again():
    np.testing.assert_array_equal(over(lambda x: jaxgames.solve_actions(TAKEAWAY, x), heaps())[:, 67:], EXACT)


def test_tic_tac_toe_is_a_draw_and_a_budget_that_runs_out_leaves_bounds():
    states = [TIC_TAC_TOE.from_moves(moves) for moves in ("", "0 1", "4 0", "0 1 4", "")]
    found = over(
        lambda state, budget: jaxgames.solve(TIC_TAC_TOE, state, budget),
        jax.tree.map(lambda *x: np.stack(x), *states),
        np.int32([10**6] * 4 + [20]),
    )
    np.testing.assert_array_equal(found.score, [0, 1, 0, -1, np.nan])
    assert found.action[1] in (3, 4, 6)
    assert found.nodes[0] < 5478  # The table spares it most of the game's positions.


def leaf(stones):
    return (stones * 7 % 5 - 2) / 4


@pytest.mark.parametrize(
    ("search", "depth"),
    [
        (AlphaBetaPolicy, 3),
        (MinMaxPolicy, 2),
        pytest.param(MinMaxPolicy, 1, marks=pytest.mark.broad),
        pytest.param(AlphaBetaPolicy, 9, marks=pytest.mark.broad),
    ],
)
def test_a_search_gives_the_values_of_plain_min_max(search, depth):
    def value(state, seat):
        return leaf(state.stones.astype(jnp.int32))

    policy = search(TAKEAWAY, value, **{"depth" if search is AlphaBetaPolicy else "plies": depth})
    expected = [takeaway_values(stones, depth, leaf) for stones in range(1, 10)]
    np.testing.assert_allclose(over(policy.action_values, heaps())[:, 67:], expected)


def test_mctx_is_told_when_the_turn_stays():
    recurrent = agents.mctx_recurrent(TAKEAWAY, lambda params, state: (jnp.zeros(70), jnp.float32(0)))
    output, _ = jax.jit(recurrent)(None, KEY, np.int32([67, 68, 67, 68]), take(heaps(), [0, 1, 5, 5]))
    assert (output.reward.tolist(), output.discount.tolist()) == ([1, 1, 0, 0], [0, 0, -1, 1])


@pytest.mark.slow
def test_alpha_beta_never_throws_tic_tac_toe_away_and_random_play_does():
    perfect = AlphaBetaPolicy(TIC_TAC_TOE, lambda state, seat: jnp.float32(0), 9)
    (found,), (chance,) = (
        jaxgames.grade(TIC_TAC_TOE, x, KEY, 300) for x in (perfect, TIC_TAC_TOE.random_action)
    )
    assert (found.positions > 200, found.unsolved, found.blunders) == (True, 0, 0)
    assert chance.blunders > 0.2
    assert (
        jaxgames.match(TIC_TAC_TOE, agents.load("solver", TIC_TAC_TOE), perfect, KEY, 20, opening=0).draw == 1
    )


class Normed(nn.Module):
    @nn.compact
    def __call__(self, boards, train):
        hidden = nn.relu(nn.BatchNorm(use_running_average=not train, momentum=0.8)(nn.Dense(32)(boards)))
        return nn.Dense(1)(nn.Dropout(0.02, deterministic=not train)(hidden))


LEARNERS = {
    "ntuple_td": (NTupleTD(TAKEAWAY, tuples=("3x3",), batch_size=32), 1000),
    "minmax_rl, with BatchNorm": (
        MinMaxRL(TAKEAWAY, Normed(), learning_rate=0.02, noise=1.0, batch_size=16, optimizer=optax.adam),
        3000,
    ),
    "minmax_rl, td and rl1": (
        MinMaxRL(TAKEAWAY, agents.MLP(32), "rl1", update_rule="td", noise=0.6, optimizer=optax.adam(0.01)),
        20_000,
    ),
    "minmax_rl, rl2 and resnet": (
        MinMaxRL(TAKEAWAY, ResNet(70, 8, 1), "rl2", learning_rate=0.01, noise=1.0, optimizer=optax.adamw),
        5000,
    ),
    "alpha_zero": (
        AlphaZero(
            TAKEAWAY,
            simulations=8,
            batch_size=16,
            random_plies=3,
            network=ResNet(70, 8, 1),
            optimizer=optax.adamw,
        ),
        1000,
    ),
}


@pytest.mark.parametrize("name", [(broad if n < 2 else slow)(x) for n, x in enumerate(LEARNERS)])
def test_a_learner_finds_perfect_play_though_a_seat_moves_twice(name):
    learner, games = LEARNERS[name]

    @jax.jit
    def trained(key):
        state = train(learner, key, games)[0]
        return state, jax.vmap(learner.policy(state))(heaps(), keys(9))

    state, actions = trained(KEY)
    np.testing.assert_array_equal(EXACT[np.arange(9), actions - 67], EXACT.max(axis=1))
    if isinstance(getattr(learner, "network", None), Normed | ResNet):
        assert all(x.any() and (x != 1).any() for x in jax.tree.leaves(state.variables["batch_stats"]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "learner",
    [AlphaZero(TIC_TAC_TOE, random_plies=4), NTupleTD(TIC_TAC_TOE, tuples=("3x3",), exploration=0.8)],
    ids=["alpha_zero", "ntuple"],
)
def test_tic_tac_toe_is_learnt(learner):
    state, _ = jax.jit(train, static_argnames="games")(learner, KEY, games=15_000)
    assert jaxgames.grade(TIC_TAC_TOE, learner.policy(state), KEY, source="random")[-1].blunders < 0.02


def test_a_plain_picture_is_a_board_or_the_seats_own_numbers():
    state = TIC_TAC_TOE.from_moves("4 0")
    assert jaxgames.to_text(TIC_TAC_TOE, state).splitlines()[1:4] == ["1 O . .", "2 . X .", "3 . . ."]
    assert TIC_TAC_TOE.picture.view(state, 0).legal[5] == (1, 2)
    deal = take(random_games(GLIMPSE, 8).states, (0, 0))._replace(cards=np.int32([3, 4]))
    assert ["4" in jaxgames.to_text(GLIMPSE, deal, seat) for seat in (0, 1, None)] == [False, True, True]
    assert "Seat 0 sees" in jaxgames.to_svg(GLIMPSE, deal, 0)


@pytest.mark.parametrize(("game", "ending"), [(TAKEAWAY, "txt"), (TAKEAWAY, "pgn"), (GLIMPSE, "jsonl")])
def test_records_come_back_whole(game, ending, tmp_path):
    games = random_games(game, 8)
    jaxgames.write_games(game, games, tmp_path / f"games.{ending}")
    found = jaxgames.read_games(game, tmp_path / f"games.{ending}").trajectories
    chex.assert_trees_all_equal(take(found, np.asarray(games.live)), take(games, np.asarray(games.live)))


def test_a_line_of_named_moves_is_read_or_refused(tmp_path):
    (path := tmp_path / "games.txt").write_text("My games\n67, 68 69\n1. 69 69 2. 69 1-0\n" + "67\n" * 6)
    assert jaxgames.read_games(TAKEAWAY, path).trajectories.live.sum(axis=1)[:2].tolist() == [3, 3]
    for text, fault in [("67 70", "ply 2"), ("Ann 67\n68", "ply 1"), ("67 6869", "ply 2")]:
        path.write_text(text)
        with pytest.raises(jaxgames.InputError, match=f"line 1.*{fault}"):
            jaxgames.read_games(TAKEAWAY, path)


def test_any_game_can_recall_what_a_seat_saw_and_did_and_nothing_else():
    game = jaxgames.with_history(GLIMPSE)

    def seen(cards, actions):
        state = game.init(KEY)
        state = dataclasses.replace(state, now=state.now._replace(cards=cards))
        state = game.step(game.step(state, actions[0]), actions[1])
        return (
            game.observe(state),
            game.observe(game.resample_hidden(state, 0, KEY), 1),
            game.observe_all(state),
        )

    cards, actions = np.int32([[1, 1], [1, 2], [2, 1], [1, 1]]), np.int32([[0, 0], [0, 3], [0, 0], [4, 0]])
    own, other, _ = over(seen, cards, actions)
    assert [(row == own[0]).all() for row in own] == [True, True, False, False]
    assert (other == other[0]).all()
    assert jaxgames.with_history(TAKEAWAY) is TAKEAWAY
