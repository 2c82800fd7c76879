import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import load
from jaxgames.evaluation import schedule
from tests.helpers import keys, over, random_games, take

GAME = jaxgames.make("connect_four")
KEY = jax.random.key(0)


def column(number):
    return lambda state, key: number


def test_auto_reset_returns_the_end_and_a_new_game():
    step = jax.jit(jaxgames.auto_reset(GAME))
    state, reached = step(GAME.from_moves("12121"), 1, KEY)
    chex.assert_trees_all_equal(state, reached, GAME.from_moves("121212"))
    state, reached = step(state, 0, KEY)
    chex.assert_trees_all_equal(state, GAME.init(KEY))
    assert reached.rewards.tolist() == [1, -1]


def test_rollout_gives_each_seat_its_policy():
    states, actions, rewards, live = jaxgames.rollout(GAME, [column(0), column(1)], KEY)
    assert live.tolist() == [True] * 7 + [False] * 35
    assert actions[live].tolist() == [0, 1, 0, 1, 0, 1, 0]
    assert rewards[6].tolist() == [1, -1]
    chex.assert_trees_all_equal(take(states, 3), jax.device_get(GAME.from_moves("121")))


def test_a_rollout_is_the_same_alone_and_under_nested_vmaps():
    def play(key):
        return jaxgames.rollout(GAME, [GAME.random_action] * 2, key)

    nested = over(jax.vmap(play), keys(256).reshape(16, 16))
    chex.assert_trees_all_equal(take(nested, (1, 2)), jax.device_get(play(keys(256)[18])))
    np.testing.assert_array_equal(nested.actions.reshape(256, -1), random_games(GAME).actions)


def test_a_loss_over_rollouts_has_a_gradient():
    def loss(logits):
        def policy(state, key):
            return jax.random.categorical(key, jnp.where(GAME.legal_action_mask(state), logits, -1e9))

        games = jax.vmap(lambda key: jaxgames.rollout(GAME, [policy, GAME.random_action], key))(keys(2048))
        own = games.live & (games.states.current_player == 0)
        log_probability = (jax.nn.log_softmax(logits)[games.actions] * own).sum(axis=1)
        return -(log_probability * games.rewards.sum(axis=1)[:, 0]).mean()

    assert jax.jit(jax.grad(loss))(jnp.zeros(7)).argmin() == 3  # The centre column is the one to play more.


def test_rollout_needs_a_policy_for_each_seat():
    with pytest.raises(jaxgames.InputError, match="2 policies"):
        jaxgames.rollout(GAME, [GAME.random_action], KEY)


@pytest.mark.parametrize(("seat", "wins"), [(0, 11), (1, 0), (None, 6)])
def test_match_rotates_seats_unless_given_one(seat, wins):
    result = jaxgames.match(GAME, column(0), column(1), KEY, games=11, seat=seat, opening=0)
    assert (result.games, result.win, result.draw, result.loss) == (11, wins / 11, 0, (11 - wins) / 11)
    assert result.mean_return == (2 * wins - 11) / 11


def test_match_sees_a_change_in_what_a_function_closes_over():
    def player(state, key):
        return chosen

    chosen = 0
    assert jaxgames.match(GAME, player, column(1), KEY, games=2, seat=0, opening=0).win == 1
    chosen = 9
    assert jaxgames.match(GAME, player, column(1), KEY, games=2, seat=0, opening=0).win == 0


def test_match_refuses_a_name_and_a_player_of_another_game():
    with pytest.raises(jaxgames.InputError, match="'random' is not a policy"):
        jaxgames.match(GAME, column(0), "random", KEY)
    with pytest.raises(jaxgames.InputError, match="plays Othello"):
        jaxgames.match(GAME, load("random", jaxgames.make("othello")), None, KEY)


def test_match_counts_forfeits():
    result = jaxgames.match(GAME, column(9), GAME.random_action, KEY, games=10)
    assert (result.loss, result.forfeits) == (1, 10)


def test_match_over_several_batches():
    games = 2 * schedule._BATCH + 5
    result = jaxgames.match(GAME, GAME.random_action, None, KEY, games=games, seat=0)
    # Jakobsson and Persson (2011) see 55% for the first of two random players.
    assert result.win == pytest.approx(0.555, abs=0.015)
    assert result.win + result.draw + result.loss == pytest.approx(1)
    assert result.score == pytest.approx((1 + result.mean_return) / 2)
    assert result == jaxgames.match(GAME, GAME.random_action, None, KEY, games=games, seat=0)


def test_intervals_equal_worked_examples():
    result = jaxgames.match(GAME, column(0), column(1), KEY, games=10, opening=0)
    assert result.win_interval == result.score_interval == pytest.approx((0.1871, 0.8129), abs=1e-4)
    assert result.return_interval == pytest.approx((-0.6258, 0.6258), abs=1e-4)
    assert result.draw_interval == pytest.approx((0, 0.3085), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 0}, "games must be an integer from 1"),
        ({"games": 1e3}, "must be an integer"),
        ({"seat": 2}, "no seat 2; valid choices: 0, 1"),
    ],
)
def test_match_refuses_bad_arguments(arguments, message):
    with pytest.raises(jaxgames.InputError, match=message):
        jaxgames.match(GAME, column(0), column(1), KEY, **arguments)
