"""Runs a long loop of scalar steps, such as a tree search, at the speed of native code.

JAX 0.12 gives up on one kernel if two operations of a loop's body could run side by side and each touches
256 KB. So read a large table in one place, behind `computed_once`.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import subjaxprs

from jaxgames._internal import control_flow
from jaxgames._internal.batching import merging_vmaps
from jaxgames._internal.sharding import replicated
from jaxgames.errors import InputError

Search = Callable[[Any, Any], Any]
"""Takes a pytree that all games share, and one of the game or games."""

_BEYOND_ONE_KERNEL = re.compile(r"scatter|sort|top_k|fft|conv_general|ffi_call|\w+_callback")


def one_by_one(search: Search) -> Search:
    """`search`, for one game. Under `vmap` the games take turns, so that none waits for the longest."""
    return sharing_table(lambda shared, table, one, game_id: (table, search(shared, one)), lambda: None)


def sharing_table(search: Callable[..., tuple[Any, Any]], blank_table: Callable[[], Any]) -> Search:
    """The same for `search(shared, table, one, game_id) -> (table, results)`, with one table for a batch.

    A game that reads only entries with its own id gets the results that it would get alone. The search runs
    on the CPU, wherever it is called.
    """

    @jax.jit
    def in_turn(shared: Any, table: Any, batch: Any) -> Any:
        ids = jnp.arange(len(jax.tree.leaves(batch)[0]), dtype=jnp.int32)
        return control_flow.scan(lambda table, x: search(shared, table, *x), table, (batch, ids))[1]

    @functools.partial(jax.jit, inline=False)
    def natively(shared: Any, batch: Any) -> Any:
        # On JAX 0.10, XLA aborts if a constant, such as the weights in `jax.jit(player)`, enters the kernel.
        # JAX 0.12 would clear the table on several threads, which a kernel cannot do, so that stays outside.
        arguments = lax.optimization_barrier((shared, blank_table(), batch))
        results = in_turn(*arguments)
        if not _fits_one_kernel(in_turn.trace(*arguments).jaxpr.jaxpr):
            return results
        # XLA's CPU back end dispatches each operation apart, but compiles a call with this attribute as one
        # kernel. It ignores attributes that it does not know, so a test checks the compiled program.
        return set_xla_metadata(results, xla_cpu_small_call="true", inlineable="false")

    def on_host(shared: Any, batch: Any) -> Any:
        """A GPU would launch several kernels for each scalar step."""

        def call(*arguments: Any) -> Any:
            cpu = jax.local_devices(backend="cpu")[0]
            with jax.default_device(cpu):
                return jax.tree.map(np.asarray, natively(*jax.device_put(arguments, cpu)))

        return jax.pure_callback(call, jax.eval_shape(natively, shared, batch), shared, batch)

    @merging_vmaps
    @jax.custom_batching.sequential_vmap
    def over_batch(shared: Any, batch: Any) -> Any:
        def typed(form: Search) -> Search:
            return lambda *inputs: control_flow.varying_like(form(*inputs), inputs)

        # One kernel cannot exchange data with other devices, so each searches the whole batch.
        inputs = replicated((shared, batch))
        return replicated(lax.platform_dependent(*inputs, cpu=typed(natively), default=typed(on_host)))

    def for_one(shared: Any, one: Any) -> Any:
        if "cpu" not in (platforms := jax.config.values["jax_platforms"] or "cpu").split(","):
            raise InputError(f"this search runs on the CPU; set JAX_PLATFORMS={platforms},cpu")
        results = over_batch(shared, jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], one))
        return jax.tree.map(lambda leaf: leaf[0], results)

    return for_one


def _fits_one_kernel(jaxpr: Any) -> bool:
    """Some operations call a library, which the code of a single kernel cannot do."""

    def calls_library(step: Any) -> bool:
        name = step.primitive.name
        if jax.__version_info__ < (0, 12) and name.startswith(("dot_general", "reduce", "cum")):
            inputs = [variable.aval for variable in step.invars]
            if name == "dot_general":
                return min(x.ndim for x in inputs) > 1
            return jnp.issubdtype(inputs[0].dtype, jnp.floating) and inputs[0].size >= 4096
        return bool(_BEYOND_ONE_KERNEL.match(name))

    return not any(map(calls_library, jaxpr.eqns)) and all(map(_fits_one_kernel, subjaxprs(jaxpr)))


def word_count(leaf: Any) -> int:
    return leaf.size * max(leaf.dtype.itemsize // 4, 1)


def as_words(leaf: jax.Array) -> jax.Array:
    """uint32[word_count(leaf)]. A narrow type takes a word for each entry."""
    return lax.bitcast_convert_type(leaf.astype(_widened(leaf.dtype)), jnp.uint32).reshape(-1)


def _from_words(words: jax.Array, like: Any) -> jax.Array:
    words = words.reshape(-1, 2) if like.dtype.itemsize > 4 else words
    return lax.bitcast_convert_type(words, _widened(like.dtype)).astype(like.dtype).reshape(like.shape)


def _widened(dtype: Any) -> Any:
    return dtype if dtype.itemsize >= 4 else jnp.float32 if jnp.issubdtype(dtype, jnp.floating) else jnp.int32


def blank_stack(entry: Any, depth: int) -> jax.Array:
    """Room for `depth` pytrees like this one. Each takes one row."""
    return jnp.zeros((depth, sum(map(word_count, jax.tree.leaves(entry)))), jnp.uint32)


def pushed(stack: jax.Array, depth: jax.Array, entry: Any) -> jax.Array:
    """The stack with the entry written in row `depth`."""
    column = jnp.int32(0)
    for leaf in jax.tree.leaves(entry):
        words = as_words(leaf)[None]
        stack = lax.dynamic_update_slice(stack, words, (depth, column), allow_negative_indices=False)
        column += words.size
    return stack


def entry_at(stack: jax.Array, depth: jax.Array, like: Any) -> Any:
    """The entry in row `depth`, as a pytree with the shapes and types of `like`."""
    row = lax.dynamic_index_in_dim(stack, depth, keepdims=False, allow_negative_indices=False)
    leaves, structure = jax.tree.flatten(like)
    parts = jnp.split(row, np.cumsum([*map(word_count, leaves)])[:-1])
    return jax.tree.unflatten(structure, [*map(_from_words, parts, leaves)])


def put(array: jax.Array, entry: jax.Array, *place: jax.Array) -> jax.Array:
    """`array.at[place].set(entry)`, without a scatter."""
    entry = entry.astype(array.dtype).reshape((1,) * array.ndim)
    return lax.dynamic_update_slice(array, entry, place, allow_negative_indices=False)
