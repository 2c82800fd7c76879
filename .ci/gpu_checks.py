"""The steps of `.ci/gpu`. Each runs in its own process, and appends its results to a JSON Lines file."""

import argparse
import concurrent.futures
import contextlib
import csv
import dataclasses
import functools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import gpu_kernels
import jax
import numpy as np

import jaxgames
from jaxgames.agents import load, sample_actions, train
from jaxgames.agents.runs import checkpoint
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import find_config
from jaxgames.conformance import check_game
from jaxgames.registry import every_rule_set, variant_name
from jaxgames.scripts.benchmarks import board_games, timing

CONFIGS = (
    *("blackjack_q", "blackjack_rules", "othello_rl2", "connect_four_ntuple", "euchre_thesis"),
    *("connect_four_alpha_zero", "euchre_ppo", "connect_four_klent", "leduc_cfr"),
    "blackjack_counting",
)
"""One for each learner, and one with a memory."""
GAMES = {variant_name(game): game for game in every_rule_set()}
GAMES["blackjack_lasting"] = jaxgames.make("blackjack", rules="casino", decks=1, penetration=0.75)
MOST_DIFFERENCE = 0.05
"""As a share of what the updates changed. Rounding may tip a near tie, and so change a game."""


def bench(name, quick):
    for batch in (4, 16) if quick else (4096, 65_536, 1_048_576):
        for row in board_games.comparisons(name, batch, ("step", "policy loop", "policy loop, same sampler")):
            yield dataclasses.asdict(row) | {"ok": row.ratio is not None}


def ppo(name, quick):
    """Whole updates, with the config's own sizes and with larger ones."""
    config = read_config(find_config(name)).make_learner(load)
    for scale in (1,) if quick else (1, 16, 64):
        made = config.replace(
            batch_size=scale * config.batch_size, minibatch_size=scale * config.minibatch_size
        )
        program = timing.compiled(
            functools.partial(train, games=(2 if quick else 20) * made.batch_size),
            made,
            jax.random.key(0),
            steps=lambda trained: int(trained[1]["steps"][-1]),
        )
        row = timing.compare(made.game.name, "PPO", made.batch_size, program, "", None)
        yield dataclasses.asdict(row) | {"minibatch": made.minibatch_size}


def search(name, quick):
    """Both forms of an endgame search, at the depth where `hp1` begins it."""
    game, player = jaxgames.make("othello"), load(name, "othello")
    for batch in (2,) if quick else (128, 1024):
        keys = jax.random.split(jax.random.key(0), batch)
        played = jax.jit(jax.vmap(functools.partial(jaxgames.rollout, game, [game.random_action] * 2)))(keys)
        states = jax.tree.map(lambda x: x[:, 54 if quick else 50], played.states)
        forms = [jax.jit(jax.vmap(player.replace(lockstep=x))) for x in (True, False)]
        together, in_turn = (timing.compiled(form, states, keys, steps=len) for form in forms)
        row = timing.compare("othello", "moves in lockstep", batch, together, "in turn", in_turn, rounds=1)
        scores = jax.jit(jax.vmap(functools.partial(jaxgames.solve_actions, game)))(states)
        chosen = (scores[np.arange(batch), form(states, keys)] for form in forms)
        yield dataclasses.asdict(row) | {"ok": np.array_equal(*chosen)}


def sweep(name, quick):
    seconds, training, many = {}, {}, 4 if quick else 256
    for seeds in (1, many):
        with tempfile.TemporaryDirectory() as folder:
            began = time.monotonic()
            _finish(_train(name, folder, ["games=8192", "evaluations=2"] * quick, "--seeds", str(seeds)))
            seconds[seeds] = time.monotonic() - began
            tables = (x.read_text().splitlines() for x in Path(folder).rglob("metrics.csv"))
            training[seeds] = sum(float(list(csv.DictReader(x))[-1]["seconds"]) for x in tables)
    for work, times in ("whole command", seconds), ("training", training):
        yield {"work": work, "seconds_by_seeds": times, "ratio": times[many] / times[1]}


