"""PPO and KLENT, on tiny games with known answers."""

import json
from pathlib import Path
from types import SimpleNamespace

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import linen as nn
from flax import struct

import jaxgames
from jaxgames import agents
from jaxgames.agents import KLENT, PPO
from jaxgames.agents.rollouts.minibatches import Minibatches
from jaxgames.agents.rollouts.opponents import Matchups, Memory, refreshed
from jaxgames.agents.runs.config import validate
from tests.agents.runs.tools import rows
from tests.agents.runs.toy import Coin
from tests.helpers import broad, keys, live_states, over, take
from tests.own import games
from tests.own.games import KUHN_DECISIONS, Kuhn, Takeaway, kuhn_bets, kuhn_exploitability

KEY = jax.random.key(0)
SMALL = {"units": 32, "layers": 1, "batch_size": 128, "minibatch_size": 128, "learning_rate": 0.01}
train = jax.jit(agents.train, static_argnums=2)


def trained(learner, count, seed=0):
    learner = learner.replace(decay_games=float(count))
    return learner.policy(train(learner, jax.random.key(seed), count)[0])


class Bettor(struct.PyTreeNode):
    """Bets with one probability, whatever it holds."""

    probability: float

    def __call__(self, state, key):
        return jnp.int32(jax.random.bernoulli(key, self.probability))

    def action_probabilities(self, state):
        return jnp.stack([1 - self.probability, self.probability])


def test_the_exact_best_response_gives_the_published_figures():
    assert kuhn_exploitability(dict.fromkeys(KUHN_DECISIONS, 0.5)) == pytest.approx(11 / 24)
    equilibrium = [0, 1 / 3, 0, 0, 0, 0, 1 / 3, 1 / 3, 0, 1, 1, 1]  # Kuhn (1950), with α = 0.
    assert kuhn_exploitability(dict(zip(KUHN_DECISIONS, equilibrium, strict=True))) == pytest.approx(
        0, abs=1e-9
    )


@pytest.mark.broad
@pytest.mark.parametrize(
    "learner",
    [
        KLENT(Takeaway(), **SMALL, random_plies=3, pool_share=0.5, pool_size=2, pool_interval=3),
        pytest.param(PPO(Takeaway(), **SMALL, random_plies=3), marks=pytest.mark.broad),
    ],
    ids=["klent", "ppo"],
)
def test_it_learns_perfect_play_where_a_seat_may_move_twice(learner):
    policy = trained(learner, 6000)
    for stones, action in enumerate(over(policy, games.heaps(), keys(9)), 1):
        values = games.takeaway_values(stones)
        assert values[action - 67] == max(values), stones
    if isinstance(learner, KLENT):
        found = over(policy.action_values, games.heaps())
        np.testing.assert_allclose(
            found.max(axis=1), [max(games.takeaway_values(n)) for n in range(1, 10)], atol=0.3
        )
        assert np.isneginf(found[:, :67]).all()


@pytest.mark.broad
def test_it_exploits_a_fixed_opponent_from_its_own_seat_and_follows_a_strong_magnet():
    learner = PPO(Kuhn(), **SMALL, opponent=Bettor(1.0), opponent_share=1.0, seat=1, entropy_bonus=0.0)
    learner = learner.replace(magnet=0.0, reference=Bettor(0.25))
    bets = kuhn_bets(trained(learner, 10_000))
    assert [round(bets[card, "b"], 1) for card in range(3)] == [
        0,
        1,
        1,
    ]  # An equilibrium's queen calls a third.
    bets = kuhn_bets(trained(learner.replace(magnet=100.0), 10_000))
    assert [bets[card, "b"] for card in range(3)] == pytest.approx([0.25] * 3, abs=0.02)


