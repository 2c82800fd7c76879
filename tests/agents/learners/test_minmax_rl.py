import jax
import numpy as np
import optax
import pytest

import jaxgames
from jaxgames.agents import MLP, BoardNetwork, MinMaxPolicy, MinMaxRL, NGNet, load, train
from tests.agents import plain_minmax as plain
from tests.helpers import broad, keys, over, take
from tests.own.games import Takeaway, heaps, takeaway_values

OTHELLO, CONNECT_FOUR = jaxgames.make("othello"), jaxgames.make("connect_four")
KEY, WIDTH, RATE, CENTRE_RATE = jax.random.key(0), 2.0, 0.3, 2.0
START = tuple({27: -1, 36: -1, 28: 1, 35: 1}.get(square, 0) for square in range(64))


def first_square(state, key):
    return OTHELLO.legal_action_mask(state).argmax()


def one_game_by_the_slides(networks, rule):
    """The corrected networks, by seat. A seat with no network plays the first legal square."""

    def estimate(seat, view):
        return plain.ngnet_shares(networks[seat]["centres"], WIDTH, view) @ networks[seat]["weights"]

    board, seat, turns = np.array(START), 0, ([], [])
    while after := plain.moves(view := tuple(board * (1 - 2 * seat)), 1):
        action = min(after)
        if networks[seat]:
            values = plain.min_max(view, lambda x, seat=seat: 64 * estimate(seat, x), 1 + (rule == "mmrl"))
            action = max(values, key=values.get)
            turns[seat].append((view, values[action] / 64))
        board, seat = np.array(after[action]) * (1 - 2 * seat), 1 - seat

    corrections = [network and jax.tree.map(np.zeros_like, network) for network in networks]
    for seat in (seat for seat in (0, 1) if networks[seat]):
        final = tuple(board * (1 - 2 * seat))
        views, targets = zip(*turns[seat], (final, sum(final) / 64), strict=True)
        if rule == "td":
            targets = [*(estimate(seat, view) for view in views[1:-1]), targets[-1], targets[-1]]
        centres, weights = networks[seat]["centres"], networks[seat]["weights"]
        for view, target in zip(views, targets, strict=True):
            shares, value = plain.ngnet_shares(centres, WIDTH, view), estimate(seat, view)
            pull = (shares * (weights - value))[:, None] * (np.array(view) - centres) / WIDTH**2
            corrections[seat]["weights"] += RATE * (target - value) * shares
            corrections[seat]["centres"] += CENTRE_RATE * (target - value) * pull
    return corrections


@pytest.mark.broad
@pytest.mark.parametrize(
    ("scheme", "rule"), [("rl1", "mmrl"), ("sl", "td"), pytest.param("rl2", "mmrl", marks=pytest.mark.broad)]
)
def test_a_batch_of_one_game_is_the_procedure_of_the_slides(scheme, rule):
    learner = MinMaxRL(
        OTHELLO, NGNet(12, WIDTH), scheme, first_square, 1, rule, RATE, CENTRE_RATE, noise=0.0, batch_size=1
    )
    learner = learner.replace(search_plies=1) if rule == "td" else learner
    state = learner.init(KEY)
    state.params["weights"] = 0.4 * jax.random.normal(jax.random.key(1), state.params["weights"].shape)
    own = jax.tree.map(np.float64, [take(state.params, 0), take(state.params, -1)])
    by_seat = one_game_by_the_slides([None, own[1]] if scheme == "rl2" else own, rule)
    learnt, _ = jax.jit(learner.update)(state, KEY)
    for name, before in state.params.items():
        expected = np.stack([corrections[name] for corrections in by_seat if corrections])
        expected = expected if scheme == "rl1" else expected.sum(axis=0, keepdims=True)
        assert abs(expected).max() > 0.003
        np.testing.assert_allclose(learnt.params[name] - before, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("network", "scheme", "rates"),
    [(NGNet(32), "rl1", (0.5, 3.0)), (MLP(32), "rl2", (0.01, 0.1))],
)
@pytest.mark.slow
def test_it_learns_connect_four(network, scheme, rates):
    learner = MinMaxRL(
        CONNECT_FOUR, network, scheme, learning_rate=rates[0], hidden_learning_rate=rates[1], decay_games=4000
    )
    state, _ = jax.jit(train, static_argnums=2)(learner, KEY, 4000)
    assert (
        jaxgames.match(CONNECT_FOUR, learner.policy(state), learner.policy(learner.init(KEY)), KEY, 400).score
        > 0.6
    )


