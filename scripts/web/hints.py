"""The value of each legal move: exact where the solver reaches, and otherwise an estimate."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxgames
from jaxgames.agents import AlphaBetaPolicy, DealSearchPolicy
from jaxgames.agents.models.actor_critic import NetworkPolicy
from jaxgames.agents.players.strongest import SolvingPolicy
from jaxgames.core.solvers import PositionSolver
from jaxgames.errors import InputError
from jaxgames.evaluation.solving import position_solver

_BUDGET, _DEPTH = 1_000_000, 5


def hint_from(game: jaxgames.Game, best: jaxgames.Policy | None, state: Any) -> dict[str, Any]:
    """Asks the parts of the game's strongest player, if it has one, with less search than that would use."""
    if isinstance(best, DealSearchPolicy):
        return _from_network(best.guide, state)
    if isinstance(best, NetworkPolicy):
        return _from_network(best, state)
    if not isinstance(game.solver, PositionSolver):
        raise InputError("this game has no hints")
    return _from_solver(
        game, best.search.replace(depth=_DEPTH) if isinstance(best, SolvingPolicy) else None, state
    )


@functools.partial(jax.jit, static_argnums=0)
def _values(game: jaxgames.Game, search: AlphaBetaPolicy | None, state: Any) -> tuple[jax.Array, jax.Array]:
    scores = jaxgames.solve_actions(game, state, _BUDGET)
    return scores, search.action_values(state) if search else jnp.zeros_like(scores)


def _from_solver(game: jaxgames.Game, search: AlphaBetaPolicy | None, state: Any) -> dict[str, Any]:
    solver, (scores, estimates) = position_solver(game), jax.device_get(_values(game, search, state))
    is_lead = game.max_final_value > 1
    estimates = estimates if is_lead else np.clip(estimates, -0.98, 0.98)  # Only the solver is certain.
    is_exact, actions = ~np.isnan(scores), np.flatnonzero(scores != -np.inf).tolist()

    def rough(estimate: float) -> str:
        return f"~{solver.label(state, round(estimate))}" if is_lead else f"~{50 * (1 + estimate):.0f}"

    labels = {
        x: solver.label(state, int(scores[x])) if is_exact[x] else rough(float(estimates[x]))
        for x in actions
        if is_exact[x] or search
    }
    best, notes = max(actions, key=lambda x: scores[x] if is_exact[x] else estimates[x]), []
    if any(is_exact[actions]):
        notes.append(f"Exact, with perfect play: {solver.legend}.")
    if not all(is_exact[actions]) and search:
        scale = f" of {solver.legend}" if is_lead else ", on a scale from a loss at 0 to a win at 100"
        notes.append(f"Figures with ~ are estimates{scale}.")
    return _hint(game, best, labels, all(is_exact[actions]), notes)


@jax.jit
def _network_values(network: Any, state: Any) -> tuple[jax.Array, jax.Array]:
    key = jax.random.key(0)
    seen = network.game.resample_hidden(state, state.current_player, key)  # So no unseen card can count.
    return network(seen, key), network.log_probabilities(seen)


def _from_network(network: Any, state: Any) -> dict[str, Any]:
    best, log_probs = jax.device_get(_network_values(network, state))
    labels = {x: f"{np.exp(log_probs[x]):.0%}" for x in np.flatnonzero(np.isfinite(log_probs)).tolist()}
    notes = [
        "This is an estimate from what you can see.",
        "A figure is a network's probability for that choice.",
    ]
    return _hint(network.game, int(best), labels, False, notes)


def _hint(
    game: jaxgames.Game, best: int, labels: dict[int, str], is_exact: bool, notes: list[str]
) -> dict[str, Any]:
    advice = f"{'Best' if is_exact else 'Suggested'}: {game.action_names[best]}."
    return {"best": best, "labels": labels, "exact": is_exact, "text": " ".join([advice, *notes])}
