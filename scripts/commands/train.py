"""`jaxgames train`"""

import contextlib
import dataclasses
import errno
import hashlib
import os
import shlex
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import jax
import typer

from jaxgames._internal import stopping
from jaxgames._internal.memory import size_text
from jaxgames._internal.progress import progress_bar
from jaxgames.agents.runs import processes
from jaxgames.agents.runs.config_files import find_config, shipped_configs
from jaxgames.agents.runs.folder import Status, opened
from jaxgames.agents.runs.grid import Grid, read_grid
from jaxgames.agents.runs.loop import Controls, StoppedError
from jaxgames.agents.runs.metrics import check_tensorboard
from jaxgames.agents.runs.planning import Chunk
from jaxgames.agents.runs.running import finish
from jaxgames.errors import InputError
from jaxgames.scripts import user_code
from jaxgames.scripts.reporting import run_results

_HOSTS = "Several hosts"


def train(
    name: Annotated[
        str, typer.Argument(metavar="CONFIG", help=f"A TOML file, or {', '.join(shipped_configs())}.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's folder, new or empty.", show_default="runs/CONFIG-N"),
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Train N seeds, counting up from the config's.")
    ] = None,
    sweeps: Annotated[
        list[str] | None, typer.Option("--sweep", metavar="KEY=A,B", help="Train with each of these values.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint, if any.")] = False,
    extend: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="GAMES", help="With --resume: play this many more games in a finished run."
        ),
    ] = None,
    checkpoint_every: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="The time between checkpoints.", show_default="by cost"),
    ] = None,
    memory: Annotated[
        float | None,
        typer.Option(
            min=1e-6, metavar="GB", help="The most to use on each device.", show_default="by what is free"
        ),
    ] = None,
    tensorboard: Annotated[bool, typer.Option("--tensorboard", help="Also log for TensorBoard.")] = False,
    distributed: Annotated[
        bool, typer.Option("--distributed", help="Join this job's other processes.", rich_help_panel=_HOSTS)
    ] = False,
    process: Annotated[
        str | None,
        typer.Option(
            metavar="I/N",
            help="Without a scheduler: be process I, from 0, of N that meet at JAX_COORDINATOR_ADDRESS.",
            rich_help_panel=_HOSTS,
        ),
    ] = None,
) -> None:
    path = find_config(name)
    grid = read_grid(path, overrides or [], seeds, sweeps or [])
    if tensorboard:
        check_tensorboard()
    if distributed or process:
        _join_other_hosts(process, grid)
    options = {
        "--set": overrides,
        "--seeds": seeds,
        "--sweep": sweeps,
        "--checkpoint-every": checkpoint_every,
        "--memory": memory,
        "--process": process,
        "--tensorboard": tensorboard,
        "--distributed": distributed,
    }
    default = Path("runs", path.stem)
    with _signals_deferred() as signals, opened(out, default, grid, resume, extend) as folder:
        command = _command_line(name, options | {"--out": folder.path, "--resume": True})
        if folder.status is not Status.FINISHED:  # Finished work needs no opponent, whose files may be gone.
            terminal = _Terminal(checkpoint_every, memory and memory * 1e9, tensorboard, path.stem, signals)
            with _resume_offered(folder.path, command + f" --extend {extend}" * bool(extend), terminal):
                finish(folder, terminal)
    if processes.is_leader():
        if folder.status is Status.FINISHED:
            print(f"{folder.path} had already finished.", file=sys.stderr)
        (run_results.show_sweep if grid.is_sweep else run_results.show_run)(folder.path, folder.grid)


@dataclasses.dataclass
class _Terminal(Controls):
    title: str = ""
    signals: Sequence[int] = ()
    is_saved: bool = False

    def note(self, text: str) -> None:
        print(f"note: {text}", file=sys.stderr)

    def compiling(self) -> None:
        if sys.stderr.isatty() and processes.is_leader():  # The progress bar then takes its place.
            print("Compiling...", end="\r", file=sys.stderr, flush=True)

    def wants_stop(self) -> bool:
        return bool(self.signals)

    def saved_by_signal(self) -> None:
        self.is_saved = True

    def training(self, grid: Grid, chunks: Sequence[Chunk]) -> Any:
        if grid.is_sweep and processes.is_leader():
            print(_plan_text(grid, chunks), file=sys.stderr)
        elif chunks[0].program.config.shard and processes.is_leader():
            print(f"Devices that share each batch: {chunks[0].program.placement.devices}.", file=sys.stderr)
        games = sum(len(chunk.rows) * chunk.program.config.total_games for chunk in chunks)
        return progress_bar(self.title, games, visible=processes.is_leader())


