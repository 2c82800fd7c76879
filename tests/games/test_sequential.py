"""A search runs as one kernel only while XLA honours the attribute `xla_cpu_small_call`."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxgames
from jaxgames._internal.sequential import one_by_one
from jaxgames.agents import load
from tests.helpers import random_games, take

STEPS = 30


def search(_, steps):
    """Each step rewrites a megabyte: a loop that touches little memory is one kernel anyway."""

    def step(number, carry):
        place, table = carry
        place = (5 * place + table[place] + 1) % len(table)
        return place, table + number * place

    return lax.fori_loop(0, steps, step, (jnp.int32(0), jnp.arange(2**18)))[0]


def run_and_count_dispatches(function, folder):
    """The result, and how many operations XLA's runtime launched for it."""
    steps = jax.device_put(np.int32(STEPS), jax.devices("cpu")[0])
    compiled = jax.jit(function).lower(None, steps).compile()
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with jax.profiler.trace(folder, profiler_options=options):
        result = int(compiled(None, steps))
    (path,) = folder.rglob("*.xplane.pb")
    lines = [line for plane in jax.profiler.ProfileData.from_file(str(path)).planes for line in plane.lines]
    return result, sum("hlo_op" in dict(event.stats) for line in lines for event in line.events)


@pytest.mark.broad
@pytest.mark.filterwarnings("ignore:builtin type event_stats:DeprecationWarning")
@pytest.mark.usefixtures("optimised")
def test_a_search_is_one_kernel_and_not_a_dispatch_for_each_step(tmp_path):
    expected, plain = run_and_count_dispatches(search, tmp_path / "plain")
    result, marked = run_and_count_dispatches(one_by_one(search), tmp_path / "marked")
    assert result == expected
    assert plain > 2, "the profile no longer shows each dispatch, or XLA no longer needs the attribute"
    assert marked == 1, "XLA ignores xla_cpu_small_call, so the solvers and alpha-beta may be far slower"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:builtin type event_stats:DeprecationWarning")
@pytest.mark.parametrize(("name", "ply"), [("connect_four", 4), ("othello", 42)])
def test_the_solvers_and_alpha_beta_are_kernels_on_several_threads_too(tmp_path, name, ply):
    """The other tiers have one thread, where XLA never gives up on a kernel."""
    best, state = load("best", name), take(random_games(jaxgames.make(name)).states, (3, ply))
    searches = {
        "solver": lambda _, steps: (
            jaxgames.solve(best.game, state, 1000 * steps, name == "connect_four").nodes
        ),
        "search": lambda _, steps: best.search.replace(budget=1000 * steps)._search(state, False).nodes,
    }
    searches["both"] = lambda *inputs: searches["solver"](*inputs) + searches["search"](*inputs)
    for kind, function in searches.items():
        nodes, dispatches = run_and_count_dispatches(function, tmp_path / kind)
        assert dispatches < 100 < nodes / 10, kind


def test_a_search_without_the_cpu_platform_says_what_to_set(monkeypatch):
    monkeypatch.setattr(type(jax.config), "values", jax.config.values | {"jax_platforms": "cuda"})
    with pytest.raises(ValueError, match="JAX_PLATFORMS=cuda,cpu"):
        one_by_one(lambda shared, one: one)(None, 1)
