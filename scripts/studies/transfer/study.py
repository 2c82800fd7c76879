"""Livingston (2005): what learning one card game teaches about another."""

from pathlib import Path

import numpy as np

from jaxgames.agents import CardQ
from jaxgames.agents.reports.tables import write_csv
from jaxgames.scripts.studies.report import Claim, Estimate, Report, Study, final_mean, last_tests, table
from jaxgames.scripts.studies.transfer.plots import CHANCE_LEVEL, TITLES, draw_all
from jaxgames.scripts.studies.transfer.runs import (
    EUCHRE,
    GAMES,
    OPPONENTS,
    OTHER,
    SERGEANT,
    UNITS,
    Results,
    Size,
    run_all,
    with_units,
)

FULL = Size(
    seeds=5, games=200_000, relative_games=50_000, fine_tuning_games=25_000, epoch=5000, test_games=2000
)
QUICK = Size(seeds=2, games=500, relative_games=1000, fine_tuning_games=500, epoch=500, test_games=150)
THESIS_EFFICIENCY = {EUCHRE: 0.45, SERGEANT: 0.40}
TARGET_RATIO = 0.8

INTRODUCTION = """
Livingston (2005), *Transfer Of Learnt Knowledge With Card Games*, trains a small network by Q-learning on
either Cut-Throat Euchre or Sergeant-Major, and tests it on the other game. A win shared by k players counts
as 1/k, so the chance level against two random players is 33.3%. A *gain* is the win rate above that level.
"""

LEARNING = """
![Figures 4.1 to 4.4](learning.png)

{table}

The thesis does not define its `basic` player. Ours is stronger, as the untrained win rate against it in the
claims shows. The thesis also does not specify the reward, which may be why its network learns at a
different pace.
"""

TRANSFER = """
![Figures 4.5 to 4.8](transfer.png)

The thesis defines the transfer efficiency from game A to game B as W(A→A) / W(A→B), where W(X→Y) is the win
rate at X after learning Y. All of its win rates are between 33% and 37%, so that formula gives about 1, and
cannot give its reported 0.45 and 0.40. A *ratio of gains* can, so we judge the claims by that: the gain at
B divided by the gain at A, for a network trained on A.

The ratio of gains also depends on the games themselves. A game of Sergeant-Major has 80 tricks and a game
of Euchre has at most 45, so the same skill gains more at Sergeant-Major. The *same-game ratio* removes this
effect. It divides the gain at B of a network trained on A by the gain at B of a network trained on B.

Each figure averages over all of a run's tests against two `random` players. The last column is the
same-game ratio against two `basic` players, where a gain is measured from the untrained win rate.

{table}
"""

PROPOSALS = """
Section 2.5.1 of the thesis proposes fine-tuning and alternating, but reports results for neither.
Fine-tuning starts from the common part of a network that has trained for {games:,} games on the other game.
Alternating switches game after every batch, for {games:,} games in total. Each figure in the table is a
difference between single tests.

![Fine-tuning and alternating](proposals.png)

{table}
"""

RELATIVE = """
Section 4.5.2 of the thesis suggests an encoding under which the two games look alike. Ours names no suit or
rank. It describes a card relative to the trumps, the hand and the unseen cards. The method is otherwise the
same, except that a run has {games:,} games, and its final win rate is from the last {last} of its tests.

![The two encodings](relative.png)

{scores}

{efficiencies}

Our target was a ratio of gains of {aim}, which is {reached}. Even perfect transfer from Sergeant-Major,
giving a player as good as one trained on Euchre, would have a ratio of only {ceiling:.2f}. The same-game
ratios show how much of the skill transfers, against each opponent.
"""

