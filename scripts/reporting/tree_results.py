"""What `solve`, `grade` and `exploit` show of a game whose whole tree is known."""

import dataclasses
import json

import jax

from jaxgames.agents.learners.cfr import SOLVING_ITERATIONS, solved
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError
from jaxgames.scripts.reporting.solver_report import GradeRequest, SolveRequest, SolverReport
from jaxgames.scripts.reporting.terminal import describe, print_table
from jaxgames.trees.grades import TreeGrade, grade_in_tree
from jaxgames.trees.strategies import described
from jaxgames.trees.tree import tree_of

_MOST_SHOWN = 50


class TreeReport(SolverReport[Game]):
    def solve(self, request: SolveRequest) -> None:
        if request.position is not None or request.out or request.book:
            raise InputError(f"{self.game.name} is solved as a whole, and takes no POSITION, --out or --book")
        found = grade_in_tree(self.game, solved(self.game), jax.random.key(0))
        strategy = _strategy(self.game)
        if request.as_json:
            print(json.dumps(dataclasses.asdict(found) | {"strategy": strategy}))
            return
        self._show(found, f"{SOLVING_ITERATIONS:,} iterations of discounted CFR", as_json=False)
        print(
            "" if strategy else "\nIts strategy is too long to print. The learner cfr saves it as a player."
        )
        for name, shares in (strategy or {}).items():
            print(f"{name}\n    " + ", ".join(f"{action} {share:.1%}" for action, share in shares.items()))

    def grade(self, policy: Policy, request: GradeRequest) -> None:
        if request.files or request.book or request.source or request.positions:
            raise InputError(
                f"{self.game.name} is graded as a whole, and takes no FILE, --book, --source or --positions"
            )
        self._show(
            grade_in_tree(self.game, policy, jax.random.key(request.seed)), request.player, request.as_json
        )

    def _show(self, found: TreeGrade, player: str, as_json: bool) -> None:
        if as_json:
            print(json.dumps(dataclasses.asdict(found)))
        else:
            print(f"{describe(self.game)}: {player}\n")
            print_gains(self.game, found)


def _strategy(game: Game) -> dict[str, dict[str, float]] | None:
    """The probability of each action in each information set, if they are few."""
    tree, table = tree_of(game), solved(game).table.tolist()
    if len(table) > _MOST_SHOWN:
        return None
    shares = (
        {game.action_names[x]: share for x, share in zip(*row, strict=True) if x >= 0}
        for row in zip(tree.actions, table, strict=True)
    )
    found = {described(tree, row): x for row, x in enumerate(shares)}
    return dict(sorted(found.items())) if len(found) == len(table) else None


def print_gains(game: Game, found: TreeGrade) -> None:
    def signed(value: float) -> str:
        return f"{round(value, 5) + 0.0:+.5f}"

    seats = zip(game.seat_names, found.values, found.gains, strict=True)
    rows = ([name, signed(value), signed(value + gain), f"{gain:.5f}"] for name, value, gain in seats)
    print_table(["", "return", "best response", "gain"], rows)
    how = (
        "It is exact."
        if found.exact
        else f"It is an estimate, from {found.samples:,} samples of each choice."
    )
    print(f"\nNashConv, the sum of the gains, is {found.nash_conv:.5f}. {how}")
