"""Arguments that several commands take."""

from typing import Annotated

import typer

import jaxgames
from jaxgames.agents.players.loading import variant_of
from jaxgames.agents.runs.config_files import parse_assignments
from jaxgames.evaluation.matches import MAX_GAMES, MAX_SEED
from jaxgames.evaluation.solving import MAX_BUDGET
from jaxgames.evaluation.variety import OPENING
from jaxgames.registry import default_games, options_of, solved_games

GameName = Annotated[
    str, typer.Argument(metavar="GAME", help=", ".join(game.name for game in default_games()))
]
Player = Annotated[
    str,
    typer.Argument(metavar="PLAYER", help="A name, the folder of a training run, or a player's file."),
]
Rules = Annotated[str | None, typer.Option(help="The rule set, for a game that has several.")]
GameOptions = Annotated[
    list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="Another keyword of the game.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
SolvedGame = Annotated[str, typer.Argument(metavar="GAME", help=", ".join(solved_games()))]
Budget = Annotated[
    int, typer.Option(min=1, max=MAX_BUDGET, help="Board games: the most positions to search in one solve.")
]
Book = Annotated[
    bool | None,
    typer.Option(
        "--book/--no-book",
        help="Use the game's opening book, to reach every position. Needs the extra book.",
        show_default="if it is installed",
    ),
]
Opening = Annotated[
    int | None,
    typer.Option(
        min=0,
        help="Games without chance: this many first plies are random.",
        show_default=f"{OPENING}, or 0 against random",
    ),
]
ShoeRounds = Annotated[
    int | None,
    typer.Option(min=2, max=MAX_GAMES, help="Blackjack: also play this many rounds, as a check."),
]
Seed = Annotated[int, typer.Option(min=0, max=MAX_SEED, help="The same seed plays the same games.")]


def make_game(name: str, rules: str | None, options: list[str] | None, *players: str) -> jaxgames.Game:
    """The variant that the first trained player learnt, with these changes, unless they name other rules."""
    keywords = parse_assignments(options or []) | ({} if rules is None else {"rules": rules})
    trained_on = next(filter(None, (variant_of(player, name) for player in players)), None)
    trained = options_of(trained_on) if trained_on else {}
    has_other_rules = keywords.get("rules", trained.get("rules")) != trained.get("rules")
    return jaxgames.make(name, **(keywords if has_other_rules else trained | keywords))
