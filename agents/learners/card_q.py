"""Q-learning of the card games by self-play, with transfer by common state (Livingston, 2005)."""

import functools
import logging
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import chex
import jax
import jax.numpy as jnp
import optax
from flax import struct

from jaxgames._internal import control_flow
from jaxgames._internal.batching import anywhere, ask_one
from jaxgames._internal.nodes import PyTreeNode
from jaxgames._internal.sharding import sharded
from jaxgames.agents.core.game_checks import require_game
from jaxgames.agents.core.learner import NEW_STEPS, Metrics, NetworkState
from jaxgames.agents.core.registry import register_learner
from jaxgames.agents.models.card_encodings import ENCODINGS, Encoded, Encoding, Inputs
from jaxgames.agents.models.card_network import CardNetwork, CardPolicy
from jaxgames.agents.players.cards import BasicPolicy
from jaxgames.agents.runs.settings import (
    FLAG,
    FRACTION,
    SELF_PLAY,
    STRINGS,
    ConfigKey,
    Run,
    built_setting,
    check_settings,
    count,
    one_of,
    schedule_length,
    setting,
    step_size,
)
from jaxgames.agents.updates.rules import prediction_error, q_learning_target
from jaxgames.agents.updates.schedules import linear_decay
from jaxgames.cards.core.state import PLAYING, CardState
from jaxgames.cards.game import TrickGame
from jaxgames.catalog import make
from jaxgames.core import num_teams
from jaxgames.episodes import play_until
from jaxgames.errors import InputError, unknown

_log = logging.getLogger(__name__)
_PARTNERS = {"euchre": "sergeant_major", "sergeant_major": "euchre"}
"""The game that shares each game's network. Saved weights have a part for both."""
_CONTRACT_WEIGHT = 0.3


class _Moves(NamedTuple):
    """The cards of a trick, in the order played. Their targets need the seats' next turns."""

    encoded: Encoded
    seats: jax.Array
    rewards: jax.Array
    counted: jax.Array
    goes_on: jax.Array
    """Whether what follows counts towards their values."""


class _Turns(NamedTuple):
    """What each seat could play in a trick, in the order of play."""

    leader: jax.Array
    values: jax.Array
    is_playable: jax.Array
    is_live: jax.Array
    steps: jax.Array
    """The cards, and any choices before them."""


class _Loop(NamedTuple):
    number: jax.Array
    params: Any
    states: CardState
    pending: _Moves
    error: jax.Array
    counted: jax.Array
    steps: jax.Array


def _starting_parts(run: Run) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for source in run.config.start_from:
        player = run.load(source)
        if isinstance(player, CardPolicy):
            parts |= player.params
            origins |= dict.fromkeys(player.params, source)
        elif player is not None:
            raise InputError(f"start_from needs a trained card network, and {source!r} is not one")
    for source in set(run.config.start_from) - set(origins.values()) if origins else ():
        _log.warning("start_from takes nothing from %s, since later entries replace all its parts", source)
    return parts


def _check_start(parts: Any) -> None:
    if not isinstance(parts, Mapping | None):
        raise InputError('start must hold parts of a network by name, as in {"common": params["common"]}')


def _state_of_each_part(state: NetworkState) -> dict[str, NetworkState]:
    return {name: state.replace(params={name: part}) for name, part in state.params.items()}


