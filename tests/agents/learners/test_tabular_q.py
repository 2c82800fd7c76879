import collections
import dataclasses

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import TabularQ, load, train
from jaxgames.agents.core.training import train_in_stages
from tests.agents import probes
from tests.helpers import final_states, keys, over, size

CONNECT_FOUR = jaxgames.make("connect_four")
KEY = jax.random.key(0)
jitted_train = jax.jit(train, static_argnames="games")


@pytest.mark.parametrize("rule", ["q_learning", "sarsa"])
def test_a_batch_of_one_is_the_textbook_update(rule):
    moves = []

    @dataclasses.dataclass(frozen=True)
    class Watched(probes.Rooms):
        def step(self, state, action, key=None):
            jax.debug.callback(
                lambda *move: moves.append(tuple(map(int, move))), state.room, action, ordered=True
            )
            return super().step(state, action)

    learner = TabularQ(
        Watched(), learning_rate=0.3, discount=0.8, exploration=0.7, update_rule=rule, batch_size=1
    )
    state, _ = jitted_train(learner.replace(capacity=8), KEY, 40)
    jax.effects_barrier()

    q = collections.defaultdict(float)
    for move, next_move in zip(moves, [*moves[1:], None], strict=True):
        room = probes.LEADS_TO[move]
        if room == probes.END:
            future = 0
        elif rule == "sarsa":
            future = q[next_move]
        else:
            future = max(q[room, action] for action in np.flatnonzero(probes.LEGAL[room]))
        q[move] += 0.3 * (probes.PAYS[move] + 0.8 * future - q[move])
    assert len(set(moves)) == 8
    expected = [[q[room, action] for action in range(3)] for room in range(3)]
    np.testing.assert_allclose(probes.values_by_room(learner.policy(state)), expected, atol=1e-5)


FIRST_ROOM = {
    "q_learning": [-1 + 0.5 * 0.5, 0.5 * -1, 0.5 * 1],
    # Under random play the rooms are worth v, -1.5 and -2, and 3v = -1 + v/2 - 0.75 - 1.
    "sarsa": [-1 + 0.5 * -1.1, 0.5 * -1.5, 0.5 * -2],
}


@pytest.mark.broad
@pytest.mark.parametrize(("rule", "trace_decay"), [("q_learning", None), ("sarsa", 0.6), ("q_learning", 1.0)])
@pytest.mark.usefixtures("optimised")
def test_large_batches_converge_to_the_known_values(rule, trace_decay):
    learner = TabularQ(
        probes.Rooms(),
        learning_rate=1.0,
        learning_rate_power=0.9,
        discount=0.5,
        exploration=1.0,
        update_rule=rule,
        capacity=8,
    )
    state, _ = jitted_train(learner.replace(trace_decay=trace_decay), KEY, 400_000)
    expected = [FIRST_ROOM[rule], [-1, -2, 0], [1, -7, 0]]
    np.testing.assert_allclose(probes.values_by_room(learner.policy(state)), expected, atol=0.03)


def test_a_trace_carries_the_last_reward_back_within_one_game():
    def teacher(state, key):
        return jnp.where(state.room == 0, 2, 1)

    learner = TabularQ(
        probes.Rooms(),
        teacher=teacher,
        learning_rate=0.5,
        discount=0.8,
        trace_decay=0.25,
        batch_size=1,
        capacity=4,
    )
    values = probes.values_by_room(learner.policy(jax.jit(lambda: train(learner, KEY, 1)[0])()))
    np.testing.assert_allclose(values, [[0, 0, 0.5 * 0.8 * 0.25 * -7], [0, 0, 0], [0, 0.5 * -7, 0]], 1e-6)


@pytest.mark.broad
def test_a_full_table_is_counted_and_keeps_its_rows():
    learner = TabularQ(probes.Rooms(), exploration=1.0, learning_rate=1.0, capacity=1, batch_size=64)
    state, metrics = jitted_train(learner, KEY, 640)
    # Every game leaves the first room once, for a room that does not fit.
    assert metrics["unstored"].tolist() == list(range(64, 641, 64))
    assert probes.values_by_room(learner.policy(state)).tolist() == [[-1, 0, 0], [0, 0, 0], [0, 0, 0]]


@pytest.mark.broad
def test_exploration_falls_in_a_straight_line():
    learner = TabularQ(
        probes.Rooms(),
        exploration=0.8,
        final_exploration=0.2,
        exploration_games=30,
        batch_size=10,
        capacity=4,
    )
    np.testing.assert_allclose(
        jitted_train(learner, KEY, 41)[1]["exploration"], [0.8, 0.6, 0.4, 0.2, 0.2], 1e-6
    )


@pytest.mark.broad
def test_it_learns_both_seats_of_connect_four():
    opponent = load("leftmost", CONNECT_FOUR)
    learner = TabularQ(CONNECT_FOUR, opponent, batch_size=64, capacity=20_000)
    policy = learner.policy(jitted_train(learner, KEY, 4000)[0])
    assert jaxgames.match(CONNECT_FOUR, policy, opponent, KEY, games=200, opening=0).win == 1
    ends = final_states(CONNECT_FOUR)
    assert np.isin(over(policy, ends, keys(size(ends))), range(7)).all()


@pytest.mark.broad
def test_stages_change_nothing():
    learner = TabularQ(probes.Rooms(), batch_size=10, capacity=4)
    state, metrics = jitted_train(learner, KEY, 70)
    stages = [jax.tree.map(np.array, stage) for stage in train_in_stages(learner, KEY, 70, stages=3)]
    assert [games for games, _, _ in stages] == [20, 40, 70]
    chex.assert_trees_all_equal(stages[-1][1], jax.device_get(state))
    assert stages[-1][2]["training_return"] == pytest.approx(metrics["training_return"][4:].mean())
    assert len(list(train_in_stages(learner, KEY, 20, stages=50))) == 2


@pytest.mark.broad
def test_x64_and_legacy_keys_give_the_same_table():
    learner = TabularQ(CONNECT_FOUR, batch_size=8, capacity=500)
    expected = jitted_train(learner, KEY, 24)
    with jax.enable_x64():
        found = jitted_train(learner, jax.random.PRNGKey(0), 24)
    chex.assert_trees_all_equal(found, expected, strict=True)


@pytest.mark.parametrize(
    "wrong",
    [
        {"seat": 2},
        {"capacity": 0},
        {"capacity": 2**28},
        {"batch_size": 0},
        {"capacity": 1e5},
        {"learning_rate": 1.5},
        {"features": (84,)},
        {"update_rule": "td"},
    ],
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(jaxgames.InputError, match=next(iter(wrong)).replace("_", ".")):
        TabularQ(CONNECT_FOUR, **wrong).init(KEY)
