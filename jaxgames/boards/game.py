"""What the two-player board games share: turns, results, forfeits and move lists."""

import abc
import dataclasses
from typing import Any, ClassVar, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.bits import u32
from jaxgames._internal.structs import struct
from jaxgames.boards.bitboard import Bitboard
from jaxgames.core import Game, Integer, check_seat
from jaxgames.errors import InputError
from jaxgames.status import FORFEITED, TERMINATED, HasStatus

SEAT, SEAT_0_WON, SEAT_1_WON = u32(1), u32(8), u32(16)


class Size(NamedTuple):
    rows: int
    columns: int

    @property
    def cells(self) -> int:
        return self.rows * self.columns


@struct
class BoardState(HasStatus):
    """The discs of the seat to move, all the discs, and a word of flags.

    The public attributes are derived from these, because leaves of mixed types make XLA repeat a step's work
    for each type. The bits of `status`:

        bit    4        3        2           1            0
             +--------+--------+-----------+------------+--------------+
             | seat 1 | seat 0 | forfeited | terminated | seat to move |
             | won    | won    |           |            |              |
             +--------+--------+-----------+------------+--------------+

    Bits 3 and 4 are the rewards, so only the step that ends the game sets one, and the next step clears it.
    """

    mine: Bitboard
    occupied: Bitboard
    status: jax.Array
    size: Size = dataclasses.field(kw_only=True, metadata={"static": True})

    @property
    def theirs(self) -> Bitboard:
        # Were both sides stored, each turn would swap two arrays, and XLA would copy one.
        return self.occupied ^ self.mine

    @property
    def current_player(self) -> jax.Array:
        return (self.status & SEAT).astype(jnp.int32)

    @property
    def rewards(self) -> jax.Array:
        status = self.status[..., None]
        won_by = jnp.broadcast_to(np.array([SEAT_0_WON, SEAT_1_WON]), (*self.status.shape, 2))
        anyone_won = (status & (SEAT_0_WON | SEAT_1_WON)) != 0
        return jnp.where((status & won_by) != 0, np.float32(1), jnp.where(anyone_won, np.float32(-1), 0))

    def discs_of(self, seat: Integer | None) -> tuple[Bitboard, Bitboard]:
        """A seat's discs, then its opponent's. None is the seat to move."""
        self.require_one_game()
        if seat is None:
            return self.mine, self.theirs
        if not isinstance(seat, jax.core.Tracer) and np.asarray(seat).tolist() not in (0, 1):
            raise InputError(f"a board game has no seat {seat}; valid choices: 0, 1")
        to_move = jnp.asarray(seat).astype(jnp.int32) == self.current_player
        return select(to_move, (self.mine, self.theirs), (self.theirs, self.mine))

    def hand_over(self, theirs: Bitboard, occupied: Bitboard) -> tuple[Bitboard, Bitboard]:
        """The next state's `mine` and `occupied`, after a move. In a finished game the turn stays."""
        return computed_once((select(self.terminated, self.mine, theirs), occupied))

    def next_status(self, legal: jax.Array, ended: jax.Array, won: jax.Array, lost: jax.Array) -> jax.Array:
        """The flags after the mover acts. `won` and `lost` are the mover's, and count only if `ended`."""
        mover_won = SEAT_0_WON << (self.status & SEAT)
        mover_lost = SEAT_1_WON >> (self.status & SEAT)
        result = TERMINATED | jnp.where(won, mover_won, jnp.where(lost, mover_lost, u32(0)))
        ending = jnp.where(legal, jnp.where(ended, result, u32(0)), TERMINATED | FORFEITED | mover_lost)
        absorbed = self.status & (SEAT | TERMINATED | FORFEITED)
        return computed_once(jnp.where(self.terminated, absorbed, (self.status ^ SEAT) | ending))


def count_discs(state: BoardState) -> jax.Array:
    """int32: the discs on the board, for any batch axes."""
    return state.occupied.size()


BoardStateT = TypeVar("BoardStateT", bound=BoardState)


