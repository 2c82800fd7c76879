"""The searches that stay on a GPU, run on the CPU beside those that take their games in turn."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import AlphaBetaPolicy, NTupleTD, load
from jaxgames.agents.search import lockstep
from tests.agents import plain_minmax as plain
from tests.helpers import broad, keys, over, random_games, take
from tests.own.games import Takeaway

OTHELLO = jaxgames.make("othello")


def hashed_value(game):
    """Few values, so that there are ties."""
    return lambda state, seat: (game.position_key(state).sum() % 7 - 3.0) / 4 * (1 - 2 * seat)


def positions(game, games, plies):
    states = take(random_games(game).states, (slice(games), plies))
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), states)


@pytest.mark.parametrize(
    ("game", "plies"),
    [broad(jaxgames.make("connect_four"), slice(0, 42, 3)), (Takeaway(), slice(None))],
    ids=["connect_four", "a seat moves again"],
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


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_hp1_plays_a_best_move_of_an_endgame_in_lockstep():
    states = positions(OTHELLO, 8, slice(55, 59))
    actions = over(load("hp1", OTHELLO).replace(lockstep=True), states, keys(len(states.terminated)))
    for number, action in enumerate(actions):
        board = plain.board_of(OTHELLO, take(states, number))
        assert -plain.best_lead(plain.moves(board, 1)[action], -1, True) == plain.best_lead(board, 1, True)


@pytest.mark.broad
@pytest.mark.parametrize(("name", "discs"), [("connect_four", 33)])
def test_ntuple_td_gets_the_same_exact_targets_from_both_forms(name, discs, monkeypatch):
    learner = NTupleTD(game := jaxgames.make(name), solve_from=discs, linear=True)
    states = positions(game, 256 if discs < 42 else 16, slice(discs - 4, 60))
    player = learner.policy(learner.init(jax.random.key(0)))

    def targets():
        values, is_exact, _ = over(lambda x: learner._action_values(player, x), states)
        return values.max(axis=1)[jnp.array(is_exact)]

    in_turn = targets()
    monkeypatch.setattr(lockstep, "either_form", lambda wanted, in_turn, together: together())
    np.testing.assert_array_equal(targets(), in_turn)
    assert len(np.unique(in_turn)) > 2
