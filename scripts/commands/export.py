"""`jaxgames export`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from jaxgames._internal.files import written_new
from jaxgames.agents.players.exporting import exported
from jaxgames.agents.players.loading import load
from jaxgames.agents.runs import players
from jaxgames.errors import InputError, about_file
from jaxgames.scripts.commands import options
from jaxgames.scripts.reporting.terminal import describe


def export(
    player: options.Player,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")],
    game_name: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="The game, for a player that is a name.")
    ] = None,
    rules: options.Rules = None,
    game_options: options.GameOptions = None,
) -> None:
    if os.path.lexists(file):
        raise InputError(f"{file} exists already; choose another name")
    if game_name is None and not players.is_saved(Path(player)):
        raise InputError(f"{player} is no run or weights file; if it is a player's name, add --game GAME")
    game = options.make_game(
        game_name or players.trained_game(Path(player)).name, rules, game_options, player
    )
    function = exported(policy := load(player, game))
    with about_file(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        with written_new(file) as file:
            file.write_bytes(function.serialize())
    *inputs, masks = (f"{x.dtype}[{', '.join(map(str, x.shape))}]" for x in function.in_avals)
    taken = inputs[0] if len(inputs) == 1 else f"a list of {', '.join(inputs)}"
    print(f"Wrote {file}, for {describe(game)}.")
    print(f"It takes the network's inputs, {taken}, and masks, {masks}. It gives each action's probability.")
    if hasattr(policy, "network_policy"):
        print("That is the network's own policy, without the player's search.")
