import json
import re
import socket
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
from fastapi.testclient import TestClient

import jaxgames
from jaxgames.boards.connect_four import database
from jaxgames.cards.display.names import CARD_NAMES
from jaxgames.errors import require_extra
from jaxgames.scripts.web import open_games
from jaxgames.scripts.web.blackjack.learner import GAME, StoredLearner
from jaxgames.scripts.web.blackjack.table import BlackjackTable
from jaxgames.scripts.web.contest import Contest
from jaxgames.scripts.web.roster import Roster
from jaxgames.scripts.web.routes import make_app
from tests.helpers import RELEASE, keys, slow
from tests.scripts.web import situations

RULE = b"dealer's card =6 Player's card =19 Action =1 Q-Value =-0.5"


def client_of(data, *runs):
    return TestClient(make_app(runs, data), base_url="http://127.0.0.1:8642")


@pytest.fixture
def client(tmp_path):
    return client_of(tmp_path)


def dealt(*cards):
    return GAME.dealt(*map(jnp.uint32, cards), shoe=GAME.full_shoe())


def start(client, **settings):
    return client.post("/api/games", json={"game": "connect_four", "opponent": "leftmost"} | settings)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example:8642"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, headers):
    assert client.get("/api/menu", headers={"Origin": "http://127.0.0.1:8642"}).status_code == 200
    assert client.get("/api/menu", headers=headers).status_code == 403
    assert client.delete("/api/learner/rules", headers=headers).status_code == 403


def test_a_request_cannot_name_a_path(client):
    weights = Path(jaxgames.agents.__file__).parent / "players/shipped/connect_four_ntuple.safetensors"
    assert "unknown player" in start(client, opponent=str(weights)).json()["error"]
    assert [client.get(path).status_code for path in ("/..%2Froutes.py", "/routes.py", "/docs")] == [404] * 3


def test_an_illegal_or_stale_move_changes_nothing(client):
    game = start(client).json()
    url = f"/api/games/{game['id']}"
    for body, status, message in [
        ({"version": 0, "action": 7}, 400, "not a legal move"),
        ({"version": 0, "action": 2**70}, 400, "not a legal move"),
        ({"version": 0, "action": "3"}, 400, "action"),
        ({"version": 1, "action": 3}, 409, "moved on"),
    ]:
        reply = client.post(f"{url}/move", json=body)
        assert (reply.status_code, message in reply.json()["error"]) == (status, True)
    assert client.get(url).json() == game
    assert client.post(f"{url}/move", json={"version": 0, "action": 3}).json()["waiting"]
    assert "not your turn" in client.post(f"{url}/move", json={"version": 1, "action": 3}).json()["error"]


def test_the_game_that_is_idle_longest_is_closed(client, monkeypatch):
    monkeypatch.setattr(open_games, "MAX_OPEN", 2)
    first, second = (f"/api/games/{start(client).json()['id']}" for _ in range(2))
    client.get(first)
    start(client)
    assert [client.get(url).status_code for url in (first, second)] == [200, 404]


@pytest.mark.parametrize("settings", [{"variant": "5 × 4"}, {"game": "blackjack"}])
def test_the_next_server_shows_a_game_as_it_was(client, tmp_path, settings):
    url = f"/api/games/{start(client, **settings).json()['id']}"
    shown = client.post(f"{url}/move", json={"version": 0, "action": 0}).json()
    assert shown["version"] == 1
    assert client_of(tmp_path).get(url).json() == shown


def test_a_game_against_a_run_waits_for_a_server_that_has_the_run(tmp_path):
    runs = [RELEASE / "saved_runs" / name for name in ("ntuple_td_format_1", "tabular_q_format_1")]
    url = "/api/games/" + start(client_of(tmp_path, runs[0]), opponent=f"run 1: {runs[0].name}").json()["id"]
    assert f"start jaxgames play {runs[0]}" in client_of(tmp_path).get(url).json()["error"]
    assert client_of(tmp_path, *runs[::-1]).get(url).json()["opponent"] == f"run 2: {runs[0].name}"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 1, "game": "conn', "is damaged"),
        (json.dumps({"format": 2}), "a later version"),
        (json.dumps({"format": 1, "version": 0, **situations.connect_four("9")}), "not a legal move"),
    ],
)
def test_a_saved_game_that_cannot_be_read_is_named_and_kept(client, tmp_path, content, cause):
    path = tmp_path / "games" / f"{'0' * 32}.json"
    path.parent.mkdir()
    path.write_text(content)
    assert re.match(
        f"{re.escape(str(path))}: .*{cause}", client.get(f"/api/games/{path.stem}").json()["error"]
    )
    assert path.read_text() == content


