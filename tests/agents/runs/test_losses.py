"""Whatever goes wrong, a user's files and a finished agent are kept, and no curve mixes two experiments."""

import contextlib
import dataclasses
import errno
import resource
import signal
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest

import jaxgames
from jaxgames import agents
from jaxgames._internal import files
from jaxgames.agents.runs import fingerprints
from jaxgames.scripts.commands import evaluate
from jaxgames.scripts.reporting.output import fresh_folder
from tests.agents.runs import toy
from tests.agents.runs.tools import GRID, MEMBER, OFTEN, TOY, arrays, assert_same, contents, rows


def test_a_stopped_report_removes_only_what_it_wrote(tmp_path):
    with contextlib.suppress(KeyboardInterrupt), fresh_folder(tmp_path / "res", tmp_path) as work:
        (work / "curves.csv").touch()
        (tmp_path / "res/notes.txt").write_text("mine")
        raise KeyboardInterrupt
    assert contents(tmp_path / "res") == {tmp_path / "res/notes.txt": b"mine"}


def test_a_finished_report_overwrites_nothing(tmp_path):
    def report():
        with fresh_folder(tmp_path, tmp_path) as work:
            (work / "report.md").write_text("ours")
            (tmp_path / "report.md").write_text("mine")

    with pytest.raises(jaxgames.InputError, match="the results stay in"):
        report()
    assert [(tmp_path / x / "report.md").read_text() for x in (".", ".unfinished")] == ["mine", "ours"]


def test_a_file_that_is_made_during_a_match_is_kept_and_so_are_the_games(cli, monkeypatch):
    play = evaluate.play_match
    monkeypatch.setattr(
        evaluate, "play_match", lambda *x: Path("games.jsonl").write_text("mine") and play(*x)
    )
    assert "games-2.jsonl" in cli("evaluate coin random --games 2 --save games.jsonl").err
    assert Path("games.jsonl").read_text() == "mine"
    assert len(Path("games-2.jsonl").read_text().splitlines()) == 2


def test_a_users_file_in_a_checkpoint_outlasts_it(cli, after_test):
    after_test(1)
    cli(f"{TOY} --out run", status=143)
    Path("run/checkpoints/16/notes.txt").touch()
    cli(f"{TOY} {OFTEN} --out run --resume")
    assert [x.name for x in Path("run/checkpoints/16").iterdir()] == ["notes.txt"]


