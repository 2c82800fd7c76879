"""Rounds dealt from a stacked deck, against Gymnasium and a plain-Python table."""

import dataclasses
import functools
from typing import NamedTuple

import chex
import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import jaxgames
from jaxgames.blackjack.shoe import FiniteShoe, InfiniteShoe
from tests.games.blackjack.referee import one_round
from tests.helpers import keys, over

STAND, HIT, DOUBLE, SPLIT = range(4)
KEY = jax.random.key(0)
SIMPLE, SUTTON_BARTO, CASINO = (
    jaxgames.make("blackjack", rules=r) for r in ("simple", "sutton_barto", "casino")
)


class StackedShoe(NamedTuple):
    cards: jax.Array
    dealt: jax.Array

    def draw(self, word, wanted=True):
        return self.cards[self.dealt], self._replace(dealt=self.dealt + wanted)


@functools.cache
def compiled(game):
    def start(cards):
        return game.dealt(*cards[:4], shoe=StackedShoe(cards, jnp.int32(4)))

    def view(state):
        return game.observe(state), game.legal_action_mask(state), state.terminated, state.rewards[0]

    return jax.jit(start), jax.jit(game.step), jax.jit(view)


class Round:
    """Cards come in the order: the player's two, the up-card, the hole card, and then as drawn."""

    def __init__(self, game, cards):
        start, self.step, self.view = compiled(game)
        self.state = start(np.resize(np.uint32(cards), 120))

    def play(self, *actions):
        for action in actions:
            self.state = self.step(self.state, action, KEY)
        seen, mask, over, reward = jax.device_get(self.view(self.state))
        return seen.tolist(), np.flatnonzero(mask).tolist(), bool(over), float(reward)


@pytest.mark.parametrize(
    "game",
    [
        SIMPLE,
        CASINO,
        jaxgames.make(
            "blackjack", rules="casino", hit_soft_17=True, double_after_split=False, natural_payout=1.25
        ),
        jaxgames.make("blackjack", rules="casino", surrender=True, insurance=True, resplit_aces=True),
        pytest.param(jaxgames.make("blackjack", rules="casino", insurance=True), marks=pytest.mark.broad),
    ],
    ids=["simple", "casino", "variant", "every option", "insurance"],
)
def test_rounds_agree_with_a_plain_referee(game):
    rng, most_hands = np.random.default_rng(0), 0
    for _ in range(1500):
        # A few values at a time make pairs, soft hands and naturals common.
        cards = rng.choice(np.minimum(rng.integers(1, 14, rng.integers(2, 6)), 10), 120).tolist()
        ours, table = Round(game, cards), one_round(game, iter(cards).__next__)
        found, expected = ours.play(), next(table)
        try:
            while True:
                legal = [*map(game.action_names.index, expected.legal)]
                assert found == (expected.seen, legal, False, 0), cards
                most_hands = max(most_hands, 1 + sum(found[0][7:9]))
                found = ours.play(action := int(rng.choice(legal)))
                expected = table.send(game.action_names[action])
        except StopIteration as end:
            paid = end.value
        assert found[2:] == (True, paid), cards
    assert most_hands == (4 if game.rules == "casino" else 1)


@pytest.mark.broad
def test_sutton_barto_is_gymnasiums_game(monkeypatch):
    env, rng = gymnasium.make("Blackjack-v1", sab=True).unwrapped, np.random.default_rng(0)
    deck = []
    monkeypatch.setattr(gymnasium.envs.toy_text.blackjack, "draw_card", lambda _: deck.pop(0))
    for _ in range(2000):
        cards = rng.choice([1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10], 120).tolist()
        deck[:] = cards[2:4] + cards[:2] + cards[4:]
        ours, (seen, _), done = Round(SUTTON_BARTO, cards), env.reset(), False
        assert ours.play() == (list(seen), [STAND, HIT], False, 0)
        while not done:
            action = int(rng.integers(2))
            seen, reward, done, *_ = env.step(action)
            assert ours.play(action) == (list(seen), [STAND, HIT], done, reward)


@pytest.mark.parametrize(
    ("game", "cards", "actions", "paid"),
    [
        (SIMPLE, [1, 10, 10, 1], [STAND], 0),
        (SIMPLE, [1, 10, 5, 6, 10], [STAND], 1),
        (SIMPLE, [5, 6, 10, 1, 10], [HIT, STAND], -1),
        (SUTTON_BARTO, [5, 6, 10, 1, 10], [HIT, STAND], 0),
        (CASINO, [1, 10, 9, 9], [STAND], 1.5),
        (CASINO, [5, 6, 1, 10], [DOUBLE], -1),
        (
            CASINO,
            [1, 1, 10, 9, 10, 1],
            [SPLIT],
            0,
        ),  # 21 is no natural here, and the second ace is not split again.
        (CASINO, [8, 8, 6, 10, 8, 3, 9], [SPLIT, SPLIT, DOUBLE, -1], -4),  # A forfeit loses every stake.
        (CASINO, [2] * 40, [SPLIT] * 4, -4),
    ],
)
def test_worked_rounds(game, cards, actions, paid):
    assert Round(game, cards).play(*actions)[2:] == (True, paid)


def test_the_longest_rounds_take_max_steps():
    assert not Round(SIMPLE, [1]).play(*[HIT] * (SIMPLE.max_steps - 1))[2]
    longest = [SPLIT] * 3 + [HIT] * 76
    casino = Round(CASINO, [2, 2, 5, 5, 2, 2] + [1] * 114)
    assert not casino.play(*longest[:-1])[2]
    assert casino.play(HIT)[2:] == (True, -4)
    assert len(longest) == CASINO.max_steps


