"""Users' games, none of them registered."""

import dataclasses
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import jaxgames
from tests.test_docs import examples

_page = {"__name__": __name__}
exec(next(code for language, code in examples("docs/own_game.md") if language == "python"), _page)
TicTacToe = _page["TicTacToe"]


class Heap(NamedTuple):
    stones: jax.Array
    taken: jax.Array
    current_player: jax.Array
    terminated: jax.Array
    forfeited: jax.Array
    rewards: jax.Array


@dataclasses.dataclass(frozen=True)
class Takeaway(jaxgames.Game):
    """Take one to three stones. Whoever takes two moves again, and whoever takes the last wins.

    Its leaves have awkward types and shapes, and most of its 70 actions are never legal.
    """

    stones: int = 9
    name = "takeaway"
    num_players, num_actions, observation_shape = 2, 70, (3, 4)
    max_steps = property(lambda self: self.stones)

    def init(self, key):
        no = jnp.bool_(False)
        return Heap(
            jnp.int8(self.stones), jnp.zeros((2, 1), jnp.float16), jnp.int32(0), no, no, jnp.zeros(2, "f4")
        )

    def step(self, state, action, key=None):
        is_illegal = ~(self.legal_action_mask(state) & (jnp.arange(70) == action)).any()
        count, is_mover = jnp.where(is_illegal, 0, action - 66), jnp.arange(2) == state.current_player
        stones = (state.stones - count).astype(jnp.int8)
        rewards = (2.0 * is_mover - 1) * (1 * (stones == 0) - is_illegal)
        taken = state.taken + (count * is_mover[:, None]).astype(jnp.float16)
        mover = jnp.where(count == 2, state.current_player, 1 - state.current_player)
        reached = Heap(
            stones, taken, mover, is_illegal | (stones == 0), is_illegal, rewards.astype(jnp.float32)
        )
        return jax.tree.map(
            lambda a, b: jnp.where(state.terminated, a, b), state._replace(rewards=0 * rewards), reached
        )

    def observe(self, state, player=None):
        return (jnp.arange(12) < state.stones).reshape(3, 4).astype(jnp.int32)

    def legal_action_mask(self, state):
        return ((jnp.arange(70) > 66) & (jnp.arange(70) - 66 <= state.stones)) | state.terminated

    def resample_hidden(self, state, player, key):
        return state

    def scores(self, state):
        return state.taken[:, 0].astype(jnp.int32)


def heaps(game=Takeaway()):
    """A state with each number of stones from 1 up."""
    stones = np.arange(1, game.stones + 1, dtype=np.int8)
    return jax.vmap(lambda n: game.init(None)._replace(stones=n, current_player=jnp.int32(n % 2)))(stones)


@functools.cache
def takeaway_values(stones, depth=99, leaf=0):
    """In plain Python: the mover's value for taking 1, 2 and 3. `leaf(stones)` is its value at the depth."""

    def search(stones, count, depth, is_root):
        if count > stones:
            return -np.inf if is_root else np.inf
        if count == stones:
            return 1 if is_root else -1
        if depth == 1:
            return leaf and leaf(stones - count)
        is_root = is_root == (count == 2)
        return (max if is_root else min)(search(stones - count, x, depth - 1, is_root) for x in (1, 2, 3))

    return [search(stones, count, depth, True) for count in (1, 2, 3)]


class Deal(NamedTuple):
    cards: jax.Array
    guesses: jax.Array
    current_player: jax.Array
    terminated: jax.Array
    forfeited: jax.Array
    rewards: jax.Array


@dataclasses.dataclass(frozen=True)
class Glimpse(jaxgames.Game):
    """Each seat sees its own card only before the first move. The seats then name a card in turn, twice."""

    name = "glimpse"
    num_players, num_actions, observation_shape, max_steps = 2, 5, (2,), 4

    def init(self, key):
        no = jnp.bool_(False)
        return Deal(
            jax.random.randint(key, (2,), 1, 5), jnp.int32(0), jnp.int32(0), no, no, jnp.zeros(2, "f4")
        )

    def step(self, state, action, key=None):
        is_illegal, signs = (
            (action < 0) | (action > 4),
            jnp.where(jnp.arange(2) == state.current_player, 1.0, -1.0),
        )
        is_over = is_illegal | (state.guesses == 3)
        rewards = is_over * signs * jnp.where(is_illegal | (action != state.cards[1]), -1, 1)
        reached = Deal(
            state.cards,
            state.guesses + 1,
            1 - state.current_player,
            is_over,
            is_illegal,
            rewards.astype("f4"),
        )
        return jax.tree.map(
            lambda a, b: jnp.where(state.terminated, a, b), state._replace(rewards=0 * state.rewards), reached
        )

    def observe(self, state, player=None):
        seat = state.current_player if player is None else player
        return jnp.stack([state.cards[seat] * (state.guesses == 0), state.guesses])

    def legal_action_mask(self, state):
        return jnp.ones(5, bool)

    def resample_hidden(self, state, player, key):
        return state._replace(
            cards=jnp.where(jnp.arange(2) == player, state.cards, jax.random.randint(key, (), 1, 5))
        )

    def scores(self, state):
        return jnp.zeros(2, jnp.int32)


