"""The clock of the Go Text Protocol: main time, and then Canadian byo-yomi."""

import dataclasses

_SHARE_TO_USE, _LAG, _SPARE_MOVES = 0.7, 0.05, 2


@dataclasses.dataclass
class Clock:
    """One side's. In each period of byo-yomi, `period_moves` moves must be made within `period` seconds."""

    seconds: float
    period: float
    period_moves: int
    moves: int = 0
    """The moves to make within `seconds`, or 0 during the main time."""

    def allowance(self, moves_to_end: int) -> float:
        """The seconds to plan for the next move."""
        if self.moves:
            share = self.seconds / min(self.moves, max(moves_to_end, 1))
        else:
            share = self.seconds / (moves_to_end + _SPARE_MOVES) + self.period / max(self.period_moves, 1)
        return max(_SHARE_TO_USE * share - _LAG, 0)

    def spend(self, seconds: float) -> None:
        self.seconds -= seconds
        if not self.moves and self.seconds < 0 and self.period_moves:
            self.seconds, self.moves = self.seconds + self.period, self.period_moves
        if self.moves == 1:
            self.seconds, self.moves = self.period, self.period_moves
        elif self.moves:
            self.moves -= 1
