"""Saved games, in format 1, that stand at a position of interest."""

import functools

import jaxgames
from jaxgames.scripts.web.blackjack.table import BlackjackTable
from jaxgames.scripts.web.contest import Contest
from jaxgames.scripts.web.roster import Roster

WIPE_OUT = "e6 f4 e3 f6 g5 d6 e7 f5 c5"
"""The shortest game of Othello: Black has 13 discs, and White none."""
roster = functools.cache(lambda: Roster([]))


def saved_game(game, actions=(), seat=0, opponent="random", seed=0, **options):
    settings = {"options": options, "opponent": opponent, "seat": seat, "seed": seed}
    return {"game": game, **settings, "actions": [*actions]}


def connect_four(columns, **settings):
    return saved_game("connect_four", [int(column) - 1 for column in columns], **settings)


def othello(moves, **settings):
    return saved_game("othello", map(jaxgames.make("othello").action_names.index, moves.split()), **settings)


def reopened(saved):
    return Contest.reopened(roster(), saved)


def first_where(holds, game, seed=0, **options):
    """Seat 0 makes its first legal move against `random`, until `holds(view)` at its turn or at the end."""
    for number in range(seed, seed + 100):
        contest = reopened(saved_game(game, seed=number, **options))
        for view in iter(contest.view, None):
            if not view["waiting"] and holds(view):
                return contest.saved()
            if view["over"]:
                break
            contest.move(view["moves"][0]["action"]) if view["moves"] else contest.advance()
    raise AssertionError("no game reaches such a position")


def blackjack_round(learner, holds, actions=()):
    """A round that has just been dealt, of which `holds(state)` after these actions."""
    table = BlackjackTable(roster(), learner)
    for seed in range(100_000):
        saved = table.saved() | {"seed": seed, "actions": []}
        table.restore(saved | {"actions": [*actions]})
        if holds(table.state):
            return saved
    raise AssertionError("no round is dealt so")
