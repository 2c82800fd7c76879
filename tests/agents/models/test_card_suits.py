"""The network `suits`."""

import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import SuitNetwork
from jaxgames.agents.models import suit_network
from jaxgames.agents.models.actor_critic import ActorCritic
from jaxgames.agents.models.suit_features import card_features, suit_inputs
from tests.games.cards.games import VARIANTS, recorded
from tests.helpers import keys, over, size, take

EUCHRE = jaxgames.make("euchre", rules="full")


def some_states(game):
    states = recorded(game)[0]
    return take(take(states, ~states.terminated), np.s_[::7])


@pytest.mark.broad
@pytest.mark.parametrize("game", VARIANTS[1::2], ids=str)
def test_its_inputs_depend_on_nothing_hidden(game):
    states = some_states(game)
    others = over(game.resample_hidden, states, states.current_player, keys(size(states)))
    assert (others.holders[0].even != states.holders[0].even).any()
    inputs = jax.jit(jax.vmap(lambda state: suit_inputs(game, state)))
    jax.tree.map(np.testing.assert_array_equal, inputs(states), inputs(others))


@pytest.mark.broad
def test_each_feature_reaches_its_own_card_with_the_bowers_too():
    states = some_states(EUCHRE)
    states = take(states, (states.phase == 0) & (states.on_table > 0))

    @jax.jit
    def by_action(states):
        inputs = jax.tree.map(lambda x: x.T, jax.vmap(lambda state: suit_inputs(EUCHRE, state))(states))
        features = card_features(inputs)
        return [suit_network._by_action(features[n], inputs).T for n in (5, 8)]

    is_highest, wins = by_action(states)
    cards = np.arange(52, dtype=np.int32)
    held, takes_lead, suits, heights = over(
        lambda x: (
            x.hand(x.current_player).flags(),
            *(f(x, cards) for f in (EUCHRE.takes_lead, EUCHRE.suit, EUCHRE.height)),
        ),
        states,
    )
    is_above = held[:, None] & (suits[:, None] == suits[..., None]) & (heights[:, None] > heights[..., None])
    assert (held & (suits != cards // 13)).any()
    np.testing.assert_array_equal(wins[held], takes_lead[held])
    np.testing.assert_array_equal(is_highest[held], ~is_above.any(axis=2)[held])


@pytest.mark.broad
def test_swapping_the_colours_swaps_its_outputs():
    actor = ActorCritic.of(EUCHRE, SuitNetwork(EUCHRE.num_actions, 4, 4), values_actions=True)
    shapes, rng = jax.eval_shape(actor.init, jax.random.key(0)), np.random.default_rng(0)
    weights = jax.tree.map(lambda x: rng.normal(0, 0.3, x.shape).astype("f4"), shapes)
    inputs = over(lambda state: suit_inputs(EUCHRE, state), some_states(EUCHRE))
    swapped = jax.tree.map(lambda x: x[:, [1, 0, 3, 2]] if x.shape[1] == 4 else x, inputs)
    (logits, values), (others, other_values) = (
        jax.jit(actor.network.apply)({"params": weights[0]}, x) for x in (inputs, swapped)
    )
    order = np.r_[13:26, 0:13, 39:52, 26:39, 52:58, 59, 58, 61, 60, 62]
    np.testing.assert_allclose(others, logits[:, np.r_[order, order + 63]], atol=1e-4)
    np.testing.assert_allclose(other_values, values, atol=1e-4)
    assert np.abs(others - logits).max() > 0.1


def test_the_hand_written_gradient_is_the_automatic_one():
    rng = np.random.default_rng(0)
    weights, features = (
        rng.normal(size=(3, 4, 2)).astype("f4"),
        list(rng.normal(size=(3, 5, 4, 2)).astype("f4")),
    )
    functions = suit_network._weighted_sum, suit_network._weighted_sum.fun
    np.testing.assert_allclose(
        *(jax.grad(lambda x, f=f: (f(x, features) ** 2).sum())(weights) for f in functions), rtol=1e-4
    )
