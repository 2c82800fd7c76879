"""Both poker games against OpenSpiel's, at every node."""

import functools
import itertools

import jax
import numpy as np
import pyspiel
import pytest

import jaxgames
from tests.helpers import keys, over, random_games, take, views

KUHN, LEDUC = GAMES = jaxgames.make("kuhn_poker"), jaxgames.make("leduc_poker")


@functools.cache
def levels(game):
    """For each number of steps: all our states, and OpenSpiel's."""

    def with_public_card(state, cards):
        return state.child(int(cards[2])) if state.is_chance_node() else state

    states, root = jax.device_get(game.all_starts()[0]), pyspiel.load_game(game.name).new_initial_state()
    theirs, found = [root.child(int(x[0])).child(int(x[1])) for x in states.cards], []
    while True:
        found.append((states, theirs))
        if not (moves := [(row, x) for row, state in enumerate(theirs) for x in state.legal_actions()]):
            return found
        theirs = [with_public_card(theirs[row].child(x), states.cards[row]) for row, x in moves]
        rows, actions = np.int32(moves).T
        states = over(game.step, take(states, rows), actions)


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_open_spiel_agrees_at_every_node(game):
    assert len(levels(game)) == game.max_steps + 1
    for states, theirs in levels(game):
        assert states.terminated.tolist() == [x.is_terminal() for x in theirs]
        assert states.rewards.tolist() == [x.returns() for x in theirs]
        seen, masks = views(game, states), over(game.legal_action_mask, states)
        for row in np.flatnonzero(~states.terminated):
            assert states.current_player[row] == theirs[row].current_player()
            assert np.flatnonzero(masks[row]).tolist() == theirs[row].legal_actions()
            assert seen[row].tolist() == [theirs[row].information_state_tensor(seat) for seat in (0, 1)]


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_an_illegal_action_pays_no_better_than_the_worst_hand(game):
    worst = min(states.rewards.min() for states, _ in levels(game))
    for states, _ in levels(game)[:-1]:
        masks = np.pad(over(game.legal_action_mask, states), ((0, 0), (0, 1)))
        rows, actions = np.nonzero(~masks & ~states.terminated[:, None])
        ended = over(game.step, take(states, rows), np.int32(actions))
        assert ended.forfeited.all()
        assert (ended.rewards[np.arange(len(rows)), states.current_player[rows]] == worst).all()


@pytest.mark.broad
@pytest.mark.parametrize(("steps", "seen"), [(0, [1]), (2, [1, 2])])
def test_resampling_deals_the_unseen_cards_evenly(steps, seen):
    state = functools.reduce(LEDUC.step, [1] * steps, LEDUC.dealt([0, 3, 5]))
    cards = over(lambda key: LEDUC.resample_hidden(state, 1, key).cards, keys(8000))
    deals, counts = np.unique(cards, axis=0, return_counts=True)
    fitting = [x for x in itertools.permutations(range(6), 3) if all(x[n] == state.cards[n] for n in seen)]
    assert [*map(tuple, deals)] == fitting
    assert counts == pytest.approx(8000 / len(fitting), rel=0.2)


def test_a_picture_shows_the_other_card_only_at_a_showdown():
    states = levels(LEDUC)[3][0]
    raised = take(states, (states.bets[:, :, 0] == 2).all(axis=1).argmax())
    assert jaxgames.to_text(LEDUC, raised, 1).splitlines()[:5] == [
        "Seat 0: ??, 7 chips in",
        "Seat 1: J♥, 3 chips in",
        "Public card: Q♠",
        "Round 1: raise, call",
        "Round 2: raise",
    ]
    folded, called = (take(levels(KUHN)[2][0], row) for row in (2, 3))
    assert ["J♠" in jaxgames.to_text(KUHN, x, 1) for x in (folded, called)] == [False, True]
    assert "Seat 1 wins 2 chips" in str(called)


@pytest.mark.broad
def test_a_record_names_the_cards(tmp_path):
    games, path = random_games(LEDUC, 20), tmp_path / "hands.jsonl"
    jaxgames.write_games(LEDUC, games, path)
    read = jaxgames.read_games(LEDUC, path)
    np.testing.assert_array_equal(read.trajectories.rewards, games.rewards)
    first = " ".join("JJQQKK"[x] + "SH"[x % 2] for x in games.states.cards[0, 0])
    path.write_text(path.read_text().replace(first, "KS KS JH", 1))
    with pytest.raises(jaxgames.InputError, match="3 different cards"):
        jaxgames.read_games(LEDUC, path)
