"""Each learner's updates beside its network's work alone, in a shipped config. A step is a game."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import jaxgames
from jaxgames.agents import load
from jaxgames.agents.models.applying import apply_network
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import find_config
from jaxgames.agents.search.minmax import board_vector
from jaxgames.agents.search.packing import chunk_size
from jaxgames.scripts.benchmarks.timing import Benchmark, Comparison, Program, compare, compiled

_BARE, _SAMPLE_GAMES, _GAMES_IN_RUN = "its network alone", 32, 200


class _Passes(NamedTuple):
    """Calls of `work(params, inputs)`, each on `size` inputs. A game needs `per_game` of them in all."""

    work: Callable[[Any, Any], Any]
    params: Any
    inputs: Any
    size: int
    per_game: float


def _each(function: Callable[[Any], Any], states: Any) -> Any:
    return jax.jit(jax.vmap(function))(states)


def _gradient(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return jax.grad(lambda *inputs: sum(((y - 1) ** 2).sum() for y in jax.tree.leaves(apply(*inputs))))


def _of_minmax_rl(learner: Any, state: Any, states: Any, plies: float) -> list[_Passes]:
    game, params = learner.game, learner.policy(state).value.params
    boards = _each(lambda x: board_vector(game, x, x.current_player), states)
    batch, chunks = learner.batch_size, []

    class Counted(type(learner.network)):  # type: ignore[misc]
        """The cut-offs decide how many leaves are valued. The callback comes once for each chunk of them."""

        def __call__(self, board: jax.Array) -> jax.Array:
            jax.debug.callback(lambda: chunks.append(1))
            return super().__call__(board)

    counted = learner.replace(network=Counted(learner.network.units, learner.network.width))
    jax.block_until_ready(jax.jit(counted.update)(state, jax.random.key(0)))
    jax.effects_barrier()

    def apply(params: Any, boards: jax.Array) -> Any:
        return apply_network(learner.network, params, None, boards)

    return [
        _Passes(apply, params, boards, chunk_size(batch), len(chunks) * chunk_size(batch) / batch),
        _Passes(_gradient(apply), params, boards, round(batch * plies), plies),
    ]


def _of_ntuple_td(learner: Any, state: Any, states: Any, plies: float) -> list[_Passes]:
    """The network is the look-ups. Finding their places is the game's side of the work."""
    value = learner.policy(state).value
    entries, moves = _each(value.entries, states), float(_each(learner.game.count_actions, states).mean())

    def apply(weights: jax.Array, entries: jax.Array) -> jax.Array:
        return jax.vmap(value.replace(weights=weights).output)(entries)

    def corrected(weights: jax.Array, entries: jax.Array) -> jax.Array:
        return weights.ravel().at[entries].add(jnp.int32(100 * apply(weights, entries))[:, None])

    return [
        _Passes(apply, value.weights, entries, chunk_size(learner.batch_size), plies * moves),
        _Passes(corrected, value.weights, entries, round(learner.batch_size * plies), plies),
    ]


def _of_card_q(learner: Any, state: Any, states: Any, plies: float) -> list[_Passes]:
    player, batch = learner.policy(state), learner.batch_size
    hands = _each(lambda x: player.choice(x).encoded, states)
    played = hands._replace(common=hands.common._replace(cards=hands.common.cards[:, :1]))

    def apply(params: Any, encoded: Any) -> jax.Array:
        return jax.vmap(player.replace(params=params).values)(encoded)

    return [
        _Passes(apply, state.params, hands, batch, plies),
        _Passes(_gradient(apply), state.params, played, batch * learner.game.num_players, plies),
    ]


def _of_alpha_zero(learner: Any, state: Any, states: Any, plies: float) -> list[_Passes]:
    seen, batch, size = jax.jit(learner._actor._inputs)(states), learner.batch_size, learner._minibatch_size

    def apply(params: Any, seen: jax.Array) -> Any:
        return apply_network(learner._actor.network, params, None, seen)

    return [
        *(
            _Passes(apply, state.params, seen, games, learner._plies * (simulations + 1) * games / batch)
            for games, simulations in learner._searches
        ),
        _Passes(_gradient(apply), state.params, seen, size, learner.steps * size / batch),
    ]


