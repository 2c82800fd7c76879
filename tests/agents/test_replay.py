"""The parts of value learning, each against plain Python."""

import collections

import jax
import numpy as np
import pytest

from jaxgames.agents.rollouts.replay import Buffer
from jaxgames.agents.rollouts.self_play import ongoing_play
from jaxgames.agents.updates.returns import Turns, search_returns, td_returns
from tests.helpers import take
from tests.own.games import Takeaway

KEY, GAMMA, LAMBDA, PLIES, LANES = jax.random.key(0), 0.9, 0.6, 9, 40


def test_a_buffer_holds_the_latest_rows_that_were_kept_and_draws_them_evenly():
    @jax.jit
    def add(buffer, rows, is_kept):
        buffer = buffer.with_rows(rows, is_kept)
        return buffer, buffer.sample(KEY, 4000)

    rng, buffer, plain = np.random.default_rng(0), Buffer.empty(np.int32(-1), 5), collections.deque(maxlen=5)
    for number, share in enumerate([0.3, 0.0, 0.3, 1.0, 0.3, 0.6]):
        rows, is_kept = np.arange(8, dtype=np.int32) + 8 * number, rng.random(8) < share
        buffer, drawn = add(buffer, rows, is_kept)
        plain.extend(rows[is_kept])
        found, counts = np.unique(drawn, return_counts=True)
        assert found.tolist() == list(plain)
        np.testing.assert_allclose(counts / 4000, 1 / len(plain), atol=0.03)


def random_turns():
    """In every other lane, seat 1 is a fixed opponent."""
    rng = np.random.default_rng(0)
    movers, results = rng.integers(2, size=(PLIES, LANES), dtype=np.int32), rng.normal(size=(PLIES, LANES, 1))
    is_searched = (movers == 0) | (np.arange(LANES) % 2 == 0)
    turns = Turns(movers, is_searched, rng.random(movers.shape) < 0.2, np.float32(results * [1, -1]))
    return turns, *np.float32(rng.normal(size=(2, PLIES, LANES)))


def plain_search_return(turns, best, played, ply):
    if turns.has_ended[ply]:
        later = turns.results[ply, turns.movers[ply]]
    elif ply + 1 == PLIES:
        later = np.nan
    else:
        sign = 1 if turns.movers[ply + 1] == turns.movers[ply] else -1
        later = sign * plain_search_return(turns, best, played, ply + 1)
    return GAMMA * (
        best[ply] + np.nan_to_num(LAMBDA * (later - played[ply])) if turns.is_searched[ply] else later
    )


def plain_td_return(turns, values, _, ply):
    seat = turns.movers[ply]
    for later in range(ply, PLIES):
        if later > ply and turns.movers[later] == seat:
            error = np.nan_to_num(plain_td_return(turns, values, _, later) - values[later])
            return GAMMA ** (later - ply) * (values[later] + LAMBDA * error)
        if turns.has_ended[later]:
            return GAMMA ** (later + 1 - ply) * turns.results[later, seat]
    return np.nan


@pytest.mark.parametrize(
    ("ours", "plain"),
    [
        (search_returns, plain_search_return),
        (lambda x, values, _, *rates: td_returns(x, values, *rates), plain_td_return),
    ],
    ids=["search", "td"],
)
def test_the_returns_are_those_of_their_equations(ours, plain):
    given = random_turns()
    returns, is_known = jax.jit(ours)(*given, GAMMA, LAMBDA)
    expected = [[plain(*take(given, np.s_[:, lane]), ply) for lane in range(LANES)] for ply in range(PLIES)]
    np.testing.assert_allclose(np.where(is_known, returns, np.nan), expected, atol=1e-5)


def test_games_go_on_with_no_idle_lane():
    game = Takeaway()

    @jax.jit
    def play(key):
        start = jax.vmap(game.init)(jax.random.split(key, 32))
        return ongoing_play(
            game, lambda ply, states, key: (np.full(32, 67), states.stones), start, key, 30, 2
        )

    last, (states, extras, reached) = jax.device_get(play(KEY))
    following = np.vstack([states.stones[1:], last.stones])
    assert not states.terminated.any()
    np.testing.assert_array_equal([extras - 1, states.stones - 1], [reached.stones] * 2)
    np.testing.assert_array_equal(following[~reached.terminated], reached.stones[~reached.terminated])
    assert set(following[reached.terminated].tolist()) == set(range(3, 10))  # After up to two plies.
