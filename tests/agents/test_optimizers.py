"""Every optimiser that a config accepts learns, follows the decay, and can be saved."""

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from jaxgames.agents import PPO, train
from jaxgames.agents.updates.optimizers import optimizer_names, scheduled
from tests.agents.runs.toy import Coin
from tests.helpers import broad

START = {"kernel": jnp.linspace(0.5, 1.5, 6).reshape(2, 3), "bias": jnp.zeros(3)}
OPTIMIZERS = {name: getattr(optax, name) for name in optimizer_names()}
OPTIMIZERS["injected"] = optax.inject_hyperparams(optax.adam)


def loss(params):
    return ((params["kernel"] - 2) ** 2).sum() + ((params["bias"] - 1) ** 2).sum()


@pytest.mark.parametrize("name", [x if x in ("adam", "noisy_sgd", "rprop") else broad(x) for x in OPTIMIZERS])
def test_it_descends_until_its_rate_has_decayed(name):
    def step(carry, games):
        (params, state), optimizer = carry, scheduled(OPTIMIZERS[name], 0.05, games, 40)
        updates, state = optimizer.update(jax.grad(loss)(params), state, params)
        return (optax.apply_updates(params, updates), state), loss(params)

    state = scheduled(OPTIMIZERS[name], 0.05, jnp.int32(0), 40).init(START)
    (_, state), losses = jax.lax.scan(step, (START, state), jnp.arange(45))
    assert losses[0] > losses[20] > losses[40] == losses[44]
    assert not any(jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key) for x in jax.tree.leaves(state))


@pytest.mark.broad
def test_ppo_learns_with_an_optimiser_that_keeps_its_rate():
    learner = PPO(Coin(), batch_size=32, units=4, layers=1, optimizer=OPTIMIZERS["injected"])
    found, expected = (
        jax.jit(train, static_argnums=2)(x, jax.random.key(0), 64)[0].params
        for x in (learner, learner.replace(optimizer=None))
    )
    chex.assert_trees_all_close(found, expected, atol=1e-6)
    assert np.any(found["Dense_1"]["bias"])
