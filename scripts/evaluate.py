"""`jaxgames evaluate`"""

import dataclasses
import json
from typing import Annotated

import jax
import typer

import jaxgames
from jaxgames.agents.config import MAX_SEED
from jaxgames.agents.players import load
from jaxgames.blackjack.game import Blackjack
from jaxgames.cards.game import TrickGame
from jaxgames.intervals import Interval
from jaxgames.matches import MAX_GAMES
from jaxgames.scripts import options
from jaxgames.scripts.blackjack_results import describe
from jaxgames.scripts.terminal import print_table


def evaluate(
    game_name: options.GameName,
    player: options.Player,
    opponents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OPPONENT]...",
            help="One for all the other seats, or one for each.",
            show_default="random",
        ),
    ] = None,
    games: Annotated[int, typer.Option(min=2, max=MAX_GAMES, help="How many games to play.")] = 10_000,
    seat: Annotated[
        int | None, typer.Option(help="The player's seat; 0 moves first.", show_default="each in turn")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, help="The same seed plays the same games.")] = 0,
    rules: options.Rules = None,
    game_options: options.GameOptions = None,
    as_json: options.Json = False,
) -> None:
    """Play a match, and print the player's wins, draws and losses with 95% intervals."""
    game = options.make_game(game_name, rules, game_options, player)
    others = game.num_players - 1
    names = opponents or ["random"][:others]
    policies = [load(name, game) for name in names]
    opponent = policies[0] if len(policies) == 1 and others else policies
    result = jaxgames.match(game, load(player, game), opponent, jax.random.key(seed), games, seat)
    if as_json:
        print(json.dumps({**dataclasses.asdict(result), "score": result.score}))
        return
    seating = "each seat in turn" if seat is None else f"seat {seat}"
    against = f" against {' and '.join(names * (others // len(names)))}, {seating}" if names else ""
    title = describe(game) if isinstance(game, Blackjack) else game.name
    title += f", {game.rules} rules" if isinstance(game, TrickGame) else ""
    print(f"{title}: {player}{against}, {games:,} games\n")
    rows = [
        _row("wins", result.win, result.win_interval),
        _row("draws", result.draw, result.draw_interval),
        _row("losses", result.loss, result.loss_interval),
        _row("mean return", result.mean_return, result.return_interval, "+.4f"),
    ]
    if game.num_players == 2:
        low, high = (min(max((1 + end) / 2, 0), 1) for end in result.return_interval)
        rows.append(_row("score (a draw is half)", result.score, (low, high)))
    if game.num_players == 3:
        rows[:2] = [_row("wins (1/k if shared by k)", result.win, result.win_interval)]
    print_table(["", "result", "95% interval"], rows)
    if result.forfeits:
        print(f"\n{result.forfeits:,} games ended on an illegal action.")


def _row(label: str, value: float, interval: Interval, style: str = ".2%") -> list[str]:
    return [label, f"{value:{style}}", f"{interval[0]:{style}} to {interval[1]:{style}}"]
