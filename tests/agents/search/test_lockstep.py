"""The searches that stay on a GPU, run on the CPU beside those that take their games in turn."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import AlphaBetaPolicy, NTupleTD, load
from jaxgames.agents.search import lockstep
from tests.helpers import keys, over, random_games, take
from tests.own.games import Takeaway

OTHELLO = jaxgames.make("othello")


def hashed_value(game):
    """Few values, so that there are ties."""
    return lambda state, seat: (game.position_key(state).sum() % 7 - 3.0) / 4 * (1 - 2 * seat)


def positions(game, games, plies):
    states = take(random_games(game).states, (slice(games), plies))
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), states)


@pytest.mark.usefixtures("optimised")
@pytest.mark.parametrize(
    ("game", "plies"),
    [
        (jaxgames.make("connect_four"), slice(0, 42, 3)),
        pytest.param(OTHELLO, slice(2, 64, 4), marks=pytest.mark.slow),
        pytest.param(Takeaway(), slice(None), marks=pytest.mark.slow),
    ],
    ids=["connect_four", "othello", "a seat moves again"],
)
def test_both_forms_of_alpha_beta_give_the_same_values_and_moves(game, plies):
    states = positions(game, 4, plies)

    @jax.jit
    def answers(player):
        return jax.vmap(player.action_values)(states), jax.vmap(player)(states, keys(len(states.terminated)))

    player = AlphaBetaPolicy(game, hashed_value(game))
    for depth in (1, 2, 4):
        in_turn, together = (answers(player.replace(depth=depth, lockstep=x)) for x in (False, True))
        np.testing.assert_array_equal(together[0], in_turn[0])
        np.testing.assert_array_equal(together[1], in_turn[1])
    assert states.terminated.any()


def test_lockstep_takes_no_budget():
    player = AlphaBetaPolicy(OTHELLO, hashed_value(OTHELLO), budget=100, lockstep=True)
    with pytest.raises(jaxgames.InputError, match="takes no budget"):
        player.action_values(OTHELLO.init(jax.random.key(0)))


@pytest.mark.usefixtures("optimised")
@pytest.mark.parametrize(("games", "first"), [(16, 53), pytest.param(32, 49, marks=pytest.mark.slow)])
def test_hp1_plays_the_same_of_equal_moves_in_both_forms(games, first):
    states = positions(OTHELLO, games, slice(first, 62))
    hp1, action_keys = load("hp1", OTHELLO), keys(len(states.terminated))
    in_turn, together = (over(hp1.replace(lockstep=x), states, action_keys) for x in (False, True))
    np.testing.assert_array_equal(together, in_turn)


@pytest.mark.usefixtures("optimised")
def test_an_endgame_in_lockstep_has_the_solvers_scores():
    game = jaxgames.make("othello", size=4)
    states = positions(game, 32, slice(4, 14, 3))
    found = over(lambda x: lockstep.endgame_values(game, game.solver.final_score, x, 8), states)
    np.testing.assert_array_equal(found, over(lambda x: jaxgames.solve_actions(game, x), states))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "discs"), [("connect_four", 33), ("othello", 56)])
def test_ntuple_td_gets_the_same_exact_targets_from_both_forms(name, discs, monkeypatch):
    learner = NTupleTD(game := jaxgames.make(name), solve_from=discs, linear=True)
    states = positions(game, 256 if discs < 42 else 16, slice(discs - 4, 60))
    player = learner.policy(learner.init(jax.random.key(0)))

    def targets():
        values, is_exact = over(lambda x: learner._action_values(player, x), states)
        return values.max(axis=1)[jnp.array(is_exact)]

    in_turn = targets()
    monkeypatch.setattr(lockstep, "either_form", lambda wanted, in_turn, together: together())
    np.testing.assert_array_equal(targets(), in_turn)
    assert len(np.unique(in_turn)) > 2