def test_a_game_that_cannot_be_saved_goes_on_and_says_so(client, tmp_path):
    (tmp_path / "games").touch()
    game = start(client).json()
    assert "cannot be written" in game["warning"]
    assert client.post(f"/api/games/{game['id']}/move", json={"version": 0, "action": 0}).json()["plies"] == 1


def test_a_damaged_table_is_left_alone_until_it_is_replaced_and_no_backup_is_lost(tmp_path):
    (tmp_path / "Rules.txt").write_bytes(RULE + b"\nstray")
    client = client_of(tmp_path)
    table = start(client, game="blackjack").json()
    assert "line 2" in table["learner"]["fault"]
    assert client.post(f"/api/games/{table['id']}/move", json={"version": 0, "action": 0}).json()["over"]
    assert "The other 359 are now 0" in client.put("/api/learner/rules", content=RULE).json()["told"]
    assert not client.delete("/api/learner/rules").json()["fault"]
    assert (tmp_path / "Rules.previous.1.txt").read_bytes() == RULE + b"\nstray"
    assert RULE in (tmp_path / "Rules.previous.txt").read_bytes()


def test_a_bad_upload_loses_nothing(client, tmp_path):
    assert client.put("/api/learner/rules", content=b"My rules\r" + RULE).status_code == 200
    for content, status in [(b"", 400), (RULE + b"x", 400), (b" " * 1_000_001, 413), (iter([RULE]), 411)]:
        assert client.put("/api/learner/rules", content=content).status_code == status
    assert RULE in client.get("/api/learner/rules").content
    client.delete("/api/learner/rules")
    client.delete("/api/learner/rules")
    assert RULE in (tmp_path / "Rules.previous.txt").read_bytes()


def test_a_move_teaches_as_in_the_thesis(tmp_path):
    """Section 4.3: a hit on 19 against a 6 that goes bust is worth −0.01."""
    state, learner = dealt(10, 9, 6, 10), StoredLearner(tmp_path)
    learner.learn(state, 1, next(x for key in keys(20) if (x := GAME.step(state, 1, key)).terminated))
    assert StoredLearner(tmp_path).policy().action_values(state).tolist() == pytest.approx([0, -0.01])


def test_blackjack_hides_the_hole_card_and_counts_a_rules_uses(tmp_path):
    table, views = BlackjackTable(Roster([]), StoredLearner(tmp_path)), []
    table.set_mode("Rule selection")
    for hole_card in (2, 10):
        table.state = dealt(10, 8, 8, hole_card)
        views.append(table.view())
    assert views[0] == views[1]
    while not table.state.terminated:
        table.advance()
    assert [(x["uses"], x["losses"]) for x in table.view()["rules"]] == [
        (1, table.view()["tally"][2]),
        (0, 0),
    ]


@pytest.mark.broad
@pytest.mark.parametrize(("name", "rules"), [("euchre", "simple"), slow("sergeant_major", "full")])
def test_no_reply_or_hint_depends_on_an_unseen_card(name, rules):
    game = jaxgames.make(name, rules=rules)
    contest, resample, seen = Contest(Roster([]), game, "random", 1), jax.jit(game.resample_hidden), set()
    for key in keys(40 if name == "euchre" else 90):
        state, view = contest.states[-1], contest.view()
        if view["over"]:
            break
        seen |= {*view["hands"][1]["cards"], *(card for _, card in view["trick"] + view["last_trick"])}
        seen |= {*view["gone"]}  # A gift may go straight back.
        assert set(re.findall("|".join(CARD_NAMES), str(view))) <= seen
        hint = view["moves"] and contest.hint()
        contest.states[-1] = resample(state, 1, key)
        assert contest.view() | {"cold": None} == view | {"cold": None}
        assert hint == (view["moves"] and contest.hint())
        contest.states[-1] = state
        with pytest.raises(jaxgames.InputError, match="every hand"):
            contest.record()
        contest.move(hint["best"]) if hint else contest.advance()


