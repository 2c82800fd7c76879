"""64-bit digests of what a seat sees, and a table that finds them under `jit`.

Saved tables of CFR are in the order of these digests, so a change to them needs a migration.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.batching import computed_once
from jaxgames._internal.bits import u32
from jaxgames._internal.sequential import as_words
from jaxgames.core import Game


def digest(*parts: Any) -> jax.Array:
    """uint32[2], of the leaves of pytrees."""

    def words_of(leaf: jax.Array) -> jax.Array:
        is_float = jnp.issubdtype(leaf.dtype, jnp.floating)
        return as_words(jnp.where(leaf == 0, 0, leaf) if is_float else leaf)  # −0.0 is 0.0.

    words = jnp.concatenate([words_of(jnp.asarray(leaf)) for leaf in jax.tree.leaves(parts)])
    words = computed_once(bits.mix(words))
    salts = bits.mix(bits.mix(jnp.arange(1, 2 * len(words) + 1, dtype=u32))).reshape(-1, 2).T
    return jnp.stack([bits.mix(words + salt).sum(dtype=jnp.uint32) for salt in salts])


def view_digest(game: Game, state: Any) -> jax.Array:
    """Of all that the seat to move is shown now."""
    return digest(state.current_player, game.observe(state), game.legal_action_mask(state))


def joined(digests: np.ndarray) -> np.ndarray:
    """uint64[n], from uint32[n, 2]."""
    return digests[:, 0].astype(np.uint64) << np.uint64(32) | digests[:, 1]


class Index(NamedTuple):
    """Digests in order, in buckets by their first bits, so that a search needs no loop."""

    digests: np.ndarray
    values: np.ndarray
    buckets: np.ndarray
    longest: int

    @staticmethod
    def of(digests: np.ndarray, values: np.ndarray) -> "Index | None":
        """None if equal digests have different values."""
        _, firsts, places = np.unique(joined(digests), return_index=True, return_inverse=True)
        if (values != values[firsts][places]).any():
            return None
        size = max(len(firsts).bit_length(), 1)
        counts = np.bincount(digests[firsts, 0] >> u32(32 - size), minlength=2**size)
        return Index(
            digests[firsts], values[firsts], (counts.cumsum() - counts).astype("i4"), int(counts.max())
        )

    def find(self, wanted: jax.Array) -> jax.Array:
        """int32: the digest's value, or −1."""
        first = jnp.asarray(self.buckets)[wanted[0] >> u32(33 - len(self.buckets).bit_length())]
        rows = jnp.minimum(first + np.arange(self.longest, dtype=np.int32), len(self.values) - 1)
        is_found = (jnp.asarray(self.digests)[rows] == wanted[None]).all(axis=1)
        return jnp.where(is_found, jnp.asarray(self.values)[rows], -1).max()