METHOD = """
- Each of seeds 0 to {last_seed} trains for {games:,} games. Every {epoch:,} games, it plays {test_games:,}
  test games for each pairing, in each seat in turn and without exploration. The thesis tests on 1,000 games
  after every 50. A run's final win rate is the mean of its last {last} tests. Intervals and bands are
  Student's t over the seeds, and differences and ratios are paired by seed.
- These settings are from the thesis: the simple rules, the 161 features with the card as a further input,
  40 hidden units, α = 0.05, ε = 0.1, γ = 0.9, and self-play. No rate is tuned. The relative encoding was
  designed using seed 100.
- The thesis leaves several details open, and these are our choices. The units are ReLUs, and the output
  weights start at 0, so an untrained network plays at random. A trick gives a reward of ⅔ to its winner and
  −⅓ to the others. A seat's next state is its next turn, which may be in the next hand. {batch} games are
  played in parallel, and their gradients are averaged after each trick. α is constant, although the
  thesis's α₀ may mean that it decays. The inputs that only Sergeant-Major has keep weights of 0 until that
  game is trained, so only the common part transfers.
- Each rounded figure of the thesis is allowed a margin, which is given in brackets with the claim.
- Data: [tests.csv](tests.csv) has every test, and [runs](runs) has each run's raw results.
"""


