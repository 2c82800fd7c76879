"""Makes the positions on which a game's players are graded by default, with the exact score of every move."""

from pathlib import Path

import jax
import typer

import jaxgames
from jaxgames.evaluation.competent_positions import competent_positions
from jaxgames.evaluation.scored_positions import ScoredPositions
from jaxgames.evaluation.scorer import Scorer
from jaxgames.evaluation.solving import MAX_BUDGET, position_solver
from jaxgames.scripts.reporting.terminal import progress_bar


def main(game_name: str, out: Path, positions: int = 3000, seed: int = 2026) -> None:
    """Write the set to OUT, a file that ends with .npz. A stopped command goes on from the cache."""
    game = jaxgames.make(game_name)
    # With no limit that matters, no position is left out for being hard.
    scorer = Scorer(game, MAX_BUDGET, book=position_solver(game).with_book is not None)
    with progress_bar("finding", positions) as show:
        states = competent_positions(scorer, jax.random.key(seed), positions, show)
    with progress_bar("solving", positions) as show:
        ScoredPositions.of(scorer, states, show).write(out)


if __name__ == "__main__":
    typer.run(main)
