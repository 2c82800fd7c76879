"""Oh Hell's `best`, which is one network for every option."""

import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import load
from jaxgames.scripts.shipped import oh_hell_network
from tests.helpers import keys, over, random_games, take


def times_par(game, games):
    result = jaxgames.match(
        game, load("best", game), load("basic", game), jax.random.key(0), games, duplicate=True
    )
    assert result.forfeits == 0
    return result.win * game.players


@pytest.mark.broad
def test_it_beats_basic_with_other_options():
    assert times_par(jaxgames.make("oh_hell", players=5, tricks=3, hands=2), 1000) > 1.2


@pytest.mark.slow
def test_it_takes_a_fifth_more_than_par_under_options_drawn_at_random():
    rng, found = np.random.default_rng(0), []
    for players in rng.integers(3, 6, 12).tolist():
        tricks, hands = rng.integers(1, [51 // players + 1, 31]).tolist()
        found.append(times_par(jaxgames.make("oh_hell", players=players, tricks=tricks, hands=hands), 1200))
    assert np.mean(found) > 1.2
    assert min(found) > 1.1  # One trick leaves little to choose.


@pytest.mark.broad
def test_its_training_games_have_every_number_of_tricks_and_keep_the_rules():
    game = oh_hell_network.AnyTricks(players=3, tricks=4)
    games = jax.device_get(random_games(game))
    tricks = games.live.sum(axis=1) // 3 - 1
    assert set(tricks) == {1, 2, 3, 4}
    bids = games.actions[:, :3] - 52
    assert (bids.max(axis=1) <= tricks).all()
    assert (bids.sum(axis=1) != tricks).all()
    assert (bids.max(axis=1) == tricks).any()


@pytest.mark.broad
def test_it_sees_no_hidden_card():
    game = jaxgames.make("oh_hell", players=3, tricks=4)
    states, best = take(random_games(game).states, np.s_[:, 7]), load("best", game)

    def both(state, key):
        return [best.log_probabilities(x) for x in (state, game.resample_hidden(state, state.mover, key))]

    np.testing.assert_allclose(*over(both, states, keys(256)), atol=1e-5)


@pytest.mark.broad
def test_the_command_writes_a_player(tmp_path, monkeypatch):
    monkeypatch.setattr(oh_hell_network, "MOST_SEATS", 3)
    oh_hell_network.main(tmp_path / "new.safetensors", games=512)
    assert np.any(
        load(tmp_path / "new.safetensors", "oh_hell").weights[0]["SuitNetwork_0"]["_Linear_7"]["kernel"]
    )
