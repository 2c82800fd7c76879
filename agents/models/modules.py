"""Any flax module as part of a learner, in Python and by name in a config."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from flax import linen as nn

from jaxgames._internal import plugins
from jaxgames.agents.models.applying import fields_of
from jaxgames.agents.runs.settings import NAME, TABLE, ConfigKey, Run, built_setting, optional
from jaxgames.core import Game
from jaxgames.errors import InputError, unknown

ModuleClass = TypeVar("ModuleClass", bound=type[nn.Module])
DEFAULT = "dense"
NETWORKS: dict[str, type[nn.Module]] = {}


def register_network(name: str) -> Callable[[ModuleClass], ModuleClass]:
    """Makes a class decorator that lets a config choose a flax module, as `network = NAME`.

    The table `network_options` sets the module's fields, and a field `num_actions` is set from the game.

    Args:
        name: The value of `network` in a config.

    Returns:
        The decorator, which returns the class as it is.

    Raises:
        ValueError: The class is not a `flax.linen.Module`, or another network has the name.
    """

    def decorate(module_class: ModuleClass) -> ModuleClass:
        if not (isinstance(module_class, type) and issubclass(module_class, nn.Module)):
            raise ValueError(f"register_network takes a subclass of flax.linen.Module{_unlike(module_class)}")
        plugins.load_shipped("network", before=module_class)
        plugins.check_name("network", name, module_class, NETWORKS.get(name))
        NETWORKS[name] = module_class
        return module_class

    plugins.check_name("network", name, None)
    return decorate


def require_linen(network: Any) -> None:
    if isinstance(network, type) and issubclass(network, nn.Module):
        raise InputError(f"network must be a module, and not its class; write {network.__name__}(...)")
    if not isinstance(network, nn.Module | None):
        raise InputError(f"network must be a flax.linen.Module{_unlike(type(network))}")


def _unlike(kind: Any) -> str:
    """Names the library, since Equinox's and NNX's modules look much like linen's."""
    bases = (f"{x.__module__}.{x.__name__}" for x in getattr(kind, "__mro__", ()) if x.__name__ == "Module")
    name = getattr(kind, "__name__", repr(kind)) + "".join(f", which is of {x}" for x in bases)
    return f", and not {name}; docs/own_learner.md shows how to wrap another library's"


def make_network(name: str, game: Game, options: Mapping[str, Any] | None, **shared: Any) -> nn.Module:
    """`shared` are keys of the config that set a field of the same name, if the module has one."""
    module_class = plugins.look_up("network", NETWORKS, name)
    known = fields_of(module_class)
    given = {key: x for key, x in (shared | {"num_actions": game.num_actions}).items() if key in known}
    defaults = {field.name: field.default for field in dataclasses.fields(module_class)}
    for option, value in (options or {}).items():
        if option not in known or option in given:
            raise unknown(f"option of the network {name}", option, [x for x in known if x not in given])
        kind = type(defaults[option])
        if (
            kind in (int, float, bool, str)
            and type(value) is not kind
            and (kind, type(value)) != (float, int)
        ):
            raise InputError(f"network_options.{option} must be of the type {kind.__name__}, not {value!r}")
        if kind is tuple and not isinstance(value, list):
            raise InputError(f"network_options.{option} must be a list, not {value!r}")
        given[option] = tuple(value) if isinstance(value, list) else value
    try:
        return module_class(**given)
    except TypeError as error:
        raise InputError(f"the network {name} needs more network_options: {error}") from None


def network_keys(module: nn.Module | None, *shared: str) -> dict[str, Any]:
    """The config keys that make this module again."""
    if module is None:
        return {}
    name = next((name for name, kind in NETWORKS.items() if kind is type(module)), None)
    if name is None:
        raise InputError(
            f"a file holds names, not code, so give {type(module).__name__} one with register_network"
        )
    defaults = {field.name: field.default for field in dataclasses.fields(module)}
    values = {key: getattr(module, key) for key in fields_of(module) if key != "num_actions"}
    options = {key: x for key, x in values.items() if key not in shared and x != defaults[key]}
    return {"network": name, "network_options": options or None} | {
        x: values[x] for x in shared if x in values
    }


NETWORK_OPTIONS = ConfigKey(None, "The fields of that network, such as `{ channels = 64 }`.", optional(TABLE))


def network_setting(meaning: str, default: Any, *, is_required: bool = False, in_config: str = "") -> Any:
    """A field that holds a flax module. With `in_config`, None is the learner's own MLP, named `dense`."""

    def build(run: Run) -> Any:
        config = run.config
        is_default = config.network is None or (in_config and config.network == DEFAULT)
        if is_default and config.network_options:
            raise InputError(
                "network_options needs the key network, and the default takes its size from units"
            )
        if is_default:
            return default
        return make_network(config.network, config.make_game(), config.network_options)

    name = ConfigKey(... if is_required else None, in_config, NAME if is_required else optional(NAME))
    keys = {"network": name, "network_options": NETWORK_OPTIONS}
    return built_setting(
        meaning,
        build,
        keys,
        static=True,
        check=require_linen,
        default=default,
        saved=lambda module: {} if module == default else network_keys(module),
    )
