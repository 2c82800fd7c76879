"""Makes any policy fit to be an argument of a jitted function."""

import dataclasses
import weakref
from collections.abc import Callable, MutableMapping
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.structs import classes_in
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError
from jaxgames.memory import has_memory
from jaxgames.registry import as_game


@jax.tree_util.register_static
class _TracedAfresh:
    """Equal to nothing else, so `jit` never reuses a trace that holds what the function once closed over.

    Until it is first traced it is handed out again, so that policies which are built together can be stacked.
    """

    _untraced: ClassVar[MutableMapping[int, "_TracedAfresh"]] = weakref.WeakValueDictionary()

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "_TracedAfresh":
        return cls._untraced.setdefault(id(function), cls(function))

    def __call__(self, *arguments: Any) -> Any:
        self._untraced.pop(id(self.function), None)
        return self.function(*arguments)

    def __getattr__(self, name: str) -> Any:
        if name not in ("action_probabilities", "action_values", "initial_memory", "step"):
            raise AttributeError(name)
        method = getattr(self.function, name)
        self._untraced.pop(id(self.function), None)
        return method


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class _WithClasses:
    """A user's policy, whose classes `jit` could not otherwise tell from others with equal fields."""

    policy: Any
    classes: tuple[type, ...] = dataclasses.field(metadata={"static": True})

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        return self.policy(state, key)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "policy"), name)


def is_policy(given: Any) -> bool:
    return callable(given) or (has_memory(given) and hasattr(given, "step"))


def check_policies(*optional: Policy | None) -> None:
    for policy in optional:
        if policy is not None and not is_policy(policy):
            raise _not_a_policy(policy)


def _not_a_policy(given: object) -> InputError:
    return InputError(f"{given!r} is not a policy; jaxgames.agents.load makes one from a name")


def as_pytree(policy: Policy, game: Game) -> Policy:
    """A pytree keeps its arrays as data, and so compiles once. A plain function compiles on each call."""
    policy = checked(policy, game)
    classes = tuple(x for x in classes_in(policy) if not x.__module__.startswith("jaxgames."))
    return _WithClasses(policy, classes) if classes else policy


def checked(policy: Policy, game: Game) -> Policy:
    """A policy for this game, as a pytree of its own class."""
    if not is_policy(policy):
        raise _not_a_policy(policy)
    made_for = getattr(policy, "game", game)
    if isinstance(made_for, Game) and (made_for.name, made_for.num_actions) != (game.name, game.num_actions):
        raise InputError(f"this policy plays {made_for}, not {game}")
    return traced_afresh(policy)


def checked_weights(weights: Any, policies: int) -> jax.Array:
    """float32[policies], which sum to 1. None is equal weights, and traced ones are not checked."""
    given = jnp.asarray([1] * policies if weights is None else weights, jnp.float32)
    if not policies or given.shape != (policies,):
        raise InputError(f"there must be one weight for each policy, not {given.size} for {policies}")
    if not any(isinstance(x, jax.core.Tracer) for x in jax.tree.leaves(weights)) and weights is not None:
        values = np.float64(weights)
        if not (np.isfinite(values).all() and values.min() >= 0 and values.sum() > 0):
            raise InputError(f"weights must be at least 0, and not all 0, unlike {values.tolist()}")
    return given / given.sum()


def game_for(game: Game | str, *policies: Any) -> Game:
    """A name stands for the variant that the policies were made for, if that is not the default."""
    if not isinstance(game, str):
        return game
    usual, made_for = as_game(game), (getattr(policy, "game", None) for policy in policies)
    return next((x for x in made_for if isinstance(x, Game) and x.name == game and x != usual), usual)


def trained_seat(policy: Any) -> int | None:
    """The seat of a player that has learnt only one of several, and so is measured there by default."""
    return getattr(policy, "trained_seat", None)


def traced_afresh(tree: Any) -> Any:
    """A function, or a pytree that holds some, as a pytree in which no function can bring an old trace."""

    def wrapped(leaf: Any) -> Any:
        if isinstance(leaf, _TracedAfresh):
            return _TracedAfresh.of(leaf.function)
        if not is_policy(leaf):
            return leaf
        function = leaf.func if _is_bare_partial(leaf) else leaf
        is_frozen = isinstance(getattr(function, "__self__", None), Game)  # A game's method cannot go stale.
        return jax.tree_util.Partial(function) if is_frozen else _TracedAfresh.of(function)

    return jax.tree.map(wrapped, tree, is_leaf=lambda x: isinstance(x, _TracedAfresh) or _is_bare_partial(x))


def _is_bare_partial(node: Any) -> bool:
    """It passes no data, so any weights are in its function's closure."""
    return type(node) is jax.tree_util.Partial and not node.args and not node.keywords


def hold_as_pytree(owner: Any, field: str) -> None:
    """For a frozen dataclass's `__post_init__`: each plain function in the field becomes a pytree."""

    def held(value: Any) -> Any:
        if type(value) in (list, tuple):
            return tuple(map(held, value))
        is_plain = is_policy(value) and (jax.tree_util.all_leaves([value]) or _is_bare_partial(value))
        return traced_afresh(value) if is_plain else value

    object.__setattr__(owner, field, held(getattr(owner, field)))
