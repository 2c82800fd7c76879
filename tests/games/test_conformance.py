"""The public conformance suite, and what our own games promise beyond it."""

import dataclasses

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import jaxgames
from jaxgames import conformance
from tests.helpers import broad, final_states, keys, live_states, over, random_games, size, take

GAMES = [
    *(jaxgames.make(name) for name in jaxgames.available_games()),
    jaxgames.make("blackjack", rules="casino"),
]
FULL_RULES = [jaxgames.make("euchre", rules="full"), jaxgames.make("sergeant_major", rules="full")]
VARIANTS = [
    *FULL_RULES,
    jaxgames.make("euchre", rules="full", history=True),
    jaxgames.make("oh_hell", players=3, tricks=17, hands=2),
    jaxgames.make("oh_hell", players=5, tricks=1, hands=30),
    jaxgames.make("oh_hell", players=3, tricks=2, suits=2, ranks=4),
    jaxgames.make("oh_hell", players=4, tricks=1, suits=1, ranks=6),
    jaxgames.make("blackjack", rules="sutton_barto"),
    jaxgames.make("blackjack", rules="casino", decks=1, hit_soft_17=True, double_after_split=False),
]
BOARD_GAMES = [game for game in GAMES if hasattr(game, "from_board")]


@pytest.fixture(params=GAMES, ids=repr)
def game(request):
    return request.param


def types(tree):
    return jax.tree.map(lambda leaf: (leaf.shape, leaf.dtype, leaf.weak_type), tree)


def everything(game, key):
    return conformance.Sample(game, 1).everything(key), jaxgames.auto_reset(game)(game.init(key), 0, key)


@pytest.mark.parametrize(
    "variant",
    [GAMES[0], *map(broad, [*(x for x in GAMES[1:] if x.name != "sergeant_major"), FULL_RULES[1]])],
    ids=repr,
)
def test_the_public_suite_on_a_few_games(variant):
    conformance.check_game(variant, games=4 if variant.num_players >= 3 else 64)


@pytest.mark.slow
@pytest.mark.parametrize("variant", GAMES + VARIANTS, ids=repr)
def test_the_public_suite(variant):
    conformance.check_game(variant)


def test_game_is_frozen_and_hashable(game):
    twin = jaxgames.make(game.name, **dataclasses.asdict(game))
    assert (twin, hash(twin)) == (game, hash(game))
    with pytest.raises(dataclasses.FrozenInstanceError):
        game.name = "other"


@pytest.mark.broad
def test_types_are_the_same_under_every_setting(game):
    expected = jax.eval_shape(lambda key: everything(game, key), jax.random.key(3))
    with jax.enable_x64(), jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        assert types(jax.eval_shape(lambda key: everything(game, key), jax.random.PRNGKey(3))) == types(
            expected
        )


@pytest.mark.broad
@pytest.mark.parametrize("game", [GAMES[-1], jaxgames.make("euchre")], ids=repr)
def test_x64_and_legacy_keys_deal_the_same_cards(game):
    expected = jax.jit(game.init)(jax.random.key(3))
    with jax.enable_x64():
        chex.assert_trees_all_equal(jax.jit(game.init)(jax.random.PRNGKey(3)), expected)


@pytest.mark.broad
def test_a_forgotten_vmap_is_refused(game):
    states, key = take(live_states(game), np.s_[: game.num_actions]), jax.random.key(0)
    for function in (game.observe, game.legal_action_mask, game.scores, game.position_key):
        with pytest.raises(TypeError, match="vmap"):
            function(states)
    with pytest.raises(TypeError, match="vmap"):
        game.step(states, 0, key)
    with pytest.raises(TypeError, match="vmap"):
        game.random_action(states, key)


