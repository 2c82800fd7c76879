"""How a learner declares a setting: its default, its meaning and its valid values, beside its field.

The config keys, the checks in `init`, the class's docstring and the tables of the docs follow from these.
"""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args

import jax
import numpy as np
import pydantic
from flax import struct
from pydantic import AfterValidator, BeforeValidator, Field

from jaxgames._internal.structs import is_static
from jaxgames.core import Policy
from jaxgames.errors import InputError, unknown
from jaxgames.evaluation.matches import MAX_GAMES
from jaxgames.memory import refuse_memory
from jaxgames.policies import check_policies

Model = TypeVar("Model", bound=pydantic.BaseModel)
STRICT = pydantic.ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
"""For the model of a config, and of any table in it."""
AUTO: Any = "auto"
SELF_PLAY = dict.fromkeys(("opponent", "seat"), "it trains by self-play")
"""For `LearnerSpec.unused`."""


class Run(NamedTuple):
    """What a learner's arguments are built from."""

    config: Any
    load: Callable[[str], Policy | None]
    """The player of that name or path. None when a trained learner is reopened, which needs no other."""
    trains: bool = True
    """False for a trained learner, which needs no data either."""


@dataclasses.dataclass(frozen=True)
class Values:
    """The values that a setting takes.

    Attributes:
        type: The pydantic type of the Python argument.
        text: Describes that type.
        key_type: That of the config key, where it differs.
        key_text: Describes that, where it differs.
        convert: `convert(value, run)` makes the Python argument from the config's value.
        saved: `saved(argument)` is the opposite. None leaves the key out.
        unset: What the docs show for a default of None.
        is_schedule: Whether it is a number of games, over which some rate changes.
        is_player: Whether a config names a player, or a list of them.
        is_file: Whether it names a file that training reads.
    """

    type: Any
    text: str = ""
    key_type: Any = None
    key_text: str = ""
    convert: Callable[[Any, Run], Any] = lambda value, run: value
    saved: Callable[[Any], Any] = lambda argument: argument
    unset: str = "none"
    is_schedule: bool = False
    is_player: bool = False
    is_file: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "key_type", self.key_type or self.type)
        object.__setattr__(self, "key_text", self.key_text or self.text)


class ConfigKey(NamedTuple):
    default: Any
    meaning: str
    values: Values


class Declaration(NamedTuple):
    """How a field and its config keys follow from each other. Each function first takes the field's name."""

    doc: str
    type: Any
    keys: Callable[[str], Mapping[str, ConfigKey]]
    build: Callable[[str, Run], Any]
    saved: Callable[[str, Any], Mapping[str, Any]]


def setting(
    default: Any, meaning: str, values: Values, *, static: bool = False, in_config: Any = None
) -> Any:
    """Declares a field of a learner, which is also the config key of the same name.

    Args:
        default: The default in Python and, unless `in_config` is given, in a config.
        meaning: A sentence or two, for the docs and the class's docstring.
        values: What it may be, such as `count(1000)` or `FRACTION`.
        static: Whether a change needs a new compile, as for a size. Otherwise `jax.vmap` can sweep it.
        in_config: The config's default, where that differs.
    """
    declared = Declaration(
        f"{meaning} Valid: {values.text}." if values.text else meaning,
        values.type,
        lambda name: {name: ConfigKey(default if in_config is None else in_config, meaning, values)},
        lambda name, run: values.convert(getattr(run.config, name), run),
        lambda name, argument: {name: values.saved(argument)},
    )
    return struct.field(not static, default=default, metadata={"setting": declared})


def built_setting(
    meaning: str,
    build: Callable[[Run], Any],
    keys: Mapping[str, ConfigKey] | None = None,
    *,
    static: bool = False,
    check: Callable[[Any], None] = lambda argument: None,
    saved: Callable[[Any], Mapping[str, Any]] = lambda argument: {},
    **default: Any,
) -> Any:
    """Declares a field whose value a config cannot hold, such as a network or a player.

    Args:
        meaning: A sentence or two, for the class's docstring.
        build: Makes the value for a run.
        keys: The config keys that `build` reads, other than those that every run has.
        static: As for `setting`.
        check: Raises an `InputError` for a wrong Python argument.
        saved: From a Python argument to the config keys that build it again, if a player needs it.
        **default: `default` or `default_factory`, as for a dataclass.
    """
    declared = Declaration(
        meaning,
        Annotated[Any, AfterValidator(lambda argument: check(argument))],
        lambda name: keys or {},
        lambda name, run: build(run),
        lambda name, argument: saved(argument),
    )
    return struct.field(not static, metadata={"setting": declared}, **default)


