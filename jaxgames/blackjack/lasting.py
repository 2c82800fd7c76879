"""A shoe that lasts: with `penetration`, an episode is many rounds, and each opens with a bet."""

import dataclasses
import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.control_flow import varying_like
from jaxgames.blackjack.rules import BlackjackRules
from jaxgames.blackjack.shoe import DECK, FiniteShoe, LastingShoe, Shoe
from jaxgames.blackjack.state import BETTING, BlackjackState, Sitting, flag_if
from jaxgames.core import Game, Integer, action_code
from jaxgames.core.game import Ledger
from jaxgames.errors import InputError
from jaxgames.status import TERMINATED

_MOST_SHOWN = 14  # Two cards of split aces, the hole card and the dealer's hits.


@dataclasses.dataclass(frozen=True)
class LastingRules(BlackjackRules):
    """Without `penetration`, each method is that of a lone round."""

    @property
    def has_rounds(self) -> bool:  # type: ignore[override]
        """Whether the shoe lasts."""
        return self.penetration is not None

    @property
    def full_counts(self) -> np.ndarray:
        """int[10]: the cards of each value in the full shoe, aces first. The infinite deck counts as one."""
        return np.array(DECK) * (self.decks or 1)

    @property
    def max_steps(self) -> int:
        """The most actions in a round, or in a shoe."""
        # A round deals at least as many cards as it takes steps.
        return super().max_steps + self._cut

    @functools.cached_property
    def typical_steps(self) -> int:
        return 2 + self._cut // 2

    def full_shoe(self) -> Shoe:
        shoe = super().full_shoe()
        return LastingShoe(FiniteShoe.full(self.decks or 0), FiniteShoe.full(0)) if self.has_rounds else shoe

    def init(self, key: jax.Array) -> BlackjackState:
        """Deals a round or, with `penetration`, shuffles the shoe and waits for a bet.

        Args:
            key: A PRNG key, which picks a round's four cards.

        Returns:
            The state before the first action. It is unfinished, even if someone has a natural.
        """
        if not self.has_rounds:
            return super().init(key)
        blank = self.dealt(0, 0, 0, 0, shoe=self.full_shoe())
        return varying_like(replace(blank, hand=jnp.uint32(0), status=jnp.uint32(BETTING)), key)

    def dealt(self, first: Any, second: Any, up_card: Any, hole_card: Any, *, shoe: Shoe) -> BlackjackState:
        state, zero = super().dealt(first, second, up_card, hole_card, shoe=shoe), jnp.float32(0)
        if not self.bets:
            return state
        return replace(
            state, sitting=Sitting(jnp.float32(self.bets[0]), FiniteShoe.full(0), jnp.uint32(0), zero, zero)
        )

    def step(self, state: Any, action: Integer, key: jax.Array | None = None) -> BlackjackState:
        """Plays an action. If that ends the player's last hand, the dealer plays and the round is paid.

        Args:
            state: One game. A finished one ignores the action and pays nothing.
            action: A scalar: the index of one of `action_names`. An illegal one loses every stake on the
                table, or between rounds the smallest bet, and ends the game.
            key: A PRNG key, which picks the cards that this step deals.

        Returns:
            The next state. Its `rewards` are the money won.

        Raises:
            TypeError: If there is no key, or the state or the action is a batch.
        """
        if not self.bets or key is None:
            return super().step(state, action, key)
        code = action_code(action)
        bets = state.is_betting & ~state.terminated & self._is_legal(state, code)
        played = super().step(replace(state, status=state.status | flag_if(bets, TERMINATED)), action, key)
        bet = sum(jnp.where(code == x, jnp.float32(y), 0) for x, y in enumerate(self.bets, len(self.plays)))
        reached = select(
            bets, *computed_once((self._opened(state, bet, key), self._settled(state, computed_once(played))))
        )
        return select(state.terminated, replace(state, payout=played.payout), reached)

    def observe(self, state: Any, player: Integer | None = None) -> jax.Array:
        """What the player sees.

        Args:
            state: One game.
            player: The seat, which can only be 0.

        Returns:
            An int32 vector: the hand's total, the up-card, and whether an ace counts as 11. The casino rules
            add six entries about naturals, doubles and splits, and `surrender` and `insurance` one each.
            `penetration` adds the bet, the number of unseen cards, and the cards of each value that the last
            step turned up. `observation="counts"` adds `unseen(state)`.
        """
        seen = super().observe(state, player)
        if not self.has_rounds:
            return seen
        in_round, unseen = jnp.append(seen, jnp.int32(state.sitting.bet)), _unseen(state, state.shoe.cards)
        parts = [jnp.where(state.is_betting, 0, in_round), jnp.int32(unseen.size)[None]]
        parts += [state.sitting.shown.counts()] + [unseen.counts()] * (self.observation == "counts")
        return jnp.concatenate(parts)

    def unseen(self, state: Any) -> jax.Array:
        """Counts the cards that the player has not seen since the shuffle, the hole card among them.

        Args:
            state: One game with `penetration`.

        Returns:
            int32[10]: the cards of each value, aces first. `blackjack.expected_return` takes them.

        Raises:
            InputError: If the shoe does not last.
        """
        if not self.has_rounds:
            raise InputError("unseen needs a shoe that lasts; set penetration, such as 0.75")
        state.require_one_game()
        return _unseen(state, state.shoe.cards).counts()

    def position_key(self, state: BlackjackState) -> jax.Array:
        return Game.position_key(self, state) if self.has_rounds else super().position_key(state)

    @property
    def _cut(self) -> int:
        """No round starts once this many cards are dealt."""
        return math.ceil(round((self.penetration or 0) * self.full_counts.sum(), 6))

    @property
    def _highest_seen(self) -> tuple[int, ...]:
        if not self.bets:
            return super()._highest_seen
        full = self.full_counts
        counts = full.tolist() * (self.observation == "counts")
        return *super()._highest_seen, self.bets[-1], full.sum(), *np.minimum(full, _MOST_SHOWN), *counts

    def _opened(self, state: Any, bet: Any, key: jax.Array) -> BlackjackState:
        full = FiniteShoe.full(self.decks or 0)
        dealt = self._deal(state.shoe.with_discards(full), key)
        return replace(dealt, sitting=state.sitting._replace(bet=bet, shown=_shown(full, dealt)))

    def _settled(self, state: Any, played: Any) -> BlackjackState:
        """From a lone round's step, which ends the game and pays for a stake of 1."""
        sitting, (cards, discards) = state.sitting, (played.shoe.cards, played.shoe.discards)
        smallest, ended = jnp.float32((self.bets or [1])[0]), played.terminated
        bet = jnp.where(state.is_betting, smallest, sitting.bet)
        paid = jnp.where(state.is_betting, jnp.maximum(played.payout, -1), played.payout) * bet
        was_refilled = (discards.size == 0) & (sitting.rounds > 0)
        is_over = played.forfeited | was_refilled | (cards.size <= int(self.full_counts.sum()) - self._cut)
        status = played.status & ~flag_if(~is_over, TERMINATED) | flag_if(ended & ~played.forfeited, BETTING)
        reached = replace(played, status=status, payout=paid)
        sitting = Sitting(
            sitting.bet,
            _shown(_face_down(state), reached),
            sitting.rounds + jnp.uint32(ended),
            sitting.staked + jnp.where(ended, bet, 0),
            sitting.squares + paid**2,
        )
        return replace(reached, sitting=sitting)

    def _ledger(self, state: Any) -> Ledger:
        return Ledger(jnp.float32(state.sitting.rounds), state.sitting.staked, state.sitting.squares)

    def _network_inputs(self, state: Any) -> jax.Array | None:
        """Thermometer codes for the round. A count matters as a share of the unseen cards."""
        if not self.bets:
            return None
        seen, full = self.observe(state), self.full_counts
        levels = [np.arange(x) for x in super()._highest_seen] + [np.array([0, *self.bets[:-1]])]
        entries = np.repeat(np.arange(len(levels)), list(map(len, levels)))
        size, shown, counts = jnp.split(jnp.float32(seen[len(levels) :]), [1, 11])
        parts = [jnp.float32(seen[entries] > np.concatenate(levels).astype(np.int32)), shown]
        parts += [4 * size / np.float32(full.sum()) - 2]
        if self.observation == "counts":
            excess = counts * np.float32(full.sum()) / jnp.maximum(size, 1) - np.float32(full)
            parts += [excess / np.sqrt(np.float32(full))]
        return jnp.concatenate(parts)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class FlatBets:
    """Makes the smallest bet, and leaves the rest to a player of lone rounds."""

    game: Any = dataclasses.field(metadata={"static": True})
    player: Any

    def __call__(self, state: BlackjackState, key: jax.Array) -> jax.Array:
        action = self.player(replace(state, status=state.status & ~BETTING, sitting=None), key)
        return jnp.where(state.is_betting, len(self.game.plays), action).astype(jnp.int32)


def with_flat_bets(make: Callable[..., Any]) -> Callable[..., Any]:
    """`make(game, ...)` gives a player of lone rounds. The result suits a shoe that lasts too."""

    def made(game: Any, *more: Any) -> Any:
        player = make(lone_round(game), *more)
        return FlatBets(game, player) if game.has_rounds else player

    return made


def lone_round(game: Any) -> Any:
    """The same rules, with a shuffle before each round."""
    return replace(game, penetration=None, bets=None, observation="cards")


def _unseen(state: BlackjackState, cards: FiniteShoe) -> FiniteShoe:
    return cards.put_back(state.hole_card, ~state.is_betting)


def _face_down(state: Any) -> FiniteShoe:
    """With the discards, so that shuffling them in changes nothing."""
    return _unseen(state, jax.tree.map(jnp.add, state.shoe.cards, state.shoe.discards))


def _shown(before: FiniteShoe, reached: BlackjackState) -> FiniteShoe:
    return jax.tree.map(jnp.subtract, before, _face_down(reached))
