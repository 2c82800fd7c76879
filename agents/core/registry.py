"""Learners by name, each with what it tells the commands about its runs and its files."""

import dataclasses
import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from jaxgames._internal import plugins
from jaxgames.agents.runs.fields import with_settings
from jaxgames.agents.runs.settings import ConfigKey, settings_of
from jaxgames.core import Game

LearnerClass = TypeVar("LearnerClass", bound=type)
POLICY = "policy"
"""The name of an export that is all that a player needs."""


@dataclasses.dataclass(frozen=True, eq=False)
class LearnerSpec:
    """A registered learner. Every attribute after the first three is a keyword of `register_learner`.

    Attributes:
        name: The value of `learner` in a config.
        given_class: The class that was registered.
        learner_class: That class or, if its fields are plain ones, a subclass that declares them as settings.
        run_defaults: Its own defaults for the keys that every run has, such as `games`.
        size_key: The key to lower first when a run does not fit in memory.
        warning: From the last row of `metrics.csv` to a warning for the user, or None.
        unused: From a learner to the settings or config keys that its other settings leave without effect,
            each with the reason. Setting one is then noted.
        exports: From a state to the smaller states, by name, that each get a weights file of their own.
        transfers_to: Whether a trained state also plays this game. It always plays any variant of its own
            game that has the same observations and actions.
        shards: Whether its update splits its batch over the devices of a mesh, as the key `shard` asks.
        has_policy_network: Whether its `params` are those of a network whose first outputs are logits. Such
            learners can `start_from` each other.
        measures: From a learner and its state to scalars by name, which each test adds to its row.
        unit: What its `games` count, in messages.
    """

    name: str
    given_class: Any
    learner_class: Any
    run_defaults: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    size_key: str | None = None
    warning: Callable[[Mapping[str, float]], str | None] = lambda row: None
    unused: Callable[[Any], Mapping[str, str]] = lambda learner: {}
    exports: Callable[[Any], Mapping[str, Any]] = lambda state: {}
    transfers_to: Callable[[Game], bool] = lambda game: False
    shards: bool = False
    has_policy_network: bool = False
    measures: Callable[[Any, Any], Mapping[str, Any]] = lambda learner, state: {}
    unit: str = "games"

    @functools.cached_property
    def config_keys(self) -> dict[str, ConfigKey]:
        """The keys that its settings add to a config."""
        settings = settings_of(self.learner_class).items()
        return {key: entry for name, declared in settings for key, entry in declared.keys(name).items()}


LEARNERS: dict[str, LearnerSpec] = {}


def register_learner(name: str, **options: Any) -> Callable[[LearnerClass], LearnerClass]:
    """Makes a class decorator that lets configs, runs, sweeps, `save` and `load` use a learner.

    The class is a `flax.struct.PyTreeNode` that keeps the contract of `Learner`. Its fields other than `game`
    become its config keys, and a config's values are checked against their types. A subclass of a
    registered learner keeps that one's options.

    Args:
        name: The value of `learner` in a config.
        **options: `run_defaults`, a dict of its own defaults for keys that every run has, such as `games`.
            `shards=True` allows the key `shard`, for a learner that plays its games with `collect`.

    Returns:
        The decorator, which returns the class as it is.

    Raises:
        ValueError: Another learner has the name, or the class lacks a method or a field that a run needs.
    """

    def decorate(given: LearnerClass) -> LearnerClass:
        if not (isinstance(given, type) and dataclasses.is_dataclass(given) and hasattr(given, "replace")):
            raise ValueError(f"register_learner takes a subclass of flax.struct.PyTreeNode, not {given!r}")
        plugins.load_shipped("learner", before=given)
        plugins.check_name("learner", name, given, LEARNERS[name].given_class if name in LEARNERS else None)
        for method in {"init", "update", "policy"} - set(dir(given)):
            raise ValueError(f"{given.__name__} needs the method {method}")
        learner_class, base = (
            with_settings(given),
            _nearest_spec(given.__mro__[1:]) or LearnerSpec("", None, None),
        )
        if learner_class is given and not base.name:
            _document_settings(given)
        merged: Any = options | {"run_defaults": {**base.run_defaults, **options.get("run_defaults", {})}}
        LEARNERS[name] = dataclasses.replace(
            base, name=name, given_class=given, learner_class=learner_class, **merged
        )
        return given

    plugins.check_name("learner", name, None)
    return decorate


def _document_settings(learner_class: type) -> None:
    attributes = [
        textwrap.fill(f"{field}: {declared.doc}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for field, declared in settings_of(learner_class).items()
    ]
    text = inspect.cleandoc(learner_class.__doc__ or "")
    if "Attributes:" not in text:
        text += "\n\nAttributes:\n    game: The game that it learns."
    learner_class.__doc__ = "\n".join([text, *attributes, ""])


def spec_of(learner: Any) -> LearnerSpec | None:
    """That of its own class. A subclass with no name of its own would not come back as itself."""
    return next((x for x in LEARNERS.values() if type(learner) in (x.given_class, x.learner_class)), None)


def unused_settings(learner: Any) -> Mapping[str, str]:
    """What its `LearnerSpec.unused` gives, if it is registered."""
    unused = {key: f"it has no field {key}" for key in ("opponent", "seat") if not hasattr(learner, key)}
    unused |= spec.unused(learner) if (spec := _nearest_spec(type(learner).__mro__)) else {}
    return unused | (
        {"opponent": f"{learner.game.name} has one seat"} if learner.game.num_players == 1 else {}
    )


def exports_of(learner: Any, state: Any) -> Mapping[str, Any]:
    return spec.exports(state) if (spec := _nearest_spec(type(learner).__mro__)) else {}


def measures_of(learner: Any, state: Any) -> Mapping[str, Any]:
    return spec.measures(learner, state) if (spec := _nearest_spec(type(learner).__mro__)) else {}


def _nearest_spec(classes: Sequence[type]) -> LearnerSpec | None:
    return next((x for kind in classes for x in LEARNERS.values() if x.given_class is kind), None)
