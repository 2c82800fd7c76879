"""Between the model's tables and the game's states: asks a policy what it does in each."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.batching import concatenated, take, vmap_in_batches
from jaxgames._internal.bits import u32
from jaxgames._internal.tracing import uses_key
from jaxgames.blackjack import state as flags
from jaxgames.blackjack.hands import Cards, Hands
from jaxgames.blackjack.model import FORFEIT, Part, parts_of
from jaxgames.blackjack.rules import OFFERS, BlackjackRules
from jaxgames.blackjack.state import BlackjackState, Splits
from jaxgames.core import Policy, action_code
from jaxgames.memory import refuse_memory
from jaxgames.policies import as_pytree

_MOST_SAMPLES, _DRAWS, _AT_ONCE = 1024, 50_000_000, 8192


def states_with(game: BlackjackRules, hands: Sequence[Cards]) -> BlackjackState:
    """A state for each of these hands and each up-card, along one axis, with no insurance on offer."""
    states = _states_of(part := dataclasses.replace(parts_of(game)[0], hands=Hands.of(hands)))
    return take(states, states.status == (len(part.places) - 1) * flags.INSURED)


def _states_of(part: Part) -> BlackjackState:
    """For each of its hands, places and up-cards, along one axis. Finished hands stood on 18."""
    game, hands, legal = part.game, part.hands, part.legal[:, :, 0]
    hand = (hands.total | hands.soft * flags.SOFT | part.is_natural * flags.NATURAL)[:, None, None]
    hand = hand | sum(legal[..., play] * flag for play, flag in OFFERS.items())
    finished, waiting = np.array(part.places).T[..., None]
    results = np.array([0, 0x12, 0x1212, 0x121212])[finished]
    fields: dict[str, Any] = {
        "hand": hand,
        "trail": hands.trail[:, None, None],
        "up_card": np.arange(1, 11),
        "hole_card": 7,
        "splits": Splits(part.split_card, finished, waiting, results, 0) if game.is_casino else None,
        "shoe": game.full_shoe(),
        "status": 0 if part.split_card else np.arange(len(part.places))[:, None] * flags.INSURED,
    }
    fields = jax.tree.map(lambda x: np.broadcast_to(np.asarray(x, u32), hand.shape).ravel(), fields)
    return BlackjackState(**fields, payout=np.zeros(hand.size, np.float32))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=2)
def all_states(game: BlackjackRules) -> BlackjackState:
    """Those of every part, in turn."""
    with jax.ensure_compile_time_eval():
        return concatenated([_states_of(part) for part in parts_of(game)])


def policy_probabilities(game: BlackjackRules, policy: Policy, states: BlackjackState) -> np.ndarray:
    refuse_memory("Blackjack's solver", policy)
    return np.asarray(batch_probabilities(game, as_pytree(policy, game), states))


@functools.partial(jax.jit, static_argnums=0)
def batch_probabilities(game: BlackjackRules, policy: Policy, states: BlackjackState) -> jax.Array:
    """float32[states, num_actions], counting legal actions only.

    One with `action_probabilities(state)` is taken at its word. Any other that draws is tried many times.
    """
    one = jax.tree.map(lambda x: x[0], states)
    is_sampled = not hasattr(policy, "action_probabilities") and uses_key(lambda k, x: policy(x, k), one)
    samples = min(_DRAWS // len(states.hand), _MOST_SAMPLES) if is_sampled else 1

    def probabilities(state: BlackjackState) -> jax.Array:
        if hasattr(policy, "action_probabilities"):
            stated = policy.action_probabilities(state)
        else:
            keys = jax.random.split(
                jax.random.key(game.position_key(state)[0] ^ bits.mix(state.trail)), samples
            )
            actions = jax.vmap(lambda key: action_code(policy(state, key)))(keys)
            stated = jax.nn.one_hot(actions, game.num_actions, dtype=jnp.float32).mean(axis=0)
        return jnp.where(game.legal_action_mask(state), stated, 0)

    return vmap_in_batches(probabilities, states, _AT_ONCE // samples)


def as_tables(game: BlackjackRules, probabilities: np.ndarray) -> list[np.ndarray]:
    """One for each part, from float[policies, all_states, num_actions]. What is missing is forfeited."""
    plays = np.zeros((*probabilities.shape[:2], FORFEIT + 1))
    plays[..., game.plays] = probabilities
    rest = 1 - plays.sum(axis=-1)
    plays[..., FORFEIT] = np.where(rest > 1e-6, rest, 0)  # Less is float32's rounding.
    plays /= plays.sum(axis=-1, keepdims=True)
    parts, tables = parts_of(game), []
    ends = np.cumsum([part.legal[..., 0].size for part in parts])
    for part, rows in zip(parts, np.split(plays, ends[:-1], axis=1), strict=True):
        table = np.moveaxis(rows.reshape(len(plays), *part.legal[:, :, 0].shape), 0, 2)
        tables.append(np.where(part.is_asked[:, None, None, None, None], table, part.legal))
    return tables
