import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import RuleSelection, TabularQ, load, train
from jaxgames.agents.learners.rule_selection import record
from jaxgames.blackjack import grade
from jaxgames.blackjack.game import Blackjack
from jaxgames.blackjack.shoe import InfiniteShoe
from tests.games.blackjack.test_rules import StackedShoe
from tests.helpers import keys, over

GAME = jaxgames.make("blackjack")
KEY = jax.random.key(0)


def stacked(*cards):
    @dataclasses.dataclass(frozen=True)
    class Stacked(Blackjack):
        def init(self, key):
            return self.dealt(*cards[:4], shoe=StackedShoe(jnp.uint32(cards), jnp.int32(4)))

    return Stacked()


@pytest.mark.broad
def test_lins_worked_example():
    """Section 4.3: 19 against a 6 hits and busts, then stands and wins; then 17 hits to 19."""
    lin = TabularQ(GAME, learning_rate=0.01, discount=0.9, features=(0, 1), batch_size=1, capacity=8)

    def watch(state, cards, hit_below):
        def teacher(state, key):
            return (GAME.observe(state)[0] < hit_below).astype(int)

        return jax.jit(lin.replace(game=stacked(*cards), teacher=teacher).update)(state, KEY)[0]

    def values(state, *cards):
        return lin.policy(state).action_values(GAME.dealt(*cards, 6, 10, shoe=InfiniteShoe())).tolist()

    state = watch(lin.init(KEY), (10, 9, 6, 10, 10), hit_below=20)
    assert values(state, 10, 9) == pytest.approx([0, -0.01])
    state = watch(state, (10, 9, 6, 10, 10), hit_below=17)
    assert values(state, 10, 9) == pytest.approx([0.01, -0.01])
    state = watch(state, (8, 9, 6, 10, 2, 10), hit_below=18)
    assert values(state, 8, 9) == pytest.approx([0, 0.00009])


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_a_pupil_learns_the_value_of_what_its_teacher_does_and_nothing_else():
    pupil = TabularQ(
        GAME, teacher=load("greedy", GAME), learning_rate=1.0, learning_rate_power=1.0, capacity=512
    )
    policy = pupil.policy(train(pupil, KEY, 1_000_000)[0])
    state = GAME.dealt(10, 8, 10, 5, shoe=InfiniteShoe())
    stand, hit = policy.action_values(state)
    assert (stand, hit) == (pytest.approx(float(load("optimal", GAME).action_values(state)[0]), abs=0.03), 0)


@pytest.mark.broad
def test_a_teachers_illegal_action_spoils_no_other_value():
    pupil = TabularQ(GAME, teacher=lambda state, key: -1, capacity=512)
    state, metrics = train(pupil, KEY, 2048)
    assert metrics["training_return"].tolist() == [-1, -1]
    assert not state.table.values.any()


def test_both_rules_together_win_the_known_share():
    learner = RuleSelection(GAME)
    assert grade(GAME, learner.policy(learner.init(KEY))).win == pytest.approx(0.4036, abs=5e-5)


def after(learner, *results):
    """Each game is None if the first rule was not used, or else whether it was lost."""
    state = learner.init(KEY)
    for lost in results:
        state = record(state, jnp.array([[lost is not None, False]]), jnp.array([lost is not False]))
    return state


@pytest.mark.parametrize(
    ("results", "followed"),
    [
        ([None] * 8 + [True] * 3, True),  # Still on trial.
        ([None] * 9 + [True] * 3, False),
        ([None] * 20 + [True] * 2, True),  # Not used three times.
        ([None] * 20 + [False, False, True, True, True], False),  # Just 60%.
        ([None] * 20 + [False, False, True, True], True),
        ([True] * 3 + [None] * 50, False),
        ([True] * 3 + [None] * 51, True),  # 0.99 ** 51 is under 0.6.
    ],
)
def test_when_a_rule_is_dropped_and_when_it_comes_back(results, followed):
    learner = RuleSelection(GAME, decay=0.99)
    state = after(learner, *results)
    assert learner.followed(state).tolist() == [followed, True]
    assert learner.policy(state).hit_below.tolist() == [17] * 7 + [19 if followed else 17, 20, 17]


@pytest.mark.parametrize(
    ("cards", "current", "lost"),
    [
        ((10, 7, 8, 10, 1, 10), [True, False], [1, 0]),  # Two hits under one rule are one use.
        ((10, 9, 9, 10, 2), [False, True], [0, 0]),
        ((10, 6, 8, 10, 10), [False, False], [0, 0]),  # The base rule's hit.
        ((10, 7, 7, 10), [False, False], [0, 0]),
    ],
)
def test_a_game_updates_the_records_of_the_rules_that_it_used(cards, current, lost):
    learner = RuleSelection(stacked(*cards))
    state, _ = jax.jit(lambda key: learner.update(learner.init(key), key))(KEY)
    assert (state.current.tolist(), state.num_used.tolist(), state.num_lost.tolist()) == (
        current,
        current,
        lost,
    )


@pytest.mark.broad
def test_decays_can_be_swept():
    def uses(decay, key):
        return train(RuleSelection(GAME, decay=decay), key, 5000)[0].num_used.sum()

    counts = over(lambda decay: jax.vmap(uses, (None, 0))(decay, keys(8)).mean(), np.float32([0.9, 0.999, 1]))
    assert counts[0] > 2 * counts[1] > 2 * counts[2]
