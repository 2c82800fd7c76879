"""A person against a player, at a board game or a card game."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

import jaxgames
from jaxgames.agents import available_players
from jaxgames.core import check_seat
from jaxgames.core.picture import Outcome
from jaxgames.core.solvers import PositionSolver
from jaxgames.episodes import jitted_action, next_deal
from jaxgames.errors import InputError
from jaxgames.memory import refuse_memory
from jaxgames.pictures import picture_of
from jaxgames.policies import as_pytree
from jaxgames.records.files import games_as_text
from jaxgames.registry import saved_options
from jaxgames.scripts.web.hints import hint_from
from jaxgames.scripts.web.open_games import OpenGame, key_of, refuse, secret_seed
from jaxgames.scripts.web.positions import Ply, position
from jaxgames.scripts.web.review import Grade, grade, report, values_for_review
from jaxgames.scripts.web.roster import Roster

_compiled: set[tuple[jaxgames.Game, str]] = set()
"""The players that have moved before, so that the page can say why the others are slow."""


class _Keys(NamedTuple):
    first_deal: jax.Array
    later_deals: jax.Array
    opponent: jax.Array


@functools.partial(jax.jit, static_argnums=0)
def _mask(game: jaxgames.Game, state: Any) -> jax.Array:
    return game.legal_action_mask(state) & ~state.terminated


@functools.partial(jax.jit, static_argnums=0)
def _init(game: jaxgames.Game, key: jax.Array) -> Any:
    return game.init(key)


@functools.partial(jax.jit, static_argnums=0)
def _step(game: jaxgames.Game, state: Any, action: jax.Array, plies: jax.Array, deals: jax.Array) -> Any:
    return game.step(state, action, next_deal(game, state, plies, deals))


class Contest(OpenGame):
    """The seed fixes every deal. So the moves are enough to reopen a game, and Undo changes no card."""

    def __init__(
        self,
        roster: Roster,
        game: jaxgames.Game,
        opponent: str,
        seat: int,
        seed: int | None = None,
        partner: str | None = None,
    ) -> None:
        super().__init__()
        check_seat(game, seat)
        self.roster, self.game, self.opponent, self.seat = roster, game, opponent, seat
        self.picture, partner = picture_of(game), partner or opponent
        self.partner = partner if game.teams.count(game.teams[seat]) > 1 else None
        self.players = [partner if team == game.teams[seat] else opponent for team in game.teams]
        self.players[seat] = "human"
        self.policies = {
            x: as_pytree(roster.player(game, x), game) for x in {opponent, self.partner or opponent}
        }
        refuse_memory("the page", *self.policies.values())
        self.variant_label = roster.label_of_variant(game)
        self.seed = secret_seed() if seed is None else seed
        self.keys = _Keys(*jax.random.split(key_of(self.seed), 3))
        self.states: list[Any] = [_init(game, self.keys.first_deal)]
        self.plies: list[Ply] = []
        self.grades: list[Grade] = []
        self.has_cards = not game.has_perfect_information

    @classmethod
    def reopened(cls, roster: Roster, saved: dict[str, Any]) -> "Contest":
        game = jaxgames.make(saved["game"], **saved["options"])
        sources = saved["opponent"], saved.get("partner", saved["opponent"])
        opponent, partner = (roster.name_of(game, source) for source in sources)
        contest = cls(roster, game, opponent, saved["seat"], saved["seed"], partner)
        for action in saved["actions"]:
            contest.play(action)
        return contest

    def saved(self) -> dict[str, Any]:
        return {
            "game": self.game.name,
            "options": saved_options(self.game),
            "opponent": self.roster.source_of(self.game, self.opponent),
            **({"partner": self.roster.source_of(self.game, self.partner)} if self.partner else {}),
            "seat": self.seat,
            "seed": self.seed,
            "actions": [ply.action for ply in self.plies],
        }

    def view(self, ply: int | None = None) -> dict[str, Any]:
        """With `ply`, an earlier position, on which no move can be made."""
        plies, is_over = len(self.plies), bool(self.states[-1].terminated)
        if (ply := plies if ply is None else ply) not in range(plies + 1):
            raise InputError(f"this game has plies 0 to {plies}")
        legal = self._legal_actions() if ply == plies and self._is_mine() else []
        in_replay = "go to the latest move first" if ply < plies else None
        why_not = {
            "hint": in_replay or self._hint_fault(),
            "undo": in_replay or self._undo_fault(),
            "record": self._record_fault(),
            "review": self._review_fault(),
        }
        return position(self.picture, self.states[: ply + 1], self.plies[:ply], self.seat, legal) | {
            "game": self.game.name,
            "rules": getattr(self.game, "rules", None),
            "variant": self.variant_label,
            "how_to_play": self.picture.how_to_play,
            "seat": self.seat,
            "opponent": self.opponent,
            "partner": self.partner,
            "mover": self._mover(),
            "seats": self.game.seat_names,
            "ply": ply,
            "plies": plies,
            "over": is_over,
            "in_progress": bool(self._own_plies()) and not is_over,
            "reviewed": bool(self.grades),
            "has_secrets": self.has_cards,
            "waiting": not is_over and not self._is_mine(),
            "can_undo": not why_not["undo"],
            "can_save": not why_not["record"],
            "why_not": why_not,
            "cold": [x for x in (*self.policies, "hint") if (self.game, x) not in _compiled],
        }

    def move(self, action: int) -> None:
        refuse(self._turn_fault())
        self.play(action)

    def advance(self) -> None:
        if self._is_mine() or self.states[-1].terminated:
            raise InputError("no opponent is to move")
        key = jax.random.fold_in(self.keys.opponent, len(self.plies))
        self.play(int(jitted_action(self.policies[mover := self._mover()], self.states[-1], key)))
        _compiled.add((self.game, mover))

    def play(self, action: int) -> None:
        """For whichever seat is to move. The opponent may forfeit, and the person may not."""
        state, names = self.states[-1], self.game.action_names
        if (self._is_mine() or state.terminated) and action not in self._legal_actions():
            name = names[action] if action in range(len(names)) else "that"
            raise InputError(f"{name} is not a legal move here")
        reached = _step(self.game, state, action, len(self.plies), self.keys.later_deals)
        words = self.picture.describe_action(state, action, self.seat)
        is_legal = not reached.forfeited
        outcome = self.picture._outcome(state, action, reached, self.seat) if is_legal else Outcome()
        self.states.append(reached)
        self.plies.append(Ply(int(state.current_player), action, words, outcome))

    def undo(self) -> None:
        """Takes back the person's last move, and the replies to it."""
        refuse(self._undo_fault())
        last = self._own_plies()[-1]
        del self.states[last + 1 :], self.plies[last:], self.grades[:]

    def hint(self) -> dict[str, Any]:
        refuse(self._hint_fault())
        hint = hint_from(self.game, self._best(), self.states[-1])
        _compiled.add((self.game, "hint"))
        return hint

    def review(self) -> dict[str, Any]:
        """Grades one more of the person's moves, from the last backwards, and gives the review so far."""
        refuse(self._review_fault())
        ungraded = self._own_plies()[::-1][len(self.grades) :]
        for ply in ungraded[:1]:
            action, around = self.plies[ply].action, self.states[ply : ply + 2]
            values = values_for_review(self.game, self._best(), around, action, self.grades)
            self.grades.insert(0, grade(self.game, ply, action, values))
        has_lost = bool(self.states[-1].rewards[self.seat] < 0)
        return report(self.game, self.grades, len(ungraded[1:]), has_lost)

    def record(self) -> tuple[str, str]:
        """A file's name and its text."""
        refuse(self._record_fault())
        steps, plies = self.game.max_steps, len(self.plies)
        states = jax.tree.map(lambda *x: np.stack(x), *(self.states[min(n, plies)] for n in range(steps + 1)))
        live = np.arange(steps) < plies
        played: Any = (
            jax.tree.map(lambda leaf: leaf[:-1], states),
            np.pad([ply.action for ply in self.plies], (0, steps - plies)).astype(np.int32),
            np.asarray(states.rewards[1:]) * live[:, None],
            live,
        )
        name = Path(self.game.name).with_suffix(".pgn" if self.game.notation else ".jsonl")
        tags = dict(zip(self.game.seat_names, self.players, strict=True))
        return name.name, games_as_text(self.game, jaxgames.Trajectory(*played), name, [tags])

    def _best(self) -> Any:
        return self.roster.player(self.game, "best") if "best" in available_players(self.game) else None

    def _mover(self) -> str:
        return self.players[int(self.states[-1].current_player)]

    def _legal_actions(self) -> list[int]:
        return np.flatnonzero(_mask(self.game, self.states[-1])).tolist()

    def _own_plies(self) -> list[int]:
        return [number for number, ply in enumerate(self.plies) if ply.mover == self.seat]

    def _is_mine(self) -> bool:
        return bool(self.states[-1].current_player == self.seat and not self.states[-1].terminated)

    def _turn_fault(self) -> str | None:
        if self.states[-1].terminated:
            return "the game is over"
        return None if self._is_mine() else "it is not your turn"

    def _hint_fault(self) -> str | None:
        if isinstance(self.game.solver, PositionSolver) or "best" in available_players(self.game):
            return self._turn_fault()
        return "this game has no solver, and no player named best, to give hints"

    def _undo_fault(self) -> str | None:
        if self.has_cards and self.states[-1].terminated:
            return "a finished card game stays finished, since its record shows every hand"
        own = self._own_plies()
        if own and any(ply.outcome.shows_cards for ply in self.plies[own[-1] :]):
            return "since your last move, you have seen cards that were hidden"
        return None if own else "you have no move to take back"

    def _record_fault(self) -> str | None:
        if self.has_cards and not self.states[-1].terminated:
            return "the record shows every hand, so it waits for the end of the game"
        return None if self.plies else "no move has been made"

    def _review_fault(self) -> str | None:
        if not isinstance(self.game.solver, PositionSolver):
            return "only a game with a solver of positions can be reviewed"
        return None if self.states[-1].terminated else "the review waits for the end of the game"
