"""Positions from competent play in which the choice matters. They tell good players apart."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits, control_flow, disk_cache
from jaxgames._internal.batching import anywhere, select, stacked, take
from jaxgames.core import Game
from jaxgames.errors import InputError
from jaxgames.evaluation.scorer import AT_ONCE, Scorer
from jaxgames.evaluation.solving import position_solver

_GAMES, _PLAYOUTS, _NOISE, _OPENING_SHARE = 128, 24, 0.05, 8
_CLOSE = (-0.5, 0.7)
"""A position is worth a solve if the mover's estimate, from −1 to 1, is within these."""
_SHARE_OF_FORCED = 0.12
"""Of the positions with a win in one or just one safe move. They are easy, but a network may miss them."""
_MOST_GAMES_IN_VAIN = 3000
_SOURCE = "competent 4"
"""Names the sets in the cache. Any change to how they are made needs a new name."""


class Effort(NamedTuple):
    """The most to spend on a set, which may then be smaller."""

    nodes: float
    games: float

    @staticmethod
    def within(game: Game, nodes: int, steps: int, games: int) -> "Effort":
        """`steps` bounds those of the playouts, by which competent play of a large game would take hours."""
        moves, length = game._most_legal_actions, game.typical_steps
        each = min(game.max_steps, 2 * length) * moves * (moves + _PLAYOUTS * length // 2)
        each *= (
            1 if game._seats_alternate else 1 + game.num_actions // 8
        )  # A plain step reads the whole mask.
        return Effort(nodes, min(steps // (each * _GAMES) * _GAMES, games))


_NO_LIMIT = Effort(math.inf, math.inf)


class _Game(NamedTuple):
    """Each entry has a row for each ply."""

    states: Any
    alternatives: np.ndarray
    is_close: np.ndarray
    depths: np.ndarray
    tie_breaks: np.ndarray

    def candidate(self, wanted: Counter[int]) -> int | None:
        """The ply of a close position, at the depth that is most wanted."""
        plies = [ply for ply in np.flatnonzero(self.is_close).tolist() if wanted[self.depths[ply]] > 0]
        return max(plies, key=lambda ply: (wanted[self.depths[ply]], self.tie_breaks[ply]), default=None)


def competent_positions(
    scorer: Scorer, key: jax.Array, count: int, show: Callable[[int], None], effort: Effort = _NO_LIMIT
) -> Any:
    """One from a game, spread over the solver's `competent_depths`. The set is kept in the cache."""
    limits = f"{scorer.budget}, {tuple(effort)}"
    name = f"{scorer.cache_name}: {count} {_SOURCE}, {jax.random.key_data(key).tolist()}, {limits}"
    if scorer.cache_name and (kept := disk_cache.read([name])):
        show(count)
        like = jax.eval_shape(scorer.game.init, key)
        leaves = (np.array(x, leaf.dtype) for x, leaf in zip(kept[name], jax.tree.leaves(like), strict=True))
        return jax.tree.unflatten(jax.tree.structure(like), leaves)
    states = _find(scorer, key, count, show, effort)
    if scorer.cache_name:
        disk_cache.write({name: [leaf.tolist() for leaf in jax.tree.leaves(states)]})
    return states


def _find(scorer: Scorer, key: jax.Array, count: int, show: Callable[[int], None], effort: Effort) -> Any:
    """A position is kept if one other move, drawn at random, throws away its win or its draw."""
    solver = position_solver(scorer.game)
    depths = [*(solver.book_depths if scorer.book else ()), *solver.competent_depths] or [0]
    wanted = Counter(itertools.islice(itertools.cycle(depths), count))
    found: list[Any] = []
    games, in_vain, seen = _games(scorer.game, key), 0, set()
    most_nodes, games_left = scorer.spent.total() + effort.nodes, effort.games
    while len(found) < count and in_vain < _MOST_GAMES_IN_VAIN and scorer.spent.total() < most_nodes:
        picks: list[tuple[Any, ...]] = []
        while wanted.total() and len(picks) < AT_ONCE and games_left and in_vain < _MOST_GAMES_IN_VAIN:
            games_left, in_vain = games_left - 1, in_vain + 1
            if (ply := (game := next(games)).candidate(wanted)) is not None:
                picks.append(take((game.states, game.alternatives, game.depths), ply))
                wanted[game.depths[ply]] -= 1
        if not picks:
            break
        states, actions, _ = stacked((picks * AT_ONCE)[:AT_ONCE])
        best, best_actions = scorer.solve(states, np.arange(AT_ONCE) < len(picks))
        after = scorer.after(states, actions, (best.exact >= 0) & (actions != best_actions))
        matters, images = np.sign(after.exact) < np.sign(best.exact), _images(scorer.game, states)
        for row, (state, _, depth) in enumerate(picks):
            if matters[row] and (name := _name(take(images, row))) not in seen:
                seen.add(name)
                found.append(state)
                in_vain = 0
            else:  # A depth that is beyond the budget hands its place to a later one.
                wanted[min(depth + 2 * int(np.isnan(best.exact[row])), max(depths))] += 1
        show(len(found))
    if not found:
        raise InputError(
            f"competent play of {scorer.game.name} gives no position in which the choice matters, and that "
            "can be solved within the budget; raise that, or choose the source random"
        )
    return stacked(found)


@functools.partial(jax.jit, static_argnums=0)
def _images(game: Game, states: Any) -> Any:
    return jax.vmap(game.symmetries)(states)[0]


def _name(images: Any) -> bytes:
    """The same for a position and its mirror images."""
    leaves = jax.tree.leaves(images)
    return min(b"".join(leaf[image].tobytes() for leaf in leaves) for image in range(len(leaves[0])))


def _games(game: Game, key: jax.Array) -> Iterator[_Game]:
    depth_of = position_solver(game).depth
    for number in itertools.count():
        states, actions, is_close = jax.device_get(competent_games(game, jax.random.fold_in(key, number)))
        depths = np.asarray(depth_of(states)) if depth_of else np.zeros(actions.shape, int)
        games = states, actions, is_close, depths, np.random.default_rng(number).random(actions.shape)
        yield from (_Game(*take(games, row)) for row in range(_GAMES))


def opening_plies(game: Game) -> int:
    return game.typical_steps // _OPENING_SHARE + 2


@functools.partial(jax.jit, static_argnums=0)
def competent_games(game: Game, key: jax.Array) -> tuple[Any, jax.Array, jax.Array]:
    """[games, plies]: each position, a random other move there, and whether it is worth a solve."""

    def play(key: jax.Array) -> Any:
        def ply(state: Any, number: jax.Array) -> tuple[Any, Any]:
            ply_key = jax.random.fold_in(key, number)
            action, other, is_close = _judge(game, state, ply_key)
            is_opening = number < opening_plies(game)
            action = jnp.where(is_opening, game.random_action(state, ply_key), action)
            return game._step_or_stay(state, action), (state, other, is_close)

        plies = min(game.max_steps, 2 * game.typical_steps)
        return control_flow.scan(ply, game.init(key), jnp.arange(plies, dtype=jnp.int32))[1]

    return jax.vmap(play)(jax.random.split(key, _GAMES))


def _judge(game: Game, state: Any, key: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The move to play, a random one that may be an error, and whether the position is worth a solve."""
    seat, (values_key, noise_key, other_key) = state.current_player, jax.random.split(key, 3)
    actions, children, is_move = _children(game, state)

    def loses_at_once(child: Any) -> jax.Array:
        _, replies, is_reply = _children(game, child)
        is_lost = replies.terminated & (jax.vmap(game.final_value, (0, None))(replies, seat) < 0)
        return (is_lost & (is_reply | child.terminated)).any() & (
            child.terminated | (child.current_player != seat)
        )

    values = jax.vmap(functools.partial(_value, game), (0, None, None))(children, seat, values_key)
    is_plausible = is_move & ~jax.vmap(loses_at_once)(children)
    wins = is_move & children.terminated & (values > 0)
    preferences = values + _NOISE * jax.random.normal(noise_key, values.shape) + 4 * is_plausible + 4 * wins
    place = jnp.where(is_move, preferences, -jnp.inf).argmax()
    is_close = (_CLOSE[0] < values[place]) & (values[place] < _CLOSE[1]) & (is_plausible.sum() > 1)
    is_miss = is_move & jnp.where(wins.any(), ~wins, ~is_plausible & (is_plausible.sum() == 1))
    is_forced = is_miss.any() & (jax.random.uniform(jax.random.fold_in(other_key, 1)) < _SHARE_OF_FORCED)
    other = bits.sample_mask(jnp.where(is_forced, is_miss, is_plausible), other_key)
    return actions[place], actions[other], is_close | is_forced


def _children(game: Game, state: Any) -> tuple[jax.Array, Any, jax.Array]:
    places = jnp.arange(game._most_legal_actions, dtype=jnp.int32)
    actions = jax.vmap(game.nth_action, (None, 0))(state, places)
    is_move = (places < game.count_actions(state)) & ~state.terminated
    return actions, jax.vmap(game._step_or_stay, (None, 0))(state, actions), is_move


def _value(game: Game, state: Any, seat: jax.Array, key: jax.Array) -> jax.Array:
    """From −1 to 1: by the solver's own estimate if it has one, and otherwise by random playouts."""

    def playout(seed: jax.Array) -> jax.Array:
        def ply(carry: tuple[Any, jax.Array]) -> tuple[Any, jax.Array]:
            state, word = (
                carry[0],
                bits.nth_word(carry[1], 0),
            )  # A key for each ply would cost more than the step.
            place = bits.scale(word, game.count_actions(state).astype(jnp.uint32)).astype(jnp.int32)
            return game._step_or_stay(state, game.nth_action(state, place)), word

        end, _ = control_flow.while_loop(lambda x: anywhere(~x[0].terminated), ply, (state, seed))
        return jnp.sign(game.final_value(end, seat))

    if (estimate := position_solver(game).estimate) is None:
        return jax.vmap(playout)(jax.random.bits(key, (_PLAYOUTS,), jnp.uint32)).mean()
    for_mover = estimate(state)
    unfinished = select(state.current_player == seat, for_mover, -for_mover)
    return jnp.where(state.terminated, jnp.sign(game.final_value(state, seat)), unfinished)