def _of_on_policy(learner: Any, state: Any, states: Any, plies: float) -> list[_Passes]:
    seen, steps = jax.jit(learner._actor._inputs)(states), learner.game.typical_steps

    def apply(params: Any, seen: jax.Array) -> Any:
        return apply_network(learner._actor.network, params, None, seen)

    return [
        _Passes(apply, state.params, seen, learner.batch_size, steps),
        _Passes(_gradient(apply), state.params, seen, learner.minibatch_size, steps * learner.epochs),
    ]


CONFIGS: dict[str, Callable[..., list[_Passes]] | None] = {
    "blackjack_q": None,
    "blackjack_rules": None,
    "leduc_cfr": None,
    "othello_imitation": None,
    "othello_sl": _of_minmax_rl,
    "othello_ntuple": _of_ntuple_td,
    "euchre_mlp": _of_card_q,
    "connect_four_alpha_zero": _of_alpha_zero,
    "connect_four_ppo": _of_on_policy,
    "connect_four_klent": _of_on_policy,
}


def _network_alone(all_passes: Sequence[_Passes], games: int) -> Program:
    """On inputs that are ready. Two sets take turns, or XLA would do the work only once."""
    calls = [max(round(games * passes.per_game / passes.size), 1) for passes in all_passes]

    def repeated(passes: _Passes, count: int, params: Any, inputs: Any) -> Any:
        def call(number: Any) -> Any:
            return passes.work(params, jax.tree.map(lambda x: x[number % 2], inputs))

        return lax.fori_loop(1, count, lambda n, total: jax.tree.map(jnp.add, total, call(n)), call(0))

    def work(arguments: Any) -> Any:
        return [repeated(x, count, *own) for x, count, own in zip(all_passes, calls, arguments, strict=True)]

    def rows(passes: _Passes) -> Any:
        return jax.tree.map(lambda x: x[np.arange(2 * passes.size).reshape(2, -1) % len(x)], passes.inputs)

    return compiled(work, [(passes.params, rows(passes)) for passes in all_passes], steps=lambda _: games)


def compare_config(name: str) -> Comparison:
    """The length of a game is taken from random play, which is about that of a learner's."""
    learner: Any = read_config(find_config(name)).make_learner(load)
    game, key, updates = learner.game, jax.random.key(0), -(-_GAMES_IN_RUN // learner.batch_size)
    games, bare = updates * learner.batch_size, None

    @jax.jit
    def work(learner: Any, state: Any) -> Any:
        return lax.scan(learner.update, state, jax.random.split(key, updates))

    state = jax.jit(learner.init)(key)
    if passes_of := CONFIGS[name]:
        state = work(learner, state)[0]  # An untrained network's values all tie, which is not typical.
        policies, keys = [game.random_action] * game.num_players, jax.random.split(key, _SAMPLE_GAMES)
        played = jax.device_get(_each(lambda x: jaxgames.rollout(game, policies, x), keys))
        states = jax.tree.map(lambda x: x[played.live], played.states)
        bare = _network_alone(passes_of(learner, state, states, played.live.sum() / _SAMPLE_GAMES), games)
    ours = compiled(work, learner, state, steps=lambda _: games)
    return compare(game.name, f"games of {name}", learner.batch_size, ours, _BARE if bare else "", bare)


def comparisons(name: str, batch: int) -> Iterator[Comparison]:
    return map(compare_config, CONFIGS)


def _footnotes(rows: Sequence[Comparison]) -> list[str]:
    shares = ", ".join(f"{row.work.split()[-1]} {1 - row.ratio:.0%}" for row in rows if row.ratio)
    return [
        f"A learner has its config's batch, and a step is a game. The time that is not its network: {shares}."
    ]


BENCHMARK = Benchmark(("learners",), comparisons, _footnotes)
