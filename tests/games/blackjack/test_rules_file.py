import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames.agents import TabularQ, load, train, write_rules
from jaxgames.blackjack import grade
from jaxgames.blackjack.shoe import InfiniteShoe

GAME = jaxgames.make("blackjack")
CLEAN = (
    "dealer's card =1 Player's card =8 Action =1 Q-Value =2.09521\n"
    "dealer's card =1 Player's card =10 Action =0 Q-Value =-0.25\n"
    "dealer's card =1 Player's card =10 Action =1 Q-Value =5.2544\n"
)


@pytest.fixture
def read(tmp_path):
    def read(text, game=GAME):
        (tmp_path / "Rules.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / "Rules.txt", game)

    return read


def values(policy, *cards):
    return policy.action_values(policy.game.dealt(*cards, 5, shoe=InfiniteShoe())).tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper(),
        CLEAN.replace("\n", " "),
        CLEAN.replace(" =", "= ").replace("'", "\u2019").replace("-0", "−0"),
        CLEAN.replace("'", "\u2019").encode("cp1252"),
        CLEAN.replace(" Player", ", Player").replace(" Action", "\tAction").replace(" Q", ";Q"),
        CLEAN.replace(".", ","),
        CLEAN.replace("=-0.25", "=-2.5E-01  # a note"),
        "".join(f'"{line}",,\n,,\n' for line in CLEAN.splitlines()),
        "Rules.txt - 記事本\nDealer and player, run 2\n\n" + CLEAN + CLEAN,
        "Rules for dealer's card 1 to 10\nAction: 0 stay, 1 hit\n2008-06-01 12:00\n" + CLEAN,
        CLEAN.replace("-0", "–0") + "\ufeff" + CLEAN + "\x1a",
    ],
)
def test_files_as_people_save_them(read, text):
    policy = read(text)
    assert values(policy, 3, 5, 1) + values(policy, 4, 6, 1) == pytest.approx([0, 2.09521, -0.25, 5.2544])
    assert np.count_nonzero(policy.table.values) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("=-0.25", "=low"), "line 2: cannot read"),
        (CLEAN.replace("=-0.25", "=nan"), "line 2: cannot read"),
        (CLEAN.replace("=-0.25", "=-0.262 509"), "line 2: cannot read '509'"),
        (CLEAN.replace("=-0.25", "=1e99"), "line 2: the value 1e99 is too large"),
        (CLEAN.replace("dealer", "deler", 1), "line 1: cannot read"),
        (CLEAN + "\nthe end", "line 5: cannot read"),
        (CLEAN.replace("=8", "=22"), "line 1: the player's card must be from 2 to 21, not 22"),
        (CLEAN.replace("=1 P", "=11 P"), "line 1: the dealer's card must be from 1 to 10"),
        (CLEAN.replace("Action =0", "Action =2"), "line 2: the action must be from 0 to 1"),
        (
            CLEAN.replace("Action =0", "Action =1"),
            "line 3: an earlier line gives this action the value -0.25",
        ),
        ("", "no rules found"),
        ("dealer 1 player 12 hit 0.5\n" + CLEAN, "line 1: cannot read"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (CLEAN * 6000, "larger than the limit"),
    ],
    ids=range(14),
)
def test_mistakes_are_named(read, text, message):
    with pytest.raises(jaxgames.InputError, match=message):
        read(text)


def test_a_pupil_survives_writing_and_reading(tmp_path):
    learner = TabularQ(GAME, teacher=load("smart", GAME), features=(0, 1), batch_size=100, capacity=256)
    pupil = learner.policy(jax.jit(train, static_argnums=2)(learner, jax.random.key(0), 3000)[0])
    write_rules(tmp_path / "Rules.txt", pupil, GAME)
    lines = (tmp_path / "Rules.txt").read_text().splitlines()
    assert (len(lines), lines[1]) == (400, "dealer's card =1 Player's card =2 Action =1 Q-Value =0")
    copy = load(tmp_path / "Rules.txt", GAME)
    assert values(copy, 10, 9, 6) == values(pupil, 1, 8, 6) != [0, 0]
    assert grade(GAME, copy) == grade(GAME, pupil)


def test_under_the_casino_rules_it_only_hits_or_stands(read):
    casino = jaxgames.make("blackjack", rules="casino")
    policy = read(CLEAN.replace("=5.2544", "=-5"), casino)
    np.testing.assert_array_equal(
        policy.action_probabilities(casino.dealt(5, 5, 1, 5, shoe=InfiniteShoe())), jnp.eye(4)[0]
    )
