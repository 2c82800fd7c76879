"""A two-ply min-max move beside the bare network, on the same number of real leaves. A step is a leaf."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import jaxgames
from jaxgames.agents import load
from jaxgames.agents.search.minmax import board_vector
from jaxgames.agents.search.packing import chunk_size
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, compare, compiled

_MAX_ROOTS = 2**14  # The bare network's inputs take 20 kB for each.


def real_positions(game: Any, count: int) -> Any:
    """One unfinished position from each of `count` random games, at any stage."""

    def position(key: jax.Array) -> Any:
        play_key, ply_key = jax.random.split(key)
        played = jaxgames.rollout(game, [game.random_action] * 2, play_key)
        ply = jax.random.randint(ply_key, (), 0, played.live.sum())
        return jax.tree.map(lambda leaf: leaf[ply], played.states)

    return jax.jit(jax.vmap(position))(jax.random.split(jax.random.key(0), count))


def count_leaves(game: Any, state: Any) -> jax.Array:
    children = jax.vmap(game.step, (None, 0))(state, jnp.arange(game.num_actions))
    replies = jnp.where(children.terminated, 1, jax.vmap(game.legal_action_mask)(children).sum(axis=1))
    return jnp.where(game.legal_action_mask(state), replies, 0).sum()


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    game: Any = jaxgames.make(name)
    policy: Any = load("ngnet", game)
    batch = min(batch, _MAX_ROOTS)
    states = real_positions(game, batch)
    leaves = int(jax.jit(jax.vmap(lambda state: count_leaves(game, state)))(states).sum())
    boards = jax.jit(jax.vmap(lambda state: board_vector(game, state, state.current_player)))(states)

    def moves(policy: Any, states: Any, keys: jax.Array) -> jax.Array:
        return jax.vmap(policy)(states, keys)

    def bare(params: Any, boards: jax.Array) -> jax.Array:
        # In chunks, which is the faster way: one call on all the leaves overflows the cache.
        return lax.map(lambda x: policy.value.network.apply({"params": params}, x), boards)

    size = chunk_size(batch)
    chunks = jnp.asarray(np.resize(boards, (max(leaves // size, 1), size, boards.shape[1])))
    ours = compiled(moves, policy, states, jax.random.split(jax.random.key(1), batch), steps=lambda _: leaves)
    network = compiled(bare, policy.value.params, chunks, steps=lambda values: values.size)
    yield compare(name, "min-max move", batch, ours, "bare network", network)


def _footnotes(rows: Sequence[Comparison]) -> list[str]:
    costs = [1 / row.ratio for row in rows if row.ratio]
    return [f"A min-max move costs {cost:.1f}× the bare network. Its steps are leaves." for cost in costs]


BENCHMARK = Benchmark(("othello",), comparisons, _footnotes)
