"""The board games against other engines and published counts."""

import csv

import jax
import jax.numpy as jnp
import numpy as np
import pgx
import pyspiel
import pytest

import jaxgames
from tests.helpers import keys, over, random_games, size, take

# Aart Bik's counts, from depth 1. A pass is a ply, and a game that ended earlier is one leaf.
OTHELLO_PERFT = [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284, 212258800]
# John Tromp's counts, from ply 0 (OEIS A212693).
CONNECT_FOUR_POSITIONS = [1, 7, 49, 238, 1120, 4263, 16422, 54859, 184275, 558186]
CHUNK = 2**14


def in_chunks(function):
    """`function` over batches of any length, compiled for one shape."""
    compiled = jax.jit(jax.vmap(function))

    def apply(*batches):
        count = size(batches)
        parts = [compiled(*take(batches, np.arange(at, at + CHUNK) % count)) for at in range(0, count, CHUNK)]
        return jax.tree.map(lambda *leaves: np.concatenate(leaves)[:count], *parts)

    return apply


def expander(game):
    """A function from states to the legal (parent, action) pairs, and one that plays them."""
    masks, step = in_chunks(lambda s: game.legal_action_mask(s) & ~s.terminated), in_chunks(game.step)
    return lambda states: np.nonzero(masks(states)), step


def perft(depth):
    game = jaxgames.make("othello")
    moves_of, step = expander(game)
    leaves = np.zeros(depth, int)

    def descend(states, ply):
        parents, actions = moves_of(states)
        leaves[ply] += len(actions)
        leaves[ply:] += int(states.terminated.sum())
        for at in range(0, len(actions) if ply + 1 < depth else 0, 16 * CHUNK):
            part = np.s_[at : at + 16 * CHUNK]
            descend(step(take(states, parents[part]), actions[part]), ply + 1)

    descend(over(game.init, keys(1)), 0)
    return leaves.tolist()


@pytest.mark.parametrize("depth", [9, pytest.param(11, marks=pytest.mark.slow)])
def test_othello_perft(depth):
    assert perft(depth) == OTHELLO_PERFT[:depth]


@pytest.mark.broad
def test_connect_four_distinct_positions():
    game = jaxgames.make("connect_four")
    moves_of, step = expander(game)
    observe = in_chunks(game.observe)
    states, counts = over(game.init, keys(1)), [1]
    for _ in range(9):
        parents, actions = moves_of(states)
        states = step(take(states, parents), actions)
        boards = np.packbits(observe(states).reshape(len(actions), -1), axis=1)
        states = take(states, np.unique(boards.view("V11"), return_index=True)[1])
        counts.append(size(states))
    assert counts == CONNECT_FOUR_POSITIONS


@pytest.mark.parametrize(
    ("file", "column", "quoted"),
    [
        ("othello/perft.csv", "leaves", OTHELLO_PERFT),
        ("connect_four/positions_per_ply.csv", "positions", CONNECT_FOUR_POSITIONS),
    ],
)
def test_the_quoted_counts_are_the_published_ones(reference_data, file, column, quoted):
    rows = csv.DictReader((reference_data / file).read_text().splitlines())
    assert [int(row[column]) for row in rows][: len(quoted)] == quoted


@pytest.mark.parametrize("name", ["connect_four", "othello"])
def test_random_games_agree_with_openspiel(name):
    game, referee = jaxgames.make(name), pyspiel.load_game(name)
    games = jax.device_get(random_games(game, 2000))
    masks, movers = over(jax.vmap(game.legal_action_mask), games.states), games.states.current_player
    for number, length in enumerate(games.live.sum(axis=1)):
        theirs = referee.new_initial_state()
        for ply in range(length):
            assert theirs.current_player() == movers[number, ply]
            assert theirs.legal_actions() == np.flatnonzero(masks[number, ply]).tolist()
            theirs.apply_action(games.actions[number, ply])
        assert theirs.is_terminal()
        assert theirs.returns() == games.rewards[number].sum(axis=0).tolist()
    assert set(games.rewards.sum(axis=1)[:, 0]) == {-1, 0, 1}


@pytest.mark.broad
@pytest.mark.parametrize("name", ["connect_four", "othello"])
@pytest.mark.filterwarnings("ignore:.*player_id:DeprecationWarning")
def test_observations_equal_pgx(name):
    game, env = jaxgames.make(name), pgx.make(name)
    games = jax.device_get(random_games(game))

    def pgx_views(key, actions):
        start = env.init(key)
        # Pgx draws which of its player ids moves first.
        seats = jnp.array([start.current_player, 1 - start.current_player])

        def ply(state, action):
            return env.step(state, action), (state.observation, *(env.observe(state, seat) for seat in seats))

        return jax.lax.scan(ply, start, actions)[1]

    ours = over(jax.vmap(lambda s: (game.observe(s), game.observe(s, 0), game.observe(s, 1))), games.states)
    for found, expected in zip(ours, over(pgx_views, keys(size(games)), games.actions), strict=True):
        np.testing.assert_array_equal(found[games.live], expected[games.live], strict=True)
