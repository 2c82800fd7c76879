"""The real command, and a real browser at its page."""

import json
import os
import secrets
import subprocess
import sys

PHONE, PHONE_ON_ITS_SIDE, LAPTOP = (390, 664), (750, 342), (1366, 640)
"""What the browser leaves of each screen."""


class Server:
    """`jaxgames play` on a free port, with its files in `data`."""

    def __init__(self, data, *arguments):
        self.data, self.folder, self.port = data, data / "jaxgames", "0"
        self.start(*arguments)

    def start(self, *arguments):
        command = [sys.executable, "-m", "jaxgames", "play", "--port", self.port, "--no-browser", *arguments]
        environment = os.environ | {"XDG_DATA_HOME": str(self.data)}
        self.process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().split()[2]
        self.port = self.address.rpartition(":")[2]

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()


def settle(page):
    page.wait_for_selector("main[aria-busy=false] #status")


def control(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    control(page, name).click()
    settle(page)


def answer(page, name):
    """Presses a dialog's button, whose effect comes a moment after the click."""
    control(page, name).click()
    page.wait_for_selector("dialog", state="detached")
    settle(page)


def visit(page, server, game):
    page.goto(f"{server.address}/#{game}")
    settle(page)


def new_game(page, **settings):
    for label, option in settings.items():
        page.get_by_label(label.replace("_", " ")).select_option(option)
    press(page, "New game")


def resize(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))


def is_on_screen(page, selector):
    box, size = page.locator(selector).bounding_box(), page.viewport_size
    return all(0 <= box[x] <= size[side] - box[side] for x, side in (("x", "width"), ("y", "height")))


def log(page):
    return page.locator("#log li").all_inner_texts()


def open_saved(page, server, saved):
    """Puts a saved game before the server, and opens it in this tab."""
    name, folder = secrets.token_hex(16), server.folder / "games"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps({"format": 1, "version": 0, **saved}))
    page.goto(f"{server.address}/style.css")
    page.evaluate("([game, id]) => sessionStorage.setItem(game, JSON.stringify({id}))", [saved["game"], name])
    visit(page, server, saved["game"])
