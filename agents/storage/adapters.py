"""What stands between a run and its learner: a state that any file can hold, and a state to start from."""

import logging
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp

from jaxgames._internal.nodes import PyTreeNode
from jaxgames._internal.structs import with_keys_like, without_keys
from jaxgames.agents.core.learner import Metrics
from jaxgames.agents.storage.checkpoints import by_name
from jaxgames.core import Game
from jaxgames.errors import InputError

RUN_COLUMNS = (
    "games",
    "win",
    "draw",
    "loss",
    "mean_return",
    "return_low",
    "return_high",
    "exact_return",
    "gap",
)
DIVERGED, FORFEITS = "diverged", "forfeits"
"""Further columns, for a learner that is not ours."""
FINISHED = "finished_games"
"""The metric of a learner whose update does not play just `batch_size` games."""
_log = logging.getLogger(__name__)


class _Wrapper(PyTreeNode):
    learner: Any

    @property
    def game(self) -> Game:
        return self.learner.game

    @property
    def batch_size(self) -> int:
        return self.learner.batch_size


class FlatLearner(_Wrapper):
    """Keeps a state as plain arrays by name, though it holds PRNG keys, or functions as `TrainState` does."""

    def init(self, key: jax.Array) -> dict[str, jax.Array]:
        return flattened(self.learner.init(key))

    def update(self, arrays: dict[str, jax.Array], key: jax.Array) -> tuple[dict[str, jax.Array], Metrics]:
        state, metrics = self.learner.update(self.unflattened(arrays), key)
        return flattened(state), dict(_column(*metric) for metric in by_name(metrics).items())

    def policy(self, arrays: dict[str, jax.Array]) -> "_FlatPolicy":
        return _FlatPolicy(self, arrays)

    def unflattened(self, arrays: Mapping[str, jax.Array]) -> Any:
        """The structure comes from a new state, since its functions may close over traced rates."""
        new = self.learner.init(jax.random.key(0))
        return with_keys_like([arrays[name] for name in by_name(new)], new)


class _FlatPolicy(PyTreeNode, eq=False):
    """A pytree, even if the learner's own policy is a plain function."""

    flat: FlatLearner
    arrays: dict[str, jax.Array]

    @property
    def game(self) -> Game:
        return self.flat.game

    @property
    def trained_seat(self) -> int | None:
        return getattr(self.flat.learner, "seat", None)

    @jax.jit
    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        return self._own()(state, key)

    def __getattr__(self, name: str) -> Any:
        if name not in ("action_probabilities", "action_values"):
            raise AttributeError(name)
        return getattr(self._own(), name)

    def _own(self) -> Any:
        return self.flat.learner.policy(self.flat.unflattened(self.arrays))


class WarmStart(_Wrapper):
    """Begins with saved arrays, but with no games played and with a new optimiser."""

    arrays: dict[str, Any]

    @staticmethod
    def of(learner: Any, arrays: Mapping[str, Any], source: str) -> "WarmStart":
        wanted = _without_counts(by_name(jax.eval_shape(learner.init, jax.random.key(0))))
        saved = _without_counts(arrays)
        types = [{name: f"{x.dtype}{list(x.shape)}" for name, x in side.items()} for side in (wanted, saved)]
        misfits = [
            name for name in sorted(wanted.keys() | saved.keys()) if len({x.get(name) for x in types}) > 1
        ]
        # Beside a network, a state may hold environments or a buffer, whose sizes are free to change.
        has_network = any(map(_is_parameter, wanted))
        for name in (name for name in misfits if _is_parameter(name) or not has_network):
            here, there = (side.get(name, "missing") for side in types)
            raise InputError(f"cannot start from {source}: its {name} is {there}, and this run's is {here}")
        entries = sorted({name.partition(".")[0] for name in misfits})
        afresh = [x for x in wanted if x.partition(".")[0] in entries and not _is_parameter(x)]
        if lost := [entry for entry in entries if any(x.partition(".")[0] == entry for x in saved)]:
            _log.warning("%s in %s cannot fit this run, and will start afresh", ", ".join(lost), source)
        return WarmStart(learner, {name: saved[name] for name in wanted if name not in afresh})

    def init(self, key: jax.Array) -> Any:
        new = self.learner.init(key)
        leaves = [jnp.asarray(self.arrays.get(name, leaf)) for name, leaf in by_name(new).items()]
        return jax.tree.unflatten(jax.tree.structure(new), leaves)

    def update(self, state: Any, key: jax.Array) -> tuple[Any, Metrics]:
        return self.learner.update(state, key)

    def policy(self, state: Any) -> Any:
        return self.learner.policy(state)


def flattened(state: Any) -> dict[str, jax.Array]:
    """No array is weakly typed, as none is that a file gives back."""
    leaves = {name: jnp.asarray(x) for name, x in by_name(without_keys(state)).items()}
    return {name: jnp.asarray(x, x.dtype) for name, x in leaves.items()}


def _without_counts(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Without `games`, `totals`, any `opt_state`, and the `step` that a `TrainState` keeps beside that."""
    owners = {name.partition("opt_state")[0] for name in arrays if "opt_state" in name.split(".")}
    counts = {"games", *(f"{owner}step" for owner in owners)}
    counts |= {name for name in arrays if name.startswith("totals.")}
    return {
        name: x for name, x in arrays.items() if name not in counts and "opt_state" not in name.split(".")
    }


def _is_parameter(name: str) -> bool:
    return any(part.endswith("params") for part in name.split("."))


def _column(name: str, metric: Any) -> tuple[str, jax.Array]:
    metric = jnp.asarray(metric)
    if metric.shape:
        raise InputError(f"the metric {name} must be a scalar, and has the shape {list(metric.shape)}")
    is_taken = name.lower() in (*RUN_COLUMNS, DIVERGED, FORFEITS, "seed", "folder")
    kind = jnp.int32 if jnp.issubdtype(metric.dtype, jnp.integer) else jnp.float32
    is_taken |= name == FINISHED and kind == jnp.float32  # A mean is no count of games.
    return f"training_{name}" if is_taken else name, metric.astype(kind)
