"""Classic games as pure JAX functions. Players and learners are in `jaxgames.agents`."""

from pathlib import Path as _Path

from jaxgames import blackjack
from jaxgames.catalog import make
from jaxgames.core import Game, Policy, State
from jaxgames.core.picture import Board, BoardStyle, Picture, Plain
from jaxgames.core.solvers import Solution
from jaxgames.episodes import Trajectory, auto_reset, rollout
from jaxgames.errors import InputError
from jaxgames.evaluation.grades import StageGrade, grade
from jaxgames.evaluation.matches import DuplicateResult, MatchResult, match
from jaxgames.evaluation.ratings import Rating, round_robin
from jaxgames.evaluation.solving import solve, solve_actions
from jaxgames.history import with_history
from jaxgames.pictures import save_animation, to_svg, to_text
from jaxgames.records import Games, WthorGames, read_games, read_wthor, write_games
from jaxgames.registry import available_games, register_game

__version__ = "0.1.0"

# In a clone, `agents`, `configs` and `scripts` are linked into this folder. Git may write a link as a file.
if _Path(__file__).with_name("agents").is_file():
    __path__.append(str(_Path(__file__).parents[1]))

__all__ = [
    "Board",
    "BoardStyle",
    "DuplicateResult",
    "Game",
    "Games",
    "InputError",
    "MatchResult",
    "Picture",
    "Plain",
    "Policy",
    "Rating",
    "Solution",
    "StageGrade",
    "State",
    "Trajectory",
    "WthorGames",
    "auto_reset",
    "available_games",
    "blackjack",
    "grade",
    "make",
    "match",
    "read_games",
    "read_wthor",
    "register_game",
    "rollout",
    "round_robin",
    "save_animation",
    "solve",
    "solve_actions",
    "to_svg",
    "to_text",
    "with_history",
    "write_games",
]
