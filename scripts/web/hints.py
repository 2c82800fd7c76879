"""What each legal move is worth: exact where the solver reaches, and otherwise an estimate."""

import functools
from typing import Any

import jax
import numpy as np

import jaxgames
from jaxgames.agents import AlphaBetaPolicy
from jaxgames.names import action_names
from jaxgames.scripts.web.roster import Roster

_BUDGET, _DEPTH = 1_000_000, 5


@functools.partial(jax.jit, static_argnums=0)
def _board_values(game: Any, value: Any, state: Any) -> tuple[jax.Array, jax.Array]:
    return jaxgames.solve_actions(game, state, _BUDGET), AlphaBetaPolicy(game, value, _DEPTH).action_values(
        state
    )


def for_board(roster: Roster, game: Any, state: Any) -> dict[str, Any]:
    scores, estimates = jax.device_get(_board_values(game, roster.player(game, "ntuple").value, state))
    estimates = np.clip(estimates, -0.98, 0.98)  # Only the solver is certain.
    is_exact, actions = ~np.isnan(scores), np.flatnonzero(scores != -np.inf).tolist()
    labels = {
        x: _exact(game, state, int(scores[x])) if is_exact[x] else f"~{50 * (1 + estimates[x]):.0f}"
        for x in actions
    }
    best = max(actions, key=lambda x: scores[x] if is_exact[x] else estimates[x])
    meaning = (
        "your final lead in discs"
        if game.name == "othello"
        else "W3 wins in three moves, L3 loses in three, and D draws"
    )
    notes = [f"Exact, with perfect play: {meaning}."] * any(is_exact[actions])
    notes += ["Figures with ~ are estimates, on a scale from a loss at 0 to a win at 100."] * (
        not all(is_exact[actions])
    )
    return _hint(game, best, labels, all(is_exact[actions]), notes)


def _exact(game: Any, state: Any, score: int) -> str:
    if game.name == "othello":
        return f"{score:+d}" if score else "0"
    discs = (state.mine if score > 0 else state.theirs).size()
    return f"{'LW'[score > 0]}{22 - abs(score) - discs}" if score else "D"


@functools.partial(jax.jit, static_argnums=0)
def _card_values(game: Any, network: Any, state: Any) -> tuple[jax.Array, jax.Array]:
    key = jax.random.key(0)
    seen = game.resample_hidden(state, state.current_player, key)  # So no unseen card can count.
    return network(seen, key), network.action_values(seen)


def for_cards(roster: Roster, game: Any, state: Any) -> dict[str, Any]:
    best, values = jax.device_get(_card_values(game, roster.player(game, "mlp"), state))
    cards = np.flatnonzero(np.isfinite(values)).tolist()
    labels = {x: "best" if x == best else f"−{values.max() - values[x]:.2f}" for x in cards}
    source = (
        "A number says how much worse a network rates that card." if labels else "It follows a rule of thumb."
    )
    return _hint(game, int(best), labels, False, ["This is an estimate from what you can see.", source])


def _hint(game: Any, best: int, labels: dict[int, str], is_exact: bool, notes: list[str]) -> dict[str, Any]:
    advice = f"{'Best' if is_exact else 'Suggested'}: {action_names(game)[best]}."
    return {"best": best, "labels": labels, "exact": is_exact, "text": " ".join([advice, *notes])}
