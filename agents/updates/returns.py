"""The λ-returns of a position's value, in a game of two seats that is paid only at its end."""

from collections.abc import Callable
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp

from jaxgames._internal import control_flow
from jaxgames.agents.updates.rules import lambda_return

Returns = tuple[jax.Array, jax.Array]
"""float32, the returns; and bool, whether each is known. One that needs a ply after the last is not."""


class Turns(NamedTuple):
    """Each is [plies, batch]. One game may follow another in the same lane.

    Attributes:
        movers: int32, the seat that moves.
        is_searched: bool, whether the learner has searched the position. A fixed opponent's may not be.
        has_ended: bool, whether the ply ends its game.
        results: float32[plies, batch, 2], each seat's result where it does.
    """

    movers: jax.Array
    is_searched: jax.Array
    has_ended: jax.Array
    results: jax.Array


def search_returns(
    turns: Turns, best: jax.Array, played: jax.Array, discount: chex.Numeric, trace_decay: chex.Numeric
) -> Returns:
    """G = γ(max Q + λ(G′ − Q(A))), where G′ is the return of the next position, for this mover.

    Only the error of the move that was played goes back, and so an exploring move biases nothing, as in the
    Q*(λ) of Harutyunyan and others (2016). Where there was no search, G is γG′.

    Args:
        turns: The plies.
        best: float32[plies, batch], max Q: a search's value of its best move.
        played: float32[plies, batch], Q(A): its value of the move that was played.
        discount: γ.
        trace_decay: λ.

    Returns:
        Each mover's return, [plies, batch].
    """

    def earlier(later: Returns, turn: Turns, best: Any, played: Any) -> tuple[Returns, Returns]:
        following, is_known = (x[turn.movers] for x in later)
        searched = lambda_return(best, played, jnp.where(is_known, trace_decay, 0), following)
        own, is_known = (
            discount * jnp.where(turn.is_searched, searched, following),
            is_known | turn.is_searched,
        )
        return (jnp.where(_is_mover(turn), own, -own), jnp.full(2, is_known)), (own, is_known)

    return _backwards(earlier, turns, best, played)


def td_returns(turns: Turns, values: jax.Array, discount: chex.Numeric, trace_decay: chex.Numeric) -> Returns:
    """G = γⁿ((1 − λ)V′ + λG′), of the mover's next turn, n plies on (Sutton, 1988).

    Args:
        turns: The plies.
        values: float32[plies, batch], V, for each mover.
        discount: γ.
        trace_decay: λ.

    Returns:
        Each mover's return, [plies, batch].
    """

    def earlier(later: Returns, turn: Turns, value: jax.Array) -> tuple[Returns, Returns]:
        later = discount * later[0], later[1]
        own, is_known = (x[turn.movers] for x in later)
        mixed = value + jnp.where(is_known, trace_decay, 0) * (own - value)
        return (jnp.where(_is_mover(turn), mixed, later[0]), later[1] | _is_mover(turn)), (own, is_known)

    return _backwards(earlier, turns, values)


def _backwards(earlier: Callable[..., tuple[Returns, Returns]], turns: Turns, *more: jax.Array) -> Returns:
    """`earlier` takes each seat's return from the next position of one game, and gives those from this."""

    def one_game(later: Returns, ply: tuple[Any, ...]) -> tuple[Returns, Returns]:
        has_ended, results = ply[0].has_ended, ply[0].results
        return earlier((jnp.where(has_ended, results, later[0]), has_ended | later[1]), *ply)

    unknown = jnp.zeros_like(turns.results[0]), jnp.zeros_like(turns.results[0], bool)
    found = control_flow.scan(jax.vmap(one_game), unknown, jax.tree.map(lambda x: x[::-1], (turns, *more)))
    return jax.tree.map(lambda x: x[::-1], found[1])


def _is_mover(turn: Turns) -> jax.Array:
    return jnp.arange(2, dtype=jnp.int32) == turn.movers
