"""A critic that sees the hidden cards. It serves only the training, so the player cannot lean on them."""

from typing import Any, NamedTuple

import jax

from jaxgames._internal.batching import computed_once
from jaxgames.agents.models.applying import apply_network, init_network
from jaxgames.agents.models.dense import Dense, squashed
from jaxgames.core import Game


class CentralCritic(NamedTuple):
    """An MLP from `observe_all` to the mover's value."""

    game: Game
    units: int
    layers: int

    def init(self, key: jax.Array) -> Any:
        return init_network(self._network, key, self._inputs(jax.vmap(self.game.init)(key[None])))[0]

    def values(self, params: Any, states: Any) -> jax.Array:
        """float32[batch]"""
        return apply_network(self._network, params, None, self._inputs(states))[1]

    @property
    def _network(self) -> Dense:
        return Dense(0, self.units, self.layers)

    def _inputs(self, states: Any) -> jax.Array:
        return computed_once(jax.vmap(lambda state: squashed(self.game.observe_all(state)))(states))
