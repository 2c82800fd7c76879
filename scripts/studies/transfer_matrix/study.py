"""The report of the transfer matrix: what a network that learnt some card games gains at the others."""

import csv
import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from jaxgames.agents.reports import figures
from jaxgames.core import num_teams
from jaxgames.scripts.studies.report import Claim, Estimate, Report, Study, table
from jaxgames.scripts.studies.transfer_matrix import runs
from jaxgames.scripts.studies.transfer_matrix.runs import FINE_TUNING_SHARES, GAMES, Size

FULL, QUICK = Size(seeds=5, turns=160, test_steps=1_000_000), Size(seeds=2, turns=2, test_steps=10_000)
_PLAIN = "euchre", "sergeant_major"
_FEATURES = {"oh_hell": "exact bids", "five_hundred": "partnerships"}
_AIM = 0.95
Wins = dict[str, np.ndarray]

INTRODUCTION = """
Livingston (2005, 2.3.2) names Oh Hell and Five Hundred as further games for his method of transfer, and
leaves them out because he expects bidding and partnerships to make learning harder. We ask whether they also
hinder transfer. The network does not learn to bid: it learns to play towards the bid that `basic` made.
One network, [`CardQ` with the encoding `goals`](../../cards.md#the-learner), learns the card play of each of
four games, and plays them all against `basic`.

A network's *gain* is its share of wins less that of the untrained network, which plays its cards at random.
Its *same-game ratio* is that gain over the gain of the *specialist*, which learnt that game alone.
"""
MATRIX = """
![The same-game ratio of each specialist at each game](matrix.png)

A ratio is only as telling as its specialist is strong. Where another network beats the specialist, every
ratio at that game is too kind, so read the shares of wins too.

{wins}
"""
QUESTION = """
Each row is the mean same-game ratio of some cells of the matrix. It is hindered if its whole interval of
differences is below 0. A specialist of Euchre or Sergeant-Major has met no goals, so it plays for every
trick. Its rows show how far that habit carries. The later tables have networks that have met goals.

{table}
"""
SHARED = """
This network trains at each game for as long as that game's specialist does, in rotation.

{table}
"""
FINE_TUNING = """
For each game, a network trains on the other three for as long in all as one specialist. It is tested as it
is, and after a short training on the game. Beside it, a new network has the same short training. The figures
are same-game ratios.

{table}
"""
METHOD = """
- There are {seeds} seeds. Every ratio and difference is taken within a seed, and an interval is Student's
  over the seeds. The shares of wins are in [wins.csv](wins.csv), and by run in [runs](runs).
- Euchre and Sergeant-Major have their simple rules. In Oh Hell and Five Hundred, `basic` makes every bid and
  discard for the network, in training and in tests.
- A specialist takes about {steps:,} gradient steps, each on one trick of up to 50 games of self-play. A
  batch lasts as long as its longest game, so in Five Hundred a step has about half of them.
- The network has {units} hidden units. Unlike the thesis's, it has no part of its own for each game.
  ε is {exploration} and γ is {discount}. The learning rate falls linearly from {rate} to 0 in each run. On
  seed 100, a rate of 0.1 learnt and 0.3 diverged.
- A test is a duplicate match of {games} games, in the order of the tables.
  Every network of a seed meets the same deals.
- The games differ in more than bids and partners: in their seats, their decks and the length of a hand. So a
  difference between them cannot be put down to those two alone.
"""