def opponent_setting(meaning: str) -> Any:
    """The policy that the run's `opponent` names."""
    return built_setting(
        meaning, lambda run: run.load(run.config.opponent), check=check_policies, default=None
    )


def seat_setting(meaning: str) -> Any:
    """The run's `seat`, with None for "all"."""
    return built_setting(
        meaning, lambda run: run.config.fixed_seat, static=True, saved=lambda x: {"seat": x}, default=None
    )


def random_plies_setting(default: int) -> Any:
    meaning = "Each training game opens with up to this many random steps, which are not learnt from."
    return setting(default, meaning, count(1000, least=0), static=True)


def settings_of(learner: Any) -> dict[str, Declaration]:
    """The declared settings of a learner or of its class, by field."""
    return {x.name: x.metadata["setting"] for x in dataclasses.fields(learner) if "setting" in x.metadata}


def check_settings(learner: Any) -> None:
    """Raises an `InputError` for the first that is outside its limits. An array of rates is not checked."""
    given = {
        x.name: value.item() if isinstance(value, np.generic) else value
        for x in dataclasses.fields(learner)
        if not isinstance(value := getattr(learner, x.name), jax.Array | np.ndarray) or is_static(x)
    }
    learner_class: Any = type(learner)
    for name in given.keys() - {"network", *getattr(learner, "_carries_memory_of", ())}:
        refuse_memory(f"the {name} of {learner_class.__name__}", given[name])
    validated(_arguments_of(learner_class), given)


@functools.cache
def _arguments_of(learner_class: type) -> type[pydantic.BaseModel]:
    fields: dict[str, Any] = {name: (x.type, None) for name, x in settings_of(learner_class).items()}
    return pydantic.create_model("Arguments", __config__=pydantic.ConfigDict(strict=True), **fields)


def validated(model: type[Model], given: Mapping[str, Any]) -> Model:
    """For a config and for Python's arguments alike. The first fault is an `InputError` of one line."""
    try:
        return model.model_validate(given)
    except pydantic.ValidationError as error:
        faults = error.errors()

    def key_of(fault: Mapping[str, Any]) -> str:
        """Below a list, the location is an entry and its key. Otherwise it names a choice of type."""
        top, *inner = fault["loc"]
        is_entry = inner and isinstance(inner[0], int)
        return f"{top}[{inner[0]}]" + "".join(f".{x}" for x in inner[1:]) if is_entry else top

    first, key = faults[0], key_of(faults[0])
    if first["type"] == "value_error":
        raise InputError(str(first["ctx"]["error"]))
    if first["type"] == "missing":
        raise InputError(f"the config key {key!r} is missing")
    if first["type"] in ("extra_forbidden", "model_type"):  # Both are of a table in a list.
        (table,) = get_args(model.model_fields[str(first["loc"][0])].annotation)
        if first["type"] == "extra_forbidden":
            raise unknown("config key", key, table.model_fields)
        example = ", ".join(f"{name} = {field.examples[0]}" for name, field in table.model_fields.items())
        raise InputError(f"{key} must be a table such as {{ {example} }}, not {first['input']!r}")
    wanted = [fault["msg"].partition("Input should be ")[2] for fault in faults if key_of(fault) == key]
    if not all(wanted):
        raise InputError(f"{key}: {first['msg']}")
    raise InputError(f"{key} must be {' or '.join(wanted)}, not {first['input']!r}")


AnyCase = BeforeValidator(lambda x: x.lower() if isinstance(x, str) else x)
Whole = BeforeValidator(lambda x: int(x) if isinstance(x, float) and x.is_integer() else x)
"""TOML reads 1e6 as a float."""
Games = Annotated[int, Field(ge=1, le=MAX_GAMES), Whole]


def count(most: int | None = None, *, least: int = 1) -> Values:
    """An integer from `least` to `most`."""
    kind = Annotated[int, Field(ge=least, le=most)]
    text = f"an integer from {least}" + (f" to {most:,}" if most else " up")
    return Values(kind, text, Annotated[kind, Whole])