@pytest.mark.broad
@pytest.mark.parametrize("game", [*BOARD_GAMES, jaxgames.make("euchre")], ids=repr)
def test_actions_of_every_integer_type(game):
    key = jax.random.key(0)
    state = game.init(key)
    action = int(game.random_action(state, key))
    expected = game.step(state, action, key)

    def step(state, action, key):
        """A JAX array keeps its type, as a traced action would."""
        return game.step(state, jnp.asarray(action), key)

    with jax.enable_x64():
        for dtype in (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64):
            chex.assert_trees_all_equal(step(state, dtype(action), key), expected, strict=True)
        for wide in (
            np.int64(2**32 + action),
            np.int64(action - 2**32),
            np.uint64(2**63 + action),
            np.int8(-1),
        ):
            assert step(state, wide, key).forfeited
    for wide in (2**32 + action, action - 2**70, np.int64(2**32 + action)):
        assert game.step(state, wide, key).forfeited
    for wrong in (1.0, jnp.zeros(2, jnp.int32)):
        with pytest.raises(TypeError, match="one integer"):
            game.step(state, wrong, key)


@pytest.mark.broad
def test_random_action_is_uniform_over_the_mask_even_with_consecutive_seeds(game):
    draw_keys = jax.random.wrap_key_data(np.uint32([[0, seed] for seed in range(20_000)]))
    live = live_states(game)
    picks = take(live, np.linspace(0, size(live) - 1, 12).astype(int))
    states = jax.tree.map(lambda a, b: np.concatenate([a, b[:1]]), picks, final_states(game))
    actions = over(lambda state: jax.vmap(game.random_action, (None, 0))(state, draw_keys), states)
    for mask, drawn in zip(over(game.legal_action_mask, states), actions, strict=True):
        counts = np.bincount(drawn, minlength=game.num_actions)
        assert not counts[~mask].any()
        assert mask.sum() == 1 or stats.chisquare(counts[mask]).pvalue > 1e-5


@pytest.mark.broad
def test_position_keys_match_just_when_observations_and_masks_do(game):
    live = take(live_states(game), np.s_[: 3000 if game.num_players < 4 else 300])
    twins = over(game.resample_hidden, live, live.current_player, keys(size(live)))
    states = jax.tree.map(lambda *leaves: np.concatenate(leaves), live, twins)

    def classes(rows):
        first = {}
        return [first.setdefault(row.tobytes(), number) for number, row in enumerate(np.asarray(rows))]

    by_sight = classes(over(lambda s: jnp.append(game.observe(s), game.legal_action_mask(s)), states))
    assert len(set(by_sight)) < size(states)
    np.testing.assert_array_equal(classes(over(game.position_key, states)), by_sight)
    if game.num_players < 3:  # The default takes no floats.
        np.testing.assert_array_equal(
            classes(over(lambda s: jaxgames.Game.position_key(game, s), states)), by_sight
        )


@pytest.mark.broad
@pytest.mark.parametrize("board_game", BOARD_GAMES, ids=repr)
def test_symmetries_commute_with_play(board_game):
    game, games = board_game, random_games(board_game)
    states, actions = take((games.states, games.actions), np.s_[:8])

    def both_ways(state, action):
        images, maps = game.symmetries(state)
        masks = jnp.take_along_axis(jax.vmap(game.legal_action_mask)(images), maps, axis=1)
        stepped = jax.vmap(game.step)(images, maps[:, action])
        expected_masks = jnp.broadcast_to(game.legal_action_mask(state), masks.shape)
        first = jax.tree.map(lambda leaf: leaf[0], images)
        return (stepped, masks, first), (game.symmetries(game.step(state, action))[0], expected_masks, state)

    chex.assert_trees_all_equal(*over(jax.vmap(both_ways), states, actions))
    images, _ = game.symmetries(take(states, (0, 6)))
    distinct = len(np.unique(over(game.position_key, images), axis=0))
    assert distinct == size(images) == {"connect_four": 2, "othello": 8}[game.name]


@pytest.mark.parametrize("board_game", BOARD_GAMES, ids=repr)
def test_a_board_state_is_at_most_32_bytes(board_game):
    assert sum(leaf.nbytes for leaf in jax.tree.leaves(board_game.init(jax.random.key(0)))) <= 32
