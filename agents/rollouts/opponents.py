"""Whom a learner plays in each environment: itself, a fixed player, or its own snapshots."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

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
        opponent: Policy,
        actor: ActorCritic,
        pool: Weights,
    ) -> jax.Array:
        """The learner's actions, int32[batch], replaced by the mover's wherever that is someone else."""
        fixed_key, pool_key = jax.random.split(key)
        others = []
        if self.fixed:
            theirs = jax.tree.map(lambda x: x[: self.fixed], states)
            others.append(jnp.int32(jax.vmap(opponent)(theirs, jax.random.split(fixed_key, self.fixed))))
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


def refreshed(pool: Weights, weights: Weights, updates: jax.Array, interval: int) -> Weights:
    """The first update fills the pool. After that, one in each interval replaces the oldest snapshot."""

    def with_newest(snapshots: jax.Array, newest: jax.Array) -> jax.Array:
        places = jax.lax.broadcasted_iota(jnp.int32, snapshots.shape, 0)
        is_due = (updates % interval == 0) & (places == updates // interval % len(snapshots))
        return jnp.where(is_due | (updates == 0), newest[None], snapshots)

    return jax.tree.map(with_newest, pool, weights)
