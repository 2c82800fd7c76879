"""Takes page.png and review.png, beside this file, from a running `jaxgames play`."""

from pathlib import Path
from shutil import which

from playwright.sync_api import Page, sync_playwright


def press(page: Page, *names: str) -> None:
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()
        page.wait_for_selector("main[aria-busy=false]")


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=which("chromium"))
    page = browser.new_page(viewport={"width": 1120, "height": 820})
    page.set_default_timeout(300_000)
    page.goto("http://127.0.0.1:8642")
    press(page, *["Watch 10,000 rounds"] * 5, "Learner", "Next")
    page.screenshot(path=Path(__file__).with_name("page.png"))

    page.get_by_role("link", name="Connect-4").click()
    page.get_by_label("Opponent").select_option("ntuple")
    press(page, "New game")
    while not page.locator("#status.result").count():
        is_careless = page.locator("#log li").count() >= 10
        if not is_careless:
            press(page, "Hint")
        page.locator(".move" if is_careless else ".move.best").first.click()
        page.wait_for_selector("main[aria-busy=false]")
    press(page, "Review")
    page.get_by_role("button", name="Show move 1", exact=True).wait_for()
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=Path(__file__).with_name("review.png"))
