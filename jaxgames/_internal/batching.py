"""Helpers that keep one-game code fast once it is vmapped and compiled."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal import control_flow
from jaxgames._internal.cores import CORES

Tree = TypeVar("Tree")
THREADS = min(CORES, 8)


def is_for_cpu() -> bool:
    """Whether the default device is a CPU. Arrays can take a program elsewhere, so use it only for speed."""
    device = jax.default_device.value or jax.default_backend()
    return getattr(device, "platform", device) == "cpu"


def default_device() -> Any:
    chosen = jax.default_device.value
    return chosen if isinstance(chosen, jax.Device) else jax.local_devices(backend=chosen)[0]


def computed_once(tree: Tree) -> Tree:
    """The identity. Without it, XLA's CPU back end repeats the work behind `tree` for each of its users.

    A GPU shares that work within one kernel, which a barrier would split in two.
    """
    return lax.optimization_barrier(tree) if is_for_cpu() else tree


def select(condition: jax.Array, if_true: Tree, if_false: Tree) -> Tree:
    """`jnp.where` over two pytrees, for a scalar condition. An array that is in both is not traced again."""

    def where(a: Any, b: Any) -> jax.Array:
        return a if a is b and isinstance(a, jax.Array) else jnp.where(condition, a, b)

    return jax.tree.map(where, if_true, if_false)


def stacked(trees: Sequence[Tree]) -> Tree:
    """One tree of NumPy arrays, with a first axis for these."""
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def concatenated(batches: Sequence[Tree]) -> Tree:
    """One tree of NumPy arrays, joined along the first axis."""
    return jax.tree.map(lambda *leaves: np.concatenate(leaves), *batches)


def take(batch: Tree, rows: Any) -> Tree:
    """Those rows of each leaf, in NumPy."""
    return jax.tree.map(lambda leaf: np.asarray(leaf)[rows], batch)


def in_chunks(function: Callable[..., Any], chunk: int = 1024) -> Callable[..., Any]:
    """`vmap` on the host, compiled once for any size. The first batch sets it, and a shorter repeats."""
    compiled = jax.jit(jax.vmap(function))

    def over(*batches: Any) -> Any:
        size = len(jax.tree.leaves(batches[0])[0])
        chunks = [
            compiled(*jax.tree.map(lambda leaf, rows=rows: leaf[rows % len(leaf)], batches))
            for rows in np.arange(-(-size // chunk) * chunk).reshape(-1, chunk)
        ]
        return take(concatenated(chunks), np.s_[:size])

    return over


def in_threads(function: Callable[[Any], Tree], pieces: Iterable[Any]) -> Tree:
    """The results for each piece, joined in NumPy. A search of one kernel uses only one core at a time."""
    first, *rest = pieces
    if not rest:
        return jax.device_get(function(first))
    pool, device = ThreadPoolExecutor(THREADS), jax.default_device.value

    def one(piece: Any) -> Tree:
        with jax.default_device(device):  # A new thread would not have the caller's.
            return jax.device_get(function(piece))

    try:
        return concatenated([*pool.map(one, [first, *rest])])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def vmap_in_batches(function: Callable[[Any], Any], inputs: Any, at_once: int | None) -> Any:
    """`vmap` with less memory. Every batch has the same size, and so the same rounding."""
    size = len(jax.tree.leaves(inputs)[0])
    if at_once is None or size <= at_once:
        return jax.vmap(function)(inputs)
    batches = -(-size // at_once)
    rows = jnp.arange(batches * at_once, dtype=jnp.int32).reshape(batches, at_once) % size
    results = lax.map(jax.vmap(function), jax.tree.map(lambda leaf: leaf[rows], inputs))
    return jax.tree.map(lambda leaf: lax.collapse(leaf, 0, 2)[:size], results)


def entry(vector: jax.Array, index: Any) -> jax.Array:
    """`vector[index]`, for a few entries. Under `vmap` that would be a gather, which is slower."""
    return lax.select_n(jnp.int32(index), *vector)


@jax.custom_batching.custom_vmap
def anywhere(flags: jax.Array) -> jax.Array:
    """Whether any flag is set, in this game or in any other that is vmapped beside it.

    On a batched predicate, `cond` runs both branches and `while_loop` copies its whole carry each turn.
    This one is never batched. The code that it guards must change nothing where the flag is false.
    """
    return flags.any()


@anywhere.def_vmap
def _anywhere_in_batch(size: int, batched: list[bool], flags: jax.Array) -> tuple[jax.Array, bool]:
    return anywhere(flags), False


def ask_one(which: jax.Array, functions: Sequence[Callable[[], Tree]], default: Tree) -> Tree:
    """`functions[which]()`, or the default for −1. One runs only if some game of the batch wants it."""
    answer = default
    for number, function in enumerate(functions):
        wanted = which == number
        answer = select(wanted, control_flow.cond(anywhere(wanted), function, lambda: default), answer)
    return answer


def merging_vmaps(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function(shared, batch)`, to whose batch a `vmap` adds rows. Its results have a row for each too."""
    merging = jax.custom_batching.custom_vmap(function)

    @merging.def_vmap
    def over_batches(size: int, batched: Any, shared: Any, batches: Any) -> tuple[Any, Any]:
        batches = jax.tree.map(
            lambda x, mapped: x if mapped else lax.broadcast(x, (size,)), batches, batched[1]
        )
        leaves, structure = jax.tree.flatten(shared)
        axes = [0 if mapped else None for mapped in jax.tree.leaves(batched[0])]
        if 0 in axes:  # Nothing is shared after all, as with a different network for each batch.
            results = jax.vmap(lambda x, batch: function(jax.tree.unflatten(structure, x), batch), (axes, 0))(
                leaves, batches
            )
        else:
            results = merging(shared, jax.tree.map(lambda x: lax.collapse(x, 0, 2), batches))
            results = jax.tree.map(lambda x: x.reshape(size, len(x) // size, *x.shape[1:]), results)
        return results, jax.tree.map(lambda _: True, results)

    return merging
