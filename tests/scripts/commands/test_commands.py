import csv
import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.agents.runs.tools import finish, start
from tests.helpers import RELEASE

SMALL = (
    "train connect_four_q --set games=2048 --set capacity=40000 --set evaluations=2 --set evaluation_games=50"
)


@pytest.mark.slow
def test_the_shipped_config_takes_95_percent_from_random(cli):
    trained = cli("train connect_four_q --out run")
    assert "100%" in trained.err
    assert "warning" not in trained.err
    result = json.loads(cli("evaluate connect_four run random --json").out)
    assert result["win"] + result["draw"] / 2 > result["win_interval"][0] > 0.95

    assert sorted(path.name for path in Path("run").iterdir()) == [
        "checkpoints",
        "config.toml",
        "learning_curve.png",
        "metrics.csv",
        "run.json",
        "weights.safetensors",
    ]
    assert json.loads(Path("run/run.json").read_text())["format_version"] == 4
    assert {"seed", "learning_rate", "discount", "evaluations"} <= set(
        tomllib.loads(Path("run/config.toml").read_text())
    )
    rows = list(csv.DictReader(Path("run/metrics.csv").read_text().splitlines()))
    assert len(rows) == 50
    assert float(rows[0]["win"]) < float(rows[-1]["win"])


@pytest.mark.broad
def test_a_full_table_is_reported(cli):
    assert "the table filled up at 100 positions" in cli(f"{SMALL} --set capacity=100").err


def test_evaluate_prints_what_it_gives_as_json(cli):
    line = "evaluate connect_four leftmost --games 300"
    result, text = json.loads(cli(f"{line} --json").out), cli(line).out
    assert result["games"] == 300
    assert "leftmost against random" in text
    for share in ("win", "draw", "loss"):
        low, high = result[f"{share}_interval"]
        assert low <= result[share] <= high
        assert f"{low:.2%} to {high:.2%}" in text
    assert json.loads(cli(f"{line} random --json").out) == result
    assert json.loads(cli(f"{line} --json --seed 1").out) != result


@pytest.mark.broad
def test_a_name_with_colons_is_printed_as_it_is(cli):
    shutil.copytree(RELEASE / "saved_runs" / "tabular_q_format_1", "run:100:a")
    assert "run:100:a" in cli("evaluate connect_four run:100:a random --round-robin --games 2").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fly", "unknown command 'fly'; valid choices: train, evaluate"),
        ("evaluate chess random", "connect_four, othello"),
        ("evaluate othello leftmost", "unknown othello player 'leftmost'; valid choices: random"),
        ("evaluate othello random runs/none", "or the folder of a training run"),
        ("evaluate othello .", "not a training run"),
        ("evaluate othello", "PLAYER"),
        ("evaluate othello random random random", "1 opponent"),
        ("evaluate othello random --games 0", "--games"),
        ("evaluate othello random --games many", "--games"),
        ("evaluate othello random --seat 2", "valid choices: 0, 1"),
        ("evaluate othello random --seed -1", "--seed"),
        ("evaluate othello random --rules full", "unknown othello option 'rules'"),
        ("evaluate othello random --option size", "key=value"),
        ("evaluate othello random --option name=x", "unknown othello option 'name'"),
        ("evaluate othello random --fast", "--fast"),
        ("train nothing", "connect_four_q"),
        ("train connect_four_q --set alpha=1", "learning_rate"),
        ("train connect_four_q --set learning_rate=0", "learning_rate must be greater than 0"),
        ("train connect_four_q --set game=go", "unknown game 'go'"),
        ("train connect_four_q --set opponent=nobody", "random, leftmost"),
        ("train connect_four_q --set seat=2", "no seat 2"),
        ("train connect_four_q --set capacity=1e12", "capacity must be an integer from 1 to"),
        ("train blackjack_q --seeds 0", "--seeds"),
        ("train blackjack_q --seeds 10001", "at most 10,000 members"),
        ("train blackjack_q --seeds 2 --set seed=4294967295", "the largest is"),
        ("train blackjack_q --seeds 2 --sweep seed=1,2", "not both"),
        ("train blackjack_q --sweep discount", "key=value"),
        ("train blackjack_q --sweep discount=", "has no values"),
        ("train blackjack_q --sweep discount=1,1", "a value twice"),
        ("train blackjack_q --sweep discount=1 --sweep discount=0.5", "swept twice"),
        ("train blackjack_q --sweep discount=1,2", "discount must be"),
        ("train blackjack_q --sweep gamma=1", "discount"),
        ("train blackjack_q --distributed", "add --seeds"),
        ("train blackjack_q --seeds 2 --process 2/2", "like 0/2"),
        ("reproduce nothing", "connect_four"),
        ("evaluate blackjack optimal random", "0 opponent"),
        ("evaluate blackjack optimal --option decks=9", "1 to 8"),
        ("solve euchre", "valid choices: blackjack, connect_four, othello"),
        ("solve othello", "takes a POSITION"),
        ("solve othello f5f5", "move 2 ('f5') is illegal"),
        ("solve connect_four 1212121", "the game is over"),
        ("solve blackjack 16", "takes no POSITION"),
        ("grade othello random none.obf", "none.obf: No such file"),
        ("evaluate othello random --round-robin", "at least two"),
        ("evaluate blackjack smart greedy --round-robin", "one seat"),
        ("solve blackjack --rules vegas", "simple, sutton_barto, casino"),
        ("grade blackjack Rules.txt", "greedy, smart, optimal"),
        ("train blackjack_rules --set game=othello", "valid choices: blackjack"),
        ("train blackjack_rules --set hit_rules=[{up_card=11,hit_below=19}]", "hit_rules[0].up_card must be"),
        ("train blackjack_rules --set hit_rules=[{up=8}]", "hit_rules[0].up"),
        ("train blackjack_q --set rules=casino", "game_options.rules"),
        ("train blackjack_rules --set hit_rules=[[8,19]]", "up_card = 8"),
        ("train connect_four_ngnet --set game=blackjack", "connect_four, othello"),
        ("train blackjack_lin --set features=[3]", "from 0 to 2"),
        ("bench chess", "connect_four, othello"),
        ("bench --batch 0", "--batch"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(cli, line, message):
    failed = cli(line, status=2)
    assert failed.out == ""
    assert failed.err.count("\n") == 1
    assert message in failed.err
    assert not list(Path().iterdir())


@pytest.mark.broad
def test_the_installed_command_exits_with_2():
    program = Path(sys.executable).with_name("jaxgames")
    done = subprocess.run([program, "evaluate", "chess", "random"], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("error: unknown game")


@pytest.mark.broad
def test_output_in_a_narrow_encoding_loses_nothing(cli):
    Path("♠.txt").write_text("1212")
    line = "connect_four --option width=4 --option height=4"
    assert "Best: 1" in finish(start(f"solve {line} 121212", PYTHONIOENCODING="cp1252"))[0]
    assert r"\u2660.txt" in finish(start(f"grade {line} random ♠.txt", PYTHONIOENCODING="cp1252"))[0]
