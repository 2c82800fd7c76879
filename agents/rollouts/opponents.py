"""Whom a learner plays in each environment: itself, fixed players, or its own snapshots."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.batching import entry, select
from jaxgames.agents.models.actor_critic import ActorCritic, Weights
from jaxgames.agents.rollouts.masking import sample_actions
from jaxgames.core import Game, Policy
from jaxgames.episodes import new_memories
from jaxgames.errors import InputError
from jaxgames.memory import choose, first_memories, has_memory, memory_of, with_memory


class Memory(NamedTuple):
    """What each environment carries through a game. Each is [batch, num_players, ...], or None.

    Attributes:
        network: The network's memory of each seat. Where a snapshot plays, it is the snapshot's.
        opponents: A tuple with that of each fixed opponent.
        drawn: int32, 1 + each seat's draw from a population of them, or 0 before the draw.
    """

    network: Any = None
    opponents: Any = None
    drawn: Any = None

    @staticmethod
    def first(game: Game, network: Any, opponents: Sequence[Policy], are_drawn: bool) -> "Memory":
        """Of one environment, at the start of a game."""
        return Memory(
            first_memories(game, network),
            new_memories(game, opponents) if any(map(has_memory, opponents)) else None,
            jnp.zeros(game.num_players, jnp.int32) if are_drawn else None,
        )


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

    @staticmethod
    def of(
        game: Game, batch: int, opponent_share: float, pool_share: float, snapshots: int, seat: int | None
    ) -> "Matchups":
        """Raises an `InputError` if the batch cannot be divided into these shares."""
        if opponent_share + pool_share > 1:
            raise InputError("opponent_share and pool_share must not add up to more than 1")
        room = batch if game.num_players > 1 else 0
        fixed = round(opponent_share * room)
        per_snapshot = min(round(pool_share * room), room - fixed) // snapshots
        if room and opponent_share and not fixed:
            raise InputError("opponent_share leaves the opponent no environment; raise it or batch_size")
        if room and pool_share and not per_snapshot:
            raise InputError("pool_share leaves some snapshots no environment; raise it or batch_size")
        return Matchups(tuple(game.teams), batch, fixed, snapshots, per_snapshot, seat)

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
        team = teams[numbers % len(teams) if self.seat is None else self.seat]
        own, is_alone = (jnp.broadcast_to(x, movers.shape) for x in (team, numbers >= self._guests))
        return (jnp.asarray(teams)[movers] == own) | is_alone

    def with_others(
        self,
        actions: jax.Array,
        states: Any,
        key: jax.Array,
        opponents: Sequence[Policy],
        actor: ActorCritic,
        pool: Weights,
        memory: Memory,
        remembered: Any,
    ) -> tuple[jax.Array, Memory]:
        """The learner's actions, int32[batch], replaced by the mover's wherever that is someone else.

        `memory` is from before the step, and `remembered` is the network's new memory of each mover.
        """
        fixed_key, pool_key = jax.random.split(key)
        movers, own = states.current_player, (actions, remembered)
        others, rows = own, slice(0, self.fixed)
        if self.fixed:
            theirs = jax.tree.map(lambda x: x[rows], (states, memory.drawn, memory.opponents))
            play: Any = jax.vmap(functools.partial(_fixed_action, opponents))
            chosen, new = play(*theirs, jax.random.split(fixed_key, self.fixed))
            others = _with_rows(actions, rows, chosen), remembered
            memory = memory._replace(opponents=_with_rows(memory.opponents, rows, new))
        if self.per_snapshot:
            rows, shape = slice(self.fixed, self._guests), (self.snapshots, self.per_snapshot)
            given = states, jax.vmap(memory_of)(memory.network, movers)
            theirs = jax.tree.map(lambda x: x[rows].reshape(*shape, *x.shape[1:]), given)
            (log_probs, _, masks), new = jax.tree.map(
                lambda x: jax.lax.collapse(x, 0, 2), jax.vmap(actor.step)(pool, *theirs)
            )
            others = _with_rows(others, rows, (sample_actions(log_probs, masks, pool_key), new))
        actions, remembered = jax.vmap(select)(self.is_learner(movers), own, others) if self._guests else own
        return actions, memory._replace(network=jax.vmap(with_memory)(memory.network, movers, remembered))


def _with_rows(batch: Any, rows: slice, new: Any) -> Any:
    return jax.tree.map(lambda x, y: jnp.concatenate([x[: rows.start], y, x[rows.stop :]]), batch, new)


def with_draws(drawn: jax.Array, weights: jax.Array, key: jax.Array) -> jax.Array:
    """int32[batch, num_players]: 1 + the opponent that each seat keeps for its game. A 0 is drawn now.

    A share of the environments for each opponent would give more games to those whose games are short.
    """
    words = jax.random.bits(key, (drawn.size,), jnp.uint32)
    new = jax.vmap(bits.sample_weights, (None, 0))(weights, words).reshape(drawn.shape)
    return jnp.where(drawn > 0, drawn, new + 1)


def _fixed_action(
    opponents: Sequence[Policy], state: Any, drawn: jax.Array | None, memories: Any, key: jax.Array
) -> tuple[jax.Array, Any]:
    pairs = zip(opponents, memories or [None] * len(opponents), strict=True)
    new, actions = zip(*(choose(opponent, own, state, key) for opponent, own in pairs), strict=True)
    action = (
        actions[0] if drawn is None else jax.lax.select_n(entry(drawn, state.current_player) - 1, *actions)
    )
    return action, memories and new


def refreshed(pool: Weights, weights: Weights, updates: jax.Array, interval: int) -> Weights:
    """The first update fills the pool. After that, one in each interval replaces the oldest snapshot."""

    def with_newest(snapshots: jax.Array, newest: jax.Array) -> jax.Array:
        places = jax.lax.broadcasted_iota(jnp.int32, snapshots.shape, 0)
        is_due = (updates % interval == 0) & (places == updates // interval % len(snapshots))
        return jnp.where(is_due | (updates == 0), newest[None], snapshots)

    return jax.tree.map(with_newest, pool, weights)
