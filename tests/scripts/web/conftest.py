import os
import shutil
import sys

import pytest

from tests.scripts.web.driving import Server

# Playwright drives an ordinary Firefox through WebDriver BiDi, which cannot emulate reduced motion.
NO_MEDIA_EMULATION = dict.fromkeys(["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null")
BROWSERS = {
    "chromium": (("chromium", "chromium-browser"), {"args": ["--force-prefers-reduced-motion"]}),
    "firefox": (
        ("firefox-esr", "firefox"),
        {"channel": "moz-firefox", "firefox_user_prefs": {"ui.prefersReducedMotion": 1}},
    ),
}


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    name = "firefox" if os.environ.get("TEST_BROWSER") == "firefox" else "chromium"
    commands, options = BROWSERS[name]
    path = os.environ.get(name.upper()) or next(filter(None, map(shutil.which, commands)), None)
    if not path or sys.platform != "linux":  # Elsewhere, XDG_DATA_HOME may not spare the user's own learner.
        pytest.skip(f"this needs Linux, and {name} on the PATH or in {name.upper()}")
    with sync_playwright() as playwright:
        yield getattr(playwright, name).launch(executable_path=path, **options)


@pytest.fixture
def page(browser):
    """Fails the test if the page has an error, or asks another host for anything."""
    context, faults = browser.new_context(**NO_MEDIA_EMULATION), []
    context.set_default_timeout(120_000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    yield context.new_page()
    context.close()
    assert not faults
