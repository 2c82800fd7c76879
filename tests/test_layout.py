"""What imports what."""

import ast
import graphlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jaxgames
from tests.helpers import ROOT

PACKAGES = {"jaxgames": "jaxgames"} | {f"jaxgames.{name}": name for name in ("agents", "configs", "scripts")}
PROBE = """
import sys, jax
settings = dict(jax.config.values)
import jaxgames.interop
games = [jaxgames.make(name) for name in jaxgames.available_games()]
heavy = {"flax", "optax", "orbax", "matplotlib", "pydantic", "typer", "scipy.stats", "jaxgames.agents"}
heavy |= {"pgx", "gymnasium", "pettingzoo", "gymnax", "fastapi"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
assert settings.items() <= jax.config.values.items()
jax.config.update("jax_num_cpu_devices", 3)  # Refused once any array has started a back end.
assert len(jax.devices("cpu")) == 3
"""


def test_importing_is_light_and_starts_no_back_end():
    done = subprocess.run([sys.executable, "-c", PROBE], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def sources():
    """Each module's name, with its file. `python -m jaxgames` is left out, since nothing imports it."""
    found = {}
    for package, folder in PACKAGES.items():
        for directory, _, names in os.walk(ROOT / folder):  # It follows no links.
            for path in (Path(directory, name) for name in names if name.endswith(".py")):
                parts = path.relative_to(ROOT / folder).with_suffix("").parts
                found[".".join([package, *parts]).removesuffix(".__init__")] = path
    for package in "jaxgames", "jaxgames.agents":  # A stub lists what the package imports at first use.
        found[package] = found[package].with_suffix(".pyi")
    return {name: path for name, path in found.items() if name != "jaxgames.__main__"}


def imports_of(module, text, modules):
    """Wherever they stand, in functions and for types too. Importing a module runs its packages first."""
    named = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            named |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = ".".join(filter(None, [module * node.level, node.module]))  # Only stubs are relative.
            inner = {f"{source}.{alias.name}" for alias in node.names}
            named |= {name if name in modules else source for name in inner}
    packages = {name.rsplit(".", cut)[0] for name in named for cut in range(1, name.count(".") + 1)}
    not_its_own = {package for package in packages if not f"{module}.".startswith(f"{package}.")}
    return (named | not_its_own) & set(modules)


def import_graph(texts):
    return {module: imports_of(module, text, texts) for module, text in texts.items()}


SOURCES = {module: path.read_text(encoding="utf-8") for module, path in sources().items()}
GRAPH = import_graph(SOURCES)


def within(module, *packages):
    return any(f"{module}.".startswith(f"jaxgames.{package}.") for package in packages)


def test_no_imports_form_a_circle():
    assert len(GRAPH) > 100
    graphlib.TopologicalSorter(GRAPH).prepare()


@pytest.mark.parametrize(
    "back",
    [
        "def f():\n    from p.a import x",
        "if TYPE_CHECKING:\n    import p.a",
        "from p import a",
        "from p.q import c",  # This runs the package's own import of p.a.
    ],
)
def test_a_hidden_circle_would_be_found(back):
    texts = {"p": "", "p.a": "from p.b import y", "p.b": back, "p.q": "import p.a", "p.q.c": ""}
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph(texts)).prepare()


def test_imports_run_one_way():
    def layer(module):
        return 2 if within(module, "scripts") else 1 if within(module, "agents", "configs") else 0

    assert [(a, b) for a, imported in GRAPH.items() for b in imported if layer(b) > layer(a)] == []


def test_shared_code_names_no_game():
    shared = "core", "evaluation", "records", "pictures", "interop", "scripts.commands", "scripts.web"
    games = [jaxgames.make(name) for name in jaxgames.available_games()]
    homes = [type(game).__module__.removeprefix("jaxgames.").removesuffix(".game") for game in games]
    names = {game.name for game in games}
    for module, text in SOURCES.items():
        if within(module, *shared) and not within(module, "scripts.web.blackjack"):
            assert not [other for other in GRAPH[module] if within(other, *homes)], module
            constants = {node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)}
            assert not constants & names, module


@pytest.mark.broad
def test_the_commands_run_in_a_clone_without_symbolic_links(tmp_path):
    for folder in PACKAGES.values():
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True)
    for link in filter(Path.is_symlink, list((tmp_path / "jaxgames").iterdir())):
        target = link.readlink()
        link.unlink()
        link.write_text(str(target))  # As Git does.
    probe = "import jaxgames.scripts.commands.train as x; print(x.__file__, x.find_config('blackjack_q'))"
    done = subprocess.run([sys.executable, "-c", probe], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.count(str(tmp_path)) == 2, done.stderr


@pytest.mark.broad
@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"jax", "numpy"}),
        ("--version", {"jax", "numpy"}),
        ("trian", {"jax", "numpy"}),
        ("evaluate connect_four leftmost --games 100", {"orbax", "matplotlib", "scipy.stats", "optax"}),
    ],
)
def test_a_command_imports_only_what_it_uses(line, unwanted):
    probe = "import sys; from jaxgames.scripts.cli import main; main(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", probe, *line.split()], capture_output=True, text=True)
    imported = set(done.stdout.splitlines()[-1].split())
    assert "typer" in imported
    assert not imported & unwanted


FIRST_IMPORT = """
import pytest
import jaxgames.boards.othello.game, jaxgames.agents.learners.ppo
from jaxgames.agents import PPO, register_learner, register_player
from jaxgames.registry import available_games

assert available_games()[:3] == ("blackjack", "connect_four", "othello")
with pytest.raises(ValueError, match="already registered"):
    register_learner("tabular_q")(type("Mine", (PPO,), {"__module__": "mine"}))
with pytest.raises(ValueError, match="already registered"):
    register_player("random")(lambda game: game.random_action)
assert jaxgames.records.Games is jaxgames.Games
assert all(hasattr(x, name) for x in (jaxgames, jaxgames.agents) for name in x.__all__)
assert not hasattr(jaxgames, "nothing")
"""


@pytest.mark.broad
def test_what_is_registered_does_not_depend_on_what_was_imported_first():
    done = subprocess.run([sys.executable, "-c", FIRST_IMPORT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
