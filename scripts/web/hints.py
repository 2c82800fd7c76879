"""The value of each legal move: exact where the solver reaches, and otherwise an estimate."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import jaxgames
from jaxgames.agents import AlphaBetaPolicy, DealSearchPolicy
from jaxgames.agents.models.actor_critic import NetworkPolicy
from jaxgames.agents.players.strongest import SolvingPolicy, ZeroValue
from jaxgames.core.solvers import PositionSolver
from jaxgames.evaluation.solving import position_solver, score_after, solve_function, uses_book
from jaxgames.trees.strategies import TreePolicy

BUDGET, _DEPTH = 1_000_000, 5
UNKNOWN = "?"
"""The label of a move that the solver cannot settle, where no network can estimate it. Its value is 0."""


class MoveValue(NamedTuple):
    value: float
    is_exact: bool
    label: str
    bound: int | None = None
    """1 or −1, if the solver has proved a win or a loss but not its score."""

    @property
    def result(self) -> int | None:
        """1, 0 or −1, if it is proved."""
        return int(np.sign(self.value)) if self.is_exact else self.bound


def hint_from(game: jaxgames.Game, best: Any, state: Any) -> dict[str, Any]:
    """Asks the parts of the game's strongest player, if it has one, with less search than that would use."""
    if isinstance(game.solver, PositionSolver):
        return _from_solver(game, move_values(game, best, state))
    guide = best.guide if isinstance(best, DealSearchPolicy) else best
    action, log_probs = jax.device_get(_advice(game, guide, state))
    if log_probs is None:
        return _hint(game, int(action), {}, False, ["The player best would do that in your place."])
    labels = {x: f"{np.exp(log_probs[x]):.0%}" for x in np.flatnonzero(np.isfinite(log_probs)).tolist()}
    if isinstance(best, TreePolicy):
        return _hint(
            game, int(np.argmax(log_probs)), labels, False, ["A figure is how often best does that."]
        )
    notes = [
        "This is an estimate from what you can see.",
        "A figure is a network's probability for that choice.",
    ]
    return _hint(game, int(action), labels, False, notes)


def move_values(game: jaxgames.Game, best: Any, state: Any, budget: int = BUDGET) -> dict[int, MoveValue]:
    has_network = isinstance(best, SolvingPolicy) and not isinstance(best.search.value, ZeroValue)
    search = best.search.replace(depth=_DEPTH) if has_network else None
    solve = solve_function(game, uses_book(game))
    scores, estimates = jax.device_get(_values(game, solve, search, state, budget))

    def valued(score: float, estimate: float) -> MoveValue:
        if not np.isnan(score):
            return exact(game, state, score)
        if not search:
            return MoveValue(0, False, UNKNOWN)
        if counts_a_lead(game):
            estimate = min(max(estimate, -game.max_final_value), game.max_final_value)
            return MoveValue(estimate, False, "≈" + exact(game, state, round(estimate)).label)
        estimate = min(max(estimate, -0.98), 0.98)  # Only the solver is certain.
        return MoveValue(estimate, False, f"≈{50 * (1 + estimate):.0f}")

    legal = np.flatnonzero(scores != -np.inf).tolist()
    return {x: valued(float(scores[x]), float(estimates[x])) for x in legal}


def exact(game: jaxgames.Game, state: Any, score: float) -> MoveValue:
    return MoveValue(score, True, position_solver(game).label(state, int(score)).replace("-", "−"))


def counts_a_lead(game: jaxgames.Game) -> bool:
    return game.max_final_value > 1


def legend(game: jaxgames.Game, values: list[MoveValue]) -> list[str]:
    """What the labels of these values mean."""
    meaning = position_solver(game).legend
    scale = f" of {meaning}" if counts_a_lead(game) else ", on a scale from a loss at 0 to a win at 100"
    notes = {
        f"Exact, with perfect play: {meaning}.": any(x.is_exact for x in values),
        f"Figures with ≈ are estimates{scale}.": any(x.label.startswith("≈") for x in values),
        f"A move with {UNKNOWN} is beyond the solver, and no network estimates this game.": any(
            x.label == UNKNOWN for x in values
        ),
    }
    return [note for note, applies in notes.items() if applies]


@functools.partial(jax.jit, static_argnums=0)
def _values(
    game: jaxgames.Game, solve: Any, search: AlphaBetaPolicy | None, state: Any, budget: jax.Array
) -> tuple[jax.Array, jax.Array]:
    scores = jax.vmap(functools.partial(score_after, game, solve, state, budget))(
        jnp.arange(game.num_actions)
    )
    return scores, search.action_values(state) if search else jnp.zeros_like(scores)


def _from_solver(game: jaxgames.Game, values: dict[int, MoveValue]) -> dict[str, Any]:
    best = max(values, key=lambda x: values[x].value)
    labels, is_exact = {x: y.label for x, y in values.items()}, all(x.is_exact for x in values.values())
    notes = legend(game, [*values.values()])
    return _hint(game, None if labels[best] == UNKNOWN else best, labels, is_exact, notes)


@functools.partial(jax.jit, static_argnums=0)
def _advice(game: jaxgames.Game, policy: Any, state: Any) -> tuple[jax.Array, jax.Array | None]:
    key = jax.random.key(0)
    seen = game.resample_hidden(state, state.current_player, key)  # So no unseen card can count.
    if isinstance(policy, TreePolicy):
        return policy(seen, key), jnp.log(policy.action_probabilities(seen))
    return policy(seen, key), policy.log_probabilities(seen) if isinstance(policy, NetworkPolicy) else None


def _hint(
    game: jaxgames.Game, best: int | None, labels: dict[int, str], is_exact: bool, notes: list[str]
) -> dict[str, Any]:
    advice = [] if best is None else [f"{'Best' if is_exact else 'Suggested'}: {game.action_names[best]}."]
    return {"best": best, "labels": labels, "exact": is_exact, "text": " ".join([*advice, *notes])}
