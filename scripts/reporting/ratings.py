"""A round robin as a table."""

from collections.abc import Sequence

import numpy as np

from jaxgames.evaluation.ratings import RoundRobin

NO_BOUND = (
    "Some players took every point from the rest, so nothing bounds the gap between them, or any rating's "
    "distance from the mean."
)


def rating_text(rating: float, interval: Sequence[float]) -> str:
    low, high = (f"{end:+z.0f}" if np.isfinite(end) else "no bound" for end in interval)
    return f"{rating:+z.0f} [{low}, {high}]"


def cross_table(names: Sequence[str], found: RoundRobin) -> tuple[list[str], list[list[str]]]:
    """The header and the rows, the strongest first."""
    order = np.argsort(-found.ratings)
    leads = [*map(rating_text, -np.diff(found.ratings[order]), found.lead_intervals), "-"]
    rows = [
        [
            names[row],
            *("-" if row == column else f"{found.scores[row, column]:.1%}" for column in order),
            rating_text(found.ratings[row], found.intervals[row]),
            lead,
        ]
        for row, lead in zip(order, leads, strict=True)
    ]
    return ["", *(names[column] for column in order), "rating [95% interval]", "lead over the next"], rows
