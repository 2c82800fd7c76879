"""Every token is read as a move, or is plainly something else, or its line is refused by number."""

import json
import random
import re

import chex
import jax
import numpy as np
import pytest

import jaxgames
from jaxgames import InputError, read_games, read_positions, write_games
from jaxgames._internal.batching import stacked
from jaxgames.records import files, position_files, replay
from tests.helpers import random_games

OTHELLO, CONNECT_FOUR = jaxgames.make("othello"), jaxgames.make("connect_four")
START = "8 " + "-------- " * 3 + "---O*--- ---*O--- " + "-------- " * 3 + "*"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="games.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def moves_in(game, path):
    """Each game as it would be typed. Nothing is replayed, so nothing compiles."""
    return ["".join(game.action_names[x] for x in record.actions) for record in files._records(game, path)]


@pytest.mark.parametrize(
    ("game", "text", "moves"),
    [
        (CONNECT_FOUR, "A vs B: 4453\nB vs A: 4433\n4455667", "4453 4433 4455667"),
        (CONNECT_FOUR, "1. 444\n2. 453", "444 453"),
        (CONNECT_FOUR, "1. 4 4\n2. 5 3\n1. 1 2\n2. 1", "4453 121"),
        (CONNECT_FOUR, "1.4 4 2.5 3 1-0\n4-4-5\n44-53", "4453 445 4453"),
        (CONNECT_FOUR, "Connect-4: top 10 games, 2024-03-12\n=====\nRound 2\nGame 17 4453", "4453"),
        (CONNECT_FOUR, "moves,winner\n4453,1\n,\n121,2", "4453 121"),
        (CONNECT_FOUR, 'My games;;\n;num_moves;moves\n0;4;"4 4 5 3"', "4453"),
        (CONNECT_FOUR, "id;moves\n1;4453.0\n2;4,455667E+06", "4453 4455667"),
        (CONNECT_FOUR, "moves score\n44 1\n45  2", "44 45"),
        (CONNECT_FOUR, '[Event "a"]\n1.\n4 4 2.\n5 {a\nb} 2...\n3 *', "4453"),
        (OTHELLO, '[Event "a"]\n\n1. {a long\ncomment} f5 {c} 1...\nd6 *', "f5d6"),
        (OTHELLO, '[Event "a"] 1. f5 d6 1-0 [Event "b"] 1. f5 *', "f5d6 f5"),
        (CONNECT_FOUR, "move1,move2,move3\n4,4,5", "445"),
        (OTHELLO, "1 f5 d6 2 c3 d3\n17,f5f6\nf5f4 +12\nf5d6c3 34", "f5d6c3d3 f5f6 f5f4 f5d6c3"),
        (
            OTHELLO,
            '[Event "a"]\n1. f5 $1 d6!? (1... f6 {or :-)} (1... f4))\n2. c3 (2. c5\nf4) 2... d3 *',
            "f5d6c3d3",
        ),
        (OTHELLO, "1. f5 d6 (1... f6) 2. c3", "f5d6c3"),
        (OTHELLO, '[Event "a"]\n\n1. f5 d6 1-0\n\n1. f5 f6 0-1', "f5d6 f5f6"),
        (OTHELLO, '[FEN "8/8/8/3pP3/3Pp3/8/8/8 b - - 0 1"]\n1. f5 d6', "f5d6"),
        (OTHELLO, "(;GM[Othello]PB[A]PW[B]TY[8]B[f5//0.1]W[d6//0.1];)", "f5d6"),
        (OTHELLO, f"2 (;GM[Othello]TY[s8]BO[{START}]B[F5/1.5/2];)(;GM[Othello]\nB[c4]W[PA];)", "f5 c4pass"),
        (OTHELLO, "eOthello_game_id,winner,game_moves\n1000001,1,f5d6c3\n1000002,-1,f5f6", "f5d6c3 f5f6"),
        (OTHELLO, "id\tblack\tgame\n7\tAnn\tf5 d6", "f5d6"),
        (CONNECT_FOUR, "round,board,red,yellow,game\n1,2,Ann,Bob,1122334", "1122334"),
        (CONNECT_FOUR, "id,game\n1,4453", "4453"),
        (CONNECT_FOUR, "player_1,Player 2,moveHistory,first_move\nAnn,Bob,4453,4", "4453"),
        (CONNECT_FOUR, '[Variant "Connect Four 7x6"]\n1. 4 4', "44"),
        (OTHELLO, "f5d6 - Tiger\nf5f6 (Cow)", "f5d6 f5f6"),
        (OTHELLO, 'Game records, 2025\n[Event "a"]\n1. f5 d6', "f5d6"),
        (CONNECT_FOUR, "Score, Red;game;Ann's moves\n1,5;1;4453\n0;2;44", "4453 44"),
        (CONNECT_FOUR, "March 12, 2025\nSpiele vom 12 März 2025\n4453", "4453"),
        (CONNECT_FOUR, "Openings\n44 Centre\n4453,The long one", "44 4453"),
        (
            OTHELLO,
            "12 March\nf5d6c3 Tiger\nf5f4\tParallel Opening\nf5 f6 = No-Kung\nf5",
            "f5d6c3 f5f4 f5f6 f5",
        ),
        (OTHELLO, '[Event "?"]\n[Date "2020.01.01"]\n[Round "?"]\n[Date "2020.01.01"]\n\n1. f5 d6', "f5d6"),
        (OTHELLO, '[Date "2020.01.01"]\n[Date "2020.01.02"]\n[Variant "Standard"]\n1. f5 d6', "f5d6"),
    ],
)
def test_what_is_read(game, text, moves, saved):
    assert moves_in(game, saved(text)) == moves.split()


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        (CONNECT_FOUR, "1. 44\n2. 53", "line 2.*may count moves or games"),
        (CONNECT_FOUR, "id,moves\n1,4.45567E+11", "line 2.*a spreadsheet has rounded"),
        (CONNECT_FOUR, "id,history,moves\n1,445362,6", "line 1: several columns.*'history', 'moves'"),
        (CONNECT_FOUR, "pos,move,score\n4453,3,2", "line 1: several columns"),
        (CONNECT_FOUR, "game_id,player,move\n1,Ann,4", "line 1: several columns"),
        (CONNECT_FOUR, "moves,winner\n44,0.0\n45,1.0", "0 may be a draw or the first seat"),
        (CONNECT_FOUR, "game,ply,move\n1,1,4\n1,2,4", "line 1: it has a row for each move"),
        (CONNECT_FOUR, "Game 4 4 5 3", "line 1"),
        (CONNECT_FOUR, "Match 44 53 21", "line 1"),
        (CONNECT_FOUR, "Ann vs Bob: d d e c\n4453", "line 1"),
        (CONNECT_FOUR, '[Event "x"]\n4453\n4433', "line 3.*or be a new one"),
        (CONNECT_FOUR, "4 4 53.", "line 1"),
        (OTHELLO, "(;GM[Othello]B[f5]B[d6];)", r"ply 2 \(pass\) is illegal"),
        (CONNECT_FOUR, "3302", "line 1.*'0'.*count from 1"),
        (CONNECT_FOUR, "Ann 4453\n121", "line 1"),
        (CONNECT_FOUR, "Ann 3302\n121", "line 1"),
        (CONNECT_FOUR, "ddec\n121", "line 1"),
        (CONNECT_FOUR, "4453 Ann wins\n121", "line 1"),
        (CONNECT_FOUR, "121\nGames: 12", "line 2"),
        (CONNECT_FOUR, "4.453", "line 1.*may be the line's number"),
        (CONNECT_FOUR, "4453: 2", "line 1.*may be the line's number"),
        (CONNECT_FOUR, "4.45367E+11", "line 1"),
        (CONNECT_FOUR, "id,moves\n1,4,4,5,3", "line 2: it has more cells"),
        (CONNECT_FOUR, "game,moves\n1122334,7", r"line 1: several columns.*\['game', 'moves'\].*column="),
        (CONNECT_FOUR, "position,move\n4403,4", "line 2.*count from 1"),
        (CONNECT_FOUR, "round,board,red,yellow,columns\n1,2,Ann,Bob,1122334", "'round', 'board', 'columns'"),
        (CONNECT_FOUR, "12 March\n4453", "line 1.*begin a title with #"),
        (CONNECT_FOUR, "121\n365 games", "line 2.*named moves or a title"),
        (CONNECT_FOUR, "winner,moves\n0,44\n1,45", "0 may be a draw or the first seat"),
        (CONNECT_FOUR, "winner,moves\nYellow,1122334", "line 2.* records the result -1"),
        (OTHELLO, "f5d6 z9 Tiger", "line 1.*ply 3"),
        (OTHELLO, "f5d6 Tiger c3", "line 1.*ply 3"),
        (OTHELLO, '[Variant "Anti"]\n1. f5 d6', "line 1.*variant 'Anti'"),
        (CONNECT_FOUR, "4" * 20_000, "line 1.*limit"),
        (CONNECT_FOUR, "(;GM[Othello]B[f5];)", "GGF"),
        (OTHELLO, "37 43 18 19", "line 1.*by name, not by number"),
        (OTHELLO, "f5 d6 18 d3", "line 1.*ply 3.*by name"),
        (OTHELLO, "f5 d6 18", "line 1.*ply 3.*by name"),
        (OTHELLO, "f5d6c33", "line 1.*ply 4"),
        (OTHELLO, "37-43", "line 1.*no move"),
        (OTHELLO, '[FEN "7p/8/8/3pP3/3Pp3/8/8/p7 b - - 0 1"]\n1. f5 d6', "line 1.*FEN"),
        (OTHELLO, '[Event "a"]\n1. f5 (1. c4\n2. d6', "line 2: a variation"),
        (OTHELLO, '[Result "1-0"]\n1. f5 0-1', "line 2.*another winner"),
        (OTHELLO, "(;GM[Othello]B[f5];)\n(;GM[Othello]TY[8a]B[f5];)", r"game 2 \(line 2\).*TY\[8a\]"),
        (OTHELLO, f"(;GM[Othello]BO[{START.replace('-', '*', 1)}]B[f5];)", "BO sets up"),
        (OTHELLO, "(;GM[Othello]B[f5];)\nf5d6", "line 2.*outside any game"),
        (OTHELLO, "(;GM[Othello]B[f5]W[d6", "line 1.*closing"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_is_refused(game, text, message, saved):
    with pytest.raises(InputError, match=message):
        read_games(game, saved(text))


TITLES = ["", "My games", "Club night, 12 March 2025", "# 4453 f5d6", "Connect 4 and Othello", "-----"]
LABELS = [
    "",
    "{n}. ",
    "{n}) ",
    "Game {n}: ",
    "Game #{n} ",
    "Ann vs Bob: ",
    "Puzzle {n}: ",
    "Game {n}\n",
    "moves = ",
]
ENDINGS = ["", " 1-0", " *", " # a 44 f5", " {{a 44 f5}}", ",", "\n"]
NOISE = ["Ann", "37", "2025", "0", "x9", "(", "[", ":", ".", "=", "?", "é", "1.", "wins", "-"]


def typed(game, rng):
    """A few games, and the lines of a file that holds them."""
    games = jax.device_get(random_games(game))
    played = [
        [game.action_names[x] for x in games.actions[rng.randrange(256), : rng.randint(3, 7)]]
        for _ in range(rng.randint(1, 4))
    ]
    label, between = rng.choice(LABELS), rng.choice(["", " ", ",", ", ", "-", "\t"])
    lines = [
        label.format(n=n)
        + rng.choice([str.upper, str.lower])(between.join(moves))
        + rng.choice(ENDINGS).format()
        for n, moves in enumerate(played, 1)
    ]
    return list(map("".join, played)), [rng.choice(TITLES), *lines]


@pytest.mark.parametrize("game", [CONNECT_FOUR, OTHELLO], ids=str)
def test_generated_files_are_read_whole(game, saved):
    rng = random.Random(0)
    for _ in range(400):
        played, lines = typed(game, rng)
        text = rng.choice(["\n", "\r\n", "\r"]).join(lines)
        assert moves_in(game, saved(text)) == played, text


@pytest.mark.parametrize("game", [CONNECT_FOUR, OTHELLO], ids=str)
def test_a_stray_word_never_loses_a_game_or_a_move(game, saved):
    rng, refused = random.Random(1), 0
    for _ in range(1500):
        played, lines = typed(game, rng)
        place, noise = rng.randrange(1, len(lines)), rng.choice(NOISE)
        if game is CONNECT_FOUR and noise == "37":
            continue  # That is two more moves.
        lines[place] = rng.choice([f"{noise} {lines[place]}", f"{lines[place]} {noise}"])
        try:
            assert moves_in(game, saved("\n".join(lines))) == played, lines
        except InputError as error:
            refused += bool(re.search(r"line \d", str(error))) or pytest.fail(str(error))
    assert 300 < refused < 1400


def test_tags_keep_their_text(saved):
    tags = {"Event": 'Games of the "Club" - 1988', "Site": r"C:\new\games", "Share": "\\\\host\\games\\"}
    text = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
    games = read_games(OTHELLO, saved(text + r'[Black "A \"B\"] \\"] [White "C"]' + "\n1. f5", "a.pgn"))
    assert games.tags == [tags | {"Black": 'A "B"] \\', "White": "C"}]
    write_games(
        OTHELLO, games._replace(tags=[games.tags[0] | {"Round": 3, "Note": None}]), saved("", "b.pgn")
    )
    assert read_games(OTHELLO, saved("", "c").with_name("b.pgn")).tags == [
        games.tags[0] | {"Result": "*", "Round": "3"}
    ]


def test_a_table_and_ggf_keep_their_other_fields_as_tags(saved):
    table = read_games(OTHELLO, saved('id,"Black, name",moves\n1000001,"Ann, B",f5d6c3', "a.csv"))
    assert table.tags == [{"id": "1000001", "Black, name": "Ann, B"}]
    ggf = read_games(OTHELLO, saved("(;GM[Othello]PB[A]PW[B]RE[-64.00:r]B[f5//0.1];)", "a.ggf"))
    assert ggf.tags == [{"Black": "A", "White": "B", "RE": "-64.00:r", "Result": "0-1"}]
    assert ggf.outcomes.tolist() == [[-1, 1]]


@pytest.mark.parametrize("ending", ["txt", "pgn", "jsonl"])
def test_a_resigned_game_has_its_stated_winner_and_keeps_it(ending, saved):
    games = read_games(CONNECT_FOUR, saved("4453 0-1\n44 1/2-1/2\n445\n1212121"))
    write_games(CONNECT_FOUR, games, path := saved("", f"again.{ending}"))
    for found in (games, read_games(CONNECT_FOUR, path)):
        np.testing.assert_array_equal(found.outcomes, [[-1, 1], [0, 0], [np.nan] * 2, [1, -1]])
        _, results, finished, _ = found
        assert (results[:, 0].tolist(), finished.tolist()) == ([0, 0, 0, 1], [False] * 3 + [True])


@pytest.mark.parametrize(
    ("header", "rows", "leads"),
    [
        ("winner", "-1 1 0 2 -1.0 White b draw 0-1 nobody", [-1, 1, 0, -1, -1, -1, 1, 0, -1, np.nan]),
        ("black,white,Winner", "Ann,Bob,bob Ann,Bob,Ann Ann,Ann,Ann 2,1,2", [-1, 1, np.nan, 1]),
        ("result", "-1 black 30-34 W 0", [-1, 1, -1, np.nan, np.nan]),  # W may be a win, and 0 a loss.
    ],
)
def test_a_table_states_the_winner(header, rows, leads, saved):
    rows, leads = (rows.split() * 10)[:10], (leads * 10)[:10]  # One size compiles once.
    games = read_games(OTHELLO, saved(f"{header},moves\n" + "".join(f"{x},f5d6c3\n" for x in rows)))
    np.testing.assert_array_equal(games.outcomes, np.outer(leads, [1, -1]))


def test_the_column_of_moves_is_the_one_that_replays_or_is_named(saved):
    assert moves_in(CONNECT_FOUR, saved("moves,transcript\n7,1122334\n9,112233544")) == [
        "1122334",
        "112233544",
    ]
    assert moves_in(OTHELLO, saved("move,transcript\nd3,f5d6c3\nc3,f5d6")) == ["f5d6c3", "f5d6"]
    path = saved("position,moves\n4453,4")
    assert read_games(CONNECT_FOUR, path, column="Position").tags == [{"moves": "4"}]
    found = read_positions("connect_four", path, column="position")
    chex.assert_trees_all_equal(found, stacked([CONNECT_FOUR.from_moves("4453")]))
    with pytest.raises(InputError, match="unknown column 'line'; valid choices: position, moves"):
        read_games(CONNECT_FOUR, path, column="line")


def test_a_game_with_no_moves_keeps_its_own_tags(saved):
    records = files._records(OTHELLO, saved('[Black "Ann"]\n[Result "1-0"]\n\n[Black "Cy"]\n\n1. f5'))
    assert [x.tags for x in records] == [{"Black": "Ann", "Result": "1-0"}, {"Black": "Cy"}]


def test_a_diagram_with_spaces_between_its_rows_is_no_title(saved):
    chex.assert_trees_all_equal(read_positions(OTHELLO, saved(START[2:])), stacked([OTHELLO.from_moves("")]))


def test_an_opening_keeps_its_name(saved):
    assert read_games(OTHELLO, saved("f5d6c3 Tiger")).tags == [{"Name": "Tiger"}]
    found = read_positions(OTHELLO, saved("f5d6c3 Tiger"))
    chex.assert_trees_all_equal(found, stacked([OTHELLO.from_moves("f5d6c3")]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ggf", "(;GM[Othello]TY[10]B[j5];)\n(;GM[Othello]B[f5];)\n(;GM[Othello]TY[s8r20]BO[8 *]B[a1];)"),
        ("a.pgn", '[Variant "Anti"]\n1. a1 0-1\n[Event "b"]\n1. f5 *\n[GameOptions "size=10"]\n1. j5'),
        ("a.csv", "variant,moves\nanti,a1\n,f5\nhexa,z0"),
        ("a.jsonl", '{"game": "go"}\n{"actions": ["f5"]}\n{"options": {"size": 6}}'),
    ],
)
def test_games_of_other_variants_are_counted_and_can_be_skipped(name, text, saved):
    with pytest.raises(InputError, match=r"game 1 .*2 of 3 games .* skip_variants=True"):
        read_games(OTHELLO, saved(text, name))
    actions = read_games(OTHELLO, saved(text, name), skip_variants=True).trajectories.actions
    assert np.asarray(actions)[:, 0].tolist() == [37]


def test_a_pgn_states_its_board(saved):
    small = jaxgames.make("connect_four", width=6, height=4)
    write_games(small, read_games(small, saved("4453")), path := saved("", "small.pgn"))
    assert read_games(small, path).tags[0].keys() == {"Event", "Red", "Yellow", "Result"}
    with pytest.raises(InputError, match="with width=6 height=4, and this game has width=7 height=6"):
        read_games(CONNECT_FOUR, path)


def test_a_file_cannot_write_to_the_terminal(saved):
    for line in ({"game": "\x1b[2Jgo"}, {"options": {"\x1b[2J": 1}}):
        with pytest.raises(InputError, match=r"\\x1b\[2J") as error:
            read_games(OTHELLO, saved(json.dumps(line), "a.jsonl"))
        assert str(error.value).isprintable()


@pytest.mark.parametrize(
    ("after", "mover"),
    [
        *((x, 0) for x in (" Black", "X", " x; a1:+2", "*", " b", ";black to move")),
        *((x, 1) for x in (" O", "o; a1:+2", " WHITE", " O opening")),
        *(
            (x, None)
            for x in (
                " opening",
                "opening",
                "",
                " X-square",
                " Black wins",
                " Black: 2 White: 2",
                " X just moved",
            )
        ),
    ],
)
def test_the_side_to_move_is_a_whole_word(after, mover):
    game, text = jaxgames.make("othello", size=4), ".....OX..XO....." + after
    if mover is None:
        with pytest.raises(InputError, match="the side to move must follow"):
            position_files.parse_position(game, text)
    else:
        assert position_files.parse_position(game, text).current_player == mover


def test_json_lines_as_other_programs_write_them(saved):
    line = {"actions": [3.0, "4"], "tags": {"event": None, "round": 3}, "results": [-1, 1]}
    games = read_games(CONNECT_FOUR, saved(json.dumps(line), "a.jsonl"))
    assert games.trajectories.actions[0, :2].tolist() == [3, 3]
    assert (games.tags, games.outcomes.tolist()) == ([{"round": "3", "Result": "0-1"}], [[-1, 1]])
    line = {"options": {"decks": "infinite", "rules": "Simple"}, "cards": [10.0, 10, 9, 8], "actions": [0]}
    assert read_games("blackjack", saved(json.dumps(line), "b.jsonl")).results.tolist() == [[1]]
    with pytest.raises(InputError, match="line 1"):
        read_games(CONNECT_FOUR, saved('4453\n{"actions": [3]}', "c.jsonl"))
    line = {"actions": [3], "tags": {"Result": "1-0"}, "results": [-1, 1]}
    with pytest.raises(InputError, match="different winners"):
        read_games(CONNECT_FOUR, saved(json.dumps(line), "d.jsonl"))


def test_moves_after_a_diagram_are_not_dropped(saved):
    with pytest.raises(InputError, match="line 1: moves follow the board"):
        read_positions(OTHELLO, saved("-" * 27 + "OX------XO" + "-" * 27 + " X f5 d6"))


def test_labelled_positions_are_all_read_in_one_replay(saved, monkeypatch):
    expected = stacked([CONNECT_FOUR.from_moves(moves) for moves in ("4433", "4453", "445")])
    replays = []
    monkeypatch.setattr(type(CONNECT_FOUR), "from_moves", None)  # It would step each move apart, on the host.
    monkeypatch.setattr(position_files, "replay", lambda *x: replays.append(x) or replay.replay(*x))
    for text in ("Puzzle 1: 4433\nPuzzle 2: 4453\n445", "id,position,score\n1,4433,2\n2,4453,-1\n3,445,0"):
        chex.assert_trees_all_equal(read_positions(CONNECT_FOUR, saved(text)), expected)
    assert len(replays) == 2


def test_solve_and_grade_refuse_squares_written_as_numbers(cli, saved, capfd):
    assert "by name, not by number" in cli(f"grade othello random {saved('37 43 18 19')}", status=2).err
    with pytest.raises(InputError, match="by name, not by number"):
        position_files.parse_position(OTHELLO, "37 43 18 19")