class Bets(NamedTuple):
    cards: jax.Array
    history: jax.Array
    current_player: jax.Array
    terminated: jax.Array
    forfeited: jax.Array
    rewards: jax.Array


@dataclasses.dataclass(frozen=True)
class Kuhn(jaxgames.Game):
    """Kuhn poker. Action 0 passes and 1 bets. The history is a binary number: a 1, and then the actions."""

    name = "kuhn"
    num_players, num_actions, observation_shape, max_steps = 2, 2, (9,), 3

    def init(self, key):
        no, cards = jnp.bool_(False), jax.random.permutation(key, 3)[:2]
        return Bets(cards, jnp.int32(1), jnp.int32(0), no, no, jnp.zeros(2, "f4"))

    def step(self, state, action, key=None):
        is_illegal, history = (action < 0) | (action > 1), 2 * state.history + action
        is_over = is_illegal | ((history > 3) & (history != 0b101))
        folds = is_illegal | (history == 0b110) | (history == 0b1010)
        showdown = jnp.sign(state.cards - state.cards[::-1]) * (1 + action)
        rewards = is_over * jnp.where(
            folds, jnp.where(jnp.arange(2) == state.current_player, -1, 1), showdown
        )
        reached = Bets(
            state.cards, history, 1 - state.current_player, is_over, is_illegal, rewards.astype("f4")
        )
        return jax.tree.map(
            lambda a, b: jnp.where(state.terminated, a, b), state._replace(rewards=0 * state.rewards), reached
        )

    def observe(self, state, player=None):
        card = state.cards[state.current_player if player is None else player]
        return jnp.append(jnp.arange(3) == card, jnp.arange(6) == state.history)

    def legal_action_mask(self, state):
        return jnp.ones(2, bool)

    def resample_hidden(self, state, player, key):
        other = (state.cards[player] + jax.random.randint(key, (), 1, 3)) % 3
        return state._replace(cards=jnp.where(jnp.arange(2) == player, state.cards, other))

    def scores(self, state):
        return jnp.zeros(2, jnp.int32)


KUHN_DECISIONS = [(card, history) for card in range(3) for history in ("", "p", "b", "pb")]


def kuhn_bets(policy):
    """The probability of a bet at each decision."""
    cards = np.int32([[card, card] for card, _ in KUHN_DECISIONS])
    histories = np.int32([int("1" + x.replace("p", "0").replace("b", "1"), 2) for _, x in KUHN_DECISIONS])
    movers, no = np.int32([len(x) % 2 for _, x in KUHN_DECISIONS]), np.zeros(12, bool)
    states = Bets(cards, histories, movers, no, no, np.zeros((12, 2), "f4"))
    bets = jax.jit(jax.vmap(policy.action_probabilities))(states)[:, 1].tolist()
    return dict(zip(KUHN_DECISIONS, bets, strict=True))


def kuhn_exploitability(bets):
    """In plain Python: the mean over both seats of what an exact best response wins."""

    def value(seat, card, history, reach):
        """`reach` is the probability of each of the other seat's cards, and of its actions so far."""
        if history in ("bp", "pbp"):
            return sum(reach.values()) * (1 if len(history) % 2 == seat else -1)
        if history in ("pp", "bb", "pbb"):
            return sum(p * (1 if card > x else -1) for x, p in reach.items()) * (1 + ("b" in history))
        if len(history) % 2 == seat:
            return max(value(seat, card, history + action, reach) for action in "pb")
        betting = {x: p * bets[x, history] for x, p in reach.items()}
        passing = {x: reach[x] - betting[x] for x in reach}
        return value(seat, card, history + "b", betting) + value(seat, card, history + "p", passing)

    deals = [(card, {x: 1 / 6 for x in range(3) if x != card}) for card in range(3)]
    return sum(value(seat, card, "", reach) for seat in range(2) for card, reach in deals) / 2
