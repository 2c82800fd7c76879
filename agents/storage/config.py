"""The config of a training run: the keys that every run has, and those of its learner's settings."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

import pydantic
from pydantic import Field

from jaxgames._internal import plugins
from jaxgames.agents.core.learner import Learner
from jaxgames.agents.core.registry import LEARNERS, LearnerSpec, idle_settings
from jaxgames.agents.core.training import split_updates
from jaxgames.agents.settings import STRICT, AnyCase, Count, Run, settings_of
from jaxgames.catalog import make
from jaxgames.core import Game, Policy
from jaxgames.errors import InputError, unknown
from jaxgames.evaluation.matches import MAX_GAMES, MAX_SEED

MAX_EVALUATIONS = 10_000


class RunConfig(pydantic.BaseModel):
    """The keys of every run. `validate` gives an instance of a subclass that adds the learner's."""

    model_config = STRICT

    game: Annotated[str, AnyCase] = Field(description="A name for `jaxgames.make`.")
    learner: Annotated[str, AnyCase] = Field(description="One of the learners below.")
    seed: int = Field(0, ge=0, le=MAX_SEED, description=f"The random seed, from 0 to {MAX_SEED:,}.")
    games: Count = Field(
        1_000_000,
        le=MAX_GAMES,
        description=f"Training games, up to {MAX_GAMES:,}. Rounded up to whole batches. `ppo` and `klent` "
        "[count updates](self_play.md#the-two-learners), and report the games that they finish.",
    )
    batch_size: int  # Each learner gives its default and its limits.
    opponent: str = Field(
        "random",
        description="A player's name or path, for the test matches. A learner also trains against it, "
        "unless it uses self-play: then this key and `seat` serve only the tests.",
    )
    seat: Annotated[int | Literal["all"], AnyCase] = Field(
        "all", description="The learner's seat against `opponent`, or `all` for each seat in turn."
    )
    evaluations: Count = Field(
        50,
        le=MAX_EVALUATIONS,
        description=f"Test matches, evenly spaced, up to {MAX_EVALUATIONS:,}. They do not affect learning.",
    )
    evaluation_games: Count = Field(4000, le=MAX_GAMES, description="Games in each test match.")
    evaluation_opening: int | None = Field(
        None,
        ge=0,
        description="The [random plies](commands.md#random-openings) that open each test game. By default "
        "they are those of `evaluate`.",
    )
    game_options: dict[str, Annotated[Any, AnyCase]] = Field(
        {}, description="A table of keywords for `jaxgames.make`, such as `rules`."
    )
    start_from: str | None = Field(
        None,
        description="A run, a checkpoint or a weights file "
        "[to start from](resuming.md#starting-from-a-trained-agent).",
    )
    snapshots: bool | None = Field(
        None,
        description="With `true`, each test match also saves the agent, in `snapshots/GAMES.safetensors`.",
    )
    shard: bool | None = Field(
        None,
        description="With `true`, a lone run [splits its batch](sweeps.md#sharding-one-run) over devices.",
    )
    extensions: list[Annotated[Count, Field(le=MAX_GAMES)]] | None = Field(
        None, description="The games that each [`--extend`](resuming.md#extending-a-finished-run) has added."
    )

    @property
    def spec(self) -> LearnerSpec:
        return LEARNERS[self.learner]

    @property
    def fixed_seat(self) -> int | None:
        return None if self.seat == "all" else self.seat

    def as_before_format_4(self) -> "RunConfig":
        """With the values that its unset keys had then, so that an old run plays and goes on as it was."""
        old = dict(self.spec.old_defaults(self)) | (
            {} if self.opponent == "random" else {"evaluation_opening": 0}
        )
        return self.model_copy(update={key: x for key, x in old.items() if getattr(self, key) is None})

    @property
    def update_ranges(self) -> list[range]:
        """The updates before each test. An extension has its tests about as often as the run had."""
        first = -(-self.games // self.batch_size)
        stages = split_updates(first, self.evaluations)
        tests = len(stages)
        for games in self.extensions or ():
            done, updates = stages[-1].stop, -(-games // self.batch_size)
            added = split_updates(updates, min(max(round(tests * updates / first), 1), MAX_EVALUATIONS))
            stages += [range(done + stage.start, done + stage.stop) for stage in added]
        return stages

    @property
    def total_games(self) -> int:
        return self.games + sum(self.extensions or ())

    def extended(self, extensions: Sequence[int]) -> "RunConfig":
        return self.model_copy(update={"extensions": [*extensions] or None})

    def run_value(self, key: str) -> Any:
        """A key of every run, as a learner sees it."""
        return self.total_games if key == "games" else getattr(self, key)

    def notes(self, learner: Learner) -> list[str]:
        """A sentence for each key that is set, and has no effect or less than it may seem to."""
        fields, notes = type(self).model_fields, []
        for key, reason in idle_settings(learner).items():
            if key in fields and getattr(self, key) != fields[key].default:
                in_tests = key in ("opponent", "seat") and learner.game.num_players > 1
                effect = "serves only the test matches" if in_tests else "has no effect"
                notes.append(f"{key} {effect} in this run of {self.learner}, since {reason}")
        updates = -(-self.games // self.batch_size)
        if self.evaluations > updates and self.evaluations != fields["evaluations"].default:
            notes.append(f"evaluations is cut to {updates:,}, since the run has only that many updates")
        return notes + (self._extension_notes() if self.extensions else [])

    def _extension_notes(self) -> list[str]:
        keys, total = self.spec.config_keys.items(), self.total_games
        stretched = [key for key, entry in keys if entry.values.is_schedule and getattr(self, key) == "all"]
        share = (self.extensions or [0])[-1] / total
        notes = [
            f"{key} is all, so its schedule now ends at {total:,} games: the rate jumps back "
            f"{share:.0%} of the way to its first value, and moves on from there"
            for key in stretched
        ]
        if "games" in settings_of(self.spec.learner_class):
            notes.append(
                f"the learner's games is now {total:,}, so any schedule that follows it is stretched"
            )
        return notes or ["the extension goes on with the rates at which the run ended"]

    def make_game(self) -> Game:
        return make(self.game, **self.game_options)

    def make_learner(self, load_player: Callable[[str, Game], Policy | None]) -> Learner:
        """`load_player(name, game)` gives each player that the config names, such as the opponent."""
        game, learner_class = self.make_game(), self.spec.learner_class
        run = Run(self, lambda name: load_player(name, game))
        settings = settings_of(learner_class).items()
        return learner_class(game=game, **{name: declared.argument(name, run) for name, declared in settings})


@functools.cache
def config_class(spec: LearnerSpec) -> type[RunConfig]:
    """The pydantic model of a learner's configs."""
    fields: dict[str, Any] = {
        name: (RunConfig.model_fields[name].rebuild_annotation(), default)
        for name, default in spec.run_defaults.items()
    }
    for name, key in spec.config_keys.items():
        if hasattr(RunConfig, name):
            raise InputError(f"the learner {spec.name} cannot have a field named {name}; rename it")
        fields[name] = (
            key.values.annotation,
            list(key.default) if isinstance(key.default, tuple) else key.default,
        )
    return pydantic.create_model(f"{spec.learner_class.__name__}Config", __base__=RunConfig, **fields)


def validate(settings: Mapping[str, Any]) -> RunConfig:
    """The config that the settings describe, or an `InputError` for the first that is wrong."""
    if "learner" not in settings:
        choices = ", ".join(plugins.names("learner", LEARNERS))
        raise InputError(f"the config key 'learner' is missing; valid choices: {choices}")
    spec = plugins.look_up("learner", LEARNERS, str(settings["learner"]).lower())
    model = config_class(spec)
    for key in settings:
        if spec.is_plain and key not in model.model_fields and key in spec.given_class.__dataclass_fields__:
            raise InputError(f"a config cannot set {key}, since it holds no value of that field's type")
        if key == "rules" and key not in model.model_fields:
            raise InputError("a keyword of the game goes under game_options, as in game_options.rules")
        if key not in model.model_fields:
            raise unknown("config key", key, model.model_fields)
    try:
        config = model.model_validate(settings)
    except pydantic.ValidationError as error:
        raise InputError(_first_fault(model, error)) from None
    if config.shard and not spec.shards:
        raise InputError(f"{spec.name} cannot shard its batch; for several devices, train several seeds")
    if config.total_games > MAX_GAMES:
        raise InputError(
            f"with its extensions a run has at most {MAX_GAMES:,} games, not {config.total_games:,}"
        )
    return config


def _first_fault(model: type[RunConfig], error: pydantic.ValidationError) -> str:
    def key_of(fault: Mapping[str, Any]) -> str:
        top, *inner = fault["loc"]
        # Below a list, the location is an entry and its key. Otherwise it names a choice of type.
        if inner and isinstance(inner[0], int):
            return f"{top}[{inner[0]}]" + "".join(f".{part}" for part in inner[1:])
        return top

    first = error.errors()[0]
    key = key_of(first)
    if first["type"] == "missing":
        return f"the config key {key!r} is missing"
    if first["type"] in ("extra_forbidden", "model_type"):  # Both are of a table in a list.
        (table,) = get_args(model.model_fields[str(first["loc"][0])].annotation)
        if first["type"] == "extra_forbidden":
            return str(unknown("config key", key, table.model_fields))
        example = ", ".join(f"{name} = {field.examples[0]}" for name, field in table.model_fields.items())
        return f"{key} must be a table such as {{ {example} }}, not {first['input']!r}"
    wanted = [
        fault["msg"].partition("Input should be ")[2] for fault in error.errors() if key_of(fault) == key
    ]
    if not all(wanted):
        return f"{key}: {first['msg']}"
    return f"{key} must be {' or '.join(wanted)}, not {first['input']!r}"
