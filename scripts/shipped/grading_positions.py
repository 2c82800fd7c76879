"""Makes the positions on which a game's players are graded by default, with the exact score of every move."""

from pathlib import Path

import jax
import numpy as np
import typer

import jaxgames
from jaxgames._internal.progress import progress_bar
from jaxgames.evaluation.competent_positions import competent_positions
from jaxgames.evaluation.labelling import move_scores
from jaxgames.evaluation.position_sets import Positions
from jaxgames.evaluation.scorer import Scorer
from jaxgames.evaluation.solving import MAX_BUDGET, position_solver


def main(game_name: str, out: Path, positions: int = 3000, seed: int = 2026) -> None:
    """Write the set to OUT, a file that ends with .npz."""
    game = jaxgames.make(game_name)
    # With no limit that matters, no position is left out for being hard.
    scorer = Scorer(game, MAX_BUDGET, book=position_solver(game).with_book is not None)
    with progress_bar("finding", positions) as show:
        states = competent_positions(scorer, jax.random.key(seed), positions, show)
    with progress_bar("solving", positions) as show:
        scores = move_scores(scorer, states, show)
    Positions(game, states, scores, np.arange(len(scores), dtype=np.int32)).save(out)


if __name__ == "__main__":
    typer.run(main)
