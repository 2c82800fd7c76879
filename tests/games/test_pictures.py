from xml.etree import ElementTree

import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.boards.game import BoardGame
from jaxgames.registry import default_games, every_rule_set
from tests.helpers import broad, keys, live_states, over, random_games, size, take

GAMES = [
    *(
        game if game.name in ("blackjack", "connect_four", "euchre") else broad(game)
        for game in default_games()
    ),
    *(broad(jaxgames.make(x, rules="full")) for x in ("euchre", "sergeant_major")),
    broad(jaxgames.make("blackjack", rules="casino")),
]
SVG = "{http://www.w3.org/2000/svg}"


def test_boards_as_text():
    game = jaxgames.make("connect_four")
    assert jaxgames.to_text(game, game.from_moves("4453")).splitlines()[4:] == [
        ". . . O . . .",
        ". . O X X . .",
        "1 2 3 4 5 6 7",
        "X is Red and O is Yellow",
        "Red to move",
    ]
    game = jaxgames.make("othello")
    assert jaxgames.to_text(game, game.from_moves("f5")).splitlines()[4:7] == [
        "4 . . . O X * . .",
        "5 . . . X X X . .",
        "6 . . . * . * . .",
    ]


@pytest.mark.broad
@pytest.mark.parametrize(
    "game", [x for x in GAMES if not isinstance(getattr(x, "values", [x])[0], BoardGame)], ids=repr
)
def test_a_seats_picture_shows_no_hidden_card(game):
    states, resample, changed = live_states(game), jax.jit(game.resample_hidden), 0
    for index, key in zip(np.linspace(0, size(states) - 1, 20, dtype=int), keys(20), strict=True):
        state, seat = take(states, index), index % game.num_players
        twin = resample(state, seat, key)
        for draw in (jaxgames.to_text, jaxgames.to_svg):
            assert draw(game, state, seat) == draw(game, twin, seat)
        changed += jaxgames.to_text(game, state) != jaxgames.to_text(game, twin)
    assert changed > 10


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_a_notebook_shows_a_state_and_a_batch(game):
    states = take(live_states(game), np.s_[:40])
    assert take(states, 9)._repr_svg_() == jaxgames.to_svg(game, take(states, 9))
    grid = ElementTree.fromstring(states._repr_svg_())
    assert len(grid.findall(f"{SVG}g")) == 16
    assert grid.find(f"{SVG}text").text == "The first 16 of 40 states"


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_an_animation_has_a_frame_for_each_state(game, tmp_path):
    rollout = take(random_games(game), 0)
    jaxgames.save_animation(game, rollout, tmp_path / "game.svg", player=0)
    picture = ElementTree.parse(tmp_path / "game.svg").getroot()
    assert len(picture.findall(f"{SVG}g/{SVG}animate")) == rollout.live.sum() + 1
    assert any(word in picture.find(f"{SVG}title").text for word in ("win", "loses", "draw", "over"))


@pytest.mark.broad
@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_the_winners_are_the_seats_that_were_paid(game):
    games = take(random_games(game), np.s_[:64])
    states, actions = take((games.states, games.actions), games.live)
    actions[::50] = -1  # Forfeits.

    def winners_and_rewards(state, action, key):
        reached = game.step(state, action, key)
        return game.winners(reached), reached.rewards, reached.terminated

    winners, rewards, ended = over(winners_and_rewards, states, actions, keys(len(actions)))
    all_share = ended & ~rewards.any(axis=1) & (game.num_players == 3)  # It pays nobody.
    np.testing.assert_array_equal(winners, (rewards > 0) | all_share[:, None])
    assert winners.any(axis=0).all()


@pytest.mark.parametrize("game", list(every_rule_set()), ids=repr)
def test_every_action_and_seat_has_a_name_of_its_own(game):
    assert len(set(game.action_names)) == len(game.action_names) == game.num_actions
    assert len(set(game.seat_names)) == len(game.seat_names) == game.num_players
    if game.notation:
        parsed = game.notation.parse_moves(" ".join(game.action_names))
        assert [action for _, action in parsed] == list(range(game.num_actions))
