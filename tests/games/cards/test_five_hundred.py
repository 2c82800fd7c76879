import collections
import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import jaxgames
from jaxgames.agents import load
from tests.games.cards.five_hundred_referee import DECK, Referee
from tests.helpers import keys, over, take

GAME, GAMES, KEY = jaxgames.make("five_hundred"), 60, jax.random.key(0)
NAMES = np.array(GAME.action_names)
PASS, SIX_NO_TRUMPS = map(GAME.action_names.index, ("pass", "bid 6 no trumps"))


@functools.cache
def recorded():
    """Random bids end a game at once, so most games are of `basic` or of timid bidders."""

    def play(key, style):
        def step(state, key):
            action_key, style_key, step_key = jax.random.split(key, 3)
            wild, sound = GAME.random_action(state, action_key), load("basic", GAME)(state, action_key)
            mask = GAME.legal_action_mask(state)
            timid = jnp.where(
                mask[SIX_NO_TRUMPS] & jax.random.bernoulli(style_key, 0.15), SIX_NO_TRUMPS, PASS
            )
            action = jnp.stack([wild, jnp.where(mask[PASS], timid, wild), sound, sound])[style]
            return GAME.step(state, action, step_key), (state, action)

        return jax.lax.scan(step, GAME.init(key), jax.random.split(key, 1000))[1]

    return over(play, keys(GAMES), np.arange(GAMES) % 4)


def facts(state):
    hands = jnp.stack([GAME.observe(state, seat)[:53] for seat in range(4)]) > 0
    return hands, GAME.legal_action_mask(state), GAME.scores(state), state.current_player, state.rewards


@functools.cache
def recorded_facts():
    return over(jax.vmap(facts), recorded()[0])


def named(flags):
    return set(NAMES[np.flatnonzero(flags)].tolist())


def replay(number):
    """Yields the ply, the referee and its legal actions, which are None at the end."""
    hands, _, _, movers, _ = take(recorded_facts(), number)
    referee = Referee(dealer=(movers[0] - 1) % 4)
    legal = next(running := referee.play())
    for ply, action in enumerate(recorded()[1][number]):
        legal = legal or running.send([*map(named, hands[ply])])
        yield ply, referee, legal
        try:
            legal = running.send(str(NAMES[action]))
        except StopIteration:
            yield ply + 1, referee, None
            return


def test_the_referee_agrees_ply_by_ply():
    (hands, masks, scores, movers, rewards), events = recorded_facts(), set()
    for number in range(GAMES):
        for ply, referee, legal in replay(number):
            at = number, ply
            assert scores[at].tolist() == referee.points * 2, at
            if legal:
                assert (named(masks[at]), movers[at]) == (legal, referee.mover), at
                assert [*map(named, hands[at])] == referee.hands
        assert legal is None
        ended = recorded()[0].status[number] & 2 != 0
        assert ended.argmax() == ply
        paid = [2 / len(referee.winners) * (team in referee.winners) - 1 for team in (0, 1)]
        assert rewards[at].tolist() == paid * 2
        events |= referee.events
    assert events >= {
        "thrown in",
        "slam",
        "won at 500",
        "lost at -500",
        "last hand",
        "joker led at no trumps",
    }


@pytest.mark.broad
def test_tricks_in_defence_do_not_win_the_game():
    hands = [
        "JK JS JC AS KS QS TS 9S 8S 7S",
        "AH KH QH JH TH 9H 8H 7H 6H 5H",
        "AD KD QD JD TD 9D 8D 7D 6D 5D",
        "AC KC QC TC 9C 8C 7C 6C 5C 6S",
    ]
    start = GAME.from_hands(hands).updated(points=lambda seat: (100, 600)[seat % 2])
    step, basic = jax.jit(GAME.step), jax.jit(load("basic", GAME).__call__)

    def after(bid):
        state = start
        for call in (bid, "pass", "pass", "pass"):
            state = step(state, GAME.action_names.index(call), KEY)
        for _ in range(43):
            state = step(state, basic(state, KEY), KEY)
        return GAME.scores(state).tolist()[:2], state.rewards.tolist(), bool(state.terminated)

    assert after("bid 6 spades") == ([350, 600], [0, 0, 0, 0], False)
    assert after("bid 10 spades") == ([540, 600], [1, -1, 1, -1], True)


@pytest.mark.broad
def test_a_forfeit_costs_the_whole_team():
    state = jax.jit(GAME.step)(take(recorded()[0], (0, 0)), -1, KEY)
    assert np.roll(state.rewards, -int(state.current_player)).tolist() == [-1, 1, -1, 1]
    assert GAME.winners(state).tolist() == (state.rewards > 0).tolist()


def fitting_deals(referee, seat):
    seen = referee.gone | referee.hands[seat] | (referee.discards if seat == referee.bidder else set())
    deals = [()]
    for other in [(seat + n) % 4 for n in (1, 2, 3)]:
        allowed = {card for card in DECK - seen if referee.suit(card) not in referee.voids[other]}
        deals = [
            (*deal, frozenset(hand))
            for deal in deals
            for hand in itertools.combinations(allowed.difference(*deal), len(referee.hands[other]))
        ]
    return set(deals)


@pytest.mark.broad
@pytest.mark.parametrize(("is_bidder", "has_trumps"), [(True, True), (False, False)])
@pytest.mark.usefixtures("optimised")
def test_every_deal_that_fits_is_as_likely_as_the_next(is_bidder, has_trumps):
    """At no trumps the joker is still out, since it is of no suit and fits any hand."""

    def cases():
        for number in range(GAMES):
            for ply, referee, legal in replay(number):
                if (
                    legal
                    and len(referee.gone) in (31, 34)
                    and any(referee.voids)
                    and bool(referee.trump) == has_trumps
                ):
                    seat = (referee.bidder + (not is_bidder)) % 4
                    has_joker = "Joker" in DECK - referee.gone - referee.hands[seat] - referee.discards
                    if (has_trumps or has_joker) and 8 < len(deals := fitting_deals(referee, seat)) < 100:
                        yield (number, ply), seat, deals

    found = list(itertools.islice(cases(), 2))
    assert len(found) == 2
    for at, seat, deals in found:
        hands = np.asarray(redealt_hands(take(recorded()[0], at), seat, keys(1500)))
        drawn = collections.Counter(
            tuple(frozenset(named(x[(seat + n) % 4])) for n in (1, 2, 3)) for x in hands
        )
        assert set(drawn) == deals
        assert stats.chisquare(list(drawn.values())).pvalue > 1e-4


@jax.jit
@functools.partial(jax.vmap, in_axes=(None, None, 0))
def redealt_hands(state, seat, key):
    return facts(GAME.resample_hidden(state, seat, key))[0]
