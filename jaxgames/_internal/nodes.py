"""The base class of players and learners."""

import dataclasses
from typing import Any

import jax
from flax import struct

from jaxgames._internal.structs import is_static, register_with_flax


class PyTreeNode(struct.PyTreeNode):
    """Flax's, but with the class as part of the structure, for the reason that `classes_in` gives."""

    def __init_subclass__(cls: Any, **options: Any) -> None:
        fields = dataclasses.fields(dataclasses.dataclass(frozen=True, **options)(cls))
        static, data = ([x.name for x in fields if is_static(x) == wanted] for wanted in (True, False))

        def flatten(node: Any) -> tuple[Any, Any]:
            children = [(jax.tree_util.GetAttrKey(name), getattr(node, name)) for name in data]
            return children, tuple(getattr(node, name) for name in static)

        def unflatten(values: Any, children: Any) -> Any:
            return cls(**dict(zip(static + data, (*values, *children), strict=True)))

        jax.tree_util.register_pytree_with_keys(cls, flatten, unflatten)
        register_with_flax(cls)
        cls._flax_dataclass = True  # `struct.dataclass` then leaves it alone.
