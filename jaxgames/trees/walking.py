"""Visits every node of a game, from `all_starts` and `step`: a level at a time, in batches."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import concatenated, in_chunks, take
from jaxgames.core import MAX_NODES, Game
from jaxgames.errors import InputError, NoTreeError
from jaxgames.trees.digests import digest, view_digest
from jaxgames.trees.starts import compare_with_init, listed_starts

_BATCH, _CHUNK = 2**16, 2**12
_FORCED_KEPT = 2**14


class Turns(NamedTuple):
    """Nodes at which a seat moves, along a first axis."""

    states: Any
    movers: np.ndarray
    masks: np.ndarray
    """The legal actions, as packed bits."""
    paths: np.ndarray
    """[nodes, steps], the actions that led there, and then −1."""


class Walk(NamedTuple):
    """A choice is a node with several legal actions. A seat's sequence is its last choice and the place of
    its action among the legal ones, as choice × num_actions + place, or −1."""

    nodes: int
    choices: Turns
    histories: np.ndarray
    """uint32[choices, 2]: the digest of all that the mover has seen and done."""
    views: np.ndarray
    """uint32[choices, 2]: that of what it is shown now."""
    parents: np.ndarray
    """[choices], the mover's sequence."""
    forced: Turns
    """A sample of the nodes with one legal action."""
    sequences: np.ndarray
    """[leaves, num_players]"""
    payoffs: np.ndarray
    """[leaves, num_players], times the probability of the deal."""


class _Facts(NamedTuple):
    is_over: Any
    is_forfeit: Any
    rewards: Any
    movers: Any
    masks: Any


class _Line(NamedTuple):
    """What a node keeps of the way to it."""

    chances: np.ndarray
    paths: np.ndarray
    histories: np.ndarray
    sequences: np.ndarray


def walk(game: Game) -> Walk:
    """Counts the nodes first, which is far quicker, to refuse a tree that is too large."""
    starts, chances = listed_starts(game)
    if not type(game).__module__.startswith("jaxgames."):  # A wrong list would give wrong figures.
        compare_with_init(game, starts, chances)
    step = in_chunks(lambda state, action: game.step(state, action, jax.random.key(0)), _CHUNK)
    visit = functools.partial(_visit, game, step, in_chunks(functools.partial(_facts, game), _CHUNK))
    nodes = len(chances)

    def count(states: Any, facts: _Facts, line: None, rows: np.ndarray, actions: np.ndarray) -> None:
        nonlocal nodes
        if (nodes := nodes + len(rows)) > MAX_NODES:
            raise NoTreeError(
                f"the tree of {game.name} has reached {nodes:,} nodes; the limit is {MAX_NODES:,}"
            )

    visit(count, starts, None)
    notes, seats = _Notes(game, min(_FORCED_KEPT / nodes, 1)), (len(chances), game.num_players)
    path = np.zeros((len(chances), 0), np.min_scalar_type(-game.num_actions))
    visit(notes.add, starts, _Line(chances, path, np.zeros((*seats, 2), np.uint32), np.full(seats, -1)))
    return notes.finished(nodes)


def _visit(game: Game, step: Any, facts_of: Any, note: Callable[..., Any], starts: Any, line: Any) -> None:
    """`note` gives the children's lines. A batch goes to its end before the next, so that few are held."""

    def children(states: Any, line: Any, rows: np.ndarray, actions: np.ndarray) -> Iterator[Any]:
        for part in parts(len(rows)):
            yield step(take(states, rows[part]), np.int32(actions[part])), take(line, part)

    def parts(size: int) -> list[slice]:
        return [np.s_[first : first + _BATCH] for first in range(0, size, _BATCH)]

    levels = [iter([take((starts, line), part) for part in parts(len(jax.tree.leaves(starts)[0]))])]
    while levels:
        if (batch := next(levels[-1], None)) is None:
            levels.pop()
            continue
        (states, line), facts = batch, facts_of(batch[0])
        rules = {
            "a legal action must not forfeit": facts.is_forfeit.any(),
            "only the step that ends a game may pay": facts.rewards[~facts.is_over].any(),
            "an unfinished game must have a legal action": not (
                facts.masks.any(axis=1) | facts.is_over
            ).all(),
            "every game must end within max_steps": len(levels) > game.max_steps and not facts.is_over.all(),
        }
        for rule in (rule for rule, is_broken in rules.items() if is_broken):
            raise InputError(f"{game.name} breaks a rule of Game: {rule}")
        rows, actions = np.divmod(np.flatnonzero(facts.masks), game.num_actions)
        levels.append(children(states, note(states, facts, line, rows, actions), rows, actions))


def _facts(game: Game, state: Any) -> _Facts:
    mask = game.legal_action_mask(state) & ~state.terminated
    return _Facts(state.terminated, state.forfeited, state.rewards, state.current_player, mask)


def _histories(game: Game, state: Any, earlier: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Each seat's, with what it sees now; and the mover's view alone."""
    view, seats, mover = view_digest(game, state), game.num_players, state.current_player
    seen = jnp.stack([view, *(digest(game.observe(state, (mover + x) % seats)) for x in range(1, seats))])
    return jax.vmap(digest)(earlier, seen[(jnp.arange(seats, dtype=jnp.int32) - mover) % seats]), view


class _Notes:
    """Collects a `Walk` from the batches."""

    def __init__(self, game: Game, share_of_forced: float) -> None:
        self._game, self._share, self._random = game, share_of_forced, np.random.default_rng(0)
        self._histories = in_chunks(functools.partial(_histories, game), _CHUNK)
        self._batches: list[Any] = []
        self._choices = 0

    def add(self, states: Any, facts: _Facts, line: _Line, rows: np.ndarray, actions: np.ndarray) -> _Line:
        counts, movers = np.bincount(rows, minlength=len(line.chances)), facts.movers
        live, choices = np.flatnonzero(counts), np.flatnonzero(counts > 1)
        histories, views = line.histories.copy(), np.zeros((len(counts), 2), np.uint32)
        if len(live):
            histories[live], views[live] = self._histories(take(states, live), histories[live])
        turns = Turns(states, movers, np.packbits(facts.masks, axis=1), line.paths)
        self._batches.append(
            (
                take(turns, choices),
                histories[choices, movers[choices]],
                views[choices],
                line.sequences[choices, movers[choices]],
                take(turns, (counts == 1) & (self._random.random(len(counts)) < self._share)),
                line.sequences[facts.is_over],
                facts.rewards[facts.is_over] * line.chances[facts.is_over, None],
            )
        )
        numbers = self._choices + np.cumsum(counts > 1) - 1
        self._choices += len(choices)

        child = take(line._replace(histories=histories), rows)
        own, places = (
            (np.arange(len(rows)), movers[rows]),
            np.arange(len(rows)) - (counts.cumsum() - counts)[rows],
        )
        child.histories[own] += (actions[:, None] + 1).astype(np.uint32)  # The next digest scrambles it.
        chosen = numbers[rows] * self._game.num_actions + places
        child.sequences[own] = np.where(counts[rows] > 1, chosen, child.sequences[own])
        return child._replace(paths=np.column_stack([child.paths, actions.astype(child.paths.dtype)]))

    def finished(self, nodes: int) -> Walk:
        depth = max(batch[0].paths.shape[1] for batch in self._batches)

        def padded(part: Any) -> Any:
            if not isinstance(part, Turns):
                return part
            missing = depth - part.paths.shape[1]
            return part._replace(paths=np.pad(part.paths, ((0, 0), (0, missing)), constant_values=-1))

        return Walk(nodes, *concatenated([[*map(padded, batch)] for batch in self._batches]))
