"""Trains Oh Hell's `best` by self-play, over every number of players and of tricks."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import jax
import typer

from jaxgames._internal.bits import u32
from jaxgames._internal.progress import progress_bar
from jaxgames.agents.core.registry import POLICY
from jaxgames.agents.core.training import run_stage
from jaxgames.agents.runs import checkpoint
from jaxgames.agents.runs.adapters import flattened
from jaxgames.agents.runs.config import RunConfig, config_with
from jaxgames.agents.runs.config_files import find_config, read_settings
from jaxgames.cards.core.card_set import CARDS, Cards
from jaxgames.cards.core.state import FEWEST_SEATS, MOST_SEATS, CardState
from jaxgames.cards.hidden import dealing
from jaxgames.cards.oh_hell.game import ExactBids, OhHell

_GAMES = 2_400_000
_SETTINGS = {"network": "oh_hell", "minibatch_size": 1024, "rollout_steps": 32, "learning_rate": 0.0015}


class _BidsOnAnyHand(ExactBids):
    def choices(self, state: CardState) -> tuple[Cards, jax.Array]:
        cards, bids = super().choices(state)
        return cards, bids & (u32(2) << state.hand(state.mover).size().astype(u32)) - 1

    def _unclaimed(self, state: CardState) -> jax.Array:
        return super()._unclaimed(state) - self.tricks + state.hand(state.mover).size()


@dataclasses.dataclass(frozen=True)
class AnyTricks(OhHell):
    """Each game has a random number of tricks, up to `tricks`, so that one program trains on them all."""

    @functools.cached_property
    def pre_play(self) -> ExactBids:
        return _BidsOnAnyHand(self.players, self.tricks)

    def first_hand(self, before_dealer: jax.Array, stream: dealing.RandomStream) -> CardState:
        for_deal, for_size, *for_seats = stream.split(2 + self.players)
        state, fewer = super().first_hand(before_dealer, for_deal), for_size.below(self.tricks)
        for seat, for_seat in enumerate(for_seats):
            state = state.without(dealing.draw(state.hand(seat), fewer, self.tricks - 1, for_seat))
        return state


def settings(games: int = _GAMES, seed: int = 0) -> RunConfig:
    return config_with(read_settings(find_config("oh_hell_ppo")), _SETTINGS | {"games": games, "seed": seed})


def main(out: Path, games: int = _GAMES, seed: int = 0) -> None:
    """Write the network to OUT, a file that ends with .safetensors."""
    config = settings(games, seed)
    tables = [AnyTricks(players, (CARDS - 1) // players) for players in range(FEWEST_SEATS, MOST_SEATS + 1)]
    learner: Any = config.make_learner()
    learners = [dataclasses.replace(learner, game=game) for game in tables]
    key, *init_keys = jax.random.split(jax.random.key(seed), 1 + len(tables))
    states: list[Any] = [jax.jit(x.init)(init_key) for x, init_key in zip(learners, init_keys, strict=True)]
    updates, state = games // config.batch_size, states[0]
    with progress_bar("training", updates) as show:
        for update in range(updates):
            turn, shared = update % len(tables), ("params", "opt_state", "games")
            state = states[turn].replace(**{name: getattr(state, name) for name in shared})
            states[turn] = state = jax.block_until_ready(
                run_stage(learners[turn], state, key, update, update + 1)[0]
            )
            show(update + 1)
    checkpoint.write(
        out, checkpoint.Checkpoint(config, flattened(config.spec.exports(state)[POLICY]), export=POLICY)
    )


if __name__ == "__main__":
    typer.run(main)
