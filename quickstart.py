"""Installs jaxgames into .venv, then trains and evaluates a player, opens the games, or runs the tests.

python3 quickstart.py train
python3 quickstart.py play [its arguments]
python3 quickstart.py test [pytest's arguments]
"""

import itertools
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(module: str, *arguments: str, folder: Path = ROOT) -> None:
    print("$", module, *arguments, flush=True)
    try:
        status = subprocess.call([str(PYTHON), "-m", module, *arguments], cwd=folder)
    except KeyboardInterrupt:
        status = 130
    if status:
        sys.exit(status)


def install(requirement: str) -> None:
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    run("pip", "install", "--quiet", "--disable-pip-version-check", "--editable", requirement)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before pip can check.
        sys.exit("jaxgames needs Python 3.11 or later")
    if sys.argv[1:] == ["train"]:
        install(".")
        folders = (f"runs/connect_four_q-{number}" for number in itertools.count(1))
        folder = next(folder for folder in folders if not (ROOT / folder).exists())
        run("jaxgames", "train", "connect_four_q", "--out", folder)
        run("jaxgames", "evaluate", "connect_four", folder, "random", "--seat", "0")
    elif sys.argv[1:2] == ["play"]:
        install(".[play]")
        run("jaxgames", *sys.argv[1:], folder=Path.cwd())
    elif sys.argv[1:2] == ["test"]:
        install(".[test]")
        run("pytest", "--numprocesses", "auto", "--maxprocesses", "4", *sys.argv[2:])
    else:
        print(__doc__, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
