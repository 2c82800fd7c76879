import json

import jax
import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import discounted_cfr, exploitability

import jaxgames
from jaxgames import agents, nash_conv
from jaxgames.agents import CFR
from tests.agents.runs.tools import rows
from tests.games.trees.test_nash_conv import KEY, KUHN, LEDUC, ForgetfulKuhn, ListedGlimpse
from tests.helpers import RELEASE, broad

train = jax.jit(agents.train, static_argnums=2)


def after(learner, iterations):
    return nash_conv(learner.game, learner.policy(train(learner, KEY, iterations)[0]))


def test_cfr_plus_solves_leduc_poker():
    found = after(CFR(LEDUC), 1000)
    assert found.nash_conv < 0.001
    assert found.values[0] == pytest.approx(-0.0856, abs=5e-5)


@pytest.mark.parametrize("game", [KUHN, broad(LEDUC)], ids=repr)
def test_cfr_plus_follows_open_spiels(game):
    solver = pyspiel.CFRPlusSolver(theirs := pyspiel.load_game(game.name))
    for _ in range(12):
        solver.evaluate_and_update_policy()
    expected = pyspiel.nash_conv(theirs, solver.tabular_average_policy())
    assert after(CFR(game, batch_size=4), 12).nash_conv == pytest.approx(expected, rel=1e-3)


@pytest.mark.broad
def test_a_sweep_of_discounted_cfr_follows_open_spiels():
    settings, theirs = np.float32([[1.5, 0, 2], [1, 1, 1], [3, -1, 0.5]]), pyspiel.load_game("kuhn_poker")
    found = jax.vmap(lambda x: after(CFR(KUHN, 1, "discounted", *x), 20).nash_conv)(settings)
    for own, setting in zip(found, settings.tolist(), strict=True):
        solver = discounted_cfr.DCFRSolver(theirs, *setting)
        for _ in range(20):
            solver.evaluate_and_update_policy()
        assert own == pytest.approx(exploitability.nash_conv(theirs, solver.average_policy()), rel=1e-3)


@pytest.mark.parametrize(("game", "value"), [broad(KUHN, -1 / 18), broad(LEDUC, -0.085606)], ids=repr)
def test_best_is_an_equilibrium_when_it_is_asked_state_by_state(game, value):
    best = agents.load("best", game)
    methods = {x: staticmethod(getattr(best, x)) for x in ("__call__", "action_probabilities")}
    found = nash_conv(game, type("Asked", (), methods)())
    assert (found.nash_conv, found.values[0]) == (pytest.approx(0, abs=1e-4), pytest.approx(value, abs=1e-5))


@pytest.mark.broad
def test_it_needs_a_state_that_recalls():
    agents.check_learner(CFR(KUHN))
    assert after(CFR(ForgetfulKuhn()), 1000).values[0] == pytest.approx(-1 / 18, abs=1e-4)
    with pytest.raises(jaxgames.InputError, match=r"give CFR with_history\(game\)"):
        CFR(ListedGlimpse()).init(KEY)
    assert after(CFR(jaxgames.with_history(ListedGlimpse())), 100).values[1] == pytest.approx(1, abs=0.01)


@pytest.mark.broad
def test_a_run_logs_nash_conv_sweeps_and_goes_on(cli):
    line = "train leduc_cfr --set game=kuhn_poker --set evaluations=2 --set evaluation_games=10"
    assert "Trained on 20 iterations" in cli(f"{line} --set games=20 --out run").out
    cli(f"{line} --set games=20 --out run --resume --extend 20")
    logged = [float(row["nash_conv"]) for row in rows("run/metrics.csv")]
    assert logged[1::2] == pytest.approx([float(after(CFR(KUHN), x).nash_conv) for x in (20, 40)], rel=1e-3)
    assert json.loads(cli("grade kuhn_poker run --json").out)["nash_conv"] == pytest.approx(
        logged[-1], rel=1e-3
    )

    assert "NashConv" in cli(f"{line} --set variant=discounted --sweep gamma=1,2 --out sweep").out
    assert json.loads(cli("compare sweep --json").out)["metric"] == "nash_conv"
    cli(f"{line} --set evaluation_nash_conv=false --out quiet")
    assert "nash_conv" not in rows("quiet/metrics.csv")[0]
    assert "deals again" in cli(f"{line} --set game=euchre --out large", status=2).err


def test_a_saved_table_keeps_its_meaning():
    """Its rows are in the order of the information sets' digests."""
    player = agents.load(RELEASE / "cfr_format_4.safetensors", LEDUC)
    assert nash_conv(LEDUC, player).nash_conv < 0.001


@pytest.mark.broad
def test_the_tools_work_under_strict_promotion_and_x64():
    def figures(key):
        game = type("Twin", (type(LEDUC),), {})()  # Its tree is built here too.
        solver = CFR(game, variant="discounted")
        best = solver.policy(solver.update(solver.init(key), key)[0])
        keys = {"opponents": [best, game.random_action], "opponent_share": 0.5, "centralised_critic": True}
        learner = agents.PPO(game, **keys)
        policy = learner.policy(learner.update(learner.init(key), key)[0])
        return nash_conv(game, [policy, jaxgames.mixed_policy(game, [best, lambda state, key: 1])]).nash_conv

    with jax.enable_x64(), jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        assert jax.eval_shape(figures, KEY).dtype == np.float32
