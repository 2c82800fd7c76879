"""The contract of a game, and the types of what a game may add to it."""

from jaxgames.core.game import (
    MAX_NODES,
    Game,
    Integer,
    MemoryPolicy,
    Policy,
    State,
    StateT,
    action_code,
    check_seat,
    is_searchable,
    num_teams,
    require_one_game,
)
from jaxgames.core.written_moves import notation_of

__all__ = [
    "MAX_NODES",
    "Game",
    "Integer",
    "MemoryPolicy",
    "Policy",
    "State",
    "StateT",
    "action_code",
    "check_seat",
    "is_searchable",
    "notation_of",
    "num_teams",
    "require_one_game",
]
