"""The experiment of Jakobsson and Persson (2011), section 3: one game after another, many runs at once."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import jaxgames
from jaxgames._internal.progress import progress_bar
from jaxgames.agents import TabularQ, load
from jaxgames.agents.learners.tabular_q import TabularState
from jaxgames.evaluation.schedule import play_games

GAMES_PER_PHASE = 100
OPPONENTS = ("random", "leftmost")
RATES = ("0.25", "0.5", "0.75", "falling")
_SEED_BATCH_SIZE = 8  # Each run has a table of 17 MB.


class Curves(NamedTuple):
    """Each is [rates, seeds, rounds]."""

    wins: np.ndarray
    """The share of the round's greedy games that the agent won."""
    positions: np.ndarray
    """The size of its table after the round."""


Results = dict[tuple[str, bool], Curves]
"""By opponent, and by whether the greedy games teach."""


def rate_schedules(rounds: int) -> np.ndarray:
    """float32[rates, rounds]"""
    constant = [np.full(rounds, float(rate)) for rate in RATES[:-1]]
    return np.array([*constant, 0.75 / (1 + np.arange(rounds) / 10)], np.float32)


def run_all(seeds: int, rounds: int) -> Results:
    conditions = [(opponent, teach) for teach in (False, True) for opponent in OPPONENTS]
    results = {}
    with progress_bar("connect_four", len(conditions) * seeds) as show:
        for number, (opponent, teach) in enumerate(conditions):
            parts = []
            for first in range(0, seeds, _SEED_BATCH_SIZE):
                some = np.arange(first, min(first + _SEED_BATCH_SIZE, seeds))
                parts.append(jax.device_get(_sweep(opponent, teach, some, rate_schedules(rounds))))
                show(number * seeds + some[-1] + 1)
            wins, positions, unstored = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
            if unstored.any():
                raise RuntimeError("a table filled up, which the paper's never does")
            results[opponent, teach] = Curves(wins / GAMES_PER_PHASE, positions)
    return results


@functools.partial(jax.jit, static_argnums=(0, 1))
def _sweep(opponent: str, teach: bool, seeds: jax.Array, schedules: jax.Array) -> tuple[jax.Array, ...]:
    run = functools.partial(_one_run, opponent, teach)
    return jax.vmap(jax.vmap(run, (0, None)), (None, 0))(jax.vmap(jax.random.key)(seeds), schedules)


def _one_run(opponent: str, teach: bool, key: jax.Array, rates: jax.Array) -> tuple[jax.Array, ...]:
    """For each round: the greedy games won, the size of the table, and the moves that it had no room for."""
    game = jaxgames.make("connect_four")
    other = load(opponent, game)
    capacity = 20 * GAMES_PER_PHASE * len(rates)
    agent = TabularQ(game, other, discount=0.9, seat=0, batch_size=1, capacity=capacity)
    epsilons = jnp.repeat(jnp.float32([1, 0] if teach else [1]), GAMES_PER_PHASE)

    def play_round(state: TabularState, inputs: tuple[jax.Array, jax.Array]) -> tuple[TabularState, tuple]:
        (learning_key, test_key), rate = jax.random.split(inputs[0]), inputs[1]

        def learn(state: TabularState, inputs: tuple[jax.Array, jax.Array]) -> tuple[TabularState, jax.Array]:
            state, metrics = agent.replace(learning_rate=rate, exploration=inputs[1]).update(state, inputs[0])
            return state, metrics["training_return"]

        state, returns = lax.scan(learn, state, (jax.random.split(learning_key, len(epsilons)), epsilons))
        if teach:
            greedy_returns = returns[GAMES_PER_PHASE:]
        else:  # The table does not change, so these games can be played in parallel.
            greedy_returns = play_games(game, [agent.policy(state), other], test_key, GAMES_PER_PHASE)[0][
                :, 0
            ]
        return state, (jnp.sum(greedy_returns > 0), state.table.positions.size, state.unstored)

    return lax.scan(play_round, agent.init(key), (jax.random.split(key, len(rates)), rates))[1]
