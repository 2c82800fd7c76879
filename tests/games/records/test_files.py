import json
from pathlib import Path

import chex
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames import InputError, read_games, write_games
from jaxgames.records import record
from tests.helpers import RELEASE, broad, random_games, take

OTHELLO, CONNECT_FOUR = jaxgames.make("othello"), jaxgames.make("connect_four")
WIPE_OUT = "d3c3b3d2e1d6d7e3f4"


@pytest.fixture
def read(tmp_path):
    def read(game, text, name="games.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return read_games(game, tmp_path / name)

    return read


def played(games):
    return [row[live].tolist() for row, live in zip(*jax.device_get(games.trajectories[1::2]), strict=True)]


@pytest.mark.parametrize(
    ("game", "ending"),
    [
        *((game, ending) for game in (OTHELLO, CONNECT_FOUR) for ending in ("txt", "pgn", "jsonl")),
        broad(jaxgames.make("blackjack"), "jsonl"),
        broad(jaxgames.make("blackjack", rules="casino", decks=1), "jsonl"),
        *(broad(jaxgames.make(x, rules="full"), "jsonl") for x in ("euchre", "sergeant_major")),
    ],
    ids=str,
)
def test_random_games_survive_a_round_trip(game, ending, tmp_path):
    games = random_games(game, 1000 if game.name == "blackjack" else 256)
    write_games(game, games, tmp_path / f"games.{ending}")
    found = read_games(game, tmp_path / f"games.{ending}")
    chex.assert_trees_all_equal(found.trajectories[1:], games[1:])
    chex.assert_trees_all_equal(
        *(take(x.states, np.asarray(games.live)) for x in (found.trajectories, games))
    )
    np.testing.assert_array_equal(found.results, games.rewards.sum(axis=1))
    assert found.finished.all()


@pytest.mark.broad
@pytest.mark.parametrize("name", ["twenty_games.pgn", "WTH_2025.wtb"])
def test_tournament_games_load_and_survive_a_round_trip(name, reference_data, tmp_path):
    games = read_games(OTHELLO, reference_data / "othello" / name)
    stated = np.array([tags["Result"].split("-") for tags in games.tags], int)
    assert len(stated) == (20 if "twenty" in name else 2010)
    np.testing.assert_array_equal(games.results[:, 0], np.sign(stated[:, 0] - stated[:, 1]) * games.finished)
    for ending in ("pgn", "jsonl", "txt"):
        write_games(OTHELLO, games, tmp_path / f"again.{ending}")
        again = read_games(OTHELLO, tmp_path / f"again.{ending}")
        assert played(again) == played(games)
        assert ending == "txt" or again.tags == games.tags


@pytest.mark.parametrize(
    "resave",
    [
        str.lower,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "My games of 2025\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace("\n\n", "\n").replace(". ", "."),
    ],
)
def test_a_pgn_as_people_save_it(resave, reference_data, read):
    text = (reference_data / "othello/twenty_games.pgn").read_text(encoding="utf-8")
    assert played(read(OTHELLO, resave(text), "a.PGN")) == played(read(OTHELLO, text, "b.pgn"))


@pytest.mark.parametrize(
    ("game", "text", "actions"),
    [
        *(
            (OTHELLO, text, [37, 43, 18])
            for text in ("F5D6C3", "f5 d6, c3;", "1. f5 d6 2. c3", "1.f5 d6\n2.c3 *", "Moves\n\nf5-d6-c3")
        ),
        *(
            (CONNECT_FOUR, text, [3, 3, 4, 2])
            for text in ("4453", "4,4,5,3", "1. 4 4 2. 5 3", '\ufeffmoves\r\n"4453"\r\n')
        ),
    ],
)
def test_moves_as_people_type_them(game, text, actions, read):
    games = read(game, text)
    assert played(games) == [actions]
    assert not games.finished[0]


@pytest.mark.parametrize(
    "text",
    ["Game 1: 4453\nGame #2: 121", "Game 1\n4453\n\nGame 2\n121", "moves: 44 53\n121", "1. 4453\n2. 121"],
)
def test_games_may_be_labelled(text, read):
    assert played(read("connect_four", text)) == [[3, 3, 4, 2], [0, 1, 0]]


def test_a_pass_may_be_written_or_left_out(read):
    bare, written = played(read(OTHELLO, "d3c3b3b2f5a3a1c1e3\nd3c3b3b2f5a3a1c1 pass e3\n"))
    assert bare == written
    assert bare[8] == 64
    assert played(read(OTHELLO, f"{WIPE_OUT} pass pass")) == played(read(OTHELLO, WIPE_OUT))


@pytest.mark.parametrize(
    ("game", "name", "text", "message"),
    [
        (OTHELLO, "a.txt", "f5d6\n\nf5d6a1", r"game 2 \(line 3\), ply 3 \(a1\) is illegal"),
        (OTHELLO, "a.txt", "f5z9", r"game 1 \(line 1\), ply 2"),
        (OTHELLO, "a.txt", WIPE_OUT + "a1", "ply 10 .* after the end"),
        (OTHELLO, "a.pgn", f'[Result "0-1"]\n{WIPE_OUT}', "records the result -1"),
        (OTHELLO, "a.txt", "\n\n", "no game"),
        (CONNECT_FOUR, "a.txt", "1111111", r"ply 7 \(1\) is illegal"),
        (CONNECT_FOUR, "a.txt", "4453 2", "may be a score"),
        (CONNECT_FOUR, "a.csv", "moves\n1.122.334", "write the moves alone"),
        (CONNECT_FOUR, "a.txt", "1,4453\n2,121212", "line 1.* row's number"),
        (CONNECT_FOUR, "a.txt", "44 {oops\n53\n", "line 1: a comment .* not closed"),
        (OTHELLO, "a.pgn", '[Event "a"]\nf5 {oops\n[Event "b"]\nf5 {good}', "line 2: a comment"),
        (OTHELLO, "a.txt", "x3c3b3b2f5a3a1c1 pass e3\nf5", r"game 1 \(line 1\), ply 1"),
        (OTHELLO, "a.txt", "d3c3b3d2\ne1d6", "each line is read as a game"),
        (CONNECT_FOUR, "a.jsonl", '{"game": "othello", "actions": []}', "a game of othello"),
        (CONNECT_FOUR, "a.jsonl", '{"format_version": 2, "actions": []}', "format 2"),
        (CONNECT_FOUR, "a.jsonl", '{"actions": [1.5]}', "ply 1"),
        (jaxgames.make("blackjack"), "a.jsonl", '{"cards": [2, 3, 4, 5], "actions": [1]}', "cards run out"),
        (jaxgames.make("euchre"), "a.txt", "1", "JSON Lines"),
    ],
)
def test_a_fault_is_named(game, name, text, message, read):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(game, text, name)


def test_too_many_games_are_refused(read, monkeypatch):
    monkeypatch.setattr(record, "MAX_STEPS", 2 * CONNECT_FOUR.max_steps)
    with pytest.raises(InputError, match="at most 2 games"):
        read(CONNECT_FOUR, "44\n" * 3)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a.txt").write_text("4453")
    forfeit = jaxgames.rollout(CONNECT_FOUR, [lambda state, key: 0] * 2, jax.random.key(0))
    with pytest.raises(InputError, match="jsonl"):
        write_games(CONNECT_FOUR, forfeit, tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == "4453"
    write_games(CONNECT_FOUR, forfeit, tmp_path / "a.jsonl")
    assert read_games(CONNECT_FOUR, tmp_path / "a.jsonl").results.tolist() == [[-1, 1]]


@pytest.mark.parametrize("path", sorted(RELEASE.glob("records_format_1/*.jsonl")), ids=lambda x: x.stem)
def test_files_of_format_1_still_open(path):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    games = read_games(jaxgames.make(lines[0]["game"], **lines[0]["options"]), path)
    assert games.finished.all()
    assert games.results.tolist() == [line["results"] for line in lines]


@pytest.mark.broad
@pytest.mark.parametrize(
    "match", ["connect_four leftmost", pytest.param("euchre basic", marks=pytest.mark.broad)]
)
def test_evaluate_saves_the_games_that_it_counts(match, cli):
    name, player = match.split()
    line = f"evaluate {match} --games 41 --json"
    result = json.loads(cli(f"{line} --save out/games.jsonl").out)
    assert result == json.loads(cli(line).out)
    games = read_games(jaxgames.make(name), "out/games.jsonl")
    seats = [list(tags.values()).index(player) for tags in games.tags]
    assert games.results[np.arange(41), np.array(seats)].mean() == pytest.approx(result["mean_return"])
    assert "exists already" in cli(f"{line} --save out/games.jsonl", 2).err
    assert ".jsonl" in cli(f"{line} --save games.csv", 2).err


@pytest.mark.broad
def test_only_the_opening_and_a_share_epsilon_of_moves_are_random(cli):
    def games(options):
        name = f"{len(list(Path().iterdir()))}.txt"
        cli(f"evaluate connect_four leftmost leftmost --games 200 {options} --save {name}")
        return [line.split()[0] for line in Path(name).read_text().splitlines() if line[:1].isdigit()]

    opened = games("--opening 2")
    assert len({moves[:2] for moves in opened}) > 35
    assert {moves[2:6] for moves in opened} == {"1111"}
    noisy = games("--opening 0 --epsilon 0.35")
    first_four = "".join(moves[:4] for moves in noisy)
    assert 1 - first_four.count("1") / len(first_four) == pytest.approx(0.35 * 6 / 7, abs=0.05)
