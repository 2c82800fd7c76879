"""The card players under each rule set: duplicate matches of `best`, and best responses to each."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax

import jaxgames
from jaxgames.agents import available_players, load
from jaxgames.agents.exploitation.choosing import Exploiter
from jaxgames.agents.players import SHIPPED
from jaxgames.registry import variant_name
from jaxgames.scripts.studies.kept_runs import Run

CARD_GAMES, SLOWEST = ("euchre", "sergeant_major"), "pimc"
VARIANTS: list[Any] = [
    jaxgames.make(name, rules=rules) for name in CARD_GAMES for rules in ("simple", "full")
] + [jaxgames.make("oh_hell"), jaxgames.make("five_hundred")]
TEST_GAMES = 2400
_TRAINING_STEPS = 3_000_000
_STEPS_OF_GAME = 1100
"""A match of 4,000 `games` has 4,400,000 steps, and one against the slowest player a tenth of that."""


def opponents_of(game: Any) -> list[str]:
    others = ["mlp", SLOWEST] if game.rule_sets else ["random"]
    return ["basic", *others, *([] if _best_is_ppo(game) else ["ppo"])]


def exploited_in(game: Any) -> list[str]:
    return [
        x
        for x in available_players(game)
        if x not in (SLOWEST, "random") and not (x == "ppo" and _best_is_ppo(game))
    ]


def _best_is_ppo(game: Any) -> bool:
    return not any((SHIPPED / f"{variant_name(game)}_{x}.safetensors").exists() for x in ("mixed", "any"))


def planned(games: int, training_games: int | None) -> dict[str, Run]:
    runs = {}
    for game in VARIANTS:
        for opponent in opponents_of(game):
            steps = games * _STEPS_OF_GAME // {"basic": 1, SLOWEST: 10}.get(opponent, 4)
            count = max(round(steps / game.typical_steps / 300) * 300, 2 * game.num_players)
            runs[f"{variant_name(game)}_best_against_{opponent}"] = Run(
                {"games": count, "version": 2}, functools.partial(_best_against, game, opponent, count)
            )
        count = training_games or round(_TRAINING_STEPS / game.typical_steps, -3)
        changes = {
            "games": int(count),
            "evaluation_games": 8 if training_games else TEST_GAMES,
            "evaluations": 2,
        }
        for player in exploited_in(game):
            runs[f"{variant_name(game)}_exploit_{player}"] = Run(
                changes | {"version": 2}, functools.partial(_exploit, game, player, changes)
            )
    return runs


def _best_against(game: Any, opponent: str, games: int, check_stop: Callable[[], None]) -> dict[str, Any]:
    players = load("best", game), load(opponent, game)
    return dataclasses.asdict(jaxgames.match(game, *players, jax.random.key(1), games, duplicate=True))


def _exploit(
    game: Any, player: str, changes: dict[str, Any], check_stop: Callable[[], None]
) -> dict[str, Any]:
    found = Exploiter(game, player, changes).exploit(lambda done: check_stop())
    return found.strongest._asdict() | {"gain": found.gain, "training_games": found.training_games}
