"""The page loses no game, and no click."""

import pytest
from playwright.sync_api import expect

from tests.scripts.web import situations
from tests.scripts.web.driving import Server, answer, control, log, open_saved, press, settle, visit

pytestmark = pytest.mark.broad
BEGUN = situations.connect_four("41", opponent="leftmost")
MOVES = ["Red: 4", "Yellow: 1"]


def fail(page, pattern, times=1):
    page.route(pattern, lambda route: route.fulfill(status=500, body=""), times=times)


def test_new_game_asks_first_and_moves_the_focus_to_the_table(page, server):
    open_saved(page, server, BEGUN)
    control(page, "New game").click()
    page.keyboard.press("Enter")
    page.wait_for_selector("dialog", state="detached")
    assert log(page) == MOVES
    control(page, "New game").click()
    answer(page, "Start a new game")
    assert (log(page), page.evaluate("document.activeElement.id")) == ([], "table")
    for key in ("5", "Enter"):
        page.keyboard.press(key)
        settle(page)
    assert log(page) == ["Red: 5", "Yellow: 1"]


def test_a_double_click_discards_one_card(page, server):
    saved = situations.first_where(
        lambda view: "discard 4" in view["notes"][0], "sergeant_major", 1, rules="full"
    )
    open_saved(page, server, saved)
    for count in (1, 2):  # The second click comes after the answer, and so falls on another card.
        page.locator(".move").first.dispatch_event("click", {"detail": count})
        settle(page)
    assert "discard 3 cards" in page.inner_text("#status")
    page.locator(".move").first.dblclick(delay=100)
    settle(page)
    assert "discard 2 cards" in page.inner_text("#status")


def test_a_double_click_on_undo_takes_back_one_move(page, server):
    open_saved(page, server, situations.connect_four("4141"))
    for count in (1, 2):
        control(page, "Undo").dispatch_event("click", {"detail": count})
        settle(page)
    assert log(page) == MOVES


def test_a_slow_answer_is_not_lost_by_a_look_at_another_game(page, server):
    open_saved(page, server, BEGUN)
    held = []
    page.route("**/move", lambda route: held.append(route))
    with page.expect_request("**/move"):
        control(page, "column 4").click()
    for title, table in [("Blackjack", ".blackjack"), ("Connect-4", ".board")]:
        page.get_by_role("link", name=title).click()
        page.wait_for_selector(table)
    assert control(page, "column 5").is_disabled()
    held[0].continue_()
    settle(page)
    assert log(page) == MOVES * 2


def test_undo_after_a_hands_last_card_deals_the_same_next_hand(page, server):
    open_saved(page, server, situations.first_where(lambda view: len(view["own"]) == 1, "euchre"))
    hands = []
    for _ in range(2):
        page.locator(".move").click()
        settle(page)
        assert "Hand 2" in page.inner_text("#status")
        hands.append(page.inner_text(".own .cards"))
        press(page, "Undo")
    assert hands[0] == hands[1]


def test_a_game_outlasts_a_restart_and_its_tab(page, tmp_path):
    with Server(tmp_path) as server:
        open_saved(page, server, BEGUN)
        press(page, "column 5")
        played = log(page)
        server.kill()
        press(page, "column 6")
        assert "does not answer" in page.inner_text("#error")
        server.start()
        press(page, "Try again")
        assert log(page) == [*played, "Red: 6", "Yellow: 1"]
        page.reload()
        settle(page)
        assert len(log(page)) == 6

        other = page.context.new_page()
        page.close()
        visit(other, server, "connect_four")
        assert len(log(other)) == 6


def test_a_second_tab_does_not_take_over_the_game(page, server):
    open_saved(page, server, BEGUN)
    with page.expect_popup() as duplicate:
        page.evaluate("window.open(location.href) && 0")
    expect(duplicate.value.locator("#fault")).to_contain_text("open in another tab")
    press(duplicate.value, "New game")
    assert not log(duplicate.value)
    page.reload()
    settle(page)
    assert log(page) == MOVES


def test_a_reload_whose_request_fails_keeps_the_game(page, server):
    open_saved(page, server, BEGUN)
    fail(page, "**/api/games/*")
    page.reload()
    expect(page.locator("#fault")).to_contain_text("The server failed")
    press(page, "Try again")
    assert log(page) == MOVES


