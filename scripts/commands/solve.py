"""`jaxgames solve`"""

from pathlib import Path
from typing import Annotated

import typer

from jaxgames.evaluation.solving import BUDGET
from jaxgames.scripts.commands import options
from jaxgames.scripts.reporting.solver_report import SolveRequest
from jaxgames.scripts.reporting.solver_reports import report_for


def solve(
    game_name: options.SolvedGame,
    position: Annotated[
        str | None,
        typer.Argument(metavar="[POSITION]", help="Board games: the moves so far, or a diagram."),
    ] = None,
    budget: options.Budget = BUDGET,
    rules: options.Rules = None,
    game_options: options.GameOptions = None,
    games: options.ShoeRounds = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The chart's folder, new or empty.", show_default="reports/GAME_chart-N"
        ),
    ] = None,
    as_json: options.Json = False,
    book: options.Book = None,
) -> None:
    game = options.make_game(game_name, rules, game_options)
    report_for(game).solve(SolveRequest(position, budget, games, out, as_json, book))
