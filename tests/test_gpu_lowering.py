"""What a GPU would be given to run. Lowering for CUDA needs no GPU."""

import re

import jax
import jax.numpy as jnp
import pytest

import jaxgames
from jaxgames._internal import plugins
from jaxgames.agents import AlphaBetaPolicy, load
from jaxgames.agents.core.registry import LEARNERS
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import shipped_configs
from jaxgames.registry import every_rule_set, variant_name
from tests.helpers import broad

KEY = jax.random.key(0)
QUICK_CONFIGS = (
    *("blackjack_klent", "blackjack_ppo", "blackjack_q", "blackjack_rules", "connect_four_alpha_zero"),
    *("euchre_thesis", "othello_imitation", "othello_patterns", "othello_rl2", "othello_value"),
    *("leduc_cfr", "blackjack_counting"),
)
FLOAT_SCATTER_ADD = re.compile(
    r'"stablehlo.scatter"[^\n]*unique_indices = false[^\n]*\n[^\n]*\n[^\n]*stablehlo.add[^\n]*tensor<f\d+>'
)


def for_cuda(function, *arguments):
    """Without a GPU, JAX refuses to lower a host callback. With one, the text shows it."""
    text = jax.jit(function).trace(*arguments).lower(lowering_platforms=("cuda",)).as_text()
    assert not re.search(r"custom_call @\w*callback", text), "a callback"
    return text


def two_games(game):
    keys = jax.random.split(KEY, 2)
    return jax.eval_shape(jax.vmap(game.init), keys), keys


@pytest.mark.broad
def test_a_callback_and_a_sum_in_no_fixed_order_would_be_found():
    game = jaxgames.make("connect_four")
    with pytest.raises((ValueError, AssertionError), match=r"callback|lowering platform cuda"):
        for_cuda(jax.vmap(lambda state, key: jaxgames.solve(game, state)), *two_games(game))
    assert FLOAT_SCATTER_ADD.search(
        for_cuda(jax.grad(lambda x, i: x[i].sum()), jnp.ones(3), jnp.ones(2, int))
    )


@pytest.mark.parametrize(
    "game", [x if x.name == "othello" else broad(x) for x in every_rule_set()], ids=variant_name
)
def test_a_game_stays_on_the_device(game):
    def ply(state, key):
        following, _ = jaxgames.auto_reset(game)(state, game.random_action(state, key), key)
        return following, game.observe(following), game.legal_action_mask(following)

    for_cuda(jax.vmap(ply), *two_games(game))


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("name", ["connect_four", "othello"])
def test_only_a_cpu_has_its_step_split_by_barriers(name, device):
    game = jaxgames.make(name)
    states, actions = two_games(game)[0], jax.ShapeDtypeStruct((2,), jnp.int32)
    with jax.default_device(device):
        traced = str(jax.make_jaxpr(jax.vmap(game.step))(states, actions))
    assert ("optimization_barrier" in traced) == (device == "cpu")


@pytest.mark.broad
def test_alpha_beta_of_a_fixed_depth_stays_on_the_device():
    value = load("ngnet", "othello").value
    player = AlphaBetaPolicy(value.game, value, 3)
    for_cuda(lambda player, *inputs: jax.vmap(player)(*inputs), player, *two_games(value.game))


def test_the_quick_configs_have_every_learner():
    learners = {read_config(shipped_configs()[name]).learner for name in QUICK_CONFIGS}
    assert learners == set(plugins.names("learner", LEARNERS))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(
            x,
            marks=[]
            if x == "blackjack_ppo"
            else pytest.mark.broad
            if x in QUICK_CONFIGS
            else pytest.mark.slow,
        )
        for x in shipped_configs()
    ],
)
def test_an_update_stays_on_the_device_and_sums_in_a_fixed_order(name):
    learner = read_config(shipped_configs()[name]).make_learner(load)
    text = for_cuda(type(learner).update, learner, jax.eval_shape(learner.init, KEY), KEY)
    assert not FLOAT_SCATTER_ADD.search(text)
