"""`sample_actions` beside `jax.random.categorical`. A step is one draw."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames.agents.rollouts.masking import sample_actions
from jaxgames.scripts.benchmarks.board_games import categorical
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled

_DRAWS = 16


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    def program(sample: Any, *inputs: jax.Array) -> Program:
        """Each draw has its own logits, so that no work can be shared."""
        return compiled(lambda *x: lax.map(lambda row: sample(*row), x), *inputs, steps=jnp.size)

    for actions in 7, 65:
        logits, others = jax.random.normal(jax.random.key(0), (2, _DRAWS, batch, actions))
        inputs = logits, (others > 0).at[..., 0].set(True), jax.random.split(jax.random.key(1), _DRAWS)
        ours, theirs = program(sample_actions, *inputs), program(categorical, *inputs)
        yield compare(name, f"{actions} masked logits", batch, ours, "categorical", theirs)


BENCHMARK = Benchmark(("sampler",), comparisons)
