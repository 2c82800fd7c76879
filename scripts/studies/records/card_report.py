"""The sections of the records report on the card players."""

from typing import Any

from jaxgames.registry import variant_name
from jaxgames.scripts.studies.records.card_runs import (
    SLOWEST,
    TEST_GAMES,
    VARIANTS,
    exploited_in,
    opponents_of,
)
from jaxgames.scripts.studies.report import Estimate, table

_TARGETS = {"euchre": 0.45, "euchre_full": 0.72, "sergeant_major": 0.7, "sergeant_major_full": 0.7}
_TARGETS |= {"oh_hell": 1.3 / 4, "five_hundred": 1.3 / 2}


def _title(game: Any) -> str:
    return f"{game.title}, {game.rules}" if game.rule_sets else game.title


def matches(results: dict[str, Any]) -> str:
    rows = []
    for game in VARIANTS:
        for opponent in opponents_of(game):
            if not (found := results.get(f"{variant_name(game)}_best_against_{opponent}")):
                continue
            wins, worth = Estimate(found["win"], *found["win_interval"]), found["equivalent_games"]
            rows.append(
                [
                    _title(game),
                    f"`{opponent}`",
                    f"{found['games']:,}",
                    f"{wins:.1%}",
                    wins.against_target(_TARGETS[variant_name(game)]) if opponent == "basic" else "",
                    f"{worth / found['games']:.1f}×" if worth else "-",
                ]
            )
    header = "Game", "Against", "Games", "`best` wins", "Our target", "An ordinary match needs"
    return f"""
Each row is a [duplicate match](../../exploitability.md#duplicate-matches), from `jaxgames evaluate GAME best
OPPONENT --duplicate --seed 1`. Copies of the opponent take the other seats, so par is 33.3%, or 25% in Oh
Hell. In Five Hundred each player takes a side, and par is 50%. The last column is the games that an ordinary
match needs for as narrow an interval, as a multiple of these.

{table(header, rows)}

Under the simple rules and in Five Hundred, a part of `best`'s training was against `basic`, so judge it by
the other rows and the next table too. Elsewhere it met no other player in training.
"""


def exploits(results: dict[str, Any]) -> str:
    names = {f"{variant_name(game)}_exploit_{x}": (game, x) for game in VARIANTS for x in exploited_in(game)}
    if not (measured := [(*pair, results[name]) for name, pair in names.items() if name in results]):
        return ""

    def row(game: Any, player: str, found: Any) -> list[str]:
        return [
            _title(game),
            f"`{player}`",
            f"{found['training_games']:,}",
            found["response"] if found["games"] else f"`{found['response']}`",
            f"{Estimate(found['win'], *found['win_interval']):.1%}",
            f"{Estimate(*found['gain']):+.1%}" if found["gain"] else "none found",
        ]

    header = "Game", "Against", "Training games", "The strongest response", "It wins", "Gain over par"
    return f"""
Each row is from [`jaxgames exploit`](../../exploitability.md#exploit), with `--games` for three million
steps, `--set evaluations=2` and `--set evaluation_games={TEST_GAMES}`. Every gain is a lower bound, and "none
found" says only that these responses found no weakness. `{SLOWEST}` is too slow to train against. The
training games are those of both its trainings.

{table(header, [row(*x) for x in measured])}
"""