def run(folder: Path, quick: bool) -> Report:
    size = QUICK if quick else FULL
    results = run_all(folder, size)
    draw_all(folder, results)
    _write_tests(folder / "tests.csv", results)
    by_game = {f"Trained on {TITLES[game]}": game for game in GAMES}
    by_units = {f"{units} units": with_units(units) for units in UNITS}
    native_gains = {
        game: _mean_wins(results, f"{game}_relative", game).mean() - CHANCE_LEVEL for game in GAMES
    }
    ratios = {game: _ratio_of_gains(results, game, "_relative").mean() for game in GAMES}
    relative = RELATIVE.format(
        games=size.relative_games,
        last=last_tests(size.relative_games // size.epoch + 1),
        scores=_scores(results, {label: f"{game}_relative" for label, game in by_game.items()}),
        efficiencies=_efficiencies(results, "_relative"),
        aim=TARGET_RATIO,
        reached=" and ".join(
            f"{'reached' if ratio >= TARGET_RATIO else 'missed'} from {TITLES[game]}"
            for game, ratio in ratios.items()
        ),
        ceiling=native_gains[EUCHRE] / native_gains[SERGEANT],
    )
    return Report(
        "Transfer between Euchre and Sergeant-Major",
        INTRODUCTION,
        claims={"Claims": claims(results)},
        sections={
            "Learning": LEARNING.format(table=_scores(results, by_game)),
            "Transfer": TRANSFER.format(table=_efficiencies(results, "")),
            "Hidden units": _scores(results, by_units, (EUCHRE,)),
            "Fine-tuning and alternating": PROPOSALS.format(games=size.games, table=_proposals(results)),
            "An encoding relative to trumps": relative,
            "Method": METHOD.format(
                **size._asdict(),
                last_seed=size.seeds - 1,
                last=last_tests(size.games // size.epoch + 1),
                batch=CardQ.batch_size,
            ),
        },
    )


def claims(results: Results) -> list[Claim]:
    def points(claim: str, difference: np.ndarray, least: float, most: float = np.inf) -> Claim:
        estimate = Estimate.over(100 * difference)
        return Claim(claim, f"{estimate:+.1f} points", estimate.verdict(least, most))

    def gain(trained: str, played: str) -> np.ndarray:
        return final_mean(results.curves(trained, played)) - CHANCE_LEVEL

    def efficiency(game: str) -> Claim:
        ratio, theirs = Estimate.over(_ratio_of_gains(results, game, "")), THESIS_EFFICIENCY[game]
        claim = f"4.{3 + GAMES.index(game)}: the efficiency from {TITLES[game]} is {theirs:.2f} (±0.05)"
        return Claim(claim, f"{ratio:.2f}", ratio.verdict(theirs - 0.05, theirs + 0.05))

    untrained = [Estimate.of_share(results.curves(EUCHRE, EUCHRE, name)[:, 0]) for name in OPPONENTS]
    against_basic = results.curves(EUCHRE, EUCHRE, "basic")
    finals = {units: final_mean(results.curves(with_units(units), EUCHRE)) for units in UNITS}
    rival = max((units for units in UNITS if units != 40), key=lambda units: finals[units].mean())
    return [
        Claim(
            "4.2.1: untrained, it wins 33.6% of Euchre against random (±2)",
            f"{untrained[0]:.1%}",
            untrained[0].verdict(0.316, 0.356),
        ),
        Claim(
            "4.2.1: and 26.7% against the thesis's basic player", f"{untrained[1]:.1%} against ours", "none"
        ),
        points("4.2.1: it gains about 3 points at Euchre (±1)", gain(EUCHRE, EUCHRE), 2, 4),
        points("4.2.2: and about as much at Sergeant-Major (±1)", gain(SERGEANT, SERGEANT), 2, 4),
        points("4.3: learning Euchre gains at Sergeant-Major", gain(EUCHRE, SERGEANT), 0.01),
        points("4.4: learning Sergeant-Major gains at Euchre", gain(SERGEANT, EUCHRE), 0.01),
        *map(efficiency, GAMES),
        points(
            "4.5.3: at Euchre it gains more against random than against basic",
            gain(EUCHRE, EUCHRE) - (final_mean(against_basic) - against_basic[:, 0]),
            0.01,
        ),
        points(
            f"3.2.2: 40 hidden units do best (against {rival}, the best of the rest)",
            finals[40] - finals[rival],
            0,
        ),
    ]


def _mean_wins(results: Results, experiment: str, game: str, opponent: str = "random") -> np.ndarray:
    """float[seeds], over the tests of the trained network."""
    return results.curves(experiment, game, opponent)[:, 1:].mean(axis=1)


def _ratio_of_gains(results: Results, game: str, suffix: str) -> np.ndarray:
    return (_mean_wins(results, game + suffix, OTHER[game]) - CHANCE_LEVEL) / (
        _mean_wins(results, game + suffix, game) - CHANCE_LEVEL
    )


def _efficiencies(results: Results, suffix: str) -> str:
    def row(game: str) -> list[str]:
        other = OTHER[game]
        as_printed = _mean_wins(results, game + suffix, game) / _mean_wins(results, other + suffix, game)
        ratios = [_ratio_of_gains(results, game, suffix), as_printed]
        for opponent in OPPONENTS:
            untrained = (
                CHANCE_LEVEL if opponent == "random" else results.curves(other, other, opponent)[:, 0].mean()
            )
            away, native = (_mean_wins(results, name + suffix, other, opponent) for name in (game, other))
            ratios.append((away - untrained) / (native - untrained))
        return [f"{TITLES[game]} to {TITLES[other]}", *(f"{Estimate.over(ratio):.2f}" for ratio in ratios)]

    header = ["Efficiency", "Ratio of gains", "The formula as printed", "Same-game ratio", "Against basic"]
    return table(header, map(row, GAMES))


def _scores(results: Results, experiments: dict[str, str], games: tuple[str, ...] = GAMES) -> str:
    pairings = [(game, opponent) for game in games for opponent in OPPONENTS]
    rows = (
        [
            label,
            *(f"{Estimate.of_share(final_mean(results.curves(name, *pairing))):.1%}" for pairing in pairings),
        ]
        for label, name in experiments.items()
    )
    return table(
        ["Final share of wins", *(f"{TITLES[game]}, against {other}" for game, other in pairings)], rows
    )


def _proposals(results: Results) -> str:
    size = results.size

    def ahead(game: str, curves: np.ndarray, own_games: int) -> str:
        scratch = results.curves(game, game)[:, own_games // size.epoch]
        return f"{Estimate.over(100 * (curves[:, -1] - scratch)):+.1f}"

    rows = [
        [
            f"Fine-tuned, against scratch, after {size.fine_tuning_games:,} games",
            *(ahead(g, results.curves(OTHER[g], g, fine_tuned=True), size.fine_tuning_games) for g in GAMES),
        ],
        *(
            [
                f"Alternating, against {games:,} games of that game alone",
                *(ahead(game, results.curves("alternating", game), games) for game in GAMES),
            ]
            for games in (size.games // 2, size.games)
        ),
    ]
    return table(["Points ahead, playing two random", *TITLES.values()], rows)


def _write_tests(path: Path, results: Results) -> None:
    rows = [
        {"run": name, "seed": seed, "pairing": pairing, "games": test * results.size.epoch, "win": win}
        for name, runs in results.runs.items()
        for seed, run in enumerate(runs)
        for pairing, wins in run.items()
        for test, win in enumerate(wins)
    ]
    write_csv(path, rows)


STUDY = Study("transfer", run, resumes=True)
