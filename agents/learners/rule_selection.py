"""A Blackjack learner that keeps or drops fixed rules by how often they lose."""

from typing import Annotated, Any

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pydantic
from flax import struct

from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.core.game_checks import require_game
from jaxgames.agents.core.learner import NEW_STEPS, Metrics
from jaxgames.agents.core.registry import register_learner
from jaxgames.agents.players.blackjack import DEALERS_LIMIT, ThresholdPolicy
from jaxgames.agents.runs.settings import (
    FRACTION,
    STRICT,
    Values,
    check_settings,
    config_only,
    count,
    setting,
)
from jaxgames.blackjack.game import Blackjack
from jaxgames.blackjack.state import HIT
from jaxgames.core import Game
from jaxgames.episodes import rollout
from jaxgames.errors import InputError
from jaxgames.evaluation.matches import MAX_GAMES

DEFAULT_RULES = ((8, 19), (9, 20))
_UP_CARDS, _TOTALS, _MAX_RULES = range(1, 11), range(DEALERS_LIMIT + 1, 22), 40
_RULE_TEXT = (
    f"an up-card from {_UP_CARDS[0]} to {_UP_CARDS[-1]} and a total from {_TOTALS[0]} to {_TOTALS[-1]}"
)


_UpCard = Annotated[int, pydantic.Field(ge=_UP_CARDS[0], le=_UP_CARDS[-1], examples=[8])]
_Total = Annotated[int, pydantic.Field(ge=_TOTALS[0], le=_TOTALS[-1], examples=[19])]


class HitRule(pydantic.BaseModel):
    """A rule as a config writes it."""

    model_config = STRICT

    up_card: _UpCard
    hit_below: _Total


_HIT_RULES = Values(
    Annotated[tuple[Annotated[tuple[_UpCard, _Total], pydantic.Strict(False)], ...], pydantic.Strict(False)],
    f"pairs, each of {_RULE_TEXT}",
    Annotated[list[HitRule], pydantic.Field(max_length=_MAX_RULES)],
    f"up to {_MAX_RULES} tables, each of {_RULE_TEXT}",
    lambda rules, run: tuple((rule.up_card, rule.hit_below) for rule in rules),
    lambda rules: [{"up_card": up_card, "hit_below": total} for up_card, total in rules],
)


class RuleRecords(struct.PyTreeNode):
    """The state of `RuleSelection`.

    Attributes:
        current: bool[rules], whether the rule was used in the last batch of games.
        num_used: int32[rules], the games in which it was used.
        num_lost: int32[rules], those of them that were lost.
        last_used: int32[rules], the value of `games` after its last use.
        games: int32[], the games played so far.
    """

    current: jax.Array
    num_used: jax.Array
    num_lost: jax.Array
    last_used: jax.Array
    games: jax.Array


def _unused(learner: Any) -> dict[str, str]:
    settings = () if learner.hit_rules else ("trial_games", "least_uses", "losing_limit", "decay")
    return dict.fromkeys(settings, "hit_rules is empty")


