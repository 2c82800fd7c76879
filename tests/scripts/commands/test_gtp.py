import contextlib
import subprocess
import sys
from types import SimpleNamespace

import pytest

import jaxgames
from jaxgames.agents import load
from jaxgames.episodes import jitted_action
from jaxgames.scripts.commands import gtp
from jaxgames.scripts.commands.gtp import Engine
from jaxgames.scripts.studies.records.engines import rhino_path


def test_commands_errors_and_undo():
    engine = Engine(load("swh", jaxgames.make("othello")), 0)
    for line, reply in [
        ("7 protocol_version", "=7 2"),
        ("known_command genmove", "= true"),
        ("list_games", "= Othello"),
        ("set_game othello", "= "),
        ("set_game go", "? unsupported game"),
        ("boardsize 19", "? unacceptable size"),
        ("3 fly", "?3 unknown command"),
        ("undo", "? cannot undo"),
        ("time_settings 60 -1 0", "? syntax error"),
        ("time_left red 5 0", "? syntax error"),
        ("play w f5", "? illegal move"),
        ("play b a1", "? illegal move"),
        ("play b pass", "? illegal move"),
        ("play b z9", "? syntax error"),
        ("play black f5", "= "),
        ("final_score", "? cannot score"),
        ("undo", "= "),
        *(
            (f"play {'bw'[n % 2]} {x}", "= ")
            for n, x in enumerate(["d3", "c3", "b3", "d2", "e1", "d6", "d7", "e3", "f4"])
        ),
        ("genmove w", "= PASS"),
        ("final_score", "= B+64"),
    ]:
        assert engine.reply(line.split()) == reply, line


class Thinker:
    """Its moves take 2 seconds at an effort of 1, by a clock of its own."""

    def __init__(self):
        self.now, self.effort = 0.0, 1.0

    def with_effort(self, effort):
        self.effort = effort
        return self


@pytest.mark.parametrize(
    ("settings", "least", "most"), [("60 0 0", 45, 60), ("0 10 5", 35, 60), ("5 1 1", 15, 35)]
)
def test_it_uses_much_of_its_time_and_never_all(monkeypatch, settings, least, most):
    game, thinker, at_random = jaxgames.make("othello"), Thinker(), load("random", "othello")

    def choose(policy, state, key):
        thinker.now += 2 * thinker.effort * (policy is thinker)
        return jitted_action(at_random, state, key)

    monkeypatch.setattr(gtp, "jitted_action", choose)
    monkeypatch.setattr(gtp, "time", SimpleNamespace(perf_counter=lambda: thinker.now))
    engine = Engine(thinker, 0)
    assert engine.reply(f"time_settings {settings}".split()) == "= "
    thinker.now = 0.0
    while not (state := engine.history[-1]).terminated:
        engine.reply(["genmove", game.seat_names[state.current_player].lower()])
        assert min(clock.seconds for clock in engine.clocks.values()) >= 0
    assert least < thinker.now / 2 < most

    engine.reply(["clear_board"])
    engine.reply(["time_left", "b", "0.5", "1"])
    engine.reply(["genmove", "b"])
    assert 0.1 < 2 * thinker.effort < 0.5

    for line in ("time_settings 0 1 0", "time_left w -1 0"):
        assert engine.reply(line.split()) == "= "
    assert not engine.clocks


@contextlib.contextmanager
def speaking(*command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def send(line):
            print(line, end="\r\n" if "jaxgames" in command else "\n", file=process.stdin, flush=True)
            reply = next(filter(str.strip, process.stdout))
            assert reply.startswith("="), (line, reply)
            return reply[1:].strip()

        yield send
        send("quit")
    assert process.returncode == 0


@pytest.mark.skipif(not rhino_path(), reason="gtp-rhino is not installed")
@pytest.mark.slow
def test_whole_games_against_rhino():
    with (
        speaking(sys.executable, "-m", "jaxgames", "gtp", "random") as ours,
        speaking(rhino_path(), "--level=1") as rhino,
    ):
        passes = 0
        for engines in [(ours, rhino), (rhino, ours)] * 3:
            game, moves = jaxgames.make("othello"), ""
            for send in engines:
                send("boardsize 8")
                send("clear_board")
            while not (state := game.from_moves(moves)).terminated:
                must_pass = bool(game.legal_action_mask(state)[-1])  # Rhino is never told of a pass.
                seat, passes = int(state.current_player) ^ must_pass, passes + must_pass
                moves += engines[seat](f"genmove {'bw'[seat]}")
                engines[1 - seat](f"play {'bw'[seat]} {moves[-2:]}")
            assert ours("final_score") == rhino("final_score")
        assert passes
