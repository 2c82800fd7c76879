"""Lin (2008): a Q-learner that watches a teacher play Blackjack."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxgames
from jaxgames._internal.progress import progress_bar
from jaxgames.agents import TabularQ, load, write_rules
from jaxgames.agents.reports import figures
from jaxgames.agents.reports.blackjack_chart import draw_charts
from jaxgames.agents.reports.tables import write_csv
from jaxgames.blackjack import Grade, grade
from jaxgames.blackjack.chart import chart_of
from jaxgames.blackjack.rules_file import FEATURES
from jaxgames.evaluation.intervals import mean_interval
from jaxgames.scripts.studies.blackjack_learning import Progress, draw_baseline, draw_progress, graded_runs
from jaxgames.scripts.studies.report import Claim, Estimate, Report, Study, table

EVAL_POINTS = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000)
FULL, QUICK = (200, EVAL_POINTS), (20, EVAL_POINTS[:7])
HEADLINE = EVAL_POINTS.index(10_000)
TEACHERS = ("smart", "greedy")
RUNS, ROUNDS = 10, 1000
# Table, teacher, whether the pupil plays, and the mean and standard deviation of the share of wins.
PAPERS_FIGURES = (
    (9, "smart", False, 0.4124, 0.0159),
    (9, "smart", True, 0.401, 0.0165),
    (9, "greedy", False, 0.3856, 0.0195),
    (10, "greedy", True, 0.3964, 0.0125),
    (10, "greedy", False, 0.3891, 0.0149),
)

INTRODUCTION = """
Lin (2008), *Implementation of Reinforcement Learning in Game Strategy Design*, trains a Q-learner
off-policy on the games of a fixed player, the *teacher*. The learner, here called the *pupil*, then plays
greedily by its Q-table. The thesis concludes that the pupil beats `greedy`, even when `greedy` was its
teacher. We grade each pupil exactly, so the only noise comes from the rounds that it happened to watch.
"""

WATCHING = """
{verdicts}

A pupil learns Q-values only for the actions that its teacher takes. The other action keeps its initial
value of 0. So wherever the teacher's action loses money on average, the pupil takes the other action,
however bad it is. This helps where the teacher is wrong, as when `greedy` hits 16 against a 5. It hurts
where a hand is simply weak, as with 18 against a 10.

{table}

![Exact results by rounds watched](watching.png)

These are the strategies of the pupils with seed 0 after {watched:,} rounds. Their Q-tables are
[Rules_smart.txt](Rules_smart.txt) and [Rules_greedy.txt](Rules_greedy.txt).