@register_learner("rule_selection", unused=_unused)
class RuleSelection(PyTreeNode):
    """A Blackjack learner that always hits below 17, and follows each further rule unless it has been losing.

    A rule is *used* in a game in which it calls for a hit at 17 or more. Its *loss rate* is the share of
    those games that were lost.

    Attributes:
        game: Blackjack, under any rules, without `penetration`.
    """

    game: Game = struct.field(pytree_node=False)
    hit_rules: tuple[tuple[int, int], ...] = setting(
        DEFAULT_RULES,
        "The rules to choose from. Each says: against this up-card, hit below this total.",
        _HIT_RULES,
        static=True,
        in_config=[HitRule(up_card=up_card, hit_below=total) for up_card, total in DEFAULT_RULES],
    )
    trial_games: chex.Numeric = setting(
        12,
        "The number of games at the start in which every rule is followed.",
        config_only(count(MAX_GAMES, least=0)),
    )
    least_uses: chex.Numeric = setting(
        3, "A rule is not dropped before it has been used this often.", config_only(count(MAX_GAMES))
    )
    losing_limit: chex.Numeric = setting(
        0.6, "A rule is dropped while its loss rate is at least this.", FRACTION
    )
    decay: chex.Numeric = setting(
        0.999,
        "Each game since a rule's last use multiplies its loss rate by this, so a dropped rule comes back.",
        FRACTION,
    )
    batch_size: int = setting(
        1, "Games played in each update, with the same choice of rules.", count(2**16), static=True
    )

    def init(self, key: jax.Array) -> RuleRecords:
        """Makes empty records.

        Args:
            key: A random key, which is not used.

        Returns:
            The state, with the `games` played and, for each rule, `current`, `num_used`, `num_lost` and
            `last_used`.

        Raises:
            InputError: A setting is invalid, or does not suit the game.
        """
        require_game(self.game, Blackjack, "rule_selection")
        if self.game.has_rounds:
            raise InputError("rule_selection makes no bets, so it cannot play with penetration")
        check_settings(self)
        counts = (jnp.zeros(len(self.hit_rules), jnp.int32) for _ in range(3))
        return RuleRecords(jnp.zeros(len(self.hit_rules), bool), *counts, games=jnp.int32(0))  # type: ignore[misc]

    def followed(self, state: RuleRecords) -> jax.Array:
        """Tells which rules the next game follows.

        Args:
            state: The learner's state.

        Returns:
            bool[rules], in the order of `hit_rules`.
        """
        since_use = (state.games - state.last_used).astype(jnp.float32)
        losses = state.num_lost.astype(jnp.float32) * jnp.float32(self.decay) ** since_use
        # The margin keeps three losses in five at 60%, whichever way float32 rounds.
        losing = losses >= (jnp.float32(self.losing_limit) - 1e-6) * state.num_used.astype(jnp.float32)
        return (state.games < self.trial_games) | (state.num_used < self.least_uses) | ~losing

    def policy(self, state: RuleRecords) -> ThresholdPolicy:
        """Makes the player of the rules that are followed now.

        Args:
            state: The learner's state.

        Returns:
            A policy whose `hit_below`, int32[10], holds its threshold against each up-card from the ace on.
        """
        up_cards, totals = np.array(self.hit_rules, np.int32).reshape(-1, 2).T
        base = jnp.full(10, DEALERS_LIMIT, jnp.int32)
        return ThresholdPolicy(
            self.game, base.at[up_cards - 1].max(jnp.where(self.followed(state), totals, 0))
        )

    def update(self, state: RuleRecords, key: jax.Array) -> tuple[RuleRecords, Metrics]:
        """Plays `batch_size` games, and records the uses and losses of each rule.

        Args:
            state: The learner's state.
            key: A random key.

        Returns:
            The new state, and three metrics, each float32[]: the games' mean `training_return`, their share
            of wins `training_win`, and the number of `rules_followed`.
            The int32 `new_steps` counts their steps.
        """
        used, returns, steps = jax.vmap(lambda key: self._play(state, key))(
            jax.random.split(key, self.batch_size)
        )
        metrics = {
            "training_return": returns.mean(),
            "training_win": jnp.mean(returns > 0, dtype=jnp.float32),
            "rules_followed": self.followed(state).sum(dtype=jnp.float32),
            NEW_STEPS: steps.sum(dtype=jnp.int32),
        }
        return record(state, used, returns < 0), metrics

    def _play(self, state: RuleRecords, key: jax.Array) -> tuple[jax.Array, ...]:
        """Which rules one game used, its return and its steps."""
        states, actions, rewards, live = rollout(self.game, [self.policy(state)], key)
        used = jax.vmap(self.rules_used, (None, 0, 0))(state, states, actions).any(axis=0)
        return used, rewards.sum(), live.sum()

    def rules_used(self, state: RuleRecords, position: Any, action: Any) -> jax.Array:
        """Tells which followed rules call for an action where the base rule would stand.

        Args:
            state: The learner's state.
            position: The state of one game of Blackjack.
            action: int[], the action played in it.

        Returns:
            bool[rules], in the order of `hit_rules`.
        """
        total, up_card = self.game.observe(position)[:2]
        up_cards, totals = np.array(self.hit_rules, np.int32).reshape(-1, 2).T
        applies = (up_card == up_cards) & (total >= DEALERS_LIMIT) & (total < totals)
        return (action == HIT) & applies & self.followed(state)


def record(state: RuleRecords, used: jax.Array, lost: jax.Array) -> RuleRecords:
    """Adds games to the records: bool[games, rules] and bool[games]."""
    chex.assert_rank([used, lost], [2, 1])
    current, games = used.any(axis=0), state.games + len(lost)
    return RuleRecords(
        current=current,
        num_used=state.num_used + used.sum(axis=0, dtype=jnp.int32),
        num_lost=state.num_lost + (used & lost[:, None]).sum(axis=0, dtype=jnp.int32),
        last_used=jnp.where(current, games, state.last_used),
        games=games,
    )
