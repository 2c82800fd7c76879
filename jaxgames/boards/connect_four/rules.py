"""The rules of Connect-4.

A column of the game is one byte of a bitboard, filled from its lowest bit. Each cell shows its word, e for
`even` or o for `odd`, and its bit. At least one bit above each column stays empty. This is the usual board:

    e5   o5   e13  o13  e21  o21  e29      the top row
    e4   o4   e12  o12  e20  o20  e28
    e3   o3   e11  o11  e19  o19  e27
    e2   o2   e10  o10  e18  o18  e26
    e1   o1   e9   o9   e17  o17  e25
    e0   o0   e8   o8   e16  o16  e24      the bottom row
    ---------------------------------
    0    1    2    3    4    5    6        the action
"""

import dataclasses
import functools
import itertools
import operator
from numbers import Integral
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.batching import computed_once
from jaxgames._internal.bits import u32
from jaxgames._internal.control_flow import varying_like
from jaxgames.boards.bitboard import EMPTY, Bitboard
from jaxgames.boards.connect_four.positions import moves_to
from jaxgames.boards.diagrams import cells_of
from jaxgames.boards.game import BoardGame, BoardState, Size, planes
from jaxgames.core import Integer, action_code, check_seat
from jaxgames.errors import InputError

WIDTHS, HEIGHTS = range(4, 9), range(4, 8)
# None points down, so the spare bit above each column stops a line from wrapping.
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (-1, 1))
_EACH_NIBBLE = u32(0x11111111)


@functools.cache
def cells_at(size: Size, *heights: int) -> Bitboard:
    """The cells at these heights or, with none given, all of them."""
    return Bitboard.of(itertools.product(range(size.columns), heights or range(size.rows)))


def above_stacks(occupied: Bitboard, size: Size) -> Bitboard:
    """The first free cell of each column: adding one carries through its discs."""
    bottom = cells_at(size, 0)
    return Bitboard(occupied.even + bottom.even, occupied.odd + bottom.odd)


def has_four(discs: Bitboard) -> jax.Array:
    fours = EMPTY
    for across, up in DIRECTIONS:
        pairs = discs & discs.shift(across, up)
        fours |= pairs & pairs.shift(2 * across, 2 * up)
    return fours.any()


def _on_open_lines(own: Bitboard, other: Bitboard, size: Size) -> list[Bitboard]:
    """The empty cells on a line of four with none of the other side's discs, and with one, two or three own.

    The last board has those on such lines with two discs in more than one direction.
    """
    free, cells, crossings = cells_at(size) & ~other, [EMPTY] * 3, EMPTY
    for across, up in DIRECTIONS:
        a, b, c, d = (own.shift(n * across, n * up) for n in range(4))
        is_open = functools.reduce(operator.and_, (free.shift(n * across, n * up) for n in range(4)))
        odd, several = a ^ b ^ c ^ d, (a & b) | (c & d) | ((a | b) & (c | d))
        ends = [is_open & count for count in (odd & ~several, several & ~odd, several & odd)]
        lines = [
            functools.reduce(operator.or_, (x.shift(-n * across, -n * up) for n in range(4))) for x in ends
        ]
        crossings |= cells[1] & lines[1]
        cells = list(map(operator.or_, cells, lines))
    return [x & ~own for x in (*cells, crossings)]


