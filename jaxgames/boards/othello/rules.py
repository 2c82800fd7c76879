"""The rules of Othello.

A row of the board is one byte of a bitboard. Each square shows its word, e for `even` or o for `odd`, and its
bit. An action is 8 × row + column. A smaller board lies in the top left corner, and numbers its actions by
its own width.

         a    b    c    d    e    f    g    h        actions
    1    e0   e1   e2   e3   e4   e5   e6   e7        0 to 7
    2    o0   o1   o2   o3   o4   o5   o6   o7        8 to 15
    3    e8   e9   e10  e11  e12  e13  e14  e15      16 to 23
    4    o8   o9   o10  o11  o12  o13  o14  o15      24 to 31
    5    e16  e17  e18  e19  e20  e21  e22  e23      32 to 39
    6    o16  o17  o18  o19  o20  o21  o22  o23      40 to 47
    7    e24  e25  e26  e27  e28  e29  e30  e31      48 to 55
    8    o24  o25  o26  o27  o28  o29  o30  o31      56 to 63
"""

import dataclasses
import functools
import re
from numbers import Integral
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.batching import computed_once
from jaxgames._internal.bits import u32
from jaxgames._internal.control_flow import varying_like
from jaxgames._internal.structs import struct
from jaxgames.boards.bitboard import EMPTY, Bitboard
from jaxgames.boards.diagrams import cells_of
from jaxgames.boards.game import SEAT, BoardGame, BoardState, Size, planes
from jaxgames.core import Integer, action_code, check_seat
from jaxgames.errors import InputError, unknown
from jaxgames.status import TERMINATED

SIZES, USUAL, PASS = (4, 6, 8), Size(8, 8), 64
"""`PASS` is that of the usual board."""
AXES = ((0, 1), (1, 0), (1, 1), (1, -1))
DIRECTIONS = (*AXES, *((-down, -right) for down, right in AXES))
INNER_COLUMNS = Bitboard.of((row, column) for row in range(8) for column in range(1, 7))


def empty_squares(occupied: Bitboard, size: Size) -> Bitboard:
    return ~occupied if size == USUAL else ~occupied & Bitboard.of(np.ndindex(size))


def action_at(square: jax.Array, size: Size) -> jax.Array:
    """uint32: the action that plays on the bitboard's square 8 × row + column."""
    return square if size == USUAL else (square >> 3) * size.columns + (square & 7)


def runs(starts: Bitboard, discs: Bitboard, down: int, right: int) -> Bitboard:
    """The unbroken runs of `discs`, up to six long, that lead away from `starts` in one direction."""
    if right:
        discs &= INNER_COLUMNS  # A disc on the side cannot be outflanked, and a run must not wrap.
    run = discs & starts.shift(down, right)
    run |= discs & run.shift(down, right)
    pairs = discs & discs.shift(down, right)
    for _ in range(2):
        run |= pairs & run.shift(2 * down, 2 * right)
    return run


def legal_squares(mine: Bitboard, theirs: Bitboard, size: Size = USUAL) -> Bitboard:
    beyond_runs = EMPTY
    for direction in DIRECTIONS:
        beyond_runs |= runs(mine, theirs, *direction).shift(*direction)
    return beyond_runs & empty_squares(mine | theirs, size)


def flips(placed: Bitboard, mine: Bitboard, theirs: Bitboard) -> Bitboard:
    flipped = EMPTY
    for direction in DIRECTIONS:
        run = runs(placed, theirs, *direction)
        flipped |= run.only_if((run.shift(*direction) & mine).any())
    return flipped


def final_score(size: Size, mine: Bitboard, theirs: Bitboard) -> jax.Array:
    """int32: the lead in discs. In tournaments the winner also gets the empty squares."""
    lead = mine.size() - theirs.size()
    return lead + jnp.sign(lead) * empty_squares(mine | theirs, size).size()


