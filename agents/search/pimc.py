"""Perfect-information Monte Carlo (PIMC) search for the card games."""

from typing import Any

import chex
import jax
import jax.numpy as jnp
from flax import struct
from jax import lax

from jaxgames._internal import control_flow
from jaxgames._internal.batching import anywhere, select
from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.core.game_checks import require_game
from jaxgames.agents.models.actor_critic import NetworkPolicy
from jaxgames.agents.players.cards import or_basic_pre_play
from jaxgames.cards.core.state import PLAYING, CardState
from jaxgames.cards.game import TrickGame
from jaxgames.cards.thesis_game import ThesisGame
from jaxgames.core import Policy
from jaxgames.errors import InputError, check_count
from jaxgames.memory import refuse_memory
from jaxgames.policies import hold_as_pytree


class DealSearchPolicy(PyTreeNode):
    """Perfect-information Monte Carlo (PIMC) search: rollouts of a few cards on sampled determinizations.

    Each determinization comes from `game.resample_hidden`, and every candidate is rolled out on it to the end
    of the hand. A card's score is the mover's mean tricks, plus `trust` times the guide's value for it. Under
    the full rules, a guide that PPO or KLENT trained makes the choices before the first trick. With any other
    guide, `basic` does.

    Attributes:
        game: Euchre or Sergeant-Major, in which every trick is a gain.
        guide: A player with `action_values`, or one that PPO trained, whose values are then its
            log-probabilities. Its best cards are the candidates.
        playout: The rollout policy, in all the seats.
        candidates: The most cards to try, up to the size of a hand.
        deals: The number of determinizations for each move.
        trust: The weight of the guide's values, which have no sampling noise.
    """

    game: TrickGame = struct.field(pytree_node=False)
    guide: Any
    playout: Policy
    candidates: int = struct.field(pytree_node=False, default=4)
    deals: chex.Numeric = 32
    trust: chex.Numeric = 1.0

    def __post_init__(self) -> None:
        hold_as_pytree(self, "playout")

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        """Chooses the candidate with the highest score.

        Args:
            state: The state of one game. `jax.vmap` batches it.
            key: A random key, for the determinizations and the rollouts.

        Returns:
            int32[], the action.
        """
        self._check_settings()
        preferences = getattr(self.guide, "action_values", None) or self.guide.log_probabilities
        values, cards = lax.top_k(preferences(state), self.candidates)
        card = self._search(state, values, cards, key)
        return card if isinstance(self.guide, NetworkPolicy) else or_basic_pre_play(self.game, state, card)

    def _search(self, state: CardState, values: jax.Array, cards: jax.Array, key: jax.Array) -> jax.Array:
        is_playable = jnp.isfinite(values)
        cards = jnp.where(is_playable, cards, cards[0])
        has_choice = (is_playable.sum() > 1) & (state.phase == PLAYING)

        def add_deal(number: jax.Array, totals: jax.Array) -> jax.Array:
            deal_key, play_key = jax.random.split(jax.random.fold_in(key, number))
            deal = self.game.resample_hidden(state, state.current_player, deal_key)
            return totals + jax.vmap(self._rollout, (None, 0, None, None))(deal, cards, has_choice, play_key)

        deals = jnp.int32(self.deals)
        totals = control_flow.fori_loop(
            0, jnp.where(anywhere(has_choice), deals, 0), add_deal, jnp.zeros(self.candidates, jnp.int32)
        )
        best = jnp.where(
            is_playable, jnp.float32(totals) / jnp.float32(deals) + self.trust * values, -jnp.inf
        ).argmax()
        return cards[best]

    def _rollout(self, deal: CardState, card: jax.Array, wanted: jax.Array, key: jax.Array) -> jax.Array:
        """The mover's tricks at the end of the hand. Only the tricks are played, so no next hand is dealt."""

        def play(carry: tuple[jax.Array, CardState, jax.Array]) -> tuple[jax.Array, CardState, jax.Array]:
            number, state, is_over = carry
            reached = self.game._play(state, self.playout(state, jax.random.fold_in(key, number)))
            return number + 1, *select(is_over, (state, is_over), reached)

        state, is_over = self.game._play(deal, card)
        start = jnp.int32(0), state, is_over | ~wanted | (deal.phase != PLAYING)
        most = self.game.num_players * self.game.hand_size
        end = control_flow.while_loop(lambda carry: anywhere(~carry[2]) & (carry[0] < most), play, start)[1]
        return end.tricks(deal.current_player)

    def _check_settings(self) -> None:
        refuse_memory("the search DealSearchPolicy", self.guide, self.playout)
        require_game(self.game, TrickGame, "search over deals")
        if not (hasattr(self.guide, "action_values") or isinstance(self.guide, NetworkPolicy)):
            raise InputError("the guide of a search over deals needs action_values, as a card network has")
        check_count("candidates", self.candidates, self.game.hand_size)
        if not isinstance(self.game, ThesisGame):
            raise InputError(
                f"search over deals counts a seat's tricks, which do not decide {self.game.name}"
            )
        if isinstance(self.deals, int | float):
            check_count("deals", self.deals, 2**20)