class BoardGame(Game[BoardStateT]):
    """A game of two seats that alternate, with nothing hidden and no chance, on a bitboard."""

    has_perfect_information = True
    _seats_alternate = True
    _landing_cells: ClassVar[Any] = None
    """If discs drop: a method from the occupied cells to those where a disc would land."""

    @property
    def num_players(self) -> int:
        return 2

    def resample_hidden(self, state: BoardStateT, player: Integer, key: jax.Array) -> BoardStateT:
        check_seat(self, player)
        return state

    def scores(self, state: BoardStateT) -> jax.Array:
        return jnp.stack([discs.size() for discs in state.discs_of(0)])

    def winners(self, state: BoardStateT) -> jax.Array:
        seats = jnp.arange(2, dtype=jnp.int32)
        leads = jnp.stack([self.final_value(state, seat) for seat in range(2)]) > 0
        # An illegal move hands the turn over, like any other.
        return jnp.where(state.forfeited, seats == state.current_player, leads & state.terminated)

    @abc.abstractmethod
    def from_board(self, board: Any, player: int | None = None) -> BoardStateT:
        """Sets up a position. It runs on the host.

        Args:
            board: an array [rows, columns] with row 0 on top, of 1 for seat 0's discs, −1 for seat 1's and 0
                for an empty cell. Or a diagram of X, O and points, with a line or a / for each row. What
                `to_text` gives is such a diagram.
            player: the seat to move. By default it follows from the number of discs.

        Returns:
            The state, which may be a finished one.

        Raises:
            InputError: naming what makes the position impossible.
        """

    def symmetries(self, state: BoardStateT) -> tuple[BoardStateT, jax.Array]:
        state.require_one_game()
        square_sources, action_maps = self._symmetry_tables()

        def image(sources: np.ndarray) -> BoardStateT:
            return jax.tree.map(
                lambda part: part.rearranged(sources) if isinstance(part, Bitboard) else part,
                state,
                is_leaf=lambda part: isinstance(part, Bitboard),
            )

        images = [image(sources) for sources in square_sources]
        return jax.tree.map(lambda *leaves: jnp.stack(leaves), *images), jnp.asarray(action_maps, jnp.int32)

    @property
    def _size(self) -> Size:
        return Size(*self.observation_shape[:2])

    def _require_own(self, state: BoardState) -> None:
        state.require_one_game()
        if state.size != self._size:
            raise InputError(f"this state has {state.size.rows} rows of {state.size.columns}, unlike {self}")

    def _step_or_stay(self, state: BoardStateT, action: Integer) -> BoardStateT:
        return self.step(state, action)  # `final_value` reads the discs, which stay.

    def _features(self, state: BoardStateT) -> jax.Array:
        """bool[features]: each of `_feature_boards` at each cell, and whether the discs are odd in number."""
        self._require_own(state)
        boards = computed_once([state.mine, state.theirs, *self._feature_boards(state)])
        # Read from one stack of words, or XLA would repeat the step that made the state for each cell.
        words = jnp.stack([*jax.tree.leaves(boards), jnp.uint32(state.occupied.size())])
        rows, columns = np.divmod(self._cell_squares().ravel(), 8)
        sources = np.append(2 * np.arange(len(boards))[:, None] + rows % 2, len(words) - 1)
        places = np.append(np.tile(rows // 2 * 8 + columns, len(boards)), 0)
        return (words[sources] >> places.astype(u32)) & 1 != 0

    @abc.abstractmethod
    def _feature_boards(self, state: BoardStateT) -> list[Bitboard]:
        """What a network would be slow to work out from the discs. Saved weights depend on their order."""

    @abc.abstractmethod
    def _cell_squares(self) -> np.ndarray:
        """int[letters, numbers]: the bitboard's square for each cell, such as [1, 0] for b1."""

    @abc.abstractmethod
    def _symmetry_tables(self) -> tuple[np.ndarray, np.ndarray]:
        """For each symmetry: the source of each bitboard square, and the image of each action."""


def planes(own: Bitboard, other: Bitboard, rows: np.ndarray, columns: np.ndarray) -> jax.Array:
    """bool[*rows.shape, 2]: two boards read at the given squares.

    It is computed flat. A dense network's `ravel` then cancels the reshape, and XLA vectorises the loop.
    """
    if jax.__version_info__ < (0, 12):  # There only a stack stops XLA from repeating a step for each square.
        both = jax.tree.map(lambda *words: jnp.stack(words)[None, None], own, other)
        return both.contains(rows[..., None], columns[..., None])
    masks = np.repeat(
        [Bitboard.of([square]) for square in zip(rows.flat, columns.flat, strict=True)], 2, axis=0
    )
    in_second = -(lax.iota(jnp.uint32, len(masks)) & 1)
    words = jax.tree.map(lambda first, second: first ^ ((first ^ second) & in_second), own, other)
    return (words & Bitboard(*masks.T)).any().reshape(*rows.shape, 2)
