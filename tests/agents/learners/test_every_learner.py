"""One tiny update of each learner, compiled once as a run compiles it, and shared by every check."""

import functools

import chex
import jax
import pytest

import jaxgames
from jaxgames import agents
from jaxgames._internal import plugins
from jaxgames.agents.core.registry import LEARNERS
from jaxgames.agents.runs import checkpoint
from jaxgames.agents.runs.adapters import FlatLearner
from jaxgames.agents.runs.config import validate
from jaxgames.agents.runs.players import load_policy
from tests.agents.runs.toy import Coin
from tests.helpers import keys
from tests.own.games import Takeaway

FOUR = {"game": "connect_four", "game_options": {"width": 4, "height": 4}}
TINY = {
    "alpha_zero": {"game": "takeaway", "units": 2, "simulations": 2, "steps": 1, "random_plies": 1},
    "card_q": {"game": "euchre", "units": 2},
    "cfr": {"game": "kuhn_poker"},
    "imitation": {"game": "takeaway", "teacher": "random", "units": 2, "layers": 1, "minibatch_size": 64},
    "klent": {"game": "coin", "units": 2, "layers": 1},
    "minmax_rl": {"game": "takeaway", "units": 2, "rollout_steps": 3, "buffer_size": 16, "steps": 1},
    "ntuple_td": FOUR | {"tuples": "1x4"},
    "ppo": {"game": "coin", "units": 2, "layers": 1, "optimizer": "noisy_sgd"},
    "rule_selection": {"game": "blackjack"},
    "tabular_q": {"game": "takeaway", "capacity": 16},
}
pytestmark = pytest.mark.parametrize("name", TINY)


@pytest.fixture(autouse=True)
def own_games(registries):
    jaxgames.register_game(Coin), jaxgames.register_game(Takeaway)


@functools.cache
def first_updates(name):
    """The config, the learner, its compiled update, and its states before and after each of two updates."""
    config = validate(TINY[name] | {"learner": name, "batch_size": 4, "games": 100})
    learner = FlatLearner.of(config.make_learner(agents.load))
    update = jax.jit(FlatLearner.update)
    states = [jax.jit(FlatLearner.init)(learner, keys(1)[0])]
    for key in keys(2, 1):
        state, metrics = update(learner, states[-1], key)
        states.append(state)
    return config, learner, update, jax.device_get(states), metrics


def test_an_update_counts_its_games_keeps_its_types_and_learns(name):
    assert list(TINY) == plugins.names("learner", LEARNERS)
    *_, (first, second, third), metrics = first_updates(name)
    chex.assert_trees_all_equal_shapes_and_dtypes(first, second, third)
    assert [state["games"] for state in (first, second, third)] == [0, 4, 8]
    chex.assert_tree_all_finite((third, metrics))
    learnt = [x for x in first if x.startswith(("params", "table.values", "regrets"))] or ["games"]
    assert any((first[x] != third[x]).any() for x in learnt)


def test_a_saved_state_goes_on_to_the_same_bits_and_loads_as_its_player(name, tmp_path):
    config, learner, update, (_, second, third), _ = first_updates(name)
    checkpoint.write(path := tmp_path / "a.safetensors", checkpoint.Checkpoint(config, second))
    resumed, _ = update(learner, checkpoint.read(path).arrays, keys(2, 1)[1])
    chex.assert_trees_all_equal(jax.device_get(resumed), third)
    found, expected = load_policy(path, learner.game), learner.policy(jax.device_put(second))
    chex.assert_trees_all_equal(found, expected)
