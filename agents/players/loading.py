"""Players by name, or from a training run or a file."""

import os
from pathlib import Path
from typing import Any, Literal, Protocol, Self, cast, overload

import jax

from jaxgames._internal.plugins import unregistered
from jaxgames.agents.models.card_network import CardPolicy
from jaxgames.agents.players.catalog import PLAYER_FILES
from jaxgames.agents.players.registry import PLAYERS, makers_for
from jaxgames.agents.search.minmax import MinMaxPolicy
from jaxgames.blackjack.solver import OptimalPolicy
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError, unknown
from jaxgames.policies import checked
from jaxgames.registry import as_game


class Player(Protocol):
    """A policy that is a pytree, as `load` returns it."""

    @property
    def game(self) -> Game:
        """The game that it plays."""

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        """Chooses an action for the seat to move.

        Args:
            state: one game's state.
            key: a PRNG key.

        Returns:
            An int32 scalar.
        """

    def action_values(self, state: Any) -> jax.Array:
        """Values each action. Only a player that has values, such as a table or a network, has this method.

        Args:
            state: one game's state.

        Returns:
            float32[num_actions], for the seat to move.
        """

    def replace(self, **changes: Any) -> Self:
        """Changes settings of the player, such as its `noise`.

        Args:
            **changes: new values of its fields, by name.

        Returns:
            The changed copy.
        """


def available_players(game: Game | str) -> tuple[str, ...]:
    """Lists a game's players: ours, and any that `register_player` has added.

    Args:
        game: any game, or its name.

    Returns:
        The names that `load` accepts for it, starting with "random".
    """
    return tuple(makers_for(as_game(game)))


@overload
def load(player: Literal["optimal"], game: Game | str) -> OptimalPolicy: ...  # type: ignore[overload-overlap]
@overload
def load(player: Literal["ntuple", "ngnet", "hp2", "swh"], game: Game | str) -> MinMaxPolicy: ...
@overload
def load(player: Literal["mlp"], game: Game | str) -> CardPolicy: ...
@overload
def load(player: str | os.PathLike[str], game: Game | str) -> Player: ...
def load(player: str | os.PathLike[str], game: Game | str) -> Player | OptimalPolicy:
    """Loads a player.

    Args:
        player: one of `available_players(game)`, a weights file or snapshot, a Blackjack chart or
            `Rules.txt`, or the folder of a run, of a sweep's member or of a checkpoint. A name that is also a
            run's folder is refused, so write `./ntuple` for such a run.
        game: the game that it is to play. Given only the game's name, a trained player keeps the rules and
            options of its training.

    Returns:
        A policy, `policy(state, key) -> action`. It is a pytree, so it can be an argument of `jax.jit`.
        A player that has values, such as a table or a network, also has `action_values(state)`.

    Raises:
        InputError: if there is no such player, its file is damaged, it is for another game, or the name is
            ambiguous.
    """
    if isinstance(game, str):
        game = variant_of(player, game) or as_game(game)
    return cast(Player, _load(player, game))


def load_named(name: str, game: Game) -> Policy:
    """One of `available_players(game)`, whatever folders there are."""
    return checked(makers_for(game)[name](game), game)


def variant_of(player: str | os.PathLike[str], game_name: str) -> Game | None:
    """The game that a run or its file trained on, if it has this name."""
    if not (player and Path(player).exists()) or player in available_players(game_name):
        return None
    from jaxgames.agents.runs import players  # Slow to import, and most players have no file.

    trained_on = players.trained_game(Path(player)) if players.is_saved(Path(player)) else None
    return trained_on if trained_on and trained_on.name == game_name else None


def _load(player: str | os.PathLike[str], game: Game) -> Policy:
    makers, path = makers_for(game), Path(player)
    is_named = isinstance(player, str) and player in makers
    if player and path.exists():
        from jaxgames.agents.runs import players  # Slow to import, and most players have no file.

        if is_named:
            players.refuse_if_also_a_run(str(player))
        elif players.is_saved(path):
            return players.load_policy(path, game)
    if is_named:
        return load_named(str(player), game)
    choices = [*makers, "or the folder of a training run"]
    if game.name in PLAYER_FILES:
        usual_name, read = PLAYER_FILES[game.name]
        if path.is_file():
            return read(game, path)
        choices.append(f"or a {usual_name}")
    if (game.name, player) in PLAYERS:
        raise InputError(f"{player} does not play {game}; valid choices: {', '.join(makers)}")
    is_name = isinstance(player, str) and player.isidentifier()
    raise (unregistered if is_name else unknown)(f"{game.name} player", os.fspath(player), choices)