def learner(name, quick):
    """Updates on the device and on the CPU. Without a GPU, the CPU runs the GPU's forms of the code.

    Each starts from the CPU's state: over three of AlphaZero's, a change in the last bit can grow to 40%.
    """

    def in_one_form(player, game):
        """The two forms of a search may choose differently among equal moves. `search` compares them."""
        loaded = load(player, game)
        return loaded.replace(lockstep=True) if hasattr(loaded, "lockstep") else loaded

    batch = 8 if quick else 64
    made = read_config(find_config(name), [f"batch_size={batch}"]).make_learner(in_one_form)

    def update(state, number):
        return made.update(state, jax.random.key(number))[0]

    def weights(state):
        leaves = jax.tree.leaves(getattr(state, "params", state))
        return np.concatenate([np.ravel(leaf).astype(np.float64) for leaf in leaves])

    with jax.default_matmul_precision("highest"):
        with jax.default_device(jax.devices("cpu")[0]):
            states = [jax.device_get(jax.jit(made.init)(jax.random.key(0)))]
            for number in range(4):
                states.append(jax.device_get(jax.jit(update)(states[-1], number)))
        jax.clear_caches()
        as_gpu = mock.patch("jax.lax.platform_dependent", lambda *inputs, cpu, default: default(*inputs))
        with as_gpu if jax.default_backend() == "cpu" else contextlib.nullcontext():
            on_device = [weights(jax.jit(update)(state, n)) for n, state in enumerate(states[:-1])]
    on_cpu = np.stack([weights(state) for state in states])
    errors, changes = (np.linalg.norm(on_cpu[1:] - x, axis=1) for x in (on_device, on_cpu[:-1]))
    # In KLENT's first update the policy's gradient is only rounding, which Adam scales up to whole steps.
    first, *later = (errors / changes).tolist()
    yield {"first_difference": first, "differences": later, "ok": all(x <= MOST_DIFFERENCE for x in later)}


def resume(name, quick):
    os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} --xla_gpu_deterministic_ops=true"
    settings = ["games=5000", "evaluations=10", "evaluation_games=30"]
    with tempfile.TemporaryDirectory() as folder:
        whole, killed = Path(folder, "whole"), Path(folder, "killed")
        other, process = (
            _train(name, whole, settings),
            _train(name, killed, settings, "--checkpoint-every", "0"),
        )
        while process.poll() is None and not any(killed.glob("checkpoints/*[0-9]")):
            time.sleep(0.01)
        process.kill()
        was_cut = process.wait() == -signal.SIGKILL and not (killed / "weights.safetensors").exists()
        _finish(_train(name, killed, settings, "--resume"))
        _finish(other)
        is_same = _outcome(whole) == _outcome(killed)
    yield {"was_cut_short": was_cut, "has_the_same_bits": is_same, "ok": was_cut and is_same}


def conformance(name, quick):
    check_game(GAMES[name], 16 if quick else 256)
    yield {}


def kernels(name, quick):
    """In a game's step, the sampler or an update. A game's step must have no loop that waits for the host."""
    key, batch = jax.random.key(0), 4096
    if name in GAMES:
        keys = jax.random.split(key, batch)
        states = jax.jit(jax.vmap(GAMES[name].init))(keys)
        programs = {"step": (jax.vmap(GAMES[name].step), states, np.zeros(batch, np.int32), keys)}
    elif name == "sampler":
        logits = (np.zeros((batch, actions), np.float32) for actions in (7, 65))
        programs = {f"{x.shape[1]} actions": (sample_actions, x, x == 0, key) for x in logits}
    else:
        made = read_config(find_config(name)).make_learner(load)
        state = jax.jit(made.init)(key)
        programs = {"update": (type(made).update, made, state, key)}
        if hasattr(state, "environments"):
            programs["rollout step"] = _rollout_step, made, state, key
    for work, program in programs.items():
        counts = gpu_kernels.count(gpu_kernels.compiled_text(*program))
        has_loop = name in GAMES and counts["loops_of_unknown_length"]
        yield {"work": work, **counts, "ok": counts["kernels"] > 0 and not has_loop}


def _rollout_step(made, state, key):
    act_key, step_key = jax.random.split(key)
    acted = made._act(state, state.environments, act_key, state.memory)
    keys = jax.random.split(step_key, made.batch_size)
    return acted, jax.vmap(jaxgames.auto_reset(made.game))(state.environments, acted[0], keys)