def value_learner(game, units, layers=2, **settings):
    given = {"search_plies": 1, "noise": 0.0, "temperature": 0.1, "trace_decay": 0.8, "optimizer": optax.adam}
    return MinMaxRL(game, BoardNetwork(game.num_actions, units, layers), **given | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        broad({"scheme": "rl1"}),
        broad({"scheme": "rl2", "seat": 1}),
        broad({"search_plies": 2, "buffer_size": None}),
        broad({"rollout_steps": None}),
    ],
    ids=str,
)
def test_value_learning_finds_the_exact_values_of_both_seats(settings):
    sizes = {"batch_size": 16, "rollout_steps": 4, "buffer_size": 256, "steps": 2, "minibatch_size": 32}
    learner = value_learner(Takeaway(), 16, learning_rate=0.01, random_plies=5, **sizes | settings)

    @jax.jit
    def trained(key):
        state, metrics = train(learner, key, 16 * 400)
        return jax.vmap(learner.policy(state).action_values)(heaps())[:, 67:], metrics

    values, metrics = trained(KEY)
    exact = np.array([takeaway_values(stones) for stones in range(1, 10)])
    np.testing.assert_array_equal(exact[np.arange(9), values.argmax(axis=1)], exact.max(axis=1))
    np.testing.assert_allclose(values, exact, atol=0.3)
    if learner.rollout_steps:  # A game has from one to nine plies.
        assert 16 * 400 * 4 / 9 < metrics["finished_games"][-1] < 16 * 400 * 4


@pytest.mark.broad
def test_exploration_is_a_softmax_of_the_values():
    game, state = Takeaway(), take(heaps(), 6)
    player = MinMaxPolicy(game, lambda state, seat: state.stones / 10, plies=1)
    actions, found = over(lambda key: player._explore(state, key, 0.1), keys(5000))
    shares = np.exp([6, 5, 4]) / np.exp([6, 5, 4]).sum()
    np.testing.assert_allclose(np.bincount(actions - 67) / 5000, shares, atol=0.02)
    np.testing.assert_allclose(
        [found.best, found.played], [np.full(5000, 0.6), (73 - actions) / 10], atol=1e-6
    )


@pytest.mark.broad
def test_one_seat_moves_at_random_in_a_share_of_the_games():
    learner = value_learner(
        Takeaway(), 4, batch_size=4000, rollout_steps=1, temperature=None, random_share=0.5
    )
    states = take(heaps(), np.full(4000, 2))  # Seat 1 wins at once by taking all three.

    @jax.jit
    def taken(key):
        state = learner.init(key).replace(environments=states)
        return 3 - learner._play(state, np.ones(2, bool), key)[1].reached.stones[0]

    found, is_random = np.asarray(taken(KEY)), np.isin(range(4000), range(1, 2000, 2))
    np.testing.assert_allclose(np.bincount(found[is_random])[1:] / 1000, 1 / 3, atol=0.05)
    assert set(found[~is_random]) == {3}


@pytest.mark.slow
def test_value_learning_throws_away_under_1_percent_of_a_small_board_in_either_seat():
    game, games = jaxgames.make("connect_four", width=5, height=4), 600_000
    sizes = {"batch_size": 256, "rollout_steps": 16, "buffer_size": 2**16, "steps": 16}
    rates = {"learning_rate": 0.003, "decay_games": games, "temperature": 0.2, "trace_decay": 0.6}
    learner = value_learner(game, 128, 3, random_plies=12, symmetries=True, **sizes | rates)

    def blunders(key):
        player = learner.policy(jax.jit(train, static_argnums=2)(learner, key, games)[0])
        return [jaxgames.grade(game, player.replace(trained_seat=seat), KEY)[-1].blunders for seat in (0, 1)]

    # One run throws away from 0.2% to just over 1% in seat 0, by its seed and by the CPU's rounding.
    found = np.array([blunders(jax.random.key(seed)) for seed in range(3)])
    assert found.mean(axis=0).max() < 0.01, found


@pytest.mark.broad
@pytest.mark.parametrize("learns_values", [False, True])
def test_x64_and_legacy_keys_keep_every_type(learns_values):
    learner = MinMaxRL(OTHELLO, scheme="rl2", opponent=load("hp1", OTHELLO), decay_games=100)
    if learns_values:
        learner = value_learner(OTHELLO, 4, rollout_steps=2, buffer_size=8, symmetries=True, random_plies=2)
    with jax.enable_x64():
        state, metrics = jax.eval_shape(lambda key: train(learner, key, 20), jax.random.PRNGKey(0))
    assert {str(leaf.dtype) for leaf in jax.tree.leaves((state, metrics))} - {"uint32"} == {
        "float32",
        "int32",
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"game": jaxgames.make("blackjack")}, "connect_four, othello"),
        ({"scheme": "rl3"}, "'rl1', 'rl2' or 'sl'"),
        ({"update_rule": "sarsa"}, "'mmrl' or 'td'"),
        ({"batch_size": 10**6}, "less than or equal to 16384"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(jaxgames.InputError, match=message):
        MinMaxRL(OTHELLO).replace(**settings).init(KEY)
