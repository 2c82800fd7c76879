import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

from jaxgames import InputError
from jaxgames.agents import (
    epsilon_greedy,
    masked_log_softmax,
    masked_max,
    q_learning_target,
    sample_actions,
    sarsa_target,
)
from jaxgames.agents.updates import rules as update_rules
from jaxgames.agents.updates.rules import move_towards
from tests.helpers import broad, keys, over

VALUES, MASK = jnp.array([-2.0, 5.0, -1.0, -1.0]), jnp.array([True, False, True, True])


def test_q_learning_ignores_illegal_actions():
    assert q_learning_target(1.0, 0.5, VALUES, MASK) == 0.5


def test_sarsa_takes_the_action_played():
    assert sarsa_target(1.0, 0.5, VALUES, 0) == 0


def test_an_empty_mask_gives_no_nan_at_the_end_of_a_game():
    assert np.isfinite(masked_max(VALUES, MASK & False))
    assert q_learning_target(1.0, 0.0, VALUES, MASK & False) == 1


def test_rules_refuse_a_batch():
    with pytest.raises(AssertionError, match="rank"):
        q_learning_target(jnp.ones(4), 0.5, VALUES, MASK)


@pytest.mark.parametrize("rate", [0.0, 1e-4, 0.25, 1.0])
@pytest.mark.parametrize("times", [1, 2, 5000])
def test_moving_n_times_equals_n_textbook_updates(rate, times):
    value = 0.0
    for _ in range(times):
        value += rate * (3 - value)
    assert move_towards(jnp.float32(0), jnp.float32(3), rate, jnp.int32(times)) == pytest.approx(value, 1e-5)


@pytest.mark.parametrize("epsilon", [0.0, 0.03, 0.6, 1.0])
def test_epsilon_greedy_has_the_textbook_distribution(epsilon):
    draws = 100_000
    counts = np.bincount(over(lambda key: epsilon_greedy(VALUES, MASK, epsilon, key), keys(draws)))
    expected = draws * (epsilon * np.array([1, 0, 1, 1]) / 3 + (1 - epsilon) * np.array([0, 0, 1, 1]) / 2)
    assert not counts[expected == 0].any()
    assert stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-4


@pytest.mark.parametrize("broken", [np.nan, -np.inf, np.inf])
def test_a_diverged_learner_still_moves_legally(broken):
    assert int(epsilon_greedy(jnp.full(4, broken), MASK, 0.0, jax.random.key(0))) in (0, 2, 3)


def test_the_clipped_loss_has_no_gradient_once_the_ratio_has_moved_far_enough():
    ratios, advantages = np.float32([1.5, 1.5, 0.5, 0.5, 1.1]), np.float32([2, -2, 2, -2, 1])
    loss = functools.partial(update_rules.clipped_surrogate_loss, advantages=advantages, clip=0.2)
    np.testing.assert_allclose(loss(np.log(ratios)), [-2.4, 3, -1, 1.6, -1.1], rtol=1e-6)
    gradients = jax.grad(lambda x: loss(x).sum())(np.log(ratios))
    np.testing.assert_allclose(gradients, [0, 3, -1, 0, -1.1], rtol=1e-6)


def test_entropy_and_divergence_are_scipys_over_the_legal_actions():
    mask, (first, second) = np.array([True, False, True, True]), np.float32([[1, 900, -2, 0], [0, -9, 1, 3]])
    p, q = (special.softmax(x[mask]) for x in (first, second))
    log_p, log_q = (masked_log_softmax(x, mask) for x in (first, second))
    assert update_rules.entropy(log_p, mask) == pytest.approx(stats.entropy(p), rel=1e-5)
    assert update_rules.kl_divergence(log_p, log_q, mask) == pytest.approx(stats.entropy(p, q), rel=1e-5)


def test_the_regularised_policy_beats_every_other_on_its_objective():
    rng, mask, alpha, beta = np.random.default_rng(0), np.array([True, True, False, True]), 0.3, 0.5
    prior, q_values = np.float32([0.2, 0.7, 1, 0.1]), np.float32([0.5, -0.2, 99, 0.9])
    found = np.exp(update_rules.regularised_policy(np.log(prior), q_values, mask, alpha, beta))[mask]

    def objective(p):
        return p @ q_values[mask] - beta * stats.entropy(p, prior[mask]) + alpha * stats.entropy(p)

    assert found.sum() == pytest.approx(1)
    assert all(objective(found) > objective(x) for x in rng.dirichlet(300 * found, 200))


SIZES = [7, broad(65), broad(130)]
"""One for each form of the sampler."""


@pytest.mark.parametrize("size", SIZES)
def test_sampled_actions_follow_even_tiny_probabilities_at_any_offset(size):
    legal, chances = [1, 2, 3, 4, size - 2], np.array([2e-5, 0.6, 5e-5, 0.4 - 9e-5, 2e-5])
    logits, mask = np.full(size, 50.0), np.isin(np.arange(size), legal)
    logits[legal] = np.log(chances)
    offsets = np.resize([0, 10, -500, 500], (4000, 1))

    @jax.jit
    def draws(logits, masks):
        return jax.lax.map(functools.partial(sample_actions, logits, masks), keys(400))

    actions = draws(np.float32(logits + offsets), np.tile(mask, (len(offsets), 1)))
    counts = np.bincount(np.ravel(actions), minlength=size)
    assert actions.dtype == jnp.int32
    assert not counts[~mask].any()
    assert stats.chisquare(counts[mask], chances * actions.size).pvalue > 0.001


@pytest.mark.parametrize("size", [broad(1), *SIZES])
def test_sampled_actions_are_legal_whatever_the_logits(size):
    random = np.random.default_rng(0)
    logits = random.choice(np.float32([np.nan, np.inf, -np.inf, 3e38, -3e38, -200, 15, 0]), (4000, size))
    masks = random.random(logits.shape) < 2 / size
    masks[np.arange(4000), random.integers(size, size=4000)] = True
    assert masks[np.arange(4000), jax.jit(sample_actions)(logits, masks, jax.random.key(0))].all()


@pytest.mark.broad
def test_the_games_of_a_batch_draw_independently():
    even = jnp.zeros((4000, 7)), jnp.ones((4000, 7), bool)
    actions = np.asarray(jax.jit(jax.vmap(functools.partial(sample_actions, *even)))(keys(50)))
    # The words that these two keys hash to are 41 steps apart in the sequence of `bits.nth_word`.
    one, other = (np.asarray(sample_actions(*even, jax.random.key(seed))) for seed in (2938, 2985))
    assert max((one[41:] == other[:-41]).mean(), (other[41:] == one[:-41]).mean()) < 0.2
    for first, second in (actions[:, ::2], actions[:, 1::2]), (actions[::2], actions[1::2]):
        assert stats.chisquare(np.bincount((7 * first + second).ravel())).pvalue > 0.001


def test_the_sampler_refuses_one_game_and_many_keys():
    with pytest.raises(InputError, match=r"\[batch, num_actions\], not \[4\] and \[4\]"):
        sample_actions(VALUES, MASK, jax.random.key(0))
    with pytest.raises(InputError, match="one key for the whole batch"):
        sample_actions(np.zeros((2, 4)), np.ones((2, 4), bool), keys(2))
