"""Whole card games beside OpenSpiel's or one of ours, and a policy's loop beside one with no game in it."""

import functools
import importlib.util
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

import jaxgames
from jaxgames.core import Game
from jaxgames.episodes import random_opening
from jaxgames.scripts.benchmarks.board_games import Engine, linear_layer, our_engine, policy_loop
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled

_OPEN_SPIEL = {
    "euchre": "euchre",
    "sergeant_major": "euchre",
    "oh_hell": "oh_hell(players=4,num_tricks_fixed=10)",
}
_PLIES = 32


class _NoGame(NamedTuple):
    """Ready observations, which each action alters so that no work leaves the loop."""

    observation: jax.Array
    mask: jax.Array
    rewards: jax.Array


def _without_its_game(engine: Engine) -> Engine:
    def step(state: _NoGame, action: jax.Array, key: jax.Array) -> tuple[_NoGame, _NoGame]:
        return (state._replace(rewards=jnp.float32(action)[None]),) * 2

    def observe(state: _NoGame) -> jax.Array:
        return state.observation != (state.rewards[0] == 0)

    return engine._replace(observe=observe, mask=lambda state: state.mask, step_and_reset=step)


def policy_loops(name: str, batch: int) -> list[Program]:
    """The loop with its games out of step, so that some hand ends on most plies; and that with no game."""
    game, engine, key = jaxgames.make(name), our_engine(name), jax.random.key(0)
    opening = functools.partial(random_opening, game, game.typical_steps)
    states = jax.jit(jax.vmap(opening))(jax.random.split(key, batch))
    view = jax.jit(jax.vmap(lambda x: _NoGame(game.observe(x), game.legal_action_mask(x), jnp.zeros(1))))
    inputs = linear_layer(name), jax.random.split(key, _PLIES)
    return [
        compiled(functools.partial(policy_loop, x), start, *inputs, steps=lambda _: batch * _PLIES)
        for x, start in ((engine, states), (_without_its_game(engine), view(states)))
    ]


def whole_games(game: Game, batch: int, key: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Deals a batch, and plays until its last game ends. Returns the decisions made, and seat 0's returns."""

    def ply(carry: tuple[Any, ...]) -> tuple[Any, ...]:
        number, states, decisions, returns = carry
        action_keys, step_keys = jax.random.split(jax.random.fold_in(play_key, number), (2, batch))
        reached = jax.vmap(game.step)(states, jax.vmap(game.random_action)(states, action_keys), step_keys)
        return number + 1, reached, decisions + ~states.terminated, returns + reached.rewards[:, 0]

    deal_key, play_key = jax.random.split(key)
    states = jax.vmap(game.init)(jax.random.split(deal_key, batch))
    start = jnp.int32(0), states, jnp.zeros(batch, jnp.int32), jnp.zeros(batch, jnp.float32)
    *_, decisions, returns = lax.while_loop(lambda carry: ~carry[1].terminated.all(), ply, start)
    return decisions.sum(), returns


def open_spiel_games(games: int, name: str = "euchre") -> int:
    """The same from Python, one game after another. Returns the decisions made."""
    import pyspiel

    game, decisions, draw = pyspiel.load_game(name), 0, random.random
    terminal = int(pyspiel.PlayerId.TERMINAL)
    for _ in range(games):
        state = game.new_initial_state()
        while (mover := state.current_player()) != terminal:
            actions = state.legal_actions()  # Deals are uniform, and chance_outcomes is slower.
            state.apply_action(actions[int(draw() * len(actions))])
            decisions += mover >= 0
        state.returns()
    return decisions


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    def ours(game: Game) -> Program:
        work = functools.partial(whole_games, game, batch)
        return compiled(work, jax.random.key(0), steps=lambda totals: int(totals[0]))

    peer: Program | None
    if name in _OPEN_SPIEL:
        label, work = "OpenSpiel", functools.partial(open_spiel_games, 200, _OPEN_SPIEL[name])
        peer = Program(work) if importlib.util.find_spec("pyspiel") else None
    else:
        label, peer = "our full Sergeant-Major", ours(jaxgames.make("sergeant_major", rules="full"))
    yield compare(name, "whole games", batch, ours(jaxgames.make(name)), label, peer)
    loop, bare = policy_loops(name, batch)
    yield compare(name, "policy loop", batch, loop, "no game", bare)


def _footnotes(rows: Sequence[Comparison]) -> list[str]:
    note = "The peer of Euchre and Sergeant-Major is OpenSpiel's Euchre for four: only the nearest baseline."
    return [note] * any(_OPEN_SPIEL.get(row.game) == "euchre" for row in rows)


BENCHMARK = Benchmark((*_OPEN_SPIEL, "five_hundred"), comparisons, _footnotes)
