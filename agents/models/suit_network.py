"""A network for the trick-taking games that treats the four suits alike."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn

from jaxgames._internal.batching import computed_once
from jaxgames.agents.core.game_checks import require_game
from jaxgames.agents.models.modules import register_network
from jaxgames.agents.models.suit_features import SuitInputs, card_features, suit_features, suit_inputs
from jaxgames.cards.core.card_set import CARDS, JACK, RANKS
from jaxgames.cards.core.state import CardState
from jaxgames.cards.game import TrickGame
from jaxgames.errors import InputError

_FEWEST_CALLS = 11
"""The output layer has at least this many, so that one network suits each rule set of a game."""


@register_network("suits")
class SuitNetwork(nn.Module):
    """A flax module for the card games, which applies the same layers to each suit.

    It reads each suit, pools the four with the state of the game, and reads each again in that light. A
    card's logit is then a sum of its features, such as being the highest left, with its suit's weights.

    Attributes:
        num_actions: The game's number of actions.
        suit_units: The width of the layers for each suit.
        units: The width of the layers for the whole hand.
    """

    num_actions: int
    suit_units: int = 48
    units: int = 96

    @nn.nowrap
    def observe(self, game: TrickGame, state: CardState) -> SuitInputs:
        """Makes the network's inputs, from what the mover knows.

        Args:
            game: A trick-taking game.
            state: One game's state.

        Returns:
            A pytree of features.
        """
        require_game(game, TrickGame, "the network suits")
        return suit_inputs(game, state)

    @nn.compact
    def __call__(self, inputs: SuitInputs) -> tuple[jax.Array, jax.Array]:
        """Evaluates a batch of positions.

        Args:
            inputs: Those of `observe`, with a leading axis.

        Returns:
            The logits, float32[batch, num_actions], and the mover's values, float32[batch].
        """
        if not isinstance(inputs, SuitInputs):
            raise InputError(
                "the network suits takes the inputs of its own observe, as ppo and klent give it"
            )
        # With the batch as the last axis, a CPU's vector units take every step, and it is a third quicker.
        inputs = computed_once(jax.tree.map(jnp.transpose, inputs))
        actions, cards = inputs.cards + len(inputs.calls), card_features(inputs)
        heads = self.num_actions // actions  # KLENT asks for two.

        def with_context(suits: jax.Array, context: jax.Array) -> jax.Array:
            shared = _Linear(self.suit_units)(context)[:, None]
            return computed_once(nn.relu(_Linear(self.suit_units, has_bias=False)(suits) + shared))

        suits = with_context(suit_features(inputs), inputs.table)
        hand = jnp.concatenate([*_pooled(suits), inputs.table])
        for _ in range(2):
            hand = nn.relu(_Linear(self.units)(hand))
        suits = with_context(suits, hand)

        kinds = 1 + max((call[0] for call in inputs.calls if call), default=0)
        weights = _Linear(heads * (len(cards) + 1 + kinds), is_output=True)(suits)
        overall = _Linear(heads * max(actions - CARDS, _FEWEST_CALLS) + 1, is_output=True)(hand)
        outputs = []
        for own, calls in zip(jnp.split(weights, heads), jnp.split(overall[:-1], heads), strict=True):
            for_cards, for_suit, for_calls = jnp.split(own, [len(cards), len(cards) + 1])
            by_height = computed_once(for_suit + _weighted_sum(for_cards, cards))
            # The joker has a row of `calls` too, since at no trumps it is in no suit. So has a bid of a suit
            # where there are several kinds, since the suits then differ in price.
            as_trump = (by_height[-1] * jnp.float32(inputs.is_trump)).sum(axis=0)
            rows = [as_trump + calls[0]] * (inputs.cards - CARDS)
            for call, row in zip(inputs.calls, calls[len(rows) :], strict=False):
                rows.append(row if call is None else for_calls[call] + row * float(kinds > 1))
            outputs += [_by_action(by_height, inputs), *([jnp.stack(rows)] if rows else [])]
        return computed_once(jnp.concatenate(computed_once(outputs))).T, overall[-1]


class _Linear(nn.Module):
    """A dense layer on the first axis."""

    units: int
    has_bias: bool = True
    is_output: bool = False

    @nn.compact
    def __call__(self, inputs: jax.Array) -> jax.Array:
        start = nn.initializers.zeros if self.is_output else nn.initializers.lecun_normal(-1, -2)
        kernel = self.param("kernel", start, (self.units, len(inputs)), jnp.float32)
        outputs = kernel @ inputs.reshape(len(inputs), -1)
        if self.has_bias:
            outputs += self.param("bias", nn.initializers.zeros, (self.units, 1), jnp.float32)
        return outputs.reshape(self.units, *inputs.shape[1:])


def _pooled(suits: jax.Array) -> tuple[jax.Array, jax.Array]:
    """From [units, 4, batch]: half of the sum over the suits, and the largest."""
    a, b, c, d = jnp.unstack(suits, axis=1)
    return (a + b + c + d) / 2, jnp.maximum(jnp.maximum(a, b), jnp.maximum(c, d))


@jax.custom_vjp
def _weighted_sum(weights: jax.Array, features: list[jax.Array]) -> jax.Array:
    """[heights, 4, batch], from [features, 4, batch]. Both ways it is unrolled, since short sums are slow."""
    return functools.reduce(
        jnp.add, (x[None] * feature for x, feature in zip(weights, features, strict=True))
    )


def _weighted_sum_backwards(features: list[jax.Array], gradient: jax.Array) -> tuple[jax.Array, None]:
    return jnp.stack(computed_once([sum(feature * gradient) for feature in features])), None


_weighted_sum.defvjp(lambda *arguments: (_weighted_sum(*arguments), arguments[1]), _weighted_sum_backwards)


def _by_action(by_height: jax.Array, inputs: SuitInputs) -> jax.Array:
    """From [heights, 4, batch] to [52, batch]. The other suit of a colour is its mirror in the order ♣♦♥♠."""
    lowest = inputs.heights.start
    ranks = by_height[: RANKS - lowest]
    if inputs.has_bowers:
        jack, left, right = (
            by_height[JACK - lowest],
            by_height[RANKS - lowest, ::-1],
            by_height[RANKS + 1 - lowest],
        )
        jack = jnp.where(inputs.is_trump, right, jnp.where(inputs.is_trump[::-1], left, jack))
        ranks = jnp.where(np.arange(lowest, RANKS)[:, None, None] == JACK, jack, ranks)
    return jnp.pad(ranks, ((lowest, 0), (0, 0), (0, 0))).swapaxes(0, 1).reshape(CARDS, -1)
