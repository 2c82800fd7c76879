"""The compiled programs that play a batch of a match."""

import functools
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import bits
from jaxgames._internal.batching import anywhere, select, vmap_in_batches
from jaxgames.core import Game, Policy
from jaxgames.episodes import Trajectory, new_memories, next_deal, play_until, take_turn
from jaxgames.evaluation.variety import opening_action

Keep = Literal["digests", "games"] | None


class Played(NamedTuple):
    returns: Any
    """float32[games, num_players]"""
    forfeited: Any
    """bool[games]"""
    digests: Any = None
    """uint32[games], of each game's actions, if anything is kept."""
    games: Any = None
    """Each game's `Trajectory`, if games are kept."""
    ledgers: Any = None
    """Each game's `Ledger`, if it has rounds."""


@functools.partial(jax.jit, static_argnums=(0, 3, 5, 6, 7, 8, 9))
def play_games(
    game: Game,
    policies: Sequence[Policy],
    key: jax.Array,
    games: int,
    seating: Any = None,
    at_once: int | None = None,
    is_duplicate: bool = False,
    opening: int = 0,
    keep: Keep = None,
    pieces: int = 1,
    piece: Any = 0,
) -> Played:
    """The games are the same whatever is kept, however many are played `at_once`, and in how many `pieces`.

    The last pieces may end with the first games again.
    """

    def play(key: jax.Array) -> Played:
        def step(carry: tuple[Any, Any], turn: jax.Array) -> tuple[Any, Trajectory]:
            state, memories = carry
            turn_key, which = jax.random.fold_in(play_key, turn), seating[state.current_player]
            action, reached, memories = take_turn(
                game, policies, memories, state, turn_key, which, next_deal(game, state, turn, deals)
            )
            return (reached, memories), Trajectory(state, action, reached.rewards, ~state.terminated)

        # A duplicate match has a third key, for any later deals, which must not depend on the play.
        init_key, play_key, *later = jax.random.split(key, 2 + is_duplicate)
        deals = later[0] if later else None
        start, first = _opened(game, game.init(init_key), init_key, opening)
        if keep is None:
            end, paid, *_ = play_until(game, policies, start, play_key, seating=seating, deals=deals)
            return ended(end, paid + first.rewards.sum(axis=0) if first else paid)
        turns = jnp.arange(game.max_steps, dtype=jnp.int32)
        (end, _), whole = lax.scan(step, (start, new_memories(game, policies)), turns)
        if first:
            plies = first.live.sum(dtype=jnp.int32)
            rows = jnp.where(turns < plies, turns, turns - plies + opening)
            whole = jax.tree.map(lambda *parts: jnp.concatenate(parts)[rows], first, whole)
        digest = bits.mix(bits.mix(jnp.uint32(turns)) + jnp.uint32(whole.actions)).sum(dtype=jnp.uint32)
        return ended(end, whole.rewards.sum(axis=0), digest, whole if keep == "games" else None)

    def ended(end: Any, paid: jax.Array, digest: Any = None, whole: Any = None) -> Played:
        return Played(
            paid, jnp.asarray(end.forfeited), digest, whole, game._ledger(end) if game.has_rounds else None
        )

    keys, size = jax.random.split(key, games), -(-games // pieces)
    return vmap_in_batches(
        play, keys if pieces == 1 else keys[(piece * size + jnp.arange(size)) % games], at_once
    )


def _opened(game: Game, state: Any, key: jax.Array, plies: int) -> tuple[Any, Trajectory | None]:
    """The opening stops early where every action would end the game."""

    def step(state: Any, key: jax.Array) -> tuple[Any, Trajectory]:
        action, goes_on = opening_action(game, state, key)
        reached = game.step(state, action, key)
        row = Trajectory(state, action, jnp.where(goes_on, reached.rewards, 0), goes_on)
        return select(goes_on, reached, state), row

    return lax.scan(step, state, jax.random.split(key, plies)) if plies else (state, None)


@functools.partial(jax.jit, static_argnums=(0, 4))
def play_in_rows(game: Game, policies: Sequence[Policy], key: jax.Array, games: int, places: int) -> Any:
    """Each place plays a fixed number of games, one after another. Gives what `Tally.add_sums` takes of each.

    A game of one seat can be far longer than the mean, and the rest of the batch would wait for it.
    """

    def play(key: jax.Array, quota: jax.Array) -> tuple[Any, ...]:
        def turn(carry: tuple[Any, ...]) -> tuple[Any, ...]:
            number, (state, paid, memories), left, sums, stake = carry
            turn_key, init_key = jax.random.split(jax.random.fold_in(key, number))
            _, reached, memories = take_turn(game, policies, memories, state, turn_key)
            paid, counted = paid + reached.rewards[0], reached.terminated & (left > 0)
            figures = *game._wins_and_losses(paid, reached.forfeited), reached.forfeited, paid, paid**2
            sums = jax.tree.map(lambda a, b: a + jnp.where(counted, jnp.float32(b), 0), sums, figures)
            stake = jnp.maximum(stake, jnp.where(counted, abs(paid), 0))
            now = select(reached.terminated, new_game(init_key), (reached, paid, memories))
            return number + 1, now, left - jnp.int32(counted), sums, stake

        start = jnp.int32(1), new_game(jax.random.fold_in(key, 0)), quota, (nothing,) * 5, nothing
        return lax.while_loop(lambda carry: anywhere(carry[2] > 0), turn, start)[3:]

    def new_game(key: jax.Array) -> tuple[Any, ...]:
        return game.init(key), nothing, new_memories(game, policies)

    nothing = jnp.float32(0)
    return jax.vmap(play)(jax.random.split(key, places), (games + jnp.arange(places)) // places)
