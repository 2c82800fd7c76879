"""The rule-selection report: a Blackjack learner that is said to win half of its games."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxgames
from jaxgames._internal.progress import progress_bar
from jaxgames.agents import RuleSelection, TabularQ, train
from jaxgames.agents.reports import figures
from jaxgames.agents.reports.tables import write_csv
from jaxgames.blackjack import Grade, grade, solve
from jaxgames.evaluation.intervals import proportion_interval
from jaxgames.scripts.studies.blackjack_learning import Progress, draw_baseline, draw_progress, graded_runs
from jaxgames.scripts.studies.report import Claim, Estimate, Report, Study, table

EVAL_POINTS = (12, 50, 100, 300, 1000, 3000, 10_000, 30_000, 100_000)
FULL, QUICK = (200, EVAL_POINTS, 100_000), (20, EVAL_POINTS[:6], 5000)
SHORT_RUNS = (12, 50, 100)
DECAYS = (0.999, 0.99, 1.0)
BASE, BOTH, CEILING = "the base rule alone", "both rules", "the policy that wins most often"
LEARNER, SARSA = f"rule selection, decay {DECAYS[0]}", "SARSA"

INTRODUCTION = """
An unsigned project report describes a Blackjack player with one base rule: always hit below 17. The player
learns whether to follow two more rules: hit below 19 against an 8, and hit below 20 against a 9. The report
says that its win rate sometimes passed 50%, by about 3 points, whereas F. Meyer's SARSA player wins less
than 50%. We test that claim as a win rate of 47% to 53%, over run lengths that we chose. No policy wins
more than {ceiling:.2%} of rounds, so a run at 50% is due to luck, and such luck is common in short runs.
"""

LUCK = """
The table gives the share of runs in which at least half of the games are won. The learner's figures are
from {runs:,} runs, with Clopper–Pearson intervals. The others are exact binomial probabilities.

{table}

![The distribution of win rates in short runs](luck.png)
"""

METHOD = """
- The game uses the `simple` rules, and rounds are played one at a time. The learning curves grade the
  policies of seeds 0 to {last_seed} exactly, with Student's t intervals. A figure with no interval is
  exact.
- Every rule is followed for the first 12 games. After that, a rule is suspended while it has been used at
  least three times and its loss rate is 60% or more.
- The report leaves several details open, and these are our choices. A rule counts as used when it calls for
  a hit that the base rule would not take. A push is not a loss. Soft totals are treated like hard ones.
  Each game since a rule's last use multiplies its loss rate by the decay.
- The claims use a decay of {decay}. With a decay of 1, a suspended rule never returns. At {decay}, a rule
  that has always lost returns after 511 games, so the decay has no effect on short runs.
- The report gives no settings for SARSA. Ours observes the usable ace, uses α = 0.02, γ = 1 and ε = 0.1
  without tuning, and is graded without exploration. It starts with no knowledge, so it has learnt little
  after 100 games.
- Data: [policies.csv](policies.csv), [learning.csv](learning.csv) and [luck.csv](luck.csv).
"""


def run(folder: Path, quick: bool) -> Report:
    seeds, eval_points, short_runs = QUICK if quick else FULL
    game = jaxgames.make("blackjack")
    exact = _fixed_policies(game)
    learners: dict[str, Any] = {
        f"rule selection, decay {decay}": RuleSelection(game, decay=decay) for decay in DECAYS
    }
    learners[SARSA] = TabularQ(game, learning_rate=0.02, update_rule="sarsa", batch_size=1, capacity=512)
    curves = {}
    with progress_bar("blackjack_rules", len(learners)) as show:
        wins = _wins_in_short_runs(learners[LEARNER], short_runs)
        for done, (name, learner) in enumerate(learners.items(), start=1):
            curves[name] = graded_runs(learner, seeds, eval_points)
            show(done)

    policies = [
        {"policy": name, "win": g.win, "push": g.draw, "loss": g.loss, "mean_return": g.mean_return}
        for name, g in exact.items()
    ]
    write_csv(folder / "policies.csv", policies)
    luck = [_luck(games, wins[games], exact) for games in SHORT_RUNS]
    write_csv(folder / "luck.csv", luck)
    _draw_luck(folder / "luck.png", wins)
    return Report(
        "Blackjack by choosing among rules",
        INTRODUCTION.format(ceiling=exact[CEILING].win),
        claims={"Claims": _claims(exact, curves, wins, eval_points[-1])},
        sections={
            "The rules, graded exactly": table(
                ["Policy", "Win", "Push", "Loss", "Return"],
                (
                    [name, f"{g.win:.2%}", f"{g.draw:.2%}", f"{g.loss:.2%}", f"{g.mean_return:+.4f}"]
                    for name, g in exact.items()
                ),
            ),
            "How often luck gives 50%": LUCK.format(runs=short_runs, table=_luck_table(luck)),
            "Learning": _learning(folder, eval_points, curves, exact),
            "Method": METHOD.format(last_seed=seeds - 1, decay=DECAYS[0]),
        },
    )


def _fixed_policies(game: Any) -> dict[str, Grade]:
    choices = {
        BASE: (),
        "with the rule for an 8": ((8, 19),),
        "with the rule for a 9": ((9, 20),),
        BOTH: ((8, 19), (9, 20)),
    }
    learners = {name: RuleSelection(game, rules) for name, rules in choices.items()}
    policies: dict[str, Any] = {
        name: learner.policy(learner.init(jax.random.key(0))) for name, learner in learners.items()
    }
    policies |= {"the policy that returns most": solve(game), CEILING: solve(game, "wins")}
    return {name: grade(game, policy) for name, policy in policies.items()}


def _wins_in_short_runs(learner: RuleSelection, runs: int) -> dict[int, np.ndarray]:
    """By length of run, each run's number of wins."""
    play = jax.jit(jax.vmap(lambda key: train(learner, key, max(SHORT_RUNS))[1]["training_win"] > 0))
    won = np.asarray(play(jax.random.split(jax.random.key(0), runs)))
    return {games: won[:, :games].sum(axis=1) for games in SHORT_RUNS}


