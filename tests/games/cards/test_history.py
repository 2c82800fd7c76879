"""Perfect recall, the critic's view, and deals that are set up by hand."""

import chex
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames import InputError
from tests.helpers import keys, live_states, over, random_games, size, take

EUCHRE, KEY = jaxgames.make("euchre"), jax.random.key(0)
RECALLING = jaxgames.with_history(EUCHRE)
OTHERS = [
    jaxgames.make(name, rules=rules, history=True)
    for name, rules in [("euchre", "full"), ("sergeant_major", "simple"), ("sergeant_major", "full")]
]
HANDS = ["AC AD 9H 10H QH", ["K♣", "k♦", "9♠", "10♠", "Q♠"], "9c,9d,jc,jd,tc"]


def played(game, cards, hands=HANDS):
    state = game.from_hands(hands, trumps="spades")
    for card in cards.split():
        state = game.step(state, game.action_names.index(card), KEY)
    assert not state.terminated
    return state


def test_the_order_of_tricks_and_who_played_what_are_recalled():
    ways = "A♣ K♣ 9♣ A♦ K♦ 9♦", "A♦ K♦ 9♦ A♣ K♣ 9♣"
    swapped = [HANDS[0], "9C KD 9S TS QS", "KC 9D JC JD TC"]
    states = [*(played(RECALLING, cards) for cards in ways), played(RECALLING, "A♣ 9♣ K♣ A♦ K♦ 9♦", swapped)]
    seen = over(RECALLING.observe, jax.tree.map(lambda *x: np.stack(x), *states))
    plain, recalled = np.split(seen, EUCHRE.observation_shape, axis=1)
    assert (len(np.unique(plain, axis=0)), len(np.unique(recalled, axis=0))) == (1, 3)
    by_next_seat, order = recalled[0, 2 * 52 : 3 * 52], recalled[0, 4 * 52 :]
    assert [EUCHRE.action_names[x] for x in np.flatnonzero(by_next_seat)] == ["K♣", "K♦"]
    assert [EUCHRE.action_names[x] for x in np.argsort(order)[-6:]] == ways[0].split()
    assert "K♣" in str(states[0])


def test_a_seat_sees_nothing_of_a_hidden_hand_and_the_critic_does():
    exchanged = [HANDS[0], "KC KD 9S TS AS", "9C 9D JC JD QC"]
    states = [played(RECALLING, "A♣ K♣ 9♣ A♦", hands) for hands in (HANDS, exchanged)]
    both = jax.tree.map(lambda *x: np.stack(x), *states)
    own, everything, movers = over(
        lambda x: (RECALLING.observe(x, 0), RECALLING.observe_all(x), RECALLING.observe(x)), both
    )
    np.testing.assert_array_equal(own[0], own[1])
    np.testing.assert_array_equal(everything[:, : movers.shape[1]], movers)
    third = np.flatnonzero(everything[1, movers.shape[1] :][:52])
    assert [EUCHRE.action_names[x] for x in third] == ["J♣", "Q♣", "9♦", "J♦"]


@pytest.mark.broad
def test_history_changes_no_game_and_leaks_nothing():
    game = OTHERS[2]
    plain, games = jaxgames.make(game.name, rules=game.rules), random_games(game, 8)
    chex.assert_trees_all_equal(games[1:], random_games(plain, 8)[1:])
    states = take(live_states(game, 8), np.s_[::7])
    # A determinization has other hidden cards and secret choices, and must look the same.
    seats = np.arange(size(states), dtype=np.int32) % 3
    other = over(game.resample_hidden, states, seats, keys(size(states)))
    chex.assert_trees_all_equal(*(over(game.observe, x, seats) for x in (states, other)))
    assert (other.history.dealt != states.history.dealt).any()


@pytest.mark.broad
@pytest.mark.parametrize("game", [RECALLING, OTHERS[2]], ids=repr)
def test_an_observation_tells_all_that_the_seat_saw_earlier_in_the_hand(game):
    """Many ways to play one deal: equal observations now must have had equal observations before."""
    start = game.init(KEY)

    def play(key):
        def ply(state, key):
            return game.step(state, game.random_action(state, key), key), (
                game.observe(state, 0),
                state.hands_played,
            )

        return jax.lax.scan(ply, start, jax.random.split(key, 9))[1]

    seen, hands = over(play, keys(4000))
    seen = seen[hands[:, -1] == 0]
    for ply in range(1, 9):
        now, with_past = seen[:, ply], seen[:, : ply + 1].reshape(len(seen), -1)
        assert len({x.tobytes() for x in now}) == len({x.tobytes() for x in with_past})


def test_the_critic_sees_blackjacks_hole_card():
    game = jaxgames.make("blackjack")
    assert jax.jit(game.observe_all)(game.dealt(10, 6, 9, 4, shoe=game.full_shoe())).tolist() == [16, 9, 0, 4]


@pytest.mark.parametrize(
    ("game", "hands", "keywords", "fault"),
    [
        (EUCHRE, HANDS[:2], {"trumps": 0}, "3 hands"),
        (EUCHRE, [*HANDS[:2], "9C 9D JC JD"], {"trumps": "♣"}, "seat 2 has 4 cards"),
        (EUCHRE, [*HANDS[:2], "9C 9D JC JD AC"], {"trumps": "C"}, "'AC' is dealt twice"),
        (EUCHRE, [*HANDS[:2], [0, 1, 2, 3, 4]], {"trumps": "c"}, "'2C'.*not a card of this game"),
        (EUCHRE, None, {"trumps": 0}, "3 hands"),
        (EUCHRE, [7, 8, 9], {"trumps": 0}, "seat 0 has 1 cards"),
        (EUCHRE, HANDS, {}, "suit of trumps"),
        (EUCHRE, HANDS, {"trumps": 0, "dealer": 3}, "no seat 3"),
        (OTHERS[0], HANDS, {"trumps": 0}, "a player calls trumps"),
    ],
)
def test_an_impossible_deal_is_named(game, hands, keywords, fault):
    with pytest.raises(InputError, match=fault):
        game.from_hands(hands, **keywords)
