"""Whole card games of random play beside OpenSpiel's, or beside one of ours where it has none alike."""

import functools
import importlib.util
import random
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

import jaxgames
from jaxgames.core import Game
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled

_OPEN_SPIEL = {
    "euchre": "euchre",
    "sergeant_major": "euchre",
    "oh_hell": "oh_hell(players=4,num_tricks_fixed=10)",
}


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


def _footnotes(rows: Sequence[Comparison]) -> list[str]:
    note = "The peer of Euchre and Sergeant-Major is OpenSpiel's Euchre for four: only the nearest baseline."
    return [note] * any(_OPEN_SPIEL.get(row.game) == "euchre" for row in rows)


BENCHMARK = Benchmark((*_OPEN_SPIEL, "five_hundred"), comparisons, _footnotes)
