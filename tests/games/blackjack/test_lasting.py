"""A shoe that lasts: card by card against a referee, and through records, pictures, matches and adapters."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames import blackjack
from jaxgames.agents import load
from jaxgames.conformance import check_game
from jaxgames.evaluation.tally import Rounds
from tests.games.blackjack.referee import whole_shoe
from tests.helpers import keys, over

KEY = jax.random.key(0)
shoe = functools.partial(jaxgames.make, "blackjack", rules="casino", decks=1, penetration=0.75)
USUAL = shoe()
TO_THE_END = shoe(penetration=1, observation="counts", surrender=True, insurance=True, resplit_aces=True)
OTHERS = USUAL, shoe(rules="simple", decks=2, bets=[5]), shoe(decks=8, hit_soft_17=True, bets=(1, 3, 1000))
GAMES = [TO_THE_END, *(pytest.param(game, marks=pytest.mark.broad) for game in OTHERS)]


@functools.cache
def played(game):
    def splitter(state, key):
        splits = game.rules == "casino" and game.legal_action_mask(state)[3]
        return jnp.where(splits, 3, game.random_action(state, key))

    def play(key):
        whole = jaxgames.rollout(game, [splitter], key)
        return whole, jax.vmap(game.observe)(whole.states), jax.vmap(game.legal_action_mask)(whole.states)

    return over(play, keys(600 // game.decks))


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_each_card_and_payment_is_the_referees(game):
    (states, actions, rewards, live), observations, masks = played(game)
    lengths = live.sum(axis=1)
    deals = game.deals.to_json(states, actions, lengths)
    for number, (deal, length) in enumerate(zip(deals, lengths, strict=True)):
        referee, action = whole_shoe(game, deal["cards"]), None
        for step in range(length + 1):
            try:
                turn = referee.send(action)
                assert turn.legal == [*np.array(game.action_names)[masks[number, step]]]
                assert step < length
            except StopIteration as end:
                turn = end.value
                assert step == length
            assert observations[number, step].tolist() == turn.seen
            assert states.payout[number, step] == turn.paid
            action = game.action_names[actions[number, step]]
    assert (observations <= game.observation_bounds[1]).all()
    assert game.penetration < 1 or sum(len(deal["cards"]) > 52 for deal in deals) > 100  # It runs out.
    np.testing.assert_allclose(states.sitting.squares[:, -1], (rewards**2).sum(axis=(1, 2)), rtol=1e-5)
    bets = np.array([0] * len(game.plays) + [*game.bets])[actions] * live
    np.testing.assert_array_equal(states.sitting.staked[:, -1], bets.sum(axis=1))
    np.testing.assert_array_equal(states.sitting.rounds[:, -1], (bets > 0).sum(axis=1))


@pytest.mark.broad
@pytest.mark.parametrize("game", [TO_THE_END, OTHERS[1]], ids=str)
def test_it_keeps_the_contract(game):
    check_game(game, 32)


@pytest.mark.broad
def test_nothing_shows_the_hole_card():
    game, states = TO_THE_END, played(TO_THE_END)[0].states
    states, hi_lo = jax.tree.map(lambda x: x[:, 1], states), load("hi_lo", game)
    twins = over(lambda x, key: game.resample_hidden(x, 0, key), states, keys(600))
    assert (twins.hole_card != states.hole_card).mean() > 0.5
    for view in game.observe, game.unseen, game._network_inputs, game.position_key, hi_lo:
        np.testing.assert_array_equal(over(view, states), over(view, twins))


@pytest.mark.broad
@pytest.mark.parametrize(
    "game", [TO_THE_END, dataclasses.replace(TO_THE_END, penetration=None, bets=None, observation="cards")]
)
def test_records_read_back(game, tmp_path):
    games = played(game)[0]
    jaxgames.write_games(game, games, path := tmp_path / "shoes.jsonl")
    read = jaxgames.read_games(dataclasses.replace(game, observation="cards"), path)
    np.testing.assert_array_equal(read.trajectories.rewards, games.rewards)
    with pytest.raises(jaxgames.InputError, match="surrender=True"):
        jaxgames.read_games(USUAL, path)


def test_the_picture_follows_the_shoe():
    states = played(TO_THE_END)[0].states
    steps = 0, 1, int(states.is_betting[0, 1:].argmax()) + 1, -1
    texts = [jaxgames.to_text(TO_THE_END, jax.tree.map(lambda x, n=n: x[0, n], states), 0) for n in steps]
    for text, words in zip(
        texts, ("52 cards in the shoe", "Round 1, bet", "Player to bet", "shoe is over"), strict=True
    ):
        assert words in text
    assert ["??" in text for text in texts] == [False, True, False, False]


def test_the_intervals_per_round_cover_though_a_shoes_rounds_are_alike():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        tally, rounds = Rounds(), rng.integers(4, 12, 200)
        tally.add(rounds * rng.normal(0.1, 1, 200), rounds, 2 * rounds, rounds)
        figures = tally.figures()
        covered += figures["per_round_interval"][0] < 0.1 < figures["per_round_interval"][1]
    assert 365 < covered < 393
    assert figures["per_unit_interval"] == pytest.approx(np.divide(figures["per_round_interval"], 2))


@pytest.mark.broad
def test_a_match_counts_the_rounds_of_its_games():
    result, _, games, _ = jaxgames.evaluation.matches.play_match(
        USUAL, USUAL.random_action, None, KEY, 300, keeps_games=True
    )
    bets = np.array([0, 0, 0, 0, 1, 2, 4, 8])[games.actions[games.live]]
    rounds, paid = (bets > 0).sum(), games.rewards.sum()
    assert result == jaxgames.match(USUAL, USUAL.random_action, None, KEY, 300)
    assert (result.rounds, result.return_per_round, result.return_per_unit) == pytest.approx(
        (rounds, paid / rounds, paid / bets.sum())
    )
    assert result.standard_deviation**2 == pytest.approx(
        (games.rewards**2).sum() / rounds - (paid / rounds) ** 2
    )


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_counting_wins_and_flat_bets_do_not():
    flat, counting = (jaxgames.match(USUAL, load(x, USUAL), None, KEY, 100_000) for x in ("optimal", "hi_lo"))
    assert (flat.mean_bet, flat.forfeits, counting.forfeits) == (1, 0, 0)
    assert flat.standard_deviation == pytest.approx(1.15, abs=0.02)
    assert flat.per_round_interval[1] < 0.005 < 0.05 < counting.per_round_interval[0]
    assert jaxgames.match(USUAL, load("smart", USUAL), None, KEY, 100).forfeits == 0
    with pytest.raises(jaxgames.InputError, match="jaxgames evaluate"):
        blackjack.grade(USUAL, load("hi_lo", USUAL))


@pytest.mark.broad
def test_the_adapters_pay_each_round():
    from gymnasium.utils.env_checker import check_env

    from jaxgames.interop import to_gymnasium, to_gymnax, to_pettingzoo, to_pgx

    check_env(to_gymnasium(USUAL), skip_render_check=True)
    env, paid, done = to_gymnasium(USUAL), [], False
    observation, _ = env.reset(seed=0)
    while not done:
        observation, reward, done, *_ = env.step(0 if observation[0] else 7)
        paid.append(reward)
    assert {8, -8} <= {*paid[:-1]}

    env, total = to_pettingzoo(USUAL), 0
    env.reset(seed=0)
    for _ in env.agent_iter():
        seen, reward, done, *_ = env.last()
        env.step(None if done else int(seen["action_mask"].argmax()))
        total += abs(reward)
    assert total > 2

    env, pgx = to_gymnax(USUAL), to_pgx(USUAL)
    assert jax.eval_shape(lambda: env.step(KEY, env.reset(KEY)[1], 4))[0].shape == USUAL.observation_shape
    assert jax.eval_shape(lambda: pgx.step(pgx.init(KEY), 4, KEY)).legal_action_mask.shape == (8,)
