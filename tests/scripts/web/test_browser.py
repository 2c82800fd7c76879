"""Whole games in a real browser, against the real command: by keyboard, on a phone, and in every variant."""

import httpx
import pytest
from playwright.sync_api import expect

import jaxgames
from tests.helpers import RELEASE, slow
from tests.scripts.web import situations
from tests.scripts.web.driving import (
    LAPTOP,
    PHONE,
    PHONE_ON_ITS_SIDE,
    Server,
    control,
    is_on_screen,
    log,
    new_game,
    open_saved,
    press,
    resize,
    settle,
    visit,
)

pytestmark = pytest.mark.broad
MOST_KEYED = 25


def play_out(page, server, game):
    """The rest of a long game is played past the page, which then reloads."""
    url = f"{server.address}/api/games/" + page.evaluate(f"JSON.parse(sessionStorage.{game}).id")
    with httpx.Client(timeout=120, trust_env=False) as client:
        view = client.get(url).json()
        while not view["over"]:
            move = {"action": view["moves"][0]["action"]} if view["moves"] else {}
            body = {"version": view["version"], **move}
            view = client.post(f"{url}/{'move' if move else 'next'}", json=body).json()
    page.reload()
    settle(page)


@pytest.mark.parametrize(
    ("name", "choices", "options", "seat"),
    [
        ("connect_four", {}, {}, 1),
        ("othello", {"Size": "4 × 4"}, {"size": 4}, 0),
        slow("euchre", {"Rule_set": "full"}, {"rules": "full"}, 0),
        slow("sergeant_major", {"Rule_set": "full"}, {"rules": "full"}, 1),
        slow("oh_hell", {"Size": "5 players"}, {"players": 5}, 4),
        slow("five_hundred", {}, {}, 3),
    ],
)
def test_a_whole_game_by_keyboard_on_a_phone(page, server, tmp_path, name, choices, options, seat):
    game = jaxgames.make(name, **options)
    resize(page, (360, 640))
    visit(page, server, name)
    new_game(page, **choices, Opponent="random", Your_seat=game.seat_names[seat])
    places = set()
    for _ in range(MOST_KEYED):
        if page.locator("#status.result").count():
            break
        places.add(page.evaluate("document.getElementById('table').offsetTop"))
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        settle(page)
        assert not page.inner_text("#error")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    play_out(page, server, name)
    assert places == {page.evaluate("document.getElementById('table').offsetTop")}, "the table has jumped"
    assert page.inner_text("#news"), "no reason is given for the end"

    with page.expect_download() as download:
        press(page, "Download record")
    path = tmp_path / download.value.suggested_filename
    download.value.save_as(path)
    games = jaxgames.read_games(game, path)
    assert games.finished[0]
    assert games.trajectories.live.sum() == len(log(page))
    assert ("You win" in page.inner_text("#status")) == (games.results[0, seat] > 0)

    press(page, "First")
    assert page.inner_text("#status").startswith("Replay")
    page.keyboard.press("Enter")
    settle(page)
    assert not page.locator(".move, #log li").count()
    assert control(page, "Undo").is_disabled()


def test_the_page_opens_against_the_run_that_was_named(page, tmp_path):
    with Server(tmp_path, str(RELEASE / "saved_runs" / "ntuple_td_format_1")) as server:
        page.goto(server.address)
        settle(page)
        assert page.inner_text("#players") == "You are Red, against run 1: ntuple_td_format_1"


def test_a_small_board_offers_only_the_players_that_can_play_it(page, server):
    visit(page, server, "connect_four")
    page.get_by_label("Opponent").select_option("ntuple")
    page.get_by_label("Size").select_option("4 × 4")
    assert page.locator("#Opponent option").all_inner_texts() == ["best", "leftmost", "random"]


@pytest.mark.parametrize("size", [PHONE, PHONE_ON_ITS_SIDE, LAPTOP])
@pytest.mark.parametrize("name", ["connect_four", "othello", "euchre"])
def test_a_new_game_has_its_whole_table_on_the_screen(page, server, name, size):
    resize(page, size)
    open_saved(page, server, situations.saved_game(name))
    press(page, "New game")
    assert is_on_screen(page, "#table")
    assert is_on_screen(page, "#status")


def test_the_keys_are_listed_and_a_held_key_acts_once(page, server):
    open_saved(page, server, situations.connect_four("", opponent="leftmost"))
    assert "1 to 7 drop a disc" in page.inner_text("#keys")
    control(page, "column 4").focus()
    for key in ("Enter", "6"):
        for _ in range(3):
            page.keyboard.down(key)
            settle(page)
        page.keyboard.up(key)
    assert log(page) == ["Red: 4", "Yellow: 1", "Red: 6", "Yellow: 1"]


def contrast(*colours):
    """WCAG's ratio."""

    def luminance(colour):
        shares = [int(x) / 255 for x in colour.removeprefix("rgb(").removesuffix(")").split(",")]
        linear = [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in shares]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def test_a_card_that_may_not_be_played_is_legible_and_says_why(page, server):
    def bars_a_red_card(view):
        return any(x[-1] in "♦♥" and x not in [move["name"] for move in view["moves"]] for x in view["own"])

    open_saved(page, server, situations.first_where(bars_a_red_card, "euchre"))
    card = page.locator(".barred.red").first
    ink, paper, opacity = card.evaluate(
        "x => ['color', 'backgroundColor', 'opacity'].map((name) => getComputedStyle(x)[name])"
    )
    assert (contrast(ink, paper) >= 4.5, opacity) == (True, "1")
    card.click(force=True)
    assert page.inner_text("#why").startswith("You must follow")


@pytest.mark.slow
def test_estimates_on_a_phone_are_large_and_have_no_sign_like_a_minus(page, server):
    resize(page, PHONE)
    visit(page, server, "othello")
    page.locator(".move").first.click()
    expect(page.locator("#log li")).to_have_count(2)
    settle(page)
    press(page, "Hint")
    assert "estimates" in page.inner_text("#hint")
    assert {label[0] for label in page.locator(".move").all_inner_texts()} == {"≈"}
    assert page.locator(".move").first.evaluate("x => parseFloat(getComputedStyle(x).fontSize)") >= 14
    press(page, "Undo")
    assert page.locator(".disc").count() == 4


@pytest.mark.parametrize(("name", "options"), [("oh_hell", {})])
def test_every_bid_has_a_hint(page, server, name, options):
    open_saved(page, server, situations.first_where(lambda view: len(view["moves"]) > 2, name, **options))
    assert "Your turn to bid" in page.inner_text("#status")
    press(page, "Hint")
    shares = [int(x.removesuffix("%")) for x in page.locator("#choices small").all_inner_texts()]
    assert len(shares) == page.locator(".move").count()
    assert sum(shares) == pytest.approx(100, abs=3)
    assert page.locator("#choices .best").count() == 1


def test_the_bids_that_are_left_have_a_row_for_each_number_of_tricks(page, server):
    def is_ragged(view):
        return len(view["moves"]) > 12 and len(view["moves"]) % 5 != 1 and view["moves"][0]["name"] == "pass"

    open_saved(page, server, situations.first_where(is_ragged, "five_hundred"))
    bids = page.locator("#choices [aria-label^='bid 9']").all()
    assert len(bids) == 5
    assert len({round(bid.bounding_box()["y"]) for bid in bids}) == 1
