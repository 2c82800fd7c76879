"""The runs of the study of counting. Every player is measured in a match, and bets on the same shoes."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames import blackjack, make, match
from jaxgames.agents import load
from jaxgames.blackjack.odds import ONE_CARD
from jaxgames.memory import choose, first_memories
from jaxgames.scripts.studies.baselines.runs import Baseline
from jaxgames.scripts.studies.kept_runs import Run, fingerprint

GAME = make("blackjack", rules="casino", decks=1, penetration=0.75, bets=(1, 2, 4, 8))
CONFIG, FLAT, HI_LO, SHOES = "blackjack_counting", "optimal", "hi_lo", "shoes"
COUNTS, RECURRENT, CONTROL = "PPO that sees the counts", "Recurrent PPO", "PPO with no memory"
_NO_MEMORY = "network=dense", "units=64"
_CHANGES = {
    COUNTS: ("counts", "game_options.observation=counts", *_NO_MEMORY),
    RECURRENT: ("recurrent",),
    CONTROL: ("control", *_NO_MEMORY),
}
_COLUMNS = "games", "steps", "seconds", "return_per_round"
Check = Callable[[], None]


class Size(NamedTuple):
    """In shoes."""

    agents_match: int
    shipped_match: int
    watched: int
    """Those on which each player's bets are kept."""
    solved: int
    """Those of them that are solved before each round."""


FULL, QUICK = Size(1_500_000, 8_000_000, 30_000, 200), Size(200, 200, 100, 2)


def size_of(quick: bool) -> Size:
    return QUICK if quick else FULL


def agents(quick: bool) -> dict[str, Baseline]:
    measure = functools.partial(_measured, size_of(quick), size_of(quick).agents_match)
    return {
        label: Baseline(
            CONFIG, (*changes, *["batch_size=256"] * quick), 2 if quick else 3, (), name, _COLUMNS, measure
        )
        for label, (name, *changes) in _CHANGES.items()
    }


def planned_runs(quick: bool) -> dict[str, Run]:
    size = size_of(quick)

    def shipped(name: str, check_stop: Check) -> dict[str, Any]:
        return _measured(size, size.shipped_match, load(name, GAME), check_stop)

    runs = {name: Run({}, functools.partial(shipped, name)) for name in (FLAT, HI_LO)}
    runs[SHOES] = Run({}, functools.partial(_solved, size))
    runs |= {name: run for agent in agents(quick).values() for name, run in agent.runs(quick).items()}
    shared = {"size": [*size], "deals": fingerprint(GAME, HI_LO)}
    return {name: run._replace(settings=run.settings | shared) for name, run in runs.items()}


def _solved(size: Size, check_stop: Check) -> dict[str, list[float]]:
    def exact(counts: np.ndarray) -> float:
        check_stop()
        return blackjack.expected_return(GAME, counts)

    unseen, _, is_kept = _watched(load(FLAT, GAME), size)
    effects = [exact(GAME.full_counts - card) - blackjack.expected_return(GAME) for card in ONE_CARD]
    return {"advantages": [*map(exact, unseen[: size.solved][is_kept[: size.solved]])], "effects": effects}


def _measured(size: Size, shoes: int, player: Any, check_stop: Check) -> dict[str, Any]:
    check_stop()
    result: Any = match(player.game, player, None, jax.random.key(0), shoes)
    unseen, bets, is_kept = _watched(player, size)
    # How many more cards of each value are gone than is usual, for each deck of unseen cards.
    removed = GAME.full_counts * (
        1 - unseen / GAME.full_counts * 52 / unseen.sum(axis=-1, keepdims=True).clip(1)
    )
    weights = np.linalg.lstsq(removed[is_kept], bets[is_kept] - bets[is_kept].mean(), rcond=1e-6)[0]
    return {
        "per_round": [result.return_per_round, *result.per_round_interval],
        "per_unit": [result.return_per_unit, *result.per_unit_interval],
        "mean_bet": result.mean_bet,
        "standard_deviation": result.standard_deviation,
        "bets": bets[: size.solved][is_kept[: size.solved]].astype(int).tolist(),
        "weights": weights.tolist(),
    }


def _watched(player: Any, size: Size) -> tuple[np.ndarray, ...]:
    """[shoes, steps]: the unseen cards, the bet, and whether it is a bet after the first round."""
    keys = jax.random.split(jax.random.key(1), size.watched)
    return jax.device_get(_bets(player.game, player, load(FLAT, player.game), keys))


@functools.partial(jax.jit, static_argnums=0)
@functools.partial(jax.vmap, in_axes=(None, None, None, 0))
def _bets(game: Any, bettor: Any, player: Any, key: jax.Array) -> tuple[jax.Array, ...]:
    """Another player plays the hands, so the cards are the same for every bettor."""

    def step(carry: tuple[Any, Any], key: jax.Array) -> tuple[Any, Any]:
        (state, memories), (own_key, deal_key) = carry, jax.random.split(key)
        memories, action = choose(bettor, memories, state, own_key)
        reached = game.step(state, jnp.where(state.is_betting, action, player(state, own_key)), deal_key)
        is_kept = state.is_betting & ~state.terminated & (state.sitting.rounds > 0)
        return (reached, memories), (game.unseen(state), reached.sitting.bet, is_kept)

    keys = jax.random.split(key, 2 * game.typical_steps)
    return lax.scan(step, (game.init(key), first_memories(game, bettor)), keys)[1]