def number(least: float = 0, most: float | None = None) -> Values:
    """A float from `least` to `most`."""
    text = f"from {least} to {most}" if most else f"at least {least}"
    return Values(Annotated[float, Field(ge=least, le=most)], text)


def step_size(*, most: float | None = None, below: float | None = None) -> Values:
    """A learning rate of at most `most`.

    A config must also keep it above 0 and under `below`, where a whole run would learn nothing. Python need
    not, so that a program can freeze a layer or study divergence.
    """
    text = "above 0" + (f", up to {most}" if most else "") + (f" and below {below}" if below else "")
    kind = Annotated[float, Field(gt=0, le=most, lt=below)]
    return dataclasses.replace(number(0, most), key_type=kind, key_text=text)


def one_of(literal: Any) -> Values:
    """A choice of a `Literal`. A config may write it in either letter case."""
    in_python, in_docs = (" or ".join(map(show, get_args(literal))) for show in (repr, "`{}`".format))
    return Values(literal, in_python, Annotated[literal, AnyCase], in_docs)


def optional(values: Values, word: str | None = None) -> Values:
    """The values, or None. TOML has no null, so a config writes `word` for it or leaves the key out."""
    read = BeforeValidator(lambda x: None if isinstance(x, str) and x.lower() == word else x)
    return Values(
        values.type | None,
        values.text and f"{values.text}, or None",
        Annotated[values.key_type | None, read],
        f"{values.key_text}, or `{word}`" if word else values.key_text,
        lambda value, run: None if value is None else values.convert(value, run),
        lambda argument: None if argument is None else values.saved(argument),
        f"`{word}`" if word else "not set",
        is_player=values.is_player,
        is_file=values.is_file,
    )


def automatic(values: Values, or_none: bool = False) -> Values:
    """The values, or `AUTO`, which `choose_automatic` replaces. A config keeps "none", and so saves it."""
    words: Any = Literal["auto", "none"] if or_none else Literal["auto"]
    return Values(
        values.type | None if or_none else values.type,
        f"{values.text}, {'None or ' * or_none}'auto'",
        Annotated[values.key_type | words, AnyCase],
        f"{values.key_text}, {'`none` or ' * or_none}`auto`",
        lambda value, run: None if value == "none" else value,
        lambda argument: "none" if argument is None else argument,
    )


def choose_automatic(learner: Any, choices: Callable[[], Mapping[str, Any]]) -> None:
    """For `__post_init__`: each field that is `AUTO` takes its value from the choices."""
    for name in [name for name, x in vars(learner).items() if isinstance(x, str) and x == AUTO]:
        object.__setattr__(learner, name, choices().get(name, AUTO))


def config_only(values: Values) -> Values:
    """Limits that hold in a config, for a setting that takes any number in Python."""
    return dataclasses.replace(values, type=Any, text="")


def schedule_length(*, or_none: bool) -> Values:
    """A number of games. In a config "all" is the run's `games` and, if allowed, "none" is None."""
    words: Any = Literal["all", "none"] if or_none else Literal["all"]
    return Values(
        Annotated[float, Field(gt=0)] | None,
        "above 0, or None",
        Annotated[Games | words, AnyCase],
        "a number of games, `all` or `none`" if or_none else "a number of games, or `all`",
        lambda value, run: {"all": run.config.total_games, "none": None}.get(value, value),
        lambda games: ("none" if or_none else None) if games is None else round(float(games)),
        is_schedule=True,
    )


FRACTION = number(0, 1)
FLAG = Values(bool, key_text="`true` or `false`")
NAME, TABLE = Values(Annotated[str, AnyCase], "a name"), Values(dict[str, Any], "a table")
FILE = Values(str, "a path", is_file=True)
PLAYER = Values(
    Annotated[Any, AfterValidator(lambda policy: check_policies(policy))],
    key_type=str,
    key_text="a player's name or path",
    convert=lambda name, run: run.load(name),
    saved=lambda policy: None,
    is_player=True,
)
PLAYERS = Values(
    Annotated[tuple[Any, ...], AfterValidator(lambda policies: check_policies(*policies))],
    key_type=list[str],
    key_text="a list of players' names or paths",
    convert=lambda names, run: tuple(map(run.load, names)),
    saved=lambda policies: None,
    is_player=True,
)
STRINGS = Values(
    tuple[str, ...],
    "a tuple of strings",
    Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)],
    "a string, or a list of them",
    lambda strings, run: tuple(strings),
)
