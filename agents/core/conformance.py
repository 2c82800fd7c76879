"""The checks that every learner must pass, ours and yours. They need no test framework."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames.agents.core.learner import Learner
from jaxgames.agents.runs.adapters import flattened
from jaxgames.core import Game
from jaxgames.episodes import play_until, rollout
from jaxgames.memory import choose, first_memories, has_memory

_GAMES, _STATES = 16, 128


def check_learner(learner: Learner) -> None:
    """Checks that a learner keeps the contract of `Learner`, by making one update and playing a few games.

    Args:
        learner: The learner. A small one is checked sooner.

    Raises:
        AssertionError: For the first rule that is broken, which the message gives.
    """
    _require(isinstance(getattr(learner, "game", None), Game), "game must be a Game, as jaxgames.make gives")
    size = getattr(learner, "batch_size", None)
    _require(isinstance(size, int) and size > 0, "batch_size must be an int above 0")
    _require(
        not jax.tree_util.all_leaves([learner]), "a learner must be a pytree, as a flax.struct.PyTreeNode is"
    )
    _check_tracing(learner)
    first, second, metrics, forfeits, changes = jax.device_get(
        jax.jit(lambda key: _run(learner, key))(jax.random.key(0))
    )
    _require(not _equal(first, second), "update must change the state")
    for name, array in (second | metrics).items():
        _require(not np.isnan(array).any(), f"{name} must not be NaN after an update")
    _require(not forfeits.any(), "policy must play only legal actions")
    _require(not changes.any(), "policy must not read hidden cards: resample_hidden changes its choice")


def _check_tracing(learner: Any) -> None:
    key = jax.random.key(0)

    def one_update(learner: Any, key: jax.Array) -> Any:
        state = learner.init(key)
        result = learner.update(state, key)
        is_pair = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
        _require(is_pair, "update must return the state and a dict of metrics")
        _require(
            len({jax.tree.structure(x) for x in (state, result[0])}) == 1,
            "update must keep the state's structure",
        )
        action = jnp.asarray(learner.policy(result[0])(learner.game.init(key), key))
        _require(
            not action.shape and jnp.issubdtype(action.dtype, jnp.integer), "policy must give one integer"
        )
        return flattened(state), flattened(result[0]), flattened(result[1])

    traced, (before, after, metrics) = jax.make_jaxpr(
        lambda key: one_update(learner, key), return_shape=True
    )(key)
    for name, old in before.items():
        old, new = (f"{x.dtype}{list(x.shape)}" for x in (old, after[name]))
        _require(old == new, f"update must keep the type of {name}, which goes from {old} to {new}")
    for name, metric in metrics.items():
        _require(not metric.shape, f"the metric {name} must be a scalar")
    _require("io_callback" not in str(traced), "a learner must be pure, and so have no io_callback")

    rates = _rates(learner)
    swept = jax.vmap(lambda values, key: one_update(learner.replace(**values) if values else learner, key))
    try:
        jax.eval_shape(
            swept, {name: jnp.float32([x] * 2) for name, x in rates.items()}, jax.random.split(key)
        )
    except jax.errors.JAXTypeError as error:
        raise AssertionError(
            "a sweep traces the key and each float field, so Python may not branch on one or use it as a "
            "size; declare such a field with struct.field(pytree_node=False)"
        ) from error


def _rates(learner: Any) -> dict[str, float]:
    fields = dataclasses.fields(learner) if dataclasses.is_dataclass(learner) else ()
    values = {x.name: getattr(learner, x.name) for x in fields if x.metadata.get("pytree_node", True)}
    return {name: value for name, value in values.items() if isinstance(value, float)}


def _run(learner: Any, key: jax.Array) -> tuple[Any, ...]:
    """The states before and after an update, its metrics, and where the policy then forfeits or peeks."""
    game, first = learner.game, learner.init(key)
    second, metrics = learner.update(first, key)
    policy, seating = learner.policy(second), jnp.zeros(game.num_players, jnp.int32)
    ends = jax.vmap(lambda key: play_until(game, [policy], game.init(key), key, seating=seating)[0])
    forfeits = ends(jax.random.split(key, _GAMES)).forfeited
    changes = jnp.bool_(False) if game.has_perfect_information else _changes(game, policy, key)
    return *map(flattened, (first, second, metrics)), forfeits, changes


def _changes(game: Game, policy: Any, key: jax.Array) -> jax.Array:
    """For states of random play: whether the choice, with the same key, differs after a new hidden deal."""

    def twins(key: jax.Array) -> Any:
        play_key, step_key, deal_key = jax.random.split(key, 3)
        played = rollout(game, [game.random_action] * game.num_players, play_key)
        step = jax.random.randint(step_key, (), 0, played.live.sum(dtype=jnp.int32))
        state = jax.tree.map(lambda leaf: leaf[step], played.states)
        twin = game.resample_hidden(state, state.current_player, deal_key)
        return jax.tree.map(lambda *leaves: jnp.stack(leaves), state, twin)

    def choice(state: Any, key: jax.Array) -> jax.Array:
        has_shares = hasattr(policy, "action_probabilities") and not has_memory(policy)
        action = choose(policy, first_memories(game, policy), state, key)[1]
        return jnp.append(
            jnp.float32(policy.action_probabilities(state) if has_shares else []), jnp.float32(action)
        )

    states = jax.vmap(twins, out_axes=1)(keys := jax.random.split(key, _STATES))
    before, after = jax.lax.map(lambda batch: jax.vmap(choice)(batch, keys), states)
    return abs(before - after) > 1e-6


def _equal(first: Any, second: Any) -> bool:
    return jax.tree.all(jax.tree.map(np.array_equal, first, second))


def _require(holds: Any, rule: str) -> None:
    if not holds:
        raise AssertionError(rule)
