"""The games that we ship. An overload of `make` shows editors the class of each."""

from typing import Any, Literal, overload

from jaxgames.blackjack.game import Blackjack
from jaxgames.boards.connect_four.game import ConnectFour
from jaxgames.boards.othello.game import Othello
from jaxgames.cards.euchre.game import Euchre
from jaxgames.cards.five_hundred.game import FiveHundred
from jaxgames.cards.oh_hell.game import OhHell
from jaxgames.cards.sergeant_major.game import SergeantMajor
from jaxgames.core import Game
from jaxgames.poker.kuhn import KuhnPoker
from jaxgames.poker.leduc import LeducPoker
from jaxgames.registry import build, register_game

for _game in (
    Blackjack,
    ConnectFour,
    Othello,
    Euchre,
    SergeantMajor,
    OhHell,
    FiveHundred,
    KuhnPoker,
    LeducPoker,
):
    register_game(_game)


@overload
def make(name: Literal["blackjack"], /, **options: Any) -> Blackjack: ...
@overload
def make(name: Literal["connect_four"], /, **options: Any) -> ConnectFour: ...
@overload
def make(name: Literal["othello"], /, **options: Any) -> Othello: ...
@overload
def make(name: Literal["euchre"], /, **options: Any) -> Euchre: ...
@overload
def make(name: Literal["sergeant_major"], /, **options: Any) -> SergeantMajor: ...
@overload
def make(name: Literal["oh_hell"], /, **options: Any) -> OhHell: ...
@overload
def make(name: Literal["five_hundred"], /, **options: Any) -> FiveHundred: ...
@overload
def make(name: Literal["kuhn_poker"], /, **options: Any) -> KuhnPoker: ...
@overload
def make(name: Literal["leduc_poker"], /, **options: Any) -> LeducPoker: ...
@overload
def make(name: str, /, **options: Any) -> Game[Any]: ...
def make(name: str, /, **options: Any) -> Game[Any]:
    """Makes a game.

    Args:
        name: one of `available_games()`.
        **options: the keywords of a variant, such as `rules="casino"`. Each game's class lists its own.

    Returns:
        The game. It is frozen and hashable, so it can be a static argument of `jax.jit`.

    Raises:
        InputError: if the name, an option or its value is unknown.
    """
    return build(name, **options)
