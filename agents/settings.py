"""How a learner declares a setting: its default, its meaning and its valid values, beside its field.

The config keys, the checks in `init`, the class's docstring and the tables of the docs follow from these.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Annotated, Any, Literal, NamedTuple, get_args

import pydantic
from flax import struct
from pydantic import BeforeValidator, Field

from jaxgames.core import Policy
from jaxgames.errors import InputError, unknown
from jaxgames.evaluation.matches import MAX_GAMES
from jaxgames.policies import check_policies

STRICT = pydantic.ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
"""For the model of a config, and of any table in it."""
SELF_PLAY = dict.fromkeys(("opponent", "seat"), "it trains by self-play")
"""For `LearnerSpec.idle`."""


class Run(NamedTuple):
    """What a learner's arguments are built from."""

    config: Any
    load: Callable[[str], Policy | None]
    """The player of that name or path. None when a trained learner is reopened, which needs no other."""


def _no_check(name: str, value: Any) -> None:
    pass


@dataclasses.dataclass(frozen=True)
class Values:
    """The values that a setting takes, in a config and in Python.

    Attributes:
        annotation: The pydantic type of the config key.
        config_text: Describes that type in the docs.
        python_text: Describes what `check` accepts, in the class's docstring.
        check: `check(name, value)` raises an `InputError` for a wrong Python argument.
        convert: `convert(value, run)` makes the Python argument from the config's value.
        unset: What the docs show for a default of None.
        saved: `saved(argument)` gives the config's value for a Python argument. None leaves the key out.
        is_schedule: Whether it is a number of games, over which some rate changes.
    """

    annotation: Any
    config_text: str
    python_text: str = ""
    check: Callable[[str, Any], None] = _no_check
    convert: Callable[[Any, Run], Any] = lambda value, run: value
    unset: str = "none"
    saved: Callable[[Any], Any] = lambda argument: argument
    is_schedule: bool = False


class ConfigKey(NamedTuple):
    default: Any
    meaning: str
    values: Values


@dataclasses.dataclass(frozen=True)
class _KeySetting:
    """A field that is set by the config key of the same name."""

    key: ConfigKey

    @property
    def doc(self) -> str:
        limits = self.key.values.python_text
        return f"{self.key.meaning} Valid: {limits}." if limits else self.key.meaning

    def config_keys(self, name: str) -> Mapping[str, ConfigKey]:
        return {name: self.key}

    def argument(self, name: str, run: Run) -> Any:
        return self.key.values.convert(getattr(run.config, name), run)

    def saved(self, name: str, value: Any) -> Mapping[str, Any]:
        return {name: self.key.values.saved(value)}

    def check(self, name: str, value: Any) -> None:
        self.key.values.check(name, value)


@dataclasses.dataclass(frozen=True)
class _BuiltSetting:
    """A field that is built from other config keys."""

    doc: str
    build: Callable[[Run], Any]
    keys: Mapping[str, ConfigKey]
    check: Callable[[str, Any], None]
    saved_keys: Callable[[Any], Mapping[str, Any]]

    def saved(self, name: str, value: Any) -> Mapping[str, Any]:
        return self.saved_keys(value)

    def config_keys(self, name: str) -> Mapping[str, ConfigKey]:
        return self.keys

    def argument(self, name: str, run: Run) -> Any:
        return self.build(run)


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
    key = ConfigKey(default if in_config is None else in_config, meaning, values)
    return struct.field(not static, default=default, metadata={"setting": _KeySetting(key)})


def built_setting(
    meaning: str,
    build: Callable[[Run], Any],
    keys: Mapping[str, ConfigKey] | None = None,
    *,
    static: bool = False,
    check: Callable[[str, Any], None] = _no_check,
    saved: Callable[[Any], Mapping[str, Any]] = lambda value: {},
    **default: Any,
) -> Any:
    """Declares a field whose value a config cannot hold, such as a network or a player.

    Args:
        meaning: A sentence or two, for the class's docstring.
        build: Makes the value for a run.
        keys: The config keys that `build` reads, other than those that every run has.
        static: As for `setting`.
        check: `check(name, value)` raises an `InputError` for a wrong Python argument.
        saved: From a Python argument to the config keys that build it again, if a player needs it.
        **default: `default` or `default_factory`, as for a dataclass.
    """
    declared = _BuiltSetting(meaning, build, keys or {}, check, saved)
    return struct.field(not static, metadata={"setting": declared}, **default)


def opponent_setting(meaning: str) -> Any:
    """The policy that the run's `opponent` names."""
    return built_setting(meaning, lambda run: run.load(run.config.opponent), check=PLAYER.check, default=None)


def seat_setting(meaning: str) -> Any:
    """The run's `seat`, with None for "all"."""
    return built_setting(
        meaning,
        lambda run: run.config.fixed_seat,
        static=True,
        saved=lambda seat: {"seat": seat},
        default=None,
    )


