"""From a policy to its probabilities at every information set, and back."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.batching import take, vmap_in_batches
from jaxgames._internal.structs import struct
from jaxgames._internal.tracing import uses_key
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError
from jaxgames.evaluation.variety import is_random
from jaxgames.memory import refuse_memory
from jaxgames.pictures import to_text
from jaxgames.policies import as_pytree
from jaxgames.trees.tree import Questions, Tree, tree_of

_DRAWS, _FEWEST_SAMPLES, _MOST_SAMPLES = 2**24, 2**8, 2**16
_AT_ONCE, _ROUNDING = 4096, 1e-3


@struct
class TreePolicy:
    """Plays by a table with a row for each information set, as `CFR` and a best response do.

    Attributes:
        plain: The game whose tree the table is for.
        table: float32[sets, width], the probabilities of each set's legal actions, from the lowest up.
        trained_seat: The one seat that it is for, if any, where matches then seat it.
    """

    plain: Game = dataclasses.field(metadata={"static": True})
    table: jax.Array
    trained_seat: int | None = dataclasses.field(default=None, metadata={"static": True})

    __eq__, __hash__ = object.__eq__, object.__hash__  # `jax.jit(policy)` hashes it.

    @property
    def game(self) -> Game:
        """The game that it plays: `with_history(plain)` if a state does not hold what a seat has seen."""
        return tree_of(self.plain).finder.game

    def __call__(self, state: Any, key: jax.Array) -> jax.Array:
        return bits.sample_weights(self.action_probabilities(state), bits.random_word(key))

    def action_probabilities(self, state: Any) -> jax.Array:
        """float32[num_actions]"""
        tree = tree_of(self.plain)
        row, mask = tree.finder.sets.find(tree.finder.digest(state)), self.game.legal_action_mask(state)
        is_action = jnp.asarray(tree.actions)[row][:, None] == np.arange(len(mask), dtype=np.int32)[None]
        found = jnp.where(is_action, jnp.asarray(self.table)[row][:, None], 0).sum(axis=0)
        return jnp.where(row >= 0, found, jnp.float32(mask) / mask.sum(dtype=jnp.float32))

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


class Answers(NamedTuple):
    """A policy's strategy, and the first of the questions that shows each fault, or −1."""

    strategy: jax.Array
    illegal: jax.Array
    peeking: jax.Array


def ask(game: Game, policies: Sequence[Policy], key: jax.Array | None) -> tuple[jax.Array, int | None]:
    """The strategy of one policy, or of one for each seat; and the samples at each set, if any were needed.

    A fault raises an `InputError`. Under `jit` it cannot, and the strategy is NaN.
    """
    refuse_memory("an exact best response", *policies)
    tree, strategies, samples = tree_of(game), [], None
    for seat, policy in enumerate(policies):
        if isinstance(policy, TreePolicy) and policy.plain == game:
            strategies.append(policy.table)
        elif is_random(game, policy):
            is_legal = tree.actions >= 0
            strategies.append(jnp.asarray((is_legal / is_legal.sum(1, keepdims=True)).astype("f4")))
        else:
            policy, own = as_pytree(policy, game), seat if len(policies) > 1 else None
            count = _samples_for(tree, policy)
            answers = _answers(tree.questions, policy, key, own, count, len(tree.actions))
            _refuse_faults(tree, answers)
            strategies.append(answers.strategy)
            samples = samples or (count if count > 1 else None)
    if len(strategies) == 1:
        return strategies[0], samples
    return jnp.concatenate([x[seat.rows] for x, seat in zip(strategies, tree.seats, strict=True)]), samples


def _samples_for(tree: Tree, policy: Policy) -> int:
    """0 if it gives its probabilities, and 1 if it draws nothing."""
    if hasattr(policy, "action_probabilities"):
        return 0
    if not uses_key(lambda key, state: policy(state, key), take(tree.questions.states, 0)):
        return 1
    return min(max(_DRAWS // len(tree.paths), _FEWEST_SAMPLES), _MOST_SAMPLES)


@functools.partial(jax.jit, static_argnums=(3, 4, 5))
def _answers(
    questions: Questions, policy: Any, key: jax.Array | None, seat: int | None, samples: int, sets: int
) -> Answers:
    def probabilities(question: Questions) -> jax.Array:
        if not samples:
            every = jnp.float32(policy.action_probabilities(question.states))
            return jnp.where(question.actions >= 0, every[question.actions], 0)
        own = jax.random.fold_in(jax.random.key(0) if key is None else key, question.same_as)
        drawn = jax.vmap(lambda key: jnp.int32(policy(question.states, key)))(jax.random.split(own, samples))
        is_drawn = (question.actions[:, None] == drawn[None]) & (question.actions[:, None] >= 0)
        return is_drawn.mean(axis=1, dtype=jnp.float32)

    def first(is_fault: jax.Array) -> jax.Array:
        is_fault &= True if seat is None else questions.movers == seat
        return jnp.where(is_fault.any(), is_fault.argmax(), -1)

    # Inside a caller's `jit` these are constants, which XLA would spend a minute on folding.
    questions = jax.lax.optimization_barrier(questions)
    found = vmap_in_batches(probabilities, questions, max(_AT_ONCE // max(samples, 1), 1))
    totals = found.sum(axis=1, keepdims=True)
    # By Hoeffding's inequality, honest samples differ by more in under one call in a million.
    tolerance = math.sqrt(math.log(2e6 * found.size) / samples) if samples > 1 else _ROUNDING
    illegal = first(~(abs(totals[:, 0] - 1) < _ROUNDING) | (found < 0).any(axis=1))
    peeking = first((abs(found - found[questions.same_as]) > tolerance).any(axis=1))
    strategy = jnp.where((illegal < 0) & (peeking < 0), (found / totals)[:sets], jnp.nan)
    return Answers(strategy, illegal, peeking)


def _refuse_faults(tree: Tree, answers: Answers) -> None:
    if isinstance(answers.illegal, jax.core.Tracer):
        return
    if (row := int(answers.illegal)) >= 0:
        raise InputError(
            "this policy plays an illegal action, or its probabilities do not sum to 1, in the information "
            "set of " + described(tree, row)
        )
    if (row := int(answers.peeking)) >= 0:
        raise InputError(
            "this policy reads hidden cards: it plays differently in two states of the information set of "
            + described(tree, row)
        )


def described(tree: Tree, row: int) -> str:
    """The information set of one of the questions."""
    game, (state, seat, *_) = tree.game, take(tree.questions, row)
    actions = ", ".join(game.action_names[x] for x in tree.paths[row] if x >= 0)
    seen = to_text(game, state, seat) if game.picture else str(game.observe(state, seat).tolist())
    shown = " | ".join(" ".join(line.split()) for line in seen.splitlines() if line.strip())
    when = f"after {actions}" if actions else "at the start"
    return f"seat {seat} {when}, where it sees: {shown}"
