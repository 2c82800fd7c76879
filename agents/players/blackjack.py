"""Blackjack's players: those that hit below a total, and those of a chart or a `Rules.txt`."""

import os
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from jaxgames._internal.nodes import PyTreeNode
from jaxgames.agents.models.q_table import QTable
from jaxgames.agents.players.table_policy import TablePolicy
from jaxgames.blackjack.chart import ChartPolicy, chart_player
from jaxgames.blackjack.chart_file import is_chart, parse_chart
from jaxgames.blackjack.game import Blackjack
from jaxgames.blackjack.rules_file import (
    ACTIONS,
    FEATURES,
    MAX_BYTES,
    TOTALS,
    UP_CARDS,
    Cell,
    lines_of,
    parse_rules,
    rules_text,
)
from jaxgames.blackjack.state import HIT
from jaxgames.core import Game, State
from jaxgames.errors import InputError, about_file

DEALERS_LIMIT = 17
_KEYS = np.array([(total, up_card) for total in TOTALS for up_card in UP_CARDS], np.uint32)


class ThresholdPolicy(PyTreeNode, eq=False):
    """Treats soft and hard totals alike, and never doubles or splits."""

    game: Game = struct.field(pytree_node=False)
    hit_below: jax.Array
    """int32[10], by up-card from the ace."""

    def __call__(self, state: State, key: jax.Array) -> jax.Array:
        total, up_card = self.game.observe(state)[:2]
        return ((total < self.hit_below[up_card - 1]) & self.game.legal_action_mask(state)[HIT]).astype(
            jnp.int32
        )


def greedy_player(game: Game) -> ThresholdPolicy:
    """Plays as the dealer does (Lin, 2008, section 4.4.1)."""
    return ThresholdPolicy(game, jnp.full(10, DEALERS_LIMIT, jnp.int32))


def smart_player(game: Game) -> ThresholdPolicy:
    """Also stands on 12 to 16 against a 2 to 6 (Lin, 2008, section 4.4.2)."""
    return ThresholdPolicy(
        game, jnp.int32([12 if 2 <= up_card <= 6 else DEALERS_LIMIT for up_card in range(1, 11)])
    )


def read_player(game: Blackjack, path: Path) -> ChartPolicy | TablePolicy:
    """That of a chart; or of rules, which takes the action of higher value, with 0 for one left out."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit for a chart or rules file, {MAX_BYTES:,} bytes")
    with about_file(path):
        lines = lines_of(path.read_bytes())
        has_rules = any("value" in line.lower() for line in lines)
        if is_chart(lines) or (path.suffix.lower() in (".csv", ".tsv") and not has_rules):
            return chart_player(game, parse_chart(lines, game))
        return rules_player(parse_rules(lines), game)


def rules_player(cells: dict[Cell, float], game: Blackjack) -> TablePolicy:
    values = np.full((len(_KEYS), game.num_actions), np.finfo(np.float32).min)  # It never doubles or splits.
    values[:, ACTIONS] = [
        [cells.get((up, total, action), 0) for action in ACTIONS] for total, up in _KEYS.tolist()
    ]
    return TablePolicy(game, _table_of(values), FEATURES)


@jax.jit
def _table_of(values: jax.Array) -> QTable:
    table = QTable.empty(len(_KEYS), len(FEATURES), values.shape[1])
    positions, rows = table.positions.insert(jnp.asarray(_KEYS), jnp.ones(len(_KEYS), bool))
    return table.replace(positions=positions, values=table.values.at[rows].set(values))


def write_rules(path: str | os.PathLike[str], policy: Any, game: Blackjack) -> None:
    """Writes a Blackjack player's values for standing and hitting as a `Rules.txt`, which `load` reads.

    The file has a line for each up-card, each hard total from 2 to 21, and each of the two actions.

    Args:
        path: The file to write. One that exists is replaced.
        policy: A player with `action_values`, such as that of a `TabularQ`.
        game: The Blackjack game that it plays.

    Raises:
        InputError: The player has no `action_values`.
    """
    Path(path).write_text(rules_text(policy, game), encoding="utf-8")
