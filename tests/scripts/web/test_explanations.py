"""What the server says of a position, checked against plain rules that are written here."""

import functools
import itertools
import re
import types

import numpy as np
import pytest

import jaxgames
from jaxgames.agents.players.strongest import SolvingPolicy
from jaxgames.scripts.web import hints, review
from jaxgames.scripts.web.hints import UNKNOWN, MoveValue
from jaxgames.scripts.web.review import grade, report
from tests.scripts.web import situations

CONNECT_FOUR = jaxgames.make("connect_four")


def played_out(game, seed, **options):
    contest, choose = (
        situations.reopened(situations.saved_game(game, seed=seed, **options)),
        np.random.default_rng(seed),
    )
    while not (view := contest.view())["over"]:
        contest.move(int(choose.choice([x["action"] for x in view["moves"]]))) if view[
            "moves"
        ] else contest.advance()
    return contest


def fours(cells):
    """Each line of four on the board, as a list of cells."""
    rows, columns = np.shape(cells)
    for row, column, (down, right) in itertools.product(
        range(rows), range(columns), [(0, 1), (1, 0), (1, 1), (1, -1)]
    ):
        line = [(row + n * down, column + n * right) for n in range(4)]
        if line[-1][0] < rows and 0 <= line[-1][1] < columns:
            yield line


@pytest.mark.broad
def test_just_the_discs_in_a_line_of_four_are_marked():
    ways = set()
    for seed in range(20):
        view = played_out("connect_four", seed).view()
        cells = view["cells"]
        lines = [line for line in fours(cells) if {cells[y][x] for y, x in line} in ({0}, {1})]
        assert set(view["winning"]) == {cell for line in lines for cell in line}
        ways |= set(re.findall("across|up|diagonal", str(view["reasons"])))
    assert len(ways) == 3


@pytest.mark.broad
def test_othellos_status_and_record_agree_and_fill_the_board():
    early = 0
    for seed in range(20):
        contest = played_out("othello", seed, size=4)
        view = contest.view()
        black, white = map(int, re.search(r"Black (\d+), White (\d+)", str(view["notes"])).groups())
        assert (black + white, f"{black}-{white}" in contest.record()[1]) == (16, True)
        has_empty_squares = np.less(view["cells"], 0).any()
        assert ("ends early" in view["reasons"][0]) == has_empty_squares
        early += has_empty_squares
    assert early


@pytest.mark.broad
@pytest.mark.parametrize("seed", range(4))
def test_a_review_agrees_with_a_plain_search(seed):
    lines = [[4 * x + 3 - y for y, x in line] for line in fours(np.zeros((4, 4)))]
    masks = [sum(1 << square for square in line) for line in lines]

    def after(mine, theirs, column):
        return theirs, mine | 1 << 4 * column + ((mine | theirs) >> 4 * column & 15).bit_count()

    def results(mine, theirs):
        return {x: -result(*after(mine, theirs, x)) for x in range(4) if not (mine | theirs) >> 4 * x & 8}

    @functools.cache
    def result(mine, theirs):
        return -1 if any(theirs & x == x for x in masks) else max(results(mine, theirs).values(), default=0)

    contest = played_out("connect_four", seed, width=4, height=4)
    while (review := contest.review())["left"]:
        pass
    position, changes = (0, 0), []
    for ply in contest.plies:
        if ply.mover == 0:
            changes.append((max(results(*position).values()), results(*position)[ply.action]))
        position = after(*position, ply.action)
    words = {1: "a win", 0: "a draw", -1: "a loss"}
    for move, (best, played) in zip(review["moves"], changes, strict=True):
        expected = ["best", "forced", f"still {words[played]}"]
        assert move["verdict"] in (
            expected if played == best else [f"turns {words[best]} into {words[played]}"]
        )
    losing = [n for n, (best, played) in enumerate(changes) if played < 0 <= best]
    marked = [n for n, move in enumerate(review["moves"]) if move["lost_the_game"]]
    assert marked == (losing[-1:] if "You lose" in contest.view()["notes"] else [])


@pytest.mark.parametrize(
    ("played", "other", "verdict", "summary"),
    [
        ((-9, True, "L1"), (0.1, False, "≈55"), "loses by force", "cannot tell whether 2 saves"),
        ((-0.9, False, "≈5"), (0.1, False, "≈55"), "seems a mistake", "probably lost the game"),
        ((0.1, False, "≈55"), (9, True, "W2"), "seems a mistake", "No move is known"),
        ((0, False, UNKNOWN), (9, True, "W2"), "not known", "No move is known"),
        ((-0.81, False, "≈10"), (-0.79, False, "≈11"), "seems good", "No move is known"),
        ((0, False, UNKNOWN), (0, False, UNKNOWN), "not known", "No move is known"),
    ],
)
def test_a_review_claims_no_more_than_is_proved(played, other, verdict, summary):
    graded = grade(CONNECT_FOUR, 6, 0, {0: MoveValue(*played), 1: MoveValue(*other)})
    assert (graded.verdict, graded.is_exact) == (verdict, played[1])
    assert summary in report(CONNECT_FOUR, [graded], 0, has_lost=True)["summary"]