![The pupils' charts beside the optimal one](charts.png)
"""

METHOD = """
- The game uses the `simple` rules. The state is (total, up-card), α = 0.01 and γ = 0.9. Q-values start at
  zero, and rounds are played one at a time. Each teacher has {seeds} pupils, with seeds 0 to {last_seed},
  and intervals are Student's t over them. A figure with no interval is exact.
- The thesis does not say how long the pupil watches, so we judge the claims after {watched:,} rounds. We
  also chose an infinite deck, random tie-breaking, and no learning while the pupil plays. Two naturals
  push, as in a casino. Section 2.2 can be read as giving that round to the dealer, which would change no
  win rate.
- Each figure in the thesis is a mean of ten runs, so a claim allows its own 95% interval, computed from the
  printed standard deviation. Both that standard deviation and ours divide by n. The runs of `greedy` in
  Table 9 average 38.50%, but we quote the printed mean.
- Figure 5 of the thesis shows Q-values of 2.09 and 5.25. With rewards of ±1, its update rule cannot exceed
  ±1, so the program that produced its tables differed from the text. Its teacher also differed. In that
  figure, 11 to 16 against an ace have values only for standing, where both of the text's players hit. That
  pupil hits those hands and ours stands, which may be why it wins more than our pupil of `smart`.
- Data: [pupils.csv](pupils.csv) has each pupil's exact results, and [tables.csv](tables.csv) has the runs
  of Tables 9 and 10.
"""


def run(folder: Path, quick: bool) -> Report:
    seeds, eval_points = QUICK if quick else FULL
    game = jaxgames.make("blackjack")
    lin = TabularQ(game, learning_rate=0.01, discount=0.9, batch_size=1, capacity=256, features=FEATURES)
    exact = {name: grade(game, load(name, game)) for name in (*TEACHERS, "optimal")}
    pupils = {}
    with progress_bar("blackjack_q", len(TEACHERS)) as show:
        for done, name in enumerate(TEACHERS, start=1):
            pupils[name] = graded_runs(lin.replace(teacher=load(name, game)), seeds, eval_points)
            show(done)

    def pupil(teacher: str, seed: int) -> Any:
        return lin.policy(jax.tree.map(lambda leaf: leaf[seed], pupils[teacher].states[HEADLINE]))

    played = np.zeros((len(PAPERS_FIGURES), RUNS))
    for row, number in np.ndindex(played.shape):
        _, teacher, is_pupil, *_ = PAPERS_FIGURES[row]
        player = pupil(teacher, number) if is_pupil else load(teacher, game)
        played[row, number] = jaxgames.match(
            game, player, None, jax.random.key(1000 + RUNS * row + number), ROUNDS
        ).win

    for teacher in TEACHERS:
        write_rules(folder / f"Rules_{teacher}.txt", pupil(teacher, 0), game)
    charts = {f"{teacher}'s pupil": chart_of(game, pupil(teacher, 0)) for teacher in TEACHERS}
    draw_charts(folder / "charts.png", {**charts, "optimal": chart_of(game, load("optimal", game))})
    _draw(folder / "watching.png", eval_points, pupils, exact)
    _write_data(folder, eval_points, pupils, played)
    size = {"seeds": seeds, "last_seed": seeds - 1, "watched": EVAL_POINTS[HEADLINE]}
    return Report(
        "Blackjack learnt by watching a teacher",
        INTRODUCTION,
        claims={"Claims": _claims(pupils, exact)},
        sections={
            "Tables 9 and 10": _tables(pupils, exact, played),
            "Does a pupil beat its teacher?": _watching(eval_points, pupils, exact),
            "Method": METHOD.format(**size),
        },
    )


def _player_name(teacher: str, is_pupil: bool) -> str:
    return f"{teacher}'s pupil" if is_pupil else teacher


def _exact_win_rate(
    pupils: dict[str, Progress], exact: dict[str, Grade], teacher: str, is_pupil: bool
) -> Estimate:
    return Estimate.over(pupils[teacher].wins[HEADLINE]) if is_pupil else Estimate.exactly(exact[teacher].win)


def _claims(pupils: dict[str, Progress], exact: dict[str, Grade]) -> list[Claim]:
    claims = []
    for number, teacher, is_pupil, mean, deviation in PAPERS_FIGURES:
        low, high = mean_interval(mean, deviation**2, RUNS)
        ours = _exact_win_rate(pupils, exact, teacher, is_pupil)
        text = f"Table {number}: {_player_name(teacher, is_pupil)} wins {mean:.2%} ({low:.1%} to {high:.1%})"
        claims.append(Claim(text, f"{ours:.2%}", ours.verdict(low, high)))
    for text, teacher, rival, allowed in (
        ("smart's pupil wins more often than greedy", "smart", "greedy", {"least": 0}),
        ("smart's pupil wins less often than smart", "smart", "smart", {"most": 0}),
        ("greedy's pupil wins more often than greedy", "greedy", "greedy", {"least": 0}),
    ):
        lead = Estimate.over(100 * (pupils[teacher].wins[HEADLINE] - exact[rival].win))
        claims.append(Claim(text, f"{lead:+.2f} points", lead.verdict(**allowed)))
    return claims


def _tables(pupils: dict[str, Progress], exact: dict[str, Grade], played: np.ndarray) -> str:
    rows = [
        [
            str(number),
            _player_name(teacher, is_pupil),
            f"{mean:.2%} ± {deviation:.2%}",
            f"{runs.mean():.2%} ± {runs.std():.2%}",
            f"{_exact_win_rate(pupils, exact, teacher, is_pupil):.2%}",
        ]
        for (number, teacher, is_pupil, mean, deviation), runs in zip(PAPERS_FIGURES, played, strict=True)
    ]
    header = ["Table", "Player", "The thesis", "Our ten runs", "Exact"]
    return (
        f"The mean win rate of ten runs of 1,000 rounds, ± the standard deviation.\n\n{table(header, rows)}"
    )


def _watching(eval_points: Sequence[int], pupils: dict[str, Progress], exact: dict[str, Grade]) -> str:
    verdicts, columns = [], [[f"{point:,}" for point in eval_points]]
    for teacher, (wins, returns, _) in pupils.items():
        leads = [Estimate.over(100 * (runs - exact[teacher].win)) for runs in wins]
        ahead = ", ".join(
            f"{point:,}" for point, lead in zip(eval_points, leads, strict=True) if lead.low > 0
        )
        best = int(np.argmax([lead.mean for lead in leads]))
        often = "wins more often than its teacher"
        outcome = f"{often} after {ahead} rounds" if ahead else f"never {often}"
        more_wins, more_money = (
            (wins > exact[teacher].win).sum(),
            (returns > exact[teacher].mean_return).sum(),
        )
        verdicts.append(
            f"- On average, a pupil of `{teacher}` {outcome}. Its best margin is "
            f"{leads[best]:+.2f} points, after {eval_points[best]:,} rounds. Of the {wins.size:,} tables "
            f"graded, {more_wins:,} win more often than the teacher and {more_money:,} have a higher return."
        )
        columns += [
            [f"{Estimate.over(runs):.2%}" for runs in wins],
            [f"{runs.mean():+.4f}" for runs in returns],
        ]
    header = [
        "Rounds watched",
        *(f"{name}'s pupil: {figure}" for name in pupils for figure in ("wins", "return")),
    ]
    teachers = [
        text for name in pupils for text in (f"{exact[name].win:.2%}", f"{exact[name].mean_return:+.4f}")
    ]
    rows = [*zip(*columns, strict=True), ["the teacher", *teachers]]
    return WATCHING.format(
        verdicts="\n".join(verdicts), table=table(header, rows), watched=EVAL_POINTS[HEADLINE]
    )


def _draw(
    path: Path, eval_points: Sequence[int], pupils: dict[str, Progress], exact: dict[str, Grade]
) -> None:
    with figures.figure(path, columns=2, size=(5.2, 4.4)) as ((wins, returns),):
        for teacher, progress in pupils.items():
            draw_progress(wins, eval_points, progress.wins, f"{teacher}'s pupil")
            draw_progress(returns, eval_points, progress.returns, f"{teacher}'s pupil")
        for name, result in exact.items():
            draw_baseline(wins, result.win, name)
            draw_baseline(returns, result.mean_return, name)
        wins.set(xlabel="rounds watched", ylabel="chance of a win")
        returns.set(xlabel="rounds watched", ylabel="mean return")
        wins.legend(loc="lower right")


def _write_data(
    folder: Path, eval_points: Sequence[int], pupils: dict[str, Progress], played: np.ndarray
) -> None:
    rows = [
        {
            "teacher": teacher,
            "watched": eval_points[at],
            "seed": seed,
            "win": wins[at, seed],
            "mean_return": returns[at, seed],
        }
        for teacher, (wins, returns, _) in pupils.items()
        for at, seed in np.ndindex(wins.shape)
    ]
    write_csv(folder / "pupils.csv", rows)
    rows = [
        {"table": number, "player": _player_name(teacher, is_pupil), "run": run, "win": win}
        for (number, teacher, is_pupil, *_), runs in zip(PAPERS_FIGURES, played, strict=True)
        for run, win in enumerate(runs, start=1)
    ]
    write_csv(folder / "tables.csv", rows)


STUDY = Study("blackjack_q", run)