def _luck(games: int, wins: np.ndarray, exact: dict[str, Grade]) -> dict[str, Any]:
    from scipy import stats

    half = math.ceil(games / 2)
    lucky = int((wins >= half).sum())
    low, high = proportion_interval(lucky, len(wins))
    both, ceiling = (float(stats.binom.sf(half - 1, games, exact[name].win)) for name in (BOTH, CEILING))
    return {
        "games": games,
        "learner": lucky / len(wins),
        "low": low,
        "high": high,
        "both_rules": both,
        "most_wins": ceiling,
    }


def _luck_table(luck: list[dict[str, Any]]) -> str:
    rows = [
        [
            str(row["games"]),
            f"{Estimate(row['learner'], row['low'], row['high']):.1%}",
            f"{row['both_rules']:.1%}",
            f"{row['most_wins']:.1%}",
        ]
        for row in luck
    ]
    return table(["Games in a run", "The learner", BOTH.capitalize(), CEILING.capitalize()], rows)


def _claims(
    exact: dict[str, Grade], curves: dict[str, Progress], wins: dict[int, np.ndarray], games: int
) -> list[Claim]:
    def share(claim: str, estimate: Estimate, **allowed: float) -> Claim:
        return Claim(claim, f"{estimate:.2%}", estimate.verdict(**allowed))

    def lead(claim: str, points: Estimate) -> Claim:
        return Claim(claim, f"{points:+.2f} points", points.verdict(least=0.01))

    learner, sarsa, base = curves[LEARNER].wins, curves[SARSA].wins, exact[BASE].win
    half = {"least": 0.47, "most": 0.53}
    return [
        share("It wins about 50% (47–53%): in its first 100 games", Estimate.over(wins[100] / 100), **half),
        share(f"It wins about 50%: after {games:,} games", Estimate.over(learner[-1]), **half),
        share(
            "It wins about 50%: the most that any policy can", Estimate.exactly(exact[CEILING].win), **half
        ),
        lead(
            "The two rules win more often than the base rule",
            Estimate.exactly(100 * (exact[BOTH].win - base)),
        ),
        lead(
            f"Choosing among them helps: after {games:,} games, against following both",
            Estimate.over(100 * (learner[-1] - exact[BOTH].win)),
        ),
        lead(
            "Choosing among them helps: the same, against following neither",
            Estimate.over(100 * (learner[-1] - base)),
        ),
        share(f"SARSA wins less than 50%: after {games:,} games", Estimate.over(sarsa[-1]), most=0.5),
        lead(
            "It wins more often than SARSA: after 100 games",
            Estimate.over(100 * (learner - sarsa)[EVAL_POINTS.index(100)]),
        ),
        lead(
            f"It wins more often than SARSA: after {games:,} games",
            Estimate.over(100 * (learner - sarsa)[-1]),
        ),
    ]


def _learning(
    folder: Path, eval_points: Sequence[int], curves: dict[str, Progress], exact: dict[str, Grade]
) -> str:
    shares = {name: [Estimate.over(runs) for runs in progress.wins] for name, progress in curves.items()}
    rows = [
        {
            "learner": name,
            "games": point,
            "win": mean,
            "win_low": low,
            "win_high": high,
            "mean_return": returns.mean(),
        }
        for name, progress in curves.items()
        for point, (mean, low, high), returns in zip(eval_points, shares[name], progress.returns, strict=True)
    ]
    write_csv(folder / "learning.csv", rows)
    with figures.figure(folder / "learning.png", size=(8, 4.6)) as ((axes,),):
        for name, progress in curves.items():
            draw_progress(axes, eval_points, progress.wins, name)
        for name in (BOTH, BASE, CEILING):
            draw_baseline(axes, exact[name].win, name)
        axes.set(xlabel="games played", ylabel="chance of a win")
        axes.legend(loc="lower right")
    by_mark = (
        [f"{point:,}", *(f"{column[at]:.2%}" for column in shares.values())]
        for at, point in enumerate(eval_points)
    )
    return (
        f"{table(['Games played', *shares], by_mark)}\n\n![The chance of a win by games played](learning.png)"
    )


def _draw_luck(path: Path, wins: dict[int, np.ndarray]) -> None:
    with figures.figure(path, columns=len(wins), size=(3.3, 2.8)) as (panels,):
        for axes, (games, runs) in zip(panels, wins.items(), strict=True):
            shares = np.arange(games + 1) / games
            frequencies = np.bincount(runs, minlength=games + 1) / len(runs)
            for label, part in (("under half", shares < 0.5), ("half or more", shares >= 0.5)):
                axes.bar(shares[part], frequencies[part], width=0.85 / games, label=label)
            axes.set(title=f"runs of {games} games", xlabel="share of wins", xlim=(-0.05, 1))
        panels[0].set_ylabel("share of the learner's runs")
        panels[-1].legend()


STUDY = Study("blackjack_rules", run)
