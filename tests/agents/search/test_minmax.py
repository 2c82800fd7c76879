import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import jaxgames
from jaxgames.agents import MLP, MinMaxPolicy, NGNet, load
from jaxgames.agents.players.othello import SQUARE_WEIGHTS
from jaxgames.agents.search.lockstep import look_ahead
from jaxgames.agents.search.minmax import PolicyPerSeat
from jaxgames.agents.search.packing import chunk_size
from tests.agents import plain_minmax as plain
from tests.helpers import keys, live_states, over, random_games, size, take
from tests.own.games import Takeaway

GAME = jaxgames.make("othello")
WEIGHTS = np.random.default_rng(0).normal(size=64).astype(np.float32)


def weighted(weights, state, seat):
    seen = GAME.observe(state, seat).astype(jnp.float32)
    return ((seen[..., 0] - seen[..., 1]).ravel() * weights).sum()


def weighted_player(weights, plies=2):
    return MinMaxPolicy(GAME, jax.tree_util.Partial(weighted, weights), plies=plies)


def at_ply(ply, count):
    return take(random_games(GAME).states, np.s_[:count, ply])


def boards(states):
    return [plain.board_of(GAME, take(states, index)) for index in range(size(states))]


def test_the_ngnet_is_the_slides_formula():
    network, inputs = NGNet(width=1.3), np.float32(boards(at_ply(40, 8)))
    params = network.init(jax.random.key(0), inputs[0])["params"]
    assert params["centres"].shape == (100, 64)
    assert not params["weights"].any()
    params["weights"] = jax.random.normal(jax.random.key(1), (100,))
    expected = [plain.ngnet_shares(params["centres"], 1.3, x) @ np.float64(params["weights"]) for x in inputs]
    np.testing.assert_allclose(network.apply({"params": params}, inputs), expected, atol=1e-5)


@pytest.mark.parametrize("network", [NGNet(width=0.05), MLP()])
def test_values_and_gradients_stay_finite_far_from_every_centre(network):
    inputs = np.float32([[1] * 64, [-1] * 64, [0] * 64])
    params = jax.tree.map(
        lambda x: 30 * np.asarray(x) + 1, jax.jit(network.init)(jax.random.key(0), inputs[0])
    )
    found = jax.jit(jax.value_and_grad(lambda params: network.apply(params, inputs).sum()))(params)
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(found))


@pytest.mark.broad
@pytest.mark.parametrize("plies", [1, 2])
def test_action_values_agree_with_plain_python(plies):
    games = random_games(GAME)
    passes = np.argwhere(np.asarray(games.actions == plain.PASS) & games.live)[:12]
    chosen = [(game, ply - back) for game, ply in passes for back in (0, 1, 2)]
    chosen += [(game, ply) for game in range(4) for ply in (0, 15, 30, 45, 57, 58, 59, 60, 100)]
    states = take(games.states, tuple(np.transpose(chosen)))
    found = over(weighted_player(WEIGHTS, plies).action_values, states)
    for board, values in zip(boards(states), found, strict=True):
        expected = plain.min_max(board, lambda board: WEIGHTS @ board, plies)
        np.testing.assert_allclose(values, [expected.get(a, -np.inf) for a in range(65)], atol=1e-4)


@pytest.mark.broad
def test_no_way_of_batching_changes_a_value():
    states, both = at_ply(28, 6), np.stack([WEIGHTS, -WEIGHTS])

    def search(weights, state, key):
        return jnp.stack(look_ahead(GAME, jax.tree_util.Partial(weighted, weights), state, 2, (1.0, key))[0])

    one = jax.jit(search)
    alone = np.array([[one(w, take(states, i), keys(6)[i]) for i in range(6)] for w in both])
    assert np.isfinite(alone[0, :, 0]).sum(axis=1).max() ** 2 > 2 * chunk_size(1)
    grid = jax.vmap(jax.vmap(jax.vmap(search, (None, 0, 0)), (None, 0, 0)), (0, None, None))
    found = jax.jit(grid)(both, *jax.tree.map(lambda leaf: leaf.reshape(2, 3), (states, keys(6))))
    np.testing.assert_allclose(found.reshape(alone.shape), alone, atol=1e-4)


