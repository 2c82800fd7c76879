"""Memory limits, and file systems without `flock`."""

import errno
import fcntl
import os
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import filelock
import jax
import pytest

import jaxgames
from jaxgames._internal import memory
from jaxgames.agents.runs import locking, planning, processes
from jaxgames.evaluation import schedule
from tests.agents.runs.tools import TOY


@pytest.fixture
def control_groups(tmp_path, monkeypatch):
    def write(own, files):
        for name, text in {"own": own, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(str(text))
        monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
        monkeypatch.setattr(memory, "_GROUPS", tmp_path)

    return write


DOCKER = "0::/", {"memory.max": 900, "memory.current": 500, "memory.stat": "anon 400\ninactive_file 100"}
SLURM = "0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 900, "job/memory.current": 400}
VERSION_1 = (
    "5:cpu:/\n4:memory:/job",
    {"memory/job/memory.limit_in_bytes": 600, "memory/job/memory.usage_in_bytes": 100},
)


@pytest.mark.parametrize("layout", [DOCKER, SLURM, VERSION_1], ids=["docker", "slurm", "version 1"])
def test_a_control_groups_limit_is_shared_by_the_processes_of_a_host(control_groups, monkeypatch, layout):
    control_groups(*layout)
    assert planning._free_bytes() == 500
    monkeypatch.setattr(processes, "share", lambda name: [name, "another host", name])
    assert planning._free_bytes() == 250


def test_a_run_that_passes_slurms_limit_is_refused_before_it_starts(cli, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1")
    assert "one run needs" in cli(TOY, status=2).err
    assert not Path("runs").exists()


@pytest.mark.broad
def test_near_the_limit_on_mappings_cached_programs_go_and_then_a_sweep_is_refused(
    cli, monkeypatch, tmp_path_factory
):
    mappings, limit = (tmp_path_factory.mktemp("proc") / name for name in ("maps", "limit"))
    limit.write_text("100\n")
    monkeypatch.setattr(memory, "_MAPPINGS", mappings)
    monkeypatch.setattr(memory, "_MOST_MAPPINGS", limit)
    monkeypatch.setattr(jax, "clear_caches", clear := mock.Mock())
    for used, clearings in (40, 0), (60, 1):
        mappings.write_text("a mapping\n" * used)
        assert memory.make_room_for_programs()
        assert clear.call_count == clearings
    mappings.write_text("a mapping\n" * 90)
    assert "needs 2 compiled programs" in cli(f"{TOY} --sweep batch_size=8,16", status=2).err
    assert not Path("runs").exists()


@pytest.mark.broad
def test_a_match_that_does_not_fit_plays_the_same_games_in_turn(monkeypatch):
    game, key = jaxgames.make("connect_four"), jax.random.key(0)
    players = [jaxgames.agents.load("random", game)] * 2
    expected, planned, fitted = jaxgames.match(game, *players, key, 300), [], schedule.Schedule.fitted
    monkeypatch.setattr(schedule.Schedule, "fitted", lambda *x: planned.append(fitted(*x)) or planned[-1])
    monkeypatch.setattr(schedule, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(schedule, "free_on_device", lambda: 20_000)
    assert jaxgames.match(game, *players, key, 300) == expected
    assert 1 < planned[0].at_once < 150
    monkeypatch.setattr(schedule, "free_on_device", lambda: 10)
    with pytest.raises(jaxgames.InputError, match="one game between these players needs"):
        jaxgames.match(game, *players, key, 300)


PEAK = """
import sys
from jaxgames.scripts.cli import main
assert main(sys.argv[1:]) == 0
# getrusage would count the peak of the process that started this one.
print(1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_large_table_stays_within_the_memory_that_it_is_given(cli):
    line = "train connect_four_q --set capacity=10000000 --set games=20000 --set evaluations=2 --seeds 1"
    line += " --memory 3 --checkpoint-every 0"
    done = subprocess.run([sys.executable, "-c", PEAK, *line.split()], capture_output=True, text=True)
    assert int(done.stdout.split()[-1]) < 3e9, done.stderr


ON_ONE_CORE = """
import os
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
import jax, jaxgames
loss = lambda w: (jax.nn.log_softmax(jax.numpy.tanh(x @ w) @ w) ** 2).sum()
step = lambda _, w: w - 1e-9 * jax.grad(loss)(w)
x, train = jax.numpy.ones((512, 128)), jax.jit(lambda n: jax.lax.fori_loop(0, n, step, x[:128] / 100))
for steps in 10, 8000:
    train(steps).block_until_ready()
    print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024)
"""


@pytest.mark.broad
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_stays_flat_through_a_long_call_on_one_core():
    own = {k: x for k, x in os.environ.items() if not k.startswith(("JAX_", "XLA_", "PJRT_", "MALLOC_"))}
    done = subprocess.run([sys.executable, "-c", ON_ONE_CORE], capture_output=True, text=True, env=own)
    short, long = map(int, done.stdout.split())
    assert long < short + 100, done.stderr


@pytest.mark.broad
def test_without_flock_a_living_jobs_lease_holds_and_a_dead_ones_does_not(cli, after_test, monkeypatch):
    after_test(1)
    cli(f"{TOY} --out run", status=143)
    monkeypatch.setattr(fcntl, "flock", mock.Mock(side_effect=OSError(errno.ENOLCK, "No locks available")))
    monkeypatch.setattr(locking, "LEASE_SECONDS", 1.0)
    with filelock.SoftFileLease("run/.lease", lease_duration=1.0, heartbeat_interval=0.05):
        assert "another process is working" in cli(f"{TOY} --out run --resume", status=2).err
        left_behind = Path("run/.lease").read_text().replace(socket.gethostname(), "another-host")
    Path("run/.lease").write_text(left_behind)
    assert "64 games" in cli(f"{TOY} --out run --resume").out
    assert not list(Path("run").glob(".*"))