def reviewed(saved):
    """The person makes its first legal move until the game ends."""
    contest = situations.reopened(saved)
    while not (view := contest.view())["over"]:
        contest.move(view["moves"][0]["action"]) if view["moves"] else contest.advance()
    while (found := contest.review())["left"]:
        pass
    return contest, found


@pytest.mark.broad
def test_a_review_searches_longer_before_a_proved_loss(monkeypatch):
    """With a hint's budget alone, nothing near the start is solved."""
    saved = situations.connect_four("21314121", width=4, height=4)
    monkeypatch.setattr(review, "BUDGET", 1)
    _, found = reviewed(saved)
    assert found["summary"] == "Move 7 lost the game. You played 2, where 1 would have kept a draw."
    monkeypatch.setattr(review.solving, "BUDGET", 1)
    assert "would have kept" not in reviewed(saved)[1]["summary"]


@pytest.mark.slow
def test_a_review_agrees_with_solve_where_a_hint_does_not_reach():
    contest, found = reviewed(situations.connect_four("145444653336", width=6, height=5))
    (marked,) = (x["number"] - 1 for x in found["moves"] if x["lost_the_game"])
    scores = jaxgames.solve_actions(contest.game, contest.states[marked])
    assert scores[contest.plies[marked].action] < 0 <= scores.max()

    names = jaxgames.make("othello", size=6).action_names
    moves = [
        names.index(x)
        for x in [
            "e4",
            "c5",
            "b5",
            "e5",
            "e6",
            "e3",
            "b2",
            "a6",
            "d2",
            "e2",
            "b4",
            "d5",
            "c6",
            "b3",
            "a3",
            "f4",
        ]
    ]
    _, found = reviewed(situations.saved_game("othello", moves, seat=1, opponent="best", size=6))
    assert [(x["label"], x["verdict"]) for x in found["moves"] if x["name"] == "f4"] == [
        ("+14", "wins by force")
    ]


def test_an_estimate_stays_within_the_board(monkeypatch):
    game = jaxgames.make("othello")
    monkeypatch.setattr(hints, "_values", lambda *_: (np.array([np.nan, -np.inf]), np.array([-69.0, 0])))
    best = SolvingPolicy.__new__(SolvingPolicy)
    vars(best)["search"] = types.SimpleNamespace(value=None, replace=lambda depth: "a search")
    assert hints.move_values(game, best, None) == {0: MoveValue(-64, False, "≈−64")}


@pytest.mark.broad
def test_euchre_marks_just_the_trumps_and_says_why_the_game_ended():
    contest = played_out("euchre", 0)
    left_bowers = {"♣": "J♠", "♠": "J♣", "♦": "J♥", "♥": "J♦"}
    for view in map(contest.view, range(len(contest.plies))):
        suit, cards = view["notes"][-1][-1], [*view["own"], *(card for _, card in view["trick"])]
        assert {*view["trumps"]} == {x for x in cards if suit in x or x == left_bowers[suit]}
    assert "someone reaches 15" in contest.view()["reasons"][0]


@pytest.mark.broad
def test_oh_hell_tells_the_dealer_the_bids_and_the_one_that_it_may_not_make():
    saved = situations.first_where(lambda view: "to bid" in view["notes"][0] and view["reasons"], "oh_hell")
    view = situations.reopened(saved).view()
    bids = [int(sentence.rpartition("bid ")[2]) for sentence in view["news"]]
    assert len(bids) == 3
    assert view["reasons"][0].startswith(f"As the dealer you may not bid {10 - sum(bids)},")


@pytest.mark.broad
def test_five_hundred_names_the_bid_to_beat_and_the_rule_that_ended_the_game():
    contest = situations.reopened(situations.first_where(lambda view: view["reasons"], "five_hundred"))
    view = contest.view()
    bidder, bid = next(x for x in view["log"][::-1] if "bid" in x).split(": bid ")
    assert view["reasons"] == [f"You must pass, or beat {bidder.lower()}'s bid of {bid}"]
    view = played_out("five_hundred", 0).view()
    assert re.search(r"−(5|[6-9]|1\d)\d\d for", view["reasons"][1])
    assert view["reasons"][0].startswith("The bidders failed")
