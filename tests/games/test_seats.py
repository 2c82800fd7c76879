"""Games of any number of seats, teams, and seats that do not exist."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames.conformance import check_game
from jaxgames.interop import to_pgx
from jaxgames.registry import default_games
from tests.helpers import random_games, take

KEY = jax.random.key(0)


class Table(NamedTuple):
    current_player: jax.Array
    terminated: jax.Array
    forfeited: jax.Array
    rewards: jax.Array


@dataclasses.dataclass(frozen=True)
class Teams(jaxgames.Game):
    """Seat 0 moves once. The even seats then win, unless it forfeits."""

    seats: int
    name, num_actions, observation_shape, max_steps = "teams", 1, (), 1
    num_players = property(lambda self: self.seats)

    def init(self, key):
        return Table(jnp.int32(0), jnp.bool_(False), jnp.bool_(False), jnp.zeros(self.seats, jnp.float32))

    def step(self, state, action, key=None):
        forfeited = jnp.where(state.terminated, state.forfeited, action != 0)
        paid = jnp.where((jnp.arange(self.seats) % 2 == 0) != forfeited, 1, -1) * ~state.terminated
        return Table(state.current_player, jnp.bool_(True), forfeited, paid.astype(jnp.float32))

    def observe(self, state, player=None):
        return state.terminated

    def legal_action_mask(self, state):
        return jnp.ones(1, bool)

    def resample_hidden(self, state, player, key):
        return state

    def scores(self, state):
        return jnp.zeros(self.seats, jnp.int32)


@pytest.mark.parametrize(("seat", "win"), [(0, 1), (1, 0), (None, 0.5)])
def test_each_member_of_the_winning_team_wins(seat, win):
    game = Teams(4)
    result = jaxgames.match(game, game.random_action, None, KEY, games=4, seat=seat)
    assert (result.win, result.draw, result.loss) == (win, 0, 1 - win)


@pytest.mark.broad
@pytest.mark.parametrize("seats", [3, 4])
def test_teams_pass_the_public_suite(seats):
    check_game(Teams(seats), games=2)


@pytest.mark.broad
@pytest.mark.parametrize("game", default_games(), ids=repr)
def test_a_seat_out_of_range_is_refused(game):
    state = take(random_games(game).states, (0, 0))
    for seat in (game.num_players, -1, np.int64(2**32), jnp.int32(7)):
        with pytest.raises(jaxgames.InputError, match="no seat"):
            game.observe(state, seat)
        with pytest.raises(jaxgames.InputError, match="no seat"):
            game.resample_hidden(state, seat, KEY)


@pytest.mark.broad
def test_a_traced_seat_out_of_range_sees_no_cards():
    game = jaxgames.make("euchre")
    state = take(random_games(game).states, (0, 0))
    seen = jax.jit(jax.vmap(game.observe, (None, 0)))(state, np.int32([2, 3, -1]))
    assert seen[:, :52].sum(axis=1).tolist() == [5, 0, 0]


def test_the_pgx_adapter_shows_no_cards_to_a_player_that_does_not_exist():
    env = to_pgx("euchre")
    state = jax.tree.map(lambda x: np.ones(x.shape, x.dtype), jax.eval_shape(env.init, KEY))
    state = state.replace(_x=take(random_games(env.game).states, (0, 0)))
    seen = jax.jit(jax.vmap(env._observe, (None, 0)))(state, np.int32([2, 3, -1]))
    assert seen[:, :52].sum(axis=1).tolist() == [5, 0, 0]
    with pytest.raises(jaxgames.InputError, match="no seat"):
        env._observe(state, 3)
