"""The Hi-Lo count, with a ramp of bets, and index plays that the solver derives."""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.blackjack.chart import (
    UP_CARDS,
    Averages,
    Chart,
    averages,
    best_chart,
    best_play,
    ranks_of,
    row_of,
)
from jaxgames.blackjack.lasting import lone_round
from jaxgames.blackjack.model import parts_of
from jaxgames.blackjack.odds import ONE_CARD
from jaxgames.blackjack.shoe import DECK
from jaxgames.blackjack.state import CAN_INSURE, INSURE
from jaxgames.blackjack.values import full_shoe_values, optimal_values

TAGS = np.array([-1, 1, 1, 1, 1, 1, 0, 0, 0, -1], np.int32)
"""What a seen card adds to the running count, aces first."""
TRUE_COUNTS = range(-10, 11)
"""Those that have a chart. A true count is rounded down."""
_HIGHER = np.array([1, -1, -1, -1, -1, -1, 0, 0, 0, 4])
"""A change to a shoe that raises its count, and keeps its size."""


class Indices(NamedTuple):
    charts: dict[int, Chart]
    """For each of `TRUE_COUNTS`."""
    insurance: float
    """The true count from which it pays."""

    def changes(self) -> list[tuple[str, str, int, str, str]]:
        """Each index play: its hand, its up-card, the index, the entry below that, and the entry from it."""
        return [
            (hand, up_card, count, below, entry)
            for hand in self.charts[0]
            for column, up_card in enumerate(UP_CARDS)
            for count in TRUE_COUNTS[1:]
            if (below := self.charts[count - 1][hand][column]) != (entry := self.charts[count][hand][column])
        ]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class HiLoPolicy:
    """Bets and plays by the true count. It has seen every card, so it reads the count from `game.unseen`."""

    game: Any = dataclasses.field(metadata={"static": True})
    ranks: jax.Array
    """The `ranks_of` a chart for each of `TRUE_COUNTS`."""
    insurance: jax.Array

    def __call__(self, state: Any, key: jax.Array | None = None) -> jax.Array:
        game, unseen = self.game, self.game.unseen(state)
        running, cards = -sum(DECK) * (unseen * TAGS).sum(), jnp.maximum(unseen.sum(), 1)
        count = jnp.clip(running // cards, TRUE_COUNTS[0], TRUE_COUNTS[-1])
        play = best_play(game, state, self.ranks[count - TRUE_COUNTS[0], row_of(state), state.up_card - 1])
        if game.insurance:
            insures = state.has(CAN_INSURE) & (jnp.float32(running) >= self.insurance * jnp.float32(cards))
            play = jnp.where(insures, game.action_of(INSURE), play)
        # The smallest bet is doubled for each point above +1.
        wanted = game.bets[0] << jnp.maximum(count - 1, 0)
        bet = len(game.plays) - 1 + (np.array(game.bets, np.int32) <= wanted).sum()
        return jnp.where(state.is_betting, bet, play).astype(jnp.int32)


def hi_lo_player(game: Any) -> HiLoPolicy:
    found = indices(lone_round(game))
    ranks = np.stack([ranks_of(game, chart) for chart in found.charts.values()])
    return HiLoPolicy(game, *jax.device_put((ranks, np.float32(found.insurance))))


@functools.lru_cache(maxsize=4)
def indices(game: Any) -> Indices:
    """Solves the full shoe, one with a lower count and one with a higher. Values are linear between them."""
    solved, counts = [], []
    for sign in -1, 0, 1:
        shoe = game.full_counts + sign * -(-game.decks // 2) * _HIGHER
        parts = parts_of(game, tuple(shoe.tolist()) if sign else None)
        solved.append(
            found := averages(parts[0], (optimal_values(parts) if sign else full_shoe_values(game))[0])
        )
        counts.append(true_count(shoe - found.cards - ONE_CARD))

    def at(count: float) -> Averages:
        down, up = (np.maximum((count - counts[1]) / (end - counts[1]), 0).T for end in counts[::2])
        fields = zip(*solved, strict=True)
        return Averages(*((x.T + down * (low - x).T + up * (high - x).T).T for low, x, high in fields))

    charts = {count: best_chart(game, at(count + 0.5)) for count in TRUE_COUNTS}
    return Indices(charts, _insurance_index(game))


def _insurance_index(game: Any) -> float:
    """It pays once a third of the unseen cards are tens. The count says how many are, on average."""
    others = game.full_counts - ONE_CARD[0]  # The ace that is up.
    tags = TAGS - np.average(TAGS, weights=others)
    slope = -others[-1] * tags[-1] / (others @ tags**2) / sum(DECK)
    return float(true_count(others) + (1 / 3 - others[-1] / others.sum()) / slope)


def true_count(unseen: np.ndarray) -> np.ndarray:
    """float[...], from the unseen cards of each value: the running count for each deck of them."""
    return -sum(DECK) * (unseen @ TAGS) / unseen.sum(axis=-1)
