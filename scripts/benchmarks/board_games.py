"""Connect-4 and Othello beside Pgx. Both libraries run the same programs."""

import functools
import importlib.util
import math
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

import jaxgames
from jaxgames._internal import bits
from jaxgames.agents.rollouts.masking import sample_actions
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled

PLIES = {"connect_four": 21, "othello": 60}
WORKS = "step", "random play", "observed", "flattened", "policy loop", "policy loop, same sampler"


class Engine(NamedTuple):
    """One library's functions for one game."""

    init: Callable[[jax.Array], Any]
    step: Callable[[Any, jax.Array], Any]
    observe: Callable[[Any], jax.Array]
    mask: Callable[[Any], jax.Array]
    sample: Callable[[Any, jax.Array], jax.Array]
    step_and_reset: Callable[[Any, jax.Array, jax.Array], tuple[Any, Any]]
    """Returns the state to go on from, and one that has the step's rewards."""
    sample_logits: Callable[[jax.Array, jax.Array, jax.Array], jax.Array]
    """For a whole batch, as `sample_actions`."""


def our_engine(name: str) -> Engine:
    game = jaxgames.make(name)
    own = game.init, game.step, game.observe, game.legal_action_mask, game.random_action
    return Engine(*own, jaxgames.auto_reset(game), sample_actions)


def categorical(logits: jax.Array, masks: jax.Array, key: jax.Array) -> jax.Array:
    return jax.random.categorical(key, jnp.where(masks, logits, -jnp.inf))


def pgx_engine(name: str) -> Engine:
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)
    return Engine(
        env.init,
        env.step,
        observe=lambda state: state.observation,
        mask=lambda state: state.legal_action_mask,
        # One draw, like ours: `jax.random.categorical` would take one for each action.
        sample=lambda state, key: bits.sample_mask(state.legal_action_mask, key),
        step_and_reset=lambda *inputs: (auto_reset(env.step, env.init)(*inputs),) * 2,
        sample_logits=categorical,
    )


def replay(engine: Engine, states: Any, actions: jax.Array) -> jax.Array:
    """Plays recorded actions, int32[plies, batch], and sums the rewards."""

    def ply(carry: tuple[Any, jax.Array], action: jax.Array) -> tuple[tuple[Any, jax.Array], None]:
        states = jax.vmap(engine.step)(carry[0], action)
        return (states, carry[1] + states.rewards), None

    return lax.scan(ply, (states, jnp.zeros_like(states.rewards)), actions)[0][1]


def random_play(engine: Engine, states: Any, ply_keys: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Splits a key for each game on each ply. Returns the summed rewards and the actions."""

    def ply(carry: tuple[Any, jax.Array], key: jax.Array) -> tuple[tuple[Any, jax.Array], jax.Array]:
        states, total = carry
        action = jax.vmap(engine.sample)(states, jax.random.split(key, len(total)))
        states = jax.vmap(engine.step)(states, action)
        return (states, total + states.rewards), action

    (_, total), actions = lax.scan(ply, (states, jnp.zeros_like(states.rewards)), ply_keys)
    return total, actions


def observed_replay(engine: Engine, states: Any, actions: jax.Array) -> tuple[jax.Array, ...]:
    """`replay`, also folding every entry of every observation and mask into the result."""

    def views(states: Any) -> tuple[jax.Array, jax.Array]:
        return jax.vmap(engine.observe)(states), jax.vmap(engine.mask)(states)

    def ply(carry: tuple[Any, ...], action: jax.Array) -> tuple[tuple[Any, ...], None]:
        states, total, observations, masks = carry
        states = jax.vmap(engine.step)(states, action)
        observation, mask = views(states)
        return (states, total + states.rewards, observations ^ observation, masks ^ mask), None

    blank = jax.tree.map(jnp.zeros_like, (states.rewards, *views(states)))
    return lax.scan(ply, (states, *blank), actions)[0][1:]


def flattened_replay(engine: Engine, states: Any, actions: jax.Array) -> tuple[jax.Array, ...]:
    """`observed_replay`, with each observation flattened, as a dense network reads it."""
    return observed_replay(engine._replace(observe=lambda x: engine.observe(x).ravel()), states, actions)


def policy_loop(engine: Engine, states: Any, weights: jax.Array, ply_keys: jax.Array) -> jax.Array:
    """Observes, applies one linear layer, samples, steps and resets. Returns the summed rewards."""

    def ply(carry: tuple[Any, jax.Array], key: jax.Array) -> tuple[tuple[Any, jax.Array], None]:
        (states, total), (action_key, step_key) = carry, jax.random.split(key)
        logits = jnp.float32(jax.vmap(engine.observe)(states).reshape(len(total), -1)) @ weights
        actions = engine.sample_logits(logits, jax.vmap(engine.mask)(states), action_key)
        step_keys = jax.random.split(step_key, len(total))
        states, reached = jax.vmap(engine.step_and_reset)(states, actions, step_keys)
        return (states, total + reached.rewards), None

    return lax.scan(ply, (states, jnp.zeros_like(states.rewards)), ply_keys)[0][1]


def linear_layer(name: str) -> jax.Array:
    game = jaxgames.make(name)
    return 0.1 * jax.random.normal(jax.random.key(2), (math.prod(game.observation_shape), game.num_actions))


def comparisons(name: str, batch: int, works: Collection[str] = WORKS) -> Iterator[Comparison]:
    ours = our_engine(name)
    theirs = pgx_engine(name) if importlib.util.find_spec("pgx") else None
    init_keys = jax.random.split(jax.random.key(0), batch)
    ply_keys, weights = jax.random.split(jax.random.key(1), PLIES[name]), linear_layer(name)
    our_start = jax.jit(jax.vmap(ours.init))(init_keys)
    their_start = theirs and jax.jit(jax.vmap(theirs.init))(init_keys)
    _, actions = jax.jit(functools.partial(random_play, ours))(our_start, ply_keys)

    def program(engine: Engine, states: Any, work: Callable[..., Any], *inputs: jax.Array) -> Program:
        return compiled(functools.partial(work, engine), states, *inputs, steps=lambda _: batch * PLIES[name])

    def with_our_sampler(engine: Engine, *inputs: Any) -> jax.Array:
        return policy_loop(engine._replace(sample_logits=sample_actions), *inputs)

    calls: list[tuple[Any, ...]] = [
        (replay, actions),
        (random_play, ply_keys),
        (observed_replay, actions),
        (flattened_replay, actions),
        (policy_loop, weights, ply_keys),
        (with_our_sampler, weights, ply_keys),
    ]
    for label, call in zip(WORKS, calls, strict=True):
        if label in works:
            peer = None if theirs is None else program(theirs, their_start, *call)
            yield compare(name, label, batch, program(ours, our_start, *call), "Pgx", peer)


BENCHMARK = Benchmark(tuple(PLIES), comparisons)
