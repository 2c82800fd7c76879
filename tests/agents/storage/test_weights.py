import json
import re
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest
from safetensors import numpy as tensors

import jaxgames
from jaxgames.agents import load
from jaxgames.agents.runs import checkpoint as weights
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import find_config
from jaxgames.scripts.cli import main
from jaxgames.scripts.shipped import oh_hell_network
from tests.agents.storage.test_runs import SAVED_RUNS
from tests.helpers import ROOT

OTHELLO, CONNECT_FOUR = jaxgames.make("othello"), jaxgames.make("connect_four")
SHIPPED = weights.SHIPPED / "ngnet.safetensors"


def test_a_run_and_its_weights_of_format_1_hold_a_network_for_each_seat():
    run = SAVED_RUNS / "minmax_rl_format_1"
    stored = tensors.load_file(run / "weights.safetensors")
    for player in (run, run / "weights.safetensors"):
        found = [policy.value.params["weights"] for policy in load(player, CONNECT_FOUR).policies]
        np.testing.assert_array_equal(found, stored["params.weights"])


@pytest.mark.parametrize("path", sorted(weights.SHIPPED.glob("*.safetensors")), ids=lambda path: path.stem)
def test_a_shipped_player_carries_the_config_of_its_documented_command(path):
    with weights.safetensors.safe_open(path, "numpy") as file:
        carried = json.loads(file.metadata()["config"])
    if path.stem == "oh_hell_any":  # A script of its own trains it.
        assert carried == oh_hell_network.settings().model_dump(exclude_none=True)
        return
    name = "othello_ngnet" if path == SHIPPED else path.stem
    pages = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("cards.md", "search.md"))
    changes = re.findall(rf"jaxgames train {name}((?: --set [\w=.]+)+)", pages) or [""]
    documented = read_config(find_config(name), changes[0].split()[1::2]).model_dump(exclude_none=True)
    is_second_stage = "start_from" in changes[0]  # The first stage's folder may have any name.
    assert carried == documented | ({"start_from": carried["start_from"]} if is_second_stage else {})


def test_the_shipped_weights_stay_small():
    assert sum(path.stat().st_size for path in weights.SHIPPED.iterdir()) < 40e6


def test_wrong_weights_are_named(tmp_path):
    path = Path(shutil.copy(SHIPPED, tmp_path))
    with pytest.raises(jaxgames.InputError, match="plays othello, not connect_four"):
        load(path, CONNECT_FOUR)
    tensors.save_file(tensors.load_file(SHIPPED), path, {"format_version": "9"})
    with pytest.raises(jaxgames.InputError, match="upgrade jaxgames"):
        load(path, OTHELLO)
    path.write_bytes(SHIPPED.read_bytes()[:-9])
    with pytest.raises(jaxgames.InputError, match="damaged"):
        load(path, OTHELLO)


@pytest.mark.slow
@pytest.mark.parametrize(("opponent", "least"), [("hp1", 0.80), ("hp2", 0.75)])
def test_the_shipped_player_beats_the_heuristic_players(opponent, least):
    players = load("ngnet", OTHELLO), load(opponent, OTHELLO)
    assert jaxgames.match(OTHELLO, *players, jax.random.key(7), games=2000).score > least


@pytest.mark.slow
def test_a_run_that_diverges_says_so(tmp_path, capfd):
    settings = ["--set=games=500", "--set=learning_rate=1e9", "--set=evaluations=1"]
    assert main(["train", "connect_four_ngnet", f"--out={tmp_path}", *settings]) == 0
    assert "diverged" in capfd.readouterr().err
