"""From records to arrays, by playing them, and back."""

import functools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxgames._internal.batching import select
from jaxgames.core import Game
from jaxgames.episodes import Trajectory
from jaxgames.errors import InputError, errors_at
from jaxgames.records.record import Games, Record, check_room


class End(NamedTuple):
    state: Any
    played: jax.Array
    """Of the written actions, an illegal one included."""
    dealt: jax.Array


def replay(game: Game, records: Sequence[Record]) -> tuple[Games, Any]:
    """Also returns the last states. Raises `InputError` for the first record that breaks a rule."""
    check_room(game, len(records))
    actions = np.zeros((len(records), game.max_steps), np.int32)
    scripts, cards = [], []
    for index, record in enumerate(records):
        actions[index, : len(record.actions)] = record.actions[: game.max_steps]
        record.place = record.place or f"game {index + 1}"
        with errors_at(record.place):
            script, count = game.deals.script(record.deal)
        scripts.append(script)
        cards.append(count)
    lengths = np.array([len(record.actions) for record in records], np.int32)
    trajectories, ends = _play(game, actions, lengths, np.array(scripts, np.uint32))
    games = Games(
        trajectories, trajectories.rewards.sum(axis=1), ends.state.terminated, [x.tags for x in records]
    )
    columns = ends.played, ends.dealt, ends.state.forfeited, games.finished, games.results
    for record, count, *found in zip(records, cards, *(x.tolist() for x in columns), strict=True):
        if fault := _fault(game, record, count, found):
            raise InputError(record.place + fault)
    return games, ends.state


@functools.partial(jax.jit, static_argnums=0)
@functools.partial(jax.vmap, in_axes=(None, 0, 0, 0))
def _play(game: Game, actions: jax.Array, length: jax.Array, script: jax.Array) -> tuple[Trajectory, End]:
    def step(carry: End, _: None) -> tuple[End, Trajectory]:
        state, played, dealt = carry
        live, action = ~state.terminated & (played < length), actions[played]
        action, is_left_out = _with_pass(game, state, action)
        action = jnp.where(live, action, 0).astype(jnp.int32)
        stepped = game.deals.step(state, dealt, action, script)
        reached, dealt = select(live | state.terminated, stepped, (state, dealt))
        played += jnp.int32(live & jnp.logical_not(is_left_out))
        return End(reached, played, dealt), Trajectory(state, action, reached.rewards, live)

    first, dealt = game.deals.init(script)
    end, trajectory = lax.scan(step, End(first, jnp.int32(0), jnp.int32(dealt)), length=len(actions))
    return trajectory, end


def _with_pass(game: Game, state: Any, written: jax.Array) -> tuple[jax.Array, Any]:
    """The action to play, and whether it is a pass that the record leaves out."""
    if game.notation is None or game.notation.pass_action is None:
        return written, False
    is_left_out = game.notation.must_pass(state) & (written != game.notation.pass_action)
    return jnp.where(is_left_out, game.notation.pass_action, written), is_left_out


def _fault(game: Game, record: Record, cards: int, found: list[Any]) -> str | None:
    played, dealt, forfeited, finished, results = found

    def ply(index: int) -> str:
        action = record.actions[index]
        return f", ply {index + 1} ({dict(enumerate(game.action_names)).get(action, action)})"

    if dealt > cards:
        return ": its cards run out before its actions do"
    if forfeited and not record.forfeited:
        may_be_wrapped = played == 1 and "(line" in record.place and not record.tags and game.notation
        return f"{ply(played - 1)} is illegal" + "; each line is read as a game" * bool(may_be_wrapped)
    if set(record.actions[played:]) - {game.notation and game.notation.pass_action}:
        return f"{ply(played)} comes after the end of the game"
    if dealt < cards and finished:
        return ": it ends with cards left over"
    if record.forfeited and not forfeited:
        return " is marked as forfeited, but its actions are legal"
    if finished and record.results and max(map(abs, map(operator.sub, record.results, results))) > 1e-4:
        return f" records the result {_shown(record.results)}, but plays to {_shown(results)}"
    return None


def _shown(results: Sequence[float]) -> str:
    return " ".join(f"{result:+g}" if result else "0" for result in results)


def records_of(game: Game, trajectories: Trajectory, tags: Sequence[dict[str, str]]) -> list[Record]:
    """Replays them too, so that what is written is sure to read back."""
    states, actions, rewards, live = jax.device_get(trajectories)
    lengths = live.sum(axis=1)
    last_steps = np.arange(len(lengths)), np.maximum(lengths - 1, 0)
    forfeited = _forfeits(game, *jax.tree.map(lambda leaf: leaf[last_steps], (states, actions)))
    deals, results = game.deals.to_json(states, actions, lengths), rewards.sum(axis=1).tolist()
    tags = [{str(name): str(text) for name, text in own.items() if text is not None} for own in tags]
    columns = actions, lengths, tags, deals, results, (np.asarray(forfeited) & (lengths > 0)).tolist()
    records = [Record(row[:length].tolist(), *rest) for row, length, *rest in zip(*columns, strict=True)]

    games, ends = replay(game, records)
    replayed = jax.device_get(games.trajectories.states)
    if not jax.tree.all(jax.tree.map(lambda a, b: np.array_equal(a[live], b[live]), states, replayed)):
        raise InputError(
            f"these are not games of {game} from its first position, or it has chance of its own"
        )
    scores = jax.device_get(final_scores(game, ends))
    for index, (record, finished) in enumerate(zip(records, games.finished.tolist(), strict=True)):
        if not finished:
            record.results = None
        elif scores is not None:
            record.final_score = scores[index].tolist()
    return records


@functools.partial(jax.jit, static_argnums=0)
def final_scores(game: Game, ends: Any) -> jax.Array | None:
    """int32[games, num_players], where the game's notation states a score."""
    return jax.vmap(game.notation.final_score)(ends) if game.notation else None


@functools.partial(jax.jit, static_argnums=0)
@functools.partial(jax.vmap, in_axes=(None, 0, 0))
def _forfeits(game: Game, state: Any, action: jax.Array) -> jax.Array:
    return game.step(state, action, jax.random.key(0)).forfeited