def settings_of(learner: Any) -> dict[str, _KeySetting | _BuiltSetting]:
    """The declared settings of a learner or of its class, by field."""
    fields = dataclasses.fields(learner)
    return {field.name: field.metadata["setting"] for field in fields if "setting" in field.metadata}


def check_settings(learner: Any) -> None:
    """Raises an `InputError` for the first setting that is outside its limits."""
    for name, declared in settings_of(learner).items():
        declared.check(name, getattr(learner, name))


def _lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def integer_if_whole(value: Any) -> Any:
    """TOML reads 1e6 as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


AnyCase = BeforeValidator(_lower_case)
Count = Annotated[int, Field(ge=1), BeforeValidator(integer_if_whole)]


def count(most: int | None = None, *, least: int = 1) -> Values:
    """An integer from `least` to `most`."""
    text = f"an integer from {least}" + (f" to {most:,}" if most else " up")

    def check(name: str, value: Any) -> None:
        if not isinstance(value, Integral) or not least <= int(value) <= (most or math.inf):
            raise InputError(f"{name} must be {text}, not {value!r}")

    return Values(
        Annotated[int, Field(ge=least, le=most), BeforeValidator(integer_if_whole)], text, text, check
    )


def number(least: float = 0, most: float | None = None) -> Values:
    """A float from `least` to `most`. A traced one has no value yet, and is not checked."""
    text = f"from {least} to {most}" if most else f"at least {least}"

    def check(name: str, value: Any) -> None:
        if isinstance(value, int | float) and not least <= value <= (most or math.inf):
            raise InputError(f"{name} must be {text}, not {value!r}")

    return Values(Annotated[float, Field(ge=least, le=most)], text, text, check)


def step_size(*, most: float | None = None, below: float | None = None) -> Values:
    """A learning rate of at most `most`.

    A config must also keep it above 0 and under `below`, where a whole run would learn nothing. Python need
    not, so that a program can freeze a layer or study divergence.
    """
    text = "above 0" + (f", up to {most}" if most else "") + (f" and below {below}" if below else "")
    annotation = Annotated[float, Field(gt=0, le=most, lt=below)]
    return dataclasses.replace(number(0, most), annotation=annotation, config_text=text)


def one_of(literal: Any) -> Values:
    """A choice of a `Literal`. A config may write it in either letter case."""
    choices = get_args(literal)

    def check(name: str, value: Any) -> None:
        if value not in choices:
            raise unknown(name, value, map(str, choices))

    in_docs, in_python = " or ".join(f"`{choice}`" for choice in choices), " or ".join(map(repr, choices))
    return Values(Annotated[literal, AnyCase], in_docs, in_python, check)


def optional(values: Values, word: str | None = None) -> Values:
    """The values, or None. TOML has no null, so a config writes `word` for it or leaves the key out."""

    def none_for_word(value: Any) -> Any:
        return None if _lower_case(value) == word else value

    return Values(
        Annotated[values.annotation | None, BeforeValidator(none_for_word)],
        f"{values.config_text}, or `{word}`" if word else values.config_text,
        values.python_text and f"{values.python_text}, or None",
        lambda name, value: None if value is None else values.check(name, value),
        lambda value, run: None if value is None else values.convert(value, run),
        f"`{word}`" if word else "not set",
        lambda argument: None if argument is None else values.saved(argument),
    )


def config_only(values: Values) -> Values:
    """Limits that hold in a config, for a setting that takes any number in Python."""
    return dataclasses.replace(values, python_text="", check=_no_check)


def schedule_length(*, or_none: bool) -> Values:
    """A number of games. In a config "all" is the run's `games` and, if allowed, "none" is None."""

    def check(name: str, value: Any) -> None:
        if isinstance(value, str) or (isinstance(value, int | float) and not value > 0):
            raise InputError(f"{name} must be a number above 0, or None, not {value!r}")

    annotation: Any = Annotated[Annotated[Count, Field(le=MAX_GAMES)] | Literal["all"], AnyCase]
    return Values(
        Annotated[annotation | Literal["none"], AnyCase] if or_none else annotation,
        "a number of games, `all` or `none`" if or_none else "a number of games, or `all`",
        "above 0, or None",
        check,
        lambda value, run: {"all": run.config.run_value("games"), "none": None}.get(value, value),
        saved=lambda games: ("none" if or_none else None) if games is None else round(float(games)),
        is_schedule=True,
    )


def _check_strings(name: str, value: Any) -> None:
    if not isinstance(value, tuple) or not all(isinstance(text, str) for text in value):
        raise InputError(f"{name} must be a tuple of strings, not {value!r}")


FRACTION = number(0, 1)
FLAG = Values(bool, "`true` or `false`")
PLAYER = Values(
    str,
    "a player's name or path",
    check=lambda name, value: check_policies(value),
    convert=lambda name, run: run.load(name),
    saved=lambda policy: None,
)
NAME, TABLE = Values(Annotated[str, AnyCase], "a name"), Values(dict[str, Any], "a table")
STRINGS = Values(
    Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)],
    "a string, or a list of them",
    "a tuple of strings",
    _check_strings,
    lambda strings, run: tuple(strings),
)
