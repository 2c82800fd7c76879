import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import jaxgames
from tests.games.cards.games import GAMES, VARIANTS, cards_in, recorded, recorded_views, replay
from tests.helpers import by_ply, keys, over, views

EVENTS = {
    ("euchre", "simple"): {"fifteen points", "1 won", "2 won"},
    ("euchre", "full"): {"fifteen points", "last hand", "thrown in"},
    ("sergeant_major", "simple"): {"last hand", "1 won", "2 won"},
    ("sergeant_major", "full"): {
        "twelve tricks",
        "last hand",
        "1 up, 1 down",
        "1 up, 2 down",
        "2 up, 1 down",
    },
}


@pytest.mark.parametrize("observe_every", [7, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("game", VARIANTS, ids=repr)
def test_the_referee_agrees_ply_by_ply(game, observe_every):
    states = recorded(game)[0]
    masks, scores = by_ply(lambda x: (over(game.legal_action_mask, x), over(game.scores, x)), states)
    movers, ended, rewards = jax.device_get(
        jax.jit(lambda x: (x.current_player, x.terminated, x.rewards))(states)
    )
    seen, events = recorded_views(game), set()
    for number in range(GAMES):
        for ply, referee, legal in replay(game, number):
            at = number, ply
            if (number + ply) % observe_every == 0:
                assert seen[at].tolist() == [referee.observation(seat) for seat in range(3)], at
            assert (ended[at], movers[at], scores[at].tolist()) == (
                legal is None,
                referee.mover,
                referee.total_tricks,
            )
            assert legal is None or cards_in(masks[at]) == legal
        assert rewards[at].tolist() == referee.rewards()
        events |= referee.events
    assert events >= EVENTS[game.name, game.rules]


@pytest.mark.broad
@pytest.mark.parametrize("name", ["euchre", "sergeant_major"])
def test_deals_trumps_and_first_leaders_are_even_and_independent(name):
    game, deals = jaxgames.make(name), 20_000
    seen = views(game, over(game.init, keys(deals)))[..., :161]
    held = seen[:, :, :52][..., seen[:, 0, :52].any(axis=0)]
    cards, size = held.shape[-1], game.hand_size
    assert cards == {"euchre": 24, "sergeant_major": 52}[name]

    def is_near(counts, chance):
        return (abs(counts - deals * chance) < 5 * np.sqrt(deals * chance * (1 - chance))).all()

    assert is_near(held.sum(axis=0), size / cards)
    apart = ~np.eye(cards, dtype=bool)
    assert is_near((held[:, 0].T @ held[:, 0])[apart], size * (size - 1) / cards / (cards - 1))
    assert is_near((held[:, 1].T @ held[:, 2])[apart], size * size / cards / (cards - 1))
    assert is_near(held[:, 0].T @ seen[:, 0, 156:160], size / cards / 4)
    trump_and_leader = 3 * seen[:, 0, 156:160].argmax(axis=1) + seen[:, :, 160].argmin(axis=1)
    assert stats.chisquare(np.bincount(trump_and_leader, minlength=12)).pvalue > 1e-4


def test_mistakes_are_named():
    with pytest.raises(jaxgames.InputError, match="unknown euchre rules 'easy'; valid choices: simple, full"):
        jaxgames.make("euchre", rules="easy")
    game = jaxgames.make("euchre")
    with pytest.raises(TypeError, match="needs a key"):
        game.step(game.init(jax.random.key(0)), 0)


@pytest.mark.broad
def test_auto_reset_deals_a_new_game_only_where_one_has_ended():
    game = jaxgames.make("euchre")

    def first_step(key, is_legal):
        state = game.init(key)
        return jaxgames.auto_reset(game)(state, jnp.where(is_legal, game.random_action(state, key), -1), key)

    states, reached = over(first_step, keys(2), np.array([True, False]))
    assert (reached.terminated.tolist(), states.terminated.tolist()) == ([False, True], [False, False])
    assert states.on_table.tolist() == [1, 0]
