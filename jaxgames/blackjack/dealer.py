"""The dealer's turn."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import bits, control_flow
from jaxgames._internal.batching import anywhere, select
from jaxgames.blackjack.shoe import DEALER_WORDS, Shoe
from jaxgames.blackjack.state import SOFT, TOTAL, BlackjackState, hand_of, trail_bit, with_card

_MOST_HITS = 11  # Two aces take five more, to a soft 17, and then a 5 and five aces.


class _Turn(NamedTuple):
    word_number: jax.Array
    hand: jax.Array
    hits: jax.Array
    shoe: Shoe


def play_dealer(
    state: BlackjackState, seed: jax.Array, hit_soft_17: bool, wanted: jax.Array
) -> tuple[jax.Array, jax.Array, Shoe]:
    """If `wanted`, the dealer hits until 17. Returns its total, the trail of its hits, and the shoe."""

    def must_hit(hand: jax.Array) -> jax.Array:
        return wanted & ((hand & TOTAL < 17) | ((hand == 17 | SOFT) & hit_soft_17))

    def hit(turn: _Turn) -> _Turn:
        card, shoe = turn.shoe.draw(bits.nth_word(seed, turn.word_number), wanted=must_hit(turn.hand))
        hand = with_card(turn.hand, card)
        hand, hits = select(must_hit(turn.hand), (hand, turn.hits | trail_bit(hand)), (turn.hand, turn.hits))
        return _Turn(turn.word_number + 1, hand, hits, shoe)

    def in_a_loop(turn: _Turn) -> _Turn:
        return control_flow.while_loop(lambda turn: anywhere(must_hit(turn.hand)), hit, turn)

    def unrolled(turn: _Turn) -> _Turn:
        """One kernel. In a loop, a GPU would wait for its host after each card."""
        return control_flow.fori_loop(0, _MOST_HITS, lambda _, turn: hit(turn), turn, unroll=True)

    start = _Turn(
        jnp.uint32(DEALER_WORDS), hand_of(state.up_card, state.hole_card), jnp.uint32(0), state.shoe
    )
    _, hand, hits, shoe = lax.platform_dependent(start, cpu=in_a_loop, default=unrolled)
    return hand & TOTAL, hits, shoe
