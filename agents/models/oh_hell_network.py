"""A network for Oh Hell whose weights suit every number of players, tricks and hands."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn

from jaxgames.agents.core.game_checks import require_game
from jaxgames.agents.models.modules import register_network
from jaxgames.agents.models.suit_features import SuitInputs, joined, suit_inputs
from jaxgames.agents.models.suit_network import SuitNetwork
from jaxgames.cards.core.card_set import CARDS
from jaxgames.cards.core.state import BIDDING, FEWEST_SEATS, MOST_SEATS, CardState
from jaxgames.cards.core.tricks import LOWEST_TRUMP
from jaxgames.cards.oh_hell.game import OhHell

_MOST_BIDS = (CARDS - 1) // FEWEST_SEATS + 1


@register_network("oh_hell")
class OhHellNetwork(nn.Module):
    """`SuitNetwork` over inputs of one size for every table. It plays each hand without regard to the score.

    Attributes:
        suit_units: The width of the layers for each suit.
        units: The width of the layers for the whole hand.
    """

    suit_units: int = 48
    units: int = 128

    @nn.nowrap
    def observe(self, game: OhHell, state: CardState) -> tuple[SuitInputs, jax.Array]:
        """What the mover knows, and the cards in its hand."""
        require_game(game, OhHell, "the network oh_hell")
        inputs, held = suit_inputs(game, state), state.hand(state.mover).size()
        at_others = [inputs.at_others[place - 1] for place in _places(game)[1:]]
        return inputs.replace(table=_table(game, state, held), at_others=at_others), jnp.float32(held)

    @nn.compact
    def __call__(self, observed: tuple[SuitInputs, jax.Array]) -> tuple[jax.Array, jax.Array]:
        """The logits, float32[batch, num_actions], and the mover's values, float32[batch]."""
        (inputs, held), calls = observed, _MOST_BIDS + 2
        suits = SuitNetwork(CARDS + calls, self.suit_units, self.units)
        logits, values = suits(inputs.replace(calls=(None,) * calls))
        # A parabola around the expected tricks carries what one size of hand teaches over to the others.
        bids, share, sharpness = (
            np.arange(len(inputs.calls), dtype=np.float32),
            logits[:, -2:-1],
            logits[:, -1:],
        )
        misses = bids[None] - held[:, None] * nn.sigmoid(share - 1)
        for_bids = logits[:, CARDS : CARDS + len(bids)] - nn.softplus(sharpness - 2) * misses**2
        return jnp.concatenate([logits[:, :CARDS], for_bids], axis=1), values


def _places(game: OhHell) -> np.ndarray:
    """int32[5]: after the mover, with the previous seat always last. A smaller table repeats that seat."""
    return np.minimum(np.arange(MOST_SEATS, dtype=np.int32), game.num_players - 1)


def _table(game: OhHell, state: CardState, held: jax.Array) -> jax.Array:
    def steps(value: Any, *levels: int) -> jax.Array:
        return (jnp.atleast_1d(value)[:, None] > np.array([levels], np.int32)).ravel()

    players, places = game.num_players, _places(game)
    seats, is_new = state.seat_after(state.mover, places), np.float32(np.diff(places, prepend=-1))
    has_bid, bids, tricks = game.has_target(state, seats), game.target(state, seats), state.tricks(seats)
    needs, cards = bids - tricks, jnp.float32(held)
    wanted = jnp.where(has_bid, jnp.float32(jnp.maximum(needs, 0)), cards / players) @ is_new
    unseen = jnp.float32(game.unseen(state, state.mover).size())
    return joined(
        steps(players, 3, 4),
        state.phase == BIDDING,
        state.mover == state.dealer,
        steps(state.on_table, 0, 1, 2, 3),
        steps(held, 1, 2, 3, 4, 6),
        cards / 8,
        cards * (players - 1) / jnp.maximum(unseen, 1),  # About how likely an unseen card is to be in play.
        game.to_beat(state) > LOWEST_TRUMP,
        jnp.clip((wanted - cards) / 2, -2, 2),
        (wanted - cards) / jnp.maximum(cards, 1),
        has_bid,
        steps(needs, -1, 0, 1, 2),
        needs > held,
        jnp.clip(jnp.float32(needs) / jnp.maximum(cards, 1), -1, 1.5),
        jnp.float32(bids) / 4,
        jnp.float32(tricks) / 4,
        (state.on_table > 0) & (state.best_seat == seats[1:]),
        places[1:] + state.on_table < players,
    )
