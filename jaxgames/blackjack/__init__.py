"""Blackjack's exact solver. The game itself is `jaxgames.make("blackjack")`."""

from jaxgames.blackjack.grading import Grade, grade
from jaxgames.blackjack.solver import expected_return, solve

__all__ = ["Grade", "expected_return", "grade", "solve"]
