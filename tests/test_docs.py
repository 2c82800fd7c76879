"""The examples, links and figures in the README and the docs."""

import re
import runpy
import shlex
import shutil

import pytest

from jaxgames.scripts.cli import main
from tests.helpers import ROOT, broad

PAGES = {
    str(page.relative_to(ROOT)): page
    for page in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
}
# The last value of an option counts, so these shrink a command. Matches of one size share their compilation.
SMALL = {
    "train": "--set games=256 --set evaluations=1 --set evaluation_games=20",
    "train connect_four_quick": "--set tuples=1x4",
    "train euchre": "--set games=4 --set batch_size=4",
    "evaluate": "--games 20",
    "exploit": "--games 256 --set evaluations=1 --set evaluation_games=20",
    "grade connect_four": "--positions 27 --budget 10000",
    "solve connect_four": "--budget 10000",
}

# Other quick tests run commands like those of these pages, so only the slow test runs the pages' own.
TESTED_ELSEWHERE = (
    "docs/own_learner.md",
    "docs/sweeps.md",
    "docs/resuming.md",
    "docs/self_play.md",
    "docs/exploitability.md",
    "docs/comparing.md",
    "docs/imitation.md",
)


def read(name):
    return PAGES[name].read_text(encoding="utf-8")


def examples(name):
    """In the page's order: each Python block, and each line of a shell block that runs `jaxgames`.

    A block that is marked `py` takes long, so only the slow test runs it.
    """
    for language, block in re.findall(r"^```(python|py|sh)\n(.*?)^```", read(name), re.DOTALL | re.MULTILINE):
        if language != "sh":
            yield language, block
        else:
            yield from ((language, line) for line in block.splitlines() if line.startswith("jaxgames "))


def run_examples(name, added_options, languages=("python", "py", "sh")):
    namespace = {"__name__": __name__}
    for language, code in examples(name):
        if name == "README.md":  # A reader may paste any one of them.
            namespace = {"__name__": __name__}
        if language not in languages:
            continue
        if language != "sh":
            exec(compile(code, name, "exec"), namespace)
        else:
            added = [
                text
                for command, text in added_options.items()
                if re.match(rf"jaxgames (--import \S+ )?{command}", code)
            ]
            assert main(shlex.split(code, comments=True)[1:] + " ".join(added).split()) == 0, code


@pytest.fixture
def user(tmp_path, monkeypatch, registries):
    """An empty folder to work in. `jaxgames play` builds its app, and returns where it would serve it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / name)
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)
    shutil.copytree(ROOT / "examples", "examples")
    return {"play": "--port 0 --no-browser"}


@pytest.mark.parametrize("name", [x if x == "README.md" else broad(x) for x in PAGES if any(examples(x))])
def test_examples_run(name, user):
    run_examples(name, user | SMALL, ("python",) if name in TESTED_ELSEWHERE else ("python", "sh"))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PAGES if {"py", "sh"} & dict(examples(name)).keys()])
def test_examples_run_at_full_size(name, user):
    run_examples(name, user)


SPEED, GPU, STRENGTH = "docs/speed.md", "docs/speed.md#On a GPU", "docs/studies/records/report.md"
LOOP, CARDS = f"{SPEED}#A policy's loop", f"{STRENGTH}#Card players"
BOARDS = "Connect-4", "Othello"
TRICKS = {"Euchre": ", simple", "Sergeant-Major": ", simple", "Oh Hell": "", "Five Hundred": ""}
# Text of the README, the page that it repeats, and the text there. Each {} is a figure that both must share.
FIGURES = [
    ("a win or a draw in {}% of", "docs/tutorial.md", "agent has about {}%"),
    *(
        (f"| {x} | {{}}M | **{{}}×** | {{}}×", LOOP, f"| {x} | {{}}M | **{{}}×** | ... | {{}}× |")
        for x in BOARDS
    ),
    *((f"| {x} | ...** | ... | {{}}× |", GPU, f"| {x} | policy loop | ...M, **{{}}×**") for x in BOARDS),
    *((f"| {x} | {{}}M |", LOOP, f"| {x} | {{}}M |") for x in TRICKS),
    ("first 12 plies | {}%", STRENGTH, "`best`, moving first against BitBully | ... | {}% ["),
    ("GRhino at level 4, in {} games | {}%", STRENGTH, "GRhino at level 4 | {} | {}% ["),
    *(
        (f"| {x} | ...rule-based... | {{}}%", CARDS, f"| {x}{rules} | `basic` | ... | {{}}% [")
        for x, rules in TRICKS.items()
    ),
]


def find(template, text):
    """The one place where a text fits a template, in which `...` stands for any part of a line."""
    pattern = re.escape(template).replace(r"\{\}", r"(\d[\d.,]*)").replace(r"\.\.\.", ".*?")
    (found,) = re.finditer(pattern, text)
    return found


@pytest.mark.parametrize(("quoted", "page", "source"), FIGURES)
def test_the_readme_repeats_the_figures_of_its_pages(quoted, page, source):
    name, _, heading = page.partition("#")
    text = read(name).split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else read(name)
    assert find(quoted, read("README.md")).groups() == find(source, text).groups()


def test_the_tables_of_config_keys_follow_from_the_settings():
    page = runpy.run_path(ROOT / "docs" / "config_keys.py")["updated_page"]()
    assert page == read("docs/config_keys.md"), "run python docs/config_keys.py"


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(name)):
        target = PAGES[name].parent / path if path else PAGES[name]
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