def _outcome(folder):
    saved = checkpoint.read(folder / "weights.safetensors")
    return checkpoint.checksum(saved.arrays.values()), saved.progress.history | {"seconds": None}


def _train(config, folder, settings, *options):
    arguments = [config, "--out", str(folder), *(f"--set={setting}" for setting in settings), *options]
    environment = os.environ | {
        "JAX_ENABLE_COMPILATION_CACHE": "false"
    }  # It would hide what a compile chose.
    return subprocess.Popen([sys.executable, "-m", "jaxgames", "train", *arguments], env=environment)


def _finish(process):
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, process.args)


TIMED = {
    bench: ("connect_four", "othello"),
    ppo: ("connect_four_ppo",),
    sweep: ("blackjack_q",),
    search: ("hp1",),
}
"""Each has the machine to itself. The others run side by side."""
UNTIMED = {resume: ("euchre_thesis",), learner: CONFIGS, conformance: tuple(GAMES)}
ON_REQUEST = {kernels: (*GAMES, "sampler", "connect_four_ppo", "leduc_cfr")}
"""They need no device, and run only if `--only` names the step."""
STEPS = {step.__name__: step for step in TIMED | UNTIMED | ON_REQUEST}


def _record(options, step, name, result):
    with options.out.open("a", encoding="utf-8") as file:
        print(json.dumps({"step": step, "name": name} | result), file=file)


def _run_here(options, step, name):
    if jax.default_backend() == "cpu" and not options.quick and STEPS[step] not in ON_REQUEST:
        sys.exit("JAX finds no GPU. To rehearse on a CPU, add --quick")
    machine = {"device": jax.devices()[0].device_kind, "jax": jax.__version__}
    for result in STEPS[step](name, options.quick):
        _record(options, step, name, {"ok": True} | result | machine)  # A step also fails by raising.


def _run_apart(options, deadline, job):
    """A step that fails or runs out of time does not stop the rest."""
    command = [
        sys.executable,
        __file__,
        "--out",
        str(options.out),
        "--job",
        *job,
        *["--quick"] * options.quick,
    ]
    environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return _record(options, *job, {"ok": False, "error": "out of time"})
        log.seek(0)
        return (
            _record(options, *job, {"ok": False, "error": log.read()[-2000:]}) if process.returncode else None
        )


def main():
    parser = argparse.ArgumentParser(".ci/gpu", description="Measures and checks the project on a GPU.")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, which a CPU can run")
    parser.add_argument("--out", type=Path, default=Path("runs/gpu.jsonl"), help="the file to append to")
    parser.add_argument("--only", nargs="+", default=[], metavar="STEP_OR_NAME", help=", ".join(STEPS))
    parser.add_argument("--minutes", type=float, default=60, help="the limit for all the steps")
    parser.add_argument("--job", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        return _run_here(options, *options.job)
    timed, untimed = (
        [
            (step.__name__, x)
            for step, names in steps.items()
            for x in names
            if not options.only or {step.__name__, x} & set(options.only)
        ]
        for steps in (TIMED, UNTIMED)
    )
    untimed += [
        (x.__name__, y) for x, names in ON_REQUEST.items() if x.__name__ in options.only for y in names
    ]
    if not timed + untimed:
        parser.error(f"no step or name is among {options.only}")
    options.out.parent.mkdir(parents=True, exist_ok=True)
    earlier = len(options.out.read_text().splitlines()) if options.out.exists() else 0
    run = functools.partial(_run_apart, options, time.monotonic() + 60 * options.minutes)
    for workers, jobs in (1, timed), (min(os.cpu_count(), 18), untimed):
        with concurrent.futures.ThreadPoolExecutor(workers) as pool:
            for job, _ in zip(jobs, pool.map(run, jobs), strict=True):
                print("Finished", *job, flush=True)
    results = [json.loads(line) for line in options.out.read_text().splitlines()[earlier:]]
    failed = [result for result in results if not result["ok"]]
    print(*failed, f"{len(results)} results in {options.out}, of which {len(failed)} failed", sep="\n")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
