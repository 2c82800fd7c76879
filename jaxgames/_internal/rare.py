"""Costly work that few games of a batch need at a time, such as a deal."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import batching, control_flow
from jaxgames._internal.batching import Tree, anywhere, merging_vmaps, select
from jaxgames._internal.tracing import uses_key

_AT_ONCE, _SMALLEST_BATCH = 32, 512


def if_needed(
    is_needed: jax.Array, work: Callable[[Tree, jax.Array], Tree], state: Tree, key: jax.Array
) -> Tree:
    """`work(state, key)` if it is needed, and otherwise `state`, for one game.

    Under `vmap` it is skipped if no game needs it. In a large batch on a CPU, only those that do get it.
    """
    work = jax.jit(work)  # Traced once, for its several uses below.
    if not uses_key(lambda key, state: work(state, key), state):
        # It is then cheap, and `merging_vmaps` would hide from a caller that the key has no effect.
        return control_flow.cond(
            anywhere(is_needed), lambda: select(is_needed, work(state, key), state), lambda: state
        )

    def over_batch(_: None, batch: tuple[jax.Array, Any, jax.Array]) -> Any:
        flags, states, keys = batch

        def on_those() -> Any:
            is_sparse = len(flags) >= _SMALLEST_BATCH and batching.is_for_cpu()
            done = _on_rows(flags, work, states, keys) if is_sparse else jax.vmap(work)(states, keys)
            return jax.vmap(select)(flags, done, states)

        return control_flow.cond(anywhere(flags), on_those, lambda: states)

    one = jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], (is_needed, state, key))
    return jax.tree.map(lambda leaf: leaf[0], merging_vmaps(over_batch)(None, one))


def _on_rows(flags: jax.Array, work: Callable[..., Any], states: Any, keys: jax.Array) -> Any:
    """The flagged rows are packed together and worked on a few at a time. The other results mean nothing."""
    size, ranks = len(flags), jnp.cumsum(flags, dtype=jnp.int32) - 1
    room, rows = -(-size // _AT_ONCE) * _AT_ONCE, jnp.arange(size, dtype=jnp.int32)
    packed = jnp.zeros(room, jnp.int32).at[jnp.where(flags, ranks, room)].set(rows, mode="drop")

    def taken(tree: Any, rows: jax.Array) -> Any:
        return jax.tree.map(
            lambda x: x.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False), tree
        )

    def some(number: jax.Array, results: Any) -> Any:
        first = jnp.int32(number) * _AT_ONCE
        done = jax.vmap(work)(*taken((states, keys), lax.dynamic_slice_in_dim(packed, first, _AT_ONCE)))
        return jax.tree.map(lambda x, new: lax.dynamic_update_slice_in_dim(x, new, first, 0), results, done)

    blank = jax.tree.map(lambda x: jnp.zeros((room, *x.shape[1:]), x.dtype), states)
    return taken(
        control_flow.fori_loop(jnp.int32(0), ranks[-1] // _AT_ONCE + 1, some, blank), jnp.maximum(ranks, 0)
    )
