"""A large batch, or one split among threads, plays the same games as a small one."""

import chex
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames._internal.rare import if_needed
from jaxgames.agents import load
from jaxgames.episodes import random_opening
from jaxgames.evaluation import matches
from tests.helpers import keys, over


def test_rare_work_reaches_just_the_games_that_need_it():
    def one(flag, state, key):
        return if_needed(flag, lambda x, key: 2 * x + jax.random.key_data(key)[0] % 7, state, key)

    run, states, rng = jax.jit(jax.vmap(one)), np.arange(530, dtype=np.uint32), np.random.default_rng(0)
    done = 2 * states + np.asarray(jax.random.key_data(keys(530)))[:, 0] % 7
    for count in 0, 1, 64, 65, 530:
        flags = rng.permutation(530) < count
        np.testing.assert_array_equal(run(flags, states, keys(530)), np.where(flags, done, states))


@pytest.mark.broad
def test_a_large_batch_gets_the_deals_of_a_small_one():
    game = jaxgames.make("oh_hell", players=3, tricks=2)

    def play(key):
        def ply(state, key):
            return jaxgames.auto_reset(game)(state, game.random_action(state, key), key)

        return jax.lax.scan(ply, random_opening(game, 8, key), jax.random.split(key, 12))

    large, small = (over(play, keys(600)[:size]) for size in (600, 40))
    assert 0 < large[1].terminated[:, 0].mean() < 0.5
    chex.assert_trees_all_equal(jax.tree.map(lambda x: x[:40], large), small)


@pytest.mark.broad
def test_threads_play_the_same_match(monkeypatch):
    game, played = jaxgames.make("connect_four", width=4, height=4), []
    for threads in 1, 3:
        monkeypatch.setattr(matches, "THREADS", threads)
        played.append(
            matches.play_match(game, load("best", game), None, jax.random.key(0), 20, keeps_games=True)
        )
    assert played[0].result == played[1].result
    chex.assert_trees_all_equal(played[0].games, played[1].games)
