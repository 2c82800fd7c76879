"""What every player that `load` gives can do."""

import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import available_players, load
from jaxgames.agents.runs.players import trained_game
from tests.helpers import SAVED_RUNS, broad, keys, live_states, over, size, take

KEY, CONNECT_FOUR = jax.random.key(0), jaxgames.make("connect_four")
GAMES = list(map(jaxgames.make, jaxgames.available_games()))
NAMED = [(game, name) for game in GAMES for name in available_players(game) if name != "random"]
QUICK = "leftmost", "greedy", "smart", "optimal"
SAVED = sorted(SAVED_RUNS.iterdir())


@jax.jit
def moves(policy, states, keys):
    return jax.vmap(policy)(states, keys)


def label(value):
    return getattr(value, "name", value)


@pytest.mark.parametrize(("game", "name"), [x if x[1] in QUICK else broad(*x) for x in NAMED], ids=label)
def test_a_named_player_is_a_pytree_that_moves_legally_and_stays_on_the_device(game, name):
    asks_the_host = name == "best" and game.has_perfect_information
    states, player = take(live_states(game), slice(2 if asks_the_host else 24)), load(name, game)
    player = player.with_effort(0.001) if asks_the_host else player
    arguments = player, states, keys(size(states))
    assert over(game.legal_action_mask, states)[np.arange(size(states)), moves(*arguments)].all()
    if not asks_the_host:
        assert "callback" not in moves.trace(*arguments).lower(lowering_platforms=("cuda",)).as_text()


@pytest.mark.broad
def test_every_kind_of_player_can_be_given_to_jit_itself():
    """`jit` hashes its function, which fails for a dataclass that hashes its arrays."""
    players = [(game, load(name, game)) for game, name in NAMED + [(trained_game(x), x) for x in SAVED]]
    kinds = {(type(player), type(getattr(player, "value", None))): (game, player) for game, player in players}
    assert len(kinds) >= 10
    assert len({player for _, player in kinds.values()}) == len(kinds)


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_best_blocks_at_connect_four_with_its_weights_compiled_in():
    assert jax.jit(load("best", CONNECT_FOUR))(CONNECT_FOUR.from_moves("17171"), KEY) == 0


def test_leftmost_moves_on_when_a_column_is_full():
    assert load("leftmost", CONNECT_FOUR)(CONNECT_FOUR.from_moves("111111"), KEY) == 1
