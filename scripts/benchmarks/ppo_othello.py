"""PPO on our Othello, beside the same learner on Pgx's, and beside its network's work alone."""

import dataclasses
import importlib.util
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import lax

import jaxgames
from jaxgames.agents import PPO
from jaxgames.agents.models.dense import Dense
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled

_MOST_ENVIRONMENTS, _BARE = 2**14, "bare network"


@dataclasses.dataclass(frozen=True)
class PgxOthello(jaxgames.Game[Any]):
    """As little as a learner needs. Pgx's state already has the seat to move, the rewards and the end."""

    name = "pgx_othello"
    num_players, num_actions, observation_shape, max_steps, typical_steps = 2, 65, (8, 8, 2), 120, 60
    has_perfect_information = True

    env: Any
    """`pgx.make("othello")`"""

    def init(self, key: jax.Array) -> Any:
        return self.env.init(key)

    def step(self, state: Any, action: Any, key: jax.Array | None = None) -> Any:
        return self.env.step(state, action)

    def observe(self, state: Any, player: Any = None) -> jax.Array:
        return state.observation

    def legal_action_mask(self, state: Any) -> jax.Array:
        return state.legal_action_mask

    def resample_hidden(self, state: Any, player: Any, key: jax.Array) -> Any:
        return state

    def scores(self, state: Any) -> jax.Array:
        return jnp.roll(state.observation.sum(axis=(0, 1), dtype=jnp.int32), state.current_player)


def _update(learner: PPO) -> Program:
    key, steps = jax.random.key(0), learner.game.typical_steps * learner.batch_size
    return compiled(learner.update, jax.jit(learner.init)(key), key, steps=lambda _: steps)


def _bare_network(learner: PPO) -> Program:
    """As many forward passes and Adam's steps as an update has, on inputs that are ready."""
    game, key = learner.game, jax.random.key(0)
    network: Any = Dense(game.num_actions, learner.units, learner.layers)
    optimizer = optax.adam(1e-3)
    inputs = jnp.float32(jax.random.bernoulli(key, 0.25, (game.typical_steps, learner.batch_size, 128)))
    steps = game.typical_steps * learner.batch_size

    def fit(carry: tuple[Any, Any], batch: jax.Array) -> tuple[tuple[Any, Any], None]:
        gradients = jax.grad(lambda x: sum(((y - 1) ** 2).mean() for y in network.apply(x, batch)))(carry[0])
        updates, opt_state = optimizer.update(gradients, carry[1])
        return (optax.apply_updates(carry[0], updates), opt_state), None

    def work(params: Any, inputs: jax.Array) -> Any:
        minibatches = -(-steps // learner.minibatch_size)
        batches = jnp.resize(inputs, (minibatches, steps // minibatches, 128))
        outputs = lax.map(lambda batch: network.apply(params, batch), inputs)
        return outputs, lax.scan(fit, (params, optimizer.init(params)), batches)[0]

    return compiled(work, network.init(key, inputs[0]), inputs, steps=lambda _: steps)


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    """With PPO's defaults, but for minibatches that grow with a large batch."""
    batch = min(batch, _MOST_ENVIRONMENTS)
    learner = PPO(
        jaxgames.make("othello"), batch_size=batch, minibatch_size=max(batch // 2, PPO.minibatch_size)
    )
    ours, theirs = _update(learner), None
    if importlib.util.find_spec("pgx"):
        import pgx

        theirs = _update(learner.replace(game=PgxOthello(pgx.make("othello"))))
    yield compare("othello", "PPO", learner.batch_size, ours, "Pgx", theirs)
    yield compare("othello", "PPO", learner.batch_size, ours, _BARE, _bare_network(learner))


def _footnotes(rows: Sequence[Comparison]) -> list[str]:
    shares = [1 - row.ratio for row in rows if row.peer == _BARE and row.ratio]
    return [f"On our Othello, {share:.0%} of PPO's time is not the network." for share in shares]


BENCHMARK = Benchmark(("ppo",), comparisons, _footnotes)