@dataclasses.dataclass(frozen=True)
class ConnectFourRules(BoardGame[BoardState]):
    width: int = 7
    height: int = 6

    def __post_init__(self) -> None:
        for name, choices in (("width", WIDTHS), ("height", HEIGHTS)):
            if not isinstance(value := getattr(self, name), Integral) or value not in choices:
                raise InputError(f"{name} must be from {choices[0]} to {choices[-1]}, not {value!r}")
            object.__setattr__(self, name, int(value))

    @property
    def num_actions(self) -> int:
        return self.width

    @property
    def observation_shape(self) -> tuple[int, ...]:
        return self.height, self.width, 2

    @property
    def max_steps(self) -> int:
        return self.width * self.height

    def init(self, key: jax.Array) -> BoardState:
        empty = BoardState(EMPTY, EMPTY, jnp.uint32(0), size=self._size)
        return varying_like(jax.tree.map(jnp.asarray, empty), key)

    def step(self, state: BoardState, action: Integer, key: jax.Array | None = None) -> BoardState:
        self._require_own(state)
        column = Bitboard.in_row(action_code(action), u32(0xFF)) & cells_at(state.size)
        dropped = computed_once((self._landing_cells(state.occupied) & column).only_if(~state.terminated))
        mine, occupied = state.hand_over(state.theirs, state.occupied | dropped)
        won = has_four(occupied ^ mine)
        full = ~(cells_at(state.size, self.height - 1) & ~occupied).any()
        status = state.next_status(legal=dropped.any(), ended=won | full, won=won, lost=jnp.bool_(False))
        return BoardState(mine, occupied, status, size=state.size)

    def observe(self, state: BoardState, player: Integer | None = None) -> jax.Array:
        self._require_own(state)
        from_top, column = np.indices(self._size)
        return planes(*state.discs_of(player), column, self.height - 1 - from_top)

    def legal_action_mask(self, state: BoardState) -> jax.Array:
        self._require_own(state)
        return (_open_columns(state) >> np.arange(0, 4 * self.width, 4, dtype=u32)) & 1 != 0

    def from_board(self, board: Any, player: int | None = None) -> BoardState:
        check_seat(self, player)
        columns = moves_to(cells_of(board, self._size), player)
        return self.from_moves("".join(str(column + 1) for column in columns))

    def random_action(self, state: BoardState, key: jax.Array) -> jax.Array:
        return self.nth_action(
            state, bits.scale(bits.random_word(key), self.count_actions(state).astype(u32))
        )

    def count_actions(self, state: BoardState) -> jax.Array:
        return (_running_counts(_open_columns(state)) >> 28).astype(jnp.int32)

    def nth_action(self, state: BoardState, n: jax.Array) -> jax.Array:
        # The top bit of a column's nibble survives the subtraction if at most n columns are open up to it.
        left = (jnp.asarray(n, u32) + 8) * _EACH_NIBBLE - _running_counts(_open_columns(state))
        return computed_once((_running_counts(left >> 3 & _EACH_NIBBLE >> 4) >> 28).astype(jnp.int32))

    def final_value(self, state: BoardState, seat: Integer) -> jax.Array:
        # `rewards` is cleared by the next step, and the discs are not.
        own, other = state.discs_of(seat)
        return has_four(own).astype(jnp.float32) - has_four(other).astype(jnp.float32)

    def position_key(self, state: BoardState) -> jax.Array:
        state.require_one_game()
        # A marker on each stack gives its height, and so tells the opponent's discs from empty cells.
        return jnp.stack(state.mine | self._landing_cells(state.occupied))

    def _landing_cells(self, occupied: Bitboard) -> Bitboard:
        return above_stacks(occupied, self._size)

    def _feature_boards(self, state: BoardState) -> list[Bitboard]:
        own, other = state.mine, state.theirs
        playable = self._landing_cells(state.occupied)
        return [*_on_open_lines(own, other, state.size), *_on_open_lines(other, own, state.size), playable]

    def _cell_squares(self) -> np.ndarray:
        return np.arange(64).reshape(8, 8)[: self.width, : self.height]

    def _symmetry_tables(self) -> tuple[np.ndarray, np.ndarray]:
        squares, columns = np.arange(64).reshape(8, 8), np.arange(self.width)
        mirrored = squares[[*columns[::-1], *range(self.width, 8)]]
        return np.stack([squares.ravel(), mirrored.ravel()]), np.stack([columns, columns[::-1]])


def _open_columns(state: BoardState) -> jax.Array:
    """A word with bit 4 × column set for each column that the mask allows."""
    state.require_one_game()
    top = state.size.rows - 1
    free = cells_at(state.size, top) & ~state.occupied.only_if(~state.terminated)
    return (free.even >> top) | (free.odd >> top << 4)


def _running_counts(flags: jax.Array) -> jax.Array:
    """From a 0 or 1 in each nibble, the sum up to each nibble. The top one then has the total."""
    return flags * _EACH_NIBBLE
