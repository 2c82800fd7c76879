"""The checks that every game must pass, ours and yours. They need no test framework."""

import functools
import io
import pickle
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal.batching import in_chunks
from jaxgames.core import Game
from jaxgames.episodes import rollout
from jaxgames.errors import InputError, NoTreeError
from jaxgames.trees.starts import compare_with_init, listed_starts

__all__ = ["CHECKS", "Sample", "check_game"]

_MOST_STATES = 4000
_ATTRIBUTES = ("current_player", "terminated", "forfeited", "rewards")


def check_game(game: Game, games: int = 256) -> None:
    """Checks on random games that a game keeps the contract of `Game`. It runs each of `CHECKS` in turn.

    Args:
        game: The game to check, such as an instance of your own subclass of `Game`.
        games: How many random games to play.

    Raises:
        AssertionError: For the first rule that is broken. The message gives the rule, and a note the check.
    """
    sample = Sample(game, games)
    for check in CHECKS:
        try:
            check(sample)
        except Exception as error:
            error.add_note(f"in jaxgames.conformance.{check.__name__}")
            raise


class Sample:
    """Random games, played once and shared by all the checks. Nothing is played until a check needs it.

    Args:
        game: The game to play.
        games: How many games to play.

    Attributes:
        game: The game.
        keys: PRNG keys of shape [games], one for each game. They are the same in every sample.
        key: One PRNG key, for checks that need any.
    """

    def __init__(self, game: Game, games: int = 256) -> None:
        self.game, self.keys, self.key = game, _keys(games), jax.random.key(0)
        # Compiling is most of the time, so the checks share these.
        self._step, self._shown = in_chunks(game.step), in_chunks(functools.partial(_shown, game))
        self._attributes = in_chunks(_attributes)

    @functools.cached_property
    def games(self) -> Any:
        """The `Trajectory` of each game, in numpy, with leading axes [games, max_steps]."""
        policies = [self.game.random_action] * self.game.num_players
        return _vmapped(lambda key: rollout(self.game, policies, key), self.keys)

    @functools.cached_property
    def live(self) -> Any:
        """At most 4,000 unfinished states, spread evenly over the games, along one leading axis."""
        stride = -(-self.games.live.sum() // _MOST_STATES)
        return jax.tree.map(lambda leaf: leaf[self.games.live][::stride], self.games.states)

    @functools.cached_property
    def ends(self) -> Any:
        """The state of each game after `max_steps` steps, along a leading axis [games]."""
        states, actions = jax.tree.map(lambda leaf: leaf[:, -1], (self.games.states, self.games.actions))
        return self._step(states, actions, self.keys)

    def everything(self, key: jax.Array) -> dict[str, Any]:
        """Calls every function of the contract once, on a new game and its first step.

        Args:
            key: A PRNG key, which every call gets.

        Returns:
            Each result by the name of its function, and the state's attributes after the step.
        """
        game, first = self.game, self.game.init(key)
        action = game.random_action(first, key)
        second = game.step(first, action, key)
        return {
            "init": first,
            "step": second,
            "resample_hidden": game.resample_hidden(second, 0, key),
            "random_action": action,
            "observe": game.observe(second),
            "observe for a seat": game.observe(second, 0),
            "legal_action_mask": game.legal_action_mask(second),
            "scores": game.scores(second),
            **_attributes(second),
        }


def is_hashable(sample: Sample) -> None:
    """The game can be a static argument of `jax.jit`."""
    _require(type(sample.game).__hash__ is not None, "a game must be hashable, as a frozen dataclass is")


def pickles_after_use(sample: Sample) -> None:
    """The game can go to another process, also once it has made its solver, picture and notation."""
    game = sample.game
    _ = game.solver, game.picture, game.notation, game.deals, sample.games

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            return "class" if isinstance(part, type) else None  # It may be defined inside a test.

    try:
        Pickler(io.BytesIO()).dump(game)
    except (AttributeError, TypeError, pickle.PicklingError) as error:
        raise AssertionError(f"a game must pickle after use: {error}") from error


def types_are_the_documented_ones(sample: Sample) -> None:
    """Every function gives the shape and dtype that `Game` documents, and a state keeps its types."""
    game, found = sample.game, _types(jax.eval_shape(sample.everything, sample.key))
    seats, seen = (game.num_players,), _type(game.observation_shape, found["observe"].split("[")[0])
    expected = {
        **dict.fromkeys(("step", "resample_hidden"), found["init"]),
        **dict.fromkeys(("observe", "observe for a seat"), seen),
        **dict.fromkeys(("random_action", "current_player"), _type((), "int32")),
        **dict.fromkeys(("terminated", "forfeited"), _type((), "bool")),
        "legal_action_mask": _type((game.num_actions,), "bool"),
        "scores": _type(seats, "int32"),
        "rewards": _type(seats, "float32"),
    }
    for name, kind in expected.items():
        _require(found[name] == kind, f"{name} must give {kind}, not {found[name]}")


def is_pure(sample: Sample) -> None:
    """A state holds no PRNG key, and no function calls back to the host."""
    leaves = jax.tree.leaves(jax.eval_shape(sample.game.init, sample.key))
    _require(
        not any(jnp.issubdtype(x.dtype, jax.dtypes.prng_key) for x in leaves), "a state must hold no key"
    )
    _require(
        "callback" not in str(jax.make_jaxpr(sample.everything)(sample.key)), "nothing may call the host"
    )


def works_under_shard_map(sample: Sample) -> None:
    """A whole game can be traced inside `jax.shard_map`, with its default arguments."""
    game, split = sample.game, jax.sharding.PartitionSpec("games")
    mesh = jax.sharding.Mesh(jax.local_devices()[:1], ("games",))

    def play(keys: jax.Array) -> jax.Array:
        sample.everything(keys[0])
        return rollout(game, [game.random_action] * game.num_players, keys[0]).actions[None]

    try:
        jax.eval_shape(jax.shard_map(play, mesh=mesh, in_specs=split, out_specs=split), sample.keys[:1])
    except TypeError as error:
        raise AssertionError(
            "a game must work under jax.shard_map: where a loop or a cond mixes constants with a game's own "
            "values, cast the constants with jax.lax.pcast"
        ) from error


def games_end_within_max_steps(sample: Sample) -> None:
    """A game starts unfinished, and legal play ends it within `max_steps` with no forfeit."""
    _require(sample.games.live[:, 0].all(), "a new game must be unfinished")
    ends = sample._attributes(sample.ends)
    _require(ends["terminated"].all(), "every game must end within max_steps")
    _require(not ends["forfeited"].any(), "an action that the mask allows must not forfeit")


def attributes_work_on_any_batch_axes(sample: Sample) -> None:
    """A batch of states has the same attributes as its states have one by one."""
    both_ways = jax.jit(lambda states: (_attributes(states), jax.vmap(jax.vmap(_attributes))(states)))
    together, one_by_one = both_ways(sample.games.states)
    for name in _ATTRIBUTES:
        _require(_equal(together[name], one_by_one[name]), f"{name} must work on a batch")


def rewards_come_only_at_the_end(sample: Sample) -> None:
    """Without `has_rounds`, only the last step pays. Several seats' rewards sum to 0, or are ±1 by team."""
    games = sample.games
    is_last = np.arange(sample.game.max_steps) == games.live.sum(axis=1, keepdims=True) - 1
    if not sample.game.has_rounds:
        _require(not sample._attributes(sample.live)["rewards"].any(), "an unfinished game must pay nothing")
        _require(not games.rewards[~is_last].any(), "only the step that ends a game may pay")
    _require(games.rewards.any(), "some game must pay")
    if sample.game.num_players > 1:
        _require(
            _is_balanced(games.rewards).all(), "the seats' rewards must sum to 0, or be ±1 for two teams"
        )
    first_of_team = [sample.game.teams.index(team) for team in sample.game.teams]
    _require(_equal(games.rewards, games.rewards[..., first_of_team]), "partners must be paid alike")


def an_action_forfeits_just_when_the_mask_forbids_it(sample: Sample) -> None:
    """A masked or out-of-range action ends the game and costs its player, and no other action does."""
    game, states = sample.game, jax.tree.map(lambda leaf: leaf[::3], sample.live)
    actions = np.array([*range(game.num_actions + 9), 2**16, 2**31 - 1, -1, -8, -256, -(2**31)], np.int32)
    illegal = ~np.pad(sample._shown(states)["mask"], ((0, 0), (0, len(actions) - game.num_actions))).ravel()
    states = jax.tree.map(lambda leaf: leaf.repeat(len(actions), axis=0), states)
    reached = sample._attributes(sample._step(states, np.resize(actions, len(illegal)), sample.keys))
    _require(
        _equal(reached["forfeited"], illegal), "an action must forfeit just when it is masked or out of range"
    )
    _require(reached["terminated"][illegal].all(), "a forfeit must end the game")
    paid = reached["rewards"][illegal]
    if game.num_players == 1:
        _require((paid <= -1).all(), "a forfeit must cost at least 1")
    else:
        offends = sample._attributes(states)["current_player"][illegal, None] == np.arange(game.num_players)
        costs = np.maximum(-paid[offends], 1)[:, None]
        is_shared = np.isclose(paid, costs * np.where(offends, -1, 1 / (game.num_players - 1))).all(axis=-1)
        is_by_team = (paid[offends] == -1) & (
            np.isin(paid, (-1, 1)).all(axis=-1) | ((paid == -1).sum(-1) > 1)
        )
        _require(
            (is_shared | (is_by_team & _is_balanced(paid))).all(),
            "a forfeit must cost the offender at least 1, which the others share, unless it pays by team",
        )


def a_finished_game_absorbs_every_action(sample: Sample) -> None:
    """A finished game allows every action, and none changes it or pays."""
    game = sample.game
    forfeited = sample._step(sample.live, np.array([-1], np.int32), sample.keys)
    ends = jax.tree.map(lambda a, b: np.concatenate([a, b])[: len(b)], sample.ends, forfeited)
    before = sample._shown(ends)
    _require(before["mask"].all(), "a finished game's mask must be all true")
    _require(
        np.isin(before["current_player"], range(game.num_players)).all(), "current_player must stay a seat"
    )
    after = ends
    for actions in np.random.default_rng(0).integers(-2, game.num_actions + 2, (2, _size(ends))):
        after = sample._step(after, actions.astype(np.int32), sample.keys)
        _require(not sample._attributes(after)["rewards"].any(), "a finished game must pay nothing more")
        _require(_equal(sample._shown(after), before), "no action may change a finished game")


def the_default_observer_is_the_mover(sample: Sample) -> None:
    """With no seat given, `observe` shows what the seat to move sees."""
    shown = sample._shown(sample.live)
    _require(
        _equal(shown["observation"], shown["observation for the mover"]),
        "observe(state) must be observe(state, state.current_player)",
    )


def resampling_keeps_what_the_mover_sees(sample: Sample) -> None:
    """`resample_hidden` changes nothing that the mover can see."""
    game, states = sample.game, sample.live
    resampled = _vmapped(
        lambda x, key: game.resample_hidden(x, x.current_player, key), states, _keys(_size(states))
    )
    _require(
        _equal(sample._shown(states), sample._shown(resampled)),
        "resample_hidden must keep the mover's observation, mask and scores",
    )


def all_starts_are_those_of_init(sample: Sample) -> None:
    """If a game lists its deals, `init` gives those states, each as often as its probability says."""
    try:
        compare_with_init(sample.game, *listed_starts(sample.game))
    except NoTreeError:
        return
    except InputError as error:
        raise AssertionError(str(error)) from None


CHECKS: tuple[Callable[[Sample], None], ...] = (
    is_hashable,
    types_are_the_documented_ones,
    is_pure,
    games_end_within_max_steps,
    attributes_work_on_any_batch_axes,
    rewards_come_only_at_the_end,
    an_action_forfeits_just_when_the_mask_forbids_it,
    a_finished_game_absorbs_every_action,
    the_default_observer_is_the_mover,
    resampling_keeps_what_the_mover_sees,
    all_starts_are_those_of_init,
    works_under_shard_map,
    pickles_after_use,
)
"""The checks of `check_game`, in order. Each takes a `Sample`, and raises `AssertionError` if it fails."""


def _require(holds: Any, rule: str) -> None:
    if not holds:
        raise AssertionError(rule)


def _is_balanced(rewards: np.ndarray) -> np.ndarray:
    """Teams of unequal size may get ±1 for each member."""
    by_team = np.isin(rewards, (-1, 1)).all(axis=-1) & (np.ptp(rewards, axis=-1) == 2)
    return np.isclose(rewards.sum(axis=-1), 0, atol=1e-6) | by_team


def _keys(count: int) -> jax.Array:
    return jax.random.split(jax.random.key(0), count)


def _vmapped(function: Callable[..., Any], *batches: Any) -> Any:
    return jax.device_get(jax.jit(jax.vmap(function))(*batches))


def _size(batch: Any) -> int:
    return len(jax.tree.leaves(batch)[0])


def _attributes(state: Any) -> dict[str, jax.Array]:
    return {name: getattr(state, name) for name in _ATTRIBUTES}


def _shown(game: Game, state: Any) -> dict[str, jax.Array]:
    """All that a state shows its mover, except the last rewards."""
    return {
        "observation": game.observe(state),
        "observation for the mover": game.observe(state, state.current_player),
        "mask": game.legal_action_mask(state),
        "scores": game.scores(state),
        **{name: getattr(state, name) for name in ("current_player", "terminated", "forfeited")},
    }


def _equal(first: Any, second: Any) -> bool:
    return jax.tree.all(jax.tree.map(np.array_equal, first, second))


def _type(shape: tuple[int, ...], dtype: Any) -> str:
    return f"{dtype}{list(shape)}"


def _types(tree: Any) -> Any:
    return jax.tree.map(lambda x: _type(x.shape, x.dtype) + " (weakly typed)" * x.weak_type, tree)
