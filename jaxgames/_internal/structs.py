"""Dataclasses as pytrees."""

import dataclasses
import functools
from typing import Any, TypeVar, dataclass_transform

import jax

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def struct(cls: Class) -> Class:
    """Makes a frozen dataclass that is a pytree, and that `flax.serialization` can save.

    `flax.struct.dataclass` would load flax with `import jaxgames`. This waits for the first instance.
    """
    setattr(cls, "__post_init__", lambda self: register_with_flax(cls))  # noqa: B010
    jax.tree_util.register_dataclass(dataclasses.dataclass(frozen=True)(cls))  # In place.
    return cls


@functools.cache
def register_with_flax(cls: Any) -> None:
    from flax import serialization

    def fields(instance: Any) -> dict[str, Any]:
        return {x.name: getattr(instance, x.name) for x in dataclasses.fields(cls) if not is_static(x)}

    serialization.register_serialization_state(
        cls,
        lambda instance: serialization.to_state_dict(fields(instance)),
        lambda instance, saved: dataclasses.replace(
            instance, **serialization.from_state_dict(fields(instance), saved)
        ),
        override=True,
    )


def is_static(field: dataclasses.Field[Any]) -> bool:
    """As JAX or flax marks it."""
    return field.metadata.get("static", not field.metadata.get("pytree_node", True))


def classes_in(tree: Any) -> tuple[type, ...]:
    """Those of its dataclasses.

    JAX takes two with equal fields for one structure, so `jit` now and then runs the other's program.
    """
    nodes: list[Any] = []
    jax.tree.flatten(tree, is_leaf=nodes.append)  # type: ignore[arg-type]
    return tuple(type(node) for node in nodes if dataclasses.is_dataclass(node))


def without_keys(tree: Any) -> Any:
    """With the data of each PRNG key in its place."""
    return jax.tree.map(lambda x: jax.random.key_data(x) if _is_key(x) else x, tree)


def with_keys_like(tree: Any, like: Any) -> Any:
    """The opposite of `without_keys`. `like` has the structure and the types of the original."""
    pairs = zip(jax.tree.leaves(tree), jax.tree.leaves(like), strict=True)
    leaves = [jax.random.wrap_key_data(x, dtype=y.dtype) if _is_key(y) else x for x, y in pairs]
    return jax.tree.unflatten(jax.tree.structure(like), leaves)


def _is_key(leaf: Any) -> bool:
    return hasattr(leaf, "dtype") and jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)
