from pathlib import Path

import chex
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import CardQ, load, train
from jaxgames.agents.learners.card_q import _Moves, _Turns
from jaxgames.agents.models.card_encodings import goals
from jaxgames.agents.runs.config import read_config
from tests.games.cards.games import VARIANTS
from tests.games.cards.test_hidden import cases
from tests.helpers import SAVED_RUNS, keys, over, take

EUCHRE, FULL_EUCHRE, SERGEANT, FULL_SERGEANT = VARIANTS
KEY, RUN = jax.random.key(0), SAVED_RUNS / "card_q_format_1"


@pytest.mark.broad
def test_the_parts_add_up_to_one_mlp_over_the_161_features_and_the_card():
    learner, rng = CardQ(SERGEANT), np.random.default_rng(0)
    state = jax.eval_shape(learner.init, KEY)
    params = jax.tree.map(lambda leaf: np.float32(rng.normal(size=leaf.shape)), state.params)
    common, own = params["common"], params["sergeant_major"]
    is_low = np.r_[np.tile(np.arange(13) < 7, 12), np.zeros(5, bool)]
    by_feature, by_card = np.empty((161, 40)), np.empty((52, 40))
    for part, rows in ((common, ~is_low), (own, is_low)):
        by_feature[rows], by_card[rows[:52]] = part["hidden"]["position"]["kernel"], part["hidden"]["card"]

    states = take(cases(SERGEANT)[1], np.s_[:40])
    seen, masks = over(lambda state: (SERGEANT.observe(state), SERGEANT.legal_action_mask(state)), states)
    hidden = (seen[:, :161] @ by_feature)[:, None] + by_card + common["bias"]
    expected = np.where(masks, np.maximum(hidden, 0) @ common["weights"] + own["bias"], -np.inf)
    np.testing.assert_allclose(
        over(learner.policy(state.replace(params=params)).action_values, states), expected, atol=1e-3
    )


def test_a_target_takes_the_best_playable_card_of_the_same_seats_next_turn():
    moves = _Moves(None, np.array([0, 1, 2]), np.float32([1, 0, 0]), None, True)
    values, is_playable = np.float32([[10, 99], [20, 25], [30, 99]]), np.array([[1, 0], [1, 1], [1, 0]], bool)
    learner = CardQ(EUCHRE, discount=0.5)
    assert learner._targets(moves, _Turns(np.int32(1), values, is_playable, True, 0)).tolist() == [
        16,
        5,
        12.5,
    ]
    assert learner._targets(moves, _Turns(np.int32(1), values, is_playable, False, 0)).tolist() == [1, 0, 0]


@pytest.mark.broad
def test_goals_say_what_the_next_tricks_are_worth_and_a_trick_pays_it():
    game = jaxgames.make("oh_hell", players=3, tricks=2)
    learner, step = CardQ(game, "goals"), jax.jit(game.step)
    state = game.from_hands(["AS 2H", "KS 3H", "4C 5C"], trumps="9♦")
    for name in ("bid 1", "bid 0", "bid 0"):
        state = step(state, game.action_names.index(name), KEY)
    wants = jax.jit(lambda x: goals(game, x, np.zeros(1, np.int32)).goals.position[:4])(state)
    assert wants * 2 + 1 == pytest.approx(np.array([11, -9, 5, 5]) / 5)  # Only two tricks are left.
    reached = state
    for name in ("A♠", "K♠", "4♣"):
        reached = step(reached, game.action_names.index(name), KEY)
    rewards, goes_on = learner._rewards(game, state, reached, np.arange(3))
    assert (np.round(5 * rewards + 1 / 3).tolist(), goes_on) == ([11, 0, 0], True)


@pytest.mark.broad
def test_goals_are_silent_where_every_trick_is_worth_the_same():
    encoded = over(lambda state: goals(EUCHRE, state, np.arange(5, dtype=np.int32)), cases(EUCHRE)[1])
    assert not any(part.any() for part in encoded.goals)
    assert encoded.common.cards.any()


