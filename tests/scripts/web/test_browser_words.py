"""The page says what happened, and why."""

import re

import pytest
from playwright.sync_api import expect

from jaxgames.cards.euchre.auction import PASS
from tests.scripts.web import situations
from tests.scripts.web.driving import (
    LAPTOP,
    PHONE,
    PHONE_ON_ITS_SIDE,
    answer,
    control,
    is_on_screen,
    log,
    open_saved,
    press,
    resize,
    settle,
    visit,
)

pytestmark = pytest.mark.broad


def spoken_names(page, selector):
    return [x.get_attribute("aria-label") for x in page.locator(selector).all()]


def test_the_winning_four_are_marked_and_named(page, server):
    open_saved(page, server, situations.connect_four("1223343447"))
    press(page, "column 4")
    assert spoken_names(page, ".wins") == [
        f"column {n}, row {n}: Red, in the winning line" for n in (1, 2, 3, 4)
    ]
    named = "Red has four on a diagonal: column 1 row 1, column 2 row 2, column 3 row 3 and column 4 row 4."
    assert page.inner_text("#news") == named
    assert page.evaluate("document.activeElement.id") == "table"
    assert named in page.text_content("#spoken")


def test_othello_has_one_count_and_says_why_it_ended_early(page, server):
    open_saved(page, server, situations.othello(situations.WIPE_OUT))
    assert "Black 64, White 0" in page.inner_text("#status")
    assert page.inner_text("#news") == (
        "White has no discs left, so neither side can move, and the game ends early. "
        "The winner gets the empty squares, so Black has 13 discs and 51 empty squares."
    )
    with page.expect_download() as download:
        press(page, "Download record")
    assert "64-0" in download.value.path().read_text()


@pytest.mark.slow
def test_othellos_hint_has_that_count_too(page, server):
    open_saved(page, server, situations.othello(situations.WIPE_OUT[:-3]))
    press(page, "Hint")
    assert page.inner_text(".move.best") == "+64"


@pytest.mark.parametrize("size", [LAPTOP, PHONE, PHONE_ON_ITS_SIDE])
def test_either_sides_pass_is_plain(page, server, size):
    resize(page, size)
    before_a_pass = [1, 2, 3, 8, 12, 0, 4]
    open_saved(page, server, situations.saved_game("othello", before_a_pass, seat=1, size=4))
    assert page.inner_text("#status").startswith("You must pass")
    assert page.inner_text("#news") == "None of your moves would turn a disc, so you must pass."
    assert is_on_screen(page, "#move-16")
    assert control(page, "pass").bounding_box()["width"] > 200

    open_saved(page, server, situations.saved_game("othello", before_a_pass, seat=0, size=4))
    assert page.inner_text("#news") == "White had no legal move, and passed."
    assert is_on_screen(page, "#news")


def sergeant_major_where(holds, seed):
    return situations.first_where(holds, "sergeant_major", seed, rules="full")


def test_gifts_and_discards_count_down(page, server):
    open_saved(page, server, sergeant_major_where(lambda view: "give 3 cards" in view["notes"][0], seed=2))
    receiver = re.search(r"give 3 cards (to seat \d)", page.inner_text("#status"))[1]
    for left in ("2 cards", "1 card"):
        page.locator(".move").first.click()
        settle(page)
        assert f"Your turn to give {left} {receiver}" in page.inner_text("#status")
    assert all(name.endswith(receiver) for name in spoken_names(page, ".gone"))

    open_saved(page, server, sergeant_major_where(lambda view: "discard 4" in view["notes"][0], seed=1))
    for left in ("4 cards", "3 cards", "2 cards", "1 card"):
        assert f"Your turn to discard {left} " in page.inner_text("#status")
        page.locator(".move").first.click()
        settle(page)
    assert len([name for name in spoken_names(page, ".got") if name.endswith("kitty")]) == 4


def test_under_target_my_hand_shows_what_i_got_and_gave(page, server):
    saved = sergeant_major_where(lambda view: any("gives you" in x for x in view["news"]), seed=1)
    open_saved(page, server, saved)
    contest = situations.reopened(saved)
    names, trade = contest.game.action_names, contest.states[-1].pre_play.both[0]
    given, returned = ([names[x] for x in cards.members()] for cards in (trade.given, trade.returned))
    assert f"Seat {trade.giver} gives you {' '.join(given)}." in page.inner_text("#news")
    assert f"your highest of its suit went back: {' '.join(returned)}." in page.inner_text("#news")
    assert {x.partition(",")[0] for x in spoken_names(page, ".got")} == {*given} - {*returned}
    assert {x.partition(",")[0] for x in spoken_names(page, ".gone")} == {*returned}


