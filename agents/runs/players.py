"""A saved state as a player, or as the start of a run: from a file, a run, a member or a checkpoint."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgames.agents.core.registry import POLICY
from jaxgames.agents.models.actor_critic import ActorCritic
from jaxgames.agents.players import SHIPPED
from jaxgames.agents.runs import checkpoint, layout
from jaxgames.agents.runs.adapters import FlatLearner, misfits
from jaxgames.agents.runs.checkpoint import SUFFIX, Checkpoint
from jaxgames.agents.runs.config import RunConfig
from jaxgames.core import Game, Policy
from jaxgames.errors import DamagedError, InputError
from jaxgames.registry import variant_name

_log = logging.getLogger(__name__)


def is_saved(path: Path) -> bool:
    return path.is_dir() or (path.suffix == SUFFIX and path.is_file())


def refuse_if_also_a_run(name: str) -> None:
    if Path(name, layout.MANIFEST).exists():
        raise InputError(
            f"{name} is both a player's name and a run in this folder; write ./{name} for the run, or rename "
            "it to use the player"
        )


def trained_game(path: Path) -> Game:
    is_file = path.is_file()
    config = (
        checkpoint.read(path, with_arrays=False).config if is_file else layout.saved_config(_run_of(path))
    )
    return config.make_game()


def read(path: Path) -> Checkpoint:
    if path.is_file():
        return checkpoint.read(path)
    config = layout.saved_config(folder := _run_of(path))
    if folder != path:
        return layout.read(folder, path)
    if not (newest := layout.newest_whole(folder)):
        raise InputError(
            f"the run in {path} has no checkpoint or weights; its training may not have finished"
        )
    if (share := 100 * newest[0] // config.last_checkpoint) < 100:
        _log.warning("the player of %s has had only %d%% of its training", folder, share)
    return newest[1]


def load_policy(path: Path, game: Game) -> Policy:
    config, arrays, _, export = read(path)
    source = str(path) if path.is_file() else f"the run in {path}"
    learner = FlatLearner.of(_learner_at(config, game, source))
    if export is None and POLICY in learner.exports:  # The rest may not fit this variant of the game.
        export, arrays = POLICY, {name: arrays[name] for name in learner.exports[POLICY] if name in arrays}
    learner = learner.replace(export=export)
    for misfit in misfits(arrays, learner.shapes()).values():
        raise DamagedError(f"{source} does not fit its config: {misfit}")
    if any(np.isnan(array).any() for array in arrays.values()):
        _log.warning("%s holds NaNs, so its player's moves mean nothing", source)
    return learner.policy(jax.device_put(dict(arrays)))


def for_training(config: RunConfig, learner: Any, read: Callable[[Path], Checkpoint] = read) -> FlatLearner:
    """With any `start_from`. An extension goes on from its own checkpoint, and that source may be gone."""
    flat = FlatLearner.of(learner)
    if not isinstance(source := config.start_from, str) or config.extensions:
        return flat
    names = source, f"{variant_name(learner.game)}_{source}", f"{config.game}_{source}"
    shipped = [path for name in names if (path := SHIPPED / f"{name}{SUFFIX}").exists()]
    if source.isidentifier() and shipped:
        refuse_if_also_a_run(source)
    if not (found := [Path(source)] if source and Path(source).exists() else shipped):
        raise InputError(
            f"start_from needs a run, a checkpoint or a weights file, and there is no {source!r}"
        )
    saved = read(found[0])
    is_alike = saved.config.learner == config.learner
    share_a_network = saved.config.spec.has_policy_network and config.spec.has_policy_network
    if saved.config.game != config.game or not (is_alike or share_a_network):
        raise InputError(
            f"cannot start from {source}, which is {saved.config.learner} at {saved.config.game}, and not "
            f"{config.learner} at {config.game}"
        )
    arrays = saved.arrays if is_alike else _network_for(flat, saved, source)
    return flat.starting_from(arrays, saved.config.make_game(), source)


def _network_for(flat: FlatLearner, saved: Checkpoint, source: str) -> dict[str, Any]:
    """Another learner's network. Where this one has a second output for each action, that starts at 0."""
    actions, shapes = flat.game.num_actions, flat.shapes()
    network = {name: x for name, x in saved.arrays.items() if name.startswith(("params.", "variables."))}
    widened = {
        name: np.insert(x, [actions] * actions, 0, axis=-1)
        for name, x in network.items()
        if name in shapes and x.ndim and x.shape[-1] >= actions
        if shapes[name].shape == (*x.shape[:-1], x.shape[-1] + actions)
    }
    if widened and not misfits(network | widened, {x: shapes[x] for x in network if x in shapes}):
        blank: dict[str, Any] = {name: np.zeros(x.shape, x.dtype) for name, x in shapes.items()}
        state = flat.game.init(jax.random.key(0))
        now = flat.own_policy(blank | network | widened)
        then = now.replace(
            actor=ActorCritic.of(flat.game, now.actor.network.clone(num_actions=actions), False)
        )
        then = then.replace(weights=flat.own_policy(blank | network).weights)
        found, expected = (jax.jit(x.log_probabilities)(state) for x in (now, then))
        if not np.allclose(found, expected, atol=1e-4):
            raise InputError(
                f"cannot start from {source}: the first outputs of its last layer are not the logits"
            )
    return network | widened


def _learner_at(config: RunConfig, game: Game, source: str) -> Any:
    learner: Any = config.make_learner()
    if not config.spec.transfers_to(game):
        if (own := learner.game).name != game.name:
            raise InputError(f"{source} plays {own.name}, not {game.name}")
        if (own.num_actions, own.observation_shape) != (game.num_actions, game.observation_shape):
            rules = [getattr(variant, "rules", None) for variant in (own, game)]
            plays, asked = (f"the {rules[0]} rules", rules[1]) if rules[0] != rules[1] else (own, game)
            raise InputError(f"{source} plays {plays}, not {asked}")
    return learner.replace(game=game)


def _run_of(path: Path) -> Path:
    """For a checkpoint's folder, that of its run."""
    if not (path / layout.MANIFEST).exists():
        for parent in path.resolve().parents[:2]:
            if parent.name == layout.CHECKPOINTS:
                return parent.parent
    return path