def _plan_text(grid: Grid, chunks: Sequence[Chunk]) -> str:
    programs = {chunk.program for chunk in chunks}
    devices = max(program.placement.devices for program in programs)
    memory = size_text(max(program.bytes_per_device for program in programs))
    return (
        f"Members: {len(grid.members):,}. Programs: {len(programs)}. Chunks: {len(chunks)}. "
        f"Devices: {devices}, with up to {memory} on each."
    )


def _command_line(config: str, options: Mapping[str, Any]) -> str:
    """The command as a shell takes it. True is a bare flag, and a list repeats its flag."""
    words = ["jaxgames", *(x for name in user_code.imported for x in (user_code.FLAG, name)), "train", config]
    for flag, given in options.items():
        if isinstance(given, bool):
            words += [flag] if given else []
        elif given is not None:
            for value in given if isinstance(given, list) else [given]:
                words += [flag, str(value)]
    return shlex.join(words)


def _join_other_hosts(process: str | None, grid: Grid) -> None:
    """Starts `jax.distributed`, and checks that every process was asked for the same sweep."""
    if not (grid.is_sweep or grid.settings[0].config.shard):
        raise InputError(
            "a lone run uses one device; for several hosts, add --seeds, --sweep or --set shard=true"
        )
    number, _, count = (process or "").partition("/")
    if process and not (number.isdecimal() and count.isdecimal() and int(number) < int(count)):
        raise InputError(f"--process must be like 0/2 or 1/2, not {process!r}")
    place: dict[str, Any] = {"process_id": int(number), "num_processes": int(count)} if process else {}
    is_under_mpi = "OMPI_COMM_WORLD_RANK" in os.environ
    if is_under_mpi and "JAX_COORDINATOR_ADDRESS" in os.environ:  # Then JAX need not ask mpi4py.
        rank, size, on_host = (
            int(os.environ[f"OMPI_COMM_WORLD_{x}"]) for x in ("RANK", "SIZE", "LOCAL_RANK")
        )
        devices = None if os.environ.get("JAX_LOCAL_DEVICE_IDS") else [on_host]  # As JAX does under Slurm.
        place = {"process_id": rank, "num_processes": size, "local_device_ids": devices} | place
    try:
        jax.distributed.initialize(**place)
    except (ValueError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "mpi4py" not in str(error):
            raise
        remedy = "start them with Slurm or Open MPI, or give each --process I/N and set"
        raise InputError(
            f"found no other processes; {'under Open MPI 5, set' if is_under_mpi else remedy} "
            "JAX_COORDINATOR_ADDRESS to the HOST:PORT of process 0"
        ) from None
    asked = hashlib.sha256(repr((grid.settings, grid.seeds)).encode()).hexdigest()
    if len(set(processes.share(asked))) > 1:
        raise InputError(
            "the processes were given different configs, seeds or sweeps; give them all the same"
        )


@contextlib.contextmanager
def _signals_deferred() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM, for the loop to heed where it can save. A second Ctrl-C does not wait."""
    noted: list[int] = []

    def note(number: int, frame: Any) -> None:
        if number == signal.SIGINT and number in noted:
            raise KeyboardInterrupt
        noted.append(number)

    usual = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield noted
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def _resume_offered(folder: Path, command: str, terminal: _Terminal) -> Iterator[None]:
    """Turns a stop or a full disk into a message with the command that resumes."""

    def offer() -> None:
        print(f"Stopped{' and saved' * terminal.is_saved}. To go on, run:\n{command}", file=sys.stderr)

    try:
        with stopping.grace_period(last_act=offer):
            yield
    except (StoppedError, KeyboardInterrupt) as stop:
        terminal.is_saved |= isinstance(stop, StoppedError)
        offer()
        raise typer.Exit(128 + (terminal.signals[0] if terminal.signals else signal.SIGTERM)) from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"could not write in {folder}: {error.strerror}. Any earlier checkpoint is kept. Make room, "
            f"then run: {command}"
        ) from None