def either_can_move(mine: Bitboard, theirs: Bitboard, size: Size = USUAL) -> jax.Array:
    """Someone can move just when a line has both an empty square and two neighbours of unlike colour.

    That is cheaper to find than the second side's moves.
    """
    contested = EMPTY
    for down, right in AXES:
        unlike = (mine & slide(theirs, down, right)) | (theirs & slide(mine, down, right))
        empty = empty_squares(mine | theirs, size)
        # Smear both towards the end of their line: they meet if they share one.
        for distance in (1, 2, 4):
            unlike |= slide(unlike, distance * down, distance * right)
            empty |= slide(empty, distance * down, distance * right)
        contested |= unlike & empty
    return contested.any()


def slide(board: Bitboard, down: int, right: int) -> Bitboard:
    """`shift`, dropping the squares that leave by a side."""
    reachable = Bitboard.of(
        (row, column) for row in range(8) for column in range(8) if 0 <= column - right < 8
    )
    return board.shift(down, right) & reachable


@struct
class OthelloState(BoardState):
    moves: Bitboard
    """The mover's legal squares: none if it must pass or the game is over."""


@dataclasses.dataclass(frozen=True)
class OthelloRules(BoardGame[OthelloState]):
    size: int = 8

    def __post_init__(self) -> None:
        if not isinstance(self.size, Integral) or self.size not in SIZES:
            raise unknown("othello size", self.size, map(str, SIZES))
        object.__setattr__(self, "size", int(self.size))

    @property
    def num_actions(self) -> int:
        return self.size**2 + 1

    @property
    def observation_shape(self) -> tuple[int, ...]:
        return self.size, self.size, 2

    @property
    def max_final_value(self) -> int:  # type: ignore[override]
        return self.size**2

    @property
    def max_steps(self) -> int:
        return 2 * (self.size**2 - 4)  # Each disc is placed after one pass at most.

    @property
    def _most_legal_actions(self) -> int:
        return min(self.num_actions, 40)  # No game reaches a position with more than 33.

    def init(self, key: jax.Array) -> OthelloState:
        near, far, size = self.size // 2 - 1, self.size // 2, self._size
        black, white = Bitboard.of([(near, far), (far, near)]), Bitboard.of([(near, near), (far, far)])
        state = OthelloState(
            black, black | white, jnp.uint32(0), legal_squares(black, white, size), size=size
        )
        return varying_like(jax.tree.map(jnp.asarray, state), key)

    def step(self, state: OthelloState, action: Integer, key: jax.Array | None = None) -> OthelloState:
        self._require_own(state)
        action, size = action_code(action), state.size
        row, column = (action >> 3, action & 7) if size == USUAL else divmod(action, u32(self.size))
        placed = Bitboard.in_row(row, u32(1) << column) & state.moves
        legal = jnp.where(state.moves.any(), placed.any(), action == size.cells)
        flipped = computed_once(flips(placed, state.mine, state.theirs))
        mine, occupied = state.hand_over(state.theirs ^ flipped, state.occupied | placed)
        theirs = occupied ^ mine
        lead, ended = theirs.size() - mine.size(), ~either_can_move(mine, theirs, size)
        status = state.next_status(legal, ended, won=lead > 0, lost=lead < 0)
        moves = legal_squares(mine, theirs, size).only_if(status & TERMINATED == 0)
        return OthelloState(mine, occupied, status, computed_once(moves), size=size)

    def observe(self, state: OthelloState, player: Integer | None = None) -> jax.Array:
        self._require_own(state)
        return planes(*state.discs_of(player), *np.indices(state.size))

    def legal_action_mask(self, state: OthelloState) -> jax.Array:
        self._require_own(state)
        squares = state.moves.contains(*np.divmod(np.arange(state.size.cells), self.size))
        return jnp.append(squares, ~state.moves.any()) | state.terminated

    def random_action(self, state: OthelloState, key: jax.Array) -> jax.Array:
        self._require_own(state)
        word = bits.random_word(key)
        without_squares = jnp.where(
            state.terminated, bits.scale(word, jnp.uint32(self.num_actions)), u32(state.size.cells)
        )
        action = jnp.where(
            state.moves.any(), action_at(state.moves.sample(word), state.size), without_squares
        )
        return computed_once(action.astype(jnp.int32))

    def from_board(self, board: Any, player: int | None = None) -> OthelloState:
        check_seat(self, player)
        cells, near = cells_of(board, self._size), self.size // 2 - 1
        reached = np.pad(np.ones((2, 2), bool), near)
        if not cells[reached].all():
            raise InputError("one of the four centre squares is empty, which no game reaches")
        for _ in range(cells.size):
            reached = np.lib.stride_tricks.sliding_window_view(np.pad(reached, 1), (3, 3)).any((2, 3)) & (
                cells != 0
            )
        for row, column in np.argwhere(~reached & (cells != 0)):
            raise InputError(f"the disc on {'abcdefgh'[column]}{row + 1} is cut off from the centre")
        if player is None:
            said = isinstance(board, str) and re.search(r"(?i)\b(black|white) (to move|must pass)", board)
            player = int(said[1].lower() == "white") if said else int(np.count_nonzero(cells) % 2)
        return state_of(cells, int(player))

    def count_actions(self, state: OthelloState) -> jax.Array:
        return jnp.maximum(state.moves.size(), 1)

    def nth_action(self, state: OthelloState, n: jax.Array) -> jax.Array:
        action = jnp.where(
            state.moves.any(),
            action_at(state.moves.nth(jnp.asarray(n, u32)), state.size),
            u32(state.size.cells),
        )
        return computed_once(action.astype(jnp.int32))

    def final_value(self, state: OthelloState, seat: Integer) -> jax.Array:
        own, other = state.discs_of(seat)
        return (own.size() - other.size()).astype(jnp.float32)

    def position_key(self, state: OthelloState) -> jax.Array:
        state.require_one_game()
        return jnp.stack([*state.mine, *state.theirs])

    def _feature_boards(self, state: OthelloState) -> list[Bitboard]:
        mine, theirs = state.mine, state.theirs
        # A wipe-out is rare in training, so its warning fills a board, whose weights all learn at once.
        warning = (~EMPTY).only_if(_can_take_all(mine, theirs, state.moves))
        return [state.moves, legal_squares(theirs, mine, state.size), warning]

    def _cell_squares(self) -> np.ndarray:
        return np.arange(64).reshape(8, 8).T[: self.size, : self.size]

    def _symmetry_tables(self) -> tuple[np.ndarray, np.ndarray]:
        actions, squares = np.arange(self.size**2).reshape(self._size), self._cell_squares().T.ravel()
        images = np.stack(
            [np.rot90(grid, turns).ravel() for grid in (actions, actions.T) for turns in range(4)]
        )
        sources = np.tile(np.arange(64), (len(images), 1))
        sources[:, squares] = squares[images]
        return sources, np.pad(np.argsort(images, axis=1), ((0, 0), (0, 1)), constant_values=actions.size)


