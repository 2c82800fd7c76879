import re
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest
from safetensors import numpy as tensors
from safetensors import safe_open

import jaxgames
from jaxgames.agents import load
from jaxgames.agents.players import SHIPPED
from jaxgames.agents.runs import checkpoint
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import find_config
from jaxgames.scripts.shipped import oh_hell_network
from tests.helpers import ROOT, SAVED_RUNS

OTHELLO, CONNECT_FOUR = jaxgames.make("othello"), jaxgames.make("connect_four")
NGNET = SHIPPED / "ngnet.safetensors"


def test_a_run_and_its_weights_of_format_1_hold_a_network_for_each_seat():
    run = SAVED_RUNS / "minmax_rl_format_1"
    stored = tensors.load_file(run / "weights.safetensors")
    for player in (run, run / "weights.safetensors"):
        found = [policy.value.params["weights"] for policy in load(player, CONNECT_FOUR).policies]
        np.testing.assert_array_equal(found, stored["params.weights"])


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.safetensors")), ids=lambda path: path.stem)
def test_a_shipped_player_carries_the_config_of_its_documented_command(path):
    with safe_open(path, "numpy") as file:
        assert len(file.metadata()["checksum"]) == 64
    carried = checkpoint.read(path, with_arrays=False).config.resolved()
    tests = {"evaluation_opening": 0, "evaluation_duplicate": False, "evaluation_positions": 0}
    if path.stem == "oh_hell_any":  # A script of its own trains it.
        assert carried == oh_hell_network.settings().resolved() | tests
        return
    name = "othello_ngnet" if path == NGNET else path.stem
    pages = "".join(
        (ROOT / "docs" / page).read_text(encoding="utf-8")
        for page in ("alpha_zero.md", "cards.md", "search.md")
    )
    changes = re.findall(rf"jaxgames train {name}((?: --set [\w=.]+)+)", pages) or [""]
    documented = read_config(find_config(name), changes[0].split()[1::2]).resolved()
    is_second_stage = "start_from" in changes[0]  # The first stage's folder may have any name.
    documented |= {"start_from": carried["start_from"]} if is_second_stage else {}
    assert carried | tests == documented | tests


def test_the_shipped_weights_stay_small():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 40e6


def test_wrong_weights_are_named(tmp_path):
    path = Path(shutil.copy(NGNET, tmp_path))
    with pytest.raises(jaxgames.InputError, match="plays othello, not connect_four"):
        load(path, CONNECT_FOUR)
    tensors.save_file(tensors.load_file(NGNET), path, {"format_version": "9"})
    with pytest.raises(jaxgames.InputError, match="upgrade jaxgames"):
        load(path, OTHELLO)
    path.write_bytes(NGNET.read_bytes()[:-9])
    with pytest.raises(jaxgames.InputError, match="damaged"):
        load(path, OTHELLO)


@pytest.mark.slow
@pytest.mark.parametrize(("opponent", "least"), [("hp1", 0.80), ("hp2", 0.75)])
def test_the_shipped_player_beats_the_heuristic_players(opponent, least):
    players = load("ngnet", OTHELLO), load(opponent, OTHELLO)
    assert jaxgames.match(OTHELLO, *players, jax.random.key(7), games=2000).score > least


@pytest.fixture
def save(tmp_path):
    """Saves the network of a released run again, with its centres changed."""

    def save(change):
        saved = checkpoint.read(SAVED_RUNS / "minmax_rl_format_1/weights.safetensors")
        saved.arrays["params.centres"] = change(saved.arrays["params.centres"])
        checkpoint.write(tmp_path / "a.safetensors", saved)
        return tmp_path / "a.safetensors", saved.arrays["params.centres"]

    return save


def test_weights_with_a_zeroed_end_fail_their_checksum(save):
    path, _ = save(np.copy)
    path.write_bytes(path.read_bytes()[:-64] + bytes(64))
    with pytest.raises(jaxgames.InputError, match="do not match its checksum"):
        load(path, CONNECT_FOUR)


def test_weights_that_are_not_contiguous_are_saved_in_order(save):
    path, centres = save(np.asfortranarray)
    np.testing.assert_array_equal(
        [x.value.params["centres"] for x in load(path, CONNECT_FOUR).policies], centres
    )
    assert path.stat().st_mode == shutil.copyfile(path, path.with_name("usual")).stat().st_mode


def test_weights_with_nans_load_with_a_warning(save, caplog):
    load(save(np.copy)[0], CONNECT_FOUR)
    assert not caplog.text
    load(save(lambda centres: centres * np.nan)[0], CONNECT_FOUR)
    assert "holds NaNs" in caplog.text


def test_metrics_that_were_changed_fail_their_checksum(tmp_path):
    saved = checkpoint.read(NGNET)._replace(progress=checkpoint.Progress({"win": [0.25]}, {}, {}))
    checkpoint.write(path := tmp_path / "a.safetensors", saved)
    path.write_bytes(path.read_bytes().replace(b"[0.25]", b"[0.75]"))
    with pytest.raises(jaxgames.InputError, match="metrics do not match"):
        checkpoint.read(path, with_arrays=False)
