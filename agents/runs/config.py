"""The config of a training run: the keys that every run has, and those of its learner's settings."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field

from jaxgames._internal import plugins
from jaxgames.agents.core.learner import Learner
from jaxgames.agents.core.registry import LEARNERS, LearnerSpec, unused_settings
from jaxgames.agents.core.training import split_updates
from jaxgames.agents.players.registry import makers_for
from jaxgames.agents.runs.config_files import as_toml, parse_assignments, read_settings
from jaxgames.agents.runs.settings import AUTO, STRICT, AnyCase, Games, Run, Whole, settings_of, validated
from jaxgames.cards.game import TrickGame
from jaxgames.catalog import make
from jaxgames.core import Game, Policy
from jaxgames.core.solvers import PositionSolver
from jaxgames.errors import InputError, unknown
from jaxgames.evaluation.grading_sets import MADE, MOST
from jaxgames.evaluation.matches import MAX_GAMES, MAX_SEED
from jaxgames.trees.tree import has_tree, tree_of

MAX_EVALUATIONS = 10_000


class RunConfig(pydantic.BaseModel):
    """The keys of every run. `validate` gives an instance of a subclass that adds the learner's."""

    model_config = STRICT

    game: Annotated[str, AnyCase] = Field(description="A name for `jaxgames.make`.")
    learner: Annotated[str, AnyCase] = Field(description="One of the learners below.")
    seed: int = Field(0, ge=0, le=MAX_SEED, description=f"The random seed, from 0 to {MAX_SEED:,}.")
    games: Games = Field(
        1_000_000,
        description=f"Training games, up to {MAX_GAMES:,}. Rounded up to whole batches. A learner whose "
        "games go on between updates [counts updates](self_play.md#the-two-learners), and reports the games "
        "that it finishes.",
    )
    batch_size: int  # Each learner gives its default and its limits.
    opponent: str = Field(
        "random",
        description="A player's name or path, for the test matches. A learner also trains against it, "
        "unless it uses self-play: then this key and `seat` serve only the tests. In a card game the "
        "default is `basic`.",
    )
    seat: Annotated[int | Literal["all"], AnyCase] = Field(
        "all", description="The learner's seat against `opponent`, or `all` for each seat in turn."
    )
    evaluations: Annotated[int, Field(ge=1, le=MAX_EVALUATIONS), Whole] = Field(
        50,
        description=f"Test matches, evenly spaced, up to {MAX_EVALUATIONS:,}. They do not affect learning.",
    )
    evaluation_games: Games = Field(4000, description="Games in each test match.")
    evaluation_opening: int | None = Field(
        None,
        ge=0,
        description="The [random plies](commands.md#random-openings) that open each test game. By default "
        "they are those of `evaluate`.",
    )
    evaluation_duplicate: bool | None = Field(
        None,
        description="Whether each test is a [duplicate match](exploitability.md#duplicate-matches). By "
        "default it is in a card game, unless `seat` is set.",
    )
    evaluation_positions: int | None = Field(
        None,
        ge=0,
        le=MOST,
        description="The positions on which each test [grades the agent](training.md#exact-curves). "
        f"By default they are the {MOST:,} that a game ships, or {MADE} that are solved once. "
        "With 0 it does not.",
    )
    evaluation_nash_conv: bool | None = Field(
        None,
        description="Whether each test logs the exact [`nash_conv`](nash_conv.md). By default it does if the "
        "game's tree fits.",
    )
    game_options: dict[str, Annotated[Any, AnyCase]] = Field(
        {}, description="A table of keywords for `jaxgames.make`, such as `rules`."
    )
    start_from: str | None = Field(
        None,
        description="A run, a checkpoint or a weights file "
        "[to start from](resuming.md#starting-from-a-trained-agent).",
    )
    snapshots: bool = Field(
        False,
        description="With `true`, each test match also saves the agent, in `snapshots/GAMES.safetensors`.",
    )
    shard: bool = Field(
        False,
        description="With `true`, a lone run [splits its batch](sweeps.md#sharding-one-run) over devices.",
    )
    extensions: list[Games] = Field(
        [], description="The games that each [`--extend`](resuming.md#extending-a-finished-run) has added."
    )

    @pydantic.model_validator(mode="after")
    def _with_usual_opponent(self) -> Self:
        """It stays an unset key, so that a run which began with another default can go on."""
        if "opponent" not in self.model_fields_set and self.opponent == "random":
            with contextlib.suppress(InputError):  # A wrong game is named where it is needed.
                if isinstance(game := self.make_game(), TrickGame) and "basic" in makers_for(game):
                    vars(self)["opponent"] = "basic"
        return self

    def is_duplicate(self, game: Game) -> bool:
        if self.evaluation_duplicate is not None:
            return self.evaluation_duplicate
        has_room = self.seat == "all" and self.evaluation_games >= 2 * game.num_players
        return has_room and isinstance(game, TrickGame)

    def logs_nash_conv(self, game: Game) -> bool:
        if self.evaluation_nash_conv:
            tree_of(game)  # It says why there is none.
        return self.evaluation_nash_conv is not False and has_tree(game)

    @property
    def files(self) -> list[str]:
        """Those that its training reads, other than players."""
        keys = [key for key, entry in self.spec.config_keys.items() if entry.values.is_file]
        return [name for key in keys if (name := getattr(self, key))]

    @property
    def spec(self) -> LearnerSpec:
        return LEARNERS[self.learner]

    @property
    def fixed_seat(self) -> int | None:
        return None if self.seat == "all" else self.seat

    @property
    def update_ranges(self) -> list[range]:
        """The updates before each test. An extension has its tests about as often as the run had."""
        first = -(-self.games // self.batch_size)
        stages = split_updates(first, self.evaluations)
        tests = len(stages)
        for games in self.extensions:
            done, updates = stages[-1].stop, -(-games // self.batch_size)
            added = split_updates(updates, min(max(round(tests * updates / first), 1), MAX_EVALUATIONS))
            stages += [range(done + stage.start, done + stage.stop) for stage in added]
        return stages

    @property
    def total_games(self) -> int:
        return self.games + sum(self.extensions)

    @property
    def last_checkpoint(self) -> int:
        """All its updates times `batch_size`."""
        return sum(-(-games // self.batch_size) for games in (self.games, *self.extensions)) * self.batch_size

    @property
    def phases(self) -> list["RunConfig"]:
        """The run itself, and then the run with each further extension."""
        return [self.extended(self.extensions[:count]) for count in range(len(self.extensions) + 1)]

    @property
    def players(self) -> list[str]:
        """Those that take part in it."""
        keys = [key for key, entry in self.spec.config_keys.items() if entry.values.is_player]
        given = [getattr(self, key) or [] for key in ("opponent", *keys)]
        return [name for names in given for name in ([names] if isinstance(names, str) else names)]

    def extended(self, extensions: Sequence[int]) -> "RunConfig":
        return self.model_copy(update={"extensions": [*extensions]})

    def difference(self, other: "RunConfig") -> str:
        """In words, and empty if there is none. Extensions do not count."""
        own, others = (x.model_dump(exclude={"extensions"}) for x in (self, other))
        keys = ["learner"] if self.learner != other.learner else [x for x in own if own[x] != others[x]]
        return " and ".join(f"with {key} = {own[key]}, not {others[key]}" for key in keys)

    def resolved(self) -> dict[str, Any]:
        """As JSON, with the learner's choice for each key that is `auto`."""
        keys = self.model_dump(mode="json", exclude_none=True)
        automatic = [
            key for key, entry in self.spec.config_keys.items() if keys.get(key) == entry.default == AUTO
        ]
        learner = self.make_learner() if automatic else None
        return keys | {
            key: self.spec.config_keys[key].values.saved(getattr(learner, key)) for key in automatic
        }

    def notes(self, learner: Learner) -> list[str]:
        """A sentence for each key that is set, and has no effect or less than it may seem to."""
        fields, notes = type(self).model_fields, []
        for key, reason in unused_settings(learner).items():
            is_default = key not in self.model_fields_set or getattr(self, key) == fields[key].default
            if not is_default:
                in_tests = key in ("opponent", "seat") and learner.game.num_players > 1
                effect = "serves only the test matches" if in_tests else "has no effect"
                notes.append(f"{key} {effect} in this run of {self.learner}, since {reason}")
        if self.evaluation_positions and not isinstance(learner.game.solver, PositionSolver):
            notes.append(f"evaluation_positions has no effect, since {self.game} has no solver of positions")
        updates = -(-self.games // self.batch_size)
        if self.evaluations > updates and self.evaluations != fields["evaluations"].default:
            notes.append(f"evaluations is cut to {updates:,}, since the run has only that many updates")
        return notes + (self._extension_notes(learner) if self.extensions else [])

    def _extension_notes(self, learner: Learner) -> list[str]:
        keys, total = self.spec.config_keys.items(), self.total_games
        stretched = [key for key, entry in keys if entry.values.is_schedule and getattr(self, key) == "all"]
        share = self.extensions[-1] / total
        notes = [
            f"{key} is all, so its schedule now ends at {total:,} games: the rate jumps back "
            f"{share:.0%} of the way to its first value, and moves on from there"
            for key in stretched
            if key not in unused_settings(learner)
        ]
        if "games" in settings_of(self.spec.learner_class):
            notes.append(
                f"the learner's games is now {total:,}, so any schedule that follows it is stretched"
            )
        return notes or ["the extension goes on with the rates at which the run ended"]

    def make_game(self) -> Game:
        return make(self.game, **self.game_options)

    def make_learner(self, load: Callable[[str, Game], Policy] | None = None) -> Learner:
        """`load(name, game)` gives each player that it names. A trained learner needs none."""
        game, learner_class = self.make_game(), self.spec.learner_class
        run = Run(self, lambda name: load(name, game) if load else None, trains=load is not None)
        settings = settings_of(learner_class).items()
        return learner_class(game=game, **{name: declared.build(name, run) for name, declared in settings})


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
            key.values.key_type,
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
        if key not in model.model_fields and key in spec.given_class.__dataclass_fields__:
            raise InputError(f"a config cannot set {key}, since it holds no value of that field's type")
        if key == "rules" and key not in model.model_fields:
            raise InputError("a keyword of the game goes under game_options, as in game_options.rules")
        if key not in model.model_fields:
            raise unknown("config key", key, model.model_fields)
    config = validated(model, settings)
    if config.shard and not spec.shards:
        raise InputError(f"{spec.name} cannot shard its batch; for several devices, train several seeds")
    if config.total_games > MAX_GAMES:
        raise InputError(
            f"with its extensions a run has at most {MAX_GAMES:,} games, not {config.total_games:,}"
        )
    return config


def validate_saved(settings: Mapping[str, Any], path: Path) -> RunConfig:
    """The error names the file that holds them."""
    try:
        return validate(settings)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def config_with(given: Mapping[str, Any], changes: Mapping[str, Any]) -> RunConfig:
    """A change may name one entry of a table, as `game_options.rules` does."""
    settings = as_toml(dict(given))
    for key, value in as_toml(dict(changes)).items():
        table, dot, entry = key.partition(".")
        if dot and isinstance(settings.setdefault(table, {}), dict):
            settings[table][entry] = value
        else:
            settings[key] = value
    return validate(settings)


def read_config(path: Path, overrides: Iterable[str] = ()) -> RunConfig:
    return config_with(read_settings(path), parse_assignments(overrides))
