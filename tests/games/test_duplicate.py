"""Duplicate matches."""

import json

import jax
import numpy as np
import pytest
from scipy import stats

import jaxgames
from jaxgames.agents import load
from jaxgames.evaluation import schedule
from jaxgames.evaluation.matches import play_match
from jaxgames.evaluation.tally import Mean
from tests.own.games import Kuhn

KEY, EUCHRE = jax.random.key(0), jaxgames.make("euchre", rules="full")


def first_hands(game, games):
    """For each game, the cards of each deal. A deal begins where `hands_played` changes."""
    states = games.states
    is_first = games.live & (np.diff(states.hands_played, axis=1, prepend=-1) != 0)
    cards = np.stack([*jax.tree.leaves(states.holders), states.dealer], axis=-1)
    return [row[wanted].tolist() for row, wanted in zip(cards, is_first, strict=True)]


@pytest.mark.broad
def test_every_hand_is_the_same_from_every_seat_however_the_auctions_go():
    arguments = EUCHRE, EUCHRE.random_action, load("basic", EUCHRE), KEY, 12, None
    result, _, games, seats = play_match(*arguments, duplicate=True, keeps_games=True)
    deals = first_hands(EUCHRE, games)
    assert seats == [0] * 4 + [1] * 4 + [2] * 4
    for deal in range(4):
        shortest = min(map(len, deals[deal::4]))
        assert shortest > 3
        assert deals[deal][:shortest] == deals[deal + 4][:shortest] == deals[deal + 8][:shortest]
        assert (games.actions[deal] != games.actions[deal + 4]).any()
    assert len({str(hand) for hands in deals[:4] for hand in hands}) == sum(map(len, deals[:4]))
    assert jaxgames.match(*arguments, duplicate=True) == result


def test_equal_players_are_exactly_at_par_over_several_batches(monkeypatch):
    monkeypatch.setattr(schedule, "_BATCH", 16)
    game = Kuhn()
    result = jaxgames.match(game, game.random_action, None, KEY, 100, duplicate=True)
    assert (result.games, result.deals, result.equivalent_games) == (100, 50, None)
    assert (result.win, result.mean_return) == (0.5, 0)
    assert 0.45 < result.win_interval[0] < 0.49  # A deal that tells them apart may be still to come.


def test_the_intervals_are_close_to_students_over_the_deals():
    game = Kuhn()
    result, _, games, _ = play_match(game, lambda state, key: 1, None, KEY, 400, None, True, keeps_games=True)
    paid = games.rewards.sum(axis=1)
    returns = np.stack([paid[:200, 0], paid[200:, 1]])
    for figures, interval in ((returns, result.return_interval), (returns > 0, result.win_interval)):
        low, high = stats.ttest_1samp(figures.mean(axis=0), 0).confidence_interval()
        assert interval == pytest.approx((low, high), abs=0.08 * float(high - low))
    assert result.equivalent_games == round(200 * (returns > 0).var() / (returns > 0).mean(axis=0).var())
    assert jaxgames.match(game, lambda state, key: 1, None, KEY, 401, duplicate=True).games == 401


def test_a_clean_sweep_has_a_width_and_a_short_last_deal_counts_by_its_games():
    sweep, mixed = Mean(), Mean()
    sweep.add([np.ones(10), np.ones(9)])
    assert sweep.interval() == pytest.approx((0.025**0.1, 1))
    mixed.add([np.array([1.0, 0, 1]), np.array([0.0, 0])])
    residuals = np.array([1 - 2 * 0.4, 0 - 2 * 0.4, 1 - 0.4])
    assert (mixed.value, mixed.variance) == pytest.approx((0.4, (residuals**2).sum() / 25))


def test_the_command_says_what_it_saves(cli, registries):
    jaxgames.register_game(Kuhn)
    jaxgames.agents.register_player("bettor", "kuhn")(lambda game: lambda state, key: 1)
    found = json.loads(cli("evaluate kuhn bettor --duplicate --games 400 --json").out)
    assert (found["games"], found["deals"]) == (400, 200)
    assert (
        f"needs about {found['equivalent_games']:,} games"
        in cli("evaluate kuhn bettor --duplicate --games 400").out
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("blackjack random", "only one"),
        ("euchre basic --seat 0", "takes no seat"),
        ("euchre basic --games 5", "at least 6 games"),
        ("euchre basic random --round-robin", "no --duplicate"),
    ],
)
def test_what_cannot_be_duplicated_is_refused(cli, line, message):
    assert message in cli(f"evaluate {line} --duplicate", status=2).err
