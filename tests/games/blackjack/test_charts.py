"""Strategy charts in CSV, as players."""

import re

import pytest

import jaxgames
from jaxgames import blackjack
from jaxgames.agents import load
from jaxgames.blackjack.chart import best_chart, chart_of
from jaxgames.blackjack.chart_file import parse_chart

CASINO = jaxgames.make("blackjack", rules="casino")
PUBLISHED = """\
Basic strategy for 4 to 8 decks
Hard,2,3,4,5,6,7,8,9,10,A
5-8,H,H,H,H,H,H,H,H,H,H
9,H,D,D,D,D,H,H,H,H,H
10,D,D,D,D,D,D,D,D,H,H
11,D,D,D,D,D,D,D,D,D,H
12,H,H,S,S,S,H,H,H,H,H
13-14,S,S,S,S,S,H,H,H,H,H
15,S,S,S,S,S,H,H,H,R,H
16,S,S,S,S,S,H,H,R,R,R
17+,S,S,S,S,S,S,S,S,S,S
Soft,2,3,4,5,6,7,8,9,10,A
A2-A3,H,H,H,D,D,H,H,H,H,H
A4-A5,H,H,D,D,D,H,H,H,H,H
A6,H,D,D,D,D,H,H,H,H,H
A7,S,Ds,Ds,Ds,Ds,S,S,H,H,H
A8+,S,S,S,S,S,S,S,S,S,S
Pairs,2,3,4,5,6,7,8,9,10,A
2-2,Ph,Ph,P,P,P,P,H,H,H,H
3-3,Ph,Ph,P,P,P,P,H,H,H,H
4-4,H,H,H,Ph,Ph,H,H,H,H,H
6-6,Ph,P,P,P,P,H,H,H,H,H
7-7,P,P,P,P,P,P,H,H,H,H
8-8,P,P,P,P,P,P,P,P,P,P
9-9,P,P,P,P,P,S,P,P,S,S
A-A,P,P,P,P,P,P,P,P,P,P
H = hit,S = stand,D = double
"""


def read(text, game=CASINO):
    return parse_chart(text.split("\n"), game)


def ace_first(line):
    label, *cells = line.split(",")
    return ",".join([label, *cells[-1:], *cells[:-1]])


@pytest.mark.parametrize(
    "text",
    [
        PUBLISHED.lower(),
        PUBLISHED.replace(",", ";").replace("\n", ";;\n;;;;;;;;;;;;\n"),
        PUBLISHED.replace(",", "\t"),
        PUBLISHED.replace(",", " , ")
        .replace("-", "–")
        .replace("17+", "17 or more")
        .replace("5–8", "8 or less"),
        re.sub(r"(?m)^(\w)-\1", r'"\1,\1"', PUBLISHED.replace("A7", '"A,7"')),
        re.sub(r"(?m)^(\w)-\1", r"\1,\1", PUBLISHED.replace("A7", "A,7").replace("A2-A3", "A,2-A,3")),
        re.sub(r"(?m)^(\w)-\1", r"\1", PUBLISHED.replace("A7", "18").replace("A8+", "19+")),
        re.sub(r"(?m)^(\w)-\1", r"pair of \1s", PUBLISHED.replace("A7", "soft 18").replace("\n12", "\nH12")),
        re.sub(r"(?m)^(Soft|Pairs),.*", r"\1,,,,,,,,,,", PUBLISHED.replace("A7", "18")),
        "\n".join(map(ace_first, PUBLISHED.replace(",10,A", ",T,11").split("\n"))),
        PUBLISHED.replace("5-8,H,H,H,H,H,H,H,H,H,H\n", "").replace("Ph", "P/H").replace(",D,", ",Dh,"),
        PUBLISHED + "5-5,N,N,N,N,N,N,N,N,N,N\nTT,n,n,n,n,n,n,n,n,n,n",
        re.sub("(?m)^", ",", PUBLISHED),
        re.sub(r"(?m)^((?:[^,\n]*,){6})", r"\1,", PUBLISHED),
        "The dealer stands on soft 17\n" + PUBLISHED.replace("Hard", "Hand"),
    ],
    ids=lambda text: "",
)
def test_a_chart_reads_alike_however_it_is_written(text):
    assert read(text) == read(PUBLISHED)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("12,H,H,S,S,S,H,H,H,H,H\n", "", "no row for hard 12"),
        ("12,H,H,S,S,S,H,H,H,H,H", "12,H,H,S,S,S,H,H,H,H", "line 7: '12' needs a play for each"),
        ("12,H,H,S", "12,H,,S", "line 7: hard 12 has an empty cell"),
        ("12,H,H,S", "12,H,P,S", "line 7: hard 12 has 'p'"),
        ("12,H,H,S", "12,H,H,H,S", "line 7: cannot read the hand"),
        ("13-14", "13-15", "line 9: an earlier line gives hard 15"),
        ("5-8", "08-May", "line 3: cannot read the hand '08-may'"),
        ("H = hit", "Surrender,2,3,4,5,6,7,8,9,10,A\n", "line 27: surrender has a table of its own"),
        (",10,A", ",10", "no line heads a chart"),
    ],
)
def test_a_fault_is_named(old, new, message):
    with pytest.raises(jaxgames.InputError, match=message):
        read(PUBLISHED.replace(old, new))


def test_a_file_plays_what_it_says(tmp_path):
    (path := tmp_path / "basic.CSV").write_text(PUBLISHED, encoding="utf-8-sig", newline="\r\n")
    played = chart_of(CASINO, load(path, CASINO))
    assert played["hard 16"] == [*"SSSSSHHHHH"]  # It cannot surrender.
    assert played["soft 18"] == ["S", *["Ds"] * 4, *"SSHHH"]
    assert played["pair 5"] == [*["Dh"] * 8, "H", "H"]


@pytest.mark.broad
@pytest.mark.parametrize("double_after_split", [True, False])
def test_the_published_chart_is_the_one_that_six_decks_solve_to(double_after_split, tmp_path):
    game = jaxgames.make(
        "blackjack", rules="casino", decks=6, surrender=True, double_after_split=double_after_split
    )
    (path := tmp_path / "basic.csv").write_text(PUBLISHED)
    assert chart_of(game, load(path, game)) == best_chart(game)
    assert 0 < blackjack.grade(game, load(path, game)).gap < 0.00005


@pytest.mark.broad
@pytest.mark.parametrize("rules", ["simple", "casino"])
def test_the_chart_that_solve_writes_is_a_player(cli, rules):
    cli(f"solve blackjack --rules {rules} --out chart")
    game = jaxgames.make("blackjack", rules=rules)
    assert blackjack.grade(game, load("chart/chart.csv", game)).gap == 0
