"""The Blackjack learner of Lin (2008), kept in a `Rules.txt`."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import jax
import jax.numpy as jnp
from jax import lax

import jaxgames
from jaxgames import blackjack
from jaxgames._internal.files import write_whole
from jaxgames.agents import TabularQ, load, q_learning_target
from jaxgames.agents.learners.tabular_q import TabularState
from jaxgames.agents.players.blackjack import rules_player
from jaxgames.agents.players.table_policy import TablePolicy, table_key
from jaxgames.blackjack.chart import UP_CARDS, chart_of
from jaxgames.blackjack.rules_file import FEATURES, PLAYED_CELLS, lines_of, parse_rules, rules_text
from jaxgames.errors import InputError, about_file, unknown
from jaxgames.scripts.web.open_games import key_of, secret_seed

GAME = jaxgames.make("blackjack")
RATE, DISCOUNT, WATCHED_ROUNDS = 0.01, 0.9, 10_000
TEACHERS = ("random", "smart", "greedy", "optimal")


class StoredLearner:
    """The file is the truth, so that two servers teach one learner."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "Rules.txt"

    def policy(self) -> TablePolicy:
        with about_file(self.path):
            return _parsed(self.path.read_bytes()) if self.path.exists() else rules_player({}, GAME)

    def learn(self, state: Any, action: int, reached: Any) -> None:
        with self._changing():
            self._keep(_after_move(self.policy(), state, action, reached))

    def watch(self, teacher: str) -> None:
        if teacher not in TEACHERS:
            raise unknown("teacher", teacher, TEACHERS)
        with self._changing():
            self._keep(_after_rounds(self.policy(), _teacher(teacher), key_of(secret_seed())))

    def replace(self, rules: bytes | None) -> str:
        """With None it forgets everything. What it knew, if anything, is kept. Returns what to tell."""
        cells = {} if rules is None else parse_rules(lines_of(rules))
        given, told = len(PLAYED_CELLS & cells.keys()), ["The learner has forgotten everything."]
        if rules is not None:
            told = [f"The file gives {given} of the table's {len(PLAYED_CELLS)} values."]
            told += [f"The other {len(PLAYED_CELLS) - given} are now 0."] * (given < len(PLAYED_CELLS))
        with self._changing():
            if self.fault() or self.policy().table.values.any():
                told.append(f"The old table is in {self._back_up()}.")
            self._keep(rules_player(cells, GAME))
        return " ".join(told)

    def fault(self) -> str | None:
        """Why the stored file cannot be read. It is then left alone until it is mended or replaced."""
        try:
            self.policy()
        except InputError as error:
            return str(error)
        return None

    def view(self) -> dict[str, Any]:
        fault = self.fault()
        policy = rules_player({}, GAME) if fault else self.policy()
        grade = blackjack.grade(GAME, policy)
        return {
            "fault": fault,
            "up_cards": UP_CARDS,
            "learnt": _hard_rows(policy),
            "optimal": _hard_rows(_teacher("optimal")),
            "return": grade.mean_return,
            "optimal_return": grade.optimal_return,
            "teachers": TEACHERS,
        }

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            with about_file(self.path.parent):
                self.path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(self.path.with_suffix(".lock")))
            yield

    def _back_up(self) -> Path:
        """No backup is overwritten: the one before gets the next free number."""
        latest = self.path.with_name("Rules.previous.txt")
        with about_file(latest):
            if latest.exists():
                numbered = (self.path.with_name(f"Rules.previous.{n}.txt") for n in itertools.count(1))
                latest.rename(next(path for path in numbered if not path.exists()))
            write_whole(latest, self.path.read_bytes())
        return latest

    def _keep(self, policy: TablePolicy) -> None:
        with about_file(self.path):
            write_whole(self.path, rules_text(policy, GAME).encode())


@functools.lru_cache(maxsize=2)
def _parsed(rules: bytes) -> TablePolicy:
    return rules_player(parse_rules(lines_of(rules)), GAME)


@functools.cache
def _teacher(name: str) -> Any:
    return load(name, GAME)


def _hard_rows(policy: Any) -> list[tuple[str, list[str]]]:
    """The thesis's table does not tell a soft total from a hard one."""
    return [(hand.split()[1], row) for hand, row in chart_of(GAME, policy).items() if hand.startswith("hard")]


@jax.jit
def _after_move(policy: TablePolicy, state: Any, action: jax.Array, reached: Any) -> TablePolicy:
    discount = jnp.where(reached.terminated, 0, jnp.float32(DISCOUNT))
    next_values, next_mask = policy.action_values(reached), GAME.legal_action_mask(reached)
    target = q_learning_target(reached.rewards[0], discount, next_values, next_mask)
    row = policy.table.positions.find(table_key(GAME, FEATURES, state))
    return policy.replace(table=policy.table.learn(row[None], action[None], target[None], RATE, 0.0))


@jax.jit
def _after_rounds(policy: TablePolicy, teacher: Any, key: jax.Array) -> TablePolicy:
    learner = TabularQ(
        GAME,
        learning_rate=RATE,
        discount=DISCOUNT,
        batch_size=1,
        capacity=len(policy.table.values),
        teacher=teacher,
        features=FEATURES,
    )
    start = TabularState(policy.table, jnp.int32(0), jnp.int32(0))
    return learner.policy(lax.scan(learner.update, start, jax.random.split(key, WATCHED_ROUNDS))[0])
