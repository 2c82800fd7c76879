"""Whom a learner plays in each environment: itself, fixed players, or its own snapshots."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.batching import entry
from jaxgames.agents.models.actor_critic import ActorCritic, Weights
from jaxgames.agents.rollouts.masking import sample_actions
from jaxgames.core import Policy


@dataclasses.dataclass(frozen=True)
class Matchups:
    """A batch's first environments have the fixed player, the next have snapshots, and the rest self-play.

    Attributes:
        teams: The game's.
        fixed: The environments with the fixed player.
        per_snapshot: The environments with each snapshot.
        seat: The learner's seat in both kinds, with its partners', or None for each seat in turn.
    """

    teams: tuple[int, ...]
    batch: int
    fixed: int
    snapshots: int
    per_snapshot: int
    seat: int | None

    @property
    def _guests(self) -> int:
        return self.fixed + self.snapshots * self.per_snapshot

    @property
    def own_share(self) -> float:
        """The share of all steps that the learner takes, if the seats take as many each."""
        return 1 - self._guests / self.batch * (1 - 1 / len(set(self.teams)))

    def is_learner(self, movers: jax.Array) -> jax.Array:
        """bool[..., batch], from the seats to move."""
        numbers = np.arange(self.batch, dtype=np.int32)
        teams = np.array(self.teams, np.int32)
        own = teams[numbers % len(teams) if self.seat is None else self.seat]
        own, is_alone = (jnp.broadcast_to(x, movers.shape) for x in (own, numbers >= self._guests))
        return (jnp.asarray(teams)[movers] == own) | is_alone

    def with_others(
        self,
        actions: jax.Array,
        states: Any,
        key: jax.Array,
        opponents: Sequence[Policy],
        actor: ActorCritic,
        pool: Weights,
        drawn: jax.Array | None = None,
    ) -> jax.Array:
        """The learner's actions, int32[batch], replaced by the mover's wherever that is someone else.

        Several fixed opponents need `drawn`, from `with_draws`.
        """
        fixed_key, pool_key = jax.random.split(key)
        others = []
        if self.fixed:
            theirs, drawn = jax.tree.map(lambda x: x[: self.fixed], (states, drawn))
            play = jax.vmap(functools.partial(_fixed_action, opponents))
            others.append(play(theirs, drawn, jax.random.split(fixed_key, self.fixed)))
        if self.per_snapshot:
            shape = self.snapshots, self.per_snapshot
            theirs = jax.tree.map(
                lambda x: x[self.fixed : self._guests].reshape(*shape, *x.shape[1:]), states
            )
            log_probs, _, masks = jax.tree.map(
                lambda x: jax.lax.collapse(x, 0, 2), jax.vmap(actor)(pool, theirs)
            )
            others.append(sample_actions(log_probs, masks, pool_key))
        if not others:
            return actions
        chosen = jnp.concatenate([*others, actions[self._guests :]])
        return jnp.where(self.is_learner(states.current_player), actions, chosen)


def with_draws(drawn: jax.Array, weights: jax.Array, key: jax.Array) -> jax.Array:
    """int32[batch, num_players]: 1 + the opponent that each seat keeps for its game. A 0 is drawn now.

    A share of the environments for each opponent would give more games to those whose games are short.
    """
    words = jax.random.bits(key, (drawn.size,), jnp.uint32)
    new = jax.vmap(bits.sample_weights, (None, 0))(weights, words).reshape(drawn.shape)
    return jnp.where(drawn > 0, drawn, new + 1)


def _fixed_action(
    opponents: Sequence[Policy], state: Any, drawn: jax.Array | None, key: jax.Array
) -> jax.Array:
    actions = [jnp.int32(opponent(state, key)) for opponent in opponents]
    return actions[0] if drawn is None else jax.lax.select_n(entry(drawn, state.current_player) - 1, *actions)


def refreshed(pool: Weights, weights: Weights, updates: jax.Array, interval: int) -> Weights:
    """The first update fills the pool. After that, one in each interval replaces the oldest snapshot."""

    def with_newest(snapshots: jax.Array, newest: jax.Array) -> jax.Array:
        places = jax.lax.broadcasted_iota(jnp.int32, snapshots.shape, 0)
        is_due = (updates % interval == 0) & (places == updates // interval % len(snapshots))
        return jnp.where(is_due | (updates == 0), newest[None], snapshots)

    return jax.tree.map(with_newest, pool, weights)
