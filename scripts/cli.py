"""The `jaxgames` command."""

import logging
import re
import sys
from collections.abc import Sequence
from typing import Annotated

import jax
import platformdirs
import typer

import jaxgames
from jaxgames._internal import plugins, stopping
from jaxgames.agents.experiments import hosts
from jaxgames.errors import InputError, MissingExtraError, unknown
from jaxgames.scripts import compilation_cache, user_code
from jaxgames.scripts.commands.bench import bench
from jaxgames.scripts.commands.compare import compare
from jaxgames.scripts.commands.evaluate import evaluate
from jaxgames.scripts.commands.exploit import exploit
from jaxgames.scripts.commands.grade import grade
from jaxgames.scripts.commands.gtp import gtp
from jaxgames.scripts.commands.listing import list_names
from jaxgames.scripts.commands.play import play
from jaxgames.scripts.commands.reproduce import reproduce
from jaxgames.scripts.commands.solve import solve
from jaxgames.scripts.commands.train import train

COMMANDS = {
    x.__name__: x for x in (train, evaluate, exploit, compare, reproduce, solve, grade, bench, play, gtp)
} | {"list": list_names}

app = typer.Typer(
    help="Reinforcement learning on classic games in JAX.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in COMMANDS.items():
    app.command(name)(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"jaxgames {jaxgames.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    imports: Annotated[
        list[str] | None,
        typer.Option(
            user_code.FLAG,
            metavar="FILE_OR_MODULE",
            help="Run your own code first, so that it registers its games, learners, networks and players.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """`_run` has already taken the imports, since they may also follow the command."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command and returns its exit status. A user's mistake is one line and status 2."""
    if arguments is not None:
        return _run(arguments)
    _set_up_process()
    status = _run(sys.argv[1:])
    if status > 128 and jax.distributed.is_initialized():  # The other processes wait for this one to leave.
        with stopping.patience(hosts.SECONDS_FOR_OTHERS):
            jax.distributed.shutdown()
    stopping.exit_if_signalled(status)
    return status


def _run(arguments: Sequence[str]) -> int:
    # A diagram of a board may begin with dashes, and would be taken for an option.
    arguments = [" " * bool(re.match(r"(?i)-[-xo*/]{15}", argument)) + argument for argument in arguments]
    try:
        plugins.load_installed()
        arguments = user_code.take_imports(arguments) or ["--help"]
        if arguments[0] not in COMMANDS and not arguments[0].startswith("-"):
            raise unknown("command", arguments[0], COMMANDS)
        return app(arguments, prog_name="jaxgames", standalone_mode=False) or 0
    except (InputError, MissingExtraError) as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print("error:", *message.split(), file=sys.stderr)
    return 2


def _set_up_process() -> None:
    """These settings are global, so a program that imports `main` is spared them."""
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("warning: %(message)s"))
    logging.getLogger("jaxgames").addHandler(warnings)
    logging.getLogger("jaxgames").propagate = False
    logging.getLogger("absl").setLevel(logging.CRITICAL)  # orbax logs the errors that it also raises.
    times_compiles = sys.argv[1:2] == ["bench"]
    if jax.config.values["jax_compilation_cache_dir"] is None and not times_compiles:
        compilation_cache.use(platformdirs.user_cache_path("jaxgames"))
    stopping.watch_signals()
