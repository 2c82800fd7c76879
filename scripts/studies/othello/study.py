"""Yoshioka, Ishii and Ito (1999): Othello learnt by MinMax RL with a normalised Gaussian network."""

import itertools
from pathlib import Path

import numpy as np

from jaxgames.agents.reports.tables import write_csv
from jaxgames.scripts.studies.othello import experiment
from jaxgames.scripts.studies.othello.experiment import PREDICTED_AT, Plan
from jaxgames.scripts.studies.othello.plots import (
    BY_CENTRES,
    RIVALS,
    Line,
    curves,
    draw_all,
    predictions,
    schemes,
)
from jaxgames.scripts.studies.othello.runs import TUNING_SEED, Results, Size, best_rates, run_all
from jaxgames.scripts.studies.report import Claim, Estimate, Report, Study, final_mean, last_tests, table

FULL = Size(seeds=3, training=Plan(50_000, 100, 100), tuning=Plan(10_000, 1, 1000))
QUICK = Size(seeds=2, training=Plan(40, 2, 10), tuning=Plan(20, 1, 10), settings=1)

INTRODUCTION = """
Yoshioka, Ishii and Ito (1999), *Strategy Acquisition for the Game Othello Based on Reinforcement Learning*,
train a normalised Gaussian network (NGNet) by MinMax RL (MMRL), and test it against two heuristic players,
`hp1` and `hp2`. Our source is Sameer Agarwal's seminar slides on the paper (2001). Our copy lacks the
graphs, and gives no learning rates or noise levels, so the claims that we test are the four conclusions of
slide 30.

A *score* is the win rate, with a draw counting as half a win. There are three training schemes: RL1 trains
two networks against each other, RL2 trains one against `hp1`, and SL trains one that plays both sides.
"""

LEARNING = """
These plots correspond to slides 20 to 22. Each point on a curve is one test match, and the predictions come
from each seed's last test. A network learns the value of a position against its training partner, so its
predictions need not hold against `hp1`.

![Score and discs won by games trained](learning.png)

![Predicted against final result](predictions.png)

{table}
"""

METHOD = """
- Each run trains for {games:,} games, with a test of {test_games} games after every {epoch}. A run's final
  score is the mean of its last {last} tests. Intervals are Student's t over seeds 0 to {last_seed}, and
  differences are paired by seed. In a plot with bands, the line is the mean over seeds, the band is their
  range, and each point averages five neighbouring tests.
- The slides leave several details open, and these are our choices. Each square is encoded as 1, −1 or 0,
  from the learner's side. The centres start uniform in [−1, 1], with a width of {width}. Values are in
  units of 64 discs, and the noise on a leaf is {noise} of that unit in training and 0 in tests. An update
  averages the gradients of {batch} games, and the learning rates decay linearly to 0. `hp1` and `hp2` have
  a noise of 0.1. The MLP has tanh units.
- TD(0) and the MLP are trained with RL1. TD(0) moves by the same two-ply search as MMRL, so that only the
  target differs, and the verdict on conclusion 4 is from that comparison.
- Slide 27 values the position after White's reply, but does not say how a search finds that reply. *TD(0) of
  one ply* is the reading with no search of replies. It learns the values of the positions at its own turns,
  and is then asked about positions with the opponent to move. That is why it
  [fails](../../minmax.md#why-td0-needs-two-plies).
- Conclusions 1 and 2 give no numbers. We read "successful" as a score above 50% in the worst of RL1's four
  pairings. We read "effective" as a correlation above 0.01 between its late estimates and the result, which
  is a low bar. The table under Learning has the earlier estimates.
- A network that diverges plays at random from then on, and is still included in the results. The runs that
  diverged: {diverged}.
- Data: [tests.csv](tests.csv) has every test, and [runs](runs) has each run's raw results.
"""

TUNING = """
Each of the four learners is tuned on {settings} settings of its learning rates. A setting trains for
{games:,} games with RL1 and seed {seed}, and then plays {test_games:,} games as Black against `hp2` at two
plies. The best setting, in bold, is used above. The NGNet's is also used for RL2, for SL and for every
number of centres. TD(0) has the grid of MMRL, and each other grid was chosen from short trials of its
learner. The noise and the width were chosen from trials of the NGNet alone.

{table}
"""


