"""A learner as runs and files use it: with its state as plain arrays by name."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct

from jaxgames._internal.nodes import PyTreeNode
from jaxgames._internal.structs import classes_in, with_keys_like, without_keys
from jaxgames.agents.core.learner import NEW_STEPS, STEPS, Metrics
from jaxgames.agents.core.registry import POLICY, exports_of, measures_of
from jaxgames.agents.runs.metrics import FINISHED, RUN_COLUMNS
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError

_log = logging.getLogger(__name__)


class FlatLearner(PyTreeNode):
    """The learner's own state may hold PRNG keys, and functions as `TrainState` does.

    Attributes:
        learner: The learner itself.
        start: Arrays that replace those of a new state.
        blank: The structure of its state, and the shape and type of each leaf.
        classes: So that `jit` tells it from a learner with equal fields.
        export: The name of an export, if only that much of the state is there.
    """

    learner: Any
    start: dict[str, Any]
    blank: tuple[Any, tuple[Any, ...]] = struct.field(pytree_node=False)
    classes: tuple[type, ...] = struct.field(pytree_node=False)
    export: str | None = struct.field(pytree_node=False, default=None)

    @staticmethod
    def of(learner: Any) -> "FlatLearner":
        leaves, structure = jax.tree.flatten(jax.eval_shape(learner.init, jax.random.key(0)))
        return FlatLearner(learner, {}, (structure, tuple(leaves)), classes_in(learner))

    @property
    def game(self) -> Game:
        return self.learner.game

    @property
    def batch_size(self) -> int:
        return self.learner.batch_size

    @property
    def exports(self) -> dict[str, list[str]]:
        """The names of the arrays in each."""
        exports = exports_of(self.learner, jax.tree.unflatten(*self.blank))
        return {name: list(by_name(state)) for name, state in exports.items()}

    def shapes(self) -> dict[str, Any]:
        return jax.eval_shape(flattened, self._exported(jax.tree.unflatten(*self.blank)))

    def init(self, key: jax.Array) -> dict[str, jax.Array]:
        return flattened(self.learner.init(key)) | self.start

    def update(self, arrays: dict[str, jax.Array], key: jax.Array) -> tuple[dict[str, jax.Array], Metrics]:
        state, metrics = self.learner.update(self._unflattened(arrays), key)
        return flattened(state), dict(_column(*metric) for metric in by_name(metrics).items())

    def policy(self, arrays: dict[str, jax.Array]) -> Policy:
        """A pytree, as our own policies are already."""
        is_ours = self.learner.policy.__module__.startswith("jaxgames.")
        return self.own_policy(arrays) if is_ours else _FlatPolicy(self, arrays)

    def measures(self, arrays: dict[str, jax.Array]) -> Mapping[str, Any]:
        return measures_of(self.learner, self._unflattened(arrays))

    def own_policy(self, arrays: Mapping[str, jax.Array]) -> Any:
        return self.learner.policy(self._unflattened(arrays))

    def starting_from(self, arrays: Mapping[str, Any], trained_on: Game, source: str) -> "FlatLearner":
        """With a trained agent's arrays, but with no games played and with a new optimiser."""
        is_split = POLICY in self.exports  # Then the rest only serves the training.
        wanted = self.replace(export=POLICY if is_split else None).shapes()
        saved = {
            name: x for name, x in arrays.items() if name in wanted or not is_split or is_parameter(name)
        }
        afresh = _counts([*wanted, *saved]) | (
            set() if trained_on == self.game else self._games_in_progress()
        )
        unfit = {name: words for name, words in misfits(saved, wanted).items() if name not in afresh}
        # Beside a network, a state may hold environments or a buffer, whose sizes are free to change.
        for name in unfit:
            if is_parameter(name) or not any(map(is_parameter, wanted)):
                rules = f", which plays {trained_on}" * (trained_on != self.game)
                raise InputError(f"cannot start from {source}{rules}: {unfit[name]}")
        entries = {_entry(name) for name in unfit}
        if lost := sorted(entries & set(map(_entry, saved))):
            _log.warning("%s in %s cannot fit this run, and will start afresh", ", ".join(lost), source)
        afresh |= {name for name in wanted if _entry(name) in entries and not is_parameter(name)}
        return self.replace(start={name: saved[name] for name in wanted if name not in afresh})

    def _games_in_progress(self) -> set[str]:
        like = jax.eval_shape(self.game.init, jax.random.key(0))

        def is_game(node: Any) -> bool:
            return type(node) is type(like) and by_name(node).keys() == by_name(like).keys()

        state = jax.tree.unflatten(*self.blank)
        return set(by_name(jax.tree.map(lambda x: x if is_game(x) else None, state, is_leaf=is_game)))

    def _unflattened(self, arrays: Mapping[str, jax.Array]) -> Any:
        """Functions come from a new state, since they may close over traced rates."""
        is_new = any(map(callable, _static_values(self.blank[0])))
        like = self._exported(
            self.learner.init(jax.random.key(0)) if is_new else jax.tree.unflatten(*self.blank)
        )
        return with_keys_like([arrays[name] for name in by_name(like)], like)

    def _exported(self, state: Any) -> Any:
        return exports_of(self.learner, state).get(self.export) if self.export else state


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
        return self.flat.own_policy(self.arrays)(state, key)

    def __getattr__(self, name: str) -> Any:
        if name not in ("action_probabilities", "action_values", "initial_memory", "step"):
            raise AttributeError(name)
        return getattr(self.flat.own_policy(self.arrays), name)