@pytest.mark.broad
def test_each_seat_is_taken_by_the_player_of_its_table():
    tables, game = Matchups(teams=(0, 1), batch=8, fixed=2, snapshots=2, per_snapshot=2, seat=None), Kuhn()
    states = over(game.init, keys(8))

    def snapshot(action, states):
        masks = jnp.broadcast_to(jnp.arange(9) == action, (2, 9))
        return jnp.zeros(masks.shape), jnp.zeros(2), masks

    for mover, expected in enumerate([[0, 5, 0, 7, 0, 8, 0, 0], [5, 0, 7, 0, 8, 0, 0, 0]]):
        moving = states._replace(current_player=np.full(8, mover))
        actor, pool = SimpleNamespace(step=lambda *x: (snapshot(*x[:2]), None)), jnp.int32([7, 8])
        found, _ = tables.with_others(
            jnp.zeros(8, "i4"), moving, KEY, [lambda *_: 5], actor, pool, Memory(), None
        )
        assert found.tolist() == expected


def test_the_pool_keeps_the_latest_snapshots():
    pool, seen = jnp.full(3, -1), []
    for update in range(9):
        pool = refreshed(pool, jnp.int32(update), jnp.int32(update), interval=2)
        seen.append(sorted(pool.tolist()))
    assert seen[::2] == [*seen[1::2], [4, 6, 8]] == [[0, 0, 0], [0, 0, 2], [0, 2, 4], [2, 4, 6], [4, 6, 8]]


@pytest.mark.broad
def test_it_learns_from_each_of_its_own_steps_once_in_an_epoch():
    steps = Minibatches(None, None, (jnp.arange(30) % 2 == 1).reshape(3, 10), 0.5, None, None)
    for epoch in np.reshape(steps.order(5, 2, KEY), (2, -1)):
        assert sorted(epoch) == list(range(1, 30, 2)) != list(epoch)


@pytest.mark.broad
def test_a_move_in_a_random_symmetry_is_the_same_move_on_the_board():
    game = jaxgames.make("othello", size=4)
    learner, states = (
        PPO(game, batch_size=64, symmetries=True, units=1),
        take(live_states(game, 16), slice(64)),
    )
    actions, _, samples, _ = jax.jit(lambda: learner._act(learner.init(KEY), states, KEY, Memory()))()
    images = over(lambda state, action: game.symmetries(game.step(state, action))[0], states, actions)
    reached = over(game.step, samples.states, samples.actions)
    matches = (over(jax.vmap(game.observe), images) == over(game.observe, reached)[:, None]).all(
        axis=(2, 3, 4)
    )
    assert not reached.forfeited.any()
    assert matches.any(axis=1).all()
    assert len(set(matches.argmax(axis=1).tolist())) == 8


class QNetwork(nn.Module):
    @nn.compact
    def __call__(self, observations):
        return jnp.split(nn.Dense(4)(observations), 2, axis=1)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (PPO(Kuhn(), network=QNetwork()), r"and a value; .* \[\[2\], \[2\]\]"),
        (KLENT(Kuhn(), network=agents.MLP()), "a logit for each of 2 actions"),
        (PPO(Kuhn(), network=agents.SuitNetwork(2)), "suits cannot play kuhn"),
        (PPO(Kuhn(), opponent_share=0.6, pool_share=0.6), "more than 1"),
        (PPO(Kuhn(), pool_share=0.01), "some snapshots no environment"),
        (PPO(Kuhn(), opponent_share=0.001), "the opponent no environment"),
        (PPO(Kuhn(), seat=2), "no seat 2"),
        (PPO(Kuhn(), magnet=0.1, reference=lambda state, key: 0), "action_probabilities"),
        (KLENT(Kuhn(), batch_size=2**20, rollout_steps=2**20), "at most 268,435,456"),
    ],
)
def test_a_wrong_setting_is_named(learner, message):
    with pytest.raises(jaxgames.InputError, match=message):
        jax.eval_shape(learner.init, KEY)


@pytest.mark.broad
@pytest.mark.parametrize(
    "learner",
    [
        KLENT(Kuhn(), network=QNetwork(), batch_size=4, shaping=0.1),
        PPO(games.TicTacToe(), network=agents.ResNet(9, 4, 1), batch_size=8, magnet=0.1),
    ],
)
def test_it_keeps_the_contract_with_any_network(learner):
    agents.check_learner(learner)


