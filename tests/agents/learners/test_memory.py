"""Policies with memory in every tool that plays them, and recurrent PPO."""

import dataclasses
import json
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames import blackjack
from jaxgames._internal.batching import select
from jaxgames.agents import GRU, KLENT, PPO, AlphaZero, Imitation, TabularQ, collect, load, save, train
from jaxgames.agents.rollouts.masking import taken
from jaxgames.agents.rollouts.minibatches import Sequences
from jaxgames.interop import to_gymnasium
from tests.helpers import keys, over

KEY = jax.random.key(0)


class RecallState(NamedTuple):
    signs: jax.Array
    turn: jax.Array
    right: jax.Array
    forfeited: jax.Array
    rewards: jax.Array

    current_player = property(lambda self: self.turn % self.signs.shape[-1])
    terminated = property(lambda self: self.forfeited | (self.turn == 3 * self.signs.shape[-1]))


@dataclasses.dataclass(frozen=True)
class Recall(jaxgames.Game):
    """Each seat sees its own sign on its first turn, nothing on its second, and must name it on its third."""

    seats: int = 2

    name, num_actions, observation_shape = "recall", 2, (3,)
    num_players = property(lambda self: self.seats)
    max_steps = property(lambda self: 3 * self.seats)

    def init(self, key):
        nothing = jnp.zeros(self.seats)
        return RecallState(
            jax.random.randint(key, (self.seats,), 0, 2), jnp.int32(0), nothing, jnp.bool_(False), nothing
        )

    def step(self, state, action, key=None):
        seat = state.current_player
        reached = state._replace(
            turn=state.turn + 1, right=state.right.at[seat].set(action == state.signs[seat])
        )
        paid = self.seats * reached.right - reached.right.sum() * (self.seats > 1)
        reached = reached._replace(rewards=paid * reached.terminated)
        return select(state.terminated, state._replace(rewards=0 * paid), reached)

    def observe(self, state, player=None):
        sign, lap = state.signs[state.current_player if player is None else player], state.turn // self.seats
        return jnp.stack([(lap == 0) & (sign == 0), (lap == 0) & (sign == 1), lap == 2])

    def legal_action_mask(self, state):
        return jnp.ones(2, bool)

    def resample_hidden(self, state, player, key):
        return state

    def scores(self, state):
        return jnp.int32(state.right)


class Remembers:
    """No pytree, and not callable. Its memory does not start at 0, and a stale one makes it wrong."""

    def __init__(self, game):
        self.game = game

    def initial_memory(self):
        return {"sign": -1}

    def step(self, memory, state, key):
        sign = jnp.where(memory["sign"] < 0, jnp.int32(self.game.observe(state)[1]), memory["sign"])
        return {"sign": sign}, sign


def share_right(game, policy):
    def last(key):
        played = jaxgames.rollout(game, [policy] * game.seats, key)
        return played.actions[-game.seats :] == played.states.signs[0]

    return over(last, keys(256)).mean()


def learner_of(game, kind=PPO, **changes):
    sizes = {"batch_size": 64, "rollout_steps": 4 * game.seats + 1, "minibatch_size": 128, "temperature": 0.0}
    return kind(game, **{"network": GRU(2, 16, 8), "learning_rate": 0.01} | sizes | changes)


def test_each_seat_has_its_own_memory_in_a_rollout_and_a_match():
    game = Recall(3)
    assert share_right(game, Remembers(game)) == 1
    assert jaxgames.match(game, Remembers(game), Remembers(game), KEY, 60).draw == 1


@pytest.mark.broad
def test_a_long_match_forgets_between_games_and_epsilon_keeps_the_memory():
    game = Recall(1)
    assert jaxgames.match(game, Remembers(game), None, KEY, 30_000).win == 1
    assert jaxgames.match(game, Remembers(game), None, KEY, 4000, epsilon=0.2).win == pytest.approx(
        0.9, abs=0.02
    )


@pytest.mark.broad
def test_an_adapters_opponent_keeps_its_memory():
    env, paid = to_gymnasium(game := Recall(), opponent=Remembers(game), seat=1), set()
    for seed in range(20):
        env.reset(seed=seed)
        paid.add([env.step(0) for _ in range(3)][-1][1])
    assert paid == {0, -1}


@pytest.mark.broad
def test_a_learners_opponents_keep_their_memories():
    game = Recall(3)
    learner = PPO(
        game, batch_size=32, rollout_steps=10, opponent_share=1.0, opponents=[Remembers(game)] * 2, seat=0
    )
    act = jax.tree_util.Partial(learner._act, state := learner.init(KEY))
    manner = {"memory": state.memory, "initial_memory": learner._first_memory()}
    played = jax.jit(lambda: collect(game, act, state.environments, KEY, 27, **manner)[1])()
    signs = np.take_along_axis(played.states.signs, played.states.current_player[..., None], -1)[..., 0]
    assert ((played.actions == signs) | (played.states.current_player == 0)).all()


def test_ppo_wins_a_game_that_only_memory_can_win():
    learner = learner_of(game := Recall(2))
    assert share_right(game, learner.policy(train(learner, KEY, 150 * 64)[0])) == 1


