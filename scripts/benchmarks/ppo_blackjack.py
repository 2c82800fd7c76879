"""The time for PPO to come near optimal Blackjack, beside Rejax's PPO through `to_gymnax`."""

import dataclasses
import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

import jaxgames
from jaxgames.agents import PPO
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison

GAP, SEEDS = 0.004, range(5)
_BATCH, _UNITS, _LEARNING_RATE = 1024, 32, 0.01
"""Of the few settings that were tried on seeds 100 to 104, these were the best for both learners."""
_STEPS_BETWEEN_GRADES, _MOST_STEPS = 2**14, 2**23


@dataclasses.dataclass(frozen=True)
class Race(Comparison):
    """Its ratio is of the median seconds to the goal, the peer's over ours."""

    seconds: float
    peer_seconds: float | None


class _Runner(NamedTuple):
    init: Callable[[jax.Array], Any]
    advance: Callable[[Any, jax.Array], Any]
    """By `_STEPS_BETWEEN_GRADES` steps."""
    greedy: Callable[[Any], Any]


class _Result(NamedTuple):
    seconds: float
    steps_per_second: float
    compile_seconds: float


class _Greedy(NamedTuple):
    action_probabilities: jax.tree_util.Partial


def _ours(game: Any) -> _Runner:
    learner = PPO(game, batch_size=_BATCH, units=_UNITS, learning_rate=_LEARNING_RATE)
    updates = _STEPS_BETWEEN_GRADES // (learner.batch_size * game.typical_steps)
    return _Runner(
        learner.init,
        lambda state, key: lax.scan(learner.update, state, jax.random.split(key, updates))[0],
        learner.policy,
    )


def _rejax(game: Any) -> _Runner:
    import rejax

    from jaxgames.interop import to_gymnax

    env, ours = to_gymnax(game), PPO(game)
    ppo = rejax.PPO.create(
        env=env,
        env_params=env.default_params,
        agent_kwargs={"hidden_layer_sizes": (_UNITS,) * ours.layers, "activation": "relu"},
        normalize_observations=True,
        learning_rate=_LEARNING_RATE,
        num_envs=_BATCH,
        num_steps=game.typical_steps,
        num_minibatches=_BATCH * game.typical_steps // ours.minibatch_size,
        num_epochs=ours.epochs,
        gamma=ours.discount,
        gae_lambda=ours.trace_decay,
        ent_coef=ours.entropy_bonus,
    )
    updates = _STEPS_BETWEEN_GRADES // (ppo.num_envs * ppo.num_steps)

    def greedy(trained: Any) -> _Greedy:
        def probabilities(state: Any) -> jax.Array:
            seen = ppo.normalize_obs(trained.obs_rms_state, jnp.float32(game.observe(state)))[None]
            logits = ppo.actor.apply(trained.actor_ts.params, seen, method="_action_dist").logits[0]
            return jax.nn.one_hot(logits.argmax(), game.num_actions)

        return _Greedy(jax.tree_util.Partial(probabilities))

    return _Runner(
        lambda key: ppo.init_state(jax.random.key_data(key)),
        lambda trained, key: lax.fori_loop(0, updates, lambda _, x: ppo.train_iteration(x), trained),
        greedy,
    )


def _race(game: Any, runner: _Runner) -> _Result:
    """Grading is not timed. A seed that never gets there counts with the time of `_MOST_STEPS`."""
    began, key = time.perf_counter(), jax.random.key(0)
    init = jax.jit(lambda key: jax.tree.map(lambda x: jnp.asarray(x, x.dtype), jax.jit(runner.init)(key)))
    advance = jax.jit(runner.advance).lower(init(key), key).compile()
    compile_seconds = time.perf_counter() - began
    probabilities = jax.jit(lambda state: game.solver.action_probabilities(runner.greedy(state)))
    times, steps = [], 0
    for key in map(jax.random.key, SEEDS):
        state, seconds = init(key), 0.0
        for number in range(_MOST_STEPS // _STEPS_BETWEEN_GRADES):
            began = time.perf_counter()
            state = jax.block_until_ready(advance(state, jax.random.fold_in(key, number)))
            seconds, steps = seconds + time.perf_counter() - began, steps + _STEPS_BETWEEN_GRADES
            if game.solver.returns_and_gaps(jax.device_get(probabilities(state))[None])[1] <= GAP:
                break
        times.append(seconds)
    return _Result(statistics.median(times), steps / sum(times), compile_seconds)


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    """The learners have a batch size of their own."""
    game = jaxgames.make("blackjack")
    ours = _race(game, _ours(game))
    theirs = _race(game, _rejax(game)) if importlib.util.find_spec("rejax") else None
    yield Race(
        game.name,
        f"PPO to within {GAP}",
        _BATCH,
        ours.steps_per_second,
        ours.compile_seconds,
        "Rejax",
        theirs.steps_per_second if theirs else None,
        theirs.compile_seconds if theirs else None,
        theirs.seconds / ours.seconds if theirs else None,
        ours.seconds,
        theirs.seconds if theirs else None,
    )


def _footnotes(rows: Sequence[Comparison]) -> list[str]:
    return [
        f"PPO comes within {GAP} of optimal Blackjack in {row.seconds:.2f} s"
        + (
            f", and Rejax's in {row.peer_seconds:.2f} s. That row's ratio is of these times."
            if row.ratio
            else "."
        )
        for row in rows
        if isinstance(row, Race)
    ]


BENCHMARK = Benchmark(("ppo",), comparisons, _footnotes)
