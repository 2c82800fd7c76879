import collections
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pyspiel
import pytest
from scipy import stats

import jaxgames
from jaxgames import InputError
from tests.helpers import broad, final_states, keys, over, random_games, take

THEIR_SUITS = 0, 1, 3, 2  # OpenSpiel's order is ♣ ♦ ♠ ♥.


def theirs(action):
    return action if action >= 52 else action % 13 * 4 + THEIR_SUITS[action // 13]


def dealt_in_open_spiel(game, views):
    """From what the seats see: the hands, the card that is turned up, and the dealer."""
    seats, tricks = game.players, game.tricks
    state = pyspiel.load_game("oh_hell", {"players": seats, "num_tricks_fixed": tricks}).new_initial_state()
    turned, dealer = views[0, -53 - 2 * seats : -1 - 2 * seats], views[0, -1 - seats : -1].argmax()
    state.apply_action(tricks)
    state.apply_action(dealer)
    for round_of_cards in zip(*(np.flatnonzero(view[:52]) for view in views), strict=True):
        for card in round_of_cards:
            state.apply_action(theirs(card))
    state.apply_action(theirs(turned.argmax()))
    return state


@pytest.mark.parametrize(
    "options",
    [{}, *map(broad, [{"players": 5, "tricks": 2, "hands": 3}, {"players": 3, "tricks": 17}])],
    ids=str,
)
def test_open_spiel_agrees_ply_by_ply(options):
    game = jaxgames.make("oh_hell", **options)

    def facts(state):
        views = jax.vmap(game.observe, (None, 0))(state, jnp.arange(game.players))
        return views, game.legal_action_mask(state), state.current_player, game.scores(state)

    games, ends, forbidden = random_games(game), final_states(game), 0
    views, masks, movers, scores = over(jax.vmap(facts), take(games.states, np.s_[:100]))
    finals, rewards = over(lambda state: (game.scores(state), state.rewards), ends)
    for number, actions in enumerate(np.asarray(games.actions[:100])):
        points, referee = np.zeros(game.players), None
        for ply, action in enumerate(actions):
            referee = referee or dealt_in_open_spiel(game, views[number, ply])
            legal = sorted(map(theirs, np.flatnonzero(masks[number, ply])))
            assert (legal, movers[number, ply]) == (referee.legal_actions(), referee.current_player())
            assert scores[number, ply].tolist() == points.tolist()
            forbidden += action >= 52 and len(legal) == game.tricks
            referee.apply_action(theirs(action))
            if referee.is_terminal():
                points, referee = points + referee.returns(), None
        assert (referee, finals[number].tolist()) == (None, points.tolist())
        won = points == points.max()
        assert rewards[number] == pytest.approx((won * game.players / won.sum() - 1) / (game.players - 1))
    assert forbidden


@pytest.mark.broad
def test_every_deal_to_four_hidden_hands_that_fits_is_as_likely_as_the_next():
    game = jaxgames.make("oh_hell", players=5)
    hands = [
        "AC KC QC JC TC AD KD QD JD 2H",
        "9C 8C 7C 6C 5C TD 9D 8D 3H 2S",
        "4C 3C 2C 7D 6D 5D 4H 5H 3S 4S",
        "4D 3D 2D 6H 7H 8H 9H 5S 6S 7S",
        "TH JH QH KH AH 8S 9S TS JS QS",
    ]
    state, rng = game.from_hands(hands, trumps="K♠"), np.random.default_rng(3)
    step, mask, voids, trick = jax.jit(game.step), jax.jit(game.legal_action_mask), [set() for _ in hands], []
    unseen = set(range(52)) - {game.action_names.index("K♠")}
    for ply in range(5 + 41):
        action = int(rng.choice(np.flatnonzero(mask(state))))
        if ply >= 5:
            trick = [*trick[: ply % 5], action // 13]
            voids[state.current_player] |= {trick[0]} - {trick[-1]}
        state, unseen = step(state, action, keys(1)[0]), unseen - {action}

    def held(state):
        return jax.vmap(game.observe, (None, 0))(state, jnp.arange(5))[:, :52]

    true, deals = [frozenset(np.flatnonzero(x).tolist()) for x in held(state)], [()]
    for seat in range(1, 5):
        allowed = {card for card in unseen - true[0] if card // 13 not in voids[seat]}
        deals = [
            (*deal, frozenset(hand))
            for deal in deals
            for hand in itertools.combinations(allowed.difference(*deal), len(true[seat]))
        ]
    assert 10 < len(deals) < 400
    redealt = over(lambda key: held(game.resample_hidden(state, 0, key)), keys(4000))
    drawn = collections.Counter(tuple(frozenset(np.flatnonzero(x).tolist()) for x in y[1:]) for y in redealt)
    assert set(drawn) == set(deals)
    assert stats.chisquare(list(drawn.values())).pvalue > 1e-4


@pytest.mark.broad
def test_a_new_hand_is_redealt_as_evenly_as_a_shuffle():
    """Far from the end the counts of deals are vast, so this would show a loss of precision."""
    game = jaxgames.make("oh_hell")
    state, count = take(random_games(game).states, (0, 0)), 4000
    hands = over(lambda key: game.observe(game.resample_hidden(state, 0, key), 2)[:52], keys(count))
    unseen = hands.any(axis=0)
    assert (unseen.sum(), unseen[int(state.turned)]) == (41, False)
    assert stats.chisquare(hands.sum(axis=0)[unseen]).pvalue > 1e-4
    for suit, length in enumerate(unseen.reshape(4, 13).sum(axis=1)):
        counts = np.minimum(hands.reshape(-1, 4, 13)[:, suit].sum(axis=1), 4).astype(int)
        chances = stats.hypergeom(41, length, 10).pmf(range(4))
        assert (
            stats.chisquare(np.bincount(counts), count * np.append(chances, 1 - chances.sum())).pvalue > 1e-4
        )


def test_a_suit_of_trumps_turns_up_its_lowest_undealt_card():
    game = jaxgames.make("oh_hell", players=3, tricks=1)
    assert "trumps ♥, by the 3♥" in str(game.from_hands(["2H", "AS", "KD"], trumps="hearts"))
    with pytest.raises(InputError, match="must be one that is in no hand"):
        game.from_hands(["2H", "AS", "KD"], trumps="A♠")


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"players": 6}, "players must be an integer from 3 to 5, not 6"),
        ({"players": 4, "tricks": 13}, "tricks for 4 players must be an integer from 1 to 12"),
        ({"suits": 2, "ranks": 4}, "tricks for 4 players and 8 cards must be an integer from 1 to 1, not 10"),
        ({"suits": 1, "ranks": 4}, "suits × ranks must be above 4"),
        ({"hands": 0}, "hands must be an integer from 1 to 30"),
    ],
)
def test_an_impossible_game_is_named(options, fault):
    with pytest.raises(InputError, match=fault):
        jaxgames.make("oh_hell", **options)
