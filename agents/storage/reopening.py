"""What a run's folder and a weights file share: their format version, and the learner of their config."""

from typing import Any

from jaxgames.agents.storage.adapters import FlatLearner
from jaxgames.agents.storage.config import RunConfig
from jaxgames.core import Game
from jaxgames.errors import InputError

FORMAT_VERSIONS = (1, 2, 3, 4)
"""The last is written. 2 saves the optimiser's state as `opt_state`, 3 has more config keys, and in 4 some
unset keys mean something else."""


def check_version(source: str, found: object) -> None:
    if str(found) not in map(str, FORMAT_VERSIONS):
        raise InputError(
            f"{source} has format version {found}, and this jaxgames reads up to version "
            f"{FORMAT_VERSIONS[-1]}; upgrade jaxgames"
        )


def as_saved(config: RunConfig, version: object) -> RunConfig:
    """The config that means today what this one meant in its format."""
    return config.as_before_format_4() if int(str(version)) < 4 else config


def bare_learner(config: RunConfig) -> Any:
    """The learner without its opponent, teacher or starting weights. Their files may be gone."""
    return adapted(config, config.make_learner(lambda name, game: None))


def adapted(config: RunConfig, learner: Any) -> Any:
    """The learner as runs and files use it."""
    return FlatLearner(learner) if config.spec.is_plain else learner


def learner_for(config: RunConfig, game: Game, source: str) -> Any:
    """The bare learner at `game`. Raises an `InputError`, which names `source`, if it cannot play that."""
    learner: Any = config.make_learner(lambda name, game: None)
    trained_on = learner.game
    if not config.spec.transfers_to(game):
        if trained_on.name != game.name:
            raise InputError(f"{source} plays {trained_on.name}, not {game.name}")
        if (
            trained_on.num_actions != game.num_actions
            or trained_on.observation_shape != game.observation_shape
        ):
            rules = [getattr(variant, "rules", None) for variant in (trained_on, game)]
            if rules[0] != rules[1]:
                raise InputError("{} plays the {} rules, not {}".format(source, *rules))
            raise InputError(f"{source} plays {trained_on}, not {game}")
    return adapted(config, learner.replace(game=game))


def migrated(arrays: dict[str, Any], config: RunConfig) -> dict[str, Any]:
    """The leaves of a saved state under their present names.

    It goes by the names and not by the format version, since a resumed run holds checkpoints of both kinds.
    """

    def present_name(name: str) -> str:
        field, dot, rest = name.partition(".")
        return config.spec.renamed_fields.get(field, field) + dot + rest

    return {present_name(name): array for name, array in arrays.items()}
