"""An MLP from a position and a card to Q, split into a common part and a part for each game."""

from typing import Any

import chex
import jax
import jax.numpy as jnp
from flax import linen as nn
from flax import struct

from jaxgames._internal.batching import computed_once
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.models.card_encodings import ENCODINGS, Encoded, Encoding, Inputs, OneHot
from jaxgames.agents.players.cards import or_basic_pre_play
from jaxgames.agents.rollouts.masking import epsilon_greedy
from jaxgames.cards.core.card_set import Cards
from jaxgames.cards.core.state import PLAYING, CardState
from jaxgames.cards.game import TrickGame
from jaxgames.errors import InputError

COMMON = "common"
_PRECISION = "highest"  # A GPU's default rounds to ten bits.


class _FirstLayer(nn.Module):
    """The position's share is the same for each card, and so is computed once."""

    units: int
    start: Any = nn.initializers.lecun_normal()

    @nn.compact
    def __call__(self, inputs: Inputs) -> jax.Array:
        layer = nn.Dense(self.units, False, precision=_PRECISION, kernel_init=self.start, name="position")
        position = layer(inputs.position)
        cards = inputs.cards
        size = cards.size if isinstance(cards, OneHot) else cards.shape[-1]
        weights = self.param("card", self.start, (size, self.units), jnp.float32)
        if isinstance(cards, OneHot):
            return position[None] + _rows(weights, cards.index)
        return position[None] + jnp.dot(cards, weights, precision=_PRECISION)


def _rows(weights: jax.Array, index: jax.Array) -> jax.Array:
    """Zeros for the index past the last. A look-up's gradient is a scatter, which a GPU sums in any order."""

    def looked_up() -> jax.Array:
        rows = jnp.pad(weights, ((0, 1), (0, 0))).at[index]
        return rows.get(mode="promise_in_bounds", wrap_negative_indices=False)

    def multiplied() -> jax.Array:
        return jnp.dot(nn.one_hot(index, len(weights), dtype=jnp.float32), weights, precision=_PRECISION)

    return jax.lax.platform_dependent(cpu=looked_up, default=multiplied)


class _CommonPart(nn.Module):
    units: int

    @nn.compact
    def __call__(self, encoded: Encoded, from_game_part: Any) -> jax.Array:
        bias, weights = (
            self.param(name, nn.initializers.zeros, (self.units,), jnp.float32)
            for name in ("bias", "weights")
        )
        hidden = _FirstLayer(self.units, name="hidden")(encoded.common) + from_game_part + bias[None]
        if encoded.goals is not None:  # Random weights would be noise to a network that has met no goals.
            hidden += _FirstLayer(self.units, nn.initializers.zeros, name="goals")(encoded.goals)
        return jnp.dot(nn.relu(hidden), weights, precision=_PRECISION)


class _GamePart(nn.Module):
    units: int

    @nn.compact
    def __call__(self, inputs: Inputs | None) -> tuple[Any, jax.Array]:
        hidden = 0 if inputs is None else _FirstLayer(self.units, name="hidden")(inputs)
        return hidden, self.param("bias", nn.initializers.zeros, (), jnp.float32)


class CardNetwork(nn.Module):
    """One hidden layer of ReLUs. A game's part has the weights of its own inputs, and the output's bias."""

    units: int

    @nn.compact
    def __call__(self, game: str, encoded: Encoded) -> jax.Array:
        """float32[cards]. Without the game's part, the common one plays alone."""
        has_part = encoded.goals is None and (self.is_initializing() or game in self.variables["params"])
        hidden, bias = _GamePart(self.units, name=game)(encoded.game_specific) if has_part else (0, 0)
        return _CommonPart(self.units, name=COMMON)(encoded, hidden) + bias


class Choice(struct.PyTreeNode):
    """The mover's cards, padded to the size of a whole hand."""

    cards: jax.Array
    is_playable: jax.Array
    encoded: Encoded
    values: jax.Array

    def epsilon_greedy(self, epsilon: chex.Numeric, key: jax.Array) -> jax.Array:
        """The index of a playable card. With no cards left, as at the end, it is the last index."""
        return jnp.minimum(epsilon_greedy(self.values, self.is_playable, epsilon, key), len(self.cards) - 1)


class CardPolicy(PyTreeNode, eq=False):
    """Plays the card of the highest value. `basic` makes any other choice, such as a bid."""

    game: TrickGame = struct.field(pytree_node=False)
    encoding: Encoding = struct.field(pytree_node=False)
    params: dict[str, Any]
    """By part: "common", and the name of each game."""

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        choice = self.choice(state)
        return or_basic_pre_play(self.game, state, choice.cards[choice.epsilon_greedy(0.0, key)])

    def action_values(self, state: Any) -> jax.Array:
        """float32[num_actions]; −∞ for all but the cards that may be played to a trick."""
        choice, blank = self.choice(state), jnp.full(self.game.num_actions, -jnp.inf, jnp.float32)
        counted = choice.is_playable & (state.phase == PLAYING) & ~state.terminated
        return blank.at[choice.cards].max(jnp.where(counted, choice.values, -jnp.inf))

    def choice(self, state: CardState) -> Choice:
        state.require_one_game()
        hand, playable = computed_once((state.hand(state.current_player), self.game.playable(state)))
        slots = jnp.arange(self.game.hand_size, dtype=jnp.int32)
        cards = hand.nth(jnp.where(slots < hand.size(), slots, 0))
        cards = computed_once(jnp.minimum(cards, self.game.num_cards - 1))
        is_playable = (slots < hand.size()) & (playable & Cards.single(cards)).any()
        encoded = ENCODINGS[self.encoding](self.game, state, cards)
        return Choice(cards, is_playable, encoded, self.values(encoded))

    def values(self, encoded: Encoded) -> Any:
        if COMMON not in self.params:
            raise InputError("these weights are one game's part alone; a player needs the common part")
        network = CardNetwork(len(self.params[COMMON]["bias"]))
        return network.apply({"params": self.params}, self.game.name, encoded)