def run(folder: Path, quick: bool) -> Report:
    size = QUICK if quick else FULL
    results, plan = run_all(folder, size), size.training
    draw_all(folder, results, plan)
    _write_tests(folder / "tests.csv", results, plan)

    def scores(header: str, lines: dict[str, Line]) -> str:
        rows = ([label, f"{Estimate.of_share(_final(results, line)):.1%}"] for label, line in lines.items())
        return table([header, "Final score [95% interval]"], rows)

    centres = scores("Centres", {str(n): line for n, line in BY_CENTRES.items()})
    method = METHOD.format(
        **plan._asdict(),
        epoch=plan.games // plan.tests,
        last=last_tests(plan.tests),
        last_seed=size.seeds - 1,
        width=experiment.WIDTH,
        noise=experiment.NOISE,
        batch=experiment.BATCH,
        diverged=", ".join(f"`{name}`" for name in results.diverged if "seed" in name) or "none",
    )
    return Report(
        "Othello learnt by MinMax RL",
        INTRODUCTION,
        claims={"Claims": claims(results)},
        sections={
            "Learning": LEARNING.format(table=_prediction_table(results)),
            "The number of centres": _section("Slide 23", "centres", centres),
            "Three ways to train": _section("Slides 24 to 26", "schemes", _scheme_table(results)),
            "TD(0) and the MLP": _section("Slides 28 and 29", "rivals", scores("Learner", RIVALS)),
            "Tuning": _tuning(results, size),
            "Method": method,
        },
    )


def claims(results: Results) -> list[Claim]:
    def lead(claim: str, rival: str) -> Claim:
        ahead = _final(results, RIVALS["MMRL, NGNet"]) - _final(results, RIVALS[rival])
        points = Estimate.over(100 * ahead)
        return Claim(claim, f"{points:+.1f} points", points.verdict(least=0.01))

    pairings = results.runs["rl1"][0]
    worst = Estimate.of_share(np.min([_final(results, ("rl1", pairing)) for pairing in pairings], axis=0))
    tracking = Estimate.over(
        np.array([_correlation(run["black against hp1"]) for run in results.runs["rl1"]])
    )
    return [
        Claim(
            "1. MMRL succeeds against the heuristic players (each seed's worst pairing)",
            f"{worst:.1%}",
            worst.verdict(least=0.5),
        ),
        Claim(
            f"2. The NGNet is effective: its estimate after {PREDICTED_AT[-1]} plies tracks the result",
            f"a correlation of {tracking:.2f}",
            tracking.verdict(least=0.01),
        ),
        lead("3. The NGNet is better than the MLP", "MMRL, MLP"),
        lead("4. MMRL is better than TD(0), when only the target differs", "TD(0)"),
        lead("4, if slide 27 is read as a search of one ply", "TD(0) of one ply"),
    ]


def _section(slides: str, figure: str, scores: str) -> str:
    return f"{slides}.\n\n![Scores by games trained]({figure}.png)\n\n{scores}"


def _final(results: Results, line: Line) -> np.ndarray:
    """float[seeds]"""
    return final_mean(curves(results, line))


def _correlation(record: dict) -> float:
    """A network that diverged predicts nothing."""
    return float(np.corrcoef(record["estimates"][-1], record["leads"])[0, 1]) if record["finite"] else 0.0


def _prediction_table(results: Results) -> str:
    estimates, leads = predictions(results)
    rows = (
        [
            str(ply),
            f"{np.corrcoef(x, leads)[0, 1]:.2f}",
            f"{(x - leads).mean():+.1f}",
            f"{abs(x - leads).mean():.1f}",
        ]
        for ply, x in zip(PREDICTED_AT, estimates, strict=True)
    )
    return table(["Plies played", "Correlation", "Mean error in discs", "Mean absolute error"], rows)


def _scheme_table(results: Results) -> str:
    rows = (
        [
            " against ".join(sides),
            *(f"{Estimate.of_share(_final(results, line)):.1%}" for line in schemes(*sides).values()),
        ]
        for sides in itertools.product(("black", "white"), ("hp1", "hp2"))
    )
    return table(["Final score", "RL1: two networks", "RL2: trained against hp1", "SL: one network"], rows)


def _tuning(results: Results, size: Size) -> str:
    def cell(rival: str, rates: experiment.Rates) -> str:
        text = f"{rates[0]:g}, {rates[1]:g}: {results.tuning[rival][rates]:.1%}"
        text += ", diverged" * (
            f"tuning_{rival}_{list(results.tuning[rival]).index(rates)}" in results.diverged
        )
        return f"**{text}**" if rates == best_rates(results.tuning[rival]) else text

    columns = [[cell(rival, rates) for rates in scores] for rival, scores in results.tuning.items()]
    header = ["MMRL, NGNet (output rate, hidden rate: score)", "TD(0)", "TD(0) of one ply", "MMRL, MLP"]
    grid = table(header, zip(*columns, strict=True))
    return TUNING.format(settings=size.settings, seed=TUNING_SEED, table=grid, **size.tuning._asdict())


def _write_tests(path: Path, results: Results, plan: Plan) -> None:
    rows = [
        {
            "run": name,
            "seed": seed,
            "pairing": pairing,
            "games": test * plan.games // plan.tests,
            "score": score,
            "discs": discs,
        }
        for name, runs in results.runs.items()
        for seed, run in enumerate(runs)
        for pairing, record in run.items()
        for test, (score, discs) in enumerate(zip(record["score"], record["discs"], strict=True), start=1)
    ]
    write_csv(path, rows)


STUDY = Study("othello", run, resumes=True)