@contextlib.contextmanager
def files_of_at_most(size):
    """As under `ulimit -f`."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("first", [0, 1, 2], ids=["at once", "a row", "the weights"])
def test_a_write_that_fails_in_an_extension_loses_nothing(cli, after_test, capfd, first):
    line = f"{TOY} {GRID} --resume"
    for more in ("--out alone", "--out alone --extend 32", "--out run"):
        cli(f"{line} {more}")
    before = Path("run", MEMBER, "metrics.csv").read_text()
    with contextlib.ExitStack() as stack, capfd.disabled():

        def limit():
            stack.enter_context(files_of_at_most(len(before) + 80 if first else 100))

        after_test(first, limit) if first else limit()
        with pytest.raises(OSError, match="too large"):
            agents.run("toy.toml", "run", 3, {"rate": [0.5, 1]}, resume=True, extend=32)
    for path in Path("run").rglob("metrics.csv"):
        assert len(rows(path)) >= 4
        assert path.read_text().endswith("\n")
    assert Path("run", MEMBER, "metrics.csv").read_text().startswith(before)
    cli(f"{line} --out run --extend 32")
    assert_same("alone", "run")


def test_a_full_disk_is_one_line_and_keeps_the_last_checkpoint(cli, after_test, at_most_tests, monkeypatch):
    def no_room(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    cli(f"{TOY} --out alone")
    with monkeypatch.context() as patch:
        after_test(3, lambda: patch.setattr(files, "flush", no_room))
        error = cli(f"{TOY} {OFTEN} --out run", status=2).err.splitlines()[-1]
    assert "No space left on device" in error
    at_most_tests(2)
    cli(error.split("run: jaxgames ")[1])
    assert_same("alone", "run")


@pytest.mark.parametrize("grid", ["", GRID])
def test_an_extension_that_was_too_long_keeps_the_finished_agent_and_gives_way(cli, after_test, grid):
    line, member = f"{TOY} {grid} --set snapshots=true {OFTEN} --resume", Path("run", MEMBER * bool(grid))
    for more in ("--out alone", "--out alone --extend 32", "--out run"):
        cli(f"{line} {more}")
    finished = (member / "weights.safetensors").read_bytes()
    after_test(4)
    cli(f"{line} --out run --extend 640", status=143)
    assert (member / "weights.safetensors").read_bytes() == finished
    cli(f"{line if grid else 'train run/config.toml --resume'} --out run --extend 32")
    assert_same("alone", "run")
    assert arrays(member / "checkpoints/128.abandoned")["games"] == 128
    assert sorted(int(x.stem) for x in member.glob("snapshots/*.safetensors")) == [16, 32, 48, 64, 80, 96]


def edited(kind, **members):
    """As when its file is changed and imported again."""
    return type(kind.__name__, (kind,), {"__module__": kind.__module__, "__annotations__": {}, **members})


def with_another_field(self, key):
    return toy.Bandit.init(self, key) | {"momentum": jnp.zeros(2)}


def with_another_metric(self, state, key):
    state, metrics = toy.Bandit.update(self, state, key)
    return state, metrics | {"norm": state["params"].sum()}


@pytest.mark.usefixtures("afresh")
@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (
            {"game": dataclasses.dataclass(frozen=True)(edited(toy.Coin, stake=-1.0))},
            "the game coin has changed",
        ),
        ({"learner": edited(toy.Bandit, init=with_another_field)}, "its momentum is missing"),
        pytest.param(
            {"learner": edited(toy.Bandit, update=with_another_metric)},
            "norm is new",
            marks=pytest.mark.broad,
        ),
    ],
    ids=["game", "state", "metrics"],
)
def test_an_edited_game_or_learner_is_refused(cli, after_test, edit, fault):
    after_test(1)
    cli(f"{TOY} --out run", status=143)
    before = contents("run")
    toy.register(**edit)
    assert fault in cli(f"{TOY} --out run --resume", status=2).err
    assert contents("run") == before


def test_a_renamed_helper_is_no_edit():
    def digest(name, factor):
        def helper(x):
            return factor * x

        helper.__name__ = name
        return fingerprints._of_code(toy.Coin(), lambda state, action, key: jax.jit(helper)(action))

    assert digest("old", 2) == digest("new", 2) != digest("old", 3)


def test_an_edited_config_in_the_folder_is_refused(cli, after_test):
    after_test(1)
    cli(f"{TOY} --out run", status=143)
    Path("run/config.toml").write_text(Path("run/config.toml").read_text().replace("seed = 0", "seed = 1"))
    assert "made with seed = 0, not 1" in cli("train run/config.toml --out run --resume", status=2).err


@pytest.mark.broad
def test_an_opponent_whose_file_has_changed_is_refused_but_finished_work_needs_none(cli):
    line = f"{TOY} --set opponent=rival --out run --resume"
    cli(f"{TOY} --out rival")
    said = cli(line).out
    cli(f"{TOY} --out rival --resume --extend 32")
    before = contents("run")
    assert "the player rival has changed" in cli(f"{line} --extend 32", status=2).err
    assert contents("run") == before
    Path("rival").rename("gone")
    assert cli(line).out == said
    assert agents.load("run", "coin").game == toy.Coin()


@pytest.mark.broad
def test_an_edited_teacher_or_registered_player_is_refused(cli, after_test):
    def teach(hit):
        Path("Rules.txt").write_text(f"dealer's card =1 Player's card =12 Action =1 Q-Value ={hit}")
        agents.register_player("caller", "coin")(lambda game: lambda state, key: jnp.int32(hit > 0))

    lines = {
        "Rules.txt": "train blackjack_lin --set teacher=Rules.txt --set games=200 --out a",
        "caller": f"{TOY} --set opponent=caller --out b",
    }
    for name, line in lines.items():
        teach(1)
        after_test(1, signal.SIGINT)
        cli(line, status=130)
        teach(-1)
        assert f"the player {name} has changed" in cli(f"{line} --resume", status=2).err
