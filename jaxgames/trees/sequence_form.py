"""The two passes over a seat's information sets: reach probabilities go down, and values come up."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import computed_once
from jaxgames._internal.structs import struct
from jaxgames.trees.group_sums import GroupSums, gathered


@struct
class Level:
    """The information sets that a seat reaches after the same number of its own choices.

    Attributes:
        sets: Which of the seat's sets they are.
        parents: int32[sets], the sequence that leads to each, among those of the level above.
        to_parents: Sums over the sets that have one parent.
    """

    sets: range = dataclasses.field(metadata={"static": True})
    parents: Any
    to_parents: GroupSums


@struct
class SeatTree:
    """One seat's choices. Its sequence 0 is the empty one, and 1 + set × width + place is that action.

    Attributes:
        first_row: Where its sets begin in a strategy.
        levels: From its first choices down.
        legal: bool[sets, width].
        sequences: int32[leaves], its last sequence before each leaf.
        payoffs: float32[leaves], its rewards there, times the probability of the deal.
        to_sequences: Sums over the leaves of each sequence.
    """

    first_row: int = dataclasses.field(metadata={"static": True})
    levels: tuple[Level, ...]
    legal: Any
    sequences: Any
    payoffs: Any
    to_sequences: GroupSums

    @staticmethod
    def of(first_row: int, depths: Any, parents: Any, legal: Any, sequences: Any, payoffs: Any) -> "SeatTree":
        """From its sets in order of depth, and its leaves."""
        levels, above = [], range(1)
        for first, last in itertools.pairwise([0, *np.bincount(depths).cumsum().tolist()]):
            own = parents[first:last] - above.start
            levels.append(Level(range(first, last), own, GroupSums.of(own, len(above))))
            above = range(above.stop, 1 + last * legal.shape[1])
        return SeatTree(
            first_row, tuple(levels), legal, sequences, payoffs, GroupSums.of(sequences, above.stop)
        )

    @property
    def rows(self) -> slice:
        """Its part of a strategy."""
        return slice(self.first_row, self.first_row + len(self.legal))

    def reach(self, strategy: jax.Array) -> jax.Array:
        """float32[sequences]: the probability of its own actions on the way, from its part of a strategy."""
        found = [jnp.ones(1, jnp.float32)]
        for level in self.levels:
            own = strategy[level.sets.start : level.sets.stop]
            found.append(computed_once(gathered(found[-1], level.parents)[:, None] * own).ravel())
        return computed_once(jnp.concatenate(found))

    def backed_up(
        self, paid: jax.Array, value_of: Callable[[slice, jax.Array], jax.Array]
    ) -> tuple[jax.Array, jax.Array]:
        """From `leaf_values`: its value, and each action's counterfactual value, float32[sets, width].

        `value_of(sets, action_values)` gives the value of each of these sets.
        """
        by_action, below = paid[1:].reshape(self.legal.shape), None
        found = [by_action[:0]]
        for level in reversed(self.levels):
            own = by_action[sets := slice(level.sets.start, level.sets.stop)]
            found.append(own if below is None else own + below.reshape(own.shape))
            below = level.to_parents(value_of(sets, found[-1]))
        return paid[0] if below is None else paid[0] + below[0], jnp.concatenate(found[::-1])


def leaf_values(seats: Sequence[SeatTree], seat: int, reaches: Sequence[jax.Array]) -> jax.Array:
    """float32[sequences]: what the seat is paid straight after each, times everyone else's reach."""
    others = [gathered(reaches[number], x.sequences) for number, x in enumerate(seats) if number != seat]
    return seats[seat].to_sequences(math.prod(others, start=jnp.asarray(seats[seat].payoffs)))


def normalised(weights: jax.Array, legal: Any) -> jax.Array:
    """A strategy from float32[sets, width], which is uniform where the weights are all 0."""
    weights = jnp.where(weights.sum(axis=1, keepdims=True) > 0, weights, jnp.float32(legal))
    return computed_once(weights / weights.sum(axis=1, keepdims=True))
