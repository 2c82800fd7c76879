"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

import jaxgames
from jaxgames.agents import available_players
from jaxgames.agents.storage.assignments import parse_assignments
from jaxgames.evaluation.matches import MAX_GAMES, MAX_SEED
from jaxgames.evaluation.solving import MAX_BUDGET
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
    bool,
    typer.Option(
        "--book", help="Use the game's opening book, to reach every position. Needs the extra book."
    ),
]
ShoeRounds = Annotated[
    int,
    typer.Option(min=2, max=MAX_GAMES, help="Rounds to play with a finite shoe, which has no exact figures."),
]
Seed = Annotated[int, typer.Option(min=0, max=MAX_SEED, help="The same seed plays the same games.")]
SHOE_ROUNDS = 10_000_000


def make_game(name: str, rules: str | None, options: list[str] | None, player: str = "") -> jaxgames.Game:
    """Unless `rules` names others, a run plays the variant that it trained on. A file keeps its board."""
    keywords = parse_assignments(options or [])
    if rules is not None:
        keywords["rules"] = rules
    path = Path(player)
    if player and path.exists() and player not in available_players(name) and "rules" not in keywords:
        from jaxgames.agents.storage import players  # Slow to import, and most players have no file.

        trained_on = players.trained_game(path) if players.is_saved(path) else None
        if trained_on and trained_on.name == name and (path.is_dir() or not trained_on.rule_sets):
            keywords = options_of(trained_on) | keywords
    return jaxgames.make(name, **keywords)
