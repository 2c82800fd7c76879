"""`jaxgames gtp`"""

import dataclasses
import re
import sys
import time
from collections.abc import Callable
from typing import Any

import jax

import jaxgames
from jaxgames.agents.players.loading import load
from jaxgames.core import notation_of
from jaxgames.episodes import jitted_action, jitted_step
from jaxgames.errors import InputError
from jaxgames.memory import refuse_memory
from jaxgames.registry import game_of_format
from jaxgames.scripts.commands import options
from jaxgames.scripts.commands.gtp_clock import Clock

_SEATS = {"b": 0, "black": 0, "w": 1, "white": 1}
GAME = game_of_format("gtp")
_TRIAL_EFFORT = 0.03


def gtp(player: options.Player, seed: options.Seed = 0) -> None:
    refuse_memory("gtp", policy := load(player, GAME))
    engine = Engine(policy, seed)
    for line in sys.stdin.buffer:
        if words := line.decode("utf-8-sig", "replace").partition("#")[0].lower().split():
            print(engine.reply(words), end="\n\n", flush=True)
        if engine.has_quit:
            return


class Engine:
    """Version 2 of the protocol. A side that cannot move may pass, or be passed over."""

    def __init__(self, policy: jaxgames.Policy, seed: int) -> None:
        self.game, self.policy, self.key = GAME, policy, jax.random.key(seed)
        self.notation: Any = notation_of(GAME)
        self.history, self.has_quit = [self.game.init(self.key)], False
        self.is_unlimited = False
        self.new_clock: Clock | None = None
        self.clocks: dict[int, Clock] = {}
        self.commands: dict[str, tuple[int, Callable[..., Any]]] = {
            "protocol_version": (0, lambda: 2),
            "name": (0, lambda: "jaxgames"),
            "version": (0, lambda: jaxgames.__version__),
            "known_command": (1, lambda name: str(name in self.commands).lower()),
            "list_commands": (0, lambda: "\n".join(self.commands)),
            "quit": (0, self._quit),
            "list_games": (0, lambda: self.game.title),
            "set_game": (1, self._set_game),
            "boardsize": (1, self._boardsize),
            "clear_board": (0, self._clear),
            "komi": (1, lambda _: None),
            "play": (2, self._play),
            "genmove": (1, self._genmove),
            "reg_genmove": (1, lambda colour: self.game.action_names[self._choose(colour)].upper()),
            "time_settings": (3, self._time_settings),
            "time_left": (3, self._time_left),
            "undo": (0, self._undo),
            "showboard": (0, lambda: "\n" + jaxgames.to_text(self.game, self.history[-1])),
            "final_score": (0, self._final_score),
        }

    def reply(self, words: list[str]) -> str:
        number = words.pop(0) if words[0].isdecimal() else ""
        try:
            if not words or words[0] not in self.commands:
                raise InputError("unknown command")
            arguments, command = self.commands[words[0]]
            if len(words) != 1 + arguments:
                raise InputError("syntax error")
            answer = command(*words[1:])
        except InputError as error:
            return f"?{number} {error}"
        return f"={number} {'' if answer is None else answer}"

    def _quit(self) -> None:
        self.has_quit = True

    def _set_game(self, name: str) -> None:
        """Quarry takes an engine without this command for a Go engine."""
        if name not in (self.game.name, "reversi"):
            raise InputError("unsupported game")

    def _boardsize(self, size: str) -> None:
        if size != str(self.game.observation_shape[0]):
            raise InputError("unacceptable size")
        self._clear()

    def _clear(self) -> None:
        del self.history[1:]
        self._reset_clocks()

    def _reset_clocks(self) -> None:
        self.clocks = {seat: dataclasses.replace(self.new_clock) for seat in (0, 1)} if self.new_clock else {}

    def _time_settings(self, main: str, period: str, period_moves: str) -> None:
        """A period with no moves means that there is no limit."""
        clock = Clock(_number(main), _number(period), int(_number(period_moves)))
        self.is_unlimited = bool(clock.period and not clock.period_moves)
        self.new_clock = None if self.is_unlimited else clock
        self._reset_clocks()
        self._time_trial(self.history[0])  # It compiles now, off the clock.

    def _time_left(self, colour: str, seconds: str, moves: str) -> None:
        if colour not in _SEATS:
            raise InputError("syntax error")
        left = _number(seconds.removeprefix("-")) * (not seconds.startswith("-"))
        clock = dataclasses.replace(self.new_clock or Clock(0, 0, 0), seconds=left, moves=int(_number(moves)))
        if not self.is_unlimited:
            self.clocks[_SEATS[colour]] = clock

    def _with_effort(self, effort: float) -> jaxgames.Policy:
        """A player that has no budgets is quick in any case."""
        return getattr(self.policy, "with_effort", lambda effort: self.policy)(effort)

    def _time_trial(self, state: Any) -> float:
        began = time.perf_counter()
        jitted_action(self._with_effort(_TRIAL_EFFORT), state, self.key).block_until_ready()
        return max(time.perf_counter() - began, 1e-6)

    def _undo(self) -> None:
        if len(self.history) == 1:
            raise InputError("cannot undo")
        self.history.pop()

    def _turn_of(self, colour: str) -> Any:
        """The state in which that side moves, after the other's pass if that was left out."""
        if colour not in _SEATS:
            raise InputError("syntax error")
        state = self.history[-1]
        if not state.terminated and state.current_player != _SEATS[colour]:
            state = jitted_step(self.game, state, self.notation.pass_action)
        if state.forfeited:
            raise InputError("illegal move")
        return state

    def _play(self, colour: str, move: str) -> None:
        actions = [action for _, action in self.notation.parse_moves(move)]
        if len(actions) != 1 or actions[0] is None:
            raise InputError("syntax error")
        state, action = self._turn_of(colour), actions[0]
        reached = jitted_step(self.game, state, action)
        if reached.forfeited or (state.terminated and action != self.notation.pass_action):
            raise InputError("illegal move")
        self.history.append(reached)

    def _choose(self, colour: str) -> int:
        state, (self.key, key) = self._turn_of(colour), jax.random.split(self.key)
        if state.terminated:
            return self.notation.pass_action
        policy = self.policy
        if clock := self.clocks.get(_SEATS[colour]):
            empty_squares = self.game.num_actions - 1 - int(self.game.scores(state).sum())
            allowed, trial = clock.allowance((empty_squares + 1) // 2), self._time_trial(state)
            policy = self._with_effort(_TRIAL_EFFORT * (allowed - trial) / trial)
        return int(jitted_action(policy, state, key))

    def _genmove(self, colour: str) -> str:
        began = time.perf_counter()
        move = self.game.action_names[self._choose(colour)]
        self._play(colour, move)
        if clock := self.clocks.get(_SEATS[colour]):
            clock.spend(time.perf_counter() - began)
        return move.upper()

    def _final_score(self) -> str:
        if not self.history[-1].terminated:
            raise InputError("cannot score")
        black, white = self.notation.final_score(self.history[-1]).tolist()
        return "0" if black == white else f"{'BW'[black < white]}+{abs(black - white)}"


def _number(word: str) -> float:
    if not re.fullmatch(r"\d{1,10}(\.\d+)?", word):
        raise InputError("syntax error")
    return float(word)
