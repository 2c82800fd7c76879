"""The collector, by hand and against plain Python."""

import dataclasses
import functools
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import Rollout, collect, lambda_returns
from tests.helpers import keys, over, take

KEY = jax.random.key(0)


class Place(NamedTuple):
    step: jax.Array
    current_player: jax.Array
    terminated: jax.Array
    forfeited: jax.Array
    rewards: jax.Array


@dataclasses.dataclass(frozen=True)
class Script(jaxgames.Game):
    """The movers, the rewards and the points of each step are drawn once. Every game repeats them."""

    num_players: int = 3
    name, num_actions, observation_shape, max_steps = "script", 1, (1,), 11
    observe = legal_action_mask = resample_hidden = None

    @functools.cached_property
    def tables(self):
        rng, shape = np.random.default_rng(self.num_players), (self.max_steps + 1, self.num_players)
        movers = rng.integers(self.num_players, size=shape[0], dtype=np.int32)
        return movers, rng.normal(size=shape).astype("f4"), rng.integers(9, size=shape, dtype=np.int32)

    def at(self, step):
        movers, rewards, _ = map(jnp.asarray, self.tables)
        return Place(step, movers[step], step == self.max_steps, jnp.bool_(False), rewards[step] * (step > 0))

    def init(self, key):
        return self.at(jnp.int32(0))

    def step(self, state, action, key=None):
        return self.at(state.step + 1)

    def scores(self, state):
        return jnp.asarray(self.tables[2])[state.step]


def value_of(step):
    return 0.3 * step - 1


def act(states, key):
    return jnp.zeros_like(states.step), value_of(states.step), {"twice": 2 * states.step}


def plain_return(game, step, left, discount, decay, shaping):
    """Of the step that is `left` steps before the cut, from the definition."""
    movers, rewards, points = game.tables
    seat, paid = movers[step], 0.0
    while True:
        gains = points[step + 1] - points[step]
        paid += rewards[step + 1, seat] + shaping * (gains[seat] - gains.mean() * (len(gains) > 1))
        step, left = step + 1, left - 1
        if step == game.max_steps:
            return paid
        if movers[step] == seat:
            later = plain_return(game, step, left, discount, decay, shaping) if left > 0 else value_of(step)
            return paid + discount * ((1 - decay) * value_of(step) + decay * later)


@pytest.mark.parametrize(
    ("seats", "steps", "shaping"), [(1, 4, 0.5), (2, 1, None), (3, 7, 0.5), (5, 25, None)]
)
def test_returns_are_those_of_plain_python_wherever_the_cut_falls(seats, steps, shaping):
    game, firsts = Script(seats), np.arange(Script.max_steps, dtype=np.int32)
    run = jax.jit(lambda states: collect(game, act, states, KEY, steps, shaping))
    states, rollout = run(over(game.at, firsts))
    played = (firsts + np.arange(steps)[:, None]) % game.max_steps
    np.testing.assert_array_equal(states.step, (firsts + steps) % game.max_steps)
    np.testing.assert_array_equal(rollout.extras["twice"], 2 * played)
    np.testing.assert_array_equal(rollout.terminated, played == game.max_steps - 1)
    for discount, decay in ((1.0, 1.0), (0.9, 0.0), (0.8, 0.6)):
        returns, advantages = jax.jit(lambda_returns)(rollout, discount, decay)
        expected = [
            [plain_return(game, step, steps - t, discount, decay, shaping or 0) for step in row]
            for t, row in enumerate(played)
        ]
        np.testing.assert_allclose(returns, expected, atol=1e-4)
        np.testing.assert_allclose(advantages, expected - value_of(played), atol=1e-4)


def test_returns_by_hand():
    """Seat 0 moves twice. Then seat 1 ends the game, and opens the next."""
    movers, nothing = np.int32([[0], [0], [1], [1]]), np.zeros((4, 1))
    rollout = Rollout(
        Place(nothing, movers, nothing, nothing, nothing),
        actions=nothing,
        values=np.float32([[1], [2], [3], [4]]),
        extras=None,
        rewards=np.float32([[[1, 50]], [[0, 0]], [[-2, 2]], [[70, 1]]]),
        terminated=np.array([[False], [False], [True], [False]]),
        last_rewards=np.float32([[0, 3]]),
        last_values=np.float32([[0, 10]]),
    )
    returns, advantages = lambda_returns(rollout, discount=0.5, trace_decay=0.25)
    assert returns.ravel().tolist() == [1 + 0.5 * (0.75 * 2 + 0.25 * -2), -2, 2, 1 + 3 + 0.5 * 10]
    assert advantages.ravel().tolist() == [0.5, -4, -1, 5]


@pytest.mark.broad
def test_a_batch_of_collectors_gives_what_each_gives_alone():
    game = Script()
    starts = over(game.at, np.int32([3, 8]))
    run = jax.jit(lambda states, key: collect(game, act, states, key, 30, starts=starts))
    batches = over(jax.vmap(game.at), np.int32([[0, 1], [9, 10]]))
    together = over(run, batches, keys(2))
    for number in range(2):
        chex.assert_trees_all_close(
            take(together, number), jax.device_get(run(take(batches, number), keys(2)[number]))
        )
    rollout = together[1]
    assert set(rollout.states.step[:, 1:][rollout.terminated[:, :-1]].tolist()) == {3, 8}


@pytest.mark.parametrize(
    ("wrong", "steps", "message"),
    [
        (act, 0, "steps"),
        (lambda states, key: act(states, key)[:2], 1, "three things"),
        (lambda states, key: (states.step, states.step[:, None], None), 1, r"values of the shape \[2\]"),
        (lambda states, key: (states.step / 2, states.step, None), 1, "integer actions"),
    ],
)
def test_a_mistake_is_named(wrong, steps, message):
    with pytest.raises(jaxgames.InputError, match=message):
        collect(Script(), wrong, over(Script().init, keys(2)), KEY, steps)