def by_name(tree: Any) -> dict[str, Any]:
    leaves = jax.tree.leaves_with_path(tree)
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}


def flattened(state: Any) -> dict[str, jax.Array]:
    """No array is weakly typed, as none is that a file gives back."""
    leaves = {name: jnp.asarray(x) for name, x in by_name(without_keys(state)).items()}
    return {name: jnp.asarray(x, x.dtype) for name, x in leaves.items()}


def misfits(arrays: Mapping[str, Any], shapes: Mapping[str, Any]) -> dict[str, str]:
    """The arrays that are missing, extra or of another shape or type, each with words for that."""
    saved, own = (
        {name: f"{x.dtype}{list(x.shape)}" for name, x in side.items()} for side in (arrays, shapes)
    )
    return {
        name: f"its {name} is {saved.get(name, 'missing')}, and the learner's is {own.get(name, 'missing')}"
        for name in sorted(own | saved)
        if own.get(name) != saved.get(name)
    }


def _static_values(structure: Any) -> Iterator[Any]:
    yield from jax.tree.leaves((structure.node_data() or ())[1:])
    for child in structure.children():
        yield from _static_values(child)


def _counts(names: list[str]) -> set[str]:
    """`games`, any `opt_state`, and the `step` that a `TrainState` keeps beside that."""
    optimizer = {name for name in names if "opt_state" in name.split(".")}
    return {"games", *optimizer, *(name.partition("opt_state")[0] + "step" for name in optimizer)}


def _entry(name: str) -> str:
    return name.partition(".")[0]


def is_parameter(name: str) -> bool:
    return any(part.endswith("params") for part in name.split("."))


def _column(name: str, metric: Any) -> tuple[str, jax.Array]:
    metric = jnp.asarray(metric)
    if metric.shape:
        raise InputError(f"the metric {name} must be a scalar, and has the shape {list(metric.shape)}")
    is_taken = name.lower() in (*RUN_COLUMNS, "seed", "folder")
    kind = jnp.int32 if jnp.issubdtype(metric.dtype, jnp.integer) else jnp.float32
    is_taken |= name in (FINISHED, STEPS, NEW_STEPS) and kind == jnp.float32  # A mean is no count.
    return f"training_{name}" if is_taken else name, metric.astype(kind)
