"""Random Blackjack beside OpenSpiel and Gymnasium. A step is a decision in an unfinished round."""

import functools
import importlib.util
import random
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

import jaxgames
from jaxgames._internal import bits
from jaxgames._internal.batching import select
from jaxgames.core import Game
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled

FRESH_PLIES, RESET_PLIES = 3, 32
_LASTING = {"rules": "casino", "decks": 1, "penetration": 0.75}
Totals = tuple[jax.Array, jax.Array]
"""The decisions made, and the money won in each game of the batch."""


def fresh_rounds(game: Game, batch: int, key: jax.Array) -> Totals:
    """Deals a batch of rounds, and plays three plies of each."""

    def ply(states: Any, key: jax.Array) -> tuple[Any, Totals]:
        action_keys, step_keys = jax.random.split(key, (2, batch))
        reached = jax.vmap(game.step)(states, jax.vmap(game.random_action)(states, action_keys), step_keys)
        return reached, (jnp.sum(~states.terminated), reached.rewards[:, 0])

    deal_key, play_key = jax.random.split(key)
    states = jax.vmap(game.init)(jax.random.split(deal_key, batch))
    decisions, rewards = lax.scan(ply, states, jax.random.split(play_key, FRESH_PLIES))[1]
    return decisions.sum(), rewards.sum(axis=0)


def open_spiel_rounds(rounds: int) -> int:
    """The same from Python, one round after another. Returns the decisions made."""
    import pyspiel

    game, decisions, draw = pyspiel.load_game("blackjack"), 0, random.random
    terminal = int(pyspiel.PlayerId.TERMINAL)
    for _ in range(rounds):
        state, plies, dealt = game.new_initial_state(), 0, set()
        while (mover := state.current_player()) != terminal and (mover < 0 or plies < FRESH_PLIES):
            if mover >= 0:
                state.apply_action(int(draw() * 2))
                plies += 1
            elif (card := int(draw() * 52)) not in dealt:  # Faster than asking it for the cards left.
                state.apply_action(card)
                dealt.add(card)
        state.returns()
        decisions += plies
    return decisions


Step = Callable[[Any, jax.Array, jax.Array], tuple[Any, jax.Array]]


def auto_reset_play(init: Callable[..., Any], step: Step, batch: int, key: jax.Array) -> Totals:
    """Random actions under a step that resets by itself, so that every step is a decision."""

    def ply(carry: tuple[Any, jax.Array], key: jax.Array) -> tuple[tuple[Any, jax.Array], None]:
        states, rewards = jax.vmap(step)(carry[0], *jax.random.split(key, (2, batch)))
        return (states, carry[1] + rewards), None

    deal_key, play_key = jax.random.split(key)
    start = jax.vmap(init)(jax.random.split(deal_key, batch)), jnp.zeros(batch, jnp.float32)
    return jnp.int32(batch * RESET_PLIES), lax.scan(ply, start, jax.random.split(play_key, RESET_PLIES))[0][1]


def our_auto_reset_game(**options: Any) -> tuple[Callable[..., Any], Step]:
    game = jaxgames.make("blackjack", **options)

    def step(state: Any, action_key: jax.Array, key: jax.Array) -> tuple[Any, jax.Array]:
        state, reached = jaxgames.auto_reset(game)(state, game.random_action(state, action_key), key)
        return state, reached.rewards[0]

    return game.init, step


def gymnasium_auto_reset_game() -> tuple[Callable[..., Any], Step]:
    from gymnasium.envs.tabular.blackjack import BlackjackFunctional

    env = BlackjackFunctional()

    def step(state: Any, action_key: jax.Array, key: jax.Array) -> tuple[Any, jax.Array]:
        action = (bits.random_word(action_key) >> 31).astype(jnp.int32)
        step_key, init_key = jax.random.split(key)
        reached = env.transition(state, action, step_key)
        reward = env.reward(state, action, reached, step_key)
        return select(env.terminal(reached, step_key), env.initial(init_key), reached), reward

    return env.initial, step


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    def program(work: Callable[..., Totals], *arguments: Any) -> Program:
        bound = functools.partial(work, *arguments, batch)
        return compiled(bound, jax.random.key(0), steps=lambda totals: int(totals[0]))

    peer = (
        Program(functools.partial(open_spiel_rounds, 1000)) if importlib.util.find_spec("pyspiel") else None
    )
    yield compare(name, "fresh rounds", batch, program(fresh_rounds, jaxgames.make(name)), "OpenSpiel", peer)
    peer = (
        program(auto_reset_play, *gymnasium_auto_reset_game())
        if importlib.util.find_spec("gymnasium")
        else None
    )
    plain, shoe, casino = (
        program(auto_reset_play, *our_auto_reset_game(**options))
        for options in ({"rules": "sutton_barto"}, _LASTING, {"rules": "casino"})
    )
    yield compare(name, "auto-reset", batch, plain, "Gymnasium", peer)
    yield compare(name, "lasting shoe", batch, shoe, "casino rules", casino)


BENCHMARK = Benchmark(("blackjack",), comparisons)
