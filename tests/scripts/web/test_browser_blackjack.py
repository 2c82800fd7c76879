"""The Blackjack window in a real browser."""

import re

import pytest

from jaxgames.blackjack.state import HIT, NATURAL, STAND
from jaxgames.scripts.web.blackjack.learner import StoredLearner
from tests.scripts.web import situations
from tests.scripts.web.driving import Server, answer, control, open_saved, press, settle, visit

pytestmark = pytest.mark.broad


def finish_round(page, key):
    while not page.locator("#status.result").count():
        page.keyboard.press(key)
        settle(page)


def upload(page, text):
    with page.expect_response("**/learner/rules"):
        page.set_input_files("input", {"name": "Rules.txt", "mimeType": "text/plain", "buffer": text})
    settle(page)


def forget(page):
    control(page, "Forget").click()
    answer(page, "Forget it")


def test_every_mode(page, server):
    visit(page, server, "blackjack")
    assert page.locator(".card.back").count() == 1
    finish_round(page, "s")
    assert re.fullmatch(r"You stay on (soft )?\d+\.", page.inner_text("#told"))
    assert not page.locator(".card.back").count()
    reasons = {"Auto": "against", "Greedy": "dealer", "Learner": "values", "Rule selection": "against"}
    for mode, reason in reasons.items():
        press(page, mode)
        assert control(page, "Hit").is_disabled()
        finish_round(page, "n")
        assert re.match(
            rf"{mode} (hits|stays) on (soft )?\d+: .*({reason}|natural)", page.inner_text("#told")
        )
        assert sum(map(int, re.findall(r"\d+", page.inner_text("#tally")))) == 1
    assert "Against 8, hit below 19" in page.inner_text("#rules")


def test_naturals_are_named_and_must_stay(page, server, tmp_path):
    learner = StoredLearner(tmp_path)
    natural = situations.blackjack_round(learner, lambda x: x.has(NATURAL) and not x.dealer_has_natural)
    open_saved(page, server, natural)
    assert page.inner_text("#status") == control(page, "Hit").get_attribute("title") == "A natural must stay."
    assert control(page, "Hit").is_disabled()
    assert page.inner_text(".hand h3 >> nth=1") == "Player: 21, a natural"
    press(page, "Learner")
    press(page, "Next")
    assert page.inner_text("#told") == "Learner stays on 21: a natural must stay."
    assert page.inner_text("#reason") == "The player's natural wins."

    def has_21_against_a_natural(state):
        return state.dealer_has_natural and not state.forfeited and int(state.hand) % 32 == 21

    open_saved(page, server, situations.blackjack_round(learner, has_21_against_a_natural, [HIT, STAND]))
    press(page, "Hit")
    press(page, "Stay")
    assert page.inner_text(".hand h3 >> nth=0") == "Dealer: 21, a natural"
    assert page.inner_text("#reason") == "The dealer's natural beats a 21 of more cards."


def test_a_damaged_table_blocks_nothing_and_every_old_table_is_kept(page, tmp_path):
    rule = b"dealer's card =6 Player's card =19 Action =1 Q-Value =-0.5\n"
    (tmp_path / "jaxgames").mkdir()
    (tmp_path / "jaxgames" / "Rules.txt").write_bytes(rule + b"a stray line")
    with Server(tmp_path) as server:
        visit(page, server, "connect_four")
        page.get_by_role("link", name="Blackjack").click()
        assert "line 2: cannot read 'a stray line'" in page.inner_text(".panel .warning")
        finish_round(page, "s")
        forget(page)
        assert "Rules.previous.txt" in page.inner_text("#replaced")
        upload(page, rule)
        assert "1 of the table's 360 values. The other 359 are now 0." in page.inner_text("#replaced")
        upload(page, rule + b"a stray line")
        assert ("stray" in page.inner_text("#error"), page.locator("#replaced").count()) == (True, 0)
        forget(page)
    assert (server.folder / "Rules.previous.1.txt").read_bytes() == rule + b"a stray line"
    assert rule in (server.folder / "Rules.previous.txt").read_bytes()


@pytest.mark.slow
def test_the_learner_fills_its_chart_and_outlasts_a_restart(page, tmp_path):
    with Server(tmp_path) as server:
        visit(page, server, "blackjack")
        assert page.locator("#learnt .blank").count() == 180
        press(page, "Watch 10,000 rounds")
        assert page.locator("#learnt .blank").count() < 10
        finish_round(page, "s")
        taught, table = page.inner_text("#learnt"), page.inner_text(".round")
        server.kill()
        server.start()
        page.reload()
        settle(page)
        assert (page.inner_text("#learnt"), page.inner_text(".round")) == (taught, table)
        with page.expect_download() as download:
            press(page, "Download Rules.txt")

        upload(page, b"dealer's card =<img src=x>")
        assert "<img src=x>" in page.inner_text("#error")
        assert page.inner_text("#learnt") == taught
        forget(page)
        assert page.locator("#learnt .blank").count() == 180
        upload(page, download.value.path().read_bytes())
        assert page.inner_text("#learnt") == taught