@register_learner(
    "card_q",
    run_defaults={"games": 200_000, "evaluations": 20, "evaluation_games": 2000},
    size_key="units",
    unused=lambda learner: SELF_PLAY,
    exports=_state_of_each_part,
    transfers_to=lambda game: isinstance(game, TrickGame),
    shards=True,
)
class CardQ(PyTreeNode):
    """Q-learning of a card game by self-play. One MLP plays all the seats, and learns after every trick.

    Attributes:
        game: A trick-taking game. `basic` makes any choices before the tricks.
    """

    game: TrickGame = struct.field(pytree_node=False)
    encoding: Encoding = setting(
        "thesis",
        "The network's inputs: the sets of cards of Livingston (2005), features relative to trumps, or those "
        "with the seat's `goals`. Use `goals` for any card game but Euchre and Sergeant-Major.",
        one_of(Encoding),
        static=True,
    )
    units: int = setting(40, "Units in the hidden layer.", count(1000), static=True)
    learning_rate: chex.Numeric = setting(0.05, "α of SGD, on the mean of the games' gradients.", step_size())
    exploration: chex.Numeric = setting(0.1, "ε of ε-greedy play.", FRACTION)
    discount: chex.Numeric = setting(0.9, "γ, from one of a seat's turns to its next.", FRACTION)
    decay_games: chex.Numeric | None = setting(
        None,
        "α falls linearly to 0 over this many games. With none it is constant.",
        schedule_length(or_none=True),
        in_config="none",
    )
    batch_size: int = setting(50, "Games played in parallel in each update.", count(2**14), static=True)
    alternate: bool = setting(
        False, "Play Euchre and Sergeant-Major in alternate batches.", FLAG, static=True
    )
    start: dict[str, Any] | None = built_setting(
        "Parts of a trained player's `params` to start from, by name. Other games' parts start at 0.",
        _starting_parts,
        {
            "start_from": ConfigKey(
                [],
                "Runs or weights files to start from, of the same encoding and size. Later parts replace "
                "earlier ones.",
                STRINGS,
            )
        },
        check=_check_start,
        default=None,
    )

    def init(self, key: jax.Array) -> NetworkState:
        """Makes the network, from `start` where that is given.

        Args:
            key: A random key, for the hidden layer.

        Returns:
            The state, with the `games` played and `params`: a dict of the part "common" and, unless the
            encoding is "goals", of a part for each of Euchre and Sergeant-Major.

        Raises:
            InputError: A setting is invalid, or does not suit the game.
        """
        require_game(self.game, TrickGame, "card_q")
        check_settings(self)
        self._check_game()
        params: dict[str, Any] = {}
        for game in self._both_games:
            encode = functools.partial(ENCODINGS[self.encoding], game)
            shapes = jax.eval_shape(encode, jax.eval_shape(game.init, key), jnp.zeros(1, jnp.int32))
            blank = jax.tree.map(jnp.zeros_like, shapes)
            params |= CardNetwork(self.units).init(key, game.name, blank)["params"]
            if game.name in params and (self.start or not (self.alternate or game == self.game)):
                # Random weights would be noise to a common part that has learnt without them.
                params[game.name] = jax.tree.map(jnp.zeros_like, params[game.name])
        for name, part in (self.start or {}).items():
            if name not in params:
                raise unknown("part of the network", name, params)
            if jax.tree.map(jnp.shape, part) != jax.tree.map(jnp.shape, params[name]):
                raise InputError(
                    f"the starting weights do not fit the {self.encoding} encoding with {self.units} units"
                )
            params[name] = jax.tree.map(jnp.array, part)  # A copy, since training reuses the memory.
        return NetworkState(params, jnp.int32(0))

    def policy(self, state: NetworkState) -> CardPolicy:
        """Makes the player of the legal card with the highest Q value.

        Args:
            state: The learner's state.

        Returns:
            A policy with `action_values`. For another card game, call this on `replace(game=...)`.
        """
        self._check_game()
        return CardPolicy(self.game, self.encoding, state.params)

    def update(self, state: NetworkState, key: jax.Array) -> tuple[NetworkState, Metrics]:
        """Plays `batch_size` games of self-play, with a gradient step after each trick.

        Args:
            state: The learner's state.
            key: A random key.

        Returns:
            The new state, and the metric `prediction_error`: float32[], the mean of ½δ² over the moves.
            The int32 `new_steps` counts the games' steps.
        """
        rate = linear_decay(self.learning_rate, state.games, self.decay_games)
        learn = [functools.partial(self._learn_games, g, state.params, rate, key) for g in self._both_games]
        if self.alternate:
            blank = state.params, jnp.float32(0), jnp.int32(0)
            params, error, steps = ask_one(state.games // self.batch_size % 2, learn, blank)
        else:
            params, error, steps = learn[0]()
        return NetworkState(params, state.games + self.batch_size), {
            "prediction_error": error,
            NEW_STEPS: steps,
        }

    def _learn_games(
        self, game: TrickGame, params: Any, rate: jax.Array, key: jax.Array
    ) -> tuple[Any, jax.Array, jax.Array]:
        """The parameters after a batch of whole games, the mean of ½δ² over their moves, and their steps."""

        def error(params: Any, moves: _Moves, targets: jax.Array) -> jax.Array:
            values = jax.vmap(jax.vmap(CardPolicy(game, self.encoding, params).values))(moves.encoded)
            return prediction_error(values[..., 0], targets, moves.counted)

        def play(params: Any, states: CardState, number: Any) -> tuple[CardState, _Moves, _Turns]:
            keys = jax.random.split(jax.random.fold_in(play_key, number), self.batch_size)
            return jax.vmap(self._play_trick, (None, 0, 0))(
                CardPolicy(game, self.encoding, params), sharded(states), keys
            )

        def trick(loop: _Loop) -> _Loop:
            states, moves, turns = play(loop.params, loop.states, loop.number)
            targets = jax.vmap(self._targets)(loop.pending, turns)
            loss, gradients = jax.value_and_grad(error)(loop.params, loop.pending, targets)
            optimiser = optax.sgd(rate / self.batch_size)
            params = optax.apply_updates(
                loop.params, optimiser.update(gradients, optimiser.init(gradients))[0]
            )
            counted = loop.counted + loop.pending.counted.sum(dtype=jnp.float32)
            steps = loop.steps + turns.steps.sum(dtype=jnp.int32)
            return _Loop(loop.number + 1, params, states, moves, loop.error + loss, counted, steps)

        init_key, play_key = jax.random.split(key)
        states = jax.vmap(game.init)(jax.random.split(init_key, self.batch_size))
        no_moves = jax.tree.map(jnp.zeros_like, jax.eval_shape(play, params, states, 0)[1])
        start = _Loop(jnp.int32(0), params, states, no_moves, jnp.float32(0), jnp.float32(0), jnp.int32(0))
        end = control_flow.while_loop(
            lambda loop: anywhere(loop.pending.counted | (loop.number == 0)), trick, start
        )
        return end.params, end.error / end.counted, end.steps

    def _play_trick(
        self, player: CardPolicy, state: CardState, key: jax.Array
    ) -> tuple[CardState, _Moves, _Turns]:
        game, seats = player.game, player.game.num_players

        def to_next_card(state: CardState, key: jax.Array, stop: Any = lambda state: False) -> Any:
            """With the steps on the way."""
            basic, seating = [BasicPolicy(game)], jnp.zeros(seats, jnp.int32)
            end = play_until(game, basic, state, key, lambda x: (x.phase == PLAYING) | stop(x), seating)
            return end.state, end.steps

        def play_card(state: CardState, key: jax.Array) -> tuple[CardState, tuple[Any, ...]]:
            choice, (action_key, step_key) = player.choice(state), jax.random.split(key)
            slot = choice.epsilon_greedy(self.exploration, action_key)
            chosen = jax.tree.map(
                lambda inputs: Inputs(inputs.position, jax.tree.map(lambda x: x[slot][None], inputs.cards)),
                choice.encoded,
                is_leaf=lambda node: isinstance(node, Inputs),
            )
            seen = chosen, state.current_player, choice.values, choice.is_playable
            reached, calls = game.step(state, choice.cards[slot], step_key), jnp.int32(0)
            if game.has_joker:  # Its leader may have to name a suit.
                reached, calls = to_next_card(reached, step_key, lambda x: x.on_table == 0)
            return reached, (*seen, calls + jnp.int32(~state.terminated))

        keys = jax.random.split(key, seats + 1)
        state, before = to_next_card(state, keys[-1]) if game.pre_play else (state, 0)
        reached, (encoded, movers, values, is_playable, steps) = control_flow.scan(
            play_card, state, keys[:-1]
        )
        rewards, goes_on = self._rewards(game, state, reached, movers)
        moves = _Moves(encoded, movers, rewards, jnp.full(seats, ~state.terminated), goes_on)
        steps = before + steps.sum(dtype=jnp.int32)
        return reached, moves, _Turns(state.current_player, values, is_playable, ~state.terminated, steps)

    def _rewards(self, game: TrickGame, state: CardState, reached: CardState, seats: jax.Array) -> Any:
        """The trick itself or, with goals, the change in what the hand would score as it stands."""
        won = jnp.float32(reached.total_tricks(seats) - state.total_tricks(seats))
        if self.encoding != "goals":
            return won - 1 / 3, jnp.bool_(True)
        goes_on, scored = (
            reached.hands_played == state.hands_played,
            reached.points(seats) - state.points(seats),
        )
        worth = jnp.where(goes_on, game.hand_points(reached, seats), scored)
        gains = jnp.float32(worth - game.hand_points(state, seats)) / game.trick_value
        if num_teams(game) > 2:  # A seat has little say in which rival gains, so their points would be noise.
            return gains - 1 / game.num_players / game.trick_value, goes_on
        # A contract's points all fall on one trick, and alone they hide what a card does for the others.
        lead, team_won = gains - gains.mean(), won + jnp.roll(won, 2) - 1 / 2
        return jnp.where(game.has_target(state, seats), team_won + _CONTRACT_WEIGHT * lead, lead), goes_on

    def _targets(self, moves: _Moves, turns: _Turns) -> jax.Array:
        """A seat's next turn is in the next trick, which may be of a new hand."""
        places = (moves.seats - turns.leader) % len(moves.seats)
        discount = jnp.where(turns.is_live & moves.goes_on, jnp.float32(self.discount), 0)
        return jax.vmap(q_learning_target, (0, None, 0, 0))(
            moves.rewards, discount, turns.values[places], turns.is_playable[places]
        )

    def _check_game(self) -> None:
        if self.game.name not in _PARTNERS and self.encoding != "goals":
            raise InputError(
                f"the {self.encoding} encoding cannot play {self.game.name}; train with encoding=goals"
            )
        if self.game.name not in _PARTNERS and self.alternate:
            raise InputError(f"alternate is for {' and '.join(_PARTNERS)}, not {self.game.name}")

    @property
    def _both_games(self) -> list[TrickGame]:
        """Its own game, and the one that shares its network, if there is one."""
        game: Any = self.game
        if game.name not in _PARTNERS:
            return [game]
        return [game, cast(TrickGame, make(_PARTNERS[game.name], rules=game.rules))]