@pytest.mark.broad
def test_the_totals_are_exact_past_a_billion_steps():
    learner = PPO(games.Glimpse(), batch_size=5, rollout_steps=6, units=1, layers=1)
    state = learner.init(KEY)
    state = state.replace(totals=state.totals._replace(steps=jnp.int32(10**9 - 50)))
    metrics = train(learner, KEY, 15, state)[1]
    assert metrics["steps"].tolist() == [10**9 - 20, 10, 40]
    assert metrics["billions_of_steps"].tolist() == [0, 1, 1]
    assert metrics["finished_games"].tolist() == [5, 15, 20]  # Each takes four steps.


@pytest.mark.broad
def test_a_run_on_a_users_game_is_saved_extended_and_started_from(cli, registries):
    jaxgames.register_game(Kuhn)
    keys = 'game = "kuhn"\nlearner = "ppo"\nunits = 4\nlayers = 1\nmagnet = 0.1\npool_share = 0.5\n'
    Path("kuhn.toml").write_text(keys + "games = 512\nevaluations = 1\nevaluation_games = 10\n")
    cli("train kuhn.toml --out run")
    cli("train kuhn.toml --out run --resume --extend 256")
    assert [row["steps"] for row in rows("run/metrics.csv")] == ["1536", "2304"]
    players = [agents.load(x, "kuhn") for x in ("run", "run/weights.safetensors", "run/policy.safetensors")]
    chex.assert_trees_all_equal(*(player.weights for player in players))
    assert kuhn_bets(players[0]) != dict.fromkeys(KUHN_DECISIONS, 0.5)

    done = cli("train kuhn.toml --out next --set start_from=run --set learning_rate=1e-9")
    assert (done.err.count("warning"), rows("next/metrics.csv")[-1]["steps"]) == (0, "1536")
    assert kuhn_bets(agents.load("next", "kuhn")) == pytest.approx(kuhn_bets(players[0]), abs=1e-4)


@pytest.mark.broad
def test_a_saved_player_plays_a_variant_whose_states_differ(tmp_path):
    game, shoe = jaxgames.make("blackjack"), jaxgames.make("blackjack", decks=1)
    learner = PPO(game, units=2, batch_size=2, magnet=0.1, reference=Bettor(0.5))
    state = jax.jit(learner.init)(KEY)
    agents.save(tmp_path / "a.safetensors", learner, state)
    chex.assert_trees_all_equal(agents.load(tmp_path / "a.safetensors", shoe).weights[0], state.params)


@pytest.mark.slow
def test_blackjack_ppo_ends_near_optimal(cli):
    cli("train blackjack_ppo --out run")
    assert json.loads(cli("grade blackjack run --json").out)["gap"] < 0.002


def test_the_default_network_has_a_name_and_another_librarys_module_is_refused():
    keys = {"game": "connect_four", "units": 3}
    for name in ("ppo", "klent", "alpha_zero", "imitation"):
        default, named = (validate(keys | {"learner": name} | x) for x in ({}, {"network": "dense"}))
        assert named.make_learner() == default.make_learner()
    foreign = type("Net", (type("Module", (), {"__module__": "equinox"}),), {})()
    for learner in (PPO, jaxgames.agents.AlphaZero, jaxgames.agents.MinMaxRL):
        with pytest.raises(
            jaxgames.InputError, match=r"flax\.linen\.Module, and not Net, which is of equinox\.Module"
        ):
            learner(jaxgames.make("connect_four"), network=foreign).init(jax.random.key(0))


@pytest.mark.parametrize("base", [PPO, broad(KLENT)])
def test_a_subclass_that_overrides_the_loss_learns_by_it(base):
    class Heads(base):
        def loss(self, outputs, samples, state):
            return -outputs.log_probs[:, 0].mean(), {"heads": jnp.exp(outputs.log_probs[:, 0]).mean()}

    learner = Heads(Coin(), batch_size=4, units=2, layers=1, learning_rate=0.1)
    metrics = jax.jit(jaxgames.agents.train, static_argnums=2)(learner, jax.random.key(0), 100)[1]
    assert metrics["heads"][0] == 0.5 < 0.9 < metrics["heads"][-1]
