import functools

import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import load
from jaxgames.agents.models.card_encodings import relative
from tests.games.cards.games import VARIANTS
from tests.games.cards.test_hidden import cases, twins
from tests.helpers import broad, keys, over

EUCHRE, FULL_EUCHRE, SERGEANT, FULL_SERGEANT = VARIANTS
KEY = jax.random.key(0)


def playable(referee):
    hand = referee.hands[referee.mover]
    return {card for card in hand if referee.suit(card) == referee.led} or hand


def tricks_under_way(game):
    return [
        (i, case.referee)
        for i, case in enumerate(cases(game)[0])
        if case.referee.phase == "play" and not case.referee.winners
    ]


@pytest.mark.parametrize("game", [EUCHRE, *map(broad, VARIANTS[1:])], ids=repr)
def test_basic_follows_its_definition(game):
    states = cases(game)[1]
    actions = over(load("basic", game), states, keys(len(states.status)))
    for index, referee in tricks_under_way(game):
        cards = playable(referee)
        winning = [card for card in cards if referee.best([*referee.table, card]) == card]
        wanted = (
            min(map(referee.order, winning or cards)) if referee.table else max(map(referee.order, cards))
        )
        assert actions[index] in cards
        assert referee.order(actions[index]) == wanted


@pytest.mark.broad
@pytest.mark.parametrize("game", [FULL_EUCHRE, FULL_SERGEANT], ids=repr)
@pytest.mark.parametrize("name", ["basic", "mlp", "best"])
def test_players_move_legally_and_use_no_hidden_card(game, name):
    _, states, seats = cases(game)
    act = jax.jit(jax.vmap(load(name, game)))
    actions, twin_actions = (np.asarray(act(given, keys(len(seats)))) for given in (states, twins(game)))
    is_mover = seats == states.current_player
    assert over(game.legal_action_mask, states)[np.arange(len(seats)), actions].all()
    np.testing.assert_array_equal(actions[is_mover], twin_actions[is_mover])
    assert (actions != twin_actions).any()


@pytest.mark.broad
@pytest.mark.parametrize("game", [FULL_EUCHRE, SERGEANT], ids=repr)
def test_the_relative_encoding_places_each_card_among_those_of_its_suit(game):
    found, states, _ = cases(game)
    cards = np.array([min(case.referee.hands[case.referee.mover], default=0) for case in found], np.int32)
    features = over(functools.partial(relative, game), states, cards[:, None]).common.cards[:, 0]
    for index, referee in tricks_under_way(game):
        card, hand = cards[index], referee.hands[referee.mover]
        suit = {other for other in referee.deck if referee.suit(other) == referee.suit(card)}
        out = suit - hand - referee.finished - set(referee.table)
        lower = {other for other in suit if referee.order(other) < referee.order(card)}
        expected = [
            out <= lower,
            len(out & lower) / max(len(out), 1),
            len(hand & suit) / len(hand),
            not hand & lower,
        ]
        assert features[index, [0, 2, 10, 11]] == pytest.approx(np.float32(expected), abs=1e-6)


@pytest.mark.broad
@pytest.mark.parametrize("games", [500, pytest.param(30_000, marks=pytest.mark.slow)])
def test_a_shared_win_counts_its_share(games):
    result = jaxgames.match(EUCHRE, EUCHRE.random_action, None, KEY, games=games)
    assert result.win == pytest.approx(
        1 / 3, abs=1.73 / games**0.5
    )  # Counting each shared win whole gives 35%.
    assert result.win == pytest.approx((result.mean_return + 0.5) / 1.5)
    assert (result.draw, result.win + result.loss) == (0, pytest.approx(1))


@pytest.mark.broad
@pytest.mark.parametrize(
    ("game", "games", "least"),
    [
        (FULL_EUCHRE, 90, 0.6),
        *(
            pytest.param(game, 3000, least, marks=pytest.mark.slow)
            for game, least in zip(VARIANTS, (0.42, 0.72, 0.68, 0.8), strict=True)
        ),
    ],
    ids=repr,
)
def test_best_beats_basic_with_or_without_a_history(game, games, least):
    game = jaxgames.with_history(game)
    assert (
        jaxgames.match(game, load("best", game), load("basic", game), KEY, games, duplicate=True).win > least
    )


@pytest.mark.broad
def test_opponents_sit_in_the_order_of_play():
    def checking(places):
        """Forfeits unless it sits so many places after seat 1."""
        return lambda state, key: (
            EUCHRE.random_action(state, key) + 99 * (state.current_player != (1 + places) % 3)
        )

    players = checking(0), [checking(1), checking(2)]
    assert jaxgames.match(EUCHRE, *players, KEY, games=20, seat=1).forfeits == 0


@pytest.mark.slow
@pytest.mark.parametrize(("game", "share"), [(EUCHRE, 0.59), (SERGEANT, 0.80)], ids=repr)
def test_basic_and_mlp_beat_random_play(game, share):
    basic, mlp = (
        jaxgames.match(game, load(name, game), None, KEY, games=30_000).win for name in ("basic", "mlp")
    )
    assert basic == pytest.approx(share, abs=0.012)
    assert mlp > basic
