"""Each adapter under its library's own checks, and beside that library's own version of a game."""

import importlib
import pickle
import subprocess
import sys
import typing

import chex
import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pgx
import pytest
from gymnasium.utils.env_checker import check_env
from gymnax.environments.spaces import gymnax_space_to_gym_space
from pettingzoo.test import api_test, seed_test
from pgx.experimental import auto_reset

import jaxgames
import jaxgames.interop.gymnasium
from jaxgames._internal import bits
from jaxgames.agents import load
from jaxgames.interop import to_gymnasium, to_gymnax, to_pettingzoo, to_pgx
from tests.helpers import broad, keys

GAMES = [jaxgames.make("connect_four"), broad(jaxgames.make("blackjack")), broad(jaxgames.make("euchre"))]
every_game = pytest.mark.parametrize("game", GAMES, ids=repr)
CONNECT_FOUR = jaxgames.make("connect_four")


def any_legal(key, mask):
    return jax.random.categorical(key, jnp.where(mask, 0, -jnp.inf))


@every_game
def test_pgx_api(game, monkeypatch):
    checks = importlib.import_module("pgx._src.api_test")
    # Pgx's sampler assumes a batch, and its list of ids holds only its own games.
    monkeypatch.setattr(checks, "act_randomly", jax.jit(any_legal))
    monkeypatch.setattr(checks, "EnvId", typing.Literal[(*typing.get_args(checks.EnvId), game.name)])
    pgx.api_test(to_pgx(game), 2)


@pytest.mark.broad
@pytest.mark.parametrize("name", ["connect_four", pytest.param("othello", marks=pytest.mark.broad)])
def test_pgx_games_match_ours_ply_by_ply_illegal_moves_included(name):
    def play(env, key):
        def ply(state, key):
            may_be_illegal = jax.random.uniform(jax.random.fold_in(key, 1)) < 0.02
            reached = env.step(state, bits.sample_mask(state.legal_action_mask | may_be_illegal, key))
            paid = jnp.roll(reached.rewards, -start.current_player)
            return reached, (state.observation & ~state.terminated, state.legal_action_mask, paid)

        start = env.init(key)
        return start.current_player, jax.lax.scan(ply, start, jax.random.split(key, 42))[1]

    (firsts, ours), (_, theirs) = (
        jax.jit(jax.vmap(lambda key, env=env: play(env, key)))(keys(64))
        for env in (to_pgx(name), pgx.make(name))
    )
    assert set(firsts.tolist()) == {0, 1}
    jax.tree.map(np.testing.assert_array_equal, ours, theirs)


@pytest.mark.broad
@every_game
def test_pgx_auto_reset_plays_game_after_game(game):
    env = to_pgx(game)

    def ply(state, key):
        action_key, key = jax.random.split(key)
        state = auto_reset(env.step, env.init)(state, any_legal(action_key, state.legal_action_mask), key)
        return state, (state.terminated, state.rewards, state._step_count)

    ends, rewards, counts = jax.lax.scan(ply, env.init(keys(1)[0]), keys(4 * game.max_steps))[1]
    assert ends.sum() >= 4
    assert rewards[ends].any()
    assert not rewards[~ends].any()
    assert not counts[ends].any()


@every_game
@pytest.mark.filterwarnings("ignore:.*not having a spec")
def test_gymnasium_check_env(game):
    env = to_gymnasium(game)
    check_env(env)
    observation, info = env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(2 * game.max_steps):
        np.testing.assert_array_equal(env.action_masks(), info["action_mask"])
        observation, _, is_over, _, info = env.step(env.action_space.sample(info["action_mask"]))
        assert observation in env.observation_space
        if is_over:
            assert not env._episode.seated.state.forfeited
            observation, info = env.reset()


def test_gymnasium_ids_take_the_options_of_the_game():
    env = gymnasium.make("jaxgames.interop.gymnasium:jaxgames/Blackjack-v0", rules="sutton_barto")
    check_env(env.unwrapped)
    theirs = gymnasium.make("Blackjack-v1")
    assert (env.observation_space, env.action_space) == (theirs.observation_space, theirs.action_space)
    assert env.unwrapped.game.rules == "sutton_barto"
    assert len([name for name in gymnasium.registry if name.startswith("jaxgames/")]) == 9
    vector = gymnasium.make_vec("jaxgames/Blackjack-v0", num_envs=3)
    assert vector.reset(seed=0)[0] in vector.observation_space


def test_the_opponent_takes_the_other_seat():
    env = to_gymnasium(CONNECT_FOUR, opponent=load("leftmost", CONNECT_FOUR), seat=1, render_mode="ansi")
    observation, _ = env.reset(seed=0)
    assert np.argwhere(observation).tolist() == [[5, 0, 1]]
    assert [env.step(6)[1:3] for _ in range(3)] == [(0, False), (0, False), (-1, True)]
    assert "Red wins" in env.render()
    with pytest.raises(jaxgames.InputError, match="Discrete"):
        env.step(7)


