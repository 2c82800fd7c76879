"""A match as batches of one shape."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames._internal.memory import free_on_device, size_text
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError
from jaxgames.evaluation.playing import play_games, play_in_rows
from jaxgames.evaluation.tally import Tally
from jaxgames.evaluation.variety import may_repeat, opening_for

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
    opening: int = 0
    counts_repeats: bool = False
    keeps_games: bool = False
    at_once: int | None = None
    """If a whole batch does not fit in memory: how many of its games are played side by side."""
    is_duplicate: bool = False
    threads: int = 1

    @staticmethod
    def between(
        game: Game, policies: Sequence[Policy], games: int, seat: int | None, opening: int | None, **more: Any
    ) -> "Schedule":
        """With None, the opening is the one that suits these policies. The first is the player."""
        plies = opening_for(game, policies, opening)
        return Schedule(
            game, games, seat, len(policies), plies, may_repeat(game, policies) and not plies, **more
        )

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
            function, arguments = schedule._call(policies, key, self.first_batch())
            sizes = function.lower(*arguments).compile().memory_analysis()
            needed = self.threads * (sizes.temp_size_in_bytes + sizes.output_size_in_bytes)
            at_once = schedule.at_once or -(-self._size // self.pieces)
            if needed < _ALWAYS_FITS or needed <= (allowed := _SHARE_OF_FREE_MEMORY * free_on_device()):
                break
            if at_once == 1:
                raise InputError(
                    f"one game between these players needs {size_text(needed)} of memory, and "
                    f"{size_text(allowed)} is allowed"
                )
            schedule = dataclasses.replace(self, at_once=max(int(0.9 * at_once * allowed / needed), 1))
        return schedule

    @property
    def pieces(self) -> int:
        """Of a batch: several for each thread, since games differ in length, with the fewest spare games."""
        counts = range(min(4 * self.threads, self._size), min(8 * self.threads, self._size) + 1)
        return 1 if self.threads == 1 else min(counts, key=lambda count: -self._size % count)

    def first_batch(self) -> Batch:
        """Every batch has its shapes, so it serves to compile them all."""
        return next(self._rounds())[0]

    def play(self, policies: Sequence[Policy], key: jax.Array, batch: Batch, piece: int = 0) -> Any:
        function, arguments = self._call(policies, key, batch, piece)
        return function(*arguments)

    def tally(self, play: Callable[[Batch], Any]) -> Tally:
        """`play` gives what `self.play` does, with any leading axes."""
        tally = Tally()

        def figures(batch: Batch) -> tuple[np.ndarray, ...]:
            played = jax.device_get(play(batch))
            paid, forfeited = (
                played.returns[..., : batch.games, batch.seat],
                played.forfeited[..., : batch.games],
            )
            tally.is_zero_sum &= bool(abs(played.returns.sum(axis=-1)).max() < 1e-4)
            if played.ledgers:
                tally.rounds.add(paid, *(x[..., : batch.games] for x in played.ledgers))
            if self.counts_repeats and not batch.first:
                tally.add_digests(played.digests[..., : batch.games])
            return *self.game._wins_and_losses(paid, forfeited), paid, forfeited

        for batches in self._rounds():
            if self._in_a_row:
                sums, stakes = jax.device_get(play(batches[0]))
                tally.add_sums(batches[0].games, np.sum(sums, axis=-1, dtype=np.float64), stakes.max(axis=-1))
                continue
            for together in [batches] if self._is_paired else [[batch] for batch in batches]:
                tally.add(*zip(*map(figures, together), strict=True))
        return tally

    def _rounds(self) -> Iterator[list[Batch]]:
        """Each has a batch for each seat."""
        most, seats = _BATCH * (_IN_A_ROW if self._in_a_row else 1), self._seats
        counts = {seat: len(range(turn, self.games, len(seats))) for turn, seat in enumerate(seats)}
        for first in range(0, counts[seats[0]], most):
            yield [
                Batch(seat, first, min(count - first, most), seating_for(self.game, seat, self.policies))
                for seat, count in counts.items()
                if count > first
            ]

    def _call(
        self, policies: Sequence[Policy], key: jax.Array, batch: Batch, piece: int = 0
    ) -> tuple[Any, tuple[Any, ...]]:
        stream = self.game.num_players if self._is_paired else batch.seat
        key = jax.random.fold_in(jax.random.fold_in(key, stream), batch.first)
        if self._in_a_row:
            return play_in_rows, (self.game, policies, key, batch.games, _BATCH)
        keep = "games" if self.keeps_games else "digests" if self.counts_repeats else None
        manner = self.at_once, self.is_duplicate, self.opening, keep, self.pieces, piece
        return play_games, (self.game, policies, key, self._size, batch.seating, *manner)

    @property
    def _is_paired(self) -> bool:
        """Whether every seat gets the same deals or openings."""
        return self.is_duplicate or self.opening > 0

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
        is_plain = not (self.keeps_games or self.opening or self.game.has_rounds)
        return self.game.num_players == 1 and self.games > _BATCH and is_plain


def seating_for(game: Game, seat: int, policies: int) -> np.ndarray:
    """int32[num_players]: each seat's policy. The first sits at `seat` and, if there are two, in its team."""
    if policies == game.num_players:
        return np.roll(np.arange(policies, dtype=np.int32), seat)
    return (np.array(game.teams) != game.teams[seat]).astype(np.int32)
