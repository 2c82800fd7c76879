"""Condenses the player `patterns` into the table by which the Othello solver orders its moves."""

from pathlib import Path
from typing import Any

import numpy as np
import typer

from jaxgames.agents import load
from jaxgames.agents.models.ntuple import UNIT
from jaxgames.agents.models.tuple_shapes import MAX_CELLS, tuples_of
from jaxgames.boards.othello.estimate import PER_DISC

_DISCS = range(21, 32), range(43, 54)
"""The early and the late table are each the network's mean over positions with these many discs."""


def condense(value: Any) -> dict[str, np.ndarray]:
    """A symmetric pattern reads the same squares in two orders, so its two weights are added into one."""
    game, stages = value.game, len(value.weights)
    in_parts = np.asarray(value.weights)[:, 0] * (UNIT * value.scale * PER_DISC)
    means = np.stack([in_parts[np.array(discs) * stages // 64].mean(axis=0) for discs in _DISCS])
    tables, squares, starts, start = [], [], [], 0
    for cells in tuples_of(game._cell_squares(), value.tuples):
        images = np.argsort(game._symmetry_tables()[0], axis=1)[:, cells].tolist()
        powers = 3 ** np.arange(len(cells))
        digits = np.arange(3 ** len(cells))[:, None] // powers % 3
        orders = [list(map(cells.index, image)) for image in images if set(image) == set(cells)]
        tables.append(sum(means[:, start + digits[:, order] @ powers] for order in orders))
        for image in {frozenset(image): image for image in images}.values():
            squares.append(image + [-1] * (MAX_CELLS - len(image)))
            starts.append(start)
        start += len(digits)
    weights = np.concatenate(tables, axis=1).round().clip(-127, 127).astype(np.int8)
    return {"weights": weights, "squares": np.array(squares, np.int8), "starts": np.array(starts, np.int32)}


def main(out: Path, player: str = "patterns") -> None:
    """Write the table to OUT, a file that ends with .npz."""
    network: Any = load(player, "othello")
    table: dict[str, Any] = condense(network.value)
    np.savez_compressed(out, **table)


if __name__ == "__main__":
    typer.run(main)
