"""A game's tree in the sequence form (von Stengel, 1996): each seat's information sets, and the leaves."""

import dataclasses
import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgames._internal.batching import concatenated, in_chunks, take
from jaxgames.core import Game
from jaxgames.errors import NoTreeError
from jaxgames.history import with_history
from jaxgames.trees.digests import Index, digest, joined, view_digest
from jaxgames.trees.sequence_form import SeatTree
from jaxgames.trees.walking import Walk, walk

MOST_COMPARED = 2**18
"""The further states at which a policy is asked, to find whether it reads hidden cards."""


class Questions(NamedTuple):
    """The states at which a policy is asked: one of each information set in order, and then others."""

    states: Any
    movers: np.ndarray
    actions: np.ndarray
    """[states, width], the legal actions, and then −1."""
    same_as: np.ndarray
    """[states], the first that is of the same information set."""


class Finder(NamedTuple):
    """How a policy, which is given only a state of `game`, finds the information set."""

    game: Game
    digest: Callable[[Any], jax.Array]
    sets: Index


@dataclasses.dataclass(frozen=True, eq=False)
class Tree:
    """It keeps only the information sets with several legal actions, in the order of their seats.

    A strategy is a float32[sets, width] of probabilities, for the legal actions from the lowest up.
    """

    game: Game
    nodes: int
    seats: tuple[SeatTree, ...]
    questions: Questions
    paths: np.ndarray
    """[states, steps]: the actions that lead to each of the questions, and then −1."""
    finder: Finder

    @property
    def actions(self) -> np.ndarray:
        return self.questions.actions[: self.seats[-1].rows.stop]


def tree_of(game: Game) -> Tree:
    """It is built at the first call, which may be under `jit`."""
    if isinstance(found := _tree_or_reason(game), str):
        raise NoTreeError(found)
    return found


def has_tree(game: Game) -> bool:
    return isinstance(_tree_or_reason(game), Tree)


@functools.lru_cache(16)
def _tree_or_reason(game: Game) -> Tree | str:
    try:
        with jax.core.eval_context():
            return _tree(game, walk(game))
    except NoTreeError as error:
        return str(error)


def _tree(game: Game, found: Walk) -> Tree:
    if not len(found.histories):
        raise NoTreeError(f"no seat of {game.name} ever has a choice")
    sets, firsts, depths = _information_sets(game, found)
    questions, paths = _questions(game, found, sets, firsts)
    width, movers = questions.actions.shape[1], found.choices.movers[firsts]
    starts = np.searchsorted(movers, np.arange(game.num_players + 1))

    def numbered(sequences: np.ndarray, seats: Any) -> np.ndarray:
        choices, places = np.divmod(sequences, game.num_actions)
        return np.where(sequences < 0, 0, 1 + (sets[choices] - starts[seats]) * width + places).astype("i4")

    parents = numbered(found.parents[firsts], movers)
    sequences, payoffs = _merged(numbered(found.sequences, np.arange(game.num_players)), found.payoffs)
    seats = []
    for seat, (first, last) in enumerate(itertools.pairwise(starts.tolist())):
        own = slice(first, last)
        legal = questions.actions[own] >= 0
        seats.append(SeatTree.of(first, depths[own], parents[own], legal, sequences[seat], payoffs[seat]))
    return Tree(game, found.nodes, tuple(seats), questions, paths, _finder(game, found, sets))


def _information_sets(game: Game, found: Walk) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The set of each choice; and for each set its first choice, and how many choices its seat has made."""
    _, firsts, sets = np.unique(joined(found.histories), return_index=True, return_inverse=True)
    is_later, parents = found.parents[firsts] >= 0, sets[found.parents[firsts] // game.num_actions]
    depths = np.zeros(len(firsts), np.int32)
    while ((deeper := is_later * (depths[parents] + 1)) != depths).any():
        depths = deeper
    order = np.lexsort([depths, found.choices.movers[firsts]])
    return np.argsort(order).astype("i4")[sets], firsts[order], depths[order]


def _questions(game: Game, found: Walk, sets: np.ndarray, firsts: np.ndarray) -> tuple[Questions, np.ndarray]:
    others = np.random.default_rng(0).permutation(np.delete(np.arange(len(sets)), firsts))[:MOST_COMPARED]
    rows = np.append(firsts, np.sort(others))
    states, movers, masks, paths = concatenated([take(found.choices, rows), found.forced])
    masks = np.unpackbits(masks, axis=1, count=game.num_actions).view(bool)
    counts = masks.sum(axis=1)
    actions = np.full((len(masks), counts.max()), -1, np.int32)
    actions[np.arange(counts.max()) < counts[:, None]] = np.nonzero(masks)[1]
    same_as = np.append(sets[rows], np.arange(len(rows), len(masks), dtype=np.int32))
    return Questions(states, movers, actions, same_as), paths


def _merged(sequences: np.ndarray, payoffs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Leaves that no seat can tell apart become one. Both results are [num_players, leaves]."""
    order = np.lexsort(sequences.T)
    sequences = sequences[order]
    firsts = np.flatnonzero(np.diff(sequences, axis=0, prepend=-1).any(axis=1))
    return sequences[firsts].T.copy(), np.add.reduceat(payoffs[order], firsts).T.astype(np.float32, "C")


def _finder(game: Game, found: Walk, sets: np.ndarray) -> Finder:
    """By the observation; if that forgets, by the state; and if that forgets too, in `with_history`."""
    if index := Index.of(found.views, sets):
        return Finder(game, functools.partial(view_digest, game), index)
    if index := Index.of(in_chunks(digest)(found.choices.states), sets):
        return Finder(game, digest, index)
    if (recalled := with_history(game)) != game and (index := Index.of(walk(recalled).views, sets)):
        return Finder(recalled, functools.partial(view_digest, recalled), index)
    raise NoTreeError(f"the states of {game.name} forget what a seat has seen, even with_history")