@pytest.mark.broad
@pytest.mark.parametrize("game", [GAME, Takeaway(stones=12)], ids=["othello", "a seat moves again"])
def test_cut_offs_change_neither_the_best_moves_nor_their_value(game):
    """The values are whole numbers, and so often tie where there is no noise."""
    states = take(live_states(game), np.s_[:400])
    value = jax.tree_util.Partial(lambda state, seat: jnp.float32(game.position_key(state).sum() % 11) - 5)

    def search(state, key, noise):
        return [
            look_ahead(game, value, state, 2, (noise, key), every_action)[0] for every_action in (True, False)
        ]

    whole, cut = over(search, states, keys(size(states)), np.arange(size(states)) % 2 * 2.0)
    np.testing.assert_array_equal(cut.noiseless.max(axis=1), whole.noiseless.max(axis=1))
    np.testing.assert_array_equal(*(x.noisy == x.noisy.max(axis=1, keepdims=True) for x in (cut, whole)))
    assert (cut.noisy >= whole.noisy).all()
    assert (cut.noisy > whole.noisy).any() or game != GAME


@pytest.mark.broad
def test_each_leaf_has_its_own_noise_inside_the_min():
    start, flat = GAME.from_moves(""), jax.tree_util.Partial(lambda state, seat: jnp.float32(0))
    found = over(lambda key: look_ahead(GAME, flat, start, 2, (2.0, key))[0], keys(4000))
    opening = np.asarray(GAME.legal_action_mask(start))
    assert not found.noiseless[:, opening].any()
    least_of_three = found.noisy[:, opening]
    assert stats.kstest(least_of_three.ravel(), lambda x: 1 - stats.norm.sf(x / 2) ** 3).pvalue > 0.001
    assert abs(np.corrcoef(least_of_three.T) - np.eye(4)).max() < 0.06


@pytest.mark.broad
def test_at_connect_four_it_takes_a_win_and_blocks_a_loss():
    game = jaxgames.make("connect_four")
    values = jax.jit(MinMaxPolicy(game, lambda state, seat: jnp.float32(0)).action_values)
    assert values(game.from_moves("121212")).tolist() == [1, 0, -1, -1, -1, -1, -1]
    assert values(game.from_moves("12121")).tolist() == [0, -1, -1, -1, -1, -1, -1]


@pytest.mark.broad
def test_hp1_follows_its_slide_and_then_plays_exactly():
    states = jax.tree.map(np.ravel, take(random_games(GAME).states, np.s_[:12, [3, 20, 40, 49, 53, 55]]))
    actions, searched = over(load("hp1", GAME).replace(noise=0.0), states, keys(size(states))), 0
    for board, action in zip(boards(states), actions, strict=True):
        if board.count(0) <= 10:
            after = plain.moves(board, 1)
            assert not after or -plain.best_lead(after[action], -1, True) == plain.best_lead(board, 1, True)
            searched += 1
            continue
        values = {
            move: sum(after) / (64 - after.count(0)) + (move in (0, 7, 56, 63))
            for move, after in plain.moves(board, 1).items()
        }
        assert values[action] == pytest.approx(max(values.values()))
    assert searched > 20


def test_hp2_has_the_published_weights(reference_data):
    published = np.loadtxt(reference_data / "othello/swh_weights.csv", delimiter=",")
    np.testing.assert_allclose(SQUARE_WEIGHTS, published.ravel())


@pytest.mark.broad
def test_hp2_plays_a_best_move_unless_its_noise_intervenes():
    states, hp2 = take(live_states(GAME), np.s_[:60]), load("hp2", GAME)
    values = [plain.min_max(board, lambda board: SQUARE_WEIGHTS @ board) for board in boards(states)]
    play = jax.jit(jax.vmap(lambda player, state, key: player(state, key), (None, 0, 0)))

    def regrets(player):
        actions = play(player, states, keys(60)).tolist()
        return [max(own.values()) - own[action] for own, action in zip(values, actions, strict=True)]

    assert max(regrets(hp2.replace(noise=0.0))) < 1e-5
    assert 0.01 < max(regrets(hp2)) < 0.6


@pytest.mark.broad
def test_a_player_with_a_policy_for_each_seat_asks_the_movers():
    game = jaxgames.make("connect_four", width=4, height=4)

    def liking(column):
        return MinMaxPolicy(
            game, lambda state, seat: game.observe(state, seat)[:, column, 0].mean() / 2, plies=1
        )

    player, key = PolicyPerSeat(game, (liking(0), liking(3))), jax.random.key(0)
    ask = jax.jit(lambda state: (player(state, key), player.action_values(state).argmax()))
    assert [[*map(int, ask(game.from_moves(moves)))] for moves in ("", "2")] == [[0, 0], [3, 3]]
