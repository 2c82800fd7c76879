"""What `solve` and `grade` show of Blackjack, which is solved as a whole."""

import dataclasses
import json
import textwrap
from pathlib import Path
from typing import Any

import jax

import jaxgames
from jaxgames import blackjack
from jaxgames.agents.reports.blackjack_chart import draw_charts, legend
from jaxgames.agents.reports.tables import write_csv
from jaxgames.blackjack.chart import UP_CARDS, Chart, best_chart, chart_player
from jaxgames.blackjack.game import Blackjack
from jaxgames.blackjack.hi_lo import Indices, indices
from jaxgames.blackjack.lasting import lone_round
from jaxgames.core import Policy
from jaxgames.errors import InputError
from jaxgames.evaluation.grades import grade_strategy
from jaxgames.scripts.reporting.output import fresh_folder
from jaxgames.scripts.reporting.solver_report import GradeRequest, SolveRequest, SolverReport
from jaxgames.scripts.reporting.terminal import describe, print_table

_MISTAKES_SHOWN, _INDICES_SHOWN = 10, range(-2, 6)


class BlackjackReport(SolverReport[Blackjack]):
    def solve(self, request: SolveRequest) -> None:
        if request.book:
            raise InputError(f"{self.game.name} has no opening book")
        if request.position is not None:
            raise InputError("blackjack is solved as a whole, and takes no POSITION")
        game = lone_round(self.game)
        chart, policy = best_chart(game), blackjack.solve(game)
        picture = self._save_chart(chart, request.out) if request.out or not request.as_json else None
        result = grade_strategy(game, policy, jax.random.key(0), request.games)
        # With an infinite deck only the total matters, so the chart is the optimal strategy.
        by_chart = (blackjack.grade(game, chart_player(game, chart)) if game.decks else result).mean_return
        played, counted = _figures(result.played), indices(game) if self.game.has_rounds else None
        if request.as_json:
            exact = {name: getattr(result, name) for name in ("win", "draw", "loss", "mean_return", "exact")}
            rest = {"chart_return": by_chart, "played": played, "up_cards": UP_CARDS, "chart": chart}
            print(
                json.dumps(exact | rest | ({"index_plays": _index_plays(game, counted)} if counted else {}))
            )
            return
        print(f"{describe(self.game)}\n")
        print_table(["", *UP_CARDS], ([hand, *row] for hand, row in chart.items()))
        print(f"\n{legend(chart)}\n")
        if counted:
            self._print_indices(counted)
        win, draw, loss = self._shares(result)
        print(
            f"Optimal play {'from a full shoe ' * self.game.has_rounds}returns exactly "
            f"{result.mean_return:+.6f} a round: win {win}, push {draw}, loss {loss}."
        )
        if game.decks:
            print(f"It looks at the cards of each total. The chart does not, and returns {by_chart:+.6f}.")
        if played:
            print(_played_line("Optimal play", played))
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
        optimal = blackjack.grade(self.game, blackjack.solve(self.game))
        rows = [
            [name, *self._shares(grade), f"{grade.mean_return:+.6f}"]
            for name, grade in ((request.player, result), ("optimal", optimal))
        ]
        print_table(["", "win", "push", "loss", "return"], rows)
        print(f"\nThe gap to optimal is {result.gap:.6f} a round.")
        if not result.exact:
            print("The player moves at random or forfeits, so these figures are estimates.")
        if played:
            print(_played_line("The player", played))
        if mistakes:
            print(f"Of {len(result.mistakes):,} mistakes, these cost most:\n")
            rows = [
                [hand, "A" if up_card == 1 else str(up_card), plays, best, f"{cost:.6f}"]
                for hand, up_card, plays, best, cost in mistakes
            ]
            print_table(["hand", "up-card", "plays", "best", "cost"], rows, text_columns=4)

    def _shares(self, grade: blackjack.Grade) -> list[str]:
        """In a finite shoe, those of split rounds are not exact enough for six digits."""
        return [f"{x:.{4 if self.game.decks else 6}f}" for x in (grade.win, grade.draw, grade.loss)]

    def _print_indices(self, found: Indices) -> None:
        shown = (x for x in found.changes() if x[2] in _INDICES_SHOWN)
        print(
            f"The index plays of hi_lo, for true counts of {_INDICES_SHOWN[0]:+} to {_INDICES_SHOWN[-1]:+}:\n"
        )
        rows = ([hand, up_card, below, entry, f"{index:+}"] for hand, up_card, index, below, entry in shown)
        print_table(["hand", "up-card", "below", "from", "index"], rows, text_columns=4)
        print(f"\nIt insures from {found.insurance:+.1f}.\n" if self.game.insurance else "")

    def _save_chart(self, chart: Chart, out: Path | None) -> Path:
        title = textwrap.fill(describe(self.game), 45)
        rows = [{"hand": hand, **dict(zip(UP_CARDS, row, strict=True))} for hand, row in chart.items()]
        with fresh_folder(out, default=Path("reports", "blackjack_chart")) as folder:
            draw_charts(folder / "chart.png", {title: chart})
            write_csv(folder / "chart.csv", rows)
        return folder.parent / "chart.png"


def _index_plays(game: Blackjack, found: Indices) -> dict[str, Any]:
    names = "hand", "up_card", "index", "below", "from"
    plays = [dict(zip(names, change, strict=True)) for change in found.changes()]
    return {"plays": plays, "insurance": found.insurance if game.insurance else None}


def _figures(played: jaxgames.MatchResult | None) -> dict[str, Any] | None:
    names = "games", "win", "draw", "loss", "mean_return", "return_interval"
    return None if played is None else {name: getattr(played, name) for name in names}


def _played_line(who: str, played: dict[str, Any]) -> str:
    low, high = played["return_interval"]
    return (
        f"{who} returns {played['mean_return']:+.4f} (95% interval {low:+.4f} to {high:+.4f}) "
        f"in {played['games']:,} rounds of play with this shoe."
    )
