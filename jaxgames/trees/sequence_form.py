"""The two passes over a seat's information sets: reach probabilities go down, and values come up."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxgames._internal.structs import struct


@struct
class SeatTree:
    """One seat's choices. Its sequence 0 is the empty one, and 1 + set × width + place is that action.

    Attributes:
        parents: int32[sets], the sequence that leads to each of its information sets.
        legal: bool[sets, width].
        sequences: int32[leaves], its last sequence before each leaf.
        payoffs: float32[leaves], its rewards there, times the probability of the deal.
        bounds: The rows of a strategy at which each depth of its sets begins, and the last ends.
    """

    parents: Any
    legal: Any
    sequences: Any
    payoffs: Any
    bounds: tuple[int, ...] = dataclasses.field(metadata={"static": True})

    @property
    def rows(self) -> slice:
        """Its part of a strategy."""
        return slice(self.bounds[0], self.bounds[-1])

    def reach(self, strategy: jax.Array) -> jax.Array:
        """float32[sequences]: the probability of its own actions on the way, from its part of a strategy."""
        levels = [jnp.ones(1, jnp.float32)]
        for sets, parents, _ in self._levels():
            levels.append((_at(levels[-1], parents)[:, None] * strategy[sets]).ravel())
        return jnp.concatenate(levels)

    def backed_up(
        self, values: jax.Array, value_of: Callable[[slice, jax.Array], jax.Array]
    ) -> tuple[jax.Array, jax.Array]:
        """From `leaf_values`: its value, and each action's counterfactual value, float32[sets, width].

        `value_of(sets, action_values)` gives the value of each of these sets.
        """
        width = self.legal.shape[1]
        below, levels = values[1 + self._levels()[-1][0].start * width :] if self._levels() else values, []
        for sets, parents, above in reversed(self._levels()):
            levels.append(below.reshape(-1, width))
            below = values[above].at[parents].add(value_of(sets, levels[-1]), mode="promise_in_bounds")
        return below[0], jnp.concatenate([jnp.zeros((0, width), jnp.float32), *levels[::-1]])

    def _levels(self) -> list[tuple[slice, Any, slice]]:
        """For each depth: its sets, their parents among the sequences of the depth above, and those."""
        levels, above, width = [], slice(0, 1), self.legal.shape[1]
        for first, last in itertools.pairwise(x - self.bounds[0] for x in self.bounds):
            levels.append((slice(first, last), self.parents[first:last] - above.start, above))
            above = slice(above.stop, 1 + last * width)
        return levels


def leaf_values(seats: Sequence[SeatTree], seat: int, reaches: Sequence[jax.Array]) -> jax.Array:
    """float32[sequences]: what the seat is paid straight after each, times everyone else's reach."""
    own = seats[seat]
    others = [_at(reaches[number], other.sequences) for number, other in enumerate(seats) if number != seat]
    paid = math.prod(others, start=jnp.asarray(own.payoffs))
    return jnp.zeros_like(reaches[seat]).at[own.sequences].add(paid, mode="promise_in_bounds")


def normalised(weights: jax.Array, legal: Any) -> jax.Array:
    """A strategy from float32[sets, width], which is uniform where the weights are all 0."""
    weights = jnp.where(weights.sum(axis=1, keepdims=True) > 0, weights, jnp.float32(legal))
    return weights / weights.sum(axis=1, keepdims=True)


def _at(values: jax.Array, places: Any) -> jax.Array:
    return values.at[places].get(mode="promise_in_bounds", wrap_negative_indices=False)
