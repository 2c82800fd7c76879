"""Moving first, `best` wins Connect-4 against every defence."""

import bitbully
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import load
from jaxgames.scripts.shipped import connect_four_book
from jaxgames.scripts.shipped.connect_four_book import states_after
from tests.helpers import keys, over, take

GAME = jaxgames.make("connect_four")


def canonical(line):
    """The same for transpositions and mirror images."""
    columns = [[ply % 2 for ply, action in enumerate(line) if action == column] for column in range(7)]
    return str(min(columns, columns[::-1]))


def walk(book, start, most_discs=42):
    """Each line that the book answers, with its move; and each line at which a reply leaves the book."""
    lines, answered, leaves = [start], [], []
    while lines and len(lines[0]) <= most_discs:
        found = zip(lines, *over(book.look_up, states_after(lines)), strict=True)
        played = []
        for line, is_in_book, action in found:
            played.append([*line, int(action)]) if is_in_book else leaves.append(line)
        replies = ([*line, column] for line in played for column in range(7) if line.count(column) < 6)
        lines, answered = list({canonical(line): line for line in replies}.values()), answered + played
    return answered, leaves


def keeps_the_win(peer, line):
    return peer.mtdf(bitbully.Board(line)) < 0


@pytest.mark.broad
def test_the_first_moves_of_the_book_keep_the_win():
    answered, leaves = walk(load("best", GAME).book, [], most_discs=4)
    peer = bitbully.BitBully()
    assert (answered[0], leaves) == ([3], [])
    assert len(answered) > 25
    assert all(keeps_the_win(peer, line) for line in answered)


@pytest.mark.broad
@pytest.mark.usefixtures("optimised")
def test_a_book_is_made_from_a_position_and_made_again_from_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(connect_four_book, "PROOF_BUDGET", 100)
    start = [int(column) - 1 for column in "1156656265157777564241"]
    book = connect_four_book.make_book(tmp_path, start)
    answered, leaves = walk(book, start)
    assert len(answered) == len(book.actions) > 1
    assert (over(lambda state: jaxgames.solve(GAME, state, 100).least, states_after(leaves)) > 0).all()
    monkeypatch.setattr(connect_four_book, "_book_moves", lambda *_: pytest.fail("it was kept"))
    np.testing.assert_array_equal(connect_four_book.make_book(tmp_path, start).keys, book.keys)


@pytest.mark.slow
def test_every_reply_is_answered_by_a_winning_move_or_by_a_proof_within_the_budget():
    best, peer = load("best", GAME), bitbully.BitBully()
    answered, leaves = walk(best.book, [])
    assert len(answered) == len(best.book.actions)
    assert [line for line in answered if not keeps_the_win(peer, line)] == []
    assert min(map(len, leaves)) >= best.solve_from

    # The solver is not symmetric, so both images of a position must be proved.
    states = states_after(leaves + [[6 - action for action in line] for line in leaves])
    solve = jax.jit(jax.vmap(lambda state, budget: jaxgames.solve(GAME, state, budget)))
    budgets = np.full(2 * len(leaves), best.budget // 8, np.int32)
    is_proved = solve(states, budgets).least > 0
    assert (is_proved | (solve(states, best.budget * ~is_proved).least > 0)).all()

    # From there the positions are too many to visit, so a sample is played out against the longest defence.
    states = take(states, np.random.default_rng(0).choice(2 * len(leaves), 200))
    step, move = jax.jit(jax.vmap(GAME.step)), jax.jit(jax.vmap(best))
    while not states.terminated.all():
        states = step(states, move(states, keys(200)))
        defences = solve(states, np.full(200, 10**8, np.int32))
        assert (defences.most < 0).all()
        states = step(states, defences.action)
        is_proved = solve(states, np.full(200, best.budget, np.int32)).least > 0
        assert (is_proved | states.terminated).all()
