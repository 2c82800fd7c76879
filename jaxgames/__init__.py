"""Classic games as pure JAX functions. Players and learners are in `jaxgames.agents`."""

from jaxgames import blackjack
from jaxgames.core import Game, Policy, State
from jaxgames.episodes import Trajectory, auto_reset, rollout
from jaxgames.errors import InputError
from jaxgames.matches import MatchResult, match
from jaxgames.registry import available_games, make
from jaxgames.solvers import Solution, solve, solve_actions
from jaxgames.wthor import WthorGames, read_wthor

__version__ = "0.1.0"

__all__ = [
    "Game",
    "InputError",
    "MatchResult",
    "Policy",
    "Solution",
    "State",
    "Trajectory",
    "WthorGames",
    "auto_reset",
    "available_games",
    "blackjack",
    "make",
    "match",
    "read_wthor",
    "rollout",
    "solve",
    "solve_actions",
]
