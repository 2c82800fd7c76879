"""Sums over groups that are known beforehand, by gathers. A GPU would sum a scatter in no fixed order."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import computed_once

_WIDTH, _MOST_PADDING = 8, 3


class GroupSums(NamedTuple):
    """Each stage is an int32[width, sums] of the entries to add. The index past the last is a 0."""

    stages: tuple[Any, ...]

    @staticmethod
    def of(groups: np.ndarray, count: int) -> "GroupSums":
        """Where some groups are far larger than most, a first stage sums them in parts."""
        sizes, order = np.bincount(groups, minlength=count), np.argsort(groups, kind="stable")
        is_last = sizes.max() <= max(_MOST_PADDING * len(groups) / count, _WIDTH)
        width, parts = (sizes.max(), np.ones(count, int)) if is_last else (_WIDTH, -(-sizes // _WIDTH))
        part, place = np.divmod(np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes), width)
        stage = np.full((width, parts.sum()), len(groups), np.int32)
        stage[place, np.repeat(parts.cumsum() - parts, sizes) + part] = order
        later = () if is_last else GroupSums.of(np.repeat(np.arange(count), parts), count).stages
        return GroupSums((stage, *later))

    def __call__(self, values: jax.Array) -> jax.Array:
        """float32[count], from a value for each entry."""
        for stage in self.stages:
            values = gathered(computed_once(jnp.pad(values, (0, 1))), stage).sum(axis=0)
        return values


def gathered(values: jax.Array, places: Any) -> jax.Array:
    return values.at[places].get(mode="promise_in_bounds", wrap_negative_indices=False)