def run(folder: Path, quick: bool) -> Report:
    size = QUICK if quick else FULL
    wins = runs.run_all(folder, size)
    with (folder / "wins.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ([*label.split(" at "), *row] for label, x in wins.items() for row in enumerate(x))
        csv.writer(file, lineterminator="\n").writerows([("network", "game", "seed", "win"), *rows])
    _draw_matrix(folder / "matrix.png", wins)
    method = METHOD.format(
        seeds=size.seeds,
        steps=size.turns * runs.TRICKS_IN_TURN,
        rate=runs.LEARNING_RATE,
        games=" or ".join(f"{runs.games_of_test(size, name):,}" for name in GAMES),
        **runs.SETTINGS,
    )
    sections = {
        "The matrix": MATRIX.format(wins=_table_of_wins(wins)),
        "Do bids and partnerships hinder transfer?": QUESTION.format(table=_hindrance(wins)),
        "One network for all four": SHARED.format(table=_shared(wins)),
        "Fine-tuning on a fourth game": FINE_TUNING.format(table=_fine_tuning(wins)),
        "Method": method,
    }
    return Report("Transfer among four card games", INTRODUCTION, {"Learning": _claims(wins)}, sections)


def _ratio(wins: Wins, network: str, game: str) -> np.ndarray:
    """float[seeds]"""
    untrained = wins[f"untrained at {game}"]
    return (wins[f"{network} at {game}"] - untrained) / (wins[f"{game} at {game}"] - untrained)


def _mean_ratio(wins: Wins, cells: Iterable[tuple[str, ...]]) -> np.ndarray:
    return np.mean([_ratio(wins, *cell) for cell in cells], axis=0)


def _claims(wins: Wins) -> list[Claim]:
    """Harder is read as slower: less of the final gain is there after a short training."""
    share = FINE_TUNING_SHARES[-1]
    network = f"from scratch for {share}"
    plain = _mean_ratio(wins, [(network, game) for game in _PLAIN])
    claims = []
    for game, feature in _FEATURES.items():
        ratio = _ratio(wins, network, game)
        difference = Estimate.over(ratio - plain)
        figure = (
            f"After 1/{1 / share:.0f} of the training, {GAMES[game].title} has {ratio.mean():.2f} of its "
            f"gain, and the two plain games {plain.mean():.2f}: {difference:+.2f}"
        )
        claim = f"2.3.2: {feature} make learning harder (here, of the card play)"
        claims.append(Claim(claim, figure, difference.verdict(most=0)))
    return claims


def _table_of_wins(wins: Wins) -> str:
    def row(network: str, label: str) -> list[str]:
        return [label, *(f"{wins[f'{network} at {game}'].mean():.1%}" for game in GAMES)]

    networks = {"untrained": "Nothing", **{name: x.title for name, x in GAMES.items()}, "all": "All four"}
    header = "Wins against `basic`, after training on", *(game.title for game in GAMES.values())
    par = ["(Par)", *(f"{1 / num_teams(game):.1%}" for game in GAMES.values())]
    return table(header, [*itertools.starmap(row, networks.items()), par])


def _hindrance(wins: Wins) -> str:
    plain = _mean_ratio(wins, itertools.permutations(_PLAIN))
    rows = [["Between Euchre and Sergeant-Major", f"{Estimate.over(plain):.2f}", "", ""]]
    for game, feature in _FEATURES.items():
        title = f"{GAMES[game].title} ({feature})"
        for label, cells in (
            (f"From those two to {title}", [(other, game) for other in _PLAIN]),
            (f"From {title} to those two", [(game, other) for other in _PLAIN]),
        ):
            ratio = _mean_ratio(wins, cells)
            difference = Estimate.over(ratio - plain)
            answer = {"agrees": "yes", "differs": "no", "unclear": "unclear"}[difference.verdict(most=0)]
            rows.append([label, f"{Estimate.over(ratio):.2f}", f"{difference:+.2f}", answer])
    return table(("Transfer", "Same-game ratio", "Less the first row", "Hindered?"), rows)


def _shared(wins: Wins) -> str:
    ratios = {game.title: Estimate.over(_ratio(wins, "all", name)) for name, game in GAMES.items()}
    rows = ([title, f"{ratio:.2f}", ratio.against_target(_AIM)] for title, ratio in ratios.items())
    return table(("Game", "Same-game ratio", "Our target"), rows)


def _fine_tuning(wins: Wins) -> str:
    networks = {"The other three alone": "others"}
    for share, start in itertools.product(FINE_TUNING_SHARES, ("fine-tuned", "from scratch")):
        networks[f"1/{1 / share:.0f} of a specialist's training, {start}"] = f"{start} for {share}"
    rows = (
        [label, *(f"{Estimate.over(_ratio(wins, network, game)):.2f}" for game in GAMES)]
        for label, network in networks.items()
    )
    return table(("Training", *(game.title for game in GAMES.values())), rows)


def _draw_matrix(path: Path, wins: Wins) -> None:
    ratios = [[Estimate.over(_ratio(wins, network, game)) for game in GAMES] for network in GAMES]
    titles, places = [game.title for game in GAMES.values()], range(len(GAMES))
    with figures.figure(path, size=(6.6, 4.6)) as ((axes,),):
        axes.imshow(
            [[x.mean for x in row] for row in ratios], cmap="RdBu", vmin=-2, vmax=2, alpha=0.5, aspect="auto"
        )
        for row, column in itertools.product(places, places):
            axes.text(
                column, row, f"{ratios[row][column]:.2f}".replace(" [", "\n["), ha="center", va="center"
            )
        axes.set(xticks=places, xticklabels=titles, yticks=places, yticklabels=titles)
        axes.set(title="Same-game ratio [95% interval]", xlabel="tested on", ylabel="trained on")


STUDY = Study("transfer_matrix", run, resumes=True)
