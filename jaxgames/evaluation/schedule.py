"""A match as batches of one shape, and the programs that play them."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal.batching import anywhere, select
from jaxgames._internal.memory import free_on_device, size_text
from jaxgames.core import Game, Policy
from jaxgames.episodes import Trajectory, next_deal, play_until, take_turn
from jaxgames.errors import InputError

_BATCH = 8192  # Longer matches run batch after batch, so memory stays flat.
_IN_A_ROW = 128
_ALWAYS_FITS, _SHARE_OF_FREE_MEMORY = 50e6, 0.5


class Batch(NamedTuple):
    seat: int
    first: int
    """The number of its first game, among those in this seat."""
    games: int
    seating: np.ndarray


@dataclasses.dataclass(frozen=True)
class Schedule:
    """A match as batches of one shape. `play` is pure, so a sweep can vmap it over its members."""

    game: Game
    games: int
    seat: int | None
    policies: int
    is_kept: bool = False
    """`play` then gives trajectories, in place of returns."""
    at_once: int | None = None
    """If a whole batch does not fit in memory: how many of its games are played side by side."""
    is_duplicate: bool = False

    def __post_init__(self) -> None:
        seats = len(self._seats)
        if self.is_duplicate and self.game.num_players == 1:
            raise InputError(f"a duplicate match changes seats, and {self.game.name} has only one")
        if self.is_duplicate and self.seat is not None:
            raise InputError("a duplicate match plays every seat, so it takes no seat")
        if self.is_duplicate and self.games < 2 * seats:
            raise InputError(f"a duplicate match needs two deals, which is at least {2 * seats} games")

    def fitted(self, policies: Sequence[Policy], key: jax.Array) -> "Schedule":
        """The schedule that plays the same games within the free memory, as XLA plans it."""
        schedule = self
        while not self._in_a_row:
            function, arguments = schedule._call(policies, key, next(self.batches()))
            sizes = function.lower(*arguments).compile().memory_analysis()
            needed, at_once = (
                sizes.temp_size_in_bytes + sizes.output_size_in_bytes,
                schedule.at_once or self._size,
            )
            if needed < _ALWAYS_FITS or needed <= (allowed := _SHARE_OF_FREE_MEMORY * free_on_device()):
                break
            if at_once == 1:
                raise InputError(
                    f"one game between these players needs {size_text(needed)} of memory, and "
                    f"{size_text(allowed)} is allowed"
                )
            schedule = dataclasses.replace(self, at_once=max(int(0.9 * at_once * allowed / needed), 1))
        return schedule

    def batches(self) -> Iterator[Batch]:
        most = _BATCH * (_IN_A_ROW if self._in_a_row else 1)
        for turn, seat in enumerate(self._seats):
            count = len(range(turn, self.games, len(self._seats)))
            for first in range(0, count, most):
                yield Batch(
                    seat, first, min(count - first, most), seating_for(self.game, seat, self.policies)
                )

    def play(self, policies: Sequence[Policy], key: jax.Array, batch: Batch) -> Any:
        function, arguments = self._call(policies, key, batch)
        return function(*arguments)

    def _call(self, policies: Sequence[Policy], key: jax.Array, batch: Batch) -> tuple[Any, tuple[Any, ...]]:
        stream = self.game.num_players if self.is_duplicate else batch.seat
        key = jax.random.fold_in(jax.random.fold_in(key, stream), batch.first)
        if self._in_a_row:
            return _play_in_rows, (self.game, policies, key, batch.games)
        function = _keep_games if self.is_kept else play_games
        return function, (
            self.game,
            policies,
            key,
            self._size,
            batch.seating,
            self.at_once,
            self.is_duplicate,
        )

    def totals(self, play: Callable[[Batch], Any]) -> np.ndarray:
        """float64[5, ...]: the wins, losses, forfeits, returns and squared returns, for any leading axes."""
        totals: Any = 0
        for batch in self.batches():
            tallies = jax.device_get(play(batch))
            if not self._in_a_row:
                paid, forfeited = tallies
                tallies = _tallies(
                    self.game, paid[..., : batch.games, batch.seat], forfeited[..., : batch.games]
                )
            totals += np.array([tally.sum(axis=-1, dtype=np.float64) for tally in tallies])
        return totals

    @property
    def _size(self) -> int:
        return min(-(-self.games // len(self._seats)), _BATCH)

    @property
    def _seats(self) -> Sequence[int]:
        """A player that takes a whole team would play the same games from each seat of it."""
        if self.seat is not None:
            return [self.seat]
        seats, teams = range(self.game.num_players), self.game.teams
        return seats if self.policies == len(seats) else [x for x in seats if teams.index(teams[x]) == x]

    @property
    def _in_a_row(self) -> bool:
        return self.game.num_players == 1 and self.games > _BATCH and not self.is_kept


def seating_for(game: Game, seat: int, policies: int) -> np.ndarray:
    """int32[num_players]: each seat's policy. The first sits at `seat` and, if there are two, in its team."""
    if policies == game.num_players:
        return np.roll(np.arange(policies, dtype=np.int32), seat)
    return (np.array(game.teams) != game.teams[seat]).astype(np.int32)


