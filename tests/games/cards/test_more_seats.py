"""What the games of four and five seats share: secrets, teams, and games of one's own."""

import dataclasses
import json

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgames
from jaxgames import InputError, conformance
from jaxgames.agents import available_players, load
from jaxgames.agents.rollouts.opponents import Matchups
from jaxgames.cards import BIDDING, PLAYING, Cards, PrePlay, TrickGame
from jaxgames.evaluation.matches import play_match
from tests.helpers import keys, live_states, over, size, slow, take

KEY = jax.random.key(0)
OH_HELL, FIVE_HUNDRED = jaxgames.make("oh_hell"), jaxgames.make("five_hundred")


@pytest.mark.broad
@pytest.mark.parametrize("game", [jaxgames.with_history(FIVE_HUNDRED), slow(OH_HELL)], ids=repr)
def test_nothing_that_a_seat_is_shown_or_chooses_depends_on_a_hidden_card(game):
    states = take(live := live_states(game, 16), np.s_[:: size(live) // 200 | 1])
    players = []
    if game.num_players == 4:
        players = [load(name, game) for name in available_players(game)]

    def shown(state, seat):
        as_mover = game.legal_action_mask(state), game.position_key(state), [x(state, KEY) for x in players]
        is_mover = seat == state.current_player
        return game.observe(state, seat), jax.tree.map(lambda x: jnp.where(is_mover, x, 0), as_mover)

    seats = np.arange(size(states), dtype=np.int32) // 2 % game.num_players
    resample, show = jax.jit(jax.vmap(game.resample_hidden)), jax.jit(jax.vmap(shown))
    twins = resample(states, seats, keys(len(seats)))
    chex.assert_trees_all_equal(show(states, seats), show(twins, seats))
    assert (twins.holders[0].even != states.holders[0].even).mean() > 0.5
    chex.assert_trees_all_equal(*(resample(x, seats, keys(len(seats), 1)) for x in (states, twins)))
    for number in range(0, len(seats), 37):
        texts = {jaxgames.to_text(game, take(x, number), seats[number]) for x in (states, twins)}
        assert len(texts) == 1


@pytest.mark.broad
def test_a_player_takes_both_seats_of_a_side_unless_it_is_given_a_partner():
    def passer(state, key):
        return FIVE_HUNDRED.legal_action_mask(state).argmax()

    def bidders(*opponents):
        _, _, games, seats = play_match(
            FIVE_HUNDRED, FIVE_HUNDRED.random_action, *opponents, KEY, 40, keeps_games=True
        )
        has_bid = [
            (np.isin(games.actions, range(54, 79)) & (games.states.current_player == x)).any(axis=1)
            for x in range(4)
        ]
        return {
            (int(other) - seat) % 4
            for seat, row in zip(seats, np.transpose(has_bid), strict=True)
            for other in np.flatnonzero(row)
        }

    passer = jax.tree_util.Partial(passer)
    assert bidders(passer) == {0, 2}
    assert bidders([passer] * 3) == {0}


@pytest.mark.broad
def test_equal_teams_are_at_par_in_a_duplicate_match_and_in_ratings(cli):
    found = json.loads(cli("evaluate five_hundred basic basic --duplicate --games 20 --json").out)
    assert (found["deals"], found["win"], found["mean_return"]) == (10, 0.5, 0)
    assert "basic with basic against random and random" in cli("evaluate five_hundred basic --games 20").out
    players = {name: load(name, FIVE_HUNDRED) for name in ("basic", "random")}
    strong, weak = jaxgames.round_robin(FIVE_HUNDRED, players, KEY, 20)
    assert strong.scores["random"] == pytest.approx(1 - weak.scores["basic"])
    assert strong.low > weak.high


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "games", "least"), [(FIVE_HUNDRED, 1000, 0.8), (OH_HELL, 20_000, 0.325)], ids=repr
)
def test_best_takes_far_more_than_par_from_basic(game, games, least):
    assert (
        jaxgames.match(game, load("best", game), load("basic", game), KEY, games, duplicate=True).win > least
    )