def test_an_opponent_that_forfeits_at_once_still_pays():
    env = to_gymnasium(CONNECT_FOUR, opponent=lambda state, key: -1, seat=1)
    env.reset(seed=0)
    assert env.step(0)[1:3] == (1, True)


def test_the_vector_environment_resets_on_the_next_step_and_agrees_with_a_match():
    envs = to_gymnasium(CONNECT_FOUR, seat=0, num_envs=2000)
    counted = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs, buffer_length=1)
    observations, info = counted.reset(seed=0)
    were_over, first_results = np.zeros(2000, bool), np.full(2000, np.nan)
    for _ in range(22):
        observations, rewards, are_over, _, info = counted.step(info["action_mask"].argmax(axis=1))
        assert observations in envs.observation_space
        assert not any(x[were_over].any() for x in (observations, rewards, are_over))
        were_over, first_results = (
            are_over,
            np.where(np.isnan(first_results) & are_over, rewards, first_results),
        )
    expected = jaxgames.match(CONNECT_FOUR, load("leftmost", CONNECT_FOUR), None, keys(1)[0], 8000, seat=0)
    assert first_results.mean() == pytest.approx(expected.mean_return, abs=0.06)


def test_a_vector_takes_a_seed_for_each_game_and_resets_only_those_of_a_mask():
    envs, single = gymnasium.make_vec("jaxgames/Blackjack-v0", 3), gymnasium.make("jaxgames/Blackjack-v0")
    alone = [single.reset(seed=seed)[0] for seed in range(5)]
    assert len(set(alone)) == 5
    assert list(zip(*envs.reset(seed=[2, 1, 0])[0], strict=True)) == alone[2::-1]
    observations, _ = envs.reset(seed=[3, 3, 4], options={"reset_mask": np.array([True, False, True])})
    assert list(zip(*observations, strict=True)) == [alone[3], alone[1], alone[4]]
    for wrong, message in [({"seed": [1]}, "have 3"), ({"options": {"reset_mask": [1, 0, 1]}}, "booleans")]:
        with pytest.raises(jaxgames.InputError, match=message):
            envs.reset(**wrong)


def test_a_vector_of_one_gives_arrays_and_truncates_as_gymnasiums_own_does():
    def three_steps(mode):
        options = {"opponent": load("leftmost", CONNECT_FOUR), "seat": 1, "max_episode_steps": 2}
        envs = gymnasium.make_vec("jaxgames/ConnectFour-v0", 1, vectorization_mode=mode, **options)
        envs.reset(seed=0)
        return [envs.step(np.array([3]))[:4] for _ in range(3)]

    ours = three_steps("vector_entry_point")
    chex.assert_trees_all_equal(ours, three_steps("sync"), strict=True)
    assert [truncated.tolist() for *_, truncated in ours] == [[False], [True], [False]]


