"""The `jaxgames` command."""

import gc
import io
import logging
import os
import pkgutil
import re
import signal
import sys
from collections.abc import Collection, Sequence
from typing import Annotated

import typer

import jaxgames
from jaxgames._internal import plugins, stopping
from jaxgames.errors import InputError, MissingExtraError, unknown
from jaxgames.scripts import user_code
from jaxgames.scripts.commands import COMMANDS


def _app_with(working: Collection[str]) -> typer.Typer:
    """Only these commands are imported. The others are there to be listed."""
    app = typer.Typer(
        help="Reinforcement learning on classic games in JAX.",
        callback=_before_any_command,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, (function, summary) in COMMANDS.items():
        command = (
            pkgutil.resolve_name(f"jaxgames.scripts.commands.{function}") if name in working else lambda: None
        )
        app.command(name, help=summary)(command)
    return app


def __getattr__(name: str) -> typer.Typer:
    """`app` has every command, for tools that inspect them."""
    if name != "app":
        raise AttributeError(name)
    return _app_with(COMMANDS)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"jaxgames {jaxgames.__version__}")
        raise typer.Exit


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
    try:
        _set_up_process(sys.argv[1:])
        status = _run(sys.argv[1:])
    except KeyboardInterrupt:  # During the imports, before any command can handle it.
        return 128 + signal.SIGINT
    if status > 128:
        from jaxgames.agents.runs import processes

        processes.leave()
    stopping.exit_if_signalled(status)
    gc.freeze()  # Python would otherwise spend a tenth of a second collecting what the exit frees anyway.
    return status


def _run(arguments: Sequence[str]) -> int:
    # A diagram of a board may begin with dashes, and would be taken for an option.
    arguments = [" " * bool(re.match(r"(?i)-[-xo*/ ]{15}", argument)) + argument for argument in arguments]
    try:
        if _commands_in(arguments):
            plugins.load_installed()
        arguments = user_code.take_imports(arguments) or ["--help"]
        if arguments[0] not in COMMANDS and not arguments[0].startswith("-"):
            raise unknown("command", arguments[0], COMMANDS)
        app = _app_with(_commands_in(arguments))
        return app(arguments, prog_name="jaxgames", standalone_mode=False) or 0
    except (InputError, MissingExtraError) as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print("error:", *message.split(), file=sys.stderr)
    return 2


def _commands_in(arguments: Sequence[str]) -> list[str]:
    return [x for x in arguments if x in COMMANDS][:1]


def _set_up_process(arguments: Sequence[str]) -> None:
    """These settings are global, so a program that imports `main` is spared them."""
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # A narrow encoding, as Windows gives a file, must not crash.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("warning: %(message)s"))
    logging.getLogger("jaxgames").addHandler(warnings)
    logging.getLogger("jaxgames").propagate = False
    gc.set_threshold(50_000)  # Imports and tracing make many objects, and little garbage.
    if _commands_in(arguments) not in ([], ["bench"]):  # That one times the compiles.
        os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")  # They slow every compile.
        from jaxgames.scripts import compilation_cache

        compilation_cache.use_by_default()
    stopping.watch_signals()
