"""One run of the Othello study: training, with test matches between its epochs."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal.batching import anywhere
from jaxgames.agents import MLP, MinMaxRL, NGNet, load
from jaxgames.agents.core.training import train_in_stages
from jaxgames.agents.search.minmax import MinMaxPolicy, PolicyPerSeat
from jaxgames.boards.othello.game import Othello
from jaxgames.core import Policy

GAME = Othello()
BLACK, WHITE = 0, 1
NOISE, WIDTH, BATCH = 0.04, 1.6, 10
PREDICTED_AT = (10, 30, 50)
"""The plies at which Black's estimate is recorded."""

Rates = tuple[float, float]
"""For the output weights, and for the centres or the hidden layer."""


class Pairing(NamedTuple):
    seat: int
    opponent: str
    plies: int = 2

    @property
    def name(self) -> str:
        return f"{('black', 'white')[self.seat]} against {self.opponent}" + " at one ply" * (self.plies == 1)


@dataclasses.dataclass(frozen=True)
class Experiment:
    rival: str
    """Whose tuned rates it takes: "ngnet", "td", "td_one_ply" or "mlp"."""
    pairings: tuple[Pairing, ...]
    scheme: Any = "rl1"
    seat: int = BLACK
    units: int = 100

    @property
    def opponents(self) -> list[str]:
        return sorted(
            {pairing.opponent for pairing in self.pairings} | ({"hp1"} if self.scheme == "rl2" else set())
        )

    def learner(self, rates: Rates, games: int) -> MinMaxRL:
        return MinMaxRL(
            GAME,
            MLP(self.units) if self.rival == "mlp" else NGNet(self.units, WIDTH),
            self.scheme,
            opponent=load("hp1", GAME) if self.scheme == "rl2" else None,
            seat=self.seat if self.scheme == "rl2" else None,
            update_rule="td" if self.rival.startswith("td") else "mmrl",
            search_plies=1 if self.rival == "td_one_ply" else 2,
            learning_rate=rates[0],
            hidden_learning_rate=rates[1],
            decay_games=float(games),
            noise=NOISE,
            batch_size=BATCH,
        )


class Plan(NamedTuple):
    games: int
    tests: int
    test_games: int


def run_experiment(
    experiment: Experiment, rates: Rates, plan: Plan, seed: int, check_stop: Callable[[], None]
) -> dict[str, Any]:
    """For each pairing: its score and discs in each test, and the last test's estimates and results."""
    learner, key = experiment.learner(rates, plan.games), jax.random.key(seed)
    test_keys = jax.random.split(jax.random.fold_in(key, 2**31), (plan.tests, len(experiment.pairings)))
    found: dict[str, Any] = {pairing.name: {"score": [], "discs": []} for pairing in experiment.pairings}
    for (_, state, _), keys in zip(
        train_in_stages(learner, key, plan.games, plan.tests), test_keys, strict=True
    ):
        check_stop()
        both = learner.policy(state)
        for pairing, test_key in zip(experiment.pairings, keys, strict=True):
            player = both.policies[pairing.seat] if isinstance(both, PolicyPerSeat) else both
            discs, leads, estimates = jax.device_get(
                play_test(
                    player.replace(plies=pairing.plies),
                    load(pairing.opponent, GAME),
                    pairing.seat,
                    test_key,
                    plan.test_games,
                )
            )
            record = found[pairing.name]
            record["score"].append(round(float(np.sign(leads).mean() + 1) / 2, 4))
            record["discs"].append(round(float(discs.mean()), 2))
            record["finite"] = all(bool(np.isfinite(leaf).all()) for leaf in jax.tree.leaves(state.params))
            if pairing == Pairing(BLACK, "hp1") and record["finite"]:
                record["leads"], record["estimates"] = leads.tolist(), np.float64(estimates).round(1).tolist()
    return found


@functools.partial(jax.jit, static_argnames="games")
def play_test(
    player: MinMaxPolicy, opponent: Policy, seat: int, key: jax.Array, games: int
) -> tuple[Any, ...]:
    """Each game's final discs and lead for the player, and its estimates as [len(PREDICTED_AT), games].

    Unlike `jaxgames.match`, it compiles once for both seats.
    """

    def ply(carry: tuple[Any, ...]) -> tuple[Any, ...]:
        number, states, recorded = carry
        keys = jax.random.split(jax.random.fold_in(key, number), games)
        actions = lax.cond(
            number % 2 == seat,
            lambda: jax.vmap(player)(states, keys),
            lambda: jax.vmap(opponent)(states, keys),
        )
        now = (number == jnp.array(PREDICTED_AT))[:, None]
        recorded = jax.tree.map(lambda rows, row: jnp.where(now, row, rows), recorded, states)
        return number + 1, jax.vmap(GAME.step)(states, actions), recorded

    start = jax.vmap(GAME.init)(jax.random.split(key, games))
    blank = jax.tree.map(lambda row: lax.broadcast(row, (len(PREDICTED_AT),)), start)
    _, final, recorded = lax.while_loop(
        lambda carry: anywhere(~carry[1].terminated), ply, (jnp.int32(0), start, blank)
    )
    discs = jax.vmap(GAME.scores)(final)
    estimates = jax.vmap(jax.vmap(lambda state: player.value(state, jnp.int32(seat))))(recorded)
    return discs[:, seat], discs[:, seat] - discs[:, 1 - seat], estimates
