"""The positions on which a run's tests grade it. A set that had to be solved is kept in the run's folder."""

from pathlib import Path

from jaxgames.agents.runs.grid import Grid
from jaxgames.evaluation.grading_sets import MADE, grading_set, is_made
from jaxgames.evaluation.position_sets import SUFFIX, Positions

_FOUND, _MATTERS = "a short search found and solved", "in which the choice matters"


class GradingSets:
    """Settings of the same game share one."""

    def __init__(self, grid: Grid, folder: Path | None) -> None:
        kinds = [(x.config.make_game(), x.config.evaluation_positions) for x in grid.settings]
        self._sets: dict[int, Positions | None] = {}
        self._firsts = [kinds.index(kind) for kind in kinds]
        self._unsaved: dict[Path, Positions] = {}
        self.notes: list[str] = []
        for first in dict.fromkeys(self._firsts):
            game, count = kinds[first]
            path = (folder or Path()) / f"grading_positions{f'_{first + 1}' * bool(first)}{SUFFIX}"
            is_kept = folder is not None and path.exists()
            found = self._sets[first] = Positions.load(game, path) if is_kept else grading_set(game, count)
            if is_made(game) and count != 0 and not is_kept:
                self._unsaved |= {path: found} if found else {}
                if not found:
                    self.notes.append(f"the tests do not grade it, since {_FOUND} no position {_MATTERS}")
                elif len(found.games) < (count or MADE):
                    self.notes.append(
                        f"the tests grade it on the {len(found.games):,} positions {_MATTERS} that {_FOUND}"
                    )

    def of(self, setting: int) -> Positions | None:
        return self._sets[self._firsts[setting]]

    def save(self) -> None:
        while self._unsaved:
            path, positions = self._unsaved.popitem()
            positions.save(path)
