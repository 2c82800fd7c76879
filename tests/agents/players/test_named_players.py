"""What every player that `load` gives can do."""

import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import available_players, load
from jaxgames.agents.runs.players import trained_game
from tests.helpers import RELEASE, keys, live_states, over, size, take

KEY, CONNECT_FOUR = jax.random.key(0), jaxgames.make("connect_four")
GAMES = list(map(jaxgames.make, jaxgames.available_games()))
NAMED = [(game, name) for game in GAMES for name in available_players(game)]
SAVED = [(trained_game(run), run) for run in sorted((RELEASE / "saved_runs").iterdir())]


@jax.jit
def moves(policy, states, keys):
    return jax.vmap(policy)(states, keys)


def label(value):
    return getattr(value, "name", value)


@pytest.mark.parametrize(("game", "name"), NAMED, ids=label)
def test_a_named_player_is_a_pytree_that_moves_legally(game, name):
    states = take(live_states(game), slice(6 if name == "best" and game.num_players == 2 else 100))
    actions = moves(load(name, game), states, keys(size(states)))
    assert over(game.legal_action_mask, states)[np.arange(size(states)), actions].all()


def test_every_kind_of_player_can_be_given_to_jit_itself():
    """`jit` hashes its function, which fails for a dataclass that hashes its arrays."""
    players = [(game, load(name, game)) for game, name in NAMED + SAVED]
    kinds = {(type(player), type(getattr(player, "value", None))): (game, player) for game, player in players}
    assert len(kinds) >= 10
    for game, player in kinds.values():
        action = jax.jit(player).eval_shape(jax.eval_shape(game.init, KEY), KEY)
        assert (action.shape, action.dtype) == ((), np.int32), type(player)


@pytest.mark.slow
@pytest.mark.parametrize(("game", "name"), NAMED + SAVED, ids=label)
def test_a_player_moves_alike_as_the_function_of_jit_and_as_its_argument(game, name):
    player, states = load(name, game), take(live_states(game), np.s_[7:8])
    assert jax.jit(player)(take(states, 0), keys(1)[0]) == moves(player, states, keys(1))[0]


@pytest.mark.usefixtures("optimised")
def test_best_blocks_at_connect_four_with_its_weights_compiled_in():
    assert jax.jit(load("best", CONNECT_FOUR))(CONNECT_FOUR.from_moves("17171"), KEY) == 0


def test_leftmost_moves_on_when_a_column_is_full():
    assert load("leftmost", CONNECT_FOUR)(CONNECT_FOUR.from_moves("111111"), KEY) == 1