@pytest.mark.parametrize("decks", [1, 8])
def test_a_finite_shoe_deals_each_card_once(decks):
    def draw(shoe, word):
        card, rest = shoe.draw(word)
        return rest, (card, shoe, rest.put_back(card), shoe.draw(word, wanted=False)[1])

    _, (cards, *shoes) = jax.lax.scan(
        draw, FiniteShoe.full(decks), jax.random.bits(KEY, [52 * decks], np.uint32)
    )
    assert np.bincount(cards).tolist() == [0] + [4 * decks] * 9 + [16 * decks]
    chex.assert_trees_all_equal(*shoes)


@pytest.mark.parametrize("barred", [0, 1, 10])
@pytest.mark.parametrize("shoe", [InfiniteShoe, lambda: FiniteShoe.full(2)])
def test_draws_are_in_proportion(shoe, barred):
    words = np.arange(0, 2**32, 2**16, dtype=np.uint32)
    counts = np.bincount(over(lambda word: shoe().draw(word, barred=barred)[0], words), minlength=11)
    weights = np.array([0] + [1] * 9 + [4]) * (np.arange(11) != barred)
    np.testing.assert_allclose(counts, len(words) * weights / weights.sum(), atol=1)


def test_cards_are_independent_even_if_one_key_serves_every_call():
    def cards(key):
        state = SIMPLE.init(key)
        drawn = SIMPLE.step(dataclasses.replace(state, hand=jnp.uint32(11)), HIT, key).hand & 31
        redrawn = SIMPLE.resample_hidden(state, 0, key).hole_card
        return jnp.stack([state.up_card, state.hole_card, drawn, redrawn, SIMPLE.random_action(state, key)])

    columns = over(cards, jax.vmap(jax.random.key)(np.arange(200_000))).T
    for first, second in zip(*np.triu_indices(len(columns), 1), strict=True):
        assert (
            stats.chi2_contingency(stats.contingency.crosstab(columns[first], columns[second]).count).pvalue
            > 1e-4
        )


@pytest.mark.parametrize("decks", [None, 1])
def test_resampling_draws_the_hole_card_from_what_the_player_knows(decks):
    game = jaxgames.make("blackjack", rules="casino", decks=decks)

    def after(hole_card, hits):
        shoe = game.full_shoe()
        for word in (2**32 - 1, 0, 2**30):  # Any three cards, and then the hole card.
            shoe = shoe.draw(jnp.uint32(word))[1]
        card, shoe = shoe.draw(jnp.uint32(hole_card))
        state = game.dealt(2, 3, 1, card, shoe=shoe)
        state = dataclasses.replace(state, hand=jnp.uint32(9)) if hits else state
        return over(lambda key: game.resample_hidden(state, 0, key), keys(4000))

    chex.assert_trees_all_equal(after(2**29, hits=False), after(2**32 - 1, hits=False))
    assert (after(2**29, hits=False).hole_card == 10).mean() == pytest.approx(4 / 13, abs=0.03)
    assert set(after(2**29, hits=True).hole_card) == set(range(1, 10))


@pytest.mark.parametrize("game", [SIMPLE, CASINO])
def test_nothing_shows_the_hole_card(game):
    for view in (game.observe, game.legal_action_mask, game.position_key, game.scores):
        seen = over(
            lambda hole, view=view: view(game.dealt(8, 8, 1, hole, shoe=InfiniteShoe())), np.arange(1, 11)
        )
        assert (seen == seen[0]).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"rules": "vegas"}, "simple, sutton_barto, casino"),
        ({"decks": 9}, "1 to 8"),
        ({"decks": 0}, "1 to 8"),
        ({"decks": 2.5}, "whole number"),
        ({"natural_payout": "3:2"}, "such as 1.5"),
        ({"natural_payout": float("nan")}, "from 1 to 10"),
        ({"hit_soft_17": "no"}, "true or false"),
        ({"double_after_split": True}, "needs the casino rules"),
        ({"surrender": True}, "surrender needs the casino rules"),
        ({"penetration": 0.75}, "needs a finite shoe"),
        ({"decks": 1, "penetration": 75}, "such as 0.75"),
        ({"decks": 1, "bets": (1, 2)}, "set penetration"),
        ({"decks": 1, "observation": "counts"}, "set penetration"),
        ({"decks": 1, "penetration": 0.5, "bets": (2, 1)}, "rising whole numbers"),
        ({"decks": 1, "penetration": 0.5, "observation": "all"}, "cards, counts"),
    ],
)
def test_wrong_keywords_are_named(keywords, message):
    with pytest.raises(jaxgames.InputError, match=message):
        jaxgames.make("blackjack", **keywords)


def test_a_step_needs_a_key():
    with pytest.raises(TypeError, match="needs a key"):
        SIMPLE.step(SIMPLE.init(KEY), STAND)


@pytest.mark.parametrize("platform", ["cpu", "default"])
def test_the_dealer_can_play_the_longest_hand(platform, monkeypatch):
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda carry, **ways: ways[platform](carry))
    game = jaxgames.make("blackjack", hit_soft_17=True)
    cards = np.uint32([10, 6, 1, 1, *[1] * 5, 5, *[1] * 5, 10])
    state = game.dealt(*cards[:4], shoe=StackedShoe(jnp.asarray(cards), jnp.int32(4)))
    assert jax.jit(lambda state: game.step(state, STAND, KEY))(state).rewards[0] == -1  # 16 against 17
