"""Makes any policy fit to be an argument of a jitted function."""

from typing import Any

import jax

from jaxgames.core import Game, Policy
from jaxgames.errors import InputError


@jax.tree_util.register_static
class _TracedAfresh:
    """Equal to nothing else, so `jit` never reuses a trace that holds what the function once closed over."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        return self.policy(state, key)

    def __getattr__(self, name: str) -> Any:
        if name not in ("action_probabilities", "action_values"):
            raise AttributeError(name)
        return getattr(self.policy, name)


def check_policies(*optional: Policy | None) -> None:
    for policy in optional:
        if policy is not None and not callable(policy):
            raise _not_a_policy(policy)


def _not_a_policy(given: object) -> InputError:
    return InputError(f"{given!r} is not a policy; jaxgames.agents.load makes one from a name")


def as_pytree(policy: Policy, game: Game) -> Policy:
    """A pytree keeps its arrays as data, and so compiles once. A plain function compiles on each call."""
    if not callable(policy):
        raise _not_a_policy(policy)
    made_for = getattr(policy, "game", game)
    if isinstance(made_for, Game) and (made_for.name, made_for.num_actions) != (game.name, game.num_actions):
        raise InputError(f"this policy plays {made_for}, not {game}")
    if getattr(policy, "__self__", None) is game:  # A frozen game's method cannot go stale.
        return jax.tree_util.Partial(policy)
    return _TracedAfresh(policy) if jax.tree_util.all_leaves([policy]) else policy
