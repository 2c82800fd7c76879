"""Counterfactual regret minimisation, over the whole tree of a small game."""

import functools
from typing import Any, Literal

import chex
import jax
import jax.numpy as jnp
from flax import struct

from jaxgames._internal import control_flow
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.core.game_checks import require_game
from jaxgames.agents.core.learner import Metrics
from jaxgames.agents.core.registry import register_learner
from jaxgames.agents.runs.settings import SELF_PLAY, check_settings, count, number, one_of, setting
from jaxgames.core import Game
from jaxgames.errors import InputError
from jaxgames.trees.sequence_form import SeatTree, leaf_values, normalised
from jaxgames.trees.strategies import TreePolicy
from jaxgames.trees.tree import tree_of

Variant = Literal["plus", "discounted"]
SOLVING_ITERATIONS = 10_000


class CFRState(struct.PyTreeNode):
    """Each table is a float32[sets, width] for each seat, with the legal actions from the lowest up.

    Attributes:
        regrets: The cumulative counterfactual regrets.
        totals: The weighted sum of the strategies so far, each times the seat's own reach.
        games: int32[], the iterations so far.
    """

    regrets: tuple[jax.Array, ...]
    totals: tuple[jax.Array, ...]
    games: jax.Array


def _unused(learner: "CFR") -> dict[str, str]:
    is_plus = learner.variant == "plus"
    return SELF_PLAY | dict.fromkeys(("alpha", "beta", "gamma") * is_plus, "variant is plus")


@register_learner(
    "cfr",
    run_defaults={"games": 1000, "evaluations": 10, "evaluation_games": 1000},
    unused=_unused,
    unit="iterations",
)
class CFR(PyTreeNode):
    """CFR+ (Tammelin, 2014) and discounted CFR (Brown and Sandholm, 2019), for a game with `all_starts`.

    An iteration updates each seat in turn, and counts as one of the `games`. It draws nothing, so every seed
    gives the same result. With two seats, the average policy approaches a Nash equilibrium.
    """

    game: Game = struct.field(pytree_node=False)
    batch_size: int = setting(1, "Iterations in each update.", count(10**6), static=True)
    variant: Variant = setting(
        "plus",
        "CFR+ drops negative regrets, and weights iteration t by t in the average. Discounted CFR follows α, "
        "β and γ.",
        one_of(Variant),
        static=True,
    )
    alpha: chex.Numeric = setting(1.5, "α: positive regrets are scaled by tᵅ / (tᵅ + 1).", number(-100, 100))
    beta: chex.Numeric = setting(0.0, "β: negative regrets are scaled by tᵝ / (tᵝ + 1).", number(-100, 100))
    gamma: chex.Numeric = setting(2.0, "γ: iteration t has the weight tᵞ in the average.", number(0, 100))

    def init(self, key: jax.Array) -> CFRState:
        """Builds the game's tree, unless that has been done, and starts from the uniform policy.

        Args:
            key: A random key, which is not needed.

        Returns:
            The state, with the `regrets`, the `totals` of the strategies, and the iterations as `games`.

        Raises:
            InputError: A setting is invalid, the game has no tree, or its states forget what a seat has seen.
        """
        require_game(self.game, Game, "CFR")
        check_settings(self)
        if tree_of(self.game).finder.game != self.game:
            raise InputError(
                f"a state of {self.game.name} does not tell all that its mover has seen and done, which "
                "CFR's player needs; keep the actions so far in the state, or give CFR with_history(game)"
            )
        regrets, totals = (
            tuple(jnp.zeros(x.legal.shape, jnp.float32) for x in self._seats) for _ in range(2)
        )
        return CFRState(regrets, totals, jnp.int32(0))

    def update(self, state: CFRState, key: jax.Array) -> tuple[CFRState, Metrics]:
        """Makes `batch_size` iterations.

        Args:
            state: The learner's state.
            key: A random key, which is not needed.

        Returns:
            The new state, and no metrics. A run logs `nash_conv`.
        """
        return control_flow.fori_loop(0, self.batch_size, lambda _, x: self._iteration(x), state), {}

    def policy(self, state: CFRState) -> TreePolicy:
        """Makes the player of the average policy.

        Args:
            state: The learner's state.

        Returns:
            A policy with `action_probabilities(state)`.
        """
        tables = [normalised(x, seat.legal) for x, seat in zip(state.totals, self._seats, strict=True)]
        return TreePolicy(self.game, jnp.concatenate(tables))

    def _iteration(self, state: CFRState) -> CFRState:
        def matched(mover: int) -> tuple[jax.Array, jax.Array]:
            """Regret matching (Hart and Mas-Colell, 2000), and the reach of that strategy."""
            strategy = normalised(jnp.maximum(regrets[mover], 0), seats[mover].legal)
            return strategy, seats[mover].reach(strategy)

        seats, regrets, totals = self._seats, [*state.regrets], [*state.totals]
        positive, negative, earlier = self._discounts(jnp.float32(state.games + 1))
        strategies, reaches = map(list, zip(*map(matched, range(len(seats))), strict=True))
        for mover, seat in enumerate(seats):
            added = regrets[mover] + _regrets(seat, strategies[mover], leaf_values(seats, mover, reaches))
            regrets[mover] = added * jnp.where(added > 0, positive, negative)
            totals[mover] = earlier * totals[mover] + reaches[mover][1:].reshape(seat.legal.shape)
            reaches[mover] = matched(mover)[1]
        return CFRState(tuple(regrets), tuple(totals), state.games + 1)

    def _discounts(self, iteration: jax.Array) -> tuple[Any, Any, jax.Array]:
        """Of the positive regrets, of the negative ones, and of the earlier strategies."""
        if self.variant == "plus":
            return 1.0, 0.0, 1 - 1 / iteration
        positive, negative = (jax.nn.sigmoid(x * jnp.log(iteration)) for x in (self.alpha, self.beta))
        return positive, negative, (1 - 1 / iteration) ** self.gamma

    @property
    def _seats(self) -> tuple[SeatTree, ...]:
        return tree_of(self.game).seats


@functools.lru_cache(16)
def solved(game: Game, iterations: int = SOLVING_ITERATIONS) -> TreePolicy:
    """The average policy of discounted CFR. For a poker game that takes less time than compiling it."""
    learner = CFR(game, iterations, "discounted")
    with jax.core.eval_context():
        return jax.jit(lambda key: learner.policy(learner.update(learner.init(key), key)[0]))(
            jax.random.key(0)
        )


def _regrets(seat: SeatTree, strategy: jax.Array, paid: jax.Array) -> jax.Array:
    """Each action's counterfactual value, less its information set's (Zinkevich and others, 2007)."""
    values = seat.backed_up(paid, lambda sets, x: (strategy[sets] * x).sum(axis=1))[1]
    return jnp.where(seat.legal, values - (strategy * values).sum(axis=1, keepdims=True), 0)