def test_the_reason_why_a_card_game_or_a_hand_ended(page, server):
    open_saved(page, server, situations.saved_game("euchre", [PASS] * 60, rules="full"))
    assert "Everyone passed, so hand 20 is thrown in. The game ends after 20 hands" in page.inner_text(
        "#news"
    )

    def is_outscored(view):
        return view["over"] and "score 15" in view["hands"][0]["label"] and "score 16" in str(view["hands"])

    open_saved(page, server, situations.first_where(is_outscored, "euchre", seed=50))
    assert page.inner_text("#status").startswith("You lose")
    assert re.search(r"highest score wins\. You reached 15, but seat \d had 16\.", page.inner_text("#news"))


def test_the_left_bower_is_marked_and_held_with_the_trumps(page, server):
    left_bowers = {"♣": "J♠", "♠": "J♣", "♦": "J♥", "♥": "J♦"}
    saved = situations.first_where(
        lambda view: left_bowers.get(view["notes"][-1][-1]) in view["own"], "euchre"
    )
    open_saved(page, server, saved)
    suit, names = page.inner_text("#status")[-1], spoken_names(page, ".own .card:not(.place)")
    assert f"{left_bowers[suit]}, left bower" in names[-2:]
    assert page.locator(".own .trump small").all_inner_texts() == ["trump"]
    assert page.locator(".own .trump").count() == 1 + sum(suit in name for name in names)


@pytest.mark.parametrize("name", ["blackjack", "othello", "euchre"])
def test_the_rules_are_a_click_away_and_each_disabled_control_has_a_reason(page, server, name):
    visit(page, server, name)
    disabled = page.locator("main [aria-disabled]").all()
    assert disabled
    for button in disabled:
        button.click(force=True)
        assert page.inner_text("#why") == button.get_attribute("title") != ""
    control(page, "Rules").click()
    assert page.locator("dialog p").count() >= 2
    answer(page, "Close")


def test_a_review_grades_each_move_and_marks_the_one_that_lost(page, server):
    """The board of 4 × 4 is a draw. Red lets Yellow fill column 1."""
    open_saved(page, server, situations.connect_four("21314121", width=4, height=4))
    control(page, "Review").click()
    expect(page.locator("#review .exact")).to_have_count(4)
    assert (
        page.inner_text("#summary") == "Move 7 lost the game. You played 2, where 1 would have kept a draw."
    )
    assert "turns a draw into a loss" in page.inner_text(".culprit")
    resize(page, PHONE)
    press(page, "Show move 7")
    assert page.inner_text("#ply") == "Move 7 of 8"
    assert is_on_screen(page, ".board")


def test_five_hundred_names_my_partner_and_the_contract(page, server):
    saved = situations.first_where(lambda view: view["contract"], "five_hundred")
    open_saved(page, server, saved)
    assert "with random as your partner, against random" in page.inner_text("#players")
    bidder, bid = next(x for x in log(page)[::-1] if ": bid " in x).split(": bid ")
    tricks, trumps = bid.split(" ", 1)
    worth = (
        100 * (int(tricks) - 6)
        + 40
        + 20 * ["spades", "clubs", "diamonds", "hearts", "no trumps"].index(trumps)
    )
    assert page.inner_text("#terms") == f"Contract: {bid} by {bidder.lower()}, worth {worth}"
    page.get_by_label("Partner").select_option("basic")
    control(page, "New game").click()
    answer(page, "Start a new game")
    assert "with basic as your partner, against random" in page.inner_text("#players")


def test_the_table_names_its_rules_and_shows_the_turned_card(page, server):
    open_saved(page, server, situations.saved_game("euchre", rules="full"))
    assert page.inner_text("#terms") == "The full rules"
    open_saved(page, server, situations.saved_game("oh_hell"))
    assert page.inner_text("#status").endswith("by the " + page.text_content("#terms .card"))


def test_scores_and_the_result_fit_a_narrow_phone(page, server):
    resize(page, (320, 568))
    overflows = "parts => parts.filter(x => x.scrollHeight > x.clientHeight + 1).length"
    for saved in (
        situations.first_where(lambda view: view["last_trick"], "five_hundred"),
        situations.first_where(lambda view: view["last_trick"], "oh_hell", players=5),
        situations.othello(situations.WIPE_OUT),
    ):
        open_saved(page, server, saved)
        assert not page.locator(".hand h3, #status").evaluate_all(overflows)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_column_key_that_cannot_drop_a_disc_says_why(page, server):
    open_saved(page, server, situations.connect_four("1111", width=4, height=4))
    page.keyboard.press("1")
    assert page.inner_text("#why") == "That key names no open column."
    press(page, "Back")
    page.keyboard.press("2")
    assert page.inner_text("#why").startswith("This is a replay")
    assert page.inner_text("#ply") == "Move 3 of 4"
