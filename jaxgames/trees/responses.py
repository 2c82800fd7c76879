"""Exact values and best responses, and the policy that a weighted list of policies amounts to."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxgames._internal.structs import struct
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError
from jaxgames.policies import checked_weights, game_for
from jaxgames.trees.sequence_form import SeatTree, leaf_values, normalised
from jaxgames.trees.strategies import TreePolicy, ask
from jaxgames.trees.tree import tree_of

_log = logging.getLogger(__name__)


@struct
class NashConv:
    """How much each seat could gain by playing otherwise, while the others keep their policies.

    Attributes:
        nash_conv: float32[], the sum of the gains, as in OpenSpiel. It is 0 at a Nash equilibrium.
        values: float32[num_players], each seat's expected return.
        gains: float32[num_players], how much more its best response gets.
        best_responses: A policy for each seat, which `match` puts in that seat. They are one table, so
            `best_responses[0].replace(trained_seat=None)` responds in every seat.
        samples: None if the figures are exact. Otherwise a policy drew its actions and gave no
            `action_probabilities`, and this is how often it was sampled in each information set.
    """

    nash_conv: jax.Array
    values: jax.Array
    gains: jax.Array
    best_responses: tuple[TreePolicy, ...]
    samples: int | None = dataclasses.field(metadata={"static": True})

    @property
    def exact(self) -> bool:
        """False if a policy was sampled."""
        return self.samples is None


def nash_conv(game: Game | str, policy: Policy | Sequence[Policy], key: jax.Array | None = None) -> NashConv:
    """Measures exactly how exploitable a policy is. It works under `jit`, and `vmap` over a policy's weights.

    Args:
        game: a game with `all_starts` and at most 25 million nodes, or its name. Its tree is built once.
        policy: the policy of every seat, or a list with one for each seat.
        key: a PRNG key, which is used only if a policy must be sampled. The default is a fixed one.

    Returns:
        A `NashConv`: each seat's value, its best response and its gain, and the sum of the gains.

    Raises:
        InputError: if the game has no such tree, or a policy reads hidden cards or plays an illegal action.
            Under `jit` and `vmap`, such a policy has NaN for its figures.
    """
    policies: Any = policy if isinstance(policy, list | tuple) and not callable(policy) else [policy]
    game = game_for(game, *policies)
    if len(policies) != game.num_players and policies is policy:
        raise InputError(f"{game.name} needs one policy, or a list of {game.num_players}")
    strategy, samples = _strategy(game, policies, key)
    total, values, gains, table = _respond(tree_of(game).seats, strategy)
    responses = tuple(TreePolicy(game, table, seat) for seat in range(game.num_players))
    return NashConv(total, values, gains, responses, samples)


def mixed_policy(game: Game | str, policies: Sequence[Policy], weights: Any = None) -> TreePolicy:
    """Makes one policy that plays as if each seat drew one of several for a whole game (Kuhn, 1953).

    Args:
        game: a game that `nash_conv` takes.
        policies: the population.
        weights: float[len(policies)], in proportion to which each is drawn. By default they are equal.

    Returns:
        A policy with `action_probabilities`.

    Raises:
        InputError: as `nash_conv` does, or if the weights do not suit the policies.
    """
    game, weights = game_for(game, *policies), checked_weights(weights, len(policies))
    strategies = jnp.stack([_strategy(game, [policy], None)[0] for policy in policies])
    return TreePolicy(game, _mixed(tree_of(game).seats, strategies, weights))


def _strategy(game: Game, policies: Sequence[Policy], key: jax.Array | None) -> tuple[jax.Array, int | None]:
    strategy, samples = ask(game, policies, key)
    if samples:
        _log.warning(
            "the policy has no action_probabilities, so it was sampled %s times in each information set; its "
            "NashConv is an estimate, which the noise raises",
            f"{samples:,}",
        )
    return strategy, samples


@jax.jit
def _respond(seats: Sequence[SeatTree], strategy: jax.Array) -> tuple[jax.Array, ...]:
    reaches = [seat.reach(strategy[seat.rows]) for seat in seats]

    def respond(number: int, seat: SeatTree) -> tuple[jax.Array, jax.Array, jax.Array]:
        paid, legal = leaf_values(seats, number, reaches), seat.legal
        best, values = seat.backed_up(paid, lambda sets, x: jnp.where(legal[sets], x, -jnp.inf).max(axis=1))
        value, chosen = (paid * reaches[number]).sum(), jnp.where(legal, values, -jnp.inf).argmax(axis=1)
        return value, jnp.maximum(best - value, 0), jax.nn.one_hot(chosen, legal.shape[1], dtype=jnp.float32)

    values, gains, tables = zip(*(respond(*x) for x in enumerate(seats)), strict=True)
    return jnp.stack(gains).sum(), jnp.stack(values), jnp.stack(gains), jnp.concatenate(tables)


@jax.jit
def _mixed(seats: Sequence[SeatTree], strategies: jax.Array, weights: jax.Array) -> jax.Array:
    def mixed(seat: SeatTree) -> jax.Array:
        reach = (jnp.float32(weights)[:, None] * jax.vmap(seat.reach)(strategies[:, seat.rows])).sum(axis=0)
        return normalised(reach[1:].reshape(seat.legal.shape), seat.legal)

    return jnp.concatenate([*map(mixed, seats)])
