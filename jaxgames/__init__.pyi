from . import blackjack
from .catalog import make
from .core import Game, MemoryPolicy, Policy, State
from .core.picture import Board, BoardStyle, Picture, Plain
from .core.solvers import Solution
from .episodes import Trajectory, auto_reset, rollout
from .errors import InputError
from .evaluation.data_sets import positions
from .evaluation.grades import grade
from .evaluation.matches import DuplicateResult, MatchResult, RoundsResult, match
from .evaluation.position_sets import Positions
from .evaluation.ratings import Rating, round_robin
from .evaluation.solving import solve, solve_actions
from .evaluation.stage_grades import StageGrade
from .history import with_history
from .pictures import save_animation, to_svg, to_text
from .records import Games, WthorGames, read_games, read_positions, read_wthor, write_games
from .registry import available_games, register_game
from .trees.grades import TreeGrade
from .trees.responses import NashConv, mixed_policy, nash_conv

__version__: str

__all__ = [
    "Board",
    "BoardStyle",
    "DuplicateResult",
    "Game",
    "Games",
    "InputError",
    "MatchResult",
    "MemoryPolicy",
    "NashConv",
    "Picture",
    "Plain",
    "Policy",
    "Positions",
    "Rating",
    "RoundsResult",
    "Solution",
    "StageGrade",
    "State",
    "Trajectory",
    "TreeGrade",
    "WthorGames",
    "auto_reset",
    "available_games",
    "blackjack",
    "grade",
    "make",
    "match",
    "mixed_policy",
    "nash_conv",
    "positions",
    "read_games",
    "read_positions",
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
