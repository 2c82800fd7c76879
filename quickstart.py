"""Installs jaxgames into .venv, and then trains and grades an agent, opens the games, or runs the tests.

python3 quickstart.py train [CONFIG] [--set KEY=VALUE]...
python3 quickstart.py play [its arguments]
python3 quickstart.py test [pytest's arguments]
"""

from __future__ import annotations

import argparse
import itertools
import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
ASK_GAME = (
    "import sys, jaxgames, jaxgames.trees.tree as trees; game = jaxgames.make(sys.argv[1]); "
    "print(bool(game.solver) or trees.has_tree(game), bool(game.picture))"
)


def run(module: str, *arguments: str) -> None:
    print("\n$", module, shlex.join(arguments), flush=True)
    try:
        status = subprocess.call([str(PYTHON), "-m", module, *arguments])
    except KeyboardInterrupt:
        status = 130
    if status:
        sys.exit(status)


def install(extras: str = "") -> None:
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    run("pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f"{ROOT}{extras}")


def train(arguments: list[str]) -> None:
    import tomllib  # Here, so that an older Python gets as far as the message in `main`.

    parser = argparse.ArgumentParser("python3 quickstart.py train", description="Train, match and grade.")
    parser.add_argument(
        "config", nargs="?", default="connect_four_quick", help="a shipped config or a TOML file"
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change one setting")
    asked = parser.parse_args(arguments)
    install()

    folders = (f"runs/{Path(asked.config).stem}-{number}" for number in itertools.count(1))
    folder = next(folder for folder in folders if not Path(folder).exists())
    run("jaxgames", "train", asked.config, "--out", folder, *(f"--set={change}" for change in asked.set))

    config = tomllib.loads(Path(folder, "config.toml").read_text(encoding="utf-8"))
    run("jaxgames", "evaluate", config["game"], folder)
    answers = subprocess.check_output([str(PYTHON), "-c", ASK_GAME, config["game"]], text=True)
    has_solver, has_picture = (answer == "True" for answer in answers.split())
    if has_solver:
        run("jaxgames", "grade", config["game"], folder)
    else:
        print(f"\n{config['game']} has no exact solver, so there is no grade against perfect play.")
    if has_picture:
        print(f"\nTo play against this agent in your browser, run:\n\n    {play_command(folder)}\n")


def play_command(folder: str) -> str:
    return shlex.join(["python3", os.path.relpath(ROOT / "quickstart.py"), "play", folder])


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before pip can check.
        sys.exit("jaxgames needs Python 3.11 or later")
    command, *rest = arguments or [""]
    if command == "train":
        train(rest)
    elif command == "play":
        install("[play]")
        run("jaxgames", "play", *rest)
    elif command == "test":
        install("[test]")
        os.chdir(ROOT)
        run("pytest", "--numprocesses", "auto", "--maxprocesses", "4", "--dist", "loadgroup", *rest)
    else:
        print(__doc__, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main(sys.argv[1:])
