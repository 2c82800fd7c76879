"""The README's first command."""

import json
import runpy
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

TINY = ["--set=games=256", "--set=evaluations=1", "--set=evaluation_games=20"]
SMALLER = {"evaluate": "--games 20", "grade connect_four": "--positions 27 --budget 10000"}


@pytest.fixture
def quickstart(cli, capfd):
    """Runs it in this process, which has the package installed. Gives its commands, and all the output."""
    main = runpy.run_path(ROOT / "quickstart.py")["main"]

    def start(*arguments, added=SMALLER):
        commands, output = [], []

        def run(module, *words):
            commands.append(line := " ".join(words))
            output.append(cli(" ".join([line, *(added[x] for x in added if line.startswith(x))])).out)

        main.__globals__.update(run=run, install=lambda: None, PYTHON=sys.executable)
        main(list(arguments))
        return commands, "".join(output) + capfd.readouterr().out

    return start


def test_train_then_plays_a_match_grades_and_says_how_to_play(quickstart):
    Path("runs/connect_four_quick-1").mkdir(parents=True)
    commands, output = quickstart("train", *TINY, "--set", "tuples=1x4")
    run = "runs/connect_four_quick-2"
    assert commands[0].startswith(f"train connect_four_quick --out {run} --set=games=256")
    assert commands[1:] == [f"evaluate connect_four {run}", f"grade connect_four {run}"]
    assert "thrown away" in output
    python, script, *arguments = output.split()[-4:]
    assert (python, Path(script).resolve(), arguments) == ("python3", ROOT / "quickstart.py", ["play", run])


@pytest.mark.broad
def test_a_config_of_a_game_with_no_solver_is_not_graded(quickstart):
    commands, output = quickstart("train", str(ROOT / "configs" / "euchre_thesis.toml"), *TINY)
    assert commands[1:] == ["evaluate euchre runs/euchre_thesis-1"]
    assert "no exact solver" in output


@pytest.mark.slow
def test_the_first_agent_loses_the_result_in_at_most_7_percent_of_pons_positions(
    quickstart, cli, reference_data
):
    quickstart("train", added={})
    sets = [reference_data / "connect_four" / f"Test_{name}" for name in ("L3_R1", "L2_R1", "L2_R2", "L1_R1")]
    line = f"grade connect_four runs/connect_four_quick-1 {' '.join(map(str, sets))} --budget 2000000000"
    grade = json.loads(cli(f"{line} --json").out)
    assert (grade["positions"], grade["unsolved"]) == (4000, 0)
    assert grade["blunders"] * grade["at_stake"] / 4000 <= 0.07
