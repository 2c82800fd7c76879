import csv

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import load
from jaxgames.blackjack import grade, solve
from jaxgames.blackjack.model import parts_of
from jaxgames.blackjack.shoe import InfiniteShoe
from tests.helpers import keys, over

SIMPLE, SUTTON_BARTO, CASINO = (
    jaxgames.make("blackjack", rules=r) for r in ("simple", "sutton_barto", "casino")
)
VARIANT = jaxgames.make(
    "blackjack", rules="casino", hit_soft_17=True, double_after_split=False, natural_payout=1.2
)
OPTIONS = jaxgames.make("blackjack", rules="casino", surrender=True, insurance=True, resplit_aces=True)
KEY = jax.random.key(0)
QUICK_PLAY = {(SUTTON_BARTO, "optimal"), (OPTIONS, "reckless")}  # Known returns hold the others.


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize(
    ("name", "win", "loss"),
    [("greedy", 0.411175, 0.490470), ("smart", 0.428391, 0.485236), ("optimal", 0.432900, 0.479656)],
)
def test_known_results_under_the_simple_rules(name, win, loss):
    result = grade(SIMPLE, load(name, SIMPLE))
    assert (result.win, result.loss, result.optimal_return) == pytest.approx((win, loss, -0.046756), abs=6e-7)
    assert result.exact
    assert (result.gap == 0) == (name == "optimal")


def test_the_most_wins_possible():
    assert grade(SIMPLE, solve(SIMPLE, "wins")).win == pytest.approx(0.435072, abs=6e-7)


@pytest.mark.broad
def test_the_casino_return():
    assert grade(CASINO, solve(CASINO)).mean_return == pytest.approx(-0.005117, abs=6e-7)


def test_the_dealers_totals(reference_data):
    published = {
        row.pop("upcard"): list(map(float, row.values()))
        for row in rows_of(reference_data / "blackjack/dealer_totals.csv")
    }
    np.testing.assert_allclose(
        parts_of(SIMPLE)[0].odds().dealer[0, 0, 0],
        [published[up] for up in ("A", *map(str, range(2, 11)))],
        atol=6e-7,
    )


class Reckless:
    """Splits whenever it can, and otherwise takes any action, legal or not."""

    def __init__(self, game):
        self.game = game

    def action_probabilities(self, state):
        anything = jnp.array([0.3, 0.2, 0.2, 0.05, 0.05, 0.15])[: self.game.num_actions]
        can_split = self.game.is_casino and self.game.legal_action_mask(state)[3]
        return jnp.where(can_split, jnp.arange(self.game.num_actions) == 3, anything)

    def __call__(self, state, key):
        return (jax.random.uniform(key) > jnp.cumsum(self.action_probabilities(state))).sum()


@pytest.mark.broad
@pytest.mark.parametrize(
    ("game", "player"),
    [
        pytest.param(game, player, marks=[pytest.mark.slow] * ((game, player) not in QUICK_PLAY))
        for game in (SIMPLE, SUTTON_BARTO, CASINO, VARIANT, OPTIONS)
        for player in ("optimal", "random", "reckless")
    ],
    ids=str,
)
@pytest.mark.usefixtures("optimised")
def test_play_agrees_with_the_solver(game, player):
    policy = Reckless(game) if player == "reckless" else load(player, game)
    exact, played = grade(game, policy), jaxgames.match(game, policy, None, KEY, games=2_000_000)
    assert exact.exact
    assert sum(mistake.cost for mistake in exact.mistakes) == pytest.approx(exact.gap, abs=1e-10)
    for figure, interval in (("win", "win"), ("draw", "draw"), ("loss", "loss"), ("mean_return", "return")):
        low, high = getattr(played, f"{interval}_interval")
        assert getattr(played, figure) == pytest.approx(getattr(exact, figure), abs=high - low)  # 3.9 σ


@pytest.mark.parametrize("cards", [(8, 8, 1), (5, 6, 10), (1, 7, 4), (1, 10, 1)])
@pytest.mark.slow
def test_action_values_are_what_play_from_there_returns(cards):
    policy, start = solve(CASINO), CASINO.dealt(*cards, 5, shoe=InfiniteShoe())

    def returns(action, key):
        hole_key, step_key, play_key = jax.random.split(key, 3)
        state = CASINO.step(CASINO.resample_hidden(start, 0, hole_key), action, step_key)
        return state.rewards[0] + jaxgames.episodes.play_until(CASINO, [policy], state, play_key)[1][0]

    played = over(lambda key: jax.vmap(returns, (0, None))(jnp.arange(4), key), keys(200_000))
    assert (
        abs(played.mean(axis=0) - policy.action_values(start)) <= 4 * played.std(axis=0) / 200_000**0.5
    ).all()


def test_a_single_mistake_is_named_and_costs_the_whole_gap():
    optimal = solve(SIMPLE)

    def player(state, key):
        return jnp.where((SIMPLE.observe(state) == jnp.array([20, 6, 0])).all(), 1, optimal(state, key))

    result = grade(SIMPLE, player)
    assert result.mistakes == (
        ("hard 20", 6, "hit", "stand", pytest.approx(result.optimal_return - result.mean_return)),
    )


def test_a_random_function_is_sampled_and_says_so():
    sampled, exact = grade(SIMPLE, SIMPLE.random_action), grade(SIMPLE, load("random", SIMPLE))
    assert not sampled.exact
    assert sampled.mean_return == pytest.approx(exact.mean_return, abs=0.006)


def test_what_cannot_be_solved_is_refused():
    for arguments, message in (
        ((jaxgames.make("othello"),), "blackjack"),
        ((CASINO, "wins"), "without splits"),
        ((SIMPLE, "fun"), "return, wins"),
    ):
        with pytest.raises(jaxgames.InputError, match=message):
            solve(*arguments)


def test_a_long_match_counts_each_of_its_games_once():
    game = jaxgames.make("blackjack")
    played = jaxgames.match(game, lambda state, key: 9, None, KEY, games=20_001)
    assert (played.forfeits, played.loss, played.mean_return) == (20_001, 1, -1)