@pytest.mark.broad
@pytest.mark.parametrize("games", [8, pytest.param(6000, marks=pytest.mark.slow)])
def test_one_network_trains_at_five_hundred_and_plays_oh_hell(games):
    learner, other = (
        CardQ(jaxgames.make("five_hundred"), "goals", batch_size=min(games, 50)),
        jaxgames.make("oh_hell"),
    )
    state, metrics = jax.jit(train, static_argnames="games")(learner, KEY, games=games)
    assert np.isfinite(metrics["prediction_error"]).all()
    assert state.params["common"]["goals"]["card"].any()
    result = jaxgames.match(other, learner.replace(game=other).policy(state), None, KEY, 400)
    assert (result.forfeits, result.win > 0.3) == (0, True)
    with pytest.raises(jaxgames.InputError, match="thesis encoding cannot play oh_hell"):
        load(RUN, other)


@pytest.mark.slow
def test_learning_one_game_teaches_the_other_and_leaves_its_part_alone():
    learner = CardQ(EUCHRE, "relative")
    state, _ = jax.jit(train, static_argnames="games")(learner, KEY, games=4000)
    assert state.params["euchre"]["bias"] != 0 == state.params["sergeant_major"]["bias"]
    assert (
        jaxgames.match(SERGEANT, learner.replace(game=SERGEANT).policy(state), None, KEY, games=300).win > 0.6
    )


@pytest.mark.broad
def test_a_game_that_is_not_trained_adds_no_noise_to_the_common_part():
    def has_weights(learner):
        return jax.jit(learner.init)(KEY).params["sergeant_major"]["hidden"]["card"].any()

    assert not has_weights(CardQ(EUCHRE))
    assert has_weights(CardQ(EUCHRE, alternate=True))
    assert has_weights(CardQ(SERGEANT))


@pytest.mark.broad
def test_a_sweep_alternates_between_the_games():
    learner = CardQ(EUCHRE, batch_size=8, alternate=True)
    sweep = jax.vmap(lambda rate, key: train(learner.replace(learning_rate=rate), key, games=16))
    states, metrics = jax.jit(sweep)(np.float32([0, 0.05]), keys(2))
    assert np.isfinite(metrics["prediction_error"]).all()
    for game in ("euchre", "sergeant_major"):
        assert (states.params[game]["bias"] != 0).tolist() == [False, True]


@pytest.mark.broad
def test_a_run_of_format_1_loads_whole_or_in_parts_at_either_game():
    whole = load(RUN, SERGEANT)
    assert whole.game == SERGEANT
    assert whole.params["common"]["weights"].any()
    chex.assert_trees_all_equal(load(RUN / "weights.safetensors", EUCHRE).params, whole.params)
    for part in whole.params:
        chex.assert_trees_all_equal(
            load(RUN / f"{part}.safetensors", EUCHRE).params, {part: whole.params[part]}
        )
    state = take(cases(EUCHRE)[1], 0)
    assert jax.jit(load(RUN / "common.safetensors", EUCHRE))(state, KEY) in np.flatnonzero(
        EUCHRE.legal_action_mask(state)
    )
    with pytest.raises(jaxgames.InputError, match="needs the common part"):
        jax.jit(load(RUN / "euchre.safetensors", EUCHRE))(state, KEY)
    with pytest.raises(jaxgames.InputError, match="plays euchre, not othello"):
        load(RUN, jaxgames.make("othello"))


@pytest.mark.broad
def test_a_config_starts_from_the_parts_that_it_names():
    def start(*settings):
        config = read_config(Path(RUN, "config.toml"), ["game=sergeant_major", "seed=5", *settings])
        return config.make_learner(load).init(KEY).params

    saved, fresh = load(RUN, EUCHRE).params, start()
    chex.assert_trees_all_equal(start(f"start_from={RUN}"), saved)
    chex.assert_trees_all_equal(
        start(f"start_from={RUN}/common.safetensors"),
        jax.tree.map(np.zeros_like, fresh) | {"common": saved["common"]},
    )
    for settings, message in (
        ([f"start_from={RUN}", "units=9"], "do not fit"),
        (["start_from=basic"], "not one"),
    ):
        with pytest.raises(jaxgames.InputError, match=message):
            start(*settings)
