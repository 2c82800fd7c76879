"""What Euchre and Sergeant-Major share: three seats, and the two rule sets of Livingston (2005)."""

import dataclasses
import functools
from typing import ClassVar

import jax
import jax.numpy as jnp

from jaxgames.cards.core.pre_play import PrePlay
from jaxgames.cards.core.state import CardState
from jaxgames.cards.game import TrickGame
from jaxgames.errors import unknown

FULL_MAX_HANDS = 20


@dataclasses.dataclass(frozen=True)
class ThesisGame(TrickGame):
    """The simple rules deal random trumps. The full ones add the choices before the first trick."""

    simple_max_hands: ClassVar[int]
    full_pre_play: ClassVar[PrePlay]
    rule_sets = ("simple", "full")
    num_players = 3
    _shows_best_card = False

    rules: str = "simple"

    def __post_init__(self) -> None:
        if self.rules not in self.rule_sets:
            raise unknown(f"{self.name} rules", self.rules, self.rule_sets)
        super().__post_init__()

    @functools.cached_property
    def pre_play(self) -> PrePlay | None:
        return self.full_pre_play if self.rules == "full" else None

    @property
    def max_hands(self) -> int:
        return FULL_MAX_HANDS if self.pre_play else self.simple_max_hands

    @functools.cached_property
    def observation_bounds(self) -> tuple[int, int]:
        return -self.max_steps, self.max_steps  # No count or score can exceed the steps of a game.

    def scores(self, state: CardState) -> jax.Array:
        state.require_one_game()
        return jnp.stack([state.total_tricks(seat) for seat in self._seats])