@functools.partial(jax.jit, static_argnums=(0, 3, 5, 6))
def play_games(
    game: Game,
    policies: Sequence[Policy],
    key: jax.Array,
    games: int,
    seating: Any = None,
    at_once: int | None = None,
    is_duplicate: bool = False,
) -> tuple[jax.Array, jax.Array]:
    """The returns, float32[games, num_players], and whether each game was forfeited."""

    def play(key: jax.Array) -> tuple[jax.Array, jax.Array]:
        init_key, play_key, deals = _keys_of_game(key, is_duplicate)
        end, paid = play_until(game, policies, game.init(init_key), play_key, seating=seating, deals=deals)
        return paid, jnp.asarray(end.forfeited)

    return _over(play, jax.random.split(key, games), at_once)


@functools.partial(jax.jit, static_argnums=(0, 3, 5, 6))
def _keep_games(
    game: Game,
    policies: Sequence[Policy],
    key: jax.Array,
    games: int,
    seating: jax.Array,
    at_once: int | None,
    is_duplicate: bool,
) -> tuple[Trajectory, jax.Array]:
    """The same games as `play_games`, step by step."""

    def play(key: jax.Array) -> tuple[Trajectory, jax.Array]:
        def step(state: Any, turn: jax.Array) -> tuple[Any, Trajectory]:
            turn_key, which = jax.random.fold_in(play_key, turn), seating[state.current_player]
            action, reached = take_turn(
                game, policies, state, turn_key, which, next_deal(game, state, turn, deals)
            )
            return reached, Trajectory(state, action, reached.rewards, ~state.terminated)

        init_key, play_key, deals = _keys_of_game(key, is_duplicate)
        end, trajectory = lax.scan(step, game.init(init_key), jnp.arange(game.max_steps, dtype=jnp.int32))
        return trajectory, jnp.asarray(end.forfeited)

    return _over(play, jax.random.split(key, games), at_once)


@functools.partial(jax.jit, static_argnums=0)
def _play_in_rows(game: Game, policies: Sequence[Policy], key: jax.Array, games: int) -> tuple[Any, ...]:
    """Each place in the batch plays a fixed number of games, one after another, and adds up their tallies.

    A game of one seat can be far longer than the mean, and the rest of the batch would wait for it.
    """

    def play(key: jax.Array, quota: jax.Array) -> tuple[Any, ...]:
        def turn(carry: tuple[Any, ...]) -> tuple[Any, ...]:
            number, state, paid, left, totals = carry
            turn_key, init_key = jax.random.split(jax.random.fold_in(key, number))
            _, reached = take_turn(game, policies, state, turn_key)
            paid, counted = paid + reached.rewards[0], reached.terminated & (left > 0)
            totals = jax.tree.map(
                lambda a, b: a + jnp.where(counted, b, 0), totals, _tallies(game, paid, reached.forfeited)
            )
            state, paid = select(reached.terminated, (game.init(init_key), nothing), (reached, paid))
            return number + 1, state, paid, left - counted, totals

        nothing = jnp.float32(0)
        start = jnp.int32(1), game.init(jax.random.fold_in(key, 0)), nothing, quota, (nothing,) * 5
        return lax.while_loop(lambda carry: anywhere(carry[3] > 0), turn, start)[4]

    return jax.vmap(play)(jax.random.split(key, _BATCH), (games + jnp.arange(_BATCH)) // _BATCH)


def _keys_of_game(key: jax.Array, is_duplicate: bool) -> tuple[Any, ...]:
    """For the first deal, for the play, and for any later deals that must not depend on the play."""
    return tuple(jax.random.split(key, 3)) if is_duplicate else (*jax.random.split(key), None)


def _over(play: Callable[[jax.Array], Any], keys: jax.Array, at_once: int | None) -> Any:
    if at_once is None:
        return jax.vmap(play)(keys)
    rows = np.resize(np.arange(len(keys)), (-(-len(keys) // at_once), at_once))
    return jax.tree.map(lambda x: lax.collapse(x, 0, 2)[: len(keys)], lax.map(jax.vmap(play), keys[rows]))


def _tallies(game: Game, returns: Any, forfeited: Any) -> tuple[Any, ...]:
    return *game._wins_and_losses(returns, forfeited), forfeited, returns, returns**2
