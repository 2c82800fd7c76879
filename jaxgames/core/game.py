"""The contract that every game keeps."""

import abc
import functools
from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxgames._internal import bits
from jaxgames._internal.batching import select
from jaxgames._internal.tracing import uses_key
from jaxgames.core.alpha_beta import solver_of
from jaxgames.core.deals import Deals
from jaxgames.core.notation import Notation
from jaxgames.core.picture import Picture
from jaxgames.core.plain_notation import PlainNotation
from jaxgames.core.plain_picture import PlainPicture
from jaxgames.core.recorded_states import RecordedStates
from jaxgames.core.solvers import PositionSolver, StrategySolver
from jaxgames.core.written_moves import play_written
from jaxgames.errors import InputError, NoTreeError, refuse_batch

Integer: TypeAlias = int | np.integer | np.ndarray | jax.Array
Policy: TypeAlias = Callable[[Any, jax.Array], jax.Array]
"""A player: `policy(state, key)` returns an int32 action for one game.

It plays whichever seat is to move, and must accept a finished state too. A policy that is a pytree is
compiled once, whatever its weights. A `MemoryPolicy` may stand in for one.
"""


class MemoryPolicy(Protocol):
    """A player that remembers its own earlier turns. Each seat has a memory, which is new in each game."""

    def initial_memory(self) -> Any:
        """Makes the memory of a seat that has had no turn.

        Returns:
            A pytree of arrays.
        """

    def step(self, memory: Any, state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        """Takes a turn.

        Args:
            memory: from `initial_memory`, or from this seat's last turn.
            state: one game's state, which may be finished.
            key: a PRNG key.

        Returns:
            The new memory, with the same shapes and types, and the action, an int32 scalar.
        """


class State(Protocol):
    """A position, as a pytree. These attributes also work on a batch, and then keep its leading axes."""

    @property
    def current_player(self) -> jax.Array:
        """int32: the seat to move. After the end it is a valid seat and no longer changes."""

    @property
    def terminated(self) -> jax.Array:
        """bool: the game is over."""

    @property
    def forfeited(self) -> jax.Array:
        """bool: an illegal action ended the game."""

    @property
    def rewards(self) -> jax.Array:
        """float32[num_players]: what the last step paid each seat."""


class Ledger(NamedTuple):
    """float32 sums over one game's rounds: their number, their bets, and the squares of what they paid."""

    rounds: Any
    staked: Any
    squares: Any


StateT = TypeVar("StateT", bound=State)
MAX_NODES = 25_000_000
"""Of a game's whole tree, from `all_starts`."""


class Game(abc.ABC, Generic[StateT]):
    """A game's rules, as pure functions of one state. Use `jax.vmap` for a batch.

    A game is frozen and hashable, so it can be a static argument of `jax.jit`. A subclass must give `name`
    and the abstract members. Everything else has a default.

    Attributes:
        name: the game's name in `make`, configs and files.
        rule_sets: the values of its option `rules`, if it has that option.
        shares_wins: whether seats that tie for first place share one win, so that there are no draws.
        has_rounds: whether a game of one seat is many rounds, each with a bet that is paid when it ends.
        max_final_value: no result of `final_value` is further from 0.
    """

    name: ClassVar[str]
    rule_sets: ClassVar[tuple[str, ...]] = ()
    shares_wins: ClassVar[bool] = False
    has_rounds: ClassVar[bool] = False
    max_final_value: int = 1
    _init_is_expensive: ClassVar[bool] = False
    """Then `auto_reset` starts new games only on a step at which some game of the batch ends."""
    _seats_alternate: ClassVar[bool] = False
    """Then a search or a learner need not ask whose turn it is."""

    @property
    @abc.abstractmethod
    def num_players(self) -> int:
        """The number of seats."""

    @property
    @abc.abstractmethod
    def num_actions(self) -> int:
        """The actions are the integers from 0 to one below this."""

    @property
    @abc.abstractmethod
    def observation_shape(self) -> tuple[int, ...]:
        """The shape of what `observe` returns."""

    @property
    @abc.abstractmethod
    def max_steps(self) -> int:
        """Every game has ended after this many steps."""

    @abc.abstractmethod
    def init(self, key: jax.Array) -> StateT:
        """Starts a game.

        Args:
            key: a PRNG key, for the deal.

        Returns:
            The first state, which is never already finished.
        """

    @abc.abstractmethod
    def step(self, state: StateT, action: Integer, key: jax.Array | None = None) -> StateT:
        """Plays one action for the seat to move.

        An illegal action forfeits the game. A finished game accepts any action, stays as it is, and pays
        nothing more.

        Args:
            state: one game's state.
            action: a scalar of any integer type.
            key: a PRNG key, for any cards that the step deals. A game without chance needs none.

        Returns:
            The next state. Its `rewards` are what this step paid.
        """

    @abc.abstractmethod
    def observe(self, state: StateT, player: Integer | None = None) -> jax.Array:
        """Gives what one seat can see.

        Args:
            state: one game's state.
            player: a scalar seat. The default is the seat to move.

        Returns:
            An array of `observation_shape`.

        Raises:
            InputError: if there is no such seat. A traced seat cannot be checked, and then sees no cards.
        """

    @abc.abstractmethod
    def legal_action_mask(self, state: StateT) -> jax.Array:
        """Says which actions the seat to move may play.

        Args:
            state: one game's state.

        Returns:
            bool[num_actions]. It is all true in a finished game, so that a masked softmax stays finite.
        """

    @abc.abstractmethod
    def resample_hidden(self, state: StateT, player: Integer, key: jax.Array) -> StateT:
        """Draws a determinization: deals again all the cards that one seat has not seen.

        Args:
            state: one game's state.
            player: a scalar seat.
            key: a PRNG key.

        Returns:
            A state that `player` cannot tell from the given one. With nothing hidden, it is the same state.
        """

    @abc.abstractmethod
    def scores(self, state: StateT) -> jax.Array:
        """Gives a running count for reward shaping, such as discs on the board or tricks taken.

        Args:
            state: one game's state.

        Returns:
            int32[num_players].
        """

    def all_starts(self) -> tuple[StateT, jax.Array]:
        """Lists every deal, in a game whose `step` has no chance. That gives it `nash_conv` and `CFR`.

        Returns:
            Every state that `init` can give, along a first axis; and their probabilities, float[deals].

        Raises:
            InputError: if the game does not list its deals, as by default it does not.
        """
        raise NoTreeError(f"{self.name} does not list its deals with all_starts")

    def points_so_far(self, state: StateT) -> jax.Array:
        """Gives the points that decide the game, as they stand, which a learner's `shaping` rewards.

        Args:
            state: one game's state.

        Returns:
            int32[num_players]. In a card game they are the points of the finished hands, with any penalties.
            The default is `scores`.
        """
        return self.scores(state)

    def random_action(self, state: StateT, key: jax.Array) -> jax.Array:
        """Chooses uniformly among the legal actions. This method is itself a policy.

        Args:
            state: one game's state.
            key: a PRNG key.

        Returns:
            An int32 scalar.
        """
        return bits.sample_mask(self.legal_action_mask(state), key)

    def position_key(self, state: StateT) -> jax.Array:
        """Identifies a position as the seat to move sees it, for use in a table.

        Args:
            state: one game's state.

        Returns:
            uint32[words]. Two unfinished states have the same key exactly when they have the same observation
            and the same mask.

        Raises:
            TypeError: if the observations are floats, and the game does not override this method.
        """
        seen, mask = self.observe(state).ravel(), self.legal_action_mask(state)
        if seen.dtype == bool:
            return bits.pack(jnp.append(seen, mask))
        if jnp.issubdtype(seen.dtype, jnp.integer):
            return jnp.append(seen.astype(jnp.uint32), bits.pack(mask))
        raise TypeError(f"positions of {self.name} cannot be keyed: its observations are {seen.dtype}")

    def winners(self, state: StateT) -> jax.Array:
        """Says who won.

        Args:
            state: one game's state, as the step that ended the game returned it.

        Returns:
            bool[num_players]. It is all false in an unfinished game and after a draw. In a card game, the
            seats that tie for first place share the win.
        """
        return state.rewards > 0

    def observe_all(self, state: StateT) -> jax.Array:
        """Gives the mover's observation and all that is hidden from it, for a centralised critic.

        Args:
            state: one game's state.

        Returns:
            An array of a fixed shape. With perfect information it is `observe(state)`. Otherwise it is a
            vector that begins with that, and by default goes on with each other seat's, in the order of play.
        """
        if self.has_perfect_information:
            return self.observe(state)
        seats = ((state.current_player + place) % self.num_players for place in range(self.num_players))
        return jnp.concatenate([self.observe(state, seat).ravel() for seat in seats])

    def final_value(self, state: StateT, seat: Integer) -> jax.Array:
        """Gives the value of a game that was played to its end, which a search uses at such a leaf.

        Args:
            state: one game's state, as the step that ended the game returned it.
            seat: the scalar seat whose value it is.

        Returns:
            A float32 scalar, positive for a win and negative for a loss. The default is the seat's reward,
            cut to `max_final_value`.
        """
        return jnp.clip(jnp.asarray(state.rewards)[seat], -self.max_final_value, self.max_final_value)

    def count_actions(self, state: StateT) -> jax.Array:
        """Counts the legal actions. A game may override this and `nth_action`, to spare a search the mask.

        Args:
            state: one game's unfinished state.

        Returns:
            An int32 scalar.
        """
        return self.legal_action_mask(state).sum(dtype=jnp.int32)

    def nth_action(self, state: StateT, n: jax.Array) -> jax.Array:
        """Lists the legal actions one at a time, in no set order.

        Args:
            state: one game's unfinished state.
            n: an integer scalar from 0 to one below `count_actions(state)`.

        Returns:
            An int32 scalar: the n-th legal action.
        """
        return (jnp.cumsum(self.legal_action_mask(state), dtype=jnp.int32) > n).argmax().astype(jnp.int32)

    def symmetries(self, state: StateT) -> tuple[StateT, jax.Array]:
        """Gives a position under each of the game's n symmetries, for data augmentation. By default n is 1.

        Args:
            state: one game's state.

        Returns:
            The states, along a new first axis of n with the given one first, and `action_maps`, an
            int32[n, num_actions]. Action `a` in the given state is `action_maps[i, a]` in the i-th.
        """
        return jax.tree.map(lambda x: x[None], (state, jnp.arange(self.num_actions, dtype=jnp.int32)))

    def from_moves(self, moves: str) -> StateT:
        """Plays a written list of moves from the start of a game with no chance. It runs on the host.

        Args:
            moves: the moves in the game's notation, which by default is their names with spaces between.

        Returns:
            The state after the last move.

        Raises:
            InputError: for the first move that cannot be read or is illegal.
        """
        return play_written(self, moves)

    @property
    def _most_legal_actions(self) -> int:
        return self.num_actions

    def _step_or_stay(self, state: StateT, action: Integer) -> StateT:
        """`step` without chance, after which a finished state still has its `final_value`."""
        return select(state.terminated, state, self.step(state, action, jax.random.key(0)))

    def _deal_number(self, state: StateT, steps: jax.Array) -> jax.Array:
        """Numbers the next step's chance event, alike however the game was played. `steps` led to `state`."""
        return steps

    def _with_history(self) -> "Game[Any] | None":
        """The game's own form of `with_history`, if it has a more compact one than the general one."""
        return None

    def _wins_and_losses(self, returns: Any, forfeited: Any) -> tuple[Any, Any]:
        """What each game adds to a seat's wins and to its losses, from that seat's returns."""
        return returns > 0, returns < 0

    def _ledger(self, state: StateT) -> Ledger:
        """A game that `has_rounds` keeps it in its state."""
        raise NotImplementedError

    def _network_inputs(self, state: StateT) -> jax.Array | None:
        """A float32 vector from the observation alone, where a network's usual scaling of it is poor."""
        return None

    def _from_gymnasium(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """The game's options, given keywords that may be those of Gymnasium's own version of it."""
        return keywords

    def __getstate__(self) -> dict[str, Any]:
        """A solver holds compiled functions, which do not pickle. A copy makes its own."""
        return {name: value for name, value in vars(self).items() if name != "solver"}

    # These are cached properties so that a subclass can replace any of them with a plain attribute.

    @functools.cached_property
    def has_perfect_information(self) -> bool:
        """Whether nothing is hidden and nothing is left to chance.

        The default is true if no result of `init`, `step` or `resample_hidden` depends on its key.
        """

        def with_key(key: jax.Array) -> Any:
            state = self.init(key)
            return state, self.step(state, jnp.int32(0), key), self.resample_hidden(state, 0, key)

        return not uses_key(with_key)

    @functools.cached_property
    def typical_steps(self) -> int:
        """About how many steps a game takes: the default length of a rollout. The default is `max_steps`."""
        return self.max_steps

    @functools.cached_property
    def title(self) -> str:
        """The game's name as people write it."""
        return self.name.replace("_", " ").title()

    @functools.cached_property
    def action_names(self) -> tuple[str, ...]:
        """A name for each action. The default is its number."""
        return tuple(map(str, range(self.num_actions)))

    @functools.cached_property
    def seat_names(self) -> tuple[str, ...]:
        """A name for each seat."""
        return ("Player",) if self.num_players == 1 else tuple(f"Seat {n}" for n in range(self.num_players))

    @functools.cached_property
    def teams(self) -> tuple[int, ...]:
        """The team of each seat, from 0. In a match a player takes a whole team. By default each is alone."""
        return tuple(range(self.num_players))

    @functools.cached_property
    def observation_bounds(self) -> tuple[Any, Any] | None:
        """The lowest and the highest observation, each a scalar or an array. None is the dtype's range."""
        return None

    @functools.cached_property
    def picture(self) -> Picture | None:
        """How `to_text`, `to_svg` and the browser show the game. By default, by its observations."""
        return PlainPicture(self)

    @functools.cached_property
    def notation(self) -> Notation | None:
        """How text files and commands write its moves. By default, if it has no chance, by their names."""
        names = tuple(self.action_names)
        return PlainNotation(names) if self.has_perfect_information and PlainNotation.suits(names) else None

    @functools.cached_property
    def deals(self) -> Deals:
        """How a record holds its cards. By default a game with chance records its states."""
        return Deals(self) if self.has_perfect_information else RecordedStates(self)

    @functools.cached_property
    def solver(self) -> PositionSolver | StrategySolver | None:
        """The exact solver behind `solve` and `grade`. By default it is a search, where that applies."""
        return solver_of(self) if is_searchable(self) else None


def is_searchable(game: Game) -> bool:
    """Whether it has two seats, nothing hidden and no chance."""
    return game.num_players == 2 and game.has_perfect_information


def num_teams(game: Game) -> int:
    """The sides that play against each other. A seat without a partner is a team of one."""
    return len(set(game.teams))


def require_one_game(state: State) -> None:
    refuse_batch(np.shape(state.terminated))


def check_seat(game: Game, seat: Integer | None) -> None:
    """Refuses a seat out of range, unless it is traced and so has no value yet."""
    seats = range(game.num_players)
    if seat is not None and not isinstance(seat, jax.core.Tracer) and np.asarray(seat).tolist() not in seats:
        raise InputError(f"{game.name} has no seat {seat}; valid choices: {', '.join(map(str, seats))}")


def action_code(action: Integer) -> jax.Array:
    """An action of any integer type as uint32. One out of range stays out of range."""
    too_large = np.iinfo(np.int32).max
    if isinstance(action, int | np.integer | np.ndarray) and np.ndim(action) == 0:
        # JAX would wrap a wide host integer to 32 bits, and perhaps into a legal action.
        value = np.asarray(action).item()
        action = min(max(value, -1), too_large) if isinstance(value, int) else value
    action = jnp.asarray(action)
    if action.shape != () or jnp.issubdtype(action.dtype, jnp.inexact):
        raise TypeError(
            f"an action is one integer, not {action.dtype}{list(action.shape)}; use jax.vmap for a batch"
        )
    if action.dtype.itemsize > 4:
        action = jnp.where(action < 0, too_large, jnp.minimum(action, too_large))
    return action.astype(jnp.uint32)
