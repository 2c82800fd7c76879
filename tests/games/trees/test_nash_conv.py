"""Exact values and best responses, against OpenSpiel's."""

import dataclasses
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pyspiel
import pytest
from flax import struct
from open_spiel.python import policy as spiel_policy
from open_spiel.python.algorithms import exploitability

import jaxgames
from jaxgames import InputError, conformance, nash_conv
from jaxgames.cards.oh_hell.game import bid_of
from jaxgames.trees import walking
from jaxgames.trees.tree import tree_of
from tests.helpers import broad, slow
from tests.own.games import Glimpse, Kuhn

KUHN, LEDUC, KEY = jaxgames.make("kuhn_poker"), jaxgames.make("leduc_poker"), jax.random.key(0)


class Table(struct.PyTreeNode):
    """Random logits, which `features` of what the mover knows pick out."""

    game: jaxgames.Game = struct.field(pytree_node=False)
    weights: np.ndarray
    features: object = struct.field(pytree_node=False, default=lambda game, state: game.observe(state))

    def __call__(self, state, key):
        return jax.random.categorical(key, jnp.log(self.action_probabilities(state)))

    def action_probabilities(self, state):
        logits = 3 * jnp.sin(jnp.float32(self.features(self.game, state)) @ self.weights)
        return jax.nn.softmax(logits, where=self.game.legal_action_mask(state))


def table(game, seed, inputs=None, **fields):
    shape = inputs or game.observation_shape[0], game.num_actions
    return Table(game, np.float32(bool(seed) * np.random.default_rng(seed).normal(size=shape)), **fields)


class Theirs(spiel_policy.Policy):
    def __init__(self, game, weights, features, ours=lambda action: action):
        super().__init__(game, [*range(game.num_players())])
        self.weights, self.features, self.ours = weights, features, ours

    def action_probabilities(self, state, player_id=None):
        actions = state.legal_actions()
        odds = np.exp(
            3 * np.sin(np.float64(self.features(state)) @ self.weights[:, [*map(self.ours, actions)]])
        )
        return dict(zip(actions, odds / odds.sum(), strict=True))


def assert_agrees(found, game, policy):
    expected = exploitability.nash_conv(game, policy, return_only_nash_conv=False)
    assert found.exact
    assert found.nash_conv == pytest.approx(expected.nash_conv, rel=1e-5)
    np.testing.assert_allclose(found.gains, expected.player_improvements, rtol=1e-5)


@pytest.mark.parametrize("game", [KUHN, LEDUC], ids=repr)
@pytest.mark.parametrize("seed", [1, broad(0), broad(2)])
def test_random_tables_at_poker(game, seed):
    policy, theirs = table(game, seed), pyspiel.load_game(game.name)
    twin = Theirs(theirs, policy.weights, lambda state: state.information_state_tensor())
    assert_agrees(nash_conv(game, policy), theirs, twin)


@pytest.mark.parametrize(("game", "sets", "uniform"), [(KUHN, 12, 11 / 12), (LEDUC, 936, 4.747222)], ids=repr)
def test_the_uniform_policy_has_its_published_figure(game, sets, uniform):
    assert len(tree_of(game).actions) == sets
    assert nash_conv(game.name, game.random_action).nash_conv == pytest.approx(uniform, rel=1e-6)


class Paid:
    """OpenSpiel's Oh Hell, or a state of it, in which the top scorers share the stakes."""

    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        found = getattr(self.inner, name)
        return (lambda *x: Paid(found(*x))) if name in ("new_initial_state", "child", "clone") else found

    def returns(self):
        won = np.array(self.inner.returns()) == max(self.inner.returns())
        return (3 * won / won.sum() - 1) / 2

    def player_return(self, seat):
        return self.returns()[seat]


@pytest.mark.parametrize(
    ("tricks", "suits", "ranks", "seed"),
    [(1, 2, 2, 1), broad(1, 2, 3, 0), slow(1, 2, 4, 0), slow(1, 2, 4, 1)],
)
def test_random_tables_at_oh_hell(tricks, suits, ranks, seed):
    game, cards = jaxgames.make("oh_hell", players=3, tricks=tricks, suits=suits, ranks=ranks), suits * ranks

    def ours(action):
        return (
            52 + action - cards if action >= cards else 13 * (action % suits) + 13 - ranks + action // suits
        )

    def our_features(game, state):
        mover, numbers = state.current_player, np.arange(1, 53)
        sets = [x.flags() @ numbers**power for x in (state.hand(mover), state.played) for power in (1, 2)]
        bids = [bid_of(state, (state.dealer + 1 + place) % 3) for place in range(3)]
        return jnp.stack([mover, state.dealer, state.turned, *(x % 17 for x in sets), *bids])

    def their_features(state):
        (_, dealer, *rest), mover = state.history(), state.current_player()
        hand, (turned, *moves) = rest[mover : 3 * tricks : 3], rest[3 * tricks :]
        hand, played = (np.array([ours(x) + 1 for x in y]) for y in ({*hand} - {*moves[3:]}, moves[3:]))
        sets = [(x**power).sum() % 17 for x in (hand, played) for power in (1, 2)]
        return [mover, dealer, ours(turned), *sets, *[*(x - cards for x in moves[:3]), -1, -1, -1][:3]]

    options = {"players": 3, "num_suits": suits, "num_cards_per_suit": ranks, "num_tricks_fixed": tricks}
    policy, theirs = table(game, seed, 10, features=our_features), pyspiel.load_game("oh_hell", options)
    assert_agrees(nash_conv(game, policy), Paid(theirs), Theirs(theirs, policy.weights, their_features, ours))