def _can_take_all(mine: Bitboard, theirs: Bitboard, moves: Bitboard) -> jax.Array:
    """Whether a move flips every disc. It must flip the first, which leaves one square in each direction."""
    disc = theirs.first()
    ends = [(disc | runs(disc, theirs, *x)).shift(*x) & moves for x in DIRECTIONS]
    placed = computed_once(jax.tree.map(lambda *words: jnp.stack(words), *ends))
    return jax.vmap(lambda x: x.any() & ~(flips(x, mine, theirs) ^ theirs).any())(placed).any()


def state_of(cells: np.ndarray, mover: int) -> OthelloState:
    """From int[rows, columns], with 1 for Black and −1 for White."""
    mine, theirs = (Bitboard.of(np.argwhere(cells == side * (1 - 2 * mover)).tolist()) for side in (1, -1))
    return _state_of(mine, theirs, u32(mover), Size(*cells.shape))


@functools.partial(jax.jit, static_argnums=3)
def _state_of(mine: Bitboard, theirs: Bitboard, mover: Any, size: Size) -> OthelloState:
    before = BoardState(theirs, mine | theirs, mover ^ SEAT, size=size)
    lead = theirs.size() - mine.size()
    status = before.next_status(jnp.bool_(True), ~either_can_move(mine, theirs, size), lead > 0, lead < 0)
    return OthelloState(mine, mine | theirs, status, legal_squares(mine, theirs, size), size=size)
