"""What `solve` and `grade` show of Blackjack, which is solved as a whole."""

import dataclasses
import json
import textwrap
from pathlib import Path
from typing import Any

import jax

import jaxgames
from jaxgames import blackjack
from jaxgames.agents.reports.blackjack_chart import UP_CARDS, Chart, chart_of, draw_charts, legend
from jaxgames.agents.reports.tables import write_csv
from jaxgames.blackjack.game import Blackjack
from jaxgames.core import Policy
from jaxgames.errors import InputError
from jaxgames.evaluation.grades import grade_strategy
from jaxgames.scripts.reporting.output import fresh_folder
from jaxgames.scripts.reporting.solver_report import GradeRequest, SolveRequest, SolverReport
from jaxgames.scripts.reporting.terminal import describe, print_table

_MISTAKES_SHOWN = 10


class BlackjackReport(SolverReport[Blackjack]):
    def solve(self, request: SolveRequest) -> None:
        if request.book:
            raise InputError(f"{self.game.name} has no opening book")
        if request.position is not None:
            raise InputError("blackjack is solved as a whole, and takes no POSITION")
        policy = blackjack.solve(self.game)
        chart = chart_of(self.game, policy)
        picture = self._save_chart(chart, request.out) if request.out or not request.as_json else None
        result = grade_strategy(self.game, policy, jax.random.key(0), request.games)
        played = _figures(result.played)
        if request.as_json:
            exact = {name: getattr(result, name) for name in ("win", "draw", "loss", "mean_return")}
            rest = {"exact": not played, "played": played, "up_cards": UP_CARDS, "chart": chart}
            print(json.dumps(exact | rest))
            return
        print(f"{describe(self.game)}\n")
        print_table(["", *UP_CARDS], ([hand, *row] for hand, row in chart.items()))
        print(f"\n{legend(chart)}\n")
        print(
            f"With an infinite deck this returns exactly {result.mean_return:+.6f} a round: "
            f"win {result.win:.6f}, push {result.draw:.6f}, loss {result.loss:.6f}."
        )
        if played:
            print(_played_line("For a finite shoe the chart is an approximation. It", played))
        print(f"The chart is drawn in {picture}")

    def grade(self, policy: Policy, request: GradeRequest) -> None:
        if request.book or request.source not in (None, "random") or request.positions:
            raise InputError(
                f"{self.game.name} is graded as a whole, and takes no --book, --source or --positions"
            )
        if request.files:
            raise InputError("blackjack is graded as a whole, and takes no FILE")
        result = grade_strategy(self.game, policy, jax.random.key(request.seed), request.games)
        played, mistakes = _figures(result.played), result.mistakes[:_MISTAKES_SHOWN]
        if request.as_json:
            listed = [mistake._asdict() for mistake in mistakes]
            print(json.dumps({**dataclasses.asdict(result), "mistakes": listed, "played": played}))
            return
        print(f"{describe(self.game)}: {request.player}\n")
        if played:
            print(f"{_played_line('The player', played)}\n\nThe rest is exact for an infinite deck.\n")
        optimal = blackjack.grade(self.game, blackjack.solve(self.game))
        rows = [
            [name, f"{grade.win:.6f}", f"{grade.draw:.6f}", f"{grade.loss:.6f}", f"{grade.mean_return:+.6f}"]
            for name, grade in ((request.player, result), ("optimal", optimal))
        ]
        print_table(["", "win", "push", "loss", "return"], rows)
        print(f"\nThe gap to optimal is {result.gap:.6f} a round.")
        if not result.exact and not played:
            print("The player moves at random, so these figures are estimates.")
        if mistakes:
            print(f"Of {len(result.mistakes):,} mistakes, these cost most:\n")
            rows = [
                [hand, "A" if up_card == 1 else str(up_card), plays, best, f"{cost:.6f}"]
                for hand, up_card, plays, best, cost in mistakes
            ]
            print_table(["hand", "up-card", "plays", "best", "cost"], rows, text_columns=4)

    def _save_chart(self, chart: Chart, out: Path | None) -> Path:
        title = textwrap.fill(describe(self.game), 45) + "\n(the infinite deck's chart)" * bool(
            self.game.decks
        )
        rows = [{"hand": hand, **dict(zip(UP_CARDS, row, strict=True))} for hand, row in chart.items()]
        with fresh_folder(out, default=Path("reports", "blackjack_chart")) as folder:
            draw_charts(folder / "chart.png", {title: chart})
            write_csv(folder / "chart.csv", rows)
        return folder.parent / "chart.png"


def _figures(played: jaxgames.MatchResult | None) -> dict[str, Any] | None:
    names = "games", "win", "draw", "loss", "mean_return", "return_interval"
    return None if played is None else {name: getattr(played, name) for name in names}


def _played_line(who: str, played: dict[str, Any]) -> str:
    low, high = played["return_interval"]
    return (
        f"{who} returns {played['mean_return']:+.4f} (95% interval {low:+.4f} to {high:+.4f}) "
        f"in {played['games']:,} rounds of play with this shoe."
    )