def test_make_vec_takes_wrappers_and_same_step_resets_and_plays_the_same_games():
    def seen(seed=5, **options):
        envs = gymnasium.make_vec("jaxgames/Blackjack-v0", 3, **options)
        first, steps = envs.reset(seed=seed)[0], [envs.step(np.zeros(3, int)) for _ in range(4)]
        return type(envs).__name__, np.array([first, *(x[0] for x in steps), envs.reset()[0]]), steps[0][4]

    wrapped, fast = seen(wrappers=[gymnasium.wrappers.RecordEpisodeStatistics]), seen()
    assert (fast[0], wrapped[0], "episode" in wrapped[2]) == ("GymnasiumVectorEnv", "SyncVectorEnv", True)
    for other in (wrapped, seen([5, 6, 7])):
        np.testing.assert_array_equal(other[1], fast[1])
    same_step = seen(vector_kwargs={"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP})
    assert "final_obs" in same_step[2]
    np.testing.assert_array_equal(same_step[1][:3], fast[1][:5:2])


@every_game
def test_frames_keep_one_size_and_follow_the_game(game):
    env = gymnasium.wrappers.RenderCollection(to_gymnasium(game, seat=0, render_mode="rgb_array"))
    env.step(env.reset(seed=0)[1]["action_mask"].argmax())
    first, second = env.render()
    assert (first.shape, second.shape, first.dtype) == ((512, 512, 3), (512, 512, 3), np.uint8)
    assert 0 < (first != second).mean() < 0.2


def test_what_holds_a_game_pickles_after_use():
    env = to_gymnasium(CONNECT_FOUR, opponent=load("leftmost", CONNECT_FOUR), seat=1)
    env.reset(seed=0)
    assert CONNECT_FOUR.solver
    copy, game, player = pickle.loads(pickle.dumps((env, CONNECT_FOUR, load("random", CONNECT_FOUR))))
    assert game == player.game == CONNECT_FOUR
    np.testing.assert_array_equal(copy.step(3)[0], env.step(3)[0])


@pytest.mark.broad
@pytest.mark.parametrize("name", jaxgames.available_games())
def test_every_player_pickles(name):
    for player in (load(x, name) for x in jaxgames.agents.available_players(name)):
        chex.assert_trees_all_equal(*map(jax.tree.leaves, (pickle.loads(pickle.dumps(player)), player)))


def test_gymnax_truncates_at_its_limit():
    env = to_gymnax(CONNECT_FOUR, seat=0)
    params, key = env.default_params.replace(max_steps_in_episode=2), keys(1)[0]

    def ply(state, _):
        _, state, _, *ended, info = env.step(key, state, 3, params)
        return state, (ended[-1], state.time, info["discount"])

    found = jax.jit(lambda: jax.lax.scan(ply, env.reset(key, params)[1], length=3)[1])()
    assert [x.tolist() for x in found] == [[False, True, False], [1, 0, 1], [1, 1, 1]]


def test_blackjack_takes_gymnasiums_own_keywords():
    def made(**keywords):
        return gymnasium.make("jaxgames/Blackjack-v0", **keywords).unwrapped.game

    assert made(sab=True) == jaxgames.make("blackjack", rules="sutton_barto")
    assert made(natural=True) == jaxgames.make("blackjack", rules="sutton_barto", natural_payout=1.5)
    with pytest.warns(UserWarning, match="no effect"):
        assert made(sab=True, natural=True) == made(sab=True)
    with pytest.raises(jaxgames.InputError, match="asks for rules='sutton_barto'"):
        made(sab=True, rules="casino")


ASYNC = """
import gymnasium, jax.numpy
jax.numpy.zeros(1)
name = "jaxgames.interop.gymnasium:jaxgames/Blackjack-v0"
envs = gymnasium.make_vec(name, 2, vectorization_mode="async", vector_kwargs={"context": "%s"})
print(envs.reset(seed=0)[0][0].shape)
"""


@pytest.mark.broad
@pytest.mark.parametrize(
    ("context", "shown"),
    [("fork", '{"context": "spawn"}'), pytest.param("spawn", "(2,)", marks=pytest.mark.broad)],
)
def test_async_workers_either_work_or_name_the_remedy(context, shown):
    done = subprocess.run(
        [sys.executable, "-c", ASYNC % context], capture_output=True, text=True, timeout=120
    )
    assert shown in done.stdout + done.stderr


def test_gymnax_converts_every_observation_space():
    for game in map(jaxgames.make, jaxgames.available_games()):
        space = gymnax_space_to_gym_space(to_gymnax(game).observation_space())
        assert space.shape == game.observation_shape


@every_game
@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # It warns of its own masked games too.
def test_pettingzoo_api_and_seeds(game):
    api_test(to_pettingzoo(game), num_cycles=game.max_steps)
    seed_test(lambda: to_pettingzoo(game), num_cycles=50)


def test_pettingzoo_pays_each_agent_and_masks_only_the_mover():
    env = to_pettingzoo("connect_four")
    env.reset(seed=0)
    assert [env.observe(agent)["action_mask"].sum() for agent in env.agents] == [7, 0]
    moves, paid = iter([0, 1, 0, 1, 0, 1, 0]), {}
    for agent in env.agent_iter():
        _, paid[agent], is_over, _, _ = env.last()
        env.step(None if is_over else next(moves))
    assert paid == {"player_0": 1, "player_1": -1}

    env.reset()
    for _ in range(7):
        env.step(0)
    assert env._cumulative_rewards == {"player_0": -1, "player_1": 0}


@every_game
def test_gymnax_resets_by_itself_and_its_mask_keeps_play_legal(game):
    env = to_gymnax(game)

    def ply(carry, key):
        action_key, key = jax.random.split(key)
        observation, state, reward, is_over, *_, info = env.step(
            key, carry[0], any_legal(action_key, carry[1])
        )
        forfeits = ~game.legal_action_mask(carry[0].seated.state)[any_legal(action_key, carry[1])]
        return (state, info["action_mask"]), (observation, reward, is_over, state.time, forfeits)

    state = env.reset(keys(1)[0])[1]
    seen, rewards, ends, times, forfeits = jax.lax.scan(
        ply, (state, state.action_mask), keys(3 * game.max_steps)
    )[1]
    assert env.observation_space(env.default_params).contains(seen)
    assert ends.sum() >= 3
    assert rewards[ends].any()
    assert not any(x.any() for x in (forfeits, times[ends], rewards[~ends]))


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnax", None)
    with pytest.raises(ImportError, match=r"pip install 'jaxgames\[gymnax\]'"):
        to_gymnax("blackjack")
