"""Every learner's `new_steps`, against a count of its own that needs no learner."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames import agents
from jaxgames.agents.search.lockstep import look_ahead
from tests.helpers import broad, keys

FOUR, OH_HELL = (
    jaxgames.make("connect_four", width=4, height=4),
    jaxgames.make("oh_hell", players=3, tricks=2),
)


@pytest.mark.parametrize(
    ("learner", "each"),
    [
        (agents.TabularQ(OH_HELL, batch_size=4, capacity=64), 9),
        broad(agents.CardQ(OH_HELL, batch_size=4, units=2, encoding="goals"), 9),
        broad(
            agents.Imitation(OH_HELL, teacher=OH_HELL.random_action, batch_size=4, random_plies=0, units=2), 9
        ),
    ],
    ids=lambda x: type(x).__name__,
)
def test_a_game_of_fixed_length(learner, each):
    """Three bids, and two tricks of three cards."""
    metrics = jax.jit(lambda key: learner.update(learner.init(key), key)[1])(keys(1)[0])
    assert metrics["new_steps"] == 4 * each


@pytest.mark.broad
def test_a_search_of_one_ply_adds_a_step_for_each_legal_move():
    learner, key = agents.NTupleTD(FOUR, tuples=("1x4",), batch_size=4), keys(1)[0]

    def both(state):
        states = learner._play(learner.policy(state), key).states
        moves = jax.vmap(jax.vmap(FOUR.legal_action_mask))(states).sum(axis=-1)
        return learner.update(state, key)[1]["new_steps"], jnp.where(states.terminated, 0, 1 + moves).sum()

    found, expected = jax.jit(both)(learner.init(key))
    assert found == expected > 4 * 7 * 4


@pytest.mark.parametrize(("depth", "steps"), [(2, 4 + 16), broad(1, 4), broad(3, 4 + 16 + 64)])
def test_a_search_counts_the_nodes_of_its_tree(depth, steps):
    """A batch this small has room for every child at once, so nothing is cut off."""
    value = jax.tree_util.Partial(lambda state, seat: jnp.float32(0))
    states = jax.tree.map(lambda *x: np.stack(x), FOUR.from_moves(""), FOUR.from_moves("1212121"))
    found = jax.jit(jax.vmap(lambda state: look_ahead(FOUR, value, state, depth)[1]))(states)
    assert found.tolist() == [steps, 0]
