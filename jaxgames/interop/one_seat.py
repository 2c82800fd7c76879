"""A game as one seat meets it, with a policy in the others."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxgames._internal import bits
from jaxgames._internal.batching import entry, select
from jaxgames.core import Game, Integer, Policy, check_seat
from jaxgames.episodes import Memories, new_memories, play_until
from jaxgames.memory import choose
from jaxgames.policies import as_pytree


class Seated(NamedTuple):
    state: Any
    """The seat is to move, or the game is over."""
    seat: jax.Array
    owed: jax.Array
    """Paid before the seat's first move, as when the opponent forfeits at once. The next step pays it."""
    memories: Memories
    """The opponent's."""


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class OneSeat:
    game: Game = dataclasses.field(metadata={"static": True})
    seat: int | None = dataclasses.field(metadata={"static": True})
    opponent: Policy

    @classmethod
    def of(cls, game: Game, opponent: Policy | None, seat: int | None) -> "OneSeat":
        check_seat(game, seat)
        return cls(game, seat, as_pytree(game.random_action if opponent is None else opponent, game))

    def reset(self, key: jax.Array) -> Seated:
        init_key, play_key = self._keys(key)
        seat = drawn_seat(self.game, key) if self.seat is None else jnp.int32(self.seat)
        first = Seated(
            self.game.init(init_key), seat, jnp.float32(0), new_memories(self.game, [self.opponent])
        )
        return first if self.game._seats_alternate and self.seat == 0 else self._to_turn(first, play_key)

    def step(self, seated: Seated, action: Integer, key: jax.Array) -> tuple[Seated, jax.Array]:
        """Also returns the seat's reward, from its action and the replies."""
        step_key, play_key = self._keys(key)
        reached = self.game.step(seated.state, action, step_key)
        owed = seated.owed + entry(reached.rewards, seated.seat)
        seated = self._to_turn(seated._replace(state=reached, owed=owed), play_key)
        return seated._replace(owed=jnp.float32(0)), seated.owed

    def view(self, seated: Seated) -> tuple[jax.Array, jax.Array]:
        """The observation and the mask."""
        return self.game.observe(seated.state, seated.seat), self.game.legal_action_mask(seated.state)

    def _keys(self, key: jax.Array) -> Any:
        """For the game, and for the opponent. A split costs more than a board's step, which needs no key."""
        return (key, key) if self.game._seats_alternate else jax.random.split(key)

    def _to_turn(self, seated: Seated, key: jax.Array) -> Seated:
        state, seat, owed, memories = seated
        if self.game.num_players == 1:
            return seated
        if self.game._seats_alternate:  # There is one reply at most.
            replies = ~state.terminated & (state.current_player != seat)
            memory, action = choose(self.opponent, memories[0], state, key)
            reached = self.game.step(state, action)
            return select(
                replies, Seated(reached, seat, owed + entry(reached.rewards, seat), (memory,)), seated
            )
        seating = jnp.zeros(self.game.num_players, jnp.int32)
        state, paid, _, memories = play_until(
            self.game,
            [self.opponent],
            state,
            key,
            lambda x: x.current_player == seat,
            seating,
            memories=memories,
        )
        return Seated(state, seat, owed + entry(paid, seat), memories)


def drawn_seat(game: Game, key: jax.Array) -> jax.Array:
    """It is independent of whatever else the key draws, so that the key need not be split for it."""
    word = bits.nth_word(bits.random_word(key), 2**31 - 1)
    return bits.scale(word, jnp.uint32(game.num_players)).astype(jnp.int32)
