"""The settings of a learner whose fields are ordinary ones. They follow from its types and defaults."""

import collections.abc
import copy
import dataclasses
import types
import typing
from typing import Annotated, Any, Literal

from flax import linen as nn
from flax import struct

from jaxgames.agents.models.modules import network_setting
from jaxgames.agents.runs import settings
from jaxgames.agents.runs.settings import Values
from jaxgames.agents.updates.optimizers import optimizer_setting

RUN_KEYS = ("games", "seed", "evaluations", "evaluation_games")
_RESERVED = ("learner", "game_options", "snapshots", "extensions", "start_from")


def with_settings(learner_class: Any) -> Any:
    """The class, or a subclass that declares its plain fields. Of those, only floats stay leaves."""
    if {x.name for x in dataclasses.fields(learner_class)} == {"game", *settings.settings_of(learner_class)}:
        return learner_class
    hints = {x.name: _resolved(learner_class, x) for x in dataclasses.fields(learner_class)}
    if "game" not in hints or "batch_size" not in hints:
        raise ValueError(f"{learner_class.__name__} needs the fields game and batch_size")
    fields = {x.name: _declared(x, hints[x.name]) for x in dataclasses.fields(learner_class)}
    members = {"__annotations__": hints, "__module__": learner_class.__module__, **fields}
    return types.new_class(
        learner_class.__name__, (learner_class,), {"kw_only": True}, lambda x: x.update(members)
    )


def _resolved(learner_class: type, field: dataclasses.Field[Any]) -> Any:
    """Under `from __future__ import annotations` a type is a string, which may name what is not imported."""
    try:
        return typing.get_type_hints(learner_class)[field.name]
    except NameError:
        return {"int": int, "float": float, "bool": bool, "str": str}.get(field.type, field.type)  # type: ignore[arg-type]


def _declared(field: dataclasses.Field[Any], hint: Any) -> Any:
    name = field.name
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    default = tuple(default) if isinstance(default, list) else default  # A static field must be hashable.
    has_default = default is not dataclasses.MISSING
    if name == "game":
        return struct.field(pytree_node=False)
    if "setting" in field.metadata:
        return copy.copy(field)
    if name in _RESERVED or name != name.lower():
        raise ValueError(
            f"a learner cannot have a field named {name}: a config has its own key, or lower case"
        )
    if name in RUN_KEYS:
        return settings.built_setting(
            "",
            lambda run: getattr(run.config, "total_games" if name == "games" else name),
            static=True,
            saved=lambda value: {name: value or None},
            default=default,
        )
    if name in ("opponent", "seat"):
        return (settings.opponent_setting if name == "opponent" else settings.seat_setting)("")
    values = _values(name, hint, default)
    if values is None and name == "network":
        return network_setting(
            "", default if isinstance(default, nn.Module) else None, is_required=not has_default
        )
    if values is None and name == "optimizer" and has_default:
        return optimizer_setting("", default)
    if values is None and not has_default:
        raise ValueError(f"a config cannot give the field {name}, of the type {hint}; give it a default")
    if values is None:  # Such as an activation function. It is no config key.
        return struct.field(pytree_node=not callable(default), default_factory=lambda: default)
    is_rate = _kind(hint, default) is float and field.metadata.get("pytree_node", True)
    return settings.setting(default if has_default else ..., "", values, static=not is_rate)


def _kind(hint: Any, default: Any) -> Any:
    """The type without None. Where that says little, as `Any` and `jax.Array` do, the default's type."""
    choices = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else (hint,)
    kinds = [kind for kind in choices if kind is not type(None)]
    if len(kinds) == 1 and (kinds[0] in (int, float, bool, str, tuple, list) or typing.get_origin(kinds[0])):
        return kinds[0]
    return float if float in kinds else type(default)


def _values(name: str, hint: Any, default: Any) -> Values | None:
    kind = _kind(hint, default)
    if name == "batch_size":
        return settings.count(2**24)
    if typing.get_origin(kind) is Literal or kind in (int, float, bool, str):
        values = Values(Any, key_type=Annotated[int, settings.Whole] if kind is int else kind)
    elif (typing.get_origin(kind) or kind) in (tuple, list, collections.abc.Sequence):
        entries = set(typing.get_args(kind)) - {...}
        entry = entries.pop() if len(entries) == 1 else Any
        values = Values(Any, key_type=list[entry], convert=lambda items, run: tuple(items))  # type: ignore[valid-type]
    else:
        return None
    # TOML has no null, so a saved config could not hold a None in place of another default.
    return settings.optional(values, "none") if default is None else values
