"""The public suite finds each of these mistakes in the docs' tic-tac-toe."""

import functools

import jax
import jax.numpy as jnp
import pytest

from jaxgames import conformance
from jaxgames.interop import to_gymnasium
from tests.helpers import broad
from tests.test_docs import examples

page = {"__name__": __name__}
exec(next(code for language, code in examples("docs/own_game.md") if language == "python"), page)
Right = page["TicTacToe"]


def stepping(change):
    return {"step": lambda game, state, action, key=None: change(state, Right.step(game, state, action))}


MISTAKES = {
    "hashable": {"__hash__": None},
    "step must give": stepping(lambda old, new: new._replace(cells=new.cells.astype(jnp.int8))),
    "observe must give": {"observation_shape": (9,)},
    "call the host": {"scores": lambda game, x: jax.pure_callback(abs, x.cells[:2], x.cells[:2])},
    "shard_map": stepping(
        lambda old, new: new._replace(
            cells=jax.lax.fori_loop(0, 1, lambda *_: new.cells, jnp.zeros(9, jnp.int32))
        )
    ),
    "pickle after use": {"picture": functools.cached_property(lambda game: lambda: None)},
    "within max_steps": {"max_steps": 8},
    "sum to 0": stepping(lambda old, new: new._replace(rewards=abs(new.rewards))),
    "only the step that ends": stepping(lambda old, new: new._replace(rewards=new.rewards + old.rewards)),
    "out of range": {"step": lambda game, state, action, key=None: Right.step(game, state, action % 9)},
    "cost the offender": stepping(lambda old, new: new._replace(rewards=new.rewards * ~new.forfeited)),
    "all true": {"legal_action_mask": lambda game, state: state.cells < 0},
    "change a finished": stepping(lambda old, new: new._replace(current_player=1 - old.current_player)),
    r"observe\(state\)": {"observe": lambda game, state, player=0: Right.observe(game, state, player)},
    "resample_hidden must": {"resample_hidden": lambda game, x, seat, key: x._replace(cells=x.cells[::-1])},
}


@pytest.mark.parametrize("rule", [x if n < 2 else broad(x) for n, x in enumerate(MISTAKES)])
def test_a_broken_rule_is_named(rule):
    with pytest.raises(AssertionError, match=rule):
        conformance.check_game(type("Broken", (Right,), MISTAKES[rule])(), games=32)


def test_an_adapter_takes_it():
    env = to_gymnasium(Right(), seat=1)
    observation, info = env.reset(seed=0)
    assert (observation.sum(), info["action_mask"].sum()) == (1, 8)