@pytest.mark.parametrize("game", [KUHN, broad(LEDUC)], ids=repr)
def test_a_best_response_earns_its_figure_in_the_tree_and_in_play(game):
    found = nash_conv(game, policy := table(game, 1))
    for seat, response in enumerate(found.best_responses):
        seated = nash_conv(game, [response if x == seat else policy for x in range(2)])
        assert seated.values[seat] == pytest.approx(float(found.values[seat] + found.gains[seat]), rel=1e-5)
        assert seated.gains[seat] < 1e-6
    played = jaxgames.match(game, found.best_responses[1], policy, KEY, 20_000)
    assert played.seat == 1
    assert played.return_interval[0] < seated.values[1] < played.return_interval[1]


def test_it_works_under_jit_and_vmap_even_for_a_new_game():
    game, weights = ListedKuhn(), np.stack([table(ListedKuhn(), seed).weights for seed in range(3)])
    found = jax.jit(jax.vmap(lambda x: nash_conv(game, Table(game, x))))(weights)
    assert found.nash_conv.tolist() == pytest.approx(
        [float(nash_conv(game, Table(game, x)).nash_conv) for x in weights]
    )
    assert found.nash_conv[0] == pytest.approx(11 / 12)


def test_a_policy_without_probabilities_is_exact_only_if_it_draws_nothing(caplog):
    found = nash_conv(KUHN, lambda state, key: 1)
    assert (found.exact, found.nash_conv, caplog.text) == (True, pytest.approx(2 / 3), "")
    found = nash_conv(KUHN, lambda state, key: jnp.int32(jax.random.bernoulli(key)))
    assert (found.exact, found.samples, found.nash_conv) == (False, 65_536, pytest.approx(11 / 12, abs=0.02))
    assert "sampled 65,536 times" in caplog.text


def peeks_once(state, key):
    """Only with the king after a bet, and only at the jack."""
    return jnp.int32((state.cards[1] == 2) & (state.cards[0] == 0) & (state.bets[0, 0] == 1))


@pytest.mark.parametrize(
    ("game", "policy", "message"),
    [
        (KUHN, peeks_once, r"reads hidden cards: .* seat 1 after bet, where it sees: Seat 0: \?\?, .* K♠"),
        broad(KUHN, lambda x, key: jax.random.bernoulli(key, x.cards[1] / 4), "hidden cards: .* of seat 0"),
        broad(LEDUC, lambda state, key: 2, "an illegal action.* raise, raise, where"),
        (KUHN, [KUHN.random_action] * 3, "one policy, or a list of 2"),
        (jaxgames.make("oh_hell"), None, r"has 4.66e\+34 deals, .* the limit is 25,000,000"),
        (jaxgames.make("euchre"), None, "deals again after each hand"),
        (jaxgames.make("othello"), None, "does not list its deals"),
    ],
)
def test_what_has_no_exact_figure_is_refused(game, policy, message):
    with pytest.raises(InputError, match=message):
        nash_conv(game, policy or game.random_action)


@pytest.mark.broad
def test_under_jit_a_policy_that_peeks_has_no_figure_unless_it_is_in_another_seat():
    assert np.isnan(jax.jit(lambda: nash_conv(KUHN, peeks_once).nash_conv)())
    assert nash_conv(
        KUHN, [lambda state, key: peeks_once(state, key) * state.current_player, KUHN.random_action]
    ).exact


@pytest.mark.broad
def test_a_mixed_policy_is_worth_the_weighted_mean_of_its_members():
    members, other, weights = [table(LEDUC, seed) for seed in (1, 2, 3)], table(LEDUC, 4), [5, 0, 2]
    values = [
        nash_conv(LEDUC, [other, x]).values
        for x in (*members, jaxgames.mixed_policy(LEDUC, members, weights))
    ]
    np.testing.assert_allclose(values[-1], np.average(values[:-1], 0, weights), rtol=1e-4)
    with pytest.raises(InputError, match="at least 0"):
        jaxgames.mixed_policy(LEDUC, members, [1, -1, 1])


