"""The solver in a finite shoe, against published figures and against every deal of a small shoe."""

import csv
import functools

import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import load
from jaxgames.blackjack import expected_return, grade, solve
from jaxgames.blackjack.evaluation import evaluate
from jaxgames.blackjack.hi_lo import indices
from jaxgames.blackjack.model import parts_of
from jaxgames.blackjack.state import ACTION_NAMES
from jaxgames.blackjack.values import optimal_values
from tests.games.blackjack.referee import one_round

casino = functools.partial(jaxgames.make, "blackjack", rules="casino")
EVERY_OPTION = {"surrender": True, "insurance": True, "resplit_aces": True}
broad = functools.partial(pytest.param, marks=pytest.mark.broad)


@pytest.mark.parametrize(
    ("decks", "hit_soft_17", "percent"),
    [
        (1, False, 0.1819),
        *(broad(*x) for x in ((1, True, -0.0087), (2, False, -0.1789), (2, True, -0.3804))),
        *(broad(*x) for x in ((6, False, -0.4029), (6, True, -0.6154))),
    ],
)
def test_the_returns_of_eric_farmers_analyser(decks, hit_soft_17, percent):
    assert 100 * expected_return(casino(decks=decks, hit_soft_17=hit_soft_17)) == pytest.approx(
        percent, abs=0.002
    )


@pytest.mark.slow
def test_the_wizard_of_odds_returns(reference_data):
    rows = csv.DictReader((reference_data / "blackjack/finite_shoe_returns.csv").read_text().splitlines())
    for row in (x for x in rows if x["hole_card"] == "yes"):
        for column, may_double in ("return_das", True), ("return_no_das", False):
            game = casino(
                decks=int(row["decks"]), hit_soft_17=row["soft17"] == "H17", double_after_split=may_double
            )
            assert expected_return(game) == pytest.approx(float(row[column]), abs=2e-5)


@pytest.mark.slow
def test_the_effects_of_removal():
    game = casino(decks=6)
    effects = [
        600 * (expected_return(game, game.full_counts - x) - expected_return(game)) for x in np.eye(10)
    ]
    published = [-0.567, 0.382, 0.440, 0.595, 0.758, 0.437, 0.268, -0.034, -0.203, -0.498]
    np.testing.assert_allclose(effects, published, atol=0.003)


def every_deal(game, counts, choose):
    """The chance of each result, from the referee's play of every order of the cards."""
    results, unplayed = {}, [((), 1.0)]
    while unplayed:
        cards, chance = unplayed.pop()
        playing, action = one_round(game, [*cards][::-1].pop), None
        try:
            while True:
                action = choose(playing.send(action))
        except StopIteration as end:
            results[end.value] = results.get(end.value, 0) + chance
        except IndexError:
            left = {card: count - cards.count(card) for card, count in enumerate(counts, 1)}
            unplayed += [((*cards, x), chance * n / sum(left.values())) for x, n in left.items() if n]
    return results


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        (EVERY_OPTION, (3, 0, 0, 0, 0, 0, 0, 0, 7, 10)),
        ({}, (1, 0, 0, 0, 0, 0, 0, 0, 0, 7)),
        broad({"hit_soft_17": True}, (0, 0, 0, 0, 0, 4, 0, 8, 0, 9)),
        broad({"double_after_split": False, **EVERY_OPTION}, (5, 0, 0, 0, 0, 0, 7, 0, 0, 9)),
    ],
)
def test_the_best_play_of_a_small_shoe_earns_its_figure_over_every_deal(options, counts):
    parts = parts_of(game := casino(**options), counts)
    tables = optimal_values(parts)
    rows = [{tuple(x): row for row, x in enumerate(part.hands.counts.tolist())} for part in parts]

    def choose(turn):
        up_card, (card, *place) = turn.seen[1], turn.seen[6:9]
        is_insured = game.insurance and up_card == 1 and "insure" not in turn.legal
        column = parts[card].places.index(tuple(place)) if card else int(is_insured)
        values = tables[card][rows[card][tuple(map(turn.hand.count, range(1, 11)))], column, 0, up_card - 1]
        legal = [x for x in turn.legal if x != "split" or 1 + sum(place) < parts[0].source.most_hands]
        return max(legal, key=lambda name: values[ACTION_NAMES.index(name)])

    results = every_deal(game, counts, choose)
    assert sum(results.values()) == pytest.approx(1)  # No deal runs out of cards.
    assert max(results) >= 4 or sum(counts) < 10  # It splits again.
    assert expected_return(game, counts) == pytest.approx(sum(x * y for x, y in results.items()), abs=1e-12)
    plays = [np.eye(7)[np.where(x.legal, y, -9).argmax(axis=-1)] for x, y in zip(parts, tables, strict=True)]
    wins = sum(chance for paid, chance in results.items() if paid > 0)
    assert sum(counts) < 10 or evaluate(parts, plays).win[0] == pytest.approx(wins, abs=0.003)


@pytest.mark.broad
def test_optimal_is_optimal_for_its_shoe_and_a_grade_says_so():
    game, infinite = casino(decks=1), solve(casino())
    best, other = grade(game, load("optimal", game)), grade(game, infinite)
    assert (best.mean_return, best.gap, best.mistakes) == (pytest.approx(expected_return(game)), 0, ())
    assert other.exact
    assert other.mean_return == pytest.approx(0.0009, abs=0.0002)  # As 100 million rounds of play gave.
    assert sum(mistake.cost for mistake in other.mistakes) == pytest.approx(other.gap, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("player", ["optimal", "random"])
def test_play_agrees_with_the_grade(player):
    game = casino(decks=1, **EVERY_OPTION)
    exact = grade(game, policy := load(player, game))
    played = jaxgames.match(game, policy, None, jax.random.key(0), games=100_000_000)
    for figure, interval in (("win", "win"), ("draw", "draw"), ("mean_return", "return")):
        low, high = getattr(played, f"{interval}_interval")
        assert getattr(played, figure) == pytest.approx(getattr(exact, figure), abs=high - low)  # 3.9 σ


@pytest.mark.broad
def test_the_index_plays_are_schlesingers_illustrious_18():
    found = indices(casino(decks=6, insurance=True))
    ours = {(hand, up_card): index for hand, up_card, index, *_ in found.changes()}
    published = {
        "hard 16": {"10": 0, "9": 5},
        "hard 15": {"10": 4},
        "hard 13": {"2": -1, "3": -2},
        "hard 12": {"2": 3, "3": 2, "4": 0, "5": -2, "6": -1},
        "hard 11": {"A": 1},
        "hard 10": {"10": 4, "A": 4},
        "hard 9": {"2": 1, "7": 3},
        "pair 10": {"5": 5, "6": 4},
    }
    assert {hand: {x: ours[hand, x] for x in row} for hand, row in published.items()} == published
    assert found.insurance == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([4] * 13, "10 whole numbers"),
        ([4.5] * 10, "10 whole numbers"),
        ([-1] + [4] * 9, "10 whole numbers"),
        ([50] * 10, "at most 416"),
        ([0] * 9 + [4], "run out"),
    ],
)
def test_impossible_counts_are_refused(counts, message):
    with pytest.raises(jaxgames.InputError, match=message):
        expected_return(casino(), counts)


def test_a_shoe_of_tens_pushes_and_a_tiny_one_is_not_split():
    assert expected_return(casino(), [0] * 9 + [12]) == 0
    assert expected_return(casino(), [1] + [0] * 8 + [5]) == pytest.approx(
        (1.5 - 1) / 3
    )  # Whose natural it is.
