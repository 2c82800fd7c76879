"""Othello as a board of squares."""

from typing import Any

import numpy as np

from jaxgames.boards.othello.notation import COLUMN_NAMES, ROW_NAMES
from jaxgames.boards.othello.rules import OthelloState
from jaxgames.boards.picture import BoardPicture
from jaxgames.core.picture import BoardStyle, Outcome, counted


class OthelloPicture(BoardPicture):
    @property
    def style(self) -> BoardStyle:
        labels = COLUMN_NAMES[: self.game.size], ROW_NAMES[: self.game.size]
        return BoardStyle(*labels, "#2a8456", ("#16181a", "#f7f7f2"), lines="#185637", legal_marks="#0d3320")

    def _game_of(self, state: Any) -> Any:
        return type(self.game)(state.size.rows) if type(state) is OthelloState else None

    def cell_of(self, action: int, cells: np.ndarray) -> tuple[int, int] | None:
        return None if action == cells.size else divmod(action, len(cells))

    def remarks(self, cells: np.ndarray, final_score: np.ndarray | None) -> list[str]:
        counts = [(cells == seat).sum() for seat in range(2)] if final_score is None else final_score
        score = ", ".join(f"{side} {count}" for side, count in zip(self.game.seat_names, counts, strict=True))
        empty = 0 if final_score is None else int((cells < 0).sum())
        return [score, f"That includes {counted(empty, 'empty square')}"] if empty else [score]

    def _outcome(self, state: Any, action: int, reached: Any, player: int) -> Outcome:
        mover = int(state.current_player)
        if action != self.game.notation.pass_action or mover == player:
            return Outcome()
        return Outcome([f"{self.game.seat_names[mover]} had no legal move, and passed"])

    def _explain(self, state: Any, player: int) -> list[str]:
        view: Any = self.view(state, player)
        if not state.terminated:
            must_pass = state.current_player == player and not view.legal
            return ["None of your moves would turn a disc, so you must pass"] * bool(must_pass)
        black, white, empty = (int(np.equal(view.cells, seat).sum()) for seat in (0, 1, -1))
        if not empty:
            return ["The board is full"]
        sides, squares = self.game.seat_names, counted(empty, "empty square")
        wiped_out = f"{sides[black > 0]} has no discs left, so neither side can move"
        early = f"{'Neither side can move' if black and white else wiped_out}, and the game ends early"
        if black == white:
            return [early, f"Each side has {black} discs, and gets half of the {squares}"]
        winner, discs = sides[white > black], max(black, white)
        return [early, f"The winner gets the empty squares, so {winner} has {discs} discs and {squares}"]

    def _variants(self) -> dict[str, dict[str, Any]]:
        return {f"{size} × {size}": {"size": size} for size in (8, 6, 4)}