@pytest.mark.broad
def test_the_log_follows_tricks_and_trades_and_undo_stops_at_the_kitty():
    contest = Contest(Roster([]), jaxgames.make("sergeant_major", rules="full"), "random", 0)

    def hand():
        return set(contest.view()["hands"][0]["cards"])

    while not any("kitty" in line for line in contest.view()["log"]) and not contest.view()["over"]:
        before, moves = hand(), contest.view()["moves"]
        contest.move(moves[0]["action"]) if moves else contest.advance()
        if "scores" not in contest.view()["log"][-1]:
            assert hand() ^ before <= set(re.findall("|".join(CARD_NAMES), contest.view()["log"][-1]))
    assert (
        sum("the trick" in line for line in contest.view()["log"])
        == contest.game.scores(contest.states[-1]).sum()
    )
    assert not contest.view()["can_undo"]


@pytest.mark.broad
@pytest.mark.parametrize("has_book", [True, pytest.param(False, marks=pytest.mark.broad)])
def test_hints_are_exact_where_the_solver_reaches(has_book, monkeypatch):
    """The first player wins by the middle column alone, and draws by those beside it (Allis, 1988)."""
    game = jaxgames.make("connect_four")
    contest = Contest(Roster([]), game, "random", 0)
    if has_book:
        assert "".join(label[0] for label in contest.hint()["labels"].values()) == "LLDWDLL"
    else:
        monkeypatch.setattr(database, "entries", lambda: require_extra("book", "an_absent_package"))
        assert {label[0] for label in contest.hint()["labels"].values()} == {"≈"}
    contest.states[-1] = game.from_moves("445566")
    assert (contest.hint()["labels"][2], contest.hint()["labels"][0]) == ("W1", "W2")


@pytest.mark.broad
def test_a_run_is_offered_by_its_name_alone(cli, tmp_path):
    cli("train connect_four_q --set games=2048 --set capacity=4096 --set evaluations=1 --out mine")
    client = TestClient(make_app([tmp_path / "mine"], tmp_path), base_url="http://localhost")
    assert str(tmp_path) not in client.get("/api/menu").text
    game = start(client, opponent="run 1: mine", seat=1).json()
    assert client.post(f"/api/games/{game['id']}/next", json={"version": 0}).json()["plies"] == 1


def test_a_port_in_use_or_a_missing_extra_gets_one_line(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = cli(f"play --no-browser --port {taken.getsockname()[1]}", 2).err
    assert re.fullmatch(r"error: .* in use; choose another with --port\n", error)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "jaxgames[play]" in cli("play", 2).err


@pytest.mark.broad
def test_my_partner_plays_its_own_seat_and_is_saved():
    game = jaxgames.make("five_hundred")
    contest = Contest(Roster([]), game, "random", 0, seed=0, partner="basic")
    contest.policies = {"basic": jax.tree_util.Partial(lambda state, key: game.num_cards)} | {
        "random": contest.policies["random"]
    }
    while len(contest.plies) < 4:
        contest.advance() if contest.view()["waiting"] else contest.move(contest.view()["moves"][0]["action"])
    assert [x.words for x in contest.plies if x.mover == 2] == ["Seat 2: pass"]
    assert situations.reopened(contest.saved()).players == ["human", "random", "basic", "random"]


@pytest.mark.broad
def test_a_hand_of_poker_hides_the_other_card_and_hints_at_the_equilibrium():
    contest = situations.reopened(situations.saved_game("kuhn_poker", opponent="best"))
    assert contest.view()["lines"][1].startswith("Seat 1: ??")
    assert sum(int(label[:-1]) for label in contest.hint()["labels"].values()) == 100
