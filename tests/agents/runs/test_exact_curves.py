"""What each test of a run logs: its grade, its steps and its seconds."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import struct

import jaxgames
from jaxgames import agents
from jaxgames.agents.runs import grading
from jaxgames.agents.runs.config import validate
from jaxgames.evaluation import grading_sets
from tests.agents.runs.tools import OFTEN, rows

KEY = jax.random.key(0)


class Column(struct.PyTreeNode):
    """It plays the first open column from one that its seed picks, and claims very many steps."""

    game: Any
    batch_size: int = 1
    seat: int | None = None

    def init(self, key):
        return {"column": jnp.int32(jax.random.key_data(key)[0] % self.game.num_actions)}

    def update(self, state, key):
        return state, {"new_steps": jnp.int32(2_000_000_001), "seconds": 1.0}

    def policy(self, state):
        places = (jnp.arange(self.game.num_actions) - state["column"]) % self.game.num_actions
        return lambda position, key: jnp.where(self.game.legal_action_mask(position), places, 99).argmin()


@pytest.fixture
def train(cli):
    agents.register_learner("column", run_defaults={"games": 4, "evaluations": 2, "evaluation_games": 2})(
        Column
    )
    Path("column.toml").write_text('game = "connect_four"\nlearner = "column"')
    return f"train column.toml {OFTEN} --out run"


def test_a_sweep_logs_each_members_grade_and_its_exact_steps_through_a_stop(train, cli, after_test):
    after_test(1)
    cli(f"{train} --seeds 2 --set seat=1", status=143)
    assert "thrown away" in cli(f"{train} --seeds 2 --set seat=1 --resume").out
    shipped = jaxgames.Positions.load("connect_four", jaxgames.make("connect_four").solver.grading_positions)
    scores = shipped.scores[np.asarray(shipped.states.current_player) == 1]
    for member in ("run/members/seed_0", "run/members/seed_1"):
        first, last = rows(f"{member}/metrics.csv")
        order = np.roll(scores, -agents.load(member, "connect_four").arrays["column"], axis=1)
        played, best = order[np.arange(len(order)), (order > -np.inf).argmax(axis=1)], order.max(axis=1)
        expected = np.mean(np.sign(played) < np.sign(best)), np.mean(best - played)
        assert (float(last["blunders"]), float(last["score_lost"])) == pytest.approx(expected, 1e-5)
        assert (first["steps"], last["steps"], last["training_seconds"]) == ("4000000002", "8000000004", "1")
        assert 0 < float(first["seconds"]) < float(last["seconds"])


@pytest.mark.broad
def test_a_small_board_solves_its_set_once_and_keeps_it(train, cli, after_test, monkeypatch):
    train += " --set game_options.width=5 --set game_options.height=4 --set evaluation_positions=20"
    after_test(1)
    cli(train, status=143)
    monkeypatch.setattr(grading, "grading_set", None)
    cli(f"{train} --resume")
    game = jaxgames.make("connect_four", width=5, height=4)
    states = jaxgames.Positions.load(game, "run/grading_positions.npz").states
    *_, solved = jaxgames.grade(game, agents.load("run", game), KEY, states)
    last = rows("run/metrics.csv")[-1]
    assert (solved.positions, solved.at_stake) == (20, 20)
    assert (float(last["blunders"]), float(last["score_lost"])) == pytest.approx(
        (solved.blunders, solved.score_lost)
    )


@pytest.mark.broad
def test_a_game_that_is_too_large_to_search_still_trains(train, cli, monkeypatch):
    monkeypatch.setattr(grading_sets, "_MOST_STEPS", 1000)
    said = cli(
        f"{train} --set game_options.width=5 --set game_options.height=4 --set evaluation_positions=99"
    ).err
    assert "the tests do not grade it" in said
    assert len(rows("run/metrics.csv")) == 2


def test_a_card_game_is_tested_against_basic_in_duplicate():
    def tested(**keys):
        config = validate({"game": "euchre", "learner": "ppo"} | keys)
        return config.opponent, config.is_duplicate(config.make_game())

    assert tested() == tested(game="five_hundred") == ("basic", True)
    assert tested(opponent="random", seat=0) == tested(game="othello") == ("random", False)