def test_a_learner_takes_its_whole_team_against_a_fixed_player():
    tables = Matchups(FIVE_HUNDRED.teams, batch=3, fixed=2, snapshots=0, per_snapshot=0, seat=None)
    movers = np.arange(4)[:, None].repeat(3, axis=1)
    assert tables.is_learner(movers).T.tolist() == [[1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 1, 1]]
    assert tables.own_share == pytest.approx(2 / 3)


@dataclasses.dataclass(frozen=True)
class Small(TrickGame):
    """Five seats, the aces, kings and queens with a joker, and a card turned up, which may be the joker."""

    name, num_players, hand_size, max_hands, trumps = "small", 5, 2, 2, "turned"
    deck = Cards.of([*(card for card in range(52) if card % 13 > 9), 52])

    def hand_points(self, state, seat):
        return state.tricks(seat)


@pytest.mark.broad
def test_a_game_of_ones_own_keeps_the_contract_and_its_records_open(tmp_path):
    conformance.check_game(game := Small())
    games = over(lambda key: jaxgames.rollout(game, [game.random_action] * 5, key), keys(64))
    assert (games.states.turned == 52).any()
    jaxgames.write_games(game, games, tmp_path / "small.jsonl")
    read = jaxgames.read_games(game, tmp_path / "small.jsonl")
    np.testing.assert_array_equal(read.results, games.rewards.sum(axis=1))


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"num_players": 6}, "from 3 to 5 seats"),
        ({"teams": (0, 1, 0, 1, 0)}, "no teams, or the teams"),
        ({"hand_size": 3}, "deal from 1 to 13 cards"),
        ({"max_hands": 64}, "from 1 to 63 hands"),
    ],
)
def test_a_game_that_the_core_cannot_hold_is_refused(changes, fault):
    with pytest.raises(InputError, match=fault):
        type("Changed", (Small,), changes)()


@pytest.mark.broad
def test_partners_who_score_apart_break_the_contract():
    game = type("Apart", (Small,), {"num_players": 4, "teams": (0, 1, 0, 1), "max_hands": 1})()
    with pytest.raises(AssertionError, match="partners must be paid alike"):
        conformance.rewards_come_only_at_the_end(conformance.Sample(game, 16))


def test_basic_ducks_in_a_game_whose_tricks_cost_points():
    game = type("Avoided", (Small,), {"hand_points": lambda self, state, seat: -state.tricks(seat)})()
    hands = ["QC AC", "KC KD", "QD AD", "QH KH", "AH QS"]
    leads = [load("basic", x)(x.from_hands(hands, trumps="KS"), KEY) for x in (game, Small())]
    assert [game.action_names[lead] for lead in leads] == ["Q♣", "A♣"]


class SpadesAreTrumps(PrePlay):
    calls, max_steps, features = ("ready",), 1, 0

    def open(self, dealt, last_points):
        return dealt.updated(phase=BIDDING, trump=3, pre_play=jnp.zeros(4, jnp.int32))

    def choices(self, state):
        return Cards.of([]), jnp.uint32(1)

    def step(self, state, action):
        return state.updated(phase=PLAYING), jnp.bool_(False)

    def observe(self, state, seat):
        return []


@dataclasses.dataclass(frozen=True)
class Spades(Small):
    num_players, hand_size, trumps, pre_play = 4, 1, "called", SpadesAreTrumps()


def test_a_game_of_ones_own_keeps_its_fixed_trumps_and_prints_as_itself():
    state = Spades().from_hands(["A♠", "joker", [10], "qd"])
    assert str(state) == jaxgames.to_text(Spades(), state)
    assert str(state).endswith("Seat 0 to bid. Hand 1, trumps ♠")