def test_a_game_that_is_really_gone_is_named_and_followed_by_one_like_it(page, server):
    open_saved(page, server, situations.connect_four("14", opponent="leftmost", seat=1))
    page.evaluate("sessionStorage.connect_four = sessionStorage.connect_four.replace(/[0-9a-f]{32}/, 'gone')")
    page.reload()
    settle(page)
    assert page.inner_text("#error").startswith("That game is closed")
    assert log(page) == ["Red: 1"]


def test_the_opponents_move_is_tried_again(page, server):
    open_saved(page, server, BEGUN)
    fail(page, "**/next", times=2)
    control(page, "column 4").click()
    expect(page.locator("#error")).to_contain_text("keep trying")
    expect(page.locator("#log li")).to_have_count(4)
    assert not page.inner_text("#error")


def test_a_failed_download_or_menu_shows_an_error(page, server):
    open_saved(page, server, BEGUN)
    fail(page, "**/record")
    press(page, "Download record")
    assert "The server failed" in page.inner_text("#error")

    fail(page, "**/menu")
    page.reload()
    expect(page.locator("#error")).to_contain_text("The games could not be listed")
    press(page, "Try again")
    assert log(page) == MOVES


@pytest.mark.parametrize("name", ["Undo", "Back", "New game"])
def test_the_controls_are_disabled_during_a_wait(page, server, name):
    open_saved(page, server, BEGUN)
    held = []
    page.route("**/next", lambda route: held.append(route))
    with page.expect_request("**/next"):
        control(page, "column 4").click()
    assert control(page, name).is_disabled()
    control(page, name).click(force=True)
    assert page.inner_text("#why").startswith("Wait")
    held[0].continue_()
    settle(page)
    assert control(page, name).is_enabled()
    assert len(log(page)) == 4


def test_every_unfinished_game_is_listed_and_can_be_resumed(page, server):
    open_saved(page, server, BEGUN)
    second, third = page.context.new_page(), page.context.new_page()
    open_saved(second, server, situations.connect_four("121212", opponent="leftmost"))
    second.locator("#unfinished button").click()
    expect(second.locator("#error")).to_contain_text("open in another tab")
    press(second, "column 1")
    open_saved(second, server, situations.connect_four("71", opponent="leftmost"))
    page.close()
    second.close()
    visit(third, server, "connect_four")
    assert (log(third), third.locator("#unfinished li").count()) == (["Red: 7", "Yellow: 1"], 1)
    for moves in (MOVES, ["Red: 7", "Yellow: 1"]):
        third.locator("#unfinished button").click()
        settle(third)
        assert log(third) == moves


def test_a_game_that_the_released_page_left_is_taken_up_and_a_closed_one_leaves_the_list(page, server):
    open_saved(page, server, BEGUN)
    page.goto(f"{server.address}/style.css")
    page.evaluate("""() => {
        localStorage.clear();
        localStorage.connect_four = sessionStorage.connect_four;
        sessionStorage.clear();
    }""")
    visit(page, server, "connect_four")
    assert log(page) == MOVES
    page.evaluate("localStorage['connect_four gone'] = JSON.stringify({id: 'gone', opponent: 'best'})")
    press(page, "Back")
    page.locator("#unfinished button").click()
    expect(page.locator("#error")).to_contain_text("That game is closed")
    assert (page.inner_text("#ply"), page.locator("#unfinished").count()) == ("Move 1 of 2", 0)


def test_a_review_outlasts_a_look_at_another_game_and_a_reload_and_keeps_the_focus(page, server):
    open_saved(page, server, situations.connect_four("21314121", width=4, height=4))
    held = []
    page.route("**/review", lambda route: held.append(route))

    def grade_one():
        while not held:
            page.wait_for_timeout(20)
        with page.expect_response("**/review"):
            held.pop().continue_()

    control(page, "Review").click()
    grade_one()
    control(page, "Show move 7").focus()
    grade_one()
    expect(page.locator("#review .exact")).to_have_count(2)
    expect(control(page, "Show move 7")).to_be_focused()
    page.get_by_role("link", name="Blackjack").click()
    page.wait_for_selector(".blackjack")
    grade_one()
    page.get_by_role("link", name="Connect-4").click()
    grade_one()
    expect(page.locator("#review .exact")).to_have_count(4)
    page.unroute("**/review")
    page.reload()
    expect(page.locator("#review .exact")).to_have_count(4)
