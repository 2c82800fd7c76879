"""PPO and KLENT where cards are hidden: their defaults, a population, and the centralised critic."""

import functools
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames import InputError, agents, nash_conv
from jaxgames.agents import KLENT, PPO
from jaxgames.agents.runs import migrate
from jaxgames.agents.runs.config import validate
from jaxgames.agents.updates.rules import log_barrier
from tests.agents.runs.tools import rows
from tests.games.trees.test_nash_conv import KEY, KUHN, LEDUC
from tests.helpers import keys, over, slow

SMALL = {"units": 32, "layers": 1, "learning_rate": 0.01}
train = jax.jit(agents.train, static_argnums=2)


def test_only_self_play_with_hidden_cards_is_held_back_by_default():
    def settings(game, **keys):
        return [
            getattr(x(game, **keys), name)
            for x, name in ((PPO, "magnet"), (PPO, "barrier"), (KLENT, "alpha"))
        ]

    assert settings(KUHN) == settings(KUHN, opponent_share=0.5) == [1, 0.02, 0.3]
    for game, share in (LEDUC, 1.0), (jaxgames.make("othello"), 0.0), (jaxgames.make("blackjack"), 0.0):
        assert settings(game, opponent_share=share) == [None, None, 0.03]
    assert PPO(LEDUC, magnet=None).magnet is None


def test_a_saved_config_keeps_what_it_meant():
    keys = {"game": "leduc_poker", "learner": "ppo"}
    plain = validate(keys | {"magnet": "None"})
    assert validate(plain.model_dump(exclude_none=True)).make_learner().magnet is None
    older = validate(migrate.settings(keys, 3)).make_learner()
    assert (older.magnet, older.barrier, validate(keys).resolved()["magnet"]) == (None, None, 1)


def test_the_barrier_is_the_mean_over_the_legal_actions():
    assert log_barrier(np.log([0.2, 0.8, 0.5]), np.array([True, True, False])) == pytest.approx(-np.log(0.4))


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
@pytest.mark.parametrize(("learner", "most"), [(PPO(KUHN), 0.1), (KLENT(KUHN), 0.25)], ids=["ppo", "klent"])
def test_the_defaults_do_not_circle_in_kuhn_poker(learner, most):
    """At a constant rate. Without the magnet and the barrier, PPO is mostly above 0.5."""
    state = train(learner, KEY, 100_000)[0]
    for key in keys(3):
        state = train(learner, key, 100_000, state)[0]
        assert nash_conv(KUHN, learner.policy(state)).nash_conv < most


@pytest.mark.parametrize("config", [slow("leduc_ppo")])
def test_the_shipped_config_meets_its_target(cli, config):
    cli(f"train {config} --out run")
    assert float(rows("run/metrics.csv")[-1]["nash_conv"]) < 0.25


def always(action):
    return jax.tree_util.Partial(lambda action, state, key: jnp.int32(action), action)


def test_each_game_has_one_opponent_drawn_by_its_weight():
    """Against a seat that passes the games are shorter, and they go on from one update to the next."""
    keys = {"opponents": [always(0), always(1)], "opponent_weights": [3.0, 1.0], "opponent_share": 1.0}
    learner = KLENT(KUHN, batch_size=4096, rollout_steps=1, units=1, layers=1, seat=1, **keys)

    def step(state, key):
        state, _ = learner.update(state, key)
        return state, (state.environments.bets[:, 0], state.memory.drawn[:, 0])

    bets, drawn = jax.jit(lambda: jax.lax.scan(step, learner.init(KEY), jax.random.split(KEY, 12))[1])()
    has_begun = np.asarray(bets[..., 0] >= 0)
    np.testing.assert_array_equal(np.where(has_begun, bets[..., 0] + 1, 0), drawn)
    assert np.mean(bets[..., 0][has_begun & (bets[..., 1] < 0)]) == pytest.approx(0.25, abs=0.01)


@pytest.mark.broad
@pytest.mark.parametrize("kind", [PPO, functools.partial(KLENT, alpha=0.1, beta=0.3)], ids=["ppo", "klent"])
def test_it_learns_the_best_response_to_a_population(kind):
    population, weights = [always(0), lambda state, key: 1], [0.3, 0.7]
    learner = kind(KUHN, opponents=population, opponent_weights=weights, opponent_share=1.0)
    learner = learner.replace(temperature=0.0, decay_games=50_000.0)
    mixed, response = (
        jaxgames.mixed_policy(KUHN, population, weights),
        learner.policy(train(learner, KEY, 50_000)[0]),
    )
    assert nash_conv(KUHN, [response, mixed]).gains[0] + nash_conv(KUHN, [mixed, response]).gains[1] < 0.02


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"opponent_share": 0.0}, "an opponent_share above 0"),
        ({"opponent_weights": [1.0]}, "one weight for each policy, not 1 for 2"),
        ({"opponent_weights": [0.0, 0.0]}, "not all 0"),
        ({"opponents": ["best"]}, "is not a policy"),
    ],
)
def test_a_wrong_population_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        jax.eval_shape(
            PPO(KUHN, **{"opponents": [always(0), always(1)], "opponent_share": 1.0} | keys).init, KEY
        )


@pytest.mark.broad
def test_a_run_against_a_population_with_a_centralised_critic_goes_on_and_plays(cli):
    Path("mine.toml").write_text(
        'game = "kuhn_poker"\nlearner = "ppo"\nunits = 4\ngames = 512\nevaluations = 1\n'
        "evaluation_games = 10\ncentralised_critic = true\nopponent_share = 1\n"
        'opponents = ["random", "best"]\nopponent_weights = [1, 3]'
    )
    assert "note" not in cli("train mine.toml --out run").err
    cli("train mine.toml --out run --resume --extend 256")
    found = [nash_conv(KUHN, agents.load(x, KUHN)).nash_conv for x in ("run", "run/policy.safetensors")]
    assert found == pytest.approx([float(rows("run/metrics.csv")[-1]["nash_conv"])] * 2)
    assert "unknown kuhn_poker player" in cli("train mine.toml --set opponents=['a','b']", status=2).err


@pytest.mark.broad
def test_a_centralised_critic_learns_what_the_hidden_card_is_worth():
    """Against a seat that always bets, the queen calls, and then wins or loses 2."""
    learner = PPO(KUHN, **SMALL, centralised_critic=True, opponent=always(1), opponent_share=1.0, seat=1)
    agents.check_learner(learner)
    critic = train(learner.replace(decay_games=30_000.0), KEY, 30_000)[0].critic
    states = over(lambda cards: KUHN.step(KUHN.dealt(cards), 1), np.int32([[0, 1], [2, 1]]))
    assert learner._critic.values(critic, states).tolist() == pytest.approx([2, -2], abs=0.1)


@pytest.mark.parametrize("part", ["action_probabilities", pytest.param("action", marks=pytest.mark.broad)])
def test_check_learner_fails_a_policy_that_reads_hidden_cards(part):
    class Peeking:
        def __call__(self, state, key):
            return jnp.int32(part == "action") * jnp.int32(state.cards[0] > state.cards[1])

        def action_probabilities(self, state):
            return jax.nn.softmax(1e-3 * jnp.float32(state.cards) * (part != "action"))

    class Cheat(agents.CFR):
        def policy(self, state):
            return Peeking()

    with pytest.raises(AssertionError, match="must not read hidden cards"):
        agents.check_learner(Cheat(KUHN))
