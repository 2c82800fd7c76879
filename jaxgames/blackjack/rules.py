"""A round of Blackjack. The dealer is part of the game."""

import dataclasses
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jaxgames._internal import bits
from jaxgames._internal.batching import computed_once, select
from jaxgames._internal.bits import u32
from jaxgames._internal.control_flow import varying_like
from jaxgames.blackjack import options
from jaxgames.blackjack.bets import Bet, any_standing, bets_in, insurance_won, money_on_table, winnings
from jaxgames.blackjack.dealer import play_dealer
from jaxgames.blackjack.moves import casino_move, simple_move
from jaxgames.blackjack.shoe import ACE, DEAL_WORDS, REDRAW_WORD, TEN, FiniteShoe, InfiniteShoe, Shoe
from jaxgames.blackjack.state import (
    CAN_DOUBLE,
    CAN_INSURE,
    CAN_SPLIT,
    CAN_SURRENDER,
    DOUBLE,
    HIT,
    INSURE,
    MAX_HANDS,
    NATURAL,
    SOFT,
    SPLIT,
    STAND,
    SURRENDER,
    TOTAL,
    BlackjackState,
    Splits,
    flag_if,
    hand_of,
    trail_bit,
)
from jaxgames.core import Game, Integer, action_code, check_seat
from jaxgames.status import FORFEITED, TERMINATED

OFFERS = {DOUBLE: CAN_DOUBLE, SPLIT: CAN_SPLIT, SURRENDER: CAN_SURRENDER, INSURE: CAN_INSURE}


