"""`jaxgames grade`"""

from pathlib import Path
from typing import Annotated

import typer

from jaxgames.agents.players.loading import load
from jaxgames.errors import InputError
from jaxgames.evaluation.grades import BUDGET, MAX_MADE, POSITIONS
from jaxgames.scripts.commands import options
from jaxgames.scripts.reporting.solver_report import GradeRequest
from jaxgames.scripts.reporting.solver_reports import report_for


def grade(
    game_name: options.SolvedGame,
    player: options.Player,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Board games: Pons's test sets, UCI rows, or .obf files."),
    ] = None,
    positions: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_MADE,
            help="Board games: how many to grade, with no FILE.",
            show_default=f"all that are shipped, or {POSITIONS:,}",
        ),
    ] = None,
    seed: options.Seed = 0,
    budget: options.Budget = BUDGET,
    rules: options.Rules = None,
    game_options: options.GameOptions = None,
    games: options.ShoeRounds = None,
    as_json: options.Json = False,
    source: Annotated[
        str | None,
        typer.Option(
            help="Board games: positions of competent play where the choice matters, or of random play.",
            show_default="competent",
        ),
    ] = None,
    book: options.Book = None,
    column: Annotated[
        str | None, typer.Option(help="Board games: a CSV file's column of positions, if several could be.")
    ] = None,
) -> None:
    game = options.make_game(game_name, rules, game_options, player)
    report = report_for(game)
    if files and positions:
        raise InputError("a FILE is graded whole, so it takes no --positions")
    if column and not files:
        raise InputError("--column names a column of a FILE, and none is given")
    request = GradeRequest(
        player, files or [], positions, seed, budget, games, as_json, source and source.lower(), book, column
    )
    report.grade(load(player, game), request)
