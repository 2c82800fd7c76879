"""One run over several virtual CPU devices, and over two processes."""

import json
import os
import signal
import subprocess
import sys

import chex
import pytest

from tests.agents.experiments.test_devices import two_processes
from tests.agents.experiments.tools import SMALL, finish, player, rows, start, wait_for

PPO = (
    "train connect_four_ppo --set games=192 --set batch_size=64 --set evaluations=1 --set evaluation_games=8"
)
PPO += " --set opponent=random --set optimizer=sgd --set learning_rate=0.1"  # Adam would magnify rounding.
ON_FOUR_DEVICES = """
import json, sys
import chex, jax
from jaxgames.agents import load, train
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import shipped_configs

learner = read_config(shipped_configs()[sys.argv[1]], sys.argv[2:]).make_learner(load)

def trained():
    work = jax.jit(lambda key: train(learner, key, 2 * learner.batch_size)[0].params)
    program = work.lower(jax.random.key(0)).compile()
    return jax.device_get(program(jax.random.key(0))), program.cost_analysis()["flops"]

alone, work = trained()
with jax.set_mesh(jax.make_mesh((4,), ("batch",), (jax.sharding.AxisType.Auto,))):
    together, work_of_each = trained()
chex.assert_trees_all_close(together, alone, rtol=1e-3, atol=1e-5)
print(json.dumps(work_of_each / work))
"""


@pytest.mark.parametrize(
    "config",
    [
        "connect_four_ngnet batch_size=64",
        *(
            pytest.param(config, marks=pytest.mark.slow)
            for config in (
                "connect_four_ppo optimizer=sgd",
                "euchre_klent optimizer=sgd batch_size=32",
                "connect_four_alpha_zero optimizer=sgd steps=2",
                "connect_four_ntuple",
                "othello_rl2 batch_size=32",
                "euchre_mlp exploration=1",  # Equal cards tie. Its batch of 50 does not divide evenly.
            )
        ),
    ],
)
def test_four_devices_share_the_work_and_agree_with_one(config):
    done = subprocess.run(
        [sys.executable, "-c", ON_FOUR_DEVICES, *config.split()],
        env=os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "4", "PJRT_NPROC": "4"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert json.loads(done.stdout) < (
        1 if "ntuple" in config else 0.5
    )  # Its tables are whole on each device.


def assert_alike(first, second):
    chex.assert_trees_all_close(player(first), player(second), rtol=1e-3, atol=1e-5)
    assert [x["finished_games"] for x in rows(f"{first}/metrics.csv")] == [
        x["finished_games"] for x in rows(f"{second}/metrics.csv")
    ]


@pytest.mark.slow
def test_a_run_over_two_processes_agrees_with_one_device(cli):
    processes = two_processes(f"{PPO} --set shard=true --out spread", JAX_NUM_CPU_DEVICES="2", PJRT_NPROC="2")
    cli(f"{PPO} --out one")
    list(map(finish, processes))
    assert_alike("one", "spread")


@pytest.mark.slow
def test_a_sharded_run_resumes_to_the_same_bits(cli):
    line = f"{PPO} --set shard=true --set games=30000 --set evaluations=10 --checkpoint-every 0"
    four = {"JAX_NUM_CPU_DEVICES": "4"}
    finish(start(f"{line} --out whole", **four))
    wait_for("run/checkpoints/*[0-9]", process := start(f"{line} --out run", **four))
    process.send_signal(signal.SIGTERM)
    finish(process, 143)
    finish(start(f"{line} --out run --resume", **four))
    chex.assert_trees_all_equal(player("whole"), player("run"))


def test_shard_is_refused_where_it_would_do_nothing(cli):
    assert "tabular_q cannot shard" in cli(f"{SMALL} --set shard=true", status=2).err
    assert "shard is for a lone run" in cli(f"{PPO} --set shard=true --seeds 2", status=2).err
