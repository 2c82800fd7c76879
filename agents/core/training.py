"""The training loop that every learner shares."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import control_flow
from jaxgames.agents.core.learner import BILLION, BILLIONS, NEW_STEPS, STEPS, Learner, Metrics
from jaxgames.agents.core.registry import unused_settings

_log = logging.getLogger(__name__)


def train(learner: Learner, key: jax.Array, games: int, state: Any = None) -> tuple[Any, Metrics]:
    """Trains a learner. It is a pure function, so `jax.jit` and `jax.vmap` apply.

    Args:
        learner: A `Learner`, such as a `TabularQ`.
        key: A random key, for the first state and for every update.
        games: The number of training games, rounded up to whole batches. It must be static under `jit`.
        state: A state to go on from, as an earlier call returned it. Give such a call a new key. A falling
            rate goes on from the games that the state has played. By default training starts from `init`.

    Returns:
        The learner's last state, for `learner.policy`; and its metrics by name, each of the shape [updates].

    Raises:
        InputError: A setting of the learner is invalid.
    """
    _warn_of_unused_settings(learner)
    init_key, loop_key = jax.random.split(key)
    numbers = jnp.arange(updates_for(learner, games), dtype=jnp.int32)
    state = learner.init(init_key) if state is None else state
    return control_flow.scan(functools.partial(_update, learner, loop_key), state, numbers)


def _warn_of_unused_settings(learner: Any) -> None:
    """A traced setting has no value yet, so it cannot be told from its default."""
    fields = dataclasses.fields(learner) if dataclasses.is_dataclass(learner) else ()
    unused = unused_settings(learner)
    for field in (field for field in fields if field.name in unused):
        value = getattr(learner, field.name)
        if not isinstance(value, jax.core.Tracer) and np.any(value != field.default):
            _log.warning("%s has no effect on training, since %s", field.name, unused[field.name])


def train_in_stages(
    learner: Learner, key: jax.Array, games: int, stages: int
) -> Iterator[tuple[int, Any, Metrics]]:
    """`train` in up to `stages` even parts. After each, yields the games so far, the state and the metrics.

    The state is donated to the next stage, so copy it to keep it.
    """
    init_key, loop_key = jax.random.split(key)
    state = learner.init(init_key)
    for stage in split_updates(updates_for(learner, games), stages):
        state, metrics = run_stage(learner, state, loop_key, stage.start, stage.stop)
        yield stage.stop * learner.batch_size, state, metrics


def updates_for(learner: Learner, games: int) -> int:
    return -(-games // learner.batch_size)


def split_updates(updates: int, stages: int) -> list[range]:
    ends = sorted({updates * stage // stages for stage in range(stages + 1)})
    return list(itertools.starmap(range, itertools.pairwise(ends)))


def _update(learner: Learner, key: jax.Array, state: Any, number: jax.Array) -> tuple[Any, Metrics]:
    # An update's key depends on its number alone, so pauses change nothing.
    return learner.update(state, jax.random.fold_in(key, number))


_jitted_update = jax.jit(_update)
"""A run asks for the shapes of an update and also compiles it. This traces it once for both."""


@functools.partial(jax.jit, donate_argnames="state")
def run_stage(learner: Learner, state: Any, key: jax.Array, start: int, stop: int) -> tuple[Any, Metrics]:
    """Makes the updates numbered from `start` up to `stop`, and summarises their metrics."""
    return advance(learner, key, (state, blank_metrics(learner, state, key)), start, start, stop)


def blank_metrics(learner: Learner, state: Any, key: jax.Array) -> Metrics:
    blank = jax.tree.map(jnp.zeros_like, jax.eval_shape(_jitted_update, learner, key, state, jnp.int32(0))[1])
    return _with_total_steps(blank, {STEPS: 0, BILLIONS: 0})


def _with_total_steps(metrics: Metrics, so_far: Any) -> Metrics:
    if NEW_STEPS not in metrics:
        return metrics
    billions, rest = divmod(jnp.int32(metrics[NEW_STEPS]), BILLION)
    carried, rest = divmod(so_far[STEPS] + rest, BILLION)
    others = {name: x for name, x in metrics.items() if name != NEW_STEPS}
    return others | {STEPS: rest, BILLIONS: so_far[BILLIONS] + billions + carried}


def advance(
    learner: Learner, key: jax.Array, carry: tuple[Any, Metrics], first: int, start: int, stop: int
) -> tuple[Any, Metrics]:
    """The updates from `start` up to `stop`, in a stage whose metrics are summarised since update `first`."""

    def update(number: jax.Array, carry: tuple[Any, Metrics]) -> tuple[Any, Metrics]:
        def summarise(so_far: jax.Array, new: jax.Array) -> jax.Array:
            if jnp.issubdtype(new.dtype, jnp.integer):
                return new
            mean = so_far + (new - so_far) / (number - first + 1).astype(new.dtype)
            return jnp.where(number == first, new, mean)

        state, metrics = _jitted_update(learner, key, carry[0], jnp.int32(number))
        return state, jax.tree.map(summarise, carry[1], _with_total_steps(metrics, carry[1]))

    return control_flow.fori_loop(start, stop, update, carry)
