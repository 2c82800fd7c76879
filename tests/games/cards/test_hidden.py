"""What a seat may not know stays hidden, and what it knows survives `resample_hidden`."""

import collections
import copy
import functools
import itertools

import chex
import numpy as np
import pytest
from scipy import stats

from tests.games.cards.games import VARIANTS, cards_in, recorded, replay
from tests.helpers import broad, keys, over, take, views

EUCHRE, _, _, FULL_SERGEANT = VARIANTS
Case = collections.namedtuple("Case", ["number", "ply", "seat", "referee"])


@functools.cache
def cases(game):
    """Positions from every phase, seen from each seat in turn, with their states."""
    found = [
        Case(number, ply, (number + ply // 2) % 3, copy.deepcopy(referee))
        for number in range(10)
        for ply, referee, legal in replay(game, number)
        if ply % 5 == 0 or referee.phase != "play" or legal is None
    ]
    numbers, plies, seats = np.array([case[:3] for case in found]).T
    return found, take(recorded(game)[0], (numbers, plies)), seats


@functools.cache
def twins(game):
    _, states, seats = cases(game)
    return over(game.resample_hidden, states, seats, keys(len(seats), 1))


def handed_to(referee, seat, other):
    """The cards that the seat has seen go to the other, and has not seen since."""
    return (
        referee.seen[seat, other]
        - referee.hands[seat]
        - referee.finished
        - set(referee.table)
        - (referee.seen[other, seat] if (seat, other) in referee.owed else set())
    )


@pytest.mark.parametrize("game", [EUCHRE, *map(broad, VARIANTS[1:])], ids=repr)
def test_resampling_keeps_all_that_the_seat_knows(game):
    changed = []
    for (*_, seat, referee), seen in zip(cases(game)[0], views(game, twins(game)), strict=True):
        hands = [cards_in(view[:52]) for view in seen]
        assert seen[seat].tolist() == referee.observation(seat)
        assert list(map(len, hands)) == list(map(len, referee.hands))
        unplayed = referee.deck - referee.finished - set(referee.table)
        assert len(set().union(*hands) & unplayed) == sum(map(len, hands))
        for hand, voids in zip(hands, referee.voids, strict=True):
            assert not voids & set(map(referee.suit, hand))
        changed.append(hands != referee.hands)
    assert np.mean(changed) > 0.8


@pytest.mark.broad
def test_resampling_keeps_exchanged_cards_and_the_limits_that_they_show():
    game, checked = FULL_SERGEANT, collections.Counter()
    for (*_, seat, referee), seen in zip(cases(game)[0], views(game, twins(game)), strict=True):
        hands, discards = [cards_in(view[:52]) for view in seen], cards_in(seen[referee.dealer, 394:446])
        assert len(discards) == len(referee.discards)
        assert not discards & set().union(*hands)
        for other in {0, 1, 2} - {seat}:
            third, own = 3 - seat - other, referee.discards if seat == referee.dealer else set()
            for card in handed_to(referee, seat, other) - own:
                has_shown_void = referee.suit(card) in referee.voids[other]
                may_have_moved_on = (third, other) in referee.owed and (
                    has_shown_void or card not in referee.hands[other]
                )
                assert (
                    card in hands[other]
                    or may_have_moved_on
                    or (other == referee.dealer and card in discards)
                )
                checked["handed"] += 1
            if (seat, other) in referee.owed and (other, referee.phase) != (referee.dealer, "play"):
                for back in referee.seen[other, seat]:
                    assert not any(card // 13 == back // 13 and card > back for card in hands[other])
                    checked["highest"] += 1
    assert min(checked["handed"], checked["highest"]) > 100


@pytest.mark.broad
@pytest.mark.parametrize("game", VARIANTS, ids=repr)
def test_states_that_the_seat_cannot_tell_apart_resample_alike(game):
    _, states, seats = cases(game)
    chex.assert_trees_all_equal(
        *(over(game.resample_hidden, given, seats, keys(len(seats), 2)) for given in (states, twins(game)))
    )


@pytest.mark.broad
@pytest.mark.parametrize("game", [EUCHRE, FULL_SERGEANT], ids=repr)
def test_every_deal_that_fits_is_as_likely_as_the_next(game):
    def fitting_deals(seat, referee):
        unseen = referee.deck - referee.finished - set(referee.table) - referee.hands[seat]

        def hands_for(other, pool):
            allowed = [card for card in sorted(pool) if referee.suit(card) not in referee.voids[other]]
            return itertools.combinations(allowed, len(referee.hands[other]))

        unseen -= referee.discards if seat == referee.dealer else set()
        firsts = hands_for((seat + 1) % 3, unseen)
        return {(a, b) for a in firsts for b in hands_for((seat + 2) % 3, unseen - set(a))}

    found, states, seats = cases(game)
    late = [
        (index, case)
        for index, case in enumerate(found)
        if len(case.referee.hands[case.seat]) in (1, 2) and not case.referee.owed and any(case.referee.voids)
    ]
    small = [(index, deals) for index, case in late if 8 < len(deals := fitting_deals(*case[2:])) < 800][:6]
    assert len(small) >= 3
    for index, deals in small:
        copies, seat, drawn = np.full(len(seats), index), seats[index], collections.Counter()
        for seed in range(-(-20 * len(deals) // len(seats))):
            for hands in views(
                game, over(game.resample_hidden, take(states, copies), seats[copies], keys(len(seats), seed))
            )[..., :52]:
                drawn[tuple(tuple(np.flatnonzero(hands[(seat + n) % 3]).tolist()) for n in (1, 2))] += 1
        assert set(drawn) == deals
        assert stats.chisquare(list(drawn.values())).pvalue > 1e-4
