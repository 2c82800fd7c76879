"""Real processes, on virtual CPU devices."""

import os
import signal
import socket
import types
from pathlib import Path

import jax
import pytest

from jaxgames._internal import memory
from tests.agents.runs.tools import GRID, OFTEN, TOY, assert_same, finish, members, start, wait_for


def meeting():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    return {"JAX_COORDINATOR_ADDRESS": address, "JAX_COORDINATOR_BIND_ADDRESS": address}


def two_processes(line, second_also="", **environment):
    environment |= meeting()
    return [
        start(f"{line} --process {number}/2 {second_also * number}", **environment) for number in range(2)
    ]


def as_open_mpi_5(rank):
    place = {"RANK": rank, "LOCAL_RANK": rank, "SIZE": 2}
    return {"PRTE_LAUNCHED": "1"} | {f"OMPI_COMM_WORLD_{name}": str(x) for name, x in place.items()}


@pytest.mark.broad
def test_a_signal_to_one_process_stops_both_and_one_device_goes_on_to_the_same_bits(cli):
    line = f"{TOY} --seeds 7 --set games=1600 --set evaluations=100"
    processes = two_processes(f"{line} {OFTEN} --out run", JAX_NUM_CPU_DEVICES="2")
    wait_for("run/members/seed_6/checkpoints/*/state.safetensors", processes[1])
    processes[1].send_signal(signal.SIGTERM)
    (_, first), (_, second) = (finish(process, 143) for process in processes)
    assert "Devices: 4" in first
    assert all("Stopped and saved" in said for said in (first, second))
    cli(f"{line} --out run --resume")
    cli(f"{line} --out alone")
    assert_same("alone", "run")


@pytest.mark.broad
def test_two_processes_of_open_mpi_5_go_on_with_what_one_began(cli, after_test):
    cli(f"{TOY} {GRID} --out one")
    after_test(2)
    cli(f"{TOY} {GRID} --out two", status=143)
    line, address = f"{TOY} {GRID} --distributed --out two --resume", meeting()
    (first, _), (second, _) = map(finish, [start(line, **address, **as_open_mpi_5(x)) for x in range(2)])
    assert ("interquartile mean" in first, second.count("interquartile")) == (True, 0)
    assert_same("one", "two")
    assert Path("two/summary.csv").read_text() == Path("one/summary.csv").read_text()


@pytest.mark.broad
@pytest.mark.parametrize(
    ("both", "second", "message"), [("--out toy.toml", "", "exists"), ("", "--set width=2", "different")]
)
def test_a_mistake_that_one_process_finds_ends_both(cli, both, second, message):
    for process in two_processes(f"{TOY} {GRID} {both}", second):
        assert message in finish(process, 2)[1]


def test_open_mpi_5_without_mpi4py_is_told_what_to_set(cli, monkeypatch):
    def initialize():
        raise RuntimeError("mpi4py is required for Open MPI 5")

    monkeypatch.setattr(os, "environ", os.environ | as_open_mpi_5(0))
    monkeypatch.setattr(jax.distributed, "initialize", initialize)
    assert "Open MPI 5, set JAX_COORDINATOR_ADDRESS" in cli(f"{TOY} {GRID} --distributed", status=2).err


@pytest.mark.parametrize(("listed", "devices"), [({}, [1]), ({"JAX_LOCAL_DEVICE_IDS": "2,3"}, None)])
def test_open_mpi_leaves_the_devices_to_a_user_who_lists_them(listed, devices, cli, monkeypatch):
    asked = {}
    monkeypatch.setattr(os, "environ", os.environ | as_open_mpi_5(1) | meeting() | listed)
    monkeypatch.setattr(jax.distributed, "initialize", lambda **x: asked.update(x) or int("stop here"))
    cli(f"{TOY} {GRID} --distributed", status=2)
    assert asked["local_device_ids"] == devices


def test_a_gpu_with_no_statistics_is_not_taken_for_a_cpu(cli, monkeypatch):
    gpu = types.SimpleNamespace(platform="gpu", memory_stats=lambda: None)
    monkeypatch.setattr(memory, "default_device", lambda: gpu)
    assert "give --memory" in cli(f"{TOY} {GRID}", status=2).err
    cli(f"{TOY} --out alone")
    cli(f"{TOY} {GRID} --memory 1 --out sweep")
    assert len(members("sweep")) == 6


@pytest.mark.broad
def test_a_lone_run_trains_on_the_default_device(cli):
    Path("choose.py").write_text(
        "import jax\nfrom jaxgames.agents.runs.program import Program\n"
        "jax.config.update('jax_default_device', jax.devices()[1])\n"
        "real = Program.test\n"
        "Program.test = lambda *x: print('on', jax.tree.leaves(x[2])[0].devices()) or real(*x)"
    )
    assert "on {CpuDevice(id=1)}" in finish(start(f"{TOY} --import choose.py", JAX_NUM_CPU_DEVICES="2"))[0]


@pytest.mark.slow
def test_128_members_compile_once_and_agree_everywhere(cli):
    line = "train blackjack_q --set games=200000 --set evaluations=2 --seeds 32"
    line += " --sweep learning_rate=0.1,0.3 --sweep discount=0.9,1"
    _, log = finish(start(f"{line} --out one", JAX_LOG_COMPILES="1"))
    for step in ("start", "advance", "play_batch", "inspect_member"):
        assert log.count(f"Compiling jit({step}_members)") == 1
    list(map(finish, two_processes(f"{line} --out two", JAX_NUM_CPU_DEVICES="2")))
    assert_same("one", "two")
