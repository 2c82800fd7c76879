"""What tracing a function tells about it."""

from collections.abc import Callable
from typing import Any

import jax
from jax.interpreters import partial_eval


def uses_key(function: Callable[..., Any], *others: Any) -> bool:
    """Whether any result of `function(key, *others)` depends on the PRNG key. `others` may be shapes."""
    traced = jax.make_jaxpr(function)(jax.eval_shape(lambda: jax.random.key(0)), *others).jaxpr
    return partial_eval.dce_jaxpr(traced, [True] * len(traced.outvars))[1][0]
