"""The games and players on offer. A request picks among these by name, and so can name no path."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jaxgames
from jaxgames.agents import available_players, load
from jaxgames.agents.players.loading import load_named
from jaxgames.agents.runs import players
from jaxgames.errors import InputError, unknown
from jaxgames.pictures import picture_of
from jaxgames.registry import changed_options, default_games, options_of


class Roster:
    def __init__(self, folders: Sequence[Path], fixed_variants: Sequence[jaxgames.Game] = ()) -> None:
        """`fixed_variants` are games that the page offers under one set of options only."""
        self.games = {game.name: game for game in default_games() if game.picture}
        self._fixed = {game.name: game for game in fixed_variants}
        self.runs: dict[str, dict[str, Path]] = {name: {} for name in self.games}
        self._loaded: dict[tuple[jaxgames.Game, str], Any] = {}
        for number, folder in enumerate(folders, 1):
            game = players.trained_game(folder)
            if game.name not in self.games:
                raise InputError(f"{folder} plays {game.name}, which has no picture to show in the browser")
            label = f"run {number}: {folder.resolve().name}"
            self.runs[game.name][label] = folder
            self.player(self._fixed.get(game.name, game), label)  # A run that cannot play is named at once.

    def menu_entry(self, game: jaxgames.Game) -> dict[str, Any]:
        runs = [*self.runs[game.name]]
        variants = {name: jaxgames.make(game.name, **x) for name, x in picture_of(game)._variants().items()}
        return {
            "title": game.title,
            "rules": [] if game.name in self._fixed else game.rule_sets,
            "seats": game.seat_names,
            "players": self._names(game),
            "has_runs": bool(runs),
            "seats_by_run": {run: self.variant(game.name, run).seat_names for run in runs},
            "variants": {
                name: {"seats": x.seat_names, "players": self._names(x)} for name, x in variants.items()
            },
        }

    def variant(self, name: str, player: str, rules: str | None = None, label: str | None = None) -> Any:
        """A run keeps the options that it trained with, such as a smaller board, whatever the `label`."""
        game = jaxgames.make(name, **({"rules": rules} if rules else {}))
        offered = picture_of(game)._variants()
        if label is not None and label not in offered:
            raise unknown("variant", label, offered)
        folder = self.runs[game.name].get(player)
        options = changed_options(players.trained_game(folder)) if folder else offered.get(label or "", {})
        return jaxgames.make(game.name, **options_of(game) | options)

    def label_of_variant(self, game: jaxgames.Game) -> str | None:
        offered = picture_of(game)._variants()
        return next((name for name, x in offered.items() if jaxgames.make(game.name, **x) == game), None)

    def player(self, game: jaxgames.Game, name: str) -> Any:
        if name not in self._names(game):
            raise unknown("player", name, self._names(game))
        if (game, name) not in self._loaded:
            run = self.runs[game.name].get(name)
            self._loaded[game, name] = load(run, game) if run else load_named(name, game)
        return self._loaded[game, name]

    def source_of(self, game: jaxgames.Game, name: str) -> str:
        """What a saved game calls a player. A run is its folder, since the next server may number it anew."""
        return str(self.runs[game.name][name].resolve()) if name in self.runs[game.name] else name

    def name_of(self, game: jaxgames.Game, source: str) -> str:
        if not Path(source).is_absolute():
            return source
        for name in self.runs[game.name]:
            if self.source_of(game, name) == source:
                return name
        raise InputError(f"this game is against a run; to go on with it, start jaxgames play {source}")

    def _names(self, game: jaxgames.Game) -> list[str]:
        return [*self.runs[game.name], *reversed(available_players(game))]