def with_cards(game, deals):
    return jax.vmap(lambda cards: game.init(KEY)._replace(cards=cards))(np.int32([*deals]))


@dataclasses.dataclass(frozen=True)
class ListedKuhn(Kuhn):
    probabilities: tuple = (1 / 6,) * 6

    def all_starts(self):
        return with_cards(self, itertools.permutations(range(3), 2)), self.probabilities


@dataclasses.dataclass(frozen=True)
class ForgetfulKuhn(ListedKuhn):
    """Seat 0 sees its card only before its first move. The state still holds it."""

    def observe(self, state, player=None):
        seat = state.current_player if player is None else player
        return super().observe(state, player) & ((jnp.arange(9) > 2) | (seat == 1) | (state.history == 1))


@dataclasses.dataclass(frozen=True)
class ListedGlimpse(Glimpse):
    def all_starts(self):
        return with_cards(self, itertools.product(range(1, 5), repeat=2)), np.full(16, 1 / 16)


@pytest.mark.broad
@pytest.mark.parametrize(
    ("game", "played_as", "best"),
    [(ForgetfulKuhn(), lambda game: game, 0.5), (ListedGlimpse(), jaxgames.with_history, 1)],
    ids=["the state recalls", "nothing recalls"],
)
def test_a_best_response_remembers_what_the_observation_forgets(game, played_as, best):
    seat, found = int(best), nash_conv(game, game.random_action)
    assert found.values[seat] + found.gains[seat] == pytest.approx(best)
    assert (response := found.best_responses[seat]).game == played_as(game)
    assert jaxgames.match(response.game, response, None, KEY, 20_000).mean_return == pytest.approx(
        best, abs=0.03
    )


@pytest.mark.broad
def test_a_tree_past_the_limit_is_refused_with_the_size_reached(monkeypatch):
    monkeypatch.setattr(walking, "MAX_NODES", 40)
    with pytest.raises(InputError, match="has reached 42 nodes; the limit is 40"):
        walking.walk(KUHN)


@pytest.mark.broad
def test_small_batches_give_the_same_tree(monkeypatch):
    expected = tree_of(LEDUC)
    monkeypatch.setattr(walking, "_BATCH", 100)
    found = tree_of(type("Twin", (type(LEDUC),), {})())
    assert found.nodes == expected.nodes
    assert jax.tree.all(jax.tree.map(np.array_equal, found.seats, expected.seats))


class Lucky(ListedKuhn):
    def step(self, state, action, key=None):
        return super().step(state._replace(cards=self.init(key).cards), action)


class Missing(ListedKuhn):
    def all_starts(self):
        return with_cards(self, [(0, 1), (1, 0)]), [0.5, 0.5]


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (ListedKuhn((0.18, 0.15, 0.17, 0.17, 0.17, 0.16)), "as often as its probability says"),
        broad(ListedKuhn((1 / 5,) * 6), "sum to 1"),
        broad(ListedKuhn((1 / 5,) * 5), "a probability for each"),
        broad(Missing(), "must list every state"),
        broad(Lucky(), "must not use its key"),
    ],
)
def test_conformance_compares_all_starts_with_init(game, message):
    with pytest.raises(AssertionError, match=message):
        conformance.all_starts_are_those_of_init(conformance.Sample(game))
    with pytest.raises(InputError, match=message):
        nash_conv(game, game.random_action)


@pytest.mark.broad
@pytest.mark.parametrize("trumps", ["turned", "random"])
def test_a_trick_taking_game_lists_its_deals_by_itself(trumps):
    members = {"name": "tiny", "num_players": 4, "hand_size": 1, "max_hands": 1, "trumps": trumps}
    members |= {"deck": jaxgames.cards.Cards.of([0, 12, 13, 30, 45, 51]), "teams": (0, 1, 0, 1)}
    game = type(
        "Tiny", (jaxgames.cards.TrickGame,), members | {"hand_points": lambda _, x, seat: x.team_tricks(seat)}
    )()
    assert len(game.all_starts()[1]) == 4 * 360 * {"turned": 2, "random": 4}[trumps]
    conformance.all_starts_are_those_of_init(conformance.Sample(game))


@pytest.mark.slow
def test_oh_hell_with_two_tricks_fits():
    game = jaxgames.make("oh_hell", players=3, tricks=2, suits=2, ranks=4)
    found = nash_conv(game, basic := jaxgames.agents.load("basic", game))
    assert tree_of(game).nodes > 7_000_000
    low, high = jaxgames.match(game, found.best_responses[0], basic, KEY, 200_000).return_interval
    assert low < found.values[0] + found.gains[0] < high
