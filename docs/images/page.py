"""Takes page.png, beside this file, from a running `jaxgames play`."""

from pathlib import Path
from shutil import which

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=which("chromium"))
    page = browser.new_page(viewport={"width": 1120, "height": 820})
    page.goto("http://127.0.0.1:8642")
    page.wait_for_selector("main[aria-busy=false] #status")
    for name in ["Watch 10,000 rounds"] * 5 + ["Learner", "Next"]:
        page.get_by_role("button", name=name).click()
        page.wait_for_selector("main[aria-busy=false]")
    page.screenshot(path=Path(__file__).with_suffix(".png"))