@pytest.mark.broad
@pytest.mark.parametrize(
    ("seats", "changes", "share"),
    [
        (1, {}, 1),
        (3, {"pool_share": 0.25, "opponent_share": 0.25, "centralised_critic": True}, 1),
        (2, {"kind": KLENT}, 1),
        (2, {"network": None}, 0.5),
    ],
)
def test_it_does_so_with_any_seats_and_not_without_memory(seats, changes, share):
    learner = learner_of(game := Recall(seats), **changes)
    found = share_right(game, learner.policy(train(learner, KEY, 200 * 64)[0]))
    assert found == pytest.approx(share, abs=0.07 * (share < 1))


@pytest.mark.broad
@pytest.mark.parametrize("changes", [{}, {"pool_share": 0.5, "opponent_share": 0.25}])
def test_a_stored_memory_equals_a_replayed_one(changes):
    learner = learner_of(game := Recall(3), **changes)
    state = train(learner, KEY, 5 * 64)[
        0
    ]  # The rollout then starts within games, from memories that are not 0.
    act, weights = jax.tree_util.Partial(learner._act, state), (state.params, None)
    played = jax.jit(lambda: collect(game, act, state.environments, KEY, 13, memory=state.memory)[1])()
    is_own = learner._matchups.is_learner(played.states.current_player)
    given = played.extras, is_own, learner._matchups.own_share, played.terminated, state.memory.network
    outputs, samples, _ = jax.jit(Sequences(learner._actor, *given).replayed)(
        weights, jnp.arange(64)[::-1], KEY
    )
    np.testing.assert_allclose(taken(outputs.log_probs, samples.actions), samples.log_probs, atol=1e-5)
    chex.assert_trees_all_close(learner._actor(weights, samples.states, samples.memory), outputs, atol=1e-5)
    assert abs(state.memory.network).max() > 0.01
    last = learner._actor.through_time(weights, played.states, played.terminated, state.memory.network, KEY)[
        2
    ]
    np.testing.assert_allclose(last[-16:], played.last_memory.network[-16:], atol=1e-5)  # Those of self-play.


@pytest.mark.broad
def test_a_saved_player_keeps_its_memory(tmp_path):
    game = jaxgames.make("leduc_poker")
    learner = PPO(game, network=GRU(game.num_actions, 8, 4), batch_size=16)
    save(path := tmp_path / "gru.safetensors", learner, state := train(learner, KEY, 64)[0])
    own, loaded = (jaxgames.match(game, x, None, KEY, 200) for x in (learner.policy(state), load(path, game)))
    assert own == loaded
    with pytest.raises(jaxgames.InputError, match=r"policy\.step\(memory"):
        load(path, game)(game.init(KEY), KEY)


@pytest.mark.broad
def test_a_recurrent_run_is_exploited(cli):
    sizes = "--set batch_size=16 --set evaluations=1 --set evaluation_games=20"
    cli(f"train leduc_cfr --out run --set learner=ppo --set network=gru --set games=32 {sizes}")
    found = json.loads(cli(f"exploit leduc_poker run --json --set games=32 {sizes}").out)
    assert "ppo from the target's network" in [x["response"] for x in found["tried"]]
    for command, tool in ("grade leduc_poker run", "an exact best response"), ("export run file", "export"):
        assert f"{tool} cannot carry a policy's memory" in cli(command, status=2).err


def test_a_tool_that_cannot_carry_a_memory_refuses_by_name():
    games = {name: jaxgames.make(name) for name in ("blackjack", "kuhn_poker", "connect_four", "euchre")}
    policies = {name: Remembers(game) for name, game in games.items()}
    board, euchre = games["connect_four"], games["euchre"]
    searcher = jaxgames.agents.DealSearchPolicy(euchre, policies["euchre"], euchre.random_action)
    for tool, call in {
        "Blackjack's solver": lambda: blackjack.grade(games["blackjack"], policies["blackjack"]),
        "an exact best response": lambda: jaxgames.nash_conv("kuhn_poker", policies["kuhn_poker"]),
        "grade": lambda: jaxgames.grade(board, policies["connect_four"], KEY, 4),
        "the search DealSearchPolicy": lambda: searcher(None, KEY),
        "the opponent of TabularQ": lambda: TabularQ(board, opponent=policies["connect_four"]).init(KEY),
        "the reference of PPO": lambda: PPO(board, magnet=1, reference=policies["connect_four"]).init(KEY),
    }.items():
        with pytest.raises(jaxgames.InputError, match=f"^{tool} cannot carry"):
            call()
    for kind in AlphaZero, Imitation:
        with pytest.raises(jaxgames.InputError, match="only ppo and klent"):
            jax.eval_shape(
                kind(
                    board, network=GRU(7), **{"teacher": board.random_action} if kind is Imitation else {}
                ).init,
                KEY,
            )
    with pytest.raises(jaxgames.InputError, match="symmetries"):
        PPO(board, network=GRU(7), symmetries=True).init(KEY)


def test_a_memory_that_changes_its_type_is_refused():
    policy = Remembers(game := Recall(1))
    policy.step = lambda memory, state, key: ({"sign": 0.5}, 0)
    with pytest.raises(jaxgames.InputError, match=r"int32\[\].*float32\[\]"):
        jaxgames.rollout(game, [policy], KEY)