@dataclasses.dataclass(frozen=True)
class BlackjackRules(Game[BlackjackState]):
    """One round for one seat. `Blackjack` describes the options."""

    rules: str = "simple"
    decks: int | None = None
    hit_soft_17: bool = False
    double_after_split: bool | None = None
    natural_payout: float | None = None
    surrender: bool = False
    insurance: bool = False
    resplit_aces: bool = False
    penetration: float | None = None
    bets: tuple[int, ...] | None = None
    observation: str = dataclasses.field(default="cards", metadata={"changes_play": False})

    num_players = 1

    def __post_init__(self) -> None:
        for keyword, value in options.resolve(dataclasses.asdict(self)).items():
            object.__setattr__(self, keyword, value)

    @property
    def is_casino(self) -> bool:
        """Whether the rules have doubles, splits and the dealer's peek."""
        return self.rules == "casino"

    @property
    def plays(self) -> tuple[int, ...]:
        """What each action of a round does, as an index of `state.ACTION_NAMES`."""
        casino = (DOUBLE, SPLIT) * self.is_casino
        return STAND, HIT, *casino, *[SURRENDER] * self.surrender, *[INSURE] * self.insurance

    def action_of(self, play: int) -> int:
        """Numbers a play.

        Args:
            play: One of `plays`.

        Returns:
            Its action.
        """
        return self.plays.index(play)

    @property
    def num_actions(self) -> int:
        """One for each of `plays`, and then one for each of any `bets`."""
        return len(self.plays) + len(self.bets or ())

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """(3,), or (9,) under the casino rules. Some options add to it."""
        return (len(self._highest_seen),)

    @property
    def max_steps(self) -> int:
        """The most actions in a round: 20, or 79 under the casino rules."""
        # Two aces can take 19 more and then act once; a split 2 and an ace, 18.
        return MAX_HANDS - 1 + MAX_HANDS * 19 + self.insurance if self.is_casino else 20

    @property
    def _highest_seen(self) -> tuple[int, ...]:
        return 31, 10, 1, *(1, 1, 1, 10, 4, 4) * self.is_casino, *[1] * (self.surrender + self.insurance)

    def full_shoe(self) -> Shoe:
        """Makes the shoe that a round starts from.

        Returns:
            The infinite deck, or all the cards of `decks` decks.
        """
        return InfiniteShoe() if self.decks is None else FiniteShoe.full(self.decks)

    def init(self, key: jax.Array) -> BlackjackState:
        """Deals a round.

        Args:
            key: A PRNG key, which picks the four cards.

        Returns:
            The state before the first action. It is unfinished, even if someone has a natural.
        """
        return varying_like(self._deal(self.full_shoe(), key))

    def dealt(self, first: Any, second: Any, up_card: Any, hole_card: Any, *, shoe: Shoe) -> BlackjackState:
        """Starts a round from given cards. Each is a scalar, from 1 for an ace to 10.

        Args:
            first: The player's first card.
            second: The player's second card.
            up_card: The dealer's open card.
            hole_card: The dealer's hidden card.
            shoe: The cards that are left without these four.

        Returns:
            The state before the first action.
        """
        first, second, up_card, hole_card = (
            jnp.asarray(card, u32) for card in (first, second, up_card, hole_card)
        )
        hand, zero = hand_of(first, second), jnp.uint32(0)
        choices = CAN_DOUBLE | flag_if(first == second, CAN_SPLIT) if self.is_casino else zero
        hand |= jnp.where(hand == 21 | SOFT, NATURAL, choices | CAN_SURRENDER * self.surrender)
        if self.insurance:
            hand |= flag_if(up_card == ACE, CAN_INSURE)
        splits = Splits(zero, zero, zero, zero, zero) if self.is_casino else None
        trail = u32(1) << first | trail_bit(hand)
        return BlackjackState(hand, trail, up_card, hole_card, splits, shoe, zero, jnp.float32(0))

    def step(self, state: BlackjackState, action: Integer, key: jax.Array | None = None) -> BlackjackState:
        """Plays an action. If that ends the player's last hand, the dealer plays and the bets are paid.

        Args:
            state: One round. A finished one ignores the action and pays nothing.
            action: A scalar: the index of one of `action_names`. An illegal one loses every stake.
            key: A PRNG key, which picks the cards that this step deals.

        Returns:
            The next state. Its `rewards` are the money won, for a first stake of 1.

        Raises:
            TypeError: If there is no key, or the state or the action is a batch.
        """
        if key is None:
            raise TypeError("blackjack deals cards, so step needs a key")
        action, seed = action_code(action), bits.random_word(key)
        is_legal = self._is_legal(state, action)
        plays, forfeits = is_legal & ~state.terminated, ~is_legal & ~state.terminated

        move = casino_move(self, state, action, seed) if self.is_casino else simple_move(state, action, seed)
        ends_round = plays & move.ends_turn
        bets = bets_in(move.results, MAX_HANDS if self.is_casino else 1)
        has_natural = state.has(NATURAL) & (action != HIT)

        dealer_plays = ends_round & ~has_natural & any_standing(bets)
        dealer_total, dealer_hits, shoe = play_dealer(move.state, seed, self.hit_soft_17, wanted=dealer_plays)
        won = self._payout(bets, has_natural, dealer_total, state.dealer_has_natural)
        lost = money_on_table(state.splits)
        if self.surrender:
            won = jnp.where((action == SURRENDER) & ~state.dealer_has_natural, -0.5, won)
        if self.insurance:
            won, lost = won + insurance_won(move.state), lost - insurance_won(state)

        reached = select(plays, replace(move.state, shoe=shoe), state)
        flags = flag_if(ends_round, TERMINATED) | flag_if(forfeits, TERMINATED | FORFEITED)
        return replace(
            reached,
            status=reached.status | dealer_hits | flags,
            payout=jnp.where(forfeits, -lost, jnp.where(ends_round, won, 0)),
        )

    def observe(self, state: BlackjackState, player: Integer | None = None) -> jax.Array:
        """What the player sees.

        Args:
            state: One round.
            player: The seat, which can only be 0.

        Returns:
            int32[3]: the hand's total, the up-card, and whether an ace counts as 11. The casino rules add
            six: whether the hand is a natural, may double and may split; the card that was split, or 0;
            and how many split hands are finished and waiting. `surrender` and `insurance` each add whether
            that is on offer.
        """
        check_seat(self, player)
        seen = [state.hand & TOTAL, state.up_card, state.has(SOFT)]
        if (splits := state.splits) is not None:
            seen += [state.has(NATURAL), state.has(CAN_DOUBLE), state.has(CAN_SPLIT)]
            seen += [splits.card, splits.finished, splits.waiting]
            seen += [state.has(CAN_SURRENDER)] * self.surrender + [state.has(CAN_INSURE)] * self.insurance
        return jnp.stack([entry.astype(jnp.int32) for entry in seen])

    def legal_action_mask(self, state: BlackjackState) -> jax.Array:
        """Which actions the player may take.

        Args:
            state: One round.

        Returns:
            bool[num_actions]. It is all true in a finished round.
        """
        return (self._legal_actions(state) >> jnp.arange(self.num_actions, dtype=u32)) & 1 != 0

    def random_action(self, state: BlackjackState, key: jax.Array) -> jax.Array:
        """Chooses uniformly among the legal actions.

        Args:
            state: One round.
            key: A PRNG key.

        Returns:
            int32, the action.
        """
        actions = self._legal_actions(state)
        n = bits.scale(bits.random_word(key), lax.population_count(actions))
        if self.num_actions > 4 or self.resplit_aces or self.bets:
            return computed_once(bits.nth_set_bit(actions, n).astype(jnp.int32))
        # The only gap in a set of legal actions is a double that is barred beside a split.
        return computed_once((n + ((actions >> n) & 1 == 0).astype(u32)).astype(jnp.int32))

    def resample_hidden(self, state: BlackjackState, player: Integer, key: jax.Array) -> BlackjackState:
        """Draws the hole card again, from what the player knows.

        Args:
            state: One round.
            player: The seat, which can only be 0.
            key: A PRNG key.

        Returns:
            A state that looks the same to the player. After the dealer's peek, the new card makes no
            natural. A finished round has shown its hole card, and comes back unchanged.
        """
        check_seat(self, player)
        barred = jnp.uint32(0)
        if state.splits is not None:
            survived_peek = (state.splits.card != 0) | ~state.has(CAN_DOUBLE | NATURAL) | state.is_insured
            shows_ace, shows_ten = state.up_card == ACE, state.up_card == TEN
            barred = flag_if(survived_peek, flag_if(shows_ace, u32(TEN)) | flag_if(shows_ten, u32(ACE)))
        word = bits.nth_word(bits.random_word(key), REDRAW_WORD)
        hole_card, shoe = state.shoe.put_back(state.hole_card).draw(word, barred=barred)
        return select(
            state.terminated | state.is_betting, state, replace(state, hole_card=hole_card, shoe=shoe)
        )

    def scores(self, state: BlackjackState) -> jax.Array:
        """A running count for reward shaping.

        Args:
            state: One round.

        Returns:
            int32[1], the total of the hand in play.
        """
        state.require_one_game()
        return (state.hand & TOTAL).astype(jnp.int32)[None]

    def position_key(self, state: BlackjackState) -> jax.Array:
        """Packs what the player sees into one word, as the key of a table.

            bit   24    23 22     20 19      17 16        13 12      9 8    0
                 | offers | waiting | finished | split card | up_card | hand |

        Args:
            state: One round.

        Returns:
            uint32[1]. Two unfinished states share it just when their observations and masks are equal.
        """
        state.require_one_game()
        hand = state.hand & ~NATURAL if self.rules == "sutton_barto" else state.hand
        key = hand & 511 | state.up_card << 9 | hand >> 9 << 23
        if state.splits is not None:
            key |= state.splits.card << 13 | state.splits.finished << 17 | state.splits.waiting << 20
        return key[None]

    def _deal(self, shoe: Shoe, key: jax.Array) -> BlackjackState:
        seed, cards = bits.random_word(key), []
        for number in range(4):
            card, shoe = shoe.draw(bits.nth_word(seed, DEAL_WORDS + number))
            cards.append(card)
        return self.dealt(*cards, shoe=shoe)

    def _legal_actions(self, state: BlackjackState) -> jax.Array:
        """A word with a bit for each action that the mask allows."""
        may_hit = ~state.has(NATURAL) | (self.rules == "sutton_barto")
        if state.splits is not None and self.resplit_aces:
            may_hit &= state.splits.card != ACE
        actions = u32(1 << STAND) | flag_if(may_hit, u32(1 << HIT))
        for action, play in enumerate(self.plays[DOUBLE:], DOUBLE):
            actions |= flag_if(state.has(OFFERS[play]), u32(1 << action))
        if self.bets:
            actions = jnp.where(state.is_betting, u32(2**self.num_actions - 2 ** len(self.plays)), actions)
        return jnp.where(state.terminated, u32(2**self.num_actions - 1), actions)

    def _is_legal(self, state: BlackjackState, action: jax.Array) -> jax.Array:
        return (action < self.num_actions) & ((self._legal_actions(state) >> (action & 31)) & 1 != 0)

    def _payout(
        self, bets: list[Bet], has_natural: jax.Array, dealer_total: jax.Array, dealer_has_natural: jax.Array
    ) -> jax.Array:
        to_beat = jnp.where(dealer_total > 21, u32(0), dealer_total).astype(jnp.int32)
        if self.rules != "sutton_barto":
            to_beat += dealer_has_natural.astype(jnp.int32)  # As 22, a natural beats a 21 of more cards.
        for_natural = jnp.where(dealer_has_natural, 0, jnp.float32(self.natural_payout))
        return jnp.where(has_natural, for_natural, winnings(bets, to_beat))
