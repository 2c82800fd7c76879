"""The file in examples/, from outside the package."""

import json
import shutil
import signal
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import jaxgames
from jaxgames import agents, conformance
from jaxgames.agents.runs.loop import Loop
from jaxgames.scripts.web.routes import make_app
from tests.agents.runs.tools import rows
from tests.helpers import ROOT

OWN = "--import dots_and_boxes.py"
SWEEP = f"{OWN} train dots_and_boxes.toml --seeds 2 --sweep learning_rate=0.003,1e38"
TINY = "--set games=256 --set evaluations=2 --set evaluation_games=20 --set network_options.units=8"
TINY += " --set evaluation_positions=8"
MEMBER = "sweep/members/1_learning_rate=0.003/seed_1"


@pytest.fixture(autouse=True)
def copied(cli, registries):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)


@pytest.mark.broad
def test_it_goes_through_every_command(cli, monkeypatch, tmp_path):
    test = Loop._test
    with monkeypatch.context() as patch:
        patch.setattr(Loop, "_test", lambda x: (test(x), signal.raise_signal(signal.SIGTERM)))
        resume = cli(f"{SWEEP} {TINY} --out sweep", status=143).err.splitlines()[-1]
    assert resume.startswith(f"jaxgames {OWN} train")
    assert not list(Path("sweep").rglob("weights.safetensors"))
    assert agents.load(MEMBER, "dots_and_boxes").game.name == "dots_and_boxes"

    extended = cli(resume.removeprefix("jaxgames ") + " --set extensions=[128]")
    assert "2 members diverged" in extended.err
    assert [row["games"] for row in rows(f"{MEMBER}/metrics.csv")] == ["128", "256", "384"]
    assert {"loss", "entropy", "steps", "blunders"} < rows("sweep/members.csv")[0].keys()

    assert json.loads(cli(f"evaluate dots_and_boxes {MEMBER} greedy --games 20 --json").out)["forfeits"] == 0
    grade = json.loads(cli(f"grade dots_and_boxes {MEMBER} --positions 20 --json").out)
    assert (grade["positions"], grade["unsolved"]) == (20, 0)
    assert "learning_rate=1e38" in cli("compare sweep --out sweep.svg").out
    ratings = cli(f"compare {MEMBER} --games 20").out.partition("ratings")[2]
    assert all(games in ratings for games in ("128", "256", "384"))
    assert Path("reports/comparison-1.png").stat().st_size > 10_000

    page = TestClient(make_app([Path(MEMBER)], tmp_path / "data"), base_url="http://127.0.0.1")
    opponent = page.get("/api/menu").json()["dots_and_boxes"]["players"][0]
    view = page.post("/api/games", json={"game": "dots_and_boxes", "opponent": opponent}).json()
    while not view["over"]:
        move = {"action": view["moves"][0]["action"]} if view["moves"] else {}
        view = page.post(
            f"/api/games/{view['id']}/{'move' if move else 'next'}", json={"version": view["version"], **move}
        ).json()
    assert (view["plies"], view["lines"][0]) == (12, "a---b---c")
    assert "AB" in page.get(f"/api/games/{view['id']}/record").text.upper()


@pytest.mark.slow
def test_the_first_player_wins_and_the_learner_comes_near_perfect_play(cli):
    """Wilson's analysis of Dots and Boxes gives the first player a win on this board."""
    cli(f"{OWN} train dots_and_boxes.toml --out run")
    game = jaxgames.make("dots_and_boxes")
    conformance.check_game(game)
    assert jaxgames.solve(game, game.from_moves("")).score == 1
    learnt, greedy = (
        json.loads(cli(f"grade dots_and_boxes {x} --json").out)["blunders"] for x in ("run", "greedy")
    )
    assert learnt < greedy / 2
